//! Calls of the SDK: which arguments are properties, and which are options.

use super::{CallSite, Collector, Expectation, Target};
use crate::analyze::{Argument, At, Kind, SdkCall, SdkCallKind, Value};
use crate::ir::Expr;
use crate::plan::{Fate, RecordId, SymbolKind};
use crate::rewrite::scene::Written;

impl Collector<'_, '_> {
    pub(super) fn call(&mut self, call: &SdkCall) {
        // Go's `compute.Router{}` stands for the type. A constructor has at least a context.
        let is_bare = self.scene.traits().passes_context && call.arguments.positional.is_empty();
        // How many arguments come before the properties, or before Python's `opts`.
        let (record, leading) = match (&call.symbol.kind, call.kind) {
            (SymbolKind::Resource { .. }, _) if is_bare => return,
            (SymbolKind::Resource { inputs, .. }, SdkCallKind::Direct) => (*inputs, 1),
            (SymbolKind::Resource { state, .. }, SdkCallKind::Get) => (*state, 2),
            (SymbolKind::Function { arguments: record, .. } | SymbolKind::Type(record), _) => {
                (*record, 0)
            }
            (SymbolKind::Enum | SymbolKind::Constant, _) => return,
        };
        let is_generic = self.has_several_callees(call.at);
        let expectation = Expectation {
            // The sites in a call of something renamed are fixed with its name, or not at all.
            group: matches!(call.symbol.fate, Fate::Renamed(_)).then(|| call.symbol.path.clone()),
            is_declared: matches!(call.symbol.kind, SymbolKind::Type(_)),
            is_complete: call.kind == SdkCallKind::Direct
                && !call.arguments.is_partial
                && !is_generic,
            is_plain: matches!(call.symbol.kind, SymbolKind::Function { lifted: false, .. }),
            among_others: is_generic.then(|| call.symbol.clone()),
            ..Expectation::at(call.at)
        };
        let leading = leading + usize::from(self.scene.traits().passes_context);
        let given = call.arguments.positional.get(leading..).unwrap_or_default();
        let mut site = CallSite {
            call: call.clone(),
            record,
            expectation,
            options: Vec::new(),
            positional: Vec::new(),
        };
        let traits = self.scene.traits();
        if traits.keyword_arguments {
            self.keyword_call(&mut site, given);
        } else if traits.takes_blocks {
            self.builder_call(&mut site, given);
        } else {
            self.record_call(&mut site, given);
        }
        self.sites.calls.push(site);
    }

    fn has_several_callees(&self, call: At) -> bool {
        let (scene, flow) = (self.scene, &self.scene.flow);
        let Expr::Call { callee, .. } = scene.expr(call) else { return false };
        let is_class = |value: &&Value| {
            matches!(value.kind, Kind::Class(_))
                || flow.segments(**value).is_some_and(|path| path.len() > 1)
        };
        !matches!(scene.expr(call.with(*callee)), Expr::Super(_))
            && flow.values(call.with(*callee)).iter().filter(is_class).count() > 1
    }

    fn may_be_record(&self, values: &[Value], record: RecordId) -> bool {
        values
            .iter()
            .any(|value| value.ty.and_then(|ty| self.scene.flow.record_of(ty)) == Some(record))
    }

    fn argument(&self, argument: &Argument) -> Written {
        (self.scene.flow.values_in(argument.var).to_vec(), argument.at)
    }

    /// `new Resource(name, properties, options)`.
    fn record_call(&mut self, site: &mut CallSite, given: &[Argument]) {
        // A struct literal is among the declarations.
        if self.scene.traits().passes_context
            && matches!(site.call.symbol.kind, SymbolKind::Type(_))
        {
            return;
        } else if let SymbolKind::Function { gained_arguments: true, .. } = site.call.symbol.kind {
            site.positional = given.to_vec();
            return;
        }
        let mut properties = given.first().map(|first| self.argument(first)).unwrap_or_default();
        // C# may pass either by its parameter's name.
        let keywords: Vec<_> =
            site.call.arguments.keywords.iter().map(|found| self.argument(found)).collect();
        for found in self.scene.gather(&keywords).entries {
            let written =
                (self.scene.flow.values_in(found.entry.var).to_vec(), Some(found.entry.value));
            match found.name {
                "args" | "state" => properties = written,
                "options" => site.options.push(written),
                _ => {}
            }
        }
        site.options.extend(given.iter().skip(1).map(|options| self.argument(options)));
        self.expect_record(&[properties], site.record, &site.expectation);
    }

