//! What queries/kotlin.scm leaves to code: names, strings, branches, imports and types.

use tree_sitter::Node;

use super::{calls, declarations, mask};
use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Literal, Operator};
use crate::lang::nominal::CompiledSyntax;
use crate::lang::nominal::expressions::{applied, null};
use crate::lang::nominal::{is_name_byte, jvm};
use crate::syntax::{Binding, Lowerer, MAX_DEPTH};
use crate::text::Span;

pub static SYNTAX: CompiledSyntax = CompiledSyntax { special, mask: Some(mask::masked) };

fn special<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let expr = match (node.kind(), l.parts(node).as_slice()) {
        ("identifier", _) => match l.bytes(node) {
            b"null" => Expr::Literal(Literal::Null),
            text @ (b"true" | b"false") => Expr::Literal(Literal::Boolean(text == b"true")),
            b"break" | b"continue" => Expr::Exit(Vec::new()),
            _ => Expr::Name { name: name(l, node), binds: Vec::new() },
        },
        ("this_expression", _) => Expr::Name { name: "this".into(), binds: Vec::new() },
        ("callable_reference", &[function]) => Expr::Group(l.expr(function)),
        ("string_literal" | "multiline_string_literal", parts) => string(l, parts),
        (
            "call_expression" | "navigation_expression" | "index_expression" | "unary_expression",
            _,
        ) => {
            return calls::chain(l, node);
        }
        ("infix_expression", &[left, operator, right]) if l.bytes(operator) == b"to" => {
            Expr::List(vec![l.expr(left), l.expr(right)])
        }
        ("if_expression", &[test, then, ref otherwise @ ..]) => Expr::Branch {
            test: l.expr(test),
            then: arm(l, then),
            otherwise: otherwise.first().map(|&otherwise| arm(l, otherwise)),
        },
        ("when_expression", parts) if parts.len() < MAX_DEPTH => {
            return l.scoped(|l| when(l, node, parts));
        }
        ("for_statement", &[target, source, body]) => l.scoped(|l| {
            let source = l.expr(source);
            let element = l.module.push(Expr::Element(source), l.module.span(source));
            Expr::Loop(vec![declarations::declare(l, target, element), l.expr(body)])
        }),
        ("return_expression", parts) => {
            let value =
                match parts.last().filter(|&&last| Some(last) != node.child_by_field_name("label"))
                {
                    Some(&value) => l.expr(value),
                    None => null(l, node.end_byte()),
                };
            l.functions.last_mut().into_iter().for_each(|function| function.results.push(value));
            Expr::Return(value)
        }
        ("assignment", &[target, value]) => return assignment(l, node, target, value),
        ("package_header", _) => Expr::Literal(Literal::Null),
        ("import", &[path, ref alias @ ..]) => {
            let words = l.parts(path);
            let local = alias.first().or(words.last()).copied().filter(|_| !l.has_token(node, "*"));
            Expr::Sequence(vec![jvm::import(l, &words, local)?])
        }
        ("user_type", parts) => return user_type(l, parts),
        ("nullable_type", &[inner]) => {
            let inner = l.expr(inner);
            return Some(l.optional(inner));
        }
        // A builder block is typed as the record that it sets.
        ("function_type", &[receiver, _, _]) => Expr::Group(l.expr(receiver)),
        _ => return declarations::lower(l, node),
    };
    Some(l.push(expr, node))
}

/// Without the backticks that a keyword needs.
pub fn name(l: &Lowerer, node: Node) -> String {
    l.text(node).replace('`', "")
}

pub fn key(l: &mut Lowerer, node: Node) -> ExprId {
    l.module.push_string(name(l, node), node.byte_range().into())
}

