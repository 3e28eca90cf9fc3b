//! Reads of a property that is the same on the wire, and differs only to a compiler.

use super::{Reads, adapters};
use crate::analyze::{At, Timing};
use crate::api::Side;
use crate::ir::{Expr, ExprId};
use crate::lang::{Action, Method, Op};
use crate::plan::RecordId;
use crate::rewrite::decision::{Decision, Refusal, Rewriting, Topic};
use crate::rewrite::describe;
use crate::rewrite::presence::Presence;
use crate::rewrite::sites::Target;
use crate::text::Layer;

impl Reads<'_, '_> {
    /// For a language that minds a type which is the same on the wire.
    pub(super) fn retyping(&self, access: At, target: &Target) -> Option<(At, Action)> {
        let types = adapters::read_types(target);
        let differs = self.scene.traits().exact_types
            && target.record.side == Side::Output
            && types.from != types.to;
        let output = self.scene.flow.values(access).iter().any(|value| value.timing.is_deferred());
        let op = Op::renumbering(&types.from.ty, &types.to.ty).unwrap_or(Op::SAME);
        let op = Presence { output, ..Presence::default() }.lift(op);
        differs
            .then_some((access, Action::Retype { value: access.id, op, layer: Layer::Read, types }))
    }

    /// A property of which only the type differs. A compiler refuses an output that is now optional
    /// where a value is required.
    pub(super) fn retyped(
        &self,
        access: At,
        record: RecordId,
        target: &Target,
    ) -> Option<Decision> {
        let (module, property) = (self.scene.module(access), target.property());
        if let Some((at, action)) = self.retyping(access, target) {
            let edit = Rewriting::of(at, action, crate::report::Evidence::Assumed);
            return Some(self.scene.decide(
                access,
                describe::retyping(target),
                Ok(edit),
                "Give it the type that its users expect.",
            ));
        } else if target.record.side == Side::Input {
            return self.loosened_input(access, record, target);
        } else if property.was_optional || !property.is_optional || !module.checks_absence {
            return None;
        }
        let item =
            module.parent(access.id).filter(|&list| matches!(module.expr(list), Expr::List(_)));
        let demands = self.sites.live_demands(access.with(item.unwrap_or(access.id)));
        let is_required =
            demands.iter().any(|demand| item.is_some() || !demand.target.property().is_optional);
        let is_lifted =
            self.scene.flow.values(access).iter().any(|value| value.timing == Timing::Output);
        let is_applied = module.access_on(access.id).is_some_and(|(member, _)| {
            self.scene.flow.method_called(access.with(member)) == Some(Method::Apply)
        });
        let is_dereferenced = module.is_dereferenced(access.id)
            && !is_applied
            && (is_lifted || !module.is_known_present(access.id));
        let refusal = Refusal::assumed(
            "It is used where a value is required. Give a default, or assert that it is there.",
        );
        let text = format!("{}.{} may now be absent", target.record.owner, property.name.camel);
        (is_required || is_dereferenced)
            .then(|| self.scene.refuse(access, Topic::new("now-optional", text), refusal))
    }

    /// `args.key ?? "default"` is no `Input<string>` once the key may be an Output of nothing.
    fn loosened_input(&self, access: At, record: RecordId, target: &Target) -> Option<Decision> {
        let (module, name) = (self.scene.module(access), &target.property().name);
        let is_around =
            |&id: &ExprId| matches!(module.expr(id), Expr::Choice { .. } | Expr::Group(_));
        let whole = module.ancestors(access.id).take_while(is_around).last()?;
        let is_declared =
            |bind: ExprId| matches!(module.expr(bind), Expr::Bind { annotation: Some(_), .. });
        let must_be_there = module.parent(whole).is_some_and(is_declared)
            && !self.scene.may_be_absent(access.with(whole))
            || self
                .sites
                .live_demands(access.with(whole))
                .iter()
                .any(|demand| !demand.target.property().is_optional);
        let is_loosened = || self.scene.program.migration.now_resolves_to_nothing(record, name);
        (module.checks_absence && must_be_there && is_loosened()).then(|| {
            let text = format!("{}.{} may now be an Output of nothing", target.record.owner, name.camel);
            let reason = "It is used where a value is required. Give the default inside: `pulumi.output(value).apply((v) => v ?? fallback)`.";
            self.scene.refuse(access, Topic::new("now-optional", text), Refusal::assumed(reason))
        })
    }
}
