//! The steps that types alone do not show, done on the code itself where the value is written out.
//! Where it is not, `at_run_time` takes over.

use std::mem::discriminant;

use serde_json::Value as Json;

use super::terms::{Opener, filled, literal_of, term_of};
use super::{Goal, Writes};
use crate::analyze::{At, Kind, Value};
use crate::api::{Scalar, Ty};
use crate::ir::{Expr, ExprId};
use crate::lang::{Action, Method, Op, Term, Typed};
use crate::plan::{Form, Step};
use crate::report::Evidence;
use crate::rewrite::decision::{Refusal, Rewriting};
use crate::text::Layer;

pub(super) const NOT_WRITTEN_OUT: &str = "The value is not written out here, so it cannot be converted. Give it the new form where it is made.";

impl Writes<'_, '_> {
    pub(super) fn recode(&self, at: At, steps: &[Step], goal: &Goal) -> Result<Rewriting, Refusal> {
        let (scene, at) = (self.scene, self.scene.program.bare(at));
        let each = |parts: &[ExprId], steps: &[Step], goal: &Goal| {
            parts.iter().try_fold(Rewriting::default(), |all, &part| {
                Ok(all.and(self.recode(at.with(part), steps, goal)?))
            })
        };
        let is_written_out = |&made: &At| {
            matches!(
                scene.expr(made),
                Expr::Literal(_) | Expr::List(_) | Expr::Record(_) | Expr::Comprehension { .. }
            )
        };
        let is_changed = |value: &Value| matches!(value.kind, Kind::Object(object) if !scene.flow.changes_of(object).is_empty());
        let is_loose = !scene.traits().exact_types;
        match (scene.expr(at), steps) {
            _ if scene.module(at).is_absent(at.id) => Ok(Rewriting::default()),
            (Expr::Branch { then, otherwise: Some(otherwise), .. }, _) => {
                each(&[*then, *otherwise], steps, goal)
            }
            (_, [Step::Refer { resources, was, now }]) => self.refer(at, resources, was, now),
            _ if self.is_done(at, steps, goal) => Ok(Rewriting::default()),
            (_, [Step::Each(inner)])
                if let Some(items) = self.items_as_made(at).filter(|_| is_loose) =>
            {
                each(&items, inner, &goal.inner())
            }
            _ if let Some(parts) =
                self.put_in_output(at).filter(|_| is_loose && steps != [Step::Json]) =>
            {
                each(&parts, steps, goal)
            }
            _ if let Some(made) = scene.behind_sole_use(at).filter(is_written_out)
                && is_loose
                && !scene.flow.values(made).iter().any(is_changed) =>
            {
                self.recode(made, steps, goal)
            }
            _ => {
                let (opener, whole) = (Opener { scene, site: at }, Term::Source(at.id));
                let (with, elsewhere) = match steps {
                    [Step::FanOut(templates)] => {
                        self.fan_out(&opener, templates, &whole, &goal.inner())?
                    }
                    _ => (self.through(at, whole.clone(), steps, goal)?, Rewriting::default()),
                };
                if with == whole {
                    return Ok(elsewhere);
                }
                if let Term::Adapted(source, op) = &with
                    && **source == Term::Source(at.id)
                    && scene.traits().has_pointers
                {
                    let (op, types) = (Op::clone(op), goal.types.clone());
                    let action = Action::Adapt { value: at.id, op, layer: Layer::Reshape, types };
                    return Ok(Rewriting::of(at, action, Evidence::Assumed));
                }
                let is_evident = is_written_out(&at) && self.forms_around(steps, goal).is_some();
                let action = Action::Replace {
                    value: at.id,
                    with,
                    layer: Layer::Reshape,
                    to: goal.types.to.clone(),
                };
                Ok(Rewriting::of(
                    at,
                    action,
                    if is_evident { Evidence::Old } else { Evidence::Assumed },
                )
                .and(elsewhere))
            }
        }
    }

    /// The expressions that give a list its items: `[a, b]`, `[a for ...]` or `list.map(() => a)`.
    fn items_as_made(&self, at: At) -> Option<Vec<ExprId>> {
        let module = self.scene.module(at);
        match module.expr(at.id) {
            Expr::List(items) if !module.has_spread(items) => Some(items.clone()),
            Expr::Comprehension { item, .. } if module.key_of(*item).is_none() => Some(vec![*item]),
            Expr::Call { callee, args, .. }
                if self.scene.flow.method_called(at.with(*callee)) == Some(Method::Map) =>
            {
                let Expr::Function(function) = module.expr(*args.first()?) else { return None };
                (function.annotation.is_none() && !module.has_type_arguments(at.id))
                    .then(|| function.results.clone())
            }
            _ => None,
        }
    }

