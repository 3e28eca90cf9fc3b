//! The naming conventions of Pulumi's generators: from a path as a language spells it to a
//! subject, and from the subject's successor back to that spelling.

use super::migration::advice;
use super::subject::{Kind, Outcome, Part, Subject, Successor, fold};
use super::{Fate, Migration, Spelling, Symbol, SymbolKind};
use crate::api::is_python_keyword;
use crate::api::path::{join, lower_first, split, upper_first};

/// One of the names that a generator makes of a subject's name.
#[derive(Clone, Copy)]
struct Derivative {
    kind: Kind,
    prefix: &'static str,
    suffix: &'static str,
    /// The part that it is the type of; `None` for the subject itself.
    part: Option<Part>,
}

const fn itself(kind: Kind, suffix: &'static str) -> Derivative {
    Derivative { kind, prefix: "", suffix, part: None }
}

const fn type_of(kind: Kind, suffix: &'static str, part: Part) -> Derivative {
    Derivative { kind, prefix: "", suffix, part: Some(part) }
}

const SCHEMA: &[Derivative] = &[
    itself(Kind::Resource, ""),
    itself(Kind::Function, ""),
    itself(Kind::Enum, ""),
    itself(Kind::Constant, ""),
    type_of(Kind::Type, "", Part::Input),
    type_of(Kind::Type, "", Part::Output),
];

const NODE: &[Derivative] = &[
    itself(Kind::Resource, ""),
    itself(Kind::Function, ""),
    itself(Kind::Enum, ""),
    itself(Kind::Constant, ""),
    itself(Kind::Function, "Output"),
    type_of(Kind::Resource, "Args", Part::Input),
    type_of(Kind::Resource, "State", Part::State),
    type_of(Kind::Function, "Args", Part::Input),
    type_of(Kind::Function, "OutputArgs", Part::Input),
    type_of(Kind::Function, "Result", Part::Output),
];
const NODE_INPUTS: &[Derivative] =
    &[type_of(Kind::Type, "", Part::Input), type_of(Kind::Type, "Args", Part::Input)];
const NODE_OUTPUTS: &[Derivative] = &[type_of(Kind::Type, "", Part::Output)];

const PYTHON: &[Derivative] = &[
    itself(Kind::Resource, ""),
    itself(Kind::Function, ""),
    itself(Kind::Enum, ""),
    itself(Kind::Constant, ""),
    itself(Kind::Function, "_output"),
    type_of(Kind::Resource, "Args", Part::Input),
    type_of(Kind::Resource, "InitArgs", Part::Input),
    Derivative { prefix: "_", ..type_of(Kind::Resource, "State", Part::State) },
    type_of(Kind::Function, "Result", Part::Output),
    Derivative { prefix: "Awaitable", ..type_of(Kind::Function, "Result", Part::Output) },
    type_of(Kind::Type, "Args", Part::Input),
    type_of(Kind::Type, "ArgsDict", Part::Input),
    type_of(Kind::Type, "", Part::Input),
    type_of(Kind::Type, "Dict", Part::Input),
];
const PYTHON_OUTPUTS: &[Derivative] =
    &[type_of(Kind::Type, "", Part::Output), type_of(Kind::Type, "Result", Part::Output)];

/// Where a path points, once the steps that are not modules are set aside.
struct Place<'a> {
    spelling: Spelling,
    /// The steps before and after the module that a successor's path needs too.
    around: (&'a [&'a str], &'a [&'a str]),
    module: String,
    name: &'a str,
}

