//! Type tokens in strings, which transforms, policies and mocks compare.

use crate::analyze::At;
use crate::ir::Expr;
use crate::plan::Fate;
use crate::rewrite::decision::{Decision, Refusal, Topic};
use crate::rewrite::describe::{self, is_changed};
use crate::rewrite::scene::Scene;

pub(super) fn decide(scene: &Scene) -> Vec<Decision> {
    let migration = scene.program.migration;
    let (prefix, mut decisions) = (format!("{}:", migration.old_package().provider), Vec::new());
    for at in scene.program.expressions() {
        let Some(old) = scene.word(at).filter(|word| word.starts_with(&prefix)) else { continue };
        let Some(new) = migration.new_token(old) else {
            decisions.extend(removed(scene, at, old));
            continue;
        };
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
    decisions.extend(property_names(scene));
    decisions
}

/// A token of something that is gone matters if the program uses that, and so must replace it.
fn removed(scene: &Scene, at: At, token: &str) -> Option<Decision> {
    const REASON: &str =
        "Code that compares this type token no longer matches. Use the token of what replaces it.";
    let symbol = scene.program.migration.by_token(token)?;
    let is_used = || scene.flow.symbols().any(|used| used.path == symbol.path);
    if !matches!(symbol.fate, Fate::Removed(_)) || !is_used() || is_in_aliases(scene, at) {
        return None;
    }
    let topic = Topic::new("type-token", format!("{token} was removed"));
    Some(scene.refuse(at, topic, Refusal::assumed(REASON)))
}

/// The `"name"` of `{ "aws:sqs/queue:Queue": ["name", 80] }`, and its like.
fn property_names(scene: &Scene) -> Vec<Decision> {
    const REASON: &str = "This names the property in code that tells resources apart by their type. Check whether it must change for this one.";
    let mut decisions = Vec::new();
    for (at, symbol) in scene.flow.token_words() {
        let word = scene.word(at).unwrap_or_default();
        let mut changed = symbol.kind.records().filter_map(|id| {
            let record = scene.flow.record(id);
            let property = record
                .property(word)
                .filter(|property| is_changed(property) && !property.is_redirected())?;
            Some(describe::property(&record, property))
        });
        decisions
            .extend(changed.next().map(|topic| scene.refuse(at, topic, Refusal::assumed(REASON))));
    }
    decisions
}

pub(super) fn is_in_aliases(scene: &Scene, at: At) -> bool {
    let module = scene.module(at);
    module.ancestors(at.id).any(|outer| module.name_of_entry(outer) == Some("aliases"))
}
