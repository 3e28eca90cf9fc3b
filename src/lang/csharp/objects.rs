//! Lowering of `new`. An object with an initializer is a record that is declared to be of its class.

use tree_sitter::Node;

use super::library;
use super::lower::key;
use crate::api::path::lower_first;
use crate::ir::{AccessForm, ClassMember, EntryForm, Expr, ExprId, Module};
use crate::lang::nominal::{classes, packages};
use crate::lang::{Intrinsic, TypeOperator};
use crate::syntax::Lowerer;
use crate::text::Span;

/// The callee of `new(a)`, until its class is known.
const UNTYPED: &str = "new";

pub fn lower<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let parts = l.parts(node);
    let part = |kind| parts.iter().copied().find(|part| part.kind() == kind);
    let expr = match node.kind() {
        "initializer_expression" => {
            let is_array = node.parent()?.kind() == "implicit_array_creation_expression";
            let expr = initializer(l, &parts)?;
            return Some(l.push(expr, if is_array { node.parent()? } else { node }));
        }
        "array_creation_expression" => {
            let (items, annotation) =
                (l.each(part("initializer_expression")?), l.field(node, "type")?);
            Expr::Annotated { value: l.push(Expr::List(items), node), annotation }
        }
        "object_creation_expression" | "implicit_object_creation_expression" => {
            return creation(l, node, part("argument_list"), part("initializer_expression"));
        }
        "with_expression" => {
            let source = l.expr(*parts.first()?);
            let mut members = vec![l.push(Expr::Spread(source), parts[0])];
            for &set in &parts[1..] {
                let [name, value] = l.parts(set)[..] else { return None };
                members.push(entry(l, name, value));
            }
            Expr::Record(members)
        }
        "anonymous_object_creation_expression" => {
            let (mut members, mut parts) = (Vec::new(), parts.into_iter());
            while let Some(first) = parts.next() {
                members.push(match first.next_sibling()?.kind() {
                    "=" => entry(l, first, parts.next()?),
                    _ => unnamed_entry(l, first),
                });
            }
            Expr::Record(members)
        }
        "tuple_expression" => {
            let items = l.each(node);
            Expr::List(
                items.into_iter().map(|item| l.module.value_of(item).unwrap_or(item)).collect(),
            )
        }
        _ => return None,
    };
    Some(l.push(expr, node))
}

fn creation<'t>(
    l: &mut Lowerer<'t>,
    node: Node<'t>,
    arguments: Option<Node<'t>>,
    members: Option<Node<'t>>,
) -> Option<ExprId> {
    let ty = l.field(node, "type");
    let arguments = arguments.filter(|&list| !l.parts(list).is_empty());
    let collection = ty.and_then(|ty| collection(&l.module, ty));
    let is_data = collection.is_some()
        || ty.is_none_or(|ty| {
            [&b"Args"[..], b"State", b"Options"].iter().any(|end| l.module.text(ty).ends_with(end))
        });
    let mut parts = Vec::new();
    if arguments.is_some() || (members.is_none() && !is_data) {
        let callee = match ty {
            Some(ty) => classes::unapplied(l, ty),
            None => l.module.push_name(UNTYPED, Span::at(node.start_byte())),
        };
        let call =
            classes::call(l, callee, arguments.or(node.child_by_field_name("arguments"))?, node);
        if members.is_none() {
            return Some(call);
        }
        parts.push(call);
    }
    let members = members.map_or(Vec::new(), |list| l.parts(list));
    let value = match (members.is_empty(), collection) {
        (true, Some(TypeOperator::List)) => Expr::List(Vec::new()),
        (true, _) => Expr::Record(Vec::new()),
        (false, _) => initializer(l, &members)?,
    };
    let mut value = l.push(value, node);
    if let Some(annotation) = ty {
        value = l.push(Expr::Annotated { value, annotation }, node);
    }
    parts.push(value);
    Some(if parts.len() == 1 { value } else { l.push(Expr::Sequence(parts), node) })
}

