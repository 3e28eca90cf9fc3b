//! Languages whose import paths hold the SDK's major version. The imports move, and a file that
//! has the new ones is not taken to be written for the old SDK.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::select::ImportGraph;
use super::settle;
use crate::analyze::{Flow, Program};
use crate::lang::Language;
use crate::report::{Certainty, Evidence, Finding, Fix};
use crate::rewrite::{self, Findings};
use crate::text::{line_end, line_start};

const MAY_BE_MIGRATED: &str = "Its import has moved since the base, and this line has not changed. \
    Check that the code around it is written for the new SDK.";

/// Adds the moves of the old imports, and the sites behind the new ones, to what was found.
/// `None` if the program is past its budget.
pub fn complete(program: &Program, findings: &mut Findings) -> Option<()> {
    let (language, migration) = (program.language, program.migration);
    if !language.traits().versions_in_imports {
        return Some(());
    }
    // A move of an import shows that it was made.
    findings.may_erase_evidence &= !findings.report.fixes.is_empty();
    let report = &mut findings.report;
    for fix in
        program.units.iter().filter_map(|it| language.moved_imports(&it.module.file, migration))
    {
        report.fixes.push(fix);
        // Behind the new imports, any manual site may go unseen.
        findings.edited_inputs.insert(String::new());
    }
    if !imported(program)[1] {
        return Some(());
    }
    let units = program.units.clone();
    let on_new = Program { units, imported: migration.new_package(), ..*program };
    let behind = rewrite::find(Flow::solve(&on_new)?);

    // A bot may have moved the imports and nothing else. A value of the old shape shows that.
    let shows_age = |site: &&Finding| {
        site.evidence == Evidence::Old
            && matches!(site.kind, "single-to-list" | "list-to-single" | "converted")
    };
    let sites = behind.report.fixes.iter().flat_map(|fix| &fix.sites);
    let old_files: FxHashSet<&Path> =
        sites.filter(shows_age).map(|site| &*site.file.path).collect();
    let is_old =
        |site: &Finding| site.evidence == Evidence::Old || old_files.contains(&*site.file.path);
    let history = History::of(program);
    let known = report.fixes.len();
    for fix in &behind.report.fixes {
        let untouched = || fix.sites.iter().filter(|site| history.is_untouched(site));
        if fix.sites.iter().any(is_old) || (history.only_imports_moved && untouched().count() > 0) {
            report.fixes.push(fix.clone());
        } else {
            let doubted = untouched().map(|site| site.clone().left_because(MAY_BE_MIGRATED));
            report.manual.extend(doubted.map(|it| Finding { certainty: Certainty::Unseen, ..it }));
        }
    }
    let manual = behind.report.manual.iter();
    report.manual.extend(manual.filter(|it| is_old(it) || history.is_untouched(it)).cloned());
    if report.fixes.len() > known {
        findings.relied_on.extend(&behind.relied_on);
        findings.edited_inputs.extend(behind.edited_inputs);
        findings.may_erase_evidence |= behind.may_erase_evidence;
    }
    Some(())
}

/// Whether the program imports the old version, and whether the new one under another path.
pub fn imported(program: &Program) -> [bool; 2] {
    let (language, migration, mut found) = (program.language, program.migration, [false; 2]);
    for module in program.units.iter().map(|unit| &unit.module) {
        for specifier in module.imports().iter().filter_map(|&id| module.specifier(id)) {
            let leads_to = |version| language.sdk_module(version, specifier).is_some();
            let is_old = leads_to(migration.old_package());
            found[0] |= is_old;
            found[1] |= !is_old && leads_to(migration.new_package());
        }
    }
    found
}

/// The moves of the imports in the files that no analysis has reached.
pub fn outside_programs(
    language: &dyn Language,
    graph: &ImportGraph,
    done: &[Findings],
) -> Findings {
    let reports = || done.iter().map(|findings| &findings.report);
    let fixed = reports().flat_map(|report| &report.fixes).flat_map(|fix| &fix.sites);
    let left = reports().flat_map(|report| report.manual.iter().chain(&report.passed_over));
    let known: FxHashSet<_> = fixed.chain(left).map(Finding::place).collect();
    let moves = graph.files.iter().filter_map(|file| file.moved_imports.clone());
    let moves = moves.filter(|fix| !known.contains(&fix.sites[0].place()));
    let mut findings = Findings::default();
    findings.report.fixes.extend(moves.map(|fix| Fix { tidy: language.tidy(), ..fix }));
    settle::drop_ignored(&mut findings.report);
    findings
}

/// What the base shows of the files that have gone from the old imports to the new.
struct History<'a> {
    /// The lines of code that each of those had.
    lines: FxHashMap<&'a Path, FxHashSet<Vec<u8>>>,
    /// No code in the program has changed, so none of it can have been migrated.
    only_imports_moved: bool,
}

impl<'a> History<'a> {
    fn of(program: &'a Program) -> Self {
        let (language, migration) = (program.language, program.migration);
        let mut history = Self { lines: FxHashMap::default(), only_imports_moved: true };
        for unit in &program.units {
            let (Some(earlier), file) = (&unit.earlier, &unit.module.file) else { continue };
            let imported = language.specifiers(earlier);
            let leads_to =
                |version| imported.iter().any(|it| language.sdk_module(version, it).is_some());
            let code = code_lines(earlier, &imported);
            history.only_imports_moved &=
                code == code_lines(&file.bytes, &language.specifiers(&file.bytes));
            if leads_to(migration.old_package()) && !leads_to(migration.new_package()) {
                history.lines.insert(&file.path, code.into_iter().collect());
            }
        }
        history
    }

    fn is_untouched(&self, site: &Finding) -> bool {
        let Some(earlier) = self.lines.get(&*site.file.path) else { return false };
        let (source, span) = (&site.file.bytes, site.span);
        let text = &source[line_start(source, span.start)..line_end(source, span.end)];
        code_lines(text, &[]).iter().all(|line| earlier.contains(line))
    }
}

/// The lines that are no imports, without the white space that a formatter may change.
fn code_lines(source: &[u8], imported: &[String]) -> Vec<Vec<u8>> {
    let is_import = |line: &[u8]| {
        let quoted = line.split(|&byte| byte == b'"').nth(1);
        imported.iter().any(|path| Some(path.as_bytes()) == quoted)
    };
    let lines = source.split(|&byte| byte == b'\n').filter(|line| !is_import(line));
    let lines = lines.map(|line| line.iter().copied().filter(|it| !it.is_ascii_whitespace()));
    lines.map(Vec::from_iter).filter(|line| !line.is_empty()).collect()
}
