//! What the program does with a value that it reads, and so whether the read is migrated yet.

use rustc_hash::FxHashMap;

use super::{ReadState, Reads};
use crate::analyze::{At, Kind, Type};
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Fallback, Operator};
use crate::lang::{Intrinsic, Method};
use crate::plan::Shift;
use crate::rewrite::sites::{Demand, same_outline};

/// What one expression that holds the value has done to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Consumer {
    /// Passed on to other holders.
    Passing,
    /// Only tested for presence.
    Tested,
    /// Only tested for truth, in which an empty string and an empty list may differ.
    TestedForTruth,
    /// Written to an input that changed in the same way.
    SameInput,
    /// `[0]`, which strings have too.
    FirstItem,
    /// Its length, which strings have too.
    Length,
    /// Changes the list in place.
    Mutated,
    /// Works only on a list.
    AsList,
    /// Works only on a single value.
    AsSingle,
    /// Converted to another scalar.
    Converted,
    /// Might work on anything.
    Neutral,
}

impl Reads<'_, '_> {
    /// For each read of a changed value, the expressions that hold what it gives.
    pub(super) fn holders(&self) -> FxHashMap<At, Vec<At>> {
        let mut holders: FxHashMap<At, Vec<At>> = FxHashMap::default();
        for at in self.scene.program.expressions().filter(|_| !self.scene.flow.reads.is_empty()) {
            for value in self.scene.flow.values(at) {
                if let Kind::Read(read) = value.kind {
                    let all = holders.entry(read).or_default();
                    if all.last() != Some(&at) {
                        all.push(at);
                    }
                }
            }
        }
        holders
    }

    pub(super) fn read_state(&self, shift: &Shift, consumers: &[Consumer]) -> ReadState {
        let has = |wanted: Consumer| consumers.contains(&wanted);
        let only = |allowed: &[Consumer]| {
            consumers.iter().all(|found| {
                allowed.contains(found)
                    || matches!(
                        found,
                        Consumer::Passing
                            | Consumer::Tested
                            | Consumer::TestedForTruth
                            | Consumer::SameInput
                    )
            })
        };
        let is_new = match shift {
            // A value that only passes out of sight has users that we do not know.
            _ if only(&[]) => has(Consumer::Tested) || has(Consumer::SameInput),
            Shift::Wrap(_) => {
                (has(Consumer::FirstItem) && only(&[Consumer::FirstItem, Consumer::Length]))
                    || has(Consumer::Mutated)
                    || (has(Consumer::AsList) && !has(Consumer::AsSingle))
            }
            Shift::Unwrap(_) => {
                has(Consumer::AsSingle)
                    && ![Consumer::AsList, Consumer::FirstItem, Consumer::Mutated]
                        .into_iter()
                        .any(has)
            }
            _ => only(&[Consumer::Converted]),
        };
        if is_new { ReadState::New } else { ReadState::Old }
    }

    /// One for each holder, then one for the places where the value leaves the program.
    pub(super) fn consumers(
        &self,
        read: At,
        holders: &[At],
        leaks: &[At],
        shift: &Shift,
    ) -> Vec<Consumer> {
        let consumer = |&holder: &At| match self.consumer(read, holder, shift) {
            // Code that handles other values too says nothing about this one.
            Consumer::AsList | Consumer::AsSingle | Consumer::FirstItem
                if self.is_mixed(read, holder) =>
            {
                Consumer::Neutral
            }
            consumer => consumer,
        };
        let mut found: Vec<_> = holders.iter().map(consumer).collect();
        let mut explained: Vec<At> =
            holders.iter().filter_map(|&holder| self.scene.program.parent(holder)).collect();
        for (&holder, _) in
            holders.iter().zip(&found).filter(|(_, found)| **found == Consumer::SameInput)
        {
            // It is the input's value, or an item of it.
            let inputs = [Some(self.with_arms(holder)), self.scene.program.parent(holder)];
            for demand in inputs
                .iter()
                .flatten()
                .find_map(|at| self.sites.demands.get(at))
                .into_iter()
                .flatten()
            {
                let expectation = &self.sites.sinks[demand.sink].expectation;
                // What has the SDK's type changes with it, wherever it goes.
                explained.extend(if expectation.is_declared {
                    leaks
                } else {
                    std::slice::from_ref(&expectation.place)
                });
            }
        }
        found.extend(
            leaks.iter().any(|place| !explained.contains(place)).then_some(Consumer::Neutral),
        );
        found
    }

