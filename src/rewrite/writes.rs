//! Giving one written value its new shape, in the plainest form that is provably right.

use super::Sites;
use super::adapters::{Presence, SEVERAL_IN_ONE};
use super::consumers::ReadState;
use super::demands::Target;
use super::outcome::{Refusal, Steps};
use super::scalars::{converted, fits};
use crate::analyze::{At, Kind, Value};
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Fallback, Literal, Operator};
use crate::lang::{Action, Intrinsic, Method, Op};
use crate::plan::Shift;
use crate::report::Evidence;
use crate::text::Layer;

/// The steps that reshape a value; none if it is right already.
#[derive(Debug, Clone, Default)]
pub(super) struct Reshaping {
    pub steps: Steps,
    pub is_evident: bool,
}

impl Reshaping {
    fn of(at: At, action: Action, evidence: Evidence) -> Self {
        Self { steps: vec![(at, action)], is_evident: evidence == Evidence::Old }
    }

    fn and(mut self, other: Self) -> Self {
        self.steps.extend(other.steps);
        self.is_evident |= other.is_evident;
        self
    }

    pub fn evidence(&self) -> Evidence {
        if self.is_evident { Evidence::Old } else { Evidence::Assumed }
    }
}

impl Sites<'_> {
    pub(super) fn reshape(
        &mut self,
        at: At,
        shift: &Shift,
        target: &Target,
    ) -> Result<Reshaping, Refusal> {
        let module = self.program.module(at);
        let has_no_value = module.is_absent(at.id) || module.always_leaves(at.id);
        if !shift.affects_value() || has_no_value || self.is_new_read(at) {
            return Ok(Reshaping::default());
        }
        let bare = self.program.bare(at);
        match (module.expr(at.id), module.expr(bare.id), shift) {
            (Expr::Group(inner), ..) if self.can_edit_inside(at, *inner, shift) => {
                self.reshape(at.with(*inner), shift, target)
            }
            (_, Expr::List(items), Shift::Unwrap(inner))
                if !self.has_spread(at, items) && !self.is_changed_later(bare) =>
            {
                match items.as_slice() {
                    [] if !target.property().is_optional => {
                        Err(Refusal::old("The list is empty, and a value is required. Give one."))
                    }
                    [] => {
                        Ok(Reshaping::of(bare, Action::Unbracket { list: bare.id }, Evidence::Old))
                    }
                    [item] => {
                        let item = at.with(*item);
                        self.findings.may_erase_evidence |= self
                            .flow
                            .values(item)
                            .iter()
                            .any(|&value| self.form_of(value).is_none());
                        let inside = self.reshape(item, inner, target)?;
                        Ok(Reshaping::of(bare, Action::Unbracket { list: bare.id }, Evidence::Old)
                            .and(inside))
                    }
                    _ => self.adapt(at, shift, target),
                }
            }
            (_, Expr::List(items), Shift::List(inner) | Shift::Wrap(inner))
                if !self.has_spread(at, items)
                    && !matches!(shift, Shift::Wrap(inner) if matches!(**inner, Shift::List(_))) =>
            {
                self.reshape_all(at, items, inner, target)
            }
            (_, _, Shift::List(inner)) if self.is_one_of_varargs(at) => {
                self.reshape(at, inner, target)
            }
            (Expr::Literal(literal), _, Shift::Convert { to, .. }) => {
                let is_done = self
                    .flow
                    .scalar_of(Kind::Literal(at).into())
                    .is_some_and(|kind| fits(kind, *to));
                let is_float = *to == Scalar::Number && self.program.language.traits().has_builders;
                let to = match converted(literal, *to).filter(|_| !is_done) {
                    Some(Literal::Number(whole)) if is_float && !whole.contains('.') => {
                        Literal::Number(whole + ".0")
                    }
                    Some(to) => to,
                    None => return self.adapt(at, shift, target),
                };
                Ok(Reshaping::of(at, Action::SetLiteral { literal: at.id, to }, Evidence::Old))
            }
            (Expr::Literal(_), _, Shift::Wrap(inner)) if inner.affects_value() => {
                let outside = self.adapt(at, &Shift::Wrap(Shift::Opaque.into()), target)?;
                Ok(outside.and(self.reshape(at, inner, target)?))
            }
            (Expr::Branch { then, otherwise: Some(otherwise), .. }, ..) => {
                // A setter takes one Output for a list, so the arms need no edit.
                let is_set = module.parent(at.id).is_some_and(|entry| module.is_setter(entry));
                let is_plain =
                    |op: &Op| *op == Op::Wrap || (is_set && matches!(op, Op::Resolved { .. }));
                match self.adapt(at, shift, target) {
                    Ok(whole) if matches!(&whole.steps[..], [(_, Action::Adapt { op, .. })] if is_plain(op)) => {
                        Ok(whole)
                    }
                    whole => self
                        .reshape_all(at, &[*then, *otherwise], shift, target)
                        .or_else(|refusal| whole.map_err(|_| refusal)),
                }
            }
            // An adapted left side could change which side is taken.
            (Expr::Choice { when, left, right }, ..) if *when != Fallback::Truthy => {
                match self.reshape(at.with(*left), shift, target) {
                    Ok(left) if left.steps.is_empty() => {
                        self.reshape(at.with(*right), shift, target)
                    }
                    Ok(left)
                        if *when == Fallback::Absent
                            && matches!(shift, Shift::Wrap(_))
                            && self
                                .flow
                                .values(at.with(*right))
                                .iter()
                                .any(|value| !value.is_absent())
                            && self
                                .reshape(at.with(*right), shift, target)
                                .is_ok_and(|right| right.steps.is_empty()) =>
                    {
                        Ok(left)
                    }
                    _ => self.adapt(at, shift, target),
                }
            }
            (_, _, Shift::Wrap(inner))
                if matches!(**inner, Shift::Scalar(_))
                    && self.traces_to(at, Self::is_structured_setting, 0) =>
            {
                Ok(Reshaping::default())
            }
            (_, _, Shift::Wrap(inner))
                if **inner == Shift::Opaque
                    && self.traces_to(at, Self::is_structured_setting, 0) =>
            {
                Err(Refusal::assumed(
                    "The setting is a list or an object. If it is not yet a list, make it one.",
                ))
            }
            (_, _, Shift::Unwrap(_)) if let Some(lists) = self.lists_put_in_output(at) => {
                self.reshape_all(at, &lists, shift, target)
            }
            _ => self.adapt(at, shift, target),
        }
    }

    fn reshape_all(
        &mut self,
        at: At,
        parts: &[ExprId],
        shift: &Shift,
        target: &Target,
    ) -> Result<Reshaping, Refusal> {
        parts.iter().try_fold(Reshaping::default(), |all, &part| {
            Ok(all.and(self.reshape(at.with(part), shift, target)?))
        })
    }

    /// A setter of a list also takes one item.
    fn is_one_of_varargs(&self, at: At) -> bool {
        let module = self.program.module(at);
        module.parent(at.id).is_some_and(|entry| module.is_setter(entry))
            && self.flow.values(at).iter().any(|&value| self.flow.scalar_of(value).is_some())
    }

    /// Not so for `(a := b)`, nor for `"a" as const`, which must stay around a literal.
    fn can_edit_inside(&self, group: At, inner: ExprId, shift: &Shift) -> bool {
        let module = self.program.module(group);
        let wraps_constant =
            matches!(shift, Shift::Wrap(_)) && module.text(group.id).ends_with(b"const");
        !wraps_constant && !matches!(module.expr(inner), Expr::Bind { .. } | Expr::Sequence(_))
    }

    fn is_new_read(&self, at: At) -> bool {
        self.read_states.get(&at) == Some(&ReadState::New)
    }

    fn has_spread(&self, at: At, items: &[ExprId]) -> bool {
        items.iter().any(|&item| matches!(self.program.expr(at.with(item)), Expr::Spread(_)))
    }

    /// The one-item literals that `x.apply(() => [a])` or `output([a])` resolves to.
    fn lists_put_in_output(&self, at: At) -> Option<Vec<ExprId>> {
        let module = self.program.module(at);
        let Expr::Call { callee, args, .. } = module.expr(at.id) else { return None };
        let (callee, argument) = (at.with(*callee), *args.first()?);
        let is_plain_call = module.file.bytes[module.span(callee.id).end..].starts_with(b"(");
        let lists = match module.expr(argument) {
            Expr::Function(function)
                if self.flow.method_called(callee) == Some(Method::Apply)
                    && function.annotation.is_none() =>
            {
                function.results.clone()
            }
            _ if self.flow.intrinsic_of(callee) == Some(Intrinsic::Output)
                && !module.text(callee.id).ends_with(b"all") =>
            {
                vec![argument]
            }
            _ => return None,
        };
        let is_single = |&list: &ExprId| matches!(module.expr(module.bare(list)), Expr::List(items) if items.len() == 1 && !self.has_spread(at, items));
        (is_plain_call && lists.iter().all(is_single)).then_some(lists)
    }

    fn adapt(&mut self, at: At, shift: &Shift, target: &Target) -> Result<Reshaping, Refusal> {
        let values = match self.flow.values(at) {
            [] => vec![Value::from(Kind::Unknown)],
            values => values.to_vec(),
        };
        let mut presence = Presence::of(&values);
        presence.absent &= !self.program.module(at).is_known_present(at.id);
        if target.is_plain {
            (presence.output, presence.promise) = (false, false);
        } else if presence.absent_inside
            && presence.plain
            && !self.program.module(at).checks_absence
        {
            // One guard inside the Output covers both.
            presence.absent = false;
        }
        // An absent value was an error before, and a list of one is an error now.
        if !target.property().was_optional && !values.iter().any(|value| value.is_absent()) {
            (presence.absent, presence.absent_inside) = (false, false);
        }
        let Some((op, evidence)) = self.write_adapter(&values, shift, presence)? else {
            return Ok(Reshaping::default());
        };
        if matches!(shift, Shift::Wrap(_)) && self.traces_to(at, Self::is_joined_by_commas, 0) {
            return Err(Refusal::old(SEVERAL_IN_ONE));
        }
        if matches!(shift, Shift::Unwrap(_)) && self.is_changed_later(at) {
            return Err(Refusal::old(
                "The list is changed after this. Pass a single value, once it is known.",
            ));
        }
        self.findings.may_erase_evidence |= op != Op::Wrap
            || evidence == Evidence::Assumed
            || !self.program.module(at).is_tight(at.id);
        self.findings.met_unknown |= op != Op::Wrap;
        Ok(Reshaping::of(at, Action::Adapt { value: at.id, op, layer: Layer::Reshape }, evidence))
    }

    fn is_changed_later(&self, lists: At) -> bool {
        let module = self.program.module(lists);
        let is_earlier = |change: &At| {
            change.unit == lists.unit
                && module.span(change.id).end <= module.span(lists.id).start
                && module.in_same_function(change.id, lists.id)
        };
        self.flow.values(lists).iter().any(|value| matches!(value.kind, Kind::Object(list) if !self.flow.changes_of(list).iter().all(is_earlier)))
    }

    /// Whether the expression passes a test, here or behind a few names.
    fn traces_to(&self, at: At, test: fn(&Self, At) -> bool, depth: usize) -> bool {
        let (module, at) = (self.program.module(at), self.program.bare(at));
        match module.expr(at.id) {
            Expr::Name { binds, .. } if depth < 3 => binds
                .iter()
                .any(|&bind| self.traces_to(at.with(module.unbound(bind)), test, depth + 1)),
            _ => test(self, at),
        }
    }

    fn is_structured_setting(&self, at: At) -> bool {
        let Expr::Call { callee, .. } = self.program.expr(at) else { return false };
        matches!(self.flow.intrinsic_of(at.with(*callee)), Some(Intrinsic::Gives(given)) if given.structured)
    }

    /// `a.join(",")`, `",".join(a)` or `${a},${b}`.
    fn is_joined_by_commas(&self, at: At) -> bool {
        let module = self.program.module(at);
        let is_comma = |id: ExprId| module.word(id).is_some_and(|text| text.trim() == ",");
        match module.expr(at.id) {
            Expr::Call { callee, args, .. }
                if self.flow.method_called(at.with(*callee)) == Some(Method::Join) =>
            {
                let Expr::Access { base, .. } = module.expr(*callee) else { return false };
                is_comma(*base) || args.first().is_none_or(|&separator| is_comma(separator))
            }
            Expr::Operation { operator: Operator::Gives(_), operands } => {
                operands.windows(2).any(|pair| {
                    let between =
                        module.file.bytes.get(module.span(pair[0]).end..module.span(pair[1]).start);
                    matches!(between, Some(b"," | b"},${"))
                })
            }
            _ => false,
        }
    }
}
