//! Matches constants and enum members by their value.

use std::sync::Arc;

use super::Sdks;
use super::sdk::Sdk;
use super::words::{self, only};
use crate::api::path::{join, split};
use crate::api::{Constant, Item};
use crate::plan::subject::{SubjectKind, Succession, fold};

impl Sdks {
    /// `None` if it is kept, or cannot be read.
    pub(super) fn constant_succession(&self, path: &str) -> Option<Succession> {
        if let Some(Item::Helper { deprecation, parameters }) = self.old.item(path).as_deref() {
            return self.helper_succession(path, deprecation.as_deref(), parameters);
        }
        let old = self.old.constant(path)?;
        let kept = self.new.constant(path);
        if kept.as_ref().is_some_and(|new| !self.deprecations || new.deprecation.is_none()) {
            return None;
        }
        let parent = split(path).0;
        let is_member = self.old.kind(parent) == Some(SubjectKind::Enum);
        self.new.lookup(if is_member { parent } else { path })?;

        // Another enum's member is no substitute while the type that expects this one remains.
        let stays_in_enum =
            is_member && kept.is_none() && self.new.kind(parent) == Some(SubjectKind::Enum);
        let all = self.new.constants_in(if is_member { split(parent).0 } else { parent });
        let mut equal: Vec<_> = all.iter().filter(|(_, new)| new.value == old.value).collect();
        equal.retain(|(other, _)| !stays_in_enum || split(other).0 == parent);
        equal.retain(|(_, new)| kept.is_none() || new.deprecation.is_none());
        prefer(&mut equal, |(_, new)| new.deprecation.is_none());
        prefer(&mut equal, |(other, _)| split(other).0 == parent);
        prefer(&mut equal, |(_, new)| fold(&new.name.camel) == fold(&old.name.camel));

        let paths: Vec<_> = equal.iter().map(|(other, _)| other.as_str()).collect();
        let hint = match *paths {
            [successor] => {
                return Some(Succession::Renamed(self.successor(SubjectKind::Constant, successor)));
            }
            _ if kept.is_some() => return None,
            [] => format!("Its value was \"{}\".", old.value),
            _ => format!("Several constants have its value: `{}`.", paths.join("`, `")),
        };
        let advice = words::sentences([words::quote(old.deprecation.as_deref()), Some(hint)]);
        Some(Succession::Removed { advice, likely: None })
    }

    /// An enum is renamed if one new enum has all its members, under the same names.
    pub(super) fn enum_succession(&self, path: &str) -> Option<Succession> {
        if self.new.lookup(path)?.is_some() && self.new.kind(path) == Some(SubjectKind::Enum) {
            return None;
        }
        let members = self.old.with_enum(path, <[_]>::to_vec)?;
        let holds_all = |all: &[Constant]| {
            members
                .iter()
                .all(|old| all.iter().any(|new| (&new.name, &new.value) == (&old.name, &old.value)))
        };
        let all = self.new.constants_in(split(path).0);
        let first = members.first().map(|member| &member.value);
        let mut enums: Vec<_> = all
            .iter()
            .filter(|(_, new)| Some(&new.value) == first)
            .map(|(p, _)| split(p).0)
            .collect();
        enums.dedup();
        Some(
            match only(enums.into_iter().filter(|e| self.new.with_enum(e, holds_all) == Some(true)))
            {
                Some(successor) => {
                    Succession::Renamed(self.successor(SubjectKind::Enum, successor))
                }
                None => Succession::Removed { advice: String::new(), likely: None },
            },
        )
    }
}

impl Sdk {
    /// A module's constants and enum members, with their paths.
    fn constants_in(&self, module: &str) -> Arc<Vec<(String, Constant)>> {
        self.constants.get(module.to_owned(), || {
            let mut all = Vec::new();
            for path in self.paths(module) {
                match self.item(&path).as_deref() {
                    Some(Item::Constant(constant)) => all.push((path, constant.clone())),
                    Some(Item::Enum(members)) => {
                        all.extend(members.iter().map(|m| (join(&path, &m.name.camel), m.clone())));
                    }
                    _ => {}
                }
            }
            Arc::new(all)
        })
    }
}

/// Keeps the preferred candidates, if there are any.
fn prefer<T>(candidates: &mut Vec<T>, is_preferred: impl Fn(&T) -> bool) {
    if candidates.iter().any(&is_preferred) {
        candidates.retain(is_preferred);
    }
}
