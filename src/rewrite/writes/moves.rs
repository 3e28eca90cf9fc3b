//! Properties that moved into or out of a nested object, or into several places. Only records
//! that are written out are rearranged.

use std::collections::BTreeMap;

use super::terms::member_type;
use super::{Goal, Write, Writes};
use crate::analyze::{At, Found};
use crate::api::{Name, Ty};
use crate::ir::{Expr, ExprId, Literal};
use crate::lang::{Action, Member, Op, Retyping, Term, Typed};
use crate::plan::{Change, Destination, Holder, RecordId, Step};
use crate::report::Evidence;
use crate::rewrite::decision::{Decision, Placement, Refusal, Rewriting};
use crate::rewrite::presence::Presence;
use crate::rewrite::sites::Target;

pub(super) const NOT_LITERAL: &str =
    "The objects involved are not all written out in one place. Move it by hand.";

/// A member on its way to its new place.
#[derive(Clone)]
pub(super) struct Arrival {
    /// The objects that it has yet to enter, each with its key as the site spells it.
    pub through: Vec<(Holder, String)>,
    pub name: Name,
    pub key: String,
    pub joins: bool,
    pub member: Member,
    /// What it brings to a joint list, unless that cannot be taken apart or spread.
    pub items: Option<Vec<Term>>,
    /// Where it goes in the record that it starts from.
    pub anchor: Anchor,
    /// Its value, if that may be absent, so that it is no reason to make an object.
    pub optional: Option<At>,
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Instead(ExprId),
    Before(ExprId),
    Last,
}

/// What tells the types of a record's members.
#[derive(Clone)]
pub(super) enum Owner {
    Record(Option<RecordId>, bool),
    Object(Typed),
}

impl Arrival {
    /// Whether its value is the program's own, with no new code around it.
    fn is_bare(&self) -> bool {
        matches!(self.member, Member::Moved { .. } | Member::New { value: Term::Source(_), .. })
    }

