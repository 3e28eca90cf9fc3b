//! Renaming a key of an OpenStack api-ref's parameters file, and the rows that look it up.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{finding, with_extension};
use crate::error::{Error, Result};
use crate::project::{Tree, read};
use crate::report::{Fix, Report};
use crate::template;
use crate::text::{
    Edit, Layer, LineIndex, SourceFile, Span, indentation, line_end, line_start, render,
};
use crate::yaml::{Document, Entry, NodeKind, Style};

const DIRECTIVE: &[u8] = b"rest_parameters::";
const KIND: &str = "api-ref-rename";

pub struct Rename {
    old: String,
    new: String,
}

/// The body of a `rest_parameters` directive.
struct Block {
    file: Arc<SourceFile>,
    span: Span,
}

impl Rename {
    pub fn parse(argument: &str) -> Result<Self> {
        let remedy = "Write `--plan api-ref-rename:OLD=NEW` with two different names. NEW is a \
                      YAML string of letters, digits and `_-.:/`.";
        let is_word = |name: &str| {
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_-.:/".contains(c));
            let is_yaml_1_1_boolean = ["yes", "no", "on", "off"].contains(&&*name.to_lowercase());
            let is_string =
                |d: Document| d.roots().next().is_some_and(|r| r.kind() == NodeKind::String);
            is_plain
                && !is_yaml_1_1_boolean
                && Document::parse(name.as_bytes()).is_ok_and(is_string)
        };
        match argument.split_once('=') {
            Some((old, new)) if !old.is_empty() && old != new && is_word(new) => {
                Ok(Self { old: old.into(), new: new.into() })
            }
            _ => Err(Error::new(format!("`{argument}` is not a rename"), remedy)),
        }
    }

    /// Half a rename would break the build, so a file that cannot be read stops the run.
    pub fn run(&self, tree: &Tree) -> Result<Report> {
        let is_named = |path: &&PathBuf| path.ends_with("parameters.yaml");
        let mut users: BTreeMap<PathBuf, Vec<Block>> =
            tree.files.iter().filter(is_named).map(|path| (path.clone(), Vec::new())).collect();
        for path in with_extension(tree, &["rst", "inc"]) {
            for (parameters, block) in blocks(&load(path)?) {
                users.entry(parameters).or_default().push(block);
            }
        }
        let (mut report, mut is_known) = (Report::default(), false);
        for (path, blocks) in &users {
            is_known |= self.rename(&load(path)?, blocks, tree, &mut report)?;
        }
        let cause = format!("no parameters file below the given paths has the key `{}`", self.old);
        let remedy = "Check the name, and give the folder that holds parameters.yaml.";
        is_known.then_some(report).ok_or_else(|| Error::new(cause, remedy))
    }

    /// Says whether the file has either name.
    fn rename(
        &self,
        file: &Arc<SourceFile>,
        blocks: &[Block],
        tree: &Tree,
        report: &mut Report,
    ) -> Result<bool> {
        let Self { old, new } = self;
        if ![old, new]
            .iter()
            .any(|name| memchr::memmem::find(&file.bytes, name.as_bytes()).is_some())
        {
            return Ok(false);
        }
        let document = Document::parse(&file.bytes).map_err(|why| unreadable(&file.path, &why))?;
        let entries: Vec<Entry> = document.roots().flat_map(|root| root.written()).collect();
        // Other tools have a parameters.yaml too.
        let is_parameter = |entry: &Entry| !blocks.is_empty() || entry.value.get("in").is_some();
        let keys: Vec<_> = entries.iter().filter(|e| e.name() == old && is_parameter(e)).collect();
        match (keys.is_empty(), entries.iter().find(|entry| entry.name() == new)) {
            (true, None) => return Ok(false),
            (false, Some(taken)) => {
                let line = LineIndex::new(&file.bytes).line(taken.key.span().start);
                let cause = format!("the name `{new}` is taken, on line {line}");
                return Err(Error::at(
                    &file.path,
                    cause,
                    "Choose another name, or rename that key first.",
                ));
            }
            (false, None)
                if !tree.holds(&file.path)
                    || tree.roots.contains(&file.path) && blocks.is_empty() =>
            {
                let cause = "the key and the rows that use it must be renamed together";
                return Err(Error::at(&file.path, cause, "Give the folder that holds them all."));
            }
            _ => {}
        }
        let change = format!("The parameter {old} is now {new}");
        let mut fix = Fix::default();
        let mut add = |file: &Arc<SourceFile>, edit: Edit| {
            fix.sites.push(finding(file, edit.span, KIND, change.clone(), "Use the new name."));
            fix.edits.push((file.clone(), edit));
        };
        keys.iter().for_each(|entry| add(file, entry.key.rename(new)));
        for block in blocks {
            self.rows(block)?.into_iter().for_each(|edit| add(&block.file, edit));
        }
        if let [entry] = keys[..]
            && let Some(edit) = reorder(&file.bytes, &entries, entry, new)
        {
            if render(&file.bytes, [&edit]).is_ok_and(|moved| Document::parse(&moved.bytes).is_ok())
            {
                fix.edits.push((file.clone(), edit));
            } else {
                report.notes.push(format!(
                    "The parameter {new} is now out of order, and cannot move past an anchor or \
                     alias. Move the anchor, then the entry."
                ));
            }
        }
        report.fixes.extend((!fix.sites.is_empty()).then_some(fix));
        Ok(true)
    }

