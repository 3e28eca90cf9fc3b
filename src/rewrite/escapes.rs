//! Places where a changed property may be involved, but the code does not show it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decision::{Decision, Refusal};
use super::describe::{self, is_changed};
use super::scene::Scene;
use crate::analyze::{At, Exposure, Kind, Leak, Type, TypeId, Value};
use crate::ir::{AccessForm, Expr};
use crate::plan::{RecordId, SymbolKind};

pub(super) fn decide(scene: &Scene) -> Vec<Decision> {
    const COMPUTED: &str =
        "The property read here is chosen when the program runs. Check whether it can be this one.";
    const EXPORTED: &str = "A stack output holds this object, so other stacks will see its new shape. Check them, or export the old shape.";
    let mut decisions = lost_reads(scene);
    for read in scene.flow.reads.iter().filter(|read| read.property.is_none()) {
        let topic = scene.mentioned_change(read.record);
        decisions
            .extend(topic.map(|topic| scene.refuse(read.at, topic, Refusal::unseen(COMPUTED))));
    }
    let leaks = scene.flow.sdk_leaks();
    let handed = leaks.iter().filter(|(value, leak)| hands_over_class(scene, *value, leak.place));
    let handed: FxHashSet<Value> = handed.map(|&(value, _)| value).collect();
    for (value, leak) in leaks {
        let Some(record) = record_of(scene, value) else { continue };
        // The call that takes a class has its arguments. What holds the class later adds nothing.
        if handed.contains(&value) && !hands_over_class(scene, value, leak.place) {
            continue;
        }
        match leak.exposure {
            Exposure::Observed => {}
            Exposure::Escaped => decisions.extend(escape(scene, leak, record, value)),
            // That gets a note.
            Exposure::Exported if scene.is_resource_or_result(value, record) => {}
            Exposure::Exported => {
                let first = scene.changes_in(record).first().cloned();
                decisions.extend(
                    first.map(|(_, topic)| {
                        scene.refuse(leak.place, topic, Refusal::assumed(EXPORTED))
                    }),
                );
            }
        }
    }
    decisions.extend(serialised(scene));
    decisions
}

/// Whether a call has one of the SDK's classes or functions as an argument: `add(aws.ec2.Eip, args)`.
fn hands_over_class(scene: &Scene, value: Value, call: At) -> bool {
    let Expr::Call { args, .. } = scene.expr(call) else { return false };
    matches!(value.kind, Kind::Named(_))
        && args.iter().any(|&argument| scene.flow.values(call.with(argument)).contains(&value))
}

/// The properties of one of the SDK's values, or the inputs of one of its classes.
pub(super) fn record_of(scene: &Scene, value: Value) -> Option<RecordId> {
    match (value.kind, value.ty.map(|ty| scene.flow.ty(ty))) {
        (Kind::Named(path), _) => match scene.flow.symbol(path)?.kind {
            SymbolKind::Resource { inputs: record, .. }
            | SymbolKind::Function { arguments: record, .. } => Some(record),
            _ => None,
        },
        (_, Some(Type::Resource(record))) => Some(*record),
        (_, Some(Type::Sdk(shift, _))) => shift.nested_record(),
        _ => None,
    }
}

/// An object of the SDK's that is turned into JSON gives its new keys to whatever reads the text.
fn serialised(scene: &Scene) -> Vec<Decision> {
    const REASON: &str = "The object becomes JSON text here, which will have its new keys. Check what reads that text.";
    let mut decisions = Vec::new();
    for key in ["stringify", "jsonStringify", "dumps", "json_dumps"]
        .iter()
        .flat_map(|name| scene.occurrences(name))
    {
        let module = scene.module(*key);
        let call = module.parent(key.id).and_then(|callee| module.call_of(callee));
        let Some((call, Expr::Call { args, .. })) =
            call.map(|call| (key.with(call), module.expr(call)))
        else {
            continue;
        };
        let values = args.first().map_or(&[][..], |&first| scene.flow.values(key.with(first)));
        let is_output = |value: &&Value| value.kind == Kind::Sdk && !scene.is_resource(**value);
        let topic = values
            .iter()
            .filter(is_output)
            .find_map(|&value| scene.changes_in(record_of(scene, value)?).first().cloned());
        decisions
            .extend(topic.map(|(_, topic)| scene.refuse(call, topic, Refusal::assumed(REASON))));
    }
    decisions
}

