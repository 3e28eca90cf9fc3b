//! The report for a person at a terminal. What needs them comes last, so that it stays in view.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::outcome::Site;
use super::work_list::tasks;
use super::{Look, Outcome, count, notes, printable};
use crate::report::{Certainty, Effect, Upgrade};
use crate::text::{BOM, Span};

const EDIT: Style = AnsiColor::Green.on_default().bold();
const MANUAL: Style = AnsiColor::Yellow.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default().bold();
const MARGIN: Style = AnsiColor::Blue.on_default().bold();
const BOLD: Style = Style::new().bold();

/// A snippet shows about this many bytes of a site, and as many on each side.
const REACH: usize = 100;

pub fn print(outcome: &Outcome, look: Look, out: &mut dyn Write) -> io::Result<()> {
    print_tasks(outcome, &outcome.edits, look, out)?;
    print_remaining(outcome, look, out)
}

/// All that the patch does not say.
pub fn print_remaining(outcome: &Outcome, look: Look, out: &mut dyn Write) -> io::Result<()> {
    print_tasks(outcome, &outcome.manual, look, out)?;
    let (warn, note) = (look.style(MANUAL), look.style(NOTE));
    for file in &outcome.skipped {
        let (path, reason) = (outcome.local(&file.path), printable(&file.reason));
        writeln!(out, "{}: {warn}skipped{warn:#}: {reason}", printable(&path))?;
    }
    // The gravest come last.
    for group in outcome.forecast_groups().iter().rev() {
        let (effect, resources) = (group[0].effect, count(group.len(), "resource"));
        let style = if effect.is_grave() { warn } else { note };
        writeln!(out, "{style}state, {}{style:#}: {resources}", effect.word())?;
        writeln!(out, "  {}", printable(&group[0].message))?;
        group.iter().try_for_each(|forecast| writeln!(out, "    {}", printable(&forecast.urn)))?;
        writeln!(out)?;
    }
    for one in notes::all(outcome) {
        if one.concerns.len() < 2 {
            writeln!(out, "{note}note{note:#}: {}", printable(&one.paragraph(1)))?;
            continue;
        }
        writeln!(out, "{note}note{note:#}: {}", printable(one.message))?;
        for concern in one.concerns.iter().take(notes::SHOWN) {
            writeln!(out, "    {}", printable(concern))?;
        }
        if let more @ 1.. = one.concerns.len().saturating_sub(notes::SHOWN) {
            writeln!(out, "    and {more} more, which --format json lists")?;
        }
    }
    Ok(())
}

pub fn print_summary(outcome: &Outcome, look: Look, out: &mut dyn Write) -> io::Result<()> {
    let upgrades: Vec<String> = outcome.upgrades.iter().map(|upgrade| versions(upgrade)).collect();
    let bold = look.style(BOLD);
    if !upgrades.is_empty() {
        write!(out, "{}: ", printable(&upgrades.join(", ")))?;
    }
    writeln!(out, "{bold}{}{bold:#}", summary(outcome))?;
    if !outcome.setting.written && !outcome.rewrites.is_empty() {
        writeln!(out, "To write the edits: {}", printable(&outcome.setting.apply_command))?;
    }
    Ok(())
}

pub fn summary(outcome: &Outcome) -> String {
    let mut parts = Vec::new();
    if !outcome.rewrites.is_empty() {
        let (edits, files) = (outcome.edits.len(), outcome.rewrites.len());
        let state = if outcome.setting.written { "written" } else { "to make" };
        parts.push(format!("{} {state} in {}", count(edits, "edit"), count(files, "file")));
    }
    if !outcome.manual.is_empty() {
        parts.push(count(outcome.manual.len(), "manual site"));
    }
    if !outcome.skipped.is_empty() {
        parts.push(count(outcome.skipped.len(), "skipped file"));
    }
    for group in outcome.forecasts().chunk_by(|a, b| a.effect == b.effect) {
        let fate = match group[0].effect {
            Effect::Delete => "to be deleted",
            Effect::Unreadable => "with unreadable state",
            Effect::Replace => "to be replaced",
            Effect::Update => "to be updated",
        };
        parts.push(format!("{} {fate}", count(group.len(), "resource")));
    }
    if parts.is_empty() { "Nothing to migrate.".to_owned() } else { parts.join(", ") + "." }
}

