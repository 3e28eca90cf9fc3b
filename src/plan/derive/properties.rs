//! Pairs each old property with its successor.

use super::values::{needs_split, other_meaning};
use super::words::{self, only};
use super::{Derived, Sdks};
use crate::api::path::split;
use crate::api::{Field, Name};
use crate::plan::compare::{OBJECTS, TypeComparer};
use crate::plan::record::own_id;
use crate::plan::records::RecordKey;
use crate::plan::subject::{Facet, SubjectKind, fold};
use crate::plan::{Destination, Shift, Step};

/// The old and the new properties of one record.
pub(super) struct PropertyMatcher<'s, 'a> {
    pub sdks: &'s Sdks,
    pub key: &'s RecordKey,
    pub old: &'a [Field],
    pub new: &'a [Field],
}

impl Sdks {
    /// One for each of `old`.
    pub fn derive_properties(&self, key: &RecordKey, old: &[Field], new: &[Field]) -> Vec<Derived> {
        let matcher = PropertyMatcher { sdks: self, key, old, new };
        let renames: Vec<_> = old.iter().map(|field| matcher.proven_successor(field)).collect();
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
                _ => match named(new, &field.name) {
                    Some(kept) => Some(Derived {
                        place: matcher.deprecation(kept).map(Step::Report),
                        lifted: Vec::new(),
                    }),
                    // Every resource has one, whether or not it is listed.
                    None => own_id(key.old.kind, key.facet)
                        .filter(|id| id.name == field.name)
                        .map(|_| Derived::default()),
                },
            }
        };
        let mut found: Vec<_> = old.iter().zip(&renames).map(pair).collect();
        matcher.find_moves(&mut found);

        let lost: Vec<_> =
            old.iter().zip(&found).filter(|(_, p)| p.is_none()).map(|(f, _)| f).collect();
        let or_removed = |(field, derived): (_, Option<_>)| {
            derived.unwrap_or_else(|| Derived::at(Step::Report(matcher.removal(field, &lost))))
        };
        old.iter().zip(found).map(or_removed).collect()
    }
}

impl<'a> PropertyMatcher<'_, 'a> {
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
        if self.is_pulumis_own(field) && pointed.is_empty() {
            return None;
        }
        let is_free = |new: &&Field| {
            new.name.camel != field.name.camel
                && !self.is_pulumis_own(new)
                && !words::contrast(&field.name, &new.name)
                && (!is_kept || new.deprecation.is_none())
                && (pointed.contains(new) || pointed.is_empty() && !is_kept)
        };
        let candidates = || self.new.iter().filter(is_free);

        let respelled = |new: &&Field| new.name.snake == field.name.snake;
        let flipped = |new: &&Field| {
            // A result's `names` was there before, and is not its `name` in a list.
            let is_other =
                self.is_result() && named(self.old, &new.name).is_some() && pointed.is_empty();
            words::differ_in_number(&field.name, &new.name) && self.is_flip(field, new) && !is_other
        };
        let announced = |new: &&Field| {
            let says_renamed =
                field.deprecation.iter().any(|t| t.to_lowercase().contains("renamed"));
            pointed.len() == 1
                && (says_renamed
                    || words::have_same_words(&field.name, &new.name)
                    || words::differ_in_number(&field.name, &new.name)
                    || field.name.camel == "name" && self.names_its_owner(new))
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
        let by_name =
            only(candidates().filter(respelled)).or_else(|| only(candidates().filter(flipped)));
        let by_prose = || {
            let found = only(candidates().filter(announced))
                .or_else(|| only(candidates().filter(restored)))
                .or_else(|| only(candidates().filter(described)))?;
            let is_doubtful = other_meaning(field, found, self.key.facet.side()).is_some();
            (!is_doubtful && !self.replaces_several(found)).then_some(found)
        };
        by_name.or_else(by_prose)
    }

    /// The `id` that the generator adds to a result, and a resource's `id` and `urn`.
    pub fn is_pulumis_own(&self, field: &Field) -> bool {
        let is_root_output =
            self.key.facet == Facet::Output && self.key.old.kind != SubjectKind::Type;
        is_root_output
            && (field.name.camel == "id" || field.name.camel == "urn" && !self.is_result())
    }

    fn is_result(&self) -> bool {
        self.key.facet == Facet::Output && self.key.old.kind == SubjectKind::Function
    }

    /// `region` or `regionName`, of `getRegion`.
    fn names_its_owner(&self, field: &Field) -> bool {
        let owner = fold(split(&self.key.old.path).1);
        let name = fold(&field.name.camel);
        name.strip_suffix("name").unwrap_or(&name) == owner.strip_prefix("get").unwrap_or(&owner)
    }

    /// Where several properties give way to one, at most one of them had its value.
    pub fn replaces_several(&self, successor: &Field) -> bool {
        let gives_way = |old: &&Field| {
            let latest = named(self.new, &old.name).unwrap_or(old);
            !self.is_pulumis_own(old) && pointed_to(latest, self.new).contains(&successor)
        };
        self.old.iter().filter(gives_way).count() > 1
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

    pub fn is_flip(&self, old: &Field, new: &Field) -> bool {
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

    pub fn between(&self, old: &Field, new: &Field) -> Shift {
        TypeComparer { side: self.key.facet.side(), sdks: Some(self.sdks) }
            .between(&old.ty, &new.ty)
    }
}

pub(super) fn named<'a>(fields: &'a [Field], name: &Name) -> Option<&'a Field> {
    fields.iter().find(|field| field.name.camel == name.camel)
}

/// The properties that a deprecation names, other than its own.
pub(super) fn pointed_to<'a>(field: &Field, among: &'a [Field]) -> Vec<&'a Field> {
    let Some(deprecation) = &field.deprecation else { return Vec::new() };
    let mentioned: Vec<_> = words::pointed_to(deprecation).into_iter().map(fold).collect();
    let others = among.iter().filter(|other| other.name.camel != field.name.camel);
    others.filter(|other| mentioned.contains(&fold(&other.name.camel))).collect()
}
