//! Which successor a program's resources take, where that depends on their inputs.

use std::collections::BTreeMap;

use super::scene::Scene;
use super::sites::Sites;
use crate::analyze::{Exposure, Kind, SdkCall};
use crate::plan::{Choice, SymbolKind};

/// For each resource, the choice that all of its calls surely make.
pub(super) fn made(scene: &Scene) -> Vec<Choice> {
    let mut by_resource = BTreeMap::new();
    for call in scene.flow.sdk_calls() {
        if matches!(call.symbol.kind, SymbolKind::Resource { .. })
            && !call.symbol.choices.is_empty()
        {
            let own = made_by(scene, call);
            let common = by_resource.entry(&call.symbol.path).or_insert(own);
            common.take_if(|earlier| Some(*earlier) != own);
        }
    }
    let chosen = by_resource.into_values().flatten();
    chosen.filter(|choice| !is_made_unseen(scene, &choice.resource)).cloned().collect()
}

/// The first choice whose conditions hold, unless one before it may hold too.
fn made_by<'c>(scene: &Scene, call: &'c SdkCall) -> Option<&'c Choice> {
    let inputs = Sites::inputs_of(scene, call)?;
    for choice in &call.symbol.choices {
        let outcomes: Vec<_> = choice.when.iter().map(|test| inputs.meets(scene, test)).collect();
        if !outcomes.contains(&Some(false)) {
            return (!outcomes.contains(&None)).then_some(choice);
        }
    }
    None
}

/// Whether the class is handed to code that we cannot see, which may give it anything.
fn is_made_unseen(scene: &Scene, resource: &str) -> bool {
    scene.flow.sdk_leaks().iter().any(|(value, leak)| {
        let Kind::Named(path) = value.kind else { return false };
        leak.exposure == Exposure::Escaped
            && scene.flow.symbol(path).is_some_and(|symbol| symbol.path == resource)
    })
}
