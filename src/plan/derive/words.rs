//! What names and prose say: plurals, opposites, and the successor that a deprecation names.

use crate::api::{Field, Name};
use crate::plan::subject::fold;

/// Singular and plural endings. Both names come from the SDKs, so a false pair is harmless.
const ENDINGS: [(&str, &str); 12] = [
    ("y", "ies"),
    ("ss", "sses"),
    ("", "s"),
    ("", "es"),
    ("is", "es"),
    ("f", "ves"),
    ("ex", "ices"),
    ("ix", "ices"),
    ("um", "a"),
    ("on", "a"),
    ("us", "i"),
    ("child", "children"),
];

const NEGATIONS: [&str; 14] = [
    "no", "non", "not", "off", "without", "deny", "deni", "disabl", "disallow", "exclud", "ignor",
    "prevent", "skip", "suppress",
];

/// Names that differ by two words of one group mean different things.
const CONTRASTS: [&[&str]; 12] = [
    &["name", "id", "arn", "url", "uri", "names", "ids", "arns", "urls", "uris"],
    &["ms", "milliseconds", "seconds", "minutes", "hours", "days"],
    &["bytes", "kb", "mb", "gb", "tb"],
    &["min", "max", "minimum", "maximum"],
    &["allow", "block", "blocked"],
    &["public", "private", "isolated"],
    &["source", "destination", "target"],
    &["ingress", "egress", "inbound", "outbound"],
    &["primary", "secondary"],
    &["start", "end"],
    &["read", "write"],
    &["ipv4", "ipv6"],
];

pub fn words(name: &Name) -> Vec<&str> {
    name.snake.split('_').filter(|word| !word.is_empty()).collect()
}

/// `enable`, `enabled` and `enabling` have one stem.
fn stem(word: &str) -> &str {
    ["ed", "ing", "e"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word)
}

/// Whether the names differ by the number of one word.
pub fn differ_in_number(one: &Name, other: &Name) -> bool {
    let is_plural = |single: &str, plural: &str| {
        ENDINGS.iter().any(|(singular_end, plural_end)| {
            single
                .strip_suffix(singular_end)
                .is_some_and(|s| plural.strip_suffix(plural_end) == Some(s))
        })
    };
    let (one, other) = (words(one), words(other));
    let differing: Vec<_> = one.iter().zip(&other).filter(|(a, b)| a != b).collect();
    one.len() == other.len() && matches!(*differing, [(a, b)] if is_plural(a, b) || is_plural(b, a))
}

/// The usual singular, for naming only.
pub fn singular(plural: &str) -> String {
    let regular = ENDINGS[..3]
        .iter()
        .find_map(|(end, plural_end)| Some((plural.strip_suffix(plural_end)?, end)));
    regular.map_or_else(|| plural.to_owned(), |(stem, end)| format!("{stem}{end}"))
}

/// `volume` for `VolumeV2`.
pub fn unversioned(camel: &str) -> Name {
    let is_version = |word: &str| word.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
    let name = Name::from_camel(camel);
    let rest: Vec<_> = words(&name).into_iter().filter(|word| !is_version(word)).collect();
    Name { snake: rest.join("_"), ..name }
}

/// `enable_x` and `x_enabled` have the same words.
pub fn have_same_words(one: &Name, other: &Name) -> bool {
    fold(&one.camel) == fold(&other.camel) || holds_words(one, other) && holds_words(other, one)
}

/// Whether one name is the other with a word or two more, as `db_name` is `name`.
pub fn qualifies(one: &Name, other: &Name) -> bool {
    words(one).len().abs_diff(words(other).len()) <= 2
        && (holds_words(one, other) || holds_words(other, one))
}

fn holds_words(long: &Name, short: &Name) -> bool {
    let long = words(long);
    words(short).iter().all(|word| long.iter().any(|other| stem(other) == stem(word)))
}

/// Whether the names suggest different values, as `disable_x` and `x_enabled` do, or `x_name`
/// and `x_id`.
pub fn contrast(one: &Name, other: &Name) -> bool {
    let (one, other) = (words(one), words(other));
    let is_negated = |all: &[&str]| all.iter().filter(|w| NEGATIONS.contains(&stem(w))).count() % 2;
    let alone_in = |all: &[&str], rest: &[&str], group: &[&str]| {
        // `id` and `ids`, or `max` and `maximum`, are one word.
        let is_shared = |word: &str| {
            rest.iter().any(|o| group.contains(o) && (o.starts_with(word) || word.starts_with(o)))
        };
        all.iter().any(|word| group.contains(word) && !is_shared(word))
    };
    is_negated(&one) != is_negated(&other)
        || CONTRASTS
            .iter()
            .any(|group| alone_in(&one, &other, group) && alone_in(&other, &one, group))
}

/// The names that a deprecation points to, without punctuation around them. A plain word counts
/// only where it is quoted or follows a cue, since "name" and "type" are also just English.
pub fn pointed_to(deprecation: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut cued = false;
    for token in deprecation.split_whitespace() {
        let word = token.trim_matches(|letter: char| !letter.is_alphanumeric());
        let is_code = word.chars().skip(1).any(|c| c.is_uppercase() || matches!(c, '_' | '.'));
        if !word.is_empty() && (cued || is_code || token.starts_with(['`', '"', '\''])) {
            found.push(word);
        }
        let lower = word.to_lowercase();
        cued = matches!(&*lower, "use" | "of" | "to" | "by" | "with") || cued && lower == "the";
    }
    found
}

/// Whether a string's documentation says that it holds several values or, if it has none, its
/// name does: `host_list`, `address_filter`.
pub fn holds_several(field: &Field) -> bool {
    if field.description.is_empty()
        && matches!(*words(&field.name), [.., _, "list" | "csv" | "filter"])
    {
        return true;
    }
    let text = format!("{} {}", field.description, field.deprecation.as_deref().unwrap_or(""));
    let text = text.to_lowercase();
    ["separated", "seperated", "delimited"].iter().any(|word| text.contains(word))
}

/// Whether the names have the same words, in any order and however they end: `pushRestrictions`
/// and `restrictPushes`.
pub fn have_same_roots(one: &Name, other: &Name) -> bool {
    let (one, other) = (words(one), words(other));
    let shares_root = |word: &&str, all: &[&str]| {
        all.iter()
            .any(|other| other == word || word.get(..4).is_some_and(|root| other.starts_with(root)))
    };
    one.len() == other.len() && one.len() > 1 && one.iter().all(|word| shares_root(word, &other))
}

/// Whether a property of this name may keep something from harm.
pub fn is_safeguard(name: &Name) -> bool {
    const ROOTS: [&str; 12] = [
        "protect",
        "restrict",
        "encrypt",
        "enforce",
        "require",
        "prevent",
        "secur",
        "deny",
        "retention",
        "firewall",
        "verif",
        "whitelist",
    ];
    words(name).iter().any(|word| {
        ROOTS.iter().any(|root| word.starts_with(root))
            || matches!(*word, "lock" | "locked" | "blocks" | "mfa" | "acl")
    })
}

/// A deprecation as a sentence of advice.
pub fn quote(deprecation: Option<&str>) -> Option<String> {
    let text = deprecation.map(str::trim).filter(|text| !text.is_empty())?;
    Some(format!("The SDK said: \"{}\".", text.trim_end_matches('.')))
}

pub fn sentences(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The only item.
pub fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}
