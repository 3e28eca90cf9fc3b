//! Advice that asks for no edit.

use std::collections::BTreeSet;

use super::escapes::{is_resource_or_result, record_of};
use super::scene::Scene;
use super::sites::Sites;
use crate::analyze::Exposure;
use crate::plan::{Fate, Step, SymbolKind};

pub const STATE_NOTE: &str = "Source edits do not migrate a stack's state. Run `pulumi preview` on every stack, \
    and look for replacements before you deploy.";

pub(super) fn all(scene: &Scene, sites: &Sites) -> Vec<String> {
    let mut notes = BTreeSet::new();
    for call in scene.flow.sdk_calls() {
        notes.extend(call.symbol.notes.iter().map(|note| format!("{}: {note}", call.symbol.path)));
    }
    for sink in sites
        .sinks
        .iter()
        .filter(|sink| sink.expectation.is_complete && sink.contents.unseen.is_empty())
    {
        let noted = sink
            .record
            .properties
            .iter()
            .enumerate()
            .filter(|(_, property)| !property.changes.is_empty());
        for (index, property) in
            noted.filter(|(_, property)| sink.entries_named(&property.name).next().is_none())
        {
            let is_required =
                sink.record.newly_required.contains(&property.name) || property.is_newly_required();
            for &change in
                sink.target(scene, index).chosen.iter().flatten().filter(|_| !is_required)
            {
                if let Some(Step::NoteIfUnset(note)) = property.changes[change].steps.first() {
                    notes.insert(format!(
                        "{}.{} is left unset. {note}",
                        sink.record.owner, property.name.camel
                    ));
                }
            }
        }
    }
    for (value, _) in
        scene.flow.sdk_leaks().into_iter().filter(|(_, leak)| leak.exposure == Exposure::Exported)
    {
        let changed =
            record_of(scene, value).filter(|&record| !scene.changes_in(record).is_empty());
        if let Some(record) = changed.filter(|&record| is_resource_or_result(scene, value, record))
        {
            let owner = &scene.flow.record(record).owner;
            notes.insert(format!("A stack exports a whole {owner}, so stacks that read that output will see its new shape."));
        }
    }
    notes.into_iter().collect()
}

pub(super) fn changed_resources(scene: &Scene) -> BTreeSet<String> {
    let mut changed = BTreeSet::new();
    for symbol in scene.flow.sdk_calls().iter().map(|call| &call.symbol) {
        let is_changed = || {
            symbol.fate != Fate::Kept
                || symbol.kind.records().any(|record| !scene.changes_in(record).is_empty())
        };
        if matches!(symbol.kind, SymbolKind::Resource { .. })
            && !changed.contains(&symbol.path)
            && is_changed()
        {
            changed.insert(symbol.path.clone());
        }
    }
    changed
}
