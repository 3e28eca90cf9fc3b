//! Lowering of variables, functions, lambdas and classes.

use tree_sitter::Node;

use super::lower::name;
use crate::ir::{
    AccessForm, Class, Expr, ExprId, Fallback, Function, Literal, Module, Parameter, ParameterKind,
    ScopeKind,
};
use crate::lang::nominal::classes::{add_members, current, inside, with_bare_members};
use crate::lang::nominal::expressions::null;
use crate::lang::nominal::is_name_byte;
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

pub fn lower<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (label, value) = match node.kind() {
        "property_declaration" => return property(l, node),
        "lambda_literal" => return Some(lambda(l, node)),
        "anonymous_function" => return Some(function(l, node, None)),
        "function_declaration" => {
            let label = node.child_by_field_name("name")?;
            let receiver = l.parts(node).into_iter().take_while(|&part| part != label).last();
            (label, function(l, node, receiver))
        }
        "class_declaration" | "object_declaration" => (
            node.child_by_field_name("name")?,
            with_bare_members(l, node, |l, _, class| class_parts(l, node, class)),
        ),
        "type_alias" => {
            let ty = l.parts(node).pop().map(|ty| l.expr(ty))?;
            (node.child_by_field_name("type")?, l.push(Expr::Alias(ty), node))
        }
        _ => return None,
    };
    Some(l.bind_name(name(l, label), node.byte_range().into(), value, None, Binding::Local))
}

/// Binds `name`, `name: Type` or `(a, b)`.
pub fn declare<'t>(l: &mut Lowerer<'t>, target: Node<'t>, value: ExprId) -> ExprId {
    let (parts, given) = (l.parts(target), l.module.span(value));
    let span = Span::new(given.start.min(target.start_byte()), given.end.max(target.end_byte()));
    if let (Some(&label), false) = (parts.first(), target.kind() == "multi_variable_declaration") {
        let annotation = parts.get(1).map(|&ty| l.expr(ty));
        return l.bind_name(name(l, label), span, value, annotation, Binding::Local);
    }
    let mut steps = vec![l.bind_name(String::new(), given, value, None, Binding::Local)];
    for (index, part) in parts.into_iter().enumerate() {
        let base = l.reference(steps[0], part);
        let key = l.push(Expr::Literal(Literal::Number(index.to_string())), part);
        let item = l.access(base, key, AccessForm::Pattern, part);
        steps.push(declare(l, part, item));
    }
    l.module.push(Expr::Sequence(steps), span)
}

fn property<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let parts = l.parts(node);
    let at = parts.iter().position(|part| part.kind().ends_with("variable_declaration"))?;
    let value = match parts.get(at + 1) {
        Some(&getter) if getter.kind() == "getter" => {
            let callee = function(l, getter, parts[..at].last().copied());
            l.push(Expr::Call { callee, args: Vec::new(), keywords: None }, getter)
        }
        Some(&value) => l.expr(value),
        None => l.push(Expr::Slot, parts[at]),
    };
    // In `val zone = zone.name`, the second `zone` is an earlier variable.
    let label = l.bytes(parts[at]).split(|&byte| !is_name_byte(byte)).next()?;
    let is_local = l.module.function_scope(l.module.scope) != Module::TOP;
    if is_local && memchr::memmem::find(l.module.text(value), label).is_some() {
        l.module.enter(ScopeKind::Block);
    }
    Some(declare(l, parts[at], value))
}

/// An extension's receiver is its first part, bound as `this`.
fn function<'t>(l: &mut Lowerer<'t>, node: Node<'t>, receiver: Option<Node<'t>>) -> ExprId {
    inside(l, node, |l| {
        if let Some(ty) = receiver {
            let (annotation, slot) = (l.expr(ty), l.push(Expr::Slot, ty));
            let span = ty.byte_range().into();
            let this = l.bind_name("this".into(), span, slot, Some(annotation), Binding::Local);
            current(l).parts.push(this);
        }
        for part in l.parts(node).into_iter().filter(|&part| Some(part) != receiver) {
            match part.kind() {
                "identifier" => {}
                "function_value_parameters" => parameters(l, part),
                "function_body" => {
                    let body = l.expr(part);
                    current(l).parts.push(body);
                    if l.bytes(part).starts_with(b"=") {
                        current(l).results.push(body);
                    }
                }
                _ => current(l).annotation = Some(l.expr(part)),
            }
        }
    })
}

