//! Finds properties that moved into or out of a nested object.

use std::borrow::Cow;

use super::properties::{Comparison, element, named};
use super::words::{self, only};
use super::{Lifted, Pairing};
use crate::api::{Field, Name, Ty};
use crate::plan::PropertyFate;
use crate::plan::subject::{Kind, Part, Subject, fold};

/// Names so common that meeting one again at another depth proves nothing.
const COMMON: &str = "arn description enabled id key kind location mode name project region state status tags type value";

impl<'a> Comparison<'_, 'a> {
    /// Fills in the pairings that are still open, and notes members that left a kept object.
    pub fn find_moves(&self, pairings: &mut [Option<Pairing<'a>>]) {
        let is_taken =
            |new: &Field| pairings.iter().flatten().any(|p| p.target() == Some(&new.name));
        let added: Vec<_> = self.new.iter().filter(|new| !is_taken(new)).collect();
        self.find_moves_out(pairings, &added);
        self.find_moves_in(pairings);
    }

    fn find_moves_in(&self, pairings: &mut [Option<Pairing<'a>>]) {
        if pairings.iter().all(Option::is_some) {
            return;
        }
        let homes: Vec<_> = self.new.iter().filter_map(|new| self.home(new, pairings)).collect();
        let outputs = self.resource_outputs();
        let destination = |(field, pairing): (&Field, &Option<Pairing>)| {
            let places = homes.iter().flat_map(|home| home.members.iter().map(move |m| (home, m)));
            let fits = |&(home, member): &(&Home, &Field)| {
                (named(&home.old_members, &member.name).is_none()
                    || points_into(field, home.parent))
                    && is_counterpart(field, home.parent, member)
                    && self.is_same_type(field, member)
            };
            // An input that is now only an output has stayed where it was.
            let has_left = pairing.is_none() && named(&outputs, &field.name).is_none();
            has_left.then(|| only(places.filter(fits)))?
        };
        let moves: Vec<_> = self.old.iter().zip(&*pairings).map(destination).collect();
        let movers = |home: &Home, member: &Field| {
            let goes_there = |(to, place): (&Home, &Field)| {
                to.parent.name == home.parent.name && place.name == member.name
            };
            let found = self.old.iter().zip(&moves).filter(|(_, to)| to.is_some_and(goes_there));
            found.map(|(field, _)| field).collect::<Vec<_>>()
        };
        for (pairing, destination) in pairings.iter_mut().zip(&moves) {
            let Some((home, member)) = *destination else { continue };
            // A program that gains the object must get all that the object requires.
            let is_supplied = |other: &Field| {
                !other.required
                    || self.key.part == Part::Output
                    || other.name == member.name
                    || home.was_required
                    || movers(home, other).iter().any(|field| field.required)
            };
            if movers(home, member).len() == 1 && home.members.iter().all(is_supplied) {
                let (parent, name) = (home.parent.name.clone(), member.name.clone());
                let successor =
                    Field { required: member.required && home.parent.required, ..member.clone() };
                let fate = PropertyFate::MovedInto { parent, name };
                *pairing = Some(Pairing::new(fate, Some(Cow::Owned(successor))));
            }
        }
    }

    fn resource_outputs(&self) -> Vec<Field> {
        let path = self.key.new.as_ref().filter(|_| self.key.old.kind == Kind::Resource);
        let outputs =
            |path| self.sdks.new.fields(&Subject::new(Kind::Resource, path), Part::Output);
        path.and_then(outputs).unwrap_or_default()
    }

    /// A single object that is new, or was a single object of the same name.
    fn home(&self, parent: &'a Field, pairings: &[Option<Pairing>]) -> Option<Home<'a>> {
        let is_object = |field: &Field| matches!(field.ty, Ty::Object(_));
        let is_renamed_to =
            |pairing: &Pairing| pairing.fate == PropertyFate::Renamed(parent.name.clone());
        let old = named(self.old, &parent.name);
        (is_object(parent)
            && old.is_none_or(is_object)
            && !pairings.iter().flatten().any(is_renamed_to))
        .then(|| Home {
            parent,
            members: self.sdks.new.members(&parent.ty, self.key.part),
            old_members: old
                .map_or(Vec::new(), |old| self.sdks.old.members(&old.ty, self.key.part)),
            was_required: old.is_some_and(|old| old.required),
        })
    }

    fn find_moves_out(&self, pairings: &mut [Option<Pairing<'a>>], added: &[&'a Field]) {
        let has_own_name = added.iter().any(|new| !is_common(&new.name));
        let lift = |(parent, pairing): (&Field, &Option<Pairing>)| {
            let (members, remaining) = match pairing {
                None if !added.is_empty() => {
                    (self.sdks.old.members(element(&parent.ty), self.key.part), Vec::new())
                }
                // Nested types are read only if a member could have left.
                Some(Pairing { successor: Some(new), .. })
                    if has_own_name && matches!(new.ty, Ty::Object(_)) =>
                {
                    let members = self.sdks.old.members(&parent.ty, self.key.part);
                    (members, self.sdks.new.members(&new.ty, self.key.part))
                }
                _ => return Vec::new(),
            };
            let gone = members.iter().filter(|member| named(&remaining, &member.name).is_none());
            let lift_all = |even_common: bool| {
                let sibling = |member: &Field| {
                    let fits = |new: &&&Field| {
                        (is_counterpart(new, parent, member)
                            || even_common && new.name == member.name)
                            && self.is_same_type(member, new)
                    };
                    Some(Lifted::new(&member.name, only(added.iter().filter(fits))?))
                };
                gone.clone().filter_map(sibling).collect::<Vec<_>>()
            };
            match lift_all(false) {
                lifted if pairing.is_some() => lifted,
                // A stray match does not show that a whole object was dissolved.
                lifted if lifted.is_empty() || lift_all(true).len() * 2 < members.len() => {
                    Vec::new()
                }
                _ => lift_all(true),
            }
        };
        let found: Vec<_> = self.old.iter().zip(&*pairings).map(lift).collect();
        for (pairing, lifted) in pairings.iter_mut().zip(&found) {
            let is_unique = |one: &&Lifted| {
                only(found.iter().flatten().filter(|other| other.sibling == one.sibling)).is_some()
            };
            let lifted: Vec<_> = lifted.iter().filter(is_unique).cloned().collect();
            match pairing {
                Some(kept) => kept.lifted = lifted,
                None if lifted.is_empty() => {}
                None => {
                    let members = lifted.iter().map(|l| (l.member.clone(), l.sibling.clone()));
                    let fate = PropertyFate::Dissolved(members.collect());
                    *pairing = Some(Pairing { lifted, ..Pairing::new(fate, None) });
                }
            }
        }
    }
}

/// A new object that old siblings may have moved into.
struct Home<'a> {
    parent: &'a Field,
    members: Vec<Field>,
    old_members: Vec<Field>,
    was_required: bool,
}

impl Lifted {
    pub(super) fn new(member: &Name, sibling: &Field) -> Self {
        let Field { name, ty, required, .. } = sibling.clone();
        Self { member: member.clone(), sibling: name, ty, required }
    }

    /// A dissolved object lists its members' new names itself.
    pub(super) fn pairing<'a>(&self, member: &Field, is_dissolved: bool) -> Pairing<'a> {
        let successor = Field { ty: self.ty.clone(), required: self.required, ..member.clone() };
        let moved = PropertyFate::MovedOut(self.sibling.clone());
        Pairing::new(
            if is_dissolved { PropertyFate::Kept } else { moved },
            Some(Cow::Owned(successor)),
        )
    }
}

/// Whether `outer` and `parent.inner` are one property at two depths: `accountId` and
/// `account.id`, or `timeout` and `limits.timeout`.
fn is_counterpart(outer: &Field, parent: &Field, inner: &Field) -> bool {
    let is_described_alike =
        !outer.description.is_empty() && outer.description == inner.description;
    fold(&outer.name.camel) == fold(&parent.name.camel) + &fold(&inner.name.camel)
        || outer.name == inner.name
            && (!is_common(&inner.name) || is_described_alike || points_into(outer, parent))
}

/// Whether a property's deprecation names `parent`, alone or as the start of a path.
fn points_into(field: &Field, parent: &Field) -> bool {
    let mentioned = field.deprecation.iter().flat_map(|text| words::pointed_to(text));
    mentioned
        .filter_map(|path| path.split('.').next())
        .any(|name| fold(name) == fold(&parent.name.camel))
}

fn is_common(name: &Name) -> bool {
    COMMON.split(' ').any(|common| common == name.camel)
}
