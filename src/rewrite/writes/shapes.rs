//! Giving one written value its new shape, in the plainest form that is provably right.

use super::adapters::SEVERAL_IN_ONE;
use super::scalars::fits;
use super::terms::term_of;
use super::{Goal, Writes, json_of};
use crate::analyze::{At, Kind, Value};
use crate::api::Ty;
use crate::ir::{Expr, ExprId, Fallback, Operator};
use crate::lang::{Action, Intrinsic, Method, Op, Retyping, Term};
use crate::plan::{Form, Shift, Step};
use crate::report::Evidence;
use crate::rewrite::decision::{Refusal, Rewriting};
use crate::rewrite::presence::Presence;
use crate::rewrite::reads::ReadState;
use crate::text::Layer;

impl Writes<'_, '_> {
    pub(in crate::rewrite) fn reshape(&self, at: At, goal: &Goal) -> Result<Rewriting, Refusal> {
        let (module, shift) = (self.scene.module(at), goal.shift);
        let has_no_value = module.is_absent(at.id) || module.always_leaves(at.id);
        if has_no_value || self.is_new_read(at) {
            return Ok(Rewriting::default());
        } else if self.scene.unboxed(at).is_some_and(|read| self.is_new_read(read))
            && matches!(shift, Shift::Convert { .. })
        {
            // Only the `pulumi.Int` of `pulumi.Int(found.Id)` is still old.
            let types = Retyping { from: goal.types.to.clone(), to: goal.types.to.clone() };
            return Ok(Rewriting::of(
                at,
                Action::Retype { value: at.id, op: Op::SAME, layer: Layer::Convert, types },
                Evidence::Old,
            ));
        } else if self.scene.traits().has_pointers && self.may_be_unset_but_required(at, goal) {
            return Err(Refusal::assumed(
                "It may be unset, and a value is now required. Give it a default.",
            ));
        } else if !shift.affects_value() {
            return Ok(self.retype(at, goal));
        } else if let Shift::Recode(steps) = shift {
            return self.recode(at, steps, goal);
        }
        let bare = self.scene.program.bare(at);
        match (module.expr(at.id), module.expr(bare.id), shift) {
            (Expr::Group(inner), ..) if self.can_edit_inside(at, *inner, shift) => {
                self.reshape(at.with(*inner), goal)
            }
            (_, Expr::List(items), Shift::Unwrap(_))
                if items.len() < 2 && !module.has_spread(items) && !self.is_changed_later(bare) =>
            {
                if items.is_empty() && !goal.types.to.optional {
                    return Err(Refusal::old(
                        "The list is empty, and a value is required. Give one.",
                    ));
                }
                let action = Action::Unbracket { list: bare.id, to: goal.types.to.clone() };
                Ok(Rewriting::evident(bare, action).and(self.reshape_all(
                    at,
                    items,
                    &goal.inner(),
                )?))
            }
            (_, Expr::List(items), Shift::List(_) | Shift::Wrap(_))
                if !module.has_spread(items)
                    && !matches!(shift, Shift::Wrap(inner) if matches!(**inner, Shift::List(_))) =>
            {
                Ok(self.retype(at, goal).and(self.reshape_all(at, items, &goal.inner())?))
            }
            (_, _, Shift::Narrow(allowed))
                if let Some(given) = self.sites.inputs_behind(self.scene, bare)
                    && given
                        .iter()
                        .all(|values| matches!(values, [Value { kind: Kind::Literal(_), .. }])) =>
            {
                self.check_enum(&given.concat(), allowed).map(|()| Rewriting::default())
            }
            (_, _, Shift::List(_)) if self.is_one_of_varargs(at) => self.reshape(at, &goal.inner()),
            (Expr::Literal(_), _, Shift::Convert { to, .. }) => {
                let is_done = self
                    .scene
                    .flow
                    .scalar_of(Kind::Literal(at).into())
                    .is_some_and(|kind| fits(kind, *to));
                match json_of(self.scene, at).map(|data| Step::Convert(*to).apply(data)) {
                    Some(Ok(data)) if !is_done => {
                        let (with, to) =
                            (term_of(self.scene, &data, &goal.types.to), goal.types.to.clone());
                        Ok(Rewriting::evident(
                            at,
                            Action::Replace { value: at.id, with, layer: Layer::Convert, to },
                        ))
                    }
                    _ => self.adapt(at, goal),
                }
            }
            // `String(port)`, where the SDK now takes the number.
            (Expr::Call { callee, args, .. }, _, Shift::Convert { from: Some(from), to })
                if self.scene.flow.intrinsic_of(at.with(*callee))
                    == Some(Intrinsic::Scalar(*from))
                    && matches!(args[..], [only] if self.is_always(at.with(only), *to)) =>
            {
                let (with, to) = (Term::Source(args[0]), goal.types.to.clone());
                Ok(Rewriting::evident(
                    at,
                    Action::Replace { value: at.id, with, layer: Layer::Convert, to },
                ))
            }
            // `${port}`, likewise.
            (
                Expr::Operation { operator: Operator::Gives(from), operands },
                _,
                Shift::Convert { to, .. },
            ) if from != to
                && module.is_bare_template(at.id)
                && self.is_always(at.with(operands[0]), *to) =>
            {
                let (with, to) = (Term::Source(module.bare(operands[0])), goal.types.to.clone());
                Ok(Rewriting::evident(
                    at,
                    Action::Replace { value: at.id, with, layer: Layer::Convert, to },
                ))
            }
            (Expr::Literal(_), _, Shift::Wrap(inner)) if inner.affects_value() => {
                let outside = Goal { shift: &Shift::Wrap(Shift::Opaque.into()), ..goal.clone() };
                Ok(self.adapt(at, &outside)?.and(self.reshape(at, &goal.inner())?))
            }
            (Expr::Branch { then, otherwise: Some(otherwise), .. }, ..) => {
                // A setter takes one Output for a list, so the arms need no edit.
                let is_set = module.parent(at.id).is_some_and(|entry| module.is_setter(entry));
                let is_plain =
                    |op: &Op| *op == Op::Wrap || (is_set && matches!(op, Op::Resolved { .. }));
                match self.adapt(at, goal) {
                    Ok(whole) if matches!(&whole.actions[..], [(_, Action::Adapt { op, .. })] if is_plain(op)) => {
                        Ok(whole)
                    }
                    whole => self
                        .reshape_all(at, &[*then, *otherwise], goal)
                        .or_else(|refusal| whole.map_err(|_| refusal)),
                }
            }
            // `names && [{ names }]`: the left side counts only when it is absent.
            (Expr::Choice { when: Fallback::Truthy, left, right }, ..)
                if self.is_never_false(at.with(*left)) =>
            {
                self.reshape(at.with(*right), goal)
            }
            // An adapted left side could change which side is taken.
            (Expr::Choice { when, left, right }, ..) if *when != Fallback::Truthy => {
                let (left, right) = (at.with(*left), at.with(*right));
                let is_new_list = || {
                    self.scene.flow.values(right).iter().any(|value| !value.is_absent())
                        && self.reshape(right, goal).is_ok_and(|right| right.is_empty())
                };
                match self.reshape(left, goal) {
                    Ok(left) if left.is_empty() => self.reshape(right, goal),
                    Ok(left)
                        if *when == Fallback::Absent
                            && matches!(shift, Shift::Wrap(_))
                            && is_new_list() =>
                    {
                        Ok(left)
                    }
                    _ => self.adapt(at, goal),
                }
            }
            (_, _, Shift::Wrap(inner)) if self.traces_to(at, Self::is_structured_setting, 0) => {
                match **inner {
                    Shift::Scalar(_) => Ok(Rewriting::default()),
                    Shift::Opaque => Err(Refusal::assumed(
                        "The setting is a list or an object. If it is not yet a list, make it one.",
                    )),
                    _ => self.adapt(at, goal),
                }
            }
            (_, _, Shift::Unwrap(_)) if let Some(lists) = self.lists_put_in_output(at) => {
                self.reshape_all(at, &lists, goal)
            }
            // `rules = [rule]` is kept only for this, so the brackets go where it is made.
            (Expr::Name { .. }, _, Shift::Unwrap(_))
                if let Some(made) = self.scene.behind_sole_use(at)
                    && matches!(self.scene.expr(made), Expr::List(items) if items.len() == 1 && !module.has_spread(items))
                    && (!self.scene.traits().exact_types || self.scene.traits().has_pointers) =>
            {
                self.reshape(made, goal)
            }
            _ => self.adapt(at, goal),
        }
    }

