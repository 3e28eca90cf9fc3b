//! What package managers' configuration has in common: its files, variables and folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::text::decode;

/// `None` also if it is empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn variables() -> impl Iterator<Item = (String, String)> {
    let all = env::vars_os();
    let all = all.filter_map(|(name, it)| Some((name.into_string().ok()?, it.into_string().ok()?)));
    all.filter(|(_, value)| !value.is_empty())
}

pub fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// Where a user's programs keep their settings. Tools differ on which of these they use.
pub fn user_folders() -> Vec<PathBuf> {
    let xdg = variable("XDG_CONFIG_HOME").map_or_else(|| home().join(".config"), PathBuf::from);
    let apple = home().join("Library/Application Support");
    [xdg, apple].into_iter().chain(variable("APPDATA").map(PathBuf::from)).collect()
}

/// Empty if it cannot be read: the manager that owns the file complains of that.
pub fn read_text(path: &Path) -> String {
    decode(&fs::read(path).unwrap_or_default()).into_owned()
}

pub fn read_toml(path: &Path) -> Value {
    toml::from_str(&read_text(path)).unwrap_or_default()
}

/// The values by section and key. Indented lines go on with the value above them.
pub fn parse_ini(text: &str) -> BTreeMap<(String, String), String> {
    let mut values: BTreeMap<_, String> = BTreeMap::new();
    let (mut section, mut last) = (String::new(), None);
    for line in text.split(['\n', '\r']) {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        if let Some((key, _)) = last.as_ref().filter(|(_, above)| indent > *above) {
            *values.entry(Clone::clone(key)).or_default() += &format!("\n{content}");
        } else if let Some(name) = content.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            (section, last) = (name.to_owned(), None);
        } else if let Some((key, value)) = content.split_once(['=', ':']) {
            let key = (section.clone(), key.trim().to_owned());
            values.insert(key.clone(), value.trim().to_owned());
            last = Some((key, indent));
        }
    }
    values
}

/// Fills in `${NAME}`, `${NAME?}`, `${NAME:-default}` and `$NAME`. A bare `$NAME` that is not set
/// stays, since it may be part of a password.
pub fn expand(text: &str) -> String {
    let mut parts = text.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let name_end = |text: &str| text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        if let Some((inside, rest)) = part.strip_prefix('{').and_then(|it| it.split_once('}')) {
            let (name, default) = inside.split_at(name_end(inside).unwrap_or(inside.len()));
            expanded +=
                variable(name).as_deref().unwrap_or(default.trim_start_matches([':', '-', '?']));
            expanded += rest;
        } else {
            let (name, rest) = part.split_at(name_end(part).unwrap_or(part.len()));
            expanded += &variable(name).unwrap_or_else(|| format!("${name}"));
            expanded += rest;
        }
    }
    expanded
}

pub fn is_true(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&&*value.to_ascii_lowercase())
}
