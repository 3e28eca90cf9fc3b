//! Holds a resource's stored inputs against the changes to them, and against the patched program.

use serde_json::Value as Json;

use super::data::{Stored, is_blank, is_same, is_sealed};
use super::declared::{Declaration, is_ignored};
use super::forecast::Hazard;
use crate::api::Name;
use crate::memo::Memo;
use crate::plan::{Change, Condition, Destination, Migration, Property, RecordId, Shift};
use crate::plan::{Step, apply_all};
use crate::report::Effect;

/// For a destination in a record: whether it forces replacement, and its new default.
pub(super) type InputTraits = Memo<(RecordId, Destination, bool), (bool, Option<String>)>;

pub(super) struct InputCheck<'a> {
    pub migration: &'a Migration,
    pub traits: &'a InputTraits,
    /// The calls that may make the resource. None if the program is not in sight.
    pub declarations: &'a [&'a Declaration],
    /// The old paths that the state records as ignored.
    pub ignored: &'a [String],
    /// A plan knows of a hook that converts this state.
    pub has_hook: bool,
    pub outputs: &'a Json,
    pub hazards: Vec<Hazard>,
}

/// The names that lead to an object or an input, before and after the upgrade.
#[derive(Clone, Default)]
pub(super) struct Route {
    old: Vec<String>,
    new: Vec<String>,
}

/// One input under one of its changes.
struct Input<'a> {
    property: &'a Property,
    change: &'a Change,
    stored: Stored<'a>,
    route: Route,
    forces_replacement: bool,
    new_default: Option<String>,
}

