//! Uses of an old list that have a plainer form for the one value that it now is.

use super::Reads;
use crate::analyze::{At, Kind, Value};
use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Fallback, Literal, Module, Operator};
use crate::lang::{Action, Op, Term, Typed};
use crate::plan::Shift;
use crate::rewrite::sites::Target;
use crate::text::Layer;

impl Reads<'_, '_> {
    /// The edit to one use, or none if it is right as it is. `None` if it needs the list itself.
    pub(super) fn without_list(
        &self,
        list: At,
        is_output: bool,
        target: &Target,
    ) -> Option<Vec<(At, Action)>> {
        let module = self.scene.module(list);
        let replace = |id: ExprId, with: Term| {
            Some(vec![(
                list.with(id),
                Action::Replace { value: id, with, layer: Layer::Convert, to: Typed::UNKNOWN },
            )])
        };
        let value = Term::Source(list.id);
        if let Some((access, Some("0"))) = module.access_on(list.id)
            && matches!(module.expr(access), Expr::Access { form: AccessForm::Index, .. })
        {
            // In `list?.[0].name` the `?.` guards all that follows.
            return match module
                .access_on(access)
                .filter(|_| module.is_optional_access(access) && module.is_dereferenced(access))
            {
                None if module.is_optional_access(access) && module.is_dereferenced(access) => None,
                None => Some(vec![(list.with(access), Action::DropAccess { access })]),
                Some((member, name)) => {
                    replace(member, value.adapted(Op::Member(name?.into()).if_present(false)))
                }
            };
        } else if module.is_presence_test(list.id) {
            let is_compared = matches!(
                module.parent_expr(list.id),
                Some(Expr::Operation { operator: Operator::Equal | Operator::NotEqual, .. })
            );
            let needs_test = !is_output && !is_compared && self.may_be_false(target);
            return if needs_test {
                replace(list.id, Term::Present(value.into()))
            } else {
                Some(Vec::new())
            };
        } else if is_output || self.scene.traits().exact_types {
            return None;
        }
        let or_empty = fallback_to(
            module,
            list.id,
            |other| matches!(module.expr(other), Expr::List(items) if items.is_empty()),
        );
        let Some(count) = self.count_of(list.with(or_empty.unwrap_or(list.id))) else {
            return replace(or_empty?, value.adapted(Op::WrapOrEmpty));
        };
        let count =
            fallback_to(module, count, |other| module.word(other) == Some("0")).unwrap_or(count);
        let number = |digit: &str| Term::Literal(Literal::Number(digit.into()));
        let tested = match module.parent_expr(count) {
            Some(Expr::Operation { operator: Operator::Not, .. }) => {
                Some((module.parent(count)?, false))
            }
            Some(Expr::Operation { .. }) => None,
            _ => module.is_presence_test(count).then_some((count, true)),
        };
        match module.compared_with_zero(count).or(tested) {
            Some((test, true)) => {
                replace(with_guard(module, list.id, test), Term::Present(value.into()))
            }
            Some((test, false)) => replace(test, value.equals(Literal::Null)),
            None => {
                replace(count, Term::when(Term::Present(value.into()), number("1"), number("0")))
            }
        }
    }

    /// Whether the one value may fail a test that its list passed. An unset string may arrive as
    /// `""`, so that counts as a value only where the program writes it.
    fn may_be_false(&self, target: &Target) -> bool {
        let flow = &self.scene.flow;
        let is_empty = |item: &Value| matches!(item.kind, Kind::Literal(at) if self.scene.word(at) == Some(""));
        let holds_empty = |list: &Value| matches!(list.kind, Kind::Object(list) if flow.elements(list).iter().any(is_empty));
        match target.shift().inner() {
            _ if self.scene.traits().exact_types => false,
            Some(Shift::Scalar(Scalar::String) | Shift::Opaque) => {
                self.written_to(target).any(holds_empty)
            }
            inner => matches!(inner, Some(Shift::Scalar(_))),
        }
    }

    /// The `list.length` or `len(list)` around it.
    fn count_of(&self, list: At) -> Option<ExprId> {
        let module = self.scene.module(list);
        match (module.access_on(list.id), module.parent_expr(list.id)?) {
            (Some((access, Some("length"))), _) => Some(access),
            (_, Expr::Call { callee, .. }) if self.is_len(list.with(*callee)) => {
                module.parent(list.id)
            }
            _ => None,
        }
    }

    pub(super) fn is_len(&self, callee: At) -> bool {
        self.scene
            .flow
            .values(callee)
            .iter()
            .any(|&value| self.scene.flow.segments(value) == Some(&["len"]))
    }
}

/// The `value ?? other` around a value, with its parentheses.
fn fallback_to(
    module: &Module,
    value: ExprId,
    is_other: impl Fn(ExprId) -> bool,
) -> Option<ExprId> {
    let Expr::Choice { when: Fallback::Absent | Fallback::Falsy, left, right } =
        module.parent_expr(value)?
    else {
        return None;
    };
    (*left == value && is_other(*right)).then_some(module.parent(value)?)
}

/// The `list && test` around a test, or the test alone.
fn with_guard(module: &Module, list: ExprId, test: ExprId) -> ExprId {
    match (module.parent(test), module.parent_expr(test)) {
        (Some(whole), Some(Expr::Choice { when: Fallback::Truthy, left, right }))
            if *right == test
                && module.is_same_value(*left, list)
                && module.is_presence_test(whole) =>
        {
            whole
        }
        _ => test,
    }
}
