//! `--base`: which SDKs were bumped since a revision, and for which projects.

mod choose;
mod compare;
mod expression;
mod files;
mod gate;
mod generated;
mod git;
mod link;
mod majors;
pub mod manifest;
mod mentions;
mod own_pins;
mod pinned;
mod pins;
mod provider;
pub mod requirement;
mod search;
mod unread;

use std::path::PathBuf;
use std::sync::Arc;

use crate::api::Api;
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::project::{Exclusions, Scope, resolve};
use crate::report::{Report, Skipped};
use crate::text::shell_path;
use git::Repository;
use search::{Doubt, Search};

pub use gate::Baseline;
pub use own_pins::move_own_pins;

/// An error lists this many files.
const MOST_LISTED: usize = 10;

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
pub fn discover(
    revision: &str,
    paths: &[PathBuf],
    exclusions: &Exclusions,
    fetcher: &Fetcher,
) -> Result<Discovery> {
    let here = [PathBuf::from(".")];
    let paths = resolve(if paths.is_empty() { &here } else { paths })?;
    let repository = Repository::open(&paths[0], revision)?;
    if let Some(outside) = paths.iter().find(|path| !path.starts_with(&repository.root)) {
        let cause = format!("is outside the repository {}", repository.root.display());
        return Err(Error::at(outside, cause, "Run once for each repository."));
    }
    let Search { mut bumps, mut report, mut doubts, .. } =
        Search::run(&repository, &paths, fetcher)?;
    doubts.retain(|doubt| !exclusions.covers(&doubt.path));
    if bumps.is_empty() && !doubts.is_empty() {
        return Err(cannot_tell(&repository, &doubts));
    }
    for Doubt { path, error, .. } in doubts {
        report.skipped.push(Skipped { path, reason: format!("{}. {}", error.cause, error.remedy) });
    }
    if bumps.is_empty() && report.notes.is_empty() {
        report.notes.push(format!(
            "No version changed for any Pulumi provider SDK since {revision}. If the bump is \
             committed already, pass --base with a revision from before it, such as main or HEAD~1."
        ));
    }
    majors::recall_sources(&repository, &mut bumps)?;
    Ok(Discovery { bumps, report, baseline: Baseline(repository) })
}

fn cannot_tell(repository: &Repository, doubts: &[Doubt]) -> Error {
    let line = |doubt: &Doubt| format!("{}: {}", repository.name(&doubt.path), doubt.error.cause);
    let mut lines: Vec<_> = doubts.iter().take(MOST_LISTED).map(line).collect();
    if doubts.len() > MOST_LISTED {
        lines.push(format!("and {} more", doubts.len() - MOST_LISTED));
    }
    Error::new(lines.join("\n  "), &doubts[0].error.remedy)
}

/// The run that migrates a scope's projects between two SDKs, from the repository's root.
fn command_to_paste(repository: &Repository, scope: &Scope, from: &str, to: &str) -> String {
    let mut command = format!("`sdkshift diff --from {from} --to {to}");
    for folder in scope.included.iter().filter(|it| **it != repository.root).take(MOST_LISTED) {
        command +=
            &format!(" {}", shell_path(folder.strip_prefix(&repository.root).unwrap_or(folder)));
    }
    command + "`"
}
