//! Finding the files of a package. A specifier leads to one file, so the files of a package form
//! a ring: each imports the next, and passes on all its names.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::is_name_byte;
use crate::lang::{Locator, has_extension};
use crate::project::{Tree, nearest, read};
use crate::text::BOM;

/// The specifier of the next file of the same package.
pub const SIBLING: &str = ".";

const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];

pub struct Packages<'a> {
    tree: &'a Tree,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    next: FxHashMap<PathBuf, PathBuf>,
    /// For each package, its first file in each project that has it.
    firsts: FxHashMap<String, Vec<PathBuf>>,
}

impl<'a> Packages<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, index: OnceLock::new() }
    }

    fn index(&self) -> Index {
        let mut rings: FxHashMap<_, Vec<&PathBuf>> = FxHashMap::default();
        for path in self.tree.files.iter().filter(|path| has_extension(path, &["kt"])) {
            let Ok(file) = read(path) else { continue };
            let package = headers(&file.bytes, "package").next().unwrap_or_default().to_owned();
            rings.entry((package, self.project(path))).or_default().push(path);
        }
        let mut index = Index::default();
        for ((package, _), files) in rings {
            let links = files.iter().zip(files.iter().cycle().skip(1));
            index.next.extend(links.map(|(&file, &next)| (file.clone(), next.clone())));
            index.firsts.entry(package).or_default().push(files[0].clone());
        }
        index
    }

    /// Projects made from one template share a package name, and nothing else.
    fn project<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        file.ancestors().skip(1).find(|folder| {
            self.tree.is_program(folder)
                || BUILD_FILES.iter().any(|name| self.tree.holds(&folder.join(name)))
        })
    }
}

impl Locator for Packages<'_> {
    fn locate(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let index = self.index.get_or_init(|| self.index());
        if specifier == SIBLING {
            return Some(index.next.get(from).map_or(from, PathBuf::as_path).to_owned());
        }
        // A copy of an SDK in the tree is still the SDK.
        let firsts =
            index.firsts.get(specifier).filter(|_| !specifier.starts_with(super::PULUMI))?;
        nearest(from, firsts).cloned()
    }
}

pub fn specifiers(source: &[u8]) -> Vec<String> {
    headers(source, "import").map(package_of).chain([SIBLING]).map(str::to_owned).collect()
}

/// The package that an import starts with: `a.b` for `a.b.c`, `a.b.C.d` and `a.b.`.
pub fn package_of(path: &str) -> &str {
    let mut dots = path.match_indices('.').map(|(dot, _)| dot);
    let class = dots.find(|&dot| path[dot + 1..].starts_with(char::is_uppercase));
    &path[..class.or(path.rfind('.')).unwrap_or(0)]
}

/// The dotted name after each statement that starts with the keyword.
fn headers<'s>(source: &'s [u8], keyword: &'s str) -> impl Iterator<Item = &'s str> {
    let statements =
        source.strip_prefix(BOM).unwrap_or(source).split(|b| matches!(b, b'\n' | b';'));
    statements.filter_map(move |statement| {
        let rest = statement.trim_ascii_start().strip_prefix(keyword.as_bytes())?;
        let name = rest.first()?.is_ascii_whitespace().then(|| rest.trim_ascii_start())?;
        let length =
            name.iter().take_while(|&&b| is_name_byte(b) || matches!(b, b'.' | b'`')).count();
        str::from_utf8(&name[..length]).ok()
    })
}
