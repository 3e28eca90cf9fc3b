//! Follows a module that moved or was split, by where its resources went, and compares the versions
//! of the cloud's API that two SDKs speak.

use std::sync::Arc;

use super::Sdks;
use super::sdk::Sdk;
use super::words::only;
use crate::api::Item;
use crate::api::path::{join, split};
use crate::plan::subject::{Facet, Subject, SubjectKind, fold};

impl Sdks {
    /// The new paths that end like `path`, whatever their case: in its own module, and then in those
    /// that took over its module's resources.
    pub fn moved_namesakes(&self, path: &str) -> Vec<String> {
        let (module, name) = split(path);
        let receivers = self.receivers(module);
        let namesakes = |module: &str| {
            let names =
                self.new.api.names(module).into_iter().filter(|other| fold(other) == fold(name));
            Vec::from_iter(names.map(|other| join(module, &other)))
        };
        [module]
            .into_iter()
            .chain(receivers.iter().map(String::as_str))
            .flat_map(namesakes)
            .collect()
    }

    /// The other modules in which the resources of an old module now are, and the one above it if
    /// it is that of one version of the API.
    pub fn receivers(&self, module: &str) -> Arc<Vec<String>> {
        self.receivers.get(module.to_owned(), || {
            let kept = self.new.paths(module);
            let lost =
                self.old.paths(module).into_iter().filter(|path| kept.binary_search(path).is_err());
            let heirs = lost.filter_map(|path| self.heir_of(&path));
            let mut modules: Vec<_> = heirs.map(|heir| split(&heir).0.to_owned()).collect();
            modules.extend(
                version_in_name(module)
                    .filter(|_| kept.is_empty())
                    .map(|_| split(module).0.to_owned()),
            );
            modules.retain(|other| other != module);
            modules.sort();
            modules.dedup();
            Arc::new(modules)
        })
    }

    /// The one new resource that takes over the state of a lost one. Of several, it is the one of
    /// the same name, and then of the same or else the default version of the API.
    pub(super) fn heir_of(&self, path: &str) -> Option<String> {
        let token = self.old.tokens(path).pop().filter(|token| !token.is_empty())?;
        let heirs = self.heirs(&token);
        if let [heir] = heirs {
            return Some(heir.clone());
        }
        let namesakes: Vec<_> =
            heirs.iter().filter(|heir| fold(split(heir).1) == fold(split(path).1)).collect();
        let is_default = |heir: &&&String| version_in_name(split(heir).0).is_none();
        let version = self.old.api_version(path);
        let same_version = namesakes
            .iter()
            .filter(|heir| version.is_some() && self.new.api_version(heir) == version);
        let chosen = only(same_version.clone().filter(is_default))
            .or_else(|| only(same_version))
            .or_else(|| only(namesakes.iter().filter(is_default)));
        chosen.or(only(&namesakes)).map(|&heir| heir.clone())
    }

    /// `getX` goes where the resource `X` went. Any other function goes to its one namesake among
    /// the receivers of its module, if that needs no other arguments.
    pub(super) fn moved_function(&self, path: &str) -> Option<String> {
        let (module, name) = split(path);
        let arguments = |sdk: &Sdk, path: &str| {
            sdk.fields(&Subject::new(SubjectKind::Function, path), Facet::Input)
        };
        let is_function = |other: &String| self.new.kind(other) == Some(SubjectKind::Function);
        let resource = name.strip_prefix("get").map(|name| join(module, name));
        if let Some(resource) = resource.filter(|path| {
            self.old.kind(path) == Some(SubjectKind::Resource) && self.new.kind(path).is_none()
        }) && let Some(heir) = self.heir_of(&resource)
        {
            let getter = join(split(&heir).0, &format!("get{}", split(&heir).1));
            // One that the old SDK had beside it is another function, unless it is another version.
            let is_other = self.old.kind(&getter).is_some() && self.old.api_version(path).is_none();
            return Some(getter).filter(|getter| is_function(getter) && !is_other);
        }
        let old = arguments(&self.old, path)?;
        let takes_the_same = |other: &String| {
            let is_known = |name| old.iter().any(|known| known.name == name);
            arguments(&self.new, other).is_some_and(|new| {
                new.into_iter().all(|field| !field.required || is_known(field.name))
            })
        };
        let is_moved =
            |other: &String| self.old.kind(other).is_none() || self.old.api_version(path).is_some();
        only(
            self.moved_namesakes(path)
                .into_iter()
                .filter(|other| is_function(other) && is_moved(other) && takes_the_same(other)),
        )
    }

    /// Advice for any program that uses a resource or function, whose successor is at `new`.
    pub fn notes(&self, subject: &Subject, new: &str) -> Vec<String> {
        if !matches!(subject.kind, SubjectKind::Resource | SubjectKind::Function) {
            return Vec::new();
        }
        let versions = self
            .old
            .api_version(&subject.path)
            .and_then(|was| Some((was, self.new.api_version(new)?)));
        let Some((was, now)) = versions.filter(|(was, now)| was != now) else { return Vec::new() };
        let (module, name) = split(new);
        let pinned = join(&join(module, &format!("v{}", was.replace('-', ""))), name);
        let way_back = match self.new.kind(&pinned) {
            Some(_) => format!("; `{pinned}` keeps the old one"),
            None => String::new(),
        };
        let note = format!(
            "Another API version is now used, in which defaults and behaviour may differ. \
             ({was} to {now}{way_back})"
        );
        vec![note]
    }
}

impl Sdk {
    fn api_version(&self, path: &str) -> Option<String> {
        version_in_name(split(path).0).or_else(|| match &*self.item(path)? {
            Item::Resource(resource) => resource.api_version.clone(),
            Item::Function(function) => function.api_version.clone(),
            _ => None,
        })
    }
}

/// `2023-05-02-preview` of `compute.v20230502preview`.
pub fn version_in_name(module: &str) -> Option<String> {
    let (date, stage) = split(module).1.strip_prefix('v')?.split_at_checked(8)?;
    let parts = date
        .bytes()
        .all(|digit| digit.is_ascii_digit())
        .then(|| [&date[..4], &date[4..6], &date[6..], stage])?;
    Some(parts.join("-").trim_end_matches('-').to_owned())
}
