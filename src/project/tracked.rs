//! What git tracks. No setting of git's and no variable of a hook's changes the answers.

use std::io::{BufRead, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result};

pub struct Tracked {
    pub path: PathBuf,
    pub kind: TrackedKind,
}

pub enum TrackedKind {
    /// A file or a link.
    File,
    /// A file that a sparse checkout may have left out.
    Sparse(Blob),
    Submodule,
}

/// A file's content in a repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blob {
    folder: PathBuf,
    id: String,
}

/// All that is tracked below a folder of the repository. `None` if git is not installed.
pub fn list(folder: &Path, repository: &Path) -> Result<Option<Vec<Tracked>>> {
    let data = repository.join(".git");
    if data.is_dir() && !data.join("index").exists() {
        return Ok(Some(Vec::new()));
    }
    let failed = |cause: &dyn std::fmt::Display| {
        let remedy = "Make `git ls-files` work there. Ignore rules hide no file that git tracks.";
        Error::at(folder, format!("git cannot list its files: {cause}"), remedy)
    };
    let output = match git(folder).args(["ls-files", "-z", "-t", "--stage"]).output() {
        Ok(output) if output.status.success() => output.stdout,
        Ok(output) => return Err(failed(&String::from_utf8_lossy(&output.stderr).trim())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(failed(&cause)),
    };
    // `H 100644 <blob> 0<TAB>path`
    let entry = |line: &[u8]| {
        let (about, name) = line.split_at(memchr::memchr(b'\t', line)?);
        let mut words = str::from_utf8(about).ok()?.split(' ');
        let kind = match (words.next()?, words.next()?, words.next()?) {
            (_, "160000", _) => TrackedKind::Submodule,
            ("S", _, id) => {
                TrackedKind::Sparse(Blob { folder: folder.to_owned(), id: id.to_owned() })
            }
            _ => TrackedKind::File,
        };
        Some(Tracked { path: joined(folder, &name[1..]), kind })
    };
    Ok(Some(output.split(|&byte| byte == 0).filter_map(entry).collect()))
}

/// The content of each blob; `None` where a partial clone lacks it. Nothing is fetched.
pub fn read_blobs(blobs: &[&Blob]) -> Vec<Option<Vec<u8>>> {
    let mut contents = Vec::new();
    for batch in blobs.chunk_by(|a, b| a.folder == b.folder) {
        let answer = ask_for(batch).unwrap_or_default();
        let mut rest = &answer[..];
        contents.extend(batch.iter().map(|_| next_blob(&mut rest)));
    }
    contents
}

/// Takes one blob off the answer to `git cat-file --batch=%(objectsize)`. `None` if git lacks it.
pub fn next_blob(answer: &mut &[u8]) -> Option<Vec<u8>> {
    let size: usize = (&mut *answer).lines().next()?.ok()?.parse().ok()?;
    Some(answer.split_off(..=size)?[..size].to_vec())
}

fn ask_for(batch: &[&Blob]) -> Option<Vec<u8>> {
    let mut request = tempfile::tempfile().ok()?;
    let ids: String = batch.iter().flat_map(|blob| [&blob.id, "\n"]).collect();
    request.write_all(ids.as_bytes()).and_then(|()| request.rewind()).ok()?;
    let mut git = git(&batch[0].folder);
    git.args(["cat-file", "--batch=%(objectsize)"]).env("GIT_NO_LAZY_FETCH", "1").stdin(request);
    git.output().ok().filter(|output| output.status.success()).map(|output| output.stdout)
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").args(["-c", "core.fsmonitor="]);
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CEILING_DIRECTORIES"] {
        command.env_remove(variable);
    }
    command
}

#[cfg(unix)]
fn joined(folder: &Path, name: &[u8]) -> PathBuf {
    folder.join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name))
}

#[cfg(not(unix))]
fn joined(folder: &Path, name: &[u8]) -> PathBuf {
    folder.join(String::from_utf8_lossy(name).replace('/', "\\"))
}
