//! Imports that name one of the SDK's files, which is gone: `@pulumi/awsx/apigateway/validator`.

use rustc_hash::FxHashSet;

use super::References;
use crate::analyze::At;
use crate::ir::Expr;
use crate::lang::Action;
use crate::plan::Fate;
use crate::rewrite::decision::{Decision, Refusal, Rewriting, Topic};

impl References<'_, '_> {
    /// Such an import fails even if its name lives on, or is one that no module exports.
    pub(super) fn lost_files(&self, reimported: &FxHashSet<At>) -> Vec<Decision> {
        let mut decisions = Vec::new();
        for (unit, found) in (0..).zip(&self.scene.program.units) {
            for &id in found.module.imports() {
                let import = At { unit, id };
                let Some(file) = self.scene.sdk_path(import) else { continue };
                let named = found.module.access_on(id).map(|(access, _)| import.with(access));
                let at = named.unwrap_or(import);
                if self.scene.program.migration.lost_file(&file[1..])
                    && !reimported.contains(&at)
                    && !self.is_dealt_with_at_uses(at)
                    && self.symbol_at(at).is_none_or(|symbol| symbol.fate == Fate::Kept)
                {
                    decisions.push(self.leave_file(at, file));
                }
            }
        }
        decisions
    }

    fn leave_file(&self, at: At, file: &[&str]) -> Decision {
        let (scene, name) = (self.scene, file[1..].join("/"));
        let place = if self.symbol_at(at).is_some() {
            // Its module still exports it.
            Some(file[1..file.len() - 1].iter().map(|&step| step.to_owned()).collect())
        } else {
            scene.program.migration.moved_file(&file[1..])
        };
        // `require(file).name` is neither the import of a name nor that of the whole file.
        let is_rewritable =
            scene.module(at).is_import(at.id) || matches!(scene.expr(at), Expr::Import { .. });
        let (Some(place), Some(old), Some(local), true) =
            (place, self.old_path(at), self.bound_name(at), is_rewritable)
        else {
            let topic = Topic::new("removed", format!("The file {name} was removed"));
            let advice = "Find where the new SDK has what you take from it, or replace that.";
            return scene.refuse(at, topic, Refusal::old(advice));
        };
        let new = [&old[..1], &place].concat();
        let topic = Topic::new("renamed", format!("The file {name} is now {}", new.join("/")));
        let path = [&new, &old[file.len()..]].concat();
        let action = Action::Reimport { access: at.id, path, local: local.to_owned() };
        scene.decide(at, topic, Ok(Rewriting::evident(at, action)), "Import it from there.")
    }
}
