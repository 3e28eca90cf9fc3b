//! What queries/typescript.scm leaves to code: modules, classes, strings and types.

use tree_sitter::Node;

use super::classes::{class, method};
use super::modules::{ambient, commonjs_export, export, import, namespace, require};
use crate::api::Scalar;
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Literal, Mark, Operator};
use crate::syntax::{Binding, Dialect, Lowerer};
use crate::text::Span;

pub struct ScriptSyntax;

impl Dialect for ScriptSyntax {
    fn special<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        special(l, node).unwrap_or_else(|| l.opaque(node))
    }

    fn idiom<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
        match node.kind() {
            "call_expression" => require(l, node)
                .or_else(|| typed_setting(l, node))
                .or_else(|| library_call(l, node)),
            "new_expression" => typed_container(l, node),
            "binary_expression" => text_test(l, node),
            "assignment_expression" => commonjs_export(l, node),
            _ => None,
        }
    }

    fn assignment(&self) -> Binding {
        Binding::Outer
    }

    fn is_lenient(&self) -> bool {
        true
    }
}

fn special<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let kind = node.kind();
    if kind == "string" {
        return Some(l.push(Expr::Literal(Literal::String(unquoted(l, node))), node));
    }
    let name = node.child_by_field_name("name");
    let expr = match kind {
        "template_string" => match l.each(node) {
            operands if operands.is_empty() => Expr::Literal(Literal::String(unquoted(l, node))),
            operands => Expr::Operation { operator: Operator::Gives(Scalar::String), operands },
        },
        "this" => Expr::This(*l.classes.last()?),
        "super" => Expr::Super(*l.classes.last()?),
        "import_statement" => Expr::Sequence(import(l, node)?),
        "export_statement" => Expr::Sequence(export(l, node)),
        "import_alias" => {
            let &[name, value] = l.parts(node).as_slice() else { return None };
            let value = l.expr(value);
            return Some(l.bind(name, value, None, Binding::Local));
        }
        "lexical_declaration" | "variable_declaration" => {
            let binding = if l.has_token(node, "var") { Binding::Hoisted } else { Binding::Local };
            let declare = |part: Node<'t>| match part.child_by_field_name("name") {
                // A `var` exists before it is assigned, also where that never happens.
                Some(target) if binding == Binding::Hoisted && target.kind() == "identifier" => {
                    let unset = l.module.push(Expr::Literal(Literal::Undefined), Span::at(0));
                    let steps = vec![
                        l.bind_name(l.text(target), Span::at(0), unset, None, binding),
                        l.declaration(part, target, binding),
                    ];
                    l.push(Expr::Sequence(steps), part)
                }
                Some(target) => l.declaration(part, target, binding),
                None => l.expr(part),
            };
            let declarators = node
                .named_children(&mut node.walk())
                .filter(|n| !n.is_extra())
                .map(declare)
                .collect();
            Expr::Sequence(declarators)
        }
        "catch_clause" => Expr::Block(l.scoped(|l| {
            let unknown = l.push(Expr::Opaque(Vec::new()), node);
            let error = node.child_by_field_name("parameter");
            let mut parts: Vec<_> =
                error.map(|e| l.bind(e, unknown, None, Binding::Local)).into_iter().collect();
            parts.extend(l.field(node, "body"));
            parts
        })),
        "class" => return class(l, node),
        "class_declaration" | "abstract_class_declaration" => {
            let class = class(l, node)?;
            return Some(l.bind(name?, class, None, Binding::Local));
        }
        // In an object literal; a class lowers its own.
        "method_definition" => {
            let (key, entry) = (l.expr(name?), l.push(Expr::Slot, node));
            l.classes.push(entry);
            let value = method(l, node);
            l.classes.pop();
            l.module.replace(entry, Expr::Entry { key, value, form: EntryForm::Pair });
            return Some(entry);
        }
        "interface_declaration" | "type_alias_declaration" => {
            let mut operands = Vec::new();
            for part in l.parts(node).into_iter().skip(1) {
                let is_list = part.kind() == "extends_type_clause";
                operands.extend(if is_list { l.each(part) } else { vec![l.expr(part)] });
            }
            let ty = l.push(Expr::Operation { operator: Operator::Intersection, operands }, node);
            let alias = l.push(Expr::Alias(ty), node);
            if let Some(list) = node.child_by_field_name("type_parameters") {
                let names =
                    l.parts(list).into_iter().filter_map(|it| it.child_by_field_name("name"));
                let generic = Mark::Generic(names.map(|name| l.text(name)).collect());
                l.module.marks.insert(alias, generic);
            }
            return Some(l.bind(name?, alias, None, Binding::Local));
        }
        "enum_declaration" => {
            let members = l.field(node, "body")?;
            return Some(l.bind(name?, members, None, Binding::Local));
        }
        "internal_module" => return namespace(l, node, name?),
        "ambient_declaration" => return ambient(l, node),
        "function_type" => {
            let mut types = Vec::new();
            for parameter in l.parts(node.child_by_field_name("parameters")?) {
                let ty = l.field(parameter, "type");
                types.push(ty.unwrap_or_else(|| l.push(Expr::Opaque(Vec::new()), parameter)));
            }
            return Some(l.push_marked(Expr::Opaque(types), Mark::Signature, node));
        }
        "generic_type" => return generic(l, name?, node),
        "property_signature" => {
            let (key, ty) = (l.expr(name?), l.field(node, "type")?);
            let value = if l.has_token(node, "?") { l.optional(ty) } else { ty };
            Expr::Entry { key, value, form: EntryForm::Pair }
        }
        "index_signature" => {
            let (key, value) = (l.push(Expr::Opaque(Vec::new()), node), l.field(node, "type")?);
            Expr::Entry { key, value, form: EntryForm::Pair }
        }
        "type_assertion" => {
            let annotation = *l.each(node.named_child(0)?).first()?;
            Expr::Annotated { value: *l.each(node).last()?, annotation }
        }
        // Other types admit anything, and the names in them use no value.
        _ => Expr::Opaque(Vec::new()),
    };
    Some(l.push(expr, node))
}

