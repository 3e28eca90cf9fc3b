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
    pub(super) fn constant_succession(
        &self,
        path: &str,
        by_use: &dyn Fn(&str) -> Vec<String>,
    ) -> Option<Succession> {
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

        // Another enum's member is no substitute while this one, or its successor, is expected.
        let home = match is_member.then(|| self.enum_succession(parent, by_use)) {
            Some(Some(Succession::Renamed(successor))) => Some(successor.path),
            Some(None) if kept.is_none() => Some(parent.to_owned()),
            _ => None,
        };
        let all = match &home {
            Some(home) => Arc::new(self.new.members_of_enum(home)),
            None => self.new.constants_in(if is_member { split(parent).0 } else { parent }),
        };
        let mut equal: Vec<_> = all.iter().filter(|(_, new)| new.value == old.value).collect();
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

    /// An enum is renamed to the one that its holders now take. Failing that, to one that has all
    /// its members: under its own name where its module's resources went, or in its module.
    pub(super) fn enum_succession(
        &self,
        path: &str,
        by_use: &dyn Fn(&str) -> Vec<String>,
    ) -> Option<Succession> {
        if self.new.lookup(path)?.is_some() && self.new.kind(path) == Some(SubjectKind::Enum) {
            return None;
        }
        let find = || {
            let members = self.old.with_enum(path, <[_]>::to_vec)?;
            let shared = |other: &String| {
                let count = |all: &[Constant]| {
                    members
                        .iter()
                        .filter(|old| {
                            all.iter().any(|new| (&new.name, &new.value) == (&old.name, &old.value))
                        })
                        .count()
                };
                self.new.with_enum(other, count).unwrap_or(0)
            };
            let holds_all = |other: &String| !members.is_empty() && shared(other) == members.len();

            let mut used = by_use(path);
            used.retain(|other| shared(other) > 0);
            prefer(&mut used, holds_all);
            prefer(&mut used, |other| fold(split(other).1) == fold(split(path).1));
            // Of several that have all its members, any gives the same values.
            let used = used.first().filter(|first| used.len() == 1 || holds_all(first)).cloned();
            let in_module = || {
                let all = self.new.constants_in(split(path).0);
                let alike = all.iter().filter(|(_, new)| {
                    members.first().is_some_and(|first| first.value == new.value)
                });
                let mut enums: Vec<_> =
                    alike.map(|(member, _)| split(member).0.to_owned()).collect();
                enums.dedup();
                only(enums.into_iter().filter(holds_all))
            };
            Some(
                used.or_else(|| self.moved_namesakes(path).into_iter().find(holds_all))
                    .or_else(in_module),
            )
        };
        Some(match self.enum_successors.get(path.to_owned(), find)? {
            Some(successor) => Succession::Renamed(self.successor(SubjectKind::Enum, &successor)),
            None => Succession::Removed { advice: String::new(), likely: None },
        })
    }
}

impl Sdk {
    fn members_of_enum(&self, path: &str) -> Vec<(String, Constant)> {
        let with_path = |member: &Constant| (join(path, &member.name.camel), member.clone());
        self.with_enum(path, |members| members.iter().map(with_path).collect()).unwrap_or_default()
    }

    /// A module's constants and enum members, with their paths.
    fn constants_in(&self, module: &str) -> Arc<Vec<(String, Constant)>> {
        self.constants.get(module.to_owned(), || {
            let mut all = Vec::new();
            for path in self.paths(module) {
                match self.item(&path).as_deref() {
                    Some(Item::Constant(constant)) => all.push((path, constant.clone())),
                    Some(Item::Enum(_)) => all.extend(self.members_of_enum(&path)),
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
