//! Go's expressions. `statements` has what binds names.
//!
//! A struct literal is a call of its type with keywords. Fields and methods get the schema's
//! spelling, with a small first letter.

use tree_sitter::Node;

use super::library::{self, INPUT, MAP, OUTPUT};
use super::types::{Carrying, Container, Family};
use super::{CORE, statements};
use crate::api::Scalar;
use crate::api::path::lower_first;
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Fallback, Literal, Operator};
use crate::syntax::{Binding, Dialect, Lowerer};
use crate::text::Span;

pub struct GoSyntax;

impl Dialect for GoSyntax {
    fn special<'t>(&self, lowerer: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        let lowered = match node.kind() {
            "interpreted_string_literal" | "raw_string_literal" => Some(string(lowerer, node)),
            "composite_literal" => literal(lowerer, node),
            "unary_expression" => unary(lowerer, node),
            "slice_expression" => slice(lowerer, node),
            "type_assertion_expression" | "type_conversion_expression" => cast(lowerer, node),
            _ => statements::special(lowerer, node),
        };
        lowered.unwrap_or_else(|| lowerer.opaque(node))
    }

    fn idiom<'t>(&self, lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
        let mut callee = node.child_by_field_name("function")?;
        let arguments = lowerer.parts(node.child_by_field_name("arguments")?);
        lowerer.field(node, "type_arguments");
        let special =
            match (callee.child_by_field_name("operand"), callee.child_by_field_name("field")) {
                (Some(base), Some(name)) => match imported(lowerer, base) {
                    Some(path) => library_call(lowerer, node, (callee, name), &path, &arguments),
                    None => method_call(lowerer, node, (base, name), &arguments),
                },
                // `f[T](a, b)`
                (Some(generic), None)
                    if is_type_name(lowerer, callee.child_by_field_name("index")) =>
                {
                    lowerer.field(callee, "index");
                    callee = generic;
                    None
                }
                _ => builtin_call(lowerer, node, callee, &arguments),
            };
        special.or_else(|| {
            let name = lowerer.text(callee.child_by_field_name("field").unwrap_or(callee));
            let only_reads =
                ["New", "Get", "Lookup", "Register"].iter().any(|start| name.starts_with(start));
            let may_fill = !only_reads || name.ends_with("Object");
            let callee = lowerer.expr(callee);
            let args = arguments.iter().map(|&given| argument(lowerer, given, may_fill)).collect();
            Some(lowerer.push(Expr::Call { callee, args, keywords: None }, node))
        })
    }

    fn annotation<'t>(&self, lowerer: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        annotation(lowerer, node)
    }

    fn assignment(&self) -> Binding {
        Binding::Outer
    }

    fn is_lenient(&self) -> bool {
        false
    }
}

fn is_type_name(lowerer: &Lowerer, node: Option<Node>) -> bool {
    node.map(|node| lowerer.text(node)).is_some_and(|text| {
        library::scalar(&text).is_some() || last_word(&text).starts_with(char::is_uppercase)
    })
}

fn last_word(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// The path of the package that a name means here, unless a variable hides it.
fn imported(lowerer: &Lowerer, name: Node) -> Option<String> {
    let (module, name) = (&lowerer.module, str::from_utf8(lowerer.bytes(name)).ok()?);
    let declared = |scope| lowerer.declared.get(&(scope, name.to_owned()));
    let bind = lowerer
        .imported
        .contains(name)
        .then(|| module.outward(module.scope).find_map(declared))??;
    module.specifier(module.unbound(*bind)).map(str::to_owned)
}

fn string<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let text = lowerer.text(node);
    let value = match text.strip_prefix('`').and_then(|raw| raw.strip_suffix('`')) {
        Some(raw) => Some(raw.replace('\r', "")),
        None => serde_json::from_str(&text).ok(),
    };
    let unread =
        Expr::Operation { operator: Operator::Gives(Scalar::String), operands: Vec::new() };
    lowerer.push(value.map_or(unread, |value| Expr::Literal(Literal::String(value))), node)
}

/// Gives a node the text of another that stands for the same value.
fn widened(lowerer: &mut Lowerer, id: ExprId, node: Node) -> ExprId {
    lowerer.module.nodes[id.0 as usize].span = node.byte_range().into();
    id
}

