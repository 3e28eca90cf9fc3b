//! One migration over one tree: choose files, lower them, and analyse each program.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::account::Sightings;
use super::select::{ImportGraph, unparsable};
use super::signs::{Signs, whole_words};
use super::{excerpt, verify, versions};
use crate::analyze::{Flow, Program, Unit};
use crate::ir::Module;
use crate::lang::{LANGUAGES, Language, Locator};
use crate::plan::Migration;
use crate::project::{Scope, Tree};
use crate::report::{Report, Skipped};
use crate::rewrite::{self, Findings};
use crate::state::{Declaration, Stacks};
use crate::text::SourceFile;

/// About how many bytes of SDK can be compared in the time that an average file costs when
/// every file that imports the SDK is parsed.
const SDK_BYTES_PER_FILE: u64 = 10_000;

const TOO_TANGLED: &str = "The program that it is part of is too large or tangled to follow. \
    Check this file and its users by hand.";

pub struct Run<'a> {
    pub migration: &'a Migration,
    pub stacks: &'a Stacks,
    pub scope: &'a Scope,
    pub writable: &'a Tree,
    /// The writable files, and those around them that they may import or be imported by.
    pub readable: &'a Tree,
    pub parse_everything: bool,
    /// Look for the resources that programs make, and not for sites.
    pub only_declares: bool,
    pub sightings: Sightings<'a>,
}

impl Run<'_> {
    pub fn migrate(&self) -> Report {
        let is_worth_it = self.migration.cost_of_affected_words()
            <= self.readable.files.len() as u64 * SDK_BYTES_PER_FILE;
        let affected = is_worth_it.then(|| self.migration.affected_words());
        let each = LANGUAGES
            .par_iter()
            .flat_map(|&language| self.migrate_language(language, affected.as_ref()));
        let mut report = Report::default();
        for findings in each.collect::<Vec<_>>() {
            report.absorb(findings.report);
        }
        report
    }

    /// With the files that could not be followed.
    pub fn declarations(&self) -> (Vec<Declaration>, Vec<Skipped>) {
        let each = LANGUAGES.par_iter().flat_map(|&language| self.migrate_language(language, None));
        let (all, skipped): (Vec<_>, Vec<_>) =
            each.map(|it| (it.declarations, it.report.skipped)).unzip();
        (all.into_iter().flatten().collect(), skipped.concat())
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
        if paths.is_empty() {
            return Vec::new();
        }
        let signs = Signs::new(language, &package, self.migration, affected);
        let locator = language.locator(self.readable);
        let graph = ImportGraph::scan(&paths, &signs, &*locator, self);
        let modules = graph.files.iter().map(|_| OnceLock::new()).collect();
        let files = LanguageRun { run: self, signs, locator: &*locator, graph, modules };
        let mut all = files.analyse_all();
        all.push(versions::outside_programs(language, &files.graph, &all));
        all
    }
}

/// One migration over the files of one language.
struct LanguageRun<'a> {
    run: &'a Run<'a>,
    signs: Signs<'a>,
    locator: &'a dyn Locator,
    graph: ImportGraph<'a>,
    modules: Vec<OnceLock<Result<Arc<Module>, Skipped>>>,
}

/// The result for one program, which stands only if it wants no more files.
#[derive(Default)]
struct Attempt {
    findings: Findings,
    /// Files that must be analysed with all their users.
    wanted: Vec<usize>,
}

