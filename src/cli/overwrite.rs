//! `--output` takes the result, which is easily mistaken for "the migrated file".

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::base::manifest::ManifestFormat;
use crate::error::{Error, Result};
use crate::pipeline::unread;

/// The extensions that results and plans are saved with.
const RESULTS: [&str; 10] =
    ["", "diff", "json", "log", "md", "out", "patch", "sarif", "toml", "txt"];
/// How the names begin of a project's own files that have those too.
const PROJECT_FILES: [&str; 7] =
    ["pulumi.", "main.json", "tsconfig", "readme", "makefile", "dockerfile", ".git"];

/// Refuses to write over source code, a manifest, or one of the run's inputs.
pub fn refuse_source<'a>(
    output: Option<&Path>,
    mut inputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let Some(output) = output.filter(|path| *path != "-") else { return Ok(()) };
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    if !fs::metadata(&real).is_ok_and(|found| found.is_file() && found.len() > 0) {
        return Ok(());
    }
    if is_source(&real) || inputs.any(|input| input.canonicalize().is_ok_and(|it| it == real)) {
        let remedy = "Give --output another name, or delete the file. To change the sources, use `sdkshift apply`.";
        return Err(Error::at(
            output,
            "--output would overwrite this file, which is no earlier result",
            remedy,
        ));
    }
    Ok(())
}

fn is_source(path: &Path) -> bool {
    let mut start = Vec::new();
    // What cannot be read is judged by its name.
    let _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    if start.starts_with(b"diff --git ") {
        return false;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let extension = unread::extension(path);
    let is_template = || {
        fs::read(path).is_ok_and(|text| memmem::find(&text, b"\"heat_template_version\"").is_some())
    };
    !RESULTS.contains(&&*extension)
        || start.starts_with(b"#!")
        || PROJECT_FILES.iter().any(|known| name.starts_with(known))
        || ManifestFormat::of(path).is_some()
        || extension == "json" && is_template()
}
