//! Telling providers' SDKs from the other packages that changed, by the cheapest evidence that
//! decides, and opening them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::choose::{Shelf, VersionChoice};
use super::compare::{VersionChange, Wanted};
use super::git::Repository;
use super::manifest::{core_sdk, ecosystem, go, twins};
use super::mentions::{self, FilesByWord};
use super::pinned::Pinned;
use super::{Bump, command_to_paste};
use crate::api::{Api, Ecosystem};
use crate::error::{Error, Result};
use crate::fetch::{Fetcher, Installed, Release, installed, registry_name};
use crate::project::{Runtime, Scope};
use crate::sdk;

/// Pulumi's own libraries, which are known to describe no provider.
const LIBRARIES: [&str; 4] = ["@pulumi/pulumi", "@pulumi/policy", "pulumi", "pulumi-policy"];

pub enum Verdict {
    /// With what each range was taken to mean.
    Provider(Bump, Vec<String>),
    Unrelated,
    /// It may be a provider's SDK and is not migrated, for this reason.
    LeftAlone(String),
    /// It may break the code, and we cannot tell how.
    Unknown(Error),
}

/// Judges the changes of one runtime.
pub struct Judge<'a> {
    repository: &'a Repository,
    fetcher: &'a Fetcher,
    runtime: Runtime,
    changes: &'a [VersionChange],
    /// Most runs never need to search.
    mentions: OnceLock<FilesByWord<'a>>,
}

/// The names under which a registry has the old and the new version.
struct Source<'a> {
    ecosystem: Ecosystem,
    names: [&'a str; 2],
    /// A version that the registry lacks may be read from another patch of the same minor.
    takes_stand_ins: bool,
}

impl<'a> Judge<'a> {
    pub fn new(
        repository: &'a Repository,
        fetcher: &'a Fetcher,
        runtime: Runtime,
        changes: &'a [VersionChange],
    ) -> Self {
        Self { repository, fetcher, runtime, changes, mentions: OnceLock::new() }
    }

    pub fn judge_all(&self) -> Vec<Verdict> {
        // The search runs on the pool too, so it must be over before any of these wait for it.
        let is_open = |change: &VersionChange| !self.is_ruled_out(change);
        let open: Vec<_> = self.changes.iter().map(|it| is_open(it) && self.is_used(it)).collect();
        let judge =
            |(change, is_open)| if is_open { self.judge(change) } else { Verdict::Unrelated };
        let verdicts: Vec<_> = self.changes.par_iter().zip(open).map(judge).collect();
        let excuse = |(verdict, change): (Verdict, &VersionChange)| match verdict {
            Verdict::Unknown(error) if !self.is_imported(change) => {
                Verdict::LeftAlone(format!("no source file imports it, and {}", error.cause))
            }
            verdict => verdict,
        };
        verdicts.into_iter().zip(self.changes).map(excuse).collect()
    }

    /// For a package whose versions are not known, so that there is nothing to fetch.
    pub fn may_be_provider(&self, import: &str, folder: &Path, needs_core: bool) -> bool {
        let Some(ecosystem) = ecosystem(self.runtime) else { return true };
        !LIBRARIES.contains(&import)
            && match installed(ecosystem, import, &[folder]).first() {
                Some(copy) => sdk::open(&copy.path).is_ok() || !sdk::is_library(&copy.path),
                None => needs_core || import.contains("pulumi"),
            }
    }

    fn is_ruled_out(&self, change: &VersionChange) -> bool {
        let is_local = |wanted: &Wanted| wanted.text().starts_with("`workspace:");
        LIBRARIES.contains(&change.new.package())
            || !self.is_likely(change) && needs_core(change) == Some(false)
            || is_local(&change.old) && is_local(&change.new)
    }

    fn is_likely(&self, change: &VersionChange) -> bool {
        ecosystem(self.runtime).is_none()
            || change.new.package().contains("pulumi")
            || needs_core(change) == Some(true)
    }

    fn is_used(&self, change: &VersionChange) -> bool {
        let is_declared = change.is_declared && indirect_module(change).is_none();
        self.is_likely(change) && is_declared || self.is_imported(change)
    }

    fn judge(&self, change: &VersionChange) -> Verdict {
        let Some(ecosystem) = ecosystem(self.runtime) else { return self.judge_twins(change) };
        let names = [change.old.package(), change.new.package()];
        let source = Source { ecosystem, names, takes_stand_ins: false };
        let folders: Vec<_> = change.scope.included.iter().map(|it| &**it).collect();
        let copies = installed(ecosystem, &change.import, &folders);
        let is_likely = self.is_likely(change);
        // An older copy may be a library that has become an SDK since.
        let is_new =
            |copy: &&Installed| change.new.pin().is_none_or(|it| it.release == copy.release);
        let telling = copies.iter().find(is_new).or(copies.first().filter(|_| !is_likely));
        if let Some(copy) = telling
            && let Err(error) = sdk::open(&copy.path)
        {
            return self.unreadable(change, &copy.path, &error);
        }
        if !is_likely
            && telling.is_none()
            && let Some(verdict) = self.rule_out(change, &source)
        {
            return verdict;
        }
        self.open(change, &source, &copies)
    }

