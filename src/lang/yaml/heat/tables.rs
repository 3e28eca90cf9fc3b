//! The contents of recipes/heat-tables.toml.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../recipes/heat-tables.toml"))
        .expect("the tables are valid")
});

type Table<T = String> = BTreeMap<String, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tables {
    pub attribute_paths_since: String,
    pub permutations_since: String,
    pub groups: Vec<String>,
    pub plain_attributes: Vec<String>,
    pub never_functions: Table,
    /// Oldest first.
    pub versions: Vec<HeatVersion>,
    pub translations: Vec<Translation>,
    pub aliases: Table,
    pub members: Table,
    pub placeholders: Table,
    pub types: Table,
    pub properties: Table<Table>,
    pub attributes: Table<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeatVersion {
    pub date: String,
    pub alias: Option<String>,
    #[serde(default)]
    pub adds: Vec<String>,
    #[serde(default)]
    pub removes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Translation {
    pub r#type: String,
    pub property: String,
    pub list: Option<List>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct List {
    pub name: String,
    pub member: String,
    pub defaults: Table<i64>,
}

impl Tables {
    /// The date that a version's name stands for. Dates compare as text.
    pub fn date(&self, name: &str) -> Option<&str> {
        let named = |v: &&HeatVersion| v.date == name || v.alias.as_deref() == Some(name);
        self.versions.iter().find(named).map(|version| version.date.as_str())
    }

    pub fn is_function(&self, name: &str) -> bool {
        self.added(name).or(self.removed(name)).is_some()
    }

    pub fn added(&self, function: &str) -> Option<&str> {
        let version = self.versions.iter().find(|v| v.adds.iter().any(|f| f == function))?;
        Some(&version.date)
    }

    pub fn removed(&self, function: &str) -> Option<&str> {
        let version = self.versions.iter().find(|v| v.removes.iter().any(|f| f == function))?;
        Some(&version.date)
    }

    /// A resource type under its current name.
    pub fn unalias(&self, name: &str) -> String {
        let mut aliases = self.aliases.iter();
        let found = aliases.find_map(|(old, new)| Some(new.replace('*', matches(old, name)?)));
        found.unwrap_or_else(|| name.to_owned())
    }
}

/// What the pattern's star stands for, if the name fits it.
pub fn matches<'n>(pattern: &str, name: &'n str) -> Option<&'n str> {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.strip_prefix(prefix),
        None => (pattern == name).then_some(""),
    }
}
