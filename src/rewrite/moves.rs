//! Properties that moved into or out of a nested object. Only literals are restructured.

use std::collections::BTreeMap;

use super::Sites;
use super::demands::Target;
use super::outcome::{Refusal, Steps};
use super::writes::Reshaping;
use crate::analyze::{At, Found};
use crate::api::Name;
use crate::ir::{Expr, ExprId};
use crate::lang::Action;
use crate::plan::PropertyFate;
use crate::report::Evidence;

const NOT_LITERAL: &str =
    "The objects involved are not all written out in one place. Move it by hand.";

type Move<'a> = (Found<'a>, Target, Reshaping);

impl<'a> Sites<'a> {
    pub(super) fn migrate_moves(&mut self, moves: Vec<Move<'a>>) {
        // Entries of one literal that go to one place are moved in one step.
        let mut batches: BTreeMap<(At, Option<Name>), Vec<Move>> = BTreeMap::new();
        for (found, target, edit) in moves {
            let destination = match &target.property().fate {
                PropertyFate::MovedInto { parent, .. } => Some(parent.clone()),
                PropertyFate::Dissolved(_) => Some(target.property().name.clone()),
                _ => None,
            };
            batches
                .entry((self.flow.origin(found.object), destination))
                .or_default()
                .push((found, target, edit));
        }
        for ((record, _), batch) in batches {
            self.findings.may_erase_evidence = true;
            let change = batch[0].1.change();
            let site = self.site_of(batch[0].0);
            match self.move_steps(record, &batch) {
                Ok(mut steps) => {
                    steps.extend(batch.into_iter().flat_map(|(_, _, edit)| edit.steps));
                    self.fix(site, &change, steps, "Move it.", Evidence::Old);
                }
                Err(refusal) => {
                    for (found, target, _) in batch {
                        self.covered.push((record.unit, self.program.span(found.entry.value)));
                        self.refuse(self.site_of(found), &target.change(), refusal.clone());
                    }
                }
            }
        }
    }

    fn move_steps(&mut self, record: At, batch: &[Move<'a>]) -> Result<Steps, Refusal> {
        let (first, target, _) = &batch[0];
        let mut entries = Vec::new();
        for (found, target, _) in batch {
            let property = target.property();
            let new = match &property.fate {
                PropertyFate::MovedInto { name, .. } | PropertyFate::MovedOut(name) => name,
                _ => &property.name,
            };
            let entry = found.entry.position.and(self.program.parent(found.entry.key));
            entries.push((
                entry.ok_or(Refusal::old(NOT_LITERAL))?.id,
                self.respell(found.name, &property.name, new),
            ));
        }
        let action = match &target.property().fate {
            PropertyFate::MovedInto { parent, .. } => {
                let into = self.existing_parent(*first, parent)?;
                into.map_or(Ok(()), |into| self.refuse_taken(into, &entries))?;
                let parent = self.respell(first.name, &target.property().name, parent);
                Action::Nest { entries, parent, into: into.map(|into| into.id) }
            }
            PropertyFate::Dissolved(members) => {
                let holder = entries[0].0;
                self.covered.push((record.unit, self.program.span(first.entry.value)));
                let entries = self.dissolved_members(first.entry.value, members)?;
                self.refuse_taken(record, &entries)?;
                Action::Hoist { entries, holder, dissolve: true }
            }
            _ => {
                let holder = self.holder_of(record).ok_or(Refusal::old(NOT_LITERAL))?;
                self.program
                    .parent(holder)
                    .map_or(Ok(()), |outer| self.refuse_taken(outer, &entries))?;
                Action::Hoist { entries, holder: holder.id, dissolve: false }
            }
        };
        Ok(vec![(record, action)])
    }

    /// The literal that the entry `parent` already holds beside this one.
    fn existing_parent(&self, moved: Found, parent: &Name) -> Result<Option<At>, Refusal> {
        let mut existing = None;
        for demand in self.live_demands(moved.entry.value) {
            let contents = &self.sinks[demand.sink].contents;
            // A part that we cannot see, or one with more of the same move, would replace ours.
            let shares_move = |other: &Found| {
                let property = demand.target.record.property(other.name);
                property.is_some_and(|found| matches!(&found.fate, PropertyFate::MovedInto { parent: to, .. } if to == parent))
            };
            for other in
                contents.entries.iter().filter(|other| parent.is(other.name) || shares_move(other))
            {
                if other.object != moved.object {
                    return Err(Refusal::old(NOT_LITERAL));
                }
                if parent.is(other.name) {
                    existing =
                        Some(self.literal_in(other.entry.value).ok_or(Refusal::old(NOT_LITERAL))?);
                }
            }
        }
        Ok(existing)
    }

    /// The record literal that a value is, or is a class or a list of one around.
    fn literal_in(&self, value: At) -> Option<At> {
        let value = self.program.bare(value);
        match self.program.expr(value) {
            Expr::Record(_) => Some(value),
            Expr::List(items) if items.len() == 1 => self.literal_in(value.with(items[0])),
            Expr::Call { args, keywords: Some(keywords), .. } if args.is_empty() => {
                let is_sdk = self.flow.sdk_calls().iter().any(|call| call.at == value);
                is_sdk.then_some(value.with(*keywords))
            }
            _ => None,
        }
    }

    /// The entry whose value is this literal.
    fn holder_of(&self, record: At) -> Option<At> {
        let module = self.program.module(record);
        let entry = module
            .ancestors(record.id)
            .find(|&outer| matches!(module.expr(outer), Expr::Entry { .. }))?;
        let Expr::Entry { value, .. } = module.expr(entry) else { return None };
        (self.literal_in(record.with(*value)) == Some(record)).then_some(record.with(entry))
    }

    fn dissolved_members(
        &self,
        value: At,
        members: &[(Name, Name)],
    ) -> Result<Vec<(ExprId, String)>, Refusal> {
        let literal = self.literal_in(value).map(|literal| self.program.expr(literal));
        let Some(Expr::Record(entries)) = literal else { return Err(Refusal::old(NOT_LITERAL)) };
        let module = self.program.module(value);
        // A builder block lists more than its setters.
        let is_block = entries.iter().any(|&entry| module.is_setter(entry));
        let entries = entries.iter().filter(|&&entry| !is_block || module.is_setter(entry));
        let moved = entries.map(|&entry| {
            let name = self.key_of(value.with(entry)).ok_or(Refusal::old(NOT_LITERAL))?;
            let lost =
                || Refusal::old(format!("`{name}` has no place there. Move the others by hand."));
            let (old, new) = members.iter().find(|(old, _)| old.is(name)).ok_or_else(lost)?;
            Ok((entry, self.respell(name, old, new)))
        });
        let moved = moved.collect::<Result<Vec<_>, _>>()?;
        if moved.is_empty() {
            Err(Refusal::old("It is empty. Remove it, unless its presence mattered."))
        } else {
            Ok(moved)
        }
    }

    fn key_of(&self, entry: At) -> Option<&'a str> {
        match self.program.expr(entry) {
            Expr::Entry { key, .. } => self.program.word(entry.with(*key)),
            _ => None,
        }
    }

    fn refuse_taken(&self, record: At, arriving: &[(ExprId, String)]) -> Result<(), Refusal> {
        let present = self.flow.contents(self.flow.values(record), Some(record)).entries;
        match arriving.iter().find(|(_, name)| present.iter().any(|found| found.name == name)) {
            Some((_, name)) => {
                Err(Refusal::old(format!("`{name}` is set there too. Merge the two.")))
            }
            None => Ok(()),
        }
    }
}
