//! Finds the successors of resources and functions.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::properties::named;
use super::sdk::Sdk;
use super::words::{self, only};
use super::{Sdks, prose};
use crate::api::path::{join, split};
use crate::api::{ApiFunction, Field, Item, Name, Resource, Side};
use crate::plan::compare::TypeComparer;
use crate::plan::subject::{
    Facet, Subject, SubjectKind, Succession, Successor, fold, paths_of_token,
};

/// For each token, the new resources that take over its state.
pub type Heirs = FxHashMap<String, Vec<String>>;

const REPLACES: &str = "so Pulumi would delete the resource and create a new one unless you add an \
                        alias or import it";

impl Sdks {
    /// `None` if it is kept, or cannot be read.
    pub(super) fn item_succession(&self, path: &str) -> Option<Succession> {
        let (old, new) = (self.old.item(path)?, self.new.lookup(path)?);
        match (&*old, new.as_deref()) {
            (Item::Resource(old), Some(Item::Resource(new))) => self.kept_resource(path, old, new),
            (Item::Resource(old), _) => Some(self.lost_resource(path, old)),
            (Item::Function(old), Some(Item::Function(new))) => {
                let deprecation = new.deprecation.as_deref().filter(|_| self.deprecations);
                let successor = self.announced(path, SubjectKind::Function, deprecation);
                let retokened = || (old.token != new.token).then(|| path.to_owned());
                Some(Succession::Renamed(
                    self.successor(SubjectKind::Function, &successor.or_else(retokened)?),
                ))
            }
            (Item::Function(old), _) => Some(self.lost_function(path, old)),
            _ => None,
        }
    }

    fn kept_resource(&self, path: &str, old: &Resource, new: &Resource) -> Option<Succession> {
        if self.deprecations && new.deprecation.is_some() {
            let is_current = |heir: &&String| matches!(self.new.item(heir).as_deref(), Some(Item::Resource(r)) if r.deprecation.is_none());
            if let Some(heir) = only(self.heirs(&old.token).iter().filter(is_current)) {
                return Some(Succession::Renamed(self.successor(SubjectKind::Resource, heir)));
            }
        }
        if old.token == new.token || old.token.is_empty() || new.token.is_empty() {
            return None;
        }
        let successor = self.successor(SubjectKind::Resource, path);
        if new.aliases.contains(&old.token) {
            return Some(Succession::Renamed(successor));
        }
        // The class has moved, and another has taken its name: awsx's `classic.ec2.Vpc`.
        if let [heir] = self.heirs(&old.token) {
            return Some(Succession::Renamed(self.successor(SubjectKind::Resource, heir)));
        }
        let advice = format!(
            "Its type token is now `{}`, with no alias for `{}`, {REPLACES}.",
            new.token, old.token
        );
        Some(Succession::Removed { advice, likely: Some(successor) })
    }

    fn lost_resource(&self, path: &str, old: &Resource) -> Succession {
        if let Some(heir) = self.heir_of(path) {
            return Succession::Renamed(self.successor(SubjectKind::Resource, &heir));
        }
        let (hint, likely) = match self.heirs(&old.token) {
            [] => {
                let likely = self
                    .announced(path, SubjectKind::Resource, old.deprecation.as_deref())
                    .or_else(|| self.heir_of_successor(path, old))
                    .or_else(|| {
                        self.namesake(path, SubjectKind::Resource).filter(|_| {
                            !old.deprecation.as_deref().is_some_and(prose::denies_successor)
                        })
                    });
                let hint = |new| {
                    format!(
                        "The likely successor is `{new}`, but it has no alias for this type, {REPLACES}."
                    )
                };
                (likely.as_ref().map(hint), likely)
            }
            several => {
                let all = several.join("`, `");
                let hint = format!(
                    "Several resources take over its state: `{all}`. Choose the one that fits; with any other, Pulumi would delete the resource and create a new one."
                );
                (Some(hint), None)
            }
        };
        Succession::Removed {
            advice: words::sentences([words::quote(old.deprecation.as_deref()), hint]),
            likely: likely.map(|path| self.successor(SubjectKind::Resource, &path)),
        }
    }

    /// The end of a chain: the resource that aliases the successor, which is gone as well.
    fn heir_of_successor(&self, path: &str, old: &Resource) -> Option<String> {
        let mentioned = mentioned(old.deprecation.as_deref()?, &self.old, path);
        only(self.heirs(&self.old.token(&only(mentioned)?)?)).cloned()
    }

    /// Reads every new resource, which only a program that uses a lost one pays for.
    pub(super) fn heirs(&self, token: &str) -> &[String] {
        let index = self.heirs.get_or_init(|| {
            let mut heirs = Heirs::default();
            for path in self.new.all_paths() {
                if split(&path).1.starts_with(char::is_uppercase) {
                    // A class may be renamed and keep its token.
                    let tokens: BTreeSet<_> = self.new.tokens(&path).into_iter().collect();
                    for token in tokens.into_iter().filter(|token| !token.is_empty()) {
                        heirs.entry(token).or_default().push(path.clone());
                    }
                }
            }
            heirs
        });
        index.get(token).map_or(&[], Vec::as_slice)
    }

