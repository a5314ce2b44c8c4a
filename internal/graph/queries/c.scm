(function_definition declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))]) @function
(preproc_function_def name: (_) @name) @function
(declaration declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))]) @signature
(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (type_identifier) @name) @type
(enum_specifier name: (_) @name body: (_)) @variable
(enumerator name: (_) @name) @variable
(preproc_def name: (_) @name value: (_)) @variable
(declaration declarator: [
  (identifier) @name
  (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])]) @variable
(field_declaration declarator: [
  (field_identifier) @name
  (pointer_declarator declarator: (field_identifier) @name)
  (array_declarator declarator: (field_identifier) @name)
  (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (field_identifier) @name)))]) @field

(preproc_include path: (_) @module)

[(comment) (string_literal) (char_literal)] @text
