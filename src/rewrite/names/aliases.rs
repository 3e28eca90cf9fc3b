//! A resource whose successor takes over its state only if the program says so.

use rustc_hash::FxHashSet;

use crate::analyze::{At, Kind, SdkCallKind};
use crate::ir::Expr;
use crate::lang::{Action, Member, Term, Typed};
use crate::plan::{Fate, Symbol};
use crate::report::Evidence;
use crate::rewrite::decision::{Decision, Placement, Refusal, Rewriting, Topic};
use crate::rewrite::declared::{makes_resource, option_words};
use crate::rewrite::scene::Scene;
use crate::rewrite::sites::{CallSite, Sites};
use crate::text::Layer;

pub(super) fn decide(scene: &Scene, sites: &Sites) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for site in sites.calls.iter().filter(|site| makes_resource(&site.call)) {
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

/// The classes that kept their name under another token, and are made only with an alias for the
/// old one.
pub(super) fn aliased_already<'s>(scene: &'s Scene) -> FxHashSet<&'s str> {
    let keeps_name = |symbol: &Symbol| match &symbol.fate {
        Fate::Removed(advice) => advice.suggestion == Some(format!("{0} -> {0}", symbol.path)),
        _ => false,
    };
    let kept = scene.flow.symbols().filter(|symbol| keeps_name(symbol));
    let mut paths: FxHashSet<&str> = kept.map(|symbol| &*symbol.path).collect();
    for call in scene.flow.sdk_calls().iter().filter(|call| call.kind == SdkCallKind::Direct) {
        if paths.contains(&*call.symbol.path) && !names_own_token(scene, call.at, &call.symbol) {
            paths.remove(&*call.symbol.path);
        }
    }
    paths
}

/// Whether there is an alias for this symbol anywhere in an expression.
fn names_own_token(scene: &Scene, at: At, symbol: &Symbol) -> bool {
    if let Some(token) = scene.word(at).filter(|word| word.contains(':')) {
        return scene.program.migration.by_token(token).is_some_and(|own| own.path == symbol.path)
            && super::tokens::is_in_aliases(scene, at);
    }
    let mut is_named = false;
    scene
        .expr(at)
        .each_part(|part| is_named = is_named || names_own_token(scene, at.with(part), symbol));
    is_named
}

fn has_alias(scene: &Scene, site: &CallSite, token: &str) -> bool {
    option_words(scene, site, "aliases").iter().any(|(_, word)| word == token)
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
            Action::AppendArguments { call: call.id, arguments: vec![("opts".into(), value)] },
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
                Expr::Call { args, keywords, .. }
                    if args.is_empty() && is_made_there(scene, *options) =>
                {
                    *keywords
                }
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
                Action::AppendArguments {
                    call: call.id,
                    arguments: vec![("opts".into(), aliased(None))],
                },
            ))
        }
        _ => None,
    }
}

/// So for `ResourceOptions(parent=self)`, but not for `options_for(parent=self)`.
fn is_made_there(scene: &Scene, call: At) -> bool {
    scene.flow.values(call).iter().all(|value| {
        let Kind::Object(object) = value.kind else { return false };
        let origin = scene.flow.origin(object);
        origin.unit == call.unit && scene.program.span(call).contains(scene.program.span(origin))
    })
}
