//! Lowering of operators and slices.

use tree_sitter::Node;

use super::Form;
use super::Lowerer;
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Fallback, Literal, Operator};

pub(super) fn binary(token: &str, left: ExprId, right: ExprId) -> Expr {
    let choice = |when| Expr::Choice { when, left, right };
    let operator = match token {
        "??" | "?:" => return choice(Fallback::Absent),
        "||" | "or" => return choice(Fallback::Falsy),
        "&&" | "and" => return choice(Fallback::Truthy),
        "+" => Operator::Add,
        "|" => Operator::Union,
        "&" => Operator::Intersection,
        "==" | "===" | "is" => Operator::Equal,
        "!=" | "!==" | "is not" => Operator::NotEqual,
        "in" | "not in" => Operator::In,
        "<" | "<=" | ">" | ">=" | "instanceof" => Operator::Gives(Scalar::Boolean),
        // These also repeat lists and format strings, so the operands decide.
        "*" | "%" => Operator::Scale,
        _ => Operator::Gives(Scalar::Number),
    };
    Expr::Operation { operator, operands: vec![left, right] }
}

impl<'t> Lowerer<'t> {
    /// The parts of `start:end:step`, with a null for each that is left out.
    pub(super) fn bounds(&mut self, range: Node<'t>) -> Vec<ExprId> {
        let mut bounds = vec![None];
        for child in range.children(&mut range.walk()).filter(|child| !child.is_extra()) {
            if child.is_named() {
                bounds.pop();
            }
            bounds.push(child.is_named().then(|| self.expr(child)));
        }
        let mut null = || self.push(Expr::Literal(Literal::Null), range);
        bounds.into_iter().map(|bound| bound.unwrap_or_else(&mut null)).collect()
    }

    /// The tokens between two parts, without comments.
    pub(super) fn between(&mut self, node: Node<'t>, left: Node, right: Node) -> String {
        let tokens = node.children(&mut self.cursor).skip_while(|token| *token != left).skip(1);
        let tokens = tokens.take_while(|token| *token != right).filter(|token| !token.is_extra());
        tokens.map(|token| token.kind()).collect()
    }

    pub(super) fn unary(&mut self, node: Node<'t>, operand: Node<'t>) -> Expr {
        let operator = match node.child(0).map_or("", |token| token.kind()) {
            "-" if self.form(operand) == Some(Form::Number) => {
                return Expr::Literal(Literal::Number(self.text(node)));
            }
            "!" | "not" => Operator::Not,
            "typeof" => Operator::Gives(Scalar::String),
            "delete" => return Expr::Sequence(vec![self.delete(operand)]),
            "void" if self.form(operand) == Some(Form::Number) => {
                return Expr::Literal(Literal::Undefined);
            }
            "void" => return Expr::Opaque(self.each(node)),
            _ => Operator::Gives(Scalar::Number),
        };
        Expr::Operation { operator, operands: vec![self.expr(operand)] }
    }
}