    /// `resource(name) { args { properties }; opts { options } }`, or anything else with one
    /// record or named arguments.
    fn builder_call(&mut self, site: &mut CallSite, given: &[Argument]) {
        let (scene, arguments) = (self.scene, site.call.arguments.clone());
        let keywords: Vec<_> =
            arguments.keywords.iter().map(|found| self.argument(found)).collect();
        let mut parts: Vec<_> = given.iter().map(|found| self.argument(found)).collect();
        let is_whole = |(values, _): &Written| {
            values.iter().any(|value| matches!(value.kind, Kind::Function(_)))
                || self.may_be_record(values, site.record)
        };
        if matches!(site.call.symbol.kind, SymbolKind::Resource { .. }) {
            // The block is the one argument beside the name, and either may be named.
            let named = scene.gather(&keywords).entries;
            let by_name = named.iter().find(|found| found.name == "block");
            let by_position = if named.is_empty() { given } else { &arguments.positional };
            let block = by_name.map(|found| found.entry.value).or_else(|| by_position.last()?.at);
            let blocks = scene.gather(&Vec::from_iter(block.map(|at| scene.written(at))));
            parts.clear();
            for found in blocks.entries {
                match found.name {
                    "args" => parts.push(scene.written(found.entry.value)),
                    "opts" => site.options.push(scene.written(found.entry.value)),
                    _ => {}
                }
            }
            parts.extend(blocks.unseen.iter().map(|unseen| (vec![unseen.value], unseen.through)));
        } else if !given.is_empty() && !parts.first().is_some_and(is_whole) {
            site.positional = given.to_vec();
            return;
        } else {
            parts.extend(keywords);
        }
        self.expect_record(&parts, site.record, &site.expectation);
    }

    /// `Resource(name, opts, *properties, **properties)`, or an arguments object in place of
    /// `opts` or under `args`.
    fn keyword_call(&mut self, site: &mut CallSite, given: &[Argument]) {
        let is_resource = matches!(site.call.symbol.kind, SymbolKind::Resource { .. });
        let mut parts: Vec<_> =
            site.call.arguments.keywords.iter().map(|found| self.argument(found)).collect();
        let mut others = Vec::new();
        if is_resource {
            others.extend(given.iter().take(2).map(|found| self.argument(found)));
            for found in self.scene.gather(&parts).entries {
                if matches!(found.name, "args" | "opts") {
                    others.push((
                        self.scene.flow.values_in(found.entry.var).to_vec(),
                        Some(found.entry.value),
                    ));
                }
            }
        }
        let (objects, options): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|(values, _)| self.may_be_record(values, site.record));
        // A lone unknown value may be the arguments object, so nothing can be called missing.
        let is_vague =
            |(values, _): &Written| values.iter().any(|value| value.kind == Kind::Unknown);
        let may_hide = parts.is_empty() && options.iter().any(is_vague);
        if objects.is_empty() {
            site.positional = given.get(usize::from(is_resource)..).unwrap_or_default().to_vec();
        }
        site.expectation.is_complete &=
            objects.is_empty() && site.positional.is_empty() && !may_hide;
        site.expectation.takes_resource_name = is_resource && objects.is_empty();
        site.options = options;
        parts.extend(objects);
        self.expect_record(&parts, site.record, &site.expectation);

        let record = self.scene.flow.record(site.record);
        for (argument, name) in site.positional.iter().zip(&record.positions) {
            if let (Some(value), Some(index)) = (argument.at, record.index_of(&name.camel)) {
                let target = Target::alone(self.scene, record.clone(), index);
                let (values, expectation) = (self.argument(argument).0, &site.expectation);
                self.descend(&values, Some(value), target.shift(), expectation);
                let target = Target {
                    group: expectation.group.clone(),
                    is_plain: expectation.is_plain,
                    ..target
                };
                self.sites.typed_values.insert(value, target);
            }
        }
    }
}
