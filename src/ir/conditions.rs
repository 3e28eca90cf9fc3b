//! What the tests on the way to an expression have shown about a value.

use super::{Expr, ExprId, Fallback, Module, Operator};

/// How many earlier statements are searched for an early exit.
const LOOK_BACK: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fact {
    Present,
    List,
    NotList,
    NotText,
}

impl Module {
    pub fn is_known_present(&self, id: ExprId) -> bool {
        // Go's `&a` is never nil, whatever `a` is.
        let outer = self.grouped(id);
        (matches!(self.expr(outer), Expr::Group(_)) && self.text(outer).starts_with(b"&"))
            || self.facts(id).contains(&Fact::Present)
    }

    pub fn facts(&self, id: ExprId) -> Vec<Fact> {
        let (id, mut facts) = (self.bare(id), Vec::new());
        if self.is_repeatable(id) {
            self.each_condition(id, |test, outcome| self.learn(test, outcome, id, &mut facts));
        }
        facts
    }

    /// What is known of the value that one `Bind` gave a name, from the branches that assign the
    /// name anew: after `if isinstance(p, str): p = [p]`, the first value is no string.
    pub fn facts_if_kept(&self, name: ExprId, bind: ExprId) -> Vec<Fact> {
        let Expr::Name { binds, .. } = self.expr(name) else { return Vec::new() };
        let mut facts = Vec::new();
        for &later in binds.iter().filter(|&&later| self.span(later).start > self.span(bind).end) {
            let is_straight =
                |&outer: &ExprId| matches!(self.expr(outer), Expr::Block(_) | Expr::Sequence(_));
            let arm = self.ancestors(later).take_while(is_straight).last().unwrap_or(later);
            if let Some(Expr::Branch { test, then, .. }) = self.parent_expr(arm)
                && self.span(arm).end <= self.span(name).start
                && let Some(tested) = self.name_of(*test, bind)
                && self
                    .parent(self.parent(arm).unwrap_or(arm))
                    .is_some_and(|block| self.span(block).contains(self.span(name)))
            {
                self.learn(*test, *then != arm, tested, &mut facts);
            }
        }
        facts
    }

    /// A name in a test that only this `Bind` reaches.
    fn name_of(&self, test: ExprId, bind: ExprId) -> Option<ExprId> {
        let mut found =
            matches!(self.expr(test), Expr::Name { binds, .. } if binds == &[bind]).then_some(test);
        self.expr(test).each_part(|part| found = found.or_else(|| self.name_of(part, bind)));
        found
    }

    /// Each test that was passed on the way here, within one function, and how it came out.
    pub fn each_condition(&self, id: ExprId, mut visit: impl FnMut(ExprId, bool)) {
        let mut inner = id;
        for outer in self.ancestors(id) {
            match self.expr(outer) {
                Expr::Branch { test, then, .. } if *test != inner => visit(*test, *then == inner),
                Expr::Choice { when: Fallback::Truthy, left, right } if *right == inner => {
                    visit(*left, true)
                }
                Expr::Choice { when: Fallback::Falsy, left, right } if *right == inner => {
                    visit(*left, false)
                }
                Expr::Block(statements) => {
                    let earlier =
                        &statements[..statements.partition_point(|&statement| statement < inner)];
                    for &statement in earlier.iter().rev().take(LOOK_BACK) {
                        if let Expr::Branch { test, then, .. } = self.expr(statement)
                            && self.always_leaves(*then)
                        {
                            visit(*test, false);
                        }
                    }
                }
                Expr::Function(_) => return,
                _ => {}
            }
            inner = outer;
        }
    }

    fn learn(&self, test: ExprId, outcome: bool, value: ExprId, facts: &mut Vec<Fact>) {
        let test = self.bare(test);
        let is_about = |operands: &[ExprId]| {
            operands.iter().any(|&operand| self.is_same_value(operand, value))
        };
        match self.expr(test) {
            Expr::Operation { operator: Operator::Not, operands } => {
                self.learn(operands[0], !outcome, value, facts)
            }
            Expr::Operation { operator: Operator::IsList, operands } if is_about(operands) => {
                facts.extend(if outcome {
                    &[Fact::List, Fact::Present][..]
                } else {
                    &[Fact::NotList]
                });
            }
            Expr::Operation { operator: Operator::IsText, operands } if is_about(operands) => {
                facts.extend(if outcome {
                    &[Fact::NotList, Fact::Present][..]
                } else {
                    &[Fact::NotText]
                });
            }
            Expr::Operation { operator, operands } => {
                let differs =
                    *operator == if outcome { Operator::NotEqual } else { Operator::Equal };
                facts.extend(
                    (differs
                        && is_about(operands)
                        && operands.iter().any(|&operand| self.is_absent(operand)))
                    .then_some(Fact::Present),
                );
            }
            Expr::Choice { when, left, right }
                if *when == if outcome { Fallback::Truthy } else { Fallback::Falsy } =>
            {
                [left, right].into_iter().for_each(|&side| self.learn(side, outcome, value, facts));
            }
            // `x is None or isinstance(x, list)`.
            Expr::Choice { when: Fallback::Falsy, left, right } => {
                let (mut unless_left, mut if_right) = (Vec::new(), Vec::new());
                self.learn(*left, false, value, &mut unless_left);
                self.learn(*right, true, value, &mut if_right);
                facts.extend(
                    (unless_left == [Fact::Present] && if_right.contains(&Fact::List))
                        .then_some(Fact::NotText),
                );
            }
            _ => {
                facts.extend((outcome && self.is_same_value(test, value)).then_some(Fact::Present))
            }
        }
    }

    pub fn is_same_value(&self, tested: ExprId, value: ExprId) -> bool {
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
}
