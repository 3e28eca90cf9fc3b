//! Data with holes for an old value: `{cron = "$"}`, or `"$.ip"` for one of its members.

use serde_json::Value as Json;

/// The members that a hole leads through: none for `"$"`. `None` if it is no hole.
pub fn hole(template: &Json) -> Option<Vec<&str>> {
    match template.as_str()? {
        "$" => Some(Vec::new()),
        text => Some(text.strip_prefix("$.")?.split('.').collect()),
    }
}

/// A member whose hole is absent is left out.
pub fn fill(template: &Json, value: &Json) -> Json {
    if let Some(members) = hole(template) {
        return members.into_iter().fold(value, |object, name| &object[name]).clone();
    }
    match template {
        Json::Array(items) => items.iter().map(|item| fill(item, value)).collect(),
        Json::Object(entries) => {
            let filled = entries.iter().map(|(key, held)| (key.clone(), fill(held, value)));
            Json::Object(filled.filter(|(_, held)| !held.is_null()).collect())
        }
        constant => constant.clone(),
    }
}

/// All the holes in a template.
pub fn holes(template: &Json) -> Vec<Vec<&str>> {
    match template {
        Json::Array(items) => items.iter().flat_map(holes).collect(),
        Json::Object(entries) => entries.values().flat_map(holes).collect(),
        _ => Vec::from_iter(hole(template)),
    }
}

/// `"{$.id}.test"` is `"$.id"` and `".test"`. `hole` tells which pieces are holes.
pub fn pieces(text: &str) -> Vec<&str> {
    let (mut rest, mut all) = (text, Vec::new());
    while let Some(start) = rest.find("{$")
        && let Some(length) = rest[start..].find('}')
    {
        all.extend([&rest[..start], &rest[start + 1..start + length]]);
        rest = &rest[start + length + 1..];
    }
    all.push(rest);
    all.retain(|piece| !piece.is_empty());
    all
}
