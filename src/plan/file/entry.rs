//! One `[[change]]` table, as it is read and printed.

use serde::de::{Deserializer, Error};
use serde::{Deserialize, Serialize, Serializer};

use crate::plan::subject::{Kind, Part};

#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub kind: ChangeKind,
    pub resource: Option<String>,
    pub function: Option<String>,
    pub r#type: Option<String>,
    pub r#enum: Option<String>,
    pub constant: Option<String>,
    pub property: Option<String>,
    pub side: Option<Sides>,
    pub to: Option<String>,
    pub confirmed: Option<bool>,
    pub new_token: Option<String>,
    pub members: Option<Vec<String>>,
    pub was: Option<String>,
    pub now: Option<String>,
    pub values: Option<Vec<String>>,
    pub was_required: Option<Sides>,
    pub now_required: Option<Sides>,
    pub was_default: Option<String>,
    pub now_default: Option<String>,
    pub parameters: Option<Vec<String>>,
    pub stable: Option<usize>,
    pub advice: Option<String>,
    pub deprecated: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    SingleToList,
    ListToSingle,
    Convert,
    Narrow,
    Retype,
    Rename,
    MoveInto,
    MoveOut,
    Dissolve,
    Removed,
    Required,
    Optional,
    Default,
    #[default]
    Nested,
    Positions,
    GainedArguments,
    ArgsClass,
    Ignore,
}

/// One side, or a list of them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sides(pub Vec<Part>);

/// What any change to a property may say besides.
const DETAILS: &str =
    "property side was now values was_required now_required was_default now_default";

impl Entry {
    /// The keys that this kind needs and those that it may have, besides its subject.
    fn keys(&self) -> (&'static str, [&'static str; 2]) {
        use ChangeKind as Kind;
        let on_property = self.property.is_some();
        match self.kind {
            Kind::Rename if !on_property => ("to", ["confirmed new_token advice side", ""]),
            Kind::Removed if !on_property => ("", ["advice side", ""]),
            Kind::Ignore if !on_property => ("", ["to confirmed new_token advice side", ""]),
            Kind::SingleToList | Kind::ListToSingle => ("property", [DETAILS, "to"]),
            Kind::Convert => ("property now", [DETAILS, ""]),
            Kind::Narrow => ("property values", [DETAILS, ""]),
            Kind::Retype | Kind::Nested => ("property was now", [DETAILS, ""]),
            Kind::Rename => ("to", [DETAILS, "confirmed advice"]),
            Kind::MoveInto => ("property to", [DETAILS, ""]),
            Kind::MoveOut => ("property", [DETAILS, "to"]),
            Kind::Dissolve => ("property members", [DETAILS, ""]),
            Kind::Removed => ("", [DETAILS, "advice"]),
            Kind::Required => ("property", ["side", ""]),
            Kind::Optional => ("property", [DETAILS, ""]),
            Kind::Default => ("property was_default now_default", [DETAILS, ""]),
            Kind::Positions => ("parameters", ["side stable", ""]),
            Kind::GainedArguments => ("function", ["", ""]),
            Kind::ArgsClass => ("resource was now", ["", ""]),
            Kind::Ignore => ("", [DETAILS, "to confirmed members advice"]),
        }
    }

    /// Refuses a key that means nothing for this kind, since it would be ignored in silence.
    pub fn check_keys(&self) -> Result<(), String> {
        let given = toml::Table::try_from(self).map_err(|error| error.to_string())?;
        let (needed, optional) = self.keys();
        let kind = &given["kind"];
        if let Some(key) = needed.split_whitespace().find(|&key| !given.contains_key(key)) {
            return Err(format!("a change of kind {kind} needs `{key}`"));
        }
        let always = "kind resource function type enum constant deprecated";
        let allowed = [always, needed, optional[0], optional[1]];
        let is_allowed = |key: &str| allowed.iter().any(|keys| keys.split(' ').any(|k| k == key));
        match given.keys().find(|key| !is_allowed(key)) {
            Some(key) => Err(format!("`{key}` does not go with this change of kind {kind}")),
            None => Ok(()),
        }
    }
}

impl ChangeKind {
    /// What a change without a `side` applies to.
    pub fn usual_parts(self, subject: Kind) -> &'static [Part] {
        match self {
            Self::Required | Self::Default | Self::Positions => &[Part::Input],
            Self::Optional => &[Part::Output],
            _ => subject.parts(),
        }
    }
}

impl Sides {
    pub fn holds(sides: &Option<Self>, part: Part) -> bool {
        sides.as_ref().is_some_and(|sides| sides.0.contains(&part))
    }
}

impl Serialize for Sides {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self.0 {
            [only] => only.serialize(serializer),
            _ => self.0.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Sides {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parts = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(parts) => parts,
            only => vec![only],
        };
        let parts: Result<_, _> = parts.into_iter().map(Part::deserialize).collect();
        parts.map(Self).map_err(|error| D::Error::custom(error.message()))
    }
}
