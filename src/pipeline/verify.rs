//! Analysing the result again, in memory. Some edits erase their own evidence: once `a[0]` has
//! become `a`, it looks like a whole list that is yet to be adapted. Only there a marker is left.
//! Others erase the evidence of a manual site, and there a `todo` is left.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::edited::{Comments, Rewrites, add_comments};
use super::markers::{self, MIGRATED, Markers};
use super::migrate::Run;
use super::select::ImportGraph;
use super::{reparse, settle, todo, versions};
use crate::analyze::{Flow, Program};
use crate::report::{Certainty, Finding, Report, rewrite};
use crate::rewrite::{Findings, find};
use crate::text::{Span, line_start};

const SHARES_LINE: &str =
    "It shares a line with a site that needs a person. Deal with that, then run sdkshift again.";
const WOULD_HIDE: &str =
    "It would hide a site that needs a person. Deal with that, then run sdkshift again.";
const UNCHECKED: &str = "The edited program is too large or tangled to check. Change this by hand.";
const NO_COMMENTS: &str =
    "Once edited it would look unmigrated, and no comment can mark it here. Change it by hand.";

/// Turns what was found in one program into fixes that may be written, and sites that are left.
/// `None` if the program is past its budget.
pub fn finish(
    run: &Run,
    graph: &ImportGraph,
    program: &Program,
    findings: &mut Findings,
) -> Option<()> {
    let may_write = &|path: &Path| run.may_write(path);
    versions::complete(program, findings)?;
    let report = &mut findings.report;
    markers::drop_marked(program, report);
    settle::drop_ignored(report);
    settle::keep_within(program, report, may_write);
    settle::separate_overlaps(report);
    let may_be_hidden = |site| may_be_hidden(site, &findings.edited_inputs);
    let is_unsure = findings.may_erase_evidence || report.manual.iter().any(may_be_hidden);
    if !report.fixes.is_empty() && (is_unsure || run.parse_everything) {
        let narrowed =
            (!run.parse_everything).then(|| around_sites(graph, program, report)).flatten();
        let program = narrowed.as_ref().unwrap_or(program);
        // A round that withdraws a fix changes the result, which is then looked at anew.
        while !report.fixes.is_empty() && !mark(program, report, may_write) {}
    }
    report.fixes.iter_mut().for_each(|fix| fix.tidy = program.language.tidy());
    Some(())
}

/// Whether edits that show that they were made can still hide a manual site. It may rest on a
/// sibling of its own resource, or on no more than a name that the program spells.
fn may_be_hidden(site: &Finding, edited_inputs: &BTreeSet<String>) -> bool {
    fn start(subject: &str) -> &str {
        subject.split('.').next().unwrap_or_default()
    }
    let own = start(site.subject());
    let is_near = |other: &str| other.starts_with(own) || own.starts_with(other);
    site.certainty == Certainty::Unseen || edited_inputs.iter().map(|it| start(it)).any(is_near)
}

/// The part of a program that can run together with its sites, if that is enough to find them.
fn around_sites<'p>(
    graph: &ImportGraph,
    program: &Program<'p>,
    report: &Report,
) -> Option<Program<'p>> {
    if report.manual.iter().any(|site| site.certainty == Certainty::Unseen) {
        return None;
    }
    let sites = report.fixes.iter().flat_map(|fix| &fix.sites).chain(&report.manual);
    let edited = report.fixes.iter().flat_map(|fix| &fix.edits).map(|(file, _)| file);
    let files = graph.run_with(sites.map(|site| &site.file).chain(edited).map(|file| &*file.path));
    let units = program.units.iter().filter(|unit| files.contains(&*unit.module.file.path));
    Some(Program { units: units.cloned().collect(), ..*program })
}

fn analyse(program: &Program) -> Option<Findings> {
    let mut findings = match versions::imported(program) {
        [false, true] => Findings::default(),
        _ => find(Flow::solve(program)?),
    };
    versions::complete(program, &mut findings)?;
    Some(findings)
}

