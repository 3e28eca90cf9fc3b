//! Finds a nested type's record from its name alone. Types are paired by the property that holds
//! them, since a change may rename the type, so this walks down from the type's owner.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::record::Key;
use super::subject::{Kind, Outcome, Part, Subject, Successor};
use super::{Migration, PropertyFate, RecordId};
use crate::api::path::{join, lower_first, split};

/// Records by the path of their old type.
pub type Index = FxHashMap<String, RecordId>;

impl Migration {
    /// `part` is `Input` or `Output`. `None` if neither the old SDK nor a plan has such a type.
    pub(super) fn nested_type(&self, path: &str, part: Part) -> Option<(RecordId, Outcome)> {
        let subject = Subject::new(Kind::Type, path);
        let with = |new| self.caches.records.id(Key::new(subject.clone(), new, part));
        let id = match &self.sdks {
            None if self.stated.table(&subject, part).is_some() => with(Some(path)),
            None => self.below_namesakes(path, part)?,
            Some(sdks) if sdks.old.has_type(path, part) => self
                .below_namesakes(path, part)
                .or_else(|| self.module_index(split(path).0, part).get(path).copied())
                .unwrap_or_else(|| with(sdks.new.has_type(path, part).then_some(path))),
            Some(_) => return None,
        };
        let derived = || match self.caches.records.key(id).new.as_deref() {
            Some(new) if new == path => Outcome::Kept,
            Some(new) => Outcome::Renamed(Successor::new(Kind::Type, new)),
            None => Outcome::Removed { advice: String::new(), likely: None },
        };
        Some((id, self.decide(&subject, part, derived)))
    }

    /// Generators name most types after the way to them: `Bucket`, `BucketRule`, `BucketRuleTag`.
    fn below_namesakes(&self, path: &str, part: Part) -> Option<RecordId> {
        let (module, name) = split(path);
        let prefixes = name.rmatch_indices(char::is_uppercase).map(|(end, _)| &name[..end]);
        let owners = prefixes.flat_map(|prefix| {
            let function = Subject::new(Kind::Function, join(module, &lower_first(prefix)));
            [Subject::new(Kind::Resource, join(module, prefix)), function]
        });
        let owners = owners.filter(|owner| self.knows(owner));
        self.index(owners, part, |other| path.starts_with(other) && other != path).remove(path)
    }

    fn module_index(&self, module: &str, part: Part) -> Arc<Index> {
        self.caches.nested_types.get((module.to_owned(), part), || {
            let owners = self.sdks.iter().flat_map(|sdks| sdks.old.subjects(module));
            Arc::new(self.index(owners, part, |_| true))
        })
    }

    /// The record of each type below `owners`, looking only inside types that `enter`. Of several,
    /// it is the nearest, preferring one in which the type keeps its name.
    fn index(
        &self,
        owners: impl Iterator<Item = Subject>,
        part: Part,
        enter: impl Fn(&str) -> bool,
    ) -> Index {
        let mut queue = VecDeque::new();
        for owner in owners.filter(|owner| matches!(owner.kind, Kind::Resource | Kind::Function)) {
            let parts = owner.kind.parts().iter().filter(|own| own.nested() == part);
            queue.extend(parts.map(|&own| self.root(&owner, own)));
        }
        let pairing = |id| {
            let key = self.caches.records.key(id);
            (key.old.path.clone(), key.new.as_ref() == Some(&key.old.path))
        };
        let (mut index, mut seen) = (Index::default(), FxHashSet::default());
        while let Some(id) = queue.pop_front() {
            for property in &self.record(id).properties {
                let is_gone = matches!(property.fate, PropertyFate::Removed(_));
                if let Some(inner) = property.nested().filter(|&id| !is_gone && seen.insert(id)) {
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
