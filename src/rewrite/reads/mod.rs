//! Code that reads a changed property keeps its meaning: the access gets the new name, and the
//! value is adapted back to its old shape, once, so that its consumers stay as they are.

mod adapters;
mod address;
mod consumers;
mod exact;
mod inverse;
mod retyped;
mod uses;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use inverse::old_shape;

use super::decision::{Decision, Refusal, Rewriting};
use super::scene::Scene;
use super::sites::{Sites, Target};
use super::writes::{Goal, Writes, referred_read};
use crate::analyze::{At, Kind, Value, changes_outline};
use crate::api::{Scalar, Side};
use crate::ir::{AccessForm, Expr, Fallback};
use crate::lang::Action;
use crate::plan::{Course, Form, RecordId, Shift, Step};
use consumers::Consumer;

const AMBIGUOUS: &str = "The same code also handles other objects, whose property has not changed. Separate the two, then run again.";
const CHARACTER_OR_ITEM: &str = "This took the first character, and now takes the first item. Take the only item first, or mark the line `sdkshift: migrated` if the item is meant.";

/// For each read of a value whose shape changed, what its consumers will see.
pub(super) type ReadStates = FxHashMap<At, ReadState>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadState {
    /// Its consumers are right for the new type.
    New,
    /// They are, or may be, written for the old one.
    Old,
    /// It is left to a person.
    Refused,
}

struct Reads<'s, 'a> {
    scene: &'s Scene<'a>,
    sites: &'s Sites<'a>,
}

/// One access to a changed property.
struct ReadSite<'r> {
    access: At,
    target: &'r Target,
    /// The access itself, or each use of the variable that it sets, with the expressions that
    /// hold what that gives.
    reads: Vec<(At, &'r [At])>,
}

pub(super) fn decide<'a>(scene: &Scene<'a>, sites: &Sites<'a>) -> (Vec<Decision>, ReadStates) {
    let reads = Reads { scene, sites };
    let mut accesses: BTreeMap<At, Vec<(RecordId, Target)>> = BTreeMap::new();
    for read in &scene.flow.reads {
        let target =
            |index| (read.record, Target::alone(scene, scene.flow.record(read.record), index));
        accesses.entry(read.at).or_default().extend(read.property.map(target));
    }
    let (holders, referred) = (reads.holders(), reads.referred());
    let mut uses: BTreeMap<At, Vec<At>> = BTreeMap::new();
    for &read in holders.keys() {
        uses.entry(reads.source_of(read)).or_default().push(read);
    }
    let (mut decisions, mut states) = (Vec::new(), ReadStates::default());
    for (&access, targets) in accesses.iter().filter(|(access, _)| !referred.contains(access)) {
        if scene.traits().has_pointers {
            decisions.extend(reads.decide_exactly(access, targets, &mut states));
            continue;
        }
        let Some((record, target)) = targets.iter().find(|(_, target)| target.is_changed()) else {
            decisions.extend(
                targets.first().and_then(|(id, target)| reads.retyped(access, *id, target)),
            );
            continue;
        };
        let mut own = uses.remove(&access).unwrap_or_default();
        own.sort_unstable();
        let site = ReadSite {
            access,
            target,
            reads: own.iter().map(|read| (*read, &holders[read][..])).collect(),
        };
        let is_clear = targets.iter().all(|(_, other)| other.agrees_with(target))
            && !reads.may_read_other(access, target);
        let outcome = match reads.rewriting(&site) {
            Ok((edit, _)) if !edit.is_empty() && !is_clear => Err(Refusal::assumed(AMBIGUOUS)),
            Ok((edit, own)) => {
                states.extend(own);
                Ok(Rewriting { is_evident: reads.is_gone(*record, target), ..edit })
            }
            Err(refusal) => Err(refusal),
        };
        if outcome.is_err() {
            states.extend(own.iter().map(|&read| (read, ReadState::Refused)));
        }
        decisions.push(scene.decide(
            access,
            target.topic(),
            outcome,
            "Read it so that its users see what they saw before.",
        ));
    }
    (decisions, states)
}

