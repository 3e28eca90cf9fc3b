//! The naming conventions of Pulumi's generators: from a path as a language spells it to a
//! subject, and from the subject's successor back to that spelling.

use super::subject::{Facet, Subject, SubjectKind, Succession, Successor, fold};
use super::succession::{SubjectFacts, advice};
use super::{Fate, Migration, Spelling, Symbol, SymbolKind};
use crate::api::Ecosystem;
use crate::api::is_python_keyword;
use crate::api::path::{join, lower_first, split, upper_first};

/// One of the names that a generator makes of a subject's name.
#[derive(Clone, Copy)]
struct Derivative {
    kind: SubjectKind,
    prefix: &'static str,
    suffix: &'static str,
    /// The facet that it is the type of; `None` for the subject itself.
    facet: Option<Facet>,
}

const fn itself(kind: SubjectKind, suffix: &'static str) -> Derivative {
    Derivative { kind, prefix: "", suffix, facet: None }
}

const fn type_of(kind: SubjectKind, suffix: &'static str, facet: Facet) -> Derivative {
    Derivative { kind, prefix: "", suffix, facet: Some(facet) }
}

const SCHEMA: &[Derivative] = &[
    itself(SubjectKind::Resource, ""),
    itself(SubjectKind::Function, ""),
    itself(SubjectKind::Enum, ""),
    itself(SubjectKind::Constant, ""),
    type_of(SubjectKind::Type, "", Facet::Input),
    type_of(SubjectKind::Type, "", Facet::Output),
];

const NODE: &[Derivative] = &[
    itself(SubjectKind::Resource, ""),
    itself(SubjectKind::Function, ""),
    itself(SubjectKind::Enum, ""),
    itself(SubjectKind::Constant, ""),
    itself(SubjectKind::Function, "Output"),
    type_of(SubjectKind::Resource, "Args", Facet::Input),
    type_of(SubjectKind::Resource, "State", Facet::State),
    type_of(SubjectKind::Function, "Args", Facet::Input),
    type_of(SubjectKind::Function, "OutputArgs", Facet::Input),
    type_of(SubjectKind::Function, "Result", Facet::Output),
];
const NODE_INPUTS: &[Derivative] = &[
    type_of(SubjectKind::Type, "", Facet::Input),
    type_of(SubjectKind::Type, "Args", Facet::Input),
];
const NODE_OUTPUTS: &[Derivative] = &[type_of(SubjectKind::Type, "", Facet::Output)];

const PYTHON: &[Derivative] = &[
    itself(SubjectKind::Resource, ""),
    itself(SubjectKind::Function, ""),
    itself(SubjectKind::Enum, ""),
    itself(SubjectKind::Constant, ""),
    itself(SubjectKind::Function, "_output"),
    type_of(SubjectKind::Resource, "Args", Facet::Input),
    type_of(SubjectKind::Resource, "InitArgs", Facet::Input),
    Derivative { prefix: "_", ..type_of(SubjectKind::Resource, "State", Facet::State) },
    type_of(SubjectKind::Function, "Result", Facet::Output),
    Derivative { prefix: "Awaitable", ..type_of(SubjectKind::Function, "Result", Facet::Output) },
    type_of(SubjectKind::Type, "Args", Facet::Input),
    type_of(SubjectKind::Type, "ArgsDict", Facet::Input),
    type_of(SubjectKind::Type, "", Facet::Input),
    type_of(SubjectKind::Type, "Dict", Facet::Input),
];
const PYTHON_OUTPUTS: &[Derivative] = &[
    type_of(SubjectKind::Type, "", Facet::Output),
    type_of(SubjectKind::Type, "Result", Facet::Output),
];

