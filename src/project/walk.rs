//! Listing one folder of one repository: all that git tracks, and what it would add. Links and
//! inner repositories are noted, not entered.

use std::ffi::OsStr;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::read::PROJECT_FILES;
use super::tracked::{self, Tracked, TrackedKind};
use super::tree::{Aside, holds, sort};
use crate::error::Result;
use crate::report::Skipped;

/// Folders of installed packages and of version control.
const INSTALLED: [&str; 7] =
    ["node_modules", "site-packages", "__pycache__", ".git", ".hg", ".svn", ".yarn"];
/// Once ignored, these are taken for build output without a look inside.
const OUTPUT: [&str; 8] = ["bin", "build", "coverage", "dist", "obj", "out", "target", "vendor"];
/// How far to look into any other ignored folder of a Pulumi project, for code that it imports.
const IGNORED_DEPTH: usize = 4;

#[derive(Default)]
pub struct FolderListing {
    pub files: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    pub repositories: Vec<PathBuf>,
    pub aside: Vec<(PathBuf, Aside)>,
    pub skipped: Vec<Skipped>,
    pub lacks_git: bool,
}

/// `None` if it holds more than `limit` entries.
pub fn list(folder: &Path, limit: usize) -> Result<Option<FolderListing>> {
    let repository = repository_of(folder);
    let walk = |obeys_rules| {
        let walker =
            Walker { obeys_rules, in_repository: repository.is_some(), limit, ..Walker::default() };
        let listing = walker.visit(folder, Place::at(folder, repository));
        (walker.entries.into_inner() <= limit).then_some(listing)
    };
    let Some(repository) = repository else { return Ok(walk(true)) };
    let (tracked, listing) = rayon::join(|| tracked::list(folder, repository), || walk(true));
    let Some(tracked) = tracked? else {
        return Ok(walk(false).map(|listing| FolderListing { lacks_git: true, ..listing }));
    };
    Ok(listing.map(|listing| listing.with_tracked(tracked, folder)))
}

pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

pub fn is_installed(path: &Path) -> bool {
    path.iter().any(|name| is_one_of(name, &INSTALLED))
}

impl FolderListing {
    pub fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        self.links.extend(other.links);
        self.repositories.extend(other.repositories);
        self.aside.extend(other.aside);
        self.skipped.extend(other.skipped);
        self.lacks_git |= other.lacks_git;
    }

    fn with_tracked(mut self, tracked: Vec<Tracked>, folder: &Path) -> Self {
        sort(&mut self.files);
        let mut hidden = Vec::new();
        for Tracked { path, kind } in tracked {
            if holds(&self.files, &path) || path.strip_prefix(folder).is_ok_and(is_installed) {
                continue;
            }
            match (kind, path.symlink_metadata()) {
                (_, Ok(found)) if found.is_symlink() => self.links.push(path),
                (TrackedKind::Submodule, _) if path.join(".git").exists() => {
                    self.repositories.push(path)
                }
                (TrackedKind::Submodule, _) => self.aside.push((path, Aside::EmptySubmodule)),
                (TrackedKind::Sparse(blob), Err(_)) => self.aside.push((path, Aside::Sparse(blob))),
                // A folder on the way may have become a link.
                (_, Ok(found)) if found.is_file() => {
                    hidden.extend(path.canonicalize().ok().filter(|real| *real == path));
                }
                _ => {}
            }
        }
        sort(&mut hidden);
        self.aside.retain(|(path, _)| !holds(&hidden, path));
        self.files.extend(hidden);
        sort(&mut self.links);
        sort(&mut self.repositories);
        self
    }
}

#[derive(Default)]
struct Walker {
    /// Without git to say what is tracked, ignore rules are believed only of `OUTPUT`.
    obeys_rules: bool,
    in_repository: bool,
    limit: usize,
    entries: AtomicUsize,
}

/// What the folders above say of one folder.
#[derive(Clone, Default)]
struct Place {
    /// The outermost first.
    rules: Vec<Arc<Gitignore>>,
    depth: usize,
    in_project: bool,
    /// The ignored folder that it is or lies in, and that one's depth.
    ignored: Option<(PathBuf, usize)>,
}

impl Place {
    /// Only the repository's own rules count: none above it, and none of the user's.
    fn at(folder: &Path, repository: Option<&Path>) -> Self {
        let is_project = |above: &Path| PROJECT_FILES.iter().any(|name| above.join(name).exists());
        let mut place = Self { in_project: folder.ancestors().any(is_project), ..Self::default() };
        let Some(repository) = repository else { return place };
        place.add_rules(repository, ".git/info/exclude");
        let inside = folder.ancestors().take_while(|above| above.starts_with(repository));
        for step in inside.collect::<Vec<_>>().windows(2).rev() {
            place.add_rules(step[1], ".gitignore");
            // A folder that was asked for counts even if it is ignored.
            if place.ignores(step[0], true) {
                place.rules.clear();
            }
        }
        place
    }

