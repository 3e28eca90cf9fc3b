//! Advice that asks for no edit.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::{makes_resource, option_words};
use super::deployed;
use super::escapes::record_of;
use super::scene::Scene;
use super::sites::{Sink, Sites};
use super::wording;
use crate::analyze::{At, Exposure};
use crate::plan::{Destination, RecordId, Step};
use crate::report::{Finding, Fix, Remark};

/// What plans and SDKs say about the resources and functions in use, and their unset inputs.
pub(super) fn remarks(scene: &Scene, sites: &Sites) -> Vec<Remark> {
    let mut notes = BTreeSet::new();
    for call in scene.flow.sdk_calls() {
        notes.extend(call.symbol.notes.iter().map(|note| (call.symbol.path.clone(), &**note)));
    }
    for sink in &sites.sinks {
        if sink.expectation.is_complete && sink.contents.unseen.is_empty() {
            notes.extend(about_unset_inputs(scene, sites, sink));
        }
    }
    let remark = |(subject, note): (String, &str)| {
        // "Another API version is now used. (2021-03-01 to 2023-05-01)"
        let parts = note.strip_suffix(')').and_then(|rest| rest.rsplit_once(". ("));
        let (advice, detail) = match parts {
            Some((advice, detail)) => (format!("{advice}."), detail),
            None => (note.to_owned(), ""),
        };
        Remark {
            advice: wording::advice(scene, &advice),
            detail: wording::advice(scene, detail),
            subject: wording::title(scene, &subject),
        }
    };
    notes.into_iter().map(remark).collect()
}

fn about_unset_inputs<'s>(scene: &Scene, sites: &Sites, sink: &'s Sink) -> Vec<(String, &'s str)> {
    let mut notes = Vec::new();
    for property in &sink.record.properties {
        let name = &property.name;
        if property.changes.is_empty()
            || sink.entries_named(name).next().is_some()
            || sink.record.newly_required.contains(name)
            || property.is_newly_required()
        {
            continue;
        }
        for change in sink.applicable(scene, property).into_iter().flatten() {
            if let Some(Step::NoteIfUnset(note)) = property.changes[change].steps.first()
                && !deployed::is_pinned(scene, sites, sink, name)
            {
                notes
                    .push((format!("{}.{} is left unset", sink.record.owner, name.camel), &**note));
            }
        }
    }
    notes
}

/// For each changed resource that a stack exports whole.
pub(super) fn exports(scene: &Scene) -> Vec<String> {
    let mut notes = BTreeSet::new();
    for (value, _) in
        scene.flow.sdk_leaks().into_iter().filter(|(_, leak)| leak.exposure == Exposure::Exported)
    {
        let changed =
            record_of(scene, value).filter(|&record| !scene.changes_in(record).is_empty());
        if let Some(record) = changed.filter(|&record| scene.is_resource_or_result(value, record)) {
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
    let place = |at: At| (&*scene.module(at).file.path, scene.program.span(at));
    let mut ignored = FxHashSet::default();
    for site in sites.calls.iter().filter(|site| makes_resource(&site.call)) {
        let paths = option_words(scene, site, "ignoreChanges").into_iter();
        ignored.extend(paths.map(|(at, _)| place(at)));
    }
    // An edited read gives what it gave before.
    let reads: FxHashSet<_> = scene.flow.reads.iter().map(|read| place(read.at)).collect();
    let mut cautions = Vec::new();
    for site in fixes.iter().flat_map(|fix| &fix.sites) {
        let subject = wording::title(scene, site.subject());
        let message = if ignored.contains(&site.place()) {
            format!(
                "The ignored path to {subject} is reset on the first update, since the state has the old one. \
                 First give the property its deployed value, then run `pulumi up` once without ignoring it, \
                 then ignore it again."
            )
        } else if replacing
            .get(site.subject())
            .is_some_and(|files| files.contains(&*site.file.path))
            && !reads.contains(&site.place())
        {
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
