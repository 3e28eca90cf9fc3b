//! The steps that types alone do not show. Each is done on the code itself where the value is
//! written out, and by an adapter when the program runs where it is not.

use serde_json::Value as Json;

use super::terms::{Opener, filled, literal_of, term_of};
use super::{Goal, Writes, json_of};
use crate::analyze::{At, Kind, Type, Value};
use crate::api::{Name, Scalar, Ty};
use crate::ir::{Expr, ExprId, Literal};
use crate::lang::{Action, Builtin, Method, Op, Term, Typed};
use crate::plan::{Form, Shift, Step};
use crate::report::Evidence;
use crate::rewrite::decision::{Refusal, Rewriting};
use crate::rewrite::presence::Presence;
use crate::rewrite::scene::Scene;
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

    fn when_run(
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
        let keeps_others = table.iter().all(|(old, new)| {
            std::mem::discriminant(old) == std::mem::discriminant(new) && !old.is_boolean()
        });
        let last = match (keeps_others, possible) {
            (true, _) => {
                arms.retain(|(old, new)| *old != new);
                Term::Given
            }
            (false, Some(_)) => {
                term_of(self.scene, &arms.pop().ok_or(Refusal::assumed(NOT_WRITTEN_OUT))?.1, typed)
            }
            (false, None) => return Err(Refusal::assumed(NOT_WRITTEN_OUT)),
        };
        let chain = arms.iter().rev().fold(last, |others, (old, new)| {
            Term::when(
                Term::Given.equals(literal_of(old).unwrap_or(Literal::Null)),
                term_of(self.scene, new, typed),
                others,
            )
        });
        Ok((chain != Term::Given).then_some(Op::Build(chain)))
    }

    fn elements_of(&self, lists: &[Value]) -> Vec<Value> {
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

    /// `server.name` becomes `server.id`.
    fn refer(
        &self,
        at: At,
        resources: &[String],
        was: &Name,
        now: &Name,
    ) -> Result<Rewriting, Refusal> {
        let wanted = || {
            Refusal::assumed(format!(
                "It now takes the `{}` of the resource, not its `{}`. Pass that.",
                now.camel, was.camel
            ))
        };
        let key = referred_read(self.scene, at, resources).ok_or_else(wanted)?.1;
        match self.scene.word(key) {
            Some(word) if now.is(word) => Ok(Rewriting::default()),
            Some(word) if was.is(word) => Ok(Rewriting::evident(
                key,
                Action::RenameKey { key: key.id, to: self.scene.spelled(now) },
            )),
            _ => Err(wanted()),
        }
    }
}

/// The access, and its key, by which a value is read from one of these resources.
pub fn referred_read(scene: &Scene, value: At, resources: &[String]) -> Option<(At, At)> {
    let value = scene.program.bare(value);
    let Expr::Access { base, key, .. } = scene.expr(value) else {
        return referred_read(scene, scene.behind_sole_use(value)?, resources);
    };
    let is_one = |holder: &Value| match holder.ty.map(|ty| scene.flow.ty(ty)) {
        Some(Type::Resource(record) | Type::Sdk(Shift::Record(record), _)) => {
            let record = scene.flow.record(*record);
            resources.contains(&record.owner)
                || resources.iter().any(|old| scene.new_path(old).as_ref() == Some(&record.owner))
        }
        _ => holder.is_absent(),
    };
    let holders = scene.flow.values(value.with(*base));
    (!holders.is_empty() && holders.iter().all(is_one)).then_some((value, value.with(*key)))
}

/// The type that a value has before these steps, as far as the type after them shows it.
fn type_before(steps: &[Step], after: &Typed) -> Typed {
    steps.iter().rev().fold(after.clone(), |typed, step| match step {
        Step::Wrap => typed.item(),
        Step::Omit(_) | Step::Default(_) | Step::NoteIfUnset(_) | Step::Move(_) => typed,
        _ => Typed { plain: typed.plain, ..Typed::UNKNOWN },
    })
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
