//! Versions that a manifest takes from another file: a property, a catalog, a parent, a `replace`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files::{Files, with_includes};
use super::manifest::{INHERITED, Manifest, ManifestFormat, go};
use crate::project::Runtime;

type Variables = BTreeMap<String, String>;

/// More than a real chain of properties needs, and an end to those that name themselves.
const MOST_EXPANSIONS: usize = 16;

/// Fills in each `${name}`, and makes pins of the versions that are exact.
pub fn link(files: &mut Files) {
    let mut by_folder: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for (path, file) in &*files {
        if let Some(folder) = file.format.project_of(path).filter(|_| !file.format.is_lock()) {
            by_folder.entry(folder).or_default().push(path);
        }
    }
    // Each go.work, and then the go.mod files that it uses.
    let is_workspace = |path: &&PathBuf| files[*path].format == ManifestFormat::GoWork;
    let workspaces = files.keys().filter(is_workspace).map(|work| with_includes(work, files));
    let workspaces: Vec<_> = workspaces.collect();
    let mut linked = Vec::new();
    for (path, file) in files.iter().filter(|(_, file)| !file.format.is_lock()) {
        let above = path.ancestors().filter_map(|folder| by_folder.get(folder)).flatten();
        let runtime = file.format.runtime();
        let mut manifest = Manifest::clone(&file.manifest);
        if runtime == Runtime::Go {
            let workspace = workspaces.iter().find(|all| all[1..].iter().any(|it| it.0 == path));
            let others: Vec<_> = workspace.into_iter().flatten().map(|it| it.1).collect();
            go::select(&mut manifest, &others);
            manifest.includes.clear();
        } else {
            let own = with_includes(path, files);
            if matches!(runtime, Runtime::Dotnet | Runtime::Jvm) {
                inherit(&mut manifest, &own);
            }
            let is_open = manifest.ranges.iter().any(|range| range.text.contains("${"));
            if !is_open && matches!(runtime, Runtime::Node | Runtime::Python) {
                continue;
            }
            let shared = above.filter(|_| is_open).flat_map(|it| with_includes(it, files));
            let tables: Vec<_> = own.into_iter().chain(shared).map(|it| &it.1.variables).collect();
            settle(&mut manifest, file.format, &tables);
        }
        linked.push((path.clone(), manifest));
    }
    for (path, manifest) in linked {
        files.entry(path).and_modify(|file| file.manifest = manifest.into());
    }
}

/// A project gets what its parent, and the projects that it refers to, depend on.
fn inherit(manifest: &mut Manifest, included: &[(&Path, &Manifest)]) {
    for range in included.iter().flat_map(|(_, other)| &other.ranges) {
        if manifest.ranges.iter().all(|own| own.import != range.import) {
            manifest.ranges.push(range.clone());
        }
    }
    manifest.includes.clear();
}

fn settle(manifest: &mut Manifest, format: ManifestFormat, tables: &[&Variables]) {
    for mut range in std::mem::take(&mut manifest.ranges) {
        range.text = expand(&range.text, tables);
        match format.exact(&range) {
            Some(pin) => manifest.pins.push((String::new(), pin)),
            None => manifest.ranges.push(range),
        }
    }
}

fn expand(text: &str, tables: &[&Variables]) -> String {
    let find = |name: &str| tables.iter().find_map(|table| table.get(name));
    let mut text = text.to_owned();
    for _ in 0..MOST_EXPANSIONS {
        let Some((before, rest)) = text.split_once("${") else { break };
        let Some((name, after)) = rest.split_once('}') else { break };
        // Scripts qualify names: `Versions.aws`, `rootProject.ext.aws`.
        match find(name).or_else(|| find(name.rsplit_once('.')?.1)) {
            Some(value) => text = format!("{before}{value}{after}"),
            // It may be set in a parent that is not in the repository, and change along with that.
            None => {
                let parents = tables.iter().filter_map(|table| table.get(INHERITED));
                return parents.fold(text.clone(), |text, parent| format!("{text} of{parent}"));
            }
        }
    }
    text
}
