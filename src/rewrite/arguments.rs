//! Calls of the SDK: which arguments are properties, which are options, and which have moved.

use super::Sites;
use super::demands::{Expectation, Part, Target};
use super::outcome::{Change, Refusal};
use crate::analyze::{Argument, At, Kind, SdkCall, SdkCallKind, Value};
use crate::ir::Expr;
use crate::lang::Action;
use crate::plan::{Fate, RecordId, SymbolKind};
use crate::report::Evidence;

impl<'a> Sites<'a> {
    pub(super) fn collect_calls(&mut self) {
        let mut options = Vec::new();
        for call in self.flow.sdk_calls().to_vec() {
            // How many arguments come before the properties, or before Python's `opts`.
            let (record, leading) = match (&call.symbol.kind, call.kind) {
                _ if matches!(call.symbol.fate, Fate::Removed(_)) => {
                    self.covered.push((call.at.unit, self.program.span(call.at)));
                    continue;
                }
                (SymbolKind::Resource { inputs, .. }, SdkCallKind::Direct) => (*inputs, 1),
                (SymbolKind::Resource { state, .. }, SdkCallKind::Get) => (*state, 2),
                (SymbolKind::Function { arguments: record, .. } | SymbolKind::Type(record), _) => {
                    (*record, 0)
                }
                _ => continue,
            };
            let is_generic = self.has_several_callees(call.at);
            let expectation = Expectation {
                place: call.at,
                group: group_of(&call),
                is_declared: matches!(call.symbol.kind, SymbolKind::Type(_)),
                is_complete: call.kind == SdkCallKind::Direct
                    && !call.arguments.is_partial
                    && !is_generic,
                is_plain: matches!(call.symbol.kind, SymbolKind::Function { lifted: false, .. }),
                takes_resource_name: false,
                among_others: is_generic.then(|| call.symbol.clone()),
            };
            let given = call.arguments.positional.get(leading..).unwrap_or_default();
            let found = match self.program.language.traits().keyword_arguments {
                true => self.keyword_call(&call, given, record, &expectation),
                false if self.program.language.traits().has_builders => {
                    self.builder_call(&call, given, record, &expectation)
                }
                false => self.record_call(&call, given, record, &expectation),
            };
            options.push((call, found));
        }
        self.migrate_options(options);
    }

    fn has_several_callees(&self, call: At) -> bool {
        let Expr::Call { callee, .. } = self.program.expr(call) else { return false };
        let callees = self.flow.values(call.with(*callee)).iter();
        let is_class = |value: &&Value| {
            matches!(value.kind, Kind::Class(_))
                || self.flow.segments(**value).is_some_and(|path| path.len() > 1)
        };
        !matches!(self.program.expr(call.with(*callee)), Expr::Super(_))
            && callees.filter(is_class).count() > 1
    }

    fn may_be_record(&self, values: &[Value], record: RecordId) -> bool {
        values.iter().any(|value| value.ty.and_then(|ty| self.flow.record_of(ty)) == Some(record))
    }

    /// `new Resource(name, properties, options)`. Gives the options.
    fn record_call(
        &mut self,
        call: &SdkCall,
        given: &[Argument],
        record: RecordId,
        expectation: &Expectation,
    ) -> Vec<Value> {
        if let SymbolKind::Function { gained_arguments: true, .. } = call.symbol.kind {
            if let [Argument { at: Some(options), .. }] = *given {
                self.move_options(call, options);
            }
            return Vec::new();
        }
        let values = |argument: Option<&Argument>| {
            argument.map_or(Vec::new(), |found| self.flow.values_in(found.var).to_vec())
        };
        let (properties, options) = (values(given.first()), values(given.get(1)));
        self.expect_record(
            &[(properties, given.first().and_then(|first| first.at))],
            record,
            expectation,
        );
        options
    }

