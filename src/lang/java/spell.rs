//! Writing actions as Java.

use super::lower::is_reserved;
use super::phrases::Builders;
use super::{imports, reads};
use crate::ir::{Expr, ExprId};
use crate::lang::compose::{self};
use crate::lang::nominal::edits::{self, NO_EXPRESSION, is_set, without_wrap};
use crate::lang::phrase::UNWRITABLE;
use crate::lang::writer::{Page, Writer};
use crate::lang::{Action, Carrier, Op, Retyping, Spelled};
use crate::text::{Edit, Layer};

pub const NEVER_NULL: &str = "The value may be absent, and a setter throws on null. Call the setter only if there is a value.";

pub fn spell(page: Page, action: &Action) -> Spelled {
    let module = page.module;
    match action {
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
        Action::Retype { value, op, layer, types } => {
            edits::retype(&Builders, page, *value, op, types, &|op| {
                write(page, *value, op, *layer, types)
            })
        }
        Action::Unbracket { list, .. } if module.span(*list).is_empty() => {
            Err(NO_EXPRESSION.into())
        }
        Action::Unbracket { list, .. } => match (module.expr(*list), module.parent(*list)) {
            (Expr::List(items), _) if !items.is_empty() => {
                edits::unbracket(module, *list, items[0])
            }
            (_, Some(entry)) if module.is_setter(entry) => {
                let record = module.parent(entry).ok_or(NEVER_NULL)?;
                spell(
                    page,
                    &Action::Rearrange {
                        record,
                        replaced: vec![(entry, Vec::new())],
                        added: Vec::new(),
                    },
                )
            }
            _ => Err(NEVER_NULL.into()),
        },
        Action::RenameKey { key, to } if !module.text(*key).starts_with(b"\"") => {
            let mut writer = Writer::new(page, *key);
            imports::supply_missing(&mut writer);
            Ok(writer.finish(Edit::replace(module.span(*key), escaped(to))))
        }
        Action::Reimport { access, path, local } => {
            Ok(imports::reimport(module, *access, path, local))
        }
        Action::Import { path, local, .. } if path.last() == Some(local) => {
            Ok(vec![edits::add_import(module, &format!("import {};", path.join(".")))])
        }
        Action::InsertArgument { .. } | Action::NameArgument { .. } => Err(UNWRITABLE.into()),
        _ => compose::spell(&Builders, page, action),
    }
}

fn write(page: Page, value: ExprId, op: &Op, layer: Layer, types: &Retyping) -> Spelled {
    if page.module.span(value).is_empty() {
        return Err(NO_EXPRESSION.into());
    }
    let writer = Writer::new(page, value).typed(types.clone(), layer);
    match for_setter(&writer, op) {
        Some(_) if page.module.is_bare_tuple(value) => Err(NO_EXPRESSION.into()),
        Some(op) => compose::adapt(&Builders, writer, &op),
        None => Ok(Vec::new()),
    }
}

pub fn escaped(name: &str) -> String {
    if is_reserved(name) { format!("{name}_") } else { name.to_owned() }
}

/// What a setter needs of an adapter. It takes one item for a list, and has always thrown on a
/// plain value that is null.
fn for_setter(writer: &Writer, op: &Op) -> Option<Op> {
    let (module, value) = (writer.module, writer.site);
    match op {
        _ if !is_set(module, value) => Some(op.clone()),
        Op::IfPresent { op: inner, .. } => match **inner {
            Op::Resolved { carrier: Carrier::Output, .. } if !module.is_repeatable(value) => {
                for_setter(writer, inner)
            }
            Op::Resolved { carrier: Carrier::Output, .. } => Some(op.clone()),
            _ if writer.types.to.plain => Some(op.clone()),
            _ => for_setter(writer, inner),
        },
        // An output that may be absent is an `Optional`, which no setter takes.
        Op::Resolved { carrier, op: inner }
            if matches!(module.expr(value), Expr::Access { .. })
                && module.text(value).ends_with(b"()") =>
        {
            let op = if let Op::IfPresent { op, .. } = &**inner { op } else { inner };
            let carrier =
                if module.text(value).ends_with(b".id()") { Carrier::Output } else { *carrier };
            Some(Op::Resolved { carrier, op: op.clone() })
        }
        _ => without_wrap(op),
    }
}
