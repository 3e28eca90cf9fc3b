//! Lowering of the expressions that these languages write alike.

use tree_sitter::Node;

use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Fallback, Literal, Module, Operator};
use crate::syntax::{Binding, Lowerer, MAX_DEPTH};
use crate::text::Span;

/// For the nodes that Java's grammar and C#'s have in common.
pub fn lower<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |name| node.child_by_field_name(name);
    let expr = match node.kind() {
        "decimal_integer_literal" | "integer_literal" => number(&l.text(node), Scalar::Integer),
        "decimal_floating_point_literal" | "real_literal" => number(&l.text(node), Scalar::Number),
        "string_literal" | "verbatim_string_literal" | "raw_string_literal" => {
            string(&l.text(node))
        }
        "array_type" => Expr::List(vec![l.expr(field("element").or(field("type"))?)]),
        "cast_expression" => {
            let (ty, value) = (l.field(node, "type")?, l.field(node, "value")?);
            match l.module.text(ty) {
                b"int" | b"long" | b"double" | b"float" => call_of(ty, vec![value]),
                _ => Expr::Annotated { value, annotation: ty },
            }
        }
        _ => return super::classes::lower(l, node),
    };
    Some(l.push(expr, node))
}

/// `1_000L` is 1000, and `2d` is 2.0.
fn number(text: &str, scalar: Scalar) -> Expr {
    let digits = text.replace('_', "");
    let digits = digits.trim_end_matches(char::is_alphabetic);
    let is_octal = scalar == Scalar::Integer && digits.len() > 1 && digits.starts_with('0');
    if is_octal || text.contains(['x', 'X', 'b', 'B']) || digits.parse::<f64>().is_err() {
        return giving(scalar, Vec::new());
    }
    let fraction =
        if scalar == Scalar::Number && !digits.contains(['.', 'e', 'E']) { ".0" } else { "" };
    let zero = if digits.starts_with('.') { "0" } else { "" };
    Expr::Literal(Literal::Number(format!("{zero}{digits}{fraction}")))
}

/// Only a string whose value is sure is a literal.
fn string(text: &str) -> Expr {
    let quoted = text.strip_prefix('@').filter(|rest| !rest.contains('\\')).unwrap_or(text);
    match serde_json::from_str(quoted) {
        Ok(value) => Expr::Literal(Literal::String(value)),
        Err(_) => giving(Scalar::String, Vec::new()),
    }
}

pub fn giving(scalar: Scalar, operands: Vec<ExprId>) -> Expr {
    Expr::Operation { operator: Operator::Gives(scalar), operands }
}

pub fn call_of(callee: ExprId, args: Vec<ExprId>) -> Expr {
    Expr::Call { callee, args, keywords: None }
}

/// A use of a variable that the source does not spell.
pub fn mention(module: &mut Module, bind: ExprId, span: Span) -> ExprId {
    module.push(Expr::Name { name: String::new(), binds: vec![bind] }, span)
}

pub fn null(l: &mut Lowerer, at: usize) -> ExprId {
    l.module.push(Expr::Literal(Literal::Null), Span::at(at))
}

/// The value where it is not null.
pub fn present(l: &mut Lowerer, left: ExprId, span: Span) -> ExprId {
    let right = l.module.push(Expr::Exit(Vec::new()), Span::at(span.end));
    l.module.push(Expr::Choice { when: Fallback::Absent, left, right }, span)
}

pub fn module_of(l: &mut Lowerer, specifier: String, span: Span) -> ExprId {
    l.module.push(Expr::Import { specifier, default: false }, span)
}

/// An item that a method takes, such as `first()`.
pub fn item(l: &mut Lowerer, base: ExprId, index: usize, lenient: bool, method: Span) -> Expr {
    let key = l.module.push(Expr::Literal(Literal::Number(index.to_string())), method);
    Expr::Access { base, key, form: AccessForm::Index, lenient }
}

/// A call of one of the library's functions, which the source writes as something else.
pub fn global_call(l: &mut Lowerer, name: &str, args: Vec<ExprId>, end: usize) -> Expr {
    call_of(l.module.push_name(name, Span::at(end)), args)
}

/// The same for a method without arguments.
pub fn method_call(l: &mut Lowerer, base: ExprId, name: &str, span: Span) -> Expr {
    let key = l.module.push_string(name, Span::at(span.end));
    let access = Expr::Access { base, key, form: AccessForm::Dot, lenient: false };
    call_of(l.module.push(access, span), Vec::new())
}

/// `base<arguments>`.
pub fn applied<'t>(l: &mut Lowerer<'t>, base: ExprId, arguments: Node<'t>) -> ExprId {
    let types = l.each(arguments);
    if types.is_empty() {
        return base;
    }
    let key = l.push(Expr::List(types), arguments);
    l.access(base, key, AccessForm::Index, arguments)
}

/// `target = value`, or the same with an operator such as `+=`.
pub fn assignment(l: &mut Lowerer, node: Node, target: ExprId, mut value: ExprId) -> ExprId {
    let operator = node.child_by_field_name("operator").map_or("=", |token| token.kind());
    if !matches!(operator, "=" | "??=") {
        value = l.push(Expr::Opaque(vec![value]), node);
    }
    let assigned = match l.module.expr(target) {
        Expr::Name { name, .. } => {
            let name = name.clone();
            l.module.replace(target, Expr::Slot);
            l.bind_name(name, node.byte_range().into(), value, None, Binding::Outer)
        }
        Expr::Access { .. } => l.push(Expr::Store { target, value }, node),
        _ => l.push(Expr::Opaque(vec![target, value]), node),
    };
    // `??=` may leave the earlier value.
    if operator == "??=" {
        let test = l.module.push(Expr::Opaque(Vec::new()), Span::at(node.start_byte()));
        return l.push(Expr::Branch { test, then: assigned, otherwise: None }, node);
    }
    assigned
}

/// `value is Type name`: the variable, tested for presence.
pub fn type_test(
    l: &mut Lowerer,
    node: Node,
    value: ExprId,
    ty: Option<ExprId>,
    name: Node,
) -> Expr {
    let value = present(l, value, l.module.span(value));
    let bind = l.bind_name(l.text(name), node.byte_range().into(), value, ty, Binding::Local);
    Expr::Operation { operator: Operator::NotEqual, operands: vec![bind, null(l, node.end_byte())] }
}

/// A chain of branches, each from its tests and then its value. Only the first has a span, as the
/// others are not expressions.
pub fn switch<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    subject: Node<'t>,
    arms: &[Node<'t>],
) -> Option<ExprId> {
    if arms.len() >= MAX_DEPTH {
        return None;
    }
    let (mut subject, mut lowered) = (Some(l.expr(subject)), Vec::new());
    for &arm in arms {
        let mut parts: Vec<_> = subject.take().into_iter().chain(l.each(arm)).collect();
        let mut value = parts.pop()?;
        if matches!(l.module.expr(value), Expr::Block(_)) {
            value = l.module.push(Expr::Opaque(vec![value]), l.module.span(value));
        }
        lowered.push((l.push(Expr::Opaque(parts), arm), value));
    }
    let mut chain = None;
    for (index, (test, then)) in lowered.into_iter().enumerate().rev() {
        let span = if index == 0 { node.byte_range().into() } else { Span::at(node.end_byte()) };
        let otherwise =
            chain.or_else(|| Some(l.module.push(Expr::Exit(Vec::new()), Span::at(span.end))));
        chain = Some(l.module.push(Expr::Branch { test, then, otherwise }, span));
    }
    chain
}
