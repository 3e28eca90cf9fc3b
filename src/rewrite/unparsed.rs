//! Statements that did not parse, and so may hide a site.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::decision::{Decision, Refusal, Topic};
use super::scene::Scene;
use crate::analyze::At;
use crate::api::Side;
use crate::plan::{Fate, Symbol};

const REASON: &str =
    "This statement has a syntax error, or syntax that sdkshift cannot parse. Check it by hand.";

pub(super) fn decide(scene: &Scene, earlier: &[Decision]) -> Vec<Decision> {
    let (mut decisions, used) = (Vec::new(), OnceCell::new());
    for (unit, found) in (0..).zip(&scene.program.units) {
        for &span in &found.module.broken {
            let is_named = |other: &Decision| {
                other.unit == unit
                    && other.span.overlaps(span)
                    && !other.outcome.as_ref().is_ok_and(|(edit, _)| edit.is_empty())
            };
            // There is no syntax to ask, only the words.
            let text = String::from_utf8_lossy(span.of(&found.module.file.bytes));
            if !earlier.iter().any(is_named)
                && let Some(topic) =
                    change_named_in(scene, unit, &text, used.get_or_init(|| symbols_in_use(scene)))
            {
                decisions.push(Decision {
                    unit,
                    span,
                    topic,
                    outcome: Err(Refusal::unseen(REASON)),
                    covers: Vec::new(),
                });
            }
        }
    }
    decisions
}

fn symbols_in_use(scene: &Scene) -> Vec<Arc<Symbol>> {
    let mut seen = FxHashSet::default();
    let all = scene.program.expressions().filter_map(|at| scene.symbol_at(at));
    all.filter(|symbol| seen.insert(Arc::as_ptr(symbol))).collect()
}

fn change_named_in(scene: &Scene, unit: u32, text: &str, used: &[Arc<Symbol>]) -> Option<Topic> {
    let program = scene.program;
    // Without its import, nothing in the file is known to be the SDK's.
    if text.contains(program.package) && (text.contains("import") || text.contains("require")) {
        return Some(Topic::new("unparsed", format!("{} has changed", program.package)));
    }
    let dotted = text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '.')));
    let paths: Vec<Vec<&str>> = dotted.map(|path| path.split('.').collect()).collect();
    let mut symbols = used.to_vec();
    let wildcards = program.units[unit as usize].module.wildcards.iter();
    let prefixes: Vec<_> = wildcards.filter_map(|&id| scene.sdk_path(At { unit, id })).collect();
    let imported =
        prefixes.iter().flat_map(|prefix| paths.iter().map(|path| [&prefix[..], path].concat()));
    for path in paths.iter().cloned().chain(imported).filter(|path| path.len() > 1) {
        for symbol in
            (0..2).filter_map(|skip| program.language.symbol(program.migration, &path[skip..]))
        {
            if symbol.fate != Fate::Kept {
                return Some(Topic::new(
                    "removed",
                    format!("{} was renamed or removed", symbol.path),
                ));
            }
            symbols.push(symbol);
        }
    }
    let mut records = symbols.iter().flat_map(|symbol| symbol.kind.records());
    records.find_map(|record| {
        let is_output = scene.flow.record(record).side == Side::Output;
        scene.named_change(record, |word| {
            let mut found = paths.iter().flatten().filter(|own| own.eq_ignore_ascii_case(word));
            found.any(|own| !(is_output && is_given_a_value(text, own)))
        })
    })
}

/// Whether a word of the text is the key in `{ name: "a" }` or `f(name="a")`, and so reads nothing.
fn is_given_a_value(text: &str, word: &str) -> bool {
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    let value = text[start + word.len()..].trim_start().strip_prefix([':', '=']);
    text[..start].trim_end().ends_with(['{', '(', ','])
        && value.is_some_and(|it| it.trim_start().starts_with(['"', '\'', '`']))
}
