//! A package at one exact version. Names and versions come from pull requests, so only those
//! that cannot be taken for an option, a path or a URL get past this file.

use std::fmt;

use super::version::Version;
use crate::api::Ecosystem;
use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    ecosystem: Ecosystem,
    name: String,
    version: String,
}

impl Release {
    /// `None` unless this is a registry's name and an exact version.
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str) -> Option<Self> {
        let (name, valid) = match ecosystem {
            Ecosystem::Npm => (name.to_owned(), is_npm_name(name) && is_npm_version(version)),
            Ecosystem::Python => {
                (python_name(name), is_word(name, "._-") && is_version(version, ".+-_!"))
            }
        };
        valid.then(|| Self { ecosystem, name, version: version.to_owned() })
    }

    /// Reads `npm:NAME@VERSION` or `pypi:NAME@VERSION`. `None` without such a prefix.
    pub fn parse(source: &str) -> Option<Result<Self>> {
        let (ecosystem, rest) = match source.split_once(':')? {
            ("npm", rest) => (Ecosystem::Npm, rest),
            ("pypi", rest) => (Ecosystem::Python, rest),
            _ => return None,
        };
        let parts = rest.split_once("==").or_else(|| rest.rsplit_once('@'));
        let release = parts.and_then(|(name, version)| Self::new(ecosystem, name, version));
        Some(release.ok_or_else(|| {
            Error::new(
                format!("{source:?} does not name a package and an exact version"),
                "Write npm:NAME@1.2.3 or pypi:NAME@1.2.3. A range or a tag is not enough.",
            )
        }))
    }

    pub fn ecosystem(&self) -> Ecosystem {
        self.ecosystem
    }

    pub fn registry(&self) -> &'static str {
        registry_name(self.ecosystem)
    }

    /// What saves its archive in the working directory, for a user who has the package manager.
    pub fn download_command(&self) -> String {
        let Self { name, version, .. } = self;
        match self.ecosystem {
            Ecosystem::Npm => format!("npm pack {name}@{version}"),
            Ecosystem::Python => format!("pip download --no-deps {name}=={version}"),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn ordered(&self) -> Version {
        Version::parse(&self.version).unwrap_or_else(|| Version::release(&[]))
    }

    pub fn version(&self) -> &str {
        &self.version
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}@{}", self.registry(), self.name, self.version)
    }
}

/// As `--from` spells it.
pub fn registry_name(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::Npm => "npm",
        Ecosystem::Python => "pypi",
    }
}

/// The normal form of PEP 503: `Pulumi_Random` is `pulumi-random`.
pub fn python_name(name: &str) -> String {
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

pub(super) fn is_npm_name(name: &str) -> bool {
    match name.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
        Some((scope, name)) => is_word(scope, "._-") && is_word(name, "._-"),
        None => is_word(name, "._-"),
    }
}

fn is_npm_version(version: &str) -> bool {
    let numbers = version.split(['-', '+']).next().unwrap_or_default().split('.');
    // Pasted into a command, npm takes `1.0.0-x.tgz` for a local file, and matches these endings loosely.
    let is_file = [".tgz", ".tar"].iter().any(|end| version.to_ascii_lowercase().contains(end));
    numbers.map(|number| number.parse::<u64>().is_ok()).eq([true; 3])
        && is_version(version, ".+-")
        && !is_file
}

fn is_version(version: &str, punctuation: &str) -> bool {
    version.starts_with(|c: char| c.is_ascii_digit()) && is_word(version, punctuation)
}

fn is_word(text: &str, punctuation: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
