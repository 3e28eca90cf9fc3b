//! A file's imports, and the paths of an SDK. A path holds the SDK's major version.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::tokens::{Lexeme, code, selections};
use crate::api::Package;
use crate::ir::ExprId;
use crate::lang::Page;
use crate::plan::Migration;
use crate::report::{Certainty, Evidence, Finding, Fix};
use crate::text::{Edit, SourceFile, Span, line_ending};

const AZURE_NATIVE: &str = "github.com/pulumi/pulumi-azure-native-sdk";

pub struct ImportSpec<'s> {
    pub alias: Option<&'s str>,
    pub path: &'s str,
    /// From the alias to the closing quote.
    pub span: Span,
    /// It stands in `import (...)`.
    pub is_grouped: bool,
}

pub fn specs(source: &[u8]) -> Vec<ImportSpec<'_>> {
    let (mut found, mut is_grouped, mut is_inside, mut alias) = (Vec::new(), false, false, None);
    let text = |span: Span| str::from_utf8(span.of(source)).unwrap_or_default();
    let has_clause = code(source).next().is_some_and(|(_, first)| text(first) == "package");
    for (lexeme, span) in code(source).skip(if has_clause { 2 } else { 0 }) {
        match (lexeme, text(span)) {
            (_, "import") => is_inside = true,
            (_, ";") => {}
            _ if !is_inside => break,
            (_, "(") => is_grouped = true,
            (_, ")") => (is_grouped, is_inside) = (false, false),
            (Lexeme::Quoted, quoted) => {
                let path = quoted.trim_matches(['"', '`']);
                let whole = Span::new(alias.unwrap_or(span).start, span.end);
                found.push(ImportSpec {
                    alias: alias.take().map(text),
                    path,
                    span: whole,
                    is_grouped,
                });
                is_inside = is_grouped;
            }
            _ => alias = Some(span),
        }
    }
    found
}

impl ImportSpec<'_> {
    /// What the file calls the package. Only the package itself says so, but it is nearly always a
    /// part of the path, and the file must use it: `helm/v3` is `helm`, and `core/v1` is `v1`.
    pub fn local_name(&self, is_used: impl Fn(&str) -> bool) -> String {
        if let Some(alias) = self.alias {
            return alias.to_owned();
        }
        let mut steps = self.path.rsplit('/');
        let last = steps.next().unwrap_or_default();
        let named = if major_of(last).is_some() { steps.next().unwrap_or(last) } else { last };
        let joined = named.replace(['-', '.'], "");
        let mut likely = [last, named, &joined].into_iter().chain(named.rsplit(['-', '.']));
        likely.find(|name| is_used(name)).unwrap_or(&joined).to_owned()
    }
}

/// A new import beside the file's others. `tidy` then puts it in order.
pub fn insertion(source: &[u8], alias: Option<&str>, path: &str) -> Option<Edit> {
    let all = specs(source);
    let is_standard = |path: &str| !path.split('/').next().unwrap_or_default().contains('.');
    let shared = |spec: &&ImportSpec| {
        let length = spec.path.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
        (is_standard(spec.path) == is_standard(path), length)
    };
    // Of equals, the first. `import "C"` must keep the comment above it.
    let nearest = all.iter().rev().filter(|spec| spec.path != "C").max_by_key(shared)?;
    let ending = line_ending(source, nearest.span.start);
    let spec = format!("{}\"{path}\"", alias.map_or(String::new(), |alias| format!("{alias} ")));
    let gap = if is_standard(nearest.path) == is_standard(path) { "" } else { ending };
    let beside = if gap.is_empty() || !is_standard(path) { nearest } else { &all[0] };
    let next = if beside.is_grouped { format!("{gap}\t") } else { "import ".to_owned() };
    Some(Edit::insert(beside.span.start, format!("{spec}{ending}{next}")))
}

/// An import path of one provider's SDK.
pub struct SdkPath<'a> {
    /// Majors 0 and 1 share a path, and are both 1.
    major: u64,
    /// What stands before and after the major, up to the root package.
    around: (&'a str, &'a str),
    /// The steps of the schema's module.
    pub module: Vec<&'a str>,
}