fn parameters<'t>(l: &mut Lowerer<'t>, list: Node<'t>) {
    let mut parts = l.parts(list).into_iter().peekable();
    let mut is_rest = false;
    while let Some(part) = parts.next() {
        if part.kind() == "parameter_modifiers" {
            is_rest = l.bytes(part).ends_with(b"vararg");
            continue;
        }
        let is_default =
            |next: &Node| !next.kind().contains("parameter") && part.kind() == "parameter";
        let default = parts.next_if(is_default).or(l
            .parts(part)
            .get(2)
            .copied()
            .filter(|_| part.kind() == "class_parameter"));
        let slot = l.push(Expr::Slot, part);
        let value = default.map_or(slot, |default| {
            let right = l.expr(default);
            let span = Span::new(part.start_byte(), default.end_byte());
            l.module.push(Expr::Choice { when: Fallback::Undefined, left: slot, right }, span)
        });
        let bind = declare(l, part, value);
        let mut kind =
            if default.is_some() { ParameterKind::Optional } else { ParameterKind::Required };
        let mut name = String::new();
        if let Expr::Bind { name: bound, annotation, .. } =
            &mut l.module.nodes[bind.0 as usize].expr
        {
            name.clone_from(bound);
            // The type is that of the items.
            if std::mem::take(&mut is_rest) {
                (kind, *annotation) = (ParameterKind::Rest, None);
            }
        }
        current(l).parameters.push(Parameter { name, slot, kind });
        current(l).parts.push(bind);
    }
}

pub fn has_parameters(lambda: Node) -> bool {
    lambda.named_child(0).is_some_and(|first| first.kind() == "lambda_parameters")
}

/// Whether `it` is this lambda's or an outer one's is settled once builders are known.
fn lambda<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    inside(l, node, |l| {
        let mut parts = l.parts(node);
        current(l).is_trailing = node.parent().is_some_and(|up| up.kind() == "annotated_lambda");
        if has_parameters(node) {
            parameters(l, parts.remove(0));
        } else {
            let span = Span::at(node.start_byte());
            let slot = l.module.push(Expr::Slot, span);
            let it = l.bind_name("it".into(), span, slot, None, Binding::Local);
            current(l).parameters.push(Parameter {
                name: "it".into(),
                slot,
                kind: ParameterKind::Optional,
            });
            current(l).parts.push(it);
        }
        let statements: Vec<_> = parts.into_iter().map(|part| l.expr(part)).collect();
        let last = statements.last().copied().unwrap_or_else(|| null(l, node.end_byte()));
        let body = if statements.len() == 1 { last } else { l.push(Expr::Block(statements), node) };
        current(l).parts.push(body);
        current(l).results.push(last);
    })
}

fn class_parts<'t>(l: &mut Lowerer<'t>, holder: Node<'t>, class: &mut Class) {
    for part in l.parts(holder) {
        let members = match part.kind() {
            "identifier" | "enum_entry" => continue,
            "primary_constructor" | "class_body" | "enum_class_body" | "companion_object" => {
                l.nested(part, |l| {
                    class_parts(l, part, class);
                    class.parts[0]
                });
                continue;
            }
            "class_parameters" => {
                l.functions.push(Function::default());
                parameters(l, part);
                let constructor = l.functions.pop().expect("pushed above");
                let fields = constructor.parts.clone();
                class.constructor = Some(l.push(Expr::Function(constructor.into()), part));
                class.parts.extend(class.constructor);
                fields
            }
            _ => {
                class.parts.push(l.expr(part));
                class.parts[class.parts.len() - 1..].to_vec()
            }
        };
        add_members(l, class, members);
    }
}
