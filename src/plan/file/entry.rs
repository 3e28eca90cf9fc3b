//! One `[[change]]` table, as it is read and printed.

use serde::de::{DeserializeOwned, Deserializer, Error};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value as Json;

use crate::api::Scalar;
use crate::plan::subject::{Facet, SubjectKind};
use crate::plan::version::ProviderVersion;

#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ChangeTable {
    pub resource: Option<Several<String>>,
    pub function: Option<Several<String>>,
    pub r#type: Option<Several<String>>,
    pub r#enum: Option<Several<String>>,
    pub constant: Option<Several<String>>,
    pub property: Option<Several<String>>,
    pub side: Option<Several<Facet>>,
    /// This and `steps` are read once the subject shows how their names are spelled.
    pub when: Option<Json>,
    pub steps: Option<Json>,
    pub to: Option<String>,
    pub becomes: Option<String>,
    pub confirmed: Option<bool>,
    pub advice: Option<String>,
    pub ignore: Option<bool>,

    pub required: Option<bool>,
    pub remains: Option<bool>,
    pub replaces: Option<bool>,
    pub still_an_output: Option<bool>,
    pub was: Option<String>,
    pub now: Option<String>,
    pub was_required: Option<Several<Facet>>,
    pub now_required: Option<Several<Facet>>,

    pub token: Option<String>,
    /// `true`, or the old token.
    pub alias: Option<Json>,
    pub report: Option<String>,
    pub note: Option<Several<String>>,
    pub type_is: Option<Scalar>,
    pub state_since: Option<ProviderVersion>,
    pub empty_state_since: Option<ProviderVersion>,
    pub gained_arguments: Option<bool>,
    pub args_class: Option<[String; 2]>,
    pub parameters: Option<String>,
    pub stable: Option<usize>,

    pub since: Option<ProviderVersion>,
    pub until: Option<ProviderVersion>,
    pub old_since: Option<ProviderVersion>,
    pub deprecated: Option<bool>,
    pub source: Option<String>,
    /// See `StatedProperty::amends`.
    #[serde(skip)]
    pub amends: bool,
}

/// One value, or a list of them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Several<T>(pub Vec<T>);

impl ChangeTable {
    pub fn subjects(&mut self, kind: SubjectKind) -> &mut Option<Several<String>> {
        match kind {
            SubjectKind::Resource => &mut self.resource,
            SubjectKind::Function => &mut self.function,
            SubjectKind::Type => &mut self.r#type,
            SubjectKind::Enum => &mut self.r#enum,
            SubjectKind::Constant => &mut self.constant,
        }
    }

    /// What it applies to without a `side`.
    pub fn usual_facets(&self, kind: SubjectKind) -> &'static [Facet] {
        let steps = self.steps.as_ref().and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
        let is_pin = |step: &Json| step.get("default").or(step.get("note-if-unset")).is_some();
        if steps.iter().any(|step| step.get("look-up").or(step.get("from-outputs")).is_some()) {
            &[Facet::Output]
        } else if self.required.is_some()
            || self.parameters.is_some()
            || !steps.is_empty() && steps.iter().all(is_pin)
            || steps.iter().any(|step| step.get("refer").or(step["each"][0].get("refer")).is_some())
        {
            &[Facet::Input]
        } else {
            kind.facets()
        }
    }

    /// Refuses a key that means nothing beside the others, since it would be ignored in silence.
    pub fn check_keys(&self) -> Result<(), String> {
        let (of_property, is_renamed) = (self.property.is_some(), self.to.is_some());
        let needs = [
            ("when", self.when.is_some() && !is_renamed, "steps", self.steps.is_some()),
            ("when", self.when.is_some() && is_renamed, "resource", self.resource.is_some()),
            (
                "becomes",
                self.becomes.is_some(),
                "resource",
                self.resource.is_some() || self.r#type.is_some(),
            ),
            ("steps", self.steps.is_some(), "property", of_property),
            ("required", self.required.is_some(), "property", of_property),
            ("remains", self.remains.is_some(), "property", of_property),
            ("replaces", self.replaces.is_some(), "property", of_property),
            ("still-an-output", self.still_an_output.is_some(), "property", of_property),
            ("was", self.was.is_some(), "property", of_property),
            ("now", self.now.is_some(), "property", of_property),
            ("was-required", self.was_required.is_some(), "property", of_property),
            ("now-required", self.now_required.is_some(), "property", of_property),
            ("token", self.token.is_some(), "to", is_renamed),
            ("alias", self.alias.is_some(), "to", is_renamed),
            ("alias", self.alias.is_some(), "resource", self.resource.is_some()),
            ("confirmed", self.confirmed.is_some(), "to", is_renamed || self.steps.is_some()),
            ("advice", self.advice.is_some(), "confirmed", self.confirmed.is_some()),
            ("stable", self.stable.is_some(), "parameters", self.parameters.is_some()),
            ("type-is", self.type_is.is_some(), "constant", self.constant.is_some()),
            ("state-since", self.state_since.is_some(), "resource", self.resource.is_some()),
            (
                "empty-state-since",
                self.empty_state_since.is_some(),
                "state-since",
                self.state_since.is_some(),
            ),
            ("args-class", self.args_class.is_some(), "resource", self.resource.is_some()),
            (
                "gained-arguments",
                self.gained_arguments.is_some(),
                "function",
                self.function.is_some(),
            ),
        ];
        if let Some((key, _, other, _)) =
            needs.iter().find(|(_, is_given, _, is_met)| *is_given && !is_met)
        {
            return Err(format!("`{key}` needs `{other}`"));
        }
        let fates = [
            ("to", is_renamed),
            ("report", self.report.is_some()),
            ("type-is", self.type_is.is_some()),
        ];
        let facts = [
            ("note", self.note.is_some()),
            ("state-since", self.state_since.is_some()),
            ("args-class", self.args_class.is_some()),
            ("gained-arguments", self.gained_arguments.is_some()),
            ("parameters", self.parameters.is_some()),
        ];
        let given = |keys: &[(&'static str, bool)]| {
            Vec::from_iter(keys.iter().filter(|k| k.1).map(|k| k.0))
        };
        let (fates, facts) = (given(&fates), given(&facts));
        let says_of_property = self.steps.is_some()
            || self.required.is_some()
            || self.remains.is_some()
            || self.replaces.is_some()
            || self.still_an_output.is_some()
            || self.was.is_some()
            || self.now.is_some()
            || self.was_required.is_some()
            || self.now_required.is_some();
        match (fates.iter().chain(&facts).next(), &fates[..]) {
            (Some(key), _) if of_property => {
                Err(format!("`{key}` does not go with `property`; use `steps`"))
            }
            (_, [one, other, ..]) => Err(format!("`{one}` does not go with `{other}`")),
            (None, _) if !says_of_property && self.ignore.is_none() => Err(format!(
                "the change says nothing: it needs {}",
                if of_property { "`steps`" } else { "`property`, `to`, `report` or `note`" }
            )),
            _ => Ok(()),
        }
    }
}

impl<T> Several<T> {
    pub fn one(only: T) -> Option<Self> {
        Some(Self(vec![only]))
    }
}

impl<T: Serialize> Serialize for Several<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            all => all.serialize(serializer),
        }
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(values) => values,
            only => vec![only],
        };
        let all: Result<_, _> = values.into_iter().map(T::deserialize).collect();
        all.map(Self).map_err(|error| D::Error::custom(error.message()))
    }
}