    /// `resource(name) { args { properties }; opts { options } }`, or anything else with one
    /// record or named arguments. Gives the options.
    fn builder_call(
        &mut self,
        call: &SdkCall,
        given: &[Argument],
        record: RecordId,
        expectation: &Expectation,
    ) -> Vec<Value> {
        let part = |at: At| (self.flow.values(at).to_vec(), Some(at));
        let written = given.iter().chain(&call.arguments.keywords).filter_map(|found| found.at);
        let mut parts: Vec<_> = written.map(part).collect();
        let mut options = Vec::new();
        let is_whole = |(values, _): &Part| {
            let is_block = |value: &Value| matches!(value.kind, Kind::Function(_));
            values.iter().any(is_block) || self.may_be_record(values, record)
        };
        if matches!(call.symbol.kind, SymbolKind::Resource { .. }) {
            // The block is the one argument beside the name, and either may be named.
            let named = self.gather(&std::mem::take(&mut parts)[given.len()..]).entries;
            let by_name = named.iter().find(|found| found.name == "block");
            let by_position = if named.is_empty() { given } else { &call.arguments.positional };
            let block = by_name.map(|found| found.entry.value).or_else(|| by_position.last()?.at);
            let blocks = self.gather(&Vec::from_iter(block.map(part)));
            for found in blocks.entries {
                match found.name {
                    "args" => parts.push(part(found.entry.value)),
                    "opts" => options.extend(self.flow.values(found.entry.value)),
                    _ => {}
                }
            }
            parts.extend(blocks.unseen.iter().map(|unseen| (vec![unseen.value], unseen.through)));
        } else if !given.is_empty() && !parts.first().is_some_and(is_whole) {
            // The order of the parameters is the schema's own, which no other SDK shows.
            let has_moved = self.flow.record(record).stable_positions.is_some();
            if has_moved || !self.changes_in(record).is_empty() {
                let text = format!("The parameters of {} have changed", call.symbol.path);
                let change = Change { kind: "position", text, group: expectation.group.clone() };
                let reason = "Pass the arguments by name, then run again.";
                self.refuse(call.at, &change, Refusal::assumed(reason).blocking());
            }
            return options;
        }
        self.expect_record(&parts, record, expectation);
        options
    }

    fn move_options(&mut self, call: &SdkCall, options: At) {
        const OPTIONS: [&str; 6] =
            ["provider", "parent", "version", "pluginDownloadURL", "async", "dependsOn"];
        let contents = self.flow.contents(self.flow.values(options), Some(options));
        let is_absent = self.flow.values(options).iter().all(|value| value.is_absent());
        let is_empty = contents.entries.is_empty() && contents.unseen.is_empty();
        if is_absent
            || is_empty
            || contents.entries.iter().any(|found| !OPTIONS.contains(&found.name))
        {
            return;
        }
        let text = format!("{} now takes arguments before its options", call.symbol.path);
        let evidence = if contents.entries.is_empty() { Evidence::Assumed } else { Evidence::Old };
        let steps = vec![(options, Action::InsertArgument { before: options.id })];
        self.fix(
            options,
            &Change { kind: "position", text, group: None },
            steps,
            "Pass the options second.",
            evidence,
        );
    }

