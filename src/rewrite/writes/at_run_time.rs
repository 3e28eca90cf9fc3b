//! A plan's steps as an adapter, for a value that is known only when the program runs.

use serde_json::Value as Json;

use super::recode::{NOT_WRITTEN_OUT, keeps_others, type_before};
use super::terms::{Opener, filled, literal_of, term_of};
use super::{Goal, Writes, json_of};
use crate::analyze::{Kind, Value};
use crate::api::{Scalar, Ty};
use crate::lang::{Builtin, Op, Term, Typed};
use crate::plan::Step;
use crate::rewrite::decision::Refusal;
use crate::rewrite::presence::Presence;

impl Writes<'_, '_> {
    pub(super) fn when_run(
        &self,
        opener: &Opener,
        term: Term,
        steps: &[Step],
        goal: &Goal,
    ) -> Result<Term, Refusal> {
        let (values, mut presence) = match opener.source(&term) {
            Some(at) => (self.values(at), self.presence(at, goal)),
            None => (vec![Kind::Data.into()], Presence::default()),
        };
        let present: Vec<_> = values.into_iter().filter(|value| !value.is_absent()).collect();
        let Some(op) = self.adapter(steps, &present, &goal.types.to)? else { return Ok(term) };
        // Pulumi's own JSON waits for the Outputs inside a value.
        if steps == [Step::Json] && !presence.absent_inside {
            (presence.output, presence.promise) = (false, false);
        }
        presence.null |= presence.absent_inside;
        Ok(term.adapted(presence.lift(op)))
    }

    /// The steps as an adapter for these values, which are there. `None` if they need none.
    pub(super) fn adapter(
        &self,
        steps: &[Step],
        values: &[Value],
        to: &Typed,
    ) -> Result<Option<Op>, Refusal> {
        let Some((step, rest)) = steps.split_first() else { return Ok(None) };
        let typed = type_before(rest, to);
        let values: Vec<Value> = values
            .iter()
            .copied()
            .filter(|value| value.kind != Kind::Declared || values.len() == 1)
            .collect();
        let known: Option<Vec<Json>> =
            values
                .iter()
                .map(|value| {
                    if let Kind::Literal(at) = value.kind { json_of(self.scene, at) } else { None }
                })
                .collect();
        let scalar = values.iter().find_map(|&value| self.scene.flow.scalar_of(value));
        let unknown = [Value::from(Kind::Data)];
        let op = match step {
            Step::Wrap => Some(Op::Wrap),
            Step::Unwrap => {
                let first = Op::First { maybe_empty: self.single_bounds(&values)?.least == 0 };
                let next = self.adapter(rest, &self.elements_of(&values), to)?;
                let is_optional = first == Op::First { maybe_empty: true };
                return Ok(Op::chain(
                    Some(first),
                    next.map(|op| if is_optional { op.if_present(false) } else { op }),
                ));
            }
            Step::Convert(to) => {
                let forms: Vec<_> = values.iter().map(|&value| self.form_of(value)).collect();
                self.conversion(&values, &forms, scalar.or(Some(Scalar::Number)), *to)?
            }
            Step::Each(inner) if !matches!(typed.ty, Ty::Map(_)) => {
                let items = self.elements_of(&values);
                let mut presence = Presence::of(&items);
                // A template may hold an Output as it is.
                let holds = matches!(&inner[..], [Step::Template(template)] if crate::plan::template::holes(template).iter().all(Vec::is_empty));
                presence.output &= !holds;
                presence.absent &= items.iter().any(|item| item.is_absent());
                self.adapter(inner, &items, &typed.item())?
                    .map(|op| Op::Each(presence.lift(op).into()))
            }
            Step::Restrict(allowed) => self.check_enum(&values, allowed).map(|()| None)?,
            Step::Map(table) => self.choice(step, table, &values, known.as_deref(), &typed)?,
            Step::Negate => Some(Op::Builtin(Builtin::Not)),
            // `flag ? "vpc" : undefined`
            Step::Omit(omitted)
                if let [Step::Map(table)] | [Step::Map(table), Step::Move(_)] = rest
                    && omitted.iter().all(Json::is_boolean) =>
            {
                let absent = omitted.iter().map(|old| (old.clone(), Json::Null));
                return self.adapter(
                    &[Step::Map(absent.chain(table.clone()).collect())],
                    &values,
                    to,
                );
            }
            Step::Omit(omitted) => {
                let next = self.adapter(rest, &values, to)?;
                // The test below compares scalars, and would let an omitted `[]` through.
                if omitted.iter().any(|data| data.is_array() || data.is_object()) {
                    return Err(Refusal::assumed(NOT_WRITTEN_OUT));
                }
                let may_be = omitted
                    .iter()
                    .filter(|data| known.as_ref().is_none_or(|known| known.contains(data)));
                let kept = next.clone().map_or(Term::Given, |op| Term::Given.adapted(op));
                let chain = may_be.filter_map(literal_of).fold(kept.clone(), |kept, literal| {
                    Term::when(Term::Given.equals(literal), Term::ABSENT, kept)
                });
                return Ok(if chain == kept { next } else { Some(Op::Build(chain)) });
            }
            Step::Template(template) => Some(self.building(template, &typed)?),
            Step::Scale(factor) => {
                let inverse = 1.0 / factor.as_f64().unwrap_or(1.0);
                let is_fraction = inverse > 1.0 && inverse.fract() == 0.0;
                Some(Op::Builtin(if is_fraction {
                    Builtin::Divide(inverse.to_string())
                } else {
                    Builtin::Multiply(factor.to_string())
                }))
            }
            Step::Json => Some(Op::Builtin(Builtin::Json)),
            Step::Split(separator) => Some(Op::Builtin(Builtin::Split(separator.clone()))),
            Step::Keys => Some(Op::Builtin(Builtin::Keys)),
            Step::Default(_) | Step::NoteIfUnset(_) | Step::Move(_) | Step::Dissolve => None,
            Step::Report(advice) => {
                return Err(crate::rewrite::describe::removal(advice, NOT_WRITTEN_OUT));
            }
            Step::Each(_) | Step::Seconds | Step::Index { .. } | Step::FanOut(_) | Step::Retype => {
                return Err(Refusal::assumed(NOT_WRITTEN_OUT));
            }
            Step::Text(_)
            | Step::Refer { .. }
            | Step::LookUp { .. }
            | Step::FromOutputs(_)
            | Step::Drop => return Err(Refusal::assumed(NOT_WRITTEN_OUT)),
        };
        let next = self.adapter(rest, if op.is_some() { &unknown } else { &values }, to)?;
        Ok(Op::chain(op, next))
    }

