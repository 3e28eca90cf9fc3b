//! SDKs that `pulumi package add` generates into the repository. The old version is in git.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::join;
use super::git::Repository;
use super::manifest::{Manifest, ManifestFormat};
use super::mentions;
use super::pinned::Pinned;
use super::{Bump, command_to_paste};
use crate::api::{Api, Ecosystem};
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::project::{Runtime, Scope, read};
use crate::sdk;
use crate::text::decode;

pub struct Regenerated {
    pub folder: PathBuf,
    /// The file that gives its version.
    pub manifest: PathBuf,
    pub provider: String,
    pub versions: [String; 2],
    pub scope: Scope,
}

pub fn find(repository: &Repository) -> Result<Vec<Regenerated>> {
    let is_wanted =
        |path: &Path| path.ends_with("package.json") || path.ends_with("pulumi-plugin.json");
    let mut found: BTreeMap<&Path, _> = BTreeMap::new();
    for (path, old) in repository.read_base(is_wanted)? {
        let Some((_, from)) = identity(&old) else { continue };
        let Some((provider, to)) = identity(&fs::read(path).unwrap_or_default()) else { continue };
        let in_sdks =
            path.ancestors().find(|it| it.parent().is_some_and(|up| up.ends_with("sdks")));
        let depth = if path.ends_with("package.json") { 1 } else { 2 };
        let folder =
            in_sdks.filter(|it| it.starts_with(&repository.root)).or(path.ancestors().nth(depth));
        if let Some(folder) = folder.filter(|_| from != to) {
            found.entry(folder).or_insert((path, provider, [from, to]));
        }
    }
    let users = users(repository, &found.keys().copied().collect());
    let used = found.into_iter().filter_map(|(folder, (path, provider, versions))| {
        let included = users.get(folder)?.clone();
        let apart = repository.projects.iter().filter(|project| has_own_sdk(project, &provider));
        let others = apart.chain(&repository.nested).map(|it| &**it);
        let others = others.chain([folder]).filter(|it| !included.contains(*it));
        let scope =
            Scope { excluded: others.map(Path::to_owned).collect(), included, ..Scope::default() };
        Some(Regenerated {
            folder: folder.into(),
            manifest: path.into(),
            provider,
            versions,
            scope,
        })
    });
    Ok(used.collect())
}

impl Regenerated {
    /// Names the files that reach into the SDK's folder, as `../sdks/acme/bin/server.js` does.
    pub fn note_on_path_imports(&self, repository: &Repository) -> Option<String> {
        let name = self.folder.file_name()?.to_string_lossy();
        let word = format!("{}/{name}", self.folder.parent()?.file_name()?.to_string_lossy());
        let mut files = mentions::search(repository, Runtime::Node, std::slice::from_ref(&word))
            .remove(&word)?;
        files.retain(|file| self.scope.contains(file));
        let names: Vec<_> = files.iter().map(|file| repository.name(file).to_string()).collect();
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "What is imported from {word} by its path is not migrated. Import it by its package's name in {}.",
            names.join(", ")
        ))
    }

    pub fn open(&self, repository: &Repository, fetcher: &Fetcher) -> Result<Bump> {
        let unreadable = |error: Error| {
            let command = command_to_paste(repository, &self.scope, "old.json", "new.json");
            let remedy = format!(
                "Save each version's schema with `pulumi package get-schema`, and run {command}."
            );
            Error::new(format!("its SDK cannot be read: {}", error.cause), remedy)
        };
        let new = sdk::open(&self.folder).map_err(unreadable)?;
        let copy = fetcher.keep_tree(&repository.base_tree(&self.folder)?)?;
        let old = sdk::open(&copy).map_err(unreadable)?;
        let runtime = new.package().ecosystem.map(|ecosystem| match ecosystem {
            Ecosystem::Npm => Runtime::Node,
            Ecosystem::Python => Runtime::Python,
        });
        let versioned = |api: std::sync::Arc<dyn Api>, version: &String| {
            let mut package = api.package().clone();
            package.version = Some(version.clone());
            Pinned::wrap(api, package)
        };
        let (old, new) = (versioned(old, &self.versions[0]), versioned(new, &self.versions[1]));
        Ok(Bump { old, new, scope: Scope { runtime, ..self.scope.clone() } })
    }
}

/// A project that has neither a copy nor a version of its own gets the SDK from the folders above.
fn has_own_sdk(project: &Path, provider: &str) -> bool {
    let is_it =
        |name: &str| name.strip_suffix(provider).is_some_and(|rest| rest.ends_with(['/', '-']));
    let is_shared = |text: &str| text == "*" || text.starts_with("workspace:");
    let names_it = |path: &Path| {
        let format =
            ManifestFormat::of(path).filter(|it| !it.is_lock() && it.runtime() != Runtime::Yaml)?;
        let Manifest { pins, ranges, .. } = format.read(&read(path).ok()?.bytes).ok()?;
        let is_pinned = pins.iter().any(|(_, pin)| is_it(pin.release.name()));
        Some(
            is_pinned
                || ranges.iter().any(|range| is_it(&range.package) && !is_shared(&range.text)),
        )
    };
    let mut files = fs::read_dir(project).into_iter().flatten().flatten();
    project.join("sdks").join(provider).exists()
        || files.any(|file| names_it(&file.path()) == Some(true))
}

/// The provider and its version, from a generated package.json or pulumi-plugin.json.
fn identity(bytes: &[u8]) -> Option<(String, String)> {
    let file: Value = serde_json::from_str(&decode(bytes)).ok()?;
    let plugin = Some(file.get("pulumi").unwrap_or(&file)).filter(|it| it["resource"] == true)?;
    // Any Terraform provider is one plugin, whose parameters say which.
    let get = |key| {
        [&plugin["parameterization"], plugin, &file].into_iter().find_map(|it| it[key].as_str())
    };
    Some((get("name")?.to_owned(), get("version")?.to_owned()))
}

/// The projects that use each SDK: the one whose `sdks` folder it is in, and those with a manifest
/// that gives its path.
fn users<'a>(
    repository: &Repository,
    sdks: &BTreeSet<&'a Path>,
) -> BTreeMap<&'a Path, BTreeSet<PathBuf>> {
    let mut users: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    if sdks.is_empty() {
        return users;
    }
    for &sdk in sdks {
        if let Some(owner) = sdk.parent().filter(|it| it.ends_with("sdks")).and_then(Path::parent) {
            users.entry(sdk).or_default().insert(owner.to_owned());
        }
    }
    for path in &repository.files {
        let Some(project) =
            ManifestFormat::of(path).filter(|it| !it.is_lock()).and_then(|it| it.project_of(path))
        else {
            continue;
        };
        let bytes = fs::read(path).unwrap_or_default();
        for word in decode(&bytes).split(|c: char| c.is_whitespace() || "\"':=,[".contains(c)) {
            if let Some(&sdk) =
                sdks.get(&*join(project, word)).filter(|sdk| !project.starts_with(sdk))
            {
                users.entry(sdk).or_default().insert(project.to_owned());
            }
        }
    }
    users
}
