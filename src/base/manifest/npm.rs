//! The JSON files of Node projects: package.json, package-lock.json and bun.lock.

use serde_json::Value;

use super::{Manifest, Pin, Range, core_sdk, entries};
use crate::api::Ecosystem::Npm;
use crate::fetch::Release;

/// A peer dependency is left out: it says what a library tolerates, not what it gets.
pub const DEPENDENCY_TABLES: [&str; 3] =
    ["dependencies", "devDependencies", "optionalDependencies"];

pub fn package_json(package: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    for (import, text) in DEPENDENCY_TABLES.iter().flat_map(|table| entries(&package[table])) {
        let text = text.as_str().unwrap_or_default();
        match exact(import, text) {
            Some(release) => manifest.pins.push((String::new(), Pin::new(import, release))),
            None => manifest.ranges.push(Range { import: import.into(), text: text.into() }),
        }
    }
    manifest
}

pub fn package_lock(lock: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    for (path, package) in entries(&lock["packages"]) {
        match path.split_once("node_modules/") {
            None => manifest.members.push(path.to_owned()),
            // A copy inside another package is that package's own affair.
            Some((_, import)) if import.contains("/node_modules/") => {}
            Some((folder, import)) => {
                let pin = locked(import, package).map(|pin| with_needs(pin, package));
                manifest.pins.extend(pin.map(|pin| (folder.to_owned(), pin)));
            }
        }
    }
    // Version 1 has only this table, and leaves out peer dependencies.
    for (import, package) in entries(&lock["dependencies"]).filter(|_| lock["packages"].is_null()) {
        let needs_core = package["requires"].get(core_sdk(Npm)).map(|_| true);
        let pin = locked(import, package).map(|pin| Pin { needs_core, ..pin });
        manifest.pins.extend(pin.map(|pin| (String::new(), pin)));
    }
    manifest
}

pub fn bun_lock(lock: &Value) -> Manifest {
    let members = entries(&lock["workspaces"]).map(|(folder, _)| folder.to_owned()).collect();
    let mut manifest = Manifest { members, ..Manifest::default() };
    let mut add = |folder: &str, import: &str, package: &Value| {
        let Some(release) = package[0].as_str().and_then(name_at_version) else { return };
        let pin = Pin { hashes: hashes(package[3].as_str()), ..Pin::new(import, release) };
        manifest.pins.push((folder.to_owned(), with_needs(pin, &package[2])));
    };
    // A key is the import, after the name of whatever has this copy to itself.
    for (key, package) in entries(&lock["packages"]) {
        if key.matches('/').count() == usize::from(key.starts_with('@')) {
            add("", key, package);
        }
    }
    for (folder, workspace) in entries(&lock["workspaces"]) {
        let name = workspace["name"].as_str().unwrap_or_default();
        for (import, _) in DEPENDENCY_TABLES.iter().flat_map(|table| entries(&workspace[table])) {
            add(folder, import, &lock["packages"][format!("{name}/{import}")]);
        }
    }
    manifest
}

/// Splits at the `@` that does not start a scope.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let (at, _) = text.match_indices('@').find(|(at, _)| *at > 0)?;
    Some((&text[..at], &text[at + 1..]))
}

pub fn name_at_version(text: &str) -> Option<Release> {
    split_name(text).and_then(|(name, version)| Release::new(Npm, name, version))
}

pub fn hashes(integrity: Option<&str>) -> Vec<String> {
    integrity.unwrap_or_default().split_whitespace().map(str::to_owned).collect()
}

/// Reads `1.2.3`, `=1.2.3`, `v1.2.3` and `npm:name@1.2.3`.
fn exact(name: &str, text: &str) -> Option<Release> {
    let (name, version) = text.strip_prefix("npm:").and_then(split_name).unwrap_or((name, text));
    Release::new(Npm, name, version.trim().trim_start_matches(['=', ' ', 'v']))
}

fn locked(import: &str, package: &Value) -> Option<Pin> {
    if package["resolved"].as_str().is_some_and(|source| source.starts_with("git")) {
        return None;
    }
    let release = exact(package["name"].as_str().unwrap_or(import), package["version"].as_str()?)?;
    Some(Pin { hashes: hashes(package["integrity"].as_str()), ..Pin::new(import, release) })
}

fn with_needs(pin: Pin, package: &Value) -> Pin {
    let has_core = |table| package[table].get(core_sdk(Npm)).is_some();
    Pin { needs_core: Some(has_core("dependencies") || has_core("peerDependencies")), ..pin }
}
