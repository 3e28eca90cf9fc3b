//! Questions about how code is written, which edits ask before they move or repeat it.

use super::{EntryForm, Expr, ExprId, Module, ScopeKind};

impl Module {
    pub fn key_of(&self, entry: ExprId) -> Option<ExprId> {
        match self.expr(entry) {
            Expr::Entry { key, .. } => Some(*key),
            _ => None,
        }
    }

    /// The key of an `Entry`, if it is written as a word or a string.
    pub fn name_of_entry(&self, entry: ExprId) -> Option<&str> {
        self.word(self.key_of(entry)?)
    }

    pub fn key_of_access(&self, access: ExprId) -> Option<ExprId> {
        match self.expr(access) {
            Expr::Access { key, .. } => Some(*key),
            _ => None,
        }
    }

    pub fn value_of(&self, entry: ExprId) -> Option<ExprId> {
        match self.expr(entry) {
            Expr::Entry { value, .. } => Some(*value),
            _ => None,
        }
    }

    /// The key, if this value is all of a `{ name }`.
    pub fn shorthand_key(&self, value: ExprId) -> Option<ExprId> {
        match self.parent_expr(value)? {
            Expr::Entry { key, form: EntryForm::Shorthand, .. } => Some(*key),
            _ => None,
        }
    }

    /// The entries and spreads of a `Record`. A builder block lists more than its setters.
    pub fn written_members(&self, record: ExprId) -> Vec<ExprId> {
        let Expr::Record(members) = self.expr(record) else { return Vec::new() };
        let is_block = members.iter().any(|&id| matches!(self.expr(id), Expr::Function(_)));
        members.iter().copied().filter(|&id| !is_block || self.is_setter(id)).collect()
    }

    /// Whether it is a name that an import statement takes.
    pub fn is_import(&self, id: ExprId) -> bool {
        matches!(self.expr(id), Expr::Access { form: super::AccessForm::Import, .. })
    }

    /// The module, or the name from one, that a `Bind` imports.
    pub fn imported_by(&self, bind: ExprId) -> Option<ExprId> {
        let value = match self.expr(self.unbound(bind)) {
            Expr::Sequence(parts) => *parts.last()?,
            _ => self.unbound(bind),
        };
        (self.is_import(value) || self.specifier(value).is_some()).then_some(value)
    }

    pub fn has_spread(&self, parts: &[ExprId]) -> bool {
        parts.iter().any(|&part| matches!(self.expr(part), Expr::Spread(_)))
    }

    /// Whether it is `value as const`.
    pub fn is_frozen(&self, id: ExprId) -> bool {
        self.frozen.binary_search(&id).is_ok()
    }

    /// Whether it is a string template with nothing but one value in it: `${a}`.
    pub fn is_bare_template(&self, id: ExprId) -> bool {
        let Expr::Operation { operands, .. } = self.expr(id) else { return false };
        let &[only] = operands.as_slice() else { return false };
        let (whole, inner) = (self.span(id), self.span(self.bare(only)));
        let around =
            (&self.file.bytes[whole.start..inner.start], &self.file.bytes[inner.end..whole.end]);
        matches!(around, (b"`${", b"}`") | (b"f\"{", b"}\"") | (b"f'{", b"}'"))
    }

    /// Whether a string template has only a comma between two of its values.
    pub fn joins_by_comma(&self, id: ExprId) -> bool {
        let Expr::Operation { operands, .. } = self.expr(id) else { return false };
        let between =
            |pair: &[ExprId]| self.file.bytes.get(self.span(pair[0]).end..self.span(pair[1]).start);
        operands.windows(2).any(|pair| matches!(between(pair), Some(b"," | b"},${")))
    }

    /// Whether it is `f<T>(a)`.
    pub fn has_type_arguments(&self, call: ExprId) -> bool {
        let Expr::Call { callee, .. } = self.expr(call) else { return false };
        self.file.bytes[self.span(*callee).end..].starts_with(b"<")
    }

    /// Whether it is the `a` of Python's `f"{a=}"`, which prints its own text.
    pub fn prints_itself(&self, id: ExprId) -> bool {
        matches!(self.parent_expr(id), Some(Expr::Group(_)))
            && self.file.bytes[self.span(id).end..].starts_with(b"=")
    }

    /// The test that this count is the left side of, and whether it asks for some (`> 0`) or
    /// for none (`== 0`).
    pub fn compared_with_zero(&self, count: ExprId) -> Option<(ExprId, bool)> {
        let (count, test) = (self.grouped(count), self.parent(self.grouped(count))?);
        let Expr::Operation { operands, .. } = self.expr(test) else { return None };
        let &[left, right] = operands.as_slice() else { return None };
        let operator =
            self.file.bytes.get(self.span(left).end..self.span(right).start)?.trim_ascii();
        match (left == count && self.word(right) == Some("0"), operator) {
            (true, b">" | b"!=" | b"!==") => Some((test, true)),
            (true, b"==" | b"===") => Some((test, false)),
            _ => None,
        }
    }

