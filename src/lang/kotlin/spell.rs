//! Writing actions as Kotlin.

use super::builders::holds_only_setters;
use super::phrases::Blocks;
use crate::ir::{Expr, ExprId, Fallback, Module};
use crate::lang::compose::{self, compose};
use crate::lang::nominal::edits::{self, NO_EXPRESSION, is_set, steps_of};
use crate::lang::phrase::UNWRITABLE;
use crate::lang::writer::{Code, Page, Precedence, Writer};
use crate::lang::{Action, Carrier, Op, Retyping, Spelled};
use crate::template;
use crate::text::{Edit, Layer, Span};

const KEYWORDS: &str = "as break class continue do else false for fun if in interface is null \
    object package return super this throw true try typealias typeof val var when while";

const MAYBE_NULLABLE: &str = "The value's type is not known here. It needs no edit unless it is \
    nullable; then pass `value?.let { listOf(it) }`.";
const NOT_PLAIN: &str =
    "Only setters in a block of nothing but setters are moved. Move it by hand.";

pub fn spell(page: Page, action: &Action) -> Spelled {
    let module = page.module;
    let replace = |id: &ExprId, text: String| Ok(vec![Edit::replace(module.span(*id), text)]);
    match action {
        Action::Adapt { value, op, layer, types } => adapt(page, *value, op, *layer, types),
        Action::Retype { value, layer: Layer::Read, types, op } => {
            adapt(page, *value, op, Layer::Read, types)
        }
        Action::Retype { value, layer, types, op } => {
            edits::retype(&Blocks, page, *value, op, types, &|op| {
                adapt(page, *value, op, *layer, types)
            })
        }
        Action::Unbracket { list, .. } => {
            let mut edits = match module.expr(*list) {
                Expr::List(items) if !items.is_empty() => {
                    edits::unbracket(module, *list, items[0])?
                }
                _ => vec![Edit::new(module.span(*list), Layer::Reshape, "null")],
            };
            edits.extend(unnamed(module, *list));
            Ok(edits)
        }
        Action::RenameKey { key: name, to } | Action::RenameName { name, to }
            if !module.text(*name).starts_with(b"\"") =>
        {
            replace(name, escaped(to))
        }
        Action::DropAccess { access } if matches!(module.expr(*access), Expr::Access { base, .. } if module.span(*base).is_empty()) => {
            Err(NO_EXPRESSION.into())
        }
        Action::Rearrange { record, replaced, .. }
            if replaced.iter().any(|(_, members)| !members.is_empty())
                && !holds_only_setters(module, *record) =>
        {
            Err(NOT_PLAIN.into())
        }
        Action::Reimport { access, path, local } => replace(access, imported(path, local)),
        Action::Import { path, local, .. } => {
            Ok(vec![edits::add_import(module, &format!("import {}", imported(path, local)))])
        }
        Action::InsertArgument { .. } | Action::NameArgument { .. } => Err(UNWRITABLE.into()),
        _ => compose::spell(&Blocks, page, action),
    }
}

fn imported(path: &[String], local: &str) -> String {
    let alias = if path[path.len() - 1] == local { String::new() } else { format!(" as {local}") };
    path.join(".") + &alias
}

pub fn escaped(name: &str) -> String {
    if KEYWORDS.split(' ').any(|word| word == name) {
        format!("`{name}`")
    } else {
        name.replace('$', "")
    }
}

fn adapt(page: Page, value: ExprId, op: &Op, layer: Layer, types: &Retyping) -> Spelled {
    let (module, span) = (page.module, page.module.span(value));
    match module.expr(value) {
        Expr::Branch { then, otherwise: Some(otherwise), .. } if span.is_empty() => {
            return Ok([
                adapt(page, *then, op, layer, types)?,
                adapt(page, *otherwise, op, layer, types)?,
            ]
            .concat());
        }
        // The one argument `*array`.
        Expr::List(items) if module.is_bare_tuple(value) => {
            let (&[item], Expr::Spread(array)) = (&items[..], module.expr(items[0])) else {
                return Err(NO_EXPRESSION.into());
            };
            let star = Span::new(module.span(item).start, module.span(*array).start);
            return Ok([adapt(page, *array, op, layer, types)?, vec![Edit::delete(star)]].concat());
        }
        _ if span.is_empty() => return Err(NO_EXPRESSION.into()),
        _ => {}
    }
    let mut writer = Writer::new(page, value).typed(types.clone(), layer);
    let binding = if is_tight(module, value) { Precedence::Tight } else { Precedence::Loose };
    let code = Code { binding, ..Code::of(module, value) };
    let code = if layer == Layer::Read {
        read(&mut writer, op, code)?
    } else if is_set(module, value) {
        writer.edits.extend(unnamed(module, value));
        for_setter(module, value, op)?
            .map(|op| compose(&Blocks, &mut writer, &op, code))
            .transpose()?
    } else {
        Some(compose(&Blocks, &mut writer, op, code)?)
    };
    let Some(code) = code else { return Ok(writer.edits) };
    let template = match module.file.bytes[..span.start].ends_with(b"$") {
        true => template!["{", code.template, "}"],
        false if module.admits_loose(value) => code.template,
        false => code.enclosed(),
    };
    Ok(writer.finish(Edit::new(span, layer, template)))
}

