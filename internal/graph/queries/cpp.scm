; Read after c.scm.
(function_definition declarator: [
  (function_declarator declarator: [(field_identifier) (destructor_name)] @name)
  (function_declarator declarator: (qualified_identifier scope: (_) @owner name: (_) @name))
  (_ (function_declarator declarator: [(identifier) (field_identifier)] @name))
  (_ (function_declarator declarator: (qualified_identifier scope: (_) @owner name: (_) @name)))]) @function
(field_declaration declarator: [
  (function_declarator declarator: (field_identifier) @name)
  (_ (function_declarator declarator: (field_identifier) @name))]) @signature
(class_specifier name: (_) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(base_class_clause) @super

(raw_string_literal) @text
