//! The steps that a change is made of, and what each does to data. `rewrite` does the same to
//! code, and is tested against this.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value as Json, json};

use super::change::{Advice, Destination};
use super::template::{fill, pieces};
use crate::api::{Name, Scalar};

/// One thing that happens to a property's value. An absent value passes every step but `Default`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    /// `"a"` to `["a"]`.
    Wrap,
    /// `["a"]` to `"a"`, and `[]` to absent.
    Unwrap,
    /// `1` to `"1"`, or back where nothing is lost.
    Convert(Scalar),
    /// The steps, on each item of a list or each value of a map.
    Each(Vec<Step>),
    /// Only these values of an enum are accepted now.
    Restrict(Vec<String>),
    /// No conversion is known, so a value must already have the new type.
    Retype,
    /// Old values and their new ones. Any other stays, if the new ones have its type.
    Map(Vec<(Json, Json)>),
    Negate,
    /// These values meant the same as leaving the property out.
    Omit(Vec<Json>),
    /// New data, in which `"$"` stands for the value and `"$.name"` for one of its members.
    Template(Json),
    /// Text with the same holes in braces: `"{$.start}-{$.end}"`.
    Text(String),
    /// A number in another unit.
    Scale(Number),
    /// `"1m30s"` to `90`.
    Seconds,
    /// The value as JSON text.
    Json,
    /// `"a,b"` to `["a", "b"]`, at this separator.
    Split(String),
    /// A map to the list of its keys.
    Keys,
    /// A list of objects to a map, by two of their members.
    Index {
        key: Name,
        value: Name,
    },
    /// Each member of each object in a list becomes an item, by its template. So does each item
    /// of a member's list: `[{emails: [a, b]}]` to `[{email: a}, {email: b}]`.
    FanOut(Map<String, Json>),
    /// The input took the output `was` of another resource, and now takes its `now`.
    Refer {
        resources: Vec<String>,
        was: Name,
        now: Name,
    },
    /// The output is now the `result` of a function, whose `arguments` are a template over the
    /// resource.
    LookUp {
        function: String,
        arguments: Map<String, Json>,
        result: Name,
        #[serde(default)]
        secret: bool,
    },
    /// The output is gone, and was this text over the resource's others: `"{$.id}.example.com"`.
    FromOutputs(String),
    /// What an unset input meant, which must now be said.
    Default(Json),
    /// Advice for a program that leaves the input unset.
    NoteIfUnset(String),
    /// The value has another name or place.
    Move(Destination),
    /// The object is gone. The changes of its members say where each went.
    Dissolve,
    /// The input had no effect.
    Drop,
    /// A value that gets this far needs a person.
    Report(Advice),
}

impl Step {
    pub(super) fn is_about_unset(&self) -> bool {
        matches!(self, Self::Default(_) | Self::NoteIfUnset(_))
    }

    pub(super) fn is_placing(&self) -> bool {
        matches!(self, Self::Move(_) | Self::Dissolve | Self::Drop | Self::Report(_))
    }