/// Whether a type is one of the library's lists or maps.
fn collection(module: &Module, ty: ExprId) -> Option<TypeOperator> {
    let name = str::from_utf8(module.text(ty)).ok()?.split_once('<')?.0.rsplit('.').next()?;
    match library::intrinsic(name).or_else(|| library::intrinsic(&format!("pulumi.{name}")))? {
        Intrinsic::Type(operator @ (TypeOperator::List | TypeOperator::Map), _) => Some(operator),
        _ => None,
    }
}

/// `{ a, b }`, `{ A = 1 }`, `{ ["k"] = 1 }` or `{ { "k", 1 } }`.
fn initializer<'t>(l: &mut Lowerer<'t>, members: &[Node<'t>]) -> Option<Expr> {
    let is_entry =
        |member: &Node| matches!(member.kind(), "assignment_expression" | "initializer_expression");
    if !members.iter().any(is_entry) {
        return Some(Expr::List(members.iter().map(|&item| l.expr(item)).collect()));
    }
    let mut entries = Vec::new();
    for &member in members {
        entries.push(match (member.kind(), &l.parts(member)[..]) {
            ("assignment_expression", &[name, value]) if name.kind() == "identifier" => {
                entry(l, name, value)
            }
            ("assignment_expression" | "initializer_expression", &[key, value]) => {
                let key = if key.kind() == "element_binding_expression" {
                    *l.each(key).first()?
                } else {
                    l.expr(key)
                };
                let value = l.expr(value);
                l.push(Expr::Entry { key, value, form: EntryForm::Pair }, member)
            }
            _ => {
                let more = l.expr(member);
                l.push(Expr::Spread(more), member)
            }
        });
    }
    Some(Expr::Record(entries))
}

fn entry<'t>(l: &mut Lowerer<'t>, name: Node<'t>, value: Node<'t>) -> ExprId {
    let span = Span::new(name.start_byte(), value.end_byte());
    let (key, value) = (key(l, name), l.expr(value));
    l.module.push(Expr::Entry { key, value, form: EntryForm::Pair }, span)
}

/// `new { group.Policies }`.
fn unnamed_entry<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
    let (key, value) = (key(l, node.child_by_field_name("name").unwrap_or(node)), l.expr(node));
    l.push(Expr::Entry { key, value, form: EntryForm::Shorthand }, node)
}

/// What only a whole file shows: the class of each `new(...)`, and both spellings of its members.
pub fn complete(module: &mut Module) {
    separate_types(module);
    for id in module.ids() {
        match module.expr(id) {
            Expr::Call { callee, args, .. } if matches!(module.expr(*callee), Expr::Name { name, .. } if name == UNTYPED) =>
            {
                let (callee, count) = (*callee, args.len());
                match expected(module, id) {
                    Some(ty) => {
                        module.replace(callee, Expr::Name { name: String::new(), binds: vec![ty] })
                    }
                    // It may be a resource, so it is reported if it names anything that changed.
                    None if count > 1 => module.broken.push(module.span(id)),
                    None => {}
                }
            }
            Expr::Record(members)
                if members.is_empty()
                    && expected(module, id).and_then(|ty| collection(module, ty))
                        == Some(TypeOperator::List) =>
            {
                module.replace(id, Expr::List(Vec::new()));
            }
            Expr::Class(_) => {
                let Expr::Class(class) = &mut module.nodes[id.0 as usize].expr else { continue };
                let raised = class
                    .members
                    .iter()
                    .filter(|member| member.name.starts_with(char::is_uppercase));
                let lowered: Vec<_> = raised
                    .map(|member| ClassMember { name: lower_first(&member.name), ..*member })
                    .collect();
                class.members.extend(lowered);
            }
            _ => {}
        }
    }
}

