//! Choosing the manifests that a change can bear on, and reading them on both sides of it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::git::Repository;
use super::manifest::{Manifest, ManifestFormat, ecosystem};
use crate::error::Result;
use crate::project::Runtime;
use crate::text::decode;

/// One runtime's manifests at the base and in the work tree.
#[derive(Default)]
pub struct Sides {
    pub old: Files,
    pub new: Files,
    /// Changed files that mention Pulumi and cannot be read, each with the cause.
    pub unreadable: Vec<(PathBuf, String)>,
}

pub type Files = BTreeMap<PathBuf, File>;

#[derive(Clone)]
pub struct File {
    pub format: ManifestFormat,
    /// Empty if the file was not read.
    pub manifest: Arc<Manifest>,
}

impl Sides {
    /// The imports whose version may differ. Most of a large lockfile is not among them.
    pub fn touched(&self) -> BTreeSet<&str> {
        let mut touched = BTreeSet::new();
        let paths: BTreeSet<_> = self.old.keys().chain(self.new.keys()).collect();
        for path in paths {
            let [old, new] = [&self.old, &self.new].map(|side| Some(&side.get(path)?.manifest));
            if old == new {
                continue;
            }
            if old.map_or(&[][..], |it| &it.includes) != new.map_or(&[][..], |it| &it.includes) {
                let all = self.new.values().flat_map(|file| file.manifest.statements());
                return all.map(|[import, ..]| import).collect();
            }
            let [old, new] = [old, new].map(|it| it.map(|it| it.statements()).unwrap_or_default());
            touched.extend(old.symmetric_difference(&new).map(|[import, ..]| *import));
        }
        touched
    }
}