impl<'a> SdkPath<'a> {
    /// The path, if it leads into this version of the SDK.
    pub fn of_version(path: &'a str, package: &Package) -> Option<Self> {
        let found = Self::parse(path, package)?;
        // Only the services whose modules are bumped.
        let is_bumped = found.around.0 != AZURE_NATIVE || package.go_modules.is_empty() || {
            let service = &found.module[..found.module.len().min(1)];
            package.go_modules.contains(&found.to(package, service))
        };
        (is_bumped && major(package).is_none_or(|own| own == found.major)).then_some(found)
    }

    /// The path, if it leads into any version.
    pub fn parse(path: &'a str, package: &Package) -> Option<Self> {
        let steps = |below: &'a str| below.split('/').filter(|step| !step.is_empty());
        if package.provider == "azure-native"
            && let Some(below) = path.strip_prefix(AZURE_NATIVE)
        {
            // `network/v2/v20240801`: a module for each service, and below it one for each API.
            let major = steps(below).find_map(major_of).unwrap_or(1);
            let module = steps(below).filter(|step| major_of(step).is_none()).collect();
            return Some(Self { major, around: (AZURE_NATIVE, ""), module });
        }
        let root = match package.go.as_deref() {
            Some(root) if path.strip_prefix(root).is_some_and(is_below) => &path[..root.len()],
            _ => conventional_root(path, package)?,
        };
        let (major, around) = split_at_major(root);
        Some(Self { major, around, module: steps(&path[root.len()..]).collect() })
    }

    /// The path of a module in another version of the same SDK.
    pub fn to(&self, package: &Package, module: &[&str]) -> String {
        let major = major(package).unwrap_or(self.major);
        let suffix = if major > 1 { format!("/v{major}") } else { String::new() };
        let below = |steps: &[&str]| steps.iter().flat_map(|step| ["/", step]).collect::<String>();
        let (before, after) = self.around;
        if package.provider == "azure-native" && (major > 1 || before == AZURE_NATIVE) {
            let (service, rest) =
                module.split_at(module.len().min(usize::from(module != ["config"])));
            return format!("{AZURE_NATIVE}{}{suffix}{}", below(service), below(rest));
        }
        let root = match (&package.go_modules[..], &package.go) {
            ([module], _) if after.starts_with("/go/") && !module.contains("/go/") => {
                format!("{module}{after}")
            }
            (_, Some(root)) => root.clone(),
            _ => format!("{before}{suffix}{after}"),
        };
        root + &below(module)
    }
}

fn is_below(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with('/')
}

/// `host/owner/pulumi-acme/sdk/v2/go/acme`, without what follows.
fn conventional_root<'a>(path: &'a str, package: &Package) -> Option<&'a str> {
    let (module, below) = path.split_once("/go/")?;
    let (name, provider) = (below.split('/').next()?, package.provider.as_str());
    let root = &path[..module.len() + "/go/".len() + name.len()];
    if !package.go_modules.is_empty() {
        return package
            .go_modules
            .iter()
            .any(|pinned| pinned == module || pinned == root)
            .then_some(root);
    }
    let repository = split_at_major(root).1.0.strip_suffix("/sdk")?.rsplit('/').next()?;
    let is_ours = match repository.strip_prefix("pulumi-")?.strip_prefix(provider) {
        // aws-native's root package is `aws` too.
        Some(rest) => rest.is_empty(),
        None => name == provider.replace('-', ""),
    };
    is_ours.then_some(root)
}

/// A part of every path into the SDK that does not have `pulumi-PROVIDER`.
pub fn telltale(package: &Package) -> String {
    match package.go_modules.first().or(package.go.as_ref()) {
        Some(path) => split_at_major(path).1.0.to_owned(),
        None => format!("/go/{}", package.provider.replace('-', "")),
    }
}

fn split_at_major(root: &str) -> (u64, (&str, &str)) {
    let mut start = 0;
    for step in root.split('/') {
        if let Some(major) = major_of(step).filter(|_| start > 0) {
            return (major, (&root[..start - 1], &root[start + step.len()..]));
        }
        start += step.len() + 1;
    }
    (1, root.split_at(root.find("/go/").unwrap_or(root.len())))
}

