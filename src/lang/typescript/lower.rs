//! What queries/typescript.scm leaves to code: modules, classes, strings and types.

use tree_sitter::Node;

use crate::api::Scalar;
use crate::ir::{
    AccessForm, Class, EntryForm, Export, Exported, Expr, ExprId, Literal, Member, Operator,
    ScopeKind,
};
use crate::syntax::{Binding, Dialect, Lowerer};
use crate::text::Span;

pub struct Syntax;

impl Dialect for Syntax {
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
    let name = node.child_by_field_name("name");
    let expr = match node.kind() {
        "string" | "template_string" => match l.each(node) {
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
            return Some(l.bind(name?, alias, None, Binding::Local));
        }
        "enum_declaration" => {
            let members = l.field(node, "body")?;
            return Some(l.bind(name?, members, None, Binding::Local));
        }
        "internal_module" => return namespace(l, node, name?),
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

fn unquoted(l: &Lowerer, node: Node) -> String {
    let text = l.bytes(node);
    String::from_utf8_lossy(text.get(1..text.len().saturating_sub(1)).unwrap_or_default())
        .into_owned()
}

fn module_of(l: &mut Lowerer, source: Node, default: bool) -> ExprId {
    l.push(Expr::Import { specifier: unquoted(l, source), default }, source)
}

fn import<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<Vec<ExprId>> {
    let clause = *l.parts(node).first()?;
    let source = node.child_by_field_name("source").or(clause.child_by_field_name("source"))?;
    let mut binds = Vec::new();
    for part in l.parts(clause) {
        match part.kind() {
            "identifier" => {
                let module = module_of(l, source, clause.kind() == "import_clause");
                binds.push(l.bind(part, module, None, Binding::Local));
            }
            "namespace_import" => {
                let (module, name) = (module_of(l, source, false), *l.parts(part).first()?);
                binds.push(l.bind(name, module, None, Binding::Local));
            }
            "named_imports" => {
                for specifier in l.parts(part) {
                    let (value, local) = imported(l, specifier, source)?;
                    binds.push(l.bind(local, value, None, Binding::Local));
                }
            }
            _ => {}
        }
    }
    Some(binds)
}

/// The value of `name as alias` from a module, and the name that it goes by.
fn imported<'t>(
    l: &mut Lowerer<'t>,
    specifier: Node<'t>,
    source: Node,
) -> Option<(ExprId, Node<'t>)> {
    let name = specifier.child_by_field_name("name")?;
    let value = match l.bytes(name) {
        b"default" => module_of(l, source, true),
        _ => {
            let (base, key) = (module_of(l, source, false), l.word(name));
            l.access(base, key, AccessForm::Import, specifier)
        }
    };
    Some((value, specifier.child_by_field_name("alias").unwrap_or(name)))
}

fn export<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Vec<ExprId> {
    let source = node.child_by_field_name("source");
    let is_default = l.has_token(node, "default");
    let mut found = Vec::new();
    let mut parts = Vec::new();
    match (l.parts(node).first().copied(), source) {
        (Some(clause), _) if clause.kind() == "export_clause" => {
            for specifier in l.parts(clause) {
                let value = match source {
                    Some(source) => imported(l, specifier, source).map(|(value, _)| value),
                    None => l.field(specifier, "name"),
                };
                let name = l.parts(specifier).last().map(|&name| l.text(name));
                found.extend(name.map(Exported::Named).zip(value));
            }
        }
        (Some(star), Some(source)) => {
            let name = l.parts(star).first().map(|&name| Exported::Named(l.text(name)));
            found.push((name.unwrap_or(Exported::Wildcard), module_of(l, source, false)));
        }
        (Some(part), None) => {
            let first = l.module.nodes.len();
            let value = l.expr(part);
            if is_default {
                found.push((Exported::Named("default".into()), value));
            } else if l.has_token(node, "=") {
                found.push((Exported::Whole, value));
            } else {
                parts.push(value);
                let declared = (first..l.module.nodes.len()).map(|index| ExprId(index as u32));
                for id in declared {
                    if let Expr::Bind { name, declares: Some(scope), .. } = l.module.expr(id)
                        && *scope == l.module.scope
                    {
                        let name = name.clone();
                        // Through its name, so that later assignments are exported too.
                        let value = l.module.push_name(&name, Span::at(0));
                        found.push((Exported::Named(name), value));
                    }
                }
            }
        }
        (None, _) => {}
    }
    for (name, value) in found {
        parts.push(value);
        l.module.exports.push(Export { name, value });
    }
    parts
}

fn require<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let callee = l.bytes(node.child(0)?);
    if callee != b"require" && callee != b"import" {
        return None;
    }
    let source = *l.parts(node.child_by_field_name("arguments")?).first()?;
    if !matches!(source.kind(), "string" | "template_string") || !l.parts(source).is_empty() {
        return None;
    }
    let module = module_of(l, source, false);
    Some(l.push(Expr::Sequence(vec![module]), node))
}

