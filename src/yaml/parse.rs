//! From tree-sitter's tree to ours, within the limits of the grammar.

use std::collections::HashMap;
use std::sync::OnceLock;

use tree_sitter::{Node as Syntax, Parser};

use super::{Data, Document, NodeKind, Style};
use crate::text::Span;

/// The grammar counts lines in 16 bits, and takes CRLF for two.
const MAX_LINES: usize = i16::MAX as usize;
const MAX_DEPTH: usize = 80;
/// The grammar aborts the process with 254 blocks open.
const MAX_OPEN_BLOCKS: usize = 3 * MAX_DEPTH;

impl Document {
    /// The error is the reason to skip the file.
    pub fn parse(source: &[u8]) -> Result<Self, String> {
        check_limits(source)?;
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_yaml::LANGUAGE.into()).expect("the grammar loads");
        let tree = parser.parse(source, None).expect("parsing is not cancelled");
        let document = Self {
            source: source.to_vec(),
            nodes: Vec::new(),
            comments: Vec::new(),
            steps: OnceLock::new(),
        };
        let mut builder = Builder { source, document, anchors: HashMap::new() };
        if tree.root_node().has_error() {
            let line = first_error(tree.root_node()).start_position().row + 1;
            return Err(format!("The file is not valid YAML or JSON, at or after line {line}."));
        }
        for document in builder.parts(tree.root_node()) {
            builder.anchors.clear();
            for root in builder.parts(document).into_iter().filter(|part| is_node(*part)) {
                builder.add(Some(root), root.start_byte(), None, 0)?;
            }
        }
        builder.document.comments.sort_unstable();
        Ok(builder.document)
    }
}

/// Must pass before the grammar sees a file.
pub fn check_limits(source: &[u8]) -> Result<(), String> {
    if memchr::memchr2_iter(b'\n', b'\r', source).count() > MAX_LINES {
        return Err(format!("The file has more than {MAX_LINES} lines, or half that with CRLF."));
    }
    // The grammar takes the first for the end of the file, and our edits know no such lines.
    let mut returns = memchr::memchr_iter(b'\r', source);
    if source.contains(&0) || returns.any(|at| source.get(at + 1) != Some(&b'\n')) {
        return Err("The file has a NUL or a lone CR. Save it as UTF-8 with LF or CRLF.".into());
    }
    // Each indentation that is still open, with the most blocks that can be open there.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for line in source.split(|&byte| byte == b'\n') {
        let text = line.trim_ascii_start();
        if text.is_empty() || text.starts_with(b"#") {
            continue;
        }
        let indent = line.len() - text.len();
        open.truncate(open.partition_point(|&(outer, _)| outer < indent));
        let words = text.split(u8::is_ascii_whitespace);
        let opened = words.filter(|word| matches!(word, [b'-' | b'?'])).count()
            + text
                .iter()
                .take_while(|byte| b"-?: \t".contains(byte))
                .filter(|&&b| b == b':')
                .count();
        let blocks = open.last().map_or(0, |&(_, blocks)| blocks) + 2 + opened;
        if blocks > MAX_OPEN_BLOCKS {
            return Err(too_deep());
        }
        open.push((indent, blocks));
    }
    Ok(())
}

fn too_deep() -> String {
    format!("The file is nested more than {MAX_DEPTH} levels deep.")
}

fn first_error(mut node: Syntax) -> Syntax {
    while let Some(child) = node.children(&mut node.walk()).find(Syntax::has_error) {
        node = child;
    }
    // An error node begins with all that parsed well.
    node.named_children(&mut node.walk()).last().unwrap_or(node)
}

fn is_node(syntax: Syntax) -> bool {
    matches!(syntax.kind(), "block_node" | "flow_node")
}

struct Builder<'s> {
    source: &'s [u8],
    document: Document,
    anchors: HashMap<&'s [u8], usize>,
}

