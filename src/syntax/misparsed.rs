//! Putting right the chains of members and calls that the grammars attach to the wrong operand.

use tree_sitter::Node;

use super::Form;
use super::Lowerer;
use crate::ir::ExprId;

impl<'t> Lowerer<'t> {
    /// The operation that a chain of members and calls wrongly starts with. The grammars read
    /// `a + b!.c` as `(a + b)!.c`, `x satisfies a.B` as `(x satisfies a).B`, `await f<T>()` as
    /// `(await f)<T>()` and `[*a.b]` as `[(*a).b]`.
    pub(super) fn misparsed_below(&mut self, top: Node<'t>) -> Option<Node<'t>> {
        let is_link = |form| matches!(form, Form::Member | Form::Index | Form::Call | Form::Group);
        if !self.form(top).is_some_and(is_link) {
            return None;
        }
        let mut bottom = top.child(0)?;
        if std::mem::replace(&mut self.next_link, bottom.id()) == top.id() {
            return None;
        }
        while self.form(bottom).is_some_and(is_link) {
            bottom = bottom.child(0)?;
        }
        let is_operation = matches!(
            self.form(bottom)?,
            Form::Binary | Form::Unary | Form::Await | Form::Cast | Form::Spread
        );
        let next = self.source[bottom.end_byte()..].trim_ascii_start().first()?;
        let is_new = is_operation && b".[(<!".contains(next) && self.regrouped.insert(bottom.id());
        is_new.then_some(bottom)
    }

    /// Lowers `(a + b).c` as the `a + b.c` that the source says.
    pub(super) fn regrouped(&mut self, top: Node<'t>, operation: Node<'t>) -> ExprId {
        let mut operand = operation;
        while (operand == operation
            || matches!(self.form(operand), Some(Form::Binary | Form::Unary)))
            && let Some(&last) = self.parts(operand).last()
        {
            operand = last;
        }
        if operand == operation {
            return self.expr(top);
        }
        let bottom = self.expr(operand);
        self.substitutes.insert(operation.id(), bottom);
        let start = operand.start_byte();
        let chain = self.expr(top);
        for id in self.module.ancestors(bottom).collect::<Vec<_>>() {
            self.module.nodes[id.0 as usize].span.start = start;
        }
        self.substitutes.insert(operand.id(), chain);
        let whole = self.expr(operation);
        for id in self.module.ancestors(chain).collect::<Vec<_>>() {
            self.module.nodes[id.0 as usize].span.end = top.end_byte();
        }
        whole
    }
}
