//! Values in a stack's state. Each that reaches a message or a patch passes `disclosed`.

use serde_json::Value as Json;

use crate::api::Name;

/// The key that marks a secret, sealed or in plain text, and also an asset or a reference.
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
/// Text under such a name is kept back even if nothing marked it as secret.
const SENSITIVE: [&str; 8] = [
    "password",
    "passphrase",
    "secret",
    "token",
    "credential",
    "connectionstring",
    "userdata",
    "customdata",
];

/// Whether nothing may be learnt from a value, not even its shape.
pub(super) fn is_sealed(value: &Json) -> bool {
    value.get(SIGNATURE).is_some()
}

/// Providers store an unset property as null or as an empty value.
pub(super) fn is_blank(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// A value of this property that may be shown: a scalar or a list of them, and no secret.
pub(super) fn disclosed<'a>(name: &Name, value: &'a Json) -> Option<&'a Json> {
    let name = name.camel.to_lowercase();
    let is_sensitive = name.ends_with("key")
        || name.ends_with("keys")
        || SENSITIVE.iter().any(|word| name.contains(word));
    let is_open = |item: &Json| match item {
        Json::Bool(_) | Json::Number(_) => true,
        Json::String(_) => !is_sensitive,
        _ => false,
    };
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    (!is_blank(value) && items.iter().all(is_open)).then_some(value)
}

/// One object of a resource: what it was given, and what the provider made of that.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub inputs: &'a Json,
    pub outputs: &'a Json,
}

impl<'a> Stored<'a> {
    /// Whether the provider filled the input in.
    pub fn is_defaulted(self, name: &str) -> bool {
        self.inputs["__defaults"].as_array().is_some_and(|all| all.iter().any(|own| own == name))
    }

    /// Whether the program gave the input.
    pub fn is_given(self, name: &str) -> bool {
        !self.inputs[name].is_null() && !self.is_defaulted(name)
    }

    /// The value in effect for an input that the program left unset, unless it is secret.
    pub fn effective(self, name: &Name) -> Option<&'a Json> {
        let (input, output) = (&self.inputs[&name.camel], &self.outputs[&name.camel]);
        if is_sealed(output) {
            return None;
        }
        disclosed(name, if input.is_null() { output } else { input })
    }
}

/// Providers change the case of enums, and YAML converts scalars as needed.
pub(super) fn is_same(one: &Json, other: &Json) -> bool {
    let text = |value: &Json| match value {
        Json::String(text) => text.to_lowercase(),
        Json::Number(amount) => amount.as_f64().unwrap_or_default().to_string(),
        other => other.to_string().to_lowercase(),
    };
    text(one) == text(other)
}
