//! Code that tells resources apart by their type token or class: tests, and tables.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::frames::Spot;
use super::{At, Flow, Kind, Value};
use crate::ir::{Expr, ExprId, Fallback, Mark, Module, Operator};
use crate::plan::{Symbol, SymbolKind};

/// The resources or functions for which some code runs.
#[derive(Debug, Clone, Default)]
pub(super) struct Picked {
    pub symbols: Vec<Arc<Symbol>>,
    /// It runs for no others.
    pub is_exact: bool,
}

impl Picked {
    fn with(mut self, other: Self, is_exact: bool) -> Self {
        for symbol in other.symbols {
            if !self.symbols.iter().any(|known| known.path == symbol.path) {
                self.symbols.push(symbol);
            }
        }
        Self { is_exact, ..self }
    }

    /// Both tests have passed.
    fn and(self, other: Self) -> Self {
        match (self.is_exact, other.is_exact) {
            (true, _) => self,
            (_, true) => other,
            _ => self.with(other, false),
        }
    }

    /// One of them has.
    fn or(self, other: Self) -> Self {
        let is_exact = self.is_exact && other.is_exact;
        self.with(other, is_exact)
    }
}

impl Flow<'_> {
    /// What the tests on the way to an expression have picked, also outside its function.
    pub(super) fn picked_around(&mut self, at: Spot) -> Picked {
        let module = self.program.module(at);
        let (mut picked, mut inner) = (Picked::default(), at.id);
        let mut tests = Vec::new();
        module.each_condition(at.id, |test, outcome| tests.push((test, outcome)));
        for outer in module.ancestors(at.id) {
            if matches!(module.expr(outer), Expr::Function(_)) {
                module.each_condition(outer, |test, outcome| tests.push((test, outcome)));
            }
            let labels = labels_of_case(module, outer);
            if !labels.contains(&inner) {
                let each = labels.iter().map(|&label| self.picked_by_value(at.with(label)));
                picked = picked.and(each.reduce(Picked::or).unwrap_or_default());
            }
            inner = outer;
        }
        for (test, outcome) in tests {
            let key = (at.with(test), outcome);
            if !self.hooks.picks.contains_key(&key) {
                let found = self.picked_by_test(key.0, outcome);
                self.hooks.picks.insert(key, found);
            }
            picked = picked.and(self.hooks.picks[&key].clone());
        }
        picked
    }

    fn picked_by_test(&self, test: Spot, outcome: bool) -> Picked {
        let module = self.program.module(test);
        let by_test = |id, outcome| self.picked_by_test(test.with(id), outcome);
        match module.expr(module.bare(test.id)) {
            Expr::Operation { operator: Operator::Not, operands } => by_test(operands[0], !outcome),
            Expr::Choice { when, left, right } => {
                let (left, right) = (by_test(*left, outcome), by_test(*right, outcome));
                if (*when == Fallback::Truthy) == outcome {
                    left.and(right)
                } else {
                    left.or(right)
                }
            }
            // `const isGate = args.type === "..."`
            Expr::Name { binds, .. } => match binds[..] {
                [bind] if bind < test.id => by_test(module.unbound(bind), outcome),
                _ => Picked::default(),
            },
            expr @ (Expr::Operation { .. } | Expr::Call { .. }) => {
                let is_negated =
                    matches!(expr, Expr::Operation { operator: Operator::NotEqual, .. });
                let is_equality =
                    is_negated || matches!(expr, Expr::Operation { operator: Operator::Equal, .. });
                let mut picked = Picked::default();
                if outcome != is_negated {
                    expr.each_part(|part| {
                        let mut part = test.with(part);
                        // `tokens.includes(type)` and `Gate.isInstance(resource)`
                        if let (Expr::Access { base, .. }, Some(_)) =
                            (module.expr(part.id), module.call_of(part.id))
                        {
                            part = test.with(*base);
                        }
                        let mut found = self.picked_by_value(part);
                        if found.symbols.is_empty() && self.tests_type(test, is_equality) {
                            found = self.picked_by_fragment(part);
                        }
                        picked = std::mem::take(&mut picked).and(found);
                    });
                }
                picked
            }
            _ => Picked::default(),
        }
    }

    /// Whether a test looks at part of a token: `type.endsWith(a)`, `a in type` or
    /// `type.split(":")[2] === a`.
    fn tests_type(&self, test: Spot, is_equality: bool) -> bool {
        let module = self.program.module(test);
        let mut pending = vec![module.bare(test.id)];
        while let Some(id) = pending.pop() {
            let word = match module.expr(id) {
                Expr::Name { name, .. } => Some(name.as_str()),
                Expr::Access { key, .. } => module.word(*key),
                _ => None,
            };
            let is_whole = is_equality && module.parent(id) == Some(module.bare(test.id));
            if matches!(word, Some("type" | "type_" | "token")) && !is_whole {
                return true;
            }
            module.expr(id).each_part(|part| pending.push(part));
        }
        false
    }

    /// A token, a class, or a list or table of them.
    fn picked_by_value(&self, at: Spot) -> Picked {
        let mut values = self.values_in(self.var(at)).to_vec();
        for value in values.clone() {
            if let Kind::Object(object) = value.kind {
                for entry in &self.heap[object].entries {
                    values.extend(self.values_in(entry.keys));
                }
                values.extend(self.values_in(self.heap[object].unkeyed));
            }
        }
        let mut picked = Picked::default();
        for symbol in values.iter().filter_map(|&value| self.symbol_named_by(value)) {
            picked = picked.with(Picked { symbols: vec![symbol], is_exact: true }, true);
        }
        // A pattern of Python's `match` holds its alternatives.
        if let Expr::Opaque(parts) = self.program.expr(at) {
            let each = parts.iter().map(|&part| self.picked_by_value(at.with(part)));
            return each.reduce(Picked::or).unwrap_or_default();
        }
        // Other resources in the list share this code, but only their own SDK knows them.
        let is_other_token = |value: &Value| {
            matches!(value.kind, Kind::Literal(at) if self.program.word(at).is_some_and(is_token))
                && self.symbol_named_by(*value).is_none()
        };
        picked.is_exact &= !values.iter().any(is_other_token);
        picked
    }

    fn symbol_named_by(&self, value: Value) -> Option<Arc<Symbol>> {
        let symbol = match value.kind {
            Kind::Named(path) => self.symbol(path)?.clone(),
            Kind::Literal(at) => self.symbol_of_token(at)?,
            _ => return None,
        };
        matches!(symbol.kind, SymbolKind::Resource { .. } | SymbolKind::Function { .. })
            .then_some(symbol)
    }

    fn symbol_of_token(&self, literal: At) -> Option<Arc<Symbol>> {
        let text = self.program.word(literal).filter(|text| is_token(text))?;
        self.program.migration.by_token(text)
    }

    /// The resources that the program makes, or that a fragment names, whose token holds it.
    fn picked_by_fragment(&self, at: Spot) -> Picked {
        let provider = &self.program.migration.old_package().provider;
        let mut values = self.values_in(self.var(at)).to_vec();
        if let [Value { kind: Kind::Object(list), .. }] = values[..] {
            values = self.held_by(list);
        }
        let mut picked = Picked::default();
        for value in values {
            let Kind::Literal(literal) = value.kind else { continue };
            let fragment = self.program.word(literal).unwrap_or_default();
            // `aws:` alone picks everything, and so says nothing of any one property.
            if fragment.trim_matches(':').len() < 3 || format!("{provider}:").contains(fragment) {
                continue;
            }
            let completed = self.program.migration.by_token(&format!("{provider}:{fragment}"));
            let made = self.sdk_calls().iter().map(|call| &call.symbol);
            let fits = |symbol: &&Arc<Symbol>| {
                matches!(symbol.kind, SymbolKind::Resource { .. })
                    && usual_token(provider, &symbol.path).contains(&fragment.to_lowercase())
            };
            let symbols = made.filter(fits).cloned().chain(completed).collect();
            picked = picked.with(Picked { symbols, is_exact: false }, false);
        }
        picked
    }

    /// Strings and keys that may name a property of a resource: those in its row of a table, and
    /// those used with `props` under a test that other resources pass too.
    pub fn token_words(&self) -> Vec<(At, Arc<Symbol>)> {
        let mut places = self.hooks.doubtful.clone();
        let mut found = Vec::new();
        for at in self.program.expressions() {
            if let Some(symbol) = self.symbol_of_token(at) {
                let module = self.program.module(at);
                let words = words_beside(module, at.id).into_iter();
                found.extend(words.map(|word| (at.with(word), symbol.clone())));
            }
        }
        let mut seen = FxHashSet::default();
        while let Some((at, symbol)) = places.pop() {
            if !seen.insert((at, Arc::as_ptr(&symbol))) {
                continue;
            }
            match self.program.expr(at) {
                Expr::Literal(_) => found.push((at, symbol)),
                Expr::Function(_) => {}
                Expr::Entry { key, value, .. } => {
                    found.push((at.with(*key), symbol.clone()));
                    // The paths of an option such as `ignoreChanges`.
                    if matches!(self.program.expr(at.with(*value)), Expr::List(_)) {
                        places.push((at.with(*value), symbol));
                    }
                }
                Expr::Access { key, .. } => found.push((at.with(*key), symbol)),
                Expr::Name { binds, .. } => {
                    places.extend(binds.iter().map(|&bind| (at.with(bind), symbol.clone())))
                }
                expr => expr.each_part(|part| places.push((at.with(part), symbol.clone()))),
            }
        }
        found.retain(|(at, _)| self.program.word(*at).is_some());
        found
    }
}

