//! SARIF 2.1.0: a result for each site, with its fix.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;
use std::ptr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::outcome::{Region, Site, regions};
use super::{Outcome, json, notes, patch};
use crate::report::{Fix, Forecast};
use crate::text::{Edit, Piece, SourceFile, Span, render};

const SKIPPED_RULE: &str = "skipped-file";
const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn print(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let sites = || outcome.manual.iter().chain(&outcome.edits);
    let mut changes = artifact_changes(outcome);
    let mut results: Vec<Value> = Vec::new();
    for site in sites() {
        let mut result = site_result(outcome, site);
        // A fix that covers several sites is offered once, at the first.
        if let Some(changes) = site.fix.and_then(|fix| changes.remove(&identity(fix))) {
            let description = message(&site.finding.message);
            result["fixes"] = json!([{ "description": description, "artifactChanges": changes }]);
        }
        results.push(result);
    }
    results.extend(outcome.skipped.iter().map(|file| {
        let place = json!({ "artifactLocation": artifact(outcome, &file.path), "region": { "startLine": 1 } });
        result(SKIPPED_RULE, "error", &file.reason, &place)
    }));
    results.extend(outcome.forecasts().iter().map(|forecast| state_result(outcome, forecast)));
    let state_rules: BTreeSet<_> = outcome.forecasts().iter().map(state_rule).collect();
    let mut kinds: BTreeSet<&str> = sites().map(|site| site.finding.kind).collect();
    kinds.extend(outcome.skipped.first().map(|_| SKIPPED_RULE));
    kinds.extend(state_rules.iter().map(String::as_str));
    let rules = kinds
        .iter()
        .map(|id| json!({ "id": id, "shortDescription": message(&id.replace('-', " ")) }));
    let notes = notes::all(outcome)
        .into_iter()
        .map(|note| json!({ "level": "note", "message": message(&note.paragraph(usize::MAX)) }));
    let mut log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "sdkshift",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(rules),
            } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": Value::from_iter(notes),
            }],
        }],
    });
    log["runs"][0]["results"] = Value::Array(results);
    json::print_value(&log, out)
}

fn site_result(outcome: &Outcome, site: &Site) -> Value {
    let finding = site.finding;
    let artifact = artifact(outcome, &finding.file.path);
    let place = json!({ "artifactLocation": artifact, "region": region(site.region) });
    let level = if site.fix.is_some() { "warning" } else { "error" };
    let text = format!("{}. {}", finding.title(), site.advice());
    let mut result = result(finding.kind, level, &text, &place);
    if site.fix.is_none() {
        result["properties"]["certainty"] = json!(finding.certainty);
    }
    if let Some(source) = &finding.source {
        result["properties"]["source"] = json!(source);
    }
    result
}

fn state_rule(forecast: &Forecast) -> String {
    format!("state-{}", forecast.effect.word())
}

fn state_result(outcome: &Outcome, forecast: &Forecast) -> Value {
    let Forecast { effect, message, urn, file } = forecast;
    let place =
        json!({ "artifactLocation": artifact(outcome, file), "region": { "startLine": 1 } });
    let level = if effect.is_grave() { "error" } else { "note" };
    let mut result = result(&state_rule(forecast), level, &format!("{urn}: {message}"), &place);
    result["locations"][0]["logicalLocations"] =
        json!([{ "fullyQualifiedName": urn, "kind": "resource" }]);
    result
}

fn result(rule: &str, level: &str, text: &str, place: &Value) -> Value {
    json!({
        "ruleId": rule,
        "level": level,
        "message": message(text),
        "locations": [{ "physicalLocation": place }],
    })
}

/// Even in plain text, SARIF reads `[a](b)` as a link and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    }
    json!({ "text": text })
}

fn artifact(outcome: &Outcome, path: &Path) -> Value {
    let uri = percent_encode(&outcome.rooted(path), ESCAPED_IN_URI).to_string();
    json!({ "uri": uri, "uriBaseId": "%SRCROOT%" })
}

fn region(Region { start, end }: Region) -> Value {
    json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    })
}

fn identity(fix: &Fix) -> *const Fix {
    fix
}

