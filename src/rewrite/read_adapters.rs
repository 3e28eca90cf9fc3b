//! The adapter that gives a read its old shape, and the place where it reads best.

use super::Sites;
use super::adapters::Presence;
use super::consumers::{Consumer, ReadState};
use super::demands::Target;
use super::outcome::{Refusal, Steps};
use crate::analyze::{At, Value, changes_outline};
use crate::api::{Scalar, Side};
use crate::ir::{AccessForm, Expr};
use crate::lang::{Action, Method, Op};
use crate::plan::{PropertyFate, Shift};
use crate::text::Layer;

impl Sites<'_> {
    pub(super) fn adapter_steps(
        &mut self,
        read: At,
        access: At,
        target: &Target,
        holders: &[At],
        consumers: &[Consumer],
    ) -> Result<Steps, Refusal> {
        let (module, property) = (self.program.module(read), target.property());
        let shift = &property.shift;
        let inner = self.uses_in_callback(read, holders, consumers);
        // The old list was empty where the new value is absent, and code relies on having a list.
        let was_empty =
            matches!(shift, Shift::Unwrap(_)) && !property.was_optional && property.is_optional;
        if matches!(shift, Shift::Unwrap(inner) if !changes_outline(inner))
            && !(was_empty && module.checks_absence)
            && let Some(steps) = self.drop_indexes(read, &inner)
        {
            return Ok(steps);
        }
        let site = match inner[..] {
            // Python's `f"{p=}"` prints its own text.
            [(only, _)]
                if module.file.bytes[module.span(only.id).end..].starts_with(b"=")
                    && matches!(module.parent_expr(only.id), Some(Expr::Group(_))) =>
            {
                read
            }
            // One adapter inside the callback reads better than two callbacks in a row.
            [(only, _)] if module.is_dereferenced(only.id) => only.with(module.grouped(only.id)),
            [(only, _)] if !module.is_presence_test(only.id) => only,
            _ => read,
        };
        let mut presence = Presence::of(self.flow.values(site));
        let is_optional = property.is_optional || property.was_optional;
        let is_needed = !presence.output
            && (module.is_dereferenced(site.id) || module.is_known_present(site.id));
        if presence.output {
            // An access to something absent has already failed or been cut short.
            (presence.absent, presence.plain, presence.absent_inside) = (false, false, is_optional);
        }
        presence.absent = !is_needed
            && (presence.absent
                || (property.is_optional && !property.was_optional && !presence.output));
        let mut op = old_shape(shift, property.is_optional && !is_needed)?;
        if op == Op::Wrap
            && (was_empty || (is_needed && module.is_dereferenced(site.id) && is_optional))
        {
            (op, presence.absent, presence.absent_inside) = (Op::WrapOrEmpty, false, false);
        }
        if target.record.side == Side::Input && !presence.output {
            op = self.input_adapter(access, shift, op, &mut presence)?;
        } else {
            op = presence.lift(op);
        }
        Ok(vec![(site, Action::Adapt { value: site.id, op, layer: Layer::Read })])
    }

    /// An input that is read back is whatever the program wrote to it.
    fn input_adapter(
        &self,
        access: At,
        shift: &Shift,
        op: Op,
        presence: &mut Presence,
    ) -> Result<Op, Refusal> {
        if matches!(op, Op::Wrap | Op::WrapOrEmpty) {
            return Ok(presence.lift(op));
        }
        let values = self.flow.written_behind(access);
        let (written, is_unseen) = (Presence::of(values), values.is_empty());
        // Each of these is put in a list as it is, so the list is plain and its item is what it was.
        let is_scalar = |&value: &Value| value.is_absent() || self.flow.scalar_of(value).is_some();
        if let Shift::Wrap(inner) = shift
            && !is_unseen
            && !written.absent_inside
            && values.iter().all(is_scalar)
        {
            let element = if let Shift::Scalar(kind) = **inner { kind } else { Scalar::String };
            return Ok(Op::Plain {
                element,
                deferred: written.output || written.promise,
                op: presence.lift(op).into(),
            });
        }
        if written.output || written.promise || is_unseen {
            (presence.plain, presence.output) = (true, true);
            if written.plain || is_unseen {
                return Err(Refusal::assumed(
                    "It may be a plain value or an Output here. Change its users by hand.",
                ));
            }
        }
        Ok(presence.lift(op))
    }

    /// The uses of the parameter in `read.apply(parameter => ...)`, if it is that simple.
    fn uses_in_callback(
        &self,
        read: At,
        holders: &[At],
        consumers: &[Consumer],
    ) -> Vec<(At, Consumer)> {
        let module = self.program.module(read);
        let apply = module
            .access_on(read.id)
            .filter(|&(id, _)| self.flow.method_called(read.with(id)) == Some(Method::Apply));
        let call = apply.and_then(|(id, _)| module.call_of(id)).map(|id| module.expr(id));
        let Some(Expr::Call { args, .. }) = call else { return Vec::new() };
        let Some(Expr::Function(callback)) = args.first().map(|&id| module.expr(id)) else {
            return Vec::new();
        };
        let Some(&parameter) = callback.parts.first() else { return Vec::new() };
        if !matches!(module.expr(parameter), Expr::Bind { annotation: None, name, value, .. } if !name.is_empty() && matches!(module.expr(*value), Expr::Slot))
        {
            return Vec::new();
        }
        let names = holders.iter().zip(consumers).filter_map(|(&holder, &consumer)| {
            match self.program.expr(holder) {
                Expr::Name { binds, .. }
                    if holder.unit == read.unit && binds.contains(&parameter) =>
                {
                    Some((holder, consumer, binds.len()))
                }
                _ => None,
            }
        });
        let names: Vec<_> = names.collect();
        let is_steady = names.iter().all(|&(_, _, binds)| binds == 1);
        names
            .into_iter()
            .filter(|_| is_steady)
            .map(|(name, consumer, _)| (name, consumer))
            .collect()
    }

    /// Where the old list was only ever asked for its first item, that is now the value itself.
    fn drop_indexes(&self, read: At, in_callback: &[(At, Consumer)]) -> Option<Steps> {
        let module = self.program.module(read);
        let uses: Vec<At> = if in_callback.is_empty() {
            vec![read]
        } else {
            in_callback.iter().map(|found| found.0).collect()
        };
        let mut steps = Vec::new();
        for name in uses.into_iter().filter(|name| !module.is_presence_test(name.id)) {
            let (access, key) = module.access_on(name.id)?;
            if key != Some("0")
                || !matches!(module.expr(access), Expr::Access { form: AccessForm::Index, .. })
            {
                return None;
            }
            // In `list?.[0].name` the `?.` guards all that follows.
            if module.is_optional_access(access) && module.is_dereferenced(access) {
                return None;
            }
            steps.push((read.with(access), Action::DropAccess { access }));
        }
        (!steps.is_empty()).then_some(steps)
    }

    /// A variable of a pattern that must itself keep the old shape gets a statement of its own.
    pub(super) fn extracted(
        &mut self,
        access: At,
        target: &Target,
        reads: &[(At, &[At])],
    ) -> Result<Steps, Refusal> {
        let property = target.property();
        let key = match &property.fate {
            PropertyFate::Renamed(new) => self.spelled(new),
            PropertyFate::Kept => self.spelled(&property.name),
            _ => {
                return Err(Refusal::old(
                    "It is read by destructuring. Change the pattern by hand.",
                ));
            }
        };
        let op = Presence::of(self.flow.values(access))
            .lift(old_shape(&property.shift, property.is_optional)?);
        self.read_states.extend(reads.iter().map(|&(read, _)| (read, ReadState::Old)));
        Ok(vec![(access, Action::Extract { access: access.id, key, op })])
    }
}

/// The adapter from a present value of the new type to the old one.
fn old_shape(shift: &Shift, maybe_empty: bool) -> Result<Op, Refusal> {
    let inside =
        |inner: &Shift| changes_outline(inner).then(|| old_shape(inner, maybe_empty)).transpose();
    Ok(match shift {
        Shift::Wrap(inner) => match inside(inner)? {
            Some(op) => Op::Then(
                Op::First { maybe_empty }.into(),
                Op::IfPresent { null: false, op: op.into() }.into(),
            ),
            None => Op::First { maybe_empty },
        },
        Shift::Unwrap(inner) => {
            inside(inner)?.map_or(Op::Wrap, |op| Op::Then(op.into(), Op::Wrap.into()))
        }
        Shift::List(inner) => Op::Each(old_shape(inner, maybe_empty)?.into()),
        Shift::Convert { from: Some(from), to } => Op::Convert { from: *to, to: *from },
        _ => return Err(Refusal::assumed("No conversion is safe. Change the code that uses it.")),
    })
}
