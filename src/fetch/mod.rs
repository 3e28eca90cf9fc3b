//! Getting an SDK: the installed copy, the cache, or a download. Package code is never run, and
//! no package manager is needed.

mod cache;
mod hashes;
mod http;
mod installed;
mod npm;
mod python;
mod registry;
mod release;
mod settings;
mod version;

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::api::Ecosystem;
use crate::error::{Error, Result};
use cache::Slot;

pub use installed::{Installed, installed};
pub use release::{Release, python_name, registry_name};
pub use settings::parse_ini;
pub use version::Version;

pub struct Fetcher {
    /// Use only installed and cached copies.
    pub offline: bool,
    pub cache: Option<PathBuf>,
}

impl Fetcher {
    pub fn new(offline: bool) -> Self {
        Self { offline, cache: cache::folder() }
    }

    /// The folder or file for an argument of `--from` or `--to`. Anything that does not start
    /// with `npm:` or `pypi:` is a path already.
    pub fn locate(&self, source: impl AsRef<Path>) -> Result<PathBuf> {
        let source = source.as_ref();
        let Some(release) = source.to_str().and_then(Release::parse) else {
            return Ok(source.to_owned());
        };
        let release = release?;
        let here = env::current_dir()
            .map_err(|e| Error::at(Path::new("."), e, "Run from a folder that exists."))?;
        self.fetch(&release, release.name(), &here, &[]).map_err(|error| {
            let command = release.download_command();
            let remedy =
                format!("{} Or get it with `{command}`, and name that file.", error.remedy);
            Error { remedy, ..error }
        })
    }

    /// A release that the project in `folder` installs as `import`. An archive must have one of
    /// `hashes`, which are spelled as lockfiles spell them.
    pub fn fetch(
        &self,
        release: &Release,
        import: &str,
        folder: &Path,
        hashes: &[String],
    ) -> Result<PathBuf> {
        let copies = installed(release.ecosystem(), import, &[folder]);
        if let Some(copy) = copies.into_iter().find(|copy| copy.release == *release) {
            return Ok(copy.path);
        }
        let slot = self.slot(release)?;
        if let Some(archive) = slot.archive(hashes) {
            return Ok(archive);
        }
        let lack = match slot.has_archive() {
            true => "is not installed, its cached copy is damaged or has another hash",
            false => "is neither installed nor cached",
        };
        self.go_online(&format!("Downloading {release}"), &format!("{release} {lack}"))?;
        let (ending, bytes) = registry::download(release, folder, hashes)?;
        slot.keep_archive(ending, &bytes).map_err(|cause| Error::at(&slot.0, cause, cache::REMEDY))
    }

    /// A folder that holds these files. An SDK is read lazily, so one from git needs a place.
    pub fn keep_tree(&self, files: &[(PathBuf, Vec<u8>)]) -> Result<PathBuf> {
        let trees = self.folder()?.join("git");
        cache::keep_tree(&trees, files).map_err(|cause| Error::at(&trees, cause, cache::REMEDY))
    }

    pub fn is_cached(&self, release: &Release) -> bool {
        self.slot(release).is_ok_and(|slot| slot.has_archive())
    }

    /// Whether a release depends on the core SDK, where possible without downloading it.
    pub fn needs_core(&self, release: &Release, folder: &Path) -> Result<bool> {
        let slot = self.slot(release)?;
        if let Some(known) = slot.needs_core() {
            return Ok(known);
        }
        self.go_online(&format!("Looking up {release}"), &format!("{release} is not known"))?;
        registry::needs_core(release, folder).inspect(|&answer| slot.keep_needs_core(answer))
    }

    /// The releases that a range can take. With `--offline`, those that are cached.
    pub fn releases(
        &self,
        ecosystem: Ecosystem,
        name: &str,
        folder: &Path,
    ) -> Result<Vec<Release>> {
        // The name becomes part of a URL and of a path.
        let Some(any) = Release::new(ecosystem, name, "0.0.0") else { return Ok(Vec::new()) };
        if !self.offline {
            return registry::versions(ecosystem, any.name(), folder);
        }
        let slots = installed::children(&self.package_folder(&any)?);
        let cached =
            slots.filter_map(|it| Release::new(ecosystem, name, it.file_name()?.to_str()?));
        Ok(cached.filter(|release| self.is_cached(release)).collect())
    }

    fn slot(&self, release: &Release) -> Result<Slot> {
        Ok(Slot(self.package_folder(release)?.join(release.version())))
    }

    fn package_folder(&self, release: &Release) -> Result<PathBuf> {
        Ok(self.folder()?.join(release.registry()).join(release.name()))
    }

    fn folder(&self) -> Result<&Path> {
        let unknown = || Error::new("there is no home folder to keep downloads in", cache::REMEDY);
        self.cache.as_deref().ok_or_else(unknown)
    }

    fn go_online(&self, progress: &str, lack: &str) -> Result<()> {
        if self.offline {
            let cause = format!("{lack}, and --offline is set");
            return Err(Error::new(cause, "Run once without --offline."));
        }
        // Progress that nobody reads is no reason to stop.
        let _ = writeln!(std::io::stderr(), "{progress}");
        Ok(())
    }
}