/// An optional output is declared as a nullable Output, though it is its value that may be null.
fn read(writer: &mut Writer, op: &Op, value: Code) -> Result<Option<Code>, String> {
    let (module, site, Retyping { from, to }) = (writer.module, writer.site, writer.types.clone());
    let is_safe_call = matches!(module.expr(site), Expr::Access { lenient: true, .. });
    let is_asserted = from.optional && !to.optional && !is_safe_call;
    let is_tested = module.access_on(site).is_some_and(|(next, _)| module.is_optional_access(next))
        || module.file.bytes[module.span(site).end..].starts_with(b"!!");
    let mut op = match steps_of(op)[..] {
        [] if is_asserted && !is_tested => {
            return Ok(Some(Code::tight(template![value.enclosed(), "!!"])));
        }
        [Op::Resolved { op, .. }] if steps_of(op).is_empty() => return read(writer, op, value),
        [] => return Ok(None),
        [output @ Op::Resolved { .. }] => output.clone(),
        _ => edits::unguarded(op).clone(),
    };
    let is_output = matches!(op, Op::Resolved { .. });
    if is_asserted && is_output {
        return compose(&Blocks, writer, &op, Code::tight(template![value.enclosed(), "!!"]))
            .map(Some);
    } else if is_safe_call || (from.optional && op != Op::WrapOrEmpty) {
        op = op.if_present(true);
    }
    let is_nullable = matches!(op, Op::IfPresent { .. } | Op::First { maybe_empty: true });
    let code = compose(&Blocks, writer, &op, value)?;
    Ok(Some(if is_nullable && !to.optional && !is_safe_call {
        Code::tight(template![code.enclosed(), "!!"])
    } else {
        code
    }))
}

/// Some calls and postfix operators are lowered as choices and branches.
fn is_tight(module: &Module, id: ExprId) -> bool {
    match module.expr(id) {
        Expr::Choice { when: Fallback::Absent, left, .. } => {
            !module.file.bytes[module.span(*left).end..].trim_ascii_start().starts_with(b"?:")
        }
        Expr::Sequence(parts) => {
            parts.last().is_some_and(|&last| module.span(last) != module.span(id))
        }
        // `a?.b` and `a?.let { }`.
        Expr::Choice { right: null, .. } | Expr::Branch { otherwise: Some(null), .. } => {
            module.span(*null).is_empty() && module.is_absent(*null)
        }
        _ => module.is_tight(id),
    }
}

/// The overloads that take one value and several name their parameters differently.
fn unnamed(module: &Module, value: ExprId) -> Option<Edit> {
    let key =
        module.key_of(module.parent(module.grouped(value)).filter(|_| is_set(module, value))?)?;
    let gap = Span::new(module.span(key).end, module.span(module.grouped(value)).start);
    let text = gap.of(&module.file.bytes);
    let is_named = text.trim_ascii_end().ends_with(b"=");
    let start = text.iter().position(u8::is_ascii_alphabetic).filter(|_| is_named)?;
    Some(Edit::delete(Span::new(gap.start + start, gap.end)))
}

/// What is left of an adapter for a setter, which takes one item or one Output for a list.
fn for_setter(module: &Module, value: ExprId, op: &Op) -> Result<Option<Op>, String> {
    Ok(match edits::unguarded(op) {
        Op::Resolved { carrier: Carrier::Output, op: inner } => {
            edits::without_wrap(edits::unguarded(inner))
                .map(|op| Op::Resolved { carrier: Carrier::Output, op: op.into() })
        }
        Op::Resolved { op: inner, .. } if *edits::unguarded(inner) == Op::Wrap => {
            return if is_enum_member(module, value) {
                Ok(None)
            } else {
                Err(MAYBE_NULLABLE.into())
            };
        }
        _ => edits::without_wrap(op),
    })
}

fn is_enum_member(module: &Module, value: ExprId) -> bool {
    let Expr::Access { base, .. } = module.expr(value) else { return false };
    let binds = if let Expr::Name { binds, .. } = module.expr(*base) { &binds[..] } else { &[] };
    binds
        .iter()
        .chain([base])
        .any(|&id| memchr::memmem::find(module.text(id), b".kotlin.enums.").is_some())
}