impl LanguageRun<'_> {
    fn analyse_all(&self) -> Vec<Findings> {
        let mut roots =
            if self.run.parse_everything { self.graph.seeds() } else { self.graph.roots() };
        let mut done: FxHashMap<Vec<usize>, Attempt> = FxHashMap::default();
        loop {
            let users = self.graph.users_of(roots.clone());
            let mut taken = users.clone();
            for (taken, file) in taken.iter_mut().zip(&self.graph.files) {
                *taken &= !file.is_test;
            }
            roots.iter().for_each(|&root| taken[root] = true);
            let mut programs = self.graph.programs(&taken);
            programs.retain(|files| {
                files.iter().any(|&index| self.run.may_write(self.graph.files[index].path))
            });
            let new = programs.par_iter().filter(|files| !done.contains_key(*files));
            let new: Vec<_> =
                new.map(|files| (files.clone(), self.analyse_or_skip(files, &users))).collect();
            done.extend(new);
            let wanted = programs.iter().flat_map(|files| &done[files].wanted);
            let more: Vec<usize> = wanted.copied().filter(|&index| !taken[index]).collect();
            if more.is_empty() {
                let attempts = programs.iter().filter_map(|files| done.remove(files));
                return attempts.map(|attempt| attempt.findings).collect();
            }
            roots.extend(more);
        }
    }

    /// A fault of ours on one program must not cost the others their result.
    fn analyse_or_skip(&self, files: &[usize], users: &[bool]) -> Attempt {
        let reason = match catch_unwind(AssertUnwindSafe(|| self.analyse(files, users))) {
            Ok(Some(attempt)) => return attempt,
            Ok(None) => TOO_TANGLED,
            Err(_) => "sdkshift failed on the program that it is part of, which is a bug.",
        };
        Attempt { findings: self.skipped(files, reason), wanted: Vec::new() }
    }

    fn skipped(&self, files: &[usize], reason: &str) -> Findings {
        let seeds =
            files.iter().map(|&index| &self.graph.files[index]).filter(|file| file.seed.is_some());
        let skipped = seeds
            .map(|file| Skipped { path: file.path.to_owned(), reason: reason.into() })
            .collect();
        Findings { report: Report { skipped, ..Report::default() }, ..Findings::default() }
    }

    /// `None` if the program is past its budget.
    fn analyse(&self, files: &[usize], users: &[bool]) -> Option<Attempt> {
        if let Some(findings) = self.analyse_excerpt(files) {
            return Some(Attempt { findings, wanted: Vec::new() });
        }
        let modules: Vec<_> = files.par_iter().map(|&index| (index, self.module(index))).collect();
        let (mut indexes, mut units, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (index, module) in modules {
            match module {
                Ok(module) => {
                    indexes.push(index);
                    units.push(self.unit(index, module));
                }
                Err(reason) if users[index] || self.graph.files[index].seed.is_some() => {
                    skipped.push(reason)
                }
                Err(_) => {}
            }
        }
        let program = self.program(units);
        let flow = Flow::solve(&program)?;
        if self.run.only_declares {
            let declarations = rewrite::declarations(flow);
            let report = Report { skipped, ..Report::default() };
            let findings = Findings { declarations, report, ..Findings::default() };
            return Some(Attempt { findings, wanted: Vec::new() });
        }
        let tests = self.tests_with_sites(files, users, &flow);
        if !tests.is_empty() {
            return Some(Attempt { wanted: tests, ..Attempt::default() });
        }
        let mut findings = rewrite::find(flow);
        self.finish(&program, &mut findings)?;
        skipped.retain(|file| self.run.may_write(&file.path));
        findings.report.skipped.extend(skipped);
        // Whoever else imports a shared list or record has a say in it.
        let wanted = findings.relied_on.iter().map(|&unit| indexes[unit as usize]).collect();
        Some(Attempt { findings, wanted })
    }

    /// The tests of a program that are left out so far, and name a property that has changed.
    fn tests_with_sites(&self, files: &[usize], users: &[bool], flow: &Flow) -> Vec<usize> {
        let mut pending: Vec<usize> = files.iter().copied().filter(|&index| users[index]).collect();
        let mut tests = BTreeSet::new();
        while let Some(index) = pending.pop() {
            for &importer in &self.graph.files[index].importers {
                if files.binary_search(&importer).is_err() && tests.insert(importer) {
                    pending.push(importer);
                }
            }
        }
        if tests.is_empty() {
            return Vec::new();
        }
        let names = AhoCorasick::new(flow.changed_names()).expect("an SDK's names fit");
        let has_name = |&index: &usize| {
            let file = self.run.readable.read(self.graph.files[index].path);
            file.is_ok_and(|file| whole_words(&names, &file.bytes).next().is_some())
        };
        tests.into_iter().filter(has_name).collect()
    }

    fn analyse_excerpt(&self, files: &[usize]) -> Option<Findings> {
        let (&[index], Some(words)) = (files, &self.signs.affected) else { return None };
        let scanned = &self.graph.files[index];
        let file = scanned.seed.as_ref()?.as_ref().ok()?;
        if self.run.parse_everything
            || !scanned.importers.is_empty()
            || unparsable(&file.bytes).is_some()
        {
            return None;
        }
        let excerpt = excerpt::lower(self.signs.language, file, words)?;
        let unit = Unit { is_excerpt: true, ..self.unit(index, excerpt.module.clone()) };
        let program = self.program(vec![unit]);
        let flow = Flow::solve(&program)?;
        if !flow.is_self_contained(|name| words.is_match(name)) {
            return None;
        }
        let mut findings = rewrite::find(flow);
        let mut edits = findings.report.fixes.iter().flat_map(|fix| &fix.edits);
        let is_plain = findings.report.manual.is_empty() && !findings.may_erase_evidence;
        if !is_plain || !edits.all(|(_, edit)| excerpt.may_edit(edit.span)) {
            return None;
        }
        self.finish(&program, &mut findings)?;
        Some(findings)
    }

    fn finish(&self, program: &Program, findings: &mut Findings) -> Option<()> {
        verify::finish(self.run, &self.graph, program, findings)
    }

    fn module(&self, index: usize) -> Result<Arc<Module>, Skipped> {
        let node = &self.graph.files[index];
        let lower = || {
            let file = node.seed.clone().unwrap_or_else(|| self.run.read(node.path))?;
            let lowered = unparsable(&file.bytes).map_or_else(
                || self.signs.language.lower(&file, None),
                |reason| Err(reason.into()),
            );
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
        let is_its_test = |&importer: &usize| !node.is_test && self.graph.files[importer].is_test;
        Unit {
            module,
            links: node.links.clone(),
            computes_imports: node.computes_imports,
            is_test: node.is_test,
            is_excerpt: false,
            earlier: self.run.scope.earlier.get(node.path).cloned(),
            is_entry: node.importers.iter().all(is_its_test) || is_main(),
        }
    }

    fn program(&self, units: Vec<Unit>) -> Program<'_> {
        Program {
            language: self.signs.language,
            locator: self.locator,
            migration: self.run.migration,
            stacks: self.run.stacks,
            package: self.signs.package,
            imported: self.run.migration.old_package(),
            units,
        }
    }
}
