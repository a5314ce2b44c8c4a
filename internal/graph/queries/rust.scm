(function_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(function_signature_item name: (_) @name) @signature
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(type_item name: (_) @name) @type
(trait_item name: (_) @name) @interface
(impl_item type: (_) @name) @scope
(impl_item trait: (_) @super)
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(field_declaration name: (_) @name) @field
(enum_variant name: (_) @name) @field

(use_declaration argument: (scoped_identifier) @path)
(use_list (scoped_identifier) @path)
(use_as_clause path: (scoped_identifier) @path alias: (_) @alias)
(scoped_use_list path: (_) @module list: (use_list (identifier) @imported))
(scoped_use_list path: (_) @module list: (use_list (use_as_clause path: (identifier) @imported alias: (_) @alias)))
(use_wildcard (_) @module)

[(line_comment) (block_comment) (string_content) (char_literal)] @text
(mod_item name: (_) @text)