/// Reads of a changed name from something that we know nothing about, in a program where such a
/// resource may have gone out of our sight unreported.
fn lost_reads(scene: &Scene) -> Vec<Decision> {
    const REASON: &str =
        "sdkshift cannot tell what this is read from. Check whether it is that resource.";
    let (program, flow) = (scene.program, &scene.flow);
    let outputs = |ty: Option<TypeId>| match flow.ty(ty?) {
        Type::Resource(record) => Some(*record),
        _ => None,
    };
    let made = flow.sdk_calls().iter().flat_map(|call| flow.values(call.at));
    let made: BTreeSet<RecordId> = made.filter_map(|value| outputs(value.ty)).collect();
    let mut changes = FxHashMap::default();
    for id in made {
        let record = flow.record(id);
        // Everything has an `id`.
        for property in record.properties.iter().filter(|property| {
            is_changed(property) && !property.is_redirected() && property.name.camel != "id"
        }) {
            changes
                .insert(scene.spelled(&property.name), (id, describe::property(&record, property)));
        }
    }
    if changes.is_empty() {
        return Vec::new();
    }
    let unclaimed: BTreeSet<RecordId> =
        flow.unclaimed_results().filter_map(|value| outputs(value.ty)).collect();
    let mut decisions = Vec::new();
    for (name, (record, topic)) in &changes {
        for (at, base) in accesses_by(scene, name) {
            let (module, values) = (scene.module(at), flow.values(base));
            let may_be_it =
                unclaimed.contains(record) || program.units[at.unit as usize].computes_imports;
            let is_lost = (values.is_empty() && !flow.is_ruled_out(base))
                || (may_be_it && values.iter().any(is_blind) && flow.may_come_from_program(base));
            let is_read = !matches!(scene.expr(at), Expr::Access { form: AccessForm::Import, .. })
                && module.call_of(at.id).is_none()
                && !module.is_target(at.id);
            if is_lost && is_read && !scene.is_typed_read(at) {
                decisions.push(scene.refuse(at, topic.clone(), Refusal::unseen(REASON)));
            }
        }
    }
    decisions
}

/// Each access with this key, and its base.
fn accesses_by<'s>(scene: &'s Scene, name: &str) -> impl Iterator<Item = (At, At)> + 's {
    scene.occurrences(name).iter().filter_map(|&word| {
        let access = scene.program.parent(word)?;
        let Expr::Access { base, key, .. } = scene.expr(access) else { return None };
        (*key == word.id).then(|| (access, word.with(*base)))
    })
}

pub(super) fn escape(
    scene: &Scene,
    leak: Leak,
    record: RecordId,
    value: Value,
) -> Option<Decision> {
    const REASON: &str =
        "It is handed to code that sdkshift cannot see. Check whether that code uses the property.";
    // Only the program's own code knows its classes' fields, and reads them blindly if they come back.
    // Nobody assigns to a resource's outputs.
    let is_resource = scene.is_resource(value);
    let is_read_blindly = |word: &str| {
        accesses_by(scene, word).any(|(at, base)| {
            scene.flow.values(base).iter().any(is_blind)
                && !(is_resource && scene.module(at).is_target(at.id))
        })
    };
    let topic = match leak.holder {
        // A class takes inputs, and a program that only reads `.arn` gives it none of that name.
        None if matches!(value.kind, Kind::Named(_)) => scene.named_change(record, |word| {
            let is_read = |&(at, _): &(At, At)| !scene.module(at).is_target(at.id);
            scene.occurrences(word).len() > accesses_by(scene, word).filter(is_read).count()
        })?,
        None => scene.mentioned_change(record)?,
        Some(holder) => {
            let (topic, fields) = (
                scene.named_change(record, is_read_blindly)?,
                scene.flow.fields_holding(holder, value),
            );
            (fields.is_empty() || fields.into_iter().any(is_read_blindly)).then_some(topic)?
        }
    };
    Some(scene.refuse(leak.place, topic, Refusal::unseen(REASON)))
}

/// Neither its origin nor its type is known.
fn is_blind(value: &Value) -> bool {
    value.kind == Kind::Unknown && value.ty.is_none()
}
