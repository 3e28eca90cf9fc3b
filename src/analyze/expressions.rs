//! What each kind of expression does with the values of its parts.

use super::frames::Spot;
use super::hooks::may_be_handed;
use super::members::{Load, MemberKey};
use super::objects::{Length, ObjectKind};
use super::receivers::is_getter;
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Exposure, Flow, Kind, Value};
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Fallback, Literal, Module, Operator};

impl<'a> Flow<'a> {
    pub(super) fn connect_or_defer(&mut self, at: Spot) {
        if may_be_handed(self.program.module(at), at.id) {
            self.hooks.waiting.push(at)
        } else {
            self.connect(at)
        }
    }

    pub(super) fn connect(&mut self, at: Spot) {
        let (module, own) = (self.program.module(at), self.var(at));
        let pass = |flow: &mut Self, from: ExprId, via| {
            flow.watch(flow.var(at.with(from)), Watch::Flow(own, via));
        };
        match module.expr(at.id) {
            Expr::Name { name, binds } if binds.is_empty() => self.free_name(at, name),
            Expr::Name { binds, .. } => self.name(at, binds),
            Expr::Literal(Literal::Null) => self.add(own, Kind::Null),
            Expr::Literal(Literal::Undefined) => self.add(own, Kind::Undefined),
            Expr::Literal(_) => self.add(own, Kind::Literal(at.at())),
            Expr::Operation { operator, operands } => self.operation(at, *operator, operands),
            Expr::List(items) => self.list_literal(at, items),
            Expr::Record(members) => self.record_literal(at, members),
            Expr::Comprehension { item, source, .. } => self.comprehension(at, *item, *source),
            Expr::Rest { base, without } => {
                let object = self.allocate(at, ObjectKind::Record);
                self.heap[object].without = without.iter().map(String::as_str).collect();
                self.heap[object].spreads.push((0, at.with(*base)));
                self.add(own, Kind::Object(object));
            }
            Expr::Access { base, key, lenient, .. } => {
                if !module.is_target(at.id) && self.method_called(at).is_none() {
                    self.load_by(
                        self.var(at.with(*base)),
                        at.with(*key),
                        Load::new(own, at, *lenient),
                    );
                }
            }
            Expr::Element(base) => self.load(self.var(at.with(*base)), MemberKey::Element, own, at),
            Expr::Store { target, value } => {
                if let Expr::Access { base, key, .. } = module.expr(*target) {
                    self.store_by(self.var(at.with(*base)), at.with(*key), at.with(*value));
                }
                pass(self, *value, Via::Same);
            }
            Expr::Bind { annotation: Some(_), .. } | Expr::Annotated { .. } => {
                self.types.annotated.push(at)
            }
            Expr::Bind { value: inner, .. } | Expr::Group(inner) => pass(self, *inner, Via::Same),
            Expr::Sequence(parts) => {
                parts.last().into_iter().for_each(|&last| pass(self, last, Via::Same))
            }
            Expr::Await(inner) => pass(self, *inner, Via::Awaited),
            // It runs when it is taken from an instance.
            Expr::Call { callee, .. } if is_getter(module, at.id) => pass(self, *callee, Via::Same),
            Expr::Call { .. } => self.call_expression(at),
            Expr::Function(_) => self.function(at),
            Expr::Class(class) => self.class(at, class),
            Expr::This(method) if matches!(module.expr(*method), Expr::Entry { .. }) => {
                module.parent(*method).into_iter().for_each(|record| pass(self, record, Via::Same));
            }
            Expr::This(class) => {
                self.connect_receiver(at, *class, Via::AsInstance(at.at().with(*class)))
            }
            Expr::OwnClass(class) => {
                self.connect_receiver(at, *class, Via::AsClass(at.at().with(*class)))
            }
            Expr::Super(class) => {
                let bases = self.helper(at.at().with(*class).first(), Role::Bases);
                self.flow(bases, own);
            }
            Expr::Choice { when, left, right } => {
                let via = match when {
                    Fallback::Undefined => Via::Defined,
                    Fallback::Absent | Fallback::Falsy => Via::Present,
                    Fallback::Truthy => Via::Falsy,
                };
                pass(self, *left, via);
                pass(self, *right, Via::Same);
            }
            Expr::Branch { then, otherwise, .. } => {
                for arm in [*then].into_iter().chain(*otherwise) {
                    pass(
                        self,
                        arm,
                        if module.is_known_present(arm) { Via::Present } else { Via::Same },
                    );
                }
            }
            Expr::Alias(_) => self.add(own, Kind::Alias(at.at())),
            Expr::Import { specifier, default } => self.import(at, specifier, *default),
            Expr::Opaque(parts) => {
                parts.iter().for_each(|&part| self.leak(at.with(part), at, Exposure::Observed));
                self.add(own, Kind::Unknown);
            }
            Expr::Entry { .. } | Expr::Spread(_) | Expr::Slot => {}
            Expr::Loop(_) | Expr::Block(_) | Expr::Return(_) | Expr::Exit(_) => {}
        }
    }

