//! Lowering of members and calls. Library calls that are syntax in other languages, such as
//! `listOf(a)` and `a?.let { }`, become that syntax.

use tree_sitter::Node;

use super::declarations;
use super::lower::{key, name, valued};
use crate::api::Scalar;
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Fallback, Literal, Operator};
use crate::lang::nominal::expressions::mention;
use crate::lang::nominal::expressions::{global_call, item, method_call, module_of, null, present};
use crate::lang::nominal::is_name_byte;
use crate::lang::nominal::jvm::PULUMI;
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

/// A whole chain of members, calls and postfix operators.
pub fn chain<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let mut whole = link(l, node)?;
    let span = l.module.span(whole);
    let is_link = |node: &Node| {
        matches!(
            node.kind(),
            "call_expression" | "navigation_expression" | "index_expression" | "unary_expression"
        )
    };
    let links = std::iter::successors(Some(node), |node| node.child(0).filter(is_link));
    let mut links: Vec<_> = links.collect();
    let last = links.iter().find(|link| link.kind() != "call_expression").copied();
    // The compiler takes these for nullable, whatever their values are.
    let is_nullable = last.is_some_and(|last| {
        l.has_token(last, "?.")
            || (last.kind() == "index_expression" && l.bytes(last).ends_with(b"\"]"))
    });
    if is_nullable && !matches!(l.module.expr(whole), Expr::Branch { .. }) {
        let right = null(l, span.end);
        whole = l.module.push(Expr::Choice { when: Fallback::Undefined, left: whole, right }, span);
    } else if l.has_token(node, "!!") {
        whole = present(l, whole, span);
    }
    // The grammar binds a prefix operator to the first link, where it means the whole chain.
    let prefix = links.pop().and_then(|first| first.child(0)).filter(|token| !token.is_named());
    let operator = match prefix.map(|token| token.kind()) {
        None => return Some(whole),
        Some("!") => Operator::Not,
        Some("-") if matches!(l.module.expr(whole), Expr::Literal(Literal::Number(_))) => {
            return Some(l.push(Expr::Literal(Literal::Number(l.text(node))), node));
        }
        Some(_) => Operator::Gives(Scalar::Number),
    };
    Some(l.push(Expr::Operation { operator, operands: vec![whole] }, node))
}

/// One link, with those before it.
pub fn link<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    Some(match (node.kind(), l.parts(node).as_slice()) {
        ("navigation_expression", &[base, word]) if !l.has_token(node, "::") => {
            let (base, is_safe) = (base_of(l, base), l.has_token(node, "?."));
            member(l, base, word, is_safe)
        }
        ("index_expression", &[base, index]) => {
            let (base, key) = (base_of(l, base), l.expr(index));
            let item = Expr::Access { base, key, form: AccessForm::Index, lenient: true };
            l.module.push(item, Span::new(l.module.span(base).start, node.end_byte()))
        }
        ("unary_expression", &[operand]) => {
            let inner = base_of(l, operand);
            let span = Span::new(l.module.span(inner).start, node.end_byte());
            if span == l.module.span(inner) {
                inner
            } else {
                l.module.push(Expr::Group(inner), span)
            }
        }
        ("call_expression", _) => call(l, node)?,
        _ => return None,
    })
}

fn base_of<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    l.nested(node, |l| link(l, node).unwrap_or_else(|| l.expr(node)))
}

pub fn member(l: &mut Lowerer, base: ExprId, word: Node, lenient: bool) -> ExprId {
    let span = Span::new(l.module.span(base).start, word.end_byte());
    // A qualified name needs no import.
    if l.module.text(base) == PULUMI.as_bytes()
        && l.bytes(word).first().is_some_and(u8::is_ascii_lowercase)
    {
        return module_of(l, format!("{PULUMI}.{}", name(l, word)), span);
    }
    let key = key(l, word);
    l.module.push(Expr::Access { base, key, form: AccessForm::Dot, lenient }, span)
}

/// A call as it is written.
struct Written<'t> {
    node: Node<'t>,
    arguments: Vec<Node<'t>>,
    lambda: Option<Node<'t>>,
}

