//! Lowering of types. `pulumi.StringArrayInput` is an input of a list of strings.

use super::CORE;
use super::library::{self, INPUT, MAP, OUTPUT};
use super::lower::{imported, last_word};
use super::types::{Carrying, Container, Family};
use crate::ir::{AccessForm, Expr, ExprId};
use crate::lang::nominal::expressions::giving;
use crate::syntax::Lowerer;
use crate::text::Span;
use tree_sitter::Node;

/// The type itself, without its type arguments.
pub fn type_reference<'t>(l: &mut Lowerer<'t>, ty: Node<'t>) -> ExprId {
    match ty.kind() {
        "generic_type" | "pointer_type" => {
            l.field(ty, "type_arguments");
            let inner = ty.named_child(0).unwrap_or(ty);
            l.nested(ty, |l| type_reference(l, inner))
        }
        _ => l.expr(ty),
    }
}

pub fn annotation<'t>(l: &mut Lowerer<'t>, ty: Node<'t>) -> ExprId {
    let inner = |l: &mut Lowerer<'t>, field| {
        let inner = ty.child_by_field_name(field).unwrap_or(ty);
        l.nested(ty, |l| annotation(l, inner))
    };
    match ty.kind() {
        _ if ty.has_error() => l.opaque(ty),
        "slice_type" | "array_type" | "implicit_length_array_type" => {
            l.field(ty, "length");
            let item = inner(l, "element");
            l.push(Expr::List(vec![item]), ty)
        }
        "map_type" => {
            l.field(ty, "key");
            let value = inner(l, "value");
            applied(l, MAP, value, ty)
        }
        "pointer_type" if library::scalar(&l.text(ty)[1..]).is_some() => {
            let scalar = type_reference(l, ty);
            l.optional(scalar)
        }
        "qualified_type" => {
            let (text, mut reference) = (l.text(ty), l.expr(ty));
            let family = Family::of(last_word(&text));
            if ty
                .named_child(0)
                .and_then(|package| imported(l, package))
                .is_some_and(|path| path.starts_with(CORE))
            {
                if family.scalar().is_none() && family.layers.is_empty() {
                    return reference;
                }
                reference = core_type(l, &family, ty);
            }
            with_layers(l, reference, &family, ty)
        }
        _ => type_reference(l, ty),
    }
}

pub fn core_type(l: &mut Lowerer, family: &Family, node: Node) -> ExprId {
    let expr = match family.scalar() {
        Some(scalar) => giving(scalar, Vec::new()),
        None => Expr::Opaque(Vec::new()),
    };
    l.module.push(expr, Span::at(node.start_byte()))
}

/// `StringArrayInput` is an input of a list of the type `String`.
pub fn with_layers(l: &mut Lowerer, mut ty: ExprId, family: &Family, node: Node) -> ExprId {
    for layer in &family.layers {
        ty = match layer {
            Container::List => l.push(Expr::List(vec![ty]), node),
            Container::Map => applied(l, MAP, ty, node),
        };
    }
    if family.is_pointer {
        ty = l.optional(ty);
    }
    match family.carrying {
        Carrying::Input => applied(l, INPUT, ty, node),
        Carrying::Output => applied(l, OUTPUT, ty, node),
        Carrying::Bare | Carrying::Args => ty,
    }
}

fn applied(l: &mut Lowerer, constructor: &str, argument: ExprId, node: Node) -> ExprId {
    let key = l.push(Expr::List(vec![argument]), node);
    let base = l.module.push_name(constructor, Span::at(node.start_byte()));
    l.access(base, key, AccessForm::Index, node)
}