/// What each fix changes. A fix that SARIF cannot spell, or that is written already, is left out.
fn artifact_changes(outcome: &Outcome) -> FxHashMap<*const Fix, Vec<Value>> {
    let mut changes = FxHashMap::default();
    let mut by_file: BTreeMap<&Path, (&SourceFile, Vec<_>)> = BTreeMap::new();
    if outcome.setting.written {
        return changes;
    }
    let carriers = carriers(outcome);
    for file in outcome.rewrites.iter() {
        let Some(&fix) = carriers.get(&*file.before.path) else { continue };
        let as_text = |(span, bytes)| Some((span, String::from_utf8(bytes).ok()?));
        let replacements = patch::changed_lines(file).into_iter().map(as_text);
        let entry = by_file.entry(&file.before.path).or_insert((&file.before, Vec::new()));
        entry.1.extend(replacements.collect::<Option<_>>().map(|all| (fix, all)));
    }
    for fix in outcome.edits.iter().filter_map(|site| site.fix) {
        let is_carried = fix.edits.iter().any(|(file, _)| carriers.contains_key(&*file.path));
        if is_carried || changes.contains_key(&identity(fix)) {
            continue;
        }
        changes.insert(identity(fix), Vec::new());
        for (file, replacements) in replacements(fix).into_iter().flatten() {
            by_file.entry(&file.path).or_insert((file, Vec::new())).1.push((fix, replacements));
        }
    }
    for (file, fixes) in by_file.into_values() {
        let spans: Vec<Span> = fixes.iter().flat_map(|(_, all)| all).map(|one| one.0).collect();
        let mut regions = regions(&file.bytes, &spans).into_iter();
        for (fix, replacements) in fixes {
            let replacements = replacements.iter().zip(&mut regions).map(|((_, text), deleted)| {
                json!({ "deletedRegion": region(deleted), "insertedContent": { "text": text } })
            });
            changes.entry(identity(fix)).or_default().push(json!({
                "artifactLocation": artifact(outcome, &file.path),
                "replacements": Value::from_iter(replacements),
            }));
        }
    }
    changes.retain(|_, changes| !changes.is_empty());
    changes
}

/// A Go file's imports and layout follow from all its edits, so one fix carries those of the others.
fn carriers<'a>(outcome: &Outcome<'a>) -> FxHashMap<&'a Path, &'a Fix> {
    let fixes = || outcome.edits.iter().filter_map(|site| site.fix);
    let mut carriers: FxHashMap<&Path, &Fix> = FxHashMap::default();
    for fix in fixes().filter(|fix| fix.tidy.is_some()) {
        let paths = || fix.edits.iter().map(|(file, _)| file.path.as_path());
        let first = paths().find_map(|path| carriers.get(path).copied()).unwrap_or(fix);
        for path in paths() {
            // A fix that spans two files joins their carriers.
            if let Some(other) = carriers.insert(path, first).filter(|it| !ptr::eq(*it, first)) {
                carriers.values_mut().filter(|it| ptr::eq(**it, other)).for_each(|it| *it = first);
            }
        }
    }
    carriers
}

type Replacement = (Span, String);

/// A fix's nested edits as flat replacements, by file. `None` if the new text is not Unicode.
fn replacements(fix: &Fix) -> Option<Vec<(&SourceFile, Vec<Replacement>)>> {
    let mut edits: Vec<_> = fix.edits.iter().map(|(file, edit)| (&**file, edit)).collect();
    edits.sort_by_key(|(file, edit)| (&file.path, extent(edit).start));
    let in_file = |edits: &[(&SourceFile, &Edit)]| {
        let mut groups: Vec<(Span, Vec<&Edit>)> = Vec::new();
        for &(_, edit) in edits {
            let reach = extent(edit);
            match groups.last_mut().filter(|(span, _)| reach.start <= span.end) {
                Some((span, group)) => {
                    span.end = span.end.max(reach.end);
                    group.push(edit);
                }
                None => groups.push((reach, vec![edit])),
            }
        }
        let replace = |(span, group): (Span, Vec<&Edit>)| {
            let head = Edit::delete(Span::new(0, span.start));
            let new =
                render(&edits[0].0.bytes[..span.end], group.into_iter().chain([&head])).ok()?;
            Some((span, str::from_utf8(&new.bytes).ok()?.to_owned()))
        };
        groups.into_iter().map(replace).collect::<Option<_>>()
    };
    edits.chunk_by(|a, b| a.0.path == b.0.path).map(|all| Some((all[0].0, in_file(all)?))).collect()
}

/// All the source that an edit replaces or quotes.
fn extent(edit: &Edit) -> Span {
    edit.template.0.iter().fold(edit.span, |hull, piece| match piece {
        Piece::Source(span) | Piece::Shifted(span, _) | Piece::Below(span, _) => {
            Span::new(hull.start.min(span.start), hull.end.max(span.end))
        }
        Piece::Text(_) | Piece::Omitted(_) => hull,
    })
}