    fn consumer(&self, read: At, holder: At, shift: &Shift) -> Consumer {
        let module = self.scene.program.module(holder);
        if let Some(consumer) = self.as_input(read, holder, shift) {
            return consumer;
        }
        let Some(parent) = self.scene.program.parent(holder) else { return Consumer::Passing };
        let is_declared = |at: At| {
            self.scene.flow.declared_type(at).is_some_and(|ty| !matches!(ty, Type::Property { .. }))
        };
        match self.scene.program.expr(parent) {
            Expr::Operation { operator: Operator::Equal | Operator::NotEqual, .. }
                if module.is_presence_test(holder.id) =>
            {
                Consumer::Tested
            }
            // A provider reports an unset output as empty, but a program leaves an unset input out.
            _ if module.is_presence_test(holder.id) => {
                match self.scene.flow.values(read).iter().any(|value| value.timing.is_deferred()) {
                    true => Consumer::TestedForTruth,
                    false => Consumer::Tested,
                }
            }
            Expr::Access { base, .. } if *base == holder.id => self.accessed(parent, shift),
            Expr::Call { callee, .. } if *callee != holder.id => {
                self.passed_to(holder, parent.with(*callee))
            }
            Expr::List(items) if items.len() == 1 && self.is_adapter_result(parent) => {
                Consumer::AsSingle
            }
            Expr::Operation { operator: Operator::Equal | Operator::NotEqual, operands } => {
                let compared = operands
                    .iter()
                    .flat_map(|&operand| self.scene.flow.values(holder.with(operand)));
                let is_scalar =
                    compared.into_iter().any(|&value| self.scene.flow.scalar_of(value).is_some());
                match shift {
                    Shift::Convert { from: Some(Scalar::Boolean), .. }
                        if operands.iter().any(|&id| module.word(id) == Some("true")) =>
                    {
                        Consumer::Converted
                    }
                    Shift::Wrap(_) | Shift::Unwrap(_) if is_scalar => Consumer::AsSingle,
                    _ => Consumer::Neutral,
                }
            }
            Expr::Spread(_) if matches!(module.parent_expr(parent.id), Some(Expr::Record(_))) => {
                Consumer::AsSingle
            }
            Expr::Spread(_) | Expr::Element(_) => Consumer::AsList,
            Expr::Choice { right, .. } if matches!(module.expr(*right), Expr::List(_)) => {
                Consumer::AsList
            }
            _ if let Some(is_list) = self.scene.flow.declares_list(parent) => {
                if is_list {
                    Consumer::AsList
                } else {
                    Consumer::AsSingle
                }
            }
            _ if self.scene.flow.is_leaked(holder)
                || is_declared(holder)
                || is_declared(parent) =>
            {
                Consumer::Neutral
            }
            Expr::List(_)
            | Expr::Entry { .. }
            | Expr::Store { .. }
            | Expr::Comprehension { .. } => {
                if self.is_stored_in_sight(parent) {
                    Consumer::Passing
                } else {
                    Consumer::Neutral
                }
            }
            // The other side has the old shape, unless both are written to the same input.
            Expr::Choice { .. } | Expr::Branch { .. }
                if self.is_mixed(read, parent) && self.as_input(read, parent, shift).is_none() =>
            {
                Consumer::Neutral
            }
            Expr::Operation { .. } | Expr::Access { .. } | Expr::Rest { .. } | Expr::Opaque(_) => {
                Consumer::Neutral
            }
            Expr::Function(_) | Expr::Return(_) => self.returned(parent),
            _ => Consumer::Passing,
        }
    }

    fn is_mixed(&self, read: At, holder: At) -> bool {
        let is_other = |kind: Kind| !matches!(kind, Kind::Read(_) | Kind::Null | Kind::Undefined);
        holder != read && self.scene.flow.values(holder).iter().any(|value| is_other(value.kind))
    }

