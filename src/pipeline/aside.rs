//! Verdicts on what the walk set aside: excluded and ignored files, submodules and sparse checkouts.

use std::path::Path;

use super::account::{FileVerdict, is_governed, language};
use super::mention::Mention;
use super::migrate::Run;
use super::{strays, unread};
use crate::project::{Aside, read_blobs};

/// More files than this, of those that are not checked out, are named without being read.
const MOST_SPARSE_FILES: usize = 20_000;

pub(super) fn set_aside<'a>(
    run: &Run<'a>,
    referring: &[(&Path, Mention)],
    explains: bool,
) -> Vec<(&'a Path, FileVerdict)> {
    let tree = run.writable;
    let refers = |path: &Path| {
        explains && tree.read(path).is_ok_and(|it| run.sightings.mentions.best(&it.bytes).is_some())
    };
    let imported = std::cell::LazyCell::new(|| {
        strays::imported_names(tree, |path| {
            let is_pulumi = path.ancestors().any(|folder| tree.is_program(folder))
                || referring.binary_search_by(|it| it.0.as_os_str().cmp(path.as_os_str())).is_ok();
            is_pulumi && is_governed(run, path, None)
        })
    });
    let (mut verdicts, mut sparse) = (Vec::new(), Vec::new());
    for (path, aside) in &tree.aside {
        let verdict = match aside {
            Aside::Excluded if refers(path) => FileVerdict::LeftOut("It matches --exclude."),
            Aside::Ignored { .. } if refers(path) => {
                FileVerdict::LeftOut("Git ignores it, and the project does not import it.")
            }
            Aside::Excluded | Aside::Ignored { .. } => continue,
            Aside::Worktree => FileVerdict::LeftOut("It is another branch's worktree."),
            Aside::EmptySubmodule if imported.contains(&strays::stem(path)) => FileVerdict::Skipped(
                "The program imports this submodule, which is not checked out. Run `git submodule \
                 update --init`."
                    .into(),
            ),
            Aside::LargeLink if imported.contains(&strays::stem(path)) => FileVerdict::Skipped(
                "The program imports from this link, whose folder is too large to search. Name the \
                 part that holds code as a path."
                    .into(),
            ),
            Aside::EmptySubmodule | Aside::LargeLink => {
                FileVerdict::LeftOut("It was not searched, and no program imports it.")
            }
            Aside::Sparse(blob) => {
                let is_code = language(run, path).is_some() || !unread::is_prose_or_data(path);
                if is_code && tree.is_in(run.scope, path) {
                    sparse.push((path.as_path(), blob));
                }
                continue;
            }
        };
        verdicts.push((path.as_path(), verdict));
    }

    let blobs: Vec<_> = sparse.iter().map(|(_, blob)| *blob).take(MOST_SPARSE_FILES).collect();
    let mut contents = read_blobs(&blobs).into_iter();
    let remedy = "Check it out with `git sparse-checkout add`, or leave it out with --exclude.";
    for (path, _) in sparse {
        let is_program = language(run, path).is_some() || unread::language(path).is_some();
        match contents.next().flatten().map(|bytes| run.sightings.mentions.best(&bytes)) {
            Some(Some(it)) if (is_program || it.is_use) && is_governed(run, path, Some(&it)) => {
                let reason = format!("It refers to {}, and is not checked out. {remedy}", it.name);
                verdicts.push((path, FileVerdict::Skipped(reason)));
            }
            None if is_program && is_governed(run, path, None) => {
                let absent = path.ancestors().take_while(|it| !it.exists()).last().unwrap_or(path);
                let reason = format!("It is not checked out, and could not be searched. {remedy}");
                verdicts.push((absent, FileVerdict::Skipped(reason)));
            }
            _ => {}
        }
    }
    verdicts
}
