//! Choosing the files to analyse, without parsing them.
//!
//! Every chain of references to something affected starts in a seed: a file that spells an
//! affected name and can have the SDK. Seeds are taken, then all that import them, then all that
//! those import. Tests, bundles and generated SDKs are left out unless they can hold a site.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::migrate::Run;
use super::signs::{Signs, is_generated, is_minified, is_utf16, searchable, whole_words};
use crate::ir::Exported;
use crate::lang::{COMPUTED, Language, Locator};
use crate::report::{Fix, Skipped};
use crate::text::SourceFile;

/// Folders of tests and their helpers.
const TEST_FOLDERS: [&str; 3] = ["test", "tests", "__tests__"];

/// The files of one language, and which imports which.
pub struct ImportGraph<'a> {
    pub files: Vec<ScannedFile<'a>>,
}

pub struct ScannedFile<'a> {
    pub path: &'a Path,
    /// Kept for a seed.
    pub seed: Option<Result<Arc<SourceFile>, Skipped>>,
    /// All that a file needs which is no seed, unless the analysis of another reaches it.
    pub moved_imports: Option<Fix>,
    pub links: FxHashMap<String, PathBuf>,
    pub computes_imports: bool,
    pub is_test: bool,
    pub imports: Vec<usize>,
    pub importers: Vec<usize>,
    specifiers: Vec<String>,
    names_sdk: bool,
    /// Generated or minified code that does not use the SDK. It counts as a third party's.
    is_vendored: bool,
    declares_globals: bool,
}

