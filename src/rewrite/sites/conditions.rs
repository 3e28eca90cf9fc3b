//! Which of a property's changes apply, by what the program sets beside it.

use serde_json::Value as Json;

use crate::analyze::{Contents, Kind, Value};
use crate::api::Name;
use crate::plan::{Condition, Property};
use crate::rewrite::describe::is_about_own_value;
use crate::rewrite::scene::Scene;
use crate::rewrite::writes::json_of;

/// All that a record holds, and what each of its parts may be.
type Neighbours<'n, 'a> = (&'n Contents<'a>, &'n [Vec<Value>]);

/// `None` if that depends on a value which is not known.
pub fn applicable(
    scene: &Scene,
    property: &Property,
    beside: Option<Neighbours>,
) -> Option<Vec<usize>> {
    let mut chosen = Vec::new();
    for (index, change) in property.changes.iter().enumerate() {
        let is_own = is_about_own_value(property, change);
        let outcomes: Vec<_> =
            change.when.iter().map(|test| holds(scene, test, beside?, is_own)).collect();
        if outcomes.contains(&Some(false)) || (is_own && outcomes.contains(&None)) {
            continue;
        } else if outcomes.contains(&None) {
            return None;
        }
        chosen.push(index);
    }
    Some(chosen)
}

/// With `may`, one value that passes the test is enough.
pub fn holds(scene: &Scene, condition: &Condition, all: Neighbours, may: bool) -> Option<bool> {
    let beside = all.0;
    match condition {
        Condition::Set(name) => is_set(scene, name, all),
        Condition::Unset(name) => is_set(scene, name, all).map(|is_set| !is_set),
        Condition::Is { property, values } => {
            let entries =
                beside.entries.iter().filter(|found| !found.is_hidden && property.is(found.name));
            let given = entries.flat_map(|found| scene.flow.values_in(found.entry.var));
            let data = |kind| if let Kind::Literal(at) = kind { json_of(scene, at) } else { None };
            let given = given.filter(|value| value.kind != Kind::Declared);
            let passes: Vec<Option<bool>> = given
                .map(|value| if value.is_absent() { Some(Json::Null) } else { data(value.kind) })
                .map(|data| Some(values.contains(&data?)))
                .collect();
            match is_set(scene, property, all) {
                _ if may && passes.contains(&Some(true)) => Some(true),
                Some(false) => Some(false),
                Some(true) if passes.iter().all(|&passes| passes == Some(true)) => Some(true),
                _ if !passes.is_empty()
                    && !has_unseen(property, beside)
                    && passes.iter().all(|&passes| passes == Some(false)) =>
                {
                    Some(false)
                }
                _ => None,
            }
        }
    }
}

fn is_set(scene: &Scene, name: &Name, (beside, parts): Neighbours) -> Option<bool> {
    let entries = beside.entries.iter().filter(|found| !found.is_hidden && name.is(found.name));
    let entries: Vec<_> = entries
        .filter(|found| !scene.module(found.entry.value).is_absent(found.entry.value.id))
        .collect();
    if entries.is_empty() && !has_unseen(name, beside) {
        return Some(false);
    }
    let is_certain = |found: &&crate::analyze::Found| {
        let is_always_there = found.through.is_none_or(|whole| scene.flow.values(whole).len() == 1);
        found.entry.position.is_some() && is_always_there && !scene.may_be_absent(found.entry.value)
    };
    // A helper's `{ ...args, ...more }` has other values for other callers.
    let is_passed_on = || {
        always_has(scene, parts, name)
            && !entries.iter().any(|it| scene.may_be_absent(it.entry.value))
    };
    (entries.iter().any(is_certain) || is_passed_on()).then_some(true)
}

pub fn always_has(scene: &Scene, parts: &[Vec<Value>], name: &Name) -> bool {
    let has_it = |&value: &Value| {
        !scene.flow.may_lack(value, &name.camel) || !scene.flow.may_lack(value, &name.snake)
    };
    let is_actual = |value: &Value| value.kind != Kind::Declared;
    parts.iter().any(|values| values.iter().any(is_actual) && values.iter().all(has_it))
}

/// A declared type adds nothing where the objects themselves are in sight.
fn has_unseen(name: &Name, beside: &Contents) -> bool {
    let mut unseen = beside.unseen.iter().filter(|part| part.value.kind != Kind::Declared);
    unseen.any(|part| !part.hidden.iter().any(|hidden| name.is(hidden)))
}
