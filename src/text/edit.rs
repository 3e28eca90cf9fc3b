//! Edits that nest. They form a tree by containment and are rendered once, against the
//! original bytes, so any subset of a file's fixes can be applied.

use std::cmp::Reverse;

use super::Span;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(String),
    /// Original bytes, with the edits inside them applied.
    Source(Span),
    /// The same, with each line after the first indented by this many more spaces.
    Shifted(Span, isize),
    /// Original bytes, without the edits to all of them from this layer outwards.
    Below(Span, Layer),
    /// Original bytes that are left out, with any edits inside them.
    Omitted(Span),
}

/// Replacement text that may quote the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Template(pub Vec<Piece>);

impl Template {
    #[must_use]
    pub fn then(mut self, more: impl Into<Template>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn starts_with(&self, text: &str) -> bool {
        let is_empty = |piece: &&Piece| matches!(piece, Piece::Text(own) if own.is_empty());
        matches!(self.0.iter().find(|piece| !is_empty(piece)), Some(Piece::Text(own)) if own.starts_with(text))
    }

    /// The original bytes that it quotes.
    pub fn quoted(&self) -> impl Iterator<Item = Span> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Source(span) | Piece::Shifted(span, _) | Piece::Below(span, _) => Some(*span),
            Piece::Text(_) | Piece::Omitted(_) => None,
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

impl From<&str> for Template {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Template {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl From<Span> for Template {
    fn from(span: Span) -> Self {
        Self(vec![Piece::Source(span)])
    }
}

impl From<&Template> for Template {
    fn from(template: &Template) -> Self {
        template.clone()
    }
}

/// Joins text, spans and templates: `template!["[", span, "]"]`.
#[macro_export]
macro_rules! template {
    ($($piece:expr),* $(,)?) => { $crate::text::Template::default()$(.then($piece))* };
}

/// Which of two edits to the same span encloses the other, innermost first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Layer {
    Name,
    Read,
    Convert,
    Reshape,
    /// What stands in for an absent value.
    Default,
    /// A shorthand key spelled out. It gives way to an `Entry` edit, which writes its own key.
    Key,
    Entry,
    /// An entry put in another place or among others.
    Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub layer: Layer,
    pub template: Template,
}

impl Edit {
    pub fn new(span: Span, layer: Layer, template: impl Into<Template>) -> Self {
        Self { span, layer, template: template.into() }
    }

    pub fn replace(span: Span, template: impl Into<Template>) -> Self {
        Self::new(span, Layer::Name, template)
    }

    /// An insertion at the edge of another edit lands outside it.
    pub fn insert(offset: usize, template: impl Into<Template>) -> Self {
        Self::replace(Span::at(offset), template)
    }

    pub fn delete(span: Span) -> Self {
        Self::new(span, Layer::Entry, Template::default())
    }
}

/// An edit that crosses the edge of another, or lies in text that another discards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Overlap(pub Span);

/// A rewritten file, and where its bytes came from.
#[derive(Debug)]
pub struct Rendered {
    pub bytes: Vec<u8>,
    /// Each run of copied bytes: its old span and its new start, in the new order.
    copies: Vec<(Span, usize)>,
    /// The same runs in the old order.
    by_origin: Vec<(Span, usize)>,
}

impl Rendered {
    /// The same file after further edits, which are to its new bytes. It stays as it is if they overlap.
    #[must_use]
    pub fn then(self, edits: &[Edit]) -> Self {
        let Some(next) = Some(edits)
            .filter(|edits| !edits.is_empty())
            .and_then(|edits| render(&self.bytes, edits).ok())
        else {
            return self;
        };
        let mut copies = Vec::new();
        for &(kept, start) in &next.copies {
            let first = self.copies.partition_point(|&(_, at)| at <= kept.start).saturating_sub(1);
            for &(old, at) in self.copies[first..].iter().take_while(|&&(_, at)| at <= kept.end) {
                let (from, to) = (at.max(kept.start), (at + old.end - old.start).min(kept.end));
                if from <= to {
                    copies.push((
                        Span::new(old.start + from - at, old.start + to - at),
                        start + from - kept.start,
                    ));
                }
            }
        }
        let mut by_origin = copies.clone();
        by_origin.sort_unstable();
        Self { bytes: next.bytes, copies, by_origin }
    }

    /// The new text between the copied runs, in order. A deletion leaves an empty span.
    pub fn changed(&self, old_length: usize) -> Vec<Span> {
        let last = (Span::at(old_length), self.bytes.len());
        let (mut changed, mut old_end, mut new_end) = (Vec::new(), 0, 0);
        for &(old, at) in self.copies.iter().chain([&last]) {
            if (old.start, at) != (old_end, new_end) {
                changed.push(Span::new(new_end.min(at), at));
            }
            (old_end, new_end) = (old.end, at + old.end - old.start);
        }
        changed
    }

    /// Where an original offset now is; for a replaced byte, where its replacement starts.
    pub fn new_offset(&self, old: usize) -> usize {
        let before = self.by_origin.partition_point(|(span, _)| span.start <= old);
        let run = before.checked_sub(1).map(|index| self.by_origin[index]);
        run.map_or(0, |(span, start)| start + old.min(span.end) - span.start)
    }

    /// Whether the original byte at this offset is still there.
    pub fn keeps(&self, old: usize) -> bool {
        let before = self.by_origin.partition_point(|(span, _)| span.start <= old);
        self.by_origin[..before].iter().rev().take(8).any(|(span, _)| old < span.end)
    }

    /// Where a new offset was; for an inserted byte, the end of the copied text before it.
    pub fn old_offset(&self, new: usize) -> usize {
        let before = self.copies.partition_point(|&(_, start)| start <= new);
        let run = before.checked_sub(1).map(|index| self.copies[index]);
        run.map_or(0, |(span, start)| (span.start + new - start).min(span.end))
    }
}

/// Applies edits. Equal edits count once; insertions at one offset keep their order, unless they
/// start lines of different depths.
pub fn render<'a>(
    source: &[u8],
    edits: impl IntoIterator<Item = &'a Edit>,
) -> Result<Rendered, Overlap> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut edits: Vec<&Edit> = edits.into_iter().filter(|edit| seen.insert(*edit)).collect();
    edits.sort_by_key(|e| (e.span.start, !e.span.is_empty(), Reverse((e.span.end, e.layer))));
    edits.chunk_by_mut(|a, b| a.span.is_empty() && a.span == b.span).for_each(deepest_lines_first);
    edits.dedup_by(|inner, outer| {
        (inner.layer, outer.layer) == (Layer::Key, Layer::Entry) && inner.span == outer.span
    });
    let mut renderer = Renderer {
        source,
        applied: vec![false; edits.len()],
        open: Vec::new(),
        shift: 0,
        ceiling: None,
        edits,
        bytes: Vec::with_capacity(source.len() + 64),
        copies: Vec::new(),
    };
    renderer.source(Span::new(0, source.len()));
    if let Some(lost) = renderer.applied.iter().position(|applied| !applied) {
        return Err(Overlap(renderer.edits[lost].span));
    }
    let mut by_origin = renderer.copies.clone();
    by_origin.sort_unstable();
    Ok(Rendered { bytes: renderer.bytes, copies: renderer.copies, by_origin })
}

/// Nested YAML maps end at one offset, and an entry for the inner one must come before the outer's.
fn deepest_lines_first(insertions: &mut [&Edit]) {
    let depth = |edit: &Edit| {
        let line = edit.template.texts().next()?.trim_start_matches('\r').strip_prefix('\n')?;
        Some(line.len() - line.trim_start_matches(' ').len())
    };
    if insertions.len() < 2 {
        return;
    }
    let mut lines: Vec<&Edit> =
        insertions.iter().copied().filter(|it| depth(it).is_some()).collect();
    lines.sort_by_key(|line| Reverse(depth(line)));
    for (place, line) in insertions.iter_mut().filter(|it| depth(it).is_some()).zip(lines) {
        *place = line;
    }
}

struct Renderer<'a> {
    source: &'a [u8],
    edits: Vec<&'a Edit>,
    applied: Vec<bool>,
    /// The edits whose templates are being rendered.
    open: Vec<usize>,
    shift: isize,
    /// The `Piece::Below` that is being rendered.
    ceiling: Option<(Span, Layer)>,
    bytes: Vec<u8>,
    copies: Vec<(Span, usize)>,
}

