//! Edits to lists, records and argument lists that are written with brackets and commas.

use super::phrase::{expand_shorthand, quote, unshortened};
use super::{Action, Spelled};
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Literal, Module};
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template, indentation, line_ending, line_start};

/// The little that differs between such languages.
pub struct Punctuation {
    pub absent: &'static str,
    /// False, then true.
    pub booleans: [&'static str; 2],
    /// Keys of record literals are strings, not words.
    pub quoted_keys: bool,
    /// What stands inside the braces of a one-line record, at each end.
    pub padding: &'static str,
    /// A value on several lines needs brackets around it.
    pub lines_end_statements: bool,
}

impl Punctuation {
    /// Spells an action that needs no more than punctuation.
    pub fn spell(&self, module: &Module, action: &Action) -> Spelled {
        match action {
            Action::Unbracket { list } => self.unbracket(module, *list),
            Action::SetLiteral { literal, to } => {
                let text = match to {
                    Literal::String(text) => format!("{0}{text}{0}", quote(module)),
                    Literal::Number(number) => number.clone(),
                    Literal::Boolean(truth) => self.booleans[usize::from(*truth)].into(),
                    Literal::Null | Literal::Undefined => self.absent.into(),
                };
                Ok(vec![Edit::new(module.span(*literal), Layer::Convert, text)])
            }
            Action::RenameKey { key, to } => Ok(rename_key(module, *key, to)),
            Action::DropAccess { access } => drop_access(module, *access),
            Action::Nest { entries, parent, into } => self.nest(module, entries, parent, *into),
            Action::Hoist { entries, holder, dissolve } => {
                self.hoist(module, entries, *holder, *dissolve)
            }
            Action::RenameName { name, to } => Ok(rename_name(module, *name, to)),
            Action::Repath { reference, base, path } => Ok(repath(module, *reference, *base, path)),
            Action::InsertArgument { before } => {
                Ok(vec![Edit::insert(module.span(*before).start, "{}, ")])
            }
            Action::NameArgument { argument, name } => {
                Ok(vec![Edit::insert(module.span(*argument).start, format!("{name}="))])
            }
            _ => Err("This cannot be written in this language. Change it by hand.".into()),
        }
    }

    fn unbracket(&self, module: &Module, list: ExprId) -> Spelled {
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
        let is_plain =
            |gap: Span| gap.of(source).iter().all(|&b| b == b',' || b.is_ascii_whitespace());
        let Some(&item) = items.first() else {
            let template = match is_plain(inside) {
                true => self.absent.into(),
                false => template!["(", self.absent, inside, ")"],
            };
            return Ok(vec![Edit::new(whole, Layer::Reshape, template)]);
        };
        let value = module.span(item);
        let (before, after) =
            (Span::new(inside.start, value.start), Span::new(value.end, inside.end));
        if !(is_plain(before) && is_plain(after)) {
            // Parentheses keep the comments where they are.
            let comma = separator(source, after.start)
                .map_or(Span::at(after.start), |at| Span::new(at, at + 1));
            let (head, tail) =
                (Span::new(inside.start, comma.start), Span::new(comma.end, inside.end));
            return Ok(vec![Edit::new(whole, Layer::Reshape, template!["(", head, tail, ")"])]);
        }
        let is_fragile = self.lines_end_statements
            && value.of(source).contains(&b'\n')
            && !value.of(source).ends_with(b")")
            && !matches!(module.expr(item), Expr::Record(_) | Expr::List(_))
            && !matches!(module.parent_expr(outermost), Some(Expr::Entry { .. }));
        let starts_body = matches!(module.parent_expr(outermost), Some(Expr::Function(_)))
            && !self.lines_end_statements
            && matches!(module.expr(item), Expr::Record(_));
        let is_assignment = matches!(module.expr(item), Expr::Bind { .. });
        let is_safe = module.is_tight(item) || (module.admits_loose(outermost) && !is_assignment);
        let value = outdented(module, item, whole.start);
        let template =
            if is_safe && !is_fragile && !starts_body { value } else { template!["(", value, ")"] };
        Ok(vec![Edit::new(whole, Layer::Reshape, template)])
    }

    /// Starts an entry like `beside`.
    fn key(&self, module: &Module, beside: ExprId, name: &str) -> String {
        match module.expr(beside) {
            Expr::Entry { form: EntryForm::Keyword, .. } => format!("{name}="),
            _ => self.record_key(module, name),
        }
    }

    pub fn record_key(&self, module: &Module, name: &str) -> String {
        let quote = if self.quoted_keys { quote(module).to_string() } else { String::new() };
        format!("{quote}{name}{quote}: ")
    }

    fn nest(
        &self,
        module: &Module,
        entries: &[(ExprId, String)],
        parent: &str,
        into: Option<ExprId>,
    ) -> Spelled {
        let first = entries[0].0;
        let sibling = into.and_then(|record| members(module, record).first().copied());
        let keys = |name: &str| match sibling {
            Some(sibling) => self.key(module, sibling, name),
            None => self.record_key(module, name),
        };
        let moved = joined(module, entries, keys, ", ");
        let mut edits = Vec::new();
        let leaving = match (into, sibling) {
            (Some(_), Some(sibling)) => {
                let gap = gap_after(module, sibling);
                edits.push(Edit::insert(module.span(sibling).start, template![moved, gap]));
                entries
            }
            (Some(record), None) => {
                let filled = template!["{", self.padding, moved, self.padding, "}"];
                edits.push(Edit::new(module.span(record), Layer::Reshape, filled));
                entries
            }
            (None, _) => {
                let key = self.key(module, first, parent);
                let entry = template![key, "{", self.padding, moved, self.padding, "}"];
                edits.push(Edit::new(module.span(first), Layer::Entry, entry));
                &entries[1..]
            }
        };
        edits.extend(leaving.iter().map(|(entry, _)| removal(module, module.span(*entry))));
        refuse_comments(module, entries).map(|()| edits)
    }

