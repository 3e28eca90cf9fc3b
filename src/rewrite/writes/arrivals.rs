//! Putting members into a record, and making the objects that lead to their places.

use super::Writes;
use super::terms::member_type;
use crate::analyze::At;
use crate::api::{Name, Ty};
use crate::ir::{Expr, ExprId, Literal};
use crate::lang::{Member, Op, Term, Typed};
use crate::plan::{Holder, RecordId};
use crate::report::Evidence;
use crate::rewrite::decision::{Placement, Refusal, Rewriting};
use crate::rewrite::presence::Presence;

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
    /// Its value, if that may be an Output, which the objects around it cannot hold.
    pub awaited: Option<At>,
    /// Its value is the same when it is evaluated later, inside a callback.
    pub can_wait: bool,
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

    fn with_value(&self, value: Term) -> Self {
        let member = Member::New { key: self.key.clone(), value, typed: Typed::UNKNOWN };
        Self { member, ..self.clone() }
    }

    fn is_constant(&self) -> bool {
        let mut quotes = false;
        self.member.each_quoted(&mut |_| quotes = true);
        !quotes
    }
}

impl Writes<'_, '_> {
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
            _ if is_outermost && let Some(output) = only_awaited(group) => {
                let is_it = |arrival: &Arrival| arrival.awaited.is_some();
                let inside: Vec<_> = group
                    .iter()
                    .map(|own| if is_it(own) { own.with_value(Term::Given) } else { own.clone() })
                    .collect();
                let presence = Presence::of(self.scene.flow.values(output));
                Term::Source(output.id).adapted(presence.lift(Op::Build(build(&inside)?)))
            }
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
            let replaced = |arrival: &Arrival| match arrival.optional {
                Some(value) if arrival.is_bare() => arrival.with_value(value_of(value)),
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
}

/// The one Output that a new object must be made inside: `name.apply(lambda value: {"name": value})`.
fn only_awaited(group: &[Arrival]) -> Option<At> {
    let mut awaiting = group.iter().filter(|arrival| arrival.awaited.is_some());
    let only = awaiting.next().filter(|only| only.is_bare() && awaiting.next().is_none())?;
    let waits =
        |arrival: &Arrival| arrival.awaited.is_some() || arrival.can_wait || arrival.is_constant();
    only.awaited.filter(|_| group.iter().all(waits))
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
