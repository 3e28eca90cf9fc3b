; Java. src/syntax/form.rs says what each capture means.

[(identifier) (type_identifier) (this) (integral_type) (floating_point_type) (boolean_type)] @name
[(true) (false)] @boolean
(null_literal) @null
(array_initializer) @list  ; {a, b}
(array_access) @index  ; a[0]
(argument_list) @arguments
(parenthesized_expression) @group
[(expression_statement) (wildcard) (annotated_type) (static_initializer) (superclass)] @transparent
(unary_expression) @unary
(binary_expression) @binary
[(if_statement) (ternary_expression)] @branch

(program) @block
[(block) (constructor_body) (switch_block_statement_group)] @block.scoped
[(for_statement) (while_statement) (do_statement)] @loop
(return_statement) @return
[(throw_statement) (break_statement) (continue_statement)] @exit

[
  (decimal_integer_literal) (decimal_floating_point_literal) (string_literal) (super)
  (field_access) (method_invocation) (method_reference) (object_creation_expression)
  (array_creation_expression) (assignment_expression) (cast_expression) (instanceof_expression)
  (lambda_expression) (switch_expression) (enhanced_for_statement) (explicit_constructor_invocation)
  (local_variable_declaration) (field_declaration) (constant_declaration) (resource) (enum_constant)
  (method_declaration) (constructor_declaration) (class_declaration) (record_declaration)
  (interface_declaration) (enum_declaration) (package_declaration) (import_declaration)
  (generic_type) (scoped_type_identifier) (array_type)
] @special
[(class_body) (interface_body) (enum_body) (enum_body_declarations)] @special.block

[(modifiers) (annotation) (marker_annotation) (type_parameters) (throws)] @ignore