    /// `Resource(name, opts, *properties, **properties)`, or an arguments object in place of
    /// `opts` or under `args`. Gives the options.
    fn keyword_call(
        &mut self,
        call: &SdkCall,
        given: &[Argument],
        record: RecordId,
        expectation: &Expectation,
    ) -> Vec<Value> {
        let is_resource = matches!(call.symbol.kind, SymbolKind::Resource { .. });
        let mut parts: Vec<_> = call
            .arguments
            .keywords
            .iter()
            .map(|found| (self.flow.values_in(found.var).to_vec(), found.at))
            .collect();
        let mut others: Vec<_> = given
            .iter()
            .take(if is_resource { 2 } else { 0 })
            .map(|found| (self.flow.values_in(found.var).to_vec(), found.at))
            .collect();
        for (values, written) in &parts {
            let named = self.flow.contents(values, *written).entries.into_iter();
            let named = named.filter(|found| is_resource && matches!(found.name, "args" | "opts"));
            others.extend(named.map(|found| {
                (self.flow.values_in(found.entry.var).to_vec(), Some(found.entry.value))
            }));
        }
        let (objects, options): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|(values, _)| self.may_be_record(values, record));
        // A lone unknown value may be the arguments object, so nothing can be called missing.
        let is_vague = |(values, _): &(Vec<Value>, Option<At>)| {
            values.iter().any(|value| value.kind == Kind::Unknown)
        };
        let may_hide = parts.is_empty() && options.iter().any(is_vague);
        let by_position = if objects.is_empty() {
            given.get(usize::from(is_resource)..).unwrap_or_default()
        } else {
            &[]
        };
        let is_whole = objects.is_empty() && by_position.is_empty() && !may_hide;
        let expectation = Expectation {
            is_complete: expectation.is_complete && is_whole,
            takes_resource_name: is_resource && objects.is_empty(),
            ..expectation.clone()
        };
        parts.extend(objects);
        self.expect_record(&parts, record, &expectation);
        self.positional_properties(call, by_position, record, &expectation);
        options.into_iter().flat_map(|(values, _)| values).collect()
    }

    fn positional_properties(
        &mut self,
        call: &SdkCall,
        given: &[Argument],
        id: RecordId,
        expectation: &Expectation,
    ) {
        let record = self.flow.record(id);
        let is_function = matches!(call.symbol.kind, SymbolKind::Function { .. });
        let text = format!("The parameters of {} have moved", call.symbol.path);
        let moved = Change { kind: "position", text, group: Some(format!("{:?}", call.at)) };
        for (index, argument) in given.iter().enumerate() {
            let has_moved = record.stable_positions.is_some_and(|stable| index >= stable);
            let name = record.positions.get(index);
            let property =
                record.properties.iter().position(|property| Some(&property.name) == name);
            let target = property.map(|index| Target::new(&record, index, expectation));
            let is_changed = target
                .as_ref()
                .is_some_and(|target| super::describe::is_changed(target.property()));
            let Some(value) = argument.at else {
                if (has_moved || is_changed)
                    && !self.flow.values_in(argument.var).iter().all(|value| value.is_absent())
                {
                    self.refuse(
                        call.at,
                        &moved,
                        Refusal::assumed("They are passed with `*`. Pass them by keyword."),
                    );
                }
                continue;
            };
            let keyword = match (name, target) {
                (_, Some(target)) => self.positional_value(value, target, expectation),
                (Some(name), None) => Some(name.snake.clone()),
                (None, _) if is_function && index == record.positions.len() => Some("opts".into()),
                (None, _)
                    if record.positions.is_empty()
                        && !self.program.module(value).is_absent(value.id) =>
                {
                    let reason = "The plan does not say which property this position is. Pass it by keyword.";
                    if record.properties.iter().any(super::describe::is_changed) {
                        self.refuse(value, &moved, Refusal::assumed(reason));
                    }
                    continue;
                }
                (None, _) => continue,
            };
            match keyword.filter(|_| has_moved).map(|name| expectation.key(name)) {
                Some(name) if value.unit == call.at.unit && !call.arguments.is_partial => {
                    let steps = vec![(value, Action::NameArgument { argument: value.id, name })];
                    self.fix(value, &moved, steps, "Pass the argument by keyword.", Evidence::Old);
                }
                _ if has_moved => self.refuse(
                    value,
                    &moved,
                    Refusal::old("Pass the arguments by keyword.").blocking(),
                ),
                _ => {}
            }
        }
    }

    /// Migrates a property that is passed by position. Gives its keyword, if it still has one.
    fn positional_value(
        &mut self,
        value: At,
        target: Target,
        expectation: &Expectation,
    ) -> Option<String> {
        use crate::plan::PropertyFate::{Kept, Renamed};
        let keyword = match &target.property().fate {
            Kept => target.property().name.snake.clone(),
            Renamed(name) => name.snake.clone(),
            _ => return None,
        };
        self.descend_into(value, &target.property().shift, expectation);
        self.typed_values.push((value, target));
        Some(keyword)
    }
}

/// The sites in a call of something renamed are fixed with its name, or not at all.
pub(super) fn group_of(call: &SdkCall) -> Option<String> {
    matches!(call.symbol.fate, Fate::Renamed(_)).then(|| call.symbol.path.clone())
}
