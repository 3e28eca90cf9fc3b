//! Prints a migration as a plan that gives the same migration without the SDKs.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::json;

use super::entry::{ChangeTable, Several};
use super::notation::{write_name, write_path, write_type};
use super::{FORMAT, usual_package};
use crate::api::{Field, Side, Ty};
use crate::plan::compare::TypeComparer;
use crate::plan::subject::{Facet, Subject, SubjectKind, Succession, Successor, object_path};
use crate::plan::survey::{Survey, SurveyRow};
use crate::plan::{Change, Choice, Migration, Property, RecordId, Shift, Step};

const PREAMBLE: &str = "\
# A migration plan. Edit it, then pass it to sdkshift with --plan.
#   To accept a suggestion, change `confirmed = false` to `true`.
#   To switch a change off, add `ignore = true` to it.
";

const PYTHON_HEADING: &str = "
# The rest concerns Python alone: the order of parameters, for calls that pass them by position,
# and the names of argument classes.
";

struct PlanPrinter<'a> {
    migration: &'a Migration,
    survey: &'a Survey<'a>,
    /// The one that `migration` has made, if any.
    choice: Option<&'a Choice>,
}

/// The type of each property, by its owner.
type NewTypes = BTreeMap<(Side, String), BTreeMap<String, String>>;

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
    if migration.needs_refresh() {
        text += "refresh = true\n";
    }

    let (mut python, mut new_types) = (String::new(), NewTypes::new());
    let mut print = |printer: PlanPrinter| {
        let subjects = printer.survey.rows.par_chunk_by(|one, other| one.subject == other.subject);
        let (changes, own): (String, String) = subjects.map(|rows| printer.subject(rows)).unzip();
        text += &changes;
        python += &own;
        printer.note_new_types(&mut new_types);
    };
    print(PlanPrinter { migration, survey, choice: None });
    for choice in &migration.choices {
        let migration = &migration.choosing(std::slice::from_ref(choice));
        let mut survey = Survey::among(migration, &choice.resource);
        survey.rows.retain(|row| choice.covers(&row.subject));
        // A choice that does not fit these versions leads nowhere, and the resource stays a report.
        let leads_on = |row: &SurveyRow| {
            row.subject.kind == SubjectKind::Resource
                && matches!(row.succession, Succession::Renamed(_))
        };
        if survey.rows.iter().any(leads_on) {
            print(PlanPrinter { migration, survey: &survey, choice: Some(choice) });
        }
    }
    text += &new_type_tables(new_types);
    if !python.is_empty() {
        text += PYTHON_HEADING;
    }
    text + &python
}

