//! Go's expressions. `statements` has what binds names.
//!
//! A struct literal is a call of its type with keywords. Fields and methods get the schema's
//! spelling, with a small first letter.

use tree_sitter::Node;

use super::annotations::{annotation, core_type, type_reference, with_layers};
use super::library::{self};
use super::types::{Container, Family};
use super::{CORE, statements};
use crate::api::Scalar;
use crate::api::path::lower_first;
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Fallback, Literal, Operator};
use crate::lang::nominal::expressions::{call_of, giving};
use crate::syntax::{Binding, Dialect, Lowerer};

pub struct GoSyntax;

impl Dialect for GoSyntax {
    fn special<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        let lowered = match node.kind() {
            "interpreted_string_literal" | "raw_string_literal" => Some(string(l, node)),
            "composite_literal" => literal(l, node),
            "unary_expression" => unary(l, node),
            "slice_expression" => slice(l, node),
            "type_assertion_expression" | "type_conversion_expression" => cast(l, node),
            _ => statements::special(l, node),
        };
        lowered.unwrap_or_else(|| l.opaque(node))
    }

    fn idiom<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
        let mut callee = node.child_by_field_name("function")?;
        let arguments = l.parts(node.child_by_field_name("arguments")?);
        l.field(node, "type_arguments");
        let special =
            match (callee.child_by_field_name("operand"), callee.child_by_field_name("field")) {
                (Some(base), Some(name)) => match imported(l, base) {
                    Some(path) => library_call(l, node, (callee, name), &path, &arguments),
                    None => method_call(l, node, (base, name), &arguments),
                },
                // `f[T](a, b)`
                (Some(generic), None) if is_type_name(l, callee.child_by_field_name("index")) => {
                    l.field(callee, "index");
                    callee = generic;
                    None
                }
                _ => builtin_call(l, node, callee, &arguments),
            };
        special.or_else(|| {
            let name = l.text(callee.child_by_field_name("field").unwrap_or(callee));
            let only_reads =
                ["New", "Get", "Lookup", "Register"].iter().any(|start| name.starts_with(start));
            let may_fill = !only_reads || name.ends_with("Object");
            let callee = l.expr(callee);
            let args = arguments.iter().map(|&given| argument(l, given, may_fill)).collect();
            Some(l.push(call_of(callee, args), node))
        })
    }

    fn annotation<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        annotation(l, node)
    }

    fn assignment(&self) -> Binding {
        Binding::Outer
    }

    fn is_lenient(&self) -> bool {
        false
    }
}

fn is_type_name(l: &Lowerer, node: Option<Node>) -> bool {
    node.map(|node| l.text(node)).is_some_and(|text| {
        library::scalar(&text).is_some() || last_word(&text).starts_with(char::is_uppercase)
    })
}

pub fn last_word(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// The path of the package that a name means here, unless a variable hides it.
pub fn imported(l: &Lowerer, name: Node) -> Option<String> {
    let (module, name) = (&l.module, str::from_utf8(l.bytes(name)).ok()?);
    let declared = |scope| l.declared.get(&(scope, name.to_owned()));
    let bind =
        l.imported.contains(name).then(|| module.outward(module.scope).find_map(declared))??;
    module.specifier(module.unbound(*bind)).map(str::to_owned)
}

fn string<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let text = l.text(node);
    let value = match text.strip_prefix('`').and_then(|raw| raw.strip_suffix('`')) {
        Some(raw) => Some(raw.replace('\r', "")),
        None => serde_json::from_str(&text).ok(),
    };
    let unread = giving(Scalar::String, Vec::new());
    l.push(value.map_or(unread, |value| Expr::Literal(Literal::String(value))), node)
}

/// Gives a node the text of another that stands for the same value.
fn widened(l: &mut Lowerer, id: ExprId, node: Node) -> ExprId {
    l.module.nodes[id.0 as usize].span = node.byte_range().into();
    id
}

fn unary<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (operator, inner) = (node.child(0)?.kind(), node.child_by_field_name("operand")?);
    let operand = l.expr(inner);
    let operation = |operator| Expr::Operation { operator, operands: vec![operand] };
    let expr = match (operator, inner.kind()) {
        ("&", "composite_literal") => return Some(widened(l, operand, node)),
        ("&" | "*", _) => Expr::Group(operand),
        ("!", _) => operation(Operator::Not),
        ("-", "int_literal" | "float_literal") => Expr::Literal(Literal::Number(l.text(node))),
        ("<-", _) => Expr::Opaque(vec![operand]),
        _ => operation(Operator::Scale),
    };
    Some(l.push(expr, node))
}

