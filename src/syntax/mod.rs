//! Parsing, and the lowering that all languages share.
//!
//! A language's query gives each node a `Form`. A form's parts are the node's named children
//! in order, without comments and without those captured as `@ignore`.

mod definitions;
mod form;
mod lower;
mod misparsed;
mod operators;
mod query;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub use definitions::Binding;
pub use form::Form;
pub use lower::{Dialect, Lowerer};

use query::{CompiledQuery, Forms};

use crate::ir::Module;
use crate::text::{SourceFile, Span};

/// How deep a syntax tree may be. Each operator of a long chain is a level.
pub const MAX_DEPTH: usize = 2000;

pub struct Grammar {
    language: fn() -> tree_sitter::Language,
    query_text: &'static str,
    query: OnceLock<CompiledQuery>,
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

impl Grammar {
    pub const fn new(language: fn() -> tree_sitter::Language, query_text: &'static str) -> Self {
        Self { language, query_text, query: OnceLock::new() }
    }

    /// Lowers a file, or only the given statements of it. `Err` is why it must be skipped.
    pub fn lower(
        &self,
        file: &Arc<SourceFile>,
        only: Option<&[Span]>,
        dialect: &'static dyn Dialect,
    ) -> Result<Module, String> {
        let tree = self.parse(&dialect.masked(&file.bytes), only)?;
        check_open_brackets(&tree)?;
        let forms = self.forms(&tree, &file.bytes);
        let broken = broken_statements(tree.root_node(), &forms);
        let mut module = Lowerer::new(file, &tree, forms, dialect).run().ok_or_else(too_deep)?;
        module.broken = broken;
        module.nodes.shrink_to_fit();
        module.resolve_names();
        Ok(module)
    }

    /// How many tokens are missing or stretches unexpected, without lowering anything.
    pub fn syntax_errors(&self, source: &[u8], dialect: &dyn Dialect) -> usize {
        let Ok(tree) = self.parse(&dialect.masked(source), None) else { return usize::MAX };
        let (mut cursor, mut pending, mut errors) = (tree.walk(), vec![tree.root_node()], 0);
        while let Some(node) = pending.pop() {
            errors += usize::from(node.is_error() || node.is_missing());
            pending.extend(node.children(&mut cursor).filter(Node::has_error));
        }
        errors
    }

    fn parse(&self, source: &[u8], only: Option<&[Span]>) -> Result<Tree, String> {
        let range = |span: &Span| tree_sitter::Range {
            start_byte: span.start,
            end_byte: span.end,
            // Only byte offsets are used, and each range starts a line.
            start_point: tree_sitter::Point::new(span.start, 0),
            end_point: tree_sitter::Point::new(span.end, 0),
        };
        let ranges: Vec<_> = only.unwrap_or_default().iter().map(range).collect();
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&(self.language)()).expect("the grammar is built in");
            parser.set_included_ranges(&ranges).expect("the ranges are in order");
            parse_unless_stuck(parser, source)
        })
    }

    fn forms(&self, tree: &Tree, source: &[u8]) -> Forms {
        let language = (self.language)();
        self.query.get_or_init(|| CompiledQuery::new(&language, self.query_text)).run(tree, source)
    }
}

/// Recovery from a syntax error may go round for ever, on a token of no width. `Err` is why the
/// file must be skipped.
pub fn parse_unless_stuck(parser: &mut Parser, source: &[u8]) -> Result<Tree, String> {
    // A call comes every 100 steps. Balancing the finished tree takes some too, and does not advance.
    let most_calls_in_place = 500 + source.len() / 20;
    let (mut furthest, mut calls_in_place) = (0, 0);
    let mut watch = |state: &ParseState| {
        calls_in_place += 1;
        if state.current_byte_offset() > furthest {
            (furthest, calls_in_place) = (state.current_byte_offset(), 0);
        }
        if calls_in_place > most_calls_in_place {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut watch);
    let tree = parser.parse_with_options(
        &mut |at, _| source.get(at..).unwrap_or_default(),
        None,
        Some(options),
    );
    tree.ok_or_else(|| {
        parser.reset();
        "The parser cannot get past a syntax error in the file. Mend that, and run again.".into()
    })
}

/// Brackets that are never closed lie side by side in an error, where a query takes quadratic time.
pub fn check_open_brackets(tree: &Tree) -> Result<(), String> {
    let mut cursor = tree.walk();
    let mut pending = Vec::from_iter(Some(tree.root_node()).filter(Node::has_error));
    while let Some(node) = pending.pop() {
        let mut tokens_in_a_row = 0;
        for child in node.children(&mut cursor) {
            tokens_in_a_row = if child.is_named() { 0 } else { tokens_in_a_row + 1 };
            if tokens_in_a_row > MAX_DEPTH {
                return Err(too_deep());
            }
            pending.extend(child.has_error().then_some(child));
        }
    }
    Ok(())
}

fn too_deep() -> String {
    format!("The code is nested more than {MAX_DEPTH} levels deep.")
}

/// The statement around each syntax error, or only its head if the error comes before its body.
fn broken_statements(root: Node, forms: &Forms) -> Vec<Span> {
    let holds_statements = |node: Node| forms.of(node).is_some_and(Form::holds_statements);
    let mut broken: Vec<Span> = Vec::new();
    let mut cursor = root.walk();
    let mut pending = vec![(root, root)];
    while let Some((node, statement)) = pending.pop() {
        if node.is_error() || node.is_missing() {
            let body = statement.child_by_field_name("body").map(|body| body.start_byte());
            let end = body.filter(|&body| body >= node.end_byte()).unwrap_or(statement.end_byte());
            broken.push(Span::new(statement.start_byte(), end));
        } else {
            let faulty = node.children(&mut cursor).filter(Node::has_error);
            pending.extend(faulty.map(|c| (c, if holds_statements(node) { c } else { statement })));
        }
    }
    broken.sort_unstable();
    broken.dedup();
    broken
}
