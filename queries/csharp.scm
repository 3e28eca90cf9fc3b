; C#. src/syntax/form.rs says what each capture means.

[(identifier) (implicit_parameter) (predefined_type)] @name
(boolean_literal) @boolean
[(null_literal) (default_expression)] @null
(interpolated_string_expression) @template  ; $"a{b}"
(collection_expression) @list  ; [a, ..b]
(spread_element) @spread
(range_expression) @index.range  ; 1..3
(parenthesized_expression) @group
[
  (global_statement) (expression_statement) (local_declaration_statement) (arrow_expression_clause)
  (interpolation) (collection_element) (expression_element) (ref_expression)
  (implicit_array_creation_expression)
] @transparent
(await_expression) @await
(prefix_unary_expression) @unary
(binary_expression) @binary
[(if_statement) (conditional_expression)] @branch

(compilation_unit) @block
[(block) (switch_section)] @block.scoped
[(for_statement) (while_statement) (do_statement)] @loop
(return_statement) @return
(yield_statement) @yield
[(throw_statement) (throw_expression) (break_statement) (continue_statement)] @exit

[
  (integer_literal) (real_literal) (string_literal) (verbatim_string_literal) (raw_string_literal)
  (member_access_expression) (conditional_access_expression) (element_access_expression)
  (invocation_expression) (argument) (object_creation_expression) (initializer_expression)
  (implicit_object_creation_expression) (anonymous_object_creation_expression) (with_expression)
  (array_creation_expression) (tuple_expression) (assignment_expression) (postfix_unary_expression)
  (cast_expression) (as_expression) (is_pattern_expression) (declaration_expression)
  (lambda_expression) (anonymous_method_expression) (switch_expression) (foreach_statement)
  (variable_declaration) (field_declaration) (property_declaration) (enum_member_declaration)
  (method_declaration) (local_function_statement) (constructor_declaration) (constructor_initializer)
  (class_declaration) (record_declaration) (struct_declaration) (interface_declaration)
  (enum_declaration) (namespace_declaration) (using_directive)
  (generic_name) (qualified_name) (alias_qualified_name) (array_type) (nullable_type)
] @special
[(declaration_list) (file_scoped_namespace_declaration)] @special.block

[
  (modifier) (attribute_list) (global_attribute) (type_parameter_list) (explicit_interface_specifier)
  (type_parameter_constraints_clause) (interpolation_start) (interpolation_quote)
  (interpolation_brace) (interpolation_format_clause) (interpolation_alignment_clause)
  (string_content) (escape_sequence) (ignored_directive) (shebang_directive)
] @ignore
