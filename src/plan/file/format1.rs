//! Converts a change of format 1, which has a `kind` in place of steps, to format 2.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::entry::{ChangeTable, Several};
use super::notation::{self, write_type};
use crate::api::{Side, Ty};
use crate::plan::compare::{TypeComparer, retype};
use crate::plan::derive::default_sentence;
use crate::plan::subject::Facet;
use crate::plan::{Shift, Step};

type Result<T> = std::result::Result<T, String>;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct KindedChange {
    kind: ChangeKind,
    resource: Option<String>,
    function: Option<String>,
    r#type: Option<String>,
    r#enum: Option<String>,
    constant: Option<String>,
    property: Option<String>,
    side: Option<Several<Facet>>,
    to: Option<String>,
    confirmed: Option<bool>,
    new_token: Option<String>,
    members: Option<Vec<String>>,
    was: Option<String>,
    now: Option<String>,
    values: Option<Vec<String>>,
    was_required: Option<Several<Facet>>,
    now_required: Option<Several<Facet>>,
    was_default: Option<String>,
    now_default: Option<String>,
    parameters: Option<Vec<String>>,
    stable: Option<usize>,
    advice: Option<String>,
    deprecated: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum ChangeKind {
    SingleToList,
    ListToSingle,
    Convert,
    Narrow,
    Retype,
    Rename,
    MoveInto,
    MoveOut,
    Dissolve,
    Removed,
    Required,
    Optional,
    Default,
    Nested,
    Positions,
    GainedArguments,
    ArgsClass,
    Ignore,
}

/// What any change to a property may say besides.
const DETAILS: &str =
    "property side was now values was_required now_required was_default now_default";

impl KindedChange {
    /// A dissolved object gives one more for each of its members.
    pub fn convert(&self) -> Result<Vec<ChangeTable>> {
        self.check_keys()?;
        let one = |written: &Option<String>| Several::one(written.clone()?);
        let mut table = ChangeTable {
            resource: one(&self.resource),
            function: one(&self.function),
            r#type: one(&self.r#type),
            r#enum: one(&self.r#enum),
            constant: one(&self.constant),
            property: one(&self.property),
            side: self.side.clone(),
            deprecated: self.deprecated,
            amends: true,
            ..ChangeTable::default()
        };
        match (self.kind, &self.property) {
            (ChangeKind::Ignore, _) => table.ignore = Some(true),
            (ChangeKind::Required, _) => table.required = Some(true),
            (_, Some(path)) => return self.of_property(path, table),
            (ChangeKind::Rename, None) => {
                (table.to, table.token) = (self.to.clone(), self.new_token.clone());
                (table.confirmed, table.advice) =
                    (self.confirmed.or(Some(true)), self.advice.clone());
            }
            (ChangeKind::Positions, None) => {
                table.parameters = self.parameters.as_ref().map(|names| names.join(" "));
                table.stable = self.stable;
            }
            (ChangeKind::ArgsClass, None) => {
                table.args_class = self.was.clone().zip(self.now.clone()).map(Into::into);
            }
            (ChangeKind::GainedArguments, None) => table.gained_arguments = Some(true),
            (_, None) => table.report = Some(self.advice.clone().unwrap_or_default()),
        }
        Ok(vec![table])
    }

    fn of_property(&self, path: &str, mut table: ChangeTable) -> Result<Vec<ChangeTable>> {
        let (name, marked) = notation::steps(path)?.pop().expect("a path has a step");
        let member = |written: &String| {
            let (old, new) = written.split_once("->").unwrap_or((written, written));
            let steps = Some(json!([{"move": format!("../{}", new.trim())}]));
            ChangeTable {
                property: Several::one(format!("{path}.{}", old.trim())),
                steps,
                ..table.clone()
            }
        };
        let members: Vec<_> = self.members.iter().flatten().map(member).collect();

        let (was, now) = self.types()?;
        let value = self.value_steps(&was, &now)?;
        // In `tags{}`, the types are those of the map's values.
        let is_of_items =
            !value.is_empty() && !value.iter().any(|s| matches!(s, Step::Wrap | Step::Unwrap));
        let written = |ty: &Ty| {
            let ty = if is_of_items { marked.map_leaves(&|_| ty.clone()) } else { ty.clone() };
            Some(write_type(&ty)).filter(|_| was != Ty::Unknown)
        };
        (table.was, table.now) = (written(&was), written(&now));
        (table.was_required, table.now_required) =
            (self.was_required.clone(), self.now_required.clone());
        if self.kind == ChangeKind::Optional {
            table.was_required = Some(Several(Facet::ALL.into()));
            table.side = table.side.or(Several::one(Facet::Output));
        }

        let default = self.was_default.as_ref().zip(self.now_default.as_ref());
        let note = default.map(|(was, now)| Step::NoteIfUnset(default_sentence(was, now)));
        if self.kind == ChangeKind::Default {
            table.side = table.side.or(Several::one(Facet::Input));
        }
        let mut steps: Vec<_> = note.iter().chain(&value).map(|step| json!(step)).collect();
        steps.extend(self.placing_step(name)?);
        table.steps = Some(Json::Array(steps)).filter(|steps| *steps != json!([]));
        if self.confirmed == Some(false) {
            (table.confirmed, table.advice) = (Some(false), self.advice.clone());
        }
        Ok([vec![table], members].concat())
    }

    fn types(&self) -> Result<(Ty, Ty)> {
        // What format 1 calls unknown is a single value, which can flip.
        let read = |written: &String| {
            let single = |leaf: &Ty| {
                if *leaf == Ty::Unknown { Ty::Enum(String::new()) } else { leaf.clone() }
            };
            notation::ty(written)
                .map(|ty| if written.contains("unknown") { ty.map_leaves(&single) } else { ty })
        };
        match (self.was.as_ref().map(read).transpose()?, self.now.as_ref().map(read).transpose()?) {
            (Some(was), Some(now)) => Ok((was, now)),
            (None, Some(now)) if self.kind == ChangeKind::Convert => {
                Ok((now.map_leaves(&|_| Ty::Any), now))
            }
            (None, None) => Ok((Ty::Unknown, Ty::Unknown)),
            _ => Err("`was` and `now` go together".into()),
        }
    }

    fn value_steps(&self, was: &Ty, now: &Ty) -> Result<Vec<Step>> {
        let is_output = self.side.as_ref().is_some_and(|sides| sides.0 == [Facet::Output]);
        let side =
            if is_output && self.kind != ChangeKind::Convert { Side::Output } else { Side::Input };
        let mut shift = TypeComparer { side, sdks: None }.between(was, now);
        match (self.kind, &shift, shift.innermost()) {
            (ChangeKind::SingleToList, Shift::Wrap(_), _)
            | (ChangeKind::ListToSingle, Shift::Unwrap(_), _)
            | (ChangeKind::Convert, _, Shift::Convert { .. })
            | (ChangeKind::Retype, _, Shift::Retype { .. }) => {}
            (ChangeKind::SingleToList | ChangeKind::ListToSingle, ..) if self.was.is_some() => {
                return Err("`was` and `now` contradict the change's kind".into());
            }
            (ChangeKind::SingleToList, ..) => shift = Shift::Wrap(shift.into()),
            (ChangeKind::ListToSingle, ..) => shift = Shift::Unwrap(shift.into()),
            (ChangeKind::Convert, ..) => {
                return Err("only a string and a number or boolean convert to each other".into());
            }
            (ChangeKind::Retype, ..) => shift = retype(was, now),
            _ => {}
        }
        if let Some(values) = &self.values {
            shift = shift.with_innermost(Shift::Narrow(values.clone()));
        }
        Ok(shift.steps())
    }

    fn placing_step(&self, own_name: &str) -> Result<Option<Json>> {
        let to = self.to.as_deref().map(notation::steps).transpose()?.unwrap_or_default();
        let to: Vec<_> = to.into_iter().map(|(name, _)| name).collect();
        Ok(Some(match (self.kind, &*to) {
            (ChangeKind::Removed, _) => json!({"report": self.advice.clone().unwrap_or_default()}),
            (ChangeKind::Dissolve, _) => json!("dissolve"),
            (ChangeKind::MoveInto, [_, _]) => json!({"move": to.join(".")}),
            (ChangeKind::MoveInto, _) => {
                return Err("`to` must be an object and a name, such as `limits.timeout`".into());
            }
            (_, [_, _, ..]) => {
                return Err("`to` must be one name; to nest a property, use \"move-into\"".into());
            }
            (ChangeKind::MoveOut, _) => {
                json!({"move": format!("../{}", to.first().unwrap_or(&own_name))})
            }
            (_, [new]) => json!({"move": new}),
            (_, []) => return Ok(None),
        }))
    }

    /// The keys that this kind needs and those that it may have, besides its subject.
    fn keys(&self) -> (&'static str, [&'static str; 2]) {
        use ChangeKind as Kind;
        let on_property = self.property.is_some();
        match self.kind {
            Kind::Rename if !on_property => ("to", ["confirmed new_token advice side", ""]),
            Kind::Removed if !on_property => ("", ["advice side", ""]),
            Kind::Ignore if !on_property => ("", ["to confirmed new_token advice side", ""]),
            Kind::SingleToList | Kind::ListToSingle => ("property", [DETAILS, "to"]),
            Kind::Convert => ("property now", [DETAILS, ""]),
            Kind::Narrow => ("property values", [DETAILS, ""]),
            Kind::Retype | Kind::Nested => ("property was now", [DETAILS, ""]),
            Kind::Rename => ("to", [DETAILS, "confirmed advice"]),
            Kind::MoveInto => ("property to", [DETAILS, ""]),
            Kind::MoveOut => ("property", [DETAILS, "to"]),
            Kind::Dissolve => ("property members", [DETAILS, ""]),
            Kind::Removed => ("", [DETAILS, "advice"]),
            Kind::Required => ("property", ["side", ""]),
            Kind::Optional => ("property", [DETAILS, ""]),
            Kind::Default => ("property was_default now_default", [DETAILS, ""]),
            Kind::Positions => ("parameters", ["side stable", ""]),
            Kind::GainedArguments => ("function", ["", ""]),
            Kind::ArgsClass => ("resource was now", ["", ""]),
            Kind::Ignore => ("", [DETAILS, "to confirmed members advice"]),
        }
    }

    /// Refuses a key that means nothing for this kind, since it would be ignored in silence.
    fn check_keys(&self) -> Result<()> {
        let given = toml::Table::try_from(self).map_err(|error| error.to_string())?;
        let (needed, optional) = self.keys();
        let kind = &given["kind"];
        if let Some(key) = needed.split_whitespace().find(|&key| !given.contains_key(key)) {
            return Err(format!("a change of kind {kind} needs `{key}`"));
        }
        let always = "kind resource function type enum constant deprecated";
        let allowed = [always, needed, optional[0], optional[1]];
        let is_allowed = |key: &str| allowed.iter().any(|keys| keys.split(' ').any(|k| k == key));
        match given.keys().find(|key| !is_allowed(key)) {
            Some(key) => Err(format!("`{key}` does not go with this change of kind {kind}")),
            None => Ok(()),
        }
    }
}
