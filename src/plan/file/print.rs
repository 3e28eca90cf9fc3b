//! Prints a migration as a plan that gives the same migration without the SDKs.

use rayon::prelude::*;

use super::entry::{ChangeKind, Entry, Sides};
use super::notation::{write_name, write_path, write_types};
use super::{FORMAT, usual_package};
use crate::plan::subject::{Kind, Outcome, Part, Subject, Successor};
use crate::plan::survey::{Row, Survey};
use crate::plan::{Migration, Property, PropertyFate, Record, RecordId, Shift};

const PREAMBLE: &str = "\
# A migration plan. Edit it, then pass it to sdkshift with --plan.
#   To accept a suggestion, change `confirmed = false` to `true`.
#   To switch a change off, change its kind to \"ignore\".
";

const PYTHON_HEADING: &str = "
# The rest concerns Python alone: the order of parameters, for calls that pass them by position,
# and the names of argument classes.
";

struct Printer<'a> {
    migration: &'a Migration,
    survey: &'a Survey<'a>,
}

pub fn plan(migration: &Migration, survey: &Survey) -> String {
    let (old, new) = (migration.old_package(), migration.new_package());
    let usual = usual_package(&old.provider);
    let header = [
        ("provider", Some(&old.provider)),
        ("from", old.version.as_ref()),
        ("to", new.version.as_ref()),
        ("npm", old.npm.as_ref().filter(|_| old.npm != usual.npm)),
        ("python", old.python.as_ref().filter(|_| old.python != usual.python)),
    ];
    let mut text = format!("{PREAMBLE}format = {FORMAT}\n");
    for (key, value) in header {
        text.extend(value.map(|value| format!("{key} = {}\n", toml::Value::from(value.as_str()))));
    }

    let printer = Printer { migration, survey };
    let subjects = survey.rows.par_chunk_by(|one, other| one.subject == other.subject);
    let (changes, python): (String, String) = subjects.map(|rows| printer.subject(rows)).unzip();
    text += &changes;
    if !python.is_empty() {
        text += PYTHON_HEADING;
    }
    text + &python
}

impl Printer<'_> {
    /// The changes of one subject: those for every language, and those for Python alone.
    fn subject(&self, rows: &[Row]) -> (String, String) {
        let subject = &rows[0].subject;
        let mut entries = self.whole_subject(&rows[0]);
        for row in rows {
            let outcome = outcome(row).filter(|_| subject.kind == Kind::Type);
            let record = row.record.filter(|id| self.survey.affected.contains(id));
            let record = record.map(|id| self.record(&self.migration.record(id), row.part));
            for entry in outcome.into_iter().chain(record.into_iter().flatten()) {
                add(&mut entries, entry, row.part);
            }
        }
        entries.sort_by(|one, other| one.property.cmp(&other.property));

        let (mut changes, mut python) = (String::new(), String::new());
        for mut entry in entries {
            self.name_subject(&mut entry, subject);
            let usual = entry.kind.usual_parts(subject.kind);
            entry.side.take_if(|sides| sides.0 == usual);
            let is_python = matches!(entry.kind, ChangeKind::Positions | ChangeKind::ArgsClass);
            let text = if is_python { &mut python } else { &mut changes };
            *text += "\n[[change]]\n";
            *text +=
                &toml::to_string(&entry).expect("an entry holds only strings, numbers and lists");
        }
        (changes, python)
    }

    fn name_subject(&self, entry: &mut Entry, subject: &Subject) {
        let key = match subject.kind {
            Kind::Resource => &mut entry.resource,
            Kind::Function => &mut entry.function,
            Kind::Type => &mut entry.r#type,
            Kind::Enum => &mut entry.r#enum,
            Kind::Constant => &mut entry.constant,
        };
        *key = Some(write_path(subject.kind, &subject.path, &self.migration.python_name(subject)));
    }

    /// What holds for all parts of a subject at once.
    fn whole_subject(&self, row: &Row) -> Vec<Entry> {
        let subject = &row.subject;
        let mut entries = Vec::from_iter(outcome(row).filter(|_| subject.kind != Kind::Type));
        if subject.kind == Kind::Function && self.migration.gained_arguments(subject) {
            entries.push(Entry { kind: ChangeKind::GainedArguments, ..Entry::default() });
        }
        if subject.kind == Kind::Resource
            && let (was, now) = self.migration.init_args(subject)
            && (was || now)
        {
            let suffix = |is_init| Some(if is_init { "InitArgs" } else { "Args" }.to_owned());
            let (was, now) = (suffix(was), suffix(now));
            entries.push(Entry { kind: ChangeKind::ArgsClass, was, now, ..Entry::default() });
        }
        entries
    }

    fn record(&self, record: &Record, part: Part) -> Vec<Entry> {
        let leads_on =
            |p: &Property| p.nested().is_some_and(|id| self.survey.affected.contains(&id));
        let properties =
            record.properties.iter().filter(|p| p.is_changed(record.side) || leads_on(p));
        let mut entries: Vec<_> =
            properties.map(|property| self.property(property, part)).collect();
        entries.extend(record.newly_required.iter().map(|name| Entry {
            kind: ChangeKind::Required,
            property: Some(write_name(name)),
            ..Entry::default()
        }));
        if !record.positions.is_empty() || record.stable_positions.is_some() {
            entries.push(Entry {
                kind: ChangeKind::Positions,
                parameters: Some(record.positions.iter().map(write_name).collect()),
                stable: record.stable_positions,
                ..Entry::default()
            });
        }
        entries
    }

    fn property(&self, property: &Property, part: Part) -> Entry {
        let required = |is_optional: bool| (!is_optional).then(|| Sides(vec![part]));
        let mut entry = Entry {
            kind: kind_of_shift(property, part),
            property: Some(write_name(&property.name)),
            was_required: required(property.was_optional),
            now_required: required(property.is_optional),
            ..Entry::default()
        };
        (entry.was_default, entry.now_default) = property.default_change.clone().unzip();
        if property.shift != Shift::Opaque {
            let (was, now) = write_types(&property.shift, &|id| self.nested_types(id));
            (entry.was, entry.now) = (Some(was), Some(now));
        }
        if let Shift::Narrow(values) = property.shift.innermost() {
            entry.values = Some(values.clone());
        }

        let is_flip = matches!(entry.kind, ChangeKind::SingleToList | ChangeKind::ListToSingle);
        (entry.kind, entry.to) = match &property.fate {
            PropertyFate::Kept => (entry.kind, None),
            PropertyFate::Renamed(name) if is_flip => (entry.kind, Some(write_name(name))),
            PropertyFate::Renamed(name) => (ChangeKind::Rename, Some(write_name(name))),
            PropertyFate::MovedOut(name) => (ChangeKind::MoveOut, Some(write_name(name))),
            PropertyFate::MovedInto { parent, name } => {
                (ChangeKind::MoveInto, Some(format!("{}.{}", write_name(parent), write_name(name))))
            }
            PropertyFate::Dissolved(members) => {
                let member = |(old, new): &(_, _)| match old == new {
                    true => write_name(old),
                    false => format!("{} -> {}", write_name(old), write_name(new)),
                };
                entry.members = Some(members.iter().map(member).collect());
                (ChangeKind::Dissolve, None)
            }
            PropertyFate::Removed(advice) => {
                entry.advice = Some(advice.text.clone()).filter(|text| !text.is_empty());
                let successor = advice.suggested_successor().map(str::to_owned);
                entry.confirmed = successor.is_some().then_some(false);
                (
                    if successor.is_some() { ChangeKind::Rename } else { ChangeKind::Removed },
                    successor,
                )
            }
        };
        if entry.kind == ChangeKind::Optional {
            entry.was_required = None;
        }
        entry
    }

    fn nested_types(&self, id: RecordId) -> (String, String) {
        let (label, key) = (&self.survey.labels[&id], self.migration.caches.records.key(id));
        (label.clone(), key.new.clone().unwrap_or_else(|| label.clone()))
    }
}

