//! A package's files, alike on disk and in an archive.
//!
//! Names are relative and use `/`. A folder's name ends in one, except the top, which is empty.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::archive::Archive;
use super::npm::declarations;
use crate::error::{Error, Result};
use crate::text::BOM;

/// The largest file in a published SDK has 48 MB, and the largest schemas a few times that.
pub const LARGEST_FILE: u64 = 512 << 20;

pub const DAMAGED: &str = "download or unpack the SDK again";

pub struct SdkFiles {
    origin: PathBuf,
    archive: Option<Archive>,
    /// `a.ts` stands for both `a.d.ts` and `a.js`.
    is_uncompiled: bool,
}

impl SdkFiles {
    pub fn folder(path: &Path) -> Self {
        Self { origin: path.to_owned(), archive: None, is_uncompiled: false }
    }

    pub fn archive(path: &Path, archive: Archive) -> Self {
        Self { origin: path.to_owned(), archive: Some(archive), is_uncompiled: false }
    }

    pub fn origin(&self) -> &Path {
        &self.origin
    }

    /// The files that compiling these TypeScript sources would give.
    pub fn compiled(self) -> Self {
        Self { is_uncompiled: true, ..self }
    }

    fn stored<'n>(&self, name: &'n str) -> Cow<'n, str> {
        match name.strip_suffix(".d.ts").or(name.strip_suffix(".js")) {
            Some(stem) if self.is_uncompiled => format!("{stem}.ts").into(),
            _ => name.into(),
        }
    }

    pub fn read(&self, name: &str) -> Result<String> {
        let stored = self.stored(name);
        let bytes = match &self.archive {
            Some(archive) => archive.read(&stored, LARGEST_FILE),
            None => read_limited(&self.origin.join(&*stored)),
        };
        let text = text(bytes.map_err(|cause| self.error(name, cause))?);
        Ok(if self.is_uncompiled && name.ends_with(".d.ts") { declarations(&text) } else { text })
    }

    /// At least the first `length` bytes of a file that has so many.
    pub fn head(&self, name: &str, length: u64) -> Result<String> {
        match &self.archive {
            Some(archive) => archive.read(name, length),
            None => File::open(self.origin.join(name)).and_then(|file| read_up_to(file, length)),
        }
        .map(text)
        .map_err(|cause| self.error(name, cause))
    }

    /// `None` if there is no such file.
    pub fn size(&self, name: &str) -> Option<u64> {
        let name = &*self.stored(name);
        match &self.archive {
            Some(archive) => archive.size(name),
            None => fs::metadata(self.origin.join(name)).ok().map(|metadata| metadata.len()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.size(name).is_some()
    }

    /// The bare names of the folders directly in `parent`.
    pub fn folders(&self, parent: &str) -> BTreeSet<String> {
        if let Some(archive) = &self.archive {
            return archive.folders(parent);
        }
        let entries = fs::read_dir(self.origin.join(parent)).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()))
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }

    pub fn error(&self, name: &str, cause: impl Display) -> Error {
        Error::at(&self.origin.join(&*self.stored(name)), cause, DAMAGED)
    }
}

pub fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > LARGEST_FILE {
        return Err(io::Error::other(format!("is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(LARGEST_FILE).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads up to `length` bytes, having made room for them.
pub fn read_up_to(source: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    source.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn text(mut bytes: Vec<u8>) -> String {
    if bytes.starts_with(BOM) {
        bytes.drain(..BOM.len());
    }
    String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
}
