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
use crate::api::Api;
use crate::api::path::{join, split};
use crate::ir::Expr;
use crate::lang::{Action, Term, Typed};
use crate::plan::{Fate, Symbol, SymbolKind};
use crate::text::{Layer, Span};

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
    let mut covered: FxHashMap<u32, Vec<Span>> = FxHashMap::default();
    let removed_calls = scene.flow.sdk_calls().iter().filter(|call| {
        // A struct literal does not vouch for its own type.
        let is_literal = scene.traits().has_pointers && scene.is_construction(call.at);
        matches!(call.symbol.fate, Fate::Removed(_)) && !is_literal
    });
    for at in earlier
        .iter()
        .flat_map(|decision| decision.covers.iter().copied())
        .chain(removed_calls.map(|call| call.at))
    {
        covered.entry(at.unit).or_default().push(scene.program.span(at));
    }
    let is_covered = |at: At| {
        covered
            .get(&at.unit)
            .is_some_and(|spans| spans.iter().any(|span| span.contains(scene.program.span(at))))
    };
    let (discarded, moves) = (discarded(scene, earlier), references.module_moves());

    for reference in references.all.iter().filter(|reference| !discarded.contains(&reference.at)) {
        let (at, symbol) = (reference.at, &reference.symbol);
        let topic = |kind, text: &str| Topic {
            source: symbol.source.clone(),
            ..Topic::new(kind, format!("{} {text}", symbol.path))
        };
        let mut places = if reference.uses.is_empty() { vec![at] } else { reference.uses.clone() };
        match &symbol.fate {
            Fate::Kept => {}
            Fate::Removed(_) if aliases::is_aliased_already(scene, symbol) => {}
            Fate::Removed(advice) => {
                let is_type = matches!(symbol.kind, SymbolKind::Type(_));
                let is_constant = matches!(symbol.kind, SymbolKind::Constant | SymbolKind::Enum);
                places.retain(|&place| {
                    !(references.is_extended(place)
                        || discarded.contains(&place)
                        || (is_type && is_covered(place))
                        || (is_constant && scene.is_part_of_removed_call(place, &symbol.path)))
                });
                let refusal = describe::removal(advice, "Replace it or remove it.");
                let topic = topic("removed", what_became_of(scene, symbol));
                for place in places {
                    decisions.push(scene.refuse(place, topic.clone(), refusal.clone()));
                }
            }
            Fate::Inlined(scalar) => {
                let (topic, name) = (topic("removed", "was removed"), Term::TypeName(*scalar));
                let replace = |place: At| match scene.module(place).is_import(place.id)
                    || references.relayed.contains(&symbol.path)
                {
                    true => Err(Refusal::old(format!(
                        "It was another name for {}. Use that.",
                        describe::scalar(*scalar)
                    ))),
                    false => Ok(Rewriting::evident(
                        place,
                        Action::Replace {
                            value: place.id,
                            with: name.clone(),
                            layer: Layer::Name,
                            to: Typed::UNKNOWN,
                        },
                    )),
                };
                decisions.extend(places.into_iter().map(|place| {
                    scene.decide(
                        place,
                        topic.clone(),
                        replace(place),
                        "Use the type that it stood for.",
                    )
                }));
            }
            Fate::Renamed(below) => {
                // `RuleArgs is now PolicyArgs`, and not `Rule is now PolicyArgs`.
                let written = references.old_path(at).and_then(|mut path| path.pop());
                let (module, name) = split(&symbol.path);
                let old = join(module, written.as_deref().unwrap_or(name));
                let change = format!("{old} is now {}", below.join("."));
                let topic =
                    Topic { source: symbol.source.clone(), ..Topic::new("renamed", change) }
                        .in_group(
                            (symbol.kind != SymbolKind::Constant).then(|| symbol.path.clone()),
                        );
                let edit =
                    references.repath(reference, &moves, &discarded).map_err(Refusal::blocking);
                decisions.push(scene.decide(at, topic, edit, "Use the new name."));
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
