//! Finding the file or package folder behind a dotted name. The search path is only known
//! when the program runs, so the nearest module of that name wins.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::library;
use crate::lang::{Locator, has_extension};
use crate::project::{Tree, nearest};

const PACKAGE: &str = "__init__.py";
const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

pub struct PythonPackages<'a> {
    tree: &'a Tree,
    /// For each name, the folders that hold a module or a folder of modules called so.
    holders: OnceLock<FxHashMap<&'a OsStr, Vec<PathBuf>>>,
}

impl<'a> PythonPackages<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, holders: OnceLock::new() }
    }

    fn holders(&self, name: &str) -> &[PathBuf] {
        let all = self.holders.get_or_init(|| {
            let mut all: FxHashMap<&OsStr, Vec<PathBuf>> = FxHashMap::default();
            let mut seen = rustc_hash::FxHashSet::default();
            for file in self.tree.files.iter().filter(|file| has_extension(file, &["py"])) {
                let folders =
                    file.ancestors().skip(1).take_while(|folder| seen.insert(folder.as_os_str()));
                for module in [file.as_path()].into_iter().chain(folders) {
                    let name = if module == file { module.file_stem() } else { module.file_name() };
                    if let (Some(name), Some(holder)) = (name, module.parent()) {
                        all.entry(name).or_default().push(holder.to_owned());
                    }
                }
            }
            for link in self.tree.links.keys() {
                if let (Some(name), Some(holder)) = (link.file_stem(), link.parent()) {
                    all.entry(name).or_default().push(holder.to_owned());
                }
            }
            for folders in all.values_mut() {
                folders.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
                folders.dedup();
            }
            all
        });
        all.get(OsStr::new(name)).map_or(&[], Vec::as_slice)
    }

    fn holds(&self, folder: &Path, name: &str) -> bool {
        self.holders(name).binary_search_by(|held| held.as_os_str().cmp(folder.as_os_str())).is_ok()
    }

    fn child(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let inner = self.tree.follow(folder.join(name));
        let files = [inner.join(PACKAGE), self.tree.follow(folder.join(format!("{name}.py")))];
        let bare_folder = || self.holds(folder, name).then(|| inner.clone());
        files.into_iter().find(|file| self.tree.holds(file)).or_else(bare_folder)
    }

    /// A project is often named after its package, as in `utils/src/utils/__init__.py`. Python
    /// takes the installed package before a folder that has no `__init__.py`.
    fn package_of_project(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let is_project = MANIFESTS.iter().any(|file| self.tree.holds(&folder.join(file)));
        let packages = ["src", ""].map(|sources| folder.join(sources).join(name).join(PACKAGE));
        packages.into_iter().find(|package| is_project && self.tree.holds(package))
    }

    /// The folder that the search path would find a top-level name in.
    fn root(&self, from: &Path, name: &str) -> Option<PathBuf> {
        let holders = self.holders(name);
        let is_package = |folder: &Path| self.tree.holds(&folder.join(PACKAGE));
        let is_program = |folder: &Path| self.tree.is_program(folder);
        if holders.is_empty() {
            return None;
        }
        let above = from.ancestors().skip(1).filter(|folder| self.holds(folder, name));
        let above = above.max_by_key(|folder| {
            (is_program(folder) || !is_package(folder), folder.as_os_str().len())
        });
        // Python 3 does not look beside a module of a package, unless it is run as a script.
        let on_path = above.filter(|folder| is_program(folder) || !is_package(folder));
        on_path.map(Path::to_owned).or_else(|| {
            // A shared library on the search path is not inside a package or another program.
            let in_other_program = |folder: &Path| {
                folder.ancestors().take_while(|up| !from.starts_with(up)).any(is_program)
            };
            let shared: Vec<_> = holders
                .iter()
                .filter(|f| !is_package(f) && !in_other_program(f))
                .cloned()
                .collect();
            nearest(from, &shared).cloned().or(above.map(Path::to_owned))
        })
    }
}

impl Locator for PythonPackages<'_> {
    fn locate(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let dotted = specifier.trim_start_matches('.');
        let mut names = dotted.split('.').filter(|name| !name.is_empty());
        let mut found = match specifier.len() - dotted.len() {
            0 => {
                let first = names.next().filter(|first| !library::is_reserved(first))?;
                let found = self.child(&self.root(from, first)?, first)?;
                let mut inside = names.clone();
                let installed = self.package_of_project(&found, first);
                let module = installed.and_then(|package| {
                    inside.try_fold(package, |parent, name| self.submodule(&parent, name))
                });
                if module.is_some() {
                    return module;
                }
                found
            }
            dots => {
                let folder = from.ancestors().nth(dots)?;
                Some(folder.join(PACKAGE))
                    .filter(|file| self.tree.holds(file))
                    .unwrap_or(folder.to_owned())
            }
        };
        for name in names {
            found = self.submodule(&found, name)?;
        }
        Some(found)
    }

    fn submodule(&self, parent: &Path, name: &str) -> Option<PathBuf> {
        match parent.ends_with(PACKAGE) {
            true => self.child(parent.parent()?, name),
            false => self.child(Some(parent).filter(|path| !has_extension(path, &["py"]))?, name),
        }
    }
}

/// `test_a.py`, `a_test.py` and `conftest.py`, as pytest collects them.
pub fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().and_then(OsStr::to_str).unwrap_or_default();
    stem.starts_with("test_") || stem.ends_with("_test") || stem == "conftest"
}
