//! The given stacks, and the values that they show for a resource in the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::Stack;
use super::data::{Stored, is_same, is_sealed};
use crate::api::Name;
use crate::error::Result;
use crate::memo::Memo;
use crate::plan::{Migration, RecordId, Shift};
use crate::project::project_file;
use crate::yaml::Document;

#[derive(Default)]
pub struct Stacks {
    pub all: Vec<Stack>,
    /// The indexes of the stack and the resource, by the resource's name.
    by_name: OnceLock<FxHashMap<String, Vec<(usize, usize)>>>,
    projects: Memo<PathBuf, Option<String>>,
}

/// The value that every stack has for an input which the program leaves unset.
#[derive(Debug, Clone, PartialEq)]
pub struct Deployed {
    pub value: Json,
    /// The provider filled it in. If not, it is only among the outputs.
    pub is_default: bool,
}

/// The objects that one call gives its resources, all of one record.
pub struct Holders<'a> {
    /// The resources' type in the old SDK.
    pub path: &'a str,
    pub names: BTreeSet<String>,
    /// The files that may start the program.
    pub entries: Vec<PathBuf>,
    /// The record of the resources' own inputs.
    pub inputs: RecordId,
    /// That one, or one nested in it.
    pub record: RecordId,
    /// How many of the objects the code writes out without the input in question.
    pub count: usize,
}

impl Stacks {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let each: Vec<_> = paths.par_iter().map(|path| Stack::read(path)).collect();
        Ok(Self { all: each.into_iter().collect::<Result<_>>()?, ..Self::default() })
    }

    /// The name of the Pulumi project that a file is in.
    pub fn project_of(&self, file: &Path) -> Option<String> {
        let folder = file.parent()?;
        let named_here = || {
            let file = project_file(folder)?;
            let document = Document::parse(&file.bytes).ok()?;
            Some(document.roots().next()?.get("name")?.text().to_owned())
        };
        self.projects.get(folder.to_owned(), named_here).or_else(|| self.project_of(folder))
    }

    /// What these objects have for an input. `None` if one of their projects or names has no state,
    /// if one of them is not deployed yet, if the value is secret, or if two disagree.
    pub fn deployed(
        &self,
        migration: &Migration,
        holders: &Holders,
        input: &Name,
    ) -> Option<Deployed> {
        let projects: Vec<_> =
            holders.entries.iter().filter_map(|file| self.project_of(file)).collect();
        if !projects.iter().all(|project| self.all.iter().any(|stack| stack.project == *project)) {
            return None;
        }
        let mut values = Vec::new();
        for name in &holders.names {
            let found_before = values.len();
            for &(stack, index) in self.index().get(name)? {
                let (stack, resource) = (&self.all[stack], &self.all[stack].resources[index]);
                let is_of_type =
                    migration.by_token(&resource.token).is_some_and(|it| it.path == holders.path);
                if !is_of_type || !(projects.is_empty() || projects.contains(&stack.project)) {
                    continue;
                }
                let (inputs, outputs) = (resource.inputs(), resource.outputs());
                let whole = Stored::new(&inputs, &outputs);
                let mut objects =
                    objects(migration, &Shift::Record(holders.inputs), whole, holders.record);
                objects.retain(|object| !object.is_given(&input.camel));
                // Then other code than this made the resource.
                if objects.len() < holders.count {
                    return None;
                }
                for object in objects {
                    let value = object.effective(input)?.clone();
                    values.push(Deployed { value, is_default: object.is_defaulted(&input.camel) });
                }
            }
            if values.len() == found_before {
                return None;
            }
        }
        Deployed::agreed(values)
    }

    fn index(&self) -> &FxHashMap<String, Vec<(usize, usize)>> {
        self.by_name.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for (number, stack) in self.all.iter().enumerate() {
                for (position, resource) in stack.resources.iter().enumerate() {
                    index.entry(resource.name().to_owned()).or_default().push((number, position));
                }
            }
            index
        })
    }
}

/// The objects of a record in a stored value, at any depth. A secret that may hide one counts too.
fn objects<'a>(
    migration: &Migration,
    shift: &Shift,
    stored: Stored<'a>,
    wanted: RecordId,
) -> Vec<Stored<'a>> {
    let Some(id) = shift.nested_record() else { return Vec::new() };
    let mut found = Vec::new();
    if is_sealed(stored.inputs) {
        found.extend((id == wanted).then_some(stored));
    } else if stored.inputs.is_array() || matches!(shift, Shift::Map(_)) {
        let items = stored.items();
        for &item in &items {
            found.extend(objects(migration, shift.inner().unwrap_or(shift), item, wanted));
        }
        if !found.is_empty() && id != wanted {
            found.extend(items.into_iter().filter(|item| is_sealed(item.inputs)));
        }
    } else if stored.inputs.is_object() {
        found.extend((id == wanted).then_some(stored));
        for property in &migration.record(id).properties {
            let changed = property.changes.iter().map(|change| &change.shift);
            let mut shifts: Vec<_> = changed.chain([&property.shift]).collect();
            shifts.sort_by_key(|shift| shift.nested_record());
            shifts.dedup_by_key(|shift| shift.nested_record());
            for shift in shifts {
                found.extend(objects(
                    migration,
                    shift,
                    stored.member(&property.name.camel),
                    wanted,
                ));
            }
        }
    }
    found
}

impl Deployed {
    /// The one value that all of them have.
    pub fn agreed(all: Vec<Self>) -> Option<Self> {
        let value = all.first()?.value.clone();
        let is_default = all.iter().all(|other| other.is_default);
        all.iter().all(|other| other.value == value).then_some(Self { value, is_default })
    }

    /// Whether it is this documented value.
    pub fn is(&self, written: &str) -> bool {
        is_same(&self.value, &written.into())
    }
}
