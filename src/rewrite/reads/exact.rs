//! Reads in a language where each user of a value is held to its very type, down to whether it is
//! a pointer. The read gets that type back on the spot, unless it goes straight to where the new
//! one is right.

use super::adapters::read_types;
use super::inverse::old_shape;
use super::{ReadState, ReadStates, Reads};
use crate::analyze::{At, Timing, Value, changes_outline};
use crate::api::{Side, Ty};
use crate::ir::{AccessForm, Expr};
use crate::lang::{Action, Method, Op, Retyping, Typed};
use crate::plan::{Course, RecordId, Shift};
use crate::rewrite::decision::{Decision, Refusal, Rewriting};
use crate::rewrite::describe;
use crate::rewrite::sites::{Target, same_outline};
use crate::text::Layer;

impl Reads<'_, '_> {
    pub(super) fn decide_exactly(
        &self,
        access: At,
        targets: &[(RecordId, Target)],
        states: &mut ReadStates,
    ) -> Option<Decision> {
        let (record, target) =
            targets.iter().find(|(_, target)| target.is_changed()).or(targets.first())?;
        let is_clear = targets.iter().all(|(_, other)| other.agrees_with(target));
        let outcome = match self.exactly(access, *record, target) {
            Ok((edit, _)) if !edit.is_empty() && !is_clear => {
                Err(Refusal::assumed(super::AMBIGUOUS))
            }
            outcome => outcome,
        };
        states.insert(access, outcome.as_ref().map_or(ReadState::Refused, |(_, state)| *state));
        let outcome = outcome
            .map(|(edit, _)| Rewriting { is_evident: self.is_gone(*record, target), ..edit });
        let topic = if target.is_changed() { target.topic() } else { describe::retyping(target) };
        Some(self.scene.decide(
            access,
            topic,
            outcome,
            "Read it so that its users see what they saw before.",
        ))
    }

    fn exactly(
        &self,
        access: At,
        record: RecordId,
        target: &Target,
    ) -> Result<(Rewriting, ReadState), Refusal> {
        let (mut edit, way) = self.address(access, target)?;
        let (module, shift) = (self.scene.module(access), target.shift());
        let Retyping { mut from, mut to } = read_types(target);
        let is_output =
            self.scene.flow.values(access).iter().any(|value| value.timing == Timing::Output);
        // Every member of an optional Output is optional.
        let is_inside_optional = is_output && self.has_optional_holder(access);
        to.optional |= is_inside_optional;
        from.optional |=
            is_inside_optional && !matches!(target.course(), Course::Move(to) if to.up > 0);
        (from.plain, to.plain) = (!is_output, !is_output);

        let is_same = way.is_none()
            && !changes_outline(shift)
            && from.optional == to.optional
            && is_alike(&from.ty, &to.ty);
        if target.course() == Course::Dissolve
            || is_same
            || !matches!(module.expr(access.id), Expr::Access { .. })
        {
            return Ok((edit, ReadState::Old));
        } else if way.is_none() && self.takes_new_type(access, target, &from) {
            return Ok((edit, ReadState::New));
        } else if way.is_none()
            && from.optional == to.optional
            && let Some(call) = self.box_for_like_input(access, shift)
        {
            let new = Typed { optional: true, plain: false, ..from };
            let types = Retyping { from: new.clone(), to: new };
            edit.actions.push((
                call,
                Action::Retype { value: call.id, op: Op::SAME, layer: Layer::Convert, types },
            ));
            return Ok((edit, ReadState::New));
        } else if target.record.side == Side::Input {
            if module.is_presence_test(access.id)
                || (way.is_none() && !changes_outline(shift) && from.ty == to.ty)
            {
                return Ok((edit, ReadState::New));
            }
            return Err(Refusal::assumed(
                "It is read back from the arguments, and now has another type. Change its users by hand.",
            ));
        }
        if let (Some(_), Course::Move(destination)) = (&way, target.course()) {
            let name = destination.names().next().expect("it has a name");
            let holder = self
                .scene
                .program
                .migration
                .new_property(record, name)
                .filter(|_| destination.up == 0);
            let holder = holder
                .ok_or(Refusal::old("It is now inside another object. Change the read by hand."))?;
            from =
                Typed { ty: holder.ty, optional: !holder.required || is_inside_optional, ..from };
        }
        let back = match shift {
            // The types say all of it.
            Shift::Map(_) | Shift::Convert { from: None, .. } | Shift::Narrow(_) => None,
            _ => changes_outline(shift).then(|| old_shape(self.scene, shift, true)).transpose()?,
        };
        let (value, layer, types) = (access.id, Layer::Read, Retyping { from, to });
        edit.actions.push(match Op::chain(way, back) {
            Some(op) => (access, Action::Adapt { value, op, layer, types }),
            None => (access, Action::Retype { value, op: Op::SAME, layer, types }),
        });
        Ok((edit, ReadState::Old))
    }

    fn has_optional_holder(&self, access: At) -> bool {
        let Expr::Access { base, form: AccessForm::Dot, .. } = self.scene.expr(access) else {
            return false;
        };
        let values = self.scene.flow.values(access.with(*base));
        let is_output = |value: &&Value| value.timing == Timing::Output;
        let mut outputs = values.iter().filter(is_output).peekable();
        outputs.peek().is_some()
            && (outputs.any(|value| value.is_absent())
                || self.has_optional_holder(access.with(*base)))
    }

    /// `pulumi.Int(found.Id)`, alone or in a list, where both are now strings.
    fn box_for_like_input(&self, access: At, shift: &Shift) -> Option<At> {
        let (module, call) = (self.scene.module(access), self.scene.program.parent(access)?);
        self.scene.unboxed(call).filter(|_| matches!(shift, Shift::Convert { .. }))?;
        let value = module.grouped(call.id);
        let is_list =
            |&list: &_| matches!(module.expr(list), Expr::List(items) if !module.has_spread(items));
        let list = module.parent(value).filter(is_list);
        let demands = self.sites.live_demands(access.with(list.unwrap_or(value)));
        let is_alike =
            |own: &Shift| if list.is_some() { own.inner() == Some(shift) } else { own == shift };
        (!demands.is_empty() && demands.iter().all(|demand| is_alike(demand.target.shift())))
            .then_some(call)
    }

    /// Whether it is set as an input that has changed alike, or exported with the same data.
    fn takes_new_type(&self, access: At, target: &Target, new: &Typed) -> bool {
        let (demands, shift) = (self.sites.live_demands(access), target.shift());
        let fits = |input: &Target| {
            let to = input.types().to;
            let has_same_steps = same_outline(input.shift(), shift);
            // An input may be a pointer or not, but a plain value must be just what is asked for.
            has_same_steps
                && to.ty == new.ty
                && (to.optional == new.optional || (to.optional && !new.plain))
        };
        if !demands.is_empty() {
            return demands.iter().all(|demand| fits(&demand.target));
        }
        let callee = match self.scene.module(access).parent_expr(access.id) {
            Some(Expr::Call { callee, .. }) => self.scene.flow.method_called(access.with(*callee)),
            _ => None,
        };
        callee == Some(Method::Export) && !changes_outline(shift)
    }
}

/// Whether two types differ at most in the names of objects and enums, which programs rename too.
fn is_alike(one: &Ty, other: &Ty) -> bool {
    let nameless = |leaf: &Ty| match leaf {
        Ty::Object(_) => Ty::Object(String::new()),
        Ty::Enum(_) => Ty::Enum(String::new()),
        other => other.clone(),
    };
    one.map_leaves(&nameless) == other.map_leaves(&nameless)
}