    /// The conditional that an expression is an arm of, or else the expression.
    fn with_arms(&self, holder: At) -> At {
        let module = self.scene.program.module(holder);
        let is_arm = |&outer: &ExprId| {
            matches!(
                module.expr(outer),
                Expr::Group(_)
                    | Expr::Branch { .. }
                    | Expr::Choice { when: Fallback::Absent | Fallback::Falsy, .. }
            )
        };
        // `a || b` gives `b` for an empty `a`, so `a` and `b` cannot be adapted apart.
        let is_fallback = matches!(module.parent_expr(holder.id), Some(Expr::Choice { when: Fallback::Falsy, right, .. }) if *right == holder.id);
        let outermost = module.ancestors(holder.id).take_while(is_arm).last().filter(|_| {
            !is_fallback
                || self
                    .scene
                    .program
                    .parent(holder)
                    .is_some_and(|choice| !self.is_mixed(holder, choice))
        });
        holder.with(outermost.filter(|_| !module.is_presence_test(holder.id)).unwrap_or(holder.id))
    }

    /// If the holder is, or is an arm of, the value of one of the SDK's inputs.
    fn as_input(&self, read: At, holder: At, shift: &Shift) -> Option<Consumer> {
        let (module, whole) = (self.scene.program.module(holder), self.with_arms(holder));
        // `ids: [found.id]`, where the items change as the read does.
        let list = self
            .scene
            .program
            .parent(holder)
            .filter(|&list| matches!(self.scene.expr(list), Expr::List(_)));
        let items_change_alike = |demand: &&Demand| matches!(demand.target.shift(), Shift::List(item) if **item == *shift);
        if matches!(shift, Shift::Convert { .. })
            && list.is_some_and(|list| self.sites.live_demands(list).iter().any(items_change_alike))
        {
            return Some(Consumer::SameInput);
        }
        let typed = self.sites.typed_values.get(&whole).into_iter();
        let demanded = self.sites.live_demands(whole).into_iter().map(|demand| &demand.target);
        let target = typed.chain(demanded).next()?;
        let is_arm_itself = matches!(
            module.expr(holder.id),
            Expr::Group(_) | Expr::Branch { .. } | Expr::Choice { .. }
        );
        Some(match target.shift() {
            same if same_outline(same, shift)
                && (is_arm_itself || !self.is_mixed(read, holder)) =>
            {
                Consumer::SameInput
            }
            // A setter of a list also takes one item.
            Shift::List(item) if **item == *shift && matches!(shift, Shift::Convert { .. }) => {
                Consumer::SameInput
            }
            Shift::List(_) => Consumer::AsList,
            Shift::Scalar(kind)
                if shift.new_side() == Shift::Scalar(*kind)
                    && matches!(shift, Shift::Convert { .. }) =>
            {
                Consumer::Converted
            }
            Shift::Scalar(_) | Shift::Record(_) => Consumer::AsSingle,
            _ => Consumer::Neutral,
        })
    }

    fn accessed(&self, access: At, shift: &Shift) -> Consumer {
        let Expr::Access { key, .. } = self.scene.program.expr(access) else {
            return Consumer::Neutral;
        };
        let key = self.scene.program.word(access.with(*key));
        match (self.scene.flow.method_called(access), key) {
            (Some(Method::Apply), _) => self.applied(access),
            (Some(Method::Text | Method::TextTest | Method::Split), _) => Consumer::AsSingle,
            (
                Some(
                    Method::Join
                    | Method::Map
                    | Method::FlatMap
                    | Method::Visit
                    | Method::Reduce
                    | Method::Copy,
                ),
                _,
            ) => Consumer::AsList,
            (Some(method), _) if method.changes_receiver() => Consumer::Mutated,
            _ if self.scene.program.module(access).is_target(access.id) && key == Some("0") => {
                Consumer::Mutated
            }
            (Some(Method::Find), Some("at")) => Consumer::FirstItem,
            (Some(Method::Filter | Method::Find), _) => Consumer::AsList,
            (_, Some("length")) => Consumer::Length,
            (Some(Method::Get), _) if shift.nested_record().is_some() => Consumer::AsSingle,
            (Some(_), _) | (_, None) => Consumer::Neutral,
            (_, Some("0")) => Consumer::FirstItem,
            (_, Some("size")) if shift.nested_record().is_none() => Consumer::AsList,
            // The length of a list, or a property of one object.
            (_, Some("size")) if self.scene.traits().exact_types => Consumer::Neutral,
            (_, Some(name))
                if shift.nested_record().is_some()
                    && !name.starts_with(|c: char| c.is_ascii_digit() || c == '-') =>
            {
                Consumer::AsSingle
            }
            _ => Consumer::Neutral,
        }
    }

