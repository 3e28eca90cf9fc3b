//! What the upgrade will do to the given stacks. The program is read again as the patch leaves it,
//! so a pin or alias counts whether a person wrote it or a fix will.

use std::path::Path;

use super::account::Sightings;
use super::mention::Mentions;
use super::{Job, migrate};
use crate::error::Result;
use crate::project::{Scope, Tree};
use crate::report::{Report, rewrite};
use crate::state::{Forecaster, Stack};
use crate::text::SourceFile;

/// Fills in `Report::state`, once it is settled which fixes land.
pub fn add_forecasts(job: &Job, report: &mut Report) -> Result<()> {
    if job.stacks.all.is_empty() {
        return Ok(());
    }
    // On one of the pool's threads, whose stacks are large enough.
    rayon::scope(|_| forecast(job, report))
}

fn forecast(job: &Job, report: &mut Report) -> Result<()> {
    let walked = Tree::walk(&job.paths)?;
    let mut tree = walked.surroundings()?.unwrap_or(walked);
    for done in rewrite(&report.fixes).unwrap_or_default() {
        let path = &done.before.path;
        tree.replace(path, SourceFile { path: path.clone(), bytes: done.after.bytes });
    }
    let is_project = |path: &&Path| path.file_stem().is_some_and(|stem| stem == "Pulumi");
    let projects = tree.files.iter().map(AsRef::as_ref).filter(is_project);
    let projects: Vec<_> =
        projects.filter_map(|path| Some((job.stacks.project_of(path)?, path))).collect();
    let files_of = |stack: &Stack| -> Vec<&Path> {
        projects.iter().filter(|(name, _)| *name == stack.project).map(|&(_, path)| path).collect()
    };

    let mut forecasts = Vec::new();
    for (migration, scope) in &job.migrations {
        let forecaster = Forecaster::new(migration, &job.stacks);
        if forecaster.is_idle() {
            continue;
        }
        let arrived = migration.arrived(forecaster.successors())?;
        let mentions = Mentions::of(arrived.old_package());
        let run = migrate::Run {
            migration: &arrived,
            stacks: &job.stacks,
            scope: &Scope::default(),
            writable: &tree,
            readable: &tree,
            sightings: Sightings::new(&mentions),
            parse_everything: true,
            only_declares: true,
        };
        let (declarations, skipped) = run.declarations();
        let listed_before = forecasts.len();
        for stack in &job.stacks.all {
            // A pin governs only its own projects.
            let files = files_of(stack);
            if files.is_empty() || files.iter().any(|file| scope.contains(file)) {
                forecasts.extend(forecaster.forecast(stack, &declarations));
            }
        }
        if forecasts.len() > listed_before && !skipped.is_empty() {
            report.notes.push(format!(
                "Some code that uses {} could not be followed, so its resources were judged without its pins and aliases.",
                migration.new_package().provider
            ));
        }
    }
    for stack in
        job.stacks.all.iter().filter(|stack| forecasts.iter().any(|it| it.file == stack.path))
    {
        if !projects.is_empty() && files_of(stack).is_empty() {
            report.notes.push(format!(
                "No project here is named {}, so its state was judged without the pins and aliases of its program.",
                stack.project
            ));
        }
    }
    forecasts.sort();
    forecasts.dedup_by(|one, other| (&one.urn, &one.message) == (&other.urn, &other.message));
    report.state = Some(forecasts);
    Ok(())
}
