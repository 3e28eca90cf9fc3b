//! Go's declarations, functions and control flow.

use tree_sitter::Node;

use super::imports::ImportSpec;
use super::locate::SIBLING;
use super::lower::{annotation, container, field_name, type_reference};
use super::{library, tokens};
use crate::api::Scalar;
use crate::ir::{
    AccessForm, Class, ClassMember, Export, Exported, Expr, ExprId, Function, Literal, Module,
    Operator, Parameter, ParameterKind, ScopeKind,
};
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

/// `None` after a syntax error.
pub fn special<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |name| node.child_by_field_name(name);
    let expr = match node.kind() {
        "import_spec" => return import(lowerer, node),
        "var_spec" | "const_spec" => {
            return assignment(lowerer, node, named(node, "name"), field("value"));
        }
        "short_var_declaration" | "assignment_statement" => {
            let targets = lowerer.parts(field("left")?);
            return assignment(lowerer, node, targets, field("right"));
        }
        "inc_statement" | "dec_statement" => {
            let target = node.named_child(0)?;
            let operands = vec![lowerer.expr(target)];
            let value = lowerer.push(
                Expr::Operation { operator: Operator::Gives(Scalar::Integer), operands },
                node,
            );
            return Some(lowerer.bind(target, value, None, Binding::Outer));
        }
        "type_spec" | "type_alias" => {
            lowerer.field(node, "type_parameters");
            let mut value = annotation(lowerer, field("type")?);
            if !matches!(lowerer.module.expr(value), Expr::Class(_)) {
                value = lowerer.push(Expr::Alias(value), node);
            }
            return Some(declare(lowerer, field("name")?, value, None));
        }
        "struct_type" => structure(lowerer, node)?,
        "func_literal" => return Some(function(lowerer, node)),
        "function_declaration" => {
            let (name, function) = (field("name")?, function(lowerer, node));
            return Some(declare(lowerer, name, function, None));
        }
        "method_declaration" => method(lowerer, node)?,
        "return_statement" => result(lowerer, node),
        "block" => Expr::Block(lowerer.scoped(|lowerer| body(lowerer, node))),
        "if_statement" => lowerer.scoped(|lowerer| {
            let first = lowerer.field(node, "initializer");
            let (test, then) =
                (lowerer.field(node, "condition")?, lowerer.field(node, "consequence")?);
            let branch = Expr::Branch { test, then, otherwise: lowerer.field(node, "alternative") };
            let Some(first) = first else { return Some(branch) };
            Some(Expr::Sequence(vec![first, lowerer.push(branch, node)]))
        })?,
        "for_statement" => Expr::Loop(lowerer.scoped(|lowerer| repetition(lowerer, node))?),
        _ => Expr::Sequence(lowerer.scoped(|lowerer| switch(lowerer, node))),
    };
    Some(lowerer.push(expr, node))
}

fn named<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

fn body<'t>(lowerer: &mut Lowerer<'t>, block: Node<'t>) -> Vec<ExprId> {
    let mut statements = Vec::new();
    for part in lowerer.parts(block) {
        match part.kind() {
            "statement_list" => statements.extend(lowerer.each(part)),
            _ => statements.push(lowerer.expr(part)),
        }
    }
    statements
}

fn import<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let quoted = node.child_by_field_name("path")?;
    let specifier = lowerer.text(quoted).trim_matches(['"', '`']).to_owned();
    let alias = node.child_by_field_name("name").map(|alias| lowerer.text(alias));
    let (span, source) =
        (Span::from(node.byte_range()), &lowerer.module.file.bytes[node.end_byte()..]);
    let is_used = |name: &str| {
        memchr::memmem::find(source, format!("{name}.").as_bytes()).is_some()
            && tokens::selections(source).any(|(base, _)| base == name.as_bytes())
    };
    let name = ImportSpec { alias: alias.as_deref(), path: &specifier, span, is_grouped: false }
        .local_name(is_used);
    let value = lowerer.push(Expr::Import { specifier, default: false }, quoted);
    if name == "." || name == "_" {
        lowerer.module.wildcards.extend((name == ".").then_some(value));
        return Some(value);
    }
    let bind = lowerer.bind_name(name.clone(), span, value, None, Binding::Local);
    lowerer.declared.insert((Module::TOP, name.clone()), bind);
    lowerer.imported.insert(name);
    Some(bind)
}

/// A local name is new from its declaration on: `lb, err := lb.NewBalancer()`.
fn declare<'t>(
    lowerer: &mut Lowerer<'t>,
    name: Node<'t>,
    value: ExprId,
    ty: Option<ExprId>,
) -> ExprId {
    let text = lowerer.text(name);
    if text == "_" {
        return value;
    } else if lowerer.module.scope != Module::TOP && text != "err" {
        lowerer.module.enter(ScopeKind::Block);
    }
    let bind = lowerer.bind(name, value, ty, Binding::Local);
    if lowerer.imported.contains(&text) {
        lowerer.declared.insert((lowerer.module.scope, text), bind);
    }
    bind
}