fn kind_of_shift(property: &Property, part: Part) -> ChangeKind {
    match (&property.shift, property.shift.innermost()) {
        (Shift::Wrap(_), _) => ChangeKind::SingleToList,
        (Shift::Unwrap(_), _) => ChangeKind::ListToSingle,
        (_, Shift::Convert { .. }) => ChangeKind::Convert,
        (_, Shift::Narrow(_)) => ChangeKind::Narrow,
        (_, Shift::Retype { .. }) => ChangeKind::Retype,
        _ if property.default_change.is_some() => ChangeKind::Default,
        _ if part == Part::Output && property.is_optional && !property.was_optional => {
            ChangeKind::Optional
        }
        _ => ChangeKind::Nested,
    }
}

fn outcome(row: &Row) -> Option<Entry> {
    let rename = |successor: &Successor| Entry {
        kind: ChangeKind::Rename,
        to: Some(write_path(row.subject.kind, &successor.path, &successor.python)),
        new_token: successor.token.clone(),
        ..Entry::default()
    };
    match &row.outcome {
        Outcome::Kept => None,
        Outcome::Renamed(successor) => Some(rename(successor)),
        Outcome::Removed { advice, likely } => {
            let advice = Some(advice.clone()).filter(|text| !text.is_empty());
            Some(match likely {
                Some(successor) => Entry { confirmed: Some(false), advice, ..rename(successor) },
                None => Entry { kind: ChangeKind::Removed, advice, ..Entry::default() },
            })
        }
    }
}

/// Adds an entry for one part, joining it to one that says the same of another part.
fn add(entries: &mut Vec<Entry>, entry: Entry, part: Part) {
    let unsided = |entry: &Entry| Entry {
        side: None,
        was_required: None,
        now_required: None,
        ..entry.clone()
    };
    let same =
        entries.iter().position(|e| e.property == entry.property && unsided(e) == unsided(&entry));
    let index = same.unwrap_or_else(|| {
        entries.push(unsided(&entry));
        entries.len() - 1
    });
    let Entry { side, was_required, now_required, .. } = &mut entries[index];
    let wanted = [true, entry.was_required.is_some(), entry.now_required.is_some()];
    for (sides, _) in
        [side, was_required, now_required].into_iter().zip(wanted).filter(|(_, wanted)| *wanted)
    {
        sides.get_or_insert_default().0.push(part);
    }
}
