//! Parsing only the top-level statements that can matter, for a file that stands alone.
//!
//! An excerpt holds the imports, the statements that spell an affected word, and every statement
//! that mentions a name which those bind. All else is unknown from inside it, and it is used only
//! if the analysis finds that no site depends on anything unknown.

use std::sync::Arc;

use aho_corasick::AhoCorasick;
use memchr::memmem;

use super::signs::{is_name_byte, is_whole_word};
use crate::ir::{Expr, ExprId, Module};
use crate::lang::Language;
use crate::text::{SourceFile, Span};

/// Each round parses again, so an excerpt that keeps growing is not worth it.
const MAX_ROUNDS: usize = 3;
/// Nor is one whose names take longer to look for than the rest takes to parse.
const MAX_NAMES: usize = 64;

pub struct Excerpt {
    pub module: Arc<Module>,
    statements: Vec<Span>,
    /// For each statement, whether all that use its names are in the excerpt too.
    affected: Vec<bool>,
}

impl Excerpt {
    /// An edit to an import, say, would need to know what the rest of the file uses.
    pub fn may_edit(&self, span: Span) -> bool {
        let index = self.statements.partition_point(|statement| statement.end <= span.start);
        self.statements.get(index).is_some_and(|statement| {
            self.affected[index] && statement.start < span.start && span.end < statement.end
        })
    }
}

/// `None` if the whole file should be lowered.
pub fn lower(
    language: &dyn Language,
    file: &Arc<SourceFile>,
    words: &AhoCorasick,
) -> Option<Excerpt> {
    let source = &file.bytes[..];
    let statements = language.statements(file)?;
    let index_of = |offset: usize| statements.partition_point(|statement| statement.end <= offset);
    let mut affected = vec![false; statements.len()];
    words.find_iter(source).for_each(|found| affected[index_of(found.start())] = true);
    let mut kept = affected.clone();
    for keyword in ["import", "require("] {
        let is_word = |&at: &usize| {
            !source[..at].last().is_some_and(|&byte| is_name_byte(byte) || byte == b'.')
        };
        memmem::find_iter(source, keyword).filter(is_word).for_each(|at| kept[index_of(at)] = true);
    }
    // Guessing the names first saves most files a second round.
    let guessed = (0..statements.len()).filter(|&index| affected[index]);
    let mut names: Vec<Vec<u8>> =
        guessed.filter_map(|index| assigned_name(statements[index].of(source))).collect();
    let mut module = None;
    for _ in 0..=MAX_ROUNDS {
        if names.len() > MAX_NAMES {
            return None;
        }
        let mut has_grown = false;
        for name in &names {
            for index in mentions(source, name).map(index_of) {
                has_grown |= !std::mem::replace(&mut affected[index], true);
                kept[index] = true;
            }
        }
        if module.is_some() && !has_grown {
            return module.map(|module| Excerpt { module: Arc::new(module), statements, affected });
        }
        let spans: Vec<Span> = statements
            .iter()
            .zip(&kept)
            .filter(|(_, kept)| **kept)
            .map(|(span, _)| *span)
            .collect();
        if spans.is_empty() || spans.len() == statements.len() {
            return None;
        }
        let lowered =
            language.lower(file, Some(&spans)).ok().filter(|module| module.broken.is_empty())?;
        let bound = lowered
            .ids()
            .filter(|&id| affected[index_of(lowered.span(id).start).min(kept.len() - 1)]);
        names = bound
            .filter_map(|id| top_level_name(&lowered, id, words))
            .map(|name| name.into())
            .collect();
        module = Some(lowered);
    }
    None
}

/// The name that a `Bind` gives at the top level, unless it only imports something unaffected.
fn top_level_name<'a>(module: &'a Module, id: ExprId, words: &AhoCorasick) -> Option<&'a str> {
    let Expr::Bind { name, value, declares: None | Some(Module::TOP), .. } = module.expr(id) else {
        return None;
    };
    let is_plain_import =
        module.specifier(*value).is_some() && !words.is_match(module.text(*value));
    (!name.is_empty() && !is_plain_import).then_some(name)
}

/// The variable of a Python loop, or the word before a statement's first `=` if no bracket
/// comes first.
fn assigned_name(statement: &[u8]) -> Option<Vec<u8>> {
    if let Some(rest) = statement.strip_prefix(b"for ") {
        return rest
            .split(|&byte| !is_name_byte(byte))
            .next()
            .filter(|name| !name.is_empty())
            .map(Into::into);
    }
    let end = statement.iter().position(|byte| matches!(byte, b'=' | b'(' | b'{' | b'\n'))?;
    let name = statement[..end].trim_ascii_end().rsplit(|&byte| !is_name_byte(byte)).next()?;
    (statement[end] == b'=' && !name.is_empty()).then(|| name.into())
}

fn mentions<'a>(source: &'a [u8], name: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(source, name).filter(move |&at| is_whole_word(source, at, at + name.len()))
}
