//! Reports built by hand, for testing the formats and the writer without the engine.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sdkshift::output::{Format, Look, Outcome, Setting};
use sdkshift::report::{Certainty, Evidence, Finding, Fix, Report};
use sdkshift::template;
use sdkshift::text::{Edit, SourceFile, Span};

pub struct Folder {
    pub root: PathBuf,
    _guard: tempfile::TempDir,
}

impl Folder {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        Self { root: guard.path().canonicalize().unwrap(), _guard: guard }
    }

    pub fn file(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Arc<SourceFile> {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &bytes).unwrap();
        Arc::new(SourceFile { path, bytes: bytes.as_ref().to_vec() })
    }

    pub fn setting(&self) -> Setting {
        Setting {
            working_directory: self.root.clone(),
            root: self.root.clone(),
            written: false,
            apply_command: "sdkshift apply --base main".into(),
        }
    }
}

pub fn print(format: Format, report: &Report, setting: &Setting, look: Look) -> Vec<u8> {
    let mut out = Vec::new();
    format.print(&Outcome::new(report, setting).unwrap(), look, &mut out).unwrap();
    out
}

/// A finding for each place where the file has `needle`.
pub fn findings(file: &Arc<SourceFile>, needle: &str) -> Vec<Finding> {
    let finding = |start| Finding {
        file: file.clone(),
        span: Span::new(start, start + needle.len()),
        kind: "single-to-list",
        change: "Group.policies is now a list".into(),
        message: "Wrap the value.".into(),
        evidence: Evidence::Old,
        respelled: None,
        suggestion: None,
        certainty: Certainty::Broken,
        source: None,
    };
    memchr::memmem::find_iter(&file.bytes, needle).map(finding).collect()
}

/// Puts brackets round each `old` in the files, one fix a site.
pub fn wrap_old(files: &[Arc<SourceFile>]) -> Report {
    let wrap = |site: Finding| Fix {
        edits: vec![(site.file.clone(), Edit::replace(site.span, template!["[", site.span, "]"]))],
        sites: vec![site],
        tidy: None,
    };
    let fixes = files.iter().flat_map(|file| findings(file, "old")).map(wrap).collect();
    Report { fixes, ..Report::default() }
}