    /// The value after this step, with null for an absent one. `Err` is why a person is needed.
    /// Where the value goes is up to the record that holds it.
    pub fn apply(&self, value: Json) -> Result<Json, String> {
        let unfit =
            |value: &Json| format!("It is {}, which the change does not expect.", kind(value));
        Ok(match (self, value) {
            (Self::Default(default), Json::Null) => default.clone(),
            (_, Json::Null) | (Self::Drop, _) => Json::Null,
            (Self::Default(_) | Self::NoteIfUnset(_) | Self::Move(_) | Self::Dissolve, value) => {
                value
            }
            (Self::Report(advice), _) => return Err(advice.text.clone()),
            (Self::Retype, _) => return Err("No conversion is safe.".into()),
            (Self::Refer { .. } | Self::LookUp { .. } | Self::FromOutputs(_), _) => {
                return Err("The new value is known only to the provider.".into());
            }
            (Self::Wrap, value) => json!([value]),
            (Self::Unwrap, Json::Array(items)) if items.len() > 1 => {
                return Err("The list has several items, and only one can be kept.".into());
            }
            (Self::Unwrap, Json::Array(mut items)) => items.pop().unwrap_or_default(),
            (Self::Convert(to), value) => converted(&value, *to).ok_or_else(|| unfit(&value))?,
            (Self::Each(steps), Json::Array(items)) => {
                items.into_iter().map(|item| apply_all(steps, item)).collect::<Result<_, _>>()?
            }
            (Self::Each(steps), Json::Object(entries)) => {
                let each = |(key, value)| Ok::<_, String>((key, apply_all(steps, value)?));
                Json::Object(entries.into_iter().map(each).collect::<Result<_, _>>()?)
            }
            (Self::Restrict(allowed), value) => {
                let text = converted(&value, Scalar::String).unwrap_or_default();
                if !allowed.iter().any(|known| text == **known) {
                    return Err("The value is no longer accepted.".into());
                }
                value
            }
            (Self::Map(table), value) => match table.iter().find(|(old, _)| *old == value) {
                Some((_, new)) => new.clone(),
                None if table.iter().all(|(_, new)| kind(new) == kind(&value)) => value,
                None => return Err("The value has no known counterpart.".into()),
            },
            (Self::Negate, Json::Bool(truth)) => Json::Bool(!truth),
            (Self::Omit(values), value) if values.contains(&value) => Json::Null,
            (Self::Omit(_), value) => value,
            (Self::Template(template), value) => fill(template, &value),
            (Self::Text(text), value) => {
                let mut whole = String::new();
                for piece in pieces(text) {
                    let held = fill(&piece.into(), &value);
                    let written = converted(&held, Scalar::String).ok_or_else(|| unfit(&held))?;
                    whole += written.as_str().unwrap_or_default();
                }
                Json::String(whole)
            }
            (Self::Scale(factor), Json::Number(amount)) => {
                number(amount.as_f64().unwrap_or_default() * factor.as_f64().unwrap_or_default())
            }
            (Self::Seconds, Json::String(text)) => {
                number(seconds(&text).ok_or("It is not a duration in whole seconds.")?)
            }
            (Self::Json, value) => Json::String(value.to_string()),
            (Self::Split(separator), Json::String(text)) => {
                text.split(separator.as_str()).collect()
            }
            (Self::Keys, Json::Object(entries)) => {
                entries.into_iter().map(|(key, _)| key).collect()
            }
            (Self::Index { key, value }, Json::Array(items)) => {
                let mut entries = Map::new();
                for item in &items {
                    let name = item[&key.camel].as_str().ok_or_else(|| unfit(item))?;
                    if entries.insert(name.into(), item[&value.camel].clone()).is_some() {
                        return Err(format!("Two items have the same `{}`.", key.camel));
                    }
                }
                Json::Object(entries)
            }
            (Self::FanOut(templates), Json::Array(items)) => {
                let mut fanned = Vec::new();
                for item in &items {
                    for (name, held) in item.as_object().ok_or_else(|| unfit(item))? {
                        let lost = || format!("`{name}` has no known counterpart.");
                        fan_out(templates.get(name).ok_or_else(lost)?, held, &mut fanned)?;
                    }
                }
                Json::Array(fanned)
            }
            (
                Self::Unwrap
                | Self::Each(_)
                | Self::Negate
                | Self::Scale(_)
                | Self::Seconds
                | Self::Split(_)
                | Self::Keys
                | Self::Index { .. }
                | Self::FanOut(_),
                value,
            ) => return Err(unfit(&value)),
        })
    }
}

pub fn apply_all(steps: &[Step], value: Json) -> Result<Json, String> {
    steps.iter().try_fold(value, |value, step| step.apply(value))
}

/// The member whose items a template of `FanOut` takes one by one: `names` of `"$.names[]"`.
pub fn fanned_member(template: &Json) -> Option<&str> {
    fanning_hole(template)?.trim_end_matches('?').strip_suffix("[]")
}

