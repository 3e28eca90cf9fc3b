//! Pairs each old property with its successor.

use std::borrow::Cow;

use super::words::{self, only};
use super::{Lifted, Pairing, Sdks};
use crate::api::{Field, Name, Scalar, Side, Ty};
use crate::plan::file::notation;
use crate::plan::record::Key;
use crate::plan::route::{Layer, Leaf, Route};
use crate::plan::stated::names;
use crate::plan::subject::{Part, fold};
use crate::plan::{Advice, PropertyFate};

/// The old and the new properties of one record.
pub(super) struct Comparison<'s, 'a> {
    pub sdks: &'s Sdks,
    pub key: &'s Key,
    pub old: &'a [Field],
    pub new: &'a [Field],
}

impl Sdks {
    /// One pairing for each of `old`.
    pub fn pair<'a>(&self, key: &Key, old: &'a [Field], new: &'a [Field]) -> Vec<Pairing<'a>> {
        let comparison = Comparison { sdks: self, key, old, new };
        let renames: Vec<_> = old.iter().map(|field| comparison.proven_successor(field)).collect();
        let pair = |(field, rename): (&'a Field, &Option<&'a Field>)| {
            if let Some(lifted) = key.lifted.iter().find(|lifted| lifted.member == field.name) {
                return Some(lifted.pairing(field, key.new.is_none()));
            }
            // Two properties cannot both become one.
            let (fate, successor) = match rename {
                Some(successor)
                    if only(renames.iter().filter(|other| *other == rename)).is_some() =>
                {
                    (PropertyFate::Renamed(successor.name.clone()), *successor)
                }
                _ => (PropertyFate::Kept, named(new, &field.name)?),
            };
            Some(Pairing::new(fate, Some(Cow::Borrowed(successor))))
        };
        let mut pairings: Vec<_> = old.iter().zip(&renames).map(pair).collect();
        comparison.find_moves(&mut pairings);

        let lost: Vec<_> =
            old.iter().zip(&pairings).filter(|(_, p)| p.is_none()).map(|(f, _)| f).collect();
        let or_removed = |(field, pairing): (_, Option<_>)| {
            pairing.unwrap_or_else(|| comparison.removal(field, &lost))
        };
        old.iter().zip(pairings).map(or_removed).collect()
    }

    /// The pairing for a fate that a plan states, with the SDK's own spelling of the names.
    pub fn follow<'a>(
        &self,
        old: &Field,
        fate: PropertyFate,
        new: &'a [Field],
        part: Part,
    ) -> Pairing<'a> {
        let find = |name: &Name| new.iter().find(|field| names(name, &field.name));
        match fate {
            PropertyFate::Kept => Pairing::new(fate, find(&old.name).map(Cow::Borrowed)),
            PropertyFate::Renamed(name) => {
                let successor = find(&name);
                let name = successor.map_or(name, |field| field.name.clone());
                Pairing::new(PropertyFate::Renamed(name), successor.map(Cow::Borrowed))
            }
            PropertyFate::MovedInto { ref parent, ref name } => {
                let members = find(parent).map(|parent| self.new.members(&parent.ty, part));
                let member = members.into_iter().flatten().find(|member| names(name, &member.name));
                Pairing::new(fate, member.map(Cow::Owned))
            }
            PropertyFate::Dissolved(ref members) => {
                let lift =
                    |(member, sibling): &(Name, Name)| Some(Lifted::new(member, find(sibling)?));
                let lifted = members.iter().filter_map(lift).collect();
                Pairing { lifted, ..Pairing::new(fate, None) }
            }
            PropertyFate::MovedOut(_) | PropertyFate::Removed(_) => Pairing::new(fate, None),
        }
    }

    /// How a property's value gets to its successor.
    pub fn route(&self, old: &Field, pairing: &Pairing, side: Side) -> Route {
        match (&pairing.fate, &pairing.successor) {
            (PropertyFate::Dissolved(_), _) => {
                Route::between(&old.ty, element(&old.ty), side, Some(self))
            }
            (_, Some(new)) if needs_split(old, new) => Route::retype(&old.ty, &new.ty),
            (_, Some(new)) => Route::between(&old.ty, &new.ty, side, Some(self)),
            (_, None) => Route::OPAQUE,
        }
    }
}

