//! Setters in a lambda that a builder block hands to code that we do not see. Only that code's
//! types say whether they are the block's own: `args { retrying { zones("a") } }`.

use rustc_hash::FxHashMap;

use super::decision::{Decision, Refusal};
use super::describe;
use super::scene::Scene;
use super::sites::Sites;
use crate::analyze::{At, Kind};
use crate::ir::Expr;

const REASON: &str = "It is in a lambda that another library's function takes. If it sets the SDK's property, change it by hand.";

pub(super) fn decide(scene: &Scene, sites: &Sites) -> Vec<Decision> {
    let mut decisions = Vec::new();
    if !scene.traits().takes_blocks {
        return decisions;
    }
    let blocks = sites.sinks.iter().flat_map(|sink| {
        sink.contents.objects.iter().map(move |&object| (scene.flow.origin(object), sink))
    });
    let blocks: FxHashMap<_, _> = blocks.collect();
    for setter in scene.program.expressions().filter(|&at| scene.module(at).is_setter(at.id)) {
        let module = scene.module(setter);
        let mut around = module
            .ancestors(setter.id)
            .filter(|&outer| matches!(module.expr(outer), Expr::Record(_)));
        let Some(lambda) =
            around.next().map(|id| setter.with(id)).filter(|at| !blocks.contains_key(at))
        else {
            continue;
        };
        let Some(sink) = around.next().and_then(|id| blocks.get(&setter.with(id))) else {
            continue;
        };
        let property = module.name_of_entry(setter.id).and_then(|name| sink.record.property(name));
        if let Some(property) = property.filter(|property| describe::is_changed(property))
            && is_handed_out(scene, lambda, |name| {
                sink.record.property(name).or(sink.record.renamed_to(name)).is_some()
            })
        {
            decisions.push(scene.refuse(
                setter,
                describe::property(&sink.record, property),
                Refusal::unseen(REASON),
            ));
        }
    }
    decisions
}

/// Not so if it goes to a property's setter, to the SDK or to a function of the program's own.
fn is_handed_out(scene: &Scene, lambda: At, is_property: impl Fn(&str) -> bool) -> bool {
    let module = scene.module(lambda);
    let takes_it =
        |&outer: &_| matches!(module.expr(outer), Expr::Call { .. }) || module.is_setter(outer);
    let call = module.ancestors(lambda.id).find(takes_it);
    let start = call.map(|call| module.span(call).start);
    let is_callee = |&id: &_| Some(module.span(id).start) == start && module.call_of(id).is_some();
    let Some(callee) = module.ids().find(is_callee) else { return false };
    let Expr::Name { name, binds } = module.expr(callee) else { return false };
    let is_seen = |kind| matches!(kind, Kind::Function(_) | Kind::Object(_));
    // A plan alone does not list the properties that stay.
    let may_be_property = binds.is_empty()
        && module.is_setter(call.unwrap_or(callee))
        && !scene.program.migration.has_sdks();
    !is_property(name)
        && !may_be_property
        && scene.symbol_at(lambda.with(callee)).is_none()
        && !scene.flow.values(lambda.with(callee)).iter().any(|value| is_seen(value.kind))
}
