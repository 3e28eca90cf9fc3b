//! Methods that are named after their resource, as Go's `ToRouteOutput`, and so renamed with it.

use std::collections::BTreeMap;

use crate::analyze::{Type, Value};
use crate::api::path::split;
use crate::ir::Expr;
use crate::lang::Action;
use crate::rewrite::decision::{Decision, Rewriting, Topic};
use crate::rewrite::scene::Scene;

pub(super) fn decide(scene: &Scene) -> Vec<Decision> {
    let (language, mut decisions) = (scene.program.language, Vec::new());
    let made: BTreeMap<_, _> =
        scene.flow.sdk_calls().iter().map(|call| (&call.symbol.path, &call.symbol)).collect();
    for (old, symbol) in made {
        let methods = language.methods_named_after(split(old).1);
        let Some(new) = methods.first().and_then(|_| scene.new_path(old)) else { continue };
        let is_it = |value: &Value| matches!(value.ty.map(|ty| scene.flow.ty(ty)), Some(Type::Resource(id)) if scene.flow.record(*id).owner == *old);
        let topic = Topic::new("renamed", format!("{old} is now {new}"));
        let topic = Topic { source: symbol.source.clone(), group: Some(old.clone()), ..topic };
        for (was, now) in methods
            .iter()
            .zip(language.methods_named_after(split(&new).1))
            .filter(|(was, now)| *was != now)
        {
            for &key in scene.occurrences(was) {
                let receiver = match scene.module(key).parent_expr(key.id) {
                    Some(Expr::Access { base, .. }) => Some(*base),
                    Some(Expr::Sequence(parts)) => parts.last().copied(),
                    _ => None,
                };
                if receiver.is_some_and(|id| scene.flow.values(key.with(id)).iter().any(is_it)) {
                    let edit =
                        Rewriting::evident(key, Action::RenameKey { key: key.id, to: now.clone() });
                    decisions.push(scene.decide(key, topic.clone(), Ok(edit), "Use the new name."));
                }
            }
        }
    }
    decisions
}
