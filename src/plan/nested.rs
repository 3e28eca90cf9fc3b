//! Finds a nested type's record from its name alone. Types are paired by the property that holds
//! them, since a change may rename the type, so this walks down from the type's owner.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::records::RecordKey;
use super::subject::{Facet, Subject, SubjectKind, Succession, Successor};
use super::{Migration, RecordId};
use crate::api::Ty;
use crate::api::path::{join, lower_first, split};

/// Records by the path of their old type.
pub type RecordsByType = FxHashMap<String, RecordId>;

/// How often each old enum's place is taken by each new one.
pub type EnumPairs = BTreeMap<(String, String), usize>;

impl Migration {
    /// `facet` is `Input` or `Output`. `None` if neither the old SDK nor a plan has such a type.
    pub(super) fn nested_type(&self, path: &str, facet: Facet) -> Option<(RecordId, Succession)> {
        let subject = Subject::new(SubjectKind::Type, path);
        let with = |new: Option<&str>| {
            let filings = self.plans.filings(&subject, facet, None);
            self.caches.records.id(RecordKey::new(subject.clone(), new, facet, filings))
        };
        let id = match &self.sdks {
            None if self.plans.stages().any(|stage| stage.concerns(&subject, facet)) => {
                match self.plans.subject(&subject, facet, None).succession {
                    Some(Succession::Renamed(successor)) => with(Some(&successor.path)),
                    _ => with(Some(subject.title())),
                }
            }
            None => self.below_namesakes(path, facet)?,
            Some(sdks) if sdks.old.has_type(path, facet) => self
                .below_namesakes(path, facet)
                .or_else(|| {
                    self.module_index(split(path.split('|').next()?).0, facet).get(path).copied()
                })
                .unwrap_or_else(|| {
                    if sdks.new.has_type(path, facet) {
                        return with(Some(path));
                    }
                    if path.contains('|') {
                        return with(None);
                    }
                    let (module, name) = split(path);
                    let mut moved: Vec<_> =
                        sdks.receivers(module).iter().map(|module| join(module, name)).collect();
                    moved.retain(|path| sdks.new.has_type(path, facet));
                    with(moved.first().filter(|_| moved.len() == 1).map(String::as_str))
                }),
            Some(_) => return None,
        };
        let derived = || match self.caches.records.key(id).new.as_deref() {
            Some(new) if new == subject.title() => Succession::Kept,
            Some(new) => Succession::Renamed(Successor::new(SubjectKind::Type, new)),
            None => Succession::Removed { advice: String::new(), likely: None },
        };
        Some((id, self.decide(&subject, facet, derived)))
    }

    /// Generators name most types after the way to them: `Bucket`, `BucketRule`, `BucketRuleTag`.
    fn below_namesakes(&self, path: &str, facet: Facet) -> Option<RecordId> {
        let (module, name) = split(Some(path).filter(|path| !path.contains('|'))?);
        let prefixes = name.rmatch_indices(char::is_uppercase).map(|(end, _)| &name[..end]);
        let owners = prefixes.flat_map(|prefix| {
            let function = Subject::new(SubjectKind::Function, join(module, &lower_first(prefix)));
            [Subject::new(SubjectKind::Resource, join(module, prefix)), function]
        });
        let owners = owners.filter(|owner| self.knows(owner));
        self.index(owners, facet, |other| path.starts_with(other) && other != path).remove(path)
    }

    /// The enums that the new SDK takes where the inputs of a module took this one, commonest first.
    pub(super) fn enums_in_place_of(&self, path: &str) -> Vec<String> {
        let module = split(path).0;
        let pairs = self.caches.enum_pairs.get(module.to_owned(), || {
            let owners = self.sdks.iter().flat_map(|sdks| sdks.old.subjects(module));
            let owners = owners.filter(|owner| {
                matches!(owner.kind, SubjectKind::Resource | SubjectKind::Function)
            });
            let mut pending: Vec<_> = owners.map(|owner| self.root(&owner, Facet::Input)).collect();
            let (mut pairs, mut seen) = (BTreeMap::new(), FxHashSet::default());
            while let Some(id) = pending.pop() {
                for property in self.record(id).properties.iter().filter(|p| !p.is_reported()) {
                    pending.extend(property.nested_records().filter(|&inner| seen.insert(inner)));
                    if let Some(pair) = only_enum(&property.old).zip(only_enum(&property.new)) {
                        *pairs.entry(pair).or_insert(0) += 1;
                    }
                }
            }
            Arc::new(pairs)
        });
        let mut found: Vec<_> = pairs.iter().filter(|((old, _), _)| old == path).collect();
        found.sort_by_key(|&(_, &count)| Reverse(count));
        found.into_iter().map(|((_, new), _)| new.clone()).collect()
    }

    /// For the record of a union, a record for each of its objects that has a namesake in the new one.
    fn union_members(&self, id: RecordId) -> Vec<RecordId> {
        let key = self.caches.records.key(id);
        let Some(new) =
            key.new.as_ref().filter(|new| new.contains('|') || key.old.path.contains('|'))
        else {
            return Vec::new();
        };
        let pair = |old: &str| {
            let new = new.split('|').find(|new| split(new).1 == split(old).1)?;
            let subject = Subject::new(SubjectKind::Type, old);
            let filings = self.plans.filings(&subject, key.facet, None);
            Some(self.caches.records.id(RecordKey::new(subject, Some(new), key.facet, filings)))
        };
        key.old.path.split('|').filter_map(pair).collect()
    }

    fn module_index(&self, module: &str, facet: Facet) -> Arc<RecordsByType> {
        self.caches.nested_types.get((module.to_owned(), facet), || {
            let owners = self.sdks.iter().flat_map(|sdks| sdks.old.subjects(module));
            Arc::new(self.index(owners, facet, |_| true))
        })
    }

    /// The record of each type below `owners`, looking only inside types that `enter`. Of several,
    /// it is the nearest, preferring one in which the type keeps its name.
    fn index(
        &self,
        owners: impl Iterator<Item = Subject>,
        facet: Facet,
        enter: impl Fn(&str) -> bool,
    ) -> RecordsByType {
        let mut queue = VecDeque::new();
        for owner in owners
            .filter(|owner| matches!(owner.kind, SubjectKind::Resource | SubjectKind::Function))
        {
            let facets = owner.kind.facets().iter().filter(|own| own.nested() == facet);
            queue.extend(facets.map(|&own| self.root(&owner, own)));
        }
        let pairing = |id| {
            let key = self.caches.records.key(id);
            (key.old.path.clone(), key.new.as_ref() == Some(&key.old.path))
        };
        let (mut index, mut seen) = (RecordsByType::default(), FxHashSet::default());
        while let Some(id) = queue.pop_front() {
            for property in &self.record(id).properties {
                let is_gone = property.is_reported();
                let nested = property
                    .nested_records()
                    .flat_map(|id| self.union_members(id).into_iter().chain([id]));
                for inner in nested.filter(|&id| !is_gone && seen.insert(id)) {
                    let (old, keeps_name) = pairing(inner);
                    queue.extend(enter(&old).then_some(inner));
                    let best = index.entry(old).or_insert(inner);
                    if keeps_name && !pairing(*best).1 {
                        *best = inner;
                    }
                }
            }
        }
        index
    }
}

fn only_enum(ty: &Ty) -> Option<String> {
    let mut enums = ty.leaves().into_iter().filter(|leaf| matches!(leaf, Ty::Enum(_)));
    match (enums.next()?, enums.next()) {
        (Ty::Enum(path), None) => Some(path.clone()),
        _ => None,
    }
}
