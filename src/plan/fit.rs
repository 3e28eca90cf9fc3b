//! Holds a stated change against the two SDKs, by applying it to sample values of the old type.

use serde_json::{Map, Value as Json, json};

use super::derive::{Sdk, Sdks};
use super::file::notation::{self, write_type};
use super::record::own_id;
use super::subject::{Facet, Subject, SubjectKind, names};
use super::template::{holes, pieces};
use super::{Change, Shift, Step, apply_all, number};
use crate::api::{Field, Name, Scalar, Ty};

/// Stands for any string, so it also passes as any value of an enum.
const SAMPLE: &str = "sample";
/// Below this depth, a sample has only the members that are required.
const FULL_DEPTH: usize = 3;
const MAX_DEPTH: usize = 12;

#[derive(Clone, Copy)]
pub struct Fitting<'a> {
    pub sdks: &'a Sdks,
    pub facet: Facet,
}

impl Fitting<'_> {
    /// `Err` is why the change cannot be right. `old` is unknown for an input that is new.
    pub fn check(
        self,
        owner: &Subject,
        old: &Ty,
        change: &Change,
        has_value_steps: bool,
    ) -> Result<(), String> {
        let (unset, value, place) = change.phases();
        for step in value {
            self.check_references(owner, step)?;
        }
        let is_retyped = matches!(change.shift.innermost(), Shift::Retype { .. });
        if is_retyped && !has_value_steps && matches!(place, Some(Step::Move(_))) {
            return Err(format!(
                "nothing leads from {} to {}",
                write_type(old),
                write_type(&change.new)
            ));
        }
        let is_beyond_data = |step: &Step| {
            matches!(step, Step::Refer { .. } | Step::LookUp { .. } | Step::FromOutputs(_))
        };
        if is_retyped || value.iter().any(is_beyond_data) {
            return Ok(());
        }

        // A nested record answers for the members, unless the steps own the whole value.
        let is_whole = change.shift.nested_record().is_none();
        let mut samples = Vec::new();
        if has_value_steps && *old != Ty::Unknown {
            samples = self.samples(old, value);
        }
        for step in unset {
            if let Step::Default(default) = step {
                samples.push(default.clone());
            }
        }
        for sample in samples {
            self.conforms(&self.sdks.old, &sample, old, false)
                .map_err(|cause| format!("in the old SDK, {cause}"))?;
            check_holes(value, &sample)?;
            let result = apply_all(value, sample.clone());
            let result = result.map_err(|cause| {
                format!("its steps fail on {sample} ({})", cause.trim_end_matches('.'))
            })?;
            self.conforms(&self.sdks.new, &result, &change.new, is_whole)
                .map_err(|cause| format!("in the new SDK, {cause}"))?;
        }
        Ok(())
    }

    fn check_references(self, owner: &Subject, step: &Step) -> Result<(), String> {
        let fields = |sdk: &Sdk, subject: &Subject, facet| {
            let mut fields =
                sdk.fields(subject, facet).ok_or(format!("there is no {}", subject.path))?;
            fields.extend(own_id(subject.kind, facet));
            Ok::<_, String>(fields)
        };
        let find = |fields: &[Field], subject: &Subject, name: &Name| {
            let found = fields.iter().find(|field| names(name, &field.name));
            found.cloned().ok_or(format!("{} has no `{}`", subject.path, name.camel))
        };
        let reads_outputs = |template: &Json| {
            let outputs = fields(&self.sdks.old, owner, Facet::Output)?;
            for hole in holes(template) {
                find(&outputs, owner, &notation::name(hole.first().unwrap_or(&"$")))?;
            }
            Ok(())
        };
        match step {
            Step::Each(steps) => {
                steps.iter().try_for_each(|step| self.check_references(owner, step))
            }
            Step::Refer { resources, was, now } => {
                // A resource that these versions lack is in no program.
                let all: Vec<_> = resources
                    .iter()
                    .filter_map(|path| Some(Subject::new(self.sdks.old.kind(path)?, path)))
                    .collect();
                if all.is_empty() {
                    return Err(format!("the old SDK has no {}", resources.join(" or ")));
                }
                for resource in all {
                    find(&fields(&self.sdks.old, &resource, Facet::Output)?, &resource, was)?;
                    if let Ok(outputs) = fields(&self.sdks.new, &resource, Facet::Output) {
                        find(&outputs, &resource, now)?;
                    }
                }
                Ok(())
            }
            Step::LookUp { function, arguments, result, .. } => {
                let function = Subject::new(
                    SubjectKind::Function,
                    notation::path(SubjectKind::Function, function)?.0,
                );
                find(&fields(&self.sdks.new, &function, Facet::Output)?, &function, result)?;
                let parameters = fields(&self.sdks.new, &function, Facet::Input)?;
                self.conforms_as_members(
                    &self.sdks.new,
                    &function.path,
                    &holes_as_null(arguments),
                    &parameters,
                )?;
                reads_outputs(&Json::Object(arguments.clone()))
            }
            Step::FromOutputs(text) => reads_outputs(&json!(pieces(text))),
            _ => Ok(()),
        }
    }

    /// Old values that between them take each way through the steps.
    pub fn samples(self, ty: &Ty, steps: &[Step]) -> Vec<Json> {
        let Some((step, rest)) = steps.split_first() else { return vec![self.sample(ty, 0)] };
        match (step, ty) {
            (Step::Map(table), _) => table.iter().map(|(old, _)| old.clone()).collect(),
            (Step::Omit(values), _) => [self.samples(ty, rest), values.clone()].concat(),
            (Step::Restrict(values), _) => {
                values.iter().take(1).map(|value| json!(value)).collect()
            }
            (Step::Seconds, _) => vec![json!("1m30s")],
            (Step::Split(separator), _) => vec![json!([SAMPLE, SAMPLE].join(separator))],
            (Step::Scale(factor), Ty::Scalar(Scalar::Integer | Scalar::Number)) => {
                vec![number(
                    2.0 * factor.as_f64().map_or(1.0, |factor| (1.0 / factor).round().max(1.0)),
                )]
            }
            (Step::Convert(Scalar::Boolean), Ty::Scalar(Scalar::String) | Ty::Any) => {
                vec![json!("true")]
            }
            (Step::Convert(_), Ty::Scalar(Scalar::String) | Ty::Any) => vec![json!("7")],
            (Step::Unwrap, Ty::List(element)) => {
                self.samples(element, rest).into_iter().map(|s| json!([s])).collect()
            }
            (Step::Each(inner), Ty::List(element)) => {
                self.samples(element, inner).into_iter().map(|s| json!([s])).collect()
            }
            (Step::Each(inner), Ty::Map(element)) => {
                self.samples(element, inner).into_iter().map(|s| json!({SAMPLE: s})).collect()
            }
            (Step::FanOut(templates), Ty::List(element)) => {
                let whole = self.sample(element, 0);
                let held = |name: &String| whole.get(name).cloned().unwrap_or(json!(SAMPLE));
                templates.keys().map(|name| json!([{name: held(name)}])).collect()
            }
            (Step::Default(_) | Step::NoteIfUnset(_), _) => self.samples(ty, rest),
            _ => vec![self.sample(ty, 0)],
        }
    }

    /// A value of an old type. From `FULL_DEPTH` on, its objects have only what they require.
    fn sample(self, ty: &Ty, depth: usize) -> Json {
        match ty {
            Ty::Scalar(Scalar::Integer | Scalar::Number) => json!(7),
            Ty::Scalar(Scalar::Boolean) => json!(true),
            Ty::List(element) => json!([self.sample(element, depth)]),
            Ty::Map(element) => json!({SAMPLE: self.sample(element, depth)}),
            Ty::Union(members) => self.sample(&members[0], depth),
            Ty::Object(_) => {
                let mut members = self.sdks.old.members(ty, self.facet);
                members.retain(|member| depth < FULL_DEPTH || member.required && depth < MAX_DEPTH);
                let entry = |member: Field| (member.name.camel, self.sample(&member.ty, depth + 1));
                Json::Object(members.into_iter().map(entry).collect())
            }
            Ty::Scalar(Scalar::String) | Ty::Enum(_) | Ty::Any | Ty::Unknown => json!(SAMPLE),
        }
    }

    /// The least value of an old type.
    pub fn least(self, ty: &Ty) -> Json {
        self.sample(ty, FULL_DEPTH)
    }

    /// With `is_whole`, also the members of objects are held to their types.
    fn conforms(self, sdk: &Sdk, value: &Json, ty: &Ty, is_whole: bool) -> Result<(), String> {
        let fits = match (ty, value) {
            (_, Json::Null) | (Ty::Any | Ty::Unknown, _) => true,
            (Ty::Scalar(Scalar::String), Json::String(_))
            | (Ty::Scalar(Scalar::Number), Json::Number(_))
            | (Ty::Scalar(Scalar::Boolean), Json::Bool(_)) => true,
            (Ty::Scalar(Scalar::Integer), Json::Number(amount)) => !amount.is_f64(),
            (Ty::Enum(_), Json::String(_) | Json::Number(_)) => {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                text == SAMPLE || sdk.enum_values(ty).is_none_or(|values| values.contains(&text))
            }
            (Ty::List(element), Json::Array(items)) => {
                return items
                    .iter()
                    .try_for_each(|item| self.conforms(sdk, item, element, is_whole));
            }
            (Ty::Map(element), Json::Object(entries)) => {
                return entries
                    .values()
                    .try_for_each(|held| self.conforms(sdk, held, element, is_whole));
            }
            (Ty::Object(path), Json::Object(entries)) if is_whole => {
                return self.conforms_as_members(sdk, path, entries, &sdk.members(ty, self.facet));
            }
            (Ty::Object(_), Json::Object(_)) => true,
            (Ty::Union(members), _) => {
                members.iter().any(|m| self.conforms(sdk, value, m, is_whole).is_ok())
            }
            _ => false,
        };
        if fits {
            Ok(())
        } else {
            Err(format!("{:.80} is not of the type {}", value.to_string(), write_type(ty)))
        }
    }

    fn conforms_as_members(
        self,
        sdk: &Sdk,
        owner: &str,
        entries: &Map<String, Json>,
        members: &[Field],
    ) -> Result<(), String> {
        for (name, held) in entries {
            let member = members.iter().find(|member| member.name.camel == *name);
            self.conforms(sdk, held, &member.ok_or(format!("{owner} has no `{name}`"))?.ty, true)?;
        }
        // An output's required members are the provider's to fill.
        match members
            .iter()
            .find(|member| member.required && !entries.contains_key(&member.name.camel))
        {
            Some(member) if self.facet != Facet::Output => {
                Err(format!("{owner} requires `{}`", member.name.camel))
            }
            _ => Ok(()),
        }
    }
}

