//! Names of resources, functions, types and constants that were renamed, moved or removed.

mod aliases;
mod clashes;
mod files;
mod methods;
mod modules;
mod receivers;
mod repath;
mod tokens;
mod type_keys;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decision::{Decision, Refusal, Rewriting, Topic};
use super::describe;
use super::scene::Scene;
use super::sites::Sites;
use crate::analyze::At;
use crate::api::path::{join, split};
use crate::api::{Api, Scalar};
use crate::ir::Expr;
use crate::lang::{Action, Term, Typed};
use crate::plan::{Fate, Symbol, SymbolKind};
use crate::text::Layer;

/// An expression that names something which is not kept, or a class that may have to move.
struct Reference {
    at: At,
    symbol: Arc<Symbol>,
    /// For an import, the names that it reaches.
    uses: Vec<At>,
}

struct References<'s, 'a> {
    scene: &'s Scene<'a>,
    all: Vec<Reference>,
    /// What is reached through another module, which must go on offering the old name.
    relayed: FxHashSet<String>,
    /// Names of classes that follow their receivers, and not the usual successor.
    redirected: FxHashMap<At, Arc<Symbol>>,
}

/// Code that an `earlier` decision covers needs no new names.
pub(super) fn decide<'a>(
    scene: &Scene<'a>,
    sites: &Sites<'a>,
    earlier: &[Decision],
) -> Vec<Decision> {
    let mut references = References::collect(scene);
    let mut decisions = references.follow_receivers(sites);
    let (discarded, moves) = (discarded(scene, earlier), references.module_moves());
    let (covered, aliased) = (covered(scene, earlier), aliases::aliased_already(scene));

    for reference in references.all.iter().filter(|reference| !discarded.contains(&reference.at)) {
        let symbol = &reference.symbol;
        match &symbol.fate {
            Fate::Kept => {}
            Fate::Removed(_) if aliased.contains(&*symbol.path) => {}
            Fate::Removed(advice) => {
                let topic = reference.topic("removed", what_became_of(scene, symbol));
                let refusal = describe::removal(advice, remedy_for(symbol));
                for &place in reference.places() {
                    let is_part_of_other_work = match symbol.kind {
                        SymbolKind::Type(_) => is_within(scene, place, &covered),
                        SymbolKind::Constant | SymbolKind::Enum => {
                            scene.is_part_of_removed_call(place, &symbol.path)
                        }
                        _ => false,
                    };
                    if !(is_part_of_other_work
                        || references.is_extended(place)
                        || discarded.contains(&place))
                    {
                        decisions.push(scene.refuse(place, topic.clone(), refusal.clone()));
                    }
                }
            }
            Fate::Inlined(scalar) => {
                let places = reference.places().iter();
                decisions.extend(places.map(|&place| references.inline(reference, place, *scalar)));
            }
            Fate::Renamed(below) => {
                // `RuleArgs is now PolicyArgs`, and not `Rule is now PolicyArgs`.
                let written = references.old_path(reference.at).and_then(|mut path| path.pop());
                let (module, name) = split(&symbol.path);
                let old = join(module, written.as_deref().unwrap_or(name));
                let change = format!("{old} is now {}", below.join("."));
                let topic =
                    Topic { source: symbol.source.clone(), ..Topic::new("renamed", change) };
                let group = (symbol.kind != SymbolKind::Constant).then(|| symbol.path.clone());
                let edit =
                    references.repath(reference, &moves, &discarded).map_err(Refusal::blocking);
                decisions.push(scene.decide(
                    reference.at,
                    topic.in_group(group),
                    edit,
                    "Use the new name.",
                ));
            }
        }
    }
    let imports = references.lost_modules(&moves, &mut decisions);
    decisions.extend(imports);
    decisions.extend(aliases::decide(scene, sites));
    if scene.traits().exact_types && !scene.traits().has_pointers {
        decisions.extend(clashes::decide(scene, sites));
    }
    decisions.extend(methods::decide(scene));
    decisions.extend(tokens::decide(scene));
    decisions.extend(type_keys::decide(scene));
    decisions
}

/// The code that is reported or taken away as a whole.
fn covered(scene: &Scene, earlier: &[Decision]) -> FxHashSet<At> {
    let mut all: FxHashSet<At> = earlier.iter().flat_map(|it| &it.covers).copied().collect();
    for call in scene.flow.sdk_calls() {
        // A struct literal does not vouch for its own type.
        let is_literal = scene.traits().has_pointers && scene.is_construction(call.at);
        if matches!(call.symbol.fate, Fate::Removed(_)) && !is_literal {
            all.insert(call.at);
        }
    }
    all
}

fn is_within(scene: &Scene, at: At, wholes: &FxHashSet<At>) -> bool {
    let mut around = [at.id].into_iter().chain(scene.module(at).ancestors(at.id));
    around.any(|id| wholes.contains(&at.with(id)))
}

/// For when neither the SDK nor a plan has advice.
fn remedy_for(removed: &Symbol) -> &'static str {
    match removed.kind {
        SymbolKind::Resource { .. } => {
            "No successor is known. Find one in the provider's release notes, and alias or import \
             what is deployed: Pulumi deletes a resource that leaves the program."
        }
        _ => "Replace it or remove it.",
    }
}

