//! Lowering of classes and methods.

use crate::ir::{Class, ClassMember, EntryForm, Expr, ExprId, Operator, ScopeKind};
use crate::syntax::Lowerer;
use tree_sitter::Node;

pub(super) fn class<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let body = node.child_by_field_name("body")?;
    let (mut class, mut interfaces) = (Class::default(), Vec::new());
    for heritage in l.parts(node).into_iter().filter(|part| part.kind() == "class_heritage") {
        for clause in l.parts(heritage) {
            let list =
                if clause.kind() == "extends_clause" { &mut class.bases } else { &mut interfaces };
            list.extend(l.each(clause));
        }
    }
    let id = l.push(Expr::Slot, node);
    l.classes.push(id);
    for part in l.parts(body) {
        let first = l.module.nodes.len();
        let name = part.child_by_field_name("name").map(|name| l.text(name)).unwrap_or_default();
        let value = match part.kind() {
            "method_definition" => method(l, part),
            "public_field_definition" => {
                let ty = l.field(part, "type");
                let annotation =
                    ty.map(|ty| if l.has_token(part, "?") { l.optional(ty) } else { ty });
                // An initialiser runs later, as a function does.
                l.module.enter(ScopeKind::Function);
                let value = l.field(part, "value").unwrap_or_else(|| l.push(Expr::Slot, part));
                l.module.leave();
                let bind = l.push(
                    Expr::Bind { name: String::new(), value, annotation, declares: None },
                    part,
                );
                class.members.push(ClassMember { name, value: bind, annotation });
                class.parts.push(bind);
                mark_static(l, part, first);
                continue;
            }
            _ => l.expr(part),
        };
        class.parts.push(value);
        mark_static(l, part, first);
        if name == "constructor" {
            class.constructor = Some(value);
            class.members.extend(parameter_properties(l, part, value));
        } else if l.has_token(part, "set") {
            class.parts.push(l.call_setter(id, &name, value));
        } else {
            class.members.push(ClassMember { name, value, annotation: None });
        }
    }
    l.classes.pop();
    if !interfaces.is_empty() {
        // Its members must fit the interfaces, as those of an interface that extends them.
        let entries = class.members.iter().map(|member| {
            let span = l.module.span(member.value);
            let (key, value) =
                (l.module.push_string(&member.name, span), l.module.push(Expr::Slot, span));
            l.module.push(Expr::Entry { key, value, form: EntryForm::Pair }, span)
        });
        let own = Expr::Record(entries.collect());
        interfaces.push(l.push(own, body));
        class.parts.push(l.push(
            Expr::Operation { operator: Operator::Intersection, operands: interfaces },
            node,
        ));
    }
    l.module.replace(id, Expr::Class(Box::new(class)));
    Some(id)
}

/// A method's function, or for a getter its result.
pub(super) fn method<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let callee = l.function(node, None);
    match l.has_token(node, "get") {
        true => l.push(Expr::Call { callee, args: Vec::new(), keywords: None }, node),
        false => callee,
    }
}

/// In a static member, whose nodes start at `first`, `this` is the class.
fn mark_static<'t>(l: &mut Lowerer<'t>, member: Node<'t>, first: usize) {
    let own = l.has_token(member, "static").then(|| l.classes.last().copied()).flatten();
    for node in &mut l.module.nodes[first..] {
        if let Expr::This(class) = node.expr
            && own == Some(class)
        {
            node.expr = Expr::OwnClass(class);
        }
    }
}

/// The fields that `constructor(private readonly name: T)` declares.
fn parameter_properties<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    function: ExprId,
) -> Vec<ClassMember> {
    let parameters = node.child_by_field_name("parameters").map(|list| l.parts(list));
    let mut members = Vec::new();
    for (index, parameter) in parameters.into_iter().flatten().enumerate() {
        if (l.has_token(parameter, "accessibility_modifier") || l.has_token(parameter, "readonly"))
            && let Expr::Function(function) = l.module.expr(function)
            && let Expr::Bind { name, .. } = l.module.expr(function.parts[index])
        {
            members.push(ClassMember {
                name: name.clone(),
                value: function.parts[index],
                annotation: None,
            });
        }
    }
    members
}
