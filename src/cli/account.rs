//! `--verbose`: what became of each file, and why each site was fixed, left or passed over.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use crate::output::printable;
use crate::report::{Evidence, Finding, Report, Standing};
use crate::text::LineIndex;

pub fn print(report: &Report, working_directory: &Path, out: &mut dyn Write) -> io::Result<()> {
    let mut sites: BTreeMap<&Path, Vec<(&Finding, &str)>> = BTreeMap::new();
    let fixed = report.fixes.iter().flat_map(|fix| &fix.sites).map(|site| (site, "edit"));
    let manual = report.manual.iter().map(|site| (site, "manual"));
    let passed = report.passed_over.iter().map(|site| (site, "passed over"));
    for (site, fate) in fixed.chain(manual).chain(passed) {
        sites.entry(&site.file.path).or_default().push((site, fate));
    }
    let mut reasons: BTreeMap<(&Path, Standing), Vec<&str>> = BTreeMap::new();
    for file in &report.account {
        reasons.entry((&file.path, file.standing)).or_default().push(&file.why);
    }
    for file in &report.skipped {
        reasons.entry((&file.path, Standing::NeedsPerson)).or_default().push(&file.reason);
    }

    for (path, standing) in report.standings() {
        let name = path.strip_prefix(working_directory).unwrap_or(path).to_string_lossy();
        let word = match standing {
            Standing::LeftOut => "left out",
            Standing::Clean => "clean",
            Standing::Migrated => "migrated",
            Standing::NeedsPerson => "needs a person",
        };
        writeln!(out, "{}: {word}", printable(&name))?;
        let mut sites = sites.remove(path).unwrap_or_default();
        let mut reasons = reasons.remove(&(path, standing)).unwrap_or_default();
        reasons.dedup();
        // That nothing in it is old is not true of a file whose sites were passed over.
        for reason in reasons.iter().filter(|_| standing != Standing::Clean || sites.is_empty()) {
            writeln!(out, "  {}", printable(reason))?;
        }
        let Some(&(first, _)) = sites.first() else { continue };
        let lines = LineIndex::new(&first.file.bytes);
        sites.sort_by_key(|(site, _)| site.span);
        for (site, fate) in sites {
            let evidence = match site.evidence {
                Evidence::Old => "The code shows the old form.",
                Evidence::Assumed => "The code does not show that it is migrated.",
            };
            let (line, change) = (lines.line(site.span.start), printable(&site.change));
            writeln!(out, "  {line}: {fate}: {change}. {evidence} {}", printable(&site.message))?;
        }
    }
    writeln!(out)
}
