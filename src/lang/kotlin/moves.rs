//! Moving setters into and out of nested builder blocks.

use super::spell::escaped;
use crate::ir::{Expr, ExprId, Module};
use crate::lang::phrase::UNWRITABLE;
use crate::lang::rearrange::refuse_lost_comments;
use crate::lang::{Member, Spelled, Term};
use crate::template;
use crate::text::{Edit, Layer, Span, Template, indentation, line_ending, line_start};

pub fn rearrange(module: &Module, replaced: &[(ExprId, Vec<Member>)]) -> Spelled {
    check(module, replaced.iter().map(|(entry, _)| *entry))?;
    let mut edits = Vec::new();
    for (entry, members) in replaced {
        edits.push(match members[..] {
            [] => removal(module, *entry),
            _ => Edit::new(
                module.span(*entry),
                Layer::Place,
                joined(module, members, &gap(module, *entry))?,
            ),
        });
    }
    for (entry, _) in replaced.iter().filter(|(_, members)| !members.is_empty()) {
        refuse_lost_comments(module, module.span(*entry), &edits)?;
    }
    Ok(edits)
}

const NOT_PLAIN: &str =
    "Only setters in a block of nothing but setters are moved. Move it by hand.";

/// Anything else in a block may be a condition, a variable that a setter needs, or a helper that
/// sets more.
fn check(module: &Module, setters: impl IntoIterator<Item = ExprId>) -> Result<(), String> {
    let is_plain = |statement: &ExprId| {
        let Expr::Sequence(parts) = module.expr(*statement) else { return false };
        matches!(parts[..], [setter, _] if module.is_setter(setter) && !module.text(setter).ends_with(b"()"))
    };
    let is_movable = |setter: ExprId| {
        let Expr::Record(members) =
            module.parent_expr(setter).filter(|_| module.is_setter(setter))?
        else {
            return None;
        };
        let Expr::Function(function) = module.expr(*members.last()?) else { return None };
        let body = function.parts.last()?;
        Some(match module.expr(*body) {
            Expr::Block(statements) => statements.iter().all(is_plain),
            _ => is_plain(body),
        })
    };
    if setters.into_iter().all(|setter| is_movable(setter) == Some(true)) {
        Ok(())
    } else {
        Err(NOT_PLAIN.into())
    }
}

fn joined(module: &Module, members: &[Member], gap: &str) -> Result<Template, String> {
    let mut all = Template::default();
    for (index, member) in members.iter().enumerate() {
        let setter = match member {
            Member::Moved { entry, key } => {
                check(module, [*entry])?;
                let own = module.key_of(*entry).ok_or(NOT_PLAIN)?;
                let arguments = Span::new(module.span(own).end, module.span(*entry).end);
                template![
                    key.as_deref()
                        .map_or(module.span(own).into(), |name| Template::from(escaped(name))),
                    arguments
                ]
            }
            Member::New { key, value: Term::Object(inner), .. } => {
                template![escaped(key), " { ", joined(module, inner, "; ")?, " }"]
            }
            _ => return Err(UNWRITABLE.into()),
        };
        all = template![all, if index == 0 { "" } else { gap }, setter];
    }
    Ok(all)
}

fn starts_line(source: &[u8], at: usize) -> bool {
    source[line_start(source, at)..at].trim_ascii().is_empty()
}

/// What separates a setter from a new one beside it.
fn gap(module: &Module, setter: ExprId) -> String {
    let (source, start) = (&module.file.bytes, module.span(setter).start);
    match starts_line(source, start) {
        true => format!("{}{}", line_ending(source, start), indentation(source, start)),
        false => "; ".into(),
    }
}

/// Deletes a setter with its semicolon, and its line if it has one to itself.
fn removal(module: &Module, setter: ExprId) -> Edit {
    let (source, span) = (&module.file.bytes, module.span(setter));
    let end = span.end + source[span.end..].iter().take_while(|b| b"; \t".contains(b)).count();
    let ending = line_ending(source, end);
    Edit::delete(
        match starts_line(source, span.start) && source[end..].starts_with(ending.as_bytes()) {
            true => Span::new(line_start(source, span.start), end + ending.len()),
            false => Span::new(span.start, end),
        },
    )
}
