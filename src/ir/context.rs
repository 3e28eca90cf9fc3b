//! What the surroundings of an expression say about it, from syntax alone.

use super::{AccessForm, EntryForm, Expr, ExprId, Fallback, Literal, Module, Operator};
use crate::text::{Span, comment_point};

impl Module {
    pub fn ancestors(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(self.parent(id), |&id| self.parent(id))
    }

    pub fn parent_expr(&self, id: ExprId) -> Option<&Expr> {
        self.parent(id).map(|parent| self.expr(parent))
    }

    /// The expression inside any parentheses and casts.
    pub fn bare(&self, id: ExprId) -> ExprId {
        match self.expr(id) {
            Expr::Group(inner) | Expr::Annotated { value: inner, .. } => self.bare(*inner),
            _ => id,
        }
    }

    /// The expression with the parentheses around it.
    pub fn grouped(&self, id: ExprId) -> ExprId {
        let groups = self.ancestors(id).take_while(|&id| matches!(self.expr(id), Expr::Group(_)));
        groups.last().unwrap_or(id)
    }

    /// The value that a `Bind` gives.
    pub fn unbound(&self, id: ExprId) -> ExprId {
        match self.expr(id) {
            Expr::Bind { value, .. } => *value,
            _ => id,
        }
    }

    pub fn is_absent(&self, id: ExprId) -> bool {
        matches!(self.expr(self.bare(id)), Expr::Literal(Literal::Null | Literal::Undefined))
    }

    /// Whether an `Access` is assigned to, not read.
    pub fn is_target(&self, id: ExprId) -> bool {
        matches!(self.parent_expr(id), Some(Expr::Store { target, .. }) if *target == id)
    }

    /// Whether a `Record` is the keyword arguments of a call.
    pub fn is_keywords(&self, id: ExprId) -> bool {
        matches!(self.parent_expr(id), Some(Expr::Call { keywords, .. }) if *keywords == Some(id))
    }

    /// Whether the value of a `Store` stands by itself to the right of it, so that editing it
    /// changes nothing else.
    pub fn is_plain_store(&self, store: ExprId) -> bool {
        let Expr::Store { target, value } = self.expr(store) else { return false };
        let is_statement = |outer: &Expr| {
            matches!(
                outer,
                Expr::Block(_)
                    | Expr::Branch { .. }
                    | Expr::Loop(_)
                    | Expr::Function(_)
                    | Expr::Sequence(_)
            )
        };
        self.span(*value).start >= self.span(*target).end
            && !matches!(
                self.expr(*value),
                Expr::Bind { .. } | Expr::Store { .. } | Expr::Element(_)
            )
            && self.parent_expr(store).is_none_or(is_statement)
    }

    /// The call of which this is the callee.
    pub fn call_of(&self, id: ExprId) -> Option<ExprId> {
        let parent = self.parent(id)?;
        matches!(self.expr(parent), Expr::Call { callee, .. } if *callee == id).then_some(parent)
    }

    /// Whether an argument is a lambda or builder block after the call's parentheses.
    pub fn is_trailing_block(&self, id: ExprId) -> bool {
        match self.expr(self.bare(id)) {
            Expr::Function(function) => function.is_trailing,
            Expr::Record(members) => {
                members.last().is_some_and(|&last| self.is_trailing_block(last))
            }
            _ => false,
        }
    }

    pub fn is_setter(&self, id: ExprId) -> bool {
        matches!(self.expr(id), Expr::Entry { form: EntryForm::Setter, .. })
    }

    /// Whether a call is a setter too, and so a call only of the program's own code.
    pub fn is_setter_call(&self, id: ExprId) -> bool {
        matches!(self.parent_expr(id), Some(Expr::Sequence(parts)) if self.is_setter(parts[0]))
    }

    /// The `Access` of which this is the base, and its key if that is literal.
    pub fn access_on(&self, id: ExprId) -> Option<(ExprId, Option<&str>)> {
        let id = self.grouped(id);
        let parent = self.parent(id)?;
        match self.expr(parent) {
            Expr::Access { base, key, .. } if *base == id => Some((parent, self.word(*key))),
            _ => None,
        }
    }

    /// Whether writing it twice is the same as writing it once.
    pub fn is_repeatable(&self, id: ExprId) -> bool {
        match self.expr(id) {
            Expr::Name { .. } | Expr::Literal(_) | Expr::This(_) => true,
            Expr::Group(inner) => self.is_repeatable(*inner) && !self.text(id).contains(&b'\n'),
            // A type checker narrows only through constant keys.
            Expr::Access { base, key, .. } => {
                self.is_repeatable(*base) && self.word(*key).is_some()
            }
            _ => false,
        }
    }

    /// Whether a member can be taken from it without parentheses.
    pub fn is_tight(&self, id: ExprId) -> bool {
        match self.expr(id) {
            Expr::Literal(literal) => !matches!(literal, Literal::Number(_)),
            Expr::Group(inner) => self.text(id).starts_with(b"(") || self.is_tight(*inner),
            Expr::Annotated { value, .. } => {
                self.span(*value) == self.span(id) && self.is_tight(*value)
            }
            Expr::List(_) | Expr::Comprehension { .. } => !self.is_bare_tuple(id),
            Expr::Name { .. } | Expr::This(_) | Expr::Record(_) => true,
            Expr::Access { .. } | Expr::Call { .. } => true,
            _ => false,
        }
    }

