//! Reads an SDK in any of its published forms as an [`Api`]. Package code is never run.

mod archive;
mod files;
mod npm;
mod punctuation;
mod python;
mod schema;
mod spelling;
mod tree;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::api::Api;
use crate::error::{Error, Result};
use crate::memo::Memo;
use files::SdkFiles;
use npm::Npm;
use python::PythonSdk;
use schema::Schema;
use tree::SdkTree;

/// What was read, by file or module.
type Cache<T> = Memo<String, Result<Arc<T>>>;

const FORMS: &str = "give a Pulumi provider's npm or Python package (a folder, .tgz, .whl or \
                     .tar.gz) or its schema.json";

/// An sdist with a `src` folder, unpacked into a folder of its own, has its package this deep.
const DEEPEST_PACKAGE: usize = 3;

/// Opens a folder, an archive or a schema. A file's content decides which, not its name.
pub fn open(path: &Path) -> Result<Arc<dyn Api>> {
    let files = match content(path)? {
        Content::Package(files) => files,
        Content::Schema(text) => return Ok(Arc::new(Schema::new(path, text)?)),
    };
    let mut roots =
        nearest(&files, |root| Npm::is_at(&files, root) || PythonSdk::is_at(&files, root));
    if roots.is_empty() {
        roots = nearest(&files, |root| Npm::has_sources_at(&files, root));
    }
    match &roots[..] {
        [] => Err(Error::at(path, "holds no Pulumi SDK", FORMS)),
        [root] if PythonSdk::is_at(&files, root) => SdkTree::open(PythonSdk::new(files, root)),
        [root] => SdkTree::open(Npm::new(files, root)?),
        [first, second, ..] => {
            let cause = format!("holds several SDKs, such as {first} and {second}");
            Err(Error::at(path, cause, "give the folder of one of them"))
        }
    }
}

/// Whether a package that does not open is whole and names no provider plugin in its metadata.
/// Any other may be a damaged SDK.
pub fn is_library(path: &Path) -> bool {
    let Ok(Content::Package(files)) = content(path) else { return false };
    let names_plugin = |root: &str| {
        let manifest = files.read(&format!("{root}package.json")).unwrap_or_default();
        let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
        manifest["pulumi"]["resource"] == true || files.has(&format!("{root}pulumi-plugin.json"))
    };
    nearest(&files, names_plugin).is_empty()
}

enum Content {
    Package(SdkFiles),
    Schema(String),
}

fn content(path: &Path) -> Result<Content> {
    if path.is_dir() {
        return Ok(Content::Package(SdkFiles::folder(path)));
    }
    let bytes = files::read_limited(path).map_err(|cause| Error::at(path, cause, FORMS))?;
    Ok(match bytes[..] {
        [0x1f, 0x8b, ..] => {
            Content::Package(SdkFiles::archive(path, archive::tarball(path, &bytes)?))
        }
        [b'P', b'K', ..] => Content::Package(SdkFiles::archive(path, archive::wheel(path, bytes)?)),
        _ => Content::Schema(files::text(bytes)),
    })
}

/// The wanted folders that are nearest to the top.
fn nearest(files: &SdkFiles, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut level = vec![String::new()];
    for _ in 0..=DEEPEST_PACKAGE {
        let found: Vec<_> = level.iter().filter(|root| is_wanted(root)).cloned().collect();
        if !found.is_empty() {
            return found;
        }
        // What a program has installed is not the SDK that was meant.
        let inside = |parent: &String| {
            let children = files.folders(parent).into_iter();
            let own = children.filter(|name| name != "node_modules" && !name.starts_with('.'));
            own.map(|name| format!("{parent}{name}/")).collect::<Vec<_>>()
        };
        level = level.iter().flat_map(inside).collect();
    }
    Vec::new()
}
