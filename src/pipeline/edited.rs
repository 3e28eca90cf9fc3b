//! The edited program, and where a comment on it goes in the files as they were read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analyze::{Program, Unit};
use crate::ir::Module;
use crate::report::{Report, Rewrite};
use crate::text::{Edit, SourceFile, indentation, line_ending, line_start};

/// The changes to name at each place, in the file as it was read.
pub(super) type Comments<'a> = BTreeMap<(&'a Path, Place), BTreeSet<String>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    offset: usize,
    /// It is the start of a line, and the comment gets a line of its own there.
    is_above: bool,
}

pub(super) fn add_comments(
    program: &Program,
    report: &mut Report,
    words: &str,
    comments: Comments,
) {
    let mut owners = Vec::new();
    for (index, fix) in report.fixes.iter().enumerate() {
        owners.extend(fix.edits.iter().map(|(file, edit)| (file.clone(), edit.span.start, index)));
    }
    owners.sort_by(|a, b| (&a.0.path, a.1).cmp(&(&b.0.path, b.1)));
    let files: FxHashMap<&Path, _> =
        program.units.iter().map(|unit| (&*unit.module.file.path, &unit.module.file)).collect();
    let opener = program.language.traits().line_comment;
    for ((path, Place { offset, is_above }), names) in comments {
        // The comment lands with the last edit before it.
        let before = owners
            .partition_point(|(file, start, _)| (file.path.as_path(), *start) <= (path, offset));
        let mut comment = format!("{opener} {words} {}", Vec::from_iter(names).join(", "));
        if is_above {
            let source = &files[path].bytes;
            comment = format!(
                "{}{}{}",
                indentation(source, offset),
                comment.trim_start(),
                line_ending(source, offset)
            );
        }
        let edit = (files[path].clone(), Edit::insert(offset, comment.as_str()));
        report.fixes[owners[before.saturating_sub(1)].2].edits.push(edit);
    }
}

pub(super) struct Rewrites<'a>(FxHashMap<&'a Path, &'a Rewrite>);

impl<'a> Rewrites<'a> {
    pub(super) fn new(all: &'a [Rewrite]) -> Self {
        Self(all.iter().map(|done| (&*done.before.path, done)).collect())
    }

    /// The program as it would be. `Err` is a file that would no longer parse.
    pub(super) fn apply<'p>(&self, program: &Program<'p>) -> Result<Program<'p>, &'a Path> {
        let mut units = Vec::new();
        for unit in &program.units {
            let Some((&path, done)) = self.0.get_key_value(&*unit.module.file.path) else {
                units.push(unit.clone());
                continue;
            };
            let file = Arc::new(SourceFile { path: path.into(), bytes: done.after.bytes.clone() });
            match program.language.lower(&file, None) {
                Ok(module) if module.broken.len() <= unit.module.broken.len() => {
                    units.push(Unit { module: module.into(), ..unit.clone() });
                }
                _ => return Err(path),
            }
        }
        Ok(Program { units, ..*program })
    }

    /// Where a comment on the line that ends at `point` goes in the file as it was read. No edit
    /// can land inside the text of another, so it may have to stand above.
    pub(super) fn place(&self, after: &Module, point: usize) -> Option<Place> {
        let path = &*after.file.path;
        let kept = |new: usize| {
            Some(self.old_offset(path, new)).filter(|&old| self.new_offset(path, old) == new)
        };
        let start = Some(line_start(&after.file.bytes, point))
            .filter(|&at| !after.is_in_multiline_string(at));
        let above = || Some(Place { offset: kept(start?)?, is_above: true });
        kept(point).map(|offset| Place { offset, is_above: false }).or_else(above)
    }

    pub(super) fn new_offset(&self, path: &Path, offset: usize) -> usize {
        self.0.get(path).map_or(offset, |done| done.after.new_offset(offset))
    }

    pub(super) fn old_offset(&self, path: &Path, offset: usize) -> usize {
        self.0.get(path).map_or(offset, |done| done.after.old_offset(offset))
    }
}
