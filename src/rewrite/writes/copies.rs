//! Records that must stay as they are. The SDK is given an adapted copy where it meets them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Writes;
use super::sharing::SinkProperty;
use crate::analyze::{At, Found, Kind, Unseen, Value};
use crate::lang::{Action, Op, Overridden, Retyping};
use crate::plan::{Course, Property, Shift};
use crate::rewrite::decision::{Decision, Refusal, Rewriting};
use crate::rewrite::describe::{self, is_changed};
use crate::rewrite::presence::Presence;
use crate::rewrite::sites::{Sink, Target};
use crate::text::Layer;

const SHARED: &str =
    "Other code uses the same object and needs it as it is. Give the SDK an object of its own.";

impl Writes<'_, '_> {
    pub(super) fn copies(&self, copied: &BTreeSet<SinkProperty>) -> Vec<Decision> {
        let mut decisions = Vec::new();
        let mut copies: BTreeMap<At, Vec<(Target, Overridden)>> = BTreeMap::new();
        for &(sink, index) in copied {
            let (place, target) =
                (&self.sites.sinks[sink], self.sites.sinks[sink].target(self.scene, index));
            match self.copy((sink, index), &target) {
                Ok(Some((record, change))) => {
                    let changes = copies.entry(record).or_default();
                    if changes.iter().all(|(_, known)| known.from != change.from) {
                        changes.push((target, change));
                    }
                }
                Ok(None) => {}
                Err(refusal) => {
                    // The `args` of `{ ...args, name }`, rather than all of it.
                    let name = self.scene.spelled(&target.property().name);
                    let source =
                        self.copied_expression(sink, &self.entries_of((sink, index)), &name);
                    let site = source.ok().map(|(at, _)| at).or(place.written);
                    let site = site.unwrap_or(place.expectation.place);
                    decisions.push(self.scene.refuse(site, target.topic(), refusal));
                }
            }
        }
        for (record, changes) in copies {
            let op = self.around(
                record,
                Op::Copy(changes.iter().map(|(_, change)| change.clone()).collect()),
            );
            let action = Action::Adapt {
                value: record.id,
                op,
                layer: Layer::Convert,
                types: Retyping::UNKNOWN,
            };
            let mut edit = Rewriting { tie: Some(record), ..Rewriting::evident(record, action) };
            for (target, _) in changes {
                let own = Rewriting { actions: std::mem::take(&mut edit.actions), ..edit.clone() };
                decisions.push(self.scene.decide(
                    record,
                    target.topic(),
                    Ok(own),
                    "Pass an adapted copy, as other code needs the original.",
                ));
            }
        }
        decisions
    }

    /// The copy of one record, made to work on the list or Output that holds it.
    fn around(&self, at: At, copy: Op) -> Op {
        let values = self.scene.flow.values(at);
        let op = if values.iter().any(|&value| self.scene.is_list(value)) {
            Op::Each(copy.into())
        } else {
            copy
        };
        let explicit: Vec<Value> = values
            .iter()
            .copied()
            .filter(|value| {
                value.is_absent() || value.timing.is_deferred() || value.kind != Kind::Unknown
            })
            .collect();
        let mut presence = Presence::of(&explicit);
        presence.absent =
            explicit.iter().any(|value| value.is_absent() && !value.timing.is_deferred())
                && self.scene.may_be_absent(at);
        presence.lift(op)
    }

    /// The expression to copy, and how the copy differs.
    fn copy(&self, at: SinkProperty, target: &Target) -> Result<Option<(At, Overridden)>, Refusal> {
        let (scene, sink, property, entries) =
            (self.scene, &self.sites.sinks[at.0], target.property(), self.entries_of(at));
        if sink.expectation.among_others.is_some() {
            return Err(Refusal::assumed(
                "This call makes several kinds of resource. Change the arguments of the callers that make this one.",
            ));
        }
        // A function that takes the SDK's type may fill the record in after it gets it.
        if sink.expectation.is_declared
            && entries.iter().any(|found| found.entry.position.is_none())
        {
            return Err(Refusal::old(SHARED));
        }
        let from =
            entries.first().map_or(scene.spelled(&property.name), |found| found.name.to_owned());
        let to = match target.course() {
            _ if target.chosen.is_none() || target.changes().count() > 1 => {
                return Err(Refusal::old(SHARED));
            }
            Course::Stay => from.clone(),
            Course::Rename(new) => scene.respell(&from, &property.name, new),
            Course::Report(advice) => return Err(describe::removal(advice, "Stop passing it.")),
            Course::Move(_) | Course::Dissolve | Course::Drop | Course::LookUp => {
                return Err(Refusal::old(SHARED));
            }
        };
        let (record, alone) = self.copied_expression(at.0, &entries, &from)?;
        let holders = self.records_in(record)?;
        let is_typed = |holder: &Value| {
            let member = holder.ty.and_then(|ty| scene.flow.type_of_member(ty, Some(&from)));
            member.is_some_and(|member| scene.flow.property_of(member).is_some())
        };
        if holders.iter().any(is_typed) {
            return Err(Refusal::old(
                "The object has the SDK's type, but is filled in a way that cannot be edited. Change it by hand.",
            ));
        }

        let (contents, adapts_data) =
            (scene.flow.contents(&holders, None), self.can_adapt_data(sink));
        let own = contents.entries.iter().filter(|found| !found.is_hidden && found.name == from);
        let mut values: Vec<Value> =
            own.flat_map(|found| scene.flow.values_in(found.entry.var)).copied().collect();
        values.extend(
            contents.unseen.iter().flat_map(|part| self.unseen_values(part, &from, adapts_data)),
        );
        let optional =
            holders.iter().any(|&holder| !holder.is_absent() && scene.flow.may_lack(holder, &from));
        values.extend(optional.then_some(Value::from(Kind::Undefined)));
        let op =
            self.write_adapter(&values, target.shift(), Presence::of(&values))?.map(|(op, _)| op);
        let has_new = sink.contents.entries.iter().any(|found| found.name == to)
            || contents.unseen.iter().any(|part| !self.unseen_values(part, &to, false).is_empty());
        let contested = from != to
            && (has_new
                || !alone
                || !sink.contents.unseen.iter().all(|part| part.through == Some(record)));
        Ok((op.is_some() || from != to)
            .then_some((record, Overridden { from, to, op, optional, contested })))
    }

