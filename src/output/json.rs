//! The report as one JSON object.

use std::io::{self, Write};

use serde::Serialize;

use super::look::is_control;
use super::outcome::Site;
use super::{Outcome, notes};
use crate::report::{Certainty, Forecast};

#[derive(Serialize)]
struct Document<'a> {
    edits: Vec<JsonSite<'a>>,
    manual: Vec<JsonSite<'a>>,
    skipped: Vec<Skipped<'a>>,
    notes: Vec<JsonNote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Vec<Resource<'a>>>,
    upgrades: Vec<Upgrade<'a>>,
}

#[derive(Serialize)]
struct JsonSite<'a> {
    path: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    kind: &'a str,
    change: &'a str,
    #[serde(flatten)]
    text: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certainty: Option<Certainty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Text<'a> {
    Message(&'a str),
    Reason(&'a str),
}

#[derive(Serialize)]
struct Skipped<'a> {
    path: String,
    reason: &'a str,
}

#[derive(Serialize)]
struct JsonNote {
    message: String,
}

#[derive(Serialize)]
struct Resource<'a> {
    urn: &'a str,
    outcome: &'a str,
    message: &'a str,
}

#[derive(Serialize)]
struct Upgrade<'a> {
    package: &'a str,
    from: Option<&'a str>,
    to: Option<&'a str>,
}

pub fn print(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let skipped = outcome.skipped.iter();
    let upgrades = outcome.upgrades.iter().map(|upgrade| Upgrade {
        package: &upgrade.package,
        from: upgrade.from.as_deref(),
        to: upgrade.to.as_deref(),
    });
    let document = Document {
        edits: outcome.edits.iter().map(|site| entry(outcome, site)).collect(),
        manual: outcome.manual.iter().map(|site| entry(outcome, site)).collect(),
        skipped: skipped
            .map(|file| Skipped { path: outcome.local(&file.path), reason: &file.reason })
            .collect(),
        notes: notes::all(outcome)
            .iter()
            .map(|note| JsonNote { message: note.paragraph(usize::MAX) })
            .collect(),
        state: outcome.state.map(|all| all.iter().map(resource).collect()),
        upgrades: upgrades.collect(),
    };
    print_value(&document, out)
}

fn resource(forecast: &Forecast) -> Resource<'_> {
    Resource { urn: &forecast.urn, outcome: forecast.effect.word(), message: &forecast.message }
}

fn entry<'a>(outcome: &Outcome, site: &Site<'a>) -> JsonSite<'a> {
    let (finding, region) = (site.finding, site.region);
    let text = if site.fix.is_some() { Text::Message } else { Text::Reason };
    JsonSite {
        path: outcome.local(&finding.file.path),
        line: region.start.line,
        column: region.start.column,
        end_line: region.end.line,
        end_column: region.end.column,
        kind: finding.kind,
        change: &finding.change,
        text: text(&finding.message),
        suggestion: finding.suggestion.as_deref(),
        certainty: if site.fix.is_some() { None } else { Some(finding.certainty) },
        source: finding.source.as_deref(),
    }
}

/// Also escapes the control characters that JSON allows raw, since a terminal may obey them.
pub fn print_value(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let json = serde_json::to_string_pretty(value)?;
    let mut rest = json.as_str();
    while let Some((at, c)) = rest.char_indices().find(|&(_, c)| c > '~' && is_control(c)) {
        write!(out, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
        rest = &rest[at + c.len_utf8()..];
    }
    writeln!(out, "{rest}")
}
