; Kotlin. src/syntax/form.rs says what each capture means.
; The grammar names few fields, so more is left to code than in other languages.

[(number_literal) (float_literal)] @number
(spread_expression) @spread  ; *a
(parenthesized_expression) @group
[(interpolation) (annotated_expression) (labeled_expression) (function_body)] @transparent
[(type_projection) (parenthesized_type) (property_delegate) (anonymous_initializer)] @transparent
(as_expression) @cast
[(binary_expression) (in_expression)] @binary

(source_file) @block
(block) @block.scoped
[(while_statement) (do_while_statement)] @loop
(throw_expression) @exit

[
  (identifier) (string_literal) (multiline_string_literal) (this_expression) (unary_expression)
  (call_expression) (navigation_expression) (index_expression) (infix_expression)
  (if_expression) (when_expression) (for_statement) (return_expression) (assignment)
  (package_header) (import) (property_declaration) (function_declaration) (anonymous_function)
  (class_declaration) (object_declaration) (type_alias) (callable_reference)
  (user_type) (nullable_type) (function_type)
] @special
[(lambda_literal) (class_body) (enum_class_body)] @special.block

[
  (modifiers) (type_modifiers) (variance_modifier) (annotation) (file_annotation) (label)
  (type_parameters) (type_constraints) (shebang)
] @ignore
