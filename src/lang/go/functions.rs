//! Lowering of structs, methods, functions and their results.

use super::annotations::{annotation, type_reference};
use super::lower::field_name;
use super::statements::{declare, is_status, named, zero_value};
use crate::ir::{AccessForm, Class, ClassMember, Expr, ExprId, Parameter, ParameterKind};
use crate::lang::nominal::classes::{current, inside};
use crate::lang::nominal::expressions::call_of;
use crate::syntax::Lowerer;
use crate::text::Span;
use tree_sitter::Node;

pub fn structure<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<Expr> {
    let mut class = Class { has_zero_values: true, ..Class::default() };
    for field in l.parts(node.named_child(0)?) {
        let ty = field.child_by_field_name("type")?;
        let mut names = named(field, "name");
        // An embedded type lends its members, and is a field of its own name.
        if names.is_empty() {
            class.bases.push(type_reference(l, ty));
            names.push(ty.child_by_field_name("name").unwrap_or(ty));
        }
        for name in names {
            let (slot, annotation) = (l.push(Expr::Slot, name), Some(annotation(l, ty)));
            let value = l.push(
                Expr::Bind { name: String::new(), value: slot, annotation, declares: None },
                field,
            );
            class.parts.push(value);
            class.members.push(ClassMember { name: field_name(&l.text(name)), value, annotation });
        }
    }
    Some(Expr::Class(class.into()))
}

/// A method is stored in its type, which another file may declare. One without parameters is read
/// like a field, as the members of an Output are, so its result is stored.
pub fn method<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<Expr> {
    let receiver = *l.parts(node.child_by_field_name("receiver")?).first()?;
    let (ty, name) = (receiver.child_by_field_name("type")?, node.child_by_field_name("name")?);
    let (base, key) = (type_reference(l, ty), l.word(name));
    let target = l.access(base, key, AccessForm::Dot, name);
    let mut value = function(l, node);
    if l.parts(node.child_by_field_name("parameters")?).is_empty() {
        value = l.push(call_of(value, Vec::new()), node);
    }
    Some(Expr::Store { target, value })
}

pub fn function<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let declarations = |l: &mut Lowerer<'t>, field| {
        let list = node.child_by_field_name(field).filter(|list| list.kind() == "parameter_list");
        let mut all = Vec::new();
        for declaration in list.map_or(Vec::new(), |list| l.parts(list)) {
            let (names, Some(ty)) =
                (named(declaration, "name"), declaration.child_by_field_name("type"))
            else {
                continue;
            };
            for index in 0..names.len().max(1) {
                all.push((field, declaration, names.get(index).copied(), ty, annotation(l, ty)));
            }
        }
        all
    };
    l.field(node, "type_parameters");
    let all = ["receiver", "parameters", "result"].map(|field| declarations(l, field));
    let result = match (node.child_by_field_name("result"), &all[2][..]) {
        (Some(only), []) if only.kind() != "parameter_list" => Some(annotation(l, only)),
        (_, [(.., only)]) => Some(*only),
        (_, [(.., first), (.., second, _)]) if l.bytes(*second) == b"error" => Some(*first),
        _ => None,
    };
    let named_result = all[2].first().and_then(|result| result.2);
    inside(l, node, |l| {
        current(l).annotation = result;
        for (field, declaration, name, ty, annotation) in all.into_iter().flatten() {
            let is_rest = declaration.kind() == "variadic_parameter_declaration";
            let slot = match (field, name) {
                ("result", Some(name)) => zero_value(l, ty, Span::at(name.end_byte())),
                _ => l.push(Expr::Slot, name.unwrap_or(declaration)),
            };
            let annotation =
                if is_rest { l.push(Expr::List(vec![annotation]), ty) } else { annotation };
            let part = name.map_or(slot, |name| declare(l, name, slot, Some(annotation)));
            current(l).parts.push(part);
            if field == "parameters" {
                let kind = if is_rest { ParameterKind::Rest } else { ParameterKind::Required };
                current(l).parameters.push(Parameter { name: String::new(), slot, kind });
            }
        }
        let body = l.field(node, "body");
        current(l).parts.extend(body);
        // A bare `return` gives whatever was last assigned, so any assignment may count.
        if let Some(name) = named_result.filter(|name| !is_status(l.bytes(*name))) {
            let value = l.module.push_name(l.text(name), Span::at(node.start_byte()));
            current(l).results.push(value);
        }
    })
}

/// A function with a value and an error gives the value. With more results, it gives a list.
pub fn result<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Expr {
    let Some(list) = l.parts(node).first().copied() else { return Expr::Exit(Vec::new()) };
    let values = l.each(list);
    let is_single = l.functions.last().is_some_and(|function| function.annotation.is_some());
    let module = &l.module;
    let is_zero = |id| {
        module.is_absent(id) || module.word(id) == Some("") || module.text(id).ends_with(b"{}")
    };
    let value = match values[..] {
        [only] => only,
        // `return nil, err`
        [first, .., last]
            if is_zero(first)
                && !module.is_absent(last)
                && (is_single || is_status(module.text(last))) =>
        {
            return Expr::Exit(values);
        }
        [first, _] if is_single => first,
        _ => l.push(Expr::List(values), list),
    };
    l.functions.last_mut().into_iter().for_each(|function| function.results.push(value));
    Expr::Return(value)
}
