//! Whether a value is there, and when: what an adapter must guard against and wait for.

use crate::analyze::{Kind, Timing, Value};
use crate::lang::{Carrier, Op};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Presence {
    pub plain: bool,
    pub output: bool,
    pub promise: bool,
    /// The value itself may be absent.
    pub absent: bool,
    /// It may be an Output or promise of an absent value.
    pub absent_inside: bool,
    pub null: bool,
}

impl Presence {
    pub fn of(values: &[Value]) -> Self {
        let mut found = Self::default();
        for value in values {
            let is_deferred = value.timing.is_deferred();
            let is_vague = matches!(value.kind, Kind::Unknown | Kind::Data | Kind::Named(_))
                && value.ty.is_none();
            if value.is_absent() || is_vague {
                *(if is_deferred { &mut found.absent_inside } else { &mut found.absent }) = true;
                found.null |= value.kind != Kind::Undefined;
            }
            if is_vague && value.kind != Kind::Data && value.timing == Timing::Now {
                (found.output, found.absent_inside) = (true, true);
            }
            found.plain |= !is_deferred && !value.is_absent();
            found.output |= value.timing == Timing::Output;
            found.promise |= value.timing == Timing::Promise;
        }
        found
    }

    /// An adapter for the value once it is there, made to work on the value as it is.
    pub fn lift(self, op: Op) -> Op {
        let guard = |op: Op, needed: bool| if needed { op.if_present(self.null) } else { op };
        let carrier = if self.plain || self.promise { Carrier::Input } else { Carrier::Output };
        match self.output || self.promise {
            true => guard(
                Op::Resolved { carrier, op: guard(op, self.absent_inside).into() },
                self.absent,
            ),
            false => guard(op, self.absent),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Scalar;

    const TEXT: Kind = Kind::Scalar(Scalar::String);

    #[test]
    fn a_value_that_is_always_there_needs_no_guard() {
        assert_eq!(Presence::of(&[TEXT.into()]).lift(Op::Wrap), Op::Wrap);
    }

    #[test]
    fn only_a_value_that_can_be_null_is_tested_for_it() {
        let lifted = |absent: Kind| Presence::of(&[TEXT.into(), absent.into()]).lift(Op::Wrap);
        assert_eq!(lifted(Kind::Undefined), Op::Wrap.if_present(false));
        assert_eq!(lifted(Kind::Null), Op::Wrap.if_present(true));
    }

    #[test]
    fn an_output_is_guarded_inside() {
        let values = [TEXT, Kind::Undefined].map(|kind| Value::from(kind).at(Timing::Output));
        let inside = Op::Wrap.if_present(false).into();
        assert_eq!(
            Presence::of(&values).lift(Op::Wrap),
            Op::Resolved { carrier: Carrier::Output, op: inside }
        );
    }
}
