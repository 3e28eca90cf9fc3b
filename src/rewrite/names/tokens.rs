//! Type tokens in strings, which transforms, policies and mocks compare.

use crate::analyze::At;
use crate::ir::Expr;
use crate::rewrite::decision::{Decision, Refusal, Topic};
use crate::rewrite::scene::Scene;

pub(super) fn decide(scene: &Scene) -> Vec<Decision> {
    let migration = scene.program.migration;
    let (prefix, mut decisions) = (format!("{}:", migration.old_package().provider), Vec::new());
    for at in scene.program.expressions() {
        let Some(old) = scene.word(at).filter(|word| word.starts_with(&prefix)) else { continue };
        let Some(new) = migration.new_token(old) else { continue };
        // An alias is meant to name the old type, and a table may list both.
        let table = |at: At| {
            let module = scene.module(at);
            let is_table =
                |&outer: &_| matches!(module.expr(outer), Expr::List(_) | Expr::Record(_));
            module.ancestors(at.id).take(2).find(is_table).map(|id| at.with(id))
        };
        let has_both = table(at).is_some_and(|own| {
            scene.occurrences(&new).iter().any(|&other| table(other) == Some(own))
        });
        if !is_in_aliases(scene, at) && !has_both {
            let topic = Topic::new("type-token", format!("{old} is now {new}"));
            decisions.push(scene.refuse(
                at,
                topic,
                Refusal::old(
                    "Code that compares this type token no longer matches. Use the new one.",
                ),
            ));
        }
    }
    decisions
}

pub(super) fn is_in_aliases(scene: &Scene, at: At) -> bool {
    let module = scene.module(at);
    module.ancestors(at.id).any(|outer| module.name_of_entry(outer) == Some("aliases"))
}
