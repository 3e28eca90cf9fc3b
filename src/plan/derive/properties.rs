//! Pairs each old property with its successor.

use super::values::needs_split;
use super::words::{self, only};
use super::{Derived, Sdks};
use crate::api::{Field, Name};
use crate::plan::compare::{OBJECTS, TypeComparer};
use crate::plan::file::notation;
use crate::plan::records::RecordKey;
use crate::plan::subject::fold;
use crate::plan::{Advice, Destination, Shift, Step};

/// The old and the new properties of one record.
pub(super) struct Comparison<'s, 'a> {
    pub sdks: &'s Sdks,
    pub key: &'s RecordKey,
    pub old: &'a [Field],
    pub new: &'a [Field],
}

impl Sdks {
    /// One for each of `old`.
    pub fn derive_properties(&self, key: &RecordKey, old: &[Field], new: &[Field]) -> Vec<Derived> {
        let comparison = Comparison { sdks: self, key, old, new };
        let renames: Vec<_> = old.iter().map(|field| comparison.proven_successor(field)).collect();
        let pair = |(field, rename): (&Field, &Option<&Field>)| {
            if let Some((_, sibling)) = key.lifted.iter().find(|(member, _)| *member == field.name)
            {
                return Some(Derived::at(Step::Move(Destination {
                    up: 1,
                    ..Destination::named(sibling.clone())
                })));
            }
            match rename {
                // Two properties cannot both become one.
                Some(successor)
                    if only(renames.iter().filter(|other| *other == rename)).is_some() =>
                {
                    Some(Derived::at(Step::Move(Destination::named(successor.name.clone()))))
                }
                _ => named(new, &field.name).map(|_| Derived::default()),
            }
        };
        let mut found: Vec<_> = old.iter().zip(&renames).map(pair).collect();
        comparison.find_moves(&mut found);

        let lost: Vec<_> =
            old.iter().zip(&found).filter(|(_, p)| p.is_none()).map(|(f, _)| f).collect();
        let or_removed = |(field, derived): (_, Option<_>)| {
            derived.unwrap_or_else(|| Derived::at(Step::Report(comparison.removal(field, &lost))))
        };
        old.iter().zip(found).map(or_removed).collect()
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
        self.between(old, new).is_flip() && !needs_split(old, new) && self.holds_the_same(old, new)
    }

    pub fn is_same_type(&self, old: &Field, new: &Field) -> bool {
        let shift = self.between(old, new);
        // An unknown type goes with anything, which is no evidence.
        let is_known = shift != Shift::Opaque || old.ty == new.ty;
        is_known && !shift.affects_value() && self.holds_the_same(old, new)
    }

    /// Two object types with no member in common are not one type renamed.
    fn holds_the_same(&self, old: &Field, new: &Field) -> bool {
        if *self.between(old, new).innermost() != OBJECTS {
            return true;
        }
        let old = self.sdks.old.members(old.ty.innermost(), self.key.facet);
        let new = self.sdks.new.members(new.ty.innermost(), self.key.facet);
        let survives = |member: &Field| {
            new.iter()
                .any(|n| n.name == member.name || words::differ_in_number(&n.name, &member.name))
        };
        old.is_empty() || old.iter().any(survives)
    }

    fn between(&self, old: &Field, new: &Field) -> Shift {
        TypeComparer { side: self.key.facet.side(), sdks: Some(self.sdks) }
            .between(&old.ty, &new.ty)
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
    fn removal(&self, field: &Field, lost: &[&Field]) -> Advice {
        let quoted = words::quote(field.deprecation.as_deref());
        let Some(new) = self.likely_successor(field, lost) else {
            return quoted.unwrap_or_default().into();
        };
        let obstacle = if needs_split(field, new) {
            Some("which takes as a list the values that this string held together")
        } else if words::contrast(&field.name, &new.name) {
            Some("whose name suggests that it takes a different value")
        } else if self.between(field, new).innermost().affects_value()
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
            return text.into();
        }
        let old = format!("{}.{}", self.key.old.title(), field.name.camel);
        Advice::suggesting(text, &old, &notation::write_name(&new.name))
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
