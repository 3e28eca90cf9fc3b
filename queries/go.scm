; Go. src/syntax/form.rs says what each capture means.
; A pattern with children is slow to compile, so each names a node alone. The nodes whose parts
; position does not tell apart are special, and are read by their fields.

[(identifier) (type_identifier) (package_identifier)] @name
[(int_literal) (float_literal)] @number
[(true) (false)] @boolean
(nil) @null

[(selector_expression) (qualified_type)] @member  ; a.B
(index_expression) @index  ; a[0]
(call_expression) @call
(argument_list) @arguments
(variadic_argument) @spread  ; a...
(parenthesized_expression) @group
[(expression_statement) (literal_element) (labeled_statement) (parenthesized_type) (type_elem)] @transparent
(binary_expression) @binary

(source_file) @block
[(statement_list)] @block.scoped
[
  (import_declaration) (import_spec_list) (var_declaration) (var_spec_list) (const_declaration)
  (type_declaration) (go_statement) (defer_statement)
] @sequence
[(break_statement) (continue_statement) (goto_statement)] @exit

[
  (interpreted_string_literal) (raw_string_literal) (composite_literal) (unary_expression)
  (slice_expression) (type_assertion_expression) (type_conversion_expression)
  (import_spec) (var_spec) (const_spec) (short_var_declaration) (assignment_statement)
  (inc_statement) (dec_statement) (type_spec) (type_alias) (struct_type)
  (function_declaration) (method_declaration) (func_literal) (return_statement) (block)
  (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
] @special

[(package_clause) (label_name)] @ignore
