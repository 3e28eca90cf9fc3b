//! Workflow commands that GitHub Actions shows as annotations.

use std::io::{self, Write};
use std::path::Path;

use super::outcome::Site;
use super::{Outcome, count, notes, printable};
use crate::report::Forecast;

/// GitHub shows this many annotations of each level for a step.
const PER_LEVEL: usize = 10;
const MESSAGE_CHARACTERS: usize = 4096;

pub fn print(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    // Only the first few are shown, so those that are certainly broken lead.
    let mut manual: Vec<_> = outcome.manual.iter().collect();
    manual.sort_by_key(|site| site.finding.certainty);
    let manual = manual.into_iter().map(|site| at_site(outcome, site));
    let skipped = outcome.skipped.iter().map(|file| {
        let path = file_property(outcome, &file.path);
        (format!("{path},title=sdkshift skipped this file"), file.reason.clone())
    });
    let edits = outcome.edits.iter().map(|site| at_site(outcome, site));
    let notes = notes::placeless(outcome)
        .into_iter()
        .map(|note| (TITLE.to_owned(), note.paragraph(notes::SHOWN)));
    let cautions = outcome.cautions.iter().map(|site| at_site(outcome, site));
    let groups = outcome.forecast_groups();
    let state = |is_grave| {
        groups.iter().filter(move |it| it[0].effect.is_grave() == is_grave).map(|it| deployed(it))
    };
    let errors = state(true).chain(manual).chain(skipped).collect();
    let kinds = match groups.is_empty() {
        true => "manual sites or skipped files",
        false => "manual sites, skipped files or dangers to resources",
    };
    print_level("error", errors, kinds, out)?;
    print_level("warning", edits.collect(), "edits", out)?;
    print_level("notice", notes.chain(state(false)).chain(cautions).collect(), "notes", out)
}

const TITLE: &str = "title=sdkshift";

/// Properties, escaped, and a message.
type Annotation = (String, String);

fn print_level(
    level: &str,
    mut annotations: Vec<Annotation>,
    plural: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    if annotations.len() > PER_LEVEL {
        let rest = annotations.drain(PER_LEVEL - 1..).len();
        let message = format!("{rest} more {plural}. `sdkshift check` lists them all.");
        annotations.push((TITLE.to_owned(), message));
    }
    for (properties, message) in annotations {
        let message: String = message.chars().take(MESSAGE_CHARACTERS).collect();
        writeln!(out, "::{level} {properties}::{}", escape_data(&message))?;
    }
    Ok(())
}

fn at_site(outcome: &Outcome, site: &Site) -> Annotation {
    let (finding, start, end) = (site.finding, site.region.start, site.region.end);
    // GitHub takes columns only within one line, and its last column is inside the site.
    let extent = if start.line == end.line {
        format!("col={},endColumn={}", start.column, start.column.max(end.column - 1))
    } else {
        format!("endLine={}", end.line)
    };
    let (file, title) =
        (file_property(outcome, &finding.file.path), escape_property(finding.title()));
    (format!("{file},line={},{extent},title={title}", start.line), site.advice())
}

/// Resources of which the same is said. It has no file, since state is not in the repository.
fn deployed(group: &[Forecast]) -> Annotation {
    let title = format!("sdkshift: {}, {}", group[0].effect.word(), count(group.len(), "resource"));
    let urns: Vec<&str> = group.iter().map(|forecast| forecast.urn.as_str()).collect();
    (
        format!("title={}", escape_property(&title)),
        format!("{}\n{}", group[0].message, urns.join("\n")),
    )
}

fn file_property(outcome: &Outcome, path: &Path) -> String {
    format!("file={}", escape_property(&String::from_utf8_lossy(&outcome.rooted(path))))
}

fn escape_data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
