//! Objects that are gone, and whose members now stand in their place.

use std::collections::BTreeMap;

use super::arrivals::{Anchor, Arrival, NOT_LITERAL};
use super::{Write, Writes};
use crate::analyze::{At, Found, Kind};
use crate::ir::Expr;
use crate::lang::{Action, Member, Term, Typed};
use crate::plan::Course;
use crate::rewrite::decision::{Decision, Placement, Refusal, Rewriting};
use crate::text::Layer;

impl<'s, 'a> Writes<'s, 'a> {
    /// Takes the objects out of `changed`, and their members with them.
    pub(super) fn dissolutions(&self, changed: &mut BTreeMap<At, Write<'s, 'a>>) -> Vec<Decision> {
        let is_dissolved = |_: &At, write: &mut Write| {
            write.target.course() == Course::Dissolve && write.value.is_ok() && !write.vanishes
        };
        let holders: Vec<_> = changed.extract_if(.., is_dissolved).collect();
        let (mut decisions, mut taken) = (Vec::new(), Vec::new());
        for (value, holder) in holders {
            let members = self.members_of(value);
            let edit = self.dissolved(&holder, &members, changed);
            taken.extend(members.iter().map(|member| member.entry.value));
            let mut decision = self.scene.decide(
                self.site_of(holder.found),
                holder.target.topic(),
                edit,
                "Move its members up.",
            );
            // The classes that made the object go with it.
            for object in members.iter().map(|member| self.scene.flow.origin(member.object)) {
                if let Some(Expr::Call { callee, .. }) =
                    self.scene.module(object).parent_expr(object.id)
                {
                    decision = decision.covering(object.with(*callee));
                }
            }
            decisions.push(if decision.outcome.is_err() {
                decision.covering(value)
            } else {
                decision
            });
        }
        taken.iter().for_each(|value| drop(changed.remove(value)));
        decisions
    }

