//! yarn.lock, as Yarn 1 writes it and as later versions do.

use super::npm::{hashes, split_name};
use super::outline::{self, OutlineNode};
use super::{Manifest, Pin, core_sdk};
use crate::api::Ecosystem::Npm;
use crate::fetch::Release;

pub fn read(text: &str) -> Result<Manifest, String> {
    let lines = outline::lines(text);
    let lock = OutlineNode::root(&lines);
    let is_classic = !lock.has("__metadata");
    // A cut inside a version would otherwise give another version.
    let last = text.lines().last().unwrap_or_default();
    let is_unclosed = !last.starts_with('#') && last.matches('"').count() % 2 == 1;
    if is_unclosed || !is_classic && last.starts_with("  version:") {
        return Err("it is cut short".into());
    }
    let mut manifest = Manifest::default();
    for entry in lock.children() {
        if !entry.has("version") {
            return Err("it has an entry with no version".into());
        }
        for (import, range) in entry.key.split(", ").map(outline::bare).filter_map(split_name) {
            let alias = range.strip_prefix("npm:").and_then(split_name);
            let plain = range.strip_prefix("npm:").filter(|_| alias.is_none()).unwrap_or(range);
            if let Some((_, folder)) = entry.get("resolution").value.split_once("@workspace:") {
                manifest.members.push(folder.to_owned());
            }
            // Any other protocol, and `user/repo`, is not a registry.
            let (name, versions) = alias.unwrap_or((import, plain));
            let release = Release::new(Npm, name, entry.get("version").value);
            let Some(release) = release.filter(|_| !versions.contains([':', '/'])) else {
                continue;
            };
            // Yarn 1 leaves out peer dependencies.
            let needs_core =
                Some(entry.depends_on(core_sdk(Npm))).filter(|&yes| yes || !is_classic);
            let hashes = hashes(Some(entry.get("integrity").value));
            let pin = Pin { hashes, needs_core, ..Pin::new(import, release) };
            manifest.resolutions.insert((import.to_owned(), plain.to_owned()), pin);
        }
    }
    manifest.hoist(manifest.resolutions.clone().into_values());
    Ok(manifest)
}
