; Python. src/syntax/form.rs says what each capture means.
; A pattern with children is slow to compile, so most name a node alone.

(identifier) @name
[(integer) (float)] @number
[(true) (false)] @boolean
(none) @null

[(list) (tuple) (set) (expression_list)] @list  ; [a]   (a,)   a, b
(dictionary) @record  ; {"a": 1}
(pair) @entry  ; "a": 1
(keyword_argument) @entry.keyword  ; f(a=1)
(list_splat) @spread  ; *a
(dictionary_splat) @spread.keywords  ; **a

[(attribute) (member_type)] @member  ; a.b
[(subscript) (generic_type)] @index  ; a[b]   list[str]
(type_parameter) @list  ; the [str] of list[str]
(slice) @index.range  ; the 1: of a[1:]
(call) @call
(argument_list) @arguments

[(parenthesized_expression) (interpolation)] @group  ; (a)   f"{a}"
[(expression_statement) (else_clause) (type) (as_pattern_target) (with_item) (if_clause)] @transparent
(await) @await
[(not_operator) (unary_operator)] @unary
[(binary_operator) (boolean_operator) (comparison_operator) (union_type)] @binary
[(if_statement) (elif_clause)] @branch
(conditional_expression) @branch.infix  ; a if b else c

[(assignment) (named_expression)] @assign  ; a = 1   (a := 1)
(augmented_assignment) @assign.update  ; a += [1]
(lambda) @function
[(default_parameter) (typed_parameter) (typed_default_parameter)] @parameter  ; a: T = 1
(list_splat_pattern) @pattern.rest  ; def f(*a)
(dictionary_splat_pattern) @pattern.keywords  ; def f(**a)
[(pattern_list) (tuple_pattern) (list_pattern)] @pattern.list  ; a, b = c

[(module) (block)] @block
[(with_statement) (with_clause)] @sequence
(while_statement) @loop
(for_statement) @loop.each
(return_statement) @return
(yield) @yield
[(raise_statement) (break_statement) (continue_statement)] @exit

[
  (string) (concatenated_string) (as_pattern) (global_statement) (nonlocal_statement)
  (delete_statement) (match_statement)
  (import_statement) (import_from_statement) (future_import_statement) (type_alias_statement)
  (function_definition) (class_definition) (decorated_definition)
  (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)
] @special

[(keyword_separator) (positional_separator) (string_start) (string_content) (string_end)] @ignore
