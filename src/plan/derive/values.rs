//! What the SDKs say about a property's values, apart from its name and place.

use rustc_hash::FxHashSet;

use super::{Sdks, prose, words};
use crate::api::{Field, Scalar, Side, Ty};
use crate::plan::compare::TypeComparer;
use crate::plan::subject::fold;
use crate::plan::{Basis, Change, Condition, Shift, Step};

/// More would bury the advice.
const MOST_VALUES_LISTED: usize = 12;

impl Sdks {
    /// A report on each value that has left the enum beside a string, which no type refuses.
    pub fn lost_values(&self, old: &Field, new: &Ty) -> Option<Change> {
        let Ty::Union(before) = &old.ty else { return None };
        let Ty::Union(after) = new else { return None };
        let before = before.iter().find_map(|member| self.old.enum_values(member))?;
        let after = after.iter().find_map(|member| self.new.enum_values(member))?;
        // Clouds seldom mind the case.
        let listed: FxHashSet<_> = after.iter().map(|value| value.to_lowercase()).collect();
        let lost = before.into_iter().filter(|value| !listed.contains(&value.to_lowercase()));
        let values: Vec<_> = lost.map(Into::into).collect();
        if values.is_empty() {
            return None;
        }
        let mut advice = "The new SDK no longer lists this value".to_owned();
        if after.len() <= MOST_VALUES_LISTED {
            advice += &format!(", only \"{}\"", after.join("\", \""));
        }
        let report = Change::new(
            vec![Step::Report((advice + ". Choose one that it lists.").into())],
            Basis::Derived,
        );
        Some(Change { when: vec![Condition::Is { property: old.name.clone(), values }], ..report })
    }
}

/// Whether the steps that the types show may change what a value means. `old_siblings` and
/// `new_siblings` are the two records' properties.
pub fn is_doubtful(
    old: &Field,
    new: &Field,
    shift: &Shift,
    (old_siblings, new_siblings): (&[Field], &[Field]),
) -> bool {
    let Shift::Convert { from: Some(from), to } = *shift.innermost() else {
        return needs_split(old, new);
    };
    let (text, other) = if from == Scalar::String { (old, to) } else { (new, from) };
    let is_other = |value: &&str| match other {
        Scalar::Boolean => value.to_lowercase().parse::<bool>().is_ok(),
        _ => value.parse::<f64>().is_ok(),
    };
    let examples = prose::examples(&text.description);
    // `accessLevel` became a number, and `accessLevelName` has what it held.
    let has_old_value = |sibling: &Field| {
        sibling.ty == old.ty
            && fold(&sibling.name.camel).starts_with(&fold(&old.name.camel))
            && !old_siblings.iter().any(|known| known.name == sibling.name)
    };
    needs_split(old, new)
        || !examples.is_empty() && !examples.iter().any(is_other)
        || prose::is_duration(&text.description)
        || prose::have_other_units(&old.description, &new.description)
        || new_siblings.iter().any(has_old_value)
}

/// Why a property of another name or place may not take the same value, if the SDKs give a reason.
pub fn other_meaning(old: &Field, new: &Field, side: Side) -> Option<&'static str> {
    let (before, after) =
        (prose::listed_values(&old.description), prose::listed_values(&new.description));
    if side == Side::Input
        && prose::is_read_only(&new.description)
        && !prose::is_read_only(&old.description)
    {
        Some("which is documented as read-only")
    } else if prose::have_other_units(&old.description, &new.description) {
        Some("which is documented in another unit")
    } else if prose::encodings(&old.description) != prose::encodings(&new.description)
        && *old.ty.innermost() == Ty::Scalar(Scalar::String)
    {
        Some("which is documented as taking another form of value")
    } else if !before.is_empty()
        && !after.is_empty()
        && !before.iter().any(|value| after.contains(value))
    {
        Some("which is documented as taking other values")
    } else {
        None
    }
}

/// What a program must know that leaves unset an input which only the new SDK has.
pub fn new_input_changes(field: &Field) -> Option<Vec<Change>> {
    let name = fold(&field.name.camel);
    let guards_deletion =
        ["deletionprotection", "deleteprotection"].iter().any(|guard| name.contains(guard));
    let default =
        field.fallback.as_deref().or_else(|| prose::documented_default(&field.description));
    let is_on =
        default.map_or(field.description.is_empty(), |value| value.eq_ignore_ascii_case("true"));
    let note = match &field.fallback {
        _ if field.required => return None,
        _ if guards_deletion && is_on && field.ty == Ty::Scalar(Scalar::Boolean) => {
            "It is new, and may be on unless it is set. While it is on, Pulumi can neither delete nor replace the resource.".to_owned()
        }
        Some(value) if !is_zero(value) => format!("It is new, and the SDK sets it to {value} unless the program sets it."),
        _ => return None,
    };
    Some(vec![Change::new(vec![Step::NoteIfUnset(note)], Basis::Derived)])
}

pub fn default_note(old: &Field, new: &Field) -> Option<Step> {
    let is_same = |was: &str, now: &str| {
        fold(was) == fold(now) || was.parse::<f64>().is_ok_and(|number| now.parse() == Ok(number))
    };
    Some(Step::NoteIfUnset(match (&old.fallback, &new.fallback) {
        _ if old.required => return None,
        (Some(was), Some(now)) if is_same(was, now) => return None,
        (Some(was), Some(now)) => {
            format!("The SDK now sets it to {now} in place of {was}, unless the program sets it.")
        }
        (Some(was), None) if !new.required => {
            format!("The SDK no longer sets it to {was} where the program does not.")
        }
        // That is what unset means unless something says otherwise.
        (None, Some(now))
            if is_zero(now) && prose::documented_default(&old.description).is_none() =>
        {
            return None;
        }
        (None, Some(now))
            if prose::documented_default(&old.description).is_none_or(|was| !is_same(was, now)) =>
        {
            format!("The SDK now sets it to {now}, unless the program sets it.")
        }
        _ if old.description == new.description || describes_another(old, new) => return None,
        _ => {
            let was = prose::documented_default(&old.description)?;
            default_sentence(
                was,
                prose::documented_default(&new.description).filter(|now| !is_same(was, now))?,
            )
        }
    }))
}

fn is_zero(value: &str) -> bool {
    matches!(&*value.to_ascii_lowercase(), "false" | "0" | "")
}

/// Generators give a nested property the description of its namesake in another block. It shows
/// in allowed values that have nothing in common.
fn describes_another(old: &Field, new: &Field) -> bool {
    let [was, now] = [old, new].map(|field| prose::listed_values(&field.description));
    let is_kept = |value: &&str| now.iter().any(|other| fold(other) == fold(value));
    !was.is_empty() && !now.is_empty() && !was.iter().any(is_kept)
}

pub fn default_sentence(was: &str, now: &str) -> String {
    format!("Its documented default changed from {was} to {now}.")
}

/// A string of several values that became a list is not that list's one element.
pub fn needs_split(old: &Field, new: &Field) -> bool {
    let shift = || TypeComparer { side: Side::Input, sdks: None }.between(&old.ty, &new.ty);
    // A deprecated property often loses its description to its successor.
    let witness = if old.description.is_empty() { new } else { old };
    old.ty == Ty::Scalar(Scalar::String)
        && matches!(shift(), Shift::Wrap(_))
        && [old, witness].into_iter().any(words::holds_several)
}
