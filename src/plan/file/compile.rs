//! Turns one `[[change]]` into claims. An `Err` is the cause, to which the caller adds the line.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::entry::{ChangeTable, Several};
use super::notation;
use crate::api::path::{join, split, upper_first};
use crate::api::{Name, Ty};
use crate::plan::derive::singular;
use crate::plan::stated::{Claim, ClaimTopic, StatedProperty, StatedSubject, Validity};
use crate::plan::subject::{Facet, Subject, SubjectKind, Succession, Successor};
use crate::plan::{Advice, Basis, Change, Condition, Step};

type Result<T> = std::result::Result<T, String>;

struct TableReader<'a> {
    table: &'a ChangeTable,
    source: Option<&'a str>,
    subject: Subject,
}

/// For each subject and property, a claim for each step of the property's path.
pub fn claims(mut table: ChangeTable, source: Option<&str>) -> Result<Vec<Vec<Claim>>> {
    use SubjectKind::{Constant, Enum, Function, Resource, Type};
    let named = [Resource, Function, Type, Enum, Constant]
        .map(|kind| Some((kind, table.subjects(kind).clone()?)));
    let mut named = named.into_iter().flatten();
    let (Some((kind, Several(subjects))), None) = (named.next(), named.next()) else {
        return Err(
            "a change needs exactly one of `resource`, `function`, `type`, `enum` and `constant`"
                .into(),
        );
    };
    let facets = facets(&table, kind)?;
    let ChangeTable { since, until, old_since, .. } = table;
    let validity = Validity { since, until, old_since, deprecated: table.deprecated == Some(true) };

    let mut all = Vec::new();
    for written in &subjects {
        let (path, python) = notation::path(kind, written)?;
        let reader = TableReader { table: &table, source, subject: Subject::new(kind, path) };
        let each = match &table.property {
            Some(Several(paths)) => {
                paths.iter().map(|path| reader.along(path)).collect::<Result<_>>()?
            }
            None => {
                vec![vec![(reader.subject.clone(), ClaimTopic::Subject(reader.whole_subject()?))]]
            }
        };
        for topics in each {
            let mut python = Some(python.clone());
            let claim = |(subject, topic)| Claim {
                subject,
                python: python.take(),
                facets: facets.clone(),
                topic,
                validity,
            };
            all.push(topics.into_iter().map(claim).collect());
        }
    }
    Ok(all)
}

/// The successor that a change is only for, and the conditions if it is the one that offers it.
pub fn choice(table: &ChangeTable) -> Result<(Option<String>, Vec<Condition>)> {
    let (Some(to), Some(when)) = (&table.to, &table.when) else {
        return Ok((table.becomes.clone(), Vec::new()));
    };
    let when = Vec::deserialize(when).map_err(|cause| format!("in `when`: {cause}"))?;
    if when.is_empty() || table.becomes.is_some() || table.confirmed == Some(false) {
        return Err(
            "a `to` with `when` needs a condition, and takes no `becomes` or `confirmed = false`"
                .into(),
        );
    }
    // Switched off, it leaves the resource to the other changes.
    let is_ignored = table.ignore == Some(true);
    Ok((Some(to.clone()), if is_ignored { Vec::new() } else { when }))
}

fn facets(table: &ChangeTable, kind: SubjectKind) -> Result<Vec<Facet>> {
    let is_about_properties = table.property.is_some() || table.parameters.is_some();
    if is_about_properties && matches!(kind, SubjectKind::Enum | SubjectKind::Constant) {
        return Err("an enum or a constant has no properties".into());
    }
    let Some(Several(facets)) = &table.side else { return Ok(table.usual_facets(kind).to_vec()) };
    if !is_about_properties && kind != SubjectKind::Type {
        Err("`side` needs a `property`".into())
    } else if facets.is_empty() || facets.iter().any(|facet| !kind.facets().contains(facet)) {
        Err("`side` must be \"input\", \"output\" or, for a resource, \"state\"".into())
    } else {
        Ok(facets.clone())
    }
}

