//! Choosing the manifests that a change can bear on, and reading them on both sides of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::git::Repository;
use super::manifest::{Format, Manifest, decode};
use crate::api::Ecosystem;
use crate::error::Result;
use crate::report::Skipped;

/// One ecosystem's manifests at the base and in the work tree.
#[derive(Default)]
pub struct Sides {
    pub old: Files,
    pub new: Files,
    /// Changed files that mention Pulumi and cannot be read.
    pub unreadable: Vec<Skipped>,
}

pub type Files = BTreeMap<PathBuf, File>;

#[derive(Clone)]
pub struct File {
    pub format: Format,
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

pub fn read(repository: &Repository, ecosystem: Ecosystem) -> Result<Sides> {
    let format_of = |path: &Path| Format::of(path).filter(|it| it.ecosystem() == ecosystem);
    let mut base = repository.read_base(|path| format_of(path).is_some())?;
    let changed = repository.changed.keys().filter_map(|path| Some((&**path, format_of(path)?)));
    let changed: Vec<_> = changed.collect();
    follow_moves(&mut base, changed.iter().map(|(path, _)| *path));
    let read = |&(path, format): &(&Path, _)| read_changed(path, format, base.get(path));
    let readings: Vec<_> = changed.par_iter().map(read).collect();

    let mut sides = Sides::default();
    for (&(path, format), reading) in changed.iter().zip(readings) {
        let (old, new) = reading.unwrap_or_else(|skipped| {
            sides.unreadable.extend(skipped);
            (Some(Manifest::default()), Some(Manifest::default()))
        });
        let entry = |it: Manifest| (path.to_owned(), File { format, manifest: it.into() });
        sides.old.extend(old.map(entry));
        sides.new.extend(new.map(entry));
    }
    let folders: Vec<_> = changed.iter().filter_map(|(path, _)| path.parent()).collect();
    if folders.is_empty() {
        return Ok(sides);
    }
    let unchanged = repository.files.par_iter().filter_map(|path| {
        let format = format_of(path).filter(|_| !repository.changed.contains_key(path))?;
        let read = || link(path).or_else(|| format.read(&fs::read(path).ok()?).ok());
        let manifest = bears_on(&folders, path, format).then(read).flatten();
        Some((path.clone(), File { format, manifest: manifest.unwrap_or_default().into() }))
    });
    let unchanged: Files = unchanged.collect();
    sides.old.extend(unchanged.clone());
    sides.new.extend(unchanged);
    sides.unreadable.retain(|file| !is_superseded(&file.path, &sides.new));
    Ok(sides)
}

/// The folder of the project that a file speaks for. `None` for a text file that counts only
/// where it is included.
pub fn project_of(path: &Path, format: Format) -> Option<&Path> {
    let folder = path.parent()?;
    let name = path.file_name()?.to_str()?;
    match format {
        Format::Requirements if folder.ends_with("requirements") => folder.parent(),
        Format::Requirements if !name.contains("requirements") && !name.contains("constraints") => {
            None
        }
        _ => Some(folder),
    }
}

/// A lockfile below a change only marks where another project starts, so it is not read.
fn bears_on(changed_folders: &[&Path], path: &Path, format: Format) -> bool {
    let Some(project) = project_of(path, format) else { return false };
    format == Format::Requirements
        || changed_folders.iter().any(|changed| {
            changed.starts_with(project) || !format.is_lock() && project.starts_with(changed)
        })
}

/// The file at the base and now. A broken one that has nothing to do with Pulumi, such as a
/// template, fails without being worth a mention.
fn read_changed(
    path: &Path,
    format: Format,
    old: Option<&Vec<u8>>,
) -> std::result::Result<(Option<Manifest>, Option<Manifest>), Option<Skipped>> {
    let link = link(path);
    let new = if link.is_some() { None } else { fs::read(path).ok() };
    let read = |bytes: Option<&Vec<u8>>| bytes.map(|bytes| format.read(bytes)).transpose();
    let is_blank = |bytes: &Vec<u8>| decode(bytes).trim().is_empty();
    let cause = match rayon::join(|| read(old), || read(new.as_ref())) {
        (Ok(Some(_)), Ok(_)) if format.is_lock() && new.as_ref().is_some_and(is_blank) => {
            "it is empty".into()
        }
        (Ok(old), Ok(new)) => return Ok((old, new.or(link))),
        (_, Err(cause)) => cause,
        (Err(cause), _) => format!("at the base revision, {cause}"),
    };
    let has_pulumi = |bytes: &Vec<u8>| decode(bytes).to_ascii_lowercase().contains("pulumi");
    let reason = format!("The pinned versions cannot be read: {cause}.");
    let skipped = Skipped { path: path.to_owned(), reason };
    Err(old.into_iter().chain(&new).any(has_pulumi).then_some(skipped))
}

/// A link is read as a file that includes its target, since only the target changes in git.
fn link(path: &Path) -> Option<Manifest> {
    let target = fs::read_link(path).ok()?.to_string_lossy().into_owned();
    Some(Manifest { includes: vec![target], ..Manifest::default() })
}

/// Bun can keep a lockfile in text beside its binary one.
fn is_superseded(path: &Path, files: &Files) -> bool {
    let has = |name| files.contains_key(&path.with_file_name(name));
    Format::of(path) == Some(Format::BunBinary) && (has("bun.lock") || has("yarn.lock"))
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
    let likeness =
        |a: &Path, b: &Path| a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    for from in deleted {
        let best = added.iter().map(|to| likeness(from, to)).max().filter(|&best| best > 0);
        let targets: Vec<_> = added.iter().filter(|to| Some(likeness(from, to)) == best).collect();
        if let [to] = targets[..]
            && !base.contains_key(to)
        {
            let bytes = base.remove(from).unwrap_or_default();
            base.insert(to, bytes);
        }
    }
}