fn unary<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (operator, inner) = (node.child(0)?.kind(), node.child_by_field_name("operand")?);
    let operand = lowerer.expr(inner);
    let operation = |operator| Expr::Operation { operator, operands: vec![operand] };
    let expr = match (operator, inner.kind()) {
        ("&", "composite_literal") => return Some(widened(lowerer, operand, node)),
        ("&" | "*", _) => Expr::Group(operand),
        ("!", _) => operation(Operator::Not),
        ("-", "int_literal" | "float_literal") => {
            Expr::Literal(Literal::Number(lowerer.text(node)))
        }
        ("<-", _) => Expr::Opaque(vec![operand]),
        _ => operation(Operator::Scale),
    };
    Some(lowerer.push(expr, node))
}

fn slice<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let mut operands = vec![lowerer.field(node, "operand")?];
    for bound in ["start", "end", "capacity"] {
        let bound = lowerer.field(node, bound);
        operands.push(bound.unwrap_or_else(|| lowerer.push(Expr::Literal(Literal::Null), node)));
    }
    Some(lowerer.push(Expr::Operation { operator: Operator::Slice, operands }, node))
}

fn cast<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (value, ty) = (lowerer.field(node, "operand")?, node.child_by_field_name("type")?);
    let annotation = annotation(lowerer, ty);
    // The grammar reads `f[T](a)` as a conversion.
    if node.kind() == "type_conversion_expression" && ty.kind() == "generic_type" {
        return Some(
            lowerer
                .push(Expr::Call { callee: annotation, args: vec![value], keywords: None }, node),
        );
    }
    Some(lowerer.push(Expr::Annotated { value, annotation }, node))
}

/// After `json.Unmarshal(text, &a)`, `a` may be anything.
fn argument<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>, may_fill: bool) -> ExprId {
    let value = lowerer.expr(node);
    let name = node.child_by_field_name("operand").filter(|name| name.kind() == "identifier");
    let Some(name) = name.filter(|_| may_fill && lowerer.bytes(node).starts_with(b"&")) else {
        return value;
    };
    let (left, right) = (lowerer.expr(name), lowerer.push(Expr::Opaque(Vec::new()), name));
    let either = lowerer.push(Expr::Choice { when: Fallback::Absent, left, right }, node);
    let filled = lowerer.bind(name, either, None, Binding::Outer);
    lowerer.push(Expr::Sequence(vec![filled, value]), node)
}

fn library_call<'t>(
    lowerer: &mut Lowerer<'t>,
    node: Node<'t>,
    (callee, name): (Node<'t>, Node<'t>),
    package: &str,
    arguments: &[Node<'t>],
) -> Option<ExprId> {
    let (word, &[only]) = (lowerer.text(name), arguments) else { return None };
    let is_core = package.starts_with(CORE);
    // `compute.RulePtrInput(rule)` is a conversion: no function of an SDK has such a name.
    let is_sdk = package.contains("/pulumi-") && package.contains("sdk/");
    if is_sdk && word.ends_with("Input") {
        let (annotation, value) = (annotation(lowerer, callee), lowerer.expr(only));
        return Some(lowerer.push(Expr::Annotated { value, annotation }, node));
    }
    let is_literal = matches!(
        only.kind(),
        "interpreted_string_literal"
            | "raw_string_literal"
            | "int_literal"
            | "float_literal"
            | "true"
            | "false"
    );
    // `pulumi.Int(1)` is a literal, and `compute.RulePtr(&compute.RuleArgs{})` is its argument.
    let is_its_argument = match is_core {
        true => is_literal && library::boxed_scalar(&word).is_some(),
        false => {
            word.ends_with("Ptr")
                && lowerer.bytes(only).starts_with(b"&")
                && lowerer.bytes(only).ends_with(b"}")
        }
    };
    let is_option = is_core && library::is_option(&word);
    if !is_its_argument && !is_option {
        return None;
    }
    lowerer.expr(callee);
    let value = lowerer.expr(only);
    if is_its_argument {
        return Some(widened(lowerer, value, node));
    }
    let key = lowerer.module.push_string(lower_first(&word), name.byte_range().into());
    let entry = lowerer.push(Expr::Entry { key, value, form: EntryForm::Pair }, node);
    Some(lowerer.push(Expr::Record(vec![entry]), node))
}