impl TableReader<'_> {
    fn whole_subject(&self) -> Result<StatedSubject> {
        let table = self.table;
        if table.ignore == Some(true) {
            return Ok(StatedSubject { ignored: true, ..StatedSubject::default() });
        }
        let mut succession = table.type_is.map(Succession::Inlined);
        if let Some(advice) = table.report.clone() {
            succession = Some(Succession::Removed { advice, likely: None });
        }
        if let Some(to) = &table.to {
            let (path, python) = notation::path(self.subject.kind, to)?;
            let successor = Successor { path, python, token: table.token.clone() };
            let advice = table.advice.clone().unwrap_or_default();
            succession = Some(match table.confirmed {
                Some(false) => Succession::Removed { advice, likely: Some(successor) },
                _ => Succession::Renamed(successor),
            });
        }
        let alias = match &table.alias {
            None | Some(Json::Bool(false)) => None,
            Some(Json::Bool(true)) => Some(String::new()),
            Some(Json::String(token)) => Some(token.clone()),
            Some(_) => return Err("`alias` must be true, or the old type token".into()),
        };
        let parameters =
            table.parameters.as_ref().map(|all| all.split_whitespace().map(|name| self.name(name)));
        let positions = parameters.map(|names| (Vec::from_iter(names), table.stable));
        if positions.as_ref().is_some_and(|(names, stable)| *stable > Some(names.len())) {
            return Err("`stable` is more than the number of `parameters`".into());
        }
        let is_init = |suffix: &str| match suffix {
            "Args" | "InitArgs" => Ok(suffix == "InitArgs"),
            _ => Err("a class of arguments ends in \"Args\" or \"InitArgs\"".to_owned()),
        };
        let init_args = table
            .args_class
            .as_ref()
            .map(|[was, now]| Ok::<_, String>((is_init(was)?, is_init(now)?)));
        Ok(StatedSubject {
            ignored: false,
            succession,
            alias,
            source: self.source.map(str::to_owned),
            notes: table.note.clone().map(|notes| notes.0).unwrap_or_default(),
            state_since: table.state_since,
            empty_state_since: table.empty_state_since,
            gained_arguments: table.gained_arguments == Some(true),
            init_args: init_args.transpose()?,
            positions,
        })
    }

    /// A topic for each step of a dotted path, the subject's own first.
    fn along(&self, path: &str) -> Result<Vec<(Subject, ClaimTopic)>> {
        let steps = notation::steps(path)?;
        let (module, owner) = split(self.subject.title());
        let (mut owner, mut usual_path) = (join(module, owner), join(module, &upper_first(owner)));
        let (mut holder, mut topics) = (self.subject.clone(), Vec::new());
        for (index, (written, marked)) in steps.iter().enumerate() {
            let name = self.name(written);
            let is_plain = *marked == Ty::Unknown;
            usual_path +=
                &upper_first(&if is_plain { name.camel.clone() } else { singular(&name.camel) });
            let usual = marked.map_leaves(&|_| Ty::Object(usual_path.clone()));
            let rest = holder.inside(&name);
            let mut property = StatedProperty { name, ..StatedProperty::default() };
            if index + 1 < steps.len() {
                property.usual = Some(usual);
            } else {
                self.read_property(&mut property, &owner, marked)?;
                if property.reach() > index && holder.kind != SubjectKind::Type {
                    return Err(
                        "only a nested property, such as `limits.timeout`, can move out".into()
                    );
                }
                if property
                    .changes
                    .iter()
                    .flatten()
                    .any(|change| change.steps.contains(&Step::Dissolve))
                {
                    property.usual = Some(usual);
                }
            }
            topics.push((std::mem::replace(&mut holder, rest), ClaimTopic::Property(property)));
            owner.clone_from(&usual_path);
        }
        Ok(topics)
    }

    /// `marked` has the lists and maps that the path shows after the property's name.
    fn read_property(&self, property: &mut StatedProperty, owner: &str, marked: &Ty) -> Result<()> {
        let table = self.table;
        if table.ignore == Some(true) {
            property.ignored = true;
            return Ok(());
        }
        let ty =
            |written: &Option<String>| written.as_deref().map_or(Ok(Ty::Unknown), notation::ty);
        let sides =
            |written: &Option<Several<Facet>>| written.clone().map(|all| all.0).unwrap_or_default();
        (property.old, property.new) = (ty(&table.was)?, ty(&table.now)?);
        (property.was_required, property.now_required) =
            (sides(&table.was_required), sides(&table.now_required));
        (property.amends, property.is_unsided) =
            (table.amends, table.side.is_none() && !table.amends);
        (property.remains, property.replaces) = (table.remains, table.replaces == Some(true));
        property.is_still_an_output = table.still_an_output == Some(true);
        property.newly_required = table.required == Some(true);
        let Some(steps) = &table.steps else { return Ok(()) };
        if property.newly_required {
            property.now_required = vec![Facet::Input];
        }

        let basis = self.source.map_or(Basis::User, |source| Basis::Reviewed(source.to_owned()));
        let mut change =
            Change { new: property.new.clone(), ..Change::new(self.read("steps", steps)?, basis) };
        change.when = table.when.as_ref().map_or(Ok(Vec::new()), |when| self.read("when", when))?;
        check_order(&change)?;
        let (unset, value, place) = change.phases();
        let (mut value, mut place) = (value.to_vec(), place.cloned());
        // `tags{}` means each value of the map, unless the steps take the whole.
        let takes_whole = |step: &Step| {
            matches!(
                step,
                Step::Wrap | Step::Unwrap | Step::FanOut(_) | Step::Index { .. } | Step::Keys
            ) || matches!(step, Step::Each(_)) && !table.amends
        };
        if *marked != Ty::Unknown && !value.is_empty() && !value.iter().any(takes_whole) {
            let mut layers = marked;
            while let Ty::List(inner) | Ty::Map(inner) = layers {
                (value, layers) = (vec![Step::Each(value)], inner);
            }
            if property.old == Ty::Unknown {
                property.old = marked.clone();
            }
        }
        if table.confirmed == Some(false) {
            let Some(Step::Move(to)) = place else {
                return Err("`confirmed = false` needs a `move`".into());
            };
            let (text, old) = (
                table.advice.clone().unwrap_or_default(),
                format!("{owner}.{}", property.name.camel),
            );
            place = Some(Step::Report(Advice::suggesting(text, &old, &String::from(to))));
        }
        change.steps = [unset, &value, place.as_slice()].concat();
        let says_nothing = change.steps.is_empty() && change.when.is_empty();
        property.changes = Some(if says_nothing { Vec::new() } else { vec![change] });
        Ok(())
    }

    fn read<T: DeserializeOwned>(&self, key: &str, written: &Json) -> Result<T> {
        let mut written = written.clone();
        if self.is_literal() {
            spell_literally(&mut written);
        }
        serde_json::from_value(written).map_err(|cause| format!("in `{key}`: {cause}"))
    }

    /// Types such as `OS::Neutron::Port` are not Pulumi's, and their names have one spelling.
    fn is_literal(&self) -> bool {
        self.subject.path.contains("::")
    }

    fn name(&self, written: &str) -> Name {
        if self.is_literal() && !written.contains('/') {
            notation::literal_name(written)
        } else {
            notation::name(written)
        }
    }
}

fn check_order(change: &Change) -> Result<()> {
    fn is_misplaced(step: &Step) -> bool {
        step.is_about_unset()
            || step.is_placing()
            || matches!(step, Step::Each(steps) if steps.iter().any(is_misplaced))
    }
    if change.phases().1.iter().any(is_misplaced) {
        return Err("`default` and `note-if-unset` come first in `steps`, and one `move`, `drop`, `dissolve` or `report` last".into());
    }
    Ok(())
}

/// Gives each name in steps or conditions the same two spellings: `a_b` becomes `a_b/a_b`.
fn spell_literally(written: &mut Json) {
    let both = |step: &str| {
        let name = step.trim_end_matches("[]");
        if name.contains('/') { step.to_owned() } else { format!("{name}/{step}") }
    };
    for item in written.as_array_mut().into_iter().flatten() {
        for pointer in ["/move", "/set", "/unset", "/is/property", "/index/key", "/index/value"] {
            if let Some(Json::String(path)) = item.pointer_mut(pointer) {
                let below = path.trim_start_matches("../");
                let steps: Vec<_> = below.split('.').map(both).collect();
                *path = path[..path.len() - below.len()].to_owned() + &steps.join(".");
            }
        }
    }
}
