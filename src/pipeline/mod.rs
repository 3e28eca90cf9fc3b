//! One run: from paths and migrations to a finished report.

mod account;
mod aside;
mod edited;
mod excerpt;
mod forecast;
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
mod versions;

use std::path::PathBuf;

use crate::error::Result;
use crate::plan::{Migration, Plan};
use crate::project::{Exclusions, Scope, Tree};
use crate::recipe::Pass;
use crate::report::{Report, Standing, Upgrade};
use crate::state::Stacks;
use account::Sightings;
pub use forecast::add_forecasts;
use mention::Mentions;

#[derive(Default)]
pub struct Job {
    pub paths: Vec<PathBuf>,
    pub migrations: Vec<(Migration, Scope)>,
    pub passes: Vec<Pass>,
    /// Those of the migrations' plans that no SDK has checked.
    pub unchecked_plans: Vec<Plan>,
    pub exclusions: Exclusions,
    pub stacks: Stacks,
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
    for ((migration, scope), mentions) in job.migrations.iter().zip(&providers) {
        let run = migrate::Run {
            migration,
            stacks: &job.stacks,
            scope,
            writable: tree,
            readable: surroundings.as_ref().unwrap_or(&whole),
            sightings: Sightings::new(mentions),
            parse_everything: job.parse_everything,
            only_declares: false,
        };
        let mut found = run.migrate();
        settle::keep_in_scope(&run, &job.exclusions, &mut found);
        report.absorb(found);
        let account = account::close(&run, job.explains);
        let is_used = account.account.iter().any(|file| file.standing != Standing::LeftOut);
        if is_used && migration.needs_refresh() {
            report.notes.push(refresh_note(&migration.new_package().provider));
        }
        report.absorb(account);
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

fn refresh_note(provider: &str) -> String {
    format!(
        "This upgrade of {provider} needs one refresh of each stack. First deploy any pending changes with the old \
         version, then upgrade and apply the edits, then run `pulumi up --refresh --run-program` once and read its preview."
    )
}
