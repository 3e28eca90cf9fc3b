//! Turns one `[[change]]` into statements. An `Err` is the cause, to which the caller adds the line.

use super::entry::{ChangeKind, Entry, Sides};
use super::notation;
use crate::api::path::{join, split, upper_first};
use crate::api::{Name, Side, Ty};
use crate::plan::derive::singular;
use crate::plan::route::{Layer, Leaf, Route};
use crate::plan::stated::{Change, Statement, Step, Table};
use crate::plan::subject::{Kind, Outcome, Part, Subject, Successor};
use crate::plan::{Advice, PropertyFate, Shift};

type Result<T> = std::result::Result<T, String>;

struct Compiler<'a> {
    entry: &'a Entry,
    subject: Subject,
}

pub fn statements(entry: &Entry, line: usize) -> Result<Vec<Statement>> {
    entry.check_keys()?;
    let named = [
        (Kind::Resource, &entry.resource),
        (Kind::Function, &entry.function),
        (Kind::Type, &entry.r#type),
        (Kind::Enum, &entry.r#enum),
        (Kind::Constant, &entry.constant),
    ];
    let named: Vec<_> =
        named.iter().filter_map(|(kind, path)| Some((*kind, path.as_ref()?))).collect();
    let [(kind, written)] = *named else {
        return Err(
            "a change needs exactly one of `resource`, `function`, `type`, `enum` and `constant`"
                .into(),
        );
    };
    let (path, python) = notation::path(kind, written)?;
    let compiler = Compiler { entry, subject: Subject::new(kind, path) };

    let mut statements = Vec::new();
    for part in compiler.parts()? {
        let mut tables = match &entry.property {
            Some(path) => compiler.along(path, part)?,
            None => vec![(compiler.subject.clone(), compiler.whole_subject()?)],
        };
        tables[0].1.python = Some(python.clone());
        let deprecated = entry.deprecated == Some(true);
        let statement = |(subject, table)| Statement { subject, part, table, line, deprecated };
        statements.extend(tables.into_iter().map(statement));
    }
    Ok(statements)
}

impl Compiler<'_> {
    fn parts(&self) -> Result<Vec<Part>> {
        let (entry, kind) = (self.entry, self.subject.kind);
        let is_about_properties = entry.property.is_some() || entry.kind == ChangeKind::Positions;
        if is_about_properties && matches!(kind, Kind::Enum | Kind::Constant) {
            return Err("an enum or a constant has no properties".into());
        }
        let Some(Sides(parts)) = &entry.side else {
            return Ok(entry.kind.usual_parts(kind).to_vec());
        };
        if !is_about_properties && kind != Kind::Type {
            Err("`side` needs a `property`".into())
        } else if parts.is_empty() || parts.iter().any(|part| !kind.parts().contains(part)) {
            Err("`side` must be \"input\", \"output\" or, for a resource, \"state\"".into())
        } else {
            Ok(parts.clone())
        }
    }

    fn whole_subject(&self) -> Result<Table> {
        let (entry, mut table) = (self.entry, Table::default());
        let advice = entry.advice.clone().unwrap_or_default();
        match (entry.kind, &entry.to) {
            (ChangeKind::Rename, Some(to)) => {
                let (path, python) = notation::path(self.subject.kind, to)?;
                let successor = Successor { path, python, token: entry.new_token.clone() };
                table.outcome = Some(match entry.confirmed {
                    Some(false) => Outcome::Removed { advice, likely: Some(successor) },
                    _ => Outcome::Renamed(successor),
                });
            }
            (ChangeKind::Removed, _) => {
                table.outcome = Some(Outcome::Removed { advice, likely: None })
            }
            (ChangeKind::Positions, _) => {
                let names: Vec<_> =
                    entry.parameters.iter().flatten().map(|p| self.name(p)).collect();
                if entry.stable.is_some_and(|stable| stable > names.len()) {
                    return Err("`stable` is more than the number of `parameters`".into());
                }
                table.positions = Some((names, entry.stable));
            }
            (ChangeKind::ArgsClass, _) => {
                let is_init = |suffix: &Option<String>| match suffix.as_deref() {
                    Some("Args") => Ok(false),
                    Some("InitArgs") => Ok(true),
                    _ => Err("`was` and `now` must be \"Args\" or \"InitArgs\"".to_owned()),
                };
                table.init_args = Some((is_init(&entry.was)?, is_init(&entry.now)?));
            }
            (ChangeKind::GainedArguments, _) => table.gained_arguments = true,
            _ => table.ignored = true,
        }
        Ok(table)
    }

    /// A table for each step of a dotted path, the subject's own first.
    fn along(&self, path: &str, part: Part) -> Result<Vec<(Subject, Table)>> {
        let steps = notation::steps(path)?;
        let (module, owner) = split(self.subject.title());
        let mut usual_type = join(module, &upper_first(owner));
        let (mut holder, mut tables) = (self.subject.clone(), Vec::new());
        for (index, (written, layers)) in steps.iter().enumerate() {
            let name = self.name(written);
            let owner =
                if index == 0 { self.subject.title().to_owned() } else { usual_type.clone() };
            let is_plain = layers.is_empty();
            usual_type +=
                &upper_first(&if is_plain { name.camel.clone() } else { singular(&name.camel) });
            let rest = Subject::new(holder.kind, format!("{}/{}", holder.path, name.camel));
            let step =
                Step { rest: rest.clone(), layers: layers.clone(), usual_type: usual_type.clone() };

            let mut table = Table::default();
            if index + 1 < steps.len() {
                table.properties.push((name, Change { step: Some(step), ..Change::default() }));
            } else if self.entry.kind == ChangeKind::Required {
                table.required.push(name);
            } else if self.entry.kind == ChangeKind::MoveOut
                && index == 0
                && holder.kind != Kind::Type
            {
                return Err("only a nested property, such as `limits.timeout`, can move out".into());
            } else {
                let change = self.change(&owner, &name, step, part)?;
                table.properties.push((name, change));
            }
            tables.push((std::mem::replace(&mut holder, rest), table));
        }
        Ok(tables)
    }

    fn change(&self, owner: &str, name: &Name, mut step: Step, part: Part) -> Result<Change> {
        let entry = self.entry;
        if entry.kind == ChangeKind::Ignore {
            return Ok(Change { ignored: true, ..Change::default() });
        }
        let flip = match entry.kind {
            ChangeKind::SingleToList => Some(Layer::Wrap),
            ChangeKind::ListToSingle => Some(Layer::Unwrap),
            _ => None,
        };
        let mut route = self.route(part)?;
        if flip.is_some() && entry.was.is_some() && route.flip() != flip {
            return Err("`was` and `now` contradict the change's kind".into());
        }
        if entry.kind == ChangeKind::Dissolve {
            step.layers
                .iter_mut()
                .filter(|layer| **layer == Layer::List)
                .for_each(|l| *l = Layer::Unwrap);
        } else if flip.is_none() && route.leaf.changes_value() {
            // `tags{}` means each value of the map.
            route.layers.splice(..0, step.layers.iter().copied());
        }
        let was_required =
            Sides::holds(&entry.was_required, part) || entry.kind == ChangeKind::Optional;
        let required = (was_required, Sides::holds(&entry.now_required, part));
        let default = entry.was_default.clone().zip(entry.now_default.clone());
        Ok(Change {
            ignored: false,
            fate: self.fate(owner, name)?,
            flip,
            layers: Some(route.layers).filter(|layers| !layers.is_empty()),
            step: Some(step).filter(|_| entry.kind == ChangeKind::Dissolve && entry.was.is_none()),
            leaf: Some(route.leaf).filter(|leaf| *leaf != Leaf::Value(Shift::Opaque)),
            required: Some(required).filter(|&required| required != (false, false)),
            default: default.filter(|_| part == Part::Input),
        })
    }

    fn route(&self, part: Part) -> Result<Route> {
        let entry = self.entry;
        let read = |written: &Option<String>| written.as_deref().map(notation::ty).transpose();
        let converts = entry.kind == ChangeKind::Convert;
        let (was, now) = match (read(&entry.was)?, read(&entry.now)?) {
            (Some(was), Some(now)) => (was, now),
            (None, Some(now)) if converts => (any_within(&now), now),
            (None, None) => (Ty::Unknown, Ty::Unknown),
            _ => return Err("`was` and `now` go together".into()),
        };
        let mut route =
            Route::between(&was, &now, if converts { Side::Input } else { part.side() }, None);
        match (entry.kind, &route.leaf) {
            (ChangeKind::Convert, Leaf::Value(Shift::Convert { .. }))
            | (ChangeKind::Retype, Leaf::Value(Shift::Retype { .. })) => {}
            (ChangeKind::Convert, _) => {
                return Err("only a string and a number or boolean convert to each other".into());
            }
            (ChangeKind::Retype, _) => route = Route::retype(&was, &now),
            _ => {}
        }
        if let Some(values) = &entry.values {
            route.leaf = Leaf::Value(Shift::Narrow(values.clone()));
        }
        Ok(route)
    }

    fn fate(&self, owner: &str, name: &Name) -> Result<Option<PropertyFate>> {
        let entry = self.entry;
        let text = entry.advice.clone().unwrap_or_default();
        let to = entry.to.as_deref().map(notation::steps).transpose()?.unwrap_or_default();
        let to: Vec<_> = to.iter().map(|(step, _)| self.name(step)).collect();
        Ok(Some(match (entry.kind, &*to) {
            (ChangeKind::Removed, _) => PropertyFate::Removed(Advice { text, suggestion: None }),
            (ChangeKind::Dissolve, _) => {
                let pair = |written: &String| {
                    let (old, new) = written.split_once("->").unwrap_or((written, written));
                    (self.name(old.trim()), self.name(new.trim()))
                };
                PropertyFate::Dissolved(entry.members.iter().flatten().map(pair).collect())
            }
            (ChangeKind::MoveInto, [parent, name]) => {
                PropertyFate::MovedInto { parent: parent.clone(), name: name.clone() }
            }
            (ChangeKind::MoveInto, _) => {
                return Err("`to` must be an object and a name, such as `limits.timeout`".into());
            }
            (_, [_, _, ..]) => {
                return Err("`to` must be one name; to nest a property, use \"move-into\"".into());
            }
            (ChangeKind::MoveOut, _) => PropertyFate::MovedOut(to.first().unwrap_or(name).clone()),
            (_, [new]) if entry.confirmed == Some(false) => {
                let old = format!("{owner}.{}", name.camel);
                PropertyFate::Removed(Advice::suggesting(text, &old, &notation::write_name(new)))
            }
            (_, [new]) if new == name => PropertyFate::Kept,
            (_, [new]) => PropertyFate::Renamed(new.clone()),
            (_, []) => return Ok(None),
        }))
    }

    /// Types such as `OS::Neutron::Port` are not Pulumi's, and their names have one spelling.
    fn name(&self, written: &str) -> Name {
        match self.subject.path.contains("::") {
            true => notation::literal_name(written),
            false => notation::name(written),
        }
    }
}

/// The same lists and maps, holding anything.
fn any_within(ty: &Ty) -> Ty {
    match ty {
        Ty::List(inner) => Ty::List(any_within(inner).into()),
        Ty::Map(inner) => Ty::Map(any_within(inner).into()),
        _ => Ty::Any,
    }
}
