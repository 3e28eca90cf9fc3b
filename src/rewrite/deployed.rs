//! The values that stacks' state gives for inputs which a program leaves unset.

use std::sync::Arc;

use serde_json::Value as Json;

use super::declared::{entries, makes_resource, names};
use super::scene::Scene;
use super::sites::{Sink, Sites, Target};
use crate::analyze::{Kind, SdkCall};
use crate::api::{Name, Ty};
use crate::plan::{Change, Destination, Property, Shift, Step, SymbolKind, apply_all};
use crate::state::{Deployed, Holders};

/// A value for an input of which no plan knows what unset meant.
pub(super) struct StatePin {
    pub target: Target,
    pub to: Destination,
    pub data: Json,
    pub ty: Ty,
    pub source: Option<String>,
}

/// What every deployed object that this sink stands for has for an input.
pub(super) fn value(scene: &Scene, sites: &Sites, sink: &Sink, name: &Name) -> Option<Deployed> {
    if scene.program.stacks.all.is_empty() || !sink.expectation.is_complete {
        return None;
    }
    let call = call_of(scene, sink).filter(|call| makes_resource(call));
    if call.is_some_and(|call| call.symbol.kind.records().next() == sink.id) {
        return in_its_resources(scene, sites, sink, name);
    }
    // A nested object is edited where it is written, so the value must suit all that receive it.
    let origins = |sink: &Sink| {
        let mut all = Vec::from_iter(sink.contents.objects.iter().map(|&it| scene.flow.origin(it)));
        all.extend(Some(sink.expectation.place).filter(|&place| scene.is_construction(place)));
        all
    };
    let (written, mut values) = (origins(sink), Vec::new());
    for other in &sites.sinks {
        let is_alike = other.record.owner == sink.record.owner;
        if !is_alike || !origins(other).iter().any(|origin| written.contains(origin)) {
            continue;
        }
        // `ProbeArgs(...)` and an annotation only pass it on.
        if call_of(scene, other).is_some() && !scene.is_construction(other.expectation.place) {
            values.push(in_its_resources(scene, sites, other, name)?);
        }
    }
    Deployed::agreed(values)
}

fn call_of<'s>(scene: &'s Scene, sink: &Sink) -> Option<&'s SdkCall> {
    scene.flow.sdk_calls_at(sink.expectation.place).next()
}

fn in_its_resources(scene: &Scene, sites: &Sites, sink: &Sink, name: &Name) -> Option<Deployed> {
    let lacks_it = |sink: &Sink| sink.entries_named(name).next().is_none();
    let is_all_seen = sink.contents.unseen.iter().all(|part| part.value.kind == Kind::Declared);
    if !sink.expectation.is_complete || !lacks_it(sink) || !is_all_seen {
        return None;
    }
    let call = call_of(scene, sink).filter(|call| makes_resource(call))?;
    let SymbolKind::Resource { inputs, .. } = call.symbol.kind else { return None };
    let is_beside = |other: &&Sink| {
        other.expectation.place == call.at && other.id == sink.id && lacks_it(other)
    };
    let holders = Holders {
        path: &call.symbol.path,
        names: names(scene, call)?,
        entries: entries(scene, call.at),
        inputs,
        record: sink.id?,
        count: if sink.id == Some(inputs) {
            1
        } else {
            sites.sinks.iter().filter(is_beside).count()
        },
    };
    let deployed = scene.program.stacks.deployed(scene.program.migration, &holders, name)?;
    // Pulumi YAML would read it as a reference.
    Some(deployed).filter(|it| !it.value.to_string().contains("${"))
}

/// For the inputs that are newly required, or whose default changed from one that is not known.
pub(super) fn pins(scene: &Scene, sites: &Sites, sink: &Sink) -> Vec<StatePin> {
    let Some(id) = sink.id.filter(|_| !scene.program.stacks.all.is_empty()) else {
        return Vec::new();
    };
    let (migration, mut pins) = (scene.program.migration, Vec::new());
    // An input that was only an output before is no property of the record.
    let mut record = sink.record.clone();
    for name in &sink.record.newly_required {
        if record.property(&name.camel).is_none() && record.renamed_to(&name.camel).is_none() {
            let new = migration.new_property(id, name).map(|field| field.ty).unwrap_or_default();
            Arc::make_mut(&mut record).properties.push(required(name, new));
        }
    }
    for (index, property) in record.properties.iter().enumerate() {
        let chosen = sink.applicable(scene, property);
        let change = chosen.iter().flatten().map(|&at| &property.changes[at]).next();
        let steps = change.map_or(&[][..], |change| &change.steps);
        let own = Destination::named(property.name.clone());
        let to = change.and_then(Change::destination).unwrap_or(&own);
        let is_required = to.is_rename() && record.newly_required.contains(&to.name);
        let is_wanted = match steps.first() {
            Some(Step::Default(_)) => false,
            Some(Step::NoteIfUnset(_)) => true,
            _ => is_required,
        };
        let has_rival = |other: &Property| {
            other.changes.iter().any(|it| it.destination() == Some(to))
                && sink.entries_named(&other.name).next().is_some()
        };
        if !is_wanted || chosen.is_none() || record.properties.iter().any(has_rival) {
            continue;
        }
        let Some(deployed) = value(scene, sites, sink, &property.name) else { continue };
        if property.is_optional
            && migration.new_default(id, to).is_some_and(|new| deployed.is(&new))
        {
            continue;
        }
        let ty = change.map_or(&property.new, |change| &change.new).clone();
        let data = apply_all(steps, deployed.value).ok();
        let Some(data) = data.and_then(|data| typed(scene, data, &ty)) else { continue };
        let (group, source) = (sink.expectation.group.clone(), change.and_then(Change::source));
        let target = Target { record: record.clone(), index, group, is_plain: false, chosen };
        pins.push(StatePin { target, to: to.clone(), data, ty, source: source.map(str::to_owned) });
    }
    pins
}

/// Whether the patch gives this input, by its old or new name, the value that the state has.
pub(super) fn is_pinned(scene: &Scene, sites: &Sites, sink: &Sink, name: &Name) -> bool {
    pins(scene, sites, sink)
        .iter()
        .any(|pin| pin.to.name == *name || pin.target.property().name == *name)
}

fn required(name: &Name, new: Ty) -> Property {
    Property {
        name: name.clone(),
        old: Ty::Unknown,
        new,
        changes: Vec::new(),
        remains: true,
        is_still_an_output: false,
        replaces: false,
        shift: Shift::Opaque,
        was_optional: true,
        is_optional: false,
    }
}

/// The value as the input takes it, if it does.
fn typed(scene: &Scene, data: Json, ty: &Ty) -> Option<Json> {
    match (ty, data) {
        (_, Json::Null) => None,
        (Ty::List(item), Json::Array(items)) => {
            items.into_iter().map(|data| typed(scene, data, item)).collect()
        }
        (Ty::Scalar(scalar), data) => Step::Convert(*scalar).apply(data).ok(),
        (Ty::Union(members), data) if !scene.traits().exact_types => {
            members.iter().find_map(|member| typed(scene, data.clone(), member))
        }
        // A plan alone gives no types.
        (Ty::Unknown, data) if !scene.program.migration.has_sdks() => Some(data),
        _ => None,
    }
}
