//! `--base`: which SDKs were bumped since a revision, and for which projects.

use std::path::PathBuf;
use std::sync::Arc;

use crate::api::Api;
use crate::error::Result;
use crate::fetch::Fetcher;
use crate::project::Scope;
use crate::report::Report;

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

pub struct Baseline;

impl Baseline {
    /// Drops the findings that are only assumed to be old and were edited since the base.
    pub fn settle(&self, _report: &mut Report) -> Result<()> {
        unimplemented!()
    }
}

/// Compares the pins at the merge base of `revision` and HEAD with those in the work tree.
pub fn discover(_revision: &str, _paths: &[PathBuf], _fetcher: &Fetcher) -> Result<Discovery> {
    unimplemented!()
}
