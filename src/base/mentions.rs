//! Which source files name which packages, in one pass however many packages there are.

use std::fs;
use std::path::Path;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::git::Repository;
use crate::project::Runtime;

pub const RUNTIMES: [Runtime; 6] =
    [Runtime::Node, Runtime::Python, Runtime::Go, Runtime::Dotnet, Runtime::Jvm, Runtime::Yaml];

/// The files that have each word.
pub type FilesByWord<'a> = FxHashMap<String, Vec<&'a Path>>;

pub fn search<'a>(
    repository: &'a Repository,
    runtime: Runtime,
    words: &[String],
) -> FilesByWord<'a> {
    let extensions: &[&str] = match runtime {
        Runtime::Node => &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
        Runtime::Python => &["py", "ipynb"],
        Runtime::Go => &["go"],
        Runtime::Dotnet => &["cs", "fs", "fsx", "vb"],
        Runtime::Jvm => &["java", "kt", "groovy", "scala"],
        Runtime::Yaml => &[],
    };
    let finder =
        AhoCorasick::builder().ascii_case_insensitive(runtime == Runtime::Dotnet).build(words);
    let finder = finder.expect("names of packages fit in an automaton");
    let is_source = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        extensions.iter().any(|it| extension.eq_ignore_ascii_case(it))
    };
    let words_in = |path: &'a Path| {
        // What a sparse checkout leaves out may have any of them.
        if repository.absent.contains(path) {
            return (path, (0..words.len()).collect());
        }
        let text = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
        let is_word =
            |at: usize| text.get(at).is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'_');
        let whole = finder
            .find_overlapping_iter(&text)
            .filter(|found| !is_word(found.start().wrapping_sub(1)) && !is_word(found.end()));
        (path, whole.map(|found| found.pattern().as_usize()).collect::<FxHashSet<_>>())
    };
    let sources = repository.files.par_iter().filter(|path| is_source(path));
    let mut mentions = FilesByWord::default();
    for (path, found) in sources.map(|path| words_in(path)).collect::<Vec<_>>() {
        for index in found {
            mentions.entry(words[index].clone()).or_default().push(path);
        }
    }
    mentions
}

/// How source code names the SDK of one of Pulumi's own providers.
pub fn usual_word(runtime: Runtime, provider: &str) -> String {
    match runtime {
        Runtime::Node => format!("@pulumi/{provider}"),
        Runtime::Python => format!("pulumi_{}", provider.replace('-', "_")),
        Runtime::Go if provider.starts_with("azure-native") => format!("pulumi-{provider}"),
        // A library may be called `pulumi-helpers` too, but has no `sdk` folder.
        Runtime::Go => format!("pulumi-{provider}/sdk"),
        _ => format!("pulumi.{}", provider.replace('-', "")),
    }
}