pub(super) fn unquoted(l: &Lowerer, node: Node) -> String {
    let text = l.bytes(node);
    String::from_utf8_lossy(text.get(1..text.len().saturating_sub(1)).unwrap_or_default())
        .into_owned()
}

/// `config.requireObject<T>(key)` gives a `T`.
fn typed_setting<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let callee = node.child(0)?;
    let is_getter = [".getObject", ".requireObject"]
        .iter()
        .any(|name| l.bytes(callee).ends_with(name.as_bytes()));
    let arguments = is_getter.then(|| node.child_by_field_name("type_arguments"))??;
    let annotation = *l.each(arguments).first()?;
    let callee = l.expr(callee);
    let value = l.call(callee, node.child_by_field_name("arguments"), 0, node);
    Some(l.push(Expr::Annotated { value, annotation }, node))
}

/// `new Map<K, V>()` has the type `Map<K, V>`.
fn typed_container<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let class = node
        .child_by_field_name("constructor")
        .filter(|&class| matches!(l.bytes(class), b"Map" | b"Set"))?;
    let annotation = generic(l, class, node)?;
    let callee = l.expr(class);
    let value = l.call(callee, node.child_by_field_name("arguments"), 0, node);
    Some(l.push(Expr::Annotated { value, annotation }, node))
}

fn generic<'t>(l: &mut Lowerer<'t>, name: Node<'t>, node: Node<'t>) -> Option<ExprId> {
    let arguments = Expr::List(l.each(node.child_by_field_name("type_arguments")?));
    let (base, key) = (l.expr(name), l.push(arguments, node));
    Some(l.access(base, key, AccessForm::Index, node))
}

/// `Array.isArray(x)` is a test, and `JSON.parse(JSON.stringify(x))` a copy.
fn library_call<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (callee, arguments) = (node.child(0)?, node.child(node.child_count() - 1)?);
    match l.bytes(callee) {
        b"Array.isArray" => {
            let operands = l.each(arguments);
            Some(l.push(Expr::Operation { operator: Operator::IsList, operands }, node))
        }
        b"JSON.parse" if l.bytes(arguments).starts_with(b"(JSON.stringify(") => {
            let inner = arguments.named_child(0)?.child_by_field_name("arguments")?;
            let copy = l.module.push_name("structuredClone", callee.byte_range().into());
            Some(l.call(copy, Some(inner), 0, node))
        }
        _ => None,
    }
}

/// `typeof x === "string"`.
fn text_test<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let (left, right) = (node.child(0)?, node.child_by_field_name("right")?);
    if !l.bytes(left).starts_with(b"typeof")
        || !matches!(l.bytes(right), b"\"string\"" | b"'string'")
    {
        return None;
    }
    let operands = vec![l.field(left, "argument")?];
    let test = l.push(Expr::Operation { operator: Operator::IsText, operands }, node);
    let is_negated = l.has_token(node, "!==") || l.has_token(node, "!=");
    Some(if is_negated {
        l.push(Expr::Operation { operator: Operator::Not, operands: vec![test] }, node)
    } else {
        test
    })
}
