//! The rules for names that the shared resolver does not know.

use rustc_hash::FxHashMap;

use crate::ir::{AccessForm, Export, Exported, Expr, ExprId, Module, ScopeId};
use crate::lang::nominal::expressions::mention;
use crate::lang::nominal::jvm::PULUMI;
use crate::lang::nominal::packages::{SIBLING, see, top_level};
use crate::text::Span;

pub fn complete(module: &mut Module) {
    separate_functions_from_variables(module);
    read_from_receivers(module);
    share_with_package(module);
}

/// After `val network = network("a")`, a call still means the function.
fn separate_functions_from_variables(module: &mut Module) {
    let mut functions: FxHashMap<&str, Vec<ExprId>> = FxHashMap::default();
    for (name, bind) in top_level(module).filter(|&(_, bind)| is_callable(module, bind)) {
        functions.entry(name).or_default().push(bind);
    }
    let mut changes = Vec::new();
    for id in module.ids() {
        let Expr::Name { name, binds } = module.expr(id) else { continue };
        let is_called = module.call_of(id).is_some();
        let (fitting, others): (Vec<_>, Vec<_>) =
            binds.iter().partition(|&&bind| is_callable(module, bind) == is_called);
        if !others.is_empty() && !fitting.is_empty() {
            changes.push((id, fitting));
        } else if !others.is_empty() && is_called {
            changes.push((id, functions.get(name.as_str()).cloned().unwrap_or_default()));
        }
    }
    for (id, found) in changes {
        if let Expr::Name { binds, .. } = &mut module.nodes[id.0 as usize].expr {
            *binds = found;
        }
    }
}

fn is_callable(module: &Module, bind: ExprId) -> bool {
    let Expr::Bind { value, annotation, .. } = module.expr(bind) else { return false };
    match (module.expr(module.bare(*value)), annotation) {
        (Expr::Function(_) | Expr::Class(_) | Expr::Alias(_), _) => true,
        (Expr::Access { form: AccessForm::Import, .. }, _) => true,
        (_, Some(ty)) => {
            let is_alias = |&bind: &ExprId| is_arrow(module, module.unbound(bind));
            is_arrow(module, *ty)
                || matches!(module.expr(*ty), Expr::Name { binds, .. } if binds.iter().any(is_alias))
        }
        _ => module.text(*value).starts_with(b"::"),
    }
}

fn is_arrow(module: &Module, ty: ExprId) -> bool {
    memchr::memmem::find(module.text(ty), b"->").is_some()
}

/// In `fun Group.label() = policies`, a name that nothing binds is a member of the receiver.
fn read_from_receivers(module: &mut Module) {
    let receivers = module.ids().filter_map(|id| match module.expr(id) {
        Expr::Bind { name, value, annotation, declares: Some(scope) } if name == "this" => {
            let is_class = matches!(module.expr(*value), Expr::This(_));
            let is_builder = annotation.is_some_and(|ty| module.text(ty).ends_with(b"Builder"));
            (!is_class && !is_builder).then_some((*scope, id))
        }
        _ => None,
    });
    let receivers: FxHashMap<ScopeId, ExprId> = receivers.collect();
    for id in module.ids().filter(|_| !receivers.is_empty()) {
        let Expr::Name { name, binds } = module.expr(id) else { continue };
        if !binds.is_empty()
            || !name.starts_with(char::is_lowercase)
            || module.call_of(id).is_some()
        {
            continue;
        }
        let mut scopes = module.outward(module.nodes[id.0 as usize].scope);
        let Some(&this) = scopes.find_map(|scope| receivers.get(&scope)) else { continue };
        drop(scopes);
        let (name, span) = (name.clone(), module.span(id));
        let base = mention(module, this, Span::at(span.start));
        let key = module.push_string(name, span);
        module.replace(id, Expr::Access { base, key, form: AccessForm::Dot, lenient: false });
    }
}

fn share_with_package(module: &mut Module) {
    let is_shared = |&(_, bind): &(&str, ExprId)| {
        let source = &module.file.bytes;
        let line = &source[crate::text::line_start(source, module.span(bind).start)..];
        !line.starts_with(b"import ") && !line.starts_with(b"private ")
    };
    let shared = top_level(module).filter(is_shared);
    module.exports =
        shared.map(|(name, value)| Export { name: Exported::Named(name.into()), value }).collect();
    // What no file declares comes from the default imports, unless a provider may have it.
    let is_pulumi =
        |&all: &ExprId| module.specifier(all).is_some_and(|from| from.starts_with(PULUMI));
    if !module.wildcards.iter().any(is_pulumi) {
        see(module, "kotlin", false);
    }
    see(module, SIBLING, true);
}
