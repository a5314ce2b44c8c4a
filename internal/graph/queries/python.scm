(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @type
(class_definition superclasses: (argument_list) @super)
(assignment left: (identifier) @name) @variable
(assignment left: (attribute object: (identifier) @_self attribute: (identifier) @name) (#eq? @_self "self")) @field

(import_statement name: (dotted_name) @path)
(import_statement name: (aliased_import name: (_) @module alias: (_) @alias))
(import_from_statement module_name: (_) @module name: (dotted_name) @imported)
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @imported alias: (_) @alias))
(import_from_statement module_name: (_) @module (wildcard_import))

[(comment) (string_content)] @text