/// Whether the hole is `"$.names[]?"`: an object without any then gives one item that lacks them.
/// With a plain `[]`, it needs a person.
pub fn may_fan_nothing(template: &Json) -> bool {
    fanning_hole(template).is_some_and(|hole| hole.ends_with('?'))
}

fn fanning_hole(template: &Json) -> Option<&str> {
    match template {
        Json::String(hole) => {
            hole.strip_prefix("$.").filter(|name| name.trim_end_matches('?').ends_with("[]"))
        }
        Json::Object(entries) => entries.values().find_map(fanning_hole),
        _ => None,
    }
}

/// Whether a member of an object that fans out gives no item.
pub fn selects_nothing(held: &Json) -> bool {
    held.is_null() || *held == false || *held == ""
}

fn fan_out(template: &Json, held: &Json, fanned: &mut Vec<Json>) -> Result<(), String> {
    match (held, fanned_member(template)) {
        _ if selects_nothing(held) => {}
        (Json::Array(items), _) => {
            items.iter().try_for_each(|item| fan_out(template, item, fanned))?
        }
        (_, Some(name)) => {
            // Without any, the object would vanish, though it may have stood for all.
            let items = held[name].as_array().filter(|items| !items.is_empty());
            if items.is_none() && may_fan_nothing(template) {
                fanned.push(fill(template, held));
                return Ok(());
            }
            for item in items.ok_or_else(|| format!("It has no `{name}`."))? {
                let mut one = held.clone();
                one[fanning_hole(template).unwrap_or(name)] = item.clone();
                fanned.push(fill(template, &one));
            }
        }
        (_, None) => fanned.push(fill(template, held)),
    }
    Ok(())
}

/// The same value as another kind of scalar, if nothing is lost.
fn converted(value: &Json, to: Scalar) -> Option<Json> {
    let fits = |amount: &f64| {
        amount.abs() < 2f64.powi(53) && (to != Scalar::Integer || amount.fract() == 0.0)
    };
    Some(match (value, to) {
        (Json::String(_), Scalar::String) | (Json::Bool(_), Scalar::Boolean) => value.clone(),
        (Json::Bool(truth), Scalar::String) => truth.to_string().into(),
        (Json::Number(amount), Scalar::String) => amount.as_f64().filter(fits)?.to_string().into(),
        (Json::Number(amount), Scalar::Integer | Scalar::Number) => {
            number(amount.as_f64().filter(fits)?)
        }
        (Json::String(text), Scalar::Boolean) => Json::Bool(text.parse().ok()?),
        // "007" and "1e3" are not what their number prints as.
        (Json::String(text), Scalar::Integer | Scalar::Number) => {
            number(text.parse().ok().filter(|amount| fits(amount) && amount.to_string() == *text)?)
        }
        _ => return None,
    })
}

/// A whole number is an integer, so that it equals one and prints without `.0`.
pub fn number(amount: f64) -> Json {
    if amount.fract() == 0.0 && amount.abs() < 2f64.powi(53) {
        json!(amount as i64)
    } else {
        json!(amount)
    }
}

/// A duration as Go writes it, in hours, minutes and seconds.
fn seconds(duration: &str) -> Option<f64> {
    let mut total = None;
    for part in duration.split_inclusive(['h', 'm', 's']) {
        let (amount, unit) = [('h', 3600.0), ('m', 60.0), ('s', 1.0)]
            .into_iter()
            .find_map(|(letter, unit)| Some((part.strip_suffix(letter)?, unit)))?;
        total = Some(total.unwrap_or(0.0) + amount.parse::<f64>().ok()? * unit);
    }
    total.filter(|total| total.fract() == 0.0)
}

