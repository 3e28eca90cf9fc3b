//! What plans state, by subject. Each fact is optional, so that a later plan, like a plan over a
//! derived migration, overrides only the facts that it gives.

use rustc_hash::FxHashMap;

use super::PropertyFate;
use super::route::{Layer, Leaf};
use super::subject::{Kind, Outcome, Part, Subject};
use crate::api::Name;
use crate::api::path::{join, split};

#[derive(Default)]
pub struct Stated {
    tables: FxHashMap<(Subject, Part), Table>,
    /// Subjects by their module and Python name.
    python_paths: FxHashMap<(Kind, String), String>,
}

/// What one `[[change]]` says about one part of one subject.
#[derive(Debug, Clone)]
pub struct Statement {
    pub subject: Subject,
    pub part: Part,
    pub table: Table,
    pub line: usize,
    /// It holds only with `--deprecations`.
    pub deprecated: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// How Python spells the subject's name.
    pub python: Option<String>,
    pub ignored: bool,
    pub outcome: Option<Outcome>,
    pub gained_arguments: bool,
    /// Whether the old and the new Python class of arguments is `XInitArgs`.
    pub init_args: Option<(bool, bool)>,
    pub positions: Option<(Vec<Name>, Option<usize>)>,
    pub required: Vec<Name>,
    pub properties: Vec<(Name, Change)>,
}

/// A change to one property.
#[derive(Debug, Clone, Default)]
pub struct Change {
    pub ignored: bool,
    pub fate: Option<PropertyFate>,
    pub flip: Option<Layer>,
    pub layers: Option<Vec<Layer>>,
    pub leaf: Option<Leaf>,
    /// Whether it was required, and whether it is.
    pub required: Option<(bool, bool)>,
    pub default: Option<(String, String)>,
    pub step: Option<Step>,
}

/// A property that a dotted path leads through.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// Under which the rest of the path is filed.
    pub rest: Subject,
    pub layers: Vec<Layer>,
    /// The name that generators give the nested type there.
    pub usual_type: String,
}

impl Stated {
    /// Returns whether the statement overrode a fact with a different one.
    pub fn add(&mut self, statement: &Statement) -> bool {
        let Statement { subject, part, table, .. } = statement;
        if let Some(python) = &table.python {
            let spelled = join(split(&subject.path).0, python);
            self.python_paths.insert((subject.kind, spelled), subject.path.clone());
        }
        self.tables.entry((subject.clone(), *part)).or_default().merge(table)
    }

    pub fn table(&self, subject: &Subject, part: Part) -> Option<&Table> {
        self.tables.get(&(subject.clone(), part))
    }

    pub fn mentions(&self, subject: &Subject) -> bool {
        subject.kind.parts().iter().any(|&part| self.table(subject, part).is_some())
    }

    pub fn by_python_path(&self, kind: Kind, spelled: &str) -> Option<&str> {
        self.python_paths.get(&(kind, spelled.to_owned())).map(String::as_str)
    }

    /// What the plans name, without the places that dotted paths lead to.
    pub fn subjects(&self) -> impl Iterator<Item = (&Subject, Part, &Table)> {
        let named = self.tables.iter().filter(|(_, table)| table.python.is_some());
        named.map(|((subject, part), table)| (subject, *part, table))
    }
}

impl Table {
    /// Returns whether `later` overrode a fact with a different one.
    pub fn merge(&mut self, later: &Self) -> bool {
        self.ignored = later.ignored || self.ignored && later.outcome.is_none();
        self.gained_arguments |= later.gained_arguments;
        self.required.extend(later.required.iter().cloned());
        replace(&mut self.python, &later.python);
        let mut clash = replace(&mut self.outcome, &later.outcome)
            | replace(&mut self.init_args, &later.init_args)
            | replace(&mut self.positions, &later.positions);
        for (name, change) in &later.properties {
            match self.properties.iter_mut().find(|(known, _)| known.camel == name.camel) {
                Some((_, earlier)) => clash |= earlier.merge(change),
                None => self.properties.push((name.clone(), change.clone())),
            }
        }
        clash
    }

    pub fn change(&self, name: &Name) -> Option<&Change> {
        self.properties.iter().find(|(written, _)| names(written, name)).map(|(_, change)| change)
    }
}

impl Change {
    fn merge(&mut self, later: &Self) -> bool {
        if later.ignored {
            *self = later.clone();
            return false;
        }
        self.ignored = false;
        replace(&mut self.required, &later.required);
        // `a.b` and `a[].c` are the same step.
        if self.step.as_ref().is_none_or(|step| step.layers.is_empty()) {
            replace(&mut self.step, &later.step);
        }
        replace(&mut self.fate, &later.fate)
            | replace(&mut self.flip, &later.flip)
            | replace(&mut self.layers, &later.layers)
            | replace(&mut self.leaf, &later.leaf)
            | replace(&mut self.default, &later.default)
            | (self.flip.is_some() && matches!(self.fate, Some(PropertyFate::Removed(_))))
    }
}

/// Whether a name in a plan, which may have been written in either spelling, means `actual`.
pub fn names(written: &Name, actual: &Name) -> bool {
    written.camel == actual.camel || written.snake == actual.snake
}

fn replace<T: Clone + PartialEq>(fact: &mut Option<T>, later: &Option<T>) -> bool {
    let Some(later) = later else { return false };
    fact.replace(later.clone()).is_some_and(|earlier| earlier != *later)
}
