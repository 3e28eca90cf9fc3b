//! Reads a Python package: its metadata, `__init__.py` files and nested types.

mod components;
mod fields;
mod items;
mod scan;
mod types;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::Cache;
use super::files::SdkFiles;
use super::punctuation::{TRUNCATED, range_in, split_outside, string, strings_after, word};
use super::spelling::function_name;
use super::tree::{Exports, SdkLanguage};
use crate::api::path::split;
use crate::api::{Api, Ecosystem, Item, Object, Package, Side, is_python_keyword};
use crate::error::Result;
use types::PythonScope;

/// How generated files begin. Hand-written ones may hold anything.
const GENERATED: &str = "# coding";
/// Enough of a generated file to hold its imports and its `__all__`.
const HEAD: u64 = 2048;

pub struct PythonSdk {
    files: SdkFiles,
    /// The folder of the root `__init__.py`.
    root: String,
    classes: Cache<Classes>,
}

/// A file of many classes, and where each lies in it.
#[derive(Default)]
struct Classes {
    text: String,
    ranges: FxHashMap<String, Range<usize>>,
}

impl PythonSdk {
    pub fn is_at(files: &SdkFiles, folder: &str) -> bool {
        let has = |name| files.has(&format!("{folder}{name}"));
        has("__init__.py") && has("provider.py") && (has("_utilities.py") || has("utilities.py"))
    }

    pub fn new(files: SdkFiles, root: &str) -> Self {
        Self { files, root: root.to_owned(), classes: Cache::default() }
    }

    fn file(&self, module: &str, name: &str) -> String {
        let folder = |name| [name, if is_python_keyword(name) { "_/" } else { "/" }];
        let folders: String = module.split_terminator('.').flat_map(folder).collect();
        format!("{}{folders}{name}", self.root)
    }

    fn classes(&self, module: &str, name: &str) -> Result<Arc<Classes>> {
        let file = self.file(module, name);
        self.classes.get(file.clone(), || {
            let is_imported = |init: String| {
                let stem = name.trim_end_matches(".py");
                init.contains(&format!("from .{stem} import"))
                    || init.contains(&format!("from . import {stem}"))
            };
            if !self.files.has(&file)
                && !self.files.read(&self.file(module, "__init__.py")).is_ok_and(is_imported)
            {
                return Ok(Arc::default());
            }
            let classes = Classes::new(self.files.read(&file)?);
            classes.map(Arc::new).ok_or_else(|| self.files.error(&file, TRUNCATED))
        })
    }

    /// The one item of a generated file, going by its `__all__`.
    fn sole_item(&self, file: &str) -> Option<String> {
        let head = self.files.head(file, HEAD).ok().filter(|head| head.starts_with(GENERATED))?;

        match &split_outside(exported(&head)?, b',').filter_map(string).collect::<Vec<_>>()[..] {
            [result, awaitable, ..] if awaitable.strip_prefix("Awaitable") == Some(result) => {
                result.strip_suffix("Result").map(function_name)
            }
            [args, class] if matches!(args.strip_prefix(class), Some("Args" | "InitArgs")) => {
                Some(class.clone())
            }
            _ => None,
        }
    }

    /// The package registers its own name, which survives a copy into a folder called `old`.
    fn import_name(&self) -> Option<String> {
        let init = self.files.read(&self.file("", "__init__.py")).ok()?;
        if let Some(module) = strings_after(&init, "\"fqn\":").next() {
            return Some(word(&module).0.to_owned());
        }
        let folder = self.files.origin().canonicalize().ok()?.join(&self.root);
        Some(folder.file_name()?.to_str()?.to_owned())
    }

    /// From a wheel's `name-1.0.dist-info` or an sdist's `PKG-INFO`, which lie beside the package.
    fn distribution_version(&self, import_name: &str) -> Option<String> {
        let beside = self.root.strip_suffix(&format!("{import_name}/"))?;
        let wheel = self.files.folders(beside).into_iter().find_map(|folder| {
            let (name, version) = folder.strip_suffix(".dist-info")?.split_once('-')?;
            (name == import_name).then(|| version.to_owned())
        });
        wheel.or_else(|| {
            let info = self.files.read(&format!("{beside}PKG-INFO")).ok()?;
            info.lines().find_map(|line| line.strip_prefix("Version: ")).map(str::to_owned)
        })
    }
}

impl SdkLanguage for PythonSdk {
    fn files(&self) -> &SdkFiles {
        &self.files
    }

