//! What becomes of one property. Derivation, built-in plans and users' plans all say it this way.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::file::notation;
use super::template::holes;
use super::{Shift, Step};
use crate::api::{Name, Ty};

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    /// It applies where all of these hold. Each change that applies gives the value a place.
    pub when: Vec<Condition>,
    /// Those that change the value, then at most one that says where it goes.
    pub steps: Vec<Step>,
    /// The old type paired with the new, as the steps lead from one to the other.
    pub shift: Shift,
    /// The type of the successor.
    pub new: Ty,
    pub basis: Basis,
}

/// Why we believe a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Basis {
    Derived,
    /// A built-in plan states it, and cites this source.
    Reviewed(String),
    User,
}

/// A test of a property beside the changed one, in the old program.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Condition {
    Set(Name),
    Unset(Name),
    Is { property: Name, values: Vec<Json> },
}

/// Where a value goes, from the record that held it: `name`, `a.b.name`, `../name`, `list[]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Destination {
    /// How many objects it leaves first.
    pub up: usize,
    /// The properties that it then enters.
    pub through: Vec<Holder>,
    pub name: Name,
    /// It is a list whose items join those that other properties bring.
    pub joins: bool,
}

/// A property whose object a value moves into.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Holder {
    pub name: Name,
    /// The object is the only item of a list.
    pub is_list: bool,
}

/// What to tell a person about something that is gone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Advice {
    /// Whole sentences: the SDK's deprecation text, the likely successor and why it is unproven.
    pub text: String,
    /// The name under which `Migration::accept` turns the likely successor into a rename.
    pub suggestion: Option<String>,
}

/// Where a change's last step leaves the value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Course<'a> {
    Stay,
    Rename(&'a Name),
    /// Into or out of an object, or into a joint list.
    Move(&'a Destination),
    Dissolve,
    Drop,
    /// An output that is now made from others, or by a function.
    LookUp,
    Report(&'a Advice),
}

impl Change {
    /// A change as derivation or a plan gives it, before the types complete it.
    pub(super) fn new(steps: Vec<Step>, basis: Basis) -> Self {
        Self { when: Vec::new(), steps, shift: Shift::Opaque, new: Ty::Unknown, basis }
    }

    /// The steps about an unset input, those that change the value, and the one that places it.
    pub fn phases(&self) -> (&[Step], &[Step], Option<&Step>) {
        let (unset, rest) =
            self.steps.split_at(self.steps.iter().take_while(|s| s.is_about_unset()).count());
        match rest.split_last() {
            Some((last, value)) if last.is_placing() => (unset, value, Some(last)),
            _ => (unset, rest, None),
        }
    }

    /// Whether it only says what an unset input meant.
    pub(super) fn is_pin(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(Step::is_about_unset)
    }

    /// What it puts in its place, whatever the value is.
    pub fn constant(&self) -> Option<&Json> {
        let [Step::Template(constant)] = self.phases().1 else { return None };
        holes(constant).is_empty().then_some(constant)
    }

    /// For a value that stays as it is, apart from what is inside it.
    pub(super) fn staying(shift: &Shift) -> Self {
        Self { shift: shift.clone(), ..Self::new(Vec::new(), Basis::Derived) }
    }

    pub fn advice(&self) -> Option<&Advice> {
        match self.steps.last()? {
            Step::Report(advice) => Some(advice),
            _ => None,
        }
    }

    pub fn course(&self) -> Course<'_> {
        match self.steps.last() {
            Some(Step::Move(to)) if to.is_rename() => Course::Rename(&to.name),
            Some(Step::Move(to)) => Course::Move(to),
            Some(Step::Dissolve) => Course::Dissolve,
            Some(Step::Drop) => Course::Drop,
            Some(Step::LookUp { .. } | Step::FromOutputs(_)) => Course::LookUp,
            Some(Step::Report(advice)) => Course::Report(advice),
            _ => Course::Stay,
        }
    }

    pub fn destination(&self) -> Option<&Destination> {
        match self.steps.last()? {
            Step::Move(destination) => Some(destination),
            _ => None,
        }
    }

    /// Where a built-in plan has it from.
    pub fn source(&self) -> Option<&str> {
        match &self.basis {
            Basis::Reviewed(source) => Some(source),
            Basis::Derived | Basis::User => None,
        }
    }
}

impl Advice {
    /// How the advice on something that is only deprecated begins, in a printed plan too.
    pub(super) const STILL_WORKS: &str = "It still works, but the SDK says:";

    pub fn is_about_deprecation(&self) -> bool {
        self.text.starts_with(Self::STILL_WORKS)
    }
}

impl Condition {
    pub fn property(&self) -> &Name {
        let (Self::Set(property) | Self::Unset(property) | Self::Is { property, .. }) = self;
        property
    }

    pub(super) fn property_mut(&mut self) -> &mut Name {
        let (Self::Set(property) | Self::Unset(property) | Self::Is { property, .. }) = self;
        property
    }
}

impl Destination {
    /// The holders' names, then its own.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.through.iter().map(|holder| &holder.name).chain([&self.name])
    }

    pub fn named(name: Name) -> Self {
        Self { up: 0, through: Vec::new(), name, joins: false }
    }

    /// Whether the value stays in its record, under another name.
    pub fn is_rename(&self) -> bool {
        self.up == 0 && self.through.is_empty() && !self.joins
    }
}

impl TryFrom<String> for Destination {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let path = written.trim_start_matches("../");
        let holder = |(name, marked): (&str, Ty)| Holder {
            name: notation::name(name),
            is_list: marked != Ty::Unknown,
        };
        let mut through: Vec<_> = notation::steps(path)?.into_iter().map(holder).collect();
        let last = through.pop().expect("a path has a step");
        let up = (written.len() - path.len()) / "../".len();
        Ok(Self { up, through, name: last.name, joins: last.is_list })
    }
}

impl From<Destination> for String {
    fn from(destination: Destination) -> Self {
        let Destination { up, mut through, name, joins } = destination;
        through.push(Holder { name, is_list: joins });
        let step = |holder: &Holder| {
            notation::write_name(&holder.name) + if holder.is_list { "[]" } else { "" }
        };
        "../".repeat(up) + &through.iter().map(step).collect::<Vec<_>>().join(".")
    }
}

impl From<String> for Advice {
    fn from(text: String) -> Self {
        Self { text, suggestion: None }
    }
}

impl From<Advice> for String {
    fn from(advice: Advice) -> Self {
        advice.text
    }
}

impl Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        notation::write_name(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(notation::name(&String::deserialize(deserializer)?))
    }
}