    fn hoist(
        &self,
        module: &Module,
        entries: &[(ExprId, String)],
        holder: ExprId,
        dissolve: bool,
    ) -> Spelled {
        let gap = gap_after(module, holder);
        let moved = joined(module, entries, |name| self.key(module, holder, name), &gap);
        let span = module.span(holder);
        if dissolve {
            let values = entries.iter().map(|&(entry, _)| module.span(value_of(module, entry)));
            refuse_comments_between(module, span, values)?;
            return Ok(vec![Edit::new(span, Layer::Entry, moved)]);
        }
        let mut edits = vec![Edit::insert(span.start, template![moved, gap])];
        edits.extend(entries.iter().map(|(entry, _)| removal(module, module.span(*entry))));
        refuse_comments(module, entries).map(|()| edits)
    }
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

/// Deletes an item with its comma, and its line if it has one to itself.
pub fn removal(module: &Module, item: Span) -> Edit {
    let source = &module.file.bytes;
    let blanks =
        |from: usize| source[from..].iter().take_while(|b| matches!(b, b' ' | b'\t')).count();
    let comma = Some(item.end + blanks(item.end)).filter(|&at| source.get(at) == Some(&b','));
    let end = comma.map_or(item.end, |at| at + 1 + blanks(at + 1));
    let start = line_start(source, item.start);
    let ending = [&b"\r\n"[..], b"\n"].into_iter().find(|ending| source[end..].starts_with(ending));
    let before = source[..item.start].trim_ascii_end();
    Edit::delete(match (ending, comma) {
        (Some(ending), _) if start + blanks(start) == item.start => {
            Span::new(start, end + ending.len())
        }
        (_, None) if before.ends_with(b",") && before.len() > start => {
            Span::new(before.len() - 1, end)
        }
        _ => Span::new(item.start, end),
    })
}

/// As `removal`, but it cannot overlap that of a neighbour: after an item that stays, each takes
/// the comma before it.
pub fn removal_among_others(module: &Module, item: Span, follows_kept: bool) -> Edit {
    let source = &module.file.bytes;
    let before = source[..item.start].trim_ascii_end();
    match follows_kept && before.ends_with(b",") && before.len() > line_start(source, item.start) {
        true => Edit::delete(Span::new(before.len() - 1, item.end)),
        false => removal(module, item),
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

/// What separates an entry from a new one beside it.
pub fn gap_after(module: &Module, entry: ExprId) -> String {
    let (source, start) = (&module.file.bytes, module.span(entry).start);
    let indent = indentation(source, start);
    match line_start(source, start) + indent.len() == start {
        true => format!(",{}{indent}", line_ending(source, start)),
        false => ", ".into(),
    }
}

/// An item whose first line now follows `anchor`, with its later lines moved to match.
pub fn outdented(module: &Module, item: ExprId, anchor: usize) -> Template {
    let (source, span) = (&module.file.bytes, module.span(item));
    let by =
        indentation(source, anchor).len() as isize - indentation(source, span.start).len() as isize;
    let holds_text = || module.multiline_strings().iter().any(|&string| span.contains(string));
    match by < 0 && span.of(source).contains(&b'\n') && !holds_text() {
        true => Template(vec![Piece::Shifted(span, by)]),
        false => span.into(),
    }
}

fn members(module: &Module, record: ExprId) -> &[ExprId] {
    match module.expr(record) {
        Expr::Record(members) => members,
        _ => &[],
    }
}

fn value_of(module: &Module, entry: ExprId) -> ExprId {
    match module.expr(entry) {
        Expr::Entry { value, .. } => *value,
        _ => entry,
    }
}

fn joined(
    module: &Module,
    entries: &[(ExprId, String)],
    key: impl Fn(&str) -> String,
    gap: &str,
) -> Template {
    let mut all = Template::default();
    for (index, (entry, name)) in entries.iter().enumerate() {
        let gap = if index == 0 { "" } else { gap };
        all = template![all, gap, key(name), module.span(value_of(module, *entry))];
    }
    all
}

fn refuse_comments(module: &Module, entries: &[(ExprId, String)]) -> Result<(), String> {
    entries.iter().try_for_each(|&(entry, _)| {
        refuse_comments_between(module, module.span(entry), [module.span(value_of(module, entry))])
    })
}

/// Everything in `whole` but `kept` is about to be written anew.
pub fn refuse_comments_between(
    module: &Module,
    whole: Span,
    kept: impl IntoIterator<Item = Span>,
) -> Result<(), String> {
    let mut from = whole.start;
    for span in kept.into_iter().chain([Span::at(whole.end)]) {
        if module.file.bytes[from..span.start].iter().any(|byte| matches!(byte, b'#' | b'/')) {
            return Err("Moving it would lose a comment. Move it by hand.".into());
        }
        from = span.end;
    }
    Ok(())
}
