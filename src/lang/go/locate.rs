//! Finding the files of a package. A specifier leads to one file, so the files of a folder form a
//! ring: each imports the next, and passes on all its names.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Go;
use crate::lang::nominal::packages::{SIBLING, after_keyword};
use crate::lang::{Language, Locator};
use crate::project::{Tree, nearest, read};

pub struct Folders<'a> {
    tree: &'a Tree,
    index: OnceLock<Index<'a>>,
}

#[derive(Default)]
struct Index<'a> {
    files: FxHashMap<&'a Path, Vec<&'a PathBuf>>,
    /// The folders of each Go module. Projects made from one template share its name.
    modules: FxHashMap<String, Vec<PathBuf>>,
}

impl<'a> Folders<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, index: OnceLock::new() }
    }

    fn index(&self) -> Index<'a> {
        let mut index = Index::default();
        // The module may start above the folders that were named.
        for root in &self.tree.roots {
            let mut above = root.ancestors().skip(1);
            let found =
                above.find_map(|folder| Some((module_name(&folder.join("go.mod"))?, folder)));
            if let Some((name, folder)) = found {
                index.modules.entry(name).or_default().push(folder.to_owned());
            }
        }
        for path in &self.tree.files {
            let folder = path.parent().unwrap_or(path);
            if Go.reads(path) {
                index.files.entry(folder).or_default().push(path);
            } else if path.ends_with("go.mod")
                && let Some(name) = module_name(path)
            {
                index.modules.entry(name).or_default().push(folder.to_owned());
            }
        }
        index
    }
}

impl Locator for Folders<'_> {
    fn next_in_package(&self, file: &Path) -> Option<PathBuf> {
        self.locate(file, SIBLING)
    }

    fn locate(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let index = self.index.get_or_init(|| self.index());
        if specifier == SIBLING {
            let files = index.files.get(from.parent()?)?;
            let own = files.partition_point(|file| file.as_os_str() <= from.as_os_str());
            return Some(files[own % files.len()].clone());
        }
        if specifier.starts_with(super::CORE) {
            return None;
        }
        let mut prefixes = Path::new(specifier).ancestors().filter_map(Path::to_str);
        let (module, folders) = prefixes.find_map(|name| index.modules.get_key_value(name))?;
        let own = folders.iter().rfind(|folder| from.starts_with(folder));
        let below = specifier[module.len()..].trim_start_matches('/');
        let folder = own.or_else(|| nearest(from, folders))?.join(below);
        Some(index.files.get(&*folder)?[0].clone())
    }
}

fn module_name(path: &Path) -> Option<String> {
    directive(&read(path).ok()?.bytes, "module")
}

/// Whether a file's module asks for at least this minor of Go 1.
pub fn has_go(file: &Path, minor: u32) -> bool {
    let manifest = file.ancestors().skip(1).find_map(|folder| read(&folder.join("go.mod")).ok());
    let version = manifest.and_then(|manifest| directive(&manifest.bytes, "go"));
    version.and_then(|it| it.split('.').nth(1)?.parse().ok()).is_some_and(|own: u32| own >= minor)
}

/// The word after a verb of go.mod.
fn directive(manifest: &[u8], verb: &str) -> Option<String> {
    let rest = str::from_utf8(after_keyword(manifest, verb).next()?).ok()?;
    Some(rest.split_whitespace().next()?.trim_matches('"').to_owned())
}

/// `go mod vendor` writes these copies, and checks them against go.mod.
pub fn is_vendored(path: &Path) -> bool {
    memchr::memmem::find(path.as_os_str().as_encoded_bytes(), b"vendor").is_some()
        && path.ancestors().filter(|folder| folder.ends_with("vendor")).any(|folder| {
            folder.join("modules.txt").exists() || folder.with_file_name("go.mod").exists()
        })
}
