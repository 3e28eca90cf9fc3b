//! Running a language's query, which gives nodes their forms.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tree_sitter::{Language, Node, Query, QueryCursor, StreamingIterator, Tree};

use super::{Form, MAX_DEPTH};

pub(super) enum CompiledQuery {
    /// Every pattern names a node alone, so a table does the same. A query would take half as long
    /// as the parse.
    Table(Arc<[Option<Form>]>),
    /// With the form of each of its captures.
    Patterns(Query, Vec<Form>),
}

pub(super) enum Forms {
    ByKind(Arc<[Option<Form>]>),
    ByNode(FxHashMap<usize, Form>),
}

impl CompiledQuery {
    pub fn new(language: &Language, text: &str) -> Self {
        table(language, text).map_or_else(|| Self::patterns(language, text), Self::Table)
    }

    fn patterns(language: &Language, text: &str) -> Self {
        let query = Query::new(language, text).expect("a valid query");
        let forms = query.capture_names().iter().map(|name| Form::named(name)).collect();
        Self::Patterns(query, forms)
    }

    pub fn run(&self, tree: &Tree, source: &[u8]) -> Forms {
        let (query, by_capture) = match self {
            Self::Table(table) => return Forms::ByKind(table.clone()),
            Self::Patterns(query, by_capture) => (query, by_capture),
        };
        let mut by_node = FxHashMap::default();
        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(MAX_DEPTH as u32));
        let mut matches = cursor.matches(query, tree.root_node(), source);
        while let Some(found) = matches.next() {
            for capture in found.captures() {
                by_node.insert(capture.node.id(), by_capture[capture.index as usize]);
            }
        }
        Forms::ByNode(by_node)
    }
}

impl Forms {
    pub fn of(&self, node: Node) -> Option<Form> {
        match self {
            Self::ByKind(table) => *table.get(usize::from(node.kind_id()))?,
            Self::ByNode(by_node) => by_node.get(&node.id()).copied(),
        }
    }
}

/// The form of each kind of node, if the query is only `(a) @form` and `[(b) (c)] @form`.
fn table(language: &Language, text: &str) -> Option<Arc<[Option<Form>]>> {
    let mut table = vec![None; language.node_kind_count()];
    let mut kinds = Vec::new();
    let code = text.lines().filter_map(|line| line.split(';').next());
    for word in code.flat_map(str::split_whitespace).map(|word| word.trim_matches(['[', ']'])) {
        if let Some(capture) = word.strip_prefix('@') {
            if capture.contains(')') {
                return None;
            }
            for kind in kinds.drain(..) {
                table[usize::from(kind)] = Some(Form::named(capture));
            }
        } else if !word.is_empty() {
            let kind = language.id_for_node_kind(word.strip_prefix('(')?.strip_suffix(')')?, true);
            if kind == 0 || !language.node_kind_is_visible(kind) {
                return None;
            }
            kinds.push(kind);
        }
    }
    Some(table.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_gives_each_node_the_form_that_the_query_does() {
        let (language, text) =
            (tree_sitter_python::LANGUAGE.into(), include_str!("../../queries/python.scm"));
        let source = include_bytes!("../../tests/bench/workloads.py");
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&language).unwrap();
        let tree = parser.parse(source, None).unwrap();
        let by_kind = CompiledQuery::Table(table(&language, text).unwrap()).run(&tree, source);
        let by_node = CompiledQuery::patterns(&language, text).run(&tree, source);
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            assert_eq!(by_kind.of(node), by_node.of(node), "{node:?}");
            pending.extend(node.children(&mut tree.walk()));
        }
        assert!(table(&language, "(call function: (identifier) @name)").is_none());
    }
}