/// Whether every fix stands.
fn mark(program: &Program, report: &mut Report, may_write: &dyn Fn(&Path) -> bool) -> bool {
    let rewrites = rewrite(&report.fixes).expect("overlaps are settled");
    let rewrites = Rewrites::new(&rewrites);
    let after = match rewrites.apply(program) {
        Ok(after) => after,
        Err(path) => {
            report.withdraw(reparse::WOULD_NOT_PARSE, |fix| fix.touches(path));
            return false;
        }
    };
    let Some(Findings { report: mut again, .. }) = analyse(&after) else {
        report.withdraw(UNCHECKED, |_| true);
        return false;
    };
    markers::drop_marked(&after, &mut again);
    settle::drop_ignored(&mut again);

    let mut reported: FxHashMap<&Path, Vec<(usize, &str)>> = FxHashMap::default();
    for site in &report.manual {
        let offset = rewrites.new_offset(&site.file.path, site.span.start);
        reported.entry(&site.file.path).or_default().push((offset, site.last_name()));
    }
    let modules: FxHashMap<&Path, _> =
        after.units.iter().map(|unit| (unit.module.file.path.as_path(), &unit.module)).collect();
    let standing = Markers::of(&after);
    let (mut comments, mut unmarkable) = (Comments::new(), Vec::new());
    let fixable = again.fixes.iter().flat_map(|fix| &fix.sites).map(|site| (site, true));
    let sites = fixable.chain(again.manual.iter().map(|site| (site, false)));
    for (site, is_fixable) in sites.filter(|(site, _)| may_write(&site.file.path)) {
        let (path, name) = (site.file.path.as_path(), markers::name(site));
        let (covered, point) = modules[path].comment_place(site.span.start);
        let line = Span::new(line_start(&site.file.bytes, covered.start), covered.end);
        let mut known = reported.get(path).into_iter().flatten();
        let was_reported =
            known.any(|&(at, known)| line.contains(Span::at(at)) && known == site.last_name());
        let reason = match point.and_then(|point| rewrites.place(modules[path], point)) {
            _ if was_reported && !is_fixable => continue,
            // The marker would also hide what is still to do.
            _ if was_reported => SHARES_LINE.to_owned(),
            // Two names have swapped, say, and the bare marker may tell that they did already.
            _ if standing.is_bare_at(site) && site.kind != "list-to-single" => {
                markers::bare_marker_doubt(site)
            }
            Some(place) => {
                comments.entry((path, place)).or_default().insert(name);
                continue;
            }
            None => NO_COMMENTS.to_owned(),
        };
        let old = |offset| rewrites.old_offset(path, offset);
        unmarkable.push((path, Span::new(old(line.start), old(line.end)), reason));
    }
    let (mut todos, mut hidden_in_json) = (Comments::new(), Vec::new());
    for site in forgotten(report, &again).filter(|site| may_write(&site.file.path)) {
        let (&path, module) = modules.get_key_value(&*site.file.path).expect("a site is in a unit");
        let point = module.comment_place(rewrites.new_offset(path, site.span.start)).1;
        match point.and_then(|point| rewrites.place(module, point)) {
            Some(place) => {
                todos.entry((path, place)).or_default().insert(todo::text(site));
            }
            None => hidden_in_json.push(path),
        }
    }
    let fixes = report.fixes.len();
    report.withdraw(WOULD_HIDE, |fix| hidden_in_json.iter().any(|path| fix.touches(path)));
    for (path, line, reason) in unmarkable {
        let is_there =
            |site: &Finding| site.file.path == path && line.contains(Span::at(site.span.start));
        report.withdraw(&reason, |fix| fix.sites.iter().any(is_there));
    }
    if report.fixes.len() < fixes {
        return false;
    }
    add_comments(program, report, MIGRATED, comments);
    add_comments(program, report, todo::TODO, todos);
    settle::separate_overlaps(report);
    true
}

/// The manual sites that a later `check` would find no more.
fn forgotten<'a>(before: &'a Report, after: &Report) -> impl Iterator<Item = &'a Finding> {
    type Sites<'s> = BTreeMap<(&'s Path, &'s str), Vec<&'s Finding>>;
    fn by_name<'s>(sites: impl Iterator<Item = &'s Finding>) -> Sites<'s> {
        let mut grouped = Sites::new();
        for site in sites {
            grouped.entry((&site.file.path, site.last_name())).or_default().push(site);
        }
        grouped
    }
    let still = by_name(after.manual.iter().chain(after.fixes.iter().flat_map(|fix| &fix.sites)));
    let mut lost = Vec::new();
    for (key, mut sites) in by_name(before.manual.iter()) {
        // Where several sites share a name, those whose change is still reported are the kept ones.
        let mut kept = still.get(&key).cloned().unwrap_or_default();
        if kept.len() < sites.len() {
            sites.retain(|site| {
                let text = site.span.of(&site.file.bytes);
                let is_twin =
                    |it: &&Finding| it.change == site.change && it.span.of(&it.file.bytes) == text;
                kept.iter().position(is_twin).map(|at| kept.remove(at)).is_none()
            });
            lost.extend(sites);
        }
    }
    lost.into_iter()
}
