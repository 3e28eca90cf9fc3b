//! Writing actions as C#. What it writes compiles under C# 8.

use super::phrases::Initializers;
use super::{names, namespaces, reads};
use crate::api::path::upper_first;
use crate::api::{Scalar, Ty};
use crate::ir::{Expr, ExprId};
use crate::lang::compose::{self};
use crate::lang::nominal::edits::{self, NO_EXPRESSION, without_wrap};
use crate::lang::phrase::UNWRITABLE;
use crate::lang::writer::{Page, Writer};
use crate::lang::{Action, Carrier, Op, Retyping, Spelled};
use crate::text::{Edit, Layer, Span};

pub fn spell(page: Page, action: &Action) -> Spelled {
    let module = page.module;
    let replace = |id: &ExprId, text: String| Ok(vec![Edit::replace(module.span(*id), text)]);
    match action {
        _ if namespaces::is_project(&module.file.path) => {
            Err("Change this `Using` by hand.".into())
        }
        Action::Adapt { value, .. } | Action::Replace { value, .. }
            if module.span(*value).is_empty() =>
        {
            Err(NO_EXPRESSION.into())
        }
        Action::Adapt { value, op, layer: Layer::Read, types }
        | Action::Retype { value, op, layer: Layer::Read, types } => {
            reads::adapt(Writer::new(page, *value).typed(types.clone(), Layer::Read), op)
        }
        Action::Adapt { value, op, layer, types } => write(page, *value, op, *layer, types),
        // An integer is converted to a number by itself, unless it is inside an Output or a list.
        Action::Retype { op: Op::Convert { to: Scalar::Number, .. }, .. } => Ok(Vec::new()),
        // `new List<int> { 1 }` becomes `{ 1 }`, whose items are sites of their own.
        Action::Retype { value, types, .. }
            if let (Expr::List(items), Some(Expr::Entry { .. })) =
                (module.expr(module.bare(*value)), module.parent_expr(*value))
                && matches!((types.from.ty.element(), types.to.ty.element()), (Ty::Scalar(old), Ty::Scalar(new)) if old != new)
                && (Op::renumbering(&types.from.ty, &types.to.ty).is_none()
                    || items.iter().all(|&item| module.word(item).is_some()))
                && let Some(brace) = module
                    .text(*value)
                    .iter()
                    .position(|&byte| byte == b'{')
                    .filter(|_| module.text(*value).starts_with(b"new")) =>
        {
            let start = module.span(*value).start;
            let is_renumbered = Op::renumbering(&types.from.ty, &types.to.ty).is_some();
            let keeps_head = !is_renumbered && module.bare(*value) == *value;
            Ok(Vec::from_iter((!keeps_head).then(|| Edit::delete(Span::new(start, start + brace)))))
        }
        Action::Retype { value, op, layer, types } => {
            edits::retype(&Initializers, page, *value, op, types, &|op| {
                write(page, *value, op, *layer, types)
            })
        }
        Action::Unbracket { list, .. } => match module.expr(*list) {
            Expr::List(items) if !items.is_empty() => edits::unbracket(module, *list, items[0]),
            _ => replace(list, "null".into()),
        },
        Action::RenameKey { key, to } if !module.text(*key).starts_with(b"\"") => {
            replace(key, upper_first(to))
        }
        Action::Repath { reference, base, path } => {
            let (writer, (name, namespace)) =
                (Writer::new(page, *reference), path.split_last().ok_or(UNWRITABLE)?);
            let is_class = |step: &&String| step.starts_with(char::is_uppercase);
            let steps = namespace.iter().map(|step| {
                if is_class(&step) { Ok(step.clone()) } else { names::spelled(&writer, step) }
            });
            let steps = [steps.collect::<Result<Vec<_>, _>>()?, vec![upper_first(name)]].concat();
            let rest = Span::new(module.span(*base).end, module.span(*reference).end);
            Ok(vec![Edit::replace(rest, format!(".{}", steps.join(".")))])
        }
        Action::Reimport { access, path, local } => {
            let (writer, (name, namespace)) =
                (Writer::new(page, *access), path.split_last().ok_or(UNWRITABLE)?);
            let name = if name.starts_with(char::is_uppercase) {
                name.clone()
            } else {
                names::spelled(&writer, name)?
            };
            let target = format!("{}.{name}", names::full_namespace(&writer, namespace)?);
            replace(
                access,
                if module.specifier(*access).is_some() {
                    target
                } else {
                    format!("{} = {target}", upper_first(local))
                },
            )
        }
        Action::Import { path, local, .. } => {
            let target = names::full_namespace(&Writer::new(page, ExprId(0)), path)?;
            Ok(vec![edits::add_import(
                module,
                &format!("using {} = {target};", upper_first(local)),
            )])
        }
        Action::RenameName { name, to } => {
            replace(name, Vec::from_iter(to.split('.').map(upper_first)).join("."))
        }
        Action::InsertArgument { before } => {
            Ok(vec![Edit::insert(module.span(*before).start, "null, ")])
        }
        Action::NameArgument { .. } => Err(UNWRITABLE.into()),
        _ => compose::spell(&Initializers, page, action),
    }
}

fn write(page: Page, value: ExprId, op: &Op, layer: Layer, types: &Retyping) -> Spelled {
    if page.module.span(value).is_empty() {
        return Err(NO_EXPRESSION.into());
    }
    let writer = Writer::new(page, value).typed(types.clone(), layer);
    for_input(&writer, op).map_or(Ok(Vec::new()), |op| compose::adapt(&Initializers, writer, &op))
}

/// What an input needs of an adapter. It converts one item to a list, and an integer to a number.
fn for_input(writer: &Writer, op: &Op) -> Option<Op> {
    let (module, types) = (writer.module, &writer.types);
    let is_assigned = matches!(
        module.parent_expr(module.grouped(writer.site)),
        Some(Expr::Entry { .. } | Expr::Store { .. })
    );
    let converts = is_assigned
        && !types.to.plain
        && !matches!(types.to.ty.element(), Ty::Union(_) | Ty::List(_));
    match op {
        // An Output that is null has always thrown, and `Apply` allows for an `Input` that is.
        Op::IfPresent { op: inner, .. }
            if matches!(**inner, Op::Resolved { carrier: Carrier::Output, .. }) =>
        {
            for_input(writer, inner)
        }
        Op::IfPresent { op: inner, .. }
            if matches!(&**inner, Op::Resolved { op, .. } if matches!(**op, Op::IfPresent { .. }))
                && !is_value_type(&types.from.ty) =>
        {
            for_input(writer, inner)
        }
        Op::IfPresent { null, op: inner }
            if converts && matches!(&**inner, Op::Resolved { op, .. } if **op == Op::Wrap) =>
        {
            Some(Op::Wrap.if_present(*null))
        }
        Op::Resolved { carrier, op: inner } => {
            // No `Input<int>` takes an `Output<int?>`.
            let inner = match &**inner {
                Op::IfPresent { op, .. } if is_value_type(&types.from.ty) => op,
                _ => inner,
            };
            let rest = if converts { without_wrap(inner)? } else { (**inner).clone() };
            Some(Op::Resolved { carrier: *carrier, op: rest.into() })
        }
        _ if converts => without_wrap(op),
        _ => Some(op.clone()),
    }
}

pub fn is_value_type(ty: &Ty) -> bool {
    matches!(ty, Ty::Enum(_) | Ty::Scalar(Scalar::Integer | Scalar::Number | Scalar::Boolean))
}