    /// The smallest expression that all of a property's values come through, and whether it is
    /// only a part of the record.
    fn copied_expression(
        &self,
        sink: usize,
        entries: &[Found],
        name: &str,
    ) -> Result<(At, bool), Refusal> {
        let sink = &self.sites.sinks[sink];
        if let Some(list) = sink.expectation.list {
            return Ok((list, true));
        }
        // A record made in place with computed keys is copied like any other.
        let detour = |found: &Found| {
            found.through.or(found.is_ambiguous.then(|| self.scene.flow.origin(found.object)))
        };
        let mut detours: BTreeSet<Option<At>> = entries.iter().map(detour).collect();
        let holding =
            sink.contents.unseen.iter().filter(|part| {
                !self.unseen_values(part, name, self.can_adapt_data(sink)).is_empty()
            });
        detours.extend(holding.map(|part| part.through));
        match (detours.first().copied().flatten(), sink.written) {
            (Some(only), _) if detours.len() == 1 => Ok((only, true)),
            (_, Some(whole))
                if detours.iter().any(Option::is_some)
                    && !self.scene.module(whole).is_keywords(whole.id) =>
            {
                Ok((whole, false))
            }
            _ => Err(Refusal::old(SHARED)),
        }
    }

    /// The records that an expression is, or is a list of.
    fn records_in(&self, at: At) -> Result<Vec<Value>, Refusal> {
        let (flow, mut records) = (&self.scene.flow, Vec::new());
        let present: Vec<Value> =
            flow.values(at).iter().copied().filter(|value| !value.is_absent()).collect();
        if !present.iter().any(|&value| self.scene.is_list(value)) {
            return Ok(present);
        }
        for list in present {
            match (list.kind, list.ty.and_then(|ty| flow.type_of_member(ty, None))) {
                (Kind::Object(object), _) if self.scene.is_list(list) => {
                    records.extend(flow.elements(object))
                }
                (Kind::Declared | Kind::Data | Kind::Unknown, Some(item)) => {
                    records.push(Value { ty: Some(item), ..list })
                }
                _ => return Err(Refusal::old(SHARED)),
            }
        }
        let is_plain = |item: &Value| !item.is_absent() && !item.timing.is_deferred();
        if records.iter().all(is_plain) { Ok(records) } else { Err(Refusal::old(SHARED)) }
    }

    /// Properties set by a record that has no literal to edit, as an instance or a typed parameter.
    /// The `renamed` members of the program's own types need nothing more.
    pub(super) fn set_without_literal(&self, renamed: &FxHashSet<At>) -> BTreeSet<SinkProperty> {
        let mut found = BTreeSet::new();
        for (at, sink) in
            self.sites.sinks.iter().enumerate().filter(|(_, sink)| !sink.contents.unseen.is_empty())
        {
            let adapts_data = self.can_adapt_data(sink);
            for (index, property) in sink
                .record
                .properties
                .iter()
                .enumerate()
                .filter(|(_, property)| is_changed(property))
            {
                let name = self.scene.spelled(&property.name);
                let is_renamed = |part: &Unseen| {
                    let members = part.value.ty.and_then(|ty| self.declarations_of(ty, &name));
                    members.is_some_and(|members| {
                        members.iter().any(|member| renamed.contains(member))
                    })
                };
                if sink.contents.unseen.iter().any(|part| {
                    !self.unseen_values(part, &name, adapts_data).is_empty() && !is_renamed(part)
                }) {
                    found.insert((at, index));
                }
            }
        }
        found
    }

    /// What a record without a literal is declared, or known, to hold under a name.
    fn unseen_values(&self, part: &Unseen, name: &str, adapts_data: bool) -> Vec<Value> {
        match part.value {
            _ if part.hidden.contains(&name) => Vec::new(),
            Value { kind: Kind::Data, ty: None, .. } if adapts_data => vec![part.value],
            Value { kind: Kind::Object(object), .. }
                if adapts_data && self.scene.has_word(name) =>
            {
                self.scene.flow.unkeyed_values(object).to_vec()
            }
            holder => self.scene.flow.own_member_values(holder, name),
        }
    }

    /// Whether a copy of any data from outside can be made right: only a few values need a list
    /// around them, and no compiler minds that the data may not have them.
    pub(super) fn can_adapt_data(&self, sink: &Sink) -> bool {
        const FEW: usize = 2;
        let is_wrapped = |property: &&Property| {
            describe::course(property) == Course::Stay
                && matches!(&property.shift, Shift::Wrap(inner) if !inner.affects_value())
        };
        let wrapped = sink.record.properties.iter().filter(is_wrapped).count();
        let is_checked = self.scene.module(sink.expectation.place).checks_absence;
        !is_checked
            && wrapped <= FEW
            && sink.id.is_some_and(|id| self.scene.changes_in(id).len() == wrapped)
    }
}
