//! Advice that asks for no edit.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::{makes_resource, option_words};
use super::deployed;
use super::escapes::{is_resource_or_result, record_of};
use super::scene::Scene;
use super::sites::Sites;
use crate::analyze::Exposure;
use crate::plan::{Destination, RecordId, Step};
use crate::report::{Finding, Fix};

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
                if let Some(Step::NoteIfUnset(note)) = property.changes[change].steps.first()
                    && !deployed::is_pinned(scene, sites, sink, &property.name)
                {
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

/// For each resource in use whose state only a later version of the provider reads.
pub(super) fn late_hooks(scene: &Scene) -> BTreeSet<String> {
    let migration = scene.program.migration;
    let calls = scene.flow.sdk_calls().iter().filter(|call| makes_resource(call));
    let paths: BTreeSet<&String> = calls.map(|call| &call.symbol.path).collect();
    let note = |path: &String| match migration.state_since(path)? {
        (first, false) => Some(format!(
            "This version cannot read the state of a deployed {path}. Upgrade {} straight to {first} or later.",
            migration.new_package().provider
        )),
        (_, true) => None,
    };
    paths.into_iter().filter_map(note).collect()
}

/// The fixes that may do more to a deployed resource than their edit shows.
pub(super) fn cautions(scene: &Scene, sites: &Sites, fixes: &[Fix]) -> Vec<Finding> {
    if fixes.is_empty() {
        return Vec::new();
    }
    let replacing = replacing_inputs(scene, sites);
    let mut ignored = FxHashSet::default();
    for site in sites.calls.iter().filter(|site| makes_resource(&site.call)) {
        let paths = option_words(scene, site, "ignoreChanges").into_iter();
        ignored.extend(paths.map(|(at, _)| (&*scene.module(at).file.path, scene.program.span(at))));
    }
    let mut cautions = Vec::new();
    for site in fixes.iter().flat_map(|fix| &fix.sites) {
        let subject = site.subject();
        let message = if ignored.contains(&site.place()) {
            format!(
                "The ignored path to {subject} is reset on the first update, since the state has the old one. \
                 First give the property its deployed value, then run `pulumi up` once without ignoring it, \
                 then ignore it again."
            )
        } else if replacing.get(subject).is_some_and(|places| places.contains(&*site.file.path)) {
            format!(
                "{subject} forces replacement, and this edit touches it. Run `pulumi preview` on each stack, \
                 and deploy only if it replaces nothing. `--state` checks a stack's export."
            )
        } else {
            continue;
        };
        cautions.push(Finding { message, ..site.clone() });
    }
    cautions
}

/// The changed inputs of resources that force replacement, as subjects, with the files that give them.
fn replacing_inputs<'a>(
    scene: &Scene<'a>,
    sites: &Sites,
) -> FxHashMap<String, FxHashSet<&'a Path>> {
    let migration = scene.program.migration;
    let made: FxHashSet<_> = scene
        .flow
        .sdk_calls()
        .iter()
        .filter(|call| makes_resource(call))
        .map(|call| call.at)
        .collect();
    let mut known = FxHashMap::<RecordId, Vec<String>>::default();
    let mut replacing = FxHashMap::<_, FxHashSet<_>>::default();
    for sink in sites.sinks.iter().filter(|sink| made.contains(&sink.expectation.place)) {
        let Some(id) = sink.id else { continue };
        let subjects = known.entry(id).or_insert_with(|| {
            let changed = sink.record.properties.iter().filter(|property| {
                let own = Destination::named(property.name.clone());
                let mut places = property.changes.iter().map(|it| it.destination().unwrap_or(&own));
                places.any(|to| migration.forces_replacement(id, property, to))
            });
            changed
                .map(|property| format!("{}.{}", sink.record.owner, property.name.camel))
                .collect()
        });
        for subject in subjects {
            let places = sink.contents.entries.iter().map(|found| found.entry.value);
            let files =
                places.chain([sink.expectation.place]).map(|at| &*scene.module(at).file.path);
            replacing.entry(subject.clone()).or_default().extend(files);
        }
    }
    replacing
}
