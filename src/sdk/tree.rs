//! What npm and Python packages share: a tree of modules whose index files point to declarations.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Cache;
use super::files::SdkFiles;
use super::spelling::name_in_every_language;
use crate::api::path::{join, split};
use crate::api::{Api, Field, Item, Object, Package, Side};
use crate::error::Result;

/// Deeper than any SDK's modules; it stops a folder that links to itself.
pub const DEEPEST_MODULE: usize = 8;

/// All the files of most SDKs. Keeping all of the largest would take 300 MB.
const CACHED_FILES: usize = 4096;

/// How one language's generator lays a package out. Modules are named by their dotted paths.
pub trait SdkLanguage: Send + Sync + 'static {
    fn files(&self) -> &SdkFiles;

    /// What the package's metadata says. Old ones do not name their provider.
    fn package(&self) -> Package;

    fn submodules(&self, module: &str) -> Result<Vec<String>>;

    fn exports(&self, module: &str) -> Result<Exports>;

    /// The items that a file declares, by name. Other hand-written code is left out.
    fn items(&self, module: &str, file: &str) -> Result<Vec<(String, Item)>>;

    /// The members that a hand-written file adds to the module's resources, by resource.
    fn mixins(&self, _file: &str) -> Vec<(String, Field)> {
        Vec::new()
    }

    /// The file that would declare what an import of this path gives. See `Api::has_file`.
    fn imported_file(&self, _path: &[&str]) -> Option<String> {
        None
    }

    /// What `Api::tokens` gives for a file's one resource, if it can be had without the fields.
    fn tokens(&self, file: &str) -> Option<Vec<String>>;

    fn object(&self, path: &str, side: Side) -> Result<Option<Object>>;

    /// The files of nested output types, whose size is a steady share of the whole.
    fn output_files(&self, tree: &dyn Api) -> Vec<String>;
}

#[derive(Default)]
pub struct Exports {
    /// The items whose file is known without parsing it.
    pub named: BTreeMap<String, String>,
    /// The files that must be parsed to learn what they export.
    pub starred: Vec<String>,
    /// Hand-written `export { A as B } from "./a"`: by the exported name, the file and its own name.
    pub listed: BTreeMap<String, (String, String)>,
}

pub struct SdkTree<L> {
    language: L,
    package: Package,
    submodules: Cache<Vec<String>>,
    exports: Cache<Exports>,
    items: Cache<BTreeMap<String, Arc<Item>>>,
    mixins: Cache<Vec<(String, Field)>>,
}

impl<L: SdkLanguage> SdkTree<L> {
    pub fn open(language: L) -> Result<Arc<dyn Api>> {
        let mut tree = Self {
            package: language.package(),
            language,
            submodules: Cache::default(),
            exports: Cache::default(),
            mixins: Cache::default(),
            items: Cache::bounded(CACHED_FILES),
        };
        tree.submodules("")?;
        if tree.package.provider.is_empty() {
            let provider = tree.item("Provider")?;
            let Some(Item::Resource(provider)) = provider.as_deref() else {
                return Err(tree.language.files().error("", "does not name its provider"));
            };
            tree.package.provider = provider.token.replace("pulumi:providers:", "");
        }
        name_in_every_language(&mut tree.package);
        Ok(Arc::new(tree))
    }

    fn submodules(&self, module: &str) -> Result<Arc<Vec<String>>> {
        self.submodules.get(module.to_owned(), || {
            let mut names = self.language.submodules(module)?;
            // At the root these two hold the provider's settings and the nested types.
            names.retain(|name| !module.is_empty() || !matches!(name.as_str(), "config" | "types"));
            Ok(names.into())
        })
    }

    /// Asks each parent in turn, so that a module whose files are missing is not taken for removed.
    fn exports(&self, module: &str) -> Result<Arc<Exports>> {
        let mut parent = String::new();
        for name in module.split_terminator('.') {
            if !self.submodules(&parent)?.iter().any(|child| child == name) {
                return Ok(Arc::default());
            }
            parent = join(&parent, name);
        }
        self.exports.get(module.to_owned(), || self.language.exports(module).map(Arc::new))
    }

