//! The rules for names that the shared resolver does not know.

use super::lower::field_name;
use crate::ir::{AccessForm, Export, Exported, Expr, ExprId, Literal, Module};
use crate::lang::nominal::packages;

pub fn complete(module: &mut Module) {
    let mut declared = rustc_hash::FxHashSet::default();
    for id in module.ids() {
        match module.expr(id) {
            Expr::Bind { name, value, declares: Some(scope), .. } => {
                declared.insert(name.clone());
                if *scope == Module::TOP && module.specifier(*value).is_none() {
                    module.exports.push(Export { name: Exported::Named(name.clone()), value: id });
                }
            }
            // Whoever is given the address of the SDK's arguments sets their fields by name.
            &Expr::Choice { left, right, .. }
                if module.span(left) == module.span(right) && is_arguments(module, left) =>
            {
                module.replace(right, Expr::Slot);
            }
            &Expr::Access { base, key, form: AccessForm::Dot, .. }
                if package_of(module, base).is_none() =>
            {
                let name = field_name(module.word(key).unwrap_or_default());
                module.replace(key, Expr::Literal(Literal::String(name)));
            }
            _ => {}
        }
    }
    // A variable of another file is known by its declared type alone.
    for id in module.ids() {
        match &mut module.nodes[id.0 as usize].expr {
            Expr::Name { name, binds } if !name.is_empty() && !declared.contains(name) => {
                binds.clear()
            }
            Expr::Bind { name, value, .. } if !name.is_empty() && !declared.contains(name) => {
                let escaped = Expr::Opaque(vec![*value]);
                module.replace(id, escaped);
            }
            _ => {}
        }
    }
    packages::see(module, packages::SIBLING, true);
}

fn is_arguments(module: &Module, name: ExprId) -> bool {
    let Expr::Name { binds, .. } = module.expr(name) else { return false };
    binds.iter().any(|&bind| match module.expr(module.unbound(bind)) {
        Expr::Call { callee, keywords: Some(_), .. } => {
            module.key_of_access(*callee).is_some_and(|key| module.text(key).ends_with(b"Args"))
        }
        _ => false,
    })
}

/// The import path that a name stands for.
pub fn package_of(module: &Module, name: ExprId) -> Option<&str> {
    let Expr::Name { binds, .. } = module.expr(name) else { return None };
    module.specifier(module.unbound(*binds.first()?))
}
