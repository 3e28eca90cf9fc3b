//! Prints a report in each format, and writes its fixes to disk. Knows no language.

mod github;
mod json;
mod look;
mod markdown;
mod notes;
mod outcome;
mod patch;
mod sarif;
mod text;
mod work_list;
pub mod write;

use std::io::{self, Write};

pub use look::{Look, printable};
pub use outcome::{Outcome, Setting};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A unified diff for `git apply`
    Patch,
    /// Each change with what to do, and its sites in their lines of source
    Text,
    /// One object with edits, manual, skipped and notes
    Json,
    /// SARIF 2.1.0, with fixes
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// A pull request comment
    Markdown,
}

impl Format {
    pub fn print(self, outcome: &Outcome, look: Look, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Patch => patch::print(outcome, look, out),
            Self::Text => text::print(outcome, look, out),
            Self::Json => json::print(outcome, out),
            Self::Sarif => sarif::print(outcome, out),
            Self::Github => github::print(outcome, out),
            Self::Markdown => markdown::print(outcome, out),
        }
    }

    /// What goes to standard error beside this format.
    pub fn print_aside(self, outcome: &Outcome, look: Look, out: &mut dyn Write) -> io::Result<()> {
        if self == Self::Patch {
            text::print_remaining(outcome, look, out)?;
        }
        text::print_summary(outcome, look, out)
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
