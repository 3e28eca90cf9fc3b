//! The entries that set changed properties. One is edited where it stands only if every use of
//! its record agrees; otherwise a copy is adapted where it meets the SDK.

mod adapters;
mod arrivals;
mod at_run_time;
mod copies;
mod defaults;
mod dissolve;
mod fan_out;
mod gaps;
mod keys;
mod moves;
mod positions;
mod recode;
mod referrals;
mod scalars;
mod shapes;
mod sharing;
mod terms;

use std::collections::BTreeMap;

use serde_json::json;

pub(super) use referrals::referred_read;
pub(super) use terms::{filled, json_of, literal_of, term_of};

use super::decision::{Decision, Placement, Refusal, Rewriting, Topic};
use super::describe;
use super::reads::ReadStates;
use super::scene::Scene;
use super::sites::{Sites, Target};
use crate::analyze::{At, Found, Kind, ObjectId};
use crate::api::Name;
use crate::ir::Expr;
use crate::lang::{Action, Retyping};
use crate::plan::{Course, Shift, Step, apply_all};
use crate::report::Evidence;

const UNDECIDED: &str =
    "Where it goes depends on another property, whose value is not known here. Change it by hand.";

pub(super) struct Writes<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub sites: &'s Sites<'a>,
    pub read_states: &'s ReadStates,
}

/// The type that one expression must get.
#[derive(Clone)]
pub(super) struct Goal<'t> {
    shift: &'t Shift,
    types: Retyping,
    /// Of the property, also for an item in it.
    was_optional: bool,
}

/// An entry that must change, and the edit of its value.
struct Write<'s, 'a> {
    found: Found<'a>,
    target: &'s Target,
    value: Result<Rewriting, Refusal>,
    /// It has no effect, and goes.
    vanishes: bool,
}

pub(super) fn decide<'a>(
    scene: &Scene<'a>,
    sites: &Sites<'a>,
    read_states: &ReadStates,
) -> Vec<Decision> {
    let writes = Writes { scene, sites, read_states };
    let mut decisions = writes.positions();
    for (&value, target) in &sites.typed_values {
        let edit = writes.reshape(value, &Goal::of(target));
        decisions.push(scene.decide(value, writes.topic(target), edit, message(target)));
    }

    let mut changed = writes.changed_entries();
    let sharing = writes.sharing(&changed);
    changed.retain(|&value, _| !sharing.is_copied(&writes, value));
    decisions.extend(writes.dissolutions(&mut changed));
    let mut movers = Vec::new();
    for write in changed.into_values() {
        let is_moved =
            write.target.changes().count() > 1 || matches!(write.target.course(), Course::Move(_));
        if is_moved && write.value.is_ok() && !write.vanishes {
            movers.push(write);
        } else {
            decisions.push(writes.in_place(write, &sharing));
        }
    }
    decisions.extend(writes.moves(movers));
    decisions.extend(writes.copies(&sharing.copied));
    for sink in &sites.sinks {
        decisions.extend(writes.defaults(sink));
        decisions.extend(writes.gaps(sink));
    }
    decisions
}

impl<'s, 'a> Writes<'s, 'a> {
    /// By the entry's value.
    fn changed_entries(&self) -> BTreeMap<At, Write<'s, 'a>> {
        let mut changed = BTreeMap::new();
        for &value in self.sites.demands.keys() {
            let demands = self.sites.live_demands(value);
            let is_retyped = |target: &Target| {
                self.scene.traits().exact_types && target.types().from != target.types().to
            };
            let demand = demands.iter().find(|demand| demand.target.is_changed());
            let Some(demand) = demand.or(demands.iter().find(|demand| is_retyped(&demand.target)))
            else {
                continue;
            };
            let (found, target) = (demand.found, &demand.target);
            let vanishes = self.vanishes(value, target);
            let edit =
                if vanishes { Ok(Rewriting::default()) } else { self.value_edit(value, target) };
            if vanishes
                || target.course() != Course::Stay
                || !edit.as_ref().is_ok_and(Rewriting::is_empty)
            {
                changed.insert(value, Write { found, target, value: edit, vanishes });
            }
        }
        changed
    }

