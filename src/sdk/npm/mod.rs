//! Reads an npm package: its manifest, index files and nested types.

mod components;
mod items;
mod names;
mod scan;
mod sources;
mod types;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::Cache;
use super::files::SdkFiles;
use super::punctuation::{TRUNCATED, range_in, string, strings_after};
use super::tree::{DEEPEST_MODULE, Exports, SdkLanguage};
use crate::api::path::split;
use crate::api::{Api, Ecosystem, Field, Item, Object, Package, Side};
use crate::error::Result;
pub use sources::declarations;
use types::NpmScope;

pub struct Npm {
    files: SdkFiles,
    /// The folder of the root `index.d.ts`.
    root: String,
    manifest: Manifest,
    namespaces: Cache<Namespace>,
    /// The hand-written files that names were looked up in.
    texts: Cache<String>,
}

#[derive(Deserialize)]
struct Manifest {
    name: String,
    version: Option<String>,
    #[serde(default)]
    pulumi: Plugin,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plugin {
    resource: bool,
    name: String,
    /// Any Terraform provider is one plugin, whose parameters say which.
    parameterization: Option<Box<Plugin>>,
}

/// One level of `types/input.d.ts` or `types/output.d.ts`, and where each body lies in that file.
#[derive(Default)]
struct Namespace {
    text: Arc<String>,
    interfaces: FxHashMap<String, Range<usize>>,
    namespaces: FxHashMap<String, Range<usize>>,
}

impl Npm {
    pub fn is_at(files: &SdkFiles, folder: &str) -> bool {
        files.has(&format!("{folder}package.json")) && code_folder(files, folder).is_some()
    }

    pub fn has_sources_at(files: &SdkFiles, folder: &str) -> bool {
        let index = files.head(&format!("{folder}index.ts"), items::GENERATED.len() as u64);
        index.is_ok_and(|head| head.starts_with(items::GENERATED))
            && files.has(&format!("{folder}package.json"))
    }

    pub fn new(mut files: SdkFiles, folder: &str) -> Result<Self> {
        // An SDK in the repository compiles itself on install, so its `bin` may be out of date.
        let is_local = files.has(&format!("{folder}scripts/postinstall.js"));
        if Self::has_sources_at(&files, folder) && (is_local || !Self::is_at(&files, folder)) {
            files = files.compiled();
        }
        let name = format!("{folder}package.json");
        let manifest =
            serde_json::from_str(&files.read(&name)?).map_err(|cause| files.error(&name, cause))?;
        let root = code_folder(&files, folder).unwrap_or_default();
        Ok(Self { files, root, manifest, namespaces: Cache::default(), texts: Cache::default() })
    }

    fn generated(&self) -> NpmScope<'_> {
        NpmScope { npm: self, file: None }
    }

    /// The `.d.ts` file or folder's index that a relative import means.
    fn declarations_of(&self, importer: &str, specifier: &str) -> Option<String> {
        let stem = self.resolve(importer, specifier.trim_end_matches(".js"))?;
        let file = format!("{stem}.d.ts");
        let index = format!("{}/index.d.ts", stem.trim_end_matches('/'));
        Some(if self.files.has(&file) { file } else { index.trim_start_matches('/').to_owned() })
    }

    /// A package without a provider class is called after itself. Only Pulumi's own packages and
    /// plugins go by the last part of their name: `@corp/aws` is no SDK of the aws provider.
    fn provider(&self) -> String {
        let Manifest { name, pulumi, .. } = &self.manifest;
        if let Some(parameters) = &pulumi.parameterization {
            parameters.name.clone()
        } else if !pulumi.name.is_empty() || self.files.has(&format!("{}provider.d.ts", self.root))
        {
            pulumi.name.clone()
        } else if pulumi.resource
            || name.starts_with("@pulumi/")
            || name.starts_with("@pulumiverse/")
        {
            name.rsplit('/').next().unwrap_or(name).trim_start_matches("pulumi-").to_owned()
        } else {
            name.clone()
        }
    }

