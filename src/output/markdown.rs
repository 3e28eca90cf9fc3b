//! A pull request comment. Text from users' code or an SDK never becomes markup, a link or a mention.

use std::io::{self, Write};
use std::path::Path;

use super::outcome::Site;
use super::work_list::{Task, tasks};
use super::{Look, Outcome, count, notes, patch, printable, text};
use crate::report::{Certainty, Forecast, Upgrade};

// The bytes that each part may take. Together they stay under GitHub's 65,536 characters.
const UPGRADES: usize = 2_000;
const COMMAND: usize = 2_000;
const STATE: usize = 10_000;
const MANUAL: usize = 26_000;
const SKIPPED: usize = 5_000;
const CHANGES: usize = 6_000;
const NOTES: usize = 6_000;
/// The patch takes what the others leave of this.
const TOTAL: usize = 58_000;
/// The characters shown of one message.
const MESSAGE: usize = 1_000;
/// The places shown, shared among the pieces of advice so that a common one hides no other.
const PLACES: usize = 120;

pub fn print(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut head = format!("## sdkshift: {}\n\n", text::summary(outcome).trim_end_matches('.'));
    head += &list("", outcome.upgrades.iter().map(|one| upgrade(one)), UPGRADES, "upgrade");
    let resources = outcome.forecast_groups().into_iter().map(deployed);
    head += &list("### Deployed resources\n\n", resources, STATE, "outcome");
    head += &manual(outcome);
    let skipped = outcome
        .skipped
        .iter()
        .map(|file| format!("- {}: {}\n", code(&path(outcome, &file.path)), prose(&file.reason)));
    head += &list("### Skipped files\n\n", skipped, SKIPPED, "skipped file");
    head += &list("### Automatic edits\n\n", changes(outcome), CHANGES, "change");

    let mut tail = how_to_apply(outcome);
    let notes = notes::all(outcome)
        .into_iter()
        .map(|note| format!("- {}\n", prose(&note.paragraph(notes::SHOWN))));
    tail += &list("### Notes\n\n", notes, NOTES, "note");

    let patch = folded_patch(outcome, TOTAL.saturating_sub(head.len() + tail.len()))?;
    write!(out, "{head}{patch}{tail}")
}

/// As many whole items as fit, then a count of the rest.
fn list(
    heading: &str,
    items: impl ExactSizeIterator<Item = String>,
    budget: usize,
    noun: &str,
) -> String {
    let total = items.len();
    let (mut list, mut shown) = (heading.to_owned(), 0);
    for item in items {
        if list.len() + item.len() > budget {
            let rest = count(total - shown, noun);
            list += &format!("- Not shown: {rest}. `sdkshift check` lists everything.\n");
            break;
        }
        list += &item;
        shown += 1;
    }
    if total == 0 { String::new() } else { list + "\n" }
}

fn upgrade(upgrade: &Upgrade) -> String {
    match (&upgrade.from, &upgrade.to) {
        (Some(from), Some(to)) => {
            format!("- {} from {} to {}\n", code(&upgrade.package), code(from), code(to))
        }
        _ => format!("- {}\n", code(&upgrade.package)),
    }
}

/// Resources of which the same is said.
fn deployed(group: &[Forecast]) -> String {
    let mut item = format!("- **{}**: {}\n", group[0].effect.word(), prose(&group[0].message));
    for (shown, forecast) in group.iter().enumerate() {
        let line = format!("  - {}\n", code(&forecast.urn));
        if item.len() + line.len() > STATE / 4 {
            let rest = count(group.len() - shown, "resource");
            return item + &format!("  - Not shown: {rest}. `sdkshift check` lists everything.\n");
        }
        item += &line;
    }
    item
}

fn manual(outcome: &Outcome) -> String {
    let tasks = tasks(&outcome.manual);
    let pieces: usize = tasks.iter().map(|task| task.steps.len()).sum();
    let places = (PLACES / pieces.max(1)).max(3);
    let (broken, unseen) =
        tasks.split_at(tasks.partition_point(|it| it.certainty == Certainty::Broken));
    let section = |heading, tasks: &[Task], budget| {
        list(heading, tasks.iter().map(|it| task(outcome, it, places)), budget, "change")
    };
    let broken = section("### Needs a person\n\n", broken, MANUAL);
    let heading = "### Could not be seen\n\nThese need a change only if it applies to them.\n\n";
    let unseen = section(heading, unseen, MANUAL.saturating_sub(broken.len()));
    broken + &unseen
}

