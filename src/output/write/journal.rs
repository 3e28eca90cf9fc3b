//! The journal that lets the next `apply` finish, or undo, one that was killed.
//!
//! Its first line lists the files, and its second gives the command. Their new text is then staged
//! beside them, `READY` is appended, and each staged file is renamed over its target. Without
//! `READY` no target has changed; with it, a target was written exactly if its staged file is gone.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::hash::BuildHasher;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::attributes;
use super::obstacles::HardLink;
use crate::error::{Error, Result};
use crate::output::count;
use crate::report::Rewrite;

const NAME: &str = ".sdkshift-journal";
const READY: &str = "\nready\n";
const NOTHING_WRITTEN: &str = "No file was changed.";
const MOST_NAMES: usize = 100;
/// Far more than there are cores: they wait for the disk, which serves many syncs in one flush.
const WRITERS: usize = 32;

/// A journal whose files are all staged. It is locked for as long as its run lives.
pub struct Journal {
    path: PathBuf,
    file: File,
    targets: Vec<Target>,
}

struct Target {
    path: PathBuf,
    /// A hash of the bytes that the edits were made for.
    expected: u64,
}

/// The journal of an `apply` on these paths that has written some of its files, and not all.
pub fn interrupted(roots: &[PathBuf]) -> Option<PathBuf> {
    let path = find(roots)?;
    let text = fs::read_to_string(&path).unwrap_or_default();
    (text.ends_with(READY) && targets(&path, &text).iter().any(Target::is_written)).then_some(path)
}

fn find(roots: &[PathBuf]) -> Option<PathBuf> {
    roots.iter().map(|root| folder(root).join(NAME)).find(|journal| journal.is_file())
}

fn targets(journal: &Path, text: &str) -> Vec<Target> {
    // A list that was cut short was never acted on.
    let listed: Vec<(OsString, u64)> =
        serde_json::from_str(text.lines().next().unwrap_or("")).unwrap_or_default();
    // A target that has been deleted since may still have a staged file to remove.
    let target = |(name, expected): (OsString, u64)| {
        let path = folder(journal).join(name);
        Some(Target { path: path.parent()?.canonicalize().ok()?.join(path.file_name()?), expected })
    };
    listed.into_iter().filter_map(target).collect()
}

/// Completes an unfinished `apply` and says what that did, or drops one of which nothing is left.
pub fn resume(roots: &[PathBuf], command: &str) -> Result<Option<String>> {
    let Some(path) = find(roots) else { return Ok(None) };
    let failed =
        |cause| Error::at(&path, cause, "Let any other `sdkshift apply` end, then run again.");
    let mut file = File::options().read(true).write(true).open(&path).map_err(failed)?;
    file.try_lock().map_err(|cause| failed(cause.into()))?;
    let mut text = String::new();
    file.read_to_string(&mut text).map_err(failed)?;
    let targets = targets(&path, &text);
    let is_outside = |target: &&Target| !roots.iter().any(|root| target.path.starts_with(root));
    if let Some(outside) = targets.iter().find(is_outside) {
        let cause = format!("an interrupted `apply` also covered {}", outside.path.display());
        return Err(Error::at(&path, cause, "Run `sdkshift apply` with the same paths as then."));
    }
    let journal = Journal { path, file, targets };
    if !text.ends_with(READY) || !journal.targets.iter().any(Target::is_written) {
        journal.discard();
        return Ok(None);
    }
    let then: String = serde_json::from_str(text.lines().nth(1).unwrap_or("")).unwrap_or_default();
    let is_restored = |target: &Target| !target.staged().exists() && target.is_unchanged();
    let restored = journal.targets.iter().any(is_restored);
    if restored || then != command {
        let cause = format!("an interrupted `apply` wrote {}", journal.names(Target::is_written));
        let undo = "restore those files, as with `git restore`, and run again";
        let remedy = match restored || then.is_empty() {
            true => format!("It cannot be finished, so {undo}."),
            false => format!("Finish it with `{then}`, or {undo}."),
        };
        return Err(Error::at(&journal.path, cause, remedy));
    }
    let written = journal.names(|target| !target.staged().exists() || target.is_unchanged());
    journal.commit()?;
    Ok(Some(format!("Finished an interrupted `apply`, which wrote {written}.")))
}