    fn lost_function(&self, path: &str, old: &ApiFunction) -> Succession {
        let (module, name) = split(path);
        let is_function = |other: &String| self.new.kind(other) == Some(SubjectKind::Function);
        let recased = || {
            let alike =
                self.new.paths(module).into_iter().filter(|other| fold(other) == fold(path));
            only(alike.filter(is_function))
        };
        let lookalike = || {
            let mut near = BTreeSet::from_iter(self.new.paths(module));
            near.extend(self.new.paths_named(name).iter().cloned());
            let near =
                near.into_iter().filter(|other| split(other).1.starts_with(char::is_lowercase));
            let heir =
                only(near.filter(|new| self.old.kind(new).is_none() && self.stands_in(path, new)))?;
            let rivals = self.old.paths(module).into_iter().filter(|other| {
                split(other).1.starts_with(char::is_lowercase) && self.new.kind(other).is_none()
            });
            only(rivals.filter(|other| self.stands_in(other, &heir))).map(|_| heir)
        };
        let announced = self.announced(path, SubjectKind::Function, old.deprecation.as_deref());
        if let Some(successor) =
            announced.or_else(recased).or_else(|| self.moved_function(path)).or_else(lookalike)
        {
            return Succession::Renamed(self.successor(SubjectKind::Function, &successor));
        }
        let likely = self.namesake(path, SubjectKind::Function);
        let hint = |new| {
            format!("The likely successor is `{new}`, but nothing proves that it does the same.")
        };
        Succession::Removed {
            advice: words::sentences([
                words::quote(old.deprecation.as_deref()),
                likely.as_ref().map(hint),
            ]),
            likely: likely.map(|path| self.successor(SubjectKind::Function, &path)),
        }
    }

    /// Whether two functions have the same arguments and result. If their paths also have the
    /// same words, the new one may have additions.
    fn stands_in(&self, old_path: &str, new_path: &str) -> bool {
        let (old, new) = (self.old.item(old_path), self.new.item(new_path));
        let (Some(Item::Function(old)), Some(Item::Function(new))) =
            (old.as_deref(), new.as_deref())
        else {
            return false;
        };
        let may_grow =
            words::have_same_words(&Name::from_camel(old_path), &Name::from_camel(new_path));
        let covers = |old: &[Field], new: &[Field], side| {
            let survives = |field: &Field| {
                let is_same = |n: &Field| {
                    !TypeComparer { side, sdks: Some(self) }
                        .between(&field.ty, &n.ty)
                        .affects_value()
                };
                // The generator adds an `id` to some results only.
                new.iter().any(|n| n.name == field.name && is_same(n))
                    || may_grow && side == Side::Output && field.name.camel == "id"
            };
            (may_grow || old.len() == new.len()) && old.iter().all(survives)
        };
        // Every result has an `id`.
        (may_grow || old.arguments.len() + old.result.len() > 1)
            && covers(&old.arguments, &new.arguments, Side::Input)
            && covers(&old.result, &new.result, Side::Output)
    }

    /// The one new resource or function that a deprecation names.
    fn announced(
        &self,
        path: &str,
        kind: SubjectKind,
        deprecation: Option<&str>,
    ) -> Option<String> {
        let mentioned = mentioned(deprecation?, &self.new, path);
        only(mentioned.into_iter().filter(|other| self.new.kind(other) == Some(kind)))
    }

    /// The one subject whose name differs by case, number or version only, or else the one that
    /// has the same name and mostly the same inputs in another module.
    fn namesake(&self, path: &str, kind: SubjectKind) -> Option<String> {
        let (module, name) = split(path);
        let own = words::unversioned(name);
        let is_alike = |other: &String| {
            let other = words::unversioned(split(other).1);
            fold(&other.snake) == fold(&own.snake) || words::differ_in_number(&own, &other)
        };
        let inputs = self.old.fields(&Subject::new(kind, path), Facet::Input)?;
        let is_moved = |other: &String| {
            let takes =
                |new: Vec<Field>| inputs.iter().filter(|i| named(&new, &i.name).is_some()).count();
            self.old.kind(other).is_none()
                && self.new.fields(&Subject::new(kind, other), Facet::Input).map_or(0, takes) * 2
                    > inputs.len()
        };
        let is_of_kind = |other: &String| self.new.kind(other) == Some(kind);
        only(self.new.paths(module).into_iter().filter(is_alike).filter(is_of_kind)).or_else(|| {
            only(self.new.paths_named(name).iter().filter(|p| is_moved(p) && is_of_kind(p)))
                .cloned()
        })
    }

    pub fn successor(&self, kind: SubjectKind, path: &str) -> Successor {
        let python = self.new.python_name(&Subject::new(kind, path));
        Successor {
            path: path.to_owned(),
            python: python.unwrap_or_else(|| kind.python_name(path)),
            token: self.new.token(path).filter(|token| !token.is_empty()),
        }
    }
}

/// The paths that a deprecation of `own` names, as `aws.elb.getX`, `aws.elb/getx.getX`, a token,
/// or a name in the same module.
fn mentioned(deprecation: &str, sdk: &Sdk, own: &str) -> BTreeSet<String> {
    let provider = &sdk.api.package().provider;
    let mut wanted = Vec::new();
    for word in words::pointed_to(deprecation) {
        let dotted = word.strip_prefix(&format!("{provider}.")).unwrap_or(word);
        let (module, name) = split(dotted);
        let token = if word.contains(':') { word } else { &format!("{provider}:{module}:{name}") };
        wanted.extend(paths_of_token(token, provider));
        wanted.extend([dotted.to_owned(), join(split(own).0, word)]);
    }
    let found = wanted.iter().flat_map(|wanted| {
        sdk.paths_named(split(wanted).1).iter().filter(|path| fold(path) == fold(wanted))
    });
    found.filter(|path| *path != own).cloned().collect()
}
