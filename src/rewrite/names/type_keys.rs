//! Types that name one of the SDK's properties: `Args["a"]`, `Pick<Args, "a" | "b">`, or a type
//! that extends the SDK's and declares the property again.

use crate::analyze::At;
use crate::ir::{AccessForm, Expr, ExprId, Operator};
use crate::lang::{Action, Intrinsic, TypeOperator};
use crate::plan::{Course, Fate, Shift, SymbolKind};
use crate::rewrite::decision::{Decision, Refusal, Rewriting};
use crate::rewrite::describe::{self, is_changed};
use crate::rewrite::scene::Scene;

pub(super) fn decide(scene: &Scene) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for at in scene.program.expressions() {
        match scene.expr(at) {
            Expr::Access { base, key, form: AccessForm::Index, .. } => {
                let (base, key) = (at.with(*base), at.with(*key));
                match (scene.flow.intrinsic_of(base), scene.expr(key)) {
                    (
                        Some(Intrinsic::Type(
                            operator @ (TypeOperator::Pick | TypeOperator::Omit),
                            _,
                        )),
                        Expr::List(arguments),
                    ) if arguments.len() == 2 => {
                        type_key(
                            scene,
                            at.with(arguments[0]),
                            at.with(arguments[1]),
                            Some(operator),
                            &mut decisions,
                        );
                    }
                    _ => type_key(scene, base, key, None, &mut decisions),
                }
            }
            Expr::Operation { operator: Operator::Intersection, operands }
                if scene.module(at).checks_absence =>
            {
                let Some((&own, bases)) = operands.split_last() else { continue };
                for member in scene.module(at).written_members(own) {
                    decisions.extend(
                        bases.iter().find_map(|&base| redeclared(scene, at.with(member), base)),
                    );
                }
            }
            _ => {}
        }
    }
    decisions
}

/// `operator` is `None` for an index.
fn type_key(
    scene: &Scene,
    owner: At,
    key: At,
    operator: Option<TypeOperator>,
    decisions: &mut Vec<Decision>,
) {
    let Some(symbol) =
        scene.symbol_at(owner).filter(|symbol| !matches!(symbol.fate, Fate::Removed(_)))
    else {
        return;
    };
    let (SymbolKind::Type(record) | SymbolKind::Resource { outputs: record, .. }) = symbol.kind
    else {
        return;
    };
    if let Expr::Operation { operands, .. } = scene.expr(key) {
        return operands
            .iter()
            .for_each(|&id| type_key(scene, owner, key.with(id), operator, decisions));
    }
    let record = scene.flow.record(record);
    let Some(property) = scene.word(key).and_then(|name| record.property(name)) else { return };
    let edit = match (describe::course(property), operator) {
        // To omit what is not there is no error.
        (Course::Stay, _) | (Course::Report(_) | Course::Drop, Some(TypeOperator::Omit)) => return,
        (Course::Report(advice), _) => Err(describe::removal(advice, "Remove it here too.")),
        // The values of such a type are migrated as the SDK's own are.
        (Course::Rename(new), _) => {
            Ok(Rewriting::evident(key, Action::RenameKey { key: key.id, to: new.camel.clone() }))
        }
        _ => Err(Refusal::old("This type names it. Update the type, and check its values.")),
    };
    decisions.push(scene.decide(key, describe::property(&record, property), edit, "Rename it."));
}

/// Such a type no longer compiles.
fn redeclared(scene: &Scene, member: At, base: ExprId) -> Option<Decision> {
    const REASON: &str = "This type declares it again, beside the SDK's type. Give it the new type, or `Omit` it there.";
    let (flow, module) = (&scene.flow, scene.module(member));
    let own = flow.written_type(member.with(module.value_of(member.id)?));
    let inherited =
        flow.type_of_member(flow.written_type(member.with(base)), module.name_of_entry(member.id))?;
    let (record, index) =
        flow.property_of(inherited).filter(|_| flow.property_of(own).is_none())?;
    let record = flow.record(record);
    let property = &record.properties[index];
    let is_new = flow.is_list_type(flow.ty(own)) == Some(matches!(property.shift, Shift::Wrap(_)));
    let is_done = is_new && describe::course(property) == Course::Stay;
    (is_changed(property) && !is_done).then(|| {
        scene.refuse(member, describe::property(&record, property), Refusal::assumed(REASON))
    })
}