/// `config.requireObject<T>(key)` gives a `T`.
fn typed_setting<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let callee = node.child(0)?;
    let is_getter = [".getObject", ".requireObject"]
        .iter()
        .any(|name| l.bytes(callee).ends_with(name.as_bytes()));
    let arguments = node.child_by_field_name("type_arguments").filter(|_| is_getter)?;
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
    let (callee, arguments) = (node.child(0)?, node.child_by_field_name("arguments")?);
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

fn commonjs_export<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let target = l.bytes(node.child_by_field_name("left")?);
    let name = match target.strip_prefix(b"module.").unwrap_or(target).strip_prefix(b"exports")? {
        [] => Exported::Whole,
        [b'.', name @ ..] if !name.contains(&b'.') => {
            Exported::Named(String::from_utf8_lossy(name).into())
        }
        _ => return None,
    };
    let value = l.field(node, "right")?;
    l.module.exports.push(Export { name, value });
    Some(l.push(Expr::Sequence(vec![value]), node))
}

/// A namespace is a record of what it exports.
fn namespace<'t>(l: &mut Lowerer<'t>, node: Node<'t>, name: Node<'t>) -> Option<ExprId> {
    let outer = std::mem::take(&mut l.module.exports);
    let body = l.field(node, "body");
    let mut entries = Vec::new();
    for Export { name, value } in std::mem::replace(&mut l.module.exports, outer) {
        if let Exported::Named(name) = name {
            let key = l.module.push_string(name, Span::at(node.start_byte()));
            entries.push(l.push(Expr::Entry { key, value, form: EntryForm::Pair }, node));
        }
    }
    let record = l.push(Expr::Record(entries), node);
    let value = l.push(Expr::Sequence(vec![body?, record]), node);
    Some(l.bind(name, value, None, Binding::Local))
}

/// A method's function, or for a getter its result.
fn method<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let callee = l.function(node, None);
    match l.has_token(node, "get") {
        true => l.push(Expr::Call { callee, args: Vec::new(), keywords: None }, node),
        false => callee,
    }
}

fn class<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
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
                class.members.push(Member { name, value: bind, annotation });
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
            class.members.push(Member { name, value, annotation: None });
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
fn parameter_properties<'t>(l: &mut Lowerer<'t>, node: Node<'t>, function: ExprId) -> Vec<Member> {
    let parameters = node.child_by_field_name("parameters").map(|list| l.parts(list));
    let mut members = Vec::new();
    for (index, parameter) in parameters.into_iter().flatten().enumerate() {
        if (l.has_token(parameter, "accessibility_modifier") || l.has_token(parameter, "readonly"))
            && let Expr::Function(function) = l.module.expr(function)
            && let Expr::Bind { name, .. } = l.module.expr(function.parts[index])
        {
            members.push(Member {
                name: name.clone(),
                value: function.parts[index],
                annotation: None,
            });
        }
    }
    members
}