    /// Whether the steps leave nothing of any value that it may have.
    fn vanishes(&self, value: At, target: &Target) -> bool {
        let [change] = target.changes().collect::<Vec<_>>()[..] else { return false };
        let omits = change.steps.iter().any(|step| matches!(step, Step::Omit(_)));
        let is_omitted = |kind| {
            let data = match kind {
                Kind::Literal(at) => json_of(self.scene, at),
                Kind::Object(list) if omits && self.is_always_empty(list) => Some(json!([])),
                _ => None,
            };
            data.is_some_and(|data| apply_all(&change.steps, data).is_ok_and(|left| left.is_null()))
        };
        let values = self.scene.flow.values(value);
        let given =
            || values.iter().filter(|value| !value.is_absent() && value.kind != Kind::Declared);
        let is_gone = !matches!(change.course(), Course::Stay | Course::Rename(_));
        target.chosen.is_some()
            && (is_gone || !self.overrides_another(value))
            && (change.course() == Course::Drop
                || (is_gone && self.scene.module(value).is_absent(value.id))
                || (given().next().is_some() && given().all(|value| is_omitted(value.kind))))
    }

    fn is_always_empty(&self, list: ObjectId) -> bool {
        self.scene.is_list(Kind::Object(list).into())
            && self.scene.flow.bounds(list).most == Some(0)
    }

    /// In `{ ...args, vpc: false }`, taking the entry away would let that of `args` through.
    fn overrides_another(&self, value: At) -> bool {
        self.sites.live_demands(value).iter().any(|demand| {
            let (contents, name) = (&self.sites.sinks[demand.sink].contents, demand.found.name);
            contents.entries.iter().any(|other| other.is_hidden && other.name == name)
                || contents.unseen.iter().any(|part| part.hidden.contains(&name))
        })
    }

    fn value_edit(&self, value: At, target: &Target) -> Result<Rewriting, Refusal> {
        match target.course() {
            _ if target.chosen.is_none() => Err(Refusal::old(UNDECIDED)),
            _ if target.change().is_none() && target.is_changed() => Err(Refusal::old(
                "No counterpart is known for this value, beside these other properties. Set what replaces it.",
            )),
            Course::Report(advice) => Err(describe::removal(
                advice,
                "Set what replaces it, or remove it if you do not need it.",
            )),
            Course::LookUp => Err(Refusal::old("It cannot be set any more. Remove it.")),
            // Its members are edited where they land, and a copied value in each of its places.
            Course::Dissolve | Course::Drop => Ok(Rewriting::default()),
            _ if target.changes().count() > 1 => Ok(Rewriting::default()),
            Course::Stay | Course::Rename(_) | Course::Move(_) => {
                self.reshape(value, &Goal::of(target))
            }
        }
    }

    fn in_place(&self, write: Write, sharing: &sharing::Sharing) -> Decision {
        let Write { found, target, value, vanishes } = write;
        let edit = match target.course() {
            _ if vanishes => self.removal(found),
            Course::Rename(new) => value.and_then(|edit| {
                let others = sharing.renamed_with(self, found, target, new);
                Ok(edit.and(self.renaming(found, target, new)?).and(others))
            }),
            _ => value,
        };
        let is_gone = vanishes
            || (edit.is_err() && !matches!(target.course(), Course::Stay | Course::Rename(_)));
        let message = if vanishes { "Remove it, as it had no effect." } else { message(target) };
        let decision = self.scene.decide(self.site_of(found), self.topic(target), edit, message);
        if is_gone { decision.covering(found.entry.value) } else { decision }
    }

    fn renaming(&self, found: Found, target: &Target, new: &Name) -> Result<Rewriting, Refusal> {
        let (key, demands) = (found.entry.key, self.sites.live_demands(found.entry.value));
        let sinks = || demands.iter().map(|demand| &self.sites.sinks[demand.sink]);
        // Records that only take turns at the call do not meet.
        let meets = |other: &Found| {
            let origin = |found: &Found| self.scene.flow.origin(found.object);
            other.entry.key != key
                && (origin(other) == origin(&found) || other.through != found.through)
        };
        if sinks()
            .flat_map(|sink| sink.entries_named(new))
            .any(|other| meets(other) && self.stays(other))
        {
            return Err(Refusal::old(format!(
                "`{}` is set too. Merge the two into it.",
                new.camel
            )));
        } else if found.entry.name.is_none() {
            return Err(Refusal::old("The key is computed. Rename it where it is made."));
        }
        let own = self.scene.own_name(&target.record, new)?;
        let name = own.unwrap_or_else(|| self.scene.respell_at(key, &target.property().name, new));
        let to = sinks().next().expect("it is demanded").expectation.key(name);
        Ok(Rewriting::evident(key, Action::RenameKey { key: key.id, to }))
    }