fn call<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let mut written = Written { node, arguments: Vec::new(), lambda: None };
    let mut callee = node;
    // `f(a) { }` parses as a call of `f(a)`.
    while callee == node
        || (callee.kind() == "call_expression"
            && l.bytes(callee).ends_with(b")")
            && written.lambda.is_some()
            && written.arguments.is_empty())
    {
        let parts = l.parts(callee);
        for &part in parts.iter().skip(1) {
            match part.kind() {
                "value_arguments" => written.arguments = l.parts(part),
                "annotated_lambda" => written.lambda = l.parts(part).pop(),
                _ => {}
            }
        }
        callee = *parts.first()?;
    }
    let callee = match (callee.kind(), l.parts(callee).as_slice()) {
        ("identifier", _) => match function(l, l.bytes(callee), &written) {
            Some(idiom) => return Some(idiom),
            None => l.expr(callee),
        },
        ("navigation_expression", &[base, word]) => {
            let (base, is_safe) = (base_of(l, base), l.has_token(callee, "?."));
            match method(l, base, word, is_safe, &written) {
                Some(idiom) => return Some(idiom),
                None => member(l, base, word, is_safe),
            }
        }
        _ => base_of(l, callee),
    };
    Some(written.call(l, callee, l.module.span(callee).start))
}

impl<'t> Written<'t> {
    fn call(&self, l: &mut Lowerer<'t>, callee: ExprId, start: usize) -> ExprId {
        let span = Span::new(start, self.node.end_byte());
        let (entries, mut args): (Vec<_>, Vec<_>) = self
            .lowered(l)
            .into_iter()
            .partition(|&id| matches!(l.module.expr(id), Expr::Entry { .. }));
        args.extend(self.lambda.map(|lambda| l.expr(lambda)));
        let keywords = (!entries.is_empty()).then(|| l.module.push(Expr::Record(entries), span));
        l.module.push(Expr::Call { callee, args, keywords }, span)
    }

    fn lowered(&self, l: &mut Lowerer<'t>) -> Vec<ExprId> {
        let lower = |&argument: &Node<'t>| {
            let expr = match l.parts(argument)[..] {
                [name, value] => Expr::Entry {
                    key: key(l, name),
                    value: l.expr(value),
                    form: EntryForm::Keyword,
                },
                [value] if l.has_token(argument, "*") => Expr::Spread(l.expr(value)),
                [value] => return l.expr(value),
                _ => return l.opaque(argument),
            };
            l.push(expr, argument)
        };
        self.arguments.iter().map(lower).collect()
    }

    /// The lambda, if its body can stand in the place of the call.
    fn inline_lambda(&self, l: &Lowerer) -> Option<Node<'t>> {
        let leaves_early = |lambda: &Node| {
            let labels = [
                "return@let",
                "return@run",
                "return@also",
                "return@apply",
                "return@with",
                "return@lazy",
            ];
            labels
                .iter()
                .any(|label| memchr::memmem::find(l.bytes(*lambda), label.as_bytes()).is_some())
        };
        self.lambda.filter(|lambda| !leaves_early(lambda))
    }
}

fn function<'t>(l: &mut Lowerer<'t>, name: &[u8], written: &Written<'t>) -> Option<ExprId> {
    let expr = match (name, written.arguments.len(), written.lambda) {
        (b"listOf" | b"mutableListOf" | b"arrayListOf" | b"arrayOf" | b"emptyList", _, None) => {
            Expr::List(written.lowered(l))
        }
        (b"listOfNotNull" | b"setOf", _, None) => {
            let items = written.lowered(l);
            let base = l.push(Expr::List(items), written.node);
            method_call(l, base, "filter", written.node.byte_range().into())
        }
        (b"mapOf" | b"mutableMapOf" | b"emptyMap", _, None) => {
            let pairs = written.lowered(l);
            super::builders::record_of_pairs(&mut l.module, &pairs).unwrap_or(Expr::Opaque(pairs))
        }
        // As a statement of a lambda, `error` may be a setter.
        (b"TODO" | b"error", _, None) if written.node.parent()?.kind() != "lambda_literal" => {
            Expr::Exit(written.lowered(l))
        }
        (b"requireNotNull" | b"checkNotNull", 1, _) => {
            let value = written.lowered(l)[0];
            return Some(present(l, value, written.node.byte_range().into()));
        }
        (b"with", 1, Some(_)) => {
            let lambda = written.inline_lambda(l)?;
            let receiver = written.lowered(l)[0];
            return Some(scope_function(
                l,
                receiver,
                "run",
                false,
                lambda,
                written.node.byte_range().into(),
            ));
        }
        (b"lazy", 0, Some(_)) => {
            let lambda = written.inline_lambda(l)?;
            let statements = l.scoped(|l| l.each(lambda));
            Expr::Group(valued(l, statements, lambda))
        }
        _ => return None,
    };
    Some(l.push(expr, written.node))
}