    pub(super) fn reshape_all(
        &self,
        at: At,
        parts: &[ExprId],
        goal: &Goal,
    ) -> Result<Rewriting, Refusal> {
        parts.iter().try_fold(Rewriting::default(), |all, &part| {
            Ok(all.and(self.reshape(at.with(part), goal)?))
        })
    }

    /// A value that stays as it is on the wire, in a language that may still mind its type.
    fn retype(&self, at: At, goal: &Goal) -> Rewriting {
        if !self.scene.traits().exact_types || goal.types.from == goal.types.to {
            return Rewriting::default();
        }
        // Each type has a box of its own there, which the value does not show.
        if self.scene.traits().has_pointers {
            let (op, types) = (Op::SAME, goal.types.clone());
            let action = Action::Retype { value: at.id, op, layer: Layer::Convert, types };
            return Rewriting::of(at, action, Evidence::Assumed);
        }
        let (types, flow) = (goal.types.clone(), &self.scene.flow);
        let is_new = |value: &Value| {
            value.is_absent()
                || flow
                    .scalar_of(*value)
                    .is_some_and(|kind| *types.to.ty.element() == crate::api::Ty::Scalar(kind))
        };
        let renumbering = Op::renumbering(&types.from.ty, &types.to.ty);
        let holds_new = |value: &Value| match value.kind {
            Kind::Object(list) => flow.elements(list).iter().all(is_new),
            _ => is_new(value),
        };
        if renumbering.is_some() && self.values(at).iter().all(holds_new) {
            return Rewriting::default();
        }
        let op = match renumbering {
            Some(Op::Each(op)) if self.is_one_of_varargs(at) => *op,
            op => op.unwrap_or(Op::SAME),
        };
        let op = self.presence(at, goal).lift(op);
        Rewriting::evident(at, Action::Retype { value: at.id, op, layer: Layer::Convert, types })
    }

