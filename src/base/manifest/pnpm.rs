//! pnpm-lock.yaml, from version 5 to version 9.

use std::collections::BTreeMap;

use super::npm::{DEPENDENCY_TABLES, hashes, name_at_version};
use super::outline::{self, OutlineNode};
use super::{Manifest, Pin, core_sdk};
use crate::api::Ecosystem::Npm;
use crate::fetch::Release;

pub fn read(text: &str) -> Result<Manifest, String> {
    // An earlier document locks pnpm's own plugins.
    let last = text.rsplit("\n---").find(|document| document.contains("lockfileVersion"));
    let lines = outline::lines(last.ok_or("it has no lockfileVersion")?);
    let lock = OutlineNode::root(&lines);
    let packages = packages(lock);
    let importers: Vec<_> = lock.get("importers").children().collect();
    let mut manifest = Manifest::default();
    // Before version 9, a project that is no workspace lists its dependencies at the top.
    for importer in importers.into_iter().chain([lock]) {
        let folder = if importer.key == "." { "" } else { importer.key };
        manifest.members.push(folder.to_owned());
        for need in DEPENDENCY_TABLES.iter().flat_map(|table| importer.get(table).children()) {
            let version =
                if need.value.is_empty() { need.get("version").value } else { need.value };
            let aliased = || package_key(version);
            let Some(release) =
                Release::new(Npm, need.key, without_peers(version)).or_else(aliased)
            else {
                continue;
            };
            let known = packages.get(&release).cloned().unwrap_or(Pin::new(need.key, release));
            manifest.pins.push((folder.to_owned(), Pin { import: need.key.to_owned(), ..known }));
        }
    }
    manifest.hoist(packages.into_values());
    Ok(manifest)
}

fn packages(lock: OutlineNode) -> BTreeMap<Release, Pin> {
    let mut packages = BTreeMap::new();
    // Version 9 has moved the dependencies to `snapshots`.
    for entry in lock.get("packages").children().chain(lock.get("snapshots").children()) {
        let Some(release) = package_key(entry.key) else { continue };
        let pin = packages.entry(release.clone()).or_insert_with(|| {
            let resolution = entry.get("resolution");
            let inline = resolution.value.split("integrity: ").nth(1);
            let integrity = inline.unwrap_or(resolution.get("integrity").value);
            let hashes = hashes(integrity.split([',', '}']).next().map(outline::bare));
            Pin { hashes, ..Pin::new(release.name(), release.clone()) }
        });
        pin.needs_core = pin.needs_core.max(Some(entry.depends_on(core_sdk(Npm))));
    }
    packages
}

/// Reads `name@1.0.0(peer@2.0.0)`, the same after a slash, and `/name/1.0.0_peer@2.0.0`.
fn package_key(key: &str) -> Option<Release> {
    let key = key.trim_start_matches('/').split('(').next()?;
    name_at_version(key).or_else(|| {
        let (name, version) = key.rsplit_once('/')?;
        Release::new(Npm, name, without_peers(version))
    })
}

fn without_peers(version: &str) -> &str {
    version.split(['(', '_']).next().unwrap_or(version)
}