    /// The forms of the old value and of the new, if they tell the two apart.
    fn forms_around(&self, steps: &[Step], goal: &Goal) -> Option<(Option<Form>, Form)> {
        let (old, new) = (
            form_of_type(&goal.types.from.ty),
            form_of_type(&goal.types.to.ty).or_else(|| form_given(steps))?,
        );
        (!old.is_some_and(|old| are_alike(old, new))).then_some((old, new))
    }

    /// Whether the value has the new form already.
    fn is_done(&self, at: At, steps: &[Step], goal: &Goal) -> bool {
        let present = self.values(at).into_iter().filter(|value| !value.is_absent());
        match (self.forms_around(steps, goal), steps) {
            (Some((_, new)), _) => present
                .into_iter()
                .all(|value| self.form_of(value).is_some_and(|own| are_alike(own, new))),
            (None, [Step::FanOut(templates)]) => {
                self.is_fanned_out(templates, &self.elements_of(&present.collect::<Vec<_>>()))
            }
            (None, [Step::Each(inner)]) => {
                let new = self.forms_around(inner, &goal.inner());
                let items = self.elements_of(&present.collect::<Vec<_>>());
                new.is_some_and(|(_, new)| {
                    items
                        .iter()
                        .all(|&item| self.form_of(item).is_some_and(|own| are_alike(own, new)))
                })
            }
            _ => false,
        }
    }

    /// The code for a value after some steps. It quotes the module of `site`.
    pub(super) fn through(
        &self,
        site: At,
        mut term: Term,
        steps: &[Step],
        goal: &Goal,
    ) -> Result<Term, Refusal> {
        let opener = Opener { scene: self.scene, site };
        for (index, step) in steps.iter().enumerate() {
            let typed = type_before(&steps[index + 1..], &goal.types.to);
            if let Some(data) = opener.scalar(&term) {
                let new = step.apply(data.clone()).map_err(|reason| {
                    Refusal::old(format!("{reason} Write its new value by hand."))
                })?;
                if new != data && !matches!(step, Step::Wrap | Step::Template(_)) {
                    term = term_of(self.scene, &new, &typed);
                    continue;
                } else if new == data {
                    continue;
                }
            }
            match self.on_code(&opener, &term, step, &typed, goal)? {
                Some(next) => term = next,
                None => return self.when_run(&opener, term, &steps[index..], goal),
            }
        }
        Ok(term)
    }

    /// One step, on a value that is written out far enough. `None` if it is not.
    fn on_code(
        &self,
        opener: &Opener,
        term: &Term,
        step: &Step,
        typed: &Typed,
        goal: &Goal,
    ) -> Result<Option<Term>, Refusal> {
        let inner = Goal {
            types: crate::lang::Retyping { from: goal.types.from.item(), to: typed.item() },
            was_optional: false,
            ..goal.clone()
        };
        let is_there = opener.source(term).is_none_or(|at| {
            let presence = self.presence(at, goal);
            !(presence.absent
                || presence.absent_inside
                || (presence.output && self.scene.traits().exact_types))
        });
        Ok(match step {
            Step::Wrap if is_there => Some(Term::List(vec![term.clone()])),
            Step::Unwrap => match opener.items(term).as_deref() {
                Some([]) => Some(Term::ABSENT),
                Some([only]) => Some(only.clone()),
                Some(_) => {
                    return Err(Refusal::old(
                        "The list has several items, and only one can be kept. Choose it.",
                    ));
                }
                None => None,
            },
            Step::Each(steps) => {
                let through = |item: Term| self.through(opener.site, item, steps, &inner);
                match (opener.items(term), opener.pairs(term)) {
                    (Some(items), _) => {
                        Some(Term::List(items.into_iter().map(through).collect::<Result<_, _>>()?))
                    }
                    (_, Some(pairs)) => Some(Term::Map(
                        pairs
                            .into_iter()
                            .map(|(key, held)| Ok((key, through(held)?)))
                            .collect::<Result<_, _>>()?,
                    )),
                    _ => None,
                }
            }
            Step::Template(template) if is_there => self.fill(opener, template, term, typed).ok(),
            Step::Text(text) => opener.text(text, term),
            Step::Omit(omitted) if omitted[..] == [Json::Array(Vec::new())] => opener
                .items(term)
                .map(|items| if items.is_empty() { Term::ABSENT } else { term.clone() }),
            Step::Map(table) if table.iter().all(|(old, _)| literal_of(old).is_none()) => {
                for (old, new) in table {
                    match opener.equals(term, old) {
                        Some(true) => return Ok(Some(term_of(self.scene, new, typed))),
                        Some(false) => {}
                        None => return Ok(None),
                    }
                }
                keeps_others(table).then(|| term.clone())
            }
            Step::Keys => opener
                .pairs(term)
                .map(|pairs| Term::List(pairs.into_iter().map(|(key, _)| key).collect())),
            Step::Index { key, value } => {
                let pair = |item: &Term| {
                    Some((
                        opener.member(item, &[&key.camel])?,
                        opener.member(item, &[&value.camel])?,
                    ))
                };
                let pairs: Option<Vec<_>> =
                    opener.items(term).and_then(|items| items.iter().map(pair).collect());
                let keys: Vec<_> =
                    pairs.iter().flatten().map(|(key, _)| opener.scalar(key)).collect();
                if (0..keys.len())
                    .any(|index| keys[index].is_none() || keys[..index].contains(&keys[index]))
                {
                    return Err(Refusal::old(format!(
                        "Each `{}` must be a different literal, to be a key. Write the map by hand.",
                        key.camel
                    )));
                }
                pairs.map(Term::Map)
            }
            Step::FanOut(templates) => {
                let (list, elsewhere) = self.fan_out(opener, templates, term, &inner)?;
                elsewhere.is_empty().then_some(list)
            }
            Step::Default(_) | Step::NoteIfUnset(_) | Step::Move(_) | Step::Dissolve => {
                Some(term.clone())
            }
            Step::Wrap
            | Step::Template(_)
            | Step::Convert(_)
            | Step::Restrict(_)
            | Step::Retype => None,
            Step::Map(_)
            | Step::Negate
            | Step::Omit(_)
            | Step::Scale(_)
            | Step::Seconds
            | Step::Json => None,
            Step::Split(_)
            | Step::Refer { .. }
            | Step::LookUp { .. }
            | Step::FromOutputs(_)
            | Step::Drop
            | Step::Report(_) => None,
        })
    }