fn holes_as_null(arguments: &Map<String, Json>) -> Map<String, Json> {
    let constant = |held: &Json| if holes(held).is_empty() { held.clone() } else { Json::Null };
    arguments.iter().map(|(name, held)| (name.clone(), constant(held))).collect()
}

/// A hole that names no member would leave its place empty without a word.
fn check_holes(steps: &[Step], sample: &Json) -> Result<(), String> {
    let check = |template: &Json, value: &Json| {
        for hole in holes(template) {
            let held =
                hole.iter().fold(value, |held, name| &held[name.trim_end_matches(['[', ']', '?'])]);
            if held.is_null() {
                return Err(format!("the old value has no member `{}`", hole.join(".")));
            }
        }
        Ok(())
    };
    let mut value = sample.clone();
    for step in steps {
        let first = |value: &Json| {
            value.as_array().and_then(|items| items.first()).unwrap_or(value).clone()
        };
        match step {
            _ if value.is_null() => break,
            Step::Template(template) => check(template, &value)?,
            Step::Each(steps) => check_holes(steps, value.get(SAMPLE).unwrap_or(&first(&value)))?,
            Step::Index { value: member, .. } => {
                check(&json!(format!("$.{}", member.camel)), &first(&value))?
            }
            Step::FanOut(templates) => {
                for (name, held) in first(&value).as_object().into_iter().flatten() {
                    templates.get(name).map_or(Ok(()), |template| check(template, &first(held)))?;
                }
            }
            _ => {}
        }
        value = step.apply(value).unwrap_or_default();
    }
    Ok(())
}