/// Where a path points, once the steps that are not modules are set aside.
struct SpelledPath<'a> {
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
            let place =
                SpelledPath { spelling, around: (before, after), module: steps.join("."), name };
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
            Some(sdks) if sdks.old.api.has_file(&Vec::from_iter(join(module, file).split('.'))) => {
                true
            }
            _ if !matches!(subject.kind, SubjectKind::Enum | SubjectKind::Constant) => false,
            Some(sdks) => !sdks.old.api.modules().contains(&join(module, file)),
            None => true,
        }
    }

    /// A Python SDK does not record how other languages spell an enum's members.
    fn knows_only_python(&self) -> bool {
        self.old_package().ecosystem == Some(Ecosystem::Python)
    }

    fn subject_at(&self, place: &SpelledPath, derivative: Derivative) -> Option<Subject> {
        let Derivative { kind, prefix, suffix, facet } = derivative;
        let name = place.name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let path = match (kind, facet) {
            (SubjectKind::Function, Some(_)) if name.starts_with(char::is_lowercase) => {
                return None;
            }
            (SubjectKind::Function, Some(_)) => join(&place.module, &lower_first(name)),
            (SubjectKind::Function | SubjectKind::Constant, None)
                if place.spelling == Spelling::Python =>
            {
                let spelled = join(&place.module, name);
                match &self.sdks {
                    Some(sdks) => sdks.old.by_python_path(kind, &spelled)?,
                    None => self
                        .plans
                        .stages()
                        .find_map(|stage| stage.by_python_path(kind, &spelled))?
                        .to_owned(),
                }
            }
            (SubjectKind::Constant, None)
                if let Some(sdks) = self.sdks.as_ref().filter(|_| self.knows_only_python()) =>
            {
                sdks.old.member_like(&place.module, name)?
            }
            _ => join(&place.module, name),
        };
        Some(Subject::new(kind, path))
            .filter(|subject| kind == SubjectKind::Type || self.knows(subject))
    }

    fn describe(
        &self,
        place: &SpelledPath,
        mut derivative: Derivative,
        subject: Subject,
    ) -> Option<Symbol> {
        let root = |facet| self.root(&subject, facet);
        let (kind, succession) = match (subject.kind, derivative.facet) {
            (SubjectKind::Type, facet) => {
                let (id, succession) = self.nested_type(&subject.path, facet?)?;
                (SymbolKind::Type(id), succession)
            }
            (kind, facet) => {
                let symbol_kind = match (kind, facet) {
                    (_, Some(facet)) => SymbolKind::Type(root(facet)),
                    (SubjectKind::Resource, _) => SymbolKind::Resource {
                        inputs: root(Facet::Input),
                        state: root(Facet::State),
                        outputs: root(Facet::Output),
                    },
                    (SubjectKind::Function, _) => SymbolKind::Function {
                        arguments: root(Facet::Input),
                        result: root(Facet::Output),
                        lifted: !derivative.suffix.is_empty(),
                        gained_arguments: self.gained_arguments(&subject),
                    },
                    (SubjectKind::Enum, _) => SymbolKind::Enum,
                    _ => SymbolKind::Constant,
                };
                (symbol_kind, self.succession(&subject))
            }
        };

        if (place.spelling, subject.kind, derivative.facet)
            == (Spelling::Python, SubjectKind::Resource, Some(Facet::Input))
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

        let succession = match succession {
            Succession::Renamed(Successor { path, .. })
                if subject.kind == SubjectKind::Constant
                    && place.spelling != Spelling::Python
                    && self.knows_only_python() =>
            {
                let (enumeration, member) = split(&path);
                // A member that keeps its name in Python keeps it in each language.
                if member == split(&subject.path).1 {
                    let path = join(enumeration, place.name);
                    Succession::Renamed(Successor::new(subject.kind, &path))
                } else {
                    let advice = format!("Its successor is what Python calls `{path}`.");
                    Succession::Removed { advice, likely: None }
                }
            }
            other => other,
        };
        let kept = || Successor {
            python: place.name.to_owned(),
            ..Successor::new(subject.kind, &subject.path)
        };
        let spelled = match &succession {
            Succession::Inlined(_) | Succession::Removed { .. } => None,
            Succession::Renamed(successor) => Some(spell(place, derivative, successor)),
            Succession::Kept if subject.kind == SubjectKind::Resource => {
                Some(spell(place, derivative, &kept()))
            }
            Succession::Kept => Some(in_module(place, &place.module, place.name.to_owned())),
        };
        let fate = match spelled {
            None => match succession {
                Succession::Inlined(scalar) => Fate::Inlined(scalar),
                _ => Fate::Removed(advice(&subject, &succession)),
            },
            Some(path) if path == in_module(place, &place.module, place.name.to_owned()) => {
                Fate::Kept
            }
            Some(path) => Fate::Renamed(path),
        };
        let SubjectFacts { alias, notes, source, .. } = self.facts(&subject);
        let choices = self.choices_of(&subject.path).cloned().collect();
        Some(Symbol { choices, alias, notes, source, ..Symbol::new(subject.path, kind, fate) })
    }

    /// Python calls a resource's arguments `XInitArgs` where a nested type has taken `XArgs`.
    /// Returns whether the old SDK does so, and whether the new one does.
    pub(super) fn init_args(&self, resource: &Subject) -> (bool, bool) {
        let stated = self.plans.subject(resource, Facet::Input, None);
        let derived = || {
            let sdks = self.sdks.as_ref()?;
            let was = sdks.old.has_type(&resource.path, Facet::Input);
            let succession = self.succession(resource);
            let new = succession.new_path(&resource.path);
            Some((was, new.map_or(was, |path| sdks.new.has_type(path, Facet::Input))))
        };
        stated.init_args.or_else(derived).unwrap_or_default()
    }

    pub(super) fn gained_arguments(&self, function: &Subject) -> bool {
        let derived = || {
            let key = self.caches.records.key(self.root(function, Facet::Input));
            let (old, new) = self.sdks.as_ref()?.both_fields(&key)?;
            Some(old.is_empty() && !new.is_empty())
        };
        let stated = self.plans.subject(function, Facet::Input, None);
        !stated.ignored && (stated.gained_arguments || derived().unwrap_or(false))
    }
}

