//! Putting fixes on disk, so that at any moment each file is wholly old or wholly new.

mod journal;
mod obstacles;

use std::path::PathBuf;

pub use journal::{Journal, interrupted, resume};
pub use obstacles::withdraw_unwritable;

use crate::error::Result;
use crate::report::Rewrite;

/// Replaces the files, which lie below `roots`: the run's paths, with links resolved.
pub fn write(rewrites: &[Rewrite], roots: &[PathBuf]) -> Result<()> {
    if rewrites.is_empty() { Ok(()) } else { Journal::stage(rewrites, roots)?.commit() }
}
