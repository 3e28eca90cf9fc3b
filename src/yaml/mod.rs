//! YAML and JSON as a small tree with spans, and edits to it. Knows no dialect.

mod edit;
mod parse;

use std::collections::HashSet;
use std::sync::OnceLock;

pub use edit::{NewNode, Pair};
pub use parse::check_limits;

use crate::text::{Span, line_end, line_start};

/// Every document of one file.
#[derive(Debug)]
pub struct Document {
    source: Vec<u8>,
    /// In the order of the source, so that a node comes before its children.
    nodes: Vec<Data>,
    comments: Vec<Span>,
    /// How far it indents a map and a list below a key.
    steps: OnceLock<[usize; 2]>,
}

#[derive(Debug)]
struct Data {
    /// With its anchor and tag. Empty for a value that was left out.
    span: Span,
    /// Where its anchor and tag end, if it has either.
    marked: Option<usize>,
    /// Where it starts after them.
    content: usize,
    /// The end of the colon or dash that introduces it.
    lead: usize,
    parent: Option<usize>,
    kind: NodeKind,
    style: Style,
    /// A list's items, or a map's keys and values in turn.
    children: Vec<usize>,
    /// A scalar's value.
    text: String,
    /// The node that this alias stands for.
    target: Option<usize>,
    /// Whether an alias stands for it.
    shared: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    Null,
    Boolean,
    Number,
    String,
    List,
    Map,
    Alias,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    Flow,
    Block,
}

#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document,
    pub id: usize,
    /// Whether it stands for the content alone, without the anchor and tag.
    unmarked: bool,
}

#[derive(Clone, Copy)]
pub struct Entry<'d> {
    pub key: Node<'d>,
    pub value: Node<'d>,
}

impl Document {
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.nodes.len()).map(|id| self.node(id))
    }

    pub fn node(&self, id: usize) -> Node<'_> {
        Node { document: self, id, unmarked: false }
    }

    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(|node| node.parent().is_none())
    }

    pub fn is_json(&self) -> bool {
        self.nodes.first().is_some_and(|root| root.style == Style::Flow)
    }

    /// The text that a comment about this offset speaks for, and where that comment can stand:
    /// after a scalar that goes on to later lines, or on the first line of a block scalar.
    pub fn comment_place(&self, offset: usize) -> (Span, usize) {
        let mut end = line_end(&self.source, offset);
        loop {
            let before = &self.nodes[..self.nodes.partition_point(|node| node.content < end)];
            let last = before.last().filter(|node| node.kind == NodeKind::String);
            match last.map(|node| (node.style, node.content, node.span.end)) {
                Some((Style::Block, start, stop)) if offset < stop => {
                    return (Span::new(offset.min(start), stop), line_end(&self.source, start));
                }
                Some((_, _, stop)) if end < stop => end = line_end(&self.source, stop),
                _ => return (Span::new(offset, end), end),
            }
        }
    }

    pub fn comments(&self, within: Span) -> &[Span] {
        let before = |offset| self.comments.partition_point(|comment| comment.start < offset);
        &self.comments[before(within.start)..before(within.end)]
    }
}

impl<'d> Node<'d> {
    fn data(self) -> &'d Data {
        &self.document.nodes[self.id]
    }

    fn other(self, id: usize) -> Self {
        self.document.node(id)
    }

    pub fn span(self) -> Span {
        if self.unmarked { self.content() } else { self.data().span }
    }

    /// Its span without its anchor and tag.
    pub fn content(self) -> Span {
        Span::new(self.data().content, self.data().span.end)
    }

    pub fn unmarked(self) -> Self {
        Self { unmarked: true, ..self }
    }

    /// Where its anchor and tag end, if it has either.
    fn marks(self) -> Option<usize> {
        self.data().marked.filter(|_| !self.unmarked)
    }

    pub fn kind(self) -> NodeKind {
        self.data().kind
    }

    pub fn style(self) -> Style {
        self.data().style
    }

    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|id| self.other(id))
    }

    /// What an alias stands for; any other node is itself.
    pub fn resolve(self) -> Self {
        self.other(self.data().target.unwrap_or(self.id))
    }

    pub fn is_shared(self) -> bool {
        self.data().shared
    }

    /// Whether an alias stands for it, or for a node around it.
    pub fn is_reused(self) -> bool {
        std::iter::successors(Some(self), |node| node.parent()).any(Self::is_shared)
    }

    /// A scalar's value; empty for a collection. This and the lookups below follow aliases.
    pub fn text(self) -> &'d str {
        &self.resolve().data().text
    }

    fn children(self, of: NodeKind) -> &'d [usize] {
        let data = self.resolve().data();
        if data.kind == of { &data.children } else { &[] }
    }

    pub fn items(self) -> Vec<Self> {
        self.children(NodeKind::List).iter().map(|&id| self.other(id)).collect()
    }

    /// The entries as they are written, with any merge key.
    pub fn written(self) -> impl Iterator<Item = Entry<'d>> {
        let pairs = self.children(NodeKind::Map).chunks(2);
        pairs.map(move |pair| Entry { key: self.other(pair[0]), value: self.other(pair[1]) })
    }

    /// The entries that count: its own, then those that merge keys bring in.
    pub fn entries(self) -> Vec<Entry<'d>> {
        let (mut found, mut names, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
        let mut maps = vec![self];
        while let Some(map) = maps.pop() {
            if !seen.insert(map.resolve().id) {
                continue;
            }
            let (merges, mut own): (Vec<_>, Vec<_>) = map.written().partition(Entry::is_merge);
            // Of two equal keys in one map, the later counts.
            own.reverse();
            own.retain(|entry| names.insert(entry.name()));
            found.extend(own.into_iter().rev());
            maps.extend(merges.iter().flat_map(|merge| merge.merged().into_iter().rev()));
        }
        found
    }

    pub fn entry(self, name: &str) -> Option<Entry<'d>> {
        let own = self.written().filter(|entry| entry.name() == name).last();
        own.or_else(|| {
            self.written().find(Entry::is_merge)?;
            self.entries().into_iter().find(|entry| entry.name() == name)
        })
    }

    pub fn get(self, name: &str) -> Option<Self> {
        self.entry(name).map(|entry| entry.value)
    }

    /// As `get`, for a key that may be written in any case.
    pub fn field(self, name: &str) -> Option<Self> {
        let in_any_case =
            || self.entries().into_iter().find(|entry| entry.name().eq_ignore_ascii_case(name));
        self.entry(name).or_else(in_any_case).map(|entry| entry.value)
    }

    /// The entry of a map that has just one, which is how dialects write a function call.
    pub fn only_entry(self) -> Option<Entry<'d>> {
        self.written().next().filter(|_| self.children(NodeKind::Map).len() == 2)
    }

    /// In bytes, which is exact for whatever only indentation and dashes precede.
    fn column(self) -> usize {
        let (source, start) = (&self.document.source, self.data().content);
        let before = &source[line_start(source, start)..start];
        before.strip_prefix(crate::text::BOM).unwrap_or(before).len()
    }
}

impl<'d> Entry<'d> {
    pub fn name(&self) -> &'d str {
        self.key.text()
    }

    pub fn span(&self) -> Span {
        Span::new(self.key.span().start, self.value.span().end)
    }

    pub fn is_merge(&self) -> bool {
        self.name() == "<<" && self.key.style() == Style::Plain
    }

    /// The maps that a merge key names, the strongest first.
    pub fn merged(&self) -> Vec<Node<'d>> {
        match self.value.resolve().kind() {
            NodeKind::List => self.value.items(),
            _ => vec![self.value],
        }
    }
}
