//! What became of a hand-written function, class, type or value.

use super::Sdks;
use super::words::{self, only};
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
            _ if let Some((twin, now)) = self.moved_helper(path) => {
                let successor = self.successor(SubjectKind::Constant, twin);
                let Some(changed) = self.changed_parameter(parameters, &now) else {
                    return Some(Succession::Renamed(successor));
                };
                let advice = format!("It is now `{twin}`, whose parameter `{changed}` differs.");
                return Some(Succession::Removed { advice, likely: Some(successor) });
            }
            Some(_) if parameters.is_empty() => return None,
            Some(_) => Some("A generated one has taken its name, and their arguments cannot be compared. If yours fit, add `sdkshift: ignore`.".into()),
            None => None,
        };
        let advice = words::sentences([words::quote(deprecation), hint]);
        Some(Succession::Removed { advice, likely: None })
    }

    /// Its twin below a new module, `classic.ecs.Container` for `ecs.Container`, and its parameters.
    fn moved_helper(&self, path: &str) -> Option<(&String, Vec<Field>)> {
        // At the top, a name alone is too little to go by.
        let (_, name) = path.rsplit_once('.')?;
        let is_twin = |other: &&String| {
            let module = other.strip_suffix(path).and_then(|it| it.strip_suffix('.'));
            module.is_some_and(|module| !self.old.api.modules().contains(&module.into()))
        };
        let twin = only(self.new.paths_named(name).iter().filter(is_twin))?;
        match &*self.new.item(twin)? {
            Item::Helper { parameters, .. } => Some((twin, parameters.clone())),
            _ => None,
        }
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
