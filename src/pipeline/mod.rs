//! One run: from paths and migrations to a finished report.

mod account;
mod excerpt;
mod markers;
mod mention;
mod migrate;
mod misspelt;
mod reparse;
mod select;
mod settle;
mod signs;
mod strays;
pub mod threads;
mod todo;
pub mod unread;
mod verify;

use std::path::PathBuf;

use crate::error::Result;
use crate::plan::{Migration, Plan};
use crate::project::{Exclusions, Scope, Tree};
use crate::recipe::Pass;
use crate::report::{Report, Upgrade};
use crate::rewrite::STATE_NOTE;
use account::Sightings;
use mention::Mentions;

#[derive(Default)]
pub struct Job {
    pub paths: Vec<PathBuf>,
    pub migrations: Vec<(Migration, Scope)>,
    pub passes: Vec<Pass>,
    /// Those of the migrations' plans that no SDK has checked.
    pub unchecked_plans: Vec<Plan>,
    pub exclusions: Exclusions,
    /// Account also for the files that hold no code, and say why each clean one is clean.
    pub explains: bool,
    /// Analyse every file whole. The result is the same; tests hold the shortcuts to that.
    pub parse_everything: bool,
}

/// Finds every site and its fix. Writes nothing.
pub fn run(job: &Job) -> Result<Report> {
    threads::start()?;
    // On one of the pool's threads, whose stacks are large enough.
    rayon::scope(|_| run_on_pool(job))
}

fn run_on_pool(job: &Job) -> Result<Report> {
    let providers = job.migrations.iter().map(|(it, _)| Mentions::of(it.old_package()));
    let providers: Vec<Mentions> = providers.collect();
    let mut whole = Tree::walk(&job.paths)?;
    let mut surroundings = None;
    if !job.migrations.is_empty() {
        strays::gather(&mut whole, &providers);
        surroundings = whole.surroundings()?;
    }
    // Excluded files are still read, since the others may import them.
    let narrowed = (!job.exclusions.is_empty()).then(|| whole.without(&job.exclusions));
    let tree = narrowed.as_ref().unwrap_or(&whole);
    let mut report = Report { skipped: tree.skipped.clone(), ..Report::default() };
    if tree.lacks_git {
        let note = "Git is not installed, so ignored files were read too, except build output.";
        report.notes.push(note.into());
    }
    let mut changes_state = false;
    for ((migration, scope), mentions) in job.migrations.iter().zip(&providers) {
        let run = migrate::Run {
            migration,
            scope,
            writable: tree,
            readable: surroundings.as_ref().unwrap_or(&whole),
            sightings: Sightings::new(mentions),
            parse_everything: job.parse_everything,
        };
        let (mut found, resources) = run.migrate();
        settle::keep_in_scope(&run, &job.exclusions, &mut found);
        // Only a Pulumi provider has a package; Heat translates a stack's state by itself.
        changes_state |= !resources.is_empty() && !resources.iter().any(|path| path.contains("::"));
        if !resources.is_empty() {
            let resources = Vec::from_iter(resources).join(", ");
            report
                .notes
                .push(format!("These resource types are in use and have changed: {resources}."));
        }
        report.absorb(found);
        report.absorb(account::close(&run, job.explains));
        report.upgrades.push(upgrade(migration));
        report.notes.extend(migration.unmatched().iter().cloned());
    }
    for pass in &job.passes {
        report.absorb(pass.run(tree)?);
        pass.review(tree, surroundings.as_ref().unwrap_or(&whole), &mut report);
    }
    if !job.passes.is_empty() || job.migrations.len() > 1 {
        settle::drop_ignored(&mut report);
        settle::separate_overlaps(&mut report);
    }
    for plan in &job.unchecked_plans {
        misspelt::review(plan, tree, &mut report);
    }
    settle::drop_repeated(&mut report);
    settle::keep_fences(tree, &mut report);
    reparse::withdraw_what_breaks_syntax(&mut report);
    strays::put_back(tree, &mut report);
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
