//! One migration over one tree: choose files, lower them, and analyse each program.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::account::Sightings;
use super::select::{Graph, unparsable};
use super::verify;
use crate::analyze::{Program, Unit};
use crate::ir::Module;
use crate::lang::{LANGUAGES, Language, Locator};
use crate::plan::Migration;
use crate::project::{Scope, Tree};
use crate::report::{Report, Skipped};
use crate::rewrite::{self, Findings};
use crate::text::SourceFile;

/// About how many bytes of SDK can be compared in the time that an average file costs when
/// every file that imports the SDK is parsed.
const SDK_BYTES_PER_FILE: u64 = 10_000;

pub struct Run<'a> {
    pub migration: &'a Migration,
    pub scope: &'a Scope,
    pub writable: &'a Tree,
    /// The writable files, and those around them that they may import or be imported by.
    pub readable: &'a Tree,
    pub parse_everything: bool,
    pub sightings: Sightings<'a>,
}

impl Run<'_> {
    /// The report, and the changed resource types that are in use.
    pub fn migrate(&self) -> (Report, BTreeSet<String>) {
        let is_worth_it = self.migration.cost_of_affected_words()
            <= self.readable.files.len() as u64 * SDK_BYTES_PER_FILE;
        let affected = is_worth_it.then(|| self.migration.affected_words());
        let each = LANGUAGES
            .par_iter()
            .flat_map(|&language| self.migrate_language(language, affected.as_ref()));
        let (mut report, mut resources) = (Report::default(), BTreeSet::new());
        for findings in each.collect::<Vec<_>>() {
            report.absorb(findings.report);
            resources.extend(findings.changed_resources);
        }
        (report, resources)
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.writable.holds(path) && self.writable.is_in(self.scope, path)
    }

    /// Reads a file, and shows it to the account.
    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, Skipped> {
        self.readable.read(path).inspect(|file| self.sightings.note(file))
    }

    fn migrate_language(
        &self,
        language: &'static dyn Language,
        affected: Option<&Vec<String>>,
    ) -> Vec<Findings> {
        let Some(package) = language.package(self.migration.old_package()) else {
            return Vec::new();
        };
        let paths: Vec<&Path> = self
            .readable
            .files
            .iter()
            .map(AsRef::as_ref)
            .filter(|path| language.reads(path))
            .collect();
        let by_package = [package.clone(), format!("{}:", self.migration.old_package().provider)];
        let telltale = language.telltale(self.migration.old_package()).map(|word| vec![word]);
        let words = telltale.as_ref().or(affected).map_or(&by_package[..], Vec::as_slice);
        if paths.is_empty() || (words.is_empty() && !self.parse_everything) {
            return Vec::new();
        }
        let words = AhoCorasick::new(words).expect("an SDK's names fit an automaton");
        let locator = language.locator(self.readable);
        let graph = Graph::scan(
            &paths,
            language,
            &*locator,
            Some(&words).filter(|_| !self.parse_everything),
            self,
        );
        let files = Files {
            run: self,
            language,
            package: &package,
            locator: &*locator,
            modules: graph.files.iter().map(|_| OnceLock::new()).collect(),
            graph,
        };
        files.analyse_all()
    }
}

/// The files of one language.
struct Files<'a> {
    run: &'a Run<'a>,
    language: &'static dyn Language,
    package: &'a str,
    locator: &'a dyn Locator,
    graph: Graph<'a>,
    modules: Vec<OnceLock<Result<Arc<Module>, Skipped>>>,
}

