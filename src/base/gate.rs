//! Git as evidence: a site that could be either old or migrated, and was edited since the base,
//! is migrated. This is what lets `check --base` pass once the work is done.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::git::Repository;
use crate::error::Result;
use crate::project;
use crate::report::{Evidence, Finding, Report};
use crate::text::{BOM, Span};

/// The merge base, to tell what has been edited since.
pub struct Baseline(pub(super) Repository);

impl Baseline {
    /// Drops the findings that are only assumed to be old and were edited, and lists them in a note.
    pub fn settle(&self, report: &mut Report) -> Result<()> {
        let is_assumed = |site: &Finding| site.evidence == Evidence::Assumed;
        let sites = report.fixes.iter().flat_map(|fix| &fix.sites).chain(&report.manual);
        let edits = Edits::since(&self.0, sites.filter(|site| is_assumed(site)))?;
        let edited_at = |site: &Finding| edits.edited_line(site).filter(|_| is_assumed(site));

        let mut doubtful = std::mem::take(&mut report.manual);
        let begun = report.fixes.extract_if(.., |fix| {
            fix.sites.iter().all(is_assumed) && fix.sites.iter().any(|it| edited_at(it).is_some())
        });
        // Such a fix cannot land in part, so its unedited sites are left to a person.
        let message = "A site that must change together with this one was edited since the base. \
                       Migrate this one to match.";
        let sites = begun.flat_map(|fix| fix.sites);
        doubtful.extend(sites.map(|site| Finding { message: message.into(), ..site }));

        let mut trusted = BTreeSet::new();
        for site in doubtful {
            match edited_at(&site) {
                Some(line) => _ = trusted.insert((site.file.path.clone(), line)),
                None => report.manual.push(site),
            }
        }
        report.manual.sort_by(|a, b| a.place().cmp(&b.place()));
        if !trusted.is_empty() {
            let place = |(path, line): &(PathBuf, _)| format!("{}:{line}", self.0.name(path));
            let places: Vec<_> = trusted.iter().map(place).collect();
            report.notes.push(format!(
                "Taken on trust as migrated, because they were edited since the base: {}.",
                places.join(", ")
            ));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Edits {
    files: BTreeMap<PathBuf, Vec<Line>>,
    /// Lines that left any file. One that turns up elsewhere was moved, not written.
    removed: FxHashSet<Vec<u8>>,
}

/// A line that is not blank.
struct Line {
    number: usize,
    span: Span,
    /// Without white space, so that indentation and line endings make no difference.
    text: Vec<u8>,
    /// Its index among the base's lines, if it has stayed in place.
    origin: Option<usize>,
}

impl Edits {
    fn since<'a>(
        repository: &Repository,
        sites: impl Iterator<Item = &'a Finding>,
    ) -> Result<Self> {
        let files = sites.map(|site| (&*site.file.path, &*site.file.bytes));
        let files: BTreeMap<_, _> =
            files.filter(|(path, _)| repository.changed.contains_key(*path)).collect();
        let mut edits = Self::default();
        edits.files.extend(files.iter().map(|(path, bytes)| (path.to_path_buf(), lines(bytes))));
        let kinds: BTreeSet<_> = files.keys().map(|path| language(path)).collect();
        for (path, bytes) in repository.read_base(|path| kinds.contains(&language(path)))? {
            let old = lines(&bytes);
            let mut on_disk;
            let new = match edits.files.get_mut(path) {
                Some(new) => new,
                None => {
                    on_disk =
                        project::read(path).map(|file| lines(&file.bytes)).unwrap_or_default();
                    &mut on_disk
                }
            };
            for op in capture_diff_slices(Algorithm::Patience, &texts(&old), &texts(new)) {
                if let DiffOp::Equal { .. } = op {
                    op.new_range()
                        .zip(op.old_range())
                        .for_each(|(at, was)| new[at].origin = Some(was));
                } else {
                    edits.removed.extend(old[op.old_range()].iter().map(|it| it.text.clone()));
                }
            }
        }
        Ok(edits)
    }

    /// The number of the site's first line, if any of its lines was written or deleted.
    fn edited_line(&self, site: &Finding) -> Option<usize> {
        let lines = self.files.get(&site.file.path)?;
        let lines = &lines[lines.partition_point(|line| line.span.end <= site.span.start)..];
        let end = site.span.end.max(site.span.start + 1);
        let lines = &lines[..lines.partition_point(|line| line.span.start < end)];
        let is_edited = match lines.iter().map(|line| line.origin).collect::<Option<Vec<_>>>() {
            Some(origins) => origins.windows(2).any(|pair| pair[0] + 1 != pair[1]),
            None => lines.iter().any(|it| it.origin.is_none() && !self.removed.contains(&it.text)),
        };
        is_edited.then(|| lines[0].number)
    }
}

fn lines(bytes: &[u8]) -> Vec<Line> {
    let mut span = Span::default();
    let all = bytes.split_inclusive(|&byte| byte == b'\n').zip(1..).map(|(line, number)| {
        span = Span::new(span.end, span.end + line.len());
        let mut text = line.strip_prefix(BOM).unwrap_or(line).to_vec();
        text.retain(|byte| !byte.is_ascii_whitespace());
        Line { number, span, text, origin: None }
    });
    all.filter(|line| !line.text.is_empty()).collect()
}

fn texts(lines: &[Line]) -> Vec<&[u8]> {
    lines.iter().map(|line| &*line.text).collect()
}

/// Code moves only between files of one language, which for Node has many extensions.
fn language(path: &Path) -> &str {
    match path.extension().and_then(|it| it.to_str()).unwrap_or_default() {
        "ts" | "tsx" | "mts" | "cts" | "jsx" | "mjs" | "cjs" => "js",
        "yml" => "yaml",
        other => other,
    }
}
