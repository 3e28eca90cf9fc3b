//! Changes in words.

use super::outcome::{Change, Refusal};
use crate::api::Scalar;
use crate::plan::{Advice, Form, Property, PropertyFate, Shift};

pub(super) fn property(owner: &str, property: &Property) -> Change {
    let subject = format!("{owner}.{}", property.name.camel);
    let outline = outline(&property.shift);
    let (kind, text) = match (&property.fate, outline) {
        (PropertyFate::Removed(_), _) => ("removed", "was removed".into()),
        (PropertyFate::Renamed(new), None) => ("renamed", format!("is now {}", new.camel)),
        (PropertyFate::Renamed(new), Some((kind, now))) => {
            (kind, format!("is now {}, {now}", new.camel))
        }
        (PropertyFate::MovedInto { parent, name }, _) => {
            ("moved", format!("is now {}.{}", parent.camel, name.camel))
        }
        (PropertyFate::MovedOut(name), _) => {
            ("moved", format!("is now {}, one level up", name.camel))
        }
        (PropertyFate::Dissolved(_), _) => {
            ("moved", "is gone, and its properties are one level up".into())
        }
        (PropertyFate::Kept, Some((kind, now))) => (kind, format!("is now {now}")),
        (PropertyFate::Kept, None) => ("nested", "has changed inside".into()),
    };
    Change { kind, text: format!("{subject} {text}"), group: None }
}

/// The kind of change to a value itself, and what the value now is.
fn outline(shift: &Shift) -> Option<(&'static str, String)> {
    Some(match shift {
        Shift::Opaque | Shift::Scalar(_) | Shift::Record(_) => return None,
        Shift::Wrap(_) => ("single-to-list", "a list".into()),
        Shift::Unwrap(_) => ("list-to-single", "a single value".into()),
        Shift::List(inner) => outline(inner)
            .map(|(kind, now)| (kind, format!("a list in which each item is {now}")))?,
        Shift::Map(inner) => outline(inner)
            .map(|(kind, now)| (kind, format!("a map in which each value is {now}")))?,
        Shift::Convert { to, .. } => ("converted", scalar(*to).into()),
        Shift::Recode(_) => ("recoded", "written in another way".into()),
        Shift::Narrow(_) => ("narrowed", "one of a fixed set of values".into()),
        Shift::Retype { old, new } => ("retyped", format!("{}, not {}", forms(new), forms(old))),
    })
}

pub(super) fn scalar(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::String => "a string",
        Scalar::Integer => "an integer",
        Scalar::Number => "a number",
        Scalar::Boolean => "a boolean",
    }
}

fn forms(forms: &[Form]) -> String {
    let each = forms.iter().map(|form| match form {
        Form::Scalar(kind) => scalar(*kind),
        Form::List => "a list",
        Form::Map => "a map",
        Form::Object => "an object",
    });
    let all = each.collect::<Vec<_>>().join(" or ");
    if all.is_empty() { "another type".into() } else { all }
}

pub(super) fn removal(advice: &Advice, remedy: &str) -> Refusal {
    let reason = format!("{} {remedy}", advice.text).trim_start().to_owned();
    Refusal { suggestion: advice.suggestion.clone(), ..Refusal::old(reason) }
}

/// Whether code that uses the property must change, apart from the properties inside it.
pub(super) fn is_changed(property: &Property) -> bool {
    property.fate != PropertyFate::Kept || property.shift.affects_value()
}
