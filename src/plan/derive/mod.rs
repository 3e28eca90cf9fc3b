//! Derives changes from the evidence in two SDKs. What is likely but unproven stays a suggestion.

mod constants;
mod helpers;
mod items;
mod modules;
mod moves;
mod properties;
mod prose;
mod removals;
mod sdk;
mod values;
mod words;

use std::sync::{Arc, OnceLock};

use super::Step;
use super::records::RecordKey;
use super::subject::{Subject, SubjectKind, Succession};
use crate::api::{Api, Field, Name};
use crate::memo::Memo;
pub use modules::version_in_name;
pub use prose::documented_default;
pub use sdk::Sdk;
pub use values::{default_note, default_sentence, is_doubtful, new_input_changes};
pub use words::singular;

pub struct Sdks {
    pub old: Sdk,
    pub new: Sdk,
    deprecations: bool,
    heirs: OnceLock<items::Heirs>,
    enum_successors: Memo<String, Option<Option<String>>>,
    receivers: Memo<String, Arc<Vec<String>>>,
}

/// Where the evidence puts one old property.
#[derive(Default)]
pub struct Derived {
    /// The last step of its change. `None` if it stays.
    pub place: Option<Step>,
    /// The members of its object that are now beside it, with their names there.
    pub lifted: Vec<(Name, Name)>,
}

impl Sdks {
    pub fn new(old: Arc<dyn Api>, new: Arc<dyn Api>, deprecations: bool) -> Self {
        Self {
            old: Sdk::new(old),
            new: Sdk::new(new),
            deprecations,
            heirs: OnceLock::new(),
            enum_successors: Memo::default(),
            receivers: Memo::default(),
        }
    }

    /// What became of anything but a nested type. `by_use` gives the enums that the successors of
    /// an old enum's holders take.
    pub fn succession(
        &self,
        subject: &Subject,
        by_use: &dyn Fn(&str) -> Vec<String>,
    ) -> Succession {
        let succession = match subject.kind {
            SubjectKind::Resource | SubjectKind::Function => self.item_succession(&subject.path),
            SubjectKind::Enum => self.enum_succession(&subject.path, by_use),
            SubjectKind::Constant => self.constant_succession(&subject.path, by_use),
            SubjectKind::Type => None,
        };
        succession.unwrap_or(Succession::Kept)
    }

    /// The old and the new properties, unless the subject is gone or either cannot be read.
    pub fn both_fields(&self, key: &RecordKey) -> Option<(Vec<Field>, Vec<Field>)> {
        let new = match &key.new {
            Some(path) => self.new.fields(&Subject::new(key.old.kind, path), key.facet)?,
            None if key.outer.is_empty() => return None,
            None => Vec::new(),
        };
        Some((self.old.fields(&key.old, key.facet)?, new))
    }
}

impl Derived {
    fn at(place: Step) -> Self {
        Self { place: Some(place), lifted: Vec::new() }
    }

    /// The property of the same record that now takes the value of `old`.
    fn target<'a>(&'a self, old: &'a Field) -> Option<&'a Name> {
        match &self.place {
            None => Some(&old.name),
            Some(Step::Move(to)) if to.up == 0 => to.names().next(),
            Some(_) => None,
        }
    }
}
