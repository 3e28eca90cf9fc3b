//! The part of a repository that one migration applies to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The deepest listed folder above a file decides. With none listed, everything is in scope.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// Absolute, with links resolved.
    pub included: BTreeSet<PathBuf>,
    /// Projects below those folders that pin the SDK for themselves.
    pub excluded: BTreeSet<PathBuf>,
    /// A pin governs only the programs that it installs the SDK for. `None` governs all.
    pub runtime: Option<Runtime>,
    /// Where imports show the version, the files that changed since the base, as they were there.
    pub earlier: Arc<BTreeMap<PathBuf, Arc<[u8]>>>,
}

/// Where a program gets its SDKs from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Node,
    Python,
    Go,
    Dotnet,
    Jvm,
    Yaml,
}

impl Scope {
    /// Whether a file's runtime is governed; one that shows none may have any. It is asked for only if it matters.
    pub fn admits(&self, runtime: impl FnOnce() -> Option<Runtime>) -> bool {
        self.runtime.is_none_or(|own| runtime().is_none_or(|found| found == own))
    }

    pub fn contains(&self, file: &Path) -> bool {
        let mut listed = file
            .ancestors()
            .filter(|it| self.included.contains(*it) || self.excluded.contains(*it));
        self.included.is_empty() || listed.next().is_some_and(|it| !self.excluded.contains(it))
    }
}