impl Reads<'_, '_> {
    /// The accesses that feed an input which says for itself what it now takes.
    fn referred(&self) -> FxHashSet<At> {
        let mut accesses = FxHashSet::default();
        for (&value, demands) in &self.sites.demands {
            for step in demands
                .iter()
                .flat_map(|demand| demand.target.changes())
                .flat_map(|change| &change.steps)
            {
                if let Step::Refer { resources, .. } = step {
                    accesses.extend(
                        referred_read(self.scene, value, resources).map(|(access, _)| access),
                    );
                }
            }
        }
        accesses
    }

    /// Whether the new SDK has nothing of the old name, so that a read of it is surely old.
    fn is_gone(&self, record: RecordId, target: &Target) -> bool {
        let name = &target.property().name;
        target.course() != Course::Stay
            && name.camel != "id"
            && self.scene.program.migration.new_property(record, name).is_none()
    }

    /// Writes that do not depend on any read.
    fn with_writes<T>(&self, ask: impl FnOnce(&Writes) -> T) -> T {
        ask(&Writes { scene: self.scene, sites: self.sites, read_states: &ReadStates::default() })
    }

    /// The access, or typed variable, that a read gets its value from.
    fn source_of(&self, read: At) -> At {
        let Expr::Name { binds, .. } = self.scene.program.expr(read) else { return read };
        let mut held = binds.iter().flat_map(|&bind| self.scene.flow.values(read.with(bind)));
        held.find_map(|value| if let Kind::Held(source) = value.kind { Some(source) } else { None })
            .unwrap_or(read)
    }

    fn may_read_other(&self, access: At, target: &Target) -> bool {
        let is_sdk = |value: &Value| {
            value.is_absent() || matches!(value.kind, Kind::Read(_) | Kind::Held(_))
        };
        if changes_outline(target.shift()) {
            return !self.scene.flow.values(access).iter().all(is_sdk);
        }
        let Expr::Access { base, .. } = self.scene.program.expr(access) else { return false };
        let is_foreign = |value: &Value| {
            value.ty.is_none() && matches!(value.kind, Kind::Unknown | Kind::Data | Kind::Foreign)
        };
        let is_own = |value: &Value| {
            value.ty.is_none()
                && !self.scene.flow.may_lack(*value, &self.scene.spelled(&target.property().name))
        };
        self.scene
            .flow
            .values(access.with(*base))
            .iter()
            .any(|value| is_foreign(value) || is_own(value))
    }

    fn rewriting(&self, site: &ReadSite) -> Result<(Rewriting, Vec<(At, ReadState)>), Refusal> {
        let (access, target, module) = (site.access, site.target, self.scene.module(site.access));
        let all_old = || site.reads.iter().map(|&(read, _)| (read, ReadState::Old)).collect();
        let (mut edit, way) = self.address(access, target)?;
        if let Some(way) = way {
            return Ok((edit.and(self.through_holders(site, way)?), all_old()));
        }
        if let Some(Expr::Choice { when: Fallback::Undefined, right, .. }) =
            module.parent_expr(access.id)
            && target.record.side == Side::Input
        {
            edit =
                edit.and(self.with_writes(|writes| {
                    writes.reshape(access.with(*right), &Goal::of(target))
                })?);
        }
        let lists = self.scene.flow.written_behind(access);
        if matches!(target.shift(), Shift::Unwrap(inner) if !changes_outline(inner))
            && let Some((statement, value)) = self.scene.append_to(access)
            && !lists.is_empty()
            && lists.iter().all(|&list| self.scene.is_filled_once(list))
        {
            let assignment = Action::Assign { statement, target: access.id, value };
            return Ok((edit.and(Rewriting::evident(access, assignment)), all_old()));
        }
        let is_exported = |&(read, _): &(At, _)| {
            read != access && module.exports.iter().any(|export| export.value == read.id)
        };
        if site.reads.iter().any(is_exported)
            || !self.scene.flow.leaks_of_value(Kind::Held(access)).is_empty()
            || self.assigns_pattern(access)
        {
            return Ok((self.extracted(site)?, all_old()));
        }
        let mut states = Vec::new();
        for &(read, holders) in &site.reads {
            let state = self.state(target, read, holders)?;
            states.push((read, state));
            if state == ReadState::Old
                && !matches!(target.course(), Course::Dissolve | Course::LookUp)
            {
                if read != access && self.is_reassigned(read) {
                    return Err(Refusal::assumed(AMBIGUOUS));
                }
                edit.actions.extend(self.adapters(site, read, holders)?);
            }
        }
        if site.reads.is_empty() {
            edit.actions.extend(self.retyping(access, target));
        }
        Ok((edit, states))
    }

