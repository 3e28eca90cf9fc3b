//! Lowering of `match`. Each case is a block of the values that it compares, the names that it
//! captures, and its statements.

use tree_sitter::Node;

use crate::ir::{AccessForm, Expr, ExprId, Mark};
use crate::syntax::{Binding, Lowerer};

pub(super) fn statement<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let mut parts = l.parts(node);
    let body = parts.pop()?;
    let subjects: Vec<_> = parts.iter().map(|&subject| l.expr(subject)).collect();
    let value = match subjects[..] {
        [only] => only,
        _ => l.push(Expr::List(subjects), node),
    };
    let subject = l.bind_name(String::new(), l.module.span(value), value, None, Binding::Local);
    let mut cases = vec![subject];
    for case in l.parts(body) {
        let (patterns, rest): (Vec<_>, Vec<_>) =
            l.parts(case).into_iter().partition(|part| part.kind() == "case_pattern");
        let mut found = PatternParts::default();
        if patterns.len() > 1 {
            found.inspected.push(l.reference(subject, case));
        }
        for &pattern in &patterns {
            found.lower(l, pattern, subject, usize::from(patterns.len() > 1));
        }
        let label = l.push(Expr::Opaque(found.compared), patterns.first().copied().unwrap_or(case));
        let test = l.push(Expr::Opaque(found.inspected), patterns.first().copied().unwrap_or(case));
        let mut parts = [vec![label, test], found.captures].concat();
        parts.extend(rest.into_iter().map(|part| l.expr(part)));
        cases.push(l.push_marked(Expr::Block(parts), Mark::Case, case));
    }
    Some(l.push(Expr::Sequence(cases), node))
}

#[derive(Default)]
struct PatternParts {
    compared: Vec<ExprId>,
    /// The parts of the subject whose shape or value decides whether the case runs.
    inspected: Vec<ExprId>,
    captures: Vec<ExprId>,
}

impl PatternParts {
    /// The pattern is for something that lies `depth` members or items inside the subject.
    fn lower<'t>(&mut self, l: &mut Lowerer<'t>, pattern: Node<'t>, subject: ExprId, depth: usize) {
        let mut pending = vec![(pattern, depth)];
        while let Some((node, depth)) = pending.pop() {
            let parts = l.parts(node);
            let mut inner = |parts: &[Node<'t>], deeper: usize| {
                pending.extend(parts.iter().rev().map(|&part| (part, depth + deeper)));
            };
            match (node.kind(), &parts[..]) {
                ("identifier", _) | ("dotted_name", [_]) => {
                    let value = inside(l, subject, depth, node);
                    let span = node.byte_range().into();
                    self.captures.push(l.bind_name(
                        l.text(node),
                        span,
                        value,
                        None,
                        Binding::Local,
                    ));
                }
                ("dotted_name", _) => {
                    self.inspected.push(inside(l, subject, depth, node));
                    self.compared.extend(dotted(l, node));
                }
                ("class_pattern", [class, arguments @ ..]) => {
                    self.compared.extend(dotted(l, *class));
                    inner(arguments, 1);
                }
                // `Gate(zones=z)` reads `zones`.
                ("keyword_pattern", [key, value]) => {
                    l.word(*key);
                    inner(&[*value], 0);
                }
                ("dict_pattern" | "list_pattern" | "tuple_pattern", _) => {
                    self.inspected.push(inside(l, subject, depth, node));
                    inner(&parts, 1);
                }
                ("splat_pattern", _) => {
                    pending.extend(parts.first().map(|&name| (name, depth.saturating_sub(1))))
                }
                ("case_pattern" | "as_pattern" | "union_pattern", _) => inner(&parts, 0),
                _ => {
                    self.inspected.push(inside(l, subject, depth, node));
                    self.compared.push(l.expr(node));
                }
            }
        }
    }
}

/// Whatever lies `depth` members or items inside the subject.
fn inside<'t>(l: &mut Lowerer<'t>, subject: ExprId, depth: usize, node: Node<'t>) -> ExprId {
    let mut value = l.reference(subject, node);
    for _ in 0..depth {
        let key = l.push(Expr::Opaque(Vec::new()), node);
        value = l.access(value, key, AccessForm::Index, node);
    }
    value
}

fn dotted<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let mut names = l.parts(node).into_iter();
    let mut path = l.expr(names.next()?);
    for name in names {
        let key = l.word(name);
        path = l.access(path, key, AccessForm::Dot, name);
    }
    Some(path)
}
