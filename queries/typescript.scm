; TypeScript, TSX and JavaScript. src/syntax/form.rs says what each capture means.
; A pattern with children is slow to compile, so most name a node alone.

[(identifier) (type_identifier) (predefined_type) (shorthand_property_identifier_pattern)] @name
[(property_identifier) (private_property_identifier)] @word  ; the a of { a: 1 }
(number) @number
[(true) (false)] @boolean
(null) @null
(undefined) @undefined
(template_literal_type) @template  ; type T = `a-${string}`

[(array) (array_type) (tuple_type)] @list  ; [a, b]   T[]   [A, B]
[(object) (object_type) (interface_body) (enum_body)] @record  ; { a: 1 }   { a: string }
[(pair) (pair_pattern) (enum_assignment)] @entry  ; a: 1
(shorthand_property_identifier) @entry.shorthand  ; { a }
(spread_element) @spread  ; ...a

[(member_expression) (nested_identifier) (nested_type_identifier)] @member  ; a.b
[(subscript_expression) (lookup_type)] @index  ; a[b]   T["b"]
[(call_expression) (new_expression)] @call  ; f(a)   new F(a)
(arguments) @arguments

[(parenthesized_expression) (non_null_expression)] @group  ; (a)   a!
[
  (expression_statement) (computed_property_name) (template_substitution) (else_clause)
  (type_annotation) (parenthesized_type) (literal_type) (readonly_type) (optional_type)
  (instantiation_expression) (labeled_statement)
] @transparent
(await_expression) @await
[(as_expression) (satisfies_expression)] @cast  ; a as T
[(unary_expression) (update_expression)] @unary  ; !a   a++
[(binary_expression) (union_type) (intersection_type)] @binary  ; a ?? b   A | B
[(if_statement) (ternary_expression)] @branch

(assignment_expression) @assign  ; a = 1
(augmented_assignment_expression) @assign.update  ; a ??= 1
[(arrow_function) (function_expression) (generator_function)] @function
[(function_declaration) (generator_function_declaration)] @function.declaration
(required_parameter) @parameter  ; a: T = 1
(optional_parameter) @parameter.optional  ; a?: T
(rest_pattern) @pattern.rest  ; const [...a] = b
(object_pattern) @pattern.record  ; const { a } = b
(array_pattern) @pattern.list  ; const [a] = b
[(assignment_pattern) (object_assignment_pattern)] @pattern.default  ; const { a = 1 } = b

[(program) (class_body) (switch_default)] @block
(switch_case) @block.case  ; case 1: break
(statement_block) @block.scoped
(sequence_expression) @sequence  ; a, b
[(for_statement) (while_statement) (do_statement)] @loop
(for_in_statement) @loop.each  ; for (const a of b)
(return_statement) @return
(yield_expression) @yield
[(throw_statement) (break_statement) (continue_statement)] @exit

[
  (string) (template_string) (this) (super)
  (import_statement) (import_alias) (export_statement) (lexical_declaration) (variable_declaration)
  (class) (class_declaration) (abstract_class_declaration) (method_definition) (catch_clause)
  (interface_declaration) (type_alias_declaration) (enum_declaration) (internal_module)
  (function_type) (constructor_type) (conditional_type) (type_predicate_annotation)
  (generic_type) (type_query) (ambient_declaration) (property_signature) (index_signature)
] @special

[
  (optional_chain) (type_arguments) (type_parameters) (decorator) (hash_bang_line)
  (accessibility_modifier) (override_modifier) (function_signature) (method_signature)
  (abstract_method_signature) (call_signature) (construct_signature)
  (string_fragment) (escape_sequence)
] @ignore
