//! Deciding which fixes stand: not those that the user silenced, that reach outside the given
//! paths, or that collide.

use std::path::Path;

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::migrate::Run;
use crate::analyze::Program;
use crate::project::{Exclusions, Fence, Runtime, Tree};
use crate::report::{Finding, Fix, Report, rewrite};
use crate::text::{line_end, line_start};

const IGNORE: &[u8] = b"sdkshift: ignore";
const IMPORTED: &str = "The program imports this file, which lies outside this run's paths or the \
    pin's project. Migrate it with --from and --to, or leave it out with --exclude.";

pub fn drop_ignored(report: &mut Report) {
    let reason = "It must change together with a site that is marked `sdkshift: ignore`.";
    report.withdraw(reason, |fix| fix.sites.iter().any(is_ignored));
    let ignored = report.manual.extract_if(.., |site| is_ignored(site));
    report.passed_over.extend(ignored.map(|site| site.left_because("A comment silences it.")));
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

/// Sites in other files are not this run's, unless its files import them and so break with them.
pub fn keep_within(program: &Program, report: &mut Report, may_write: &dyn Fn(&Path) -> bool) {
    report.withdraw(
        "The fix must also change a file outside the given paths. Run sdkshift on both.",
        |fix| fix.edits.iter().any(|(file, _)| !may_write(&file.path)),
    );
    report.passed_over.retain(|site| may_write(&site.file.path));
    let outside: Vec<_> = report.manual.extract_if(.., |it| !may_write(&it.file.path)).collect();
    if outside.is_empty() {
        return;
    }
    let imported = imported_files(program, may_write);
    for site in outside {
        if imported.contains(&*site.file.path) {
            report.manual.push(site.left_because(IMPORTED));
        } else {
            let note = "Code outside this run's paths, which shares files with them, has sites \
                        too. Run sdkshift there as well.";
            report.notes.push(note.into());
        }
    }
}

fn imported_files<'a>(program: &'a Program, is_own: &dyn Fn(&Path) -> bool) -> FxHashSet<&'a Path> {
    let units: FxHashMap<&Path, _> =
        program.units.iter().map(|unit| (&*unit.module.file.path, unit)).collect();
    let mut pending: Vec<&Path> = units.keys().copied().filter(|path| is_own(path)).collect();
    let mut reached = FxHashSet::default();
    while let Some(path) = pending.pop() {
        if reached.insert(path) {
            let links = units.get(path).into_iter().flat_map(|unit| unit.links.values());
            pending.extend(links.map(|link| link.as_path()));
        }
    }
    reached
}

/// Applies what the tree knows of each file to the findings of one migration.
pub fn keep_in_scope(run: &Run, exclusions: &Exclusions, report: &mut Report) {
    // Node gives a package that pins the SDK a copy of its own, whoever imports it.
    let has_own_sdk = |path: &Path| {
        let is_pinned = |it: &Path| path.starts_with(it) && it.join("package.json").exists();
        let inside = |it: &Path| !run.scope.included.iter().any(|own| own.starts_with(it));
        run.scope.runtime == Some(Runtime::Node)
            && run.scope.excluded.iter().any(|it| inside(it) && is_pinned(it))
    };
    report.manual.retain(|site| {
        let path = &site.file.path;
        site.message != IMPORTED || !exclusions.covers(path) && !has_own_sdk(path)
    });
    report.withdraw(
        "A link leads to this file from the pin's project, and others may use it with the old \
         SDK. Migrate it with --from and --to.",
        |fix| fix.edits.iter().any(|(file, _)| !run.scope.contains(&file.path)),
    );
}

pub fn keep_fences(tree: &Tree, report: &mut Report) {
    for (fence, reason) in [
        (Fence::Linked, "a file that a symbolic link leads to, outside the given paths"),
        (Fence::OtherRepository, "a submodule or another repository, whose commits are its own"),
        (Fence::Ignored, "a file that git ignores and the program imports"),
    ] {
        let is_fenced = |path: &Path| tree.fence(path).is_some_and(|(_, found)| *found == fence);
        let reason = format!("The fix changes {reason}. To have it written, name that as a path.");
        report.withdraw(&reason, |fix| fix.edits.iter().any(|(file, _)| is_fenced(&file.path)));
    }
}

/// Of two projects that were bumped together, one may import the other.
pub fn drop_repeated(report: &mut Report) {
    if report.manual.iter().all(|site| site.message != IMPORTED) {
        return;
    }
    let key = |site: &Finding| (site.file.path.clone(), site.span, site.change.clone());
    let own = report.manual.iter().filter(|site| site.message != IMPORTED);
    let own = own.chain(report.fixes.iter().flat_map(|fix| &fix.sites));
    let own: FxHashSet<_> = own.map(key).collect();
    report.manual.retain(|site| site.message != IMPORTED || !own.contains(&key(site)));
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
