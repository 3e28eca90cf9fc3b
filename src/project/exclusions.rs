//! `--exclude`: globs that are read as lines of a .gitignore.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, Result};

/// Each glob, once for every folder that it may start from.
#[derive(Debug, Clone, Default)]
pub struct Exclusions(Vec<(PathBuf, Gitignore)>);

impl Exclusions {
    /// A glob starts at the working directory, or at any of the run's paths.
    pub fn new(globs: &[String], working_directory: &Path, roots: &[PathBuf]) -> Result<Self> {
        let mut matchers = Vec::new();
        for written in globs {
            let glob = if cfg!(windows) { written.replace('\\', "/") } else { written.clone() };
            let mut folders = vec![working_directory];
            let mut rest = glob.as_str();
            // `../old/**`, `./old` and `/home/me/infra/old` say where they start.
            let is_anchored = ["/", "./", "../"].iter().any(|start| rest.starts_with(start));
            if let Some(top) = working_directory.ancestors().last().filter(|_| is_on_disk(rest)) {
                folders[0] = top;
            }
            while let Some((step @ ("" | "." | ".."), after)) = rest.split_once('/') {
                if step == ".." {
                    folders[0] = folders[0].parent().unwrap_or(folders[0]);
                }
                rest = after;
            }
            if !is_anchored {
                folders.extend(roots.iter().map(PathBuf::as_path).filter(|root| root.is_dir()));
            }
            let line = match rest.as_bytes().first() {
                _ if is_anchored => format!("/{rest}"),
                Some(b'!' | b'#') => format!("\\{rest}"),
                _ => rest.to_owned(),
            };
            let mut builder = GitignoreBuilder::new("");
            let matcher = builder.add_line(None, &line).and_then(|builder| builder.build());
            let matcher = matcher.map_err(|cause| {
                let remedy = "Write it like a line of .gitignore, such as 'legacy/**'.";
                Error::new(format!("--exclude {written}: {cause}"), remedy)
            })?;
            folders.dedup();
            matchers.extend(folders.into_iter().map(|folder| (folder.into(), matcher.clone())));
        }
        Ok(Self(matchers))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.0.iter().any(|(folder, glob)| {
            path.strip_prefix(folder).is_ok_and(|below| {
                // A glob that ends in a slash matches only folders.
                let matches = |is_dir| glob.matched_path_or_any_parents(below, is_dir).is_ignore();
                matches(false) || matches(true) && path.is_dir()
            })
        })
    }
}

/// Whether a glob is an absolute path, and not one that a slash ties to the working directory.
fn is_on_disk(glob: &str) -> bool {
    let start: PathBuf = Path::new(glob).components().take(3).collect();
    start.is_absolute() && start.components().count() == 3 && start.exists()
}
