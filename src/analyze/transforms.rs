//! Pulumi hands a transform the arguments of every resource as `props`. Where a test of the type
//! token or of the class has picked a resource, those are its inputs.

use super::frames::Spot;
use super::{At, Flow, Kind, Program, Type, TypeId, Value};
use crate::api::Side;
use crate::ir::{Expr, ExprId, Operator};
use crate::plan::{Shift, SymbolKind};

const PROPS: &str = "props";

/// Whether an expression reads `props`, or hands it back.
pub(super) fn is_props(program: &Program, at: At) -> bool {
    match program.expr(at) {
        Expr::Name { name, .. } => name == PROPS,
        Expr::Access { key, .. } | Expr::Entry { key, .. } => {
            program.word(at.with(*key)) == Some(PROPS)
        }
        Expr::Call { callee, .. } => {
            let callee = program.module(at).text(*callee);
            callee.ends_with(b"TransformationResult") || callee.ends_with(b"TransformResult")
        }
        _ => false,
    }
}

impl Flow<'_> {
    /// Connects those expressions, now that the tests around them have values.
    pub(super) fn connect_hooks(&mut self) -> bool {
        let props = std::mem::take(&mut self.hooked);
        for &at in &props {
            let types = self.picked_inputs(at);
            let module = self.program.module(at);
            let returned = match module.expr(at.id) {
                Expr::Entry { value, .. } => Some(*value),
                Expr::Call { args, .. } => args.first().copied(),
                _ => None,
            };
            // A variable that the transform sets after the test holds what it is set to.
            let is_given = match module.expr(at.id) {
                Expr::Name { binds, .. } => {
                    binds.iter().all(|&bind| self.picked_inputs(at.with(bind)).is_empty())
                }
                expr => matches!(expr, Expr::Access { .. }),
            };
            if types.is_empty() || !is_given {
                self.connect(at);
            }
            for ty in types {
                if is_given {
                    self.add(self.var(at), Value::from(Kind::Declared).typed(ty));
                }
                self.types.checked.extend(returned.map(|value| (at, self.var(at.with(value)), ty)));
            }
        }
        !props.is_empty()
    }

    /// The inputs of the resources for which this code runs.
    fn picked_inputs(&mut self, at: Spot) -> Vec<TypeId> {
        let module = self.program.module(at);
        let mut tests = Vec::new();
        module.each_condition(at.id, |test, outcome| tests.push((test, outcome)));
        // The first part of a case of a switch is its value.
        for outer in module
            .ancestors(at.id)
            .take_while(|&outer| !matches!(module.expr(outer), Expr::Function(_)))
        {
            if let Expr::Block(parts) | Expr::Opaque(parts) = module.expr(outer)
                && let Some(&label) = parts.first().filter(|&&label| {
                    module.text(outer).starts_with(b"case")
                        && !module.span(label).contains(module.span(at.id))
                })
            {
                tests.push((label, true));
            }
        }
        let mut types = Vec::new();
        tests.into_iter().for_each(|(test, outcome)| self.pick(at, test, outcome, &mut types));
        types
    }

    fn pick(&mut self, at: Spot, test: ExprId, outcome: bool, types: &mut Vec<TypeId>) {
        let program = self.program;
        let mut values = self.values_in(self.var(at.with(test))).to_vec();
        if let [Value { kind: Kind::Object(list), .. }] = values[..] {
            values = self.elements(list).to_vec();
        }
        for value in values.into_iter().filter(|_| outcome) {
            let symbol = match value.kind {
                Kind::Named(path) => self.symbol(path).cloned(),
                Kind::Literal(token) => program
                    .word(token)
                    .filter(|text| text.contains(':'))
                    .and_then(|text| program.migration.by_token(text)),
                _ => None,
            };
            if let Some(SymbolKind::Resource { inputs, .. }) =
                symbol.as_ref().map(|symbol| &symbol.kind)
            {
                let ty = self.intern(Type::Sdk(Shift::Record(*inputs), Side::Input));
                types.extend((!types.contains(&ty)).then_some(ty));
            }
        }
        let expr = program.expr(at.with(test));
        let negates =
            matches!(expr, Expr::Operation { operator: Operator::Not | Operator::NotEqual, .. })
                || (matches!(expr, Expr::Operation { operator: Operator::In, .. })
                    && program.module(at).text(test).windows(6).any(|text| text == b"not in"));
        expr.each_part(|part| self.pick(at, part, outcome != negates, types));
    }
}
