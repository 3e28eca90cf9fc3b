//! What the SDKs say about a property's values, apart from its name and place.

use super::{Sdks, words};
use crate::api::{Field, Scalar, Side, Ty};
use crate::plan::compare::TypeComparer;
use crate::plan::records::RecordKey;
use crate::plan::{Change, Shift, Step};

impl Sdks {
    /// Whether the steps that the types show may change what a value means.
    pub fn doubts(&self, _key: &RecordKey, old: &Field, new: &Field, _shift: &Shift) -> bool {
        needs_split(old, new)
    }

    pub fn lost_values(&self, _old: &Field, _new: &Ty) -> Option<Change> {
        None
    }
}

pub fn new_input_changes(_field: &Field) -> Option<Vec<Change>> {
    None
}

pub fn default_note(old: &Field, new: &Field) -> Option<Step> {
    let (was, now) = words::default_change(old, new)?;
    Some(Step::NoteIfUnset(default_sentence(&was, &now)))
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