impl PlanPrinter<'_> {
    /// The changes of one subject: those for every language, and those for Python alone.
    fn subject(&self, rows: &[SurveyRow]) -> (String, String) {
        let subject = &rows[0].subject;
        let mut tables = self.whole_subject(&rows[0]);
        for row in rows {
            let succession = self.succession(row).filter(|_| subject.kind == SubjectKind::Type);
            let record = row.record.filter(|id| self.survey.affected.contains(id));
            let record = record.map(|id| self.record(id, row.facet));
            for table in succession.into_iter().chain(record.into_iter().flatten()) {
                add(&mut tables, table, row.facet);
            }
        }
        tables.sort_by(|one, other| one.property.cmp(&other.property));

        let written = write_path(subject.kind, &subject.path, &self.migration.python_name(subject));
        let (mut changes, mut python) = (String::new(), String::new());
        for mut table in tables {
            *table.subjects(subject.kind) = Several::one(written.clone());
            match self.choice {
                Some(choice) if subject.kind == SubjectKind::Resource && table.to.is_some() => {
                    table.when = Some(json!(choice.when));
                }
                choice => table.becomes = choice.map(|choice| choice.successor.clone()),
            }
            let usual = table.usual_facets(subject.kind);
            table.side.take_if(|sides| sides.0 == usual);
            let is_python = table.parameters.is_some() || table.args_class.is_some();
            let text = if is_python { &mut python } else { &mut changes };
            *text += "\n[[change]]\n";
            for (key, value) in toml::Table::try_from(&table).expect("a plan's data came from TOML")
            {
                *text += &format!("{key} = {value}\n");
            }
        }
        (changes, python)
    }

    /// What holds for all sides of a subject at once.
    fn whole_subject(&self, row: &SurveyRow) -> Vec<ChangeTable> {
        let subject = &row.subject;
        if subject.kind == SubjectKind::Type {
            return Vec::new();
        }
        let facts = self.migration.facts(subject);
        let mut tables = Vec::from_iter(self.succession(row));
        if !facts.notes.is_empty() || facts.state_since.is_some() {
            let note = Some(Several(facts.notes)).filter(|notes| !notes.0.is_empty());
            tables.push(ChangeTable {
                note,
                state_since: facts.state_since,
                empty_state_since: facts.empty_state_since,
                ..ChangeTable::default()
            });
        }
        if subject.kind == SubjectKind::Function && self.migration.gained_arguments(subject) {
            tables.push(ChangeTable { gained_arguments: Some(true), ..ChangeTable::default() });
        }
        if subject.kind == SubjectKind::Resource
            && let (was, now) = self.migration.init_args(subject)
            && (was || now)
        {
            let suffix = |is_init| if is_init { "InitArgs" } else { "Args" }.to_owned();
            tables.push(ChangeTable {
                args_class: Some([was, now].map(suffix)),
                ..ChangeTable::default()
            });
        }
        tables
    }

    fn succession(&self, row: &SurveyRow) -> Option<ChangeTable> {
        let rename = |successor: &Successor| ChangeTable {
            to: Some(write_path(row.subject.kind, &successor.path, &successor.python)),
            token: successor.token.clone(),
            ..ChangeTable::default()
        };
        let table = match &row.succession {
            Succession::Kept => return None,
            Succession::Renamed(successor) => rename(successor),
            Succession::Inlined(scalar) => {
                ChangeTable { type_is: Some(*scalar), ..ChangeTable::default() }
            }
            Succession::Removed { advice, likely: None } => {
                ChangeTable { report: Some(advice.clone()), ..ChangeTable::default() }
            }
            Succession::Removed { advice, likely: Some(successor) } => ChangeTable {
                confirmed: Some(false),
                advice: Some(advice.clone()),
                ..rename(successor)
            },
        };
        let facts = self.migration.facts(&row.subject);
        Some(ChangeTable { alias: facts.alias.map(Into::into), source: facts.source, ..table })
    }

    fn record(&self, id: RecordId, facet: Facet) -> Vec<ChangeTable> {
        let (record, mut tables) = (self.migration.record(id), Vec::new());
        for property in &record.properties {
            if property.is_changed(record.side)
                || property.nested_records().any(|id| self.survey.affected.contains(&id))
            {
                tables.extend(self.property(property, facet));
            }
        }
        for name in &record.newly_required {
            let property = Several::one(write_name(name));
            tables.push(ChangeTable { property, required: Some(true), ..ChangeTable::default() });
        }
        if !record.positions.is_empty() || record.stable_positions.is_some() {
            let parameters =
                Some(record.positions.iter().map(write_name).collect::<Vec<_>>().join(" "));
            tables.push(ChangeTable {
                parameters,
                stable: record.stable_positions,
                ..ChangeTable::default()
            });
        }
        tables
    }

    /// One table for each change, and one with the types unless a single change can hold them.
    fn property(&self, property: &Property, facet: Facet) -> Vec<ChangeTable> {
        let required = |is_optional: bool| Several::one(facet).filter(|_| !is_optional);
        let (old, new) = self.types(property);
        let name = Several::one(write_name(&property.name));
        let types = |table| ChangeTable {
            property: name.clone(),
            was: known(&old),
            now: known(&new),
            was_required: required(property.was_optional),
            now_required: required(property.is_optional),
            replaces: property.replaces.then_some(true),
            still_an_output: is_superseded(property).then_some(true),
            ..table
        };
        match &property.changes[..] {
            [] => {
                let shown = TypeComparer { side: facet.side(), sdks: None }.between(&old, &new);
                vec![types(ChangeTable {
                    steps: shown.affects_value().then(|| json!([])),
                    ..ChangeTable::default()
                })]
            }
            [only] if only.when.is_empty() => vec![types(change_table(only))],
            several => {
                let each = |change| ChangeTable { property: name.clone(), ..change_table(change) };
                let remains = several
                    .iter()
                    .all(|change| !change.when.is_empty())
                    .then_some(property.remains);
                let mut tables: Vec<_> = several.iter().map(each).collect();
                let shared = types(ChangeTable { remains, ..ChangeTable::default() });
                // From a plan alone there may be no types to give.
                if shared != (ChangeTable { property: name.clone(), ..ChangeTable::default() }) {
                    tables.push(shared);
                }
                tables
            }
        }
    }

    /// The old type names its nested record as the plan labels it.
    fn types(&self, property: &Property) -> (Ty, Ty) {
        let (old, new) = (property.old.clone(), property.new.clone());
        let Some(label) = property.nested_records().last().map(|id| &self.survey.labels[&id])
        else {
            return (old, new);
        };
        if object_path(&old).is_none() {
            return outlines(&property.shift, label);
        }
        let last = label.rsplit('|').next().unwrap_or(label);
        let labelled = old.map_leaves(&|leaf| match leaf {
            Ty::Object(path) if last.split('#').next() == Some(path) => Ty::Object(last.to_owned()),
            other => other.clone(),
        });
        (labelled, new)
    }

    /// The new SDK's types that values move into or are built as, which typed languages spell out.
    fn note_new_types(&self, owners: &mut NewTypes) {
        for &id in &self.survey.affected {
            let (key, record) = (self.migration.caches.records.key(id), self.migration.record(id));
            let mut note = |owner: &Subject, is_wanted: &dyn Fn(&Field) -> bool| {
                let mut fields = self.migration.new_fields(owner, key.facet);
                let known = owners.entry((record.side, owner.path.clone())).or_default();
                fields.retain(|field| {
                    let name = write_name(&field.name) + if field.required { "!" } else { "" };
                    is_wanted(field) && known.insert(name, write_type(&field.ty)).is_none()
                });
                fields
            };
            let nested =
                |ty: &Ty| object_path(ty).map(|path| Subject::new(SubjectKind::Type, path));
            for change in record.properties.iter().flat_map(|property| &property.changes) {
                if let Some(to) = change.destination() {
                    let mut owner = to
                        .up
                        .checked_sub(1)
                        .map_or(key.successor(), |up| key.outer.get(up).cloned().flatten());
                    for (index, name) in to.names().enumerate().filter(|_| !to.through.is_empty()) {
                        let Some(subject) = owner else { break };
                        note(&subject, &|field| index > 0 || field.name == *name);
                        let fields = self.migration.new_fields(&subject, key.facet);
                        owner = fields
                            .iter()
                            .find(|field| field.name == *name)
                            .and_then(|field| nested(&field.ty));
                    }
                }
                let is_built = matches!(change.shift, Shift::Recode(_))
                    || matches!(change.steps.first(), Some(Step::Default(_)));
                let mut pending = Vec::from_iter(nested(&change.new).filter(|_| is_built));
                while let Some(subject) = pending.pop() {
                    pending.extend(
                        note(&subject, &|_| true).iter().filter_map(|field| nested(&field.ty)),
                    );
                }
            }
        }
    }
}

