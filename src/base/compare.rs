//! The versions that differ between two revisions, each with the projects that it reaches.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::git::Repository;
use super::majors;
use super::manifest::{ManifestFormat, Pin, Range};
use super::pins::{Claims, Pins};
use super::requirement::Requirement;
use crate::project::{Runtime, Scope};

#[derive(Default)]
pub struct Comparison {
    pub changes: Vec<VersionChange>,
    pub faults: Vec<LockFault>,
}

/// A package of any kind, not yet known to be a provider's SDK.
pub struct VersionChange {
    pub import: String,
    pub old: Wanted,
    pub new: Wanted,
    pub scope: Scope,
    /// The files that state the new version.
    pub manifests: BTreeSet<PathBuf>,
    /// Whether a manifest in the scope asks for it, or only other packages do.
    pub is_declared: bool,
    /// The versions that are locked beside the new one, as for older Pythons.
    pub forks: BTreeSet<String>,
    /// Manifests of projects inside the scope that have a range and no lockfile.
    pub unlocked: Vec<PathBuf>,
}

/// What a project asks for at one revision.
#[derive(Clone)]
pub enum Wanted {
    Pin(Pin),
    /// Not empty. All of them hold.
    Ranges(Vec<Range>),
}

/// A lockfile that does not say what a project gets.
pub struct LockFault {
    pub manifest: PathBuf,
    pub import: String,
    pub needs_core: bool,
    pub kind: FaultKind,
}

pub enum FaultKind {
    /// The package is still required, and has gone from the lockfile.
    Lost,
    /// The manifest's range excludes what is locked.
    Excluded { range: String, lock: PathBuf, version: String },
}

pub fn compare(old: &Pins, new: &Pins, runtime: Runtime, repository: &Repository) -> Comparison {
    let mut comparison = Comparison::default();
    let apart: BTreeSet<&Path> =
        new.independent().chain(repository.nested.iter().map(|it| &**it)).collect();
    let with_python = LazyCell::new(|| {
        let sources =
            repository.files.iter().filter(|it| it.extension().is_some_and(|it| it == "py"));
        sources.flat_map(|file| file.ancestors()).collect::<BTreeSet<_>>()
    });
    for import in new.imports() {
        let projects: BTreeSet<_> = old.projects(import).chain(new.projects(import)).collect();
        let mut changes: BTreeMap<_, VersionChange> = BTreeMap::new();
        let mut unlocked = Vec::new();
        for &project in &projects {
            let Some(before) = old.governing(import, project) else { continue };
            let after = new.governing(import, project);
            if new.is_declared(import, project)
                && after.is_none_or(|it| it.pins.is_empty() && texts(before) == texts(it))
            {
                comparison.faults.extend(lost(before));
            }
            let Some(after) = after else { continue };
            let [was, is] = [old, new].map(|side| excluded(side, import, project, runtime));
            comparison.faults.extend(is.filter(|is| was.is_none_or(|was| !was.is_like(is))));

            let steps = steps(old, new, [before, after], runtime);
            if steps.is_empty() && after.pins.is_empty() && !apart.contains(project) {
                unlocked.extend(after.ranges.first().map(|(path, _)| (project, *path)));
            }
            // A path from a lockfile counts only if it is a real folder, with no link on the way.
            let is_real = || project.canonicalize().is_ok_and(|real| real == project);
            for (from, to, manifest) in steps.into_iter().filter(|_| is_real()) {
                let forks = after.pins.iter().filter(|(file, _)| *file == manifest);
                let forks = forks.map(|(_, pin)| pin.release.version().to_owned());
                let forks: Vec<_> =
                    forks.filter(|it| runtime != Runtime::Go && *it != to.text()).collect();
                let change = changes
                    .entry([from.key(), to.key()])
                    .or_insert_with(|| VersionChange::new(import, from, to, runtime));
                change.scope.included.insert(project.to_owned());
                change.manifests.insert(manifest.to_owned());
                change.is_declared |= new.is_declared(import, project);
                change.forks.extend(forks);
            }
        }
        for mut change in changes.into_values() {
            let Scope { included, excluded, .. } = &mut change.scope;
            // `ci/requirements.txt` has no program beside it, so it is for the unpinned one above.
            if runtime == Runtime::Python && !included.iter().any(|it| with_python.contains(&**it))
            {
                let above = included
                    .iter()
                    .filter_map(|it| it.ancestors().find(|it| with_python.contains(it)));
                let is_open = |it: &&Path| {
                    let is_pinned = new.governing(import, it).is_some_and(|it| !it.pins.is_empty());
                    it.starts_with(&repository.root) && !is_pinned && !apart.contains(it)
                };
                let above: Vec<_> = above.filter(is_open).map(Path::to_owned).collect();
                included.extend(above);
            }
            for top in included
                .iter()
                .filter(|top| !top.ancestors().skip(1).any(|it| included.contains(it)))
            {
                let inner = below(&projects, top).chain(below(&apart, top));
                excluded.extend(inner.filter(|it| !included.contains(*it)).map(Path::to_owned));
            }
            for &(project, manifest) in &unlocked {
                if project.parent().is_some_and(|it| change.scope.contains(it)) {
                    change.unlocked.push(manifest.to_owned());
                }
            }
            comparison.changes.push(change);
        }
    }
    comparison
}