impl Migration {
    pub(super) fn find_symbol(&self, spelling: Spelling, path: &[&str]) -> Option<Symbol> {
        let (&name, steps) = path.split_last()?;
        let (before, steps, after, derivatives): (&[_], _, &[_], _) = match (spelling, steps) {
            (Spelling::Schema, _) => (&[], steps, &[], SCHEMA),
            (Spelling::Node, ["types", "input", rest @ ..]) => {
                (&steps[..2], rest, &[], NODE_INPUTS)
            }
            (Spelling::Node, ["types", "output", rest @ ..]) => {
                (&steps[..2], rest, &[], NODE_OUTPUTS)
            }
            (Spelling::Node, ["types", "enums", rest @ ..]) => (&steps[..2], rest, &[], NODE),
            (Spelling::Node, _) => (&[], steps, &[], NODE),
            (Spelling::Python, [rest @ .., "outputs"]) => (&[], rest, &["outputs"], PYTHON_OUTPUTS),
            (Spelling::Python, _) => (&[], steps, &[], PYTHON),
        };
        let steps: Vec<_> = steps
            .iter()
            .filter(|step| !matches!(**step, "index" | "_inputs" | "_enums"))
            .map(|&step| step.strip_suffix('_').filter(|s| is_python_keyword(s)).unwrap_or(step))
            .collect();
        let at = |steps: &[&str], file: Option<&str>| {
            let place = Place { spelling, around: (before, after), module: steps.join("."), name };
            derivatives.iter().find_map(|&derivative| {
                let subject = self.subject_at(&place, derivative)?;
                let is_its_file = |file| self.may_declare(file, &subject);
                file.is_none_or(is_its_file).then(|| self.describe(&place, derivative, subject))?
            })
        };
        at(&steps, None).or_else(|| {
            // A deep import names the file: `compute.serverGroup.ServerGroup`.
            let file = steps.iter().rposition(|step| step.starts_with(char::is_lowercase))?;
            at(&[&steps[..file], &steps[file + 1..]].concat(), Some(steps[file]))
        })
    }

    /// Generated files are named after what they declare, and hand-written ones anyhow.
    fn may_declare(&self, file: &str, subject: &Subject) -> bool {
        let (module, name) = split(&subject.path);
        match &self.sdks {
            _ if fold(file) == fold(name) => true,
            _ if !matches!(subject.kind, Kind::Enum | Kind::Constant) => false,
            Some(sdks) => !sdks.old.api.modules().contains(&join(module, file)),
            None => true,
        }
    }

    fn subject_at(&self, place: &Place, derivative: Derivative) -> Option<Subject> {
        let Derivative { kind, prefix, suffix, part } = derivative;
        let name = place.name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let path = match (kind, part) {
            (Kind::Function, Some(_)) if name.starts_with(char::is_lowercase) => return None,
            (Kind::Function, Some(_)) => join(&place.module, &lower_first(name)),
            (Kind::Function | Kind::Constant, None) if place.spelling == Spelling::Python => {
                let spelled = join(&place.module, name);
                match &self.sdks {
                    Some(sdks) => sdks.old.by_python_path(kind, &spelled)?,
                    None => self.stated.by_python_path(kind, &spelled)?.to_owned(),
                }
            }
            _ => join(&place.module, name),
        };
        Some(Subject::new(kind, path)).filter(|subject| kind == Kind::Type || self.knows(subject))
    }