    /// Whether a key is written as a string, not as a word.
    pub fn is_quoted(&self, key: ExprId) -> bool {
        matches!(self.text(key).last(), Some(b'"' | b'\'' | b'`'))
    }

    /// Whether computing it may do more than give a value.
    pub fn may_act(&self, id: ExprId) -> bool {
        let mut acts = match self.expr(id) {
            Expr::Call { .. } => !self.is_lookup(id),
            Expr::Bind { .. } | Expr::Store { .. } | Expr::Await(_) | Expr::Opaque(_) => true,
            Expr::Function(_) => return false,
            _ => false,
        };
        self.expr(id).each_part(|part| acts = acts || self.may_act(part));
        acts
    }

    /// Whether a word stands by itself anywhere in an expression, as in the fixed text of a template.
    pub fn spells(&self, id: ExprId, word: &str) -> bool {
        self.text(id)
            .split(|byte| !(byte.is_ascii_alphanumeric() || *byte == b'_'))
            .any(|own| own == word.as_bytes())
    }

    pub fn holds_multiline_string(&self, id: ExprId) -> bool {
        self.multiline_strings().iter().any(|&string| self.span(id).contains(string))
    }

    pub fn is_in_multiline_string(&self, offset: usize) -> bool {
        self.multiline_strings().iter().any(|string| string.start < offset && offset < string.end)
    }

    /// Whether it is `table.get("key")`, which has no effect.
    pub fn is_lookup(&self, id: ExprId) -> bool {
        let Expr::Call { callee, args, keywords: None } = self.expr(id) else { return false };
        let Expr::Access { base, key, .. } = self.expr(*callee) else { return false };
        let getter = self.word(*key).unwrap_or_default().replace('_', "").to_ascii_lowercase();
        let kind = getter.strip_prefix("get").map(|kind| kind.trim_start_matches("secret"));
        matches!(kind, Some("" | "bool" | "boolean" | "int" | "float" | "number" | "object"))
            && self.is_repeatable(*base)
            && matches!(args[..], [argument] if self.word(argument).is_some())
    }

    /// The statement, or body of a function or loop without braces, before which this can be computed
    /// with the same result.
    pub fn computable_before(&self, id: ExprId) -> Option<ExprId> {
        let mut inner = id;
        for outer in self.ancestors(id) {
            match self.expr(outer) {
                Expr::Block(_) | Expr::Function(_) => break,
                Expr::Loop(parts) if parts.last() == Some(&inner) => break,
                Expr::Branch { test, .. } if *test != inner => return None,
                Expr::Choice { right, .. } if *right == inner => return None,
                Expr::Class(_) | Expr::Loop(_) | Expr::Comprehension { .. } | Expr::Opaque(_) => {
                    return None;
                }
                _ => inner = outer,
            }
        }
        let scope = &self.scopes[self.nodes[id.0 as usize].scope.0 as usize];
        let has_no_effect = self.is_repeatable(id) || self.is_lookup(id);
        (scope.kind != ScopeKind::Class && !self.acts_before(inner, id, has_no_effect))
            .then_some(inner)
    }

    /// Whether something in `whole` that runs before `site` could change what it gives.
    fn acts_before(&self, whole: ExprId, site: ExprId, has_no_effect: bool) -> bool {
        let mut acts = self.span(whole).end <= self.span(site).start
            && match self.expr(whole) {
                Expr::Bind { .. } | Expr::Store { .. } => true,
                Expr::Call { .. } | Expr::Await(_) => !has_no_effect && !self.is_lookup(whole),
                _ => false,
            };
        if whole != site && !matches!(self.expr(whole), Expr::Function(_)) {
            // A pattern is written before its value, and runs after it.
            let (is_ordered, mut is_past) = (matches!(self.expr(whole), Expr::Sequence(_)), false);
            self.expr(whole).each_part(|part| {
                acts |= !is_past && self.acts_before(part, site, has_no_effect);
                is_past |=
                    is_ordered && (part == site || self.ancestors(site).any(|outer| outer == part));
            });
        }
        acts
    }

    /// Whether two expressions of names, literals and operators always have the same value.
    pub fn is_same_expression(&self, one: ExprId, other: ExprId) -> bool {
        match (self.expr(self.bare(one)), self.expr(self.bare(other))) {
            (Expr::Literal(one), Expr::Literal(other)) => one == other,
            (
                Expr::Operation { operator, operands },
                Expr::Operation { operator: other, operands: others },
            ) => {
                operator == other
                    && operator.is_one_operation()
                    && operands.len() == others.len()
                    && operands.iter().zip(others).all(|(&a, &b)| self.is_same_expression(a, b))
            }
            _ => self.is_repeatable(one) && self.is_same_value(one, other),
        }
    }
}
