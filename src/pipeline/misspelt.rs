//! A plan that stands alone has no SDK to check its names against, and a slip in one would find
//! nothing. So each change that found nothing is compared with the names that programs do use.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use super::markers::letters;
use super::signs::is_name_byte;
use crate::plan::{Plan, SubjectKind};
use crate::project::{Tree, read};
use crate::report::{Report, Skipped, Standing};

/// A longer plan is a catalogue, of which any program uses little.
const MOST_CHANGES: usize = 200;
/// Shorter names are one letter away from too many words.
const SHORTEST_NAME: usize = 4;

type Words = BTreeSet<String>;

pub fn review(plan: &Plan, tree: &Tree, report: &mut Report) {
    let fixed = report.fixes.iter().flat_map(|fix| &fix.sites);
    let sites = fixed.chain(&report.manual).chain(&report.passed_over);
    let found: BTreeSet<&str> = sites.flat_map(|site| site.subject().split(['.', '['])).collect();
    let mut idle = Vec::new();
    for item in plan.hand_written_items() {
        let steps: Vec<&str> = item.subject().path.split('.').collect();
        let name = steps.last().copied().unwrap_or_default();
        let property = item.path().last().map(|property| &*property.camel);
        // A recipe has no file, and no slips.
        if !(found.contains(name) && property.is_none_or(|it| found.contains(it)))
            && item.origin.0.is_file()
        {
            idle.push((item, steps, name, property));
        }
    }
    if idle.is_empty() || plan.hand_written_items().len() > MOST_CHANGES {
        return;
    }
    let referring = report.account.iter().filter(|file| file.standing == Standing::Clean);
    let referring: BTreeSet<&Path> = referring.map(|file| &*file.path).collect();
    let files =
        referring.into_par_iter().filter_map(|path| Some(words(&tree.read(path).ok()?.bytes)));
    let files: Vec<Words> = files.collect();

    for (item, steps, name, property) in idle {
        // The plan's own words are no slips for each other: it may rename `zone` to `zones`.
        let stated = read(&item.origin.0).map(|file| words(&file.bytes)).unwrap_or_default();
        let lookalike = |file: &Words, meant: &str| {
            let is_capital = |word: &str| word.starts_with(char::is_uppercase);
            let is_slip = |word: &&String| is_near(word, meant) && !stated.contains(*word);
            let mut near = file.iter().filter(is_slip).cloned().collect::<Vec<_>>();
            near.sort_by_key(|word| is_capital(word) != is_capital(meant));
            near.into_iter().next()
        };
        let has = |file: &Words, name: &str| {
            let wanted = letters(name.as_bytes());
            file.iter().any(|word| letters(word.as_bytes()) == wanted)
        };
        // `get_zone` is how Python spells `getZone`, but `GAte` is not `Gate`.
        let is_function = item.subject().kind == SubjectKind::Function;
        let names_it = |file: &&Words| file.contains(name) || is_function && has(file, name);
        let users: Vec<&Words> = files.iter().filter(names_it).collect();
        let place = item.place();
        if users.is_empty() {
            let setting = files.iter().filter(|file| property.is_none_or(|it| has(file, it)));
            let mut used = setting.filter_map(|file| lookalike(file, name));
            if let Some(used) =
                used.find(|word| is_function || word.starts_with(char::is_uppercase))
            {
                let reason = format!(
                    "Line {} names {name}, which no program uses, while one uses {used}. Correct \
                     the name, or delete the change.",
                    item.origin.1
                );
                let path = item.origin.0.canonicalize().unwrap_or(item.origin.0.to_path_buf());
                report.skipped.push(Skipped { path, reason });
            }
        } else if let Some(module) = steps.iter().find(|step| !users.iter().any(|it| has(it, step)))
        {
            report.notes.push(format!("{place}: programs use {name}, but none from `{module}`."));
        } else if let Some(property) = property.filter(|it| !files.iter().any(|file| has(file, it)))
            && let Some(used) = users.iter().find_map(|file| lookalike(file, property))
        {
            report.notes.push(format!("{place}: no program has `{property}`. Is `{used}` meant?"));
        }
    }
}

fn words(source: &[u8]) -> Words {
    let words = source.split(|&byte| !is_name_byte(byte));
    let distinct: BTreeSet<&[u8]> = words.collect();
    distinct.into_iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

/// Alike but for case, or for one letter or two swapped ones. A digit tells versions apart.
fn is_near(one: &str, other: &str) -> bool {
    let (one, other) = (letters(one.as_bytes()), letters(other.as_bytes()));
    let start = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let (a, b) = (&one[start..], &other[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[..a.len() - end], &b[..b.len() - end]);
    let is_small =
        a.len() <= 1 && b.len() <= 1 || matches!((a, b), ([p, q], [r, s]) if p == s && q == r);
    one == other
        || is_small && one.len() >= SHORTEST_NAME && !a.iter().chain(b).any(u8::is_ascii_digit)
}
