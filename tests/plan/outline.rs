//! Builds migrations, and writes what they say in a line for each change.

use std::path::Path;

use sdkshift::plan::{
    Advice, Fate, Migration, Plan, PropertyFate, RecordId, Shift, Spelling, SymbolKind,
};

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

/// `changes` are the insides of inline tables, one to a line.
pub fn plan(changes: &str) -> Plan {
    let tables: String =
        changes.trim().lines().map(|change| format!("{{ {change} }},\n")).collect();
    let text = format!("format = 1\nprovider = 'acme'\nchange = [\n{tables}]");
    Plan::parse(&text, Path::new("plan.toml")).unwrap()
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
        let fate = match &property.fate {
            PropertyFate::Kept => String::new(),
            PropertyFate::Renamed(name) => format!(" -> {}", name.camel),
            PropertyFate::MovedInto { parent, name } => {
                format!(" -> {}.{}", parent.camel, name.camel)
            }
            PropertyFate::MovedOut(name) => format!(" -> ../{}", name.camel),
            PropertyFate::Dissolved(members) => {
                members.iter().map(|(old, new)| format!(" {}=>{}", old.camel, new.camel)).collect()
            }
            PropertyFate::Removed(advice) => format!(" {}", removed(advice)),
        };
        let (shift, nested) = shift(&property.shift);
        let default =
            property.default_change.iter().map(|(was, now)| format!(" default {was} {now}"));
        let line = format!("{fate}{shift}{}", String::from_iter(default));
        lines.extend((!line.is_empty()).then(|| format!("{}{line}", property.name.camel)));
        if let Some(nested) = nested.filter(|nested| *nested != id && !within.contains(nested)) {
            let inner = changes(migration, nested, &[within, &[id]].concat());
            lines.extend(inner.iter().map(|line| format!("{}.{line}", property.name.camel)));
        }
    }
    lines.extend(record.newly_required.iter().map(|name| format!("{} required", name.camel)));
    lines
}

fn shift(outer: &Shift) -> (String, Option<RecordId>) {
    let around = |word, inner| {
        let (text, nested) = shift(inner);
        let is_silent = text.is_empty() && matches!(word, "each" | "values");
        (if is_silent { text } else { format!(" {word}{text}") }, nested)
    };
    match outer {
        Shift::Opaque | Shift::Scalar(_) => (String::new(), None),
        Shift::Record(id) => (String::new(), Some(*id)),
        Shift::List(inner) => around("each", inner),
        Shift::Map(inner) => around("values", inner),
        Shift::Wrap(inner) => around("wrap", inner),
        Shift::Unwrap(inner) => around("unwrap", inner),
        Shift::Convert { from: Some(from), to } => (format!(" {from:?} to {to:?}"), None),
        Shift::Convert { from: None, to } => (format!(" to {to:?}"), None),
        Shift::Narrow(values) => (format!(" only {}", values.join(",")), None),
        Shift::Retype { .. } => (" retyped".into(), None),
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
            match &record.properties.iter().find(|p| Some(&*p.name.camel) == property).unwrap().fate
            {
                PropertyFate::Removed(advice) => advice.clone(),
                other => panic!("{other:?}"),
            }
        }
        other => panic!("{other:?}"),
    }
}