fn assignment<'t>(
    lowerer: &mut Lowerer<'t>,
    node: Node<'t>,
    targets: Vec<Node<'t>>,
    right: Option<Node<'t>>,
) -> Option<ExprId> {
    let ty = node.child_by_field_name("type");
    let mut values = right.map_or(Vec::new(), |right| lowerer.each(right));
    let mut steps = Vec::new();
    match (&values[..], &targets[..]) {
        ([], _) => {
            for target in &targets {
                let place = Span::at(node.end_byte());
                values.push(match ty {
                    Some(ty) => zero_value(lowerer, ty, place),
                    None => {
                        lowerer.module.push(Expr::Opaque(Vec::new()), target.byte_range().into())
                    }
                });
            }
        }
        (&[only], &[_, second]) if is_status(lowerer.bytes(second)) => {
            values.push(
                lowerer
                    .module
                    .push(Expr::Opaque(Vec::new()), Span::at(lowerer.module.span(only).end)),
            );
        }
        (&[value], [_, _, ..]) => {
            let span = lowerer.module.span(value);
            let all = lowerer.module.push(
                Expr::Bind { name: String::new(), value, annotation: None, declares: None },
                span,
            );
            steps.push(all);
            let result = |index| {
                let operands = vec![lowerer.module.push(
                    Expr::Name { name: String::new(), binds: vec![all] },
                    Span::at(span.end),
                )];
                lowerer.module.push(
                    Expr::Operation { operator: Operator::Result(index), operands },
                    Span::at(span.end),
                )
            };
            values = (0..targets.len()).map(result).collect();
        }
        (&[value], &[target])
            if node.child_by_field_name("operator").is_some_and(|sign| sign.kind() != "=") =>
        {
            let operands = vec![lowerer.expr(target), value];
            values =
                vec![lowerer.push(Expr::Operation { operator: Operator::Add, operands }, node)];
        }
        _ => {}
    }
    for (mut target, value) in targets.into_iter().zip(values) {
        let ty = ty.map(|ty| annotation(lowerer, ty));
        steps.push(match node.kind() {
            "assignment_statement" if lowerer.bytes(target) != b"_" => {
                // What is stored through a pointer replaces something that others hold.
                if target.kind() == "unary_expression" {
                    target = target.child_by_field_name("operand")?;
                    let parts = vec![lowerer.expr(target), value];
                    steps.push(lowerer.push(Expr::Opaque(parts), node));
                    continue;
                }
                lowerer.bind(target, value, None, Binding::Outer)
            }
            _ => declare(lowerer, target, value, ty),
        });
    }
    Some(if let [only] = steps[..] { only } else { lowerer.push(Expr::Sequence(steps), node) })
}

/// The usual names of a second result that only says whether there is a first.
fn is_status(name: &[u8]) -> bool {
    name.starts_with(b"err")
        || name.ends_with(b"Err")
        || matches!(name, b"ok" | b"found" | b"exists")
}

/// What a variable of this type holds before anything is assigned to it.
pub fn zero_value<'t>(lowerer: &mut Lowerer<'t>, ty: Node<'t>, place: Span) -> ExprId {
    let text = lowerer.text(ty);
    let is_struct = match ty.kind() {
        "type_identifier" | "identifier" => {
            !matches!(&*text, "any" | "error") && library::scalar(&text).is_none()
        }
        "qualified_type" | "selector_expression" => {
            !text.ends_with("Input")
                && !text.ends_with("Output")
                && container(lowerer, ty).is_none()
        }
        kind => kind == "struct_type",
    };
    let expr = match library::scalar(&text) {
        Some(scalar) => Expr::Operation { operator: Operator::Gives(scalar), operands: Vec::new() },
        None if text.ends_with("Output") || text.starts_with("pulumi.") && is_struct => Expr::Slot,
        None if is_struct => {
            let keywords = Some(lowerer.module.push(Expr::Record(Vec::new()), Span::at(place.end)));
            Expr::Call { callee: type_reference(lowerer, ty), args: Vec::new(), keywords }
        }
        None => Expr::Literal(Literal::Null),
    };
    lowerer.module.push(expr, place)
}