    fn judge_twins(&self, change: &VersionChange) -> Verdict {
        let name = change.new.package();
        let mut first = None;
        // Some releases reached only some of the registries.
        let packages = twins::packages(name);
        let attempts = [false, true].map(|loose| packages.iter().map(move |it| (it, loose)));
        for (&(ecosystem, ref package), takes_stand_ins) in attempts.into_iter().flatten() {
            let source = Source { ecosystem, names: [package, package], takes_stand_ins };
            match self.open(change, &source, &[]) {
                Verdict::Provider(bump, _)
                    if bump.new.package().provider != twins::provider(name) => {}
                Verdict::Unknown(error) => first = first.or(Some(error)),
                Verdict::LeftAlone(_) => {}
                verdict => return verdict,
            }
        }
        Verdict::Unknown(first.unwrap_or_else(|| {
            let remedy = format!(
                "Save each version's schema with `pulumi package get-schema`, and run {}.",
                command_to_paste(self.repository, &change.scope, "old.json", "new.json")
            );
            Error::new("no wheel or npm package is known to describe it", remedy)
        }))
    }

    fn choose(
        &self,
        change: &VersionChange,
        source: &Source,
        copies: &[Installed],
    ) -> Result<VersionChoice> {
        let Source { ecosystem, names: [old_name, name], takes_stand_ins } = *source;
        let installed: Vec<_> = copies.iter().map(|copy| copy.release.clone()).collect();
        let shelf = Shelf {
            runtime: self.runtime,
            release: &|version| Release::new(ecosystem, name, version),
            installed: &installed,
            list: &|| self.fetcher.releases(ecosystem, name, home(&change.scope)),
            listed: OnceCell::new(),
            takes_stand_ins,
        };
        match (&change.old, &change.new) {
            // An npm alias may move to another package.
            (Wanted::Pin(old), Wanted::Pin(new)) if old_name != name => Ok(VersionChoice::Two {
                old: old.release.clone(),
                new: new.release.clone(),
                reasons: Vec::new(),
            }),
            (old, new) => shelf.choose(old, new),
        }
    }

    fn open(&self, change: &VersionChange, source: &Source, copies: &[Installed]) -> Verdict {
        let registry = registry_name(source.ecosystem);
        let (old, new, reasons) = match self.choose(change, source, copies) {
            Ok(VersionChoice::Two { old, new, reasons }) => (old, new, reasons),
            Ok(VersionChoice::Same) => return Verdict::Unrelated,
            Err(Error { cause, remedy }) => {
                let [from, to] = [(&change.old, 0, "OLD"), (&change.new, 1, "NEW")].map(
                    |(wanted, side, blank)| {
                        let version = wanted.pin().map_or(blank, |pin| pin.release.version());
                        format!("{registry}:{}@{version}", source.names[side])
                    },
                );
                let command = command_to_paste(self.repository, &change.scope, &from, &to);
                let remedy = format!("{remedy} You can name the versions yourself: {command}.");
                return Verdict::Unknown(Error::new(cause, remedy.trim_start()));
            }
        };
        let get = |release: &Release, wanted: &Wanted| -> Result<PathBuf> {
            if let Some(copy) = copies.iter().find(|copy| copy.release == *release) {
                return Ok(copy.path.clone());
            }
            let hashes = wanted.pin().map_or(&[][..], |pin| &pin.hashes);
            self.fetcher.fetch(release, release.name(), home(&change.scope), hashes)
        };
        let open = |release, wanted| get(release, wanted).map(|path| (sdk::open(&path), path));
        match rayon::join(|| open(&old, &change.old), || open(&new, &change.new)) {
            (Ok((Ok(was), _)), Ok((Ok(is), _)))
                if was.package().provider != is.package().provider =>
            {
                Verdict::LeftAlone("the two are SDKs of different providers".into())
            }
            (Ok((Ok(was), _)), Ok((Ok(is), _))) => {
                let old = self.pinned(was, &old, change, &change.old);
                let new = self.pinned(is, &new, change, &change.new);
                Verdict::Provider(Bump { old, new, scope: change.scope.clone() }, reasons)
            }
            (Ok((Ok(_), _)), Ok((Err(error), _))) | (Ok((Err(error), _)), Ok((Ok(_), _))) => {
                Verdict::Unknown(cannot_be_read(&error))
            }
            (Ok((Err(error), path)), Ok((Err(_), _))) if !sdk::is_library(&path) => {
                Verdict::Unknown(cannot_be_read(&error))
            }
            (_, Ok((Err(error), path))) => self.unreadable(change, &path, &error),
            (Err(Error { cause, remedy }), _) | (_, Err(Error { cause, remedy })) => {
                let [from, to] = [&old, &new].map(Release::download_command);
                let command =
                    command_to_paste(self.repository, &change.scope, "OLD_FILE", "NEW_FILE");
                let remedy =
                    format!("{remedy} Or get both with `{from}` and `{to}`, and run {command}.");
                Verdict::Unknown(Error::new(cause, remedy))
            }
        }
    }

