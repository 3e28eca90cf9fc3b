//! Reading one file within the limits.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::report::Skipped;
use crate::text::SourceFile;

pub(super) const PROJECT_FILES: [&str; 3] = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];
const TYPICAL_BYTES: usize = 64 << 10;
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// The file that makes a folder a Pulumi project.
pub fn project_file(folder: &Path) -> Option<Arc<SourceFile>> {
    PROJECT_FILES.iter().find_map(|name| read(&folder.join(name)).ok())
}

pub fn read(path: &Path) -> Result<Arc<SourceFile>, Skipped> {
    let skipped = |reason: String| Skipped { path: path.to_owned(), reason };
    // Room for most source files, so that one read takes it all.
    let mut bytes = Vec::with_capacity(TYPICAL_BYTES);
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| skipped(format!("The file cannot be read: {cause}.")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(skipped(format!("The file is larger than {} MiB.", MAX_FILE_BYTES >> 20)));
    }
    bytes.shrink_to_fit();
    Ok(Arc::new(SourceFile { path: path.to_owned(), bytes }))
}