/// A resource that counts as removed may still have a namesake, so that the code compiles.
fn what_became_of(scene: &Scene, symbol: &Symbol) -> &'static str {
    let migration = scene.program.migration;
    let token = |api: Option<&dyn Api>| api?.tokens(&symbol.path).ok()?.pop();
    match (token(migration.old_api()), token(migration.new_api())) {
        (Some(old), Some(new)) if old != new => "has another type token",
        (Some(_), Some(_)) => "is still there, but has changed",
        _ => "was removed",
    }
}

/// The expressions in code that an edit writes anew, or takes away.
fn discarded(scene: &Scene, decisions: &[Decision]) -> FxHashSet<At> {
    let mut gone = FxHashSet::default();
    for (rewriting, _) in decisions.iter().filter_map(|decision| decision.outcome.as_ref().ok()) {
        let (mut pending, kept) = rewriting.replaced_and_quoted();
        while let Some(at) = pending.pop() {
            if !kept.contains(&at) && gone.insert(at) {
                scene.expr(at).each_part(|part| pending.push(at.with(part)));
                // The class in `new Args { }`.
                if let Expr::Annotated { annotation, .. } = scene.expr(at) {
                    pending.push(at.with(*annotation));
                }
            }
        }
    }
    gone
}

impl Reference {
    /// Where a person meets it: at its uses, if it is an import that has any.
    fn places(&self) -> &[At] {
        if self.uses.is_empty() { std::slice::from_ref(&self.at) } else { &self.uses }
    }

    fn topic(&self, kind: &'static str, event: &str) -> Topic {
        let topic = Topic::new(kind, format!("{} {event}", self.symbol.path));
        Topic { source: self.symbol.source.clone(), ..topic }
    }
}

impl<'s, 'a> References<'s, 'a> {
    fn collect(scene: &'s Scene<'a>) -> Self {
        let mut found = Self {
            scene,
            all: Vec::new(),
            relayed: FxHashSet::default(),
            redirected: FxHashMap::default(),
        };
        let mut uses: FxHashMap<At, Vec<At>> = FxHashMap::default();
        for at in scene.program.expressions() {
            let may_move = |symbol: &Arc<Symbol>| {
                symbol.fate != Fate::Kept || matches!(symbol.kind, SymbolKind::Type(_))
            };
            let Some(symbol) = scene.symbol_at(at).filter(may_move) else { continue };
            let module = scene.module(at);
            let is_own = match module.expr(at.id) {
                _ if module.call_of(at.id).is_some_and(|call| module.is_setter_call(call)) => false,
                Expr::Name { binds, .. } if !binds.is_empty() => {
                    binds.iter().for_each(|&bind| {
                        uses.entry(at.with(module.unbound(bind))).or_default().push(at)
                    });
                    false
                }
                Expr::Name { .. } | Expr::Import { .. } => true,
                Expr::Access { base, .. } if scene.sdk_path(at.with(*base)).is_some() => true,
                Expr::Access { .. } => {
                    found.relayed.insert(symbol.path.clone());
                    false
                }
                _ => false,
            };
            if is_own && !found.is_extended(at) {
                found.all.push(Reference { at, symbol, uses: Vec::new() });
            }
        }
        for reference in &mut found.all {
            reference.uses = uses.remove(&reference.at).unwrap_or_default();
        }
        found
    }

    /// `aws.ARN` becomes `string`.
    fn inline(&self, reference: &Reference, place: At, scalar: Scalar) -> Decision {
        let scene = self.scene;
        let edit = if scene.module(place).is_import(place.id)
            || self.relayed.contains(&reference.symbol.path)
        {
            let name = describe::scalar(scalar);
            Err(Refusal::old(format!("It was another name for {name}. Use that.")))
        } else {
            let (with, layer) = (Term::TypeName(scalar), Layer::Name);
            Ok(Rewriting::evident(
                place,
                Action::Replace { value: place.id, with, layer, to: Typed::UNKNOWN },
            ))
        };
        let topic = reference.topic("removed", "was removed");
        scene.decide(place, topic, edit, "Use the type that it stood for.")
    }

    /// Whether it is only the start of a longer name, as an enum is of its member.
    fn is_extended(&self, at: At) -> bool {
        let longer = self.scene.module(at).access_on(at.id);
        longer.is_some_and(|(access, _)| self.scene.symbol_at(at.with(access)).is_some())
    }

    fn symbol_at(&self, at: At) -> Option<Arc<Symbol>> {
        self.redirected.get(&at).cloned().or_else(|| self.scene.symbol_at(at))
    }

    /// Where a symbol now is, starting with the package.
    fn new_path(&self, symbol: &Symbol) -> Option<Vec<String>> {
        let Fate::Renamed(below) = &symbol.fate else { return None };
        Some(
            [self.scene.program.package.to_owned()]
                .into_iter()
                .chain(below.iter().cloned())
                .collect(),
        )
    }
}
