//! Lowering of imports, variables and control flow.

use tree_sitter::Node;

use super::annotations::{annotation, type_reference};
use super::functions::{function, method, result, structure};
use super::imports::ImportSpec;
use super::lower::container;
use super::{library, tokens};
use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Literal, Module, Operator, ScopeKind};
use crate::lang::nominal::expressions::giving;
use crate::lang::nominal::expressions::mention;
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

/// `None` after a syntax error.
pub fn special<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |name| node.child_by_field_name(name);
    let expr = match node.kind() {
        "import_spec" => return import(l, node),
        "var_spec" | "const_spec" => {
            return assignment(l, node, named(node, "name"), field("value"));
        }
        "short_var_declaration" | "assignment_statement" => {
            let targets = l.parts(field("left")?);
            return assignment(l, node, targets, field("right"));
        }
        "inc_statement" | "dec_statement" => {
            let target = node.named_child(0)?;
            let operands = vec![l.expr(target)];
            let value = l.push(giving(Scalar::Integer, operands), node);
            return Some(l.bind(target, value, None, Binding::Outer));
        }
        "type_spec" | "type_alias" => {
            l.field(node, "type_parameters");
            let mut value = annotation(l, field("type")?);
            if !matches!(l.module.expr(value), Expr::Class(_)) {
                value = l.push(Expr::Alias(value), node);
            }
            return Some(declare(l, field("name")?, value, None));
        }
        "struct_type" => structure(l, node)?,
        "func_literal" => return Some(function(l, node)),
        "function_declaration" => {
            let (name, function) = (field("name")?, function(l, node));
            return Some(declare(l, name, function, None));
        }
        "method_declaration" => method(l, node)?,
        "return_statement" => result(l, node),
        "block" => Expr::Block(l.scoped(|l| body(l, node))),
        "if_statement" => l.scoped(|l| {
            let first = l.field(node, "initializer");
            let (test, then) = (l.field(node, "condition")?, l.field(node, "consequence")?);
            let branch = Expr::Branch { test, then, otherwise: l.field(node, "alternative") };
            let Some(first) = first else { return Some(branch) };
            Some(Expr::Sequence(vec![first, l.push(branch, node)]))
        })?,
        "for_statement" => Expr::Loop(l.scoped(|l| repetition(l, node))?),
        _ => Expr::Sequence(l.scoped(|l| switch(l, node))),
    };
    Some(l.push(expr, node))
}

pub fn named<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

fn body<'t>(l: &mut Lowerer<'t>, block: Node<'t>) -> Vec<ExprId> {
    let mut statements = Vec::new();
    for part in l.parts(block) {
        match part.kind() {
            "statement_list" => statements.extend(l.each(part)),
            _ => statements.push(l.expr(part)),
        }
    }
    statements
}

fn import<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let quoted = node.child_by_field_name("path")?;
    let specifier = l.text(quoted).trim_matches(['"', '`']).to_owned();
    let alias = node.child_by_field_name("name").map(|alias| l.text(alias));
    let (span, source) = (Span::from(node.byte_range()), &l.module.file.bytes[node.end_byte()..]);
    let is_used = |name: &str| {
        memchr::memmem::find(source, format!("{name}.").as_bytes()).is_some()
            && tokens::selections(source).any(|(base, _)| base == name.as_bytes())
    };
    let name = ImportSpec { alias: alias.as_deref(), path: &specifier, span, is_grouped: false }
        .local_name(is_used);
    let value = l.push(Expr::Import { specifier, default: false }, quoted);
    if name == "." || name == "_" {
        l.module.wildcards.extend((name == ".").then_some(value));
        return Some(value);
    }
    let bind = l.bind_name(name.clone(), span, value, None, Binding::Local);
    l.declared.insert((Module::TOP, name.clone()), bind);
    l.imported.insert(name);
    Some(bind)
}

/// A local name is new from its declaration on: `lb, err := lb.NewBalancer()`.
pub fn declare<'t>(
    l: &mut Lowerer<'t>,
    name: Node<'t>,
    value: ExprId,
    ty: Option<ExprId>,
) -> ExprId {
    let text = l.text(name);
    if text == "_" {
        return value;
    } else if l.module.scope != Module::TOP && text != "err" {
        l.module.enter(ScopeKind::Block);
    }
    let bind = l.bind(name, value, ty, Binding::Local);
    if l.imported.contains(&text) {
        l.declared.insert((l.module.scope, text), bind);
    }
    bind
}