impl<'a> Comparison<'_, 'a> {
    fn proven_successor(&self, field: &Field) -> Option<&'a Field> {
        // A property that is still there speaks through its new deprecation.
        let field = match named(self.new, &field.name) {
            Some(kept) if self.sdks.deprecations && kept.deprecation.is_some() => {
                &Field { deprecation: kept.deprecation.clone(), ..field.clone() }
            }
            Some(_) => return None,
            None => field,
        };
        let is_kept = named(self.new, &field.name).is_some();
        let pointed = pointed_to(field, self.new);
        let is_free = |new: &&Field| {
            new.name.camel != field.name.camel
                && !words::contrast(&field.name, &new.name)
                && !(is_kept && new.deprecation.is_some())
                && (pointed.contains(new) || pointed.is_empty() && !is_kept)
        };
        let candidates = || self.new.iter().filter(is_free);

        let respelled = |new: &&Field| new.name.snake == field.name.snake;
        let flipped = |new: &&Field| {
            words::differ_in_number(&field.name, &new.name) && self.is_flip(field, new)
        };
        let announced = |new: &&Field| {
            let says_renamed =
                field.deprecation.iter().any(|t| t.to_lowercase().contains("renamed"));
            pointed.len() == 1
                && (says_renamed
                    || words::have_same_words(&field.name, &new.name)
                    || words::differ_in_number(&field.name, &new.name))
                && self.is_same_type(field, new)
        };
        // The deprecated one of two spellings may be the one that survives, restored.
        let restored = |new: &&Field| {
            let points_back = |twin| pointed_to(twin, self.old).contains(&field);
            new.deprecation.is_none()
                && words::differ_in_number(&field.name, &new.name)
                && named(self.old, &new.name).is_some_and(points_back)
                && self.is_same_type(field, new)
        };
        let described =
            |new: &&Field| self.is_described_alike(field, new) && self.is_same_type(field, new);
        only(candidates().filter(respelled))
            .or_else(|| only(candidates().filter(flipped)))
            .or_else(|| only(candidates().filter(announced)))
            .or_else(|| only(candidates().filter(restored)))
            .or_else(|| only(candidates().filter(described)))
    }

    /// Generated descriptions are often generic or copied from a sibling, so one proves nothing
    /// unless these two properties alone have it.
    fn is_described_alike(&self, old: &Field, new: &Field) -> bool {
        let is_third = |other: &Field| {
            other.description == old.description && other.name != old.name && other.name != new.name
        };
        !old.description.is_empty()
            && old.description == new.description
            && (old.deprecation.is_some() || named(self.old, &new.name).is_none())
            && !self.old.iter().chain(self.new).any(is_third)
    }

    fn is_flip(&self, old: &Field, new: &Field) -> bool {
        let route = self.between(old, new);
        route.flip().is_some() && !needs_split(old, new) && self.holds_the_same(&route)
    }

    pub fn is_same_type(&self, old: &Field, new: &Field) -> bool {
        let route = self.between(old, new);
        // An unknown type goes with anything, which is no evidence.
        let is_known = route != Route::OPAQUE || old.ty == new.ty;
        is_known && route.is_same_type() && self.holds_the_same(&route)
    }

    /// Two object types with no member in common are not one type renamed.
    fn holds_the_same(&self, route: &Route) -> bool {
        let Leaf::Objects(old, new) = &route.leaf else { return true };
        let old = self.sdks.old.members(&Ty::Object(old.clone()), self.key.part);
        let new = self.sdks.new.members(&Ty::Object(new.clone()), self.key.part);
        let survives = |member: &Field| {
            new.iter()
                .any(|n| n.name == member.name || words::differ_in_number(&n.name, &member.name))
        };
        old.is_empty() || old.iter().any(survives)
    }

    fn between(&self, old: &Field, new: &Field) -> Route {
        Route::between(&old.ty, &new.ty, self.key.part.side(), Some(self.sdks))
    }

    /// What a deprecation names, or else the one property that resembles this one and no other
    /// of the `lost`.
    fn likely_successor(&self, field: &Field, lost: &[&Field]) -> Option<&'a Field> {
        let resemble = |old: &Field, new: &Field| {
            words::differ_in_number(&old.name, &new.name)
                || named(self.old, &new.name).is_none()
                    && (words::qualifies(&old.name, &new.name)
                        || fold(&old.name.camel) == fold(&new.name.camel)
                        || !old.description.is_empty() && old.description == new.description)
                    && self.is_same_type(old, new)
        };
        let pointed = pointed_to(field, self.new);
        if !pointed.is_empty() {
            return only(pointed);
        }
        let likely = only(self.new.iter().filter(|new| resemble(field, new)))?;
        only(lost.iter().filter(|old| resemble(old, likely))).map(|_| likely)
    }

    /// Names the likely successor, and suggests it if a rename could be right.
    fn removal(&self, field: &Field, lost: &[&Field]) -> Pairing<'a> {
        let quoted = words::quote(field.deprecation.as_deref());
        let Some(new) = self.likely_successor(field, lost) else {
            let advice = Advice { text: quoted.unwrap_or_default(), suggestion: None };
            return Pairing::new(PropertyFate::Removed(advice), None);
        };
        let obstacle = if needs_split(field, new) {
            Some("which takes as a list the values that this string held together")
        } else if words::contrast(&field.name, &new.name) {
            Some("whose name suggests that it takes a different value")
        } else if self.between(field, new).leaf.changes_value()
            || !self.is_same_type(field, new) && !self.is_flip(field, new)
        {
            Some("which has another type")
        } else {
            None
        };
        let doubt = obstacle.unwrap_or("but nothing proves that it takes the same value");
        let Name { camel, snake } = &new.name;
        let python = if camel == snake { String::new() } else { format!(" (`{snake}` in Python)") };
        let hint = format!("The likely successor is `{camel}`{python}, {doubt}.");
        let text = words::sentences([quoted, Some(hint)]);
        if obstacle.is_some() {
            return Pairing::new(PropertyFate::Removed(Advice { text, suggestion: None }), None);
        }
        let old = format!("{}.{}", self.key.old.title(), field.name.camel);
        let advice = Advice::suggesting(text, &old, &notation::write_name(&new.name));
        Pairing::new(PropertyFate::Removed(advice), Some(Cow::Borrowed(new)))
    }
}

