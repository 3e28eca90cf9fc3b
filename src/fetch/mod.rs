//! Getting an SDK: the installed copy, the cache, or a download. Package code is never run.

mod installed;
mod registry;
mod release;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256, Sha512};

use crate::error::{Error, Result};

pub use installed::{Installed, installed};
pub use release::{Release, python_name};

const ARCHIVES: [&str; 3] = ["tgz", "whl", "tar.gz"];
const CACHE_REMEDY: &str = "Set SDKSHIFT_CACHE_DIR to a folder that you can write to.";

pub struct Fetcher {
    /// Use only installed and cached copies.
    pub offline: bool,
    pub cache: Option<PathBuf>,
}

impl Fetcher {
    pub fn new(offline: bool) -> Self {
        Self { offline, cache: cache_folder() }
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
        self.fetch(&release, release.name(), &here, &[])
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
        let copies = installed(release.ecosystem(), import, folder);
        if let Some(copy) = copies.into_iter().find(|copy| copy.release == *release) {
            return Ok(copy.path);
        }
        if let Some(archive) = self.cached(release, hashes) {
            return Ok(archive);
        }
        self.go_online(release, "Downloading")?;
        download(release, folder, hashes, &self.slot(release)?)
    }

    pub fn cached(&self, release: &Release, hashes: &[String]) -> Option<PathBuf> {
        let slot = self.slot(release).ok()?;
        let mut archives = ARCHIVES.iter().map(|ending| slot.join(format!("sdk.{ending}")));
        archives.find(|archive| is_intact(archive, hashes))
    }

    /// The names of the packages that a release needs, without downloading it.
    pub fn dependencies(&self, release: &Release, folder: &Path) -> Result<Vec<String>> {
        self.go_online(release, "Looking up")?;
        registry::dependencies(release, folder)
    }

    fn slot(&self, release: &Release) -> Result<PathBuf> {
        let unknown = || Error::new("there is no home folder to keep downloads in", CACHE_REMEDY);
        let cache = self.cache.as_ref().ok_or_else(unknown)?;
        Ok(cache.join(release.registry()).join(release.name()).join(release.version()))
    }

    fn go_online(&self, release: &Release, action: &str) -> Result<()> {
        if self.offline {
            return Err(Error::new(
                format!("{release} is neither installed nor cached, and --offline is set"),
                "Run once without --offline, or give local copies with --from and --to.",
            ));
        }
        // Progress that nobody reads is no reason to stop.
        let _ = writeln!(std::io::stderr(), "{action} {release}");
        Ok(())
    }
}

/// Downloads beside the slot and publishes by renaming, so other runs see a whole file or none.
fn download(release: &Release, folder: &Path, hashes: &[String], slot: &Path) -> Result<PathBuf> {
    let unwritable = |cause| Error::at(slot, cause, CACHE_REMEDY);
    let slot = std::path::absolute(slot).map_err(unwritable)?;
    fs::create_dir_all(&slot).map_err(unwritable)?;
    let staging = tempfile::tempdir_in(&slot).map_err(unwritable)?;
    registry::download(release, folder, hashes, staging.path())?;
    let files = fs::read_dir(staging.path()).map_err(unwritable)?;
    let found = files.flatten().map(|file| file.path()).find_map(|file| {
        let ending = ARCHIVES.iter().find(|ending| file.to_string_lossy().ends_with(**ending))?;
        Some((file, slot.join(format!("sdk.{ending}"))))
    });
    let Some((staged, archive)) = found.filter(|(staged, _)| is_intact(staged, hashes)) else {
        return Err(Error::new(
            format!("the download of {release} does not have the hash that is pinned for it"),
            "Check that the lockfile and the configured registry belong together.",
        ));
    };
    fs::rename(staged, &archive).map_err(unwritable)?;
    Ok(archive)
}

/// Whether the archive exists and has one of the hashes. Weaker algorithms prove nothing.
fn is_intact(archive: &Path, hashes: &[String]) -> bool {
    let any_in = |algorithm| hashes.iter().any(|hash| hash.starts_with(algorithm));
    let spell: fn(Vec<u8>) -> String = if any_in("sha512-") {
        |bytes| format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(bytes)))
    } else if any_in("sha256:") {
        |bytes| {
            Sha256::digest(bytes).iter().fold("sha256:".into(), |hex, b| format!("{hex}{b:02x}"))
        }
    } else {
        return archive.is_file();
    };
    fs::read(archive).is_ok_and(|bytes| hashes.contains(&spell(bytes)))
}

fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let platform = match env::consts::OS {
        "windows" => variable("LOCALAPPDATA"),
        "macos" => env::home_dir().map(|home| home.join("Library/Caches")),
        _ => variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache"))),
    };
    variable("SDKSHIFT_CACHE_DIR").or_else(|| Some(platform?.join("sdkshift")))
}
