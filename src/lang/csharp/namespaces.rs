//! Namespaces, and the `using`s that a project gives all its files.

use std::path::Path;
use std::sync::Arc;

use crate::api::Package;
use crate::ir::{Export, Exported, Expr, Module};
use crate::lang::has_extension;
use crate::lang::nominal::packages::{
    self, OWN_PROJECT, Projects, SIBLING, after_keyword, dotted_name, without_word,
};
use crate::text::{SourceFile, Span};

/// The package of the files that have `global using`s, which no program can name.
const GLOBAL: &str = "global using";

pub static PROJECTS: Projects = Projects {
    is_source: |path| has_extension(path, &["cs", "csproj"]),
    is_build_file: is_project,
    packages: |path, source| {
        let mut all: Vec<_> = declared(source).map(str::to_owned).collect();
        if after_keyword(source, "global").next().is_some() || is_project(path) {
            // Its classes are found through that ring too, as every file sees it.
            all.insert(0, GLOBAL.into());
        }
        all
    },
};

pub fn is_project(path: &Path) -> bool {
    has_extension(path, &["csproj"])
}

/// The root namespace, in lower case: only a schema has the capitals of `Pulumi.OpenStack`.
pub fn package(package: &Package) -> String {
    let stated = |key: &str| package.dotnet.as_ref()?.namespaces.get(key).cloned();
    let scope = package.npm.as_deref().and_then(|name| name.strip_prefix('@')?.split('/').next());
    let root = package.dotnet.as_ref().and_then(|names| names.root_namespace.as_deref()).or(scope);
    let name = stated(&package.provider).unwrap_or_else(|| match package.provider.as_str() {
        "ec" => "ElasticCloud".into(),
        provider => provider.replace('-', ""),
    });
    format!("{}.{name}", root.unwrap_or("pulumi")).to_lowercase()
}

/// How many of a namespace's first steps are an SDK's root, if it looks like one.
pub fn root_length<S: AsRef<str>>(steps: &[S]) -> Option<usize> {
    match (
        steps.first()?.as_ref().to_lowercase().as_str(),
        steps.get(1)?.as_ref().to_lowercase().as_str(),
    ) {
        (_, "pulumipackage") => Some(3).filter(|_| steps.len() > 2),
        ("pulumi", name)
            if name.starts_with("input")
                || name.starts_with("output")
                || name.ends_with("options") =>
        {
            None
        }
        ("pulumi", "config" | "deployment" | "stack" | "alias" | "log") => None,
        ("pulumi" | "pulumiverse", _) => Some(2),
        _ => None,
    }
}

/// A namespace as the IR has it: an SDK's is in lower case.
pub fn specifier(namespace: &str) -> String {
    match root_length(&Vec::from_iter(namespace.split('.'))) {
        Some(_) => namespace.to_lowercase(),
        None => namespace.to_owned(),
    }
}

pub fn segments(specifier: &str) -> Vec<&str> {
    let steps: Vec<_> = specifier.split('.').collect();
    match (steps[0], root_length(&steps)) {
        // The standard library's names are globals.
        ("System", _) => Vec::new(),
        ("Pulumi", None) => [&["pulumi"], &steps[1..]].concat(),
        (_, Some(length)) => {
            let end = steps[..length].iter().map(|step| step.len() + 1).sum::<usize>() - 1;
            [&[&specifier[..end]], &steps[length..]].concat()
        }
        _ => steps,
    }
}

pub fn declared(source: &[u8]) -> impl Iterator<Item = &str> {
    after_keyword(source, "namespace").map(dotted_name)
}

/// The namespaces whose names a file sees without a `using`, the nearest last.
fn around(source: &[u8]) -> Vec<String> {
    let own = declared(source).next().unwrap_or_default();
    let outer = own.match_indices('.').map(|(dot, _)| &own[..dot]);
    let all = [GLOBAL, ""].into_iter().chain(outer).chain([own]);
    let mut all: Vec<_> = all.map(|namespace| format!("{OWN_PROJECT}{namespace}")).collect();
    all.dedup();
    all
}

pub fn specifiers(source: &[u8]) -> Vec<String> {
    let global = after_keyword(source, "global").filter_map(|text| without_word(text, "using"));
    let mut all = around(source);
    for text in after_keyword(source, "using").chain(global) {
        let text = text.rsplit(|&byte| byte == b'=').next().unwrap_or(text).trim_ascii_start();
        let name = dotted_name(without_word(text, "static").unwrap_or(text));
        // It may end in a class.
        all.extend([name, name.rsplit_once('.').map_or("", |(outer, _)| outer)].map(specifier));
    }
    all.extend(project_usings(source).map(|(name, _)| specifier(name)));
    all.retain(|specifier| !specifier.is_empty());
    all.push(SIBLING.into());
    all
}

/// Joins a lowered file to its namespace and its project.
pub fn connect(module: &mut Module) {
    packages::export_classes(module);
    let source = module.file.clone();
    let own = module.push(Expr::Import { specifier: SIBLING.into(), default: false }, Span::at(0));
    module.exports.push(Export { name: Exported::Wildcard, value: own });
    // After a dot, as in `Infra.Helpers`, a name starts in lower case.
    let classes = module.exports.iter().filter_map(|export| match &export.name {
        Exported::Named(name) => Some((crate::api::path::lower_first(name), export.value)),
        _ => None,
    });
    let classes: Vec<_> =
        classes.map(|(name, value)| Export { name: Exported::Named(name), value }).collect();
    module.exports.extend(classes);
    // The project may use it for all its files, in ways that we do not read.
    packages::see(module, "Pulumi", false);
    module.wildcards.rotate_right(1);
    for specifier in around(&source.bytes) {
        packages::see(module, &specifier, false);
    }
}

/// A project file, of which only the `<Using Include="..." />` items matter.
pub fn lower_project(file: &Arc<SourceFile>) -> Module {
    let mut module = Module::new(file.clone());
    for (name, tag) in project_usings(&file.bytes) {
        let start = name.as_ptr().addr() - file.bytes.as_ptr().addr();
        let import = Expr::Import { specifier: specifier(name), default: false };
        let value = module.push(import, Span::new(start, start + name.len()));
        let name = attribute(tag, "Alias")
            .map_or(Exported::Wildcard, |alias| Exported::Named(alias.into()));
        module.exports.push(Export { name, value });
    }
    packages::see(&mut module, SIBLING, true);
    module
}

fn project_usings(source: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    let tags = memchr::memmem::find_iter(source, "<Using ")
        .filter_map(|at| source[at..].split(|&byte| byte == b'>').next());
    tags.filter_map(|tag| Some((attribute(tag, "Include")?, tag)))
}

fn attribute<'s>(tag: &'s [u8], name: &str) -> Option<&'s str> {
    let at = memchr::memmem::find(tag, format!("{name}=").as_bytes())?;
    Some(dotted_name(tag.get(at + name.len() + 2..)?))
}
