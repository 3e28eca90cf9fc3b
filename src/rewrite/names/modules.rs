//! Imports of modules that moved or are gone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reference, References};
use crate::analyze::At;
use crate::ir::{AccessForm, Expr, ExprId};
use crate::lang::Action;
use crate::plan::Fate;
use crate::rewrite::decision::{Decision, Refusal, Rewriting, Topic};

/// For each lost module, the one that has all that the program takes from it, if one has.
pub(super) type ModuleMoves = FxHashMap<Vec<String>, Option<Vec<String>>>;

impl References<'_, '_> {
    /// The name that a dotted reference starts with, and how many steps follow it.
    pub(super) fn root_of(&self, reference: At) -> (At, usize) {
        let (mut root, mut steps) = (reference, 0);
        while let Expr::Access { base, form: AccessForm::Dot, .. } = self.scene.expr(root) {
            (root, steps) = (root.with(*base), steps + 1);
        }
        (root, steps)
    }

    pub(super) fn old_path(&self, at: At) -> Option<Vec<String>> {
        Some(self.scene.sdk_path(at)?.iter().map(|&step| step.to_owned()).collect())
    }

    /// What the first name of a reference would have to mean for the rest to stay as long as it is.
    pub(super) fn new_root(&self, reference: &Reference) -> Option<Vec<String>> {
        let mut path = self.new_path(&reference.symbol)?;
        path.truncate(path.len().checked_sub(self.root_of(reference.at).1)?);
        (path.len() > 1).then_some(path)
    }

    pub(super) fn module_moves(&self) -> ModuleMoves {
        let mut moves = ModuleMoves::default();
        for reference in
            self.all.iter().filter(|reference| !matches!(reference.symbol.fate, Fate::Removed(_)))
        {
            let (root, steps) = self.root_of(reference.at);
            let Some(old) = self.old_path(root).filter(|old| steps > 0 && old.len() > 1) else {
                continue;
            };
            if self
                .scene
                .program
                .migration
                .lost_module(&self.scene.sdk_path(root).unwrap_or_default()[1..])
            {
                let new = self.new_root(reference);
                moves
                    .entry(old)
                    .or_insert(new.clone())
                    .take_if(|known| Some(&*known) != new.as_ref());
            }
        }
        moves
    }

    /// An import of a module that is gone fails, even after all its uses have moved elsewhere.
    pub(super) fn lost_modules(
        &self,
        moves: &ModuleMoves,
        decided: &mut [Decision],
    ) -> Vec<Decision> {
        let mut reimported = FxHashSet::default();
        for (rewriting, _) in decided.iter().filter_map(|decision| decision.outcome.as_ref().ok()) {
            reimported.extend(
                rewriting
                    .actions
                    .iter()
                    .filter(|(_, action)| matches!(action, Action::Reimport { .. }))
                    .map(|(at, _)| *at),
            );
        }
        let mut decisions = self.lost_files(&reimported);
        for (unit, found) in (0..).zip(&self.scene.program.units) {
            let module = &found.module;
            for &import in module.imports() {
                let named = module.access_on(import).map(|(access, _)| access);
                let at = At {
                    unit,
                    id: named.filter(|&access| module.is_import(access)).unwrap_or(import),
                };
                let Some(path) =
                    self.scene.sdk_path(at).filter(|_| named.is_none() || module.is_import(at.id))
                else {
                    continue;
                };
                if reimported.contains(&at)
                    || !self.scene.program.migration.lost_module(&path[1..])
                    || self.is_dealt_with_at_uses(at)
                {
                    continue;
                }
                let (name, old) = (path[1..].join("."), self.old_path(at).unwrap_or_default());
                decisions.push(match moves.get(&old).cloned().flatten() {
                    Some(new) => {
                        let topic =
                            Topic::new("renamed", format!("{name} is now {}", new[1..].join(".")));
                        let local = self.bound_name(at).unwrap_or(&old[old.len() - 1]).to_owned();
                        let edit = Rewriting::evident(
                            at,
                            Action::Reimport { access: at.id, path: new, local },
                        );
                        self.scene.decide(at, topic, Ok(edit), "Import the new module.")
                    }
                    None if self.scene.traits().exact_types
                        && module.wildcards.contains(&at.id)
                        && self.tie_uses(at, decided) =>
                    {
                        let topic = Topic::new("removed", format!("{name} was removed"));
                        let edit = Rewriting::evident(at, Action::Unimport { import: at.id });
                        let edit = Rewriting { tie: Some(at), ..edit };
                        self.scene.decide(at, topic, Ok(edit), "Remove its import.")
                    }
                    None => self.scene.refuse(
                        at,
                        Topic::new("removed", format!("{name} was removed")),
                        Refusal::old("Remove the import of this module."),
                    ),
                });
            }
        }
        decisions
    }

    /// Whether all that is taken through `using Lost;` gets a new name. The import is what shows
    /// those names to be the SDK's, so it then goes with their edits or not at all.
    fn tie_uses(&self, import: At, decided: &mut [Decision]) -> bool {
        let (scene, lost) = (self.scene, self.scene.sdk_path(import).unwrap_or_default());
        let is_global = scene.module(import).exports.iter().any(|it| it.value == import.id);
        let is_use = |at: &At| {
            (is_global || at.unit == import.unit)
                && scene.sdk_path(*at).is_some_and(|path| path.starts_with(lost))
        };
        let uses = self.all.iter().map(|reference| reference.at).filter(is_use);
        let uses: FxHashSet<_> = uses.map(|at| (at.unit, scene.program.span(at))).collect();
        let own = decided.iter_mut().filter(|it| uses.contains(&(it.unit, it.span)));
        let Ok(edits) = own.map(|it| it.outcome.as_mut()).collect::<Result<Vec<_>, _>>() else {
            return false;
        };
        edits.into_iter().for_each(|(edit, _)| edit.tie = edit.tie.or(Some(import)));
        true
    }

    /// Whether each use of an import gets a new name, which leaves the import unused, or one is reported.
    pub(super) fn is_dealt_with_at_uses(&self, import: At) -> bool {
        let module = self.scene.module(import);
        let is_bind = |&outer: &ExprId| matches!(module.expr(outer), Expr::Bind { .. });
        let uses =
            module.ancestors(import.id).find(is_bind).map_or(&[][..], |bind| module.uses_of(bind));
        let fates: Vec<_> = uses
            .iter()
            .map(|&name| self.symbol_from(import.with(name)).map(|symbol| symbol.fate.clone()))
            .collect();
        fates.iter().any(|fate| matches!(fate, Some(Fate::Removed(_))))
            || (!fates.is_empty()
                && fates.iter().all(|fate| matches!(fate, Some(Fate::Renamed(_)))))
    }

    /// The longest name in the SDK that starts here, and its expression.
    pub(super) fn longest_from(&self, name: At) -> Option<At> {
        let module = self.scene.module(name);
        let longer = std::iter::successors(Some(name), |at| {
            module.access_on(at.id).map(|(access, _)| name.with(access))
        });
        longer
            .take_while(|&at| self.scene.sdk_path(at).is_some())
            .filter(|&at| self.scene.symbol_at(at).is_some())
            .last()
    }

    fn symbol_from(&self, name: At) -> Option<std::sync::Arc<crate::plan::Symbol>> {
        self.symbol_at(self.longest_from(name)?)
    }
}
