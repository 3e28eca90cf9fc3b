//! Objects that a step takes apart. It needs their old form, so what became of their own types
//! does not apply to them.

use rustc_hash::FxHashSet;

use super::Sites;
use crate::analyze::{Contents, Kind, ObjectId, Value};
use crate::plan::template::holes;
use crate::plan::{Shift, Step};
use crate::rewrite::scene::Scene;

pub(super) fn objects(scene: &Scene, sites: &Sites) -> FxHashSet<ObjectId> {
    let (flow, mut objects, mut pending) = (&scene.flow, FxHashSet::default(), Vec::<Value>::new());
    for demand in sites.demands.values().flatten() {
        if matches!(demand.target.shift(), Shift::Recode(steps) if steps.iter().any(takes_apart)) {
            pending.extend(flow.values_in(demand.found.entry.var));
        }
    }
    while let Some(value) = pending.pop() {
        if let Kind::Object(object) = value.kind
            && objects.insert(object)
        {
            let Contents { entries, objects: merged, .. } = flow.contents(&[value], None);
            pending.extend(merged.into_iter().map(|part| Value::from(Kind::Object(part))));
            pending.extend(entries.iter().flat_map(|found| flow.values_in(found.entry.var)));
            pending.extend(flow.elements(object));
        }
    }
    objects
}

fn takes_apart(step: &Step) -> bool {
    match step {
        Step::FanOut(_) | Step::Index { .. } | Step::Text(_) => true,
        Step::Template(template) => holes(template).iter().any(|members| !members.is_empty()),
        Step::Each(steps) => steps.iter().any(takes_apart),
        _ => false,
    }
}
