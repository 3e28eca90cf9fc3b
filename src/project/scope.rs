//! The part of a repository that one migration applies to.

use std::path::{Path, PathBuf};

/// The deepest listed folder above a file decides. With none listed, everything is in scope.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// Absolute, with links resolved.
    pub included: Vec<PathBuf>,
    /// Projects below those folders that pin the SDK for themselves.
    pub excluded: Vec<PathBuf>,
    /// A pin governs only the programs that it installs the SDK for. `None` governs all.
    pub runtime: Option<Runtime>,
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
    /// Whether a file's runtime is governed. It is asked for only if it matters.
    pub fn admits(&self, runtime: impl FnOnce() -> Option<Runtime>) -> bool {
        self.runtime.is_none() || self.runtime == runtime()
    }

    pub fn contains(&self, file: &Path) -> bool {
        let depth = |folders: &[PathBuf]| {
            let above = folders.iter().filter(|folder| file.starts_with(folder));
            above.map(|folder| folder.as_os_str().len()).max()
        };
        self.included.is_empty() || depth(&self.included) > depth(&self.excluded)
    }
}