fn method<'t>(
    l: &mut Lowerer<'t>,
    base: ExprId,
    word: Node<'t>,
    is_safe: bool,
    written: &Written<'t>,
) -> Option<ExprId> {
    let span = Span::new(l.module.span(base).start, written.node.end_byte());
    let global = |l: &mut Lowerer, name: &str| l.module.push_name(name, Span::at(span.end));
    let convert = |l: &mut Lowerer, to| global_call(l, to, vec![base], span.end);
    let first_item = |l: &mut Lowerer, lenient| item(l, base, 0, lenient, word.byte_range().into());
    let name = l.text(word);
    let expr = match (name.as_str(), written.arguments.as_slice(), written.lambda) {
        ("let" | "run" | "also" | "apply", [], Some(lambda)) => {
            // `Pulumi.run` takes the program, and an Output has an `apply` of its own.
            let has_parameter = declarations::has_parameters(lambda);
            let uses_it = || l.bytes(lambda).split(|&b| !is_name_byte(b)).any(|word| word == b"it");
            if (name == "run" && (has_parameter || l.module.text(base).ends_with(b"Pulumi")))
                || (name == "apply" && (has_parameter || uses_it()))
            {
                return None;
            }
            return Some(scope_function(l, base, &name, is_safe, written.inline_lambda(l)?, span));
        }
        ("first" | "single", [], None) => first_item(l, false),
        ("firstOrNull" | "singleOrNull", [], None) => first_item(l, true),
        ("get", &[index], None) if l.bytes(index) == b"0" => first_item(l, false),
        ("getValue", [_], None) => Expr::Access {
            base,
            key: written.lowered(l)[0],
            form: AccessForm::Index,
            lenient: false,
        },
        ("toString", [], None) => convert(l, "String"),
        ("toInt" | "toLong", [], None) => convert(l, "Int"),
        ("toDouble", [], None) => convert(l, "Double"),
        ("toBoolean" | "toBooleanStrict", [], None) => convert(l, "Boolean"),
        // An Optional is taken as its nullable value.
        ("get" | "orElseThrow", [], None) => return Some(present(l, base, span)),
        ("orElse", [_], None) => {
            Expr::Choice { when: Fallback::Absent, left: base, right: written.lowered(l)[0] }
        }
        ("orEmpty", [], None) if l.module.file.bytes[span.end..].starts_with(b".stream()") => {
            Expr::Group(base)
        }
        // These are on the context, which only ever reaches a program as a parameter.
        ("config", [] | [_], None) | ("export", [_, _], None) => {
            let callee =
                global(l, if name == "config" { "pulumi.Config" } else { "pulumi.export" });
            return Some(written.call(l, callee, span.start));
        }
        _ => return None,
    };
    Some(l.module.push(expr, span))
}

/// `a?.let { b }` is `if ((val it = a) != null) b else null`.
fn scope_function<'t>(
    l: &mut Lowerer<'t>,
    receiver: ExprId,
    function: &str,
    is_safe: bool,
    lambda: Node<'t>,
    span: Span,
) -> ExprId {
    l.scoped(|l| {
        let place = l.module.span(receiver);
        let value = if is_safe { present(l, receiver, place) } else { receiver };
        let mut parts = l.parts(lambda);
        let parameter = declarations::has_parameters(lambda).then(|| l.parts(parts.remove(0)));
        let test = match parameter.as_deref() {
            Some(&[parameter]) => declarations::declare(l, parameter, value),
            _ => {
                let name = if matches!(function, "let" | "also") { "it" } else { "this" };
                l.bind_name(name.into(), place, value, None, Binding::Local)
            }
        };
        let mut statements: Vec<_> = parts.into_iter().map(|part| l.expr(part)).collect();
        if matches!(function, "also" | "apply") {
            statements.push(mention(&mut l.module, test, span));
        }
        let then = valued(l, statements, lambda);
        let expr = match is_safe {
            true => Expr::Branch { test, then, otherwise: Some(null(l, span.end)) },
            false => Expr::Sequence(vec![test, then]),
        };
        l.module.push(expr, span)
    })
}