    fn pinned(
        &self,
        api: Arc<dyn Api>,
        release: &Release,
        change: &VersionChange,
        wanted: &Wanted,
    ) -> Arc<dyn Api> {
        let mut package = api.package().clone();
        let version = wanted.pin().map_or(release, |pin| &pin.release).version();
        package.version = Some(version.to_owned());
        match (self.runtime, wanted) {
            (Runtime::Node, _) => package.npm = Some(change.import.clone()),
            (Runtime::Go, Wanted::Pin(pin)) => package.go_modules = vec![go::module_path(pin)],
            _ => {}
        }
        Pinned::wrap(api, package)
    }

    fn unreadable(&self, change: &VersionChange, path: &Path, error: &Error) -> Verdict {
        match sdk::is_library(path) {
            true if self.is_likely(change) => {
                Verdict::LeftAlone(format!("it does not read as an SDK ({})", error.cause))
            }
            true => Verdict::Unrelated,
            false => Verdict::Unknown(cannot_be_read(error)),
        }
    }

    /// Spares the download of a package that nothing so far ties to Pulumi.
    fn rule_out(&self, change: &VersionChange, source: &Source) -> Option<Verdict> {
        let scope = &change.scope;
        if change.new.pin().is_some_and(|pin| self.fetcher.is_cached(&pin.release)) {
            return None;
        }
        if !self.is_mentioned(core_sdk(source.ecosystem), scope)
            && !self.repository.projects.iter().any(|folder| scope.contains(folder))
        {
            return Some(Verdict::Unrelated);
        }
        let needs_core = match self.choose(change, source, &[]) {
            Ok(VersionChoice::Two { new, .. }) => self.fetcher.needs_core(&new, home(scope)),
            Ok(VersionChoice::Same) => Ok(false),
            Err(error) => Err(error),
        };
        let unknown = "it is not installed, and the registry could not say whether it is an SDK";
        match needs_core {
            Ok(true) => None,
            Ok(false) => Some(Verdict::Unrelated),
            Err(_) => Some(Verdict::LeftAlone(unknown.into())),
        }
    }

    fn is_imported(&self, change: &VersionChange) -> bool {
        self.runtime == Runtime::Yaml || self.is_mentioned(&self.word(change), &change.scope)
    }

    fn is_mentioned(&self, word: &str, scope: &Scope) -> bool {
        let mentions = self.mentions.get_or_init(|| {
            let core = ecosystem(self.runtime).map(|it| core_sdk(it).to_owned());
            let open = self.changes.iter().filter(|change| !self.is_ruled_out(change));
            let mut words: Vec<_> = open.map(|change| self.word(change)).chain(core).collect();
            words.sort();
            words.dedup();
            mentions::search(self.repository, self.runtime, &words)
        });
        mentions.get(word).is_some_and(|files| files.iter().any(|file| scope.contains(file)))
    }

    /// How source code names the package.
    fn word(&self, change: &VersionChange) -> String {
        match self.runtime {
            // A generated Python SDK is imported by its distribution's name.
            Runtime::Python => change.import.replace('-', "_"),
            Runtime::Jvm => twins::provider(change.new.package()).replace('-', ""),
            _ => indirect_module(change).unwrap_or_else(|| change.import.clone()),
        }
    }
}

/// The Go module that a change leaves, if go.mod said that nothing imports it.
fn indirect_module(change: &VersionChange) -> Option<String> {
    let old = go::module_path(change.old.pin().filter(|pin| pin.is_indirect)?);
    (old != go::module_path(change.new.pin()?)).then_some(old)
}

fn needs_core(change: &VersionChange) -> Option<bool> {
    [&change.old, &change.new].into_iter().filter_map(|wanted| wanted.pin()?.needs_core).max()
}

/// The project whose settings say where to download from.
fn home(scope: &Scope) -> &Path {
    scope.included.first().expect("a change has a project")
}

fn cannot_be_read(error: &Error) -> Error {
    Error::new(
        format!("its SDK cannot be read: {}", error.cause),
        "Install or download it again, or give its two schemas with --from and --to.",
    )
}
