(function_definition name: (_) @name) @function
(method_declaration name: (_) @name body: (_)) @function
(method_declaration name: (_) @name !body) @signature
(class_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @interface
[(base_clause) (class_interface_clause) (use_declaration)] @super
(const_declaration (const_element . (name) @name)) @variable
(property_declaration (property_element name: (_) @name)) @field
(property_promotion_parameter name: (_) @name) @field
(enum_case name: (_) @name) @field

(namespace_definition name: (_) @package)
(namespace_use_declaration (namespace_use_clause . [(name) (qualified_name)] @path alias: (_)? @alias))
(namespace_use_declaration (namespace_name) @module body: (namespace_use_group (namespace_use_clause . (name) @imported alias: (_)? @alias)))
(require_expression [(_ . (string_content) @module .) (binary_expression right: (_ . (string_content) @module .))])
(require_once_expression [(_ . (string_content) @module .) (binary_expression right: (_ . (string_content) @module .))])

[(comment) (string_content) (text)] @text
