//! Editing the entries that set changed properties. A shared record is changed only if every
//! use agrees; otherwise a copy is adapted where it meets the SDK.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Sites;
use super::adapters::Presence;
use super::demands::{Demand, Target};
use super::describe::{self, is_changed};
use super::outcome::{Change, Refusal};
use super::writes::Reshaping;
use crate::analyze::{At, Found, Kind, ObjectKind, Unseen, Value};
use crate::ir::{Expr, Operator};
use crate::lang::{Action, Method, Overridden};
use crate::plan::{Property, PropertyFate, Shift};
use crate::report::Evidence;

/// A sink, and the index of one of its record's properties.
type Slot = (usize, usize);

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

    /// Properties set by a record that has no literal to edit, as an instance or a typed parameter.
    fn unwritten_slots(&mut self) -> BTreeSet<Slot> {
        let mut slots = BTreeSet::new();
        for sink in 0..self.sinks.len() {
            let (record, unseen) =
                (self.sinks[sink].record.clone(), self.sinks[sink].contents.unseen.clone());
            if unseen.is_empty() {
                continue;
            }
            let adapts_data = self.can_adapt_data(sink);
            for (index, property) in
                record.properties.iter().enumerate().filter(|(_, property)| is_changed(property))
            {
                let name = self.spelled(&property.name);
                if unseen
                    .iter()
                    .any(|part| !self.unseen_values(part, &name, adapts_data).is_empty())
                {
                    slots.insert((sink, index));
                }
            }
        }
        slots
    }

    /// What a record without a literal is declared, or known, to hold under a name.
    fn unseen_values(&mut self, part: &Unseen, name: &str, adapts_data: bool) -> Vec<Value> {
        match part.value {
            _ if part.hidden.contains(&name) => Vec::new(),
            Value { kind: Kind::Data, ty: None, .. } if adapts_data => vec![part.value],
            Value { kind: Kind::Object(object), .. } if adapts_data && self.has_word(name) => {
                self.flow.unkeyed_values(object).to_vec()
            }
            holder => self.flow.own_member_values(holder, name),
        }
    }

    /// Whether a copy of any data from outside can be made right: only a few values need a list
    /// around them, and no compiler minds that the data may not have them.
    pub(super) fn can_adapt_data(&mut self, sink: usize) -> bool {
        const FEW: usize = 2;
        let (record, id) = (self.sinks[sink].record.clone(), self.sinks[sink].id);
        let is_wrapped = |property: &&Property| {
            property.fate == PropertyFate::Kept
                && matches!(&property.shift, Shift::Wrap(inner) if !inner.affects_value())
        };
        let wrapped = record.properties.iter().filter(is_wrapped).count();
        let is_checked = self.program.module(self.sinks[sink].expectation.place).checks_absence;
        !is_checked && wrapped <= FEW && id.is_some_and(|id| self.changes_in(id).len() == wrapped)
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

    fn entries_of(&self, (sink, index): Slot) -> Vec<Found<'a>> {
        let sink = &self.sinks[sink];
        let sets_it =
            |found: &&Found| !found.is_hidden && sink.record.properties[index].name.is(found.name);
        sink.contents.entries.iter().filter(sets_it).copied().collect()
    }

    fn adapt_copies(&mut self, copied: BTreeSet<Slot>) {
        let mut copies: BTreeMap<At, (Change, Vec<Overridden>)> = BTreeMap::new();
        for (sink, index) in copied {
            let target =
                Target::new(&self.sinks[sink].record, index, &self.sinks[sink].expectation);
            let written = self.sinks[sink].written.unwrap_or(self.sinks[sink].expectation.place);
            match self.copy((sink, index), &target) {
                Ok(Some((record, change))) => {
                    let (_, changes) =
                        copies.entry(record).or_insert((target.change(), Vec::new()));
                    if changes.iter().all(|known| known.from != change.from) {
                        changes.push(change);
                    }
                }
                Ok(None) => {}
                Err(refusal) => self.refuse(written, &target.change(), refusal),
            }
        }
        for (record, (change, changes)) in copies {
            (self.findings.met_unknown, self.findings.may_erase_evidence) = (true, true);
            let steps = vec![(record, Action::Override { record: record.id, changes })];
            self.fix(
                record,
                &change,
                steps,
                "Pass an adapted copy, as other code needs the original.",
                Evidence::Old,
            );
        }
    }

    /// The expression to copy, and how the copy differs.
    fn copy(&mut self, slot: Slot, target: &Target) -> Result<Option<(At, Overridden)>, Refusal> {
        const SHARED: &str = "Other code uses the same object and needs it as it is. Give the SDK an object of its own.";
        if self.sinks[slot.0].expectation.among_others.is_some() {
            return Err(Refusal::assumed(
                "This call makes several kinds of resource. Change the arguments of the callers that make this one.",
            ));
        }
        let (property, entries) = (target.property(), self.entries_of(slot));
        // A function that takes the SDK's type may fill the record in after it gets it.
        if self.sinks[slot.0].expectation.is_declared
            && entries.iter().any(|found| found.entry.position.is_none())
        {
            return Err(Refusal::old(SHARED));
        }
        let from =
            entries.first().map_or(self.spelled(&property.name), |found| found.name.to_owned());
        let to = match &property.fate {
            PropertyFate::Kept => from.clone(),
            PropertyFate::Renamed(new) => self.respell(&from, &property.name, new),
            PropertyFate::Removed(advice) => {
                return Err(describe::removal(advice, "Stop passing it."));
            }
            _ => return Err(Refusal::old(SHARED)),
        };
        let mut values: Vec<Value> =
            entries.iter().flat_map(|found| self.flow.values(found.entry.value)).copied().collect();
        // A record made in place with computed keys is copied like any other.
        let detour = |found: &Found| {
            found.through.or(found.is_ambiguous.then(|| self.flow.origin(found.object)))
        };
        let mut detours: BTreeSet<Option<At>> = entries.iter().map(detour).collect();
        let adapts_data = self.can_adapt_data(slot.0);
        for part in self.sinks[slot.0].contents.unseen.clone() {
            let held = self.unseen_values(&part, &from, adapts_data);
            detours.extend((!held.is_empty()).then_some(part.through));
            values.extend(held);
        }
        let written = self.sinks[slot.0].written;
        let (record, alone) = match (detours.first().copied().flatten(), written) {
            (Some(only), _) if detours.len() == 1 => (only, true),
            (_, Some(whole))
                if detours.iter().any(Option::is_some)
                    && !self.program.module(whole).is_keywords(whole.id) =>
            {
                (whole, false)
            }
            _ => return Err(Refusal::old(SHARED)),
        };
        let holders = self.flow.values(record).to_vec();
        if holders.iter().any(|holder| {
            holder.timing.is_deferred() || self.flow.container_of(*holder) == Some(ObjectKind::List)
        }) {
            return Err(Refusal::old(SHARED));
        }
        for ty in holders.iter().filter_map(|holder| holder.ty) {
            if self
                .flow
                .type_of_member(ty, Some(&from))
                .is_some_and(|member| self.flow.property_of(member).is_some())
            {
                return Err(Refusal::old(
                    "The object has the SDK's type, but is filled in a way that cannot be edited. Change it by hand.",
                ));
            }
        }
        let base_optional = holders.iter().any(|holder| holder.is_absent());
        let optional =
            base_optional || holders.iter().any(|&holder| self.flow.may_lack(holder, &from));
        values.extend(optional.then_some(Value::from(Kind::Undefined)));
        let op =
            self.write_adapter(&values, &property.shift, Presence::of(&values))?.map(|(op, _)| op);
        Ok((op.is_some() || from != to)
            .then_some((record, Overridden { from, to, op, optional, base_optional, alone })))
    }
}

fn slot(demand: &Demand) -> Slot {
    (demand.sink, demand.target.index)
}
