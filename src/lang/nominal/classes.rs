//! Lowering of the classes, methods and variables of Java and C#, whose grammars name their parts
//! alike.

use tree_sitter::Node;

use super::expressions::{call_of, item, mention, module_of};
use super::packages::SIBLING;
use crate::ir::{
    AccessForm, Class, ClassMember, Expr, ExprId, Fallback, Function, Parameter, ParameterKind,
    ScopeKind,
};
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

pub fn lower<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |name| node.child_by_field_name(name);
    let value = match node.kind() {
        "class_declaration"
        | "record_declaration"
        | "struct_declaration"
        | "interface_declaration"
        | "enum_declaration" => class(l, node),
        "method_declaration" | "local_function_statement" => function(l, node),
        "lambda_expression" | "anonymous_method_expression" | "constructor_declaration" => {
            return Some(function(l, node));
        }
        "enum_constant" | "enum_member_declaration" => {
            let callee = l.push(Expr::OwnClass(*l.classes.last()?), node);
            let args = field("arguments").map_or(Vec::new(), |list| l.each(list));
            l.push(call_of(callee, args), node)
        }
        "local_variable_declaration"
        | "variable_declaration"
        | "field_declaration"
        | "constant_declaration"
        | "resource" => return variables(l, node),
        "enhanced_for_statement" | "foreach_statement" => return for_each(l, node),
        _ => return None,
    };
    let name = l.text(field("name")?);
    Some(l.bind_name(name, node.byte_range().into(), value, None, Binding::Local))
}

/// The type that a declaration states, unless it leaves that to the compiler.
pub fn declared<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let ty = node.child_by_field_name("type").or(node.child_by_field_name("returns"))?;
    (!matches!(l.bytes(ty), b"var" | b"void")).then(|| l.expr(ty))
}

fn variables<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let mut declarators = l.parts(node);
    if node.kind() == "resource" {
        declarators = vec![node];
    } else if let [inner] = declarators[..] {
        return Some(l.expr(inner));
    } else {
        declarators.retain(|part| part.kind() == "variable_declarator");
    }
    let (annotation, mut binds) = (declared(l, node), Vec::new());
    for declarator in declarators {
        let name = declarator.child_by_field_name("name")?;
        let last = l.parts(declarator).pop().filter(|_| l.has_token(declarator, "="));
        let value = match last {
            Some(value) => l.expr(value),
            None => l.push(Expr::Slot, name),
        };
        let annotation =
            annotation.filter(|_| declarator.child_by_field_name("dimensions").is_none());
        let span = declarator.byte_range().into();
        binds.push(l.bind_name(l.text(name), span, value, annotation, Binding::Local));
    }
    Some(if let [only] = binds[..] { only } else { l.push(Expr::Sequence(binds), node) })
}

fn for_each<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let field = |java, csharp| node.child_by_field_name(java).or(node.child_by_field_name(csharp));
    let (target, source, body) =
        (field("name", "left")?, field("value", "right")?, field("body", "")?);
    let parts = l.scoped(|l| {
        let (annotation, source) = (declared(l, node), l.expr(source));
        let element = l.module.push(Expr::Element(source), l.module.span(source));
        vec![declare(l, target, element, annotation), l.expr(body)]
    });
    Some(l.push(Expr::Loop(parts), node))
}

/// Binds a name, or each of C#'s `var (a, b)`.
pub fn declare<'t>(
    l: &mut Lowerer<'t>,
    target: Node<'t>,
    value: ExprId,
    annotation: Option<ExprId>,
) -> ExprId {
    let given = l.module.span(value);
    let span = Span::new(given.start.min(target.start_byte()), given.end.max(target.end_byte()));
    let parts = l.parts(target);
    match (target.kind(), parts.last()) {
        (_, None) => l.bind_name(l.text(target), span, value, annotation, Binding::Local),
        ("declaration_expression" | "argument", Some(&inner)) => {
            let annotation = declared(l, target);
            declare(l, inner, value, annotation)
        }
        _ => {
            let mut steps = vec![l.bind_name(String::new(), given, value, None, Binding::Local)];
            for (index, part) in parts.into_iter().enumerate() {
                let base = l.reference(steps[0], part);
                let item = item(l, base, index, false, part.byte_range().into());
                let item = l.push(item, part);
                steps.push(l.nested(part, |l| declare(l, part, item, None)));
            }
            l.module.push(Expr::Sequence(steps), span)
        }
    }
}

/// Runs `lower` inside a new function, and gives what it filled in.
pub fn inside<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    lower: impl FnOnce(&mut Lowerer<'t>),
) -> ExprId {
    let around = l.module.scope;
    l.module.enter(ScopeKind::Function);
    l.functions.push(Function::default());
    lower(l);
    l.module.scope = around;
    let function = l.functions.pop().expect("pushed above");
    l.push(Expr::Function(function.into()), node)
}