impl Renderer<'_> {
    fn source(&mut self, span: Span) {
        let mut done = span.start;
        for index in self.edits.partition_point(|e| e.span.start < span.start)..self.edits.len() {
            let edit = self.edits[index];
            if edit.span.start > span.end {
                break;
            }
            if edit.span.start >= done && self.belongs(index, span) {
                self.copy(Span::new(done, edit.span.start));
                self.apply(index);
                done = edit.span.end;
            }
        }
        self.copy(Span::new(done, span.end));
    }

    fn belongs(&self, index: usize, quoted: Span) -> bool {
        let span = self.edits[index].span;
        let at_edge = |of: Span| span.start == of.start || span.start == of.end;
        let lands_outside = |&open: &usize| at_edge(self.edits[open].span);
        quoted.contains(span)
            && !self.open.contains(&index)
            && self
                .ceiling
                .is_none_or(|(whole, top)| span != whole || self.edits[index].layer < top)
            && !(span.is_empty() && self.open.last().is_some_and(lands_outside))
    }

    fn apply(&mut self, index: usize) {
        self.applied[index] = true;
        self.open.push(index);
        for piece in &self.edits[index].template.0 {
            match piece {
                Piece::Text(text) => self.write(text.as_bytes(), None),
                Piece::Source(span) => self.source(*span),
                Piece::Omitted(span) => {
                    let first = self.edits.partition_point(|edit| edit.span.start < span.start);
                    let inside = (first..self.edits.len())
                        .take_while(|&at| self.edits[at].span.start < span.end);
                    for at in inside.filter(|&at| span.contains(self.edits[at].span)) {
                        self.applied[at] = true;
                    }
                }
                Piece::Below(span, layer) => {
                    let around = self.ceiling.replace((*span, *layer));
                    self.source(*span);
                    self.ceiling = around;
                }
                Piece::Shifted(span, by) => {
                    self.shift += by;
                    self.source(*span);
                    self.shift -= by;
                }
            }
        }
        self.open.pop();
    }

    fn copy(&mut self, span: Span) {
        self.write(span.of(self.source), Some(span.end));
    }

    /// `end` is where copied bytes end in the source.
    fn write(&mut self, mut bytes: &[u8], end: Option<usize>) {
        loop {
            let starts_line =
                self.bytes.ends_with(b"\n") && bytes.first().is_some_and(|&b| b >= b' ');
            if starts_line {
                let spaces = bytes.iter().take_while(|&&byte| byte == b' ').count();
                bytes = &bytes[spaces.min(self.shift.min(0).unsigned_abs())..];
                self.bytes.extend(std::iter::repeat_n(b' ', self.shift.max(0).unsigned_abs()));
            }
            let line = (self.shift != 0).then(|| memchr::memchr(b'\n', bytes)).flatten();
            let (run, rest) = bytes.split_at(line.map_or(bytes.len(), |at| at + 1));
            let origin = end.map(|end| Span::new(end - bytes.len(), end - rest.len()));
            self.copies.extend(origin.map(|span| (span, self.bytes.len())));
            self.bytes.extend_from_slice(run);
            bytes = rest;
            if bytes.is_empty() {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &[u8] = b"rule: {max: 1};";
    const VALUE: Span = Span { start: 6, end: 14 };

    fn text(edits: &[Edit]) -> Result<String, Overlap> {
        render(SOURCE, edits).map(|done| String::from_utf8(done.bytes).unwrap())
    }

    #[test]
    fn edits_nest_by_containment_then_layer() {
        let edits = [
            Edit::new(VALUE, Layer::Read, template!["f(", VALUE, ")"]),
            Edit::replace(Span::new(7, 10), "limit"),
            Edit::new(VALUE, Layer::Reshape, template!["[", VALUE, "]"]),
            Edit::new(Span::new(0, 14), Layer::Entry, template!["rules: ", VALUE]),
            Edit::insert(14, ","),
        ];
        assert_eq!(text(&edits).unwrap(), "rules: [f({limit: 1})],;");
    }

    #[test]
    fn insertions_and_deletions_are_changes_at_their_new_places() {
        let edits = [Edit::replace(Span::new(0, 4), "rules"), Edit::delete(Span::new(14, 15))];
        let done = render(SOURCE, &edits).unwrap();
        assert_eq!(done.changed(SOURCE.len()), [Span::new(0, 5), Span::at(15)]);
        assert_eq!(render(SOURCE, []).unwrap().changed(SOURCE.len()), []);
    }

    #[test]
    fn moved_text_takes_its_edits_along() {
        let edits = [
            Edit::insert(0, template![VALUE, " "]),
            Edit::delete(Span::new(4, 14)),
            Edit::replace(Span::new(7, 10), "limit"),
        ];
        assert_eq!(text(&edits).unwrap(), "{limit: 1} rule;");
    }

    #[test]
    fn shifted_text_is_indented_with_the_edits_inside_it() {
        let source = b"a:\n  b\n\n  c\n";
        let block = Span::new(0, 11);
        let shifted = |by| {
            let outer = Edit::replace(block, Template(vec![Piece::Shifted(block, by)]));
            let inner = Edit::replace(Span::new(10, 11), "x\n  y");
            render(source, [&outer, &inner]).unwrap().bytes
        };
        assert_eq!(shifted(1), b"a:\n   b\n\n   x\n   y\n");
        assert_eq!(shifted(-1), b"a:\n b\n\n x\n y\n");
    }

    #[test]
    fn crossing_and_discarded_edits_are_refused() {
        let crossing = [Edit::replace(Span::new(0, 8), "a"), Edit::replace(VALUE, "b")];
        assert_eq!(text(&crossing), Err(Overlap(VALUE)));
        let discarded = [Edit::delete(VALUE), Edit::replace(Span::new(7, 10), "limit")];
        assert_eq!(text(&discarded), Err(Overlap(Span::new(7, 10))));
    }

    #[test]
    fn offsets_map_both_ways() {
        let edit = Edit::new(VALUE, Layer::Reshape, template!["[", VALUE, "]"]);
        let done = render(SOURCE, [&edit]).unwrap();
        assert_eq!([0, 6, 14, 15].map(|old| done.new_offset(old)), [0, 7, 16, 17]);
        assert_eq!([0, 7, 16, 17].map(|new| done.old_offset(new)), [0, 6, 14, 15]);
    }
}