/// The type that is declared for the place of a value.
pub fn expected(module: &Module, value: ExprId) -> Option<ExprId> {
    let parent = module.parent(value)?;
    let ty = match module.expr(parent) {
        Expr::Bind { annotation, .. } => (*annotation)?,
        Expr::Annotated { annotation, .. } => *annotation,
        Expr::Group(_) | Expr::Branch { .. } | Expr::Choice { .. } | Expr::Sequence(_) => {
            return expected(module, parent);
        }
        Expr::List(_) => argument_of(module, expected(module, parent)?)?,
        Expr::Return(_) | Expr::Function(_) => {
            module.ancestors(value).find_map(|outer| match module.expr(outer) {
                Expr::Function(function) if function.is_async => {
                    Some(argument_of(module, function.annotation?))
                }
                Expr::Function(function) => Some(function.annotation),
                _ => None,
            })??
        }
        Expr::Store { target, .. } => {
            let name = module.word(module.key_of_access(*target)?)?;
            module.ancestors(value).find_map(|outer| match module.expr(outer) {
                Expr::Class(class) => {
                    class
                        .members
                        .iter()
                        .find(|member| lower_first(&member.name) == name)?
                        .annotation
                }
                _ => None,
            })?
        }
        _ => return None,
    };
    Some(match module.expr(ty) {
        Expr::Operation { operands, .. } => *operands.first()?,
        _ => ty,
    })
}

/// The `T` of `T[]` or `List<T>`.
fn argument_of(module: &Module, ty: ExprId) -> Option<ExprId> {
    match module.expr(ty) {
        Expr::List(items) => items.last().copied(),
        Expr::Access { key, form: AccessForm::Index, .. } => {
            let argument = argument_of(module, *key)?;
            if module.span(argument) == module.span(*key) {
                argument_of(module, argument)
            } else {
                Some(argument)
            }
        }
        _ => None,
    }
}

/// In `Bucket Bucket { get; }`, a class and a property share a name.
fn separate_types(module: &mut Module) {
    let mut types = Vec::new();
    for id in module.ids() {
        types.extend(match module.expr(id) {
            Expr::Bind { annotation, .. } => *annotation,
            Expr::Annotated { annotation, .. } => Some(*annotation),
            Expr::Function(function) => function.annotation,
            Expr::Call { callee, .. } if module.text(id).starts_with(b"new ") && module.span(*callee).start > module.span(id).start => Some(*callee),
            Expr::Call { callee, .. } if module.key_of_access(*callee).and_then(|key| module.word(key)) == Some("get") => {
                let Expr::Access { base, .. } = module.expr(*callee) else { continue };
                let Expr::Name { name, binds } = module.expr(*base) else { continue };
                let is_namesake = |&bind: &ExprId| matches!(module.expr(bind), Expr::Bind { annotation: Some(ty), .. } if module.text(*ty) == name.as_bytes());
                binds.iter().any(is_namesake).then_some(*base)
            }
            Expr::Access { base, key, .. } if matches!(module.word(*key), Some("invoke" | "invokeAsync")) && module.key_of_access(*base).is_some() => Some(*base),
            _ => None,
        });
    }
    let is_type = |module: &Module, bind| {
        matches!(
            module.expr(module.unbound(bind)),
            Expr::Class(_) | Expr::Import { .. } | Expr::Access { form: AccessForm::Import, .. }
        )
    };
    let is_in_pulumi = super::namespaces::declared(&module.file.bytes)
        .any(|name| name.split('.').next() == Some("Pulumi"));
    while let Some(id) = types.pop() {
        module.expr(id).each_part(|part| types.push(part));
        if is_in_pulumi {
            take_as_provider(module, id);
        }
        if let Expr::Name { name, binds } = module.expr(id)
            && !binds.iter().all(|&bind| is_type(module, bind))
        {
            let outermost = packages::top_level(module)
                .filter(|&(found, bind)| found == name && is_type(module, bind));
            module.nodes[id.0 as usize].expr =
                Expr::Name { name: name.clone(), binds: outermost.map(|found| found.1).collect() };
        }
    }
}

/// Inside the namespace `Pulumi`, `Aws.S3.Bucket` needs no `using`.
fn take_as_provider(module: &mut Module, id: ExprId) {
    if let Expr::Name { name, binds } = module.expr(id)
        && binds.is_empty()
        && matches!(module.parent_expr(id), Some(Expr::Access { form: AccessForm::Dot, .. }))
    {
        let specifier = super::namespaces::specifier(&format!("Pulumi.{name}"));
        module.replace(id, Expr::Import { specifier, default: false });
    }
}