pub fn read<'a>(repository: &'a Repository, runtime: Runtime) -> Result<Sides> {
    let format_of = |path: &Path| ManifestFormat::of(path).filter(|it| it.runtime() == runtime);
    let mut base = repository.read_base(|path| format_of(path).is_some())?;
    let changed = repository.changed.keys().filter_map(|path| Some((&**path, format_of(path)?)));
    let changed: Vec<_> = changed.collect();
    follow_moves(&mut base, changed.iter().map(|(path, _)| *path));
    let read = |&(path, format): &(&Path, _)| {
        read_changed(path, format, base.get(path), repository.absent.contains(path))
    };
    let readings: Vec<_> = changed.par_iter().map(read).collect();

    let mut sides = Sides::default();
    for (&(path, format), reading) in changed.iter().zip(readings) {
        let (old, new) = reading.unwrap_or_else(|cause| {
            sides.unreadable.extend(cause.map(|cause| (path.to_owned(), cause)));
            (Some(Manifest::default()), Some(Manifest::default()))
        });
        let entry = |it: Manifest| (path.to_owned(), File { format, manifest: it.into() });
        sides.old.extend(old.map(entry));
        sides.new.extend(new.map(entry));
    }
    let folder =
        |&(path, format): &(&'a Path, ManifestFormat)| format.project_of(path).or(path.parent());
    let folders: BTreeSet<_> = changed.iter().filter_map(folder).collect();
    if folders.is_empty() {
        return Ok(sides);
    }
    let above: BTreeSet<_> = folders.iter().flat_map(|folder| folder.ancestors()).collect();
    // A lockfile below a change only marks where another project starts, so it is not read.
    let bears_on = |path: &Path, format: ManifestFormat| {
        // These name other files, which may be anywhere.
        let refers = format == ManifestFormat::Requirements
            || ecosystem(runtime).is_none() && runtime != Runtime::Yaml;
        match format.project_of(path) {
            Some(project) if format.is_lock() => above.contains(project),
            Some(project) => {
                refers
                    || above.contains(project)
                    || project.ancestors().any(|it| folders.contains(it))
            }
            None => false,
        }
    };
    let unchanged = repository.files.par_iter().filter_map(|path| {
        let format = format_of(path).filter(|_| !repository.changed.contains_key(path))?;
        let read = || link(path).or_else(|| format.read(&fs::read(path).ok()?).ok());
        let manifest = bears_on(path, format).then(read).flatten();
        Some((path.clone(), File { format, manifest: manifest.unwrap_or_default().into() }))
    });
    let unchanged: Files = unchanged.collect();
    sides.old.extend(unchanged.clone());
    sides.new.extend(unchanged);
    read_included(&mut sides);
    super::link::link(&mut sides.old);
    super::link::link(&mut sides.new);
    sides.unreadable.retain(|(path, _)| !is_superseded(path, &sides.new));
    Ok(sides)
}

/// Reads the unchanged files that count only where they are included.
fn read_included(sides: &mut Sides) {
    let named = |path: &Path, manifest: &Manifest| -> Vec<_> {
        manifest.includes.iter().map(|it| join(path.parent().unwrap_or(path), it)).collect()
    };
    let all = sides.old.iter().chain(&sides.new);
    let mut pending: Vec<_> = all.flat_map(|(path, file)| named(path, &file.manifest)).collect();
    let mut seen = BTreeSet::new();
    while let Some(path) = pending.pop() {
        let (Some(old), Some(new)) = (sides.old.get_mut(&path), sides.new.get_mut(&path)) else {
            continue;
        };
        let is_unread =
            Arc::ptr_eq(&old.manifest, &new.manifest) && new.format.project_of(&path).is_none();
        if is_unread && seen.insert(path.clone()) {
            new.manifest =
                new.format.read(&fs::read(&path).unwrap_or_default()).unwrap_or_default().into();
            old.manifest = new.manifest.clone();
            pending.extend(named(&path, &new.manifest));
        }
    }
}

/// The file at the base and now. A broken one that has nothing to do with Pulumi, such as a
/// template, fails without being worth a mention.
fn read_changed(
    path: &Path,
    format: ManifestFormat,
    old: Option<&Vec<u8>>,
    is_absent: bool,
) -> std::result::Result<(Option<Manifest>, Option<Manifest>), Option<String>> {
    let link = link(path);
    let new = if link.is_some() { None } else { fs::read(path).ok() };
    let read = |bytes: Option<&Vec<u8>>| bytes.map(|bytes| format.read(bytes)).transpose();
    let is_blank = |bytes: &Vec<u8>| decode(bytes).trim().is_empty();
    let cause = match rayon::join(|| read(old), || read(new.as_ref())) {
        _ if is_absent => "the sparse checkout leaves the file out".into(),
        (Ok(Some(_)), Ok(_))
            if (format.is_lock() || format == ManifestFormat::GoMod)
                && new.as_ref().is_some_and(is_blank) =>
        {
            "it is empty".into()
        }
        (Ok(old), Ok(new)) => return Ok((old, new.or(link))),
        (_, Err(cause)) => cause,
        (Err(cause), _) => format!("at the base revision, {cause}"),
    };
    // Pulumi.yaml names its providers without that word.
    let had_pins = || {
        read(old)
            .is_ok_and(|it| it.is_some_and(|it| it.ranges.iter().any(|it| !it.text.is_empty())))
    };
    let has_pulumi = |bytes: &Vec<u8>| decode(bytes).to_ascii_lowercase().contains("pulumi");
    let matters = match format {
        ManifestFormat::PulumiYaml => had_pins(),
        _ => old.into_iter().chain(&new).any(has_pulumi),
    };
    Err(matters.then_some(cause))
}

/// A link is read as a file that includes its target, since only the target changes in git.
fn link(path: &Path) -> Option<Manifest> {
    let target = fs::read_link(path).ok()?.to_string_lossy().into_owned();
    Some(Manifest { includes: vec![target], ..Manifest::default() })
}

/// Bun can keep a lockfile in text beside its binary one.
fn is_superseded(path: &Path, files: &Files) -> bool {
    let has = |name| files.contains_key(&path.with_file_name(name));
    ManifestFormat::of(path) == Some(ManifestFormat::BunBinary)
        && (has("bun.lock") || has("yarn.lock"))
}

/// Files a deleted manifest under the added path that ends most like it. git's own rename
/// detection misses unstaged moves, and short files in which the one pin changed.
fn follow_moves<'a>(
    base: &mut BTreeMap<&'a Path, Vec<u8>>,
    changed: impl Iterator<Item = &'a Path>,
) {
    let (deleted, added): (Vec<_>, Vec<_>) = changed
        .filter(|path| base.contains_key(path) != path.exists())
        .partition(|path| base.contains_key(path));
    let mut by_ending: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for &to in &added {
        endings(to).for_each(|ending| by_ending.entry(ending).or_default().push(to));
    }
    for from in deleted {
        if let Some([to]) = endings(from).find_map(|it| by_ending.get(it)).map(|it| &it[..])
            && !base.contains_key(to)
        {
            let bytes = base.remove(from).unwrap_or_default();
            base.insert(to, bytes);
        }
    }
}

/// `a/b/c`, then `b/c`, then `c`.
fn endings(path: &Path) -> impl Iterator<Item = &Path> {
    let mut rest = path.components();
    std::iter::from_fn(move || {
        let ending = rest.as_path();
        rest.next().map(|_| ending)
    })
}

/// A file, and then those that it includes.
pub fn with_includes<'a>(path: &Path, files: &'a Files) -> Vec<(&'a Path, &'a Manifest)> {
    let mut found: Vec<(&Path, &Manifest)> = Vec::new();
    let mut pending = VecDeque::from([path.to_owned()]);
    while let Some(path) = pending.pop_front() {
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

/// Joins without the disk, which no longer has the base's folders.
pub fn join(folder: &Path, relative: &str) -> PathBuf {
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