pub(super) fn named<'a>(fields: &'a [Field], name: &Name) -> Option<&'a Field> {
    fields.iter().find(|field| field.name.camel == name.camel)
}

/// The properties that a deprecation names, other than its own.
fn pointed_to<'a>(field: &Field, among: &'a [Field]) -> Vec<&'a Field> {
    let Some(deprecation) = &field.deprecation else { return Vec::new() };
    let mentioned: Vec<_> = words::pointed_to(deprecation).into_iter().map(fold).collect();
    let others = among.iter().filter(|other| other.name.camel != field.name.camel);
    others.filter(|other| mentioned.contains(&fold(&other.name.camel))).collect()
}

/// A list's element, or the type itself.
pub(super) fn element(ty: &Ty) -> &Ty {
    if let Ty::List(element) = ty { element } else { ty }
}

/// A string of several values that became a list is not that list's one element.
fn needs_split(old: &Field, new: &Field) -> bool {
    let wraps = || Route::between(&old.ty, &new.ty, Side::Input, None).flip() == Some(Layer::Wrap);
    // A deprecated property often loses its description to its successor.
    let witness = if old.description.is_empty() { new } else { old };
    old.ty == Ty::Scalar(Scalar::String)
        && wraps()
        && [old, witness].into_iter().any(words::holds_several)
}