impl<'s> Builder<'s> {
    /// A node's children, with its comments set aside.
    fn parts<'t>(&mut self, syntax: Syntax<'t>) -> Vec<Syntax<'t>> {
        let (comments, parts): (Vec<_>, _) =
            syntax.children(&mut syntax.walk()).partition(|child| child.kind() == "comment");
        self.document.comments.extend(comments.iter().map(|c| Span::from(c.byte_range())));
        parts
    }

    fn bytes(&self, syntax: Syntax) -> &'s [u8] {
        &self.source[syntax.byte_range()]
    }

    fn add(
        &mut self,
        syntax: Option<Syntax>,
        lead: usize,
        parent: Option<usize>,
        depth: usize,
    ) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let id = self.document.nodes.len();
        let start = syntax.map_or(lead, |syntax| syntax.start_byte());
        self.document.nodes.push(Data {
            span: Span::at(start),
            marked: None,
            content: start,
            lead,
            parent,
            kind: NodeKind::Null,
            style: Style::Plain,
            children: Vec::new(),
            text: String::new(),
            target: None,
            shared: false,
        });
        if let Some(parent) = parent {
            self.document.nodes[parent].children.push(id);
        }
        let parts = match syntax {
            Some(node) if is_node(node) => self.parts(node),
            other => other.into_iter().collect(),
        };
        for &part in &parts {
            self.fill(id, part, depth)?;
        }
        // An anchor counts only once its node is whole, so that no node holds itself.
        if let Some(&anchor) = parts.iter().find(|part| part.kind() == "anchor") {
            self.anchors.insert(&self.bytes(anchor)[1..], id);
        }
        if parts.iter().any(|&part| part.kind() == "tag" && self.bytes(part) == b"!!str") {
            self.document.nodes[id].kind = NodeKind::String;
        }
        Ok(())
    }

    fn fill(&mut self, id: usize, part: Syntax, depth: usize) -> Result<(), String> {
        let written = self.bytes(part);
        let (kind, style) = classify(part);
        let data = &mut self.document.nodes[id];
        data.span.end = part.start_byte() + written.trim_ascii_end().len();
        if matches!(part.kind(), "anchor" | "tag") {
            (data.marked, data.content) = (Some(data.span.end), data.span.end);
            return Ok(());
        }
        (data.kind, data.style, data.content) = (kind, style, part.start_byte());
        match kind {
            NodeKind::Alias => {
                let Some(&target) = self.anchors.get(&written[1..]) else {
                    let line = part.start_position().row + 1;
                    return Err(format!("The alias on line {line} has no whole anchor above it."));
                };
                data.target = Some(target);
                self.document.nodes[target].shared = true;
            }
            NodeKind::List | NodeKind::Map => {
                let members =
                    if part.kind() == "flow_pair" { vec![part] } else { self.parts(part) };
                for member in members.into_iter().filter(Syntax::is_named) {
                    self.member(id, member, depth + 1)?;
                }
                // The grammar counts the comments below a block as part of it.
                if style == Style::Block {
                    let nodes = &mut self.document.nodes;
                    let last = nodes[id].children.last().map_or(id, |&last| last);
                    nodes[id].span.end = nodes[last].span.end;
                }
            }
            _ => data.text = scalar(written, style),
        }
        Ok(())
    }

    /// Adds one item of a list, or one key and value of a map.
    fn member(&mut self, parent: usize, member: Syntax, depth: usize) -> Result<(), String> {
        let is_map = self.document.nodes[parent].kind == NodeKind::Map;
        let whole = is_node(member) || (!is_map && member.kind() == "flow_pair");
        let parts = if whole { vec![member] } else { self.parts(member) };
        let indicator = parts.iter().position(|part| matches!(part.kind(), ":" | "-"));
        let (before, after) = parts.split_at(indicator.unwrap_or(parts.len()));
        let named = |parts: &[_]| parts.iter().copied().find(Syntax::is_named);
        if is_map || whole {
            self.add(named(before), member.start_byte(), Some(parent), depth)?;
        }
        if is_map || !whole {
            let lead = after.first().or(before.last()).unwrap_or(&member).end_byte();
            self.add(named(after), lead, Some(parent), depth)?;
        }
        Ok(())
    }
}

fn classify(part: Syntax) -> (NodeKind, Style) {
    match part.kind() {
        "block_mapping" => (NodeKind::Map, Style::Block),
        "block_sequence" => (NodeKind::List, Style::Block),
        "block_scalar" => (NodeKind::String, Style::Block),
        "flow_mapping" | "flow_pair" => (NodeKind::Map, Style::Flow),
        "flow_sequence" => (NodeKind::List, Style::Flow),
        "single_quote_scalar" | "double_quote_scalar" => (NodeKind::String, Style::Quoted),
        "alias" => (NodeKind::Alias, Style::Plain),
        _ => match part.named_child(0).map(|scalar| scalar.kind()) {
            Some("boolean_scalar") => (NodeKind::Boolean, Style::Plain),
            Some("integer_scalar" | "float_scalar") => (NodeKind::Number, Style::Plain),
            Some("string_scalar" | "timestamp_scalar") => (NodeKind::String, Style::Plain),
            _ => (NodeKind::Null, Style::Plain),
        },
    }
}

/// Exact for what fits on one line, as names do. Line breaks are not folded.
fn scalar(written: &[u8], style: Style) -> String {
    let text = String::from_utf8_lossy(written);
    let inside = || &text[1..text.len() - 1];
    match style {
        Style::Quoted if text.starts_with('\'') => inside().replace("''", "'"),
        Style::Quoted => serde_json::from_str(&text).unwrap_or_else(|_| inside().to_owned()),
        Style::Block => text.split_once('\n').map_or("", |(_, body)| body.trim()).to_owned(),
        _ => text.into_owned(),
    }
}