    fn mixins(&self, module: &str) -> Result<Arc<Vec<(String, Field)>>> {
        let files = &self.exports(module)?.starred;
        let read = || Ok(Arc::new(files.iter().flat_map(|it| self.language.mixins(it)).collect()));
        self.mixins.get(module.to_owned(), read)
    }

    fn items(&self, module: &str, file: &str) -> Result<Arc<BTreeMap<String, Arc<Item>>>> {
        self.items.get(file.to_owned(), || {
            let mut items = self.language.items(module, file)?;
            for (owner, member) in self.mixins(module)?.iter() {
                if let Some((_, Item::Resource(resource))) =
                    items.iter_mut().find(|it| it.0 == *owner)
                {
                    resource.outputs.push(member.clone());
                }
            }
            Ok(Arc::new(items.into_iter().map(|(name, item)| (name, Arc::new(item))).collect()))
        })
    }
}

impl<L: SdkLanguage> Api for SdkTree<L> {
    fn package(&self) -> &Package {
        &self.package
    }

    fn modules(&self) -> Vec<String> {
        let mut modules = Vec::new();
        let mut pending = vec![(String::new(), 0)];
        while let Some((module, depth)) = pending.pop() {
            if depth < DEEPEST_MODULE {
                let children = self.submodules(&module).unwrap_or_default();
                pending.extend(children.iter().map(|child| (join(&module, child), depth + 1)));
            }
            modules.push(module);
        }
        modules.sort();
        modules
    }

    fn has_file(&self, path: &[&str]) -> bool {
        self.language.imported_file(path).is_some_and(|file| self.language.files().has(&file))
    }

    fn file_text(&self, path: &[&str]) -> Option<String> {
        self.language.files().read(&self.language.imported_file(path)?).ok()
    }

    fn names(&self, module: &str) -> Vec<String> {
        // What cannot be read is listed under a name for which `item` gives the error.
        let unreadable = || vec!["*".to_owned()];
        let Ok(exports) = self.exports(module) else { return unreadable() };
        let mut names: Vec<_> = exports.named.keys().cloned().collect();
        let is_item = |name: &&String| !matches!(self.item(&join(module, name)), Ok(None));
        names.extend(exports.listed.keys().filter(is_item).cloned());
        for file in &exports.starred {
            let items = self.items(module, file);
            names.extend(items.map_or_else(|_| unreadable(), |all| all.keys().cloned().collect()));
        }
        names.sort();
        names.dedup();
        names
    }

    fn item(&self, path: &str) -> Result<Option<Arc<Item>>> {
        let (module, name) = split(path);
        let exports = self.exports(module)?;
        if let Some(file) = exports.named.get(name) {
            let missing = || self.language.files().error(file, format!("does not declare {name}"));
            return self.items(module, file)?.get(name).cloned().ok_or_else(missing).map(Some);
        }
        if let Some((file, own)) = exports.listed.get(name) {
            let items = self.items(module, file).unwrap_or_default();
            let is_derived =
                own.strip_suffix("Args").is_some_and(|owner| items.contains_key(owner));
            // What cannot be read still has a name, which the next version may lack.
            let helper = Item::Helper { deprecation: None, parameters: Vec::new() };
            return Ok(items.get(own).cloned().or((!is_derived).then(|| Arc::new(helper))));
        }
        let mut absent = Ok(None);
        for file in &exports.starred {
            match self.items(module, file).map(|items| items.get(name).cloned()) {
                Ok(None) => {}
                Err(unreadable) => absent = Err(unreadable),
                found => return found,
            }
        }
        absent
    }

    fn object(&self, path: &str, side: Side) -> Result<Option<Arc<Object>>> {
        Ok(self.language.object(path, side)?.map(Arc::new))
    }

    fn tokens(&self, path: &str) -> Result<Vec<String>> {
        let (module, name) = split(path);
        match self.exports(module)?.named.get(name).and_then(|file| self.language.tokens(file)) {
            Some(tokens) => Ok(tokens),
            None => Ok(self.item(path)?.map(|item| item.tokens()).unwrap_or_default()),
        }
    }

    fn bytes(&self) -> u64 {
        let files = self.language.output_files(self);
        8 * files.iter().filter_map(|file| self.language.files().size(file)).sum::<u64>()
    }
}
