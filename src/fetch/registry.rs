//! Asking each registry that the user has set up, and saying why none could help.

use std::fs;
use std::path::Path;

use super::hashes::matches;
use super::http::{Connection, Failure, local_path, origin};
use super::release::Release;
use super::version::Version;
use super::{npm, python};
use crate::api::Ecosystem;
use crate::error::{Error, Result};

pub struct Registry {
    pub url: String,
    /// The file or variable that names it. `None` for the public one.
    pub set_by: Option<String>,
    /// Whether one page or folder lists the files of every package.
    pub is_flat: bool,
    pub connection: Connection,
    pub login_advice: String,
}

/// One file of one version that a registry lists.
pub struct Offer {
    pub version: String,
    pub url: String,
    pub ending: &'static str,
    pub hashes: Vec<String>,
    /// Yanked or deprecated, so that no range takes it.
    pub is_withdrawn: bool,
    /// Where the listing tells.
    pub needs_core: Option<bool>,
    /// Whether its metadata is served apart from it.
    pub has_metadata: bool,
}

type Answer<T> = std::result::Result<T, Failure>;

/// The ending and the bytes of an archive that has one of the `pinned` hashes.
pub fn download(
    release: &Release,
    folder: &Path,
    pinned: &[String],
) -> Result<(&'static str, Vec<u8>)> {
    ask_about(release, folder, pinned, |registry, offer| {
        let bytes = registry.download(offer)?;
        if !matches(&bytes, pinned) {
            return Err(Failure::Faulty(
                "sent a file that does not have the hash in the lockfile".into(),
            ));
        }
        Ok((offer.ending, bytes))
    })
}

pub fn needs_core(release: &Release, folder: &Path) -> Result<bool> {
    ask_about(release, folder, &[], |registry, offer| {
        offer.needs_core.map_or_else(|| python::needs_core(registry, offer), Ok)
    })
}

/// The versions in the first registry that has any.
pub fn versions(ecosystem: Ecosystem, name: &str, folder: &Path) -> Result<Vec<Release>> {
    ask(ecosystem, name, folder, &format!("the versions of {name}"), |_, offers| {
        let current = offers.iter().filter(|offer| !offer.is_withdrawn);
        let found: Vec<_> =
            current.filter_map(|offer| Release::new(ecosystem, name, &offer.version)).collect();
        if found.is_empty() { Err(Failure::Missing) } else { Ok(found) }
    })
}

fn ask_about<T>(
    release: &Release,
    folder: &Path,
    pinned: &[String],
    answer: impl Fn(&Registry, &Offer) -> Answer<T>,
) -> Result<T> {
    let wanted = Version::parse(release.version());
    ask(release.ecosystem(), release.name(), folder, &release.to_string(), |registry, offers| {
        let fitting = offers.iter().filter(|offer| Version::parse(&offer.version) == wanted);
        let best = fitting.min_by_key(|offer| {
            let is_pinned = offer.hashes.iter().any(|hash| pinned.contains(hash));
            (!is_pinned, offer.version != release.version())
        });
        answer(registry, best.ok_or(Failure::Missing)?)
    })
}

fn ask<T>(
    ecosystem: Ecosystem,
    name: &str,
    folder: &Path,
    subject: &str,
    answer: impl Fn(&Registry, &[Offer]) -> Answer<T>,
) -> Result<T> {
    let attempt = |registry: &Registry| match ecosystem {
        Ecosystem::Npm => answer(registry, &npm::offers(registry, name)?),
        Ecosystem::Python => answer(registry, &python::offers(registry, name)?),
    };
    let registries = match ecosystem {
        Ecosystem::Npm => vec![npm::registry(name, folder)],
        Ecosystem::Python => python::registries(folder),
    };
    let mut failures = Vec::new();
    for mut registry in registries {
        let mut result = attempt(&registry);
        if matches!(result, Err(Failure::Refused { status: 401, .. }))
            && ecosystem == Ecosystem::Python
            && let Some(login) = python::from_keyring(&registry.url)
        {
            registry.connection.logins.push((origin(&registry.url), login));
            result = attempt(&registry);
        }
        match result {
            Ok(found) => return Ok(found),
            Err(failure) => failures.push((registry, failure)),
        }
    }
    Err(explain(subject, failures))
}

fn explain(subject: &str, mut failures: Vec<(Registry, Failure)>) -> Error {
    // A private package is missing from the public index too, which is not the cause.
    failures.sort_by_key(|(_, failure)| *failure == Failure::Missing);
    let remedy = match failures.first() {
        Some((registry, Failure::Refused { .. })) => &registry.login_advice,
        Some((_, Failure::Untrusted(_))) => {
            "Add its authority to the system's certificates, or name a bundle in SSL_CERT_FILE"
        }
        Some((_, Failure::Unreachable(_))) => "Check the network, and HTTPS_PROXY if you need one",
        Some((_, Failure::Faulty(_))) => "Check that the lockfile and the registry belong together",
        _ => "Check the name and the version, and set up the registry that has them",
    };
    let causes =
        failures.iter().map(|(registry, failure)| format!("{} {failure}", registry.label()));
    let mut causes: Vec<_> = causes.collect();
    causes.dedup();
    if causes.is_empty() {
        causes.push("pip's no-index leaves nowhere to look".into());
    }
    Error::new(format!("cannot get {subject}: {}", causes.join("; ")), format!("{remedy}."))
}

impl Registry {
    pub fn download(&self, offer: &Offer) -> Answer<Vec<u8>> {
        let bytes = match local_path(&offer.url).filter(|_| local_path(&self.url).is_some()) {
            Some(path) => fs::read(path).map_err(|_| Failure::Missing)?,
            None => self.connection.get(&offer.url, None)?.bytes,
        };
        if !matches(&bytes, &offer.hashes) {
            return Err(Failure::Faulty(
                "sent a file that does not have the hash that it lists".into(),
            ));
        }
        Ok(bytes)
    }

    fn label(&self) -> String {
        let place = match local_path(&self.url) {
            // It may be a mistyped URL with a password.
            Some(_) => "a folder".to_owned(),
            None => origin(&self.url).trim_end_matches('/').to_owned(),
        };
        self.set_by.as_ref().map_or(place.clone(), |source| format!("{place} (from {source})"))
    }
}
