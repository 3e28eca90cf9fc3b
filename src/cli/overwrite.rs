//! `--output` takes the result, which is easily mistaken for "the migrated file".

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::manifest::Format;
use crate::error::{Error, Result};
use crate::lang::LANGUAGES;
use crate::pipeline::unread;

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
        let remedy = "Give --output another name. To change the sources, use `sdkshift apply`.";
        return Err(Error::at(output, "--output would overwrite this source file", remedy));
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
    if unread::extension(path) == "json" {
        // Most JSON is not a program, and a report has this extension too.
        let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let is_program =
            path.file_name().is_some_and(|it| it.to_string_lossy().starts_with("Pulumi."))
                || text.contains("\"heat_template_version\"");
        return is_program || Format::of(path).is_some();
    }
    start.starts_with(b"#!")
        || LANGUAGES.iter().any(|language| language.reads(path))
        || unread::language(path).is_some()
        || unread::is_notebook(path)
        || Format::of(path).is_some()
}