fn assignment<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    targets: Vec<Node<'t>>,
    right: Option<Node<'t>>,
) -> Option<ExprId> {
    let ty = node.child_by_field_name("type");
    let mut values = right.map_or(Vec::new(), |right| l.each(right));
    let mut steps = Vec::new();
    match (&values[..], &targets[..]) {
        ([], _) => {
            for target in &targets {
                let place = Span::at(node.end_byte());
                values.push(match ty {
                    Some(ty) => zero_value(l, ty, place),
                    None => l.module.push(Expr::Opaque(Vec::new()), target.byte_range().into()),
                });
            }
        }
        (&[only], &[_, second]) if is_status(l.bytes(second)) => {
            values.push(l.module.push(Expr::Opaque(Vec::new()), Span::at(l.module.span(only).end)));
        }
        (&[value], [_, _, ..]) => {
            let span = l.module.span(value);
            let all = l.module.push(
                Expr::Bind { name: String::new(), value, annotation: None, declares: None },
                span,
            );
            steps.push(all);
            let result = |index| {
                let operands = vec![mention(&mut l.module, all, Span::at(span.end))];
                l.module.push(
                    Expr::Operation { operator: Operator::Result(index), operands },
                    Span::at(span.end),
                )
            };
            values = (0..targets.len()).map(result).collect();
        }
        (&[value], &[target])
            if node.child_by_field_name("operator").is_some_and(|sign| sign.kind() != "=") =>
        {
            let operands = vec![l.expr(target), value];
            values = vec![l.push(Expr::Operation { operator: Operator::Add, operands }, node)];
        }
        _ => {}
    }
    for (mut target, value) in targets.into_iter().zip(values) {
        let ty = ty.map(|ty| annotation(l, ty));
        steps.push(match node.kind() {
            "assignment_statement" if l.bytes(target) != b"_" => {
                // What is stored through a pointer replaces something that others hold.
                if target.kind() == "unary_expression" {
                    target = target.child_by_field_name("operand")?;
                    let parts = vec![l.expr(target), value];
                    steps.push(l.push(Expr::Opaque(parts), node));
                    continue;
                }
                l.bind(target, value, None, Binding::Outer)
            }
            _ => declare(l, target, value, ty),
        });
    }
    Some(if let [only] = steps[..] { only } else { l.push(Expr::Sequence(steps), node) })
}

/// The usual names of a second result that only says whether there is a first.
pub fn is_status(name: &[u8]) -> bool {
    name.starts_with(b"err")
        || name.ends_with(b"Err")
        || matches!(name, b"ok" | b"found" | b"exists")
}

/// What a variable of this type holds before anything is assigned to it.
pub fn zero_value<'t>(l: &mut Lowerer<'t>, ty: Node<'t>, place: Span) -> ExprId {
    let text = l.text(ty);
    let is_struct = match ty.kind() {
        "type_identifier" | "identifier" => {
            !matches!(&*text, "any" | "error") && library::scalar(&text).is_none()
        }
        "qualified_type" | "selector_expression" => {
            !text.ends_with("Input") && !text.ends_with("Output") && container(l, ty).is_none()
        }
        kind => kind == "struct_type",
    };
    let expr = match library::scalar(&text) {
        Some(scalar) => giving(scalar, Vec::new()),
        None if text.ends_with("Output") || text.starts_with("pulumi.") && is_struct => Expr::Slot,
        None if is_struct => {
            let keywords = Some(l.module.push(Expr::Record(Vec::new()), Span::at(place.end)));
            Expr::Call { callee: type_reference(l, ty), args: Vec::new(), keywords }
        }
        None => Expr::Literal(Literal::Null),
    };
    l.module.push(expr, place)
}

fn repetition<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<Vec<ExprId>> {
    let mut parts = Vec::new();
    for part in l.parts(node) {
        match part.kind() {
            "for_clause" => parts.extend(l.each(part)),
            "range_clause" => {
                let base = l.field(part, "right")?;
                let place = Span::at(part.end_byte());
                // A list's items and a map's values are both what some key gives.
                let [position, key] =
                    [(); 2].map(|()| l.module.push(Expr::Opaque(Vec::new()), place));
                let item = Expr::Access { base, key, form: AccessForm::Index, lenient: false };
                let item = l.module.push(item, l.module.span(base));
                let targets =
                    part.child_by_field_name("left").map_or(Vec::new(), |left| l.parts(left));
                parts.extend((targets.len() < 2).then_some(item));
                for (target, value) in targets.into_iter().zip([position, item]) {
                    parts.push(match l.has_token(part, ":=") || l.bytes(target) == b"_" {
                        true => declare(l, target, value, None),
                        false => l.bind(target, value, None, Binding::Outer),
                    });
                }
            }
            _ => parts.push(l.expr(part)),
        }
    }
    Some(parts)
}

/// Each case is a branch of its own. A type switch's variable is the value that it looks at.
fn switch<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Vec<ExprId> {
    let mut parts = Vec::from_iter(l.field(node, "initializer"));
    if let Some(value) = l.field(node, "value") {
        parts.push(
            match node.child_by_field_name("alias").and_then(|names| names.named_child(0)) {
                Some(name) => declare(l, name, value, None),
                None => l.module.push(Expr::Opaque(vec![value]), l.module.span(value)),
            },
        );
    }
    for case in l.parts(node).into_iter().filter(|part| part.kind().ends_with("_case")) {
        let mut tests = l.each(case);
        let has_body =
            tests.last().is_some_and(|&last| matches!(l.module.expr(last), Expr::Block(_)));
        let then =
            tests.pop_if(|_| has_body).unwrap_or_else(|| l.push(Expr::Block(Vec::new()), case));
        let test = l.module.push(Expr::Opaque(tests), Span::at(case.start_byte()));
        parts.push(l.push(Expr::Branch { test, then, otherwise: None }, case));
    }
    parts
}