/// `v2` is a major, and `v20240801` is a date.
fn major_of(step: &str) -> Option<u64> {
    step.strip_prefix('v')?.parse().ok().filter(|&major| major < 1000)
}

/// A schema may say its import path and not its version.
fn major(package: &Package) -> Option<u64> {
    let stated =
        || package.version.as_ref()?.trim_start_matches('v').split('.').next()?.parse().ok();
    let unstated = |root: &&String| *root != AZURE_NATIVE || stated().is_none();
    match package.go_modules.first().or(package.go.as_ref().filter(unstated)) {
        Some(root) => Some(split_at_major(root).0),
        None => stated().map(|major: u64| major.max(1)),
    }
}

/// What a file takes from either version of the SDK, and the modules that it imports. `None` if it
/// may also reach the SDK by a dot import, a type token or a setting's key.
pub fn names<'s>(source: &'s [u8], migration: &Migration) -> Option<Vec<Vec<&'s str>>> {
    let (old, new) = (migration.old_package(), migration.new_package());
    let provider = &old.provider;
    let texts = ["\"P:", "`P:", "providers:P", " \"P\")"].map(|text| text.replace('P', provider));
    if texts.iter().any(|text| memchr::memmem::find(source, text.as_bytes()).is_some()) {
        return None;
    }
    let (selected, mut paths) = (BTreeSet::from_iter(selections(source)), Vec::new());
    for spec in specs(source) {
        let found = SdkPath::of_version(spec.path, old).or(SdkPath::of_version(spec.path, new));
        let Some(SdkPath { module, .. }) = found else { continue };
        let name = spec.local_name(|name| selected.iter().any(|it| it.0 == name.as_bytes()));
        if name == "." {
            return None;
        }
        for (_, member) in selected.iter().filter(|it| it.0 == name.as_bytes()) {
            paths.push([&module[..], &[str::from_utf8(member).ok()?]].concat());
        }
        paths.push(module);
    }
    Some(paths)
}

/// Moves the file's imports of the old SDK to the new one's paths.
pub fn moved(file: &Arc<SourceFile>, migration: &Migration) -> Option<Fix> {
    let (old, new) = (migration.old_package(), migration.new_package());
    let mut fix = Fix::default();
    for spec in specs(&file.bytes) {
        let Some(path) = SdkPath::of_version(spec.path, old) else { continue };
        let moved = path.to(new, &path.module);
        // A module that is gone has no new path, and is reported with its uses.
        if moved == spec.path || migration.lost_module(&path.module) {
            continue;
        }
        let span = Span::new(spec.span.end - 1 - spec.path.len(), spec.span.end - 1);
        // One change for a module, however many of its packages are imported.
        let (mut was, mut now) = (spec.path, moved.as_str());
        while let (Some(old), Some(new)) = (was.rsplit_once('/'), now.rsplit_once('/'))
            && old.1 == new.1
        {
            (was, now) = (old.0, new.0);
        }
        fix.sites.push(Finding {
            file: file.clone(),
            span,
            kind: "import-path",
            change: format!("{was} is now {now}"),
            message: "Import the new version.".into(),
            evidence: Evidence::Old,
            respelled: None,
            suggestion: None,
            certainty: Certainty::Broken,
            source: None,
        });
        fix.edits.push((file.clone(), Edit::replace(span, moved)));
    }
    (!fix.edits.is_empty()).then_some(fix)
}

/// Makes an import of the old SDK one of a module of the new, under the same name.
pub fn reimport(page: Page, import: ExprId, module: &[String], local: &str) -> Option<Edit> {
    let (file, migration) = (page.module, page.migration);
    let steps: Vec<_> = module.iter().map(String::as_str).collect();
    let old = SdkPath::parse(file.specifier(import)?, migration.old_package())?;
    let alias = if steps.last() == Some(&local) { String::new() } else { format!("{local} ") };
    let spec = format!("{alias}\"{}\"", old.to(migration.new_package(), &steps));
    Some(Edit::replace(file.span(file.parent(import)?), spec))
}
