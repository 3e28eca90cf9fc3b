//! Connects each name to the assignments that may reach it.

use rustc_hash::FxHashMap;

use super::{Expr, ExprId, Module, ScopeId, ScopeKind};
use crate::text::Span;

#[derive(Default)]
struct Variable {
    /// Made in the variable's own function, in the order in which they take effect.
    in_order: Vec<ExprId>,
    /// Made in inner functions, so at any time.
    any_time: Vec<ExprId>,
    annotation: Option<ExprId>,
}

type Variables<'a> = FxHashMap<(ScopeId, &'a str), Variable>;

impl Module {
    /// Fills in the `binds` of names, and gives every assignment its variable's annotation.
    pub fn resolve_names(&mut self) {
        let variables = self.variables();
        let mut resolved = Vec::new();
        for id in self.ids() {
            if let Expr::Name { name, binds } = self.expr(id)
                && binds.is_empty()
                && let Some(scope) = self.declaring_scope(&variables, id, name)
            {
                resolved.push((id, self.reaching(&variables[&(scope, name.as_str())], scope, id)));
            }
        }
        let mut annotated = Vec::new();
        for variable in variables.values().filter(|variable| variable.annotation.is_some()) {
            let binds = variable.in_order.iter().chain(&variable.any_time);
            annotated.extend(binds.map(|&bind| (bind, variable.annotation)));
        }
        for (id, found) in resolved {
            if let Expr::Name { binds, .. } = &mut self.nodes[id.0 as usize].expr {
                *binds = found;
            }
        }
        for (id, declared) in annotated {
            if let Expr::Bind { annotation, .. } = &mut self.nodes[id.0 as usize].expr {
                *annotation = annotation.or(declared);
            }
        }
    }

    /// The function, or the top level, that a scope belongs to.
    pub fn function_scope(&self, scope: ScopeId) -> ScopeId {
        let is_function = |id: &ScopeId| self.scopes[id.0 as usize].kind == ScopeKind::Function;
        self.outward(scope).find(is_function).unwrap_or(Self::TOP)
    }

    pub fn in_same_function(&self, one: ExprId, other: ExprId) -> bool {
        let function = |id: ExprId| self.function_scope(self.nodes[id.0 as usize].scope);
        function(one) == function(other)
    }

    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.scopes[scope.0 as usize].parent)
    }

    fn variables(&self) -> Variables<'_> {
        let mut variables = Variables::default();
        let binds = || {
            self.ids().filter_map(|id| match self.expr(id) {
                Expr::Bind { name, annotation, declares, .. } if !name.is_empty() => {
                    Some((id, name.as_str(), *annotation, *declares))
                }
                _ => None,
            })
        };
        for (_, name, _, declares) in binds() {
            if let Some(scope) = declares {
                variables.entry((scope, name)).or_default();
            }
        }
        for (id, name, annotation, declares) in binds() {
            let scope = declares.or_else(|| self.declaring_scope(&variables, id, name));
            let scope = scope.unwrap_or(Self::TOP);
            let variable = variables.entry((scope, name)).or_default();
            variable.annotation = variable.annotation.or(annotation);
            // A type shares its name with values and with other parts of itself.
            let is_type = matches!(self.expr(self.unbound(id)), Expr::Alias(_));
            if self.runs_in(id, scope) && !is_type {
                variable.in_order.push(id);
            } else {
                variable.any_time.push(id);
            }
        }
        for variable in variables.values_mut() {
            variable.in_order.sort_by_key(|&bind| self.span(bind).end);
        }
        variables
    }

    fn runs_in(&self, id: ExprId, scope: ScopeId) -> bool {
        self.function_scope(self.nodes[id.0 as usize].scope) == self.function_scope(scope)
    }

    fn declaring_scope(&self, variables: &Variables, id: ExprId, name: &str) -> Option<ScopeId> {
        let own = self.nodes[id.0 as usize].scope;
        self.outward(own).find(|&scope| {
            let visible = scope == own || self.scopes[scope.0 as usize].kind != ScopeKind::Class;
            visible && variables.contains_key(&(scope, name))
        })
    }

    fn reaching(&self, variable: &Variable, scope: ScopeId, name: ExprId) -> Vec<ExprId> {
        let mut found = variable.any_time.clone();
        let place = self.span(name);
        let done = variable.in_order.partition_point(|&bind| self.span(bind).end <= place.start);
        let (earlier, later) = variable.in_order.split_at(done);
        if earlier.is_empty() || !self.runs_in(name, scope) {
            found.extend(&variable.in_order);
            return found;
        }
        let mut certain = None;
        for &bind in earlier.iter().rev() {
            found.push(bind);
            if self.certain_within(bind).contains(place) {
                certain = Some(self.span(bind));
                break;
            }
        }
        // A later assignment comes round again in a loop, unless each turn starts afresh.
        let comes_round = |&id: &ExprId| {
            matches!(self.expr(id), Expr::Loop(_))
                && !certain.is_some_and(|bind| self.span(id).contains(bind))
        };
        if !later.is_empty()
            && let Some(repeated) = self.ancestors(name).filter(comes_round).last()
        {
            let end = self.span(repeated).end;
            found.extend(later.iter().take_while(|&&bind| self.span(bind).end <= end));
        }
        found
    }

    /// The text in which an assignment has certainly run, once it is passed.
    fn certain_within(&self, bind: ExprId) -> Span {
        let mut inner = bind;
        for outer in self.ancestors(bind) {
            match self.expr(outer) {
                Expr::Branch { test, .. } if *test != inner => break,
                Expr::Choice { right, .. } if *right == inner => break,
                Expr::Opaque(_) => break,
                Expr::Block(_) | Expr::Loop(_) | Expr::Function(_) | Expr::Comprehension { .. } => {
                    return self.span(outer);
                }
                _ => inner = outer,
            }
        }
        self.span(inner)
    }
}
