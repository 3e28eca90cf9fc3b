//! Records that must stay as they are. The SDK is given an adapted copy where it meets them.

use super::Sites;
use super::adapters::Presence;
use super::demands::Target;
use super::describe::{self, is_changed};
use super::entries::Slot;
use super::outcome::{Change, Refusal};
use crate::analyze::{At, Found, Kind, ObjectKind, Unseen, Value};
use crate::lang::{Action, Overridden};
use crate::plan::{Property, PropertyFate, Shift};
use crate::report::Evidence;
use std::collections::{BTreeMap, BTreeSet};

impl<'a> Sites<'a> {
    pub(super) fn adapt_copies(&mut self, copied: BTreeSet<Slot>) {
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

    /// Properties set by a record that has no literal to edit, as an instance or a typed parameter.
    pub(super) fn unwritten_slots(&mut self) -> BTreeSet<Slot> {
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

    pub(super) fn entries_of(&self, (sink, index): Slot) -> Vec<Found<'a>> {
        let sink = &self.sinks[sink];
        let sets_it =
            |found: &&Found| !found.is_hidden && sink.record.properties[index].name.is(found.name);
        sink.contents.entries.iter().filter(sets_it).copied().collect()
    }
}