    /// A list written with commas alone.
    pub fn is_bare_tuple(&self, id: ExprId) -> bool {
        let Expr::List(items) = self.expr(id) else { return false };
        items.first().is_some_and(|&first| self.span(first).start == self.span(id).start)
    }

    /// Whether a conditional can stand in its place without parentheses.
    pub fn admits_loose(&self, id: ExprId) -> bool {
        let Some(parent) = self.parent(id) else { return true };
        match self.expr(parent) {
            Expr::Entry { .. } | Expr::List(_) | Expr::Return(_) | Expr::Block(_) => true,
            Expr::Bind { .. } | Expr::Store { .. } | Expr::Function(_) | Expr::Sequence(_) => true,
            Expr::Call { callee, .. } => *callee != id,
            Expr::Group(_) => self.text(parent).starts_with(b"("),
            _ => false,
        }
    }

    /// Whether the program fails here if the value is absent.
    pub fn is_dereferenced(&self, id: ExprId) -> bool {
        matches!(self.parent_expr(self.grouped(id)), Some(Expr::Element(_)))
            || self.access_on(id).is_some_and(|(access, _)| !self.is_optional_access(access))
    }

    /// Whether an `Access` is written `?.`.
    pub fn is_optional_access(&self, id: ExprId) -> bool {
        let Expr::Access { base, key, form, .. } = self.expr(id) else { return false };
        matches!(form, AccessForm::Dot | AccessForm::Index)
            && self
                .file
                .bytes
                .get(self.span(*base).end..self.span(*key).start)
                .is_some_and(|gap| gap.contains(&b'?'))
    }

    /// Whether only its presence is looked at.
    pub fn is_presence_test(&self, id: ExprId) -> bool {
        let id = self.grouped(id);
        match self.parent_expr(id) {
            Some(Expr::Branch { test, .. }) => *test == id,
            Some(Expr::Operation { operator: Operator::Not, .. }) => true,
            Some(Expr::Operation { operator: Operator::Equal | Operator::NotEqual, operands }) => {
                operands.iter().any(|&operand| self.is_absent(operand))
            }
            Some(Expr::Choice { when, left, .. }) => {
                (*when == Fallback::Truthy && *left == id)
                    || self.parent(id).is_some_and(|choice| self.is_presence_test(choice))
            }
            _ => false,
        }
    }

    pub fn always_leaves(&self, id: ExprId) -> bool {
        match self.expr(id) {
            Expr::Return(_) | Expr::Exit(_) => true,
            Expr::Block(parts) | Expr::Sequence(parts) => {
                parts.last().is_some_and(|&last| self.always_leaves(last))
            }
            Expr::Branch { then, otherwise: Some(otherwise), .. } => {
                self.always_leaves(*then) && self.always_leaves(*otherwise)
            }
            _ => false,
        }
    }

    /// Whether it may run more than once for each time that `origin` does.
    pub fn may_repeat(&self, id: ExprId, origin: ExprId) -> bool {
        let apart = |&outer: &ExprId| !self.span(outer).contains(self.span(origin));
        !self.in_same_function(id, origin)
            || self
                .ancestors(id)
                .take_while(apart)
                .any(|outer| matches!(self.expr(outer), Expr::Loop(_) | Expr::Comprehension { .. }))
    }

    /// Whether the two lie in different arms of one branch.
    pub fn are_exclusive(&self, one: ExprId, other: ExprId) -> bool {
        let holds =
            |arm: ExprId, id: ExprId| self.ancestors(id).any(|outer| outer == arm) || arm == id;
        self.ancestors(one).any(|outer| match self.expr(outer) {
            Expr::Branch { then, otherwise: Some(otherwise), .. } => {
                (holds(*then, one) && holds(*otherwise, other))
                    || (holds(*otherwise, one) && holds(*then, other))
            }
            _ => false,
        })
    }

    /// The text that a comment about this offset speaks for, and where it goes, if it can.
    pub fn comment_place(&self, offset: usize) -> (Span, Option<usize>) {
        if let Some(layout) = &self.layout {
            return layout.comment_place(offset);
        }
        let end = comment_point(&self.file.bytes, offset, self.multiline_strings());
        (Span::new(offset, end), Some(end))
    }

    pub fn specifier(&self, id: ExprId) -> Option<&str> {
        match self.expr(id) {
            Expr::Import { specifier, .. } => Some(specifier),
            _ => None,
        }
    }

    /// The `Access` of each name that the statement of this `Import` takes from the module.
    pub fn imported_with(&self, import: ExprId) -> impl Iterator<Item = ExprId> {
        let twins =
            self.imports().iter().filter(move |&&other| self.span(other) == self.span(import));
        twins.filter_map(|&id| Some(self.access_on(id)?.0))
    }

    pub fn is_broken(&self, span: Span) -> bool {
        self.broken.iter().any(|broken| broken.overlaps(span))
    }
}
