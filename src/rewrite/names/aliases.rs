//! A resource whose successor takes over its state only if the program says so.

use crate::analyze::{At, Kind, SdkCallKind};
use crate::ir::Expr;
use crate::lang::{Action, Member, Term, Typed};
use crate::plan::{Fate, Symbol, SymbolKind};
use crate::report::Evidence;
use crate::rewrite::decision::{Decision, Placement, Refusal, Rewriting, Topic};
use crate::rewrite::scene::Scene;
use crate::rewrite::sites::{CallSite, Sites};
use crate::text::Layer;

pub(super) fn decide(scene: &Scene, sites: &Sites) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for site in sites.calls.iter().filter(|site| {
        site.call.kind == SdkCallKind::Direct
            && matches!(site.call.symbol.kind, SymbolKind::Resource { .. })
    }) {
        let (at, symbol) = (site.call.at, &site.call.symbol);
        let Some(token) = symbol.alias.as_ref().filter(|token| !has_alias(scene, site, token))
        else {
            continue;
        };
        let topic = Topic::new(
            "alias",
            format!("{} is taken over by a type that has no alias for it", symbol.path),
        );
        let topic =
            Topic { source: symbol.source.clone(), group: Some(symbol.path.clone()), ..topic };
        let by_hand = || {
            Refusal::old(format!("Add an alias of the type `{token}` to its options, or Pulumi will delete it and create another.")).blocking()
        };
        let edit = add(scene, site, token).ok_or_else(by_hand);
        decisions.push(scene.decide(
            at,
            topic,
            edit,
            "Add an alias for the old type, so that Pulumi keeps the resource.",
        ));
    }
    decisions
}

/// Whether a class that kept its name under another token is used only with an alias for the old one.
pub(super) fn is_aliased_already(scene: &Scene, symbol: &Symbol) -> bool {
    let Fate::Removed(advice) = &symbol.fate else { return false };
    let keeps_name =
        advice.suggestion.as_ref().is_some_and(|name| *name == format!("{0} -> {0}", symbol.path));
    let names_it = |at: At| {
        let token = scene.word(at).filter(|word| word.contains(':'));
        token
            .and_then(|token| scene.program.migration.by_token(token))
            .is_some_and(|own| own.path == symbol.path)
            && super::tokens::is_in_aliases(scene, at)
    };
    let is_aliased = |call: At| {
        let (module, span) = (scene.module(call), scene.program.span(call));
        module.ids().any(|id| span.contains(module.span(id)) && names_it(call.with(id)))
    };
    let mut calls = scene
        .flow
        .sdk_calls()
        .iter()
        .filter(|call| call.symbol.path == symbol.path && call.kind == SdkCallKind::Direct);
    keeps_name && calls.all(|call| is_aliased(call.at))
}

fn has_alias(scene: &Scene, site: &CallSite, token: &str) -> bool {
    let lists =
        scene.gather(&site.options).entries.into_iter().filter(|found| found.name == "aliases");
    let is_inside = |list: At, word: &At| {
        word.unit == list.unit && scene.program.span(list).contains(scene.program.span(*word))
    };
    lists
        .into_iter()
        .any(|found| scene.occurrences(token).iter().any(|word| is_inside(found.entry.value, word)))
}

fn add(scene: &Scene, site: &CallSite, token: &str) -> Option<Rewriting> {
    let (call, module) = (site.call.at, scene.module(site.call.at));
    let Expr::Call { args, keywords, callee } = module.expr(call.id) else { return None };
    // Options are any number of last arguments there, and aliases add up.
    if scene.traits().passes_context
        && !scene.gather(&site.options).entries.iter().any(|found| found.name == "aliases")
    {
        let value = Term::Aliased { options: None, token: token.into() };
        return Some(Rewriting::evident(
            call,
            Action::AppendArgument { call: call.id, keyword: "opts".into(), value },
        ));
    }
    // Another alias, by an old name or parent, would need this type as well.
    let given = scene.gather(&site.options);
    let is_generic = site.expectation.among_others.is_some()
        || site.call.arguments.is_partial
        || module.has_spread(args);
    if is_generic
        || given.entries.iter().any(|found| found.name == "aliases")
        || matches!(module.expr(*callee), Expr::Super(_)) && site.options.is_empty()
    {
        return None;
    }
    let aliased = |options| Term::Aliased { options, token: token.into() };
    let new = |key: &str, value| {
        Placement::Last(Member::New { key: key.into(), value, typed: Typed::UNKNOWN })
    };
    match (&site.options[..], keywords) {
        ([(_, Some(options))], _)
            if options.unit == call.unit
                && module.span(call.id).contains(module.span(options.id)) =>
        {
            let literal = match module.expr(module.bare(options.id)) {
                Expr::Record(_) => Some(module.bare(options.id)),
                Expr::Call { args, keywords, .. } if args.is_empty() && scene.flow.values(*options).iter().all(|value| matches!(value.kind, Kind::Object(own) if module.span(options.id).contains(scene.program.span(scene.flow.origin(own))))) => *keywords,
                _ => None,
            };
            Some(
                match literal
                    .filter(|&literal| !module.has_spread(&module.written_members(literal)))
                {
                    Some(literal) => Rewriting::placing(
                        call.with(literal),
                        new("aliases", Term::List(vec![Term::Alias(token.into())])),
                        Evidence::Old,
                    ),
                    None => {
                        let with = aliased(Some(options.id).filter(|&id| !module.is_absent(id)));
                        Rewriting::evident(
                            *options,
                            Action::Replace {
                                value: options.id,
                                with,
                                layer: Layer::Reshape,
                                to: Typed::UNKNOWN,
                            },
                        )
                    }
                },
            )
        }
        ([], Some(keywords))
            if scene
                .flow
                .contents(scene.flow.values(call.with(*keywords)), None)
                .unseen
                .is_empty() =>
        {
            Some(Rewriting::placing(
                call.with(*keywords),
                new("opts", aliased(None)),
                Evidence::Old,
            ))
        }
        ([], None)
            if site.call.arguments.positional.len() == 2
                || (site.call.arguments.positional.len() == 1 && scene.traits().exact_types)
                || scene.traits().keyword_arguments =>
        {
            Some(Rewriting::evident(
                call,
                Action::AppendArgument {
                    call: call.id,
                    keyword: "opts".into(),
                    value: aliased(None),
                },
            ))
        }
        _ => None,
    }
}