    /// A callback of the program's own holds the value itself, in its parameter.
    fn applied(&self, apply: At) -> Consumer {
        let module = self.scene.program.module(apply);
        let callback = module.call_of(apply.id).and_then(|call| match module.expr(call) {
            Expr::Call { args, .. } => args.first().map(|&id| apply.with(id)),
            _ => None,
        });
        let is_own = |callback: At| {
            let values = self.scene.flow.values(callback);
            !values.is_empty() && values.iter().all(|value| matches!(value.kind, Kind::Function(_)))
        };
        if callback.is_some_and(is_own) { Consumer::Passing } else { Consumer::Neutral }
    }

    fn passed_to(&self, holder: At, callee: At) -> Consumer {
        match (self.scene.flow.intrinsic_of(callee), self.scene.flow.method_called(callee)) {
            (Some(Intrinsic::Scalar(Scalar::Boolean)), _) => Consumer::TestedForTruth,
            (Some(Intrinsic::Scalar(_)), _) => Consumer::Converted,
            (None, Some(Method::Join)) if !self.scene.traits().has_undefined => Consumer::AsList,
            _ if self.is_len(callee) => Consumer::Length,
            _ if self.scene.flow.is_leaked(holder) => Consumer::Neutral,
            (
                Some(Intrinsic::Output | Intrinsic::OutputOfArguments | Intrinsic::Identity(_)),
                _,
            )
            | (None, None) => {
                let call = self.scene.program.parent(holder);
                if call.is_none_or(|call| self.is_stored_in_sight(call)) {
                    Consumer::Passing
                } else {
                    Consumer::Neutral
                }
            }
            _ => Consumer::Neutral,
        }
    }

    fn returned(&self, inner: At) -> Consumer {
        let module = self.scene.program.module(inner);
        let function = [inner.id]
            .into_iter()
            .chain(module.ancestors(inner.id))
            .find(|&id| matches!(module.expr(id), Expr::Function(_)));
        let is_hidden = |function: At| self.scene.flow.declared_type(function).is_some();
        if function.is_some_and(|id| is_hidden(inner.with(id))) {
            Consumer::Neutral
        } else {
            Consumer::Passing
        }
    }

    /// Whether `[value]` is what a guard or a callback gives, as in our own adapters.
    fn is_adapter_result(&self, list: At) -> bool {
        let module = self.scene.program.module(list);
        let is_callback = |function| matches!(module.parent_expr(function), Some(Expr::Call { callee, .. }) if self.scene.flow.method_called(list.with(*callee)) == Some(Method::Apply));
        module.parent(list.id).is_some_and(|parent| match module.expr(parent) {
            Expr::Branch { then, otherwise: Some(otherwise), .. } => {
                [then, otherwise].iter().any(|&&arm| {
                    module.is_absent(arm)
                        || matches!(module.expr(arm), Expr::List(items) if items.is_empty())
                })
            }
            Expr::Function(_) => is_callback(parent),
            _ => false,
        })
    }

    /// Whether only code that we follow can get at the container that a value is put in.
    fn is_stored_in_sight(&self, storing: At) -> bool {
        let containers = match self.scene.program.expr(storing) {
            Expr::Entry { .. } => {
                let module = self.scene.program.module(storing);
                let is_record = |&outer: &ExprId| matches!(module.expr(outer), Expr::Record(_));
                module.ancestors(storing.id).find(is_record).map(|record| storing.with(record))
            }
            Expr::Store { target, .. } => match self.scene.program.expr(storing.with(*target)) {
                Expr::Access { base, .. } => Some(storing.with(*base)),
                _ => None,
            },
            _ => Some(storing),
        };
        containers.iter().flat_map(|&at| self.scene.flow.values(at)).all(|value| match value.kind {
            Kind::Object(object) => self.scene.flow.leaks_of(object).is_empty(),
            // A field may have a declared type, and be part of a component's outputs.
            Kind::Instance(_) => false,
            _ => true,
        })
    }
}
