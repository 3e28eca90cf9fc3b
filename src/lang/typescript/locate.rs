//! Finding the file behind a specifier: Node's and TypeScript's rules, then workspaces that
//! are not installed or not built.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use oxc_resolver::{ResolveOptions, Resolver, TsconfigDiscovery};
use rustc_hash::FxHashMap;

use crate::lang::Locator;
use crate::project::{Tree, nearest};
use crate::text::BOM;

/// Where a package's sources usually are when its manifest points at build output.
const SOURCE_FOLDERS: [&str; 2] = [".", "src"];

pub struct NodeLocator<'a> {
    tree: &'a Tree,
    /// With tsconfig files, and without, for when one is broken or extends a missing one.
    resolvers: OnceLock<[Resolver; 2]>,
    /// The folders of the tree's own packages, by name.
    workspaces: OnceLock<FxHashMap<String, Vec<PathBuf>>>,
}

impl<'a> NodeLocator<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, resolvers: OnceLock::new(), workspaces: OnceLock::new() }
    }

    fn resolve(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let resolvers = self.resolvers.get_or_init(|| {
            let plain = Resolver::new(options());
            let tsconfig = Some(TsconfigDiscovery::Auto);
            [plain.clone_with_options(ResolveOptions { tsconfig, ..options() }), plain]
        });
        let found =
            resolvers.iter().find_map(|resolver| resolver.resolve_file(from, specifier).ok());
        found.map(|found| found.into_path_buf()).filter(|path| self.tree.holds(path))
    }

    fn in_workspace(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let (name, below) = split(specifier);
        let folders = self.workspaces.get_or_init(|| workspaces(self.tree)).get(name)?;
        let manifest = nearest(from, folders)?.join("package.json");
        // A package with `exports` can import itself by name.
        self.resolve(&manifest, specifier).or_else(|| {
            let built =
                ["dist/", "bin/", "lib/", "build/"].iter().find_map(|out| below.strip_prefix(out));
            let paths = [Some(below), built].into_iter().flatten();
            let paths =
                paths.flat_map(|path| SOURCE_FOLDERS.map(|folder| format!("./{folder}/{path}")));
            paths.into_iter().find_map(|path| self.resolve(&manifest, &path))
        })
    }
}

impl Locator for NodeLocator<'_> {
    fn locate(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        if specifier.starts_with("@pulumi/") || specifier.starts_with("node:") {
            return None;
        }
        self.resolve(from, specifier).or_else(|| self.in_workspace(from, specifier))
    }
}

/// A bare specifier as its package and the path below it.
pub fn split(specifier: &str) -> (&str, &str) {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    slash.map_or((specifier, ""), |(at, _)| (&specifier[..at], &specifier[at + 1..]))
}

fn options() -> ResolveOptions {
    let list = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    ResolveOptions {
        extensions: list(&[
            ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json",
        ]),
        extension_alias: vec![
            (".js".into(), list(&[".ts", ".tsx", ".js", ".jsx"])),
            (".mjs".into(), list(&[".mts", ".mjs"])),
            (".cjs".into(), list(&[".cts", ".cjs"])),
        ],
        condition_names: list(&["source", "node", "import", "require"]),
        ..ResolveOptions::default()
    }
}

fn workspaces(tree: &Tree) -> FxHashMap<String, Vec<PathBuf>> {
    #[derive(serde::Deserialize)]
    struct Manifest {
        name: String,
    }
    let mut folders: FxHashMap<String, Vec<PathBuf>> = FxHashMap::default();
    for path in tree.files.iter().filter(|path| path.ends_with("package.json")) {
        if let Ok(bytes) = std::fs::read(path)
            && let Ok(Manifest { name }) =
                serde_json::from_slice(bytes.strip_prefix(BOM).unwrap_or(&bytes))
        {
            folders.entry(name).or_default().extend(path.parent().map(Path::to_owned));
        }
    }
    folders
}

/// `a.test.ts`, `a.spec.ts` and the files of a `__tests__` folder, as Jest collects them.
pub fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    stem.ends_with(".test")
        || stem.ends_with(".spec")
        || path.iter().any(|part| part == "__tests__")
}
