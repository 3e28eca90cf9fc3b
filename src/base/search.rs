//! Looks for bumps in each place that can hold one, and says what became of each changed pin.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::compare::{FaultKind, LockFault, VersionChange, compare};
use super::git::Repository;
use super::manifest::twins;
use super::mentions::RUNTIMES;
use super::pinned::Pinned;
use super::pins::Pins;
use super::provider::{Judge, Verdict};
use super::unread::UnreadPin;
use super::{Bump, command_to_paste, files, generated, unread};
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::project::{Runtime, Scope};
use crate::report::{Accounted, Report, Standing};

pub struct Search<'a> {
    repository: &'a Repository,
    paths: &'a [PathBuf],
    fetcher: &'a Fetcher,
    pub bumps: Vec<Bump>,
    pub report: Report,
    pub doubts: Vec<Doubt>,
    /// The packages that the readers found in each changed manifest.
    read: BTreeMap<PathBuf, Vec<String>>,
}

/// A changed file that may hold a bump which cannot be followed.
pub struct Doubt {
    pub path: PathBuf,
    pub error: Error,
}

impl<'a> Search<'a> {
    pub fn run(
        repository: &'a Repository,
        paths: &'a [PathBuf],
        fetcher: &'a Fetcher,
    ) -> Result<Self> {
        let (bumps, report, doubts, read) = Default::default();
        let mut search = Self { repository, paths, fetcher, bumps, report, doubts, read };
        // Pulumi.yaml comes after the rest, since it may only repeat what they say.
        for runtime in RUNTIMES.into_iter().filter(|it| *it != Runtime::Yaml) {
            search.in_manifests(runtime, &[])?;
        }
        let mut regenerated = generated::find(repository)?;
        regenerated.retain(|sdk| search.reaches(&sdk.scope));
        let mut unreadable = Vec::new();
        for sdk in &regenerated {
            let ([from, to], name) = (&sdk.versions, repository.name(&sdk.folder));
            let moved = format!("The SDK in {name} went from {from} to {to}");
            match sdk.open(repository, fetcher) {
                Ok(bump) => {
                    search.account(&sdk.manifest, format!("{moved}."));
                    search.bumps.push(bump);
                    search.report.notes.extend(sdk.note_on_path_imports(repository));
                }
                Err(error) => unreadable.push((sdk, moved, error)),
            }
        }
        search.in_manifests(Runtime::Yaml, &regenerated)?;
        for (sdk, moved, Error { cause, remedy }) in unreadable {
            if !sdk.scope.included.iter().all(|it| search.has_bump(&sdk.provider, it)) {
                search.doubt(&sdk.manifest, format!("{moved}, and {cause}"), remedy);
            }
        }
        for pin in unread::find(repository, &search.read)? {
            if !regenerated.iter().any(|sdk| pin.path.starts_with(&sdk.folder)) {
                search.in_unread_file(&pin);
            }
        }
        search.account_for_the_rest();
        search.doubts.sort_by(|a, b| (&a.path, &a.error.cause).cmp(&(&b.path, &b.error.cause)));
        // A file is skipped once, so its reasons are joined.
        search.doubts.dedup_by(|next, kept| {
            if next.path == kept.path && !kept.error.cause.contains(&next.error.cause) {
                kept.error.cause += &format!(". {}", next.error.cause);
            }
            next.path == kept.path
        });
        Ok(search)
    }