    fn package(&self) -> Package {
        let plugin = self.files.read(&self.file("", "pulumi-plugin.json")).unwrap_or_default();
        let plugin: Value = serde_json::from_str(&plugin).unwrap_or_default();
        // Any Terraform provider is one plugin, whose parameters say which.
        let stated = |key| {
            plugin["parameterization"][key].as_str().or(plugin[key].as_str()).map(str::to_owned)
        };
        let python = self.import_name();
        let version = python.as_deref().and_then(|name| self.distribution_version(name));
        Package {
            provider: stated("name").unwrap_or_default(),
            version: version.or_else(|| stated("version")),
            ecosystem: Some(Ecosystem::Python),
            python,
            ..Package::default()
        }
    }

    fn submodules(&self, module: &str) -> Result<Vec<String>> {
        let init = self.files.read(&self.file(module, "__init__.py"))?;
        let folder = self.file(module, "");
        let mut names = self.files.folders(&folder);
        names.retain(|name| self.files.has(&format!("{folder}{name}/__init__.py")));
        // Those that are imported and missing must give an error when they are asked for.
        names.extend(strings_after(&init, "lazy_import(").map(|path| split(&path).1.to_owned()));
        let importable = names.iter().filter(|name| !name.is_empty() && word(name).1.is_empty());
        Ok(importable.map(|name| module_name(name).to_owned()).collect())
    }

    fn exports(&self, module: &str) -> Result<Exports> {
        let name = self.file(module, "__init__.py");
        let init = self.files.read(&name)?;
        let mut exports = Exports::default();
        for line in scan::lines(&init).ok_or_else(|| self.files.error(&name, TRUNCATED))? {
            let import = line.text.strip_prefix("from .").map(word);
            let Some((stem, "import *")) = import.filter(|(stem, _)| *stem != "_inputs") else {
                continue;
            };
            let file = self.file(module, &format!("{stem}.py"));
            match self.sole_item(&file) {
                Some(name) => drop(exports.named.insert(name, file)),
                None => exports.starred.push(file),
            }
        }
        Ok(exports)
    }

    fn items(&self, module: &str, file: &str) -> Result<Vec<(String, Item)>> {
        items::read(PythonScope { python: self, module }, file)
    }

    fn tokens(&self, file: &str) -> Option<Vec<String>> {
        items::tokens(&self.files.read(file).ok()?)
    }

    fn object(&self, path: &str, side: Side) -> Result<Option<Object>> {
        let (module, name) = split(path);
        let (file, suffixed) = match side {
            Side::Input => ("_inputs.py", format!("{name}Args")),
            Side::Output if name.starts_with("Get") => ("outputs.py", format!("{name}Result")),
            Side::Output => ("outputs.py", name.to_owned()),
        };
        let classes = self.classes(module, file)?;
        let range = classes.ranges.get(&suffixed).or_else(|| classes.ranges.get(name));
        if range.is_none() && classes.lists(&suffixed) {
            return Err(self
                .files
                .error(&self.file(module, file), format!("does not declare {suffixed}")));
        }
        let lines = range.and_then(|range| scan::lines(&classes.text[range.clone()]));
        let scope = PythonScope { python: self, module };
        let class = lines.as_deref().and_then(|lines| scan::blocks(lines).next());
        Ok(class.map(|class| Object { fields: scope.properties(class) }))
    }

    fn output_files(&self, tree: &dyn Api) -> Vec<String> {
        tree.modules().iter().map(|module| self.file(module, "outputs.py")).collect()
    }
}

impl Classes {
    fn new(text: String) -> Option<Self> {
        let lines = scan::lines(&text)?;
        let classes = scan::blocks(&lines).filter_map(|block| {
            let name = block.defines("class")?;
            let range =
                range_in(&text, block.head).start..range_in(&text, block.body.last()?.text).end;
            Some((name.to_owned(), range))
        });
        let ranges = classes.collect();
        Some(Self { text, ranges })
    }

    fn lists(&self, name: &str) -> bool {
        exported(&self.text).is_some_and(|list| list.contains(&format!("'{name}'")))
    }

    fn has(&self, name: &str) -> bool {
        self.ranges.contains_key(name)
    }
}

/// What stands between the brackets of a file's `__all__`.
fn exported(text: &str) -> Option<&str> {
    Some(text.split_once("\n__all__ = [")?.1.split_once(']')?.0)
}

/// The module in the folder `lambda_` is `lambda`.
fn module_name(folder: &str) -> &str {
    folder.strip_suffix('_').filter(|name| is_python_keyword(name)).unwrap_or(folder)
}
