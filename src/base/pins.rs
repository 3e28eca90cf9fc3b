//! Which version of each package each project gets, at one revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::files::{Files, project_of};
use super::manifest::{Manifest, Pin, Range};
use crate::fetch::Release;

#[derive(Default)]
pub struct Pins<'a> {
    /// By import, for those that were asked for, and then by the project's folder.
    claims: BTreeMap<&'a str, BTreeMap<PathBuf, Claims<'a>>>,
    /// Projects that are installed along with one above them.
    members: BTreeSet<PathBuf>,
    /// Folders with a lockfile.
    locked: BTreeSet<&'a Path>,
    /// What lockfiles know about a release beyond its version.
    details: BTreeMap<&'a Release, &'a Pin>,
}

/// What a project's files say about one package, the most believable file first.
#[derive(Default)]
pub struct Claims<'a> {
    pub pins: Vec<(&'a Path, &'a Pin)>,
    pub ranges: Vec<(&'a Path, &'a Range)>,
    /// Whether more than a lockfile names it.
    pub is_declared: bool,
}

impl<'a> Pins<'a> {
    pub fn new(files: &'a Files, imports: &BTreeSet<&'a str>) -> Self {
        let claims = imports.iter().map(|&import| (import, BTreeMap::new())).collect();
        let mut pins = Self { claims, ..Self::default() };
        let mut ranked: Vec<_> = files.iter().collect();
        ranked.sort_by_key(|(_, file)| file.format);
        for (path, file) in ranked {
            let Some(project) = project_of(path, file.format) else { continue };
            pins.locked.extend(file.format.is_lock().then_some(project));
            for (path, manifest) in with_includes(path, files) {
                pins.add(project, path, manifest, !file.format.is_lock());
                for range in &manifest.ranges {
                    let Some(projects) = pins.claims.get_mut(&*range.import) else { continue };
                    let claims = projects.entry(project.to_owned()).or_default();
                    claims.pins.extend(yarn_resolution(files, project, range));
                    claims.ranges.push((path, range));
                    claims.is_declared = true;
                }
            }
        }
        pins
    }

    pub fn imports(&self) -> impl Iterator<Item = &'a str> {
        self.claims.keys().copied()
    }

    /// The projects whose own files name the package.
    pub fn projects(&self, import: &str) -> impl Iterator<Item = &Path> {
        self.claims.get(import).into_iter().flat_map(|projects| projects.keys().map(|it| &**it))
    }

    /// The folders that no pin from above reaches.
    pub fn independent(&self) -> impl Iterator<Item = &'a Path> {
        self.locked.iter().copied().filter(|folder| !self.members.contains(*folder))
    }

    /// The claims that decide the version in a folder: its own, or the nearest above it.
    pub fn governing(&self, import: &str, folder: &Path) -> Option<&Claims<'a>> {
        let projects = self.claims.get(import)?;
        for folder in folder.ancestors() {
            let is_member = self.members.contains(folder);
            match projects.get(folder) {
                Some(claims) if !claims.pins.is_empty() || !is_member => return Some(claims),
                None if self.locked.contains(folder) && !is_member => return None,
                _ => {}
            }
        }
        None
    }

    pub fn is_declared(&self, import: &str, project: &Path) -> bool {
        let claims = self.claims.get(import).and_then(|projects| projects.get(project));
        claims.is_some_and(|claims| claims.is_declared)
    }

    /// The pin, with what a lockfile adds if it came from a bare manifest.
    pub fn detailed(&self, pin: &Pin) -> Pin {
        let known = self.details.get(&pin.release).filter(|_| !has_details(pin));
        Pin { import: pin.import.clone(), ..known.copied().unwrap_or(pin).clone() }
    }

    fn add(&mut self, project: &Path, path: &'a Path, manifest: &'a Manifest, is_declared: bool) {
        let below = |folder: &str| Some(join(project, folder)).filter(|it| it.starts_with(project));
        let members = manifest.members.iter().filter_map(|member| below(member));
        self.members.extend(members.filter(|member| member != project));
        for (folder, pin) in &manifest.pins {
            let Some(projects) = self.claims.get_mut(&*pin.import) else { continue };
            let Some(folder) = below(folder) else { continue };
            let claims = projects.entry(folder).or_default();
            claims.pins.push((path, pin));
            claims.is_declared |= is_declared;
        }
        let all = manifest.pins.iter().map(|(_, pin)| pin).chain(manifest.resolutions.values());
        let wanted = all.filter(|pin| has_details(pin) && self.claims.contains_key(&*pin.import));
        self.details.extend(wanted.map(|pin| (&pin.release, pin)));
    }
}

fn has_details(pin: &Pin) -> bool {
    pin.needs_core.is_some() || !pin.hashes.is_empty()
}

fn with_includes<'a>(path: &Path, files: &'a Files) -> Vec<(&'a Path, &'a Manifest)> {
    let mut found: Vec<(&Path, &Manifest)> = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        if let Some((path, file)) = files.get_key_value(&path)
            && found.iter().all(|(seen, _)| seen != path)
        {
            found.push((path, &file.manifest));
            let folder = path.parent().unwrap_or(path);
            pending.extend(file.manifest.includes.iter().map(|include| join(folder, include)));
        }
    }
    found
}

fn yarn_resolution<'a>(
    files: &'a Files,
    project: &Path,
    range: &Range,
) -> Option<(&'a Path, &'a Pin)> {
    let (path, lock) =
        project.ancestors().find_map(|it| files.get_key_value(&it.join("yarn.lock")))?;
    Some((path, lock.manifest.resolutions.get(&(range.import.clone(), range.text.clone()))?))
}

/// Joins without the disk, which no longer has the base's folders.
fn join(folder: &Path, relative: &str) -> PathBuf {
    let mut joined = folder.to_owned();
    for component in Path::new(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = joined.pop(),
            other => joined.push(other),
        }
    }
    joined
}
