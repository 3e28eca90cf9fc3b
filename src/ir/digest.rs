//! Facts about a whole module that many sites ask for, gathered once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Expr, ExprId, Literal, Module, Operator};
use crate::api::Scalar;
use crate::text::Span;

#[derive(Debug, Default)]
pub struct Digest {
    names: FxHashSet<String>,
    /// How often each name is given a value.
    bound: FxHashMap<String, usize>,
    first_strings: FxHashMap<String, ExprId>,
    multiline_strings: Vec<Span>,
    first_callback: Option<ExprId>,
    quote: Option<char>,
    /// For each `Bind`, the names that it reaches.
    uses: FxHashMap<ExprId, Vec<ExprId>>,
}

impl Module {
    /// Whether the file binds or uses a name anywhere.
    pub fn mentions(&self, name: &str) -> bool {
        self.digest().names.contains(name)
    }

    /// Whether the file gives a name a value anywhere, so that it may hide a global.
    pub fn binds(&self, name: &str) -> bool {
        self.digest().bound.contains_key(name)
    }

    pub fn binds_once(&self, name: &str) -> bool {
        self.digest().bound.get(name) == Some(&1)
    }

    pub fn first_string(&self, text: &str) -> Option<ExprId> {
        self.digest().first_strings.get(text).copied()
    }

    /// The strings whose line breaks and indentation are part of their value.
    pub fn multiline_strings(&self) -> &[Span] {
        &self.digest().multiline_strings
    }

    pub fn imports(&self) -> &[ExprId] {
        self.imports.get_or_init(|| self.ids().filter(|&id| self.specifier(id).is_some()).collect())
    }

    /// The first function of one parameter that is passed to another, as a model of style.
    pub fn first_callback(&self) -> Option<ExprId> {
        self.digest().first_callback
    }

    /// The quote of the file's first string.
    pub fn usual_quote(&self) -> char {
        self.digest().quote.unwrap_or('"')
    }

    pub fn uses_of(&self, bind: ExprId) -> &[ExprId] {
        self.digest().uses.get(&bind).map_or(&[], Vec::as_slice)
    }

    fn digest(&self) -> &Digest {
        self.digest.get_or_init(|| {
            let mut digest = Digest::default();
            self.ids().for_each(|id| self.add_to(&mut digest, id));
            digest
        })
    }

    fn add_to(&self, digest: &mut Digest, id: ExprId) {
        let expr = self.expr(id);
        if let Expr::Name { binds, .. } = expr {
            binds.iter().for_each(|&bind| digest.uses.entry(bind).or_default().push(id));
        }
        if digest.quote.is_none() && (self.specifier(id).is_some() || self.word(id).is_some()) {
            digest.quote = match self.text(id) {
                [b'\'', b'\'', b'\'', ..] | [b'"', b'"', b'"', ..] => None,
                [quote @ (b'\'' | b'"'), ..] => Some(char::from(*quote)),
                _ => None,
            };
        }
        match expr {
            Expr::Name { name, .. } | Expr::Bind { name, .. } => {
                digest.names.insert(name.clone());
                if matches!(expr, Expr::Bind { .. }) {
                    *digest.bound.entry(name.clone()).or_default() += 1;
                }
            }
            Expr::Literal(Literal::String(text)) => {
                digest.first_strings.entry(text.clone()).or_insert(id);
            }
            Expr::Function(function)
                if function.parameters.len() == 1
                    && matches!(self.parent_expr(id), Some(Expr::Call { .. })) =>
            {
                digest.first_callback.get_or_insert(id);
            }
            _ => {}
        }
        let is_string = matches!(
            expr,
            Expr::Literal(Literal::String(_))
                | Expr::Operation { operator: Operator::Gives(Scalar::String), .. }
        );
        // The key of a method has the span of all of it.
        let is_text = self.layout.is_some() || matches!(self.text(id), [.., b'"' | b'\'' | b'`']);
        if is_string && is_text && self.text(id).contains(&b'\n') {
            digest.multiline_strings.push(self.span(id));
        }
    }
}
