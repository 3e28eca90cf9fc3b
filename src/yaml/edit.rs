//! Edits that keep comments, quoting, anchors, line endings and block or flow style.
//! `None` means that the result cannot be written in that place.

use super::{Document, Entry, Node, NodeKind, Style};
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template, line_end, line_ending, line_start};

/// A value to write, made of new parts and of nodes of the same document.
#[derive(Clone)]
pub enum NewNode<'d> {
    /// As it is written, with the edits inside it.
    Old(Node<'d>),
    /// A scalar in the words of YAML and JSON alike, such as `1`, `null` or `"a b"`.
    Literal(String),
    /// A string that needs no quotes outside JSON.
    Word(String),
    List(Vec<NewNode<'d>>),
    Map(Vec<Pair<'d>>),
}

/// A key and its value.
pub type Pair<'d> = (NewNode<'d>, NewNode<'d>);

impl<'d> Node<'d> {
    /// Gives a scalar or a key another text, which must need no escapes, in the same quotes.
    pub fn rename(self, text: &str) -> Edit {
        let Span { start, end } = self.content();
        let quote = usize::from(self.style() == Style::Quoted);
        Edit::replace(Span::new(start + quote, end - quote), text)
    }

    /// The anchor stays in place, unless the new value holds this node.
    pub fn replace(self, value: &NewNode<'d>) -> Option<Edit> {
        let writer = Writer::at(self);
        let marked = self
            .marks()
            .filter(|_| !value.olds().iter().any(|old| old.id == self.id && !old.unmarked));
        let is_marked = |old: &Node| old.marks().is_some() || old.kind() == NodeKind::Alias;
        if marked.is_some() && matches!(value, NewNode::Old(old) if is_marked(old)) {
            return None;
        }
        let whole = Span::new(marked.unwrap_or(self.data().lead), self.span().end);
        let start = if marked.is_some() { self.content().start } else { self.span().start };
        let parent =
            self.parent().filter(|_| !self.span().is_empty() && !self.may_swallow_comment())?;
        let own = Span::new(start, whole.end);
        if parent.style() == Style::Flow {
            let gap = writer.comments(own, value, self.column()).unwrap_or_default();
            let text = gap.then(writer.flow(value)?);
            return Some(Edit::new(own, Layer::Reshape, text));
        }
        let under_key = parent.kind() == NodeKind::Map || marked.is_some();
        let (gap, text) =
            writer.block(value, parent.column(), under_key, self.is_block_collection(), whole)?;
        // With the gap left alone, an edit of the same node can enclose this one.
        let old_gap = Span::new(whole.start, start).of(&self.document.source);
        let is_spaces = !old_gap.is_empty() && old_gap.iter().all(|&byte| byte == b' ');
        Some(match &gap.0[..] {
            [Piece::Text(new)] if new.as_bytes() == old_gap || (new == " " && is_spaces) => {
                Edit::new(own, Layer::Reshape, text)
            }
            _ => Edit::new(whole, Layer::Reshape, gap.then(text)),
        })
    }

    /// Adds entries at the end of a map.
    pub fn append(self, entries: &[Pair<'d>]) -> Option<Edit> {
        let writer = Writer::at(self);
        let entry = writer.entries(self, entries).filter(|_| !self.lacks_braces())?;
        let last = self.written().last().map(|entry| entry.span().end);
        Some(match (self.style(), last) {
            (Style::Block, Some(end)) => {
                let end = line_end(&self.document.source, end);
                Edit::insert(end, template![writer.line(self.column()), entry])
            }
            (_, Some(end)) => Edit::insert(end, template![writer.separator(self), entry]),
            (_, None) => Edit::insert(self.content().start + 1, entry),
        })
    }

    /// Whether a block scalar at its end, if moved left, could take in the comment below.
    fn may_swallow_comment(self) -> bool {
        let last = std::iter::successors(Some(self), |node| {
            Some(node.other(*node.data().children.last()?))
        })
        .last();
        let (source, end) = (&self.document.source, self.span().end);
        let next = source.len() - source[end..].trim_ascii_start().len();
        last.is_some_and(|last| last.style() == Style::Block)
            && source[next..].starts_with(b"#")
            && next - line_start(source, next) > self.parent().map_or(0, Self::column)
    }

    fn is_block_collection(self) -> bool {
        self.style() == Style::Block && self.kind() != NodeKind::String
    }

    /// A map of one entry in a flow list may go without braces.
    fn lacks_braces(self) -> bool {
        self.style() == Style::Flow
            && self.written().next().is_some_and(|e| e.span() == self.span())
    }
}

impl<'d> Entry<'d> {
    /// Puts other entries, or none, in its place. Its comments stay.
    pub fn replace(self, entries: &[Pair<'d>]) -> Option<Edit> {
        self.give_way(entries, &NewNode::Map(entries.to_vec()))
    }

    /// Removes it, leaving the comments inside its value to the edit that writes that elsewhere.
    pub fn cut(self) -> Option<Edit> {
        self.give_way(&[], &NewNode::Old(self.value))
    }

    fn give_way(self, entries: &[Pair<'d>], carried: &NewNode) -> Option<Edit> {
        let map = self.key.parent().filter(|map| !map.lacks_braces())?;
        let (writer, source) = (Writer::at(map), &map.document.source);
        let spans: Vec<Span> = map.written().map(|entry| entry.span()).collect();
        let at = spans.iter().position(|&span| span == self.span())?;
        let Span { start, end } = self.span();
        let before = &source[line_start(source, start)..start];
        let (span, text) = match spans.get(at + 1) {
            _ if !entries.is_empty() => (self.span(), writer.entries(map, entries)?),
            None if at == 0 => return map.replace(&NewNode::Map(Vec::new())),
            _ if map.style() == Style::Block
                && before.trim_ascii().is_empty()
                && start > before.len() =>
            {
                let above = line_end(source, line_start(source, start - before.len() - 1));
                let lines = Span::new(above, line_end(source, end));
                let comments = writer.lost(lines, carried).into_iter();
                let kept = comments.map(|comment| template![writer.line(map.column()), comment]);
                let text = kept.fold(Template::default(), Template::then);
                return Some(Edit::new(lines, Layer::Entry, text));
            }
            Some(next) => (Span::new(start, next.start), Template::default()),
            None => (Span::new(spans[at - 1].end, end), Template::default()),
        };
        let comments = writer.lost(span, carried).into_iter();
        let gap = if span.start < start { " " } else { "" };
        let kept = comments.map(|comment| template![gap, comment, writer.line(self.key.column())]);
        Some(Edit::new(
            span,
            Layer::Entry,
            kept.fold(Template::default(), Template::then).then(text),
        ))
    }

    /// Puts the entries of a map inside this entry in its place.
    pub fn dissolve(self, map: Node<'d>) -> Option<Edit> {
        if map.style() != Style::Block {
            let members = map.written().map(|e| (NewNode::Old(e.key), NewNode::Old(e.value)));
            return self.replace(&members.collect::<Vec<_>>());
        }
        let outer = self.key.parent().filter(|_| !self.value.may_swallow_comment())?;
        let (writer, column) = (Writer::at(map), outer.column());
        let comments = writer.lost(self.span(), &NewNode::Old(map)).into_iter();
        let kept = comments.map(|comment| Some(template![comment, writer.line(column)]));
        let text = join(kept, "")?.then(shifted(map.content(), column, map.column()));
        Some(Edit::new(self.span(), Layer::Entry, text))
    }
}

impl<'d> NewNode<'d> {
    fn olds(&self) -> Vec<Node<'d>> {
        match self {
            Self::Old(node) => vec![*node],
            Self::List(items) => items.iter().flat_map(Self::olds).collect(),
            Self::Map(entries) => {
                entries.iter().flat_map(|(k, v)| [k.olds(), v.olds()].concat()).collect()
            }
            _ => Vec::new(),
        }
    }
}

struct Writer<'d> {
    document: &'d Document,
    newline: &'static str,
}

impl<'d> Writer<'d> {
    fn at(node: Node<'d>) -> Self {
        let document = node.document;
        Self { document, newline: line_ending(&document.source, node.span().start) }
    }

    fn line(&self, column: usize) -> String {
        format!("{}{:column$}", self.newline, "")
    }

    /// What stands between the entries of a map.
    fn separator(&self, map: Node) -> String {
        let source = &self.document.source;
        let first = map.written().next().map_or(map.span().start, |entry| entry.span().start);
        match map.style() {
            Style::Block => self.line(map.column()),
            _ if line_start(source, first) <= map.content().start => ", ".into(),
            _ => format!(",{}{}", self.newline, crate::text::indentation(source, first)),
        }
    }

    fn entries(&self, map: Node, entries: &[Pair]) -> Option<Template> {
        let written = entries.iter().map(|(key, value)| match map.style() {
            Style::Block => self.member(Some(key), value, map.column(), true),
            _ => Some(template![self.flow(key)?, ": ", self.flow(value)?]),
        });
        join(written, &self.separator(map))
    }

    /// An entry or item of a block that stands in this column.
    fn member(
        &self,
        key: Option<&NewNode>,
        value: &NewNode,
        column: usize,
        block: bool,
    ) -> Option<Template> {
        let (gap, text) = self.block(value, column, key.is_some(), block, Span::default())?;
        let indicator = key.map_or(Some("-".into()), |key| Some(self.inline(key)?.then(":")))?;
        Some(template![indicator, gap, text])
    }

    /// What follows the colon or dash of a block in the column `parent`: a gap, which takes in
    /// the comments of the `replaced` text, and the value. A new collection is written in flow
    /// style if it can be, unless `block` asks otherwise.
    fn block(
        &self,
        value: &NewNode,
        parent: usize,
        under_key: bool,
        block: bool,
        replaced: Span,
    ) -> Option<(Template, Template)> {
        let is_list = matches!(value, NewNode::List(_))
            || matches!(value, NewNode::Old(old) if old.kind() == NodeKind::List);
        let step = if under_key { self.step(is_list) } else { 2 };
        let column = parent + step;
        let flow = || self.inline(value).filter(|_| !block || value.olds().is_empty());
        let gap =
            |column, plain: String| self.comments(replaced, value, column).unwrap_or(plain.into());
        let inline = |text| Some((gap(parent + step.max(2), " ".into()), text));
        let text = match value {
            NewNode::Old(old) if old.is_block_collection() => {
                let text = shifted(old.span(), column, old.column());
                if old.marks().is_some() {
                    return inline(text);
                }
                text
            }
            NewNode::Old(old) if !old.span().is_empty() && !old.lacks_braces() => {
                let mut above = std::iter::successors(old.parent(), |node| node.parent());
                let old_parent = above.find(|node| node.style() == Style::Block);
                return inline(shifted(old.span(), parent, old_parent.map_or(0, Node::column)));
            }
            NewNode::List(items) if flow().is_none() => join(
                items.iter().map(|item| self.member(None, item, column, false)),
                &self.line(column),
            )?,
            NewNode::Map(entries) if flow().is_none() => {
                let members = entries.iter().map(|(k, v)| self.member(Some(k), v, column, false));
                join(members, &self.line(column))?
            }
            _ => return inline(self.inline(value)?),
        };
        Some((gap(column, if under_key { self.line(column) } else { " ".into() }), text))
    }

    /// How far the file indents a list, or else a map, below its key.
    fn step(&self, is_list: bool) -> usize {
        let first = |kind| {
            self.document.nodes().find_map(|node| {
                let parent = node.parent().filter(|parent| parent.kind() == NodeKind::Map)?;
                let alike = node.kind() == kind && node.style() == Style::Block;
                alike.then(|| node.column().saturating_sub(parent.column()))
            })
        };
        self.document.steps.get_or_init(|| {
            let map = first(NodeKind::Map).unwrap_or(2);
            [map, first(NodeKind::List).unwrap_or(map)]
        })[usize::from(is_list)]
    }

    /// Outside brackets, where a key or scalar needs no quotes.
    fn inline(&self, value: &NewNode) -> Option<Template> {
        match value {
            NewNode::Old(old) if old.style() == Style::Plain && !old.span().is_empty() => {
                Some(old.span().into())
            }
            _ => self.flow(value),
        }
    }

    fn flow(&self, value: &NewNode) -> Option<Template> {
        Some(match value {
            NewNode::Old(old) => return self.old_in_flow(*old),
            NewNode::Word(word) if self.document.is_json() => format!("\"{word}\"").into(),
            NewNode::Literal(text) | NewNode::Word(text) => text.as_str().into(),
            NewNode::List(items) => {
                template!["[", join(items.iter().map(|i| self.flow(i)), ", ")?, "]"]
            }
            NewNode::Map(entries) => {
                let entry =
                    |(key, value): &_| Some(template![self.flow(key)?, ": ", self.flow(value)?]);
                template!["{", join(entries.iter().map(entry), ", ")?, "}"]
            }
        })
    }

    fn old_in_flow(&self, old: Node) -> Option<Template> {
        let (span, content) = (old.span(), old.content());
        let holds = |any: &[u8]| content.of(&self.document.source).iter().any(|b| any.contains(b));
        let in_flow = old.parent().is_some_and(|parent| parent.style() == Style::Flow);
        match old.style() {
            Style::Block => None,
            _ if content.is_empty() => {
                Some(template![span, if span.is_empty() { "" } else { " " }, "null"])
            }
            _ if old.lacks_braces() => Some(template!["{", span, "}"]),
            Style::Plain if !in_flow && (holds(b",[]{}?:\n") || old.text() == "-") => {
                let marks = Span::new(span.start, content.start);
                (!holds(b"\"\\\n")).then(|| template![marks, "\"", content, "\""])
            }
            _ => Some(span.into()),
        }
    }

    /// The comments in the replaced text that the new value does not bring along.
    fn lost(&self, replaced: Span, value: &NewNode) -> Vec<Span> {
        let olds = value.olds();
        let comments = self.document.comments(replaced).iter().copied();
        comments.filter(|&comment| !olds.iter().any(|old| old.span().contains(comment))).collect()
    }

    /// A gap before the value that holds those comments, if there are any.
    fn comments(&self, replaced: Span, value: &NewNode, column: usize) -> Option<Template> {
        let lost = Some(self.lost(replaced, value)).filter(|lost| !lost.is_empty())?;
        let first_line = line_end(&self.document.source, replaced.start);
        let gap =
            |comment: Span| if comment.start < first_line { " ".into() } else { self.line(column) };
        let kept = lost.into_iter().map(|comment| Some(template![gap(comment), comment]));
        Some(join(kept, "")?.then(self.line(column)))
    }
}

fn shifted(span: Span, to: usize, from: usize) -> Template {
    Template(vec![Piece::Shifted(span, to.cast_signed() - from.cast_signed())])
}

fn join(parts: impl Iterator<Item = Option<Template>>, separator: &str) -> Option<Template> {
    parts.enumerate().try_fold(Template::default(), |all, (index, part)| {
        Some(template![all, if index == 0 { "" } else { separator }, part?])
    })
}
