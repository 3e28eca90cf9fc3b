//! The files of a run, with what was set aside on the way to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::read::PROJECT_FILES;
use super::walk::{self, FolderListing, is_installed, repository_of};
use super::{Blob, Exclusions, Scope, read};
use crate::error::{Error, Result};
use crate::report::Skipped;
use crate::text::SourceFile;

/// A link may lead to a whole disk.
const MOST_LINKED_ENTRIES: usize = 20_000;

/// All paths are absolute, with links resolved.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    pub roots: Vec<PathBuf>,
    /// Sorted.
    pub files: Vec<PathBuf>,
    /// Folders that could not be listed.
    pub skipped: Vec<Skipped>,
    /// Files and folders that are not among `files`, and why.
    pub aside: Vec<(PathBuf, Aside)>,
    /// Git is not installed, so it is not known what it tracks.
    pub lacks_git: bool,
    /// Each symbolic link, and its target.
    pub links: BTreeMap<PathBuf, PathBuf>,
    fences: Vec<(PathBuf, Fence)>,
    /// Those of `files` that are not on disk under that name, and the file that each stands for.
    stand_ins: BTreeMap<PathBuf, (Arc<SourceFile>, PathBuf)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Aside {
    Excluded,
    /// An untracked file in a Pulumi project. `top` is the ignored folder above it, or itself.
    Ignored {
        top: PathBuf,
    },
    /// Another branch's checkout.
    Worktree,
    /// A tracked file that is not checked out.
    Sparse(Blob),
    EmptySubmodule,
    /// A link to a folder that is too large to list.
    LargeLink,
}

/// Why files are analysed and yet not written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fence {
    Linked,
    OtherRepository,
    Ignored,
}

impl Tree {
    pub fn walk(paths: &[PathBuf]) -> Result<Self> {
        let mut tree = Self { roots: resolve(paths)?, ..Self::default() };
        let mut links = Vec::new();
        for root in tree.roots.clone() {
            tree.add(&root, usize::MAX, &mut links)?;
        }
        while let Some(link) = links.pop() {
            let Ok(target) = link.canonicalize() else { continue };
            let linked = tree.fences.iter().filter(|(_, fence)| *fence == Fence::Linked);
            let mut listed = tree.roots.iter().chain(linked.map(|(folder, _)| folder));
            let is_new = !listed.any(|folder| target.starts_with(folder));
            if link.starts_with(&target) || is_new && is_installed(&target) {
                continue;
            }
            if is_new {
                if !tree.add(&target, MOST_LINKED_ENTRIES, &mut links)? {
                    tree.aside.push((link, Aside::LargeLink));
                    continue;
                }
                tree.fences.push((target.clone(), Fence::Linked));
            }
            tree.links.insert(link, target);
        }
        sort(&mut tree.files);
        // One path may lie in what another sets aside.
        tree.aside.retain(|(path, _)| !holds(&tree.files, path) && !tree.roots.contains(path));
        Ok(tree)
    }

