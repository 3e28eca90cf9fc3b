//! The versions that differ between two revisions, each with the projects that it reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::manifest::{Format, Pin};
use super::pins::{Claims, Pins};
use crate::api::Ecosystem;
use crate::project::{Runtime, Scope};

#[derive(Default)]
pub struct Comparison {
    pub changes: Vec<VersionChange>,
    pub unknown: Vec<UnknownChange>,
}

/// A package of any kind, not yet known to be a provider's SDK.
pub struct VersionChange {
    pub old: Pin,
    pub new: Pin,
    pub scope: Scope,
    /// Whether a manifest in the scope asks for it, or only other packages do.
    pub is_declared: bool,
    /// Manifests of projects inside the scope that have a range and no lockfile.
    pub unlocked: Vec<PathBuf>,
}

/// A package whose version may have changed, though one side does not give it.
pub struct UnknownChange {
    pub manifest: PathBuf,
    pub import: String,
    pub gap: Gap,
}

pub enum Gap {
    /// The requirement changed, and one side has only a range.
    Unlocked,
    /// It is still required, and has gone from the lockfile.
    Lost { needs_core: bool },
}

/// `nested` are folders that belong to other repositories.
pub fn compare(old: &Pins, new: &Pins, nested: &[PathBuf]) -> Comparison {
    let mut comparison = Comparison::default();
    for import in new.imports() {
        let projects: BTreeSet<_> = old.projects(import).chain(new.projects(import)).collect();
        let mut reached: BTreeMap<_, (&Pin, &Pin, Vec<PathBuf>)> = BTreeMap::new();
        let mut unlocked = Vec::new();
        // A path from a lockfile counts only if it is a real folder, with no link on the way.
        let is_real = |project: &Path| project.canonicalize().is_ok_and(|real| real == project);
        for &project in &projects {
            let Some(before) = old.governing(import, project) else { continue };
            let after = new.governing(import, project);
            if new.is_declared(import, project)
                && after.is_none_or(|it| it.pins.is_empty() && changed_range(before, it).is_none())
            {
                comparison.unknown.extend(lost(before));
            }
            let Some(after) = after else { continue };
            if let Some((from, to)) = changed_pin(before, after).filter(|_| is_real(project)) {
                let key = (&from.release, &to.release);
                reached.entry(key).or_insert((from, to, Vec::new())).2.push(project.to_owned());
            } else if let Some(manifest) = changed_range(before, after) {
                let import = import.to_owned();
                comparison.unknown.push(UnknownChange { manifest, import, gap: Gap::Unlocked });
            } else if after.pins.is_empty() && !new.independent().any(|it| it == project) {
                unlocked.extend(after.ranges.first().map(|(path, _)| (project, *path)));
            }
        }
        for (from, to, included) in reached.into_values() {
            let others = projects.iter().copied().chain(new.independent()).map(Path::to_owned);
            let others = others.chain(nested.iter().cloned());
            let excluded = others.filter(|it| !included.contains(it)).collect();
            let is_declared = included.iter().any(|project| new.is_declared(import, project));
            let runtime = match to.release.ecosystem() {
                Ecosystem::Npm => Runtime::Node,
                Ecosystem::Python => Runtime::Python,
            };
            let scope = Scope { included, excluded, runtime: Some(runtime) };
            let inside = |project: &Path| project.parent().is_some_and(|it| scope.contains(it));
            let unlocked = unlocked.iter().filter(|(project, _)| inside(project));
            let unlocked = unlocked.map(|(_, path)| path.to_path_buf()).collect();
            let (old, new) = (old.detailed(from), new.detailed(to));
            comparison.changes.push(VersionChange { old, new, scope, is_declared, unlocked });
        }
    }
    comparison
}

/// A project may pin a package in several files, or twice in one, and a bump may reach only some.
fn changed_pin<'a>(old: &Claims<'a>, new: &Claims<'a>) -> Option<(&'a Pin, &'a Pin)> {
    let lacks = |claims: &Claims, (file, pin): &(&Path, &Pin)| {
        !claims.pins.iter().any(|(other, it)| other == file && it.release == pin.release)
    };
    let &(file, to) = new.pins.iter().find(|pin| lacks(old, pin))?;
    let &(_, from) = old.pins.iter().min_by_key(|pin| (!lacks(new, pin), pin.0 != file))?;
    (from.release != to.release).then_some((from, to))
}

/// The pin of a lockfile that is still there. Cut between two entries, a lockfile still parses.
fn lost(old: &Claims) -> Option<UnknownChange> {
    let is_lock = |file: &Path| Format::of(file).is_some_and(Format::is_lock) && file.exists();
    let (lock, pin) = old.pins.iter().find(|(file, _)| is_lock(file))?;
    let gap = Gap::Lost { needs_core: pin.needs_core == Some(true) };
    Some(UnknownChange { manifest: lock.to_path_buf(), import: pin.import.clone(), gap })
}

/// The manifest of a range that came, went or changed where there is no pin to go by.
fn changed_range(old: &Claims, new: &Claims) -> Option<PathBuf> {
    let texts = |claims: &Claims| -> BTreeSet<_> {
        claims.ranges.iter().map(|(_, range)| range.text.clone()).collect()
    };
    let unpinned = [new, old].into_iter().find(|claims| claims.pins.is_empty())?;
    let (manifest, _) = unpinned.ranges.first().filter(|_| texts(old) != texts(new))?;
    Some(manifest.to_path_buf())
}