    fn may_be_unset_but_required(&self, at: At, goal: &Goal) -> bool {
        let Retyping { from, to } = &goal.types;
        from.optional
            && !to.optional
            && matches!(to.ty, Ty::Scalar(_))
            && self
                .scene
                .flow
                .values(at)
                .iter()
                .any(|value| value.is_absent() && value.timing.is_deferred())
    }

    fn is_always(&self, at: At, scalar: crate::api::Scalar) -> bool {
        let (flow, values) = (&self.scene.flow, self.scene.flow.values(at));
        let is_it = |&value: &Value| {
            !value.timing.is_deferred()
                && flow.scalar_of(value).is_some_and(|kind| fits(kind, scalar))
        };
        !values.is_empty() && values.iter().all(is_it)
    }

    /// Whether it is true in a test whenever it is there.
    fn is_never_false(&self, at: At) -> bool {
        let is_object =
            |&value: &Value| value.is_absent() || self.scene.flow.container_of(value).is_some();
        self.scene.traits().has_undefined && self.scene.flow.values(at).iter().all(is_object)
    }

    /// A setter of a list also takes one item.
    fn is_one_of_varargs(&self, at: At) -> bool {
        let module = self.scene.program.module(at);
        // A typed language takes one for a list in other places too.
        (self.scene.traits().exact_types
            || module.parent(at.id).is_some_and(|entry| module.is_setter(entry)))
            && self
                .scene
                .flow
                .values(at)
                .iter()
                .any(|&value| matches!(self.form_of(value), Some(Form::Scalar(_))))
    }

