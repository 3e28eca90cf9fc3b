//! The last look at a run's edits, whatever made them: no file may parse worse than it did.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::lang::LANGUAGES;
use crate::report::{Report, Rewrite, rewrite};
use crate::text::SourceFile;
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
    let after = Arc::new(SourceFile { path: before.path.clone(), bytes: after.bytes });
    let errors = syntax_errors(&after);
    (errors > 0 && errors > syntax_errors(&before)).then(|| before.path.clone())
}

/// None are counted in a file that has no grammar, such as reStructuredText.
fn syntax_errors(file: &Arc<SourceFile>) -> usize {
    let is = |name| file.path.extension().is_some_and(|it| it.eq_ignore_ascii_case(name));
    if ["yaml", "yml", "json"].into_iter().any(is) {
        return usize::from(Document::parse(&file.bytes).is_err());
    }
    let language = LANGUAGES.iter().find(|language| language.reads(&file.path));
    language.map_or(0, |language| language.syntax_errors(file))
}
