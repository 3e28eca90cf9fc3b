//! A report made ready to print: sorted, with lines and columns, and with short paths.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::report::{Finding, Fix, Forecast, Remark, Report, Rewrite, Skipped, Upgrade, rewrite};
use crate::text::{LineIndex, Position, Span};

/// What the formats need to know of the run. Folders are absolute, with links resolved.
#[derive(Debug, Clone)]
pub struct Setting {
    pub working_directory: PathBuf,
    /// The repository's root, or the working directory outside git.
    pub root: PathBuf,
    /// Whether the fixes are on disk when the report is read.
    pub written: bool,
    /// The command line that would write them.
    pub apply_command: String,
}

pub struct Outcome<'a> {
    /// The files that change, in path order.
    pub rewrites: Vec<Rewrite>,
    pub(super) setting: &'a Setting,
    pub(super) upgrades: Vec<&'a Upgrade>,
    /// Placed in the files as they were read.
    pub(super) edits: Vec<Site<'a>>,
    /// Placed in the files as they are when the command ends.
    pub(super) manual: Vec<Site<'a>>,
    pub(super) skipped: BTreeSet<&'a Skipped>,
    pub(super) notes: BTreeSet<&'a String>,
    pub(super) remarks: BTreeSet<&'a Remark>,
    /// Placed as `manual` is.
    pub(super) cautions: Vec<Site<'a>>,
    /// `None` without `--state`.
    pub(super) state: Option<&'a [Forecast]>,
}

pub(super) struct Site<'a> {
    pub finding: &'a Finding,
    pub fix: Option<&'a Fix>,
    pub span: Span,
    pub region: Region,
    /// The index of the rewrite whose new bytes the site is placed in.
    rewrite: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Region {
    pub start: Position,
    pub end: Position,
}

impl Site<'_> {
    /// The message and its source, for a format that has one text for each site.
    pub fn advice(&self) -> String {
        let Finding { message, source, .. } = self.finding;
        source.as_ref().map_or(message.clone(), |source| format!("{message} Source: {source}"))
    }
}

impl<'a> Outcome<'a> {
    pub fn new(report: &'a Report, setting: &'a Setting) -> Result<Self> {
        let rewrites = changed_files(&report.fixes)?;
        let fixed =
            report.fixes.iter().flat_map(|fix| fix.sites.iter().map(move |s| (s, Some(fix))));
        let manual = report.manual.iter().map(|finding| (finding, None));
        // A caution goes when its fix is withdrawn or declined.
        let standing: BTreeSet<_> = match report.cautions.is_empty() {
            true => BTreeSet::new(),
            false => fixed.clone().map(|(site, _)| site.place()).collect(),
        };
        let cautions = report.cautions.iter().filter(|site| standing.contains(&site.place()));
        let written = if setting.written { &rewrites[..] } else { &[] };
        let mut upgrades: Vec<&Upgrade> = report.upgrades.iter().collect();
        upgrades.sort_by_key(|upgrade| (&upgrade.package, &upgrade.from, &upgrade.to));
        upgrades.dedup();
        Ok(Self {
            edits: place(fixed.collect(), &[]),
            manual: place(manual.collect(), written),
            cautions: place(cautions.map(|site| (site, None)).collect(), written),
            state: report.state.as_deref(),
            skipped: report.skipped.iter().collect(),
            notes: report.notes.iter().collect(),
            remarks: report.remarks.iter().collect(),
            rewrites,
            setting,
            upgrades,
        })
    }

    pub fn needs_a_person(&self) -> bool {
        !self.manual.is_empty()
            || !self.skipped.is_empty()
            || self.forecasts().iter().any(|forecast| forecast.effect.is_grave())
    }