impl Journal {
    /// Writes the new text beside every target. Changes none of them.
    pub fn stage(rewrites: &[Rewrite], roots: &[PathBuf], command: &str) -> Result<Self> {
        let path = folder(&roots[0]).join(NAME);
        let target = |file: &Rewrite| Target {
            path: file.before.path.clone(),
            expected: FxBuildHasher.hash_one(&file.before.bytes),
        };
        let targets: Vec<Target> = rewrites.iter().map(target).collect();
        if let Some(stale) = targets.iter().map(Target::staged).find(|staged| staged.exists()) {
            let remedy =
                "Run that `sdkshift apply` again, with the same paths, or delete this file.";
            return Err(Error::at(&stale, "left by an `apply` that did not finish", remedy));
        }
        let file = File::create_new(&path).map_err(|cause| unwritten(&path, &cause))?;
        let mut journal = Self { path, file, targets };
        match journal.fill(rewrites, command) {
            Ok(()) => Ok(journal),
            Err(error) => {
                journal.discard();
                Err(error)
            }
        }
    }

    fn fill(&mut self, rewrites: &[Rewrite], command: &str) -> Result<()> {
        let failed = |cause| unwritten(&self.path, &cause);
        let entry = |target: &Target| (self.relative(target).into_os_string(), target.expected);
        let listed: Vec<(OsString, u64)> = self.targets.iter().map(entry).collect();
        // Where the file system has no locks, only the guard against a concurrent run is lost.
        let _ = self.file.try_lock();
        let list = serde_json::to_vec(&listed).map_err(|cause| failed(cause.into()))?;
        let command = serde_json::Value::from(command).to_string();
        self.file.write_all(&[&list, command.as_bytes()].join(&b'\n')).map_err(failed)?;
        stage_all(&self.targets, rewrites)?;
        if let Some(changed) = self.targets.par_iter().find_first(|target| !target.is_unchanged()) {
            let remedy = format!("{NOTHING_WRITTEN} Run the command again.");
            return Err(Error::at(&changed.path, "changed while sdkshift was running", remedy));
        }
        self.file.write_all(READY.as_bytes()).and_then(|()| self.file.sync_all()).map_err(failed)
    }

    /// Renames each staged file over its target, unless someone else has changed the target.
    pub fn commit(self) -> Result<()> {
        let pending: Vec<_> = self.targets.iter().filter(|it| it.staged().exists()).collect();
        let renamed = on_disk(&pending, |&target| match target.is_unchanged() {
            true => fs::rename(target.staged(), &target.path).map_err(|cause| (target, cause)),
            false => Ok(()),
        });
        if let Err((target, cause)) = renamed {
            let remedy = format!("{} Remove the cause and run `apply` again.", self.progress());
            return Err(Error::at(&target.path, cause, remedy));
        }
        let error = pending.iter().find(|target| target.staged().exists()).map(|first| {
            let left = self.names(|target| target.staged().exists());
            let remedy = format!("{} Left as found: {left}. Run `apply` again.", self.progress());
            Error::at(&first.path, "changed by someone else before it could be replaced", remedy)
        });
        self.discard();
        error.map_or(Ok(()), Err)
    }

    /// Removes what is still staged, and the journal last.
    fn discard(self) {
        for path in self.targets.iter().map(Target::staged).chain([self.path]) {
            // Most are gone already, and the next run reports any that cannot be removed.
            let _ = fs::remove_file(path);
        }
    }

    fn progress(&self) -> String {
        format!("Written: {}.", self.names(|target| !target.staged().exists()))
    }