impl InputCheck<'_> {
    pub fn object(&mut self, id: RecordId, stored: Stored, route: &Route) {
        let record = self.migration.record(id);
        for property in &record.properties {
            let name = &property.name.camel;
            if property.changes.is_empty() && property.shift.nested_record().is_none() {
                continue;
            }
            let own = Destination::named(property.name.clone());
            let is_given = stored.is_given(name);
            let mut inside = Some((&property.shift, &own));
            let applies = |change: &&Change| change.when.iter().all(|it| holds(it, stored));
            for change in property.changes.iter().filter(applies) {
                let to = change.destination().unwrap_or(&own);
                let key = (id, to.clone(), property.replaces);
                let (forces_replacement, new_default) = self.traits.get(key, || {
                    let forces = self.migration.forces_replacement(id, property, to);
                    (forces, self.migration.new_default(id, to))
                });
                let route = route.to(name, to);
                let input =
                    Input { property, change, stored, route, forces_replacement, new_default };
                if is_given {
                    self.given(&input);
                } else {
                    self.unset(&input);
                }
                inside = change.advice().is_none().then_some((&change.shift, to));
            }
            if let Some((shift, to)) = inside.filter(|_| is_given) {
                self.value(shift, stored.member(name), &route.to(name, to));
            }
        }
    }

    fn value(&mut self, shift: &Shift, stored: Stored, route: &Route) {
        let Some(id) = shift.nested_record().filter(|_| !is_sealed(stored.inputs)) else { return };
        match (shift, stored.inputs) {
            (Shift::Map(inner), Json::Object(_)) => {
                let route = route.to("*", &Destination::named(Name::from_camel("*")));
                for item in stored.items() {
                    self.value(inner, item, &route);
                }
            }
            (_, Json::Array(_)) => {
                for item in stored.items() {
                    self.value(shift.inner().unwrap_or(shift), item, route);
                }
            }
            (_, Json::Object(_)) => self.object(id, stored, route),
            _ => {}
        }
    }

    /// An input that the old program left to a default.
    fn unset(&mut self, input: &Input) {
        let Input { property, change, stored, route, .. } = input;
        let note = match change.steps.first() {
            Some(Step::NoteIfUnset(note)) => Some(note.as_str()),
            Some(Step::Default(_)) => None,
            _ if property.is_newly_required() => None,
            _ => return,
        };
        let planned = apply_all(&change.steps, Json::Null).ok().filter(|value| !value.is_null());
        // Outputs hold zeroes for what does not apply, so they do not overrule a plan.
        let is_trusted = planned.is_none() || stored.is_defaulted(&property.name.camel);
        let deployed = stored.effective(&property.name).filter(|_| is_trusted);
        let deployed = deployed.and_then(|value| apply_all(&change.steps, value.clone()).ok());
        let (name, key) = (route.new.join("."), route.new_key());
        let effect = input.effect();

        let heeded = self.declarations.iter().filter(|it| !is_ignored(&it.ignored, &key));
        let (mut is_pinned, mut is_unseen) = (!self.declarations.is_empty(), false);
        for declaration in heeded {
            match (declaration.inputs.get(&key), &deployed) {
                // Which of several calls makes it is not known.
                (Some(Some(set)), Some(deployed))
                    if self.declarations.len() == 1 && !is_same(set, deployed) =>
                {
                    let text = format!(
                        "`{name}` is {deployed} in this stack, and the program now sets another value{}. \
                         Set it to {deployed} for this stack.",
                        input.consequence()
                    );
                    return self.add(effect, text);
                }
                (Some(_), _) => {}
                (None, _) => {
                    (is_pinned, is_unseen) = (false, is_unseen || declaration.is_partly_unseen)
                }
            }
        }
        // Without a required input nothing is deployed, and the site is reported.
        if is_pinned || !property.is_optional {
            return;
        }
        // Documentation lags, so it counts only where the plan or the note bears it out.
        let is_new_default = |deployed: &Json, new: &String| {
            is_same(deployed, &new.as_str().into())
                && planned.as_ref().is_none_or(|old| !is_same(old, deployed))
                && note.is_none_or(|note| note.contains(new))
        };
        if deployed
            .as_ref()
            .zip(input.new_default.as_ref())
            .is_some_and(|(a, b)| is_new_default(a, b))
        {
            return;
        }
        let doubt =
            if is_unseen { " unless arguments that sdkshift cannot see set it" } else { "" };
        let mut text =
            format!("`{name}` is unset{doubt}, and its default changes{}.", input.consequence());
        text.extend(note.map(|note| format!(" {note}")));
        if input.forces_replacement && stored.is_defaulted(&property.name.camel) {
            text += " The provider may go on using the old default that the state records, \
                     but only until the resource is made anew or imported.";
        }
        match deployed.or(planned) {
            Some(value) => text += &format!(" To keep what is deployed, set `{name}` to {value}."),
            None if change.source().is_none() => {
                text += &format!(" Set `{name}` to the value that you want.")
            }
            None => {}
        }
        self.add(effect, text);
    }

    /// An input that the old program set.
    fn given(&mut self, input: &Input) {
        let Input { property, change, stored, route, .. } = input;
        let (old, new) = (route.old.join("."), route.new.join("."));
        let (_, steps, place) = change.phases();
        let value = &stored.inputs[&property.name.camel];
        if let Some(advice) = change.advice() {
            // The steps before the report may let this value go.
            if property.replaces && apply_all(&change.steps, value.clone()).is_err() {
                self.add(
                    Effect::Replace,
                    format!("`{old}` cannot stay as it is{}. {}", input.consequence(), advice.text),
                );
            }
            return;
        }
        let migrated = apply_all(steps, value.clone()).ok().filter(|_| !is_sealed(value));
        let is_recoded = migrated.as_ref().map_or(!steps.is_empty(), |new| new != value);
        let is_moved = route.old != route.new;
        if matches!(place, Some(Step::Drop | Step::Dissolve)) || !(is_moved || is_recoded) {
            return;
        }

        let key = route.new_key();
        let is_kept_old = match self.declarations {
            [] => is_ignored(self.ignored, &Declaration::key(route.old.iter().map(String::as_str))),
            all => all.iter().any(|it| is_ignored(&it.ignored, &key)),
        };
        if is_kept_old {
            let harm = match is_moved {
                true => format!("the state has it as `{old}`, so the first update resets it"),
                false => {
                    "the state has it in its old form, which Pulumi then sends to the new provider"
                        .to_owned()
                }
            };
            let text = format!(
                "`{new}` is among `ignoreChanges`, and {harm}{}. Give it the deployed value, leave it out of \
                 `ignoreChanges` for one `pulumi up`, then put it back.",
                input.consequence()
            );
            return self.add(input.effect(), text);
        }

        // The provider compares the new input with the stored output of that name.
        let depth = route.old.len() - 1;
        let beside = match route.new.strip_prefix(&route.old[..depth]) {
            Some(rest) => output_at(stored.outputs, rest),
            None => output_at(self.outputs, &route.new),
        };
        let is_remapped =
            steps.iter().any(|step| matches!(step, Step::Map(_) | Step::Negate | Step::Scale(_)));
        let differs = match &migrated {
            _ if is_sealed(beside) || !stored.outputs.is_object() || is_sealed(stored.outputs) => {
                false
            }
            Some(new) if is_blank(new) => false,
            _ if is_blank(beside) => is_moved,
            Some(new) => is_remapped && !is_same(new, beside),
            None => false,
        };
        if differs && input.forces_replacement && !self.has_hook {
            let cause = match is_moved {
                true => format!("`{old}` is now `{new}`, which the state does not have"),
                false => format!("`{new}` is now written in another way than the state has it"),
            };
            let text = format!(
                "{cause}, and a difference there replaces the resource unless the provider converts the state. \
                 Upgrade with `pulumi up --refresh --run-program`, and stop if its preview shows a replacement. \
                 If it does, or the refresh fails, run `pulumi state delete URN`, then `pulumi import TYPE NAME ID`."
            );
            self.add(Effect::Replace, text);
        }
    }

    fn add(&mut self, effect: Effect, text: String) {
        // Each item of a list gives the same.
        if !self.hazards.iter().any(|known| known.text == text) {
            self.hazards.push(Hazard { effect, text });
        }
    }
}

impl Input<'_> {
    fn effect(&self) -> Effect {
        if self.forces_replacement { Effect::Replace } else { Effect::Update }
    }

    fn consequence(&self) -> &'static str {
        if self.forces_replacement { ", which replaces the resource" } else { "" }
    }
}

impl Route {
    fn to(&self, name: &str, to: &Destination) -> Self {
        let mut route = self.clone();
        route.old.push(name.to_owned());
        route.new.truncate(route.new.len().saturating_sub(to.up));
        route.new.extend(to.names().map(|name| name.camel.clone()));
        route
    }

    fn new_key(&self) -> String {
        Declaration::key(self.new.iter().map(String::as_str))
    }
}

/// A condition is about the old program, which did not set what the provider filled in.
fn holds(condition: &Condition, stored: Stored) -> bool {
    let is_given = stored.is_given(&condition.property().camel);
    condition.holds(if is_given { stored.inputs } else { &Json::Null })
}

/// Through the first item of each list, and no further than a secret.
fn output_at<'a>(outputs: &'a Json, names: &[String]) -> &'a Json {
    names.iter().fold(outputs, |held, name| match held.get(0).unwrap_or(held) {
        sealed if is_sealed(sealed) => sealed,
        object => &object[name],
    })
}
