//! Reads a compiled npm package: its manifest, index files and nested types.

mod items;
mod scan;
mod types;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Cache;
use super::files::Files;
use super::punctuation::{TRUNCATED, range_in, string, strings_after};
use super::tree::{DEEPEST_MODULE, Exports, Language};
use crate::api::path::split;
use crate::api::{Api, Ecosystem, Item, Object, Package, Side};
use crate::error::Result;

pub struct Npm {
    files: Files,
    /// The folder of the root `index.d.ts`.
    root: String,
    manifest: Manifest,
    namespaces: Cache<Namespace>,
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
    name: String,
}

/// One level of `types/input.d.ts` or `types/output.d.ts`, and where each body lies in that file.
#[derive(Default)]
struct Namespace {
    text: Arc<String>,
    interfaces: FxHashMap<String, Range<usize>>,
    namespaces: FxHashMap<String, Range<usize>>,
}

impl Npm {
    pub fn is_at(files: &Files, folder: &str) -> bool {
        files.has(&format!("{folder}package.json")) && code_folder(files, folder).is_some()
    }

    pub fn new(files: Files, folder: &str) -> Result<Self> {
        let name = format!("{folder}package.json");
        let manifest =
            serde_json::from_str(&files.read(&name)?).map_err(|cause| files.error(&name, cause))?;
        let root = code_folder(&files, folder).unwrap_or_default();
        Ok(Self { files, root, manifest, namespaces: Cache::default() })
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

impl Language for Npm {
    fn files(&self) -> &Files {
        &self.files
    }

    fn package(&self) -> Package {
        let Manifest { name, version, pulumi } = &self.manifest;
        Package {
            provider: pulumi.name.clone(),
            version: version.as_ref().map(|version| version.trim_start_matches('v').to_owned()),
            ecosystem: Some(Ecosystem::Npm),
            npm: Some(name.clone()),
            ..Package::default()
        }
    }

    /// `import * as compute from "./compute";`
    fn submodules(&self, module: &str) -> Result<Vec<String>> {
        let index = self.index(module);
        let text = self.files.read(&index)?;
        let imports = scan::file(&text).ok_or_else(|| self.files.error(&index, TRUNCATED))?;
        let folder = |import: &scan::Declaration| {
            let specifier = string(import.rest.strip_prefix("* as ")?.split_once(" from ")?.1)?;
            let name = specifier.strip_prefix("./").filter(|name| !name.contains(['.', '/']))?;
            // Hand-written code may import a plain file in the same way.
            let is_file = self.files.has(&format!("{}.d.ts", self.resolve(&index, &specifier)?));
            (!is_file && !name.is_empty()).then(|| name.to_owned())
        };
        Ok(imports.iter().filter_map(folder).collect())
    }

    fn exports(&self, module: &str) -> Result<Exports> {
        let index = self.index(module);
        let text = self.files.read(&index)?;
        let mut exports = Exports::default();
        for export in scan::file(&text).ok_or_else(|| self.files.error(&index, TRUNCATED))? {
            let target = |marker| self.resolve(&index, &strings_after(export.rest, marker).next()?);
            if export.keyword == "const" {
                // `const getAmiOutput: typeof import("./getAmi").getAmiOutput` follows `getAmi`.
                let Some(file) = target("import(").map(|stem| stem + ".d.ts") else { continue };
                let plain = export.name.strip_suffix("Output").and_then(|n| exports.named.get(n));
                if plain != Some(&file) {
                    exports.named.insert(export.name.to_owned(), file);
                }
            } else if let Some(stem) =
                export.rest.starts_with("* from").then(|| target("from ")).flatten()
            {
                let file = format!("{stem}.d.ts");
                let is_file = self.files.has(&file);
                exports.starred.push(if is_file { file } else { format!("{stem}/index.d.ts") });
            }
        }
        Ok(exports)
    }

    fn items(&self, _: &str, file: &str) -> Result<Vec<(String, Item)>> {
        items::read(self, file)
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
            return Ok(None);
        };
        let unreadable =
            || self.files.error(&self.nested_file(side), format!("cannot read {path}"));
        Ok(Some(Object {
            fields: self.fields(&nested.text[range.clone()]).ok_or_else(unreadable)?,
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

/// Some publishers leave the compiled code in `bin`.
fn code_folder(files: &Files, package: &str) -> Option<String> {
    let has_code = |root: &String| {
        ["index.d.ts", "provider.d.ts"].iter().all(|name| files.has(&format!("{root}{name}")))
    };
    [package.to_owned(), format!("{package}bin/")].into_iter().find(has_code)
}