fn below<'a>(folders: &'a BTreeSet<&Path>, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    let after = folders.range::<&Path, _>((Bound::Excluded(top), Bound::Unbounded));
    after.copied().take_while(move |folder| folder.starts_with(top))
}

/// From what to what a project moves, and the file that says so. Only Go has more than one.
fn steps<'a>(
    old: &Pins,
    new: &Pins,
    [before, after]: [&Claims<'a>; 2],
    runtime: Runtime,
) -> Vec<(Wanted, Wanted, &'a Path)> {
    let pins = match runtime {
        Runtime::Go => majors::moves(before, after, |file| old.others(file) != new.others(file)),
        _ => Vec::from_iter(changed_pin(before, after)),
    };
    let pinned = |side: &Pins, pin| Wanted::Pin(side.detailed(pin));
    let mut steps: Vec<_> = pins
        .into_iter()
        .map(|(from, to, file)| (pinned(old, from), pinned(new, to), file))
        .collect();
    // A lockfile decides over a range. In go.mod, a range is a commit or a fork beside the pins.
    let is_open = before.pins.is_empty() || after.pins.is_empty() || runtime == Runtime::Go;
    if steps.is_empty() && is_open && texts(before) != texts(after) {
        let wanted = |side, claims: &Claims<'a>| match claims.pins.first() {
            Some(&(file, pin)) if runtime != Runtime::Go || claims.ranges.is_empty() => {
                Some((pinned(side, pin), file))
            }
            _ => {
                let ranges = claims.ranges.iter().map(|(_, range)| Range::clone(range));
                Some((Wanted::Ranges(ranges.collect()), claims.ranges.first()?.0))
            }
        };
        if let (Some((from, _)), Some((to, file))) = (wanted(old, before), wanted(new, after)) {
            steps.push((from, to, file));
        }
    }
    steps
}

/// A project may pin a package in several files, or twice in one, and a bump may reach only some.
/// Of two new versions in a file the higher counts, since a harmless one would hide the other.
fn changed_pin<'a>(old: &Claims<'a>, new: &Claims<'a>) -> Option<(&'a Pin, &'a Pin, &'a Path)> {
    let lacks = |claims: &Claims, (file, pin): &(&Path, &Pin)| {
        !claims.pins.iter().any(|(other, it)| other == file && it.release == pin.release)
    };
    let file = new.pins.iter().find(|pin| lacks(old, pin))?.0;
    let added = new.pins.iter().filter(|pin| pin.0 == file && lacks(old, pin));
    let &(_, to) = added.max_by_key(|(_, pin)| pin.version())?;
    let &(_, from) = old.pins.iter().min_by_key(|pin| (!lacks(new, pin), pin.0 != file))?;
    (from.release != to.release).then_some((from, to, file))
}

