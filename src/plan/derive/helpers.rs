//! What became of a hand-written function, class, type or value.

use super::Sdks;
use super::words::{self, only};
use crate::api::path::split;
use crate::api::{Ecosystem, Field, Item, Ty};
use crate::plan::subject::{Facet, SubjectKind, Succession};

impl Sdks {
    /// `None` if it is kept, or cannot be read.
    pub(super) fn helper_succession(
        &self,
        path: &str,
        deprecation: Option<&str>,
        parameters: &[Field],
    ) -> Option<Succession> {
        let new = self.new.lookup(path)?;
        let hint = match new.as_deref() {
            Some(Item::Helper { parameters: now, .. }) => {
                let changed = self.changed_parameter(parameters, now)?;
                Some(format!("Only its old form is gone: the parameter `{changed}` has changed."))
            }
            _ if let Some(twin) = self.moved_helper(path, parameters) => {
                return Some(Succession::Renamed(self.successor(SubjectKind::Constant, twin)));
            }
            Some(_) if parameters.is_empty() => return None,
            Some(_) => Some("A generated one has its name, and the two cannot be compared.".into()),
            None => None,
        };
        let advice = words::sentences([words::quote(deprecation), hint]);
        Some(Succession::Removed { advice, likely: None })
    }

    /// The same declaration below a new module: `classic.ecs.Container` for `ecs.Container`.
    fn moved_helper(&self, path: &str, parameters: &[Field]) -> Option<&String> {
        let is_twin = |other: &&String| {
            let Some(module) = other.strip_suffix(path).and_then(|it| it.strip_suffix('.')) else {
                return false;
            };
            let takes_the_same = |item: &Item| matches!(item, Item::Helper { parameters: now, .. } if self.changed_parameter(parameters, now).is_none());
            // At the top, a name alone is too little to go by.
            path.contains('.')
                && !self.old.api.modules().iter().any(|known| known == module)
                && self.new.item(other).is_some_and(|item| takes_the_same(&item))
        };
        only(self.new.paths_named(split(path).1).iter().filter(is_twin))
    }

    /// The first parameter that an old call may no longer fit.
    fn changed_parameter<'a>(&self, old: &'a [Field], new: &'a [Field]) -> Option<&'a str> {
        let has_keywords = self.old.api.package().ecosystem == Some(Ecosystem::Python);
        for (index, was) in old.iter().enumerate() {
            let fits = |now: &Field| {
                (was.required || !now.required)
                    && (was.name == now.name || !has_keywords)
                    && self.still_takes(&was.ty, &now.ty)
            };
            if !new.get(index).is_some_and(fits) {
                return Some(&was.name.camel);
            }
        }
        new.iter().skip(old.len()).find(|added| added.required).map(|added| &*added.name.camel)
    }

    fn still_takes(&self, old: &Ty, new: &Ty) -> bool {
        match (old, new) {
            (Ty::Unknown, _) | (_, Ty::Unknown | Ty::Any) => true,
            (Ty::Union(members), _) => members.iter().all(|member| self.still_takes(member, new)),
            (_, Ty::Union(members)) => members.iter().any(|member| self.still_takes(old, member)),
            (Ty::List(old), Ty::List(new)) | (Ty::Map(old), Ty::Map(new)) => {
                self.still_takes(old, new)
            }
            (Ty::Object(_), Ty::Object(_)) => {
                let now = self.new.members(new, Facet::Input);
                let is_kept = |was: &Field| now.iter().any(|field| field.name == was.name);
                self.old.members(old, Facet::Input).iter().all(is_kept)
            }
            _ => old == new,
        }
    }
}