    /// Lists a file or folder, and the repositories in it. False if it is past the limit.
    fn add(&mut self, path: &Path, limit: usize, links: &mut Vec<PathBuf>) -> Result<bool> {
        if !path.is_dir() {
            self.files.extend(path.is_file().then(|| path.to_owned()));
            return Ok(true);
        }
        let Some(listing) = walk::list(path, limit)? else { return Ok(false) };
        let FolderListing { files, links: mut found, repositories, aside, skipped, lacks_git } =
            listing;
        self.files.extend(files);
        self.aside.extend(aside);
        self.skipped.extend(skipped);
        self.lacks_git |= lacks_git;
        sort(&mut found);
        links.extend(found);
        for repository in repositories {
            // A plain folder of repositories stands for all of them.
            if repository_of(path).is_some() {
                self.fences.push((repository.clone(), Fence::OtherRepository));
            }
            if !self.add(&repository, limit, links)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The same tree, with the excluded files set aside.
    pub fn without(&self, exclusions: &Exclusions) -> Self {
        let is_excluded = |path: &Path| {
            let real = self.stood_for(path).unwrap_or(path);
            let is_own = self.roots.iter().any(|root| real.starts_with(root));
            exclusions.covers(real)
                || !is_own && self.aliases(real).any(|it| exclusions.covers(&it))
        };
        let mut tree = self.clone();
        tree.skipped.retain(|folder| !is_excluded(&folder.path));
        for (_, aside) in tree.aside.iter_mut().filter(|(path, _)| is_excluded(path)) {
            *aside = Aside::Excluded;
        }
        let excluded = tree.files.extract_if(.., |path| is_excluded(path));
        tree.aside.extend(excluded.map(|path| (path, Aside::Excluded)));
        tree
    }

    /// The tree around this one, if that is larger: the repositories, or else the Pulumi projects,
    /// that its roots are in. Code there may import these files, or be imported by them.
    pub fn surroundings(&self) -> Result<Option<Self>> {
        let home = std::env::home_dir();
        let enclosing = |root: &PathBuf| {
            let above = || root.ancestors().take_while(|&folder| Some(folder) != home.as_deref());
            let repository = above().find(|folder| folder.join(".git").exists());
            let project = || {
                above().find(|folder| PROJECT_FILES.iter().any(|name| folder.join(name).exists()))
            };
            repository
                .or_else(project)
                .filter(|folder| !self.roots.iter().any(|root| root == folder))
                .map(Path::to_owned)
        };
        let mut wider: Vec<PathBuf> = self.roots.iter().filter_map(enclosing).collect();
        if wider.is_empty() {
            return Ok(None);
        }
        wider.sort_unstable();
        wider.dedup();
        let mut tree = Self::walk(&wider)?;
        // A path that was asked for counts even if it is ignored.
        tree.files.extend(self.files.iter().cloned());
        tree.files.retain(|path| self.stand_ins.values().all(|(_, real)| real != path));
        tree.links.extend(self.links.clone());
        tree.stand_ins = self.stand_ins.clone();
        sort(&mut tree.files);
        Ok(Some(tree))
    }

    /// Whether a folder is a Pulumi project.
    pub fn is_program(&self, folder: &Path) -> bool {
        PROJECT_FILES.iter().any(|name| self.holds(&folder.join(name)))
    }

    pub fn holds(&self, file: &Path) -> bool {
        holds(&self.files, file)
    }

    /// Whether a file is in a scope, or is linked into it.
    pub fn is_in(&self, scope: &Scope, file: &Path) -> bool {
        scope.contains(file) || self.aliases(file).any(|alias| scope.contains(&alias))
    }

    /// What a path in a real folder leads to.
    pub fn follow(&self, path: PathBuf) -> PathBuf {
        self.links.get(&path).cloned().unwrap_or(path)
    }

    /// The other paths by which links lead to a file.
    fn aliases(&self, file: &Path) -> impl Iterator<Item = PathBuf> {
        self.links.iter().filter_map(move |(link, target)| {
            Some(link.iter().chain(file.strip_prefix(target).ok()?).collect())
        })
    }

    /// The file or folder that keeps a file from being written. Naming it on the command line lifts that.
    pub fn fence(&self, file: &Path) -> Option<&(PathBuf, Fence)> {
        let is_named = |folder: &Path| {
            self.roots.iter().any(|root| root.starts_with(folder) && file.starts_with(root))
        };
        self.fences.iter().find(|(folder, _)| file.starts_with(folder) && !is_named(folder))
    }

    /// Takes in an ignored file, to be analysed only.
    pub fn admit_ignored(&mut self, file: &Path) {
        self.aside.retain(|(path, _)| path != file);
        self.fences.push((file.to_owned(), Fence::Ignored));
        self.insert(file.to_owned());
    }

    /// Lists `deploy` as `deploy.py`, so that a language reads it.
    pub fn replace(&mut self, real: &Path, stand_in: SourceFile) {
        self.files.retain(|path| path != real);
        self.insert(stand_in.path.clone());
        self.stand_ins.insert(stand_in.path.clone(), (Arc::new(stand_in), real.to_owned()));
    }

    fn insert(&mut self, file: PathBuf) {
        let at = self.files.partition_point(|held| held.as_os_str() < file.as_os_str());
        self.files.insert(at, file);
    }

    pub fn stood_for(&self, stand_in: &Path) -> Option<&Path> {
        self.stand_ins.get(stand_in).map(|(_, real)| real.as_path())
    }

    pub fn read(&self, path: &Path) -> std::result::Result<Arc<SourceFile>, Skipped> {
        self.stand_ins.get(path).map_or_else(|| read(path), |(file, _)| Ok(file.clone()))
    }
}

pub(super) fn holds(sorted: &[PathBuf], file: &Path) -> bool {
    sorted.binary_search_by(|held| held.as_os_str().cmp(file.as_os_str())).is_ok()
}

/// Makes the paths that a user gave absolute, with links resolved.
pub fn resolve(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let remedy = "Name a file or folder that exists.";
    paths.iter().map(|path| path.canonicalize().map_err(|e| Error::at(path, e, remedy))).collect()
}

/// By bytes, which is much faster than by components.
pub(super) fn sort(files: &mut Vec<PathBuf>) {
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
}

/// The folder that shares the longest path with a file, unless another shares as much.
pub fn nearest<'a>(file: &Path, folders: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let shared = |folder: &&PathBuf| folder.iter().zip(file).take_while(|(a, b)| a == b).count();
    let best = folders.iter().max_by_key(shared)?;
    (folders.iter().filter(|folder| shared(folder) == shared(&best)).count() == 1).then_some(best)
}
