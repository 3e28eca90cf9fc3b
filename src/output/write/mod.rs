//! Putting fixes on disk, so that at any moment each file is wholly old or wholly new.

mod attributes;
mod journal;
mod obstacles;

use std::path::PathBuf;

pub use journal::{Journal, interrupted, resume};
pub use obstacles::withdraw_unwritable;

use crate::error::Result;
use crate::report::Rewrite;

/// Replaces the files, which lie below `roots`: the run's paths, with links resolved.
/// If the process is killed, only the same `command` finishes the job.
pub fn write(rewrites: &[Rewrite], roots: &[PathBuf], command: &str) -> Result<()> {
    if rewrites.is_empty() { Ok(()) } else { Journal::stage(rewrites, roots, command)?.commit() }
}