    fn is_constant(&self) -> bool {
        let mut quotes = false;
        self.member.each_quoted(&mut |_| quotes = true);
        !quotes
    }
}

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
        let quoting = changes.iter().filter(|change| constant_of(change).is_none()).count();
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
        let value = match constant_of(change) {
            Some(constant) => super::term_of(self.scene, constant, &typed),
            None => self.through(value, Term::Source(value.id), &steps, &goal)?,
        };
        Ok(Member::New { key, value, typed })
    }

    /// Puts members in a record: beside its own, in the objects that it has, or in new ones.
    pub(super) fn settle(
        &self,
        record: At,
        arrivals: Vec<Arrival>,
        owner: &Owner,
    ) -> Result<Rewriting, Refusal> {
        let mut edit = Rewriting::default();
        let present =
            self.scene.flow.contents(self.scene.flow.values(record), Some(record)).entries;
        for group in grouped(arrivals) {
            let first = &group[0];
            let name = first.through.first().map_or(&first.name, |(holder, _)| &holder.name);
            let existing = present.iter().find(|found| self.ends_up_as(found, name));
            let (anchor, member) = match (existing, first.through.is_empty()) {
                (None, _) => (first.anchor, self.member(&group, owner, true)?),
                (Some(_), true) => {
                    return Err(Refusal::old(format!(
                        "`{}` is set there too. Merge the two.",
                        name.camel
                    )));
                }
                (Some(holder), false) => {
                    let literal = self
                        .scene
                        .only_record_literal(holder.entry.value)
                        .filter(|_| holder.through.is_none());
                    let owner = Owner::Object(self.object_type(owner, &first.through[0].0).1);
                    let inside = entered(&group)
                        .into_iter()
                        .map(|arrival| Arrival { anchor: Anchor::Last, ..arrival })
                        .collect();
                    edit = edit.and(self.settle(
                        literal.ok_or(Refusal::old(NOT_LITERAL))?,
                        inside,
                        &owner,
                    )?);
                    continue;
                }
            };
            let placement = match anchor {
                Anchor::Instead(entry) => Placement::Instead(entry, vec![member]),
                Anchor::Before(entry) => Placement::Before(entry, member),
                Anchor::Last => Placement::Last(member),
            };
            edit = edit.and(Rewriting::placing(record, placement, Evidence::Old));
        }
        Ok(edit)
    }

    /// The one member that these arrivals make. Only the outermost new object is guarded.
    fn member(
        &self,
        group: &[Arrival],
        owner: &Owner,
        is_outermost: bool,
    ) -> Result<Member, Refusal> {
        let first = &group[0];
        let Some((holder, key)) = first.through.first() else {
            return match group {
                [only, others @ ..]
                    if others.iter().all(|other| other.member == only.member && !other.joins) =>
                {
                    Ok(only.member.clone())
                }
                _ if first.joins => self.joined(group, self.member_of(owner, &first.name)),
                _ => Err(Refusal::old(format!(
                    "Two properties become `{}`. Merge them.",
                    first.name.camel
                ))),
            };
        };
        let (typed, object) = self.object_type(owner, holder);
        let build = |group: &[Arrival]| {
            let inner = grouped(entered(group));
            let members: Result<_, _> = inner
                .iter()
                .map(|group| self.member(group, &Owner::Object(object.clone()), false))
                .collect();
            let made = Term::Object(members?);
            Ok(if holder.is_list { Term::List(vec![made]) } else { made })
        };
        let value = match group.iter().map(|arrival| arrival.optional).collect::<Option<Vec<At>>>()
        {
            Some(values) if is_outermost => self.unless_all_absent(group, values, &build)?,
            _ => build(group)?,
        };
        Ok(Member::New { key: key.clone(), value, typed })
    }

    /// A new object is made only if one of its members is there.
    fn unless_all_absent(
        &self,
        group: &[Arrival],
        mut values: Vec<At>,
        build: &dyn Fn(&[Arrival]) -> Result<Term, Refusal>,
    ) -> Result<Term, Refusal> {
        values.dedup();
        let module = self.scene.module(values[0]);
        let with_values = |value_of: &dyn Fn(At) -> Term| {
            let replaced = |arrival: &Arrival| match arrival.member {
                _ if arrival.is_bare() => {
                    let value = value_of(arrival.optional.expect("each may be absent"));
                    Arrival {
                        member: Member::New {
                            key: arrival.key.clone(),
                            value,
                            typed: Typed::UNKNOWN,
                        },
                        ..arrival.clone()
                    }
                }
                _ => arrival.clone(),
            };
            build(&group.iter().map(replaced).collect::<Vec<_>>())
        };
        // `test ? undefined : value` for each, with one test.
        let arms = |at: At| match module.expr(module.bare(at.id)) {
            Expr::Branch { test, then, otherwise: Some(other) } if module.is_absent(*then) => {
                Some((*test, false, *other))
            }
            Expr::Branch { test, then, otherwise: Some(other) } if module.is_absent(*other) => {
                Some((*test, true, *then))
            }
            _ => None,
        };
        if let Some((test, when, _)) = arms(values[0])
            && values.iter().all(|&at| {
                arms(at).is_some_and(|(own, own_when, _)| {
                    own_when == when && (own == test || module.is_same_expression(own, test))
                })
            })
            && group.iter().all(|arrival| matches!(arrival.member, Member::Moved { .. }))
        {
            let made = with_values(&|at| Term::Source(arms(at).expect("each has arms").2))?;
            let (then, otherwise) = if when { (made, Term::ABSENT) } else { (Term::ABSENT, made) };
            return Ok(Term::when(Term::Source(test), then, otherwise));
        }
        let is_deferred = values.iter().any(|&at| self.may_resolve_to_nothing(at));
        if !is_deferred
            && values.iter().all(|at| module.is_repeatable(at.id) || module.is_lookup(at.id))
        {
            let is_absent = values.iter().map(|at| Term::Unshaped(at.id).equals(Literal::Null));
            return Ok(Term::when(Term::All(is_absent.collect()), Term::ABSENT, build(group)?));
        }
        match (&values[..], group) {
            ([only], _)
                if group.iter().all(|arrival| arrival.is_bare() || arrival.is_constant()) =>
            {
                let presence = match is_deferred {
                    true => Presence::of(self.scene.flow.values(*only)),
                    false => Presence { absent: true, ..Presence::default() },
                };
                let build = Op::Build(with_values(&|_| Term::Given)?);
                Ok(Term::Source(only.id).adapted(Presence { null: true, ..presence }.lift(build)))
            }
            _ if is_deferred => Err(Refusal::old(
                "The new object must be left out when all its values are, and one is an Output. Build it in an `apply`.",
            )),
            _ => Err(Refusal::old(
                "The new object must be left out when all its values are. Put each in a variable, then run again.",
            )),
        }
    }

    /// Several lists as one.
    fn joined(&self, group: &[Arrival], typed: Typed) -> Result<Member, Refusal> {
        let mut items = Vec::new();
        for arrival in group {
            items.extend(arrival.items.clone().ok_or(Refusal::old(
                "The list must join others, and is not written out here. Merge them by hand.",
            ))?);
        }
        Ok(Member::New { key: group[0].key.clone(), value: Term::List(items), typed })
    }

    fn member_of(&self, owner: &Owner, name: &Name) -> Typed {
        match owner {
            Owner::Object(typed) => member_type(self.scene, typed, name),
            Owner::Record(id, plain) => {
                let field = id.and_then(|id| self.scene.program.migration.new_property(id, name));
                let (ty, optional) =
                    field.map_or((Ty::Unknown, true), |field| (field.ty, !field.required));
                Typed { ty, optional, plain: *plain }
            }
        }
    }

    /// The type of a holder, and of the object in it.
    fn object_type(&self, owner: &Owner, holder: &Holder) -> (Typed, Typed) {
        let typed = self.member_of(owner, &holder.name);
        let object = if holder.is_list { typed.item() } else { typed.clone() };
        (typed, object)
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

/// By the key that each makes in the record, in order.
fn grouped(arrivals: Vec<Arrival>) -> Vec<Vec<Arrival>> {
    let key = |arrival: &Arrival| {
        arrival.through.first().map_or(arrival.name.clone(), |(holder, _)| holder.name.clone())
    };
    let mut groups: Vec<Vec<Arrival>> = Vec::new();
    for arrival in arrivals {
        match groups.iter_mut().find(|group| key(&group[0]) == key(&arrival)) {
            Some(group) => group.push(arrival),
            None => groups.push(vec![arrival]),
        }
    }
    groups
}

/// The same arrivals, inside the first object that they enter.
fn entered(group: &[Arrival]) -> Vec<Arrival> {
    group
        .iter()
        .map(|arrival| Arrival {
            through: arrival.through.iter().skip(1).cloned().collect(),
            ..arrival.clone()
        })
        .collect()
}

/// What a change puts in its place, whatever the value is.
fn constant_of(change: &Change) -> Option<&serde_json::Value> {
    let [Step::Template(constant)] = change.phases().1 else { return None };
    crate::plan::template::holes(constant).is_empty().then_some(constant)
}
