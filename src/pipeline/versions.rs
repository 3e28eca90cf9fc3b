//! Languages whose import paths hold the SDK's major version. The imports move, and a file that
//! has the new ones is not taken to be written for the old SDK.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::analyze::{Flow, Program};
use crate::report::{Evidence, Finding, Fix};
use crate::rewrite::{self, Findings};

/// Adds the moves of the old imports, and the sites behind the new ones, to what was found.
/// `None` if the program is past its budget.
pub fn complete(program: &Program, findings: &mut Findings) -> Option<()> {
    let (language, migration) = (program.language, program.migration);
    let (mut imports_new, report) = (false, &mut findings.report);
    for unit in program.units.iter().filter(|_| language.traits().versions_in_imports) {
        report.fixes.extend(language.moved_imports(&unit.module.file, migration));
        let specifiers = unit.module.imports().iter().filter_map(|&id| unit.module.specifier(id));
        for specifier in specifiers {
            let leads_to = |version| language.sdk_module(version, specifier).is_some();
            imports_new |= leads_to(migration.new_package()) && !leads_to(migration.old_package());
        }
    }
    if !imports_new {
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
    let fixes = behind.report.fixes.iter().filter(|fix: &&Fix| fix.sites.iter().any(is_old));
    let known = report.fixes.len();
    report.fixes.extend(fixes.cloned());
    report.manual.extend(behind.report.manual.iter().filter(|site| is_old(site)).cloned());
    if report.fixes.len() > known {
        findings.relied_on.extend(&behind.relied_on);
        findings.may_erase_evidence |= behind.may_erase_evidence;
    }
    Some(())
}
