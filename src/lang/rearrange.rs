//! Adding, moving and removing the members of a record, in the file's layout and with their
//! comments.

use super::compose::term;
use super::phrase::Phrases;
use super::writer::{Code, Writer};
use super::{Member, Spelled, Term, Typed};
use crate::ir::{EntryForm, Expr, ExprId, Module};
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template};
use crate::text::{indentation, line_end, line_ending, line_start};

const LOSES_COMMENT: &str = "The edit would lose a comment. Make it by hand.";

/// How lines start at one depth of a file.
#[derive(Debug, Clone)]
pub struct Lines {
    ending: &'static str,
    indent: String,
    /// One more level.
    unit: String,
    /// Whether a comma follows the last member too.
    ends_in_comma: bool,
}

/// An item or member, with the comments above and after it.
#[derive(Default)]
pub struct Piecework {
    above: Template,
    code: Template,
    after: Template,
}

/// The text of a member that has its lines to itself.
struct OwnLines {
    /// Up to the member's first byte.
    above: Span,
    has_separator: bool,
    /// From the separator to the end of the line.
    after: Span,
}

pub fn rearrange(
    phrases: &dyn Phrases,
    mut writer: Writer,
    replaced: &[(ExprId, Vec<Member>)],
    added: &[Member],
) -> Spelled {
    let (module, record) = (writer.module, writer.site);
    let written = module.written_members(record);
    if written.is_empty() {
        let filled = Term::Object(added.to_vec());
        let code = term(phrases, &mut writer, &filled, &Typed::UNKNOWN, None, None)?;
        return Ok(writer.finish(Edit::new(module.span(record), Layer::Reshape, code.template)));
    }
    let form = if module.is_keywords(record) { EntryForm::Keyword } else { phrases.entry_form() };
    let is_removed =
        |entry: &ExprId| replaced.iter().any(|(id, members)| id == entry && members.is_empty());
    let mut rewritten = Vec::new();
    for (entry, members) in replaced {
        let edit = if members.is_empty() {
            removal(module, *entry, &written, is_removed)
        } else {
            let is_last = written.iter().rfind(|id| !is_removed(id)) == Some(entry);
            let edit = replacement(phrases, &mut writer, (*entry, is_last), members, form)?;
            rewritten.push(edit.span);
            edit
        };
        writer.edits.push(edit);
    }
    for span in rewritten {
        refuse_lost_comments(module, span, &writer.edits)?;
    }
    Ok(writer.edits)
}

fn replacement(
    phrases: &dyn Phrases,
    writer: &mut Writer,
    (entry, is_last): (ExprId, bool),
    members: &[Member],
    form: EntryForm,
) -> Result<Edit, String> {
    let (module, span) = (writer.module, writer.module.span(entry));
    let Some(own) = own_lines(module, entry) else {
        let parts = parts(phrases, writer, members, form, None, None)?;
        return Ok(Edit::new(span, Layer::Place, bracketed(phrases, parts, None, "")));
    };
    let lines = Lines::of_member(module, entry);
    let mut parts = parts(phrases, writer, members, form, None, Some(&lines))?;
    // The comments of an entry that is written anew stay with what takes its place.
    if !moves(members, entry) {
        parts[0].above = template![own.above, &parts[0].above];
        let last = parts.last_mut().expect("there are members");
        last.after = template![&last.after, own.after];
    }
    let ends_in_comma = own.has_separator && (!is_last || lines.ends_in_comma);
    let template = one_a_line(phrases, parts, &lines, ends_in_comma);
    Ok(Edit::new(Span::new(own.above.start, own.after.end), Layer::Place, template))
}

fn moves(members: &[Member], entry: ExprId) -> bool {
    let mut is_quoted = false;
    members.iter().for_each(|member| member.each_quoted(&mut |id| is_quoted |= id == entry));
    is_quoted
}

/// Deletes a member with its separator, and its lines if it has them to itself. Neighbours'
/// removals do not overlap: each takes the gap after it, or if none stays there, the one before.
pub fn removal(
    module: &Module,
    entry: ExprId,
    written: &[ExprId],
    is_removed: impl Fn(&ExprId) -> bool,
) -> Edit {
    let (source, span) = (&module.file.bytes, module.span(entry));
    if let Some(own) = own_lines(module, entry) {
        let end = own.after.end + line_ending(source, own.after.end).len();
        return Edit::delete(Span::new(line_start(source, own.above.start), end.min(source.len())));
    }
    let index = written.iter().position(|&id| id == entry).expect("it is a member");
    let on_line = |&&id: &&ExprId| module.span(id).start <= line_end(source, span.end);
    if written[index + 1..].iter().take_while(on_line).any(|id| !is_removed(id)) {
        return Edit::delete(Span::new(span.start, module.span(written[index + 1]).start));
    }
    let before = source[..span.start].trim_ascii_end();
    if matches!(before.last(), Some(b',' | b';')) && before.len() > line_start(source, span.start) {
        return Edit::delete(Span::new(before.len() - 1, span.end));
    }
    let after = source[span.end..].trim_ascii_start();
    if matches!(after.first(), Some(b',' | b';')) && index + 1 == written.len() {
        return Edit::delete(Span::new(span.start, source.len() - after.len() + 1));
    }
    // One byte more, so that quoting the member elsewhere does not quote its removal too.
    Edit::new(
        Span::new(span.start - 1, span.end),
        Layer::Place,
        Span::new(span.start - 1, span.start),
    )
}