    /// Adds what one index file exports. `depth` counts the folders that `export *` has entered.
    fn add_exports(&self, index: &str, exports: &mut Exports, depth: usize) -> Result<()> {
        let text = self.files.read(index)?;
        let declarations = scan::file(&text).ok_or_else(|| self.files.error(index, TRUNCATED))?;
        let mut listed = Vec::new();
        for export in &declarations {
            let specifier = |marker| strings_after(export.rest, marker).next();
            let from = || self.declarations_of(index, &specifier("from ")?);
            if export.keyword == "const" {
                // `const getAmiOutput: typeof import("./getAmi").getAmiOutput` follows `getAmi`.
                let stem = specifier("import(").and_then(|it| self.resolve(index, &it));
                let Some(file) = stem.map(|stem| stem + ".d.ts") else { continue };
                let plain = export.name.strip_suffix("Output").and_then(|n| exports.named.get(n));
                if plain != Some(&file) {
                    exports.named.insert(export.name.to_owned(), file);
                }
            } else if export.rest.starts_with("* from") {
                let Some(file) = from() else { continue };
                if file.ends_with("/index.d.ts")
                    && !file.contains("types/")
                    && depth < DEEPEST_MODULE
                {
                    self.add_exports(&file, exports, depth + 1)?;
                } else {
                    exports.starred.push(file);
                }
            } else if matches!(export.keyword, "" | "type") && export.rest.starts_with('{') {
                listed.push(export);
            } else if matches!(export.keyword, "class" | "function" | "interface" | "namespace")
                && exports.starred.iter().all(|file| file != index)
            {
                exports.starred.push(index.to_owned());
            }
        }
        // `export { GateArgs } from "./gate"` belongs to a generated item, and `export { dns }` is
        // a module. The rest is hand-written.
        let generated: FxHashSet<&String> = exports.named.values().collect();
        let folders = folders_imported(self, index, &declarations);
        for export in listed {
            let specifier = strings_after(export.rest, "from ").next();
            let file = specifier.and_then(|it| self.declarations_of(index, &it));
            for (own, exported) in names::listed(export.rest) {
                let is_module = own == exported && folders.iter().any(|folder| folder == own);
                if !is_module && file.as_ref().is_none_or(|file| !generated.contains(file)) {
                    let file = file.clone().unwrap_or_else(|| index.to_owned());
                    exports.listed.insert(exported.to_owned(), (file, own.to_owned()));
                }
            }
        }
        Ok(())
    }

    fn index(&self, module: &str) -> String {
        let folders: String = module.split_terminator('.').flat_map(|name| [name, "/"]).collect();
        format!("{}{folders}index.d.ts", self.root)
    }

    /// The file that a relative import in `index` means. It cannot lie outside the package.
    fn resolve(&self, index: &str, specifier: &str) -> Option<String> {
        let mut parts: Vec<_> = index.strip_prefix(&self.root)?.split('/').collect();
        parts.pop();
        for part in specifier.starts_with('.').then_some(specifier)?.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                name => parts.push(name),
            }
        }
        Some(format!("{}{}", self.root, parts.join("/")))
    }

    fn nested_file(&self, side: Side) -> String {
        format!("{}types/{}.d.ts", self.root, if side == Side::Input { "input" } else { "output" })
    }

    /// Indexes only the levels that lead to `module`.
    fn namespace(&self, side: Side, module: &str) -> Result<Arc<Namespace>> {
        let file = self.nested_file(side);
        let index = |text: &Arc<String>, range| {
            Namespace::new(text, range)
                .map(Arc::new)
                .ok_or_else(|| self.files.error(&file, TRUNCATED))
        };
        let mut namespace = self.namespaces.get(file.clone(), || {
            if !self.files.has(&file) && !self.files.has(&self.index("types")) {
                return Ok(Arc::default());
            }
            let text = Arc::new(self.files.read(&file)?);
            index(&text, 0..text.len())
        })?;
        for name in module.split_terminator('.').take(DEEPEST_MODULE) {
            let Some(range) = namespace.namespaces.get(name) else { return Ok(Arc::default()) };
            let key = format!("{file}:{}", range.start);
            namespace = self.namespaces.get(key, || index(&namespace.text, range.clone()))?;
        }
        Ok(namespace)
    }

    fn has_interface(&self, side: Side, path: &str) -> bool {
        let (module, name) = split(path);
        self.namespace(side, module).is_ok_and(|found| found.interfaces.contains_key(name))
    }
}

impl SdkLanguage for Npm {
    fn files(&self) -> &SdkFiles {
        &self.files
    }

    fn package(&self) -> Package {
        let Manifest { name, version, .. } = &self.manifest;
        Package {
            provider: self.provider(),
            version: version.as_ref().map(|version| version.trim_start_matches('v').to_owned()),
            ecosystem: Some(Ecosystem::Npm),
            npm: Some(name.clone()),
            ..Package::default()
        }
    }

