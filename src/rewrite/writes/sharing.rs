//! Who else sees an entry, and so whether it can be edited where it stands.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::KeyGroup;
use super::{Write, Writes};
use crate::analyze::{At, Found};
use crate::api::Name;
use crate::ir::{Expr, Operator};
use crate::lang::{Action, Method};
use crate::plan::Course;
use crate::rewrite::decision::Rewriting;
use crate::rewrite::sites::{Demand, Target};

/// A sink, and the index of one of its record's properties.
pub(super) type SinkProperty = (usize, usize);

pub(super) struct Sharing {
    /// Where the SDK must get a copy.
    pub copied: BTreeSet<SinkProperty>,
    /// Keys that are renamed throughout the program's own code.
    groups: Vec<KeyGroup>,
    /// By an entry's value, its index among those.
    group_of: FxHashMap<At, usize>,
}

impl<'a> Writes<'_, 'a> {
    pub(super) fn sharing(&self, changed: &BTreeMap<At, Write>) -> Sharing {
        let mut staying: Vec<At> = changed
            .iter()
            .filter(|(_, write)| self.is_needed_as_it_is(write))
            .map(|(&value, _)| value)
            .collect();
        let names: BTreeSet<&str> = staying.iter().map(|value| changed[value].found.name).collect();
        let groups: Vec<_> = names.into_iter().flat_map(|name| self.key_groups(name)).collect();
        let entries = groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| group.entries.iter().map(move |&value| (value, index)));
        let group_of: FxHashMap<At, usize> = entries.collect();
        staying.retain(|value| !group_of.contains_key(value));

        // A copy takes the old form, so every entry that reaches it must keep that too.
        let members: FxHashSet<At> =
            groups.iter().flat_map(|group| group.members.iter().copied()).collect();
        let mut copied = self.set_without_literal(&members);
        let mut pending: Vec<SinkProperty> = copied.iter().copied().collect();
        let mut seen = FxHashSet::default();
        while !staying.is_empty() || !pending.is_empty() {
            for value in staying.drain(..).filter(|&value| seen.insert(value)) {
                let demands = self.sites.live_demands(value).into_iter();
                let asked = demands.filter(|demand| demand.target.is_changed()).map(sink_property);
                pending.extend(asked.filter(|&property| copied.insert(property)));
            }
            for property in pending.drain(..) {
                for value in self.entries_of(property).iter().map(|found| found.entry.value) {
                    match group_of.get(&value) {
                        Some(&group) => staying.extend(&groups[group].entries),
                        None if changed.contains_key(&value) => staying.push(value),
                        None => {}
                    }
                }
            }
        }
        Sharing { copied, groups, group_of }
    }

    fn is_needed_as_it_is(&self, write: &Write) -> bool {
        let (found, target, value) = (write.found, write.target, write.found.entry.value);
        // What needs a person is reported where it is written.
        if matches!(target.course(), Course::Report(_)) || !target.is_changed() {
            return false;
        }
        let demands = self.sites.live_demands(value);
        if found.is_ambiguous || demands.iter().any(|demand| !demand.target.agrees_with(target)) {
            return true;
        }
        let expectation = |demand: &Demand| &self.sites.sinks[demand.sink].expectation;
        if demands
            .iter()
            .any(|demand| expectation(demand).is_declared && demand.found.through.is_none())
        {
            return false;
        }
        let places: FxHashSet<At> =
            self.sites.demands[&value].iter().map(|demand| expectation(demand).place).collect();
        let keeps_key = target.course() == Course::Stay && !write.vanishes;
        let is_harmless = |at: At| {
            places.contains(&at)
                || self.scene.is_typed_read(at)
                || (keeps_key && self.only_tests(at))
        };
        self.sites.pinned.contains_key(&value)
            || !self.scene.flow.observers(found.object, found.name).all(is_harmless)
    }

    fn only_tests(&self, reader: At) -> bool {
        let module = self.scene.module(reader);
        match module.expr(reader.id) {
            Expr::Operation { operator: Operator::In, .. } => true,
            Expr::Access { .. } => module.is_presence_test(reader.id),
            Expr::Call { callee, .. } => {
                self.scene.flow.method_called(reader.with(*callee)) == Some(Method::Get)
                    && module.is_presence_test(reader.id)
            }
            _ => false,
        }
    }

    pub(super) fn entries_of(&self, (sink, index): SinkProperty) -> Vec<Found<'a>> {
        let sink = &self.sites.sinks[sink];
        sink.entries_named(&sink.record.properties[index].name).copied().collect()
    }
}

impl Sharing {
    pub fn is_copied(&self, writes: &Writes, value: At) -> bool {
        writes
            .sites
            .live_demands(value)
            .into_iter()
            .any(|demand| self.copied.contains(&sink_property(demand)))
    }

    /// The program's own uses of an entry's key, which are renamed in one fix with it.
    pub fn renamed_with(
        &self,
        writes: &Writes,
        found: Found,
        target: &Target,
        new: &Name,
    ) -> Rewriting {
        let Some(&group) = self.group_of.get(&found.entry.value) else {
            return Rewriting::default();
        };
        let to = writes.scene.respell(found.name, &target.property().name, new);
        let (group, is_first) =
            (&self.groups[group], self.groups[group].entries[0] == found.entry.value);
        let keys = group.keys.iter().filter(|_| is_first);
        let actions =
            keys.map(|&key| (key, Action::RenameKey { key: key.id, to: to.clone() })).collect();
        Rewriting { actions, tie: Some(group.entries[0]), ..Rewriting::default() }
    }
}

fn sink_property(demand: &Demand) -> SinkProperty {
    (demand.sink, demand.target.index)
}
