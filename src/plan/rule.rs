//! A user's own tree-sitter rule, as plain data from a plan's `[[rule]]` table.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    pub language: String,
    /// `get_ref` gives the text.
    pub query: Spanned<String>,
    /// A template over the query's captures. Without one, the rule only reports.
    pub replace: Option<String>,
    /// An import that a rewritten file must have.
    pub import: Option<String>,
    pub message: Option<String>,
    /// The plan that holds this rule.
    #[serde(skip)]
    pub origin: PathBuf,
    /// The line of the plan, from 1, on which the query's text starts.
    #[serde(skip)]
    pub query_line: usize,
}

impl Rule {
    /// Records where in the plan's `text` this rule stands.
    pub(super) fn locate(&mut self, text: &str, origin: &Path) {
        let (before, written) = text.split_at(self.query.span().start);
        // TOML drops a line break that directly follows the opening quotes.
        let starts_below = ["'''", "\"\"\""]
            .iter()
            .filter_map(|quotes| written.strip_prefix(quotes))
            .any(|rest| rest.starts_with(['\r', '\n']));
        self.query_line = before.matches('\n').count() + 1 + usize::from(starts_below);
        self.origin = origin.to_owned();
    }
}