    pub(super) fn forecasts(&self) -> &'a [Forecast] {
        self.state.unwrap_or_default()
    }

    /// The forecasts in groups that say the same.
    pub(super) fn forecast_groups(&self) -> Vec<&'a [Forecast]> {
        self.forecasts().chunk_by(|a, b| (a.effect, &a.message) == (b.effect, &b.message)).collect()
    }

    /// The bytes that the site's span counts in.
    pub(super) fn source<'s>(&'s self, site: &'s Site) -> &'s [u8] {
        site.rewrite.map_or(&site.finding.file.bytes, |index| &self.rewrites[index].after.bytes)
    }

    /// A path as the user would type it.
    pub(super) fn local(&self, path: &Path) -> String {
        String::from_utf8_lossy(&relative(path, &self.setting.working_directory)).into_owned()
    }

    /// A path as git names it.
    pub(super) fn rooted(&self, path: &Path) -> Vec<u8> {
        relative(path, &self.setting.root)
    }
}

pub(super) fn changed_files(fixes: &[Fix]) -> Result<Vec<Rewrite>> {
    let mut rewrites = rewrite(fixes).map_err(|(path, _)| {
        Error::at(&path, "two fixes overlap", "This is a bug in sdkshift. Please report it.")
    })?;
    rewrites.retain(|file| file.before.bytes != file.after.bytes);
    Ok(rewrites)
}

/// Sorts findings and places them, in the new bytes of any file that `written` holds.
fn place<'a>(mut found: Vec<(&'a Finding, Option<&'a Fix>)>, written: &[Rewrite]) -> Vec<Site<'a>> {
    let key = |f: &'a Finding| (f.file.path.as_os_str(), f.span, &f.change, &f.message);
    found.sort_by_key(|(finding, _)| key(finding));
    found.dedup_by_key(|(finding, _)| key(finding));
    let in_file = |found: &[(&'a Finding, Option<&'a Fix>)]| {
        let file = &found[0].0.file;
        let rewrite = written.binary_search_by_key(&&file.path, |done| &done.before.path).ok();
        let after = rewrite.map(|index| &written[index].after);
        let moved = |span: Span| {
            after.map_or(span, |after| {
                let start = after.new_offset(span.start);
                Span::new(start, after.new_offset(span.end).max(start))
            })
        };
        let spans: Vec<Span> = found.iter().map(|(finding, _)| moved(finding.span)).collect();
        let regions = regions(after.map_or(&file.bytes, |after| &after.bytes), &spans);
        let sites = found.iter().zip(spans).zip(regions);
        sites
            .map(|((&(finding, fix), span), region)| Site { finding, fix, span, region, rewrite })
            .collect::<Vec<_>>()
    };
    let same_file = |a: &Finding, b: &Finding| a.file.path.as_os_str() == b.file.path.as_os_str();
    found.par_chunk_by(|a, b| same_file(a.0, b.0)).flat_map_iter(in_file).collect()
}

/// Lines and columns in one pass over the file, however many spans share a long line.
pub(super) fn regions(source: &[u8], spans: &[Span]) -> Vec<Region> {
    let mut offsets: Vec<usize> = spans.iter().flat_map(|span| [span.start, span.end]).collect();
    offsets.sort_unstable();
    let (mut done, mut at) = (0, Position { line: 1, column: 1 });
    let mut advance = |&offset: &usize| {
        let step = LineIndex::new(&source[done..offset]).position(offset - done);
        let column = if step.line == 1 { at.column + step.column - 1 } else { step.column };
        (done, at) = (offset, Position { line: at.line + step.line - 1, column });
        at
    };
    let positions: Vec<Position> = offsets.iter().map(&mut advance).collect();
    let position = |offset| positions[offsets.partition_point(|&other| other < offset)];
    let region = |span: &Span| Region { start: position(span.start), end: position(span.end) };
    spans.iter().map(region).collect()
}

/// The way from a folder to a path, with forward slashes.
pub(super) fn relative(path: &Path, folder: &Path) -> Vec<u8> {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.as_os_str().as_encoded_bytes().to_vec();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let steps = up.chain(path.components().skip(shared));
    let names: Vec<&[u8]> = steps.map(|step| step.as_os_str().as_encoded_bytes()).collect();
    if names.is_empty() { b".".to_vec() } else { names.join(&b'/') }
}
