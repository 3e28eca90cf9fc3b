//! Listing the files below the given paths, and reading one within the limits.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::error::{Error, Result};
use crate::report::Skipped;
use crate::text::SourceFile;

const TYPICAL_BYTES: usize = 64 << 10;
pub const MAX_FILE_BYTES: u64 = 16 << 20;

const PROJECT_FILES: [&str; 2] = ["Pulumi.yaml", "Pulumi.yml"];

/// Folders of installed packages and of version control.
const PRUNED: [&str; 7] =
    ["node_modules", "site-packages", "__pycache__", ".git", ".hg", ".svn", ".yarn"];

/// The files of a run. All paths are absolute, with links resolved.
#[derive(Debug)]
pub struct Tree {
    pub roots: Vec<PathBuf>,
    /// Sorted.
    pub files: Vec<PathBuf>,
    /// Folders that could not be listed.
    pub skipped: Vec<Skipped>,
}

impl Tree {
    pub fn walk(paths: &[PathBuf]) -> Result<Self> {
        let roots = resolve(paths)?;
        let found = Mutex::new((Vec::new(), Vec::new()));
        WalkBuilder::from_iter(&roots)
            .hidden(false)
            .require_git(false)
            .threads(rayon::current_num_threads())
            .filter_entry(|entry| !is_pruned(entry))
            .build_parallel()
            .run(|| {
                Box::new(|entry| {
                    let (files, skipped) = &mut *found.lock().expect("no walker panics");
                    match entry {
                        Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                            files.push(entry.into_path());
                        }
                        Ok(_) => {}
                        Err(error) => skipped.extend(unlisted(&error)),
                    }
                    WalkState::Continue
                })
            });
        let (mut files, skipped): (Vec<PathBuf>, _) = found.into_inner().expect("no walker panics");
        sort(&mut files);
        Ok(Self { roots, files, skipped })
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
        sort(&mut tree.files);
        Ok(Some(tree))
    }

    /// Whether a folder is a Pulumi project.
    pub fn is_program(&self, folder: &Path) -> bool {
        PROJECT_FILES.iter().any(|name| self.holds(&folder.join(name)))
    }

    pub fn holds(&self, file: &Path) -> bool {
        self.files.binary_search_by(|held| held.as_os_str().cmp(file.as_os_str())).is_ok()
    }
}

/// Makes the paths that a user gave absolute, with links resolved.
pub fn resolve(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let remedy = "Name a file or folder that exists.";
    paths.iter().map(|path| path.canonicalize().map_err(|e| Error::at(path, e, remedy))).collect()
}

/// By bytes, which is much faster than by components.
fn sort(files: &mut Vec<PathBuf>) {
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
}

/// The folder that shares the longest path with a file, unless another shares as much.
pub fn nearest<'a>(file: &Path, folders: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let shared = |folder: &&PathBuf| folder.iter().zip(file).take_while(|(a, b)| a == b).count();
    let best = folders.iter().max_by_key(shared)?;
    (folders.iter().filter(|folder| shared(folder) == shared(&best)).count() == 1).then_some(best)
}

fn is_pruned(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
        && (PRUNED.iter().any(|name| entry.file_name() == *name)
            || entry.path().join("pyvenv.cfg").exists())
}

fn unlisted(error: &ignore::Error) -> Option<Skipped> {
    match error {
        ignore::Error::WithDepth { err, .. } => unlisted(err),
        ignore::Error::WithPath { path, err } => err.io_error().map(|cause| Skipped {
            path: path.clone(),
            reason: format!("The folder cannot be listed: {cause}."),
        }),
        _ => None,
    }
}

pub fn read(path: &Path) -> std::result::Result<Arc<SourceFile>, Skipped> {
    let skipped = |reason: String| Skipped { path: path.to_owned(), reason };
    // Room for most source files, so that one read takes it all.
    let mut bytes = Vec::with_capacity(TYPICAL_BYTES);
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| skipped(format!("The file cannot be read: {cause}.")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(skipped(format!("The file is larger than {} MiB.", MAX_FILE_BYTES >> 20)));
    }
    bytes.shrink_to_fit();
    Ok(Arc::new(SourceFile { path: path.to_owned(), bytes }))
}
