//! Files that renaming could replace, but should not.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::path::PathBuf;

use rayon::prelude::*;

use crate::error::Result;
use crate::output::outcome::changed_files;
use crate::report::{Report, Rewrite, Skipped};

/// Lists such files as skipped, and makes manual sites of the fixes that touch them.
pub fn withdraw_unwritable(report: &mut Report) -> Result<()> {
    // Withdrawing a fix can leave two names of one file with different new text.
    loop {
        let blocked = obstacles(&changed_files(&report.fixes)?);
        if blocked.is_empty() {
            return Ok(());
        }
        for why in BTreeSet::from_iter(blocked.values()) {
            let reason = format!("The fix was not written: it changes a file that {why}.");
            report.withdraw(&reason, |fix| {
                fix.edits.iter().any(|(file, _)| blocked.get(&file.path) == Some(why))
            });
        }
        report.skipped.extend(blocked.into_iter().map(|(path, why)| {
            let remedy = "Change that and run again, or edit it as `sdkshift diff` shows.";
            Skipped { path, reason: format!("The file {why}. {remedy}") }
        }));
    }
}

fn obstacles(rewrites: &[Rewrite]) -> BTreeMap<PathBuf, &'static str> {
    // A file that has gone since it was read is staging's error to report.
    let found: Vec<(&Rewrite, Metadata)> = rewrites
        .par_iter()
        .filter_map(|file| Some((file, fs::metadata(&file.before.path).ok()?)))
        .collect();
    let mut names: BTreeMap<(HardLink, &[u8]), u64> = BTreeMap::new();
    for (file, metadata) in &found {
        if let Some(link) = HardLink::of(metadata) {
            *names.entry((link, &file.after.bytes)).or_default() += 1;
        }
    }
    let obstacle = |(file, metadata): &(&Rewrite, Metadata)| {
        let path = &file.before.path;
        let would_split = |link: HardLink| names[&(link, &file.after.bytes[..])] < link.names;
        if metadata.permissions().readonly() || File::options().write(true).open(path).is_err() {
            Some((path.clone(), "is read-only"))
        } else if HardLink::of(metadata).is_some_and(would_split) {
            Some((path.clone(), "has a hard link that would not get the same edit"))
        } else {
            None
        }
    };
    found.par_iter().filter_map(obstacle).collect()
}

/// A file that has several names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HardLink {
    device: u64,
    inode: u64,
    names: u64,
}

impl HardLink {
    #[cfg(unix)]
    pub(super) fn of(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let link = Self { device: metadata.dev(), inode: metadata.ino(), names: metadata.nlink() };
        (link.names > 1).then_some(link)
    }

    #[cfg(not(unix))]
    pub(super) fn of(_: &Metadata) -> Option<Self> {
        None
    }
}