/// `provider:module/name:Name`.
fn is_token(text: &str) -> bool {
    text.bytes().filter(|&byte| byte == b':').count() == 2 && !text.contains([' ', '\n'])
}

/// In lower case: `aws:s3/bucket:bucket` for `s3.Bucket`, and then `aws:s3:bucket`.
fn usual_token(provider: &str, path: &str) -> String {
    let (module, name) = path.rsplit_once('.').unwrap_or(("index", path));
    let module = module.replace('.', "/");
    format!("{provider}:{module}/{name}:{name} {provider}:{module}:{name}").to_lowercase()
}

/// The values for which a case of a switch runs, with those of the cases that fall into it.
fn labels_of_case(module: &Module, case: ExprId) -> Vec<ExprId> {
    let label = |case: ExprId| match (module.mark(case), module.expr(case)) {
        (Some(Mark::Case), Expr::Block(parts)) => parts.first().copied(),
        _ => None,
    };
    let mut labels = Vec::from_iter(label(case));
    if let (false, Some(Expr::Block(cases) | Expr::Opaque(cases))) =
        (labels.is_empty(), module.parent_expr(case))
    {
        let earlier = cases.iter().take_while(|&&other| other != case).collect::<Vec<_>>();
        let is_empty = |other: &&ExprId| matches!(module.expr(**other), Expr::Block(parts) if parts.len() == 1);
        labels.extend(
            earlier.into_iter().rev().take_while(is_empty).filter_map(|&other| label(other)),
        );
    }
    labels
}

