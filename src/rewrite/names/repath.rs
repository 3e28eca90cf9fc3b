//! The smallest edit that makes a reference lead to its successor. A module that moved is
//! imported in the old one's place, so that references stay as short as they were.

use rustc_hash::FxHashSet;

use super::modules::ModuleMoves;
use super::{Reference, References};
use crate::analyze::At;
use crate::ir::{AccessForm, Exported, Expr, ExprId};
use crate::lang::Action;
use crate::plan::SymbolKind;
use crate::rewrite::decision::{Refusal, Rewriting};

impl<'a> References<'_, 'a> {
    pub(super) fn repath(
        &self,
        reference: &Reference,
        moves: &ModuleMoves,
        discarded: &FxHashSet<At>,
    ) -> Result<Rewriting, Refusal> {
        let (at, module) = (reference.at, self.scene.module(reference.at));
        let path = self.new_path(&reference.symbol).expect("it is renamed");
        let (name, parent) = path.split_last().expect("a path has a name");
        let actions = match module.expr(at.id) {
            Expr::Access { form: AccessForm::Import, .. } => {
                let uses: Vec<At> = reference
                    .uses
                    .iter()
                    .copied()
                    .filter(|name| !discarded.contains(name))
                    .collect();
                self.imported_name(reference, &path, &uses)?
            }
            Expr::Access { base, key, .. }
                if self.old_path(at.with(*base)).is_some_and(|old| old == parent)
                    && module.word(*key).is_some() =>
            {
                vec![(at, Action::RenameKey { key: *key, to: name.clone() })]
            }
            Expr::Access { form: AccessForm::Pattern, .. } => {
                return Err(Refusal::old(format!(
                    "It has moved to `{}`. Take it from there.",
                    path[1..].join(".")
                )));
            }
            _ if self.scene.traits().versions_in_imports => {
                let moved = self.with_lost_package(reference, &path, moves);
                moved.unwrap_or(vec![(at, Action::Qualify { reference: at.id, path })])
            }
            _ => self.dotted(reference, path, moves),
        };
        Ok(Rewriting { actions, is_evident: true, ..Rewriting::default() })
    }

    /// `storage "storage/v20240801"` becomes `"storage"`, unless the file calls it `v20240801`.
    fn with_lost_package(
        &self,
        reference: &Reference,
        path: &[String],
        moves: &ModuleMoves,
    ) -> Option<Vec<(At, Action)>> {
        let (root, _) = self.root_of(reference.at);
        let old = self.old_path(root)?;
        let new = moves.get(&old)?.as_ref()?;
        if matches!(self.scene.expr(root), Expr::Name { name, .. } if Some(name) == old.last()) {
            return None;
        }
        self.through_module(reference, new, path.get(new.len()..)?, moves)
    }

    /// The name that an import gives, to its file or to those that import it.
    pub(super) fn bound_name(&self, import: At) -> Option<&'a str> {
        let module = self.scene.module(import);
        match module.parent_expr(import.id) {
            Some(Expr::Bind { name, .. }) => Some(name),
            _ => match &module.exports.iter().find(|export| export.value == import.id)?.name {
                Exported::Named(name) => Some(name),
                Exported::Wildcard | Exported::Whole | Exported::Global(_) => None,
            },
        }
    }

    fn imported_name(
        &self,
        reference: &Reference,
        path: &[String],
        uses: &[At],
    ) -> Result<Vec<(At, Action)>, Refusal> {
        let (at, module, name) =
            (reference.at, self.scene.module(reference.at), &path[path.len() - 1]);
        let old = module.key_of_access(at.id).and_then(|key| module.word(key)).unwrap_or_default();
        let bound = self.bound_name(at).unwrap_or(old);
        let is_exported = self.scene.traits().exports_are_outputs
            && module
                .exports
                .iter()
                .any(|export| export.value == at.id || uses.contains(&at.with(export.value)));
        let is_offered = is_exported || self.relayed.contains(&reference.symbol.path);
        let renamed = |to: &str| {
            uses.iter()
                .map(|&used| (used, Action::RenameName { name: used.id, to: to.into() }))
                .collect::<Vec<_>>()
        };
        let reimport = |path: &[String], local: &str| {
            vec![(at, Action::Reimport { access: at.id, path: path.to_vec(), local: local.into() })]
        };

        // An enum's member cannot be imported by itself, unless the language does that.
        let is_member = reference.symbol.kind == SymbolKind::Constant
            && path.len() > 2
            && path[path.len() - 2].starts_with(char::is_uppercase);
        if is_member && !self.scene.traits().exact_types {
            let (owner, class) = (&path[..path.len() - 1], &path[path.len() - 2]);
            return Ok(if module.exports.iter().any(|export| export.value == at.id) {
                vec![(
                    at,
                    Action::Reexport { access: at.id, path: path.to_vec(), name: bound.into() },
                )]
            } else if is_offered {
                return Err(Refusal::old(format!(
                    "Other files take it from this one. Give it the value `{}`.",
                    path[1..].join(".")
                )));
            } else if self.means_only(at, class, owner) {
                [reimport(owner, class), renamed(&format!("{class}.{name}"))].concat()
            } else {
                uses.iter()
                    .map(|&used| {
                        (used, Action::Qualify { reference: used.id, path: path.to_vec() })
                    })
                    .collect()
            });
        }
        let keeps_name =
            bound != old || is_offered || old == name || !self.means_only(at, name, path);
        Ok(if keeps_name {
            reimport(path, bound)
        } else {
            [reimport(path, name), renamed(name)].concat()
        })
    }

    /// Whether a name is free in a file, or already its import of this path.
    fn means_only(&self, file: At, name: &str, path: &[String]) -> bool {
        !self.scene.module(file).mentions(name)
            || self.import_of(file, path, usize::MAX) == Some(name)
    }

    /// The name under which a file imports a path before an offset, if nothing else there has it.
    fn import_of(&self, file: At, path: &[String], before: usize) -> Option<&'a str> {
        let module = self.scene.module(file);
        let imported = module
            .imports()
            .iter()
            .map(|&id| module.access_on(id).map_or(id, |(access, _)| access));
        let is_usable = |&id: &ExprId| {
            module.span(id).start < before
                && matches!(module.parent_expr(id), Some(Expr::Bind { declares: Some(crate::ir::Module::TOP), name, .. }) if module.binds_once(name))
                && module
                    .ancestors(id)
                    .all(|outer| !matches!(module.expr(outer), Expr::Branch { .. }))
                && self.old_path(file.with(id)).is_some_and(|own| own == path)
        };
        self.bound_name(file.with(imported.into_iter().find(is_usable)?))
    }

    fn dotted(
        &self,
        reference: &Reference,
        path: Vec<String>,
        moves: &ModuleMoves,
    ) -> Vec<(At, Action)> {
        let (at, module) = (reference.at, self.scene.module(reference.at));
        // Keep as much of what the user wrote as still leads there.
        let mut base = at.id;
        while let Expr::Access { base: shorter, form: AccessForm::Dot, .. } = module.expr(base) {
            base = *shorter;
            if let Some(old) = self
                .leading_path(at.with(base))
                .filter(|old| old.len() < path.len() && path.starts_with(old))
            {
                return vec![(
                    at,
                    Action::Repath { reference: at.id, base, path: path[old.len()..].to_vec() },
                )];
            }
        }
        let through = self
            .new_root(reference)
            .and_then(|root| self.through_module(reference, &root, &path[root.len()..], moves));
        through.unwrap_or(vec![(at, Action::Qualify { reference: at.id, path })])
    }

    /// `old.Name` becomes `new.Name`, with `new` imported.
    fn through_module(
        &self,
        reference: &Reference,
        new: &[String],
        rest: &[String],
        moves: &ModuleMoves,
    ) -> Option<Vec<(At, Action)>> {
        let (at, module, (root, _)) =
            (reference.at, self.scene.module(reference.at), self.root_of(reference.at));
        let Expr::Name { name, binds } = module.expr(root.id) else { return None };
        let (&bind, old) = (binds.first()?, self.old_path(root)?);
        let import = module.imported_by(bind).map(|id| root.with(id)).filter(|_| old.len() > 1)?;
        let from = |local: &str| {
            let to = [&[local.to_owned()], rest].concat().join(".");
            let is_same =
                local == name && self.old_path(at).is_some_and(|own| own[old.len()..] == *rest);
            Vec::from_iter((!is_same).then_some((at, Action::RenameName { name: at.id, to })))
        };
        // It comes through another file, whose import of it moves.
        if self.scene.sdk_path(import).is_none() || !self.is_from_sdk(import) {
            return (moves.get(&old)?.as_deref() == Some(new)).then(|| from(name));
        }
        if let Some(local) = self.import_of(at, new, module.span(at.id).start) {
            return Some(from(local));
        }
        let moves_along = |&used: &ExprId| {
            let own = self.longest_from(root.with(used)).and_then(|at| {
                Some(Reference { at, symbol: self.symbol_at(at)?, uses: Vec::new() })
            });
            own.and_then(|own| self.new_root(&own)).is_some_and(|own| own == new)
        };
        let (all_move, last) = (module.uses_of(bind).iter().all(moves_along), &new[new.len() - 1]);
        let is_named_after_it = *name == old[old.len() - 1] && module.is_import(import.id);
        let local = if is_named_after_it && !module.mentions(last) { last } else { name };
        let (path, access) = (new.to_vec(), import.id);
        if all_move {
            Some(
                [
                    vec![(import, Action::Reimport { access, path, local: local.clone() })],
                    from(local),
                ]
                .concat(),
            )
        } else if module.is_import(access) && !module.mentions(last) {
            Some(
                [
                    vec![(import, Action::Import { beside: access, path, local: last.clone() })],
                    from(last),
                ]
                .concat(),
            )
        } else {
            None
        }
    }

    /// Whether an import's specifier is the SDK's, and not one of the program's own files.
    fn is_from_sdk(&self, import: At) -> bool {
        let module = self.scene.module(import);
        let whole =
            if let Expr::Access { base, .. } = module.expr(import.id) { *base } else { import.id };
        self.scene.sdk_path(import.with(whole)).is_some()
    }

    /// What the start of a dotted name will mean once its own import is migrated.
    fn leading_path(&self, base: At) -> Option<Vec<String>> {
        let is_name =
            matches!(self.scene.expr(base), Expr::Name { binds, .. } if !binds.is_empty());
        let renamed = self
            .scene
            .symbol_at(base)
            .filter(|_| is_name)
            .and_then(|symbol| self.new_path(&symbol));
        renamed.or_else(|| self.old_path(base))
    }
}