    fn add_rules(&mut self, folder: &Path, name: &str) {
        let mut builder = GitignoreBuilder::new(folder);
        // A missing file or a bad line hides nothing, as in git.
        builder.add(folder.join(name));
        self.rules.extend(builder.build().ok().filter(|rules| !rules.is_empty()).map(Arc::new));
    }

    fn ignores(&self, path: &Path, is_dir: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(path, is_dir));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

impl Walker {
    fn visit(&self, folder: &Path, mut place: Place) -> FolderListing {
        let mut listing = FolderListing::default();
        let entries = match entries(folder) {
            Ok(entries) => entries,
            Err(_) if place.ignored.is_some() => return listing,
            Err(cause) => {
                let reason = format!("The folder cannot be listed: {cause}.");
                listing.skipped.push(Skipped { path: folder.to_owned(), reason });
                return listing;
            }
        };
        if self.entries.fetch_add(entries.len(), Ordering::Relaxed) > self.limit {
            return listing;
        }
        let has = |wanted: &str| entries.iter().any(|(path, _)| name(path) == wanted);
        let is_project = PROJECT_FILES.iter().any(|file| has(file));
        if place.ignored.is_some() && (is_project || has(".git")) {
            return listing;
        }
        if place.depth > 0 && has(".git") {
            if self.in_repository && is_worktree(folder) {
                listing.aside.push((folder.to_owned(), Aside::Worktree));
            } else {
                listing.repositories.push(folder.to_owned());
            }
            return listing;
        }
        // `python -m venv .` makes a project its own environment.
        let is_environment = has("pyvenv.cfg");
        if is_environment && place.depth > 0 && !is_project {
            return listing;
        }
        // The .gitignore that venv writes is `*`.
        if has(".gitignore") && !is_environment {
            place.add_rules(folder, ".gitignore");
        }
        place.in_project |= is_project;

        let mut folders = Vec::new();
        for (path, kind) in entries {
            if is_one_of(name(&path), &INSTALLED) {
                continue;
            }
            let is_output = kind.is_dir() && is_one_of(name(&path), &OUTPUT);
            let is_ignored = place.ignored.is_some()
                || (self.obeys_rules || is_output) && place.ignores(&path, kind.is_dir());
            if kind.is_dir() {
                let mut inner = Place { depth: place.depth + 1, ..place.clone() };
                if is_ignored {
                    let (_, depth) = inner.ignored.get_or_insert((path.clone(), inner.depth));
                    let is_hidden = name(&path).as_encoded_bytes().starts_with(b".");
                    let is_near = place.in_project && inner.depth < *depth + IGNORED_DEPTH;
                    if is_output || is_hidden || !is_near {
                        continue;
                    }
                }
                folders.push((path, inner));
            } else if kind.is_symlink() {
                // Bazel and Nix leave ignored links to their output.
                if !is_ignored || place.in_project && is_stack_file(&path) {
                    listing.links.push(path);
                }
            } else if kind.is_file() && (!is_ignored || place.in_project && is_stack_file(&path)) {
                listing.files.push(path);
            } else if kind.is_file() && place.in_project {
                let top = place.ignored.as_ref().map_or(&path, |(top, _)| top).clone();
                listing.aside.push((path, Aside::Ignored { top }));
            }
        }
        let below = folders.into_par_iter().map(|(path, place)| self.visit(&path, place));
        for inner in below.collect::<Vec<_>>() {
            listing.absorb(inner);
        }
        listing
    }
}

fn entries(folder: &Path) -> io::Result<Vec<(PathBuf, FileType)>> {
    let described = |entry: fs::DirEntry| Ok((entry.path(), entry.file_type()?));
    fs::read_dir(folder)?.map(|entry| described(entry?)).collect()
}

/// Its `.git` is a file that points to a folder with a `commondir`. A submodule's has none.
fn is_worktree(folder: &Path) -> bool {
    let pointer = fs::read_to_string(folder.join(".git")).unwrap_or_default();
    pointer.trim().strip_prefix("gitdir: ").is_some_and(|data| {
        // Once the repository has moved, only the form of the path is left to go by.
        let data = folder.join(data);
        data.join("commondir").exists() || data.parent().is_some_and(|it| name(it) == "worktrees")
    })
}

/// Pulumi reads `Pulumi.dev.yaml` whether or not git does.
fn is_stack_file(path: &Path) -> bool {
    name(path).as_encoded_bytes().starts_with(b"Pulumi.")
        && path.extension().is_some_and(|found| is_one_of(found, &["yaml", "yml", "json"]))
}

fn name(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

fn is_one_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}
