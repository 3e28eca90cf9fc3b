//! Holds the modules to their layers, and each type name to one meaning.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// From the bottom up. A module may use only those before it.
const LAYERS: [&str; 21] = [
    "error", "memo", "text", "yaml", "api", "report", "project", "sdk", "fetch", "base", "plan",
    "state", "ir", "syntax", "lang", "analyze", "rewrite", "recipe", "pipeline", "output", "cli",
];

/// The modules that parse. The others see only the IR, or YAML nodes.
const PARSERS: [&str; 4] = ["syntax", "yaml", "lang", "recipe"];

#[test]
fn a_module_uses_only_those_below_it() {
    let layer = |module: &str| {
        // The `template!` macro is exported from the crate's root.
        let module = if module == "template" { "text" } else { module };
        let position = LAYERS.iter().position(|&layer| layer == module);
        position.unwrap_or_else(|| panic!("{module} has no layer"))
    };
    for (module, path, code) in sources() {
        let own = layer(&module);
        for used in code.split("crate::").skip(1).flat_map(first_segments) {
            assert!(layer(used) <= own, "{path} uses {used}, which is above it");
        }
    }
}

#[test]
fn only_the_modules_that_parse_use_tree_sitter() {
    for (module, path, code) in sources() {
        assert!(PARSERS.contains(&&*module) || !code.contains("tree_sitter"), "{path}");
    }
}

#[test]
fn no_decision_looks_at_source_text() {
    for (module, path, code) in sources() {
        let looks =
            ["module.text(", ").text(", "file.bytes"].iter().any(|call| code.contains(call));
        // These two search edited text, and text that did not parse.
        let may = path.ends_with("unused.rs") || path.ends_with("unparsed.rs");
        assert!(may || !looks || !["analyze", "rewrite"].contains(&&*module), "{path}");
    }
}

#[test]
fn each_public_type_name_is_defined_once() {
    let mut places = BTreeMap::<String, Vec<String>>::new();
    for (_, path, code) in sources() {
        for line in code.lines().filter(|line| line.starts_with("pub")) {
            let mut words = line
                .split([' ', '<', '(', ')', ';', ':'])
                .skip_while(|word| !["struct", "enum", "trait", "type"].contains(word));
            if let Some(name) = words.nth(1).filter(|name| name.starts_with(char::is_uppercase)) {
                places.entry(name.into()).or_default().push(path.clone());
            }
        }
    }
    places.retain(|_, paths| paths.len() > 1);
    assert!(places.is_empty(), "{places:#?}");
}

/// `a` of `a::b`, or `a` and `c` of `{a::b, c}`.
fn first_segments(path: &str) -> Vec<&str> {
    let paths = match path.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split_terminator(',').collect(),
        None => vec![path],
    };
    let is_end = |c: char| !c.is_alphanumeric() && c != '_';
    let segments = paths.into_iter().filter_map(|path| path.trim().split(is_end).next());
    segments.filter(|segment| !segment.is_empty()).collect()
}

/// The top-level module, path and text of each file but the crate's roots.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let source = |path: std::path::PathBuf| {
        let top = Path::new(path.strip_prefix(&root).unwrap().iter().next().unwrap());
        let module = top.file_stem().unwrap().to_str().unwrap().to_owned();
        (module, path.display().to_string(), fs::read_to_string(&path).unwrap())
    };
    let mut sources: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|found| found == "rs"))
        .map(source)
        .collect();
    sources.retain(|(module, ..)| module != "lib" && module != "main");
    assert!(sources.len() >= LAYERS.len());
    sources
}