    pub(super) fn fill(
        &self,
        opener: &Opener,
        template: &Json,
        term: &Term,
        typed: &Typed,
    ) -> Result<Term, Refusal> {
        let repeats = |path: &[&str]| {
            crate::plan::template::holes(template).iter().filter(|hole| *hole == path).count() > 1
        };
        let filler = |path: &[&str]| {
            let held = opener.member(term, path).ok_or(Refusal::old(NOT_WRITTEN_OUT))?;
            let may_act =
                opener.source(&held).is_some_and(|at| self.scene.module(at).may_act(at.id));
            if may_act && repeats(path) { Err(Refusal::old(NOT_WRITTEN_OUT)) } else { Ok(held) }
        };
        filled(self.scene, template, typed, Some(&filler))
    }
}

/// The type that a value has before these steps, as far as the type after them shows it.
pub(super) fn type_before(steps: &[Step], after: &Typed) -> Typed {
    steps.iter().rev().fold(after.clone(), |typed, step| match step {
        Step::Wrap => typed.item(),
        Step::Map(table) if keeps_others(table) && table.iter().all(|(old, _)| old.is_object()) => {
            typed
        }
        Step::Omit(_) | Step::Default(_) | Step::NoteIfUnset(_) | Step::Move(_) => typed,
        _ => Typed { plain: typed.plain, ..Typed::UNKNOWN },
    })
}

/// Whether a value that the table does not list stays as it is.
pub(super) fn keeps_others(table: &[(Json, Json)]) -> bool {
    table.iter().all(|(old, new)| discriminant(old) == discriminant(new) && !old.is_boolean())
}

fn form_of_type(ty: &Ty) -> Option<Form> {
    match ty {
        Ty::Scalar(scalar) => Some(Form::Scalar(*scalar)),
        Ty::List(_) => Some(Form::List),
        Ty::Map(_) | Ty::Object(_) => Some(Form::Object),
        Ty::Enum(_) | Ty::Union(_) | Ty::Any | Ty::Unknown => None,
    }
}

/// The form that the steps leave, where it is not the one that they take.
fn form_given(steps: &[Step]) -> Option<Form> {
    match steps {
        [Step::Seconds] => Some(Form::Scalar(Scalar::Integer)),
        [Step::Json | Step::Text(_)] => Some(Form::Scalar(Scalar::String)),
        [Step::Split(_) | Step::Keys] => Some(Form::List),
        [Step::Index { .. } | Step::Template(Json::Object(_))] => Some(Form::Object),
        _ => None,
    }
}

fn are_alike(one: Form, other: Form) -> bool {
    let outline = |form| match form {
        Form::Map => Form::Object,
        Form::Scalar(Scalar::Integer) => Form::Scalar(Scalar::Number),
        _ => form,
    };
    outline(one) == outline(other)
}
