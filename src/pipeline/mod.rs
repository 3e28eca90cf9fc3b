//! One run: from paths and migrations to a finished report.

mod markers;
mod migrate;
mod reparse;
mod select;
mod settle;
mod slice;
mod unsupported;
mod verify;

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::plan::Migration;
use crate::project::{Scope, Tree};
use crate::recipe::Pass;
use crate::report::{Report, Upgrade};
use crate::rewrite::STATE_NOTE;

/// Twice what the deepest syntax that is allowed needs in a debug build.
const STACK_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Job {
    pub paths: Vec<PathBuf>,
    pub migrations: Vec<(Migration, Scope)>,
    pub passes: Vec<Pass>,
    /// Analyse every file whole. The result is the same; tests hold the shortcuts to that.
    pub parse_everything: bool,
}

/// Finds every site and its fix. Writes nothing.
pub fn run(job: &Job) -> Result<Report> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = pool.stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|cause| {
        Error::new(format!("cannot start threads: {cause}"), "Set RAYON_NUM_THREADS lower.")
    })?;
    pool.install(|| run_on_pool(job))
}

fn run_on_pool(job: &Job) -> Result<Report> {
    let tree = Tree::walk(&job.paths)?;
    let surroundings = if job.migrations.is_empty() { None } else { tree.surroundings()? };
    let mut report = Report { skipped: tree.skipped.clone(), ..Report::default() };
    let mut changes_state = false;
    for (migration, scope) in &job.migrations {
        let run = migrate::Run {
            migration,
            scope,
            writable: &tree,
            readable: surroundings.as_ref().unwrap_or(&tree),
            parse_everything: job.parse_everything,
        };
        let (found, resources) = run.migrate();
        // Only a Pulumi provider has a package; Heat translates a stack's state by itself.
        changes_state |= !resources.is_empty() && !resources.iter().any(|path| path.contains("::"));
        if !resources.is_empty() {
            let resources = Vec::from_iter(resources).join(", ");
            report
                .notes
                .push(format!("These resource types are in use and have changed: {resources}."));
        }
        report.absorb(found);
        report.skipped.extend(unsupported::find(&run));
        report.upgrades.push(upgrade(migration));
        report.notes.extend(migration.unmatched().iter().cloned());
        if let Some(fault) = migration.unreadable().into_iter().next() {
            return Err(fault);
        }
    }
    for pass in &job.passes {
        report.absorb(pass.run(&tree)?);
    }
    if !job.passes.is_empty() || job.migrations.len() > 1 {
        settle::drop_ignored(&mut report);
        settle::separate_overlaps(&mut report);
    }
    reparse::withdraw_what_breaks_syntax(&mut report);
    report.notes.extend(changes_state.then(|| STATE_NOTE.to_owned()));
    let mut seen = rustc_hash::FxHashSet::default();
    report.notes.retain(|note| seen.insert(note.clone()));
    report.skipped.sort();
    report.skipped.dedup_by(|a, b| a.path == b.path);
    Ok(report)
}

fn upgrade(migration: &Migration) -> Upgrade {
    let (old, new) = (migration.old_package(), migration.new_package());
    Upgrade { package: old.provider.clone(), from: old.version.clone(), to: new.version.clone() }
}