    fn operation(&mut self, at: Spot, operator: Operator, operands: &[ExprId]) {
        let own = self.var(at);
        match operator {
            Operator::Gives(scalar) => {
                operands.iter().for_each(|&part| self.leak(at.with(part), at, Exposure::Observed));
                self.add(own, Kind::Scalar(scalar));
            }
            Operator::Not | Operator::IsList | Operator::IsText => {
                self.add(own, Kind::Scalar(Scalar::Boolean))
            }
            Operator::Equal | Operator::NotEqual | Operator::In => {
                let (left, right) = (at.with(operands[0]), at.with(operands[1]));
                if let (Operator::In, Some(name)) = (operator, self.program.word(left)) {
                    let unused = self.helper(at, Role::Discarded);
                    self.load(self.var(right), MemberKey::Named(name), unused, at);
                } else if operator != Operator::In
                    && !self.program.module(at).is_presence_test(left.id)
                {
                    [left, right]
                        .into_iter()
                        .for_each(|side| self.leak(side, at, Exposure::Observed));
                }
                self.add(own, Kind::Scalar(Scalar::Boolean));
            }
            Operator::Intersection => self.add(own, Kind::Scalar(Scalar::Integer)),
            Operator::Scale | Operator::Slice | Operator::Result(_) => {
                self.watch(self.var(at.with(operands[0])), Watch::Operand(at));
                operands[1..]
                    .iter()
                    .for_each(|&part| self.leak(at.with(part), at, Exposure::Observed));
            }
            Operator::Add | Operator::Union => {
                operands
                    .iter()
                    .for_each(|&part| self.watch(self.var(at.with(part)), Watch::Operand(at)));
            }
        }
    }

    /// An operation whose result has the kind of its operands.
    pub(super) fn operate(&mut self, operand: Value, at: Spot) {
        let Expr::Operation { operator, operands } = self.program.expr(at) else { return };
        let own = self.var(at);
        if let Operator::Result(index) = *operator {
            let is_tuple = |at: At| self.program.module(at).is_bare_tuple(at.id);
            return match operand.kind {
                Kind::Object(list) if is_tuple(self.origin(list)) => self.load_from(
                    operand,
                    Load { key: MemberKey::of_item(index), ..Load::new(own, at, false) },
                ),
                _ if index == 0 => self.add(own, operand),
                _ => self.add(own, Kind::Unknown),
            };
        }
        let parts = || operands.iter().map(|&id| at.with(id));
        let is_text = |part: Spot| {
            matches!(
                self.program.expr(part),
                Expr::Literal(Literal::String(_))
                    | Expr::Operation { operator: Operator::Gives(Scalar::String), .. }
            )
        };
        match (self.scalar_of(operand), self.container_of(operand)) {
            _ if parts().any(is_text) && *operator != Operator::Union => {
                self.add(own, Kind::Scalar(Scalar::String))
            }
            (Some(scalar), _) => self.add(own, Kind::Scalar(scalar)),
            // Python's `+=` extends the list that is there.
            (_, Some(ObjectKind::List))
                if *operator == Operator::Add && self.is_in_place(at.at()) =>
            {
                let (list, more) = (at.with(operands[0]), at.with(operands[1]));
                if let (Kind::Object(object), true) =
                    (operand.kind, self.values_in(self.var(list)).contains(&operand))
                {
                    self.copy_elements(self.var(more), object, at);
                    match self.program.expr(more) {
                        Expr::List(items)
                            if items.len() == 1
                                && !matches!(
                                    self.program.expr(at.with(items[0])),
                                    Expr::Spread(_)
                                ) =>
                        {
                            self.note_append(object, at.at())
                        }
                        _ => self.heap[object].length = Length::Unbounded,
                    }
                }
                self.flow(self.var(list), own);
            }
            (_, Some(ObjectKind::List)) => {
                let list = self.allocate(at, ObjectKind::List);
                let count = if *operator == Operator::Slice { 1 } else { operands.len() };
                let sources: Vec<_> = parts().take(count).map(|part| self.var(part)).collect();
                sources.iter().for_each(|&source| self.copy_elements(source, list, at));
                self.heap[list].length = match operator {
                    Operator::Add => Length::Sum { own: 0, sources, exact: true },
                    Operator::Slice => Length::Sum { own: 0, sources, exact: false },
                    _ => Length::Unbounded,
                };
                if *operator == Operator::Slice && takes_one(self.program.module(at), operands) {
                    self.heap[list].limit = Some(1);
                }
                self.add(own, Kind::Object(list));
            }
            (_, Some(_)) if *operator == Operator::Union => {
                let record = self.allocate(at, ObjectKind::Record);
                self.heap[record].spreads = parts().enumerate().collect();
                self.add(own, Kind::Object(record));
            }
            _ if operand.is_absent() || operand.kind == Kind::Declared => {}
            _ if operand.kind == Kind::Data => self.add(own, Kind::Data),
            _ => self.add(own, Kind::Unknown),
        }
    }

    fn is_in_place(&self, operation: At) -> bool {
        let is_update = self.program.parent(operation).is_some_and(|parent| {
            matches!(self.program.expr(parent), Expr::Bind { .. } | Expr::Store { .. })
                && self.program.span(parent) == self.program.span(operation)
        });
        is_update && !self.program.language.traits().has_undefined
    }
}

/// Whether a slice is `[:1]`, `[0:1]` or `[-1:]`.
fn takes_one(module: &Module, operands: &[ExprId]) -> bool {
    let &[_, start, end] = operands else { return false };
    let bound = |id| if module.is_absent(id) { Some("") } else { module.word(id) };
    matches!((bound(start), bound(end)), (Some("" | "0"), Some("1")) | (Some("-1"), Some("")))
}
