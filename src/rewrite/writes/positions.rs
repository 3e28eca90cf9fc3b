//! Arguments that are passed by position, where the positions have moved.

use super::Writes;
use crate::analyze::{Argument, At};
use crate::lang::Action;
use crate::plan::{Course, SymbolKind};
use crate::report::Evidence;
use crate::rewrite::decision::{Decision, Refusal, Rewriting, Topic};
use crate::rewrite::describe::{self, is_changed};
use crate::rewrite::sites::CallSite;

/// What a function's options may hold.
const INVOKE_OPTIONS: [&str; 6] =
    ["provider", "parent", "version", "pluginDownloadURL", "async", "dependsOn"];

impl Writes<'_, '_> {
    pub(super) fn positions(&self) -> Vec<Decision> {
        let mut decisions = Vec::new();
        if self.scene.traits().passes_context {
            return self.sites.calls.iter().filter_map(|site| self.no_arguments(site)).collect();
        }
        for site in self.sites.calls.iter().filter(|site| !site.positional.is_empty()) {
            match (&site.call.symbol.kind, &site.positional[..]) {
                (_, given) if self.scene.traits().keyword_arguments => {
                    decisions.extend(
                        given
                            .iter()
                            .enumerate()
                            .filter_map(|(index, argument)| self.by_keyword(site, index, argument)),
                    );
                }
                (SymbolKind::Function { gained_arguments: true, .. }, given)
                    if !self.scene.traits().exact_types =>
                {
                    decisions.extend(
                        given
                            .first()
                            .and_then(|first| first.at)
                            .filter(|_| given.len() == 1)
                            .and_then(|options| self.options_second(site, options)),
                    );
                }
                _ => decisions.extend(self.in_unknown_order(site)),
            }
        }
        decisions
    }

    /// `GetX(ctx)` becomes `GetX(ctx, nil)`.
    fn no_arguments(&self, site: &CallSite) -> Option<Decision> {
        let SymbolKind::Function { gained_arguments: true, lifted, .. } = site.call.symbol.kind
        else {
            return None;
        };
        let (call, context) = (site.call.at, site.call.arguments.positional.first()?.at?);
        let topic = Topic::new(
            "position",
            format!("{} now takes arguments before its options", site.call.symbol.path),
        );
        // `nil` serves as either.
        let is_arguments = |at: At| {
            self.scene.module(at).is_absent(at.id)
                || matches!(self.scene.expr(at), crate::ir::Expr::Call { keywords: Some(_), .. })
        };
        if site.positional.first().and_then(|first| first.at).is_some_and(is_arguments) {
            return None;
        }
        let evidence = if site.positional.is_empty() { Evidence::Old } else { Evidence::Assumed };
        let edit = match lifted {
            true => Err(Refusal {
                evidence,
                ..Refusal::old("Pass its empty arguments after the context.")
            }),
            false => {
                Ok(Rewriting::of(call, Action::InsertArgument { before: context.id }, evidence))
            }
        };
        Some(self.scene.decide(call, topic, edit, "Pass nil for the arguments."))
    }

    fn options_second(&self, site: &CallSite, options: At) -> Option<Decision> {
        let flow = &self.scene.flow;
        let contents = flow.contents(flow.values(options), Some(options));
        let is_absent = flow.values(options).iter().all(|value| value.is_absent());
        let is_empty = contents.entries.is_empty() && contents.unseen.is_empty();
        if is_absent
            || is_empty
            || contents.entries.iter().any(|found| !INVOKE_OPTIONS.contains(&found.name))
        {
            return None;
        }
        let topic = Topic::new(
            "position",
            format!("{} now takes arguments before its options", site.call.symbol.path),
        );
        let evidence = if contents.entries.is_empty() { Evidence::Assumed } else { Evidence::Old };
        let edit = Rewriting::of(options, Action::InsertArgument { before: options.id }, evidence);
        Some(self.scene.decide(options, topic, Ok(edit), "Pass the options second."))
    }

    /// The order of the parameters is the schema's own, which no other SDK shows.
    fn in_unknown_order(&self, site: &CallSite) -> Option<Decision> {
        let has_moved = self.scene.flow.record(site.record).stable_positions.is_some();
        if !has_moved && self.scene.changes_in(site.record).is_empty() {
            return None;
        }
        let topic =
            Topic::new("position", format!("{} has other parameters", site.call.symbol.path));
        let refusal = Refusal::assumed("Pass the arguments by name, then run again.").blocking();
        Some(self.scene.refuse(
            site.call.at,
            topic.in_group(site.expectation.group.clone()),
            refusal,
        ))
    }

    fn by_keyword(&self, site: &CallSite, index: usize, argument: &Argument) -> Option<Decision> {
        let (call, record) = (&site.call, self.scene.flow.record(site.record));
        let topic = Topic::new(
            "position",
            format!("{} has its parameters in another order", call.symbol.path),
        );
        let topic = topic.in_group(Some(format!("{:?}", call.at)));
        let has_moved = record.stable_positions.is_some_and(|stable| index >= stable);
        let name = record.positions.get(index);
        let property = name.and_then(|name| record.property(&name.camel));
        let Some(value) = argument.at else {
            let is_given =
                !self.scene.flow.values_in(argument.var).iter().all(|value| value.is_absent());
            let refusal = Refusal::assumed("They are passed with `*`. Pass them by keyword.");
            return (is_given && (has_moved || property.is_some_and(is_changed)))
                .then(|| self.scene.refuse(call.at, topic, refusal));
        };
        let is_options = matches!(call.symbol.kind, SymbolKind::Function { .. })
            && index == record.positions.len();
        let keyword = match (name, property.map_or(Course::Stay, describe::course)) {
            (Some(name), Course::Stay) | (_, Course::Rename(name)) => Some(name.snake.clone()),
            (Some(_), _) => None,
            (None, _) if is_options => Some("opts".into()),
            (None, _) => {
                let is_unknown =
                    record.positions.is_empty() && !self.scene.module(value).is_absent(value.id);
                let refusal = Refusal::assumed(
                    "The plan does not say which property this position is. Pass it by keyword.",
                );
                return (is_unknown && record.properties.iter().any(is_changed))
                    .then(|| self.scene.refuse(value, topic, refusal));
            }
        };
        let edit = match keyword.map(|name| site.expectation.key(name)) {
            Some(_) if !has_moved => return None,
            Some(name) if value.unit == call.at.unit && !call.arguments.is_partial => {
                Ok(Rewriting::evident(value, Action::NameArgument { argument: value.id, name }))
            }
            _ => Err(Refusal::old("Pass the arguments by keyword, then run again.").blocking()),
        };
        Some(self.scene.decide(value, topic, edit, "Pass the argument by keyword."))
    }
}