/// With `lines`, the members will each start a line there.
pub fn parts(
    phrases: &dyn Phrases,
    writer: &mut Writer,
    members: &[Member],
    form: EntryForm,
    given: Option<&Code>,
    lines: Option<&Lines>,
) -> Result<Vec<Piecework>, String> {
    let mut all = Vec::new();
    for member in members {
        all.push(match member {
            Member::Moved { entry, key } => {
                moved(phrases, writer, *entry, key.as_deref(), form, lines)?
            }
            Member::New { key, value, typed } => {
                let value = term(phrases, writer, value, typed, given, lines)?;
                phrases.entry(writer, form, key, value.template).into()
            }
            Member::Spread { record, optional } => {
                let record = term(phrases, writer, record, &Typed::UNKNOWN, given, lines)?;
                phrases.spread_members(record, *optional)?.into()
            }
        });
    }
    Ok(all)
}

fn moved(
    phrases: &dyn Phrases,
    writer: &mut Writer,
    entry: ExprId,
    key: Option<&str>,
    form: EntryForm,
    lines: Option<&Lines>,
) -> Result<Piecework, String> {
    let module = writer.module;
    if let Expr::Entry { key: old, form: own, .. } = module.expr(entry) {
        let (old, was_keyword) = (module.word(*old), *own == EntryForm::Keyword);
        let is_same =
            key.is_none_or(|key| Some(key) == old) && was_keyword == (form == EntryForm::Keyword);
        if let Some(key) = key.or(old).filter(|_| !is_same) {
            writer.edits.extend(phrases.rekey(module, entry, key, form));
        }
    }
    let own = own_lines(module, entry).filter(OwnLines::has_comments);
    let Some(lines) = lines else {
        return if own.is_some() {
            Err(LOSES_COMMENT.into())
        } else {
            Ok(Template::from(module.span(entry)).into())
        };
    };
    let old_indent = indentation(&module.file.bytes, module.span(entry).start);
    let can_shift = !lines.indent.contains('\t') && !module.holds_multiline_string(entry);
    let by = if can_shift { lines.indent.len() as isize - old_indent.len() as isize } else { 0 };
    let shifted = |span| Template(vec![Piece::Shifted(span, by)]);
    let (above, after) =
        own.map_or((Span::default(), Span::default()), |own| (own.above, own.after));
    let mut part = Piecework::from(shifted(module.span(entry)));
    if !above.is_empty() {
        let comments = Span::new(
            above.start,
            above.start + above.of(&module.file.bytes).trim_ascii_end().len(),
        );
        part.above = template![shifted(comments), lines.start()];
    }
    if !after.is_empty() {
        part.after = after.into();
    }
    Ok(part)
}

/// Whether a new record is written with a line for each member, where its neighbours are.
pub fn needs_lines(module: &Module, members: &[Member]) -> bool {
    let is_long = |member: &Member| match member {
        Member::Moved { entry, .. } => {
            module.text(*entry).contains(&b'\n')
                || own_lines(module, *entry).is_some_and(|own| own.has_comments())
        }
        Member::New { value: Term::Object(inner), .. } => needs_lines(module, inner),
        Member::New { .. } | Member::Spread { .. } => false,
    };
    members.len() > 1 || members.iter().any(is_long)
}

/// What stands between brackets that are on a line of `lines`.
pub fn bracketed(
    phrases: &dyn Phrases,
    parts: Vec<Piecework>,
    lines: Option<&Lines>,
    padding: &str,
) -> Template {
    if parts.is_empty() {
        return Template::default();
    }
    let is_chain = phrases.punctuation().separator == b'.';
    if let Some(lines) = lines {
        let inside = lines.deeper();
        // `.build()` lines up with the setters before it.
        let end = if is_chain { inside.start() } else { lines.start() };
        return template![
            inside.start(),
            one_a_line(phrases, parts, &inside, lines.ends_in_comma),
            end
        ];
    }
    let separator = format!("{} ", char::from(phrases.punctuation().separator));
    let mut all = Template::from(padding);
    for (index, part) in parts.into_iter().enumerate() {
        all =
            template![all, if index == 0 || is_chain { "" } else { separator.as_str() }, part.code];
    }
    template![all, padding]
}

