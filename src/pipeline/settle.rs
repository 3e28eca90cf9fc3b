//! Deciding which fixes stand: not those that the user silenced, that reach outside the given
//! paths, or that collide.

use std::path::Path;

use memchr::memmem;

use crate::report::{Finding, Fix, Report, rewrite};
use crate::text::{line_end, line_start};

const IGNORE: &[u8] = b"sdkshift: ignore";

pub fn drop_ignored(report: &mut Report) {
    report.fixes.retain(|fix| !fix.sites.iter().all(is_ignored));
    report.withdraw(
        "It must change together with a site that is marked `sdkshift: ignore`.",
        |fix| fix.sites.iter().any(is_ignored),
    );
    report.manual.retain(|site| !is_ignored(site));
}

/// A comment on the site's line, or alone on the line above.
fn is_ignored(site: &Finding) -> bool {
    let source = &site.file.bytes;
    let start = line_start(source, site.span.start);
    let code_before_mark = |line: &[u8]| {
        let before = &line[..memmem::find(line, IGNORE)?];
        let opener = [&b"//"[..], b"/*", b"#"]
            .iter()
            .filter_map(|opener| memmem::find(before, opener))
            .min()?;
        Some(!before[..opener].trim_ascii().is_empty())
    };
    // Minified code has lines too long to search once for each site.
    let near =
        |from: usize| &source[from..line_end(&source[..source.len().min(from + 4096)], from)];
    code_before_mark(near(start)).is_some()
        || (start > 0 && code_before_mark(near(line_start(source, start - 1))) == Some(false))
}

pub fn keep_within(report: &mut Report, may_write: impl Fn(&Path) -> bool) {
    let is_inside = |site: &Finding| may_write(&site.file.path);
    let sites = report.fixes.iter().flat_map(|fix| &fix.sites).chain(&report.manual);
    if sites.into_iter().any(|site| !is_inside(site)) {
        report.notes.push("Code outside this run's paths, which imports or is imported by them, has sites too. Run sdkshift there as well.".into());
    }
    let reaches_out = |fix: &Fix| fix.edits.iter().any(|(file, _)| !may_write(&file.path));
    report.withdraw(
        "The fix must also change a file outside the given paths. Run sdkshift on both.",
        reaches_out,
    );
    report.manual.retain(is_inside);
}

pub fn separate_overlaps(report: &mut Report) {
    while let Err((path, overlap)) = rewrite(&report.fixes) {
        let collides = |fix: &Fix| {
            fix.edits.iter().any(|(file, edit)| file.path == path && edit.span == overlap.0)
        };
        report.withdraw(
            "Its edit collides with another. Apply the others, then run sdkshift again.",
            collides,
        );
    }
}
