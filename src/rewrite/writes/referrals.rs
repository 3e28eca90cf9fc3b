//! Inputs that took one output of a resource, and now take another.

use super::Writes;
use crate::analyze::{At, Type, Value};
use crate::api::Name;
use crate::ir::Expr;
use crate::lang::Action;
use crate::plan::Shift;
use crate::rewrite::decision::{Refusal, Rewriting};
use crate::rewrite::scene::Scene;

impl Writes<'_, '_> {
    /// `server.name` becomes `server.id`.
    pub(super) fn refer(
        &self,
        at: At,
        resources: &[String],
        was: &Name,
        now: &Name,
    ) -> Result<Rewriting, Refusal> {
        let wanted = || {
            Refusal::assumed(format!(
                "It now takes the `{}` of the resource, not its `{}`. Pass that.",
                now.camel, was.camel
            ))
        };
        let key = referred_read(self.scene, at, resources).ok_or_else(wanted)?.1;
        match self.scene.word(key) {
            Some(word) if now.is(word) => Ok(Rewriting::default()),
            Some(word) if was.is(word) => Ok(Rewriting::evident(
                key,
                Action::RenameKey { key: key.id, to: self.scene.spelled(now) },
            )),
            _ => Err(wanted()),
        }
    }
}

/// The access, and its key, by which a value is read from one of these resources.
pub fn referred_read(scene: &Scene, value: At, resources: &[String]) -> Option<(At, At)> {
    let value = scene.program.bare(value);
    let Expr::Access { base, key, .. } = scene.expr(value) else {
        return referred_read(scene, scene.behind_sole_use(value)?, resources);
    };
    let is_one = |holder: &Value| match holder.ty.map(|ty| scene.flow.ty(ty)) {
        Some(Type::Resource(record) | Type::Sdk(Shift::Record(record), _)) => {
            let record = scene.flow.record(*record);
            resources.contains(&record.owner)
                || resources.iter().any(|old| scene.new_path(old).as_ref() == Some(&record.owner))
        }
        _ => holder.is_absent(),
    };
    let holders = scene.flow.values(value.with(*base));
    (!holders.is_empty() && holders.iter().all(is_one)).then_some((value, value.with(*key)))
}