/// The grammar leaves the `$name` of a one-line string as text.
fn string<'t>(l: &mut Lowerer<'t>, parts: &[Node<'t>]) -> Expr {
    let mut operands = Vec::new();
    for &part in parts {
        let rest = &l.module.file.bytes[part.end_byte()..];
        let word = &rest[..rest.iter().take_while(|&&byte| is_name_byte(byte)).count()];
        if part.kind() == "interpolation" {
            operands.push(l.expr(part));
        } else if l.bytes(part) == b"$" && word.first().is_some_and(|first| !first.is_ascii_digit())
        {
            let span = Span::new(part.end_byte(), part.end_byte() + word.len());
            operands.push(l.module.push_name(String::from_utf8_lossy(word).into_owned(), span));
        }
    }
    match operands.is_empty() {
        true => Expr::Literal(Literal::String(parts.iter().map(|&part| l.text(part)).collect())),
        false => Expr::Operation { operator: Operator::Gives(Scalar::String), operands },
    }
}

fn arm<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    if node.kind() != "block" {
        return l.expr(node);
    }
    let statements = l.scoped(|l| l.each(node));
    valued(l, statements, node)
}

/// Statements with the value of the last. They take its span too, as an adapter goes around it.
pub fn valued(l: &mut Lowerer, statements: Vec<ExprId>, node: Node) -> ExprId {
    match statements[..] {
        [] => l.push(Expr::Block(statements), node),
        [only] => only,
        [.., last] => l.module.push(Expr::Sequence(statements), l.module.span(last)),
    }
}

/// A chain of branches. Only the first has a span, as the others are not expressions.
fn when<'t>(l: &mut Lowerer<'t>, node: Node<'t>, parts: &[Node<'t>]) -> Option<ExprId> {
    let (mut subject, mut arms) = (None, Vec::new());
    for &part in parts {
        let inner = l.parts(part);
        let (&last, before) = inner.split_last()?;
        if part.kind() == "when_subject" {
            let value = l.expr(last);
            subject =
                Some(before.first().map_or(value, |&name| declarations::declare(l, name, value)));
            continue;
        }
        let operands: Vec<_> =
            subject.take().into_iter().chain(before.iter().map(|&test| l.expr(test))).collect();
        let test = match operands[..] {
            [] => None,
            [only] => Some(only),
            _ => Some(l.push(Expr::Operation { operator: Operator::Equal, operands }, part)),
        };
        arms.push((test, arm(l, last)));
    }
    let mut chain = None;
    for (index, (test, then)) in arms.into_iter().enumerate().rev() {
        let span = if index == 0 { node.byte_range().into() } else { Span::at(node.end_byte()) };
        chain = Some(test.map_or(then, |test| {
            l.module.push(Expr::Branch { test, then, otherwise: chain }, span)
        }));
    }
    chain
}

fn assignment<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    target: Node<'t>,
    value: Node<'t>,
) -> Option<ExprId> {
    let mut value = l.expr(value);
    if !l.has_token(node, "=") {
        let operands = vec![l.expr(target), value];
        // `+=` may also grow a list in place, where no assignment shows it.
        value = l.push(Expr::Opaque(operands), node);
        let (base, key) = (l.expr(target), l.push(Expr::Opaque(Vec::new()), target));
        let target = l.access(base, key, AccessForm::Index, target);
        value = l.push(Expr::Store { target, value }, node);
    }
    if target.kind() == "identifier" {
        return Some(l.bind_name(
            name(l, target),
            node.byte_range().into(),
            value,
            None,
            Binding::Outer,
        ));
    }
    let target = calls::link(l, target)?;
    matches!(l.module.expr(target), Expr::Access { .. })
        .then(|| l.push(Expr::Store { target, value }, node))
}

fn user_type<'t>(l: &mut Lowerer<'t>, parts: &[Node<'t>]) -> Option<ExprId> {
    let (&first, rest) = parts.split_first()?;
    let mut ty = l.expr(first);
    for &part in rest {
        ty = if part.kind() == "type_arguments" {
            applied(l, ty, part)
        } else {
            calls::member(l, ty, part, false)
        };
    }
    Some(ty)
}
