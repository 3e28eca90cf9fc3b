//! Moving setters into and out of nested builder blocks.

use super::spell::escaped;
use crate::ir::{Expr, ExprId, Module};
use crate::lang::Spelled;
use crate::lang::restructure::refuse_comments_between;
use crate::template;
use crate::text::{Edit, Layer, Span, Template, indentation, line_ending, line_start};

type Entries<'a> = &'a [(ExprId, String)];

pub fn nest(module: &Module, entries: Entries, parent: &str, into: Option<ExprId>) -> Spelled {
    let first = entries[0].0;
    check(module, entries.iter().map(|(entry, _)| *entry))?;
    let Some(into) = into else {
        let block = template![escaped(parent), " { ", joined(module, entries, "; "), " }"];
        let mut edits = vec![Edit::new(module.span(first), Layer::Entry, block)];
        edits.extend(entries[1..].iter().map(|(entry, _)| removal(module, *entry)));
        return Ok(edits);
    };
    let Expr::Record(members) = module.expr(into) else { unreachable!("a literal is a record") };
    let sibling = *members.first().ok_or(NOT_PLAIN)?;
    check(module, [sibling])?;
    Ok(moved_before(module, entries, sibling))
}

pub fn hoist(module: &Module, entries: Entries, holder: ExprId, dissolve: bool) -> Spelled {
    check(module, entries.iter().map(|(entry, _)| *entry).chain([holder]))?;
    if !dissolve {
        return Ok(moved_before(module, entries, holder));
    }
    let span = module.span(holder);
    refuse_comments_between(module, span, entries.iter().map(|(entry, _)| module.span(*entry)))?;
    Ok(vec![Edit::new(span, Layer::Entry, joined(module, entries, &gap(module, holder)))])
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

fn moved_before(module: &Module, entries: Entries, sibling: ExprId) -> Vec<Edit> {
    let gap = gap(module, sibling);
    let arrival =
        Edit::insert(module.span(sibling).start, template![joined(module, entries, &gap), gap]);
    entries.iter().map(|(entry, _)| removal(module, *entry)).chain([arrival]).collect()
}

fn joined(module: &Module, entries: Entries, gap: &str) -> Template {
    let mut all = Template::default();
    for (index, (entry, name)) in entries.iter().enumerate() {
        let Expr::Entry { key, .. } = module.expr(*entry) else { continue };
        let arguments = Span::new(module.span(*key).end, module.span(*entry).end);
        all = template![all, if index == 0 { "" } else { gap }, escaped(name), arguments];
    }
    all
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
