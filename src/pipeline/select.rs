//! Choosing the files to analyse, without parsing any.
//!
//! Every chain of references to something affected starts in a file that spells one of a few
//! words. Those files are taken, then all that import them, then all that those import.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::migrate::Run;
use crate::lang::{COMPUTED, Language, Locator};
use crate::report::Skipped;
use crate::text::SourceFile;

/// The files of one language, and which imports which.
pub struct Graph<'a> {
    pub files: Vec<Node<'a>>,
}

pub struct Node<'a> {
    pub path: &'a Path,
    /// Kept for a file that spells one of the words.
    pub seed: Option<Result<Arc<SourceFile>, Skipped>>,
    pub links: FxHashMap<String, PathBuf>,
    pub computes_imports: bool,
    pub imports: Vec<usize>,
    pub importers: Vec<usize>,
}

impl<'a> Graph<'a> {
    /// Without `words`, every file is a seed.
    pub fn scan(
        paths: &[&'a Path],
        language: &dyn Language,
        locator: &dyn Locator,
        words: Option<&AhoCorasick>,
        run: &Run,
    ) -> Self {
        let scan = |&path: &&'a Path| {
            let file = run.read(path);
            let specifiers =
                file.as_ref().map_or(Vec::new(), |file| language.specifiers(&file.bytes));
            let is_seed = file
                .as_ref()
                .map_or(true, |file| words.is_none_or(|words| spells(words, &file.bytes)));
            let node = Node {
                path,
                seed: (is_seed && run.scope.admits(|| language.runtime(path))).then_some(file),
                links: FxHashMap::default(),
                computes_imports: false,
                imports: Vec::new(),
                importers: Vec::new(),
            };
            (node, specifiers)
        };
        let (mut files, specifiers): (Vec<Node>, Vec<_>) = paths.par_iter().map(scan).unzip();
        let seeds: Vec<usize> =
            (0..files.len()).filter(|&index| files[index].seed.is_some()).collect();
        if seeds.is_empty() {
            return Self { files };
        }
        files.par_iter_mut().zip(specifiers).for_each(|(file, specifiers)| {
            file.computes_imports = specifiers.iter().any(|specifier| specifier == COMPUTED);
            let located = specifiers
                .into_iter()
                .filter_map(|specifier| Some((locator.locate(file.path, &specifier)?, specifier)));
            file.links = located.map(|(path, specifier)| (specifier, path)).collect();
            let index_of = |path: &PathBuf| {
                paths.binary_search_by(|known| known.as_os_str().cmp(path.as_os_str())).ok()
            };
            file.imports = file.links.values().filter_map(index_of).collect();
            // It may import any file below its folder.
            if let Some(folder) = file.path.parent().filter(|_| file.computes_imports) {
                file.imports.extend(
                    seeds.iter().filter(|&&seed| {
                        paths[seed].starts_with(folder) && paths[seed] != file.path
                    }),
                );
            }
        });
        for importer in 0..files.len() {
            for imported in files[importer].imports.clone() {
                files[imported].importers.push(importer);
            }
        }
        Self { files }
    }

    pub fn seeds(&self) -> Vec<usize> {
        (0..self.files.len()).filter(|&index| self.files[index].seed.is_some()).collect()
    }

    /// For each file, whether it is one of these or imports one, however indirectly.
    pub fn users_of(&self, files: Vec<usize>) -> Vec<bool> {
        self.closure(files, |node| &node.importers)
    }

    /// The marked files and all that they import, in groups that imports hold together.
    pub fn programs(&self, marked: &[bool]) -> Vec<Vec<usize>> {
        let mut left = self
            .closure((0..marked.len()).filter(|&index| marked[index]).collect(), |node| {
                &node.imports
            });
        let mut programs = Vec::new();
        for first in 0..left.len() {
            let (mut program, mut pending) = (Vec::new(), vec![first]);
            while let Some(index) = pending.pop() {
                if std::mem::take(&mut left[index]) {
                    program.push(index);
                    pending.extend(
                        self.files[index].imports.iter().chain(&self.files[index].importers),
                    );
                }
            }
            program.sort_unstable();
            programs.extend((!program.is_empty()).then_some(program));
        }
        programs
    }

    fn closure(
        &self,
        mut pending: Vec<usize>,
        next: for<'n> fn(&'n Node<'a>) -> &'n Vec<usize>,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.files.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                pending.extend(next(&self.files[index]));
            }
        }
        reached
    }
}

fn spells(words: &AhoCorasick, bytes: &[u8]) -> bool {
    match is_utf16(bytes) {
        true => {
            words.is_match(&bytes.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>())
        }
        false => words.is_match(bytes),
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF")
}

/// Why the grammars would misread a file.
pub fn unparsable(bytes: &[u8]) -> Option<&'static str> {
    if is_utf16(bytes) {
        Some("The file is UTF-16. Save it as UTF-8.")
    } else if memchr::memchr(b'\n', bytes).is_none() && bytes.trim_ascii_end().contains(&b'\r') {
        Some("The file's lines end in CR alone. Save it with LF or CRLF.")
    } else {
        None
    }
}
