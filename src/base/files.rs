//! Choosing the manifests that a change can bear on, and reading them on both sides of it.

use std::collections::BTreeMap;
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

pub fn read(repository: &Repository, ecosystem: Ecosystem) -> Result<Sides> {
    let format_of = |path: &Path| Format::of(path).filter(|it| it.ecosystem() == ecosystem);
    let mut base = repository.read_base(|path| format_of(path).is_some())?;
    let changed = repository.changed.keys().filter_map(|path| Some((&**path, format_of(path)?)));
    let changed: Vec<_> = changed.collect();
    follow_moves(&mut base, changed.iter().map(|(path, _)| *path));
    let readings = changed.par_iter().map(|&(path, format)| {
        let current = fs::read(path).ok().filter(|_| !path.is_symlink());
        let read = |bytes: Option<&Vec<u8>>| bytes.map(|it| read_changed(format, it)).transpose();
        let (old, new) = rayon::join(|| read(base.get(path)), || read(current.as_ref()));
        let old = old.map_err(|cause| format!("at the base revision, {cause}"));
        (path, format, new.and_then(|new| Ok((old?, new))))
    });

    let mut sides = Sides::default();
    for (path, format, reading) in readings.collect::<Vec<_>>() {
        let (old, new) = reading.unwrap_or_else(|cause| {
            let reason = format!("The pinned versions cannot be read: {cause}.");
            sides.unreadable.push(Skipped { path: path.to_owned(), reason });
            (Some(Manifest::default()), Some(Manifest::default()))
        });
        let entry = |it: Manifest| (path.to_owned(), File { format, manifest: it.into() });
        sides.old.extend(old.map(entry));
        sides.new.extend(new.or_else(|| link(path)).map(entry));
    }
    if !changed.is_empty() {
        let folders: Vec<_> = changed.iter().filter_map(|(path, _)| path.parent()).collect();
        let unchanged = repository.files.par_iter().filter_map(|path| {
            let format = format_of(path).filter(|_| !repository.changed.contains_key(path))?;
            let manifest = bears_on(&folders, path, format).then(|| read_unchanged(path, format));
            Some((
                path.clone(),
                File { format, manifest: manifest.flatten().unwrap_or_default().into() },
            ))
        });
        let unchanged: Files = unchanged.collect();
        sides.old.extend(unchanged.clone());
        sides.new.extend(unchanged);
    }
    sides.unreadable.retain(|file| !is_superseded(&file.path, &sides.old));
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

/// A broken file that has nothing to do with Pulumi, such as a template, is not our concern.
fn read_changed(format: Format, bytes: &[u8]) -> std::result::Result<Manifest, String> {
    let mentions_pulumi = || decode(bytes).to_ascii_lowercase().contains("pulumi");
    format.read(bytes).or_else(|why| if mentions_pulumi() { Err(why) } else { Ok(<_>::default()) })
}

fn read_unchanged(path: &Path, format: Format) -> Option<Manifest> {
    link(path).or_else(|| format.read(&fs::read(path).ok()?).ok())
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