fn new_type_tables(owners: NewTypes) -> String {
    let (mut text, mut last_side) = (String::new(), None);
    for ((side, owner), fields) in owners.into_iter().filter(|(_, fields)| !fields.is_empty()) {
        if last_side.replace(side) != Some(side) {
            text += if side == Side::Input { "\n[new.input]\n" } else { "\n[new.output]\n" };
        }
        text += &format!("{} = {}\n", toml::Value::from(owner), toml::Value::from(fields));
    }
    text
}

fn change_table(change: &Change) -> ChangeTable {
    let mut steps = json!(change.steps);
    let mut table = ChangeTable {
        when: Some(json!(change.when)).filter(|_| !change.when.is_empty()),
        now: known(&change.new),
        source: change.source().map(str::to_owned),
        ..ChangeTable::default()
    };
    if let Some(advice) = change.advice()
        && let Some(successor) = advice.suggested_successor()
    {
        steps[change.steps.len() - 1] = json!({"move": successor});
        (table.confirmed, table.advice) = (Some(false), Some(advice.text.clone()));
    }
    ChangeTable { steps: Some(steps), ..table }
}

/// Whether an output is moved or reported although its name stays, which no step shows.
fn is_superseded(property: &Property) -> bool {
    let is_reported = |change: &Change| matches!(change.steps[..], [Step::Report(_)]);
    property.is_redirected()
        || (property.is_still_an_output && property.changes.iter().any(is_reported))
}

fn known(ty: &Ty) -> Option<String> {
    (*ty != Ty::Unknown).then(|| write_type(ty))
}

/// The old and the new type, as far as a shift that leads to a record shows them.
fn outlines(shift: &Shift, label: &str) -> (Ty, Ty) {
    let Some((old, new)) = shift.inner().map(|inner| outlines(inner, label)) else {
        return (Ty::Object(label.to_owned()), Ty::Object(label.to_owned()));
    };
    match shift {
        Shift::Map(_) => (Ty::Map(old.into()), Ty::Map(new.into())),
        Shift::Wrap(_) => (old, Ty::List(new.into())),
        Shift::Unwrap(_) => (Ty::List(old.into()), new),
        _ => (Ty::List(old.into()), Ty::List(new.into())),
    }
}

/// Adds a table for one side, joining it to one that says the same of another side.
fn add(tables: &mut Vec<ChangeTable>, mut table: ChangeTable, facet: Facet) {
    let wanted = [true, table.was_required.take().is_some(), table.now_required.take().is_some()];
    let says_the_same = |known: &ChangeTable| {
        known.property == table.property
            && ChangeTable { side: None, was_required: None, now_required: None, ..known.clone() }
                == table
    };
    let index = tables.iter().position(says_the_same).unwrap_or_else(|| {
        tables.push(table);
        tables.len() - 1
    });
    let ChangeTable { side, was_required, now_required, .. } = &mut tables[index];
    for (sides, is_wanted) in [side, was_required, now_required].into_iter().zip(wanted) {
        if is_wanted {
            sides.get_or_insert(Several(Vec::new())).0.push(facet);
        }
    }
}
