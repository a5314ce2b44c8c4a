(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(alias name: (_) @name) @function
(class name: (_) @name) @type
(module name: (_) @name) @type
(superclass) @super
(call !receiver method: (identifier) @_include arguments: (_) @super (#any-of? @_include "include" "prepend" "extend"))
(assignment left: (constant) @name) @variable
(assignment left: (instance_variable) @name) @field
(call !receiver method: (identifier) @_attr arguments: (argument_list (simple_symbol) @name)
  (#any-of? @_attr "attr_reader" "attr_writer" "attr_accessor")) @field

(call !receiver method: (identifier) @_require arguments: (argument_list (string) @module)
  (#any-of? @_require "require" "require_relative"))

[(comment) (string_content) (heredoc_content)] @text