/// The strings in a token's row: `TOKEN: ["name", 64]`, `[TOKEN, "name"]` or
/// `{ types: [TOKEN], field: "name" }`.
fn words_beside(module: &Module, token: ExprId) -> Vec<ExprId> {
    let is_token_itself = |id: &ExprId| module.word(*id).is_some_and(is_token);
    let mut own = token;
    if let Some(list) = module.parent(token)
        && let Expr::List(items) = module.expr(list)
    {
        if !items.iter().all(is_token_itself) && items[0] == token {
            return strings_in(module, items[1..].to_vec());
        }
        own = list;
    }
    let Some(entry) = module.parent(own) else { return Vec::new() };
    match (module.expr(entry), module.parent_expr(entry)) {
        (Expr::Entry { key, value, .. }, _) if *key == token => strings_in(module, vec![*value]),
        (Expr::Entry { .. }, Some(Expr::Record(members))) => {
            let is_row = |record| matches!(module.parent_expr(record), Some(Expr::List(_)));
            let others = members.iter().copied().filter(|&member| member != entry);
            match module.parent(entry).is_some_and(is_row) {
                true => strings_in(module, others.collect()),
                false => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// Strings that are values, at any depth of lists and records.
fn strings_in(module: &Module, mut pending: Vec<ExprId>) -> Vec<ExprId> {
    let mut strings = Vec::new();
    while let Some(id) = pending.pop() {
        match module.expr(module.bare(id)) {
            Expr::Literal(_) => strings.push(module.bare(id)),
            Expr::List(parts) | Expr::Record(parts) => pending.extend(parts),
            Expr::Entry { value, .. } => pending.push(*value),
            _ => {}
        }
    }
    strings
}