fn slice<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let mut operands = vec![l.field(node, "operand")?];
    for bound in ["start", "end", "capacity"] {
        let bound = l.field(node, bound);
        operands.push(bound.unwrap_or_else(|| l.push(Expr::Literal(Literal::Null), node)));
    }
    Some(l.push(Expr::Operation { operator: Operator::Slice, operands }, node))
}

fn cast<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (value, ty) = (l.field(node, "operand")?, node.child_by_field_name("type")?);
    let annotation = annotation(l, ty);
    // The grammar reads `f[T](a)` as a conversion.
    if node.kind() == "type_conversion_expression" && ty.kind() == "generic_type" {
        return Some(l.push(call_of(annotation, vec![value]), node));
    }
    Some(l.push(Expr::Annotated { value, annotation }, node))
}

/// After `json.Unmarshal(text, &a)`, `a` may be anything.
fn argument<'t>(l: &mut Lowerer<'t>, node: Node<'t>, may_fill: bool) -> ExprId {
    let value = l.expr(node);
    let name = node.child_by_field_name("operand").filter(|name| name.kind() == "identifier");
    let Some(name) = name.filter(|_| may_fill && l.bytes(node).starts_with(b"&")) else {
        return value;
    };
    let (left, right) = (l.expr(name), l.push(Expr::Opaque(Vec::new()), name));
    let either = l.push(Expr::Choice { when: Fallback::Absent, left, right }, node);
    let filled = l.bind(name, either, None, Binding::Outer);
    l.push(Expr::Sequence(vec![filled, value]), node)
}

fn library_call<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    (callee, name): (Node<'t>, Node<'t>),
    package: &str,
    arguments: &[Node<'t>],
) -> Option<ExprId> {
    let (word, &[only]) = (l.text(name), arguments) else { return None };
    let is_core = package.starts_with(CORE);
    // `compute.RulePtrInput(rule)` is a conversion: no function of an SDK has such a name.
    let is_sdk = package.contains("/pulumi-") && package.contains("sdk/");
    if is_sdk && word.ends_with("Input") {
        let (annotation, value) = (annotation(l, callee), l.expr(only));
        return Some(l.push(Expr::Annotated { value, annotation }, node));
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
                && l.bytes(only).starts_with(b"&")
                && l.bytes(only).ends_with(b"}")
        }
    };
    let is_option = is_core && library::is_option(&word);
    if !is_its_argument && !is_option {
        return None;
    }
    l.expr(callee);
    let value = l.expr(only);
    if is_its_argument {
        return Some(widened(l, value, node));
    }
    let key = l.module.push_string(lower_first(&word), name.byte_range().into());
    let entry = l.push(Expr::Entry { key, value, form: EntryForm::Pair }, node);
    Some(l.push(Expr::Record(vec![entry]), node))
}

/// An Output's members and items are methods: `rules.Index(pulumi.Int(0)).Port()`.
fn method_call<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    (base, name): (Node<'t>, Node<'t>),
    arguments: &[Node<'t>],
) -> Option<ExprId> {
    let word = l.text(name);
    match (word.as_str(), arguments) {
        ("Elem", _) => None,
        ("Index" | "MapIndex", &[key]) => {
            let (base, key) = (l.expr(base), l.expr(key));
            Some(l.access(base, key, AccessForm::Index, node))
        }
        (_, []) if word.starts_with("To") && word.ends_with("Output") => {
            let value = l.expr(base);
            let family = Family::of(&word["To".len()..]);
            let core = core_type(l, &family, name);
            let annotation = with_layers(l, core, &family, name);
            let converted = Expr::Annotated { value, annotation };
            if family.scalar().is_some() || !family.layers.is_empty() {
                return Some(l.push(converted, node));
            }
            // The method of a resource has its name, and changes with it.
            let parts = vec![l.word(name), l.push(converted, node)];
            Some(l.push(Expr::Sequence(parts), node))
        }
        (_, []) => {
            let (base, key) = (l.expr(base), l.word(name));
            Some(l.access(base, key, AccessForm::Dot, node))
        }
        _ => None,
    }
}