    /// A template as an adapter. Python's objects may be dicts or classes, which are read in
    /// different ways.
    pub(super) fn building(&self, template: &Json, typed: &Typed) -> Result<Op, Refusal> {
        let filler = |path: &[&str]| match path {
            [_, ..] if self.scene.traits().keyword_arguments || self.scene.traits().exact_types => {
                Err(Refusal::assumed(NOT_WRITTEN_OUT))
            }
            _ => Ok(path
                .iter()
                .fold(Term::Given, |object, &name| object.adapted(Op::Member(name.into())))),
        };
        Ok(Op::Build(filled(self.scene, template, typed, Some(&filler))?))
    }

    /// `value ? "on" : "off"`, or a chain of comparisons.
    fn choice(
        &self,
        step: &Step,
        table: &[(Json, Json)],
        values: &[Value],
        known: Option<&[Json]>,
        typed: &Typed,
    ) -> Result<Option<Op>, Refusal> {
        // An enum's members are mapped where they are named.
        if values.iter().all(|value| matches!(value.kind, Kind::Named(_))) {
            return Ok(None);
        }
        let booleans = [Json::Bool(true), Json::Bool(false)];
        let possible =
            if table.iter().all(|(old, _)| old.is_boolean()) { Some(&booleans[..]) } else { known };
        let listed: Vec<Json> = table.iter().map(|(old, _)| old.clone()).collect();
        let mut arms = Vec::new();
        for old in possible.unwrap_or(&listed) {
            match step.apply(old.clone()) {
                Ok(new) if !arms.contains(&(old, new.clone())) => arms.push((old, new)),
                Err(_) if known.is_none_or(|known| known.contains(old)) => {
                    return Err(Refusal::assumed(NOT_WRITTEN_OUT));
                }
                _ => {}
            }
        }
        let last = match (keeps_others(table), possible) {
            (true, _) => {
                arms.retain(|(old, new)| *old != new);
                Term::Given
            }
            (false, Some(_)) => {
                term_of(self.scene, &arms.pop().ok_or(Refusal::assumed(NOT_WRITTEN_OUT))?.1, typed)
            }
            (false, None) => return Err(Refusal::assumed(NOT_WRITTEN_OUT)),
        };
        let mut chain = last;
        for (old, new) in arms.iter().rev() {
            // Only scalars can be compared in every language.
            let old = literal_of(old).ok_or(Refusal::assumed(NOT_WRITTEN_OUT))?;
            chain = Term::when(Term::Given.equals(old), term_of(self.scene, new, typed), chain);
        }
        Ok((chain != Term::Given).then_some(Op::Build(chain)))
    }

    pub(super) fn elements_of(&self, lists: &[Value]) -> Vec<Value> {
        let mut items = Vec::new();
        for list in lists {
            match list.kind {
                Kind::Object(object) => items.extend(self.scene.flow.elements(object)),
                Kind::Declared if lists.iter().any(|other| other.kind != Kind::Declared) => {}
                _ => items.push(Kind::Data.into()),
            }
        }
        items
    }
}
