(method_declaration name: (_) @name body: (_)) @function
(method_declaration name: (_) @name !body) @signature
(constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
[(superclass) (super_interfaces) (extends_interfaces)] @super
(field_declaration declarator: (variable_declarator name: (_) @name)) @field
(constant_declaration declarator: (variable_declarator name: (_) @name)) @field
(enum_constant name: (_) @name) @field

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration (scoped_identifier) @path .)
(import_declaration [(identifier) (scoped_identifier)] @module (asterisk))

[(line_comment) (block_comment) (string_literal) (character_literal)] @text
