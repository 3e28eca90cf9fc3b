//! Opens tarballs and wheels in memory, and refuses those that would be unsafe to unpack.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

use super::files::{DAMAGED, LARGEST_FILE, read_up_to};
use crate::error::{Error, Result};

/// Five times the largest published SDK.
const LARGEST_UNPACKED: u64 = 2 << 30;
/// Published SDKs shrink by a factor of 10 to 15.
const LARGEST_RATIO: u64 = 200;
/// The ratio says nothing about an archive that unpacks to less than this.
const ALWAYS_ALLOWED: u64 = 64 << 20;
/// The files that readers ask for. Source maps, the bulk of the rest, are not kept.
const WANTED: [&str; 5] = [".ts", ".js", ".py", ".json", "PKG-INFO"];

type Zip = ZipArchive<Cursor<Arc<[u8]>>>;

pub struct Archive(BTreeMap<String, Entry>);

struct Entry {
    size: u64,
    content: Content,
}

enum Content {
    /// A tarball has no index, so it is inflated as it is opened. LZ4 is quick enough to shrink
    /// each file again, which saves 300 MB on the largest SDK.
    Lz4(Box<[u8]>),
    Zipped {
        zip: Arc<Zip>,
        index: usize,
    },
}

pub fn tarball(path: &Path, bytes: &[u8]) -> Result<Archive> {
    let mut guard = Guard::new(path, bytes);
    let damaged = |cause: io::Error| damaged(path, &cause);
    // This bounds the headers too, which the guard does not count.
    let stream = MultiGzDecoder::new(bytes).take(guard.limit);
    let mut tar = tar::Archive::new(BufReader::with_capacity(1 << 17, stream));
    let (mut entries, mut inflated) = (BTreeMap::new(), Vec::new());
    for entry in tar.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let (kind, size) = (entry.header().entry_type(), entry.size());
        let is_plain = kind.is_file() || kind.is_dir() || kind.is_pax_global_extensions();
        let name = guard.admit(&String::from_utf8_lossy(&entry.path_bytes()), size, is_plain)?;
        if WANTED.iter().any(|ending| name.ends_with(ending)) {
            inflated.clear();
            entry.read_to_end(&mut inflated).map_err(damaged)?;
            let content = Content::Lz4(lz4_flex::block::compress(&inflated)[..].into());
            entries.insert(name, Entry { size, content });
        }
    }
    // The checksum follows the last entry.
    let mut rest = tar.into_inner();
    io::copy(&mut rest, &mut io::sink()).map_err(damaged)?;
    if rest.get_ref().limit() == 0 {
        return Err(guard.too_large());
    }
    Ok(Archive(entries))
}

pub fn wheel(path: &Path, bytes: Vec<u8>) -> Result<Archive> {
    let mut guard = Guard::new(path, &bytes);
    let damaged = |cause: zip::result::ZipError| damaged(path, &cause);
    let mut listing = Zip::new(Cursor::new(bytes.into())).map_err(damaged)?;
    let zip = Arc::new(listing.clone());
    let mut entries = BTreeMap::new();
    for index in 0..listing.len() {
        let file = listing.by_index_raw(index).map_err(damaged)?;
        let size = file.size();
        let name =
            guard.admit(&String::from_utf8_lossy(file.name_raw()), size, !file.is_symlink())?;
        entries.insert(
            name,
            Entry { size, content: Content::Zipped { zip: Arc::clone(&zip), index } },
        );
    }
    Ok(Archive(entries))
}

impl Archive {
    /// A whole file, or at least its first `length` bytes.
    pub fn read(&self, name: &str, length: u64) -> io::Result<Vec<u8>> {
        let Entry { size, content } =
            self.0.get(name).ok_or_else(|| io::Error::other("is not in the archive"))?;
        match content {
            Content::Lz4(packed) => {
                lz4_flex::block::decompress(packed, *size as usize).map_err(io::Error::other)
            }
            // The checksum is tested by the read that finds the end, hence the extra byte.
            Content::Zipped { zip, index } => {
                read_up_to(Zip::clone(zip).by_index(*index)?, length.min(size + 1))
            }
        }
    }

    pub fn size(&self, name: &str) -> Option<u64> {
        self.0.get(name).map(|entry| entry.size)
    }

    pub fn folders(&self, parent: &str) -> BTreeSet<String> {
        let below =
            self.0.range(parent.to_owned()..).map_while(|(name, _)| name.strip_prefix(parent));
        below.filter_map(|name| Some(name.split_once('/')?.0.to_owned())).collect()
    }
}

/// Judges each entry by its header, before any of its content is inflated.
struct Guard<'a> {
    path: &'a Path,
    limit: u64,
    total: u64,
}

impl<'a> Guard<'a> {
    fn new(path: &'a Path, packed: &[u8]) -> Self {
        let limit = (packed.len() as u64 * LARGEST_RATIO).clamp(ALWAYS_ALLOWED, LARGEST_UNPACKED);
        Self { path, limit, total: 0 }
    }

    /// Gives the entry's name in the form that `SdkFiles` uses.
    fn admit(&mut self, name: &str, size: u64, is_plain: bool) -> Result<String> {
        let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        if is_absolute || name.split(['/', '\\']).any(|part| part == "..") {
            return Err(self.refuse(format!("the entry {name:?} lies outside the archive")));
        }
        if !is_plain {
            return Err(self.refuse(format!("the entry {name:?} is a link or a special file")));
        }
        if size > LARGEST_FILE {
            let limit = LARGEST_FILE >> 20;
            return Err(self.refuse(format!("the entry {name:?} is larger than {limit} MiB")));
        }
        self.total += size;
        if self.total > self.limit {
            return Err(self.too_large());
        }
        Ok(name.trim_start_matches("./").replace('\\', "/"))
    }

    fn too_large(&self) -> Error {
        self.refuse(format!("unpacks to more than {} MiB", self.limit >> 20))
    }

    fn refuse(&self, cause: String) -> Error {
        Error::at(self.path, cause, "use the archive as published, or give an unpacked folder")
    }
}

fn damaged(path: &Path, cause: &dyn std::error::Error) -> Error {
    // The tar crate quotes the bytes of a bad header, which may be anything.
    let cause = cause.to_string().replace(char::is_control, "");
    Error::at(path, format!("the archive is truncated or damaged: {cause}"), DAMAGED)
}