    /// Not so for `(a := b)`, nor for `"a" as const`, which must stay around a literal.
    fn can_edit_inside(&self, group: At, inner: ExprId, shift: &Shift) -> bool {
        let module = self.scene.program.module(group);
        let wraps_constant = matches!(shift, Shift::Wrap(_)) && module.is_frozen(group.id);
        !wraps_constant && !matches!(module.expr(inner), Expr::Bind { .. } | Expr::Sequence(_))
    }

    fn is_new_read(&self, at: At) -> bool {
        self.read_states.get(&at) == Some(&ReadState::New)
    }

    /// The expressions that `x.apply(() => a)` or `output(a)` resolves to.
    pub(super) fn put_in_output(&self, at: At) -> Option<Vec<ExprId>> {
        let (module, flow) = (self.scene.module(at), &self.scene.flow);
        let Expr::Call { callee, args, .. } = module.expr(at.id) else { return None };
        let (callee, argument) = (at.with(*callee), *args.first()?);
        match module.expr(argument) {
            // The type arguments or annotation would have to change too.
            _ if module.has_type_arguments(at.id) => None,
            Expr::Function(function) if flow.method_called(callee) == Some(Method::Apply) => {
                function.annotation.is_none().then(|| function.results.clone())
            }
            _ if flow.intrinsic_of(callee) == Some(Intrinsic::Output) && !self.is_all(callee) => {
                Some(vec![argument])
            }
            _ => None,
        }
    }

    fn is_all(&self, callee: At) -> bool {
        let mut paths = self
            .scene
            .flow
            .values(callee)
            .iter()
            .filter_map(|&value| self.scene.flow.segments(value));
        paths.any(|path| path.last() == Some(&"all"))
    }

    fn lists_put_in_output(&self, at: At) -> Option<Vec<ExprId>> {
        let module = self.scene.module(at);
        let is_single = |&list: &ExprId| matches!(module.expr(module.bare(list)), Expr::List(items) if items.len() == 1 && !module.has_spread(items));
        self.put_in_output(at).filter(|lists| lists.iter().all(is_single))
    }

    pub(super) fn values(&self, at: At) -> Vec<Value> {
        match self.scene.flow.values(at) {
            [] => vec![Value::from(Kind::Unknown)],
            values => values.to_vec(),
        }
    }

    /// What an adapter must allow for, of a value that goes to such a place.
    pub(super) fn presence(&self, at: At, goal: &Goal) -> Presence {
        let (module, values) = (self.scene.module(at), self.values(at));
        let mut presence = Presence::of(&values);
        presence.absent &= !module.is_known_present(at.id);
        if goal.types.to.plain {
            (presence.output, presence.promise) = (false, false);
        } else if presence.absent_inside && presence.plain && !module.checks_absence {
            // One guard inside the Output covers both.
            presence.absent = false;
        }
        // An absent value was an error before, and a list of one is an error now.
        if !goal.was_optional && !values.iter().any(|value| value.is_absent()) {
            (presence.absent, presence.absent_inside) = (false, false);
        }
        presence
    }