fn texts<'a>(claims: &Claims<'a>) -> BTreeSet<&'a str> {
    claims.ranges.iter().map(|(_, range)| &*range.text).collect()
}

fn is_lock(file: &Path) -> bool {
    ManifestFormat::of(file).is_some_and(ManifestFormat::is_lock)
}

/// The pin of a lockfile that is still there. Cut between two entries, a lockfile still parses.
fn lost(old: &Claims) -> Option<LockFault> {
    let (lock, pin) = old.pins.iter().find(|(file, _)| is_lock(file) && file.exists())?;
    Some(LockFault::new(lock, pin, FaultKind::Lost))
}

/// A manifest of the project that allows none of the versions that the project gets. One that has
/// several ranges, each for some platforms, needs to allow only one.
fn excluded(side: &Pins, import: &str, project: &Path, runtime: Runtime) -> Option<LockFault> {
    let (ranges, pins) =
        (&side.own(import, project)?.ranges, &side.governing(import, project)?.pins);
    let (lock, pin) = pins.first().filter(|_| !side.is_overridden(import))?;
    let is_met = |range: &Range| match Requirement::parse(&range.text, runtime) {
        Some(wanted) => pins.iter().any(|(_, pin)| wanted.allows(&pin.version())),
        None => true,
    };
    let has_none_met = |file| !ranges.iter().any(|(other, range)| *other == file && is_met(range));
    let (manifest, range) = ranges.iter().find(|(file, _)| has_none_met(*file))?;
    let (range, version) = (range.text.clone(), pin.release.version().to_owned());
    Some(LockFault::new(manifest, pin, FaultKind::Excluded { range, lock: lock.into(), version }))
}

impl LockFault {
    fn new(manifest: &Path, pin: &Pin, kind: FaultKind) -> Self {
        let needs_core = pin.needs_core == Some(true);
        Self { manifest: manifest.to_owned(), import: pin.import.clone(), needs_core, kind }
    }

    /// A mismatch that the base has too is not this change's doing.
    fn is_like(&self, other: &Self) -> bool {
        use FaultKind::Excluded;
        matches!((&self.kind, &other.kind), (Excluded { range: a, .. }, Excluded { range: b, .. }) if a == b)
    }
}

impl VersionChange {
    fn new(import: &str, old: Wanted, new: Wanted, runtime: Runtime) -> Self {
        // Pulumi.yaml's versions hold for a program in any language.
        let runtime = Some(runtime).filter(|it| *it != Runtime::Yaml);
        Self {
            import: import.to_owned(),
            old,
            new,
            scope: Scope { runtime, ..Scope::default() },
            manifests: BTreeSet::new(),
            is_declared: false,
            forks: BTreeSet::new(),
            unlocked: Vec::new(),
        }
    }
}

impl Wanted {
    /// Its name in a registry. Empty if it is in none.
    pub fn package(&self) -> &str {
        match self {
            Self::Pin(pin) => pin.release.name(),
            Self::Ranges(ranges) => &ranges[0].package,
        }
    }

    pub fn pin(&self) -> Option<&Pin> {
        match self {
            Self::Pin(pin) => Some(pin),
            Self::Ranges(_) => None,
        }
    }

    /// For messages. A URL may hold a password, so it is not shown.
    pub fn text(&self) -> String {
        match self {
            Self::Pin(pin) => pin.release.version().to_owned(),
            Self::Ranges(ranges) => {
                let shown = ranges.iter().map(|range| match &*range.text {
                    "" => "any version".to_owned(),
                    text if text.contains("://") => "a URL".to_owned(),
                    text => format!("`{text}`"),
                });
                Vec::from_iter(shown.collect::<BTreeSet<_>>()).join(" and ")
            }
        }
    }

    fn key(&self) -> (String, String) {
        (self.package().to_owned(), self.text())
    }
}