    /// The entries of an object, or of the objects in a list.
    fn members_of(&self, value: At) -> Vec<Found<'a>> {
        let flow = &self.scene.flow;
        let objects = self.scene.unlisted(flow.values(value));
        flow.contents(&objects, None).entries.into_iter().filter(|found| !found.is_hidden).collect()
    }

    fn dissolved(
        &self,
        holder: &Write,
        members: &[Found<'a>],
        changed: &BTreeMap<At, Write>,
    ) -> Result<Rewriting, Refusal> {
        let (value, not_literal) = (holder.found.entry.value, || Refusal::old(NOT_LITERAL));
        let entry = self.entry_of(holder.found).ok_or_else(not_literal)?;
        let (record, module) =
            (self.scene.flow.origin(holder.found.object), self.scene.module(value));
        if members.is_empty() {
            return Err(Refusal::old(
                "None of its members is in sight. Move them up, or remove it unless its presence mattered.",
            ));
        }
        let (mut edit, mut arrivals) =
            (Rewriting { is_evident: true, ..Rewriting::default() }, Vec::new());
        for member in members {
            let lost = || {
                Refusal::old(format!(
                    "`{}` has no place there. Move the others by hand.",
                    member.name
                ))
            };
            let write = changed.get(&member.entry.value).ok_or_else(lost)?;
            if write.vanishes {
                continue;
            }
            edit = edit.and(write.value.clone().map_err(|refusal| Refusal {
                reason: format!("{} {}", lost().reason, refusal.reason),
                ..refusal
            })?);
            let own = self.entry_of(*member).ok_or_else(not_literal)?;
            for (up, mut arrival) in self.arrivals(write, own.id, Anchor::Instead(entry.id))? {
                // A keyword has Python's spelling, even if the dict had the engine's.
                if module.is_keywords(record.id) && arrival.through.is_empty() {
                    arrival.key = self.scene.spelled(&arrival.name);
                    if let Member::Moved { key, .. } = &mut arrival.member {
                        *key = Some(arrival.key.clone());
                    }
                }
                arrivals.push((up == 1).then_some((*member, arrival)).ok_or_else(lost)?);
            }
        }
        edit.placements.push((record, Placement::Instead(entry.id, Vec::new())));
        let literal = self.scene.only_record_literal(value);
        let (owner, own) = (
            self.owner(holder.found),
            arrivals.iter().map(|(_, arrival)| arrival.clone()).collect(),
        );
        if literal.is_some_and(|literal| !module.has_spread(&module.written_members(literal.id))) {
            return Ok(edit.and(self.settle(record, own, &owner)?));
        }

        // From here on the members stay in their own records, so those must be fit to spread.
        let flow = &self.scene.flow;
        let is_plain =
            |held: &crate::analyze::Value| !held.timing.is_deferred() && !self.scene.is_list(*held);
        let unseen = flow.contents(flow.values(literal.unwrap_or(value)), None).unseen;
        let is_simple = arrivals.iter().all(|(_, arrival)| {
            arrival.through.is_empty() && matches!(arrival.member, Member::Moved { .. })
        });
        if !is_simple
            || arrivals.len() != members.len()
            || !flow.values(literal.unwrap_or(value)).iter().all(is_plain)
            || unseen.iter().any(|part| part.value.kind != Kind::Declared)
        {
            return Err(not_literal());
        }
        for (_, arrival) in &arrivals {
            self.settle(record, vec![arrival.clone()], &owner)?;
        }
        if let Some(member) = self.one_member_chosen(value, &arrivals) {
            edit.placements.push((record, Placement::Instead(entry.id, vec![member])));
            return Ok(edit);
        } else if self.scene.traits().exact_types
            || members.iter().any(|member| self.is_held_to_a_type(member))
        {
            return Err(not_literal());
        }
        let spread = match literal {
            Some(literal) => module
                .written_members(literal.id)
                .into_iter()
                .map(|entry| Member::Moved { entry, key: None })
                .collect(),
            None => vec![Member::Spread {
                record: Term::Source(value.id),
                optional: self.scene.may_be_absent(value),
            }],
        };
        edit.placements.push((record, Placement::Instead(entry.id, spread)));
        let mut classes: BTreeMap<At, Vec<Member>> = BTreeMap::new();
        for (member, arrival) in arrivals {
            let (key, call) =
                (member.entry.key, self.scene.program.parent(flow.origin(member.object)));
            match call.filter(|&call| self.scene.is_construction(call)) {
                Some(call) => classes.entry(call).or_default().push(arrival.member),
                None if arrival.key != member.name => {
                    edit.actions.push((key, Action::RenameKey { key: key.id, to: arrival.key }))
                }
                None => {}
            }
        }
        for (call, members) in classes {
            let action = Action::Replace {
                value: call.id,
                with: Term::Object(members),
                layer: Layer::Reshape,
                to: Typed::UNKNOWN,
            };
            edit.actions.push((call, action));
        }
        Ok(edit)
    }

    fn is_held_to_a_type(&self, member: &Found) -> bool {
        let demands = self.sites.live_demands(member.entry.value);
        let places = demands.iter().map(|demand| &self.sites.sinks[demand.sink].expectation);
        places.into_iter().any(|expectation| {
            expectation.is_declared && !self.scene.is_construction(expectation.place)
        })
    }

    /// `test ? { a: value } : undefined` becomes `a: test ? value : undefined`.
    fn one_member_chosen(&self, value: At, arrivals: &[(Found, Arrival)]) -> Option<Member> {
        let module = self.scene.module(value);
        let Expr::Branch { test, then, otherwise: Some(otherwise) } =
            module.expr(module.bare(value.id))
        else {
            return None;
        };
        let key = &arrivals[0].1.key;
        let arm = |arm| {
            if module.is_absent(arm) {
                return Some(Term::Source(arm));
            }
            let &[only] = module
                .written_members(self.scene.only_record_literal(value.with(arm))?.id)
                .as_slice()
            else {
                return None;
            };
            module.value_of(only).map(Term::Source)
        };
        let value = Term::when(Term::Source(*test), arm(*then)?, arm(*otherwise)?);
        arrivals.iter().all(|(_, arrival)| arrival.key == *key).then(|| Member::New {
            key: key.clone(),
            value,
            typed: Typed::UNKNOWN,
        })
    }
}
