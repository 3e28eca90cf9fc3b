//! Walks a whole migration to find everything that it affects.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::{Facet, Subject, SubjectKind, Succession, Successor};
use super::{Migration, Property, Record, RecordId};
use crate::api::path::{split, upper_first};

pub struct Survey<'a> {
    migration: &'a Migration,
    /// The affected subjects, in order. Only a nested type can have different outcomes by facet.
    pub rows: Vec<SurveyRow>,
    /// Records that change or lead to a change.
    pub affected: FxHashSet<RecordId>,
    /// What a plan calls each nested record.
    pub labels: FxHashMap<RecordId, String>,
    /// The types of arguments, if a generator has changed them all for TypeScript's compiler.
    loosened: Vec<String>,
}

pub struct SurveyRow {
    pub subject: Subject,
    pub facet: Facet,
    pub succession: Succession,
    /// `None` if it is removed or has no properties.
    pub record: Option<RecordId>,
}

impl<'a> Survey<'a> {
    pub fn of(migration: &'a Migration) -> Self {
        Self::among(migration, "")
    }

    /// Only the subjects whose paths begin so, and what they lead to.
    pub fn among(migration: &'a Migration, start: &str) -> Self {
        let mut subjects: BTreeSet<_> = match &migration.sdks {
            Some(sdks) => sdks.old.everything(),
            None => {
                let claims = migration.plans.stages().flat_map(|stage| stage.claims());
                let named = claims.filter(|claim| claim.python.is_some());
                named
                    .flat_map(|claim| {
                        claim.facets.iter().map(|&facet| (claim.subject.clone(), facet))
                    })
                    .collect()
            }
        };
        subjects.retain(|(subject, _)| subject.path.starts_with(start));
        let rows: Vec<_> =
            subjects.into_par_iter().filter_map(|(s, facet)| row(migration, s, facet)).collect();
        let (reached, affected) = explore(migration, rows.iter().filter_map(|row| row.record));
        let loosened = loosened_types(migration, &rows);
        let mut survey = Self { migration, rows, affected, labels: FxHashMap::default(), loosened };
        survey.label(reached);
        let mut rows = std::mem::take(&mut survey.rows);
        rows.retain(|row| survey.is_affected(row));
        rows.sort_unstable_by(|a, b| (&a.subject, a.facet).cmp(&(&b.subject, b.facet)));
        Self { rows, ..survey }
    }

    /// The record that a type's name leads to is labelled with that name. Where a type is also
    /// paired in another way, that record gets a number and a row of its own.
    fn label(&mut self, reached: Vec<RecordId>) {
        let rows = self.rows.iter().filter_map(|row| Some((row.record?, row.subject.path.clone())));
        self.labels = rows.collect();
        let mut others: Vec<_> =
            reached.into_iter().filter(|id| !self.labels.contains_key(id)).collect();
        let key = |id| self.migration.caches.records.key(id);
        others.sort_by_cached_key(|&id| format!("{:?}", key(id)));
        let types = self.rows.iter().filter(|row| row.subject.kind == SubjectKind::Type);
        let mut counts: FxHashMap<_, _> =
            types.map(|row| ((row.subject.path.clone(), row.facet), 1)).collect();
        for id in others {
            let (path, facet) = (key(id).old.title().to_owned(), key(id).facet.nested());
            let count = counts.entry((path.clone(), facet)).or_insert(0);
            *count += 1;
            let subject = Subject::new(
                SubjectKind::Type,
                if *count == 1 { path.clone() } else { format!("{path}#{count}") },
            );
            self.labels.insert(id, subject.path.clone());
            let succession = match key(id).new.as_ref().filter(|new| **new != path) {
                Some(new) => Succession::Renamed(Successor::new(SubjectKind::Type, new)),
                None => Succession::Kept,
            };
            self.rows.push(SurveyRow { subject, facet, succession, record: Some(id) });
        }
    }

    fn is_affected(&self, row: &SurveyRow) -> bool {
        row.succession != Succession::Kept
            || row.record.is_some_and(|id| self.affected.contains(&id))
            || row.facet == Facet::Input && row.subject.kind != SubjectKind::Type && {
                let facts = self.migration.facts(&row.subject);
                !facts.notes.is_empty() || facts.state_since.is_some()
            }
            || row.facet == Facet::Input
                && match row.subject.kind {
                    SubjectKind::Function => self.migration.gained_arguments(&row.subject),
                    SubjectKind::Resource => {
                        let (was, is) = self.migration.init_args(&row.subject);
                        was != is
                    }
                    _ => false,
                }
    }