fn task(outcome: &Outcome, task: &Task, places: usize) -> String {
    let mut item = format!("- **{}** ({})\n", prose(task.change), count(task.site_count(), "site"));
    for (index, advice) in task.steps.iter().enumerate() {
        if item.len() > MANUAL / 2 {
            return item
                + &format!(
                    "  - And {} more of advice.\n",
                    count(task.steps.len() - index, "piece")
                );
        }
        item += &format!("  - {}{}\n", prose(advice.message), cited(advice.source));
        for (shown, site) in advice.sites.iter().enumerate() {
            if shown == places || item.len() > MANUAL / 2 {
                let rest = count(advice.sites.len() - shown, "site");
                item += &format!("    - Not shown: {rest}. `sdkshift check` lists everything.\n");
                break;
            }
            item += &format!("    - {}\n", place(outcome, site));
        }
    }
    item
}

fn place(outcome: &Outcome, site: &Site) -> String {
    let place = format!("{}:{}", path(outcome, &site.finding.file.path), site.region.start.line);
    let line = text::snippet(outcome.source(site), site.span).concat();
    if line.trim().is_empty() {
        code(&place)
    } else {
        format!("{}: {}", code(&place), code(line.trim()))
    }
}

fn cited(source: Option<&str>) -> String {
    source.map(|source| format!(" Source: {}", prose(source))).unwrap_or_default()
}

fn changes(outcome: &Outcome) -> impl ExactSizeIterator<Item = String> {
    tasks(&outcome.edits).into_iter().map(|task| {
        let source = cited(task.steps.iter().find_map(|advice| advice.source));
        format!("- {} ({}){source}\n", prose(task.change), count(task.site_count(), "site"))
    })
}

/// The patches of as many whole files as fit.
fn folded_patch(outcome: &Outcome, budget: usize) -> io::Result<String> {
    let files = outcome.rewrites.len();
    let (mut body, mut shown, mut longest) = (String::new(), 0, fence(""));
    for patch in patch::by_file(outcome) {
        let mut readable = Vec::new();
        patch::show(&patch, Look::Plain, &mut readable)?;
        let readable = String::from_utf8_lossy(&readable);
        let needed = fence(&readable).max(longest.clone());
        if body.len() + readable.len() + 2 * needed.len() <= budget {
            body += &readable;
            (shown, longest) = (shown + 1, needed);
        }
    }
    let part = if shown < files { format!("{shown} of ") } else { String::new() };
    let title = format!("<summary>The patch ({part}{})</summary>", count(files, "file"));
    Ok(match (files, shown) {
        (0, _) => String::new(),
        (_, 0) => "The patch is too long for a comment. `sdkshift diff` prints it.\n\n".to_owned(),
        _ => format!("<details>\n{title}\n\n{longest}diff\n{body}{longest}\n\n</details>\n\n"),
    })
}

fn how_to_apply(outcome: &Outcome) -> String {
    if outcome.setting.written || outcome.rewrites.is_empty() {
        return String::new();
    }
    let command = printable(&outcome.setting.apply_command);
    let (folder, fence) = (path(outcome, &outcome.setting.working_directory), fence(&command));
    let place = if folder == "." { "the repository's root".to_owned() } else { code(&folder) };
    let advice =
        format!("To make these edits, run this in {place}:\n\n{fence}sh\n{command}\n{fence}\n\n");
    if advice.len() <= COMMAND {
        advice
    } else {
        "`sdkshift apply` makes these edits.\n\n".to_owned()
    }
}

fn path(outcome: &Outcome, path: &Path) -> String {
    String::from_utf8_lossy(&outcome.rooted(path)).into_owned()
}

/// A message, keeping its own code spans. Backslashes would not stop GitHub from linking
/// `@name` or `#1`, so any word that could mean something to it becomes code too.
fn prose(message: &str) -> String {
    let mut message = printable(message).into_owned();
    if let Some((cut, _)) = message.char_indices().nth(MESSAGE) {
        message.replace_range(cut.., "...");
    }
    let mut safe = String::new();
    let mut rest = message.trim();
    while let Some(first) = rest.chars().next() {
        let quoted = rest.strip_prefix('`').and_then(|rest| rest.split_once('`'));
        let word = rest.split(char::is_whitespace).next().unwrap_or(rest);
        let word = word.trim_end_matches(['.', ',', ':', ';']);
        // A word ends where a code span opens, as in "(`name`)".
        let word = word.find('`').filter(|&at| at > 0).map_or(word, |at| &word[..at]);
        let (piece, after) = match quoted.filter(|(inside, _)| !inside.is_empty()) {
            Some((inside, after)) => (code(inside), after),
            None if word.is_empty() => (first.to_string(), &rest[first.len_utf8()..]),
            None if is_inert(word) => (word.to_owned(), &rest[word.len()..]),
            None => (code(word), &rest[word.len()..]),
        };
        if safe.ends_with('`') && piece.starts_with('`') {
            safe.push(' ');
        }
        safe += &piece;
        rest = after;
    }
    safe
}

fn is_inert(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || ".,;'\"()-?!".contains(c))
        && !word.to_lowercase().contains("www.")
}

fn code(text: &str) -> String {
    let text = printable(text);
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

fn fence(text: &str) -> String {
    "`".repeat(longest_backtick_run(text).max(2) + 1)
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