    fn submodules(&self, module: &str) -> Result<Vec<String>> {
        let index = self.index(module);
        let text = self.files.read(&index)?;
        let imports = scan::file(&text).ok_or_else(|| self.files.error(&index, TRUNCATED))?;
        Ok(folders_imported(self, &index, &imports))
    }

    fn exports(&self, module: &str) -> Result<Exports> {
        let mut exports = Exports::default();
        self.add_exports(&self.index(module), &mut exports, 0)?;
        Ok(exports)
    }

    fn items(&self, _: &str, file: &str) -> Result<Vec<(String, Item)>> {
        items::read(self, file)
    }

    fn mixins(&self, file: &str) -> Vec<(String, Field)> {
        let text = if file.ends_with("Mixins.d.ts") { self.files.read(file).ok() } else { None };
        self.generated().mixins(&text.unwrap_or_default())
    }

    fn imported_file(&self, path: &[&str]) -> Option<String> {
        Some(self.resolve(&self.index(""), &format!("./{}", path.join("/")))? + ".d.ts")
    }

    fn tokens(&self, file: &str) -> Option<Vec<String>> {
        let (token, mut aliases) = items::identity(&items::script(self, file).ok()?)?;
        aliases.push(token);
        Some(aliases)
    }

    fn object(&self, path: &str, side: Side) -> Result<Option<Object>> {
        let (module, name) = split(path);
        let nested = self.namespace(side, module)?;
        let suffixed = format!("{name}Args");
        // `FooArgs` is the input form of `Foo` wherever there is also a `FooArgsArgs`.
        let order = if name.ends_with("Args") { [&suffixed, name] } else { [name, &suffixed] };
        let Some(range) = order.iter().find_map(|name| nested.interfaces.get(*name)) else {
            return Ok(self.own_object(path));
        };
        let unreadable =
            || self.files.error(&self.nested_file(side), format!("cannot read {path}"));
        Ok(Some(Object {
            fields: self.generated().fields(&nested.text[range.clone()]).ok_or_else(unreadable)?,
        }))
    }

    fn output_files(&self, _: &dyn Api) -> Vec<String> {
        vec![self.nested_file(Side::Output)]
    }
}

impl Namespace {
    fn new(text: &Arc<String>, range: Range<usize>) -> Option<Self> {
        let mut namespace = Self { text: Arc::clone(text), ..Self::default() };
        for declaration in scan::declarations(&text[range])? {
            let bodies = match declaration.keyword {
                "interface" => &mut namespace.interfaces,
                "namespace" => &mut namespace.namespaces,
                _ => continue,
            };
            bodies.insert(declaration.name.to_owned(), range_in(text, declaration.body()?));
        }
        Some(namespace)
    }
}

/// `import * as compute from "./compute";`
fn folders_imported(npm: &Npm, index: &str, declarations: &[scan::NpmDeclaration]) -> Vec<String> {
    let folder = |import: &scan::NpmDeclaration| {
        let specifier = string(import.rest.strip_prefix("* as ")?.split_once(" from ")?.1)?;
        let name = specifier.strip_prefix("./").filter(|name| !name.contains(['.', '/']))?;
        // Hand-written code may import a plain file in the same way.
        let is_file = npm.files.has(&format!("{}.d.ts", npm.resolve(index, &specifier)?));
        (!is_file && !name.is_empty()).then(|| name.to_owned())
    };
    declarations.iter().filter_map(folder).collect()
}

/// Some publishers leave the compiled code in a folder. Without a provider class, a package must
/// be built on Pulumi.
fn code_folder(files: &SdkFiles, package: &str) -> Option<String> {
    let roots = ["", "bin/", "dist/", "lib/"].map(|folder| format!("{package}{folder}"));
    let holding = |name: &str| {
        let has = |root: &str, name: &str| files.has(&format!("{root}{name}"));
        roots.iter().find(|root| has(root, "index.d.ts") && has(root, name)).cloned()
    };
    holding("provider.d.ts").or_else(|| {
        let manifest = files.read(&format!("{package}package.json")).ok()?;
        let manifest: serde_json::Value = serde_json::from_str(&manifest).ok()?;
        let needs_core = |key: &&str| manifest[key]["@pulumi/pulumi"].is_string();
        ["dependencies", "peerDependencies"].into_iter().find(needs_core)?;
        holding("index.js")
    })
}
