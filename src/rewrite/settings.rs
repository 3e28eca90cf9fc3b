//! Code that reads or sets a provider's settings. Their keys in the stack's files change with the
//! provider's inputs, and a reader of an old key would silently get nothing.

use super::decision::{Decision, Refusal, Rewriting};
use super::describe::{self, is_changed};
use super::paths::migrated;
use super::presence::Presence;
use super::reads::old_shape;
use super::scene::Scene;
use super::sites::Target;
use crate::analyze::{At, changes_outline};
use crate::ir::{Expr, Literal};
use crate::lang::{Action, Retyping, Term, Typed};
use crate::plan::{Course, RecordId, Spelling, SymbolKind};
use crate::text::Layer;

pub(super) fn decide(scene: &Scene) -> Vec<Decision> {
    let migration = scene.program.migration;
    let Some(inputs) = provider_inputs(scene) else { return Vec::new() };
    // In YAML the settings are the provider's inputs themselves.
    if scene.traits().spelling == Spelling::Schema || scene.changes_in(inputs).is_empty() {
        return Vec::new();
    }
    let (record, prefix) =
        (scene.flow.record(inputs), format!("{}:", migration.old_package().provider));
    let mut decisions = Vec::new();
    for at in scene.program.expressions() {
        let Some(word) = scene.word(at) else { continue };
        if let Some(path) = word.strip_prefix(&prefix).filter(|path| !path.contains(':')) {
            decisions.extend(full_key(scene, at, &prefix, path, inputs));
        } else if let Some(index) =
            record.index_of(word).filter(|&index| is_changed(&record.properties[index]))
        {
            decisions.extend(reader(scene, at, &Target::alone(scene, record.clone(), index)));
        }
    }
    decisions
}

/// `"aws:assumeRole.roleArn"`, as the Automation API takes it.
fn full_key(scene: &Scene, at: At, prefix: &str, path: &str, record: RecordId) -> Option<Decision> {
    let whole = scene.flow.record(record);
    // A whole value is given, and in the old shape.
    if let Some(property) = whole.property(path).filter(|property| property.shift.affects_value()) {
        let refusal = Refusal::assumed(
            "This names the provider's setting. Give it the new key, and its value the new shape.",
        );
        return Some(scene.refuse(at, describe::property(&whole, property), refusal));
    }
    let (topic, paths) = migrated(scene, path, record)?;
    let edit = paths.and_then(|paths| match &paths[..] {
        [only] if scene.module(at).is_quoted(at.id) => {
            let with = Term::Literal(Literal::String(format!("{prefix}{only}")));
            Ok(Rewriting::evident(
                at,
                Action::Replace { value: at.id, with, layer: Layer::Convert, to: Typed::UNKNOWN },
            ))
        }
        _ => Err(Refusal::old("This names the provider's setting. Give it the new key.")),
    });
    Some(scene.decide(at, topic, edit, "Name the setting's new key."))
}

/// `aws.config.key`, or `new Config("aws").get("key")`.
fn reader(scene: &Scene, key: At, target: &Target) -> Option<Decision> {
    let site = scene.program.parent(key)?;
    let is_typed = match scene.expr(site) {
        Expr::Access { base, .. }
            if scene.sdk_path(key.with(*base)).is_some_and(|path| path[1..] == ["config"]) =>
        {
            true
        }
        Expr::Call { callee, .. } => {
            let Expr::Access { base, .. } = scene.expr(key.with(*callee)) else { return None };
            is_providers_config(scene, key.with(*base)).then_some(false)?
        }
        _ => return None,
    };
    // Only Node's `config` module gives an object as more than text.
    let can_adapt =
        is_typed && scene.traits().has_undefined && !scene.module(site).is_import(site.id);
    let (shift, by_hand) = (target.shift(), || {
        Refusal::assumed(
            "This reads the provider's setting, which changes in the stack's files too. Read its new key and shape.",
        )
    });
    let mut edit = match target.course() {
        Course::Stay => Ok(Rewriting::default()),
        Course::Rename(new) => {
            let to = if is_typed { scene.spelled(new) } else { new.camel.clone() };
            Ok(Rewriting::evident(key, Action::RenameKey { key: key.id, to }))
        }
        Course::Report(advice) => Err(describe::removal(advice, "Stop reading this setting.")),
        _ => Err(by_hand()),
    };
    if changes_outline(shift) {
        edit = edit.and_then(|edit| {
            let op =
                old_shape(scene, shift, true).ok().filter(|_| can_adapt).ok_or_else(by_hand)?;
            let op = Presence { absent: true, ..Presence::default() }.lift(op);
            let action =
                Action::Adapt { value: site.id, op, layer: Layer::Read, types: Retyping::UNKNOWN };
            Ok(edit.and(Rewriting::of(site, action, crate::report::Evidence::Assumed)))
        });
    }
    Some(scene.decide(site, target.topic(), edit, "Read the setting under its new key."))
}

/// Whether it is `Config("aws")`, or a variable or field that holds one.
fn is_providers_config(scene: &Scene, at: At) -> bool {
    let (flow, provider) = (&scene.flow, &scene.program.migration.old_package().provider);
    let is_config = |&value: &_| flow.segments(value).is_some_and(|path| path.contains(&"Config"));
    let names_provider = |call: At| {
        let Expr::Call { args, .. } = scene.expr(call) else { return false };
        args.first().is_some_and(|&name| scene.word(call.with(name)) == Some(provider))
    };
    let is_made_so = match scene.expr(scene.program.bare(at)) {
        Expr::Call { .. } => names_provider(scene.program.bare(at)),
        Expr::Name { binds, .. }
            if binds.iter().all(|&bind| {
                matches!(scene.expr(at.with(scene.module(at).unbound(bind))), Expr::Call { .. })
            }) =>
        {
            binds.iter().any(|&bind| names_provider(at.with(scene.module(at).unbound(bind))))
        }
        // Made elsewhere, it may be any that the program makes.
        _ => scene
            .occurrences(provider)
            .iter()
            .filter_map(|&name| scene.program.parent(name))
            .any(|call| flow.values(call).iter().any(is_config)),
    };
    is_made_so && flow.values(at).iter().any(is_config)
}

/// A stack may take the provider's settings from an environment, which is not in the repository.
pub(super) fn note(scene: &Scene) -> Option<String> {
    scene.program.units.iter().find(|unit| unit.module.imports_settings)?;
    let changes = scene.changes_in(provider_inputs(scene)?);
    let provider = &scene.program.migration.old_package().provider;
    let names = describe::names(changes.iter().map(|(name, _)| name));
    (!changes.is_empty()).then(|| format!("A stack imports an environment, which sdkshift cannot read. If that gives {provider} the setting {names}, change it there too."))
}

fn provider_inputs(scene: &Scene) -> Option<RecordId> {
    let provider = scene.program.migration.symbol(Spelling::Schema, &["Provider"])?;
    if let SymbolKind::Resource { inputs, .. } = provider.kind { Some(inputs) } else { None }
}