/// An Output's members and items are methods: `rules.Index(pulumi.Int(0)).Port()`.
fn method_call<'t>(
    lowerer: &mut Lowerer<'t>,
    node: Node<'t>,
    (base, name): (Node<'t>, Node<'t>),
    arguments: &[Node<'t>],
) -> Option<ExprId> {
    let word = lowerer.text(name);
    match (word.as_str(), arguments) {
        ("Elem", _) => None,
        ("Index" | "MapIndex", &[key]) => {
            let (base, key) = (lowerer.expr(base), lowerer.expr(key));
            Some(lowerer.access(base, key, AccessForm::Index, node))
        }
        (_, []) if word.starts_with("To") && word.ends_with("Output") => {
            let value = lowerer.expr(base);
            let family = Family::of(&word["To".len()..]);
            let core = core_type(lowerer, &family, name);
            let annotation = with_layers(lowerer, core, &family, name);
            let converted = Expr::Annotated { value, annotation };
            if family.scalar().is_some() || !family.layers.is_empty() {
                return Some(lowerer.push(converted, node));
            }
            // The method of a resource has its name, and changes with it.
            let parts = vec![lowerer.word(name), lowerer.push(converted, node)];
            Some(lowerer.push(Expr::Sequence(parts), node))
        }
        (_, []) => {
            let (base, key) = (lowerer.expr(base), lowerer.word(name));
            Some(lowerer.access(base, key, AccessForm::Dot, node))
        }
        _ => None,
    }
}

fn builtin_call<'t>(
    lowerer: &mut Lowerer<'t>,
    node: Node<'t>,
    callee: Node<'t>,
    arguments: &[Node<'t>],
) -> Option<ExprId> {
    let (&first, rest) = arguments.split_first()?;
    let expr = match lowerer.bytes(callee) {
        b"append" => {
            let list = lowerer.expr(first);
            let mut items = vec![lowerer.push(Expr::Spread(list), first)];
            items.extend(rest.iter().map(|&item| lowerer.expr(item)));
            Expr::List(items)
        }
        b"make" => {
            annotation(lowerer, first);
            let clauses = rest.iter().map(|&size| lowerer.expr(size)).collect();
            match container(lowerer, first) {
                Some(Container::Map) => Expr::Record(Vec::new()),
                Some(Container::List)
                    if rest.first().is_some_and(|&size| lowerer.bytes(size) == b"0") =>
                {
                    Expr::List(Vec::new())
                }
                _ => Expr::Comprehension {
                    clauses,
                    item: lowerer.push(Expr::Slot, first),
                    source: None,
                },
            }
        }
        b"new" => return Some(statements::zero_value(lowerer, first, node.byte_range().into())),
        _ => return None,
    };
    Some(lowerer.push(expr, node))
}

pub fn container(lowerer: &Lowerer, ty: Node) -> Option<Container> {
    match ty.kind() {
        "slice_type" | "array_type" | "implicit_length_array_type" => Some(Container::List),
        "map_type" => Some(Container::Map),
        "qualified_type" | "selector_expression" => {
            Family::of(last_word(&lowerer.text(ty))).layers.last().copied()
        }
        _ => None,
    }
}

fn literal<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (ty, body) = (node.child_by_field_name("type")?, node.child_by_field_name("body")?);
    Some(typed_literal(lowerer, Some(ty), body, node))
}

/// An item may leave out its type, `[]Rule{{Port: 1}}`, and then has that of `ty`'s items.
fn typed_literal<'t>(
    lowerer: &mut Lowerer<'t>,
    ty: Option<Node<'t>>,
    body: Node<'t>,
    whole: Node<'t>,
) -> ExprId {
    let ty =
        ty.map(|ty| if ty.kind() == "pointer_type" { ty.named_child(0).unwrap_or(ty) } else { ty });
    let inner =
        ty.and_then(|ty| ty.child_by_field_name("element").or(ty.child_by_field_name("value")));
    let container = ty.and_then(|ty| container(lowerer, ty));
    let callee = ty.map(|ty| {
        if container.is_some() { annotation(lowerer, ty) } else { type_reference(lowerer, ty) }
    });
    let value_of = |lowerer: &mut Lowerer<'t>, element: Node<'t>| match lowerer.parts(element)[..] {
        [body] if body.kind() == "literal_value" => {
            lowerer.nested(body, |lowerer| typed_literal(lowerer, inner, body, body))
        }
        _ => lowerer.expr(element),
    };
    let (mut items, mut entries) = (Vec::new(), Vec::new());
    for part in lowerer.parts(body) {
        let (Some(key), Some(value)) =
            (part.child_by_field_name("key"), part.child_by_field_name("value"))
        else {
            items.push(value_of(lowerer, part));
            continue;
        };
        let is_field = container.is_none()
            && key.named_child(0).is_some_and(|name| name.kind() == "identifier");
        let (key, form) = match is_field {
            true => (
                lowerer.module.push_string(field_name(&lowerer.text(key)), key.byte_range().into()),
                EntryForm::Keyword,
            ),
            false => (lowerer.expr(key), EntryForm::Pair),
        };
        let value = value_of(lowerer, value);
        entries.push(lowerer.push(Expr::Entry { key, value, form }, part));
    }
    let has_pairs = entries
        .iter()
        .any(|&id| matches!(lowerer.module.expr(id), Expr::Entry { form: EntryForm::Pair, .. }));
    let expr = match (container, callee) {
        (Some(Container::List), _) if has_pairs => Expr::Opaque([items, entries].concat()),
        (Some(Container::List), _) => Expr::List(items),
        (None, Some(callee)) if !has_pairs => {
            let keywords = items.is_empty().then(|| lowerer.push(Expr::Record(entries), body));
            Expr::Call { callee, args: items, keywords }
        }
        _ if items.is_empty() => Expr::Record(entries),
        _ => Expr::List(items),
    };
    lowerer.push(expr, whole)
}