impl<'a> ImportGraph<'a> {
    pub fn scan(paths: &[&'a Path], signs: &Signs, locator: &dyn Locator, run: &Run) -> Self {
        let language = signs.language;
        let files = paths.par_iter().map(|path| ScannedFile::of(path, signs, run));
        let mut graph = Self { files: files.collect() };
        if graph.seeds().is_empty() {
            return graph;
        }
        graph.link(paths, signs, locator);
        graph.link_globals(language, run);
        graph.link_loaders();
        graph.find_tests(language, run);
        if !run.parse_everything {
            // A file can also be handed the SDK by one that imports it.
            let has_sdk = graph.closure(indexes(&graph.having_sdk()), |file| &file.imports);
            for (file, _) in graph.files.iter_mut().zip(has_sdk).filter(|(_, has_sdk)| !has_sdk) {
                file.seed = None;
            }
        }
        graph
    }

    fn link(&mut self, paths: &[&Path], signs: &Signs, locator: &dyn Locator) {
        let is_vendored: Vec<bool> = self.files.iter().map(|file| file.is_vendored).collect();
        self.files.par_iter_mut().for_each(|file| {
            for specifier in std::mem::take(&mut file.specifiers) {
                file.computes_imports |= specifier == COMPUTED;
                // The SDK is known by its name, even if it is generated into the repository.
                if signs.language.segments(&specifier).first() == Some(&signs.package) {
                    continue;
                }
                let Some(first) = locator.locate(file.path, &specifier) else { continue };
                let index_of = |path: &Path| {
                    paths.binary_search_by(|known| known.as_os_str().cmp(path.as_os_str())).ok()
                };
                // The rest of a package is reached past its generated files.
                let next = |path: &PathBuf| locator.next_in_package(path).filter(|it| *it != first);
                let is_own = |path: &PathBuf| !index_of(path).is_some_and(|it| is_vendored[it]);
                if let Some(path) = std::iter::successors(Some(first.clone()), next).find(is_own) {
                    file.imports.extend(index_of(&path));
                    file.links.insert(specifier, path);
                }
            }
        });
        for importer in 0..self.files.len() {
            for imported in self.files[importer].imports.clone() {
                self.files[imported].importers.push(importer);
            }
        }
    }

    /// A file that computes an import may load any seed below its folder. That matters only if one
    /// of the two can have the SDK: a test runner's settings must not join a whole repository.
    fn link_loaders(&mut self) {
        let (seeds, has_sdk) = (self.seeds(), self.having_sdk());
        let paths: Vec<&Path> = self.files.iter().map(|file| file.path).collect();
        let bytes = |path: &'a Path| path.as_os_str().as_encoded_bytes();
        for loader in 0..paths.len() {
            let folder = paths[loader].parent().filter(|_| self.files[loader].computes_imports);
            let Some(folder) = folder else { continue };
            let first = seeds.partition_point(|&seed| paths[seed].as_os_str() < folder.as_os_str());
            let near = seeds[first..]
                .iter()
                .take_while(|&&it| bytes(paths[it]).starts_with(bytes(folder)));
            for &seed in near.filter(|&&seed| seed != loader && paths[seed].starts_with(folder)) {
                if has_sdk[loader] || has_sdk[seed] {
                    self.files[loader].imports.push(seed);
                    self.files[seed].importers.push(loader);
                }
            }
        }
    }

    /// A file that uses a global depends on the file that declares it, if that can have the SDK.
    fn link_globals(&mut self, language: &dyn Language, run: &Run) {
        let has_sdk = self.having_sdk();
        let (mut names, mut owners) = (Vec::new(), Vec::new());
        for (index, file) in self.files.iter().enumerate() {
            if !file.declares_globals || !has_sdk[index] {
                continue;
            }
            let module = run.read(file.path).ok().and_then(|file| language.lower(&file, None).ok());
            for export in module.into_iter().flat_map(|module| module.exports) {
                if let Exported::Global(name) = export.name {
                    names.push(name);
                    owners.push(index);
                }
            }
        }
        if names.is_empty() {
            return;
        }
        let names = AhoCorasick::new(names).expect("a few names");
        let used = self.files.par_iter().map(|file| match run.readable.read(file.path) {
            Ok(source) if !file.is_vendored => whole_words(&names, &source.bytes).collect(),
            _ => Vec::new(),
        });
        let paths: Vec<&Path> = self.files.iter().map(|file| file.path).collect();
        let project_of = |index: usize| {
            paths[index].ancestors().skip(1).find(|folder| run.readable.is_program(folder))
        };
        for (user, names) in used.collect::<Vec<Vec<usize>>>().into_iter().enumerate() {
            for owner in names.into_iter().map(|name| owners[name]) {
                // Each Pulumi project has globals of its own.
                let (own, other) = (project_of(user), project_of(owner));
                let is_apart = own
                    .zip(other)
                    .is_some_and(|(own, other)| !own.starts_with(other) && !other.starts_with(own));
                if owner != user && !is_apart && !self.files[user].imports.contains(&owner) {
                    self.files[user].imports.push(owner);
                    self.files[owner].importers.push(user);
                }
            }
        }
    }

    /// Whatever its name, a file that other code imports is no test.
    fn find_tests(&mut self, language: &dyn Language, run: &Run) {
        let is_in_test_folder = |path: &Path| {
            let is_top = |folder: &Path| {
                run.readable.roots.iter().any(|root| root == folder)
                    || run.readable.is_program(folder)
            };
            let is_for_tests =
                |folder: &Path| TEST_FOLDERS.iter().any(|name| folder.ends_with(name));
            let folders = || path.ancestors().skip(1);
            folders().any(is_for_tests) && folders().take_while(|up| !is_top(up)).any(is_for_tests)
        };
        let is_code =
            |file: &ScannedFile| !language.is_test(file.path) && !is_in_test_folder(file.path);
        let code = (0..self.files.len()).filter(|&index| is_code(&self.files[index])).collect();
        // A loader's folder may hold tests too.
        let is_used =
            self.closure(code, |file| if file.computes_imports { &[] } else { &file.imports });
        for (file, is_used) in self.files.iter_mut().zip(is_used) {
            file.is_test = !is_used;
        }
    }

    /// For each file, whether it names the SDK or imports one that does, however indirectly.
    fn having_sdk(&self) -> Vec<bool> {
        let naming = (0..self.files.len()).filter(|&index| self.files[index].names_sdk);
        self.closure(naming.collect(), |file| &file.importers)
    }

    pub fn seeds(&self) -> Vec<usize> {
        (0..self.files.len()).filter(|&index| self.files[index].seed.is_some()).collect()
    }

    /// The seeds, with each that can only be handed the SDK replaced by the files that may hand it
    /// over. Its other importers do not matter unless it is edited.
    pub fn roots(&self) -> Vec<usize> {
        let has_sdk = self.having_sdk();
        let (own, handed) = self.seeds().into_iter().partition(|&seed| has_sdk[seed]);
        let handing = self.reached(handed, |file| &file.importers).into_iter();
        handing
            .filter(|&index| has_sdk[index] && !self.files[index].is_test)
            .chain::<Vec<_>>(own)
            .collect()
    }

    /// For each file, whether it is one of these or imports one, however indirectly.
    pub fn users_of(&self, files: Vec<usize>) -> Vec<bool> {
        self.closure(files, |file| &file.importers)
    }

    /// These files, those that import them, and all that any of those import.
    pub fn run_with<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> FxHashSet<&'a Path> {
        let index_of = |path: &Path| {
            self.files.binary_search_by(|file| file.path.as_os_str().cmp(path.as_os_str())).ok()
        };
        let users = self.reached(paths.filter_map(index_of).collect(), |file| &file.importers);
        let all = self.reached(users.into_iter().collect(), |file| &file.imports);
        all.into_iter().map(|index| self.files[index].path).collect()
    }

