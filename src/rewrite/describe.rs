//! Changes in words.

use super::decision::{Refusal, Topic};
use crate::api::{Scalar, Side};
use crate::plan::{Advice, Change, Course, Form, Property, Record, Shift, Step};

pub(super) fn property(record: &Record, property: &Property) -> Topic {
    change(record, property, property.changes.iter().find(|change| alters(change)))
}

pub(super) fn change(record: &Record, property: &Property, change: Option<&Change>) -> Topic {
    let outline = outline(change.map_or(&property.shift, |change| &change.shift));
    let (kind, text) = match (change.map_or(Course::Stay, Change::course), outline) {
        (Course::Report(advice), _) if advice.is_about_deprecation() => {
            ("deprecated", "is deprecated".into())
        }
        (Course::Report(_), _) if property.remains => {
            ("narrowed", "no longer takes this value".into())
        }
        (Course::Report(_), _) if record.side == Side::Output && property.is_still_an_output => {
            ("removed", "no longer holds what it did".into())
        }
        (Course::Report(_) | Course::LookUp, _) => ("removed", "was removed".into()),
        (Course::Drop, _) => ("dropped", "had no effect, and was removed".into()),
        (Course::Rename(new), None) => ("renamed", format!("is now `{}`", new.camel)),
        (Course::Rename(new), Some((kind, now))) => {
            (kind, format!("is now `{}`, {now}", new.camel))
        }
        (Course::Move(to), _) => {
            let path: Vec<_> = to
                .through
                .iter()
                .map(|holder| &*holder.name.camel)
                .chain([&*to.name.camel])
                .collect();
            let place = if to.up > 0 { ", one level up" } else { "" };
            (
                "moved",
                format!(
                    "is now {}`{}`{place}",
                    if to.joins { "part of " } else { "" },
                    path.join(".")
                ),
            )
        }
        (Course::Dissolve, _) => ("moved", "is gone, and its properties are one level up".into()),
        (Course::Stay, Some((kind, now))) => (kind, format!("is now {now}")),
        (Course::Stay, None) => ("nested", "has changed inside".into()),
    };
    let source = change.and_then(Change::source).map(str::to_owned);
    Topic { source, ..Topic::new(kind, format!("{}.{} {text}", record.owner, property.name.camel)) }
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
        Shift::Retype { old, new, .. } => {
            ("retyped", format!("{}, not {}", forms(new), forms(old)))
        }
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

/// `remedy` is for advice that gives none of its own.
pub(super) fn removal(advice: &Advice, remedy: &str) -> Refusal {
    let reason = if advice.text.is_empty() { remedy } else { &advice.text };
    Refusal { suggestion: advice.suggestion.clone(), ..Refusal::old(reason) }
}

/// Whether code that uses the property must change, apart from the properties inside it.
pub(super) fn is_changed(property: &Property) -> bool {
    property.changes.iter().any(|change| alters(change) && !is_about_own_value(property, change))
}

/// Whether a change is about a value that is set, and not only about leaving it unset.
pub(super) fn alters(change: &Change) -> bool {
    change.steps.iter().any(|step| !matches!(step, Step::Default(_) | Step::NoteIfUnset(_)))
}

/// Such a change concerns only a program that is seen to give one of those values.
pub(super) fn is_about_own_value(property: &Property, change: &Change) -> bool {
    let is_own = |test: &_| matches!(test, crate::plan::Condition::Is { property: tested, .. } if *tested == property.name);
    matches!(change.course(), Course::Report(_)) && change.when.iter().any(is_own)
}

/// Where a property goes, as far as that does not depend on its neighbours.
pub(super) fn course(property: &Property) -> Course<'_> {
    let mut changes = property.changes.iter();
    changes
        .find(|change| alters(change) && !is_about_own_value(property, change))
        .map_or(Course::Stay, Change::course)
}

/// A change that only a compiler notices.
pub(super) fn retyping(target: &super::sites::Target) -> Topic {
    let (property, owner) = (target.property(), &target.record.owner);
    let (kind, now) = match property.old == property.new {
        true if property.is_optional => ("now-optional", "may now be absent"),
        true => ("retyped", "is now always there"),
        false => ("retyped", "has another type"),
    };
    Topic::new(kind, format!("{owner}.{} {now}", property.name.camel))
        .in_group(target.group.clone())
}

/// "`a`, `b` or `c`", of the first few.
pub(super) fn names<'n>(names: impl Iterator<Item = &'n crate::api::Name>) -> String {
    const SHOWN: usize = 12;
    let mut all: Vec<String> = Vec::new();
    for name in names.map(|name| format!("`{}`", name.camel)) {
        if !all.contains(&name) {
            all.push(name);
        }
    }
    if all.len() > SHOWN {
        let more = format!("{} more", all.len() - SHOWN);
        all.splice(SHOWN.., [more]);
    }
    match all.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => String::new(),
    }
}