/// `VpcId` is the schema's `vpcId`. A name that a generated method has gets an underscore.
pub fn field_name(written: &str) -> String {
    match written {
        "ID" | "URN" => written.to_lowercase(),
        "ElementType_" | "GetProvider_" => lower_first(written.trim_end_matches('_')),
        _ => lower_first(written),
    }
}

/// The type itself, without its type arguments.
pub fn type_reference<'t>(lowerer: &mut Lowerer<'t>, ty: Node<'t>) -> ExprId {
    match ty.kind() {
        "generic_type" | "pointer_type" => {
            lowerer.field(ty, "type_arguments");
            let inner = ty.named_child(0).unwrap_or(ty);
            lowerer.nested(ty, |lowerer| type_reference(lowerer, inner))
        }
        _ => lowerer.expr(ty),
    }
}

pub fn annotation<'t>(lowerer: &mut Lowerer<'t>, ty: Node<'t>) -> ExprId {
    let inner = |lowerer: &mut Lowerer<'t>, field| {
        let inner = ty.child_by_field_name(field).unwrap_or(ty);
        lowerer.nested(ty, |lowerer| annotation(lowerer, inner))
    };
    match ty.kind() {
        _ if ty.has_error() => lowerer.opaque(ty),
        "slice_type" | "array_type" | "implicit_length_array_type" => {
            lowerer.field(ty, "length");
            let item = inner(lowerer, "element");
            lowerer.push(Expr::List(vec![item]), ty)
        }
        "map_type" => {
            lowerer.field(ty, "key");
            let value = inner(lowerer, "value");
            applied(lowerer, MAP, value, ty)
        }
        "pointer_type" if library::scalar(&lowerer.text(ty)[1..]).is_some() => {
            let scalar = type_reference(lowerer, ty);
            lowerer.optional(scalar)
        }
        "qualified_type" => {
            let (text, mut reference) = (lowerer.text(ty), lowerer.expr(ty));
            let family = Family::of(last_word(&text));
            if ty
                .named_child(0)
                .and_then(|package| imported(lowerer, package))
                .is_some_and(|path| path.starts_with(CORE))
            {
                if family.scalar().is_none() && family.layers.is_empty() {
                    return reference;
                }
                reference = core_type(lowerer, &family, ty);
            }
            with_layers(lowerer, reference, &family, ty)
        }
        _ => type_reference(lowerer, ty),
    }
}

fn core_type(lowerer: &mut Lowerer, family: &Family, node: Node) -> ExprId {
    let expr = match family.scalar() {
        Some(scalar) => Expr::Operation { operator: Operator::Gives(scalar), operands: Vec::new() },
        None => Expr::Opaque(Vec::new()),
    };
    lowerer.module.push(expr, Span::at(node.start_byte()))
}

/// `StringArrayInput` is an input of a list of the type `String`.
fn with_layers(lowerer: &mut Lowerer, mut ty: ExprId, family: &Family, node: Node) -> ExprId {
    for layer in &family.layers {
        ty = match layer {
            Container::List => lowerer.push(Expr::List(vec![ty]), node),
            Container::Map => applied(lowerer, MAP, ty, node),
        };
    }
    if family.is_pointer {
        ty = lowerer.optional(ty);
    }
    match family.carrying {
        Carrying::Input => applied(lowerer, INPUT, ty, node),
        Carrying::Output => applied(lowerer, OUTPUT, ty, node),
        Carrying::Bare | Carrying::Args => ty,
    }
}

fn applied(lowerer: &mut Lowerer, constructor: &str, argument: ExprId, node: Node) -> ExprId {
    let key = lowerer.push(Expr::List(vec![argument]), node);
    let base = lowerer.module.push_name(constructor, Span::at(node.start_byte()));
    lowerer.access(base, key, AccessForm::Index, node)
}
