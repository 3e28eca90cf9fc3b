//! Holds each entry of a plan against both SDKs, and counts what the plans leave to derivation.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashSet;

use super::derive::version_in_name;
use super::file::PlanItem;
use super::stated::{ClaimTopic, StatedProperty};
use super::subject::{Facet, Subject, SubjectKind, Succession, names};
use super::{Basis, Change, Condition, Migration, Plan, Property, RecordId, Shift, built_in};
use crate::api::Name;
use crate::api::path::split;
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Audit {
    /// Each with its file and line.
    pub faults: Vec<String>,
    /// Sides that an entry does not name and does not fit, where it becomes a report.
    pub remarks: Vec<String>,
    /// See `Migration::examples`.
    pub examples: serde_json::Value,
    pub checked: usize,
    /// Entries whose `since` or `until` excludes these versions, or that name those in between.
    pub skipped: usize,
    /// For each kind of break, how many have a fix, reviewed advice, and neither.
    coverage: BTreeMap<&'static str, [usize; 3]>,
    uncovered: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Cover {
    Fix,
    Advice,
    Neither,
}

impl Migration {
    /// Checks `plans`, or else the built-in ones for these SDKs.
    pub fn audit(&self, plans: &[Plan]) -> Result<Audit> {
        let (planned, plans) = self.with_only(plans)?;
        let mut audit = Audit::default();
        for (index, plan) in plans.iter().enumerate() {
            let is_first = index == 0 || plan.interval() == plans[0].interval();
            for item in &plan.items {
                match planned.choosing_for(item) {
                    Some(chosen) => chosen.audit_item(item, is_first, &mut audit),
                    None if item.becomes.is_some() => audit.skipped += 1,
                    None => planned.audit_item(item, is_first, &mut audit),
                }
            }
        }
        audit.examples = planned.examples(&plans);
        planned.count_coverage(&self.with_only_derivation()?, &mut audit);
        match planned.unreadable().into_iter().next() {
            Some(error) => Err(error),
            None => Ok(audit),
        }
    }

    /// The same SDKs, with these plans in the place of the built-in ones and held to the same rules.
    fn with_only(&self, given: &[Plan]) -> Result<(Self, Vec<Plan>)> {
        let provider = &self.old_package().provider;
        let mut plans: Vec<_> =
            given.iter().filter(|plan| plan.provider() == Some(provider)).cloned().collect();
        if let Some(bump) = self.bump().filter(|_| given.is_empty()) {
            plans = built_in::for_bump(provider, bump)?;
        } else if plans.is_empty() && !given.is_empty() {
            return Err(Error::new(
                format!("no plan is for {provider}"),
                "Give --plan a plan whose `provider` is that.",
            ));
        }
        let mut migration = self.with_only_derivation()?;
        let plans: Vec<_> = plans.into_iter().map(|plan| migration.in_own_spelling(plan)).collect();
        migration.holds_every_plan_to_account = true;
        plans.iter().for_each(|plan| migration.add_built_in(plan));
        Ok((migration, plans))
    }

    fn with_only_derivation(&self) -> Result<Self> {
        let remedy = "Name them with --from and --to.";
        let sdks = self
            .sdks
            .as_ref()
            .ok_or_else(|| Error::new("a plan is checked against two SDKs", remedy))?;
        Self::without_plans(sdks.old.api.clone(), sdks.new.api.clone(), self.deprecations)
    }

    /// `is_first` says that its plan starts from the old SDK's major version.
    fn audit_item(&self, item: &PlanItem, is_first: bool, audit: &mut Audit) {
        let claim = &item.claims[item.claims.len() - 1];
        let path = item
            .path()
            .fold(item.subject().path.clone(), |path, name| format!("{path}.{}", name.camel));
        let say = |cause: &str| format!("{}: {path}: {cause}", item.place());
        match &item.source {
            None => audit.faults.push(say("it has no `source`")),
            Some(source) if !source.contains(['@', '/']) => {
                audit.faults.push(say(&format!("`{source}` is not in [sources]")));
            }
            Some(_) => {}
        }
        if !self.holds(claim) {
            audit.skipped += 1;
            return;
        }

        let inputs = self.sdks.as_ref().and_then(|s| s.old.fields(item.subject(), Facet::Input));
        for tested in item.chosen_when.iter().map(Condition::property) {
            if inputs.as_ref().is_some_and(|all| !all.iter().any(|f| names(tested, &f.name))) {
                audit.faults.push(say(&format!("the old SDK has no `{}` to test", tested.camel)));
            }
        }

        let sides = claim.facets.iter().filter_map(|&facet| match &claim.topic {
            ClaimTopic::Subject(_) => Some((facet, self.audit_subject(item.subject(), facet)?)),
            ClaimTopic::Property(stated) => {
                Some((facet, self.audit_property(item, stated, facet)?))
            }
        });
        let mut sides: Vec<_> = sides.collect();
        if sides.is_empty() && (!is_first || claim.validity.since.is_some()) {
            audit.skipped += 1;
            return;
        }
        audit.checked += 1;
        if sides.is_empty() {
            let is_pin = matches!(&claim.topic, ClaimTopic::Property(p) if p.changes.iter().flatten().any(Change::is_pin));
            audit.faults.push(say(if is_pin {
                "neither SDK has it"
            } else {
                "the old SDK has no such thing, or no change leads to it"
            }));
        }
        let is_unsided = matches!(&claim.topic, ClaimTopic::Property(stated) if stated.is_unsided);
        let fits_inputs = sides.first() == Some(&(Facet::Input, Ok(())));
        sides.dedup_by(|one, other| one.1 == other.1);
        for (facet, cause) in sides.into_iter().filter_map(|(facet, fit)| Some((facet, fit.err()?)))
        {
            if is_unsided && fits_inputs {
                audit
                    .remarks
                    .push(say(&format!("reported on the side \"{}\", as {cause}", facet.word())));
            } else {
                audit.faults.push(say(&cause));
            }
        }
    }

    /// `None` if the old SDK has no such subject.
    fn audit_subject(
        &self,
        subject: &Subject,
        facet: Facet,
    ) -> Option<std::result::Result<(), String>> {
        let sdks = self.sdks.as_ref()?;
        let is_known = if subject.kind == SubjectKind::Type {
            sdks.old.has_type(&subject.path, facet)
        } else {
            self.knows(subject)
        };
        is_known.then(|| {
            self.check_successor(subject, facet, &self.plans.subject(subject, facet, None))
        })
    }

    /// `None` if no program of the old SDK can meet the property on this side.
    fn audit_property(
        &self,
        item: &PlanItem,
        stated: &StatedProperty,
        facet: Facet,
    ) -> Option<std::result::Result<(), String>> {
        let (records, _) = self.records_along(item, facet)?;
        let (record, misfits) = self.build_record(&self.caches.records.key(*records.last()?));
        if let Some(misfit) =
            misfits.into_iter().find(|misfit| names(&stated.name, &misfit.property))
        {
            return Some(Err(misfit.cause));
        }
        let is_required = |name: &Name| {
            names(&stated.name, name) && self.new_property(*records.last().unwrap(), name).is_some()
        };
        let is_met = record.properties.iter().any(|property| names(&stated.name, &property.name))
            || (stated.newly_required || stated.ignored || stated.changes == Some(Vec::new()))
                && is_required(&stated.name);
        is_met.then_some(Ok(()))
    }

    /// The records along an entry's path, and the property that leads on from each but the last.
    pub(super) fn records_along(
        &self,
        item: &PlanItem,
        facet: Facet,
    ) -> Option<(Vec<RecordId>, Vec<Property>)> {
        let subject = item.subject();
        let start = match subject.kind {
            SubjectKind::Type => self.nested_type(&subject.path, facet)?.0,
            _ if self.knows(subject) && self.succession(subject).new_path("").is_some() => {
                self.root(subject, facet)
            }
            _ => return None,
        };
        let (mut records, mut holders) = (vec![start], Vec::new());
        for name in item.path().take(item.claims.len() - 1) {
            let record = self.record(*records.last()?);
            let holder = record.properties.iter().find(|property| names(name, &property.name))?;
            records.push(holder.nested_records().next().filter(|_| !holder.is_reported())?);
            holders.push(holder.clone());
        }
        Some((records, holders))
    }

    /// Counts the breaks that `derived` leaves to a person, by what the plans make of them.
    fn count_coverage(&self, derived: &Self, audit: &mut Audit) {
        let Some(sdks) = &self.sdks else { return };
        let mut seen = FxHashSet::default();
        // A module for one version of the API repeats the default one.
        let paths = sdks.old.all_paths().into_iter();
        for path in paths.filter(|path| version_in_name(split(path).0).is_none()) {
            let Some(kind @ (SubjectKind::Resource | SubjectKind::Function)) = sdks.old.kind(&path)
            else {
                continue;
            };
            let subject = Subject::new(kind, &path);
            let succession = self.succession(&subject);
            if matches!(derived.succession(&subject), Succession::Removed { .. }) {
                let cover = match succession {
                    Succession::Removed { .. }
                        if self
                            .plans
                            .subject(&subject, Facet::Input, None)
                            .succession
                            .is_none() =>
                    {
                        Cover::Neither
                    }
                    Succession::Removed { .. } => Cover::Advice,
                    _ => Cover::Fix,
                };
                audit.count("removed resources and functions", cover, &path);
            }
            if succession.new_path(&path).is_some() {
                for facet in [Facet::Input, Facet::Output] {
                    self.count_record(self.root(&subject, facet), &path, &mut seen, audit);
                }
            }
        }
    }

    fn count_record(
        &self,
        id: RecordId,
        path: &str,
        seen: &mut FxHashSet<RecordId>,
        audit: &mut Audit,
    ) {
        if !seen.insert(id) {
            return;
        }
        let (record, is_output) =
            (self.record(id), self.caches.records.key(id).facet == Facet::Output);
        for property in &record.properties {
            let path = format!("{path}.{}", property.name.camel);
            let is_stated = property.changes.iter().any(|change| change.basis != Basis::Derived);
            let is_retyped = matches!(property.shift.innermost(), Shift::Retype { .. });
            let is_pinned = property.changes.iter().any(|change| !change.phases().0.is_empty());
            let has_default = property
                .changes
                .iter()
                .any(|c| matches!(c.steps.first(), Some(super::Step::Default(_))));
            let is_left = property.is_reported() || is_retyped;
            let cover = match (is_left, is_stated) {
                (true, true) => Cover::Advice,
                (true, false) => Cover::Neither,
                (false, _) => Cover::Fix,
            };
            let is_gone = || self.new_property(id, &property.name).is_none();
            let kind = match (
                is_output,
                is_left || is_stated && !property.changes.iter().all(Change::is_pin),
            ) {
                (_, false) => None,
                (false, true) => {
                    Some(if is_gone() { "removed inputs" } else { "retyped or changed inputs" })
                }
                (true, true) => {
                    Some(if is_gone() { "removed outputs" } else { "retyped or changed outputs" })
                }
            };
            if let Some(kind) = kind {
                audit.count(kind, cover, &path);
            }
            if is_stated && is_pinned {
                let is_required = property.was_optional && !property.is_optional;
                let kind = if is_required { "newly required inputs" } else { "changed defaults" };
                audit.count(kind, if has_default { Cover::Fix } else { Cover::Advice }, &path);
            } else if is_pinned {
                audit.count("changed defaults", Cover::Neither, &path);
            }
            for nested in property.nested_records().filter(|_| !property.is_reported()) {
                self.count_record(nested, &path, seen, audit);
            }
        }
        for name in &record.newly_required {
            let is_there = |change: &Change| {
                change.destination().is_some_and(|to| to.up == 0 && to.names().next() == Some(name))
            };
            let is_brought =
                record.properties.iter().flat_map(|property| &property.changes).any(is_there);
            audit.count(
                "newly required inputs",
                if is_brought { Cover::Fix } else { Cover::Neither },
                &format!("{path}.{}", name.camel),
            );
        }
    }
}

impl Audit {
    fn count(&mut self, kind: &'static str, cover: Cover, path: &str) {
        self.coverage.entry(kind).or_default()[cover as usize] += 1;
        if cover == Cover::Neither {
            self.uncovered.push(format!("{kind}: {path}"));
        }
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, lines) in
            [("uncovered", &self.uncovered), ("remark", &self.remarks), ("error", &self.faults)]
        {
            lines.iter().try_for_each(|line| writeln!(f, "{label}: {line}"))?;
        }
        writeln!(
            f,
            "\n{:32}{:>8}{:>8}{:>8}",
            "Beyond what is derived", "fix", "advice", "neither"
        )?;
        for (kind, [fix, advice, neither]) in &self.coverage {
            writeln!(f, "{kind:32}{fix:8}{advice:8}{neither:8}")?;
        }
        let (checked, faults, skipped) = (self.checked, self.faults.len(), self.skipped);
        writeln!(
            f,
            "\nEntries checked: {checked}. Errors: {faults}. Entries for other versions: {skipped}."
        )
    }
}
