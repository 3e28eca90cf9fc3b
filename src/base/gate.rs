//! Git as evidence: a site that could be either old or migrated is migrated if its own expression
//! was changed since the base. This is what lets `check --base` pass once the work is done.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::expression::Revision;
use super::git::Repository;
use crate::error::Result;
use crate::report::{Evidence, Finding, Report};
use crate::text::LineIndex;

/// The merge base, to tell what has been edited since.
pub struct Baseline(pub(super) Repository);

impl Baseline {
    /// Drops the findings that are only assumed to be old and were edited, and lists them in a note.
    pub fn settle(&self, report: &mut Report) -> Result<()> {
        let is_assumed = |site: &Finding| site.evidence == Evidence::Assumed;
        let sites = report.fixes.iter().flat_map(|fix| &fix.sites).chain(&report.manual);
        let files = sites.filter(|site| is_assumed(site)).map(|site| site.file.clone());
        let files: BTreeMap<_, _> = files.map(|file| (file.path.clone(), file)).collect();
        let bases = self.0.read_base(|path| files.contains_key(path))?;
        let mut revisions: BTreeMap<&Path, (Revision, LineIndex)> = BTreeMap::new();
        for (path, base) in &bases {
            let now = &files[*path].bytes;
            revisions.insert(path, (Revision::new(path, base, now), LineIndex::new(now)));
        }
        let is_edited = |site: &Finding| {
            let revision = revisions.get(&*site.file.path).filter(|_| is_assumed(site));
            revision.is_some_and(|(revision, _)| revision.changes(site.span, site.last_name()))
        };

        // Such a fix cannot land in part, so its unedited sites are left to a person.
        report.withdraw(
            "A site that must change together with this one was edited since the base. Migrate \
             this one to match.",
            |fix| fix.sites.iter().all(is_assumed) && fix.sites.iter().any(is_edited),
        );
        let mut trusted = BTreeSet::new();
        for site in report.manual.extract_if(.., |site| is_edited(site)) {
            let (&path, (_, lines)) =
                revisions.get_key_value(&*site.file.path).expect("it is edited");
            trusted.insert((path, lines.line(site.span.start)));
            report.passed_over.push(site.left_because("Its expression was edited since the base."));
        }
        if !trusted.is_empty() {
            let place = |(path, line): &(&Path, usize)| format!("{}:{line}", self.0.name(path));
            let places: Vec<_> = trusted.iter().map(place).collect();
            report.notes.push(format!(
                "Taken on trust as migrated, because they were edited since the base: {}.",
                places.join(", ")
            ));
        }
        Ok(())
    }
}
