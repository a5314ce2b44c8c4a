(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(public_field_definition name: (_) @name value: (arrow_function)) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression left: (member_expression property: (_) @name) right: [(arrow_function) (function_expression)]) @function
(export_statement "default" @name) @variable
(export_statement (export_clause (export_specifier alias: (_) @name) @variable) !source)
(method_signature name: (_) @name) @signature
(abstract_method_signature name: (_) @name) @signature
(class_declaration name: (_) @name) @type
(abstract_class_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @interface
[(class_heritage) (extends_type_clause)] @super
(variable_declarator name: (identifier) @name) @variable
(public_field_definition name: (_) @name) @field
(interface_body (property_signature name: (_) @name) @field)
(enum_assignment name: (_) @name) @field

(import_statement (import_clause (identifier) @default) source: (_) @module)
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @module)
(import_statement (import_clause (named_imports (import_specifier name: (_) @imported alias: (_)? @alias))) source: (_) @module)
(export_statement (export_clause (export_specifier name: (_) @imported alias: (_)? @alias)) source: (_) @module)
(export_statement "*" source: (_) @module)
(variable_declarator
  name: [(identifier) @alias
         (object_pattern [(shorthand_property_identifier_pattern) @imported
                          (pair_pattern key: (_) @imported value: (identifier) @alias)])]
  value: (call_expression function: (identifier) @_require arguments: (arguments (string) @module))
  (#eq? @_require "require"))

[(comment) (string_fragment) (regex_pattern)] @text