    fn in_manifests(
        &mut self,
        runtime: Runtime,
        regenerated: &[generated::Regenerated],
    ) -> Result<()> {
        let repository = self.repository;
        let sides = files::read(repository, runtime)?;
        for (path, cause) in &sides.unreadable {
            let remedy = "Mend the file, or name the two versions, as in \
                          `--from npm:@pulumi/aws@6.83.4 --to npm:@pulumi/aws@7.48.0`.";
            self.doubt(path, format!("The pinned versions cannot be read: {cause}"), remedy);
        }
        let touched = sides.touched();
        let [old, new] = [&sides.old, &sides.new].map(|files| Pins::new(files, &touched));
        for (&path, manifest) in
            new.files.iter().filter(|it| repository.changed.contains_key(*it.0))
        {
            self.read.insert(path.to_owned(), manifest.packages());
        }
        let mut comparison = compare(&old, &new, runtime, repository);
        comparison.changes.retain(|change| self.reaches(&change.scope));
        if runtime == Runtime::Yaml {
            for change in &mut comparison.changes {
                let provider = twins::provider(&change.import);
                change.scope.included.retain(|it| !self.has_bump(provider, it));
            }
            // A package in no registry is known by its generated SDK alone.
            let is_generated = |change: &VersionChange| {
                change.new.package().is_empty()
                    && regenerated.iter().any(|sdk| {
                        sdk.provider == change.import
                            && change.scope.included.is_subset(&sdk.scope.included)
                    })
            };
            comparison.changes.retain(|it| !it.scope.included.is_empty() && !is_generated(it));
        }

        let judge = Judge::new(repository, self.fetcher, runtime, &comparison.changes);
        for (change, verdict) in comparison.changes.iter().zip(judge.judge_all()) {
            self.record(change, verdict);
        }
        for LockFault { manifest, import, needs_core, kind } in comparison.faults {
            if !self.concerns(&manifest) || !judge.may_be_provider(&import, &manifest, needs_core) {
                continue;
            }
            let (cause, remedy) = match kind {
                FaultKind::Lost => (
                    format!(
                        "{import} is still required, but this lockfile no longer gives its version"
                    ),
                    "Lock again if the file was cut short. For a package in a folder, use --from and --to.",
                ),
                FaultKind::Excluded { range, lock, version } => (
                    format!(
                        "It asks for {import} `{range}`, but {} has {version}",
                        repository.name(&lock)
                    ),
                    "Lock again, or change the range, so that the two agree.",
                ),
            };
            self.doubt(&manifest, cause, remedy);
        }
        Ok(())
    }

    fn record(&mut self, change: &VersionChange, verdict: Verdict) {
        let import = &change.import;
        let moved = format!("{import} went from {} to {}", change.old.text(), change.new.text());
        match verdict {
            Verdict::Unrelated => {}
            Verdict::LeftAlone(why) => {
                let note = format!("{moved} and was left alone: {why}.");
                change.manifests.iter().for_each(|manifest| self.account(manifest, note.clone()));
                self.report.notes.push(note);
            }
            Verdict::Unknown(Error { cause, remedy }) => {
                for manifest in &change.manifests {
                    // A pin above the paths reaches them, though its file is not among them.
                    let error = Error::new(format!("{moved}, and {cause}"), &remedy);
                    self.doubts.push(Doubt { path: manifest.clone(), error });
                }
            }
            Verdict::Provider(bump, reasons) => {
                let to = bump.new.package().version.clone().unwrap_or_default();
                for manifest in &change.manifests {
                    self.account(manifest, format!("{moved}."));
                }
                let mut notes = Vec::new();
                if !reasons.is_empty() {
                    let is_pinned = change.old.pin().and(change.new.pin()).is_some();
                    let why = if is_pinned { "is read from another form" } else { "is not locked" };
                    notes.push(format!("{import} {why}, so {}.", reasons.join(", and ")));
                }
                if !change.forks.is_empty() {
                    notes.push(format!(
                        "{import} is locked at {} as well as {to}. The code is migrated for {to}.",
                        Vec::from_iter(change.forks.clone()).join(" and ")
                    ));
                }
                for manifest in change.unlocked.iter().filter(|it| self.concerns(it)) {
                    notes.push(format!(
                        "{} has its own range for {import} and no lockfile, so that project was \
                         left alone. If it gets {to} too, migrate it with --from and --to.",
                        self.repository.name(manifest)
                    ));
                }
                self.report.notes.extend(notes);
                self.add(bump);
            }
        }
    }

