//! What the targets share. Each starts from valid files, so none needs a corpus.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sdkshift::api::Api;
use sdkshift::output::{Format, Look, Outcome, Setting};
use sdkshift::pipeline::{self, Job};

/// A unit, where to start, how many units to remove, where to copy from and how many units,
/// and new bytes to put after the copy.
pub type Splice = (u8, u16, u8, (u16, u8), Vec<u8>);

const MOST_SPLICES: usize = 6;

/// Whole words and lines keep most results well-formed, which reaches the code behind the parser.
pub fn spliced(original: &[u8], splices: &[Splice]) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut text = original.to_vec();
    for (unit, start, removed, (from, copied), inserted) in splices.iter().take(MOST_SPLICES) {
        let units: Vec<&[u8]> = match unit % 3 {
            0 => text.chunk_by(|a, b| is_word(a) && is_word(b)).collect(),
            1 => text.split_inclusive(|&byte| byte == b'\n').collect(),
            _ => text.chunks(1).collect(),
        };
        let at = |place: &u16| units.split_at(usize::from(*place) % (units.len() + 1));
        let (before, rest) = at(start);
        let copy = at(from).1.iter().take(usize::from(copied % 8));
        let after = rest.iter().skip(if *removed == u8::MAX {
            rest.len()
        } else {
            usize::from(removed % 8)
        });
        let inserted = [&inserted[..]];
        text = before
            .iter()
            .chain(copy)
            .chain(&inserted)
            .chain(after)
            .flat_map(|it| *it)
            .copied()
            .collect();
    }
    text
}

pub fn pick<T>(all: &[T], choice: u16) -> &T {
    &all[usize::from(choice) % all.len()]
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// The files below a folder of the repository, in order.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = ignore::Walk::new(in_repository(folder)).flatten();
    let mut files: Vec<_> = entries.map(|it| it.into_path()).filter(|it| it.is_file()).collect();
    files.sort();
    files
}

pub fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub fn fixture_sdk(name: &str) -> Arc<dyn Api> {
    sdkshift::sdk::open(&in_repository("fixtures/sdks").join(name)).unwrap()
}

/// The job's report in every format. Panics if its fixes overlap.
pub fn printed_report(job: &Job) -> String {
    let Ok(mut report) = pipeline::run(job) else { return String::new() };
    pipeline::add_forecasts(job, &mut report).unwrap();
    let (root, apply_command) = (job.paths[0].clone(), String::new());
    let setting = Setting { working_directory: root.clone(), root, written: false, apply_command };
    let (outcome, mut out) = (Outcome::new(&report, &setting).unwrap(), Vec::new());
    for format in
        [Format::Patch, Format::Text, Format::Json, Format::Sarif, Format::Github, Format::Markdown]
    {
        format.print(&outcome, Look::Exact, &mut out).unwrap();
    }
    String::from_utf8_lossy(&out).into_owned()
}