fn one_a_line(
    phrases: &dyn Phrases,
    parts: Vec<Piecework>,
    lines: &Lines,
    ends_in_comma: bool,
) -> Template {
    let (count, mut all) = (parts.len(), Template::default());
    for (index, part) in parts.into_iter().enumerate() {
        let has_comma =
            phrases.punctuation().separator == b',' && (ends_in_comma || index + 1 < count);
        let start = if index == 0 { String::new() } else { lines.start() };
        all = template![
            all,
            start,
            part.above,
            part.code,
            if has_comma { "," } else { "" },
            part.after
        ];
    }
    all
}

fn own_lines(module: &Module, entry: ExprId) -> Option<OwnLines> {
    let (source, span) = (&module.file.bytes, module.span(entry));
    let mut line = line_start(source, span.start);
    if !source[line..span.start].trim_ascii().is_empty() {
        return None;
    }
    let has_separator = matches!(source.get(span.end), Some(b',' | b';'));
    let after = Span::new(span.end + usize::from(has_separator), line_end(source, span.end));
    let rest = after.of(source).trim_ascii();
    if !(rest.is_empty() || is_line_comment(rest)) {
        return None;
    }
    let mut start = span.start;
    while line > 0 {
        line = line_start(source, line - 1);
        let first = line + indentation(source, line).len();
        if !is_line_comment(&source[first..]) || module.is_in_multiline_string(first) {
            break;
        }
        start = first;
    }
    Some(OwnLines { above: Span::new(start, span.start), has_separator, after })
}

fn is_line_comment(text: &[u8]) -> bool {
    text.starts_with(b"//") || text.starts_with(b"#")
}

/// Refuses if a comment in `span` is in no text that the edits quote.
pub fn refuse_lost_comments(module: &Module, span: Span, edits: &[Edit]) -> Result<(), String> {
    let mut quoted: Vec<Span> = edits.iter().flat_map(|edit| edit.template.quoted()).collect();
    quoted.sort_unstable();
    let mut from = span.start;
    for kept in quoted.into_iter().filter(|kept| kept.overlaps(span)).chain([Span::at(span.end)]) {
        if from < kept.start && has_comment(&module.file.bytes[from..kept.start]) {
            return Err(LOSES_COMMENT.into());
        }
        from = from.max(kept.end);
    }
    Ok(())
}

fn has_comment(code: &[u8]) -> bool {
    let outside_strings = code.split(|byte| matches!(byte, b'"' | b'\'' | b'`')).step_by(2);
    outside_strings
        .flat_map(|text| text.windows(2))
        .any(|pair| is_line_comment(pair) || pair == b"/*")
}

impl Lines {
    /// The line on which a value starts, if it goes on to others.
    pub fn of_value(module: &Module, value: ExprId) -> Option<Self> {
        let (source, span) = (&module.file.bytes, module.span(value));
        let second = span.start + memchr::memchr(b'\n', span.of(source))? + 1;
        Some(Self::at(source, span.start, (span.start, second)))
    }

    fn of_member(module: &Module, entry: ExprId) -> Self {
        let start = module.span(entry).start;
        let record = module.parent(entry).map_or(start, |record| module.span(record).start);
        let mut lines = Self::at(&module.file.bytes, start, (record, start));
        // New records follow a neighbour whose last line has no comma.
        if let Some(Expr::Record(entries)) = module.parent_expr(entry)
            && let Some(last) = entries.last().and_then(|&last| own_lines(module, last))
        {
            lines.ends_in_comma = last.has_separator;
        }
        lines
    }

    /// `outer` and `inner` are on lines that show how much the file indents.
    fn at(source: &[u8], offset: usize, (outer, inner): (usize, usize)) -> Self {
        let (outer, inner) = (indentation(source, outer), indentation(source, inner));
        let unit = inner.strip_prefix(&outer).filter(|unit| (1..=8).contains(&unit.len()));
        let (ending, indent) = (line_ending(source, offset), indentation(source, offset));
        Self { ending, indent, unit: unit.unwrap_or("    ").to_owned(), ends_in_comma: true }
    }

    #[must_use]
    pub fn deeper(&self) -> Self {
        Self { indent: format!("{}{}", self.indent, self.unit), ..self.clone() }
    }

    fn start(&self) -> String {
        format!("{}{}", self.ending, self.indent)
    }
}

impl OwnLines {
    fn has_comments(&self) -> bool {
        !self.above.is_empty() || self.after.end > self.after.start + 1
    }
}

impl From<Template> for Piecework {
    fn from(code: Template) -> Self {
        Self { code, ..Self::default() }
    }
}