    /// A row `- shown: key` shows its left side and looks up its right.
    fn rows(&self, Block { file, span }: &Block) -> Result<Vec<Edit>> {
        let body = span.of(&file.bytes);
        if memchr::memmem::find(body, self.old.as_bytes()).is_none() {
            return Ok(Vec::new());
        }
        let document = Document::parse(body).map_err(|_| {
            let line = LineIndex::new(&file.bytes).line(span.start);
            unreadable(&file.path, &format!("The rows below line {line} are not valid YAML."))
        })?;
        let rows = document.roots().flat_map(|root| root.items()).flat_map(|row| row.written());
        let uses = rows.map(|row| row.value.resolve()).filter(|key| key.text() == self.old);
        let placed = |Edit { span: inner, template, .. }| {
            Edit::replace(Span::new(span.start + inner.start, span.start + inner.end), template)
        };
        Ok(uses.map(|key| placed(key.rename(&self.new))).collect())
    }
}

fn load(path: &Path) -> Result<Arc<SourceFile>> {
    read(path).map_err(|skipped| unreadable(path, &skipped.reason))
}

fn unreadable(path: &Path, why: &str) -> Error {
    Error::at(path, why, "Mend the file, so that no use of the key is left behind.")
}

/// Each directive's body, with the parameters file that it names.
fn blocks(file: &Arc<SourceFile>) -> Vec<(PathBuf, Block)> {
    let source = &file.bytes;
    let block = |at: usize| {
        source[line_start(source, at)..at].trim_ascii().ends_with(b"..").then_some(())?;
        let (start, indent) = (line_end(source, at), indentation(source, at).len());
        let name = String::from_utf8_lossy(source[at + DIRECTIVE.len()..start].trim_ascii());
        // The name starts from the document that includes this file, or from the source root.
        let mut places =
            file.path.ancestors().map(|above| above.join(name.trim_start_matches('/')));
        let parameters = places.find(|path| path.is_file())?.canonicalize().ok()?;
        let body = source[start..].split_inclusive(|&byte| byte == b'\n').take_while(|line| {
            line.trim_ascii().is_empty() || line.len() - line.trim_ascii_start().len() > indent
        });
        let span = Span::new(start, start + body.map(<[u8]>::len).sum::<usize>());
        Some((parameters, Block { file: file.clone(), span }))
    };
    memchr::memmem::find_iter(source, DIRECTIVE).filter_map(block).collect()
}

/// Moves the entry, if its new name needs it: each section is sorted by lower-case name.
fn reorder(source: &[u8], entries: &[Entry], renamed: &Entry, name: &str) -> Option<Edit> {
    let place = |entry: &Entry| entry.value.get("in").map(|place| place.text().to_owned());
    let is_renamed = |entry: &Entry| entry.key.id == renamed.key.id;
    let section =
        entries.chunk_by(|a, b| place(a) == place(b)).find(|s| s.iter().any(is_renamed))?;
    let at = section.iter().position(is_renamed)?;
    let order = |entry: &&Entry| entry.name().to_lowercase().cmp(&name.to_lowercase());
    let up = section[..at].iter().rev().take_while(|entry| order(entry).is_gt()).count();
    let down = section[at + 1..].iter().take_while(|entry| order(entry).is_lt()).count();
    let (first, second, last) = match (up, down) {
        _ if renamed.key.parent()?.style() != Style::Block => return None,
        (0, 0) => return None,
        (0, _) => (at, at + 1, at + down),
        _ => (at - up, at, at),
    };
    let end = |index: usize| line_end(source, section[index].span().end);
    // Comments right above an entry move with it, but those above a section are its heading.
    let start = |index: usize| {
        let mut start = section[index].span().start;
        while index > 0 && source[line_start(source, start - 1)] == b'#' {
            start = line_start(source, start - 1);
        }
        start
    };
    let [a, b, c, d] = [start(first), end(second - 1), start(second), end(last)];
    let swapped = template![Span::new(c, d), Span::new(b, c), Span::new(a, b)];
    Some(Edit::new(Span::new(a, d), Layer::Entry, swapped))
}
