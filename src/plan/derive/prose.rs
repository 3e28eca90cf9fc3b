//! What a description says about a value: its default, unit, encoding and examples.

const UNITS: [&[&str]; 10] = [
    &["ms", "millisecond", "milliseconds"],
    &["second", "seconds"],
    &["minute", "minutes"],
    &["hour", "hours"],
    &["day", "days"],
    &["byte", "bytes"],
    &["kb", "kib", "kilobytes"],
    &["mb", "mib", "megabytes"],
    &["gb", "gib", "gigabytes"],
    &["tb", "tib", "terabytes"],
];

const ENCODINGS: [&[&str]; 5] = [
    &["regular expression", "regex"],
    &["base64", "base-64"],
    &["fully qualified name", "fully-qualified name"],
    &["json encoded", "json-encoded", "json string"],
    &["hex encoded", "hex-encoded", "hexadecimal"],
];

const LIST_CUES: [&str; 7] = [
    "valid values",
    "possible values",
    "available values",
    "allowed values",
    "accepted values",
    "supported values",
    "one of",
];
const EXAMPLE_CUES: [&str; 4] = ["default", "example", "e.g.", "such as"];

pub fn documented_default(description: &str) -> Option<&str> {
    const CUES: [&str; 6] = [
        "defaults to ",
        "default to ",
        "default is ",
        "default value is ",
        "default: ",
        "default value: ",
    ];
    let lower = description.to_ascii_lowercase();
    let rest =
        &description[CUES.iter().filter_map(|cue| Some(lower.find(cue)? + cue.len())).min()?..];
    if let Some(quote) = rest.chars().next().filter(|first| matches!(first, '`' | '"')) {
        return Some(rest[1..].split_once(quote)?.0.trim_matches('"'));
    }
    // Without quotes, only a number or boolean that ends the sentence is surely a value.
    let word = rest.split(". ").next()?.trim_end_matches(['.', ')']);
    (word.parse::<f64>().is_ok() || matches!(&*word.to_lowercase(), "true" | "false"))
        .then_some(word)
}

/// The quoted values in a sentence that lists those which are allowed.
pub fn listed_values(description: &str) -> Vec<&str> {
    quoted_after(description, &LIST_CUES)
}

/// The same, and the default and the examples.
pub fn examples(description: &str) -> Vec<&str> {
    [listed_values(description), quoted_after(description, &EXAMPLE_CUES)].concat()
}

fn quoted_after<'a>(description: &'a str, cues: &[&str]) -> Vec<&'a str> {
    let lower = description.to_ascii_lowercase();
    let mut values = Vec::new();
    for start in cues.iter().filter_map(|cue| Some(lower.find(cue)? + cue.len())) {
        let sentence = description[start..].split(". ").next().unwrap_or_default();
        let quote = if sentence.contains('`') { '`' } else { '"' };
        values
            .extend(sentence.split(quote).skip(1).step_by(2).map(|value| value.trim_matches('"')));
    }
    values.retain(|value| !value.is_empty());
    values
}

/// Whether both say "in seconds" or the like, and have no unit in common.
pub fn have_other_units(one: &str, other: &str) -> bool {
    let units = |description: &str| {
        let lower = description.to_lowercase();
        let words: Vec<_> = lower.split(|letter: char| !letter.is_alphanumeric()).collect();
        let named = words.windows(2).filter(|pair| matches!(pair[0], "in" | "of"));
        Vec::from_iter(
            named.filter_map(|pair| UNITS.iter().position(|unit| unit.contains(&pair[1]))),
        )
    };
    let (one, other) = (units(one), units(other));
    !one.is_empty() && !other.is_empty() && !one.iter().any(|unit| other.contains(unit))
}

/// Whether a string is text such as `1m30s` or `PT5M`.
pub fn is_duration(description: &str) -> bool {
    mentions(
        description,
        &[
            "duration string",
            "duration format",
            "go duration",
            "iso 8601",
            "iso8601",
            "terminated by 's'",
        ],
    )
}

pub fn encodings(description: &str) -> [bool; ENCODINGS.len()] {
    ENCODINGS.map(|phrases| mentions(description, phrases))
}

pub fn is_read_only(description: &str) -> bool {
    let lower = description.trim_start_matches(['(', '[', '*']).to_lowercase();
    ["output only", "output)", "computed)", "read-only.", "read-only)", "read only."]
        .iter()
        .any(|mark| lower.starts_with(mark))
}

/// Whether it cannot be set together with another.
pub fn is_exclusive(description: &str) -> bool {
    mentions(
        description,
        &["exactly one", "only one of", "at most one of", "mutually exclusive", "conflicts with"],
    )
}

/// Whether a deprecation says that nothing takes the place of what it is about.
pub fn denies_successor(deprecation: &str) -> bool {
    mentions(
        deprecation,
        &[
            "no replacement",
            "without replacement",
            "without a replacement",
            "no effect",
            "not used",
            "no longer used",
            "non-functional",
            "retired",
        ],
    )
}

fn mentions(description: &str, phrases: &[&str]) -> bool {
    let lower = description.to_lowercase();
    phrases.iter().any(|phrase| lower.contains(phrase))
}