fn builtin_call<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    callee: Node<'t>,
    arguments: &[Node<'t>],
) -> Option<ExprId> {
    let (&first, rest) = arguments.split_first()?;
    let expr = match l.bytes(callee) {
        b"append" => {
            let list = l.expr(first);
            let mut items = vec![l.push(Expr::Spread(list), first)];
            items.extend(rest.iter().map(|&item| l.expr(item)));
            Expr::List(items)
        }
        b"make" => {
            annotation(l, first);
            let clauses = rest.iter().map(|&size| l.expr(size)).collect();
            match container(l, first) {
                Some(Container::Map) => Expr::Record(Vec::new()),
                Some(Container::List)
                    if rest.first().is_some_and(|&size| l.bytes(size) == b"0") =>
                {
                    Expr::List(Vec::new())
                }
                _ => Expr::Comprehension { clauses, item: l.push(Expr::Slot, first), source: None },
            }
        }
        b"new" => return Some(statements::zero_value(l, first, node.byte_range().into())),
        _ => return None,
    };
    Some(l.push(expr, node))
}

pub fn container(l: &Lowerer, ty: Node) -> Option<Container> {
    match ty.kind() {
        "slice_type" | "array_type" | "implicit_length_array_type" => Some(Container::List),
        "map_type" => Some(Container::Map),
        "qualified_type" | "selector_expression" => {
            Family::of(last_word(&l.text(ty))).layers.last().copied()
        }
        _ => None,
    }
}

fn literal<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (ty, body) = (node.child_by_field_name("type")?, node.child_by_field_name("body")?);
    Some(typed_literal(l, Some(ty), body, node))
}

/// An item may leave out its type, `[]Rule{{Port: 1}}`, and then has that of `ty`'s items.
fn typed_literal<'t>(
    l: &mut Lowerer<'t>,
    ty: Option<Node<'t>>,
    body: Node<'t>,
    whole: Node<'t>,
) -> ExprId {
    let ty =
        ty.map(|ty| if ty.kind() == "pointer_type" { ty.named_child(0).unwrap_or(ty) } else { ty });
    let inner =
        ty.and_then(|ty| ty.child_by_field_name("element").or(ty.child_by_field_name("value")));
    let container = ty.and_then(|ty| container(l, ty));
    let callee =
        ty.map(|ty| if container.is_some() { annotation(l, ty) } else { type_reference(l, ty) });
    let value_of = |l: &mut Lowerer<'t>, element: Node<'t>| match l.parts(element)[..] {
        [body] if body.kind() == "literal_value" => {
            l.nested(body, |l| typed_literal(l, inner, body, body))
        }
        _ => l.expr(element),
    };
    let (mut items, mut entries) = (Vec::new(), Vec::new());
    for part in l.parts(body) {
        let (Some(key), Some(value)) =
            (part.child_by_field_name("key"), part.child_by_field_name("value"))
        else {
            items.push(value_of(l, part));
            continue;
        };
        let is_field = container.is_none()
            && key.named_child(0).is_some_and(|name| name.kind() == "identifier");
        let (key, form) = match is_field {
            true => (
                l.module.push_string(field_name(&l.text(key)), key.byte_range().into()),
                EntryForm::Keyword,
            ),
            false => (l.expr(key), EntryForm::Pair),
        };
        let value = value_of(l, value);
        entries.push(l.push(Expr::Entry { key, value, form }, part));
    }
    let has_pairs = entries
        .iter()
        .any(|&id| matches!(l.module.expr(id), Expr::Entry { form: EntryForm::Pair, .. }));
    let expr = match (container, callee) {
        (Some(Container::List), _) if has_pairs => Expr::Opaque([items, entries].concat()),
        (Some(Container::List), _) => Expr::List(items),
        (None, Some(callee)) if !has_pairs => {
            let keywords = items.is_empty().then(|| l.push(Expr::Record(entries), body));
            Expr::Call { callee, args: items, keywords }
        }
        _ if items.is_empty() => Expr::Record(entries),
        _ => Expr::List(items),
    };
    l.push(expr, whole)
}

/// `VpcId` is the schema's `vpcId`. A name that a generated method has gets an underscore.
pub fn field_name(written: &str) -> String {
    match written {
        "ID" | "URN" => written.to_lowercase(),
        "ElementType_" | "GetProvider_" => lower_first(written.trim_end_matches('_')),
        _ => lower_first(written),
    }
}