impl Symbol {
    /// The same nested type, with another successor than its `usual` one.
    /// `written` is its path in the program, below the package.
    pub fn redirected(&self, written: &[&str], usual: &str, other: &str) -> Option<Self> {
        let mut path = match &self.fate {
            Fate::Renamed(path) => path.clone(),
            Fate::Kept => written.iter().map(|&step| step.to_owned()).collect(),
            _ => return None,
        };
        let ((from, name), (to, other_name)) = (split(usual), split(other));
        if from != to {
            let from: Vec<_> = from.split('.').collect();
            let start = path.windows(from.len()).position(|steps| steps == from)?;
            path.splice(start..start + from.len(), to.split_terminator('.').map(str::to_owned));
        }
        if name != other_name {
            // A language adds an ending, such as `Args`. Go's `Type` is for a clash of the old name.
            let class = upper_first(&path.pop()?);
            let ending = class.strip_prefix(name).filter(|it| !it.starts_with("Type"))?;
            path.push(format!("{other_name}{ending}"));
        }
        let fate = if path == written { Fate::Kept } else { Fate::Renamed(path) };
        Some(Self { fate, ..self.clone() })
    }
}

/// The successor's path, in the spelling and form that were looked up.
fn spell(place: &SpelledPath, derivative: Derivative, successor: &Successor) -> Vec<String> {
    let (module, name) = split(&successor.path);
    let name = match (derivative.kind, derivative.facet) {
        (SubjectKind::Function, Some(_)) => upper_first(name),
        (SubjectKind::Function | SubjectKind::Constant, None)
            if place.spelling == Spelling::Python =>
        {
            successor.python.clone()
        }
        _ => name.to_owned(),
    };
    in_module(place, module, format!("{}{name}{}", derivative.prefix, derivative.suffix))
}

fn in_module(place: &SpelledPath, module: &str, name: String) -> Vec<String> {
    let (before, after) = place.around;
    let steps =
        before.iter().copied().chain(module.split_terminator('.')).chain(after.iter().copied());
    let escape = |step: &str| match place.spelling {
        Spelling::Python if is_python_keyword(step) => format!("{step}_"),
        _ => step.to_owned(),
    };
    steps.map(escape).chain([name]).collect()
}
