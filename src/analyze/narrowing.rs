//! What the tests on the way to a variable's use say of its values.

use rustc_hash::FxHashSet;

use super::frames::Spot;
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Flow, Kind, Program, Type, Value, Var};
use crate::ir::{Expr, ExprId, Fallback, Mark, Module, Operator};
use crate::plan::SymbolKind;

impl Flow<'_> {
    pub(super) fn name(&mut self, at: Spot, binds: &[ExprId]) {
        let module = self.program.module(at);
        let is_tested = binds.iter().any(|&bind| self.tested.contains(&at.at().with(bind)));
        let mut to = self.var(at);
        if is_tested {
            for (class, outcome) in class_tests(module, at.id) {
                // The class has no value yet.
                let from = self.fresh();
                self.class_tests.push((from, to, at.at().with(class), outcome));
                to = from;
            }
            for fact in module.facts(at.id) {
                to = self.filter_into(to, Via::Narrowed(fact));
            }
        }
        for &bind in binds {
            let kept = if is_tested { module.facts_if_kept(at.id, bind) } else { Vec::new() };
            let to = kept.iter().fold(to, |to, &fact| self.filter_into(to, Via::Narrowed(fact)));
            self.watch(self.var(at.with(bind)), Watch::Flow(to, Via::Used(at.at())));
        }
    }

    /// The binds whose names are tested somewhere. Only for those is a use worth a look around.
    pub(super) fn tested_binds(program: &Program) -> FxHashSet<At> {
        let mut tested = FxHashSet::default();
        for at in program.expressions() {
            let module = program.module(at);
            let Expr::Name { binds, .. } = module.expr(at.id) else { continue };
            let is_kind_test = matches!(
                module.parent_expr(at.id),
                Some(Expr::Operation { operator: Operator::IsList | Operator::IsText, .. })
            );
            let is_class_test = module.parent(at.id).and_then(|test| class_test(module, test));
            if is_kind_test || is_class_test.is_some() || module.is_presence_test(at.id) {
                tested.extend(binds.iter().map(|&bind| at.with(bind)));
            }
        }
        tested
    }

    pub(super) fn connect_class_tests(&mut self) -> bool {
        let tests = std::mem::take(&mut self.class_tests);
        for &(from, to, class, outcome) in &tests {
            self.watch(from, Watch::Flow(to, Via::Tested { class, outcome }));
        }
        !tests.is_empty()
    }

    /// Passes a value on if a test of its class can come out so.
    pub(super) fn pass_tested(&mut self, value: Value, class: At, outcome: bool, to: Var) {
        let mut classes = self.values(class).to_vec();
        if let [Value { kind: Kind::Object(tuple), .. }] = classes[..] {
            classes = self.held_by(tuple);
        }
        let resource = |class: &Value| match class.kind {
            Kind::Named(path) => self.sdk_instance(path),
            _ => None,
        };
        // What came from out of sight is now known.
        let resources: Option<Vec<_>> = classes.iter().map(resource).collect();
        if let (Kind::Unknown, true, Some(resources)) = (value.kind, outcome, resources)
            && !resources.is_empty()
        {
            return resources.into_iter().for_each(|resource| self.add(to, resource));
        }
        let answers: Vec<_> = classes.iter().map(|&class| self.is_instance(value, class)).collect();
        let is_ruled_out = match outcome {
            true => !answers.is_empty() && answers.iter().all(|&answer| answer == Some(false)),
            // A variable may hold any one of several classes.
            false => answers.contains(&Some(true)) && self.values(class).len() == 1,
        };
        if !is_ruled_out {
            self.add(to, value);
        }
    }

    /// `None` if we cannot tell.
    fn is_instance(&self, value: Value, class: Value) -> Option<bool> {
        if value.timing.is_deferred() {
            return None;
        }
        match (value.kind, class.kind) {
            (Kind::Instance(own), Kind::Class(class)) => self.extends(own, class),
            (Kind::Sdk, _) => {
                let Type::Resource(own) = self.ty(value.ty?) else { return None };
                let Kind::Named(path) = class.kind else {
                    return matches!(class.kind, Kind::Class(_)).then_some(false);
                };
                match self.symbol(path).map(|symbol| &symbol.kind) {
                    Some(SymbolKind::Resource { outputs, .. }) => Some(outputs == own),
                    _ => self.is_other_resource(class).then_some(false),
                }
            }
            (Kind::Foreign, Kind::Named(path)) => self.symbol(path).map(|_| false),
            _ => None,
        }
    }

    /// Whether a value names a provider's class of which the migration says nothing.
    pub(super) fn is_other_resource(&self, class: Value) -> bool {
        let Kind::Named(path) = class.kind else { return false };
        let segments = &self.path(path).segments;
        self.symbol(path).is_none()
            && segments[0] != "pulumi"
            && segments[segments.len() - 1].starts_with(char::is_uppercase)
            && (segments[0] == self.program.package
                || self.program.language.is_pulumis_own(segments))
    }

    fn extends(&self, class: At, ancestor: At) -> Option<bool> {
        let (mut pending, mut seen) = (vec![class], FxHashSet::default());
        while let Some(class) = pending.pop() {
            if class == ancestor {
                return Some(true);
            }
            let bases = self.existing_helper(class.first(), Role::Bases)?;
            for base in self.values_in(bases) {
                match base.kind {
                    Kind::Class(base) if seen.insert(base) => pending.push(base),
                    Kind::Unknown => return None,
                    _ => {}
                }
            }
        }
        // A class with a library's base may be a protocol, which anything can fit.
        let bases = self.values_in(self.existing_helper(ancestor.first(), Role::Bases)?);
        let is_protocol =
            |base: &Value| self.segments(*base).is_some_and(|path| path == ["Protocol"]);
        (!bases.iter().any(is_protocol)).then_some(false)
    }
}

/// The value and the class of `isinstance(a, B)`, `a instanceof B` or `B.isInstance(a)`.
fn class_test(module: &Module, test: ExprId) -> Option<(ExprId, ExprId)> {
    match module.expr(test) {
        Expr::Call { callee, args, .. } => match (module.expr(*callee), &args[..]) {
            (Expr::Name { name, binds }, &[value, class])
                if name == "isinstance" && binds.is_empty() =>
            {
                Some((value, class))
            }
            (Expr::Access { base, key, .. }, &[value])
                if module.word(*key) == Some("isInstance") =>
            {
                Some((value, *base))
            }
            _ => None,
        },
        Expr::Operation { operands, .. } if module.mark(test) == Some(&Mark::ClassTest) => {
            Some((operands[0], operands[1]))
        }
        _ => None,
    }
}

/// Each class that a name is known to be an instance of, or not to be.
fn class_tests(module: &Module, name: ExprId) -> Vec<(ExprId, bool)> {
    let (mut pending, mut found) = (Vec::new(), Vec::new());
    module.each_condition(name, |test, outcome| pending.push((test, outcome)));
    while let Some((test, outcome)) = pending.pop() {
        let test = module.bare(test);
        match module.expr(test) {
            Expr::Operation { operator: Operator::Not, operands } => {
                pending.push((operands[0], !outcome))
            }
            Expr::Choice { when, left, right } if (*when == Fallback::Truthy) == outcome => {
                pending.extend([(*left, outcome), (*right, outcome)]);
            }
            _ => {
                if let Some((value, class)) = class_test(module, test)
                    && module.is_same_value(value, name)
                {
                    found.push((class, outcome));
                }
            }
        }
    }
    found
}
