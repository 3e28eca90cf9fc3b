//! Pulumi hands a transform the arguments of every resource as `props`. Where a test of the type
//! token has picked one resource, those are its inputs.

use super::{At, Flow, Kind, Type, TypeId, Value};
use crate::api::Side;
use crate::ir::{Expr, ExprId, Module, Operator};
use crate::plan::{Shift, SymbolKind};
use crate::text::Span;

const PROPS: &str = "props";

impl Flow<'_> {
    /// The stretches of code that handle one type of resource, each with the type of its inputs.
    pub(super) fn typed_regions(&mut self) -> Vec<(u32, Span, TypeId)> {
        let program = self.program;
        let provider = &program.migration.old_package().provider;
        let mut regions = Vec::new();
        for at in program.expressions() {
            if let Some(token) =
                program.word(at).filter(|text| text.starts_with(provider) && text.contains(':'))
                && let Some(region) = region_of(program.module(at), at.id)
                && let Some(symbol) = program.migration.by_token(token)
                && let SymbolKind::Resource { inputs, .. } = symbol.kind
            {
                regions.push((
                    at.unit,
                    region,
                    self.intern(Type::Sdk(Shift::Record(inputs), Side::Input)),
                ));
            }
        }
        regions
    }

    /// Connects an expression if it is `props` in such a region.
    pub(super) fn connect_props(&mut self, at: At, regions: &[(u32, Span, TypeId)]) -> bool {
        let module = self.program.module(at);
        let mut around = regions
            .iter()
            .filter(|(unit, span, _)| *unit == at.unit && span.contains(module.span(at.id)));
        let (Some(&(_, region, ty)), None) = (around.next(), around.next()) else { return false };
        let is_props = match module.expr(at.id) {
            Expr::Name { name, binds } => {
                name == PROPS && binds.iter().all(|&bind| !module.span(bind).overlaps(region))
            }
            Expr::Access { key, .. } => module.word(*key) == Some(PROPS),
            Expr::Entry { key, value, .. } if module.word(*key) == Some(PROPS) => {
                self.types.checked.push((at, self.var(at.with(*value)), ty));
                false
            }
            _ => false,
        };
        if is_props {
            self.add(self.var(at), Value::from(Kind::Declared).typed(ty));
        }
        is_props
    }
}

/// The code that runs only if something equals this token.
fn region_of(module: &Module, token: ExprId) -> Option<Span> {
    let comparison = module.parent(token)?;
    let Expr::Operation { operator, .. } = module.expr(comparison) else { return None };
    let mut outward = module.ancestors(comparison);
    let branch = outward
        .find(|&outer| !matches!(module.expr(outer), Expr::Group(_) | Expr::Choice { .. }))?;
    let Expr::Branch { test, then, .. } = module.expr(branch) else { return None };
    match operator {
        _ if !module.span(*test).contains(module.span(token)) => None,
        Operator::Equal => Some(module.span(*then)),
        Operator::NotEqual if module.always_leaves(*then) => {
            Some(Span::new(module.span(*then).end, module.span(outward.next()?).end))
        }
        _ => None,
    }
}