fn kind(value: &Json) -> &'static str {
    match value {
        Json::Null => "absent",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "a list",
        Json::Object(_) => "an object",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(steps: Json, value: Json) -> Result<Json, String> {
        apply_all(&serde_json::from_value::<Vec<Step>>(steps).unwrap(), value)
    }

    #[test]
    fn absent_stays_absent_unless_it_has_a_default() {
        assert_eq!(run(json!(["wrap", "negate", {"report": "x"}]), json!(null)), Ok(json!(null)));
        assert_eq!(run(json!([{"default": true}, "negate"]), json!(null)), Ok(json!(false)));
        assert_eq!(run(json!(["unwrap", "wrap"]), json!([])), Ok(json!(null)));
    }

    #[test]
    fn a_conversion_loses_nothing() {
        let convert = |to: &str, value| run(json!([{"convert": to}]), value).ok();
        assert_eq!(convert("string", json!(43200.0)), Some(json!("43200")));
        assert_eq!(convert("integer", json!("30")), Some(json!(30)));
        for text in ["30s", "007", "1.5", ""] {
            assert_eq!(convert("integer", json!(text)), None, "{text}");
        }
    }

    #[test]
    fn a_map_keeps_other_values_only_of_its_own_type() {
        assert_eq!(run(json!([{"map": [["Paid", "Standard"]]}]), json!("Free")), Ok(json!("Free")));
        assert!(run(json!([{"map": [[true, "vpc"]]}]), json!(false)).is_err());
    }

    #[test]
    fn only_the_omitted_value_escapes_a_report() {
        let steps = json!([{"omit": [true]}, {"report": "Gone."}]);
        assert_eq!(run(steps.clone(), json!(true)), Ok(json!(null)));
        assert_eq!(run(steps, json!(false)), Err("Gone.".into()));
    }

    #[test]
    fn durations_become_whole_seconds() {
        assert_eq!(run(json!(["seconds"]), json!("1h1m30s")), Ok(json!(3690)));
        for text in ["500ms", "1.5s", "30", ""] {
            assert!(run(json!(["seconds"]), json!(text)).is_err(), "{text}");
        }
    }

    #[test]
    fn members_and_their_items_fan_out_in_order() {
        let steps = json!([{"fan-out": {
            "emails": {"email": {"email": "$"}},
            "everyone": {"everyone": {}},
            "oktas": {"okta": {"provider": "$.provider", "name": "$.names[]"}},
        }}]);
        let old = json!([
            {"oktas": [{"provider": "p", "names": ["a", "b"]}], "everyone": false},
            {"emails": ["c"], "everyone": true},
        ]);
        let new = json!([
            {"okta": {"provider": "p", "name": "a"}},
            {"okta": {"provider": "p", "name": "b"}},
            {"email": {"email": "c"}},
            {"everyone": {}},
        ]);
        assert_eq!(run(steps.clone(), old), Ok(new));
        assert!(run(steps, json!([{"geos": ["x"]}])).is_err());
    }

    #[test]
    fn an_object_with_nothing_to_fan_out_is_not_lost() {
        let fan = |hole: &str, org| {
            let steps = json!([{"fan-out": {"orgs": {"name": "$.name", "team": hole}}}]);
            run(steps, json!([{"orgs": [org]}])).ok()
        };
        assert_eq!(fan("$.teams[]", json!({"name": "o"})), None);
        assert_eq!(
            fan("$.teams[]?", json!({"name": "o", "teams": []})),
            Some(json!([{"name": "o"}]))
        );
        assert_eq!(fan("$.teams[]?", json!({"teams": ["t"]})), Some(json!([{"team": "t"}])));
    }

    #[test]
    fn text_needs_each_of_its_members() {
        let steps = json!([{"text": "{$.start}-{$.end} {x}"}]);
        assert_eq!(run(steps.clone(), json!({"start": 1, "end": "b"})), Ok(json!("1-b {x}")));
        assert!(run(steps, json!({"start": 1})).is_err());
    }

    #[test]
    fn an_index_refuses_to_lose_an_item() {
        let steps = json!([{"index": {"key": "k", "value": "v"}}]);
        assert_eq!(run(steps.clone(), json!([{"k": "a", "v": 1}])), Ok(json!({"a": 1})));
        assert!(run(steps, json!([{"k": "a", "v": 1}, {"k": "a", "v": 2}])).is_err());
    }
}
