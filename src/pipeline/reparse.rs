//! The last look at a run's edits, whatever made them: no file may parse worse than it did.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::unread::reader;
use crate::report::{Report, Rewrite, rewrite};
use crate::text::{SourceFile, Span};
use crate::yaml::Document;

pub const WOULD_NOT_PARSE: &str = "The edits to this file would not parse. Change it by hand.";

pub fn withdraw_what_breaks_syntax(report: &mut Report) {
    // A fix may span files, so withdrawing it changes the others too.
    loop {
        let rewrites = rewrite(&report.fixes).expect("overlaps are settled");
        let broken = rewrites.into_par_iter().filter_map(path_if_broken);
        let broken: FxHashSet<PathBuf> = broken.collect();
        if broken.is_empty() {
            return;
        }
        report.withdraw(WOULD_NOT_PARSE, |fix| {
            fix.edits.iter().any(|(file, _)| broken.contains(&file.path))
        });
    }
}

fn path_if_broken(Rewrite { before, after }: Rewrite) -> Option<PathBuf> {
    let changed = after.changed(before.bytes.len());
    let after = Arc::new(SourceFile { path: before.path.clone(), bytes: after.bytes });
    let errors = syntax_errors(&edited_statements(&after, &changed).unwrap_or(after.clone()));
    (errors > 0 && syntax_errors(&after) > syntax_errors(&before)).then(|| before.path.clone())
}

/// The top-level statements that the changes touch, as a file, if a scan can tell them apart for certain.
fn edited_statements(after: &SourceFile, changed: &[Span]) -> Option<Arc<SourceFile>> {
    let language = reader(&after.path)?;
    let is_touched = |statement: &Span| {
        let next = changed.partition_point(|change| change.end < statement.start);
        changed.get(next).is_some_and(|change| change.start <= statement.end)
    };
    let touched = language.statements(after)?.into_iter().filter(is_touched);
    let bytes = touched.map(|span| span.of(&after.bytes)).collect::<Vec<_>>().concat();
    Some(Arc::new(SourceFile { path: after.path.clone(), bytes }))
}

/// None are counted in a file that has no grammar, such as reStructuredText.
fn syntax_errors(file: &Arc<SourceFile>) -> usize {
    let is = |name| file.path.extension().is_some_and(|it| it.eq_ignore_ascii_case(name));
    if ["yaml", "yml", "json"].into_iter().any(is) {
        return usize::from(Document::parse(&file.bytes).is_err());
    }
    reader(&file.path).map_or(0, |language| language.syntax_errors(file))
}