pub fn current<'l>(l: &'l mut Lowerer) -> &'l mut Function {
    l.functions.last_mut().expect("inside a function")
}

/// A method, constructor, lambda or accessor.
pub fn function<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let annotation = declared(l, node);
    inside(l, node, |l| {
        let is_async = |part: Node| part.kind() == "modifier" && l.bytes(part) == b"async";
        let is_async = node.children(&mut node.walk()).any(is_async);
        (current(l).annotation, current(l).is_async) = (annotation, is_async);
        if let Some(list) = node.child_by_field_name("parameters") {
            parameters(l, list);
        }
        let is_run = |part: &Node| {
            Some(*part) == node.child_by_field_name("body")
                || matches!(part.kind(), "block" | "constructor_initializer")
        };
        for part in l.parts(node).into_iter().filter(is_run) {
            let body = l.expr(part);
            current(l).parts.push(body);
            if !matches!(part.kind(), "block" | "constructor_body" | "constructor_initializer") {
                current(l).results.push(body);
            }
        }
    })
}

fn parameters<'t>(l: &mut Lowerer<'t>, list: Node<'t>) {
    let all = if l.form(list).is_some() { vec![list] } else { l.parts(list) };
    for part in all {
        // C# puts the name of its `params` in the list itself.
        let is_rest =
            part.kind() == "spread_parameter" || Some(part) == list.child_by_field_name("name");
        let name = match part.kind() {
            "parameter" | "formal_parameter" => part.child_by_field_name("name"),
            "spread_parameter" => l.parts(part).pop(),
            _ if Some(part) == list.child_by_field_name("type") => None,
            _ => Some(part),
        };
        let Some(name) = name else { continue };
        let (annotation, slot) = (declared(l, part), l.push(Expr::Slot, name));
        let default = l.parts(part).pop().filter(|_| l.has_token(part, "="));
        let (value, kind) = match default.map(|default| l.expr(default)) {
            Some(right) => {
                let either = Expr::Choice { when: Fallback::Undefined, left: slot, right };
                (l.push(either, part), ParameterKind::Optional)
            }
            None if is_rest => (slot, ParameterKind::Rest),
            None => (slot, ParameterKind::Required),
        };
        parameter(l, Parameter { name: l.text(name), slot, kind }, value, annotation);
    }
}

pub fn parameter(
    l: &mut Lowerer,
    parameter: Parameter,
    value: ExprId,
    annotation: Option<ExprId>,
) -> ExprId {
    let span = l.module.span(value);
    let bind = l.bind_name(parameter.name.clone(), span, value, annotation, Binding::Local);
    current(l).parameters.push(parameter);
    current(l).parts.push(bind);
    bind
}

/// Members are visible by their bare names, so they are variables of a scope around the methods.
/// `fill` is given the class's own id, and its first part binds `this`.
pub fn with_bare_members<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    fill: impl FnOnce(&mut Lowerer<'t>, ExprId, &mut Class),
) -> ExprId {
    let (id, span) = (l.push(Expr::Slot, node), Span::at(node.start_byte()));
    let mut class = Class { has_bare_members: true, ..Class::default() };
    l.scoped(|l| {
        let this = l.module.push(Expr::This(id), span);
        class.parts.push(l.bind_name("this".into(), span, this, None, Binding::Local));
        fill(l, id, &mut class);
    });
    l.module.replace(id, Expr::Class(class.into()));
    id
}

/// Makes members of those expressions that bind a name.
pub fn add_members(l: &Lowerer, class: &mut Class, binds: Vec<ExprId>) {
    for value in binds {
        if let Expr::Bind { name, annotation, .. } = l.module.expr(value) {
            class.members.push(ClassMember { name: name.clone(), value, annotation: *annotation });
        }
    }
}

pub fn class<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    with_bare_members(l, node, |l, id, class| {
        let (span, mut constructors) = (Span::at(node.start_byte()), Vec::new());
        l.classes.push(id);
        class_parts(l, node, class, &mut constructors);
        // What it inherits has bare names too, and so have its other parts' members.
        if !class.bases.is_empty() || is_partial(l, node) {
            l.module.wildcards.push(l.module.unbound(class.parts[0]));
        }
        class.parts.extend(&constructors);
        // Its parts extend each other, so none would be taken for the class that is made.
        if is_partial(l, node) {
            let callee = mention(&mut l.module, id, span);
            class.parts.push(l.module.push(call_of(callee, Vec::new()), span));
        }
        class.constructor = constructors.first().copied();
        if constructors.len() > 1 {
            class.constructor = Some(any_of(l, node, &constructors));
            class.parts.extend(class.constructor);
        }
        l.classes.pop();
    })
}

