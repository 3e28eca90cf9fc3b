//! Values in a stack's state. Each that reaches a message or a patch comes from `Stored::effective`.

use serde_json::Value as Json;

use crate::api::Name;

/// The key that marks a secret, sealed or in plain text, and also an asset or a reference.
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
/// Text under such a name is kept back even if nothing marked it as secret.
const SENSITIVE: [&str; 10] = [
    "password",
    "passphrase",
    "secret",
    "token",
    "credential",
    "privatekey",
    "certificate",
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

fn is_sensitive(name: &str) -> bool {
    let name = name.to_lowercase();
    ["key", "keys", "psk"].iter().any(|end| name.ends_with(end))
        || SENSITIVE.iter().any(|word| name.contains(word))
}

/// A value of a resource: what it was given, and what the provider made of that.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub inputs: &'a Json,
    pub outputs: &'a Json,
    /// It is, or lies in, a property with a sensitive name.
    is_sensitive: bool,
}

impl<'a> Stored<'a> {
    pub fn new(inputs: &'a Json, outputs: &'a Json) -> Self {
        Self { inputs, outputs, is_sensitive: false }
    }

    /// What lies in a secret is that secret, even under the name `plaintext`.
    pub fn member(self, name: &str) -> Self {
        let inside = |whole: &'a Json| if is_sealed(whole) { whole } else { &whole[name] };
        Self {
            inputs: inside(self.inputs),
            outputs: inside(self.outputs),
            is_sensitive: self.is_sensitive || is_sensitive(name),
        }
    }

    /// The items of a list, or the values of a map.
    pub fn items(self) -> Vec<Self> {
        match self.inputs {
            Json::Array(items) => {
                let holds_secret =
                    self.outputs.as_array().and_then(|all| all.iter().find(|it| is_sealed(it)));
                let outputs = match holds_secret {
                    _ if is_sealed(self.outputs) => self.outputs,
                    Some(secret) => secret,
                    None if items.len() == 1 => &self.outputs[0],
                    // The provider may have reordered a set.
                    None => &Json::Null,
                };
                items.iter().map(|inputs| Self { inputs, outputs, ..self }).collect()
            }
            Json::Object(entries) if !is_sealed(self.inputs) => {
                entries.keys().map(|key| self.member(key)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether the provider filled the input in.
    pub fn is_defaulted(self, name: &str) -> bool {
        self.inputs["__defaults"].as_array().is_some_and(|all| all.iter().any(|own| own == name))
    }

    /// Whether the program gave the input.
    pub fn is_given(self, name: &str) -> bool {
        !self.inputs[name].is_null() && !self.is_defaulted(name)
    }

    /// The value in effect for an input that the program left unset, if it may be shown: a scalar
    /// or a list of them, and no secret.
    pub fn effective(self, name: &Name) -> Option<&'a Json> {
        let Self { inputs, outputs, is_sensitive } = self.member(&name.camel);
        let value = if inputs.is_null() { outputs } else { inputs };
        let is_open = |item: &Json| match item {
            Json::Bool(_) | Json::Number(_) => true,
            // A webhook's address is its password, and a script or a key has several lines.
            Json::String(text) => !is_sensitive && !text.contains("://") && !text.contains('\n'),
            _ => false,
        };
        let parts =
            |value: &'a Json| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if is_blank(value)
            || parts(outputs).iter().any(is_sealed)
            || !parts(value).iter().all(is_open)
        {
            return None;
        }
        Some(value)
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
