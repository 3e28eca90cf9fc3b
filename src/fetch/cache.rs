//! What is kept of each release between runs. Files appear by renaming, so runs can share it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::hashes::matches;
use super::settings::variable;
use crate::sdk;

pub const REMEDY: &str = "Set SDKSHIFT_CACHE_DIR to a folder that you can write to.";
const ENDINGS: [&str; 3] = ["tgz", "whl", "tar.gz"];
const NEEDS_CORE: &str = "needs-core";

/// The folder of one release.
pub struct Slot(pub PathBuf);

impl Slot {
    /// The archive, unless it is damaged or has none of the hashes.
    pub fn archive(&self, hashes: &[String]) -> Option<PathBuf> {
        self.archives().find(|archive| {
            let Ok(bytes) = fs::read(archive) else { return false };
            // A wheel is read lazily, so without a checksum its damage could show too late.
            let is_whole = match fs::read_to_string(archive.with_added_extension("crc")) {
                Ok(recorded) => recorded == checksum(&bytes),
                Err(_) => sdk::open(archive).is_ok() || sdk::is_library(archive),
            };
            is_whole && matches(&bytes, hashes)
        })
    }

    pub fn has_archive(&self) -> bool {
        self.archives().next().is_some()
    }

    pub fn keep_archive(&self, ending: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        write(&self.0.join(format!("sdk.{ending}.crc")), checksum(bytes).as_bytes())?;
        write(&self.0.join(format!("sdk.{ending}")), bytes)
    }

    pub fn needs_core(&self) -> Option<bool> {
        fs::read_to_string(self.0.join(NEEDS_CORE)).ok()?.parse().ok()
    }

    pub fn keep_needs_core(&self, answer: bool) {
        // Failing to only costs the next run a request.
        let _ = write(&self.0.join(NEEDS_CORE), answer.to_string().as_bytes());
    }

    fn archives(&self) -> impl Iterator<Item = PathBuf> {
        ENDINGS.iter().map(|ending| self.0.join(format!("sdk.{ending}"))).filter(|it| it.is_file())
    }
}

/// Writes the files that are not there yet, or are damaged, to a folder named for their content.
pub fn keep_tree(trees: &Path, files: &[(PathBuf, Vec<u8>)]) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    let tree = trees.join(format!("{:016x}", hasher.finish()));
    for (name, bytes) in files {
        let path = tree.join(name);
        if fs::read(&path).ok().as_ref() != Some(bytes) {
            write(&path, bytes)?;
        }
    }
    Ok(tree)
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // A temporary file would be private to this user, and a file in a temporary folder is not.
    let staging = tempfile::tempdir_in(folder)?;
    let staged = staging.path().join("staged");
    fs::write(&staged, bytes)?;
    fs::rename(staged, path)?;
    std::path::absolute(path)
}

fn checksum(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{:08x} {}\n", crc.sum(), bytes.len())
}

pub fn folder() -> Option<PathBuf> {
    let named = |name| variable(name).map(PathBuf::from);
    let in_home = |path: &str| env::home_dir().map(|home| home.join(Path::new(path)));
    let platform = match env::consts::OS {
        "windows" => named("LOCALAPPDATA"),
        "macos" => in_home("Library/Caches"),
        _ => named("XDG_CACHE_HOME").or_else(|| in_home(".cache")),
    };
    named("SDKSHIFT_CACHE_DIR").or_else(|| Some(platform?.join("sdkshift")))
}
