//! Ranges of versions, as npm, Python, Poetry, NuGet, Maven and Gradle write them.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use crate::fetch::Version;
use crate::project::Runtime;

type Interval = (Bound<Version>, Bound<Version>);

/// A version must lie in some interval of each list.
#[derive(Debug, Default)]
pub struct Requirement(Vec<Vec<Interval>>);

const ANY: [&str; 8] =
    ["", "*", "x", "+", "latest", "release", "latest.release", "latest.integration"];

impl Requirement {
    /// `None` for what is no range: a tag, a path, a URL.
    pub fn parse(text: &str, runtime: Runtime) -> Option<Self> {
        let text = text.trim();
        let text = text.strip_prefix("npm:").map_or(text, |it| it.rsplit('@').next().unwrap_or(it));
        if text.starts_with(['[', '(', ']']) {
            return Some(Self(vec![intervals(text)?]));
        }
        let mut alternatives = text.split("||").map(|it| clauses(it, runtime));
        if !text.contains("||") {
            return alternatives.next()?.map(Self);
        }
        let overlap = |clauses: Vec<Vec<Interval>>| {
            let all = clauses.into_iter().filter_map(|mut it| it.pop().filter(|_| it.is_empty()));
            let (lower, upper): (Vec<_>, Vec<_>) = all.unzip();
            let bounded = |bounds: Vec<_>| bounds.into_iter().find(|it| *it != Unbounded);
            (bounded(lower).unwrap_or(Unbounded), bounded(upper).unwrap_or(Unbounded))
        };
        Some(Self(vec![alternatives.map(|it| it.map(overlap)).collect::<Option<_>>()?]))
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().all(|intervals| intervals.iter().any(|interval| interval.contains(version)))
    }

    pub fn floor(&self) -> Option<&Version> {
        self.0.iter().filter_map(|list| list.iter().map(|it| edge(&it.0)).min()?).max()
    }

    pub fn ceiling(&self) -> Option<&Version> {
        let highest = |list| {
            let edges: Option<Vec<_>> = <[Interval]>::iter(list).map(|it| edge(&it.1)).collect();
            edges?.into_iter().max()
        };
        self.0.iter().filter_map(|list| highest(list)).min()
    }
}

fn edge(bound: &Bound<Version>) -> Option<&Version> {
    match bound {
        Included(version) | Excluded(version) => Some(version),
        Unbounded => None,
    }
}

/// `[7.0,8)`, `(,1.0],[1.2,)`, and Gradle's `]1.0,2.0[`.
fn intervals(text: &str) -> Option<Vec<Interval>> {
    let bound = |text: &str, is_included| match text.trim() {
        "" => Some(Unbounded),
        // NuGet allows `[7.*, 8)`.
        text => Version::parse(text.trim_end_matches(['*', '.'])).map(if is_included {
            Included
        } else {
            Excluded
        }),
    };
    let (mut found, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let end = rest.get(1..)?.find([']', ')', '['])? + 1;
        let (lower, upper) = rest[1..end].split_once(',').unwrap_or((&rest[1..end], &rest[1..end]));
        found.push((
            bound(lower, rest.starts_with('['))?,
            bound(upper, rest[end..].starts_with(']'))?,
        ));
        rest = rest[end + 1..].trim_start_matches([',', ' ']);
    }
    Some(found)
}

/// `>= 6.1, <7`, `>=6.1 <7` or `6.1 - 6.9`.
fn clauses(text: &str, runtime: Runtime) -> Option<Vec<Vec<Interval>>> {
    let text = match text.split_once(" - ") {
        Some((lower, upper)) => format!(">={lower} <={upper}"),
        None => text.to_owned(),
    };
    let (mut found, mut operator) = (Vec::new(), "");
    for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
        let version = word.trim_start_matches(['<', '>', '=', '!', '~', '^']);
        if version.len() < word.len() {
            operator = &word[..word.len() - version.len()];
        }
        if !version.is_empty() {
            found.push(clause(std::mem::take(&mut operator), version, runtime)?);
        }
    }
    Some(found)
}

fn clause(operator: &str, text: &str, runtime: Runtime) -> Option<Vec<Interval>> {
    if ANY.contains(&&*text.to_ascii_lowercase()) {
        return Some(vec![(Unbounded, Unbounded)]);
    }
    // `7.*`, `7.x`, Gradle's `7.+`, and NuGet's `7.*-*`, which takes pre-releases too.
    let fixed = text.trim_end_matches(['*', 'x', 'X', '+', '.', '-']);
    let head =
        fixed.trim_start_matches('v').split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let numbers: Vec<u64> = head.split('.').map_while(|number| number.parse().ok()).collect();
    let version =
        if text.ends_with("-*") { Version::before(&numbers) } else { Version::parse(fixed)? };
    // To npm, `6.1` is `6.1.x`.
    let is_prefix = fixed.len() < text.len() || numbers.len() < 3 && runtime != Runtime::Python;
    // What comes after all that starts with the first `length` numbers.
    let after = |length: usize| {
        let mut next = numbers.get(..length.max(1))?.to_vec();
        *next.last_mut()? = next.last()?.checked_add(1)?;
        Some(Version::before(&next))
    };
    let (upper, above) = match is_prefix {
        true => (Excluded(after(numbers.len())?), Included(after(numbers.len())?)),
        false => (Included(version.clone()), Excluded(version.clone())),
    };
    let below =
        Excluded(if version.is_prerelease() { version.clone() } else { Version::before(&numbers) });
    let up_to = |length| Some(vec![(Included(version.clone()), Excluded(after(length)?))]);
    match operator {
        "" | "=" | "==" | "===" => Some(vec![(Included(version), upper)]),
        "!=" => Some(vec![(Unbounded, below), (above, Unbounded)]),
        ">=" => Some(vec![(Included(version), Unbounded)]),
        ">" => Some(vec![(above, Unbounded)]),
        "<=" => Some(vec![(Unbounded, upper)]),
        "<" => Some(vec![(Unbounded, below)]),
        "^" => up_to(numbers.iter().position(|&it| it != 0).map_or(numbers.len(), |at| at + 1)),
        "~" | "~>" => up_to(numbers.len().min(2)),
        "~=" => up_to(numbers.len().saturating_sub(1)),
        _ => None,
    }
}
