//! Whether an unknown value may be one that the program itself made, and lost sight of.

use super::{At, Flow, Kind};
use crate::ir::{Expr, ExprId, Module};

/// How many expressions are followed back.
const MAX_STEPS: usize = 64;

impl Flow<'_> {
    /// What a library gives of its own, such as `new URL(a)` or a folder's entries, is not. What
    /// callers elsewhere pass in may be, and so may what a computed import gives.
    pub fn may_come_from_program(&self, at: At) -> bool {
        let module = self.program.module(at);
        let mut pending = vec![at.id];
        for _ in 0..MAX_STEPS {
            let Some(id) = pending.pop() else { return false };
            let values = self.values(at.with(id));
            if !values.is_empty() && values.iter().all(|value| self.is_another_partys(value.kind)) {
                continue;
            }
            match module.expr(id) {
                Expr::Name { binds, .. } if !binds.is_empty() => pending.extend(binds),
                Expr::Call { callee, args, .. }
                    if self.intrinsic_of(at.with(*callee)).is_some() =>
                {
                    pending.extend(args)
                }
                Expr::Access { base, .. } | Expr::Call { callee: base, .. } => pending.push(*base),
                Expr::Branch { then, otherwise, .. } => {
                    pending.extend([*then].iter().chain(otherwise))
                }
                Expr::Slot => match call_given_callback(module, id) {
                    Some(callee) => pending.push(callee),
                    None => return true,
                },
                expr @ (Expr::Bind { .. }
                | Expr::Element(_)
                | Expr::Await(_)
                | Expr::Group(_)
                | Expr::Annotated { .. }
                | Expr::Choice { .. }) => expr.each_part(|part| pending.push(part)),
                _ => return true,
            }
        }
        true
    }

    /// Whether a variable has values, none of which passes the tests on the way to this use.
    pub fn is_ruled_out(&self, name: At) -> bool {
        let Expr::Name { binds, .. } = self.program.expr(name) else { return false };
        self.values(name).is_empty()
            && binds.iter().any(|&bind| !self.values(name.with(bind)).is_empty())
    }

    fn is_another_partys(&self, kind: Kind) -> bool {
        match kind {
            // These load the program's own modules.
            Kind::Named(path) => {
                let named = self.path(path);
                let is_loader = matches!(
                    named.segments[0],
                    "require" | "import" | "importlib" | "__import__" | "eval" | "globals" | "sys"
                );
                !is_loader && named.intrinsic.is_none()
            }
            Kind::Foreign | Kind::Data | Kind::Scalar(_) | Kind::Literal(_) => true,
            Kind::Null | Kind::Undefined => true,
            _ => false,
        }
    }
}

/// For the parameter of a function that is written as an argument, the callee that it is given to.
fn call_given_callback(module: &Module, slot: ExprId) -> Option<ExprId> {
    let function =
        module.ancestors(slot).find(|&outer| matches!(module.expr(outer), Expr::Function(_)))?;
    match module.parent_expr(function)? {
        Expr::Call { callee, args, .. } if args.contains(&function) => Some(*callee),
        _ => None,
    }
}
