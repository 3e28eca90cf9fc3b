//! Editing the entries that set changed properties. A shared record is changed only if every
//! use agrees; otherwise a copy is adapted where it meets the SDK.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Sites;
use super::demands::{Demand, Target};
use super::describe::{self, is_changed};
use super::outcome::Refusal;
use super::writes::Reshaping;
use crate::analyze::{At, Found};
use crate::ir::{Expr, Operator};
use crate::lang::{Action, Method};
use crate::plan::{PropertyFate, Shift};

/// A sink, and the index of one of its record's properties.
pub(super) type Slot = (usize, usize);

impl<'a> Sites<'a> {
    pub(super) fn migrate_entries(&mut self) {
        for (value, target) in std::mem::take(&mut self.typed_values) {
            let reshaping = self.reshape(value, &target.property().shift, &target);
            self.settle(value, &target, reshaping);
        }
        let mut edits = BTreeMap::new();
        for (value, target) in self.changed_entries() {
            let edit = self.entry_edit(value, &target);
            if !edit.as_ref().is_ok_and(|edit| {
                edit.steps.is_empty() && target.property().fate == PropertyFate::Kept
            }) {
                edits.insert(value, (target, edit));
            }
        }
        let mut copied = self.unwritten_slots();
        self.find_disagreements(&edits, &mut copied);
        let mut moves = Vec::new();
        for (value, (target, edit)) in edits {
            let demands = self.live_demands(value);
            let found = demands[0].found;
            if !demands.iter().any(|demand| copied.contains(&slot(demand))) {
                match (&target.property().fate, edit) {
                    (PropertyFate::Kept | PropertyFate::Renamed(_), edit) | (_, edit @ Err(_)) => {
                        self.settle(self.site_of(found), &target, edit)
                    }
                    (_, Ok(edit)) => moves.push((found, target, edit)),
                }
            }
        }
        self.migrate_moves(moves);
        self.adapt_copies(copied);
        (0..self.sinks.len()).for_each(|sink| self.check_sink(sink));
    }

