(function_declaration name: (_) @name (function_body)) @function
(function_declaration name: (_) @name) @signature
(class_declaration "class" name: (_) @name) @type
(class_declaration "interface" name: (_) @name) @interface
(object_declaration name: (_) @name) @type
(type_alias type: (_) @name) @type
(delegation_specifiers) @super
(property_declaration (variable_declaration (identifier) @name)) @variable
(class_parameter ["val" "var"] (identifier) @name) @field
(enum_entry (identifier) @name) @field

(package_header (qualified_identifier) @package)
((import (qualified_identifier) @path (identifier)? @alias) @_import (#not-match? @_import "[*]"))
(import (qualified_identifier) @module "*")

[(line_comment) (block_comment) (string_content) (character_literal)] @text