    fn names(&self, wanted: impl Fn(&Target) -> bool) -> String {
        let targets = self.targets.iter().filter(|target| wanted(target));
        let names: Vec<_> =
            targets.map(|target| self.relative(target).display().to_string()).collect();
        let total = count(names.len(), "file");
        match names.len() {
            0 => total,
            1..=MOST_NAMES => format!("{total} ({})", names.join(", ")),
            _ => format!("{total} ({} and more)", names[..MOST_NAMES].join(", ")),
        }
    }

    /// Relative to the journal, which so survives a move of the project.
    fn relative(&self, target: &Target) -> PathBuf {
        let mut up = PathBuf::new();
        for folder in self.path.ancestors().skip(1) {
            if let Ok(below) = target.path.strip_prefix(folder) {
                return up.join(below);
            }
            up.push(Component::ParentDir);
        }
        target.path.clone()
    }
}

impl Target {
    /// Named by a hash, since the target's own name may be as long as names can be.
    fn staged(&self) -> PathBuf {
        let name = FxBuildHasher.hash_one(self.path.file_name());
        self.path.with_file_name(format!(".sdkshift-{name:016x}.tmp"))
    }

    /// It was replaced, and has not been restored.
    fn is_written(&self) -> bool {
        !self.staged().exists() && !self.is_unchanged()
    }

    fn is_unchanged(&self) -> bool {
        fs::read(&self.path).is_ok_and(|bytes| FxBuildHasher.hash_one(bytes) == self.expected)
    }
}

/// The names of a hard-linked file get one staged file, linked likewise.
fn stage_all(targets: &[Target], rewrites: &[Rewrite]) -> Result<()> {
    let mut first_names: BTreeMap<HardLink, &Target> = BTreeMap::new();
    let (mut copies, mut links) = (Vec::new(), Vec::new());
    for (target, rewrite) in targets.iter().zip(rewrites) {
        let metadata =
            fs::metadata(&target.path).map_err(|cause| unwritten(&target.path, &cause))?;
        let first = HardLink::of(&metadata).map(|link| *first_names.entry(link).or_insert(target));
        match first.filter(|first| first.path != target.path) {
            Some(first) => links.push((first, target)),
            None => copies.push((target, &rewrite.after.bytes, metadata)),
        }
    }
    on_disk(&copies, |(target, bytes, metadata)| {
        stage_one(target, bytes, metadata).map_err(|cause| unwritten(&target.path, &cause))
    })?;
    links.iter().try_for_each(|(first, other)| {
        fs::hard_link(first.staged(), other.staged())
            .map_err(|cause| unwritten(&other.path, &cause))
    })
}

/// Runs steps that mostly wait for the disk, until one fails.
fn on_disk<T: Sync, E: Send>(
    items: &[T],
    step: impl Fn(&T) -> std::result::Result<(), E> + Sync,
) -> std::result::Result<(), E> {
    let run = || items.par_iter().try_for_each(&step);
    match ThreadPoolBuilder::new().num_threads(items.len().clamp(1, WRITERS)).build() {
        Ok(writers) => writers.install(run),
        Err(_) => run(),
    }
}

fn stage_one(target: &Target, bytes: &[u8], original: &Metadata) -> io::Result<()> {
    let mut file = File::create_new(target.staged())?;
    attributes::copy(&target.path, original, &file)?;
    file.write_all(bytes)?;
    // Some file systems report a full disk only here.
    file.sync_data()
}

fn unwritten(path: &Path, cause: &io::Error) -> Error {
    let remedy = match cause.kind() {
        ErrorKind::AlreadyExists => "Let the other `sdkshift apply` end",
        ErrorKind::NotFound => "Stop whatever removed it",
        _ => "Free some space or make its folder writable",
    };
    let remedy = format!("{NOTHING_WRITTEN} {remedy}, then run the command again.");
    Error::at(path, format!("cannot be written: {cause}"), remedy)
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|_| path.is_file()).unwrap_or(path)
}