    pub(super) fn live_demands(&self, value: At) -> Vec<&Demand<'a>> {
        self.demands
            .get(&value)
            .into_iter()
            .flatten()
            .filter(|demand| !demand.found.is_hidden)
            .collect()
    }

    fn changed_entries(&self) -> Vec<(At, Target)> {
        let changed = |&value: &At| {
            let demand = self
                .live_demands(value)
                .into_iter()
                .find(|demand| is_changed(demand.target.property()))?;
            Some((value, demand.target.clone()))
        };
        self.demands.keys().filter_map(changed).collect()
    }

    /// The whole entry, or the key of a later assignment.
    pub(super) fn site_of(&self, found: Found) -> At {
        let entry = self.program.parent(found.entry.key);
        entry
            .filter(|&at| matches!(self.program.expr(at), Expr::Entry { .. } | Expr::Access { .. }))
            .unwrap_or(found.entry.key)
    }

    fn settle(&mut self, site: At, target: &Target, edit: Result<Reshaping, Refusal>) {
        let property = target.property();
        let message = match (&property.fate, &property.shift) {
            (PropertyFate::Renamed(_), Shift::Wrap(_)) => "Rename it and put the value in a list.",
            (PropertyFate::Renamed(_), Shift::Unwrap(_)) => {
                "Rename it and take the value out of its list."
            }
            (PropertyFate::Renamed(_), _) => "Rename it.",
            (_, Shift::Wrap(_)) => "Put the value in a list.",
            (_, Shift::Unwrap(_)) => "Take the value out of its list.",
            _ => "Convert the value.",
        };
        match edit {
            Ok(edit) => {
                let evidence = edit.evidence();
                self.fix(site, &target.change(), edit.steps, message, evidence);
            }
            Err(refusal) => self.refuse(site, &target.change(), refusal),
        }
    }

    fn entry_edit(&mut self, value: At, target: &Target) -> Result<Reshaping, Refusal> {
        let demands = self.live_demands(value);
        let (sink, found, property) = (demands[0].sink, demands[0].found, target.property());
        let is_set = |name: &crate::api::Name| {
            let siblings =
                demands.iter().flat_map(|demand| &self.sinks[demand.sink].contents.entries);
            siblings
                .filter(|other| !other.is_hidden && other.entry != found.entry)
                .any(|other| name.is(other.name))
        };
        match &property.fate {
            PropertyFate::Removed(advice) => {
                self.covered.push((value.unit, self.program.span(value)));
                Err(describe::removal(advice, "Remove it, or set what replaces it."))
            }
            PropertyFate::Renamed(new) if is_set(new) => Err(Refusal::old(format!(
                "`{}` is set too. Merge the two into it.",
                self.spelled(new)
            ))),
            PropertyFate::Renamed(new) => {
                let key = found.entry.key;
                if found.entry.name.is_none() {
                    return Err(Refusal::old("The key is computed. Rename it where it is made."));
                }
                let mut edit = self.reshape(value, &property.shift, target)?;
                edit.steps.push((
                    key,
                    Action::RenameKey {
                        key: key.id,
                        to: self.sinks[sink].expectation.key(self.respell(
                            found.name,
                            &property.name,
                            new,
                        )),
                    },
                ));
                edit.is_evident = true;
                self.findings.may_erase_evidence |= target
                    .record
                    .properties
                    .iter()
                    .any(|other| other.name == *new && is_changed(other));
                Ok(edit)
            }
            // Its members are edited where they land.
            PropertyFate::Dissolved(_) => Ok(Reshaping::default()),
            _ => self.reshape(value, &property.shift, target),
        }
    }

    /// Adds the sinks that need a copy because an entry that reaches them must stay as it is.
    fn find_disagreements<T>(
        &mut self,
        edits: &BTreeMap<At, (Target, T)>,
        copied: &mut BTreeSet<Slot>,
    ) {
        let typed_reads: FxHashSet<At> = self.flow.reads.iter().map(|read| read.at).collect();
        let mut staying = Vec::new();
        for (&value, (target, _)) in edits {
            let demands = self.live_demands(value);
            let found = demands[0].found;
            let is_removed = matches!(target.property().fate, PropertyFate::Removed(_));
            let is_declared = demands.iter().any(|demand| {
                self.sinks[demand.sink].expectation.is_declared && demand.found.through.is_none()
            });
            let places: FxHashSet<At> = self.demands[&value]
                .iter()
                .map(|demand| self.sinks[demand.sink].expectation.place)
                .collect();
            let keeps_key = target.property().fate == PropertyFate::Kept;
            let is_watched = self.flow.observers(found.object, found.name).any(|at| {
                !(places.contains(&at)
                    || typed_reads.contains(&at)
                    || (keeps_key && self.only_tests(at)))
            });
            let is_disputed = found.is_ambiguous
                || demands.iter().any(|demand| !demand.target.agrees_with(target));
            let is_shared = demands.iter().any(|demand| {
                demand.found.through.is_some()
                    || self.sinks[demand.sink].expectation.place.unit != value.unit
            });
            if !is_removed
                && (is_disputed || (!is_declared && (is_watched || self.pinned.contains(&value))))
            {
                staying.push(value);
            }
            if is_shared {
                self.findings.relied_on.insert(value.unit);
            }
        }
        let mut stays = FxHashSet::default();
        let mut slots: Vec<Slot> = copied.iter().copied().collect();
        while !staying.is_empty() || !slots.is_empty() {
            for value in staying.drain(..).filter(|&value| stays.insert(value)) {
                let changed = self
                    .live_demands(value)
                    .into_iter()
                    .filter(|demand| is_changed(demand.target.property()));
                slots.extend(changed.map(slot).filter(|&slot| copied.insert(slot)));
            }
            for slot in slots.drain(..) {
                staying.extend(
                    self.entries_of(slot)
                        .iter()
                        .map(|found| found.entry.value)
                        .filter(|value| edits.contains_key(value)),
                );
            }
        }
    }

    fn only_tests(&self, reader: At) -> bool {
        let module = self.program.module(reader);
        matches!(module.expr(reader.id), Expr::Operation { operator: Operator::In, .. })
            || (matches!(module.expr(reader.id), Expr::Access { .. }) || self.is_lookup(reader))
                && module.is_presence_test(reader.id)
    }

    fn is_lookup(&self, call: At) -> bool {
        matches!(self.program.expr(call), Expr::Call { callee, .. } if self.flow.method_called(call.with(*callee)) == Some(Method::Get))
    }
}

fn slot(demand: &Demand) -> Slot {
    (demand.sink, demand.target.index)
}
