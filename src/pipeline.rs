//! One run: from paths and migrations to a finished report.

use std::path::PathBuf;

use crate::error::Result;
use crate::plan::Migration;
use crate::project::{Scope, Tree};
use crate::recipe::Pass;
use crate::report::{Report, Upgrade};

#[derive(Default)]
pub struct Job {
    pub paths: Vec<PathBuf>,
    pub migrations: Vec<(Migration, Scope)>,
    pub passes: Vec<Pass>,
}

/// Finds every site and its fix. Writes nothing.
pub fn run(job: &Job) -> Result<Report> {
    let tree = Tree::walk(&job.paths)?;
    let mut report = Report { skipped: tree.skipped.clone(), ..Report::default() };
    for (migration, _scope) in &job.migrations {
        report.upgrades.push(upgrade(migration));
    }
    for pass in &job.passes {
        report.absorb(pass.run(&tree)?);
    }
    Ok(report)
}

fn upgrade(migration: &Migration) -> Upgrade {
    let (old, new) = (migration.old_package(), migration.new_package());
    Upgrade { package: old.provider.clone(), from: old.version.clone(), to: new.version.clone() }
}