fn structure<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<Expr> {
    let mut class = Class { has_zero_values: true, ..Class::default() };
    for field in lowerer.parts(node.named_child(0)?) {
        let ty = field.child_by_field_name("type")?;
        let mut names = named(field, "name");
        // An embedded type lends its members, and is a field of its own name.
        if names.is_empty() {
            class.bases.push(type_reference(lowerer, ty));
            names.push(ty.child_by_field_name("name").unwrap_or(ty));
        }
        for name in names {
            let (slot, annotation) =
                (lowerer.push(Expr::Slot, name), Some(annotation(lowerer, ty)));
            let value = lowerer.push(
                Expr::Bind { name: String::new(), value: slot, annotation, declares: None },
                field,
            );
            class.parts.push(value);
            class.members.push(ClassMember {
                name: field_name(&lowerer.text(name)),
                value,
                annotation,
            });
        }
    }
    Some(Expr::Class(class.into()))
}

/// A method is stored in its type, which another file may declare. One without parameters is read
/// like a field, as the members of an Output are, so its result is stored.
fn method<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<Expr> {
    let receiver = *lowerer.parts(node.child_by_field_name("receiver")?).first()?;
    let (ty, name) = (receiver.child_by_field_name("type")?, node.child_by_field_name("name")?);
    let (base, key) = (type_reference(lowerer, ty), lowerer.word(name));
    let target = lowerer.access(base, key, AccessForm::Dot, name);
    let mut value = function(lowerer, node);
    if lowerer.parts(node.child_by_field_name("parameters")?).is_empty() {
        value = lowerer.push(Expr::Call { callee: value, args: Vec::new(), keywords: None }, node);
    }
    Some(Expr::Store { target, value })
}

fn function<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let (mut function, around) = (Function::default(), lowerer.module.scope);
    let declarations = |lowerer: &mut Lowerer<'t>, field| {
        let list = node.child_by_field_name(field).filter(|list| list.kind() == "parameter_list");
        let mut all = Vec::new();
        for declaration in list.map_or(Vec::new(), |list| lowerer.parts(list)) {
            let (names, Some(ty)) =
                (named(declaration, "name"), declaration.child_by_field_name("type"))
            else {
                continue;
            };
            for index in 0..names.len().max(1) {
                all.push((
                    field,
                    declaration,
                    names.get(index).copied(),
                    ty,
                    annotation(lowerer, ty),
                ));
            }
        }
        all
    };
    lowerer.field(node, "type_parameters");
    let all = ["receiver", "parameters", "result"].map(|field| declarations(lowerer, field));
    function.annotation = match (node.child_by_field_name("result"), &all[2][..]) {
        (Some(only), []) if only.kind() != "parameter_list" => Some(annotation(lowerer, only)),
        (_, [(.., only)]) => Some(*only),
        (_, [(.., first), (.., second, _)]) if lowerer.bytes(*second) == b"error" => Some(*first),
        _ => None,
    };
    let named_result = all[2].first().and_then(|result| result.2);
    lowerer.module.enter(ScopeKind::Function);
    for (field, declaration, name, ty, annotation) in all.into_iter().flatten() {
        let is_rest = declaration.kind() == "variadic_parameter_declaration";
        let slot = match (field, name) {
            ("result", Some(name)) => zero_value(lowerer, ty, Span::at(name.end_byte())),
            _ => lowerer.push(Expr::Slot, name.unwrap_or(declaration)),
        };
        let annotation =
            if is_rest { lowerer.push(Expr::List(vec![annotation]), ty) } else { annotation };
        function
            .parts
            .push(name.map_or(slot, |name| declare(lowerer, name, slot, Some(annotation))));
        if field == "parameters" {
            let kind = if is_rest { ParameterKind::Rest } else { ParameterKind::Required };
            function.parameters.push(Parameter { name: String::new(), slot, kind });
        }
    }
    lowerer.functions.push(function);
    let body = lowerer.field(node, "body");
    let mut function = lowerer.functions.pop().expect("pushed above");
    function.parts.extend(body);
    // A bare `return` gives whatever was last assigned, so any assignment may count.
    if let Some(name) = named_result.filter(|name| !is_status(lowerer.bytes(*name))) {
        function
            .results
            .push(lowerer.module.push_name(lowerer.text(name), Span::at(node.start_byte())));
    }
    lowerer.module.scope = around;
    lowerer.push(Expr::Function(function.into()), node)
}

/// A function with a value and an error gives the value. With more results, it gives a list.
fn result<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Expr {
    let Some(list) = lowerer.parts(node).first().copied() else { return Expr::Exit(Vec::new()) };
    let values = lowerer.each(list);
    let is_single = lowerer.functions.last().is_some_and(|function| function.annotation.is_some());
    let module = &lowerer.module;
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
        _ => lowerer.push(Expr::List(values), list),
    };
    lowerer.functions.last_mut().into_iter().for_each(|function| function.results.push(value));
    Expr::Return(value)
}

