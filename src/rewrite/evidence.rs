//! Whether the edited program must be analysed again, to see what its edits hide.

use super::decision::Decision;
use super::scene::Scene;
use crate::analyze::At;
use crate::ir::Expr;
use crate::lang::{Action, Op, Term};

/// Only a few edits are sure to show that they were made: `"a"` to `["a"]` and back, and a name
/// of which the migration says nothing more.
pub(super) fn may_erase_evidence(scene: &Scene, decision: &Decision) -> bool {
    let Ok((rewriting, _)) = &decision.outcome else { return false };
    let is_literal = |at: At| matches!(scene.expr(at), Expr::Literal(_) | Expr::Record(_));
    let is_settled = |(at, action): &(At, Action)| match action {
        Action::RenameKey { key, to } => {
            let holder = scene.program.parent(at.with(*key));
            matches!(decision.topic.kind, "renamed" | "recoded")
                && holder.is_some_and(|it| scene.sdk_path(it).is_none())
                && scene.word(at.with(*key)).is_some_and(|old| scene.flow.settles(old, to))
        }
        Action::NameArgument { argument, name } => {
            let call = scene.program.parent(at.with(*argument));
            call.is_some_and(|call| scene.flow.takes_unchanged(call, name))
        }
        _ => false,
    };
    let has_new_name = rewriting.actions.iter().any(is_settled);
    let shows = |step @ (at, action): &(At, Action)| match action {
        Action::Adapt { op: Op::Wrap, .. } => {
            decision.topic.kind == "single-to-list" && scene.module(*at).is_tight(at.id)
        }
        Action::Unbracket { .. } => {
            matches!(scene.expr(*at), Expr::List(items) if items.iter().all(|&item| is_literal(at.with(item))))
        }
        Action::Replace { with: Term::Literal(_), .. } if decision.topic.kind == "converted" => {
            true
        }
        Action::Replace { .. } => has_new_name && is_literal(*at),
        _ => is_settled(step),
    };
    !((rewriting.is_evident || has_new_name)
        && rewriting.placements.is_empty()
        && rewriting.actions.iter().all(shows))
}

/// The subject of a decision that edits more than a read. Other sites may be found only because
/// of what it sets.
pub(super) fn edited_input(scene: &Scene, decision: &Decision) -> Option<String> {
    let is_read = |(at, action): &(At, Action)| {
        let Action::RenameKey { key, .. } = action else { return false };
        let module = scene.module(*at);
        let access = module.parent(*key).filter(|&it| module.key_of_access(it).is_some());
        access.is_some_and(|access| !module.is_target(access))
    };
    let (rewriting, _) = decision.outcome.as_ref().ok()?;
    let subject = decision.topic.text.split(' ').next()?;
    (!rewriting.actions.iter().all(is_read)).then(|| subject.to_owned())
}
