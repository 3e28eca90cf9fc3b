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

use crate::api::Api;
use crate::error::{Error, Result};
use crate::memo::Memo;
use files::Files;
use npm::Npm;
use python::Python;
use schema::Schema;
use tree::Tree;

/// What was read, by file or module.
type Cache<T> = Memo<String, Result<Arc<T>>>;

const FORMS: &str = "give a Pulumi provider's npm or Python package (a folder, .tgz, .whl or \
                     .tar.gz) or its schema.json";

/// An sdist with a `src` folder, unpacked into a folder of its own, has its package this deep.
const DEEPEST_PACKAGE: usize = 3;

/// Opens a folder, an archive or a schema. A file's content decides which, not its name.
pub fn open(path: &Path) -> Result<Arc<dyn Api>> {
    if path.is_dir() {
        return package(Files::folder(path));
    }
    let bytes = files::read_limited(path).map_err(|cause| Error::at(path, cause, FORMS))?;
    match bytes[..] {
        [0x1f, 0x8b, ..] => package(Files::archive(path, archive::tarball(path, &bytes)?)),
        [b'P', b'K', ..] => package(Files::archive(path, archive::wheel(path, bytes)?)),
        _ => Ok(Arc::new(Schema::new(path, files::text(bytes))?)),
    }
}

/// Finds the one package nearest to the top.
fn package(files: Files) -> Result<Arc<dyn Api>> {
    let mut level = vec![String::new()];
    for _ in 0..=DEEPEST_PACKAGE {
        let is_package = |root: &&String| Npm::is_at(&files, root) || Python::is_at(&files, root);
        match level.iter().filter(is_package).collect::<Vec<_>>()[..] {
            [] => {}
            [root] if Npm::is_at(&files, root) => return Tree::open(Npm::new(files, root)?),
            [root] => return Tree::open(Python::new(files, root)),
            [first, second, ..] => {
                let cause = format!("holds several SDKs, such as {first} and {second}");
                return Err(Error::at(files.origin(), cause, "give the folder of one of them"));
            }
        }
        // What a program has installed is not the SDK that was meant.
        let inside = |parent: &String| {
            let children = files.folders(parent).into_iter();
            let own = children.filter(|name| name != "node_modules" && !name.starts_with('.'));
            own.map(|name| format!("{parent}{name}/")).collect::<Vec<_>>()
        };
        level = level.iter().flat_map(inside).collect();
    }
    Err(Error::at(files.origin(), "holds no Pulumi SDK", FORMS))
}