fn versions(upgrade: &Upgrade) -> String {
    match (&upgrade.from, &upgrade.to) {
        (Some(from), Some(to)) => format!("{} {from} -> {to}", upgrade.package),
        _ => upgrade.package.clone(),
    }
}

fn location(outcome: &Outcome, site: &Site) -> String {
    let (path, start) = (outcome.local(&site.finding.file.path), site.region.start);
    format!("{}:{}:{}", printable(&path), start.line, start.column)
}

fn print_tasks(
    outcome: &Outcome,
    sites: &[Site],
    look: Look,
    out: &mut dyn Write,
) -> io::Result<()> {
    let are_edits = sites.iter().any(|site| site.fix.is_some());
    let are_done = are_edits && outcome.setting.written;
    let [style, bold] = [if are_edits { EDIT } else { MANUAL }, BOLD].map(|it| look.style(it));
    for task in tasks(sites) {
        let label = match task.certainty {
            _ if are_done => "fixed",
            _ if are_edits => "edit",
            Certainty::Broken => "manual",
            Certainty::Unseen => "manual, if it applies",
        };
        let (change, sites) = (printable(task.change), count(task.site_count(), "site"));
        writeln!(out, "{style}{label}{style:#}: {bold}{change}{bold:#} ({sites})")?;
        for advice in &task.steps {
            writeln!(out, "  {}", printable(advice.message))?;
            if let Some(suggestion) = advice.suggestion() {
                writeln!(
                    out,
                    "  If that is right, `sdkshift apply -i` can make {} everywhere.",
                    printable(suggestion)
                )?;
            }
            if let Some(source) = advice.source {
                writeln!(out, "  Source: {}", printable(source))?;
            }
            for site in &advice.sites {
                writeln!(out, "    {}", location(outcome, site))?;
                if !are_done {
                    print_line(outcome, site, [style, look.style(MARGIN)], out)?;
                }
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn print_line(
    outcome: &Outcome,
    site: &Site,
    [style, margin]: [Style; 2],
    out: &mut dyn Write,
) -> io::Result<()> {
    let [before, inside, after] = snippet(outcome.source(site), site.span);
    let line = format!("{:>8}", site.region.start.line);
    let (blank, indent) = (" ".repeat(line.len()), " ".repeat(before.width()));
    let carets = "^".repeat(inside.width().max(1));
    writeln!(out, "{margin}{line} |{margin:#} {before}{inside}{after}")?;
    writeln!(out, "{margin}{blank} |{margin:#} {indent}{style}{carets}{style:#}")
}

/// The site's first line, printable and cut to size: before, in and after the site.
pub fn snippet(source: &[u8], span: Span) -> [String; 3] {
    let window = &source[span.start.saturating_sub(REACH)..span.start];
    let before = window.rsplit(|&byte| byte == b'\n').next().unwrap_or(window);
    let window = &source[span.start..source.len().min(span.start + 2 * REACH)];
    let rest = window.split(|&byte| byte == b'\n').next().unwrap_or(window);
    let (cut_before, cut_after) = (before.len() == REACH, rest.len() == 2 * REACH);
    let rest = rest.strip_suffix(b"\r").unwrap_or(rest);
    let (inside, after) = rest.split_at(rest.len().min(span.end - span.start));
    let shown = |bytes| printable(&String::from_utf8_lossy(bytes)).replace('\t', "    ");
    let [mut before, inside, mut after] =
        [before.strip_prefix(BOM).unwrap_or(before), inside, after].map(shown);
    // A cut may split a character.
    if cut_before {
        before = format!("...{}", before.trim_start_matches(char::REPLACEMENT_CHARACTER));
    }
    if cut_after {
        after = format!("{}...", after.trim_end_matches(char::REPLACEMENT_CHARACTER));
    }
    [before, inside, after]
}