    /// See `Migration::affected_words`.
    pub fn words(&self) -> Vec<String> {
        let mut all = BTreeSet::from_iter(self.loosened.iter().cloned());
        for SurveyRow { subject, .. } in &self.rows {
            let name = split(subject.title()).1;
            all.extend([name.to_owned(), upper_first(name), self.migration.python_name(subject)]);
            // Other languages spell a member in ways that a Python SDK does not record.
            let owner = split(split(&subject.path).0).1;
            if subject.kind == SubjectKind::Constant && owner.starts_with(char::is_uppercase) {
                all.insert(owner.to_owned());
            }
            if subject.path == "Provider" {
                all.insert(format!("pulumi:providers:{}", self.migration.old_package().provider));
            }
        }
        all.extend(self.migration.choices.iter().map(|c| split(&c.resource).1.to_owned()));
        // Most types are named after an owner, whose word already finds them.
        let mut words: Vec<String> = Vec::new();
        for word in all {
            if words.last().is_none_or(|shorter| !word.starts_with(shorter)) {
                words.push(word);
            }
        }
        words
    }
}

impl Migration {
    /// How Python spells the last step of an old subject's path.
    pub(super) fn python_name(&self, subject: &Subject) -> String {
        let name = match &self.sdks {
            Some(sdks) => sdks.old.python_name(subject),
            None => self.plans.stages().find_map(|stage| stage.python_name(subject)),
        };
        name.unwrap_or_else(|| subject.kind.python_name(subject.title()))
    }
}

fn row(migration: &Migration, subject: Subject, facet: Facet) -> Option<SurveyRow> {
    let (record, succession) = match subject.kind {
        SubjectKind::Type => {
            migration.nested_type(&subject.path, facet).map(|(id, o)| (Some(id), o))?
        }
        SubjectKind::Enum | SubjectKind::Constant => (None, migration.succession(&subject)),
        _ => (Some(migration.root(&subject, facet)), migration.succession(&subject)),
    };
    let record = record.filter(|_| !matches!(succession, Succession::Removed { .. }));
    Some(SurveyRow { subject, facet, succession, record })
}

/// `Input<T>` becomes `Input<T | undefined>` in a whole SDK at once, so a few resources show it.
fn loosened_types(migration: &Migration, rows: &[SurveyRow]) -> Vec<String> {
    const SAMPLE: usize = 16;
    let is_wanted =
        |row: &&SurveyRow| row.subject.kind == SubjectKind::Resource && row.facet == Facet::Input;
    let resources = rows.iter().filter(is_wanted);
    let is_loosened = |id: RecordId| {
        let record = migration.record(id);
        let mut optional = record.properties.iter().filter(|property| property.was_optional);
        optional.next().is_some_and(|it| migration.now_resolves_to_nothing(id, &it.name))
    };
    if !resources.clone().filter_map(|row| row.record).take(SAMPLE).any(is_loosened) {
        return Vec::new();
    }
    let names = resources.map(|row| format!("{}Args", split(row.subject.title()).1));
    names.chain(["OutputArgs", "types.input", "types/input"].map(String::from)).collect()
}

/// Every record that `starts` lead to, and the affected ones among them.
fn explore(
    migration: &Migration,
    starts: impl Iterator<Item = RecordId>,
) -> (Vec<RecordId>, FxHashSet<RecordId>) {
    let mut holders: FxHashMap<_, Vec<_>> = starts.map(|id| (id, Vec::new())).collect();
    let mut level: Vec<_> = holders.keys().copied().collect();
    let (mut changed, named) = (Vec::new(), FxHashSet::from_iter(level.iter().copied()));
    while !level.is_empty() {
        let records: Vec<_> = level.par_drain(..).map(|id| (id, migration.record(id))).collect();
        for (id, record) in records {
            // A type's second pairing is always listed, or a plan would apply the first one to it.
            changed.extend((is_changed(&record) || !named.contains(&id)).then_some(id));
            for inner in record.properties.iter().flat_map(Property::nested_records) {
                level.extend((!holders.contains_key(&inner)).then_some(inner));
                holders.entry(inner).or_default().push(id);
            }
        }
    }
    let mut affected = FxHashSet::default();
    while let Some(id) = changed.pop() {
        if affected.insert(id) {
            changed.extend(&holders[&id]);
        }
    }
    (holders.into_keys().collect(), affected)
}

fn is_changed(record: &Record) -> bool {
    !record.newly_required.is_empty()
        || record.stable_positions.is_some()
        || record.properties.iter().any(|property| property.is_changed(record.side))
}
