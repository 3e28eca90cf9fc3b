//! What the surroundings of an expression say about it, from syntax alone.

use super::{AccessForm, EntryForm, Expr, ExprId, Fallback, Literal, Module, Operator};
use crate::api::Scalar;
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

    /// The call of which this is the callee.
    pub fn call_of(&self, id: ExprId) -> Option<ExprId> {
        let parent = self.parent(id)?;
        matches!(self.expr(parent), Expr::Call { callee, .. } if *callee == id).then_some(parent)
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
            && self.file.bytes[self.span(*base).end..self.span(*key).start].contains(&b'?')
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

    /// Whether a test on the way here shows that the value is present.
    pub fn is_known_present(&self, id: ExprId) -> bool {
        let id = self.bare(id);
        let mut inner = id;
        for outer in self.ancestors(id).take_while(|_| self.is_repeatable(id)) {
            let shown = match self.expr(outer) {
                Expr::Branch { test, then, .. } if *test != inner => {
                    self.shows_present(*test, *then == inner, id)
                }
                Expr::Choice { when: Fallback::Truthy, left, right } if *right == inner => {
                    self.shows_present(*left, true, id)
                }
                Expr::Block(statements) => self.leaves_if_absent(statements, inner, id),
                Expr::Function(_) => return false,
                _ => false,
            };
            if shown {
                return true;
            }
            inner = outer;
        }
        false
    }

    fn leaves_if_absent(&self, statements: &[ExprId], before: ExprId, value: ExprId) -> bool {
        const LOOK_BACK: usize = 32;
        let earlier = &statements[..statements.partition_point(|&statement| statement < before)];
        earlier.iter().rev().take(LOOK_BACK).any(|&statement| match self.expr(statement) {
            Expr::Branch { test, then, .. } => {
                self.always_leaves(*then) && self.shows_present(*test, false, value)
            }
            _ => false,
        })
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

    fn shows_present(&self, test: ExprId, outcome: bool, value: ExprId) -> bool {
        let test = self.bare(test);
        match self.expr(test) {
            Expr::Operation { operator: Operator::Not, operands } => {
                operands.iter().any(|&operand| self.shows_present(operand, !outcome, value))
            }
            Expr::Operation { operator, operands } => {
                *operator == if outcome { Operator::NotEqual } else { Operator::Equal }
                    && operands.iter().any(|&operand| self.is_absent(operand))
                    && operands.iter().any(|&operand| self.is_same_value(operand, value))
            }
            Expr::Choice { when, left, right } => {
                *when == if outcome { Fallback::Truthy } else { Fallback::Falsy }
                    && [left, right].iter().any(|&&side| self.shows_present(side, outcome, value))
            }
            _ => outcome && self.is_same_value(test, value),
        }
    }

    fn is_same_value(&self, tested: ExprId, value: ExprId) -> bool {
        let (tested, value) = (self.bare(tested), self.bare(value));
        match (self.expr(tested), self.expr(value)) {
            (Expr::Name { binds: tested, .. }, Expr::Name { binds, .. }) => {
                tested == binds && !binds.is_empty()
            }
            (Expr::Bind { .. }, Expr::Name { binds, .. }) => binds == &[tested],
            (Expr::This(_), Expr::This(_)) => true,
            (Expr::Access { base: a, key: k, .. }, Expr::Access { base: b, key: l, .. }) => {
                self.word(*k) == self.word(*l) && self.is_same_value(*a, *b)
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

    /// The strings whose line breaks and indentation are part of their value.
    pub fn multiline_strings(&self) -> Vec<Span> {
        let is_string = |&id: &ExprId| match self.expr(id) {
            Expr::Literal(Literal::String(_)) => true,
            Expr::Operation { operator, .. } => *operator == Operator::Gives(Scalar::String),
            _ => false,
        };
        let strings = self.ids().filter(is_string).filter(|&id| self.text(id).contains(&b'\n'));
        strings.map(|id| self.span(id)).collect()
    }

    /// The text that a comment about this offset speaks for, and where it goes, if it can.
    pub fn comment_place(
        &self,
        offset: usize,
        multiline_strings: &[Span],
    ) -> (Span, Option<usize>) {
        if let Some(layout) = &self.layout {
            return layout.comment_place(offset);
        }
        let end = comment_point(&self.file.bytes, offset, multiline_strings);
        (Span::new(offset, end), Some(end))
    }

    /// Whether the file binds or uses a name anywhere.
    pub fn mentions(&self, wanted: &str) -> bool {
        self.nodes.iter().any(|node| match &node.expr {
            Expr::Name { name, .. } | Expr::Bind { name, .. } => name == wanted,
            _ => false,
        })
    }

    pub fn specifier(&self, id: ExprId) -> Option<&str> {
        match self.expr(id) {
            Expr::Import { specifier, .. } => Some(specifier),
            _ => None,
        }
    }

    /// The `Access` of each name that the statement of this `Import` takes from the module.
    pub fn imported_with(&self, import: ExprId) -> impl Iterator<Item = ExprId> {
        let is_twin =
            move |&id: &ExprId| self.specifier(id).is_some() && self.span(id) == self.span(import);
        self.ids().filter(is_twin).filter_map(|id| Some(self.access_on(id)?.0))
    }

    pub fn is_broken(&self, span: Span) -> bool {
        self.broken.iter().any(|broken| broken.overlaps(span))
    }
}