fn is_partial(l: &Lowerer, class: Node) -> bool {
    class.children(&mut class.walk()).any(|part| l.bytes(part) == b"partial")
}

fn class_parts<'t>(
    l: &mut Lowerer<'t>,
    holder: Node<'t>,
    class: &mut Class,
    constructors: &mut Vec<ExprId>,
) {
    // The other part of a partial class is known by the same name.
    if let Some(name) = holder.child_by_field_name("name").filter(|_| is_partial(l, holder)) {
        let span = Span::at(name.end_byte());
        let base = module_of(l, SIBLING.into(), span);
        let key = l.module.push_string(l.text(name), span);
        class.bases.push(l.access(base, key, AccessForm::Dot, name));
    }
    for part in l.parts(holder) {
        let binds = match part.kind() {
            "class_body"
            | "interface_body"
            | "enum_body"
            | "enum_body_declarations"
            | "declaration_list"
            | "enum_member_declaration_list" => {
                class_parts(l, part, class, constructors);
                continue;
            }
            "superclass" | "super_interfaces" | "extends_interfaces" | "base_list" => {
                bases(l, part, class);
                continue;
            }
            "constructor_declaration" => {
                constructors.push(l.expr(part));
                continue;
            }
            // The parameters of a record or a primary constructor are its fields.
            "formal_parameters" | "parameter_list" => {
                l.functions.push(Function::default());
                parameters(l, part);
                let constructor = l.functions.pop().expect("pushed above");
                let fields = constructor.parts.clone();
                constructors.push(l.push(Expr::Function(constructor.into()), part));
                fields
            }
            _ if holder.child_by_field_name("name").is_some() => continue,
            _ => {
                let member = l.expr(part);
                let binds = match l.module.expr(member) {
                    Expr::Sequence(binds) => binds.clone(),
                    _ => vec![member],
                };
                class.parts.extend(&binds);
                binds
            }
        };
        add_members(l, class, binds);
    }
}

fn bases<'t>(l: &mut Lowerer<'t>, list: Node<'t>, class: &mut Class) {
    for part in l.parts(list) {
        match part.kind() {
            "type_list" | "primary_constructor_base_type" => bases(l, part, class),
            "argument_list" => class.parts.extend(chained(l, list, false, part)),
            _ => {
                let base = l.expr(part);
                class.bases.push(unapplied(l, base));
            }
        }
    }
}

/// `List` of `List<T>`.
pub fn unapplied(l: &Lowerer, ty: ExprId) -> ExprId {
    match l.module.expr(ty) {
        Expr::Access { base, form: AccessForm::Index, .. } => *base,
        _ => ty,
    }
}

/// A constructor's call of its base's, or of another of its `own` class.
pub fn chained<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    own: bool,
    arguments: Node<'t>,
) -> Option<ExprId> {
    let class = *l.classes.last()?;
    let callee = if own { Expr::OwnClass(class) } else { Expr::Super(class) };
    let callee = l.module.push(callee, Span::at(node.start_byte()));
    Some(call(l, callee, arguments, node))
}

/// A call with its named arguments apart.
pub fn call<'t>(
    l: &mut Lowerer<'t>,
    callee: ExprId,
    arguments: Node<'t>,
    node: Node<'t>,
) -> ExprId {
    let (named, args): (Vec<_>, Vec<_>) = l
        .each(arguments)
        .into_iter()
        .partition(|&id| matches!(l.module.expr(id), Expr::Entry { .. }));
    let keywords = (!named.is_empty()).then(|| l.push(Expr::Record(named), arguments));
    let start = node.start_byte().min(l.module.span(callee).start);
    l.module.push(Expr::Call { callee, args, keywords }, Span::new(start, arguments.end_byte()))
}

/// Only types choose among overloads, so this hands its arguments to each.
fn any_of<'t>(l: &mut Lowerer<'t>, node: Node<'t>, overloads: &[ExprId]) -> ExprId {
    let span = Span::at(node.end_byte());
    inside(l, node, |l| {
        for &overload in overloads {
            let Expr::Function(function) = l.module.expr(overload) else { continue };
            let names: Vec<_> =
                function.parameters.iter().map(|found| found.name.clone()).collect();
            for name in names.iter().skip(current(l).parameters.len()) {
                let slot = l.module.push(Expr::Slot, span);
                current(l).parameters.push(Parameter {
                    name: name.clone(),
                    slot,
                    kind: ParameterKind::Optional,
                });
                current(l).parts.push(slot);
            }
            let slots: Vec<_> =
                current(l).parameters[..names.len()].iter().map(|found| found.slot).collect();
            let args = slots.into_iter().map(|slot| mention(&mut l.module, slot, span)).collect();
            let callee = mention(&mut l.module, overload, span);
            let call = l.module.push(call_of(callee, args), span);
            current(l).parts.push(call);
        }
    })
}
