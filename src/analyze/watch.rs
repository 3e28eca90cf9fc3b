//! Watchers: what happens when a variable gets a new value.

use super::calls::CallId;
use super::frames::Spot;
use super::members::{Load, MemberKey};
use super::{At, Exposure, Flow, Kind, Leak, ObjectId, ObjectKind, Timing, TypeId, Value, Var};
use crate::api::Scalar;
use crate::ir::Fact;
use crate::lang::Method;

/// What happens to a value on its way from one variable to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Via {
    Same,
    /// Only what is not undefined.
    Defined,
    /// Only what is not absent. An Output always is something.
    Present,
    /// What is false in a test, as an absent value.
    Falsy,
    /// Only what fits what a test has shown.
    Narrowed(Fact),
    /// Only what a test for this class can come out so for.
    Tested {
        class: At,
        outcome: bool,
    },
    Timed(Timing),
    /// Returned by an asynchronous function.
    Promised,
    Awaited,
    Declared(TypeId),
    /// A literal as it is, and anything else as this scalar.
    Boxed(Scalar),
    /// Into this use of a variable.
    Used(At),
    /// Taken from this instance or class, which a method then has as its receiver.
    TakenFrom(Kind),
    /// From the receivers of a method of this class to its `this`.
    AsInstance(At),
    /// The same to its `cls`.
    AsClass(At),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Watch<'a> {
    Flow(Var, Via),
    Load(Load<'a>),
    /// The values are keys to load from `base`.
    LoadBy {
        base: Var,
        to: Var,
        at: At,
        lenient: bool,
    },
    /// `value` is stored under `name`, which the expression `key` beside it gives.
    Store {
        name: MemberKey<'a>,
        key: crate::ir::ExprId,
        value: Spot,
    },
    /// The values are keys to store in `base`.
    StoreBy {
        base: Var,
        key: Spot,
        value: Spot,
    },
    /// The values are keys, under which the object holds those of `value`.
    KeyOf {
        object: ObjectId,
        value: Var,
    },
    Call(CallId),
    /// The values are receivers of the call. If `direct`, they have no method of their own.
    Method {
        call: CallId,
        method: Method,
        direct: bool,
    },
    /// The values are operands of this operation.
    Operand(Spot),
    /// The values are bases of this class.
    Base(At),
    /// The values are pairs of key and value for this object.
    Pair(ObjectId),
    /// The values are spliced into this variable if lists, and added to it if not.
    Flatten(Var, At),
    Leak(Leak),
    /// The values are inside something that leaks.
    Expose(Exposure),
    /// The same for an entry of a literal, whose expression is not itself said to leak.
    ExposeEntry(Exposure),
    /// The values are added to this object.
    Addition(ObjectId),
}

impl<'a> Flow<'a> {
    pub(super) fn react(&mut self, watch: Watch<'a>, value: Value) {
        match watch {
            Watch::Flow(to, via) => self.pass(value, via, to),
            Watch::Load(load) => self.load_from(value, load),
            Watch::LoadBy { base, to, at, lenient } => {
                if let Some(key) = self.key_of(value) {
                    self.watch(base, Watch::Load(Load { key, to, at, lenient }));
                }
            }
            Watch::Store { name, key, value: stored } => {
                self.store_in(value, name, stored.with(key), stored)
            }
            Watch::StoreBy { base, key, value: stored } => {
                if let Some(name) = self.key_of(value) {
                    self.watch(base, Watch::Store { name, key: key.id, value: stored });
                }
            }
            Watch::KeyOf { object, value: stored } => {
                if let Some(key) = self.key_of(value) {
                    self.put(object, key, stored);
                }
            }
            Watch::Call(call) => self.call_value(value, call),
            Watch::Method { call, method, direct } => self.call_method(value, call, method, direct),
            Watch::Operand(operation) => self.operate(value, operation),
            Watch::Base(class) => self.inherit(value, class),
            Watch::Pair(object) => self.put_pair(value, object),
            Watch::Flatten(to, at) => self.flatten(value, to, at),
            Watch::Leak(leak) => self.leak_value(value, leak),
            Watch::Expose(exposure) | Watch::ExposeEntry(exposure) => self.expose(value, exposure),
            Watch::Addition(object) => self.note_addition(object),
        }
    }

    fn pass(&mut self, value: Value, via: Via, to: Var) {
        let is_plain = !value.timing.is_deferred();
        let value = match via {
            Via::Defined if is_plain && value.kind == Kind::Undefined => return,
            Via::Present if is_plain && value.is_absent() => return,
            Via::Falsy if self.scalar_of(value) == Some(Scalar::Boolean) && is_plain => {
                self.absent()
            }
            Via::Falsy
                if !is_plain
                    || !(value.is_absent() || matches!(value.kind, Kind::Unknown | Kind::Data)) =>
            {
                return;
            }
            Via::Narrowed(fact) if !self.may_fit(value, fact) => return,
            Via::Tested { class, outcome } => return self.pass_tested(value, class, outcome, to),
            Via::Timed(timing) => value.at(timing),
            Via::Promised if is_plain => value.at(Timing::Promise),
            Via::Awaited if value.timing == Timing::Promise => value.at(Timing::Now),
            Via::Declared(ty) => return self.declare(value, ty, to),
            Via::Boxed(scalar) if !matches!(value.kind, Kind::Literal(_)) => {
                Kind::Scalar(scalar).into()
            }
            Via::Boxed(_) => value.kind.into(),
            Via::Used(at) if matches!(value.kind, Kind::Held(_)) => {
                Value { kind: Kind::Read(at), ..value }
            }
            Via::TakenFrom(receiver) => return self.take_member(value, receiver, to),
            Via::AsInstance(class) => return self.give_instance(value, class, to),
            Via::AsClass(class) => return self.give_class(value, class, to),
            _ => value,
        };
        self.add(to, value);
    }

    fn may_fit(&self, value: Value, fact: Fact) -> bool {
        let is_plain = !value.timing.is_deferred();
        // A read may have its old shape or its new one.
        let is_vague = matches!(value.kind, Kind::Read(_) | Kind::Held(_))
            || (matches!(value.kind, Kind::Unknown | Kind::Data) && value.ty.is_none());
        let is_list = is_plain && self.container_of(value) == Some(ObjectKind::List);
        match fact {
            Fact::Present => !(is_plain && value.is_absent()),
            Fact::List => is_vague || is_list,
            Fact::NotList => is_vague || !is_list || value.kind == Kind::Unknown,
            Fact::NotText => !is_plain || self.scalar_of(value) != Some(Scalar::String),
        }
    }
}
