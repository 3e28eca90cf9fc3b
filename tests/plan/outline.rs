//! Builds migrations, and writes what they say in a line for each change.

use std::path::Path;

use sdkshift::plan::{
    Advice, Change, Fate, Migration, Plan, RecordId, Shift, Spelling, Step, SymbolKind,
};

use serde_json::json;

use crate::round_trip;
use crate::sketch::sdk;

pub fn derive(old: &str, new: &str) -> Migration {
    derive_with(old, new, false)
}

/// Also checks the round trip through a plan, and that each SDK agrees with itself.
pub fn derive_with(old: &str, new: &str, deprecations: bool) -> Migration {
    let (old, new) = (sdk(old), sdk(new));
    round_trip::check(&old, &new, deprecations);
    for same in [&old, &new] {
        assert!(!round_trip::check(same, same, false).contains("[[change]]"));
    }
    Migration::derive(old, new, deprecations).unwrap()
}

/// `changes` are the insides of inline tables, one to a line. `head` has more top-level keys.
pub fn plan_with(head: &str, changes: &str) -> Plan {
    let tables: String =
        changes.trim().lines().map(|change| format!("{{ {change} }},\n")).collect();
    let text = format!("{head}\nprovider = 'acme'\nchange = [\n{tables}]");
    Plan::parse(&text, Path::new("plan.toml")).unwrap()
}

pub fn plan(changes: &str) -> Plan {
    plan_with("format = 2", changes)
}

/// SDKs under a reviewed plan. Also checks the round trip through a printed plan.
pub fn reviewed(old: &str, new: &str, changes: &str) -> Migration {
    let (old, new) = (sdk(old), sdk(new));
    let sourced: String =
        changes.trim().lines().map(|line| format!("{line}, source='a/b@v1:c'\n")).collect();
    let build = || {
        let mut migration = Migration::derive(old.clone(), new.clone(), false).unwrap();
        migration.overlay(&plan(&sourced));
        migration
    };
    round_trip::check_migration(&old, build);
    build()
}

/// The records of a resource (inputs, state, outputs), a function or a type.
pub fn records(migration: &Migration, spelling: Spelling, path: &str) -> Vec<RecordId> {
    round_trip::records(&migration.symbol(spelling, &Vec::from_iter(path.split('.'))).unwrap().kind)
}

pub fn inputs(migration: &Migration, path: &str) -> Vec<String> {
    changes(migration, records(migration, Spelling::Schema, path)[0], &[])
}

pub fn outputs(migration: &Migration, path: &str) -> Vec<String> {
    changes(migration, *records(migration, Spelling::Schema, path).last().unwrap(), &[])
}

pub fn changes(migration: &Migration, id: RecordId, within: &[RecordId]) -> Vec<String> {
    let (record, mut lines) = (migration.record(id), Vec::new());
    for property in &record.properties {
        let name = &property.name.camel;
        lines.extend(property.changes.iter().map(|change| format!("{name}{}", line(change))));
        let nested = property.shift.nested_record();
        if let Some(nested) = nested.filter(|nested| *nested != id && !within.contains(nested)) {
            let inner = changes(migration, nested, &[within, &[id]].concat());
            lines.extend(inner.iter().map(|line| format!("{}.{line}", property.name.camel)));
        }
    }
    lines.extend(record.newly_required.iter().map(|name| format!("{} required", name.camel)));
    lines
}

fn line(change: &Change) -> String {
    let mut text = match change.steps.last() {
        Some(Step::Move(to)) => {
            // Without the second of two spellings.
            let written = String::from(to.clone());
            format!(
                " -> {}",
                written
                    .strip_suffix(&format!("/{}", to.name.snake))
                    .filter(|_| to.up == 0)
                    .unwrap_or(&written)
            )
        }
        Some(Step::Dissolve) => " dissolved".into(),
        Some(Step::Drop) => " dropped".into(),
        Some(Step::Report(advice)) => format!(" {}", removed(advice)),
        _ => String::new(),
    };
    text += &shift(&change.shift);
    match change.steps.first() {
        Some(Step::Default(value)) => text += &format!(" default {value}"),
        Some(Step::NoteIfUnset(note)) => text += &format!(" if unset: {note}"),
        _ => {}
    }
    if !change.when.is_empty() {
        text += &format!(" when {}", json!(change.when));
    }
    text
}

fn shift(outer: &Shift) -> String {
    match outer {
        _ if !outer.affects_value() => String::new(),
        Shift::Opaque | Shift::Scalar(_) | Shift::Record(_) => String::new(),
        Shift::List(inner) => format!(" each{}", shift(inner)),
        Shift::Map(inner) => format!(" values{}", shift(inner)),
        Shift::Wrap(inner) => format!(" wrap{}", shift(inner)),
        Shift::Unwrap(inner) => format!(" unwrap{}", shift(inner)),
        Shift::Convert { from: Some(from), to } => format!(" {from:?} to {to:?}"),
        Shift::Convert { from: None, to } => format!(" to {to:?}"),
        Shift::Narrow(values) => format!(" only {}", values.join(",")),
        Shift::Retype { .. } => " retyped".into(),
        Shift::Recode(steps) => format!(" {}", json!(steps)),
    }
}

fn removed(advice: &Advice) -> String {
    let successor = advice.suggestion.as_ref().and_then(|name| name.rsplit(' ').next());
    successor.map_or("removed".into(), |successor| format!("removed, perhaps {successor}"))
}

pub fn fate(migration: &Migration, spelling: Spelling, path: &str) -> String {
    let Some(symbol) = migration.symbol(spelling, &Vec::from_iter(path.split('.'))) else {
        return "unknown".into();
    };
    match &symbol.fate {
        Fate::Inlined(scalar) => format!("{scalar:?}"),
        Fate::Kept => "kept".into(),
        Fate::Renamed(path) => path.join("."),
        Fate::Removed(advice) => removed(advice),
    }
}

/// The advice on a removed item, or on one of its inputs.
pub fn advice(migration: &Migration, path: &str, property: Option<&str>) -> Advice {
    let symbol = migration.symbol(Spelling::Schema, &Vec::from_iter(path.split('.'))).unwrap();
    match (&symbol.fate, &symbol.kind) {
        (Fate::Removed(advice), _) => advice.clone(),
        (_, SymbolKind::Resource { inputs, .. }) => {
            let record = migration.record(*inputs);
            match record.property(property.unwrap()).unwrap().changes[0].steps.last() {
                Some(Step::Report(advice)) => advice.clone(),
                other => panic!("{other:?}"),
            }
        }
        other => panic!("{other:?}"),
    }
}
