//! What one lockfile or manifest says about versions. Knows neither git nor the disk.

mod npm;
mod outline;
mod pnpm;
mod python;
mod requirements;
mod yarn;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::api::Ecosystem;
use crate::fetch::Release;

/// Paths are as the file spells them, from its own folder.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// Each with the folder of the project that gets it.
    pub pins: Vec<(String, Pin)>,
    pub ranges: Vec<Range>,
    /// What Yarn resolved each import and range to. It does not say who asked.
    pub resolutions: BTreeMap<(String, String), Pin>,
    /// The folders of the projects that are installed along with this one.
    pub members: Vec<String>,
    /// Files whose pins hold here too.
    pub includes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    /// The package's name, or the npm alias that code knows it by.
    pub import: String,
    pub release: Release,
    pub hashes: Vec<String>,
    /// Whether it depends on the core SDK, where the file tells.
    pub needs_core: Option<bool>,
}

/// A dependency with no exact version in a registry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Range {
    pub import: String,
    pub text: String,
}

/// Where two files of one folder disagree, the earlier format is believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    NpmLock,
    PnpmLock,
    YarnLock,
    BunLock,
    BunBinary,
    PackageJson,
    /// Of uv and of Poetry.
    TomlLock,
    PipfileLock,
    Requirements,
    /// Also a Pipfile.
    Pyproject,
}

impl Format {
    /// Any `.txt` file may be one that a requirements file includes.
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.file_name()?.to_str()? {
            "package-lock.json" | "npm-shrinkwrap.json" => Self::NpmLock,
            "pnpm-lock.yaml" => Self::PnpmLock,
            "yarn.lock" => Self::YarnLock,
            "bun.lock" => Self::BunLock,
            "bun.lockb" => Self::BunBinary,
            "package.json" => Self::PackageJson,
            "uv.lock" | "poetry.lock" => Self::TomlLock,
            "Pipfile.lock" => Self::PipfileLock,
            "pyproject.toml" | "Pipfile" => Self::Pyproject,
            name if name.ends_with(".txt") || name.ends_with(".in") => Self::Requirements,
            _ => return None,
        })
    }

    pub fn ecosystem(self) -> Ecosystem {
        if self <= Self::PackageJson { Ecosystem::Npm } else { Ecosystem::Python }
    }

    pub fn is_lock(self) -> bool {
        !matches!(self, Self::PackageJson | Self::Requirements | Self::Pyproject)
    }

    /// The error says why the file cannot be read.
    pub fn read(self, bytes: &[u8]) -> Result<Manifest, String> {
        let text = &*decode(bytes);
        if text.lines().any(|line| line.starts_with("<<<<<<< ")) {
            return Err("it has an unresolved merge conflict".into());
        }
        match self {
            Self::NpmLock => json(text).map(|lock| npm::package_lock(&lock)),
            Self::PnpmLock => pnpm::read(text),
            Self::YarnLock => yarn::read(text),
            Self::BunLock => {
                let mut text = text.to_owned();
                json_strip_comments::strip(&mut text).map_err(|cause| cause.to_string())?;
                json(&text).map(|lock| npm::bun_lock(&lock))
            }
            Self::BunBinary => Err("Bun's binary lockfile is not supported; `bun install \
                                    --save-text-lockfile` replaces it with bun.lock"
                .into()),
            Self::PackageJson => json(text).map(|package| npm::package_json(&package)),
            Self::TomlLock => python::toml_lock(&toml(text)?),
            Self::PipfileLock => json(text).map(|lock| python::pipfile_lock(&lock)),
            Self::Requirements => Ok(requirements::read(text)),
            Self::Pyproject => toml(text).map(|project| python::pyproject(&project)),
        }
    }
}

/// UTF-8, unless a byte order mark says UTF-16.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn core_sdk(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::Npm => "@pulumi/pulumi",
        Ecosystem::Python => "pulumi",
    }
}

impl Pin {
    fn new(import: &str, release: Release) -> Self {
        Self { import: import.to_owned(), release, hashes: Vec::new(), needs_core: None }
    }
}

impl Manifest {
    /// Everything said about versions, each led by its import, for comparing two revisions.
    pub fn statements(&self) -> BTreeSet<[&str; 3]> {
        let resolutions = self.resolutions.iter().map(|((_, range), pin)| (range, pin));
        let pins = self.pins.iter().map(|(folder, pin)| (folder, pin)).chain(resolutions);
        let pins = pins.map(|(place, pin)| [&*pin.import, place, pin.release.version()]);
        pins.chain(self.ranges.iter().map(|range| [&*range.import, "", &range.text])).collect()
    }

    /// Gives the root each package that has one version only, as a hoisting install would.
    fn hoist(&mut self, packages: impl IntoIterator<Item = Pin>) {
        let mut only: BTreeMap<String, Option<Pin>> = BTreeMap::new();
        for pin in packages {
            let seen = only.entry(pin.import.clone()).or_insert_with(|| Some(pin.clone()));
            seen.take_if(|seen| seen.release != pin.release);
        }
        for (_, pin) in self.pins.iter().filter(|(folder, _)| folder.is_empty()) {
            only.remove(&pin.import);
        }
        self.pins.extend(only.into_values().flatten().map(|pin| (String::new(), pin)));
    }
}

fn json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|cause| format!("it is not JSON: {cause}"))
}

fn toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|cause| {
        // The error's own text quotes the line, which may hold an index's password.
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("it is not TOML: {} at line {}", cause.message(), before.split('\n').count())
    })
}

fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
