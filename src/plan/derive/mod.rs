//! Derives changes from the evidence in two SDKs. What is likely but unproven stays a suggestion.

mod constants;
mod items;
mod moves;
mod properties;
mod sdk;
mod words;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::record::Key;
use super::subject::{Kind, Outcome, Part, Subject};
use super::{PropertyFate, Record};
use crate::api::{Api, Field, Name, Ty};
use sdk::Sdk;
pub use words::{default_change, singular};

pub struct Sdks {
    pub old: Sdk,
    pub new: Sdk,
    deprecations: bool,
    heirs: OnceLock<items::Heirs>,
}

/// What became of one old property.
pub struct Pairing<'a> {
    pub fate: PropertyFate,
    /// Also one that is only suggested.
    pub successor: Option<Cow<'a, Field>>,
    pub lifted: Vec<Lifted>,
    pub received: Vec<Name>,
}

/// A member of an old nested object that is now the object's sibling.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lifted {
    pub member: Name,
    pub sibling: Name,
    ty: Ty,
    required: bool,
}

impl Sdks {
    pub fn new(old: Arc<dyn Api>, new: Arc<dyn Api>, deprecations: bool) -> Self {
        Self { old: Sdk::new(old), new: Sdk::new(new), deprecations, heirs: OnceLock::new() }
    }

    /// What became of anything but a nested type.
    pub fn outcome(&self, subject: &Subject) -> Outcome {
        let outcome = match subject.kind {
            Kind::Resource | Kind::Function => self.item_outcome(&subject.path),
            Kind::Enum => self.enum_outcome(&subject.path),
            Kind::Constant => self.constant_outcome(&subject.path),
            Kind::Type => None,
        };
        outcome.unwrap_or(Outcome::Kept)
    }

    /// The old and the new properties, unless the subject is gone or either cannot be read.
    pub fn both_fields(&self, key: &Key) -> Option<(Vec<Field>, Vec<Field>)> {
        let new = match &key.new {
            Some(path) => self.new.fields(&Subject::new(key.old.kind, path), key.part)?,
            None if key.lifted.is_empty() => return None,
            None => Vec::new(),
        };
        Some((self.old.fields(&key.old, key.part)?, new))
    }
}

impl<'a> Pairing<'a> {
    pub fn new(fate: PropertyFate, successor: Option<Cow<'a, Field>>) -> Self {
        Self { fate, successor, lifted: Vec::new(), received: Vec::new() }
    }

    /// The property of the same record that now takes this one's value.
    fn target(&self) -> Option<&Name> {
        match &self.fate {
            PropertyFate::Kept => self.successor.as_ref().map(|field| &field.name),
            PropertyFate::Renamed(name) | PropertyFate::MovedInto { parent: name, .. } => {
                Some(name)
            }
            _ => None,
        }
    }
}

/// Tells each kept object which of its members a required sibling moves into.
pub fn note_received(old: &[Field], pairings: &mut [Pairing]) {
    for mover in (0..old.len()).filter(|&index| old[index].required) {
        if let PropertyFate::MovedInto { parent, name } = pairings[mover].fate.clone()
            && let Some(holder) = old.iter().position(|field| field.name == parent)
        {
            pairings[holder].received.push(name);
        }
    }
}

/// Adds what follows from all pairings together: new requirements, and Python's positions.
pub fn complete(
    record: &mut Record,
    key: &Key,
    old: &[Field],
    new: &[Field],
    pairings: &[Pairing],
) {
    if key.part == Part::Output {
        return;
    }
    let is_filled = |name: &Name| {
        old.iter().zip(pairings).filter(|(field, _)| field.required).any(|(_, pairing)| {
            pairing.target() == Some(name) || pairing.lifted.iter().any(|l| l.sibling == *name)
        })
    };
    let is_missing = |name| !is_filled(name) && !key.received.contains(name);
    let required = new.iter().filter(|field| field.required && is_missing(&field.name));
    record.newly_required = required.map(|field| field.name.clone()).collect();

    if key.old.kind != Kind::Type {
        record.positions = old.iter().map(|field| field.name.clone()).collect();
        let stays = |(pairing, field): &(&Pairing, &Field)| {
            !matches!(pairing.fate, PropertyFate::MovedInto { .. })
                && pairing.target() == Some(&field.name)
        };
        let stable = pairings.iter().zip(new).take_while(stays).count();
        let opts_moved = key.old.kind == Kind::Function && old.len() != new.len();
        record.stable_positions = (stable < old.len() || opts_moved).then_some(stable);
    }
}
