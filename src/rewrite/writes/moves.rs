//! Properties that moved into or out of a nested object, or into several places. Only records
//! that are written out are rearranged.

use std::collections::BTreeMap;

use super::arrivals::{Anchor, Arrival, NOT_LITERAL, Owner};
use super::{Goal, Write, Writes};
use crate::analyze::{At, Found};
use crate::api::Name;
use crate::ir::{Expr, ExprId};
use crate::lang::{Action, Member, Op, Retyping, Term, Typed};
use crate::plan::{Change, Destination, Step, SymbolKind};
use crate::rewrite::decision::{Decision, Placement, Refusal, Rewriting};
use crate::rewrite::sites::{CallSite, Target};

impl<'a> Writes<'_, 'a> {
    pub(super) fn moves(&self, movers: Vec<Write<'_, 'a>>) -> Vec<Decision> {
        let mut by_record: BTreeMap<At, Vec<Write>> = BTreeMap::new();
        for write in movers {
            let origin = self.scene.flow.origin(write.found.object);
            let home =
                self.spread_around(&write).and_then(|spread| self.scene.program.parent(spread));
            by_record.entry(home.unwrap_or(origin)).or_default().push(write);
        }
        let mut decisions = Vec::new();
        // A list that others would join is in its place already.
        let is_home = |write: &Write| {
            let is_own = |to: &Destination| {
                to.up == 0 && to.through.is_empty() && to.name.is(write.found.name)
            };
            write.value.as_ref().is_ok_and(Rewriting::is_empty)
                && write.target.changes().all(|change| change.destination().is_some_and(is_own))
        };
        by_record.retain(|_, writes| !writes.iter().all(is_home));
        for (record, writes) in by_record {
            // The first site carries the rearrangement, and the others are tied to it.
            let whole = self.rearranged(record, &writes);
            for (index, write) in writes.into_iter().enumerate() {
                let tie = Rewriting { tie: Some(record), is_evident: true, ..Rewriting::default() };
                let edit = whole.clone().and_then(|whole| {
                    Ok(if index == 0 { whole.and(tie) } else { tie }.and(write.value?))
                });
                let is_refused = edit.is_err();
                let decision = self.scene.decide(
                    self.site_of(write.found),
                    write.target.topic(),
                    edit,
                    "Move it.",
                );
                decisions.push(if is_refused {
                    decision.covering(write.found.entry.value)
                } else {
                    decision
                });
            }
        }
        decisions
    }

    fn rearranged(&self, record: At, writes: &[Write<'_, 'a>]) -> Result<Rewriting, Refusal> {
        let not_literal = || Refusal::old(NOT_LITERAL);
        let (mut edit, mut staying, mut leaving) = (Rewriting::default(), Vec::new(), Vec::new());
        for write in writes {
            self.refuse_rivals(record, write)?;
            let entry = self.entry_of(write.found).ok_or_else(not_literal)?;
            let spread = self.spread_around(write);
            let own = spread.unwrap_or(entry).id;
            edit.placements.push((record, Placement::Instead(own, Vec::new())));
            for (up, mut arrival) in self.arrivals(write, entry.id, Anchor::Instead(own))? {
                if spread.is_some() {
                    let key = write.found.entry.key;
                    let to = arrival.key.clone();
                    edit.actions.extend(
                        (to != write.found.name)
                            .then_some((key, Action::RenameKey { key: key.id, to })),
                    );
                    (arrival.member, arrival.optional) =
                        (Member::Moved { entry: own, key: None }, None);
                    if staying.iter().any(|other: &Arrival| other.member == arrival.member) {
                        continue;
                    }
                }
                match up {
                    0 => staying.push(arrival),
                    1 => leaving.push(arrival),
                    _ => return Err(not_literal()),
                }
            }
        }
        edit = edit.and(self.settle(record, staying, &self.owner(writes[0].found))?);
        if !leaving.is_empty() {
            let (holder, outer) = self.holder_of(record).ok_or_else(not_literal)?;
            let entry = self.entry_of(holder).ok_or_else(not_literal)?;
            leaving.iter_mut().for_each(|arrival| arrival.anchor = Anchor::Before(entry.id));
            edit = edit.and(self.settle(outer, leaving, &self.owner(holder))?);
        }
        Ok(edit)
    }

    pub(super) fn owner(&self, found: Found) -> Owner {
        let sink = self
            .sites
            .live_demands(found.entry.value)
            .first()
            .map(|demand| &self.sites.sinks[demand.sink]);
        Owner::Record(
            sink.and_then(|sink| sink.id),
            sink.is_some_and(|sink| sink.expectation.is_plain),
        )
    }

    /// Each place that an entry goes to, with how many objects it leaves first.
    pub(super) fn arrivals(
        &self,
        write: &Write,
        entry: ExprId,
        anchor: Anchor,
    ) -> Result<Vec<(usize, Arrival)>, Refusal> {
        let (value, target) = (write.found.entry.value, write.target);
        let changes: Vec<&Change> = target.changes().collect();
        let quoting = changes.iter().filter(|change| change.constant().is_none()).count();
        if quoting > 1 && self.scene.module(value).may_act(value.id) {
            return Err(Refusal::old(
                "It goes to several places. Put its value in a variable, then run again.",
            ));
        }
        let has_default = changes.iter().any(|change| matches!(change.steps[0], Step::Default(_)));
        let is_optional =
            target.property().was_optional && !has_default && self.may_leave_unset(value);
        let mut arrivals = Vec::new();
        for change in &changes {
            let to = change
                .destination()
                .cloned()
                .unwrap_or(Destination::named(target.property().name.clone()));
            let mut arrival = self.arrival(&to, write.found.name, &target.property().name, anchor);
            arrival.optional = is_optional.then_some(value);
            arrival.member = match changes.len() {
                1 => Member::Moved { entry, key: Some(arrival.key.clone()) },
                _ => self.copied_member(value, target, change, arrival.key.clone())?,
            };
            if change.constant().is_none() && self.takes_plain_members(value) {
                let is_output = self.values(value).iter().any(|held| held.timing.is_deferred());
                arrival.awaited = is_output.then_some(value);
                arrival.can_wait = self.can_wait(value);
            }
            // `module: true` gives a `mainModule`, and no `bodyPart: undefined` beside it.
            if matches!(&arrival.member, Member::New { value, .. } if *value == Term::ABSENT) {
                continue;
            }
            if to.joins {
                arrival.items = self.items_to_join(write, &arrival.member, is_optional);
            }
            arrivals.push((to.up, arrival));
        }
        Ok(arrivals)
    }

    /// In Python, a function's Output form takes Outputs, but the nested types in its arguments do not.
    fn takes_plain_members(&self, value: At) -> bool {
        let is_lifted = |site: &CallSite| {
            matches!(site.call.symbol.kind, SymbolKind::Function { lifted: true, .. })
        };
        self.scene.traits().keyword_arguments
            && self.sites.live_demands(value).iter().all(|demand| {
                let place = self.sites.sinks[demand.sink].expectation.place;
                self.sites.calls.iter().any(|site| site.call.at == place && is_lifted(site))
            })
    }

    /// A literal, or `config.zone` where neither name is assigned again. A loop's variable is.
    fn can_wait(&self, value: At) -> bool {
        let module = self.scene.module(value);
        match module.expr(value.id) {
            Expr::Literal(_) => true,
            Expr::Name { name, binds } => {
                let &[bind] = binds.as_slice() else { return false };
                let is_rebound = module.ids().any(|id| {
                    matches!(module.expr(id), Expr::Bind { name: own, declares, .. }
                        if own == name && id != bind && (declares.is_none() || module.in_same_function(id, bind)))
                });
                let around = module.ancestors(bind).map(|outer| module.expr(outer));
                let is_in_loop = around
                    .take_while(|outer| !matches!(outer, Expr::Function(_)))
                    .any(|outer| matches!(outer, Expr::Loop(_) | Expr::Comprehension { .. }));
                !is_rebound && !is_in_loop
            }
            Expr::Access { base, key, .. } => {
                let is_stored = |&key: &At| {
                    let access = self.scene.program.parent(key);
                    access.is_some_and(|at| matches!(self.scene.module(at).parent_expr(at.id), Some(Expr::Store { target, .. }) if *target == at.id))
                };
                module
                    .word(*key)
                    .is_some_and(|word| !self.scene.occurrences(word).iter().any(is_stored))
                    && self.can_wait(value.with(*base))
            }
            _ => false,
        }
    }

    fn items_to_join(
        &self,
        write: &Write,
        member: &Member,
        is_optional: bool,
    ) -> Option<Vec<Term>> {
        let value = write.found.entry.value;
        let opener = super::terms::Opener { scene: self.scene, site: value };
        let is_edited_whole = write.value.as_ref().is_ok_and(|edit| {
            edit.actions.iter().any(|(at, _)| *at == self.scene.program.bare(value))
        });
        let list = if let Member::New { value, .. } = member {
            value.clone()
        } else {
            Term::Source(value.id)
        };
        let is_plain = !self
            .values(value)
            .iter()
            .any(|held| held.timing.is_deferred() || held.kind == crate::analyze::Kind::Unknown);
        match opener.items(&list).filter(|_| !is_edited_whole) {
            Some(items) => Some(items),
            None if is_optional => is_plain.then(|| {
                vec![Term::Spread(list.adapted(Op::OrElse(Term::List(Vec::new()))).into())]
            }),
            None => is_plain.then(|| vec![Term::Spread(list.into())]),
        }
    }

    /// Spelled as the site wrote the `old` name, and as yet without its member.
    pub(super) fn arrival(
        &self,
        to: &Destination,
        written: &str,
        old: &Name,
        anchor: Anchor,
    ) -> Arrival {
        let respell = |new: &Name| self.scene.respell(written, old, new);
        let through =
            to.through.iter().map(|holder| (holder.clone(), respell(&holder.name))).collect();
        let member = Member::Spread { record: Term::ABSENT, optional: true };
        Arrival {
            through,
            name: to.name.clone(),
            key: respell(&to.name),
            joins: to.joins,
            member,
            items: None,
            anchor,
            optional: None,
            awaited: None,
            can_wait: false,
        }
    }

    fn copied_member(
        &self,
        value: At,
        target: &Target,
        change: &Change,
        key: String,
    ) -> Result<Member, Refusal> {
        let goal = Goal::of(target);
        let typed = Typed { ty: change.new.clone(), ..goal.types.to.clone() };
        let goal = Goal { types: Retyping { to: typed.clone(), from: goal.types.from }, ..goal };
        let steps: Vec<Step> = change
            .steps
            .iter()
            .filter(|step| !matches!(step, Step::Move(_) | Step::Default(_)))
            .cloned()
            .collect();
        // A constant that only accompanies the value needs no guard of its own.
        let value = match change.constant() {
            Some(constant) => super::term_of(self.scene, constant, &typed),
            None => self.through(value, Term::Source(value.id), &steps, &goal)?,
        };
        Ok(Member::New { key, value, typed })
    }

    /// The `...(test ? { a } : {})` around an entry, if all that it can give moves into the object
    /// that a plain neighbour of it moves into too.
    fn spread_around(&self, write: &Write) -> Option<At> {
        let (module, origin) =
            (self.scene.module(write.found.entry.key), self.scene.flow.origin(write.found.object));
        // The entry may be stored by a function in another file.
        if origin.unit != write.found.entry.key.unit {
            return None;
        }
        let is_arm = |id: &ExprId| {
            matches!(module.expr(*id), Expr::Group(_) | Expr::Branch { .. } | Expr::Choice { .. })
        };
        let spread = origin.with(module.ancestors(origin.id).find(|outer| !is_arm(outer))?);
        let Expr::Spread(inner) = module.expr(spread.id) else { return None };
        let to = write
            .target
            .change()?
            .destination()
            .filter(|to| to.up == 0 && !to.through.is_empty())?;
        let goes_along = |value: At| {
            let demands = self.sites.live_demands(value);
            let own = demands.first().filter(|demand| demand.target.changes().count() == 1);
            own.and_then(|demand| demand.target.change()?.destination())
                .is_some_and(|own| (own.up, &own.through, own.joins) == (0, &to.through, false))
        };
        let contents = self.scene.flow.contents(self.scene.flow.values(spread.with(*inner)), None);
        let is_inside = |found: &Found| {
            module.span(spread.id).contains(self.scene.program.span(found.entry.key))
        };
        let neighbours = module
            .written_members(module.parent(spread.id)?)
            .into_iter()
            .filter_map(|entry| module.value_of(entry));
        let has_anchor = neighbours
            .map(|id| spread.with(id))
            .any(|value| goes_along(value) && !self.scene.may_be_absent(value));
        (has_anchor
            && contents
                .entries
                .iter()
                .all(|found| is_inside(found) && goes_along(found.entry.value)))
        .then_some(spread)
    }

    /// Another part of the same arguments that sets the new object, or fills it, would replace ours.
    fn refuse_rivals(&self, record: At, write: &Write) -> Result<(), Refusal> {
        let first = |to: &Destination| {
            to.through
                .first()
                .map(|holder| holder.name.clone())
                .or(to.joins.then(|| to.name.clone()))
        };
        let places = |target: &Target| {
            target
                .changes()
                .filter_map(|change| first(change.destination().filter(|to| to.up == 0)?))
                .collect::<Vec<_>>()
        };
        let (own, span) = (places(write.target), self.scene.program.span(record));
        for demand in self.sites.live_demands(write.found.entry.value) {
            for other in self.sites.sinks[demand.sink]
                .contents
                .entries
                .iter()
                .filter(|other| !other.is_hidden)
            {
                let key = other.entry.key;
                let is_here =
                    key.unit == record.unit && span.contains(self.scene.program.span(key));
                let is_beside = is_here
                    && (self.scene.flow.origin(other.object) == record
                        || self
                            .spread_around(&Write {
                                found: *other,
                                value: Ok(Rewriting::default()),
                                ..*write
                            })
                            .is_some());
                let takes_turns = other.through == demand.found.through
                    && other.entry.position.is_some()
                    && !is_here;
                let fills = self
                    .sites
                    .live_demands(other.entry.value)
                    .iter()
                    .any(|theirs| places(&theirs.target).iter().any(|name| own.contains(name)));
                if !is_beside
                    && !takes_turns
                    && (fills || own.iter().any(|name| name.is(other.name)))
                {
                    return Err(Refusal::old(NOT_LITERAL));
                }
            }
        }
        Ok(())
    }

    /// The entry whose value is this literal, and the record that it is in.
    fn holder_of(&self, record: At) -> Option<(Found<'a>, At)> {
        let module = self.scene.module(record);
        let value =
            record.with(module.ancestors(record.id).find_map(|outer| module.value_of(outer))?);
        let holder = self.sites.live_demands(value).first()?.found;
        (self.scene.only_record_literal(value) == Some(record))
            .then(|| (holder, self.scene.flow.origin(holder.object)))
    }
}