    fn describe(
        &self,
        place: &Place,
        mut derivative: Derivative,
        subject: Subject,
    ) -> Option<Symbol> {
        let root = |part| self.root(&subject, part);
        let (kind, outcome) = match (subject.kind, derivative.part) {
            (Kind::Type, part) => {
                let (id, outcome) = self.nested_type(&subject.path, part?)?;
                (SymbolKind::Type(id), outcome)
            }
            (kind, part) => {
                let symbol_kind = match (kind, part) {
                    (_, Some(part)) => SymbolKind::Type(root(part)),
                    (Kind::Resource, _) => SymbolKind::Resource {
                        inputs: root(Part::Input),
                        state: root(Part::State),
                        outputs: root(Part::Output),
                    },
                    (Kind::Function, _) => SymbolKind::Function {
                        arguments: root(Part::Input),
                        result: root(Part::Output),
                        lifted: !derivative.suffix.is_empty(),
                        gained_arguments: self.gained_arguments(&subject),
                    },
                    (Kind::Enum, _) => SymbolKind::Enum,
                    _ => SymbolKind::Constant,
                };
                (symbol_kind, self.outcome(&subject))
            }
        };

        if (place.spelling, subject.kind, derivative.part)
            == (Spelling::Python, Kind::Resource, Some(Part::Input))
        {
            let (was_init, is_init) = self.init_args(&subject);
            if was_init && derivative.suffix == "Args" {
                return None;
            }
            // Without the SDKs or a word from the plan, the name in use is all the evidence.
            if was_init || derivative.suffix == "Args" {
                derivative.suffix = if is_init { "InitArgs" } else { "Args" };
            } else if self.sdks.is_some() {
                return None;
            }
        }

        let kept = || Successor {
            python: place.name.to_owned(),
            ..Successor::new(subject.kind, &subject.path)
        };
        let spelled = match &outcome {
            Outcome::Removed { .. } => None,
            Outcome::Renamed(successor) => Some(spell(place, derivative, successor)),
            Outcome::Kept if subject.kind == Kind::Resource => {
                Some(spell(place, derivative, &kept()))
            }
            Outcome::Kept => Some(in_module(place, &place.module, place.name.to_owned())),
        };
        let fate = match spelled {
            None => Fate::Removed(advice(&subject, &outcome)),
            Some(path) if path == in_module(place, &place.module, place.name.to_owned()) => {
                Fate::Kept
            }
            Some(path) => Fate::Renamed(path),
        };
        Some(Symbol::new(subject.path, kind, fate))
    }

    /// Python calls a resource's arguments `XInitArgs` where a nested type has taken `XArgs`.
    /// Returns whether the old SDK does so, and whether the new one does.
    pub(super) fn init_args(&self, resource: &Subject) -> (bool, bool) {
        let stated = self.stated.table(resource, Part::Input);
        let derived = || {
            let sdks = self.sdks.as_ref()?;
            let was = sdks.old.has_type(&resource.path, Part::Input);
            let outcome = self.outcome(resource);
            let new = outcome.new_path(&resource.path);
            Some((was, new.map_or(was, |path| sdks.new.has_type(path, Part::Input))))
        };
        stated.and_then(|table| table.init_args).or_else(derived).unwrap_or_default()
    }

    pub(super) fn gained_arguments(&self, function: &Subject) -> bool {
        let derived = || {
            let key = self.caches.records.key(self.root(function, Part::Input));
            let (old, new) = self.sdks.as_ref()?.both_fields(&key)?;
            Some(old.is_empty() && !new.is_empty())
        };
        match self.stated.table(function, Part::Input) {
            Some(table) if table.ignored || table.gained_arguments => !table.ignored,
            _ => derived().unwrap_or(false),
        }
    }
}

/// The successor's path, in the spelling and form that were looked up.
fn spell(place: &Place, derivative: Derivative, successor: &Successor) -> Vec<String> {
    let (module, name) = split(&successor.path);
    let name = match (derivative.kind, derivative.part) {
        (Kind::Function, Some(_)) => upper_first(name),
        (Kind::Function | Kind::Constant, None) if place.spelling == Spelling::Python => {
            successor.python.clone()
        }
        _ => name.to_owned(),
    };
    in_module(place, module, format!("{}{name}{}", derivative.prefix, derivative.suffix))
}

fn in_module(place: &Place, module: &str, name: String) -> Vec<String> {
    let (before, after) = place.around;
    let steps =
        before.iter().copied().chain(module.split_terminator('.')).chain(after.iter().copied());
    let escape = |step: &str| match place.spelling {
        Spelling::Python if is_python_keyword(step) => format!("{step}_"),
        _ => step.to_owned(),
    };
    steps.map(escape).chain([name]).collect()
}
