//! Lowering of imports, exports and namespaces, in both module systems.

use super::lower::unquoted;
use crate::ir::{AccessForm, EntryForm, Export, Exported, Expr, ExprId};
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;
use tree_sitter::Node;

fn module_of(l: &mut Lowerer, source: Node, default: bool) -> ExprId {
    l.push(Expr::Import { specifier: unquoted(l, source), default }, source)
}

pub(super) fn import<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<Vec<ExprId>> {
    let clause = *l.parts(node).first()?;
    let source = node.child_by_field_name("source").or(clause.child_by_field_name("source"))?;
    let mut binds = Vec::new();
    for part in l.parts(clause) {
        match part.kind() {
            "identifier" => {
                let module = module_of(l, source, clause.kind() == "import_clause");
                binds.push(l.bind(part, module, None, Binding::Local));
            }
            "namespace_import" => {
                let (module, name) = (module_of(l, source, false), *l.parts(part).first()?);
                binds.push(l.bind(name, module, None, Binding::Local));
            }
            "named_imports" => {
                for specifier in l.parts(part) {
                    let (value, local) = imported(l, specifier, source)?;
                    binds.push(l.bind(local, value, None, Binding::Local));
                }
            }
            _ => {}
        }
    }
    Some(binds)
}

/// The value of `name as alias` from a module, and the name that it goes by.
fn imported<'t>(
    l: &mut Lowerer<'t>,
    specifier: Node<'t>,
    source: Node,
) -> Option<(ExprId, Node<'t>)> {
    let name = specifier.child_by_field_name("name")?;
    let value = match l.bytes(name) {
        b"default" => module_of(l, source, true),
        _ => {
            let (base, key) = (module_of(l, source, false), l.word(name));
            l.access(base, key, AccessForm::Import, specifier)
        }
    };
    Some((value, specifier.child_by_field_name("alias").unwrap_or(name)))
}

pub(super) fn export<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Vec<ExprId> {
    let source = node.child_by_field_name("source");
    let is_default = l.has_token(node, "default");
    let mut found = Vec::new();
    let mut parts = Vec::new();
    match (l.parts(node).first().copied(), source) {
        (Some(clause), _) if clause.kind() == "export_clause" => {
            for specifier in l.parts(clause) {
                let value = match source {
                    Some(source) => imported(l, specifier, source).map(|(value, _)| value),
                    None => l.field(specifier, "name"),
                };
                let name = l.parts(specifier).last().map(|&name| l.text(name));
                found.extend(name.map(Exported::Named).zip(value));
            }
        }
        (Some(star), Some(source)) => {
            let name = l.parts(star).first().map(|&name| Exported::Named(l.text(name)));
            found.push((name.unwrap_or(Exported::Wildcard), module_of(l, source, false)));
        }
        (Some(part), None) => {
            let first = l.module.nodes.len();
            let value = l.expr(part);
            if is_default {
                found.push((Exported::Named("default".into()), value));
            } else if l.has_token(node, "=") {
                found.push((Exported::Whole, value));
            } else {
                parts.push(value);
                let declared = (first..l.module.nodes.len()).map(|index| ExprId(index as u32));
                for id in declared {
                    if let Expr::Bind { name, declares: Some(scope), .. } = l.module.expr(id)
                        && *scope == l.module.scope
                    {
                        let name = name.clone();
                        // Through its name, so that later assignments are exported too.
                        let value = l.module.push_name(&name, Span::at(0));
                        found.push((Exported::Named(name), value));
                    }
                }
            }
        }
        (None, _) => {}
    }
    for (name, value) in found {
        parts.push(value);
        l.module.exports.push(Export { name, value });
    }
    parts
}

pub(super) fn require<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let callee = l.bytes(node.child(0)?);
    if callee != b"require" && callee != b"import" {
        return None;
    }
    let source = *l.parts(node.child_by_field_name("arguments")?).first()?;
    if !matches!(source.kind(), "string" | "template_string") || !l.parts(source).is_empty() {
        return None;
    }
    let module = module_of(l, source, false);
    Some(l.push(Expr::Sequence(vec![module]), node))
}

pub(super) fn commonjs_export<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let target = l.bytes(node.child_by_field_name("left")?);
    let name = match target.strip_prefix(b"module.").unwrap_or(target).strip_prefix(b"exports")? {
        [] => Exported::Whole,
        [b'.', name @ ..] if !name.contains(&b'.') => {
            Exported::Named(String::from_utf8_lossy(name).into())
        }
        _ => return None,
    };
    let value = l.field(node, "right")?;
    l.module.exports.push(Export { name, value });
    Some(l.push(Expr::Sequence(vec![value]), node))
}

/// A namespace is a record of what it exports.
pub(super) fn namespace<'t>(l: &mut Lowerer<'t>, node: Node<'t>, name: Node<'t>) -> Option<ExprId> {
    let outer = std::mem::take(&mut l.module.exports);
    let body = l.field(node, "body");
    let mut entries = Vec::new();
    for Export { name, value } in std::mem::replace(&mut l.module.exports, outer) {
        if let Exported::Named(name) = name {
            let key = l.module.push_string(name, Span::at(node.start_byte()));
            entries.push(l.push(Expr::Entry { key, value, form: EntryForm::Pair }, node));
        }
    }
    let record = l.push(Expr::Record(entries), node);
    let value = l.push(Expr::Sequence(vec![body?, record]), node);
    Some(l.bind(name, value, None, Binding::Local))
}

/// What `declare global { ... }` binds is seen by every module.
pub(super) fn ambient<'t>(l: &mut Lowerer<'t>, node: Node<'t>) -> Option<ExprId> {
    let inner = l.parts(node).pop()?;
    if !l.has_token(node, "global") {
        return Some(l.expr(inner));
    }
    let (first, exports) = (l.module.nodes.len(), l.module.exports.len());
    let block = l.expr(inner);
    l.module.exports.truncate(exports);
    for value in (first..l.module.nodes.len()).map(|index| ExprId(index as u32)) {
        if let Expr::Bind { name, declares: Some(scope), .. } = l.module.expr(value)
            && l.module.scopes[scope.0 as usize].parent == Some(l.module.scope)
        {
            l.module.exports.push(Export { name: Exported::Global(name.clone()), value });
        }
    }
    Some(block)
}