    fn state(&self, target: &Target, read: At, holders: &[At]) -> Result<ReadState, Refusal> {
        let shift = target.shift();
        let leaks: Vec<At> = self
            .scene
            .flow
            .leaks_of_value(Kind::Read(read))
            .iter()
            .map(|leak| leak.place)
            .collect();
        let consumers = self.consumers(read, holders, &leaks, shift);
        // An unset block is now an empty list, which a test for its presence would pass.
        let is_block = matches!(shift, Shift::Wrap(inner) if inner.nested_record().is_some())
            && target.record.side == Side::Output;
        let is_passive = |found: &Consumer| {
            matches!(found, Consumer::Passing | Consumer::SameInput)
                || (*found == Consumer::Tested && !is_block)
        };
        let is_only_tested = consumers.contains(&Consumer::Tested)
            && consumers.iter().all(|found| matches!(found, Consumer::Passing | Consumer::Tested));
        // Where types are exact, a list is tested for presence in another way than one value.
        let is_another_test = self.scene.traits().exact_types && matches!(shift, Shift::Wrap(_));
        let is_old = (target.course() != Course::Stay && !consumers.iter().all(is_passive))
            || (is_only_tested && (is_block || is_another_test));
        match if is_old { ReadState::Old } else { self.read_state(shift, &consumers) } {
            ReadState::New if self.may_take_characters(target, holders, &consumers) => {
                Err(Refusal::assumed(CHARACTER_OR_ITEM))
            }
            ReadState::Old if consumers.contains(&Consumer::Mutated) => Err(Refusal::old(
                "The list is changed in place, and is now a single value. Assign that instead.",
            )),
            state => Ok(state),
        }
    }

    /// Whether what looks like the use of a list may be that of the old string's characters.
    fn may_take_characters(&self, target: &Target, holders: &[At], consumers: &[Consumer]) -> bool {
        let shift = target.shift();
        if !matches!(shift, Shift::Wrap(inner) if matches!(**inner, Shift::Opaque | Shift::Scalar(Scalar::String)))
        {
            return false;
        }
        let mut uses = holders
            .iter()
            .zip(consumers)
            .filter(|(_, found)| matches!(found, Consumer::FirstItem | Consumer::AsList))
            .peekable();
        uses.peek().is_some()
            && uses.all(|(&holder, consumer)| {
                let module = self.scene.program.module(holder);
                match module.access_on(holder.id).filter(|_| *consumer == Consumer::FirstItem) {
                    Some((access, _))
                        if self.scene.program.language.may_take_character(module, access) =>
                    {
                        true
                    }
                    Some((access, _)) => {
                        module.is_dereferenced(access) && self.is_written_as_old_only(target)
                    }
                    None => {
                        matches!(module.parent_expr(holder.id), Some(Expr::Element(_)))
                            && self.is_written_as_old_only(target)
                    }
                }
            })
    }

    /// All that the program writes to the input of a property's name.
    fn written_to(&self, target: &Target) -> impl Iterator<Item = &Value> {
        self.sites.entries_for(target).iter().flat_map(|&value| self.scene.flow.values(value))
    }

    /// Whether every literal that the program writes to this property is still a string.
    fn is_written_as_old_only(&self, target: &Target) -> bool {
        let written = self.written_to(target).filter(|value| !matches!(value.kind, Kind::Read(_)));
        let mut forms = written
            .filter_map(|&value| self.with_writes(|writes| writes.form_of(value)))
            .peekable();
        // A builder takes one string for a list too.
        !self.scene.traits().exact_types
            && forms.peek().is_some()
            && forms.all(|form| form != Form::List)
    }

    fn assigns_pattern(&self, access: At) -> bool {
        let module = self.scene.program.module(access);
        matches!(module.expr(access.id), Expr::Access { form: AccessForm::Pattern, .. })
            && matches!(
                module.parent_expr(access.id),
                Some(Expr::Bind { declares: None, annotation: Some(_), .. } | Expr::Store { .. })
            )
    }

    fn is_reassigned(&self, name: At) -> bool {
        matches!(self.scene.program.expr(name), Expr::Name { binds, .. } if binds.len() > 1)
    }
}