    /// The marked files and all that they import, in groups that imports hold together.
    pub fn programs(&self, marked: &[bool]) -> Vec<Vec<usize>> {
        let mut left = self.closure(indexes(marked), |file| &file.imports);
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
            if !program.is_empty() {
                programs.push(program);
            }
        }
        programs
    }

    /// For each file, whether the steps lead to it from one of these.
    fn closure(&self, from: Vec<usize>, next: Neighbours<'a>) -> Vec<bool> {
        let reached = self.reached(from, next);
        (0..self.files.len()).map(|index| reached.contains(&index)).collect()
    }

    fn reached(&self, mut pending: Vec<usize>, next: Neighbours<'a>) -> FxHashSet<usize> {
        let mut reached = FxHashSet::default();
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                pending.extend(next(&self.files[index]));
            }
        }
        reached
    }
}

/// A file's imports, or its importers.
type Neighbours<'a> = for<'n> fn(&'n ScannedFile<'a>) -> &'n [usize];

impl<'a> ScannedFile<'a> {
    fn of(path: &'a Path, signs: &Signs, run: &Run) -> Self {
        let mut scanned = Self {
            path,
            seed: None,
            moved_imports: None,
            links: FxHashMap::default(),
            computes_imports: false,
            is_test: false,
            imports: Vec::new(),
            importers: Vec::new(),
            specifiers: Vec::new(),
            names_sdk: true,
            is_vendored: false,
            declares_globals: false,
        };
        let (file, mut is_seed) = (run.read(path), true);
        if let Ok(file) = &file {
            let text = &*searchable(&file.bytes);
            scanned.names_sdk = signs.names_sdk(text);
            scanned.is_vendored = match is_generated(text) {
                true => !scanned.names_sdk || signs.registers_token(text),
                false if scanned.names_sdk => false,
                false => signs.language.is_generated(text) || is_minified(text),
            };
            scanned.is_vendored |= is_stub_of(path, signs.package);
            // What is generated for custom resources imports the SDK, and must import the new one.
            scanned.is_vendored =
                scanned.is_vendored && signs.language.moved_imports(file, run.migration).is_none();
            if scanned.is_vendored {
                return Self { names_sdk: false, ..scanned };
            }
            let names_affected = signs.names_affected(text).unwrap_or(scanned.names_sdk);
            is_seed = run.parse_everything || names_affected;
            if !is_seed && run.may_write(path) && run.scope.admits(|| signs.language.runtime(path))
            {
                scanned.moved_imports = signs.language.moved_imports(file, run.migration);
            }
            scanned.specifiers = signs.language.specifiers(&file.bytes);
            scanned.declares_globals = signs.language.may_declare_globals(text);
        }
        if is_seed && run.scope.admits(|| signs.language.runtime(path)) {
            scanned.seed = Some(file);
        }
        scanned
    }
}

/// `typings/pulumi_aws/__init__.pyi` describes the SDK to a type checker, and does not use it.
fn is_stub_of(path: &Path, package: &str) -> bool {
    let is_package = |folder: &str| folder.trim_end_matches("-stubs") == package;
    path.to_string_lossy().contains(".pyi.")
        && path.iter().filter_map(|it| it.to_str()).any(is_package)
}

fn indexes(marked: &[bool]) -> Vec<usize> {
    (0..marked.len()).filter(|&index| marked[index]).collect()
}

/// Why the grammars would misread a file.
pub fn unparsable(bytes: &[u8]) -> Option<&'static str> {
    if is_utf16(bytes) {
        Some("The file is UTF-16. Save it as UTF-8.")
    } else if memchr::memchr_iter(b'\r', bytes.trim_ascii_end())
        .any(|at| !matches!(bytes[at + 1], b'\n' | b'\r'))
    {
        // It ends a line for Python and JavaScript, but not for their grammars.
        Some("The file has lines that end in CR alone. Save it with LF or CRLF.")
    } else {
        None
    }
}
