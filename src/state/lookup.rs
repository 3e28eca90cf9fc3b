//! The given stacks, and the values that they show for a resource in the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::Stack;
use super::data::{Stored, is_same};
use crate::api::Name;
use crate::error::Result;
use crate::memo::Memo;
use crate::plan::Migration;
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

impl Stacks {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let each: Vec<_> = paths.par_iter().map(|path| Stack::read(path)).collect();
        Ok(Self { all: each.into_iter().collect::<Result<_>>()?, ..Self::default() })
    }

    /// The name of the Pulumi project that a file is in.
    pub fn project_of(&self, file: &Path) -> Option<String> {
        let folder = file.parent()?;
        let named_here = || {
            let mut names = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"].into_iter();
            let file = names.find_map(|name| crate::project::read(&folder.join(name)).ok())?;
            let document = Document::parse(&file.bytes).ok()?;
            Some(document.roots().next()?.get("name")?.text().to_owned())
        };
        self.projects.get(folder.to_owned(), named_here).or_else(|| self.project_of(folder))
    }

    /// What the resources of this type and these names have for an input, in the projects of the
    /// files that start their program. `None` if one of those projects or names has no state, if
    /// the value is secret, or if two resources disagree.
    pub fn deployed(
        &self,
        migration: &Migration,
        (path, names): (&str, &BTreeSet<String>),
        entries: &[PathBuf],
        input: &Name,
    ) -> Option<Deployed> {
        let projects: Vec<_> = entries.iter().filter_map(|file| self.project_of(file)).collect();
        if !projects.iter().all(|project| self.all.iter().any(|stack| stack.project == *project)) {
            return None;
        }
        let mut agreed: Option<Deployed> = None;
        for name in names {
            let mut is_found = false;
            for &(stack, index) in self.index().get(name)? {
                let (stack, resource) = (&self.all[stack], &self.all[stack].resources[index]);
                let is_of_type =
                    migration.by_token(&resource.token).is_some_and(|it| it.path == path);
                if !is_of_type || !(projects.is_empty() || projects.contains(&stack.project)) {
                    continue;
                }
                let stored = Stored { inputs: &resource.inputs(), outputs: &resource.outputs() };
                // Then other code than this made it.
                if stored.is_given(&input.camel) {
                    return None;
                }
                let (value, is_default) =
                    (stored.effective(input)?, stored.is_defaulted(&input.camel));
                let known = agreed.get_or_insert(Deployed { value: value.clone(), is_default });
                if known.value != *value {
                    return None;
                }
                known.is_default &= is_default;
                is_found = true;
            }
            if !is_found {
                return None;
            }
        }
        agreed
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

impl Deployed {
    /// Whether it is this documented value.
    pub fn is(&self, written: &str) -> bool {
        is_same(&self.value, &written.into())
    }
}