    fn adapt(&self, at: At, goal: &Goal) -> Result<Rewriting, Refusal> {
        let (values, shift, presence) = (self.values(at), goal.shift, self.presence(at, goal));
        let Some((op, evidence)) = self.write_adapter(&values, shift, presence)? else {
            let keeps_outline = matches!(
                shift,
                Shift::Map(_) | Shift::Narrow(_) | Shift::Convert { from: None, .. }
            );
            let is_literal = matches!(
                (self.scene.expr(at), shift),
                (Expr::Literal(_), Shift::Convert { .. } | Shift::Retype { .. })
            );
            let is_retyped = (keeps_outline || is_literal) && self.scene.traits().has_pointers;
            return Ok(if is_retyped { self.retype(at, goal) } else { Rewriting::default() });
        };
        if matches!(shift, Shift::Wrap(_)) && self.traces_to(at, Self::is_joined_by_commas, 0) {
            return Err(Refusal::old(SEVERAL_IN_ONE));
        }
        if matches!(shift, Shift::Unwrap(_)) && self.is_changed_later(at) {
            return Err(Refusal::old(
                "The list is changed after this. Pass a single value, once it is known.",
            ));
        }
        if matches!(shift, Shift::Unwrap(_)) && self.loses_dependency(&values) {
            return Err(Refusal::assumed(
                "The empty list becomes no value, and Pulumi then forgets the dependency on the other resource. Pass its output as it is, and add that resource to the `dependsOn` option.",
            ));
        }
        let types = goal.types.clone();
        Ok(Rewriting::of(
            at,
            Action::Adapt { value: at.id, op, layer: Layer::Reshape, types },
            evidence,
        ))
    }

    /// `other.list.apply((all) => all ?? [])`, where the program may leave `other.list` unset.
    fn loses_dependency(&self, values: &[Value]) -> bool {
        let is_unset = |read: At| {
            let is_none_or_this = |given: &&[Value]| given.is_empty() || *given == values;
            let may_be_none = |given: &&[Value]| given.iter().any(|value| value.is_absent());
            self.sites
                .inputs_behind(self.scene, read)
                .is_some_and(|all| all.iter().all(is_none_or_this) || all.iter().any(may_be_none))
        };
        let is_empty = |value: &Value| matches!(value.kind, Kind::Object(list) if value.timing.is_deferred() && self.scene.flow.bounds(list).most == Some(0));
        values.iter().any(is_empty)
            && values.iter().any(|value| matches!(value.kind, Kind::Read(read) if is_unset(read)))
    }

    fn is_changed_later(&self, lists: At) -> bool {
        let module = self.scene.program.module(lists);
        let is_earlier = |change: &At| {
            change.unit == lists.unit
                && module.span(change.id).end <= module.span(lists.id).start
                && module.in_same_function(change.id, lists.id)
        };
        self.scene.flow.values(lists).iter().any(|value| matches!(value.kind, Kind::Object(list) if !self.scene.flow.changes_of(list).iter().all(is_earlier)) && !self.scene.is_filled_once(*value))
    }

    /// Whether the expression passes a test, here or behind a few names.
    fn traces_to(&self, at: At, test: fn(&Self, At) -> bool, depth: usize) -> bool {
        let (module, at) = (self.scene.program.module(at), self.scene.program.bare(at));
        match module.expr(at.id) {
            Expr::Name { binds, .. } if depth < 3 => binds
                .iter()
                .any(|&bind| self.traces_to(at.with(module.unbound(bind)), test, depth + 1)),
            _ => test(self, at),
        }
    }

    fn is_structured_setting(&self, at: At) -> bool {
        let Expr::Call { callee, .. } = self.scene.program.expr(at) else { return false };
        matches!(self.scene.flow.intrinsic_of(at.with(*callee)), Some(Intrinsic::Gives(given)) if given.structured)
    }

    /// `a.join(",")`, `",".join(a)` or `${a},${b}`.
    fn is_joined_by_commas(&self, at: At) -> bool {
        let module = self.scene.program.module(at);
        let is_comma = |id: ExprId| module.word(id).is_some_and(|text| text.trim() == ",");
        match module.expr(at.id) {
            Expr::Call { callee, args, .. }
                if self.scene.flow.method_called(at.with(*callee)) == Some(Method::Join) =>
            {
                let Expr::Access { base, .. } = module.expr(*callee) else { return false };
                is_comma(*base) || args.first().is_none_or(|&separator| is_comma(separator))
            }
            Expr::Operation { operator: Operator::Gives(_), .. } => module.joins_by_comma(at.id),
            _ => false,
        }
    }
}
