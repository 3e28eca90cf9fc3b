//! Finds properties that moved into or out of a nested object.

use super::properties::{PropertyMatcher, named};
use super::values::other_meaning;
use super::words::{self, only};
use super::{Derived, prose};
use crate::api::{Field, Name, Ty};
use crate::plan::subject::{Facet, Subject, SubjectKind, fold};
use crate::plan::{Destination, Holder, Step};

/// Names so common that meeting one again at another depth proves nothing.
const COMMON: &str = "arn description enabled id key kind location mode name project region state status tags type value";

impl<'a> PropertyMatcher<'_, 'a> {
    /// Fills in the pairings that are still open, and notes members that left a kept object.
    pub fn find_moves(&self, pairings: &mut [Option<Derived>]) {
        let is_taken = |new: &Field| {
            self.old
                .iter()
                .zip(&*pairings)
                .any(|(old, p)| p.as_ref().and_then(|p| p.target(old)) == Some(&new.name))
        };
        let added: Vec<_> = self.new.iter().filter(|new| !is_taken(new)).collect();
        self.find_moves_out(pairings, &added);
        self.find_moves_in(pairings);
    }

    fn find_moves_in(&self, pairings: &mut [Option<Derived>]) {
        if pairings.iter().all(Option::is_some) {
            return;
        }
        let homes: Vec<_> = self.new.iter().filter_map(|new| self.home(new, pairings)).collect();
        let outputs = self.resource_outputs();
        let destination = |(field, pairing): (&Field, &Option<Derived>)| {
            let places = homes.iter().flat_map(|home| home.members.iter().map(move |m| (home, m)));
            let fits = |&(home, member): &(&Home, &Field)| {
                (named(&home.old_members, &member.name).is_none()
                    || points_into(field, home.parent))
                    && is_counterpart(field, home.parent, member)
                    && self.is_same_type(field, member)
                    && other_meaning(field, member, self.key.facet.side()).is_none()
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
                    || self.key.facet == Facet::Output
                    || other.name == member.name
                    || home.was_required
                    || movers(home, other).iter().any(|field| field.required)
            };
            // Two properties could stand together, and two members of this object cannot.
            let is_taken =
                |other: &Field| other.name != member.name && !movers(home, other).is_empty();
            let is_contested = self.key.facet != Facet::Output
                && home.members.iter().any(is_taken)
                && [home.parent, member].iter().any(|new| prose::is_exclusive(&new.description))
                && !movers(home, member).iter().any(|old| prose::is_exclusive(&old.description));
            if movers(home, member).len() == 1
                && !is_contested
                && home.members.iter().all(is_supplied)
            {
                let through = vec![Holder { name: home.parent.name.clone(), is_list: false }];
                let to = Destination { through, ..Destination::named(member.name.clone()) };
                *pairing = Some(Derived::at(Step::Move(to)));
            }
        }
    }

    pub fn resource_outputs(&self) -> Vec<Field> {
        let path = self.key.new.as_ref().filter(|_| self.key.old.kind == SubjectKind::Resource);
        let outputs =
            |path| self.sdks.new.fields(&Subject::new(SubjectKind::Resource, path), Facet::Output);
        path.and_then(outputs).unwrap_or_default()
    }

    /// A single object that is new, or was a single object of the same name.
    fn home(&self, parent: &'a Field, pairings: &[Option<Derived>]) -> Option<Home<'a>> {
        let is_object = |field: &Field| matches!(field.ty, Ty::Object(_));
        let is_renamed_to = |pairing: &Derived| {
            pairing.place == Some(Step::Move(Destination::named(parent.name.clone())))
        };
        let old = named(self.old, &parent.name);
        (is_object(parent)
            && old.is_none_or(is_object)
            && !pairings.iter().flatten().any(is_renamed_to))
        .then(|| Home {
            parent,
            members: self.sdks.new.members(&parent.ty, self.key.facet),
            old_members: old
                .map_or(Vec::new(), |old| self.sdks.old.members(&old.ty, self.key.facet)),
            was_required: old.is_some_and(|old| old.required),
        })
    }

    fn find_moves_out(&self, pairings: &mut [Option<Derived>], added: &[&'a Field]) {
        let has_own_name = added.iter().any(|new| !is_common(&new.name));
        let lift = |(parent, pairing): (&Field, &Option<Derived>)| {
            let successor =
                pairing.as_ref().and_then(|pairing| named(self.new, pairing.target(parent)?));
            let (members, remaining) = match (pairing, successor) {
                (None, _) if !added.is_empty() => {
                    (self.sdks.old.members(parent.ty.element(), self.key.facet), Vec::new())
                }
                // Nested types are read only if a member could have left.
                (_, Some(new)) if has_own_name && matches!(new.ty, Ty::Object(_)) => {
                    let members = self.sdks.old.members(&parent.ty, self.key.facet);
                    (members, self.sdks.new.members(&new.ty, self.key.facet))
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
                    Some((member.name.clone(), only(added.iter().filter(fits))?.name.clone()))
                };
                gone.clone().filter_map(sibling).collect::<Vec<_>>()
            };
            let mut lifted = match lift_all(false) {
                lifted if pairing.is_some() => lifted,
                // A stray match does not show that a whole object was dissolved.
                lifted if lifted.is_empty() || lift_all(true).len() * 2 < members.len() => {
                    Vec::new()
                }
                _ => lift_all(true),
            };
            lifted.retain(|(member, sibling)| {
                let pair = named(&members, member).zip(named(self.new, sibling));
                pair.is_some_and(|(old, new)| {
                    other_meaning(old, new, self.key.facet.side()).is_none()
                })
            });
            lifted
        };
        let found: Vec<_> = self.old.iter().zip(&*pairings).map(lift).collect();
        for (pairing, lifted) in pairings.iter_mut().zip(&found) {
            let is_unique = |one: &&(Name, Name)| {
                only(found.iter().flatten().filter(|other| other.1 == one.1)).is_some()
            };
            let lifted: Vec<_> = lifted.iter().filter(is_unique).cloned().collect();
            match pairing {
                Some(kept) => kept.lifted = lifted,
                None if lifted.is_empty() => {}
                None => *pairing = Some(Derived { place: Some(Step::Dissolve), lifted }),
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

pub fn is_common(name: &Name) -> bool {
    COMMON.split(' ').any(|common| common == name.camel)
}
