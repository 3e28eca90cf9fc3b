//! Analysing the result again, in memory. Some edits erase their own evidence: once `a[0]` has
//! become `a`, it looks like a whole list that is yet to be adapted. Only there a comment is left.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::settle;
use crate::analyze::{Program, Unit};
use crate::report::{Finding, Report, Rewrite, rewrite};
use crate::rewrite::{MIGRATED, find};
use crate::text::{Edit, SourceFile, Span, line_start};

const SHARES_LINE: &str =
    "It shares a line with a site that needs a person. Deal with that, then run sdkshift again.";
const NO_COMMENTS: &str =
    "Once edited it would look unmigrated, and JSON has no comment to mark it. Change it by hand.";

pub fn mark_what_looks_unmigrated(
    program: &Program,
    report: &mut Report,
    may_write: impl Fn(&Path) -> bool,
) {
    let rewrites = rewrite(&report.fixes).expect("overlaps are settled");
    let rewrites: FxHashMap<&Path, &Rewrite> =
        rewrites.iter().map(|done| (done.before.path.as_path(), done)).collect();
    let mut units = Vec::new();
    for unit in &program.units {
        let path = &unit.module.file.path;
        let Some(done) = rewrites.get(path.as_path()) else {
            units.push(unit.clone());
            continue;
        };
        let file = Arc::new(SourceFile { path: path.clone(), bytes: done.after.bytes.clone() });
        match program
            .language
            .lower(&file, None)
            .ok()
            .filter(|module| module.broken.len() <= unit.module.broken.len())
        {
            Some(module) => units.push(Unit { module: module.into(), ..unit.clone() }),
            None => {
                let reason = "The edits to this file would not parse, which is a bug in sdkshift. Change it by hand.";
                settle::withdraw(report, reason, |fix| {
                    fix.edits.iter().any(|(file, _)| file.path == *path)
                });
                return mark_what_looks_unmigrated(program, report, may_write);
            }
        }
    }
    let after = Program { units, ..*program };
    let Some(mut again) = find(&after).map(|findings| findings.report) else { return };
    settle::drop_ignored(&mut again);

    let moved = |site: &Finding| {
        rewrites
            .get(site.file.path.as_path())
            .map_or(site.span.start, |done| done.after.new_offset(site.span.start))
    };
    let mut reported: FxHashMap<&Path, Vec<(usize, &str)>> = FxHashMap::default();
    report.manual.iter().for_each(|site| {
        reported.entry(&site.file.path).or_default().push((moved(site), &site.change))
    });
    let modules: FxHashMap<&Path, _> =
        after.units.iter().map(|unit| (unit.module.file.path.as_path(), &unit.module)).collect();
    let (mut marks, mut crowded) = (FxHashSet::default(), Vec::new());
    let fixable = again.fixes.iter().flat_map(|fix| &fix.sites).map(|site| (site, true));
    let sites = fixable.chain(again.manual.iter().map(|site| (site, false)));
    for (site, is_fixable) in sites.filter(|(site, _)| may_write(&site.file.path)) {
        let (path, source) = (site.file.path.as_path(), &site.file.bytes);
        let (covered, point) = modules[path].comment_place(site.span.start);
        let line = line_start(source, covered.start)..=covered.end;
        let was_reported =
            |(offset, change): &(usize, &str)| line.contains(offset) && *change == site.change;
        if is_fixable || !reported.get(path).is_some_and(|known| known.iter().any(was_reported)) {
            let shares_line = reported
                .get(path)
                .is_some_and(|known| known.iter().any(|(offset, _)| line.contains(offset)));
            let old =
                |offset| rewrites.get(path).map_or(offset, |done| done.after.old_offset(offset));
            let whole = Span::new(old(*line.start()), old(covered.end));
            match point {
                Some(point) if !shares_line => marks.extend([(path, old(point))]),
                Some(_) => crowded.push((path, whole, SHARES_LINE)),
                None => crowded.push((path, whole, NO_COMMENTS)),
            }
        }
    }
    // A marker would also hide what is still to do on its line.
    let fixes = report.fixes.len();
    for (path, line, reason) in crowded {
        let is_there =
            |site: &Finding| site.file.path == path && line.contains(Span::at(site.span.start));
        settle::withdraw(report, reason, |fix| fix.sites.iter().any(is_there));
    }
    if report.fixes.len() < fixes {
        return mark_what_looks_unmigrated(program, report, may_write);
    }
    let mut marks = Vec::from_iter(marks);
    marks.sort_unstable();
    let comment = format!("{} {MIGRATED}", program.language.traits().line_comment);
    let mut owners: Vec<_> = report
        .fixes
        .iter()
        .enumerate()
        .flat_map(|(index, fix)| {
            fix.edits.iter().map(move |(file, edit)| (file.clone(), edit.span.start, index))
        })
        .collect();
    owners.sort_by(|a, b| (&a.0.path, a.1).cmp(&(&b.0.path, b.1)));
    for (path, offset) in marks {
        // The marker lands with the last edit before it.
        let before = owners
            .partition_point(|(file, start, _)| (file.path.as_path(), *start) <= (path, offset));
        let file = &program
            .units
            .iter()
            .find(|unit| unit.module.file.path == path)
            .expect("a site is in a unit")
            .module
            .file;
        report.fixes[owners[before.saturating_sub(1)].2]
            .edits
            .push((file.clone(), Edit::insert(offset, comment.as_str())));
    }
    settle::separate_overlaps(report);
}
