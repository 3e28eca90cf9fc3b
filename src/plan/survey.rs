//! Walks a whole migration to find everything that it affects.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::{Kind, Outcome, Part, Subject};
use super::{Migration, Record, RecordId};
use crate::api::path::{split, upper_first};

pub struct Survey<'a> {
    migration: &'a Migration,
    /// The affected subjects, in order. Only a nested type can have different outcomes by part.
    pub rows: Vec<Row>,
    /// Records that change or lead to a change.
    pub affected: FxHashSet<RecordId>,
    /// What a plan calls each nested record.
    pub labels: FxHashMap<RecordId, String>,
}

pub struct Row {
    pub subject: Subject,
    pub part: Part,
    pub outcome: Outcome,
    /// `None` if it is removed or has no properties.
    pub record: Option<RecordId>,
}

impl<'a> Survey<'a> {
    pub fn of(migration: &'a Migration) -> Self {
        let subjects: BTreeSet<_> = match &migration.sdks {
            Some(sdks) => sdks.old.everything(),
            None => migration.stated.subjects().map(|(s, part, _)| (s.clone(), part)).collect(),
        };
        let rows: Vec<_> =
            subjects.into_par_iter().filter_map(|(s, part)| row(migration, s, part)).collect();
        let (reached, affected) = explore(migration, rows.iter().filter_map(|row| row.record));
        let mut survey = Self { migration, rows, affected, labels: FxHashMap::default() };
        survey.label(reached);
        let mut rows = std::mem::take(&mut survey.rows);
        rows.retain(|row| survey.is_affected(row));
        rows.sort_unstable_by(|a, b| (&a.subject, a.part).cmp(&(&b.subject, b.part)));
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
        let mut counts = FxHashMap::<_, usize>::default();
        for id in others {
            let (path, part) = (key(id).old.title().to_owned(), key(id).part.nested());
            let count = counts.entry((path.clone(), part)).or_insert(1);
            *count += 1;
            let subject = Subject::new(Kind::Type, format!("{path}#{count}"));
            self.labels.insert(id, subject.path.clone());
            self.rows.push(Row { subject, part, outcome: Outcome::Kept, record: Some(id) });
        }
    }

    fn is_affected(&self, row: &Row) -> bool {
        row.outcome != Outcome::Kept
            || row.record.is_some_and(|id| self.affected.contains(&id))
            || row.part == Part::Input
                && match row.subject.kind {
                    Kind::Function => self.migration.gained_arguments(&row.subject),
                    Kind::Resource => {
                        let (was, is) = self.migration.init_args(&row.subject);
                        was != is
                    }
                    _ => false,
                }
    }

    /// See `Migration::affected_words`.
    pub fn words(&self) -> Vec<String> {
        let mut all = BTreeSet::new();
        for Row { subject, .. } in &self.rows {
            let name = split(subject.title()).1;
            all.extend([name.to_owned(), upper_first(name), self.migration.python_name(subject)]);
            if subject.path == "Provider" {
                all.insert(format!("pulumi:providers:{}", self.migration.old_package().provider));
            }
        }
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
            None => self.stated.table(subject, Part::Input).and_then(|table| table.python.clone()),
        };
        name.unwrap_or_else(|| subject.kind.python_name(subject.title()))
    }
}

fn row(migration: &Migration, subject: Subject, part: Part) -> Option<Row> {
    let (record, outcome) = match subject.kind {
        Kind::Type => migration.nested_type(&subject.path, part).map(|(id, o)| (Some(id), o))?,
        Kind::Enum | Kind::Constant => (None, migration.outcome(&subject)),
        _ => (Some(migration.root(&subject, part)), migration.outcome(&subject)),
    };
    let record = record.filter(|_| !matches!(outcome, Outcome::Removed { .. }));
    Some(Row { subject, part, outcome, record })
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
            for inner in record.properties.iter().filter_map(|property| property.nested()) {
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
