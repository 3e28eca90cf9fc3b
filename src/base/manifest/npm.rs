//! The JSON files of Node projects: package.json, package-lock.json, and those of Bun and Deno.
//! Also the catalogs that they refer to.

use serde_json::Value;

use super::{Manifest, Pin, Range, core_sdk, entries};
use crate::api::Ecosystem::Npm;
use crate::fetch::Release;
use crate::yaml::{Document, Node};

/// A peer dependency is left out: it says what a library tolerates, not what it gets.
pub const DEPENDENCY_TABLES: [&str; 3] =
    ["dependencies", "devDependencies", "optionalDependencies"];

pub fn package_json(package: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    let forced = [&package["overrides"], &package["resolutions"], &package["pnpm"]["overrides"]];
    let forced: Vec<_> = forced.into_iter().flat_map(entries).collect();
    manifest.overridden = forced.iter().map(|(key, _)| overridden(key)).collect();
    let listed = DEPENDENCY_TABLES.iter().flat_map(|table| entries(&package[table]));
    // deno.json: `"aws": "npm:@pulumi/aws@^6"`
    let mapped = entries(&package["imports"]);
    let mapped = mapped.filter(|(_, it)| it.as_str().is_some_and(|it| it.starts_with("npm:")));
    for (import, text) in listed.chain(mapped) {
        let forced = forced.iter().find(|(key, _)| *key == import).and_then(|(_, it)| it.as_str());
        let text = forced.filter(|it| !it.starts_with('$')).or(text.as_str()).unwrap_or_default();
        match (text.strip_prefix("catalog:"), exact(import, text)) {
            (Some(catalog), _) => {
                let text = format!("${{{}}}", in_catalog(catalog, import));
                manifest.ranges.push(Range::new(import, &text));
            }
            (_, Some(release)) => manifest.pins.push((String::new(), Pin::new(import, release))),
            _ => manifest.ranges.push(Range::new(import, text)),
        }
    }
    // Bun's catalogs.
    for top in [package, &package["workspaces"]] {
        for (catalog, table) in entries(&top["catalogs"]).chain([("", &top["catalog"])]) {
            for (import, text) in entries(table) {
                let text = text.as_str().unwrap_or_default().to_owned();
                manifest.variables.insert(in_catalog(catalog, import), text);
            }
        }
    }
    manifest
}

/// pnpm-workspace.yaml and .yarnrc.yml.
pub fn catalogs(text: &str) -> Result<Manifest, String> {
    let mut manifest = Manifest::default();
    let document = Document::parse(text.as_bytes()).map_err(super::yaml_fault)?;
    let Some(root) = document.roots().next() else { return Ok(manifest) };
    let below = |key| root.get(key).map(Node::entries).unwrap_or_default().into_iter();
    let named = below("catalogs").map(|entry| (entry.name(), entry.value));
    for (catalog, table) in named.chain(root.get("catalog").map(|table| ("", table))) {
        for entry in table.entries() {
            manifest.variables.insert(in_catalog(catalog, entry.name()), entry.value.text().into());
        }
    }
    manifest.overridden = below("overrides").map(|entry| overridden(entry.name())).collect();
    Ok(manifest)
}

fn in_catalog(catalog: &str, import: &str) -> String {
    format!("catalog:{} {import}", if catalog == "default" { "" } else { catalog })
}

/// `**/@pulumi/aws` and `@pulumi/aws@<7` give `@pulumi/aws`.
fn overridden(key: &str) -> String {
    let key = key.trim_start_matches("**/");
    split_name(key).map_or(key, |(name, _)| name).to_owned()
}

/// Versions 2 to 5, which differ in how deep their tables lie.
pub fn deno_lock(lock: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    let top =
        [lock, &lock["packages"], &lock["npm"]].into_iter().find(|it| it["specifiers"].is_object());
    let top = top.unwrap_or(lock);
    let packages = top.get("npm").unwrap_or(&top["packages"]);
    let mut all = Vec::new();
    for (key, package) in entries(packages) {
        // `name@1.0.0_peer@2.0.0`
        let Some((name, rest)) = split_name(key) else { continue };
        let Some(release) = Release::new(Npm, name, rest.split('_').next().unwrap_or(rest)) else {
            continue;
        };
        let needs_core =
            package["dependencies"].to_string().contains(core_sdk(Npm)).then_some(true);
        let pin = Pin {
            hashes: hashes(package["integrity"].as_str()),
            needs_core,
            ..Pin::new(name, release)
        };
        let is_asked_for = |(wanted, got): (&str, &Value)| {
            let wanted = wanted.trim_start_matches("npm:");
            split_name(wanted).map_or(wanted, |(name, _)| name) == name
                && got
                    .as_str()
                    .is_some_and(|got| got == rest || got.trim_start_matches("npm:") == key)
        };
        if entries(&top["specifiers"]).any(is_asked_for) {
            manifest.pins.push((String::new(), pin.clone()));
        }
        all.push(pin);
    }
    manifest.members =
        entries(&lock["workspace"]["members"]).map(|(it, _)| it.to_owned()).collect();
    manifest.hoist(all);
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
                if pin.is_none()
                    && package["resolved"].as_str().is_some_and(|it| it.starts_with("git"))
                {
                    manifest.ranges.push(Range::from_git(import, &package["version"]));
                }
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
pub fn exact(name: &str, text: &str) -> Option<Release> {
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
