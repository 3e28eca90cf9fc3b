//! Small edits to lists, keys and names that are written with brackets and dots.

use super::Spelled;
use super::phrase::{Punctuation, expand_shorthand, unshortened};
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Module};
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template, indentation};

pub fn unbracket(punctuation: &Punctuation, module: &Module, list: ExprId) -> Spelled {
    let source = &module.file.bytes;
    let Expr::List(items) = module.expr(list) else { unreachable!("only lists have brackets") };
    // `["a"] as const` would leave a cast to the wrong type.
    let casts = module.ancestors(list).take_while(|&outer| module.bare(outer) == list);
    let casts = casts.filter(|&outer| !module.text(outer).ends_with(b")"));
    let outermost = casts.last().unwrap_or(list);
    let (whole, span) = (module.span(outermost), module.span(list));
    let inside = match module.is_bare_tuple(list) {
        true => span,
        false => Span::new(span.start + 1, span.end - 1),
    };
    let is_plain = |gap: Span| gap.of(source).iter().all(|&b| b == b',' || b.is_ascii_whitespace());
    let Some(&item) = items.first() else {
        let template = match is_plain(inside) {
            true => punctuation.absent.into(),
            false => template!["(", punctuation.absent, inside, ")"],
        };
        return Ok(vec![Edit::new(whole, Layer::Reshape, template)]);
    };
    let value = module.span(item);
    let (before, after) = (Span::new(inside.start, value.start), Span::new(value.end, inside.end));
    if !(is_plain(before) && is_plain(after)) {
        // Parentheses keep the comments where they are.
        let comma = separator(source, after.start)
            .map_or(Span::at(after.start), |at| Span::new(at, at + 1));
        let (head, tail) = (Span::new(inside.start, comma.start), Span::new(comma.end, inside.end));
        return Ok(vec![Edit::new(whole, Layer::Reshape, template!["(", head, tail, ")"])]);
    }
    let is_fragile = punctuation.lines_end_statements
        && value.of(source).contains(&b'\n')
        && !value.of(source).ends_with(b")")
        && !matches!(module.expr(item), Expr::Record(_) | Expr::List(_))
        && !matches!(module.parent_expr(outermost), Some(Expr::Entry { .. }));
    let starts_body = matches!(module.parent_expr(outermost), Some(Expr::Function(_)))
        && !punctuation.lines_end_statements
        && matches!(module.expr(item), Expr::Record(_));
    let is_assignment = matches!(module.expr(item), Expr::Bind { .. });
    let is_safe = module.is_tight(item) || (module.admits_loose(outermost) && !is_assignment);
    let value = outdented(module, item, whole.start);
    let template =
        if is_safe && !is_fragile && !starts_body { value } else { template!["(", value, ")"] };
    Ok(vec![Edit::new(whole, Layer::Reshape, template)])
}

pub fn rename_key(module: &Module, key: ExprId, to: &str) -> Vec<Edit> {
    let span = module.span(key);
    let is_shorthand = match module.parent_expr(key) {
        Some(Expr::Entry { form, .. }) => *form == EntryForm::Shorthand,
        Some(Expr::Access { form: AccessForm::Pattern, .. }) => {
            !module.file.bytes[span.end..].trim_ascii_start().starts_with(b":")
        }
        _ => false,
    };
    vec![match module.text(key) {
        _ if is_shorthand => expand_shorthand(module, key, to, Layer::Entry),
        [b'"' | b'\'' | b'`', ..] => Edit::replace(Span::new(span.start + 1, span.end - 1), to),
        _ => Edit::replace(span, to),
    }]
}

pub fn rename_name(module: &Module, name: ExprId, to: &str) -> Vec<Edit> {
    [Edit::replace(module.span(name), to)].into_iter().chain(unshortened(module, name)).collect()
}

pub fn repath(module: &Module, reference: ExprId, base: ExprId, path: &[String]) -> Vec<Edit> {
    let rest = Span::new(module.span(base).end, module.span(reference).end);
    vec![Edit::replace(rest, format!(".{}", path.join(".")))]
}

pub fn drop_access(module: &Module, access: ExprId) -> Spelled {
    match module.expr(access) {
        Expr::Access { base, form: AccessForm::Dot | AccessForm::Index, .. } => {
            Ok(vec![Edit::new(module.span(access), Layer::Name, module.span(*base))])
        }
        _ => Err("It is read by destructuring. Change the pattern by hand.".into()),
    }
}

/// The comma that follows, past any comments.
fn separator(source: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += match &source[at..] {
            [b',', ..] => return Some(at),
            [blank, ..] if blank.is_ascii_whitespace() => 1,
            rest @ ([b'#', ..] | [b'/', b'/', ..]) => memchr::memchr(b'\n', rest)?,
            rest @ [b'/', b'*', ..] => memchr::memmem::find(rest, b"*/")? + 2,
            _ => return None,
        };
    }
}

/// An item whose first line now follows `anchor`, with its later lines moved to match.
pub fn outdented(module: &Module, item: ExprId, anchor: usize) -> Template {
    let (source, span) = (&module.file.bytes, module.span(item));
    let by =
        indentation(source, anchor).len() as isize - indentation(source, span.start).len() as isize;
    match by < 0 && span.of(source).contains(&b'\n') && !module.holds_multiline_string(item) {
        true => Template(vec![Piece::Shifted(span, by)]),
        false => span.into(),
    }
}
