//! Imports that a file's edits leave without a use.

use crate::analyze::Unit;
use crate::ir::{Expr, ExprId};
use crate::lang::Action;
use crate::text::{Edit, Span, render};

/// Those imports, and the uses that they lose. The program's own modules stay, as importing one
/// may declare resources.
pub(super) fn unused_imports(
    unit: &Unit,
    edits: &[&Edit],
    actions: &[&Action],
) -> (Vec<ExprId>, Vec<Span>) {
    let module = &unit.module;
    let (mut unused, mut lost_uses, mut rendered) = (Vec::new(), Vec::new(), None);
    for &import in module.imports() {
        let value = module.access_on(import).map_or(import, |(access, _)| access);
        // `require("m")` is a sequence around its import.
        let Some(bind) =
            module.ancestors(value).find(|&outer| !matches!(module.expr(outer), Expr::Sequence(_)))
        else {
            continue;
        };
        let Expr::Bind { name, .. } = module.expr(bind) else { continue };
        let uses: Vec<Span> = module.uses_of(bind).iter().map(|&id| module.span(id)).collect();
        let is_edited = |&name: &Span| edits.iter().any(|edit| edit.span.contains(name));
        let is_own =
            module.specifier(import).is_some_and(|specifier| unit.links.contains_key(specifier));
        let is_reimported = actions
            .iter()
            .any(|action| matches!(action, Action::Reimport { access, .. } if *access == value));
        let is_offered = module
            .first_string(name)
            .is_some_and(|id| matches!(module.parent_expr(id), Some(Expr::List(_))));
        if uses.is_empty() || is_own || is_reimported || is_offered || !uses.iter().all(is_edited) {
            continue;
        }
        let Ok(after) =
            rendered.get_or_insert_with(|| render(&module.file.bytes, edits.iter().copied()))
        else {
            break;
        };
        let mentions = |text: &str| {
            text.split(|c: char| !(c.is_alphanumeric() || "_.:".contains(c)))
                .any(|path| path.split('.').next() == Some(name))
        };
        // The key that `{ name }` is given is no use of the name.
        let is_use = |&&id: &&ExprId| {
            module.shorthand_key(id).is_none()
                || !edits.iter().any(|edit| {
                    edit.span == module.span(id) && edit.template.quoted().next().is_none()
                })
        };
        let mut remaining = module.uses_of(bind).iter().filter(is_use);
        let is_written_anew = edits.iter().any(|edit| edit.template.texts().any(mentions));
        if !is_written_anew && !remaining.any(|&id| after.keeps(module.span(id).start)) {
            unused.push(value);
            lost_uses.extend(uses);
        }
    }
    (unused, lost_uses)
}
