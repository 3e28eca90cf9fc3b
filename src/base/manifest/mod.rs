//! What one lockfile or manifest says about versions. Knows neither git nor the disk.

mod dotnet;
mod format;
pub(super) mod go;
mod jvm;
mod npm;
mod outline;
mod pnpm;
pub(super) mod pulumi;
mod python;
mod requirements;
mod script;
pub(super) mod twins;
mod yarn;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::api::Ecosystem;
use crate::fetch::{Release, Version};
use crate::project::Runtime;
use crate::text::decode;

pub use format::ManifestFormat;

/// The variable that names the parents, from outside the repository, that a pom.xml may draw on.
pub const INHERITED: &str = "inherited from";

/// Paths are as the file spells them, from its own folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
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
    /// What `${name}` stands for in a range, here and in the files below.
    pub variables: BTreeMap<String, String>,
    /// The packages whose versions it forces, whatever ranges say.
    pub overridden: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    /// The package's name, or the npm alias that code knows it by.
    pub import: String,
    pub release: Release,
    pub hashes: Vec<String>,
    /// Whether it depends on the core SDK, where the file tells.
    pub needs_core: Option<bool>,
    /// Whether go.mod says that no file of the module imports it.
    pub is_indirect: bool,
}

/// A dependency with no exact version in a registry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Range {
    pub import: String,
    /// Its name in the registry.
    pub package: String,
    pub text: String,
}

impl ManifestFormat {
    /// The error says why the file cannot be read.
    pub fn read(self, bytes: &[u8]) -> Result<Manifest, String> {
        let mut text = decode(bytes);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let text = &*text;
        if text.lines().any(|line| line.starts_with("<<<<<<< ")) {
            return Err("it has an unresolved merge conflict".into());
        }
        match self {
            Self::NpmLock => json(text).map(|lock| npm::package_lock(&lock)),
            Self::PnpmLock => pnpm::read(text),
            Self::YarnLock => yarn::read(text),
            Self::BunLock => commented_json(text).map(|lock| npm::bun_lock(&lock)),
            Self::BunBinary => Err("Bun's binary lockfile is not supported; `bun install \
                                    --save-text-lockfile` replaces it with bun.lock"
                .into()),
            Self::DenoLock => json(text).map(|lock| npm::deno_lock(&lock)),
            Self::PackageJson => commented_json(text).map(|package| npm::package_json(&package)),
            Self::NodeCatalog => npm::catalogs(text),
            Self::TomlLock => python::toml_lock(&toml(text)?),
            Self::Pylock => toml(text).map(|lock| python::pylock(&lock)),
            Self::PipfileLock => json(text).map(|lock| python::pipfile_lock(&lock)),
            Self::Requirements => Ok(requirements::read(text)),
            Self::Pyproject => toml(text).map(|project| python::pyproject(&project)),
            Self::SetupCfg => Ok(python::setup_cfg(text)),
            Self::SetupPy => Ok(python::setup_py(text)),
            Self::GoMod | Self::GoWork => go::read(text),
            Self::NugetLock => json(text).map(|lock| dotnet::lock(&lock)),
            Self::MsBuild => dotnet::project(text),
            Self::GradleLock => Ok(jvm::gradle_lock(text)),
            Self::Pom => jvm::pom(text),
            Self::GradleScript => Ok(jvm::gradle_script(text)),
            Self::GradleCatalog => toml(text).map(|catalog| jvm::gradle_catalog(&catalog)),
            Self::PulumiYaml => pulumi::read(text),
        }
    }

    /// The pin that a range is, once its variables are filled in.
    pub fn exact(self, range: &Range) -> Option<Pin> {
        let Range { import, package, text } = range;
        let release = match self.runtime() {
            Runtime::Node => npm::exact(package, text),
            Runtime::Python => requirements::exact(package, text),
            Runtime::Dotnet => twins::exact(package, dotnet::resolved(text)),
            _ => twins::exact(package, text),
        };
        Some(Pin::new(import, release?))
    }
}

/// The registry that a runtime's own packages can be read from.
pub fn ecosystem(runtime: Runtime) -> Option<Ecosystem> {
    match runtime {
        Runtime::Node => Some(Ecosystem::Npm),
        Runtime::Python => Some(Ecosystem::Python),
        _ => None,
    }
}

pub fn core_sdk(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::Npm => "@pulumi/pulumi",
        Ecosystem::Python => "pulumi",
    }
}

impl Pin {
    fn new(import: &str, release: Release) -> Self {
        let import = import.to_owned();
        Self { import, release, hashes: Vec::new(), needs_core: None, is_indirect: false }
    }

    pub fn version(&self) -> Version {
        self.release.ordered()
    }
}

impl Range {
    fn new(import: &str, text: &str) -> Self {
        let alias = text.strip_prefix("npm:").and_then(npm::split_name);
        let package = alias.map_or(import, |(name, _)| name).to_owned();
        Self { import: import.to_owned(), package, text: text.to_owned() }
    }

    /// What a lockfile takes from git or a URL. It counts as changed when its version does.
    fn from_git(import: &str, version: &Value) -> Self {
        Self::new(import, &format!("git:{}", version.as_str().unwrap_or_default()))
    }
}

impl Manifest {
    /// Everything said about the versions of what may be an SDK, each led by its import, for
    /// comparing two revisions.
    pub fn statements(&self) -> BTreeSet<[&str; 3]> {
        let resolutions = self.resolutions.iter().map(|((_, range), pin)| (&**range, pin));
        let pins = self.pins.iter().map(|(folder, pin)| match pin.is_indirect {
            true => ("indirect", pin),
            false => (&**folder, pin),
        });
        let pins = pins.chain(resolutions);
        let pins = pins.filter(|(_, pin)| {
            pin.needs_core != Some(false) || pin.release.name().contains("pulumi")
        });
        let pins = pins.map(|(place, pin)| [&*pin.import, place, pin.release.version()]);
        pins.chain(self.ranges.iter().map(|range| [&*range.import, "", &range.text])).collect()
    }

    /// The names of the packages that it gives a version or a range.
    pub fn packages(&self) -> Vec<String> {
        let pinned = self.pins.iter().map(|(_, pin)| pin.release.name());
        let named = self.ranges.iter().map(|range| &*range.package);
        pinned
            .chain(named)
            .chain(self.variables.keys().map(|it| &**it))
            .map(str::to_owned)
            .collect()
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

fn commented_json(text: &str) -> Result<Value, String> {
    let mut text = text.to_owned();
    json_strip_comments::strip(&mut text).map_err(|cause| format!("it is not JSON: {cause}"))?;
    json(&text)
}

fn xml(text: &str) -> Result<roxmltree::Document<'_>, String> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(text.trim_start(), options)
        .map_err(|cause| format!("it is not XML: {cause}"))
}

fn child_text<'a>(node: roxmltree::Node<'a, '_>, tag: &str) -> Option<&'a str> {
    let child = node.children().find(|it| it.tag_name().name().eq_ignore_ascii_case(tag))?;
    Some(child.text().unwrap_or_default().trim())
}

/// The variable that holds the version of a package whose projects give none.
fn managed(import: &str) -> String {
    format!("version of {import}")
}

/// "The file is not valid YAML." gives "it is not valid YAML".
fn yaml_fault(reason: String) -> String {
    reason.replacen("The file", "it", 1).trim_end_matches('.').to_owned()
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