    /// Joins the bumps that are one migration: those of azure-native's Go modules, and those of
    /// ranges that come to the same versions.
    fn add(&mut self, bump: Bump) {
        let key = |bump: &Bump| {
            let mut packages = [&bump.old, &bump.new].map(|api| api.package().clone());
            let modules = packages.each_mut().map(|it| std::mem::take(&mut it.go_modules));
            (packages, bump.scope.runtime, modules)
        };
        let (packages, runtime, modules) = key(&bump);
        for known in &mut self.bumps {
            let other = key(known);
            if (&other.0, other.1) != (&packages, runtime) {
                continue;
            } else if known.scope == bump.scope {
                for (api, more) in [&mut known.old, &mut known.new].into_iter().zip(modules) {
                    let mut package = api.package().clone();
                    package.go_modules.extend(more);
                    *api = Pinned::wrap(api.clone(), package);
                }
                return;
            } else if other.2 == modules {
                let Scope { included, excluded, .. } = &mut known.scope;
                included.extend(bump.scope.included);
                let all: BTreeSet<_> = excluded.union(&bump.scope.excluded).cloned().collect();
                *excluded = all.difference(included).cloned().collect();
                return;
            }
        }
        self.bumps.push(bump);
    }

    fn in_unread_file(&mut self, pin: &UnreadPin) {
        let UnreadPin { path, provider, versions: [from, to], is_npm } = pin;
        let project = path.ancestors().find(|it| self.repository.projects.contains(*it));
        // A workflow or an image at the top may only repeat what a project's manifest says.
        let repeats = |bump: &Bump| {
            let new = bump.new.package();
            project.is_none() && new.provider == *provider && new.version.as_ref() == Some(to)
        };
        if self.has_bump(provider, path) || self.bumps.iter().any(repeats) {
            return self.account(path, format!("It repeats the bump of {provider}."));
        }
        let name = if *is_npm { "npm:@pulumi/" } else { "pypi:pulumi-" };
        let [old, new] = [from, to].map(|version| format!("{name}{provider}@{version}"));
        let scope = Scope {
            included: project.map(Path::to_owned).into_iter().collect(),
            ..Scope::default()
        };
        let command = command_to_paste(self.repository, &scope, &old, &new);
        let cause = format!(
            "It seems to move the {provider} SDK from {from} to {to}, in a form that does not say \
             which programs get it"
        );
        self.doubt(path, cause, format!("Run {command}, with the folders of those programs. `--exclude` then leaves this file out."));
    }

    fn account_for_the_rest(&mut self) {
        let known: BTreeSet<_> = self.report.account.iter().map(|it| it.path.clone()).collect();
        for (path, packages) in std::mem::take(&mut self.read) {
            let pins_one = packages.iter().any(|name| name.contains("pulumi"));
            if pins_one && !known.contains(&path) && self.concerns(&path) {
                self.account(&path, "It moves no provider that a program here uses.".into());
            }
        }
    }

    fn has_bump(&self, provider: &str, place: &Path) -> bool {
        self.bumps
            .iter()
            .any(|it| it.new.package().provider == provider && it.scope.contains(place))
    }

    fn doubt(&mut self, path: &Path, cause: String, remedy: impl Into<String>) {
        if self.concerns(path) {
            self.doubts.push(Doubt { path: path.to_owned(), error: Error::new(cause, remedy) });
        }
    }

    fn account(&mut self, path: &Path, why: String) {
        self.report.account.push(Accounted {
            path: path.to_owned(),
            standing: Standing::Clean,
            why,
        });
    }

    fn holds(&self, folder: &Path) -> bool {
        self.paths.iter().any(|path| folder.starts_with(path))
    }

    fn concerns(&self, manifest: &Path) -> bool {
        let folder = manifest.parent().unwrap_or(manifest);
        self.holds(folder) || self.paths.iter().any(|path| path.starts_with(folder))
    }

    fn reaches(&self, scope: &Scope) -> bool {
        scope.included.iter().any(|it| self.holds(it))
            || self.paths.iter().any(|it| scope.contains(it))
    }
}