    /// Whether an entry has this key once it is migrated.
    fn ends_up_as(&self, found: &Found, name: &Name) -> bool {
        let demands = self.sites.live_demands(found.entry.value);
        let gets_it = |target: &Target| {
            target.changes().count() == 1 && target.course() == Course::Rename(name)
        };
        (name.is(found.name) && self.stays(found))
            || demands.iter().any(|demand| gets_it(&demand.target))
    }

    /// Whether an entry keeps its key.
    fn stays(&self, found: &Found) -> bool {
        self.sites
            .live_demands(found.entry.value)
            .iter()
            .all(|demand| demand.target.course() == Course::Stay)
    }

    fn removal(&self, found: Found) -> Result<Rewriting, Refusal> {
        let entry = self
            .entry_of(found)
            .ok_or(Refusal::old("It has no effect. Remove this assignment."))?;
        if self.may_act(found.entry.value) {
            return Err(Refusal::old(
                "It has no effect, but computing its value may have one. Remove it by hand.",
            ));
        }
        let record = self.scene.flow.origin(found.object);
        Ok(Rewriting::placing(record, Placement::Instead(entry.id, Vec::new()), Evidence::Old))
    }

    /// Making one of the SDK's values does nothing but what its parts do.
    fn may_act(&self, value: At) -> bool {
        let inside =
            self.scene.unboxed(value).or_else(|| self.scene.record_literal(value)).unwrap_or(value);
        match self.scene.expr(inside) {
            Expr::Record(parts) | Expr::List(parts) => {
                parts.iter().any(|&part| self.may_act(inside.with(part)))
            }
            Expr::Entry { key, value, .. } => {
                [key, value].iter().any(|&&part| self.may_act(inside.with(part)))
            }
            _ => self.scene.module(inside).may_act(inside.id),
        }
    }

    /// Its `Entry`, unless it is assigned later.
    fn entry_of(&self, found: Found) -> Option<At> {
        let entry = found.entry.position.and(self.scene.program.parent(found.entry.key))?;
        (self.scene.program.parent(entry) == Some(self.scene.flow.origin(found.object)))
            .then_some(entry)
    }

    /// The whole entry, or the key of a later assignment.
    fn site_of(&self, found: Found) -> At {
        let entry = self.scene.program.parent(found.entry.key);
        let is_whole =
            |&at: &At| matches!(self.scene.expr(at), Expr::Entry { .. } | Expr::Access { .. });
        entry.filter(is_whole).unwrap_or(found.entry.key)
    }

    fn topic(&self, target: &Target) -> Topic {
        if target.is_changed() { target.topic() } else { describe::retyping(target) }
    }
}

fn message(target: &Target) -> &'static str {
    match (target.course(), target.shift()) {
        (Course::Rename(_), Shift::Wrap(_)) => "Rename it and put the value in a list.",
        (Course::Rename(_), Shift::Unwrap(_)) => "Rename it and take the value out of its list.",
        (Course::Rename(_), shift) if shift.affects_value() => "Rename it and convert the value.",
        (Course::Rename(_), _) => "Rename it.",
        (_, Shift::Wrap(_)) => "Put the value in a list.",
        (_, Shift::Unwrap(_)) => "Take the value out of its list.",
        _ => "Convert the value.",
    }
}

impl<'t> Goal<'t> {
    pub fn of(target: &'t Target) -> Self {
        Self {
            shift: target.shift(),
            types: target.types(),
            was_optional: target.property().was_optional,
        }
    }

    /// For the items of a list, on whichever side has one.
    fn inner(&self) -> Self {
        let Retyping { from, to } = &self.types;
        let types = match self.shift {
            Shift::Wrap(_) => Retyping { from: from.clone(), to: to.item() },
            Shift::Unwrap(_) => Retyping { from: from.item(), to: to.clone() },
            _ => Retyping { from: from.item(), to: to.item() },
        };
        Self {
            shift: self.shift.inner().unwrap_or(self.shift),
            types,
            was_optional: self.was_optional,
        }
    }
}
