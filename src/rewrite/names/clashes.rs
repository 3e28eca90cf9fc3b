//! Names that a language must spell differently because something else has them: a property that
//! is named like its class, and a class that a second wildcard import now brings in.

use crate::analyze::{At, Kind};
use crate::api::path::{lower_first, upper_first};
use crate::ir::Expr;
use crate::lang::Action;
use crate::plan::{Course, Fate};
use crate::rewrite::decision::{Decision, Refusal, Rewriting, Topic};
use crate::rewrite::describe;
use crate::rewrite::scene::Scene;
use crate::rewrite::sites::{Sites, Target};

pub(super) fn decide(scene: &Scene, sites: &Sites) -> Vec<Decision> {
    let mut decisions = Vec::new();
    let written = sites
        .demands
        .values()
        .flatten()
        .map(|demand| (demand.found.entry.key, demand.target.clone()));
    let read = scene.flow.reads.iter().filter_map(|read| {
        let key = scene.module(read.at).key_of_access(read.at.id)?;
        Some((
            read.at.with(key),
            Target::alone(scene, scene.flow.record(read.record), read.property?),
        ))
    });
    for (key, target) in written.chain(read) {
        decisions.extend(respelled(scene, key, &target));
    }
    decisions.extend(hidden_properties(scene));
    decisions.extend(sites.demands.keys().filter_map(|&value| hand_written(scene, value)));
    decisions.extend(scene.program.expressions().filter_map(|at| ambiguous(scene, at)));
    decisions
}

/// `BucketV2.Bucket` becomes `Bucket.BucketName`.
fn respelled(scene: &Scene, key: At, target: &Target) -> Option<Decision> {
    let (record, name) = (&target.record, &target.property().name);
    if target.course() != Course::Stay || record.successor.as_ref() == Some(&record.owner) {
        return None;
    }
    let to = scene.own_name(record, name).transpose()?;
    let topic = Topic::new(
        "renamed",
        format!("{}.{} is now named like its class", record.owner, name.camel),
    );
    let edit = to
        .map(|to| Rewriting::evident(key, Action::RenameKey { key: key.id, to }))
        .map_err(Refusal::blocking);
    Some(scene.decide(
        key,
        topic.in_group(Some(record.owner.clone())),
        edit,
        "Use the name that it has in this language.",
    ))
}

/// A changed property that the old SDK already spelled in its own way is not followed.
fn hidden_properties(scene: &Scene) -> Vec<Decision> {
    const REASON: &str =
        "This language has a name of its own for it. Change it by hand, if it is used.";
    let (mut decisions, program) = (Vec::new(), scene.program);
    for call in
        scene.flow.sdk_calls().iter().filter(|call| !matches!(call.symbol.fate, Fate::Removed(_)))
    {
        for record in call.symbol.kind.records().map(|id| scene.flow.record(id)) {
            for property in
                record.properties.iter().filter(|property| describe::is_changed(property))
            {
                let places = match program.language.own_name(
                    program.migration.old_api(),
                    &record.owner,
                    &property.name,
                ) {
                    Ok(None) => continue,
                    Ok(Some(name)) => scene.occurrences(&lower_first(&name)).to_vec(),
                    Err(_) => vec![call.at],
                };
                let topic = describe::property(&record, property);
                decisions.extend(
                    places
                        .into_iter()
                        .map(|at| scene.refuse(at, topic.clone(), Refusal::assumed(REASON))),
                );
            }
        }
    }
    decisions
}

/// `new Config()`, once a namespace that the file uses has a `Config` too.
fn ambiguous(scene: &Scene, at: At) -> Option<Decision> {
    let (module, program) = (scene.module(at), scene.program);
    let Expr::Name { name, binds } = module.expr(at.id) else { return None };
    if !binds.is_empty() || module.wildcards.is_empty() {
        return None;
    }
    let &[value] = scene.flow.values(at) else { return None };
    let (Kind::Named(_), Some(path)) = (value.kind, scene.flow.segments(value)) else {
        return None;
    };
    let is_kept =
        scene.symbol_at(at).map_or(path[0] == "pulumi", |symbol| symbol.fate == Fate::Kept);
    let (old, new) = (program.migration.old_api()?, program.migration.new_api()?);
    let mut namespaces =
        module.wildcards.iter().filter_map(|&all| scene.sdk_path(at.with(all))).filter(|_| is_kept);
    let has = |api, namespace: &[&str]| program.language.has_class(api, &namespace[1..], name);
    let rival = namespaces
        .find(|&other| other != &path[..path.len() - 1] && has(new, other) && !has(old, other))?;
    let topic = Topic::new("renamed", format!("{name} is now also in {}", rival[1..].join(".")));
    let path = path.iter().map(|&step| step.to_owned()).collect();
    let edit = Rewriting::evident(at, Action::Qualify { reference: at.id, path });
    Some(scene.decide(at, topic, Ok(edit), "Qualify it, as the name is now ambiguous."))
}

/// An object of a class that only this language's SDK had, as docker 3's `DockerBuild`. Generated
/// classes of inputs end in `Args` or `State`, or are in `inputs`.
fn hand_written(scene: &Scene, object: At) -> Option<Decision> {
    const REASON: &str = "No other form of the SDK describes it. Check that it is still there, or use its generated successor.";
    let Expr::Annotated { annotation, .. } = scene.expr(object) else { return None };
    scene.record_literal(object)?;
    let class = object.with(*annotation);
    let (name, values) = (*scene.sdk_path(class)?.last()?, scene.flow.values(class));
    let mut paths = values.iter().filter_map(|&value| scene.flow.segments(value));
    let is_known = scene.symbol_at(class).is_some()
        || name.ends_with("Args")
        || name.ends_with("State")
        || paths.any(|path| path.contains(&"inputs"))
        || values.iter().any(|value| matches!(value.kind, Kind::Class(_)));
    if is_known || !scene.program.migration.has_sdks() {
        return None;
    }
    let topic = Topic::new(
        "removed",
        format!("{} is hand-written, and could not be compared", upper_first(name)),
    );
    Some(scene.refuse(class, topic, Refusal::unseen(REASON)))
}