impl Files<'_> {
    fn analyse_all(&self) -> Vec<Findings> {
        let mut roots = self.graph.seeds();
        let mut done: FxHashMap<Vec<usize>, (Findings, Vec<usize>)> = FxHashMap::default();
        loop {
            let users = self.graph.users_of(roots.clone());
            let mut programs = self.graph.programs(&users);
            programs.retain(|files| {
                files.iter().any(|&index| self.run.may_write(self.graph.files[index].path))
            });
            let new = programs.par_iter().filter(|files| !done.contains_key(*files));
            let new: Vec<_> =
                new.map(|files| (files.clone(), self.analyse_or_skip(files, &users))).collect();
            done.extend(new);
            // Whoever else imports a shared list or record has a say in it.
            let relied_on = programs.iter().flat_map(|files| &done[files].1);
            let more: Vec<usize> = relied_on.copied().filter(|&index| !users[index]).collect();
            if more.is_empty() {
                return programs
                    .iter()
                    .filter_map(|files| done.remove(files))
                    .map(|found| found.0)
                    .collect();
            }
            roots.extend(more);
        }
    }

    /// A fault of ours on one program must not cost the others their result.
    fn analyse_or_skip(&self, files: &[usize], users: &[bool]) -> (Findings, Vec<usize>) {
        catch_unwind(AssertUnwindSafe(|| self.analyse(files, users))).unwrap_or_else(|_| {
            (
                self.skipped(
                    files,
                    "sdkshift failed on the program that it is part of, which is a bug.",
                ),
                Vec::new(),
            )
        })
    }

    fn skipped(&self, files: &[usize], reason: &str) -> Findings {
        let seeds =
            files.iter().map(|&index| &self.graph.files[index]).filter(|file| file.seed.is_some());
        let skipped = seeds
            .map(|file| Skipped { path: file.path.to_owned(), reason: reason.into() })
            .collect();
        Findings { report: Report { skipped, ..Report::default() }, ..Findings::default() }
    }

    /// The findings in one program, and the files that they rely on.
    fn analyse(&self, files: &[usize], users: &[bool]) -> (Findings, Vec<usize>) {
        let modules: Vec<_> = files.par_iter().map(|&index| (index, self.module(index))).collect();
        let (mut indexes, mut units, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (index, module) in modules {
            match module {
                Ok(module) => {
                    indexes.push(index);
                    units.push(self.unit(index, module));
                }
                Err(reason) => skipped.extend(users[index].then_some(reason)),
            }
        }
        let program = self.program(units);
        let mut findings = rewrite::find(&program);
        self.finish(&program, &mut findings);
        findings
            .report
            .skipped
            .extend(skipped.into_iter().filter(|file| self.run.may_write(&file.path)));
        let relied_on = findings.relied_on.iter().map(|&unit| indexes[unit as usize]).collect();
        (findings, relied_on)
    }

    fn finish(&self, program: &Program, findings: &mut Findings) {
        verify::finish(program, findings, &|path| self.run.may_write(path));
    }

    fn module(&self, index: usize) -> Result<Arc<Module>, Skipped> {
        let node = &self.graph.files[index];
        let lower = || {
            let file = node.seed.clone().unwrap_or_else(|| self.run.read(node.path))?;
            let lowered = unparsable(&file.bytes)
                .map_or_else(|| self.language.lower(&file, None), |reason| Err(reason.into()));
            lowered.map(Arc::new).map_err(|reason| Skipped { path: node.path.to_owned(), reason })
        };
        // A file with no ties is in no later program, so its module need not be kept.
        if node.imports.is_empty() && node.importers.is_empty() {
            lower()
        } else {
            self.modules[index].get_or_init(lower).clone()
        }
    }

    fn unit(&self, index: usize, module: Arc<Module>) -> Unit {
        let node = &self.graph.files[index];
        let is_main = || {
            node.path.file_stem().is_some_and(|stem| stem == "index")
                && node.path.parent().is_some_and(|folder| self.run.readable.is_program(folder))
        };
        Unit {
            module,
            links: node.links.clone(),
            computes_imports: node.computes_imports,
            is_test: self.language.is_test(node.path),
            is_entry: node.importers.is_empty() || is_main(),
        }
    }

    fn program(&self, units: Vec<Unit>) -> Program<'_> {
        Program {
            language: self.language,
            locator: self.locator,
            migration: self.run.migration,
            package: self.package,
            units,
        }
    }
}
