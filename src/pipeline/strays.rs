//! Code that a language would not find by its name or place: scripts, notebooks, and ignored
//! files that a program imports. It is brought into the tree, and its findings are put back.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::mention::Mentions;
use super::unread::{self, reader};
use crate::project::{Aside, Tree, read};
use crate::report::{Report, Skipped};
use crate::text::{BOM, SourceFile};

/// What compilers write beside their sources.
const COMPILED: [&str; 5] = [".js", ".mjs", ".cjs", ".jsx", ".d.ts"];

pub fn gather(tree: &mut Tree, providers: &[Mentions]) {
    let uses_sdk = |source: &[u8]| {
        providers.iter().any(|provider| provider.best(source).is_some_and(|it| it.is_use))
    };
    let stand_in = |path: &PathBuf| {
        let extension = unread::extension(path);
        let is_named = tree.roots.contains(path);
        let is_candidate = matches!(&*extension, "" | "ipynb" | "pyi" | "pyw" | "cgi") || is_named;
        if !is_candidate || reader(path).is_some() || !unread::may_be_code(path) {
            return None;
        }
        let file = read(path).ok()?;
        if extension == "ipynb"
            && !is_named
            && providers.iter().all(|it| it.best(&file.bytes).is_none())
        {
            return None;
        }
        let (kind, bytes) = match &*extension {
            "ipynb" => cells(&file.bytes)?,
            "pyi" | "pyw" => ("py", file.bytes.clone()),
            _ => (interpreter(&file.bytes)?, file.bytes.clone()),
        };
        // The word keeps it apart from a real `deploy.py`, and from `import deploy`.
        let name = path.with_added_extension(format!("sdkshift.{kind}"));
        // A script may get its resources from the program's modules, and name no SDK.
        let is_wanted =
            extension != "pyi" && (is_named || extension != "ipynb") || uses_sdk(&bytes);
        is_wanted.then(|| (path.clone(), SourceFile { path: name, bytes }))
    };
    for (real, stand_in) in tree.files.par_iter().filter_map(stand_in).collect::<Vec<_>>() {
        tree.replace(&real, stand_in);
    }

    let mut by_top: FxHashMap<&Path, Vec<PathBuf>> = FxHashMap::default();
    for (path, aside) in &tree.aside {
        let is_compiled = || COMPILED.iter().any(|end| path.to_string_lossy().ends_with(end));
        if let Aside::Ignored { top } = aside
            && reader(path).is_some()
            && !is_compiled()
            && read(path).is_ok_and(|file| uses_sdk(&file.bytes))
        {
            by_top.entry(top).or_default().push(path.clone());
        }
    }
    by_top.retain(|top, _| {
        let folder = top.parent().unwrap_or(top);
        let project = folder.ancestors().find(|it| tree.is_program(it)).unwrap_or(folder);
        imported_names(tree, |path| path.starts_with(project)).contains(&stem(top))
    });
    for path in by_top.into_values().flatten().collect::<Vec<_>>() {
        tree.admit_ignored(&path);
    }
}

/// Every step of every specifier that the wanted files import: `lib` and `gates` of `./lib/gates`.
pub fn imported_names(tree: &Tree, is_wanted: impl Fn(&Path) -> bool + Sync) -> FxHashSet<String> {
    let specifiers = |path: &PathBuf| Some(reader(path)?.specifiers(&tree.read(path).ok()?.bytes));
    let all = tree.files.par_iter().filter(|path| is_wanted(path)).filter_map(specifiers).flatten();
    let steps = |specifier: String| Vec::from_iter(specifier.split(['/', '.', '@']).map(step));
    all.flat_map(steps).collect()
}

pub fn stem(path: &Path) -> String {
    step(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// Python imports what the folder `shared-infra` holds as `shared_infra`.
fn step(name: &str) -> String {
    name.replace('-', "_")
}

/// The extension for a script that begins `#!/usr/bin/env -S uv run` or the like.
fn interpreter(source: &[u8]) -> Option<&'static str> {
    let line = source.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
    str::from_utf8(line).ok()?.split(['/', ' ', '\r']).find_map(|word| match word {
        "uv" | "pipx" => Some("py"),
        "node" | "nodejs" => Some("js"),
        "ts-node" | "tsx" | "bun" | "deno" => Some("ts"),
        _ => word.starts_with("python").then_some("py"),
    })
}

/// A notebook's code as one file, and the extension for it.
fn cells(source: &[u8]) -> Option<(&'static str, Vec<u8>)> {
    let notebook: Value =
        serde_json::from_slice(source.strip_prefix(BOM).unwrap_or(source)).ok()?;
    let kind = match notebook["metadata"]["language_info"]["name"].as_str() {
        None | Some("python") => "py",
        Some("typescript" | "javascript") => "ts",
        Some(_) => return None,
    };
    let mut code = String::new();
    for cell in notebook["cells"].as_array()?.iter().filter(|cell| cell["cell_type"] == "code") {
        let text: String = match &cell["source"] {
            Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
            whole => whole.as_str()?.to_owned(),
        };
        // `%pip install` and `!ls` are the notebook's, not the language's.
        for line in text.lines().filter(|line| !line.starts_with(['%', '!'])) {
            code.extend([line, "\n"]);
        }
    }
    Some((kind, code.into_bytes()))
}

/// Moves what was found in stand-ins to the files that they stand for.
pub fn put_back(tree: &Tree, report: &mut Report) {
    let in_notebook = |path: &Path| tree.stood_for(path).is_some_and(unread::is_notebook);
    let reason = "It must change together with a notebook. Migrate both by hand.";
    report.withdraw(reason, |fix| fix.edits.iter().any(|(file, _)| in_notebook(&file.path)));
    report.passed_over.retain(|site| !in_notebook(&site.file.path));
    let mut changes: FxHashMap<PathBuf, Vec<String>> = FxHashMap::default();
    for site in report.manual.extract_if(.., |site| in_notebook(&site.file.path)) {
        changes.entry(site.file.path.clone()).or_default().push(site.change);
    }
    for (path, mut changes) in changes {
        changes.sort();
        changes.dedup();
        let reason =
            format!("Notebooks are not edited. Migrate it by hand: {}.", changes.join("; "));
        report.skipped.push(Skipped { path, reason });
    }

    let mut scripts: FxHashMap<&Path, Arc<SourceFile>> = FxHashMap::default();
    let mut rename = |file: &mut Arc<SourceFile>| {
        if let Some(real) = tree.stood_for(&file.path) {
            let renamed = || Arc::new(SourceFile { path: real.into(), bytes: file.bytes.clone() });
            *file = scripts.entry(real).or_insert_with(renamed).clone();
        }
    };
    for fix in &mut report.fixes {
        fix.sites.iter_mut().for_each(|site| rename(&mut site.file));
        fix.edits.iter_mut().for_each(|(file, _)| rename(file));
    }
    for site in report.manual.iter_mut().chain(&mut report.passed_over).chain(&mut report.cautions)
    {
        rename(&mut site.file);
    }
    let skipped = report.skipped.iter_mut().map(|file| &mut file.path);
    for path in skipped.chain(report.account.iter_mut().map(|file| &mut file.path)) {
        if let Some(real) = tree.stood_for(path) {
            *path = real.to_owned();
        }
    }
}
