//! Which version of each package each project gets, at one revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::files::{Files, join, with_includes};
use super::manifest::{Manifest, Pin, Range, go};
use crate::fetch::Release;

#[derive(Default)]
pub struct Pins<'a> {
    /// By import, for those that were asked for, and then by the project's folder.
    claims: BTreeMap<&'a str, BTreeMap<PathBuf, Claims<'a>>>,
    /// Projects that are installed along with one above them.
    members: BTreeSet<PathBuf>,
    /// Folders with a lockfile, or another file that starts a project.
    locked: BTreeSet<&'a Path>,
    /// What lockfiles know about a release beyond its version.
    details: BTreeMap<&'a Release, &'a Pin>,
    overridden: BTreeSet<&'a str>,
    /// The files that speak for some project.
    pub files: BTreeMap<&'a Path, &'a Manifest>,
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
            let Some(project) = file.format.project_of(path) else { continue };
            pins.locked.extend(file.format.starts_project().then_some(project));
            for (path, manifest) in with_includes(path, files) {
                pins.add(project, path, manifest, !file.format.is_lock());
                for range in &manifest.ranges {
                    let Some(projects) = pins.claims.get_mut(&*range.import) else { continue };
                    let claims = projects.entry(project.to_owned()).or_default();
                    claims.pins.extend(yarn_resolution(files, project, range));
                    claims.ranges.push((path, range));
                    claims.is_declared |= !file.format.is_lock();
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

    /// What the project's own files say.
    pub fn own(&self, import: &str, project: &Path) -> Option<&Claims<'a>> {
        self.claims.get(import)?.get(project)
    }

    pub fn is_declared(&self, import: &str, project: &Path) -> bool {
        self.own(import, project).is_some_and(|claims| claims.is_declared)
    }

    pub fn is_overridden(&self, import: &str) -> bool {
        self.overridden.contains(import)
    }

    /// What a go.mod requires that is no provider.
    pub fn others(&self, file: &Path) -> Option<&'a String> {
        self.files.get(file)?.variables.get(go::OTHER_REQUIREMENTS)
    }

    /// The pin, with what a lockfile adds if it came from a bare manifest.
    pub fn detailed(&self, pin: &Pin) -> Pin {
        let known = self.details.get(&pin.release).filter(|_| !has_details(pin));
        Pin { import: pin.import.clone(), ..known.copied().unwrap_or(pin).clone() }
    }

    fn add(&mut self, project: &Path, path: &'a Path, manifest: &'a Manifest, is_declared: bool) {
        self.files.insert(path, manifest);
        self.overridden.extend(manifest.overridden.iter().map(|import| &**import));
        let below = |folder: &str| Some(join(project, folder)).filter(|it| it.starts_with(project));
        let members = manifest.members.iter().filter_map(|member| below(member));
        self.members.extend(members.filter(|member| member != project));
        for (folder, pin) in &manifest.pins {
            let Some(projects) = self.claims.get_mut(&*pin.import) else { continue };
            let Some(folder) = below(folder) else { continue };
            let claims = projects.entry(folder).or_default();
            claims.pins.push((path, pin));
            claims.is_declared |= is_declared && !pin.is_indirect;
        }
        let all = manifest.pins.iter().map(|(_, pin)| pin).chain(manifest.resolutions.values());
        let wanted = all.filter(|pin| has_details(pin) && self.claims.contains_key(&*pin.import));
        self.details.extend(wanted.map(|pin| (&pin.release, pin)));
    }
}

fn has_details(pin: &Pin) -> bool {
    pin.needs_core.is_some() || !pin.hashes.is_empty()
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