fn repetition<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Option<Vec<ExprId>> {
    let mut parts = Vec::new();
    for part in lowerer.parts(node) {
        match part.kind() {
            "for_clause" => parts.extend(lowerer.each(part)),
            "range_clause" => {
                let base = lowerer.field(part, "right")?;
                let place = Span::at(part.end_byte());
                // A list's items and a map's values are both what some key gives.
                let [position, key] =
                    [(); 2].map(|()| lowerer.module.push(Expr::Opaque(Vec::new()), place));
                let item = Expr::Access { base, key, form: AccessForm::Index, lenient: false };
                let item = lowerer.module.push(item, lowerer.module.span(base));
                let targets =
                    part.child_by_field_name("left").map_or(Vec::new(), |left| lowerer.parts(left));
                parts.extend((targets.len() < 2).then_some(item));
                for (target, value) in targets.into_iter().zip([position, item]) {
                    parts.push(
                        match lowerer.has_token(part, ":=") || lowerer.bytes(target) == b"_" {
                            true => declare(lowerer, target, value, None),
                            false => lowerer.bind(target, value, None, Binding::Outer),
                        },
                    );
                }
            }
            _ => parts.push(lowerer.expr(part)),
        }
    }
    Some(parts)
}

/// Each case is a branch of its own. A type switch's variable is the value that it looks at.
fn switch<'t>(lowerer: &mut Lowerer<'t>, node: Node<'t>) -> Vec<ExprId> {
    let mut parts = Vec::from_iter(lowerer.field(node, "initializer"));
    if let Some(value) = lowerer.field(node, "value") {
        parts.push(
            match node.child_by_field_name("alias").and_then(|names| names.named_child(0)) {
                Some(name) => declare(lowerer, name, value, None),
                None => lowerer.module.push(Expr::Opaque(vec![value]), lowerer.module.span(value)),
            },
        );
    }
    for case in lowerer.parts(node).into_iter().filter(|part| part.kind().ends_with("_case")) {
        let mut tests = lowerer.each(case);
        let has_body =
            tests.last().is_some_and(|&last| matches!(lowerer.module.expr(last), Expr::Block(_)));
        let then = tests
            .pop_if(|_| has_body)
            .unwrap_or_else(|| lowerer.push(Expr::Block(Vec::new()), case));
        let test = lowerer.module.push(Expr::Opaque(tests), Span::at(case.start_byte()));
        parts.push(lowerer.push(Expr::Branch { test, then, otherwise: None }, case));
    }
    parts
}

/// The rules for names that the shared resolver does not know.
pub fn complete(module: &mut Module) {
    let mut declared = rustc_hash::FxHashSet::default();
    for id in module.ids() {
        match module.expr(id) {
            Expr::Bind { name, value, declares: Some(scope), .. } => {
                declared.insert(name.clone());
                if *scope == Module::TOP && module.specifier(*value).is_none() {
                    module.exports.push(Export { name: Exported::Named(name.clone()), value: id });
                }
            }
            // Whoever is given the address of the SDK's arguments sets their fields by name.
            &Expr::Choice { left, right, .. }
                if module.span(left) == module.span(right) && is_arguments(module, left) =>
            {
                module.replace(right, Expr::Slot);
            }
            &Expr::Access { base, key, form: AccessForm::Dot, .. }
                if package_of(module, base).is_none() =>
            {
                let name = field_name(module.word(key).unwrap_or_default());
                module.replace(key, Expr::Literal(Literal::String(name)));
            }
            _ => {}
        }
    }
    // A variable of another file is known by its declared type alone.
    for id in module.ids() {
        match &mut module.nodes[id.0 as usize].expr {
            Expr::Name { name, binds } if !name.is_empty() && !declared.contains(name) => {
                binds.clear()
            }
            Expr::Bind { name, value, .. } if !name.is_empty() && !declared.contains(name) => {
                let escaped = Expr::Opaque(vec![*value]);
                module.replace(id, escaped);
            }
            _ => {}
        }
    }
    let value =
        module.push(Expr::Import { specifier: SIBLING.into(), default: false }, Span::at(0));
    module.wildcards.push(value);
    module.exports.push(Export { name: Exported::Wildcard, value });
}

fn is_arguments(module: &Module, name: ExprId) -> bool {
    let Expr::Name { binds, .. } = module.expr(name) else { return false };
    binds.iter().any(|&bind| match module.expr(module.unbound(bind)) {
        Expr::Call { callee, keywords: Some(_), .. } => {
            module.key_of_access(*callee).is_some_and(|key| module.text(key).ends_with(b"Args"))
        }
        _ => false,
    })
}

/// The import path that a name stands for.
pub fn package_of(module: &Module, name: ExprId) -> Option<&str> {
    let Expr::Name { binds, .. } = module.expr(name) else { return None };
    module.specifier(module.unbound(*binds.first()?))
}
