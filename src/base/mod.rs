//! `--base`: which SDKs were bumped since a revision, and for which projects.

mod compare;
mod expression;
mod files;
mod gate;
mod git;
pub mod manifest;
mod pins;
mod provider;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::api::{Api, Ecosystem};
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::project::{Scope, resolve};
use crate::report::{Report, Skipped};
use compare::{Gap, UnknownChange, VersionChange, compare};
use git::Repository;
use pins::Pins;
use provider::{Judge, Verdict};

pub use gate::Baseline;

pub struct Discovery {
    /// Empty if no version changed; `report` then has a note that says what to do.
    pub bumps: Vec<Bump>,
    /// Notes and skipped manifests, to be absorbed into the run's report.
    pub report: Report,
    pub baseline: Baseline,
}

/// One SDK's change of version, and the projects that it reaches.
pub struct Bump {
    pub old: Arc<dyn Api>,
    pub new: Arc<dyn Api>,
    pub scope: Scope,
}

/// Compares the pins at the merge base of `revision` and HEAD with those in the work tree, for
/// the projects in or around `paths`.
pub fn discover(revision: &str, paths: &[PathBuf], fetcher: &Fetcher) -> Result<Discovery> {
    let here = [PathBuf::from(".")];
    let paths = resolve(if paths.is_empty() { &here } else { paths })?;
    let repository = Repository::open(&paths[0], revision)?;
    if let Some(outside) = paths.iter().find(|path| !path.starts_with(&repository.root)) {
        let cause = format!("is outside the repository {}", repository.root.display());
        return Err(Error::at(outside, cause, "Run once for each repository."));
    }
    let baseline = Baseline(repository);
    let mut found = Discovery { bumps: Vec::new(), report: Report::default(), baseline };
    for ecosystem in [Ecosystem::Npm, Ecosystem::Python] {
        found.search(ecosystem, &paths, fetcher)?;
    }
    if !found.bumps.is_empty() {
        return Ok(found);
    }
    if let Some(Skipped { path, reason }) = found.report.skipped.first() {
        let remedy = "Or name the two versions, as in `--from npm:NAME@1.0.0 --to npm:NAME@2.0.0`; \
                      for Python write `pypi:`.";
        return Err(Error::new(format!("{}: {reason}", found.baseline.0.name(path)), remedy));
    }
    if found.report.notes.is_empty() {
        found.report.notes.push(format!(
            "No version changed for any Pulumi provider SDK since {revision}. If the bump is \
             committed already, pass --base with a revision from before it, such as main or \
             HEAD~1. Only lockfiles and exact pins give versions: after editing a range, update \
             the lockfile, and if there is none, use --from and --to."
        ));
    }
    Ok(found)
}

impl Discovery {
    fn search(&mut self, ecosystem: Ecosystem, paths: &[PathBuf], fetcher: &Fetcher) -> Result<()> {
        let repository = &self.baseline.0;
        let sides = files::read(repository, ecosystem)?;
        let touched = sides.touched();
        let [old, new] = [&sides.old, &sides.new].map(|files| Pins::new(files, &touched));
        let mut comparison = compare(&old, &new, &repository.nested);
        let holds = |folder: &Path| paths.iter().any(|path| folder.starts_with(path));
        let concerns = |manifest: &Path| {
            let folder = manifest.parent().unwrap_or(manifest);
            holds(folder) || paths.iter().any(|path| path.starts_with(folder))
        };
        comparison.changes.retain(|VersionChange { scope, .. }| {
            scope.included.iter().any(|it| holds(it)) || paths.iter().any(|it| scope.contains(it))
        });

        let Report { notes, skipped, .. } = &mut self.report;
        let judge = Judge::new(repository, fetcher, ecosystem, &comparison.changes);
        let verdicts: Vec<_> = comparison.changes.par_iter().map(|it| judge.judge(it)).collect();
        for (change, verdict) in comparison.changes.iter().zip(verdicts) {
            let import = &change.new.import;
            let (from, to) = (change.old.release.version(), change.new.release.version());
            match verdict? {
                Verdict::Unrelated => {}
                Verdict::LeftAlone(why) => {
                    notes.push(format!(
                        "{import} went from {from} to {to} and was left alone: {why}."
                    ));
                }
                Verdict::Provider(bump) => {
                    self.bumps.push(bump);
                    let unlocked = change.unlocked.iter().filter(|manifest| concerns(manifest));
                    notes.extend(unlocked.map(|manifest| {
                        format!(
                            "{} has its own range for {import} and no lockfile, so that project \
                             was left alone. If it gets {to} too, migrate it with --from and --to.",
                            repository.name(manifest)
                        )
                    }));
                }
            }
        }
        skipped.extend(sides.unreadable.iter().filter(|file| concerns(&file.path)).cloned());
        for UnknownChange { manifest, import, gap } in comparison.unknown {
            let needs_core = matches!(gap, Gap::Lost { needs_core: true });
            if !concerns(&manifest) || !judge.may_be_provider(&import, &manifest, needs_core) {
                continue;
            }
            let reason = match gap {
                Gap::Unlocked => format!(
                    "The requirement for {import} changed, but a range with no lockfile does not \
                     say which version is installed. Commit a lockfile or pin an exact version, \
                     before the bump as well as after it."
                ),
                Gap::Lost { .. } => format!(
                    "{import} is still required, but this lockfile no longer gives its version. \
                     If the file was cut short, restore it or lock again."
                ),
            };
            skipped.push(Skipped { path: manifest, reason });
        }
        skipped.sort();
        skipped.dedup();
        Ok(())
    }
}
