//! The program's own functions: how arguments reach parameters, and results reach callers.

use super::calls::{Argument, Call};
use super::members::{Key, Load};
use super::objects::{Exposure, Leak, Length, ObjectId, ObjectKind};
use super::solver::{Via, Watch};
use super::types::annotation_of;
use super::{At, Flow, Kind, Value, Var};
use crate::ir::{AccessForm, Expr, ExprId, Function, Parameter, ParameterKind};

impl<'a> Flow<'a> {
    pub(super) fn function(&mut self, at: At, function: &'a Function) {
        self.add(self.var(at), Kind::Function(at));
        self.calls.functions.push((at, function));
        let (returned, result) = (self.helper(at, "returned"), self.helper(at, "result"));
        for &value in &function.results {
            if self.parameter_behind(at, function, value).is_none() {
                self.flow(self.var(at.with(value)), returned);
            }
        }
        if function.is_generator {
            let list = self.allocate(at, ObjectKind::List);
            self.put(list, Key::Any, returned);
            self.add(result, Kind::Object(list));
        } else if function.annotation.is_some() {
            self.types.annotated.push(at);
        } else {
            self.watch(
                returned,
                Watch::Flow(result, if function.is_async { Via::Promised } else { Via::Same }),
            );
        }
        for parameter in &function.parameters {
            let slot = at.with(parameter.slot);
            let kind = match parameter.kind {
                ParameterKind::Rest => ObjectKind::List,
                ParameterKind::Keywords => ObjectKind::Record,
                ParameterKind::Required | ParameterKind::Optional => continue,
            };
            let object = self.allocate(slot, kind);
            self.heap[object].without =
                function.parameters.iter().map(|named| named.name.as_str()).collect();
            self.heap[object].shrinks = true;
            self.heap[object].length = Length::Sum { own: 0, sources: Vec::new(), exact: false };
            self.add(self.var(slot), Kind::Object(object));
        }
    }

    pub(super) fn call_function(&mut self, at: At, call: &Call) {
        let Expr::Function(function) = self.program.expr(at) else { return };
        self.calls.called.insert(at);
        let (given, trailing) = self.split_trailing_block(call);
        // A block that is declared with no receiver sets the properties of the block around it.
        let last =
            function.parts.iter().rev().find_map(|&part| match self.program.expr(at.with(part)) {
                Expr::Bind { annotation, .. } => *annotation,
                _ => None,
            });
        if let (Some(block), Some(Expr::Opaque(_))) =
            (trailing, last.map(|ty| self.program.expr(at.with(ty))))
            && self.program.module(call.at).is_setter_call(call.at.id)
        {
            self.flow(block.var, call.result);
        }
        let mut by_position = true;
        for (index, parameter) in function.parameters.iter().enumerate() {
            let slot = at.with(parameter.slot);
            let trailing = trailing.filter(|_| index + 1 == function.parameters.len());
            match (parameter.kind, trailing.or(given.get(index).filter(|_| by_position))) {
                (ParameterKind::Rest, _) => {
                    by_position = false;
                    let list = self.allocate(slot, ObjectKind::List);
                    self.note_rest_length(list, &given[index.min(given.len())..]);
                    for (place, argument) in given.iter().skip(index).enumerate() {
                        self.put(list, Key::of_item(place), argument.var);
                    }
                }
                (ParameterKind::Keywords, _) => {
                    let record = self.allocate(slot, ObjectKind::Record);
                    self.merge_keywords(call, record);
                }
                (_, argument) => self.fill(self.var(slot), &parameter.name, argument, call),
            }
        }
        let result = self.helper(at, "result");
        self.flow(result, call.result);
        for &value in &function.results {
            if let Some(index) = self.parameter_behind(at, function, value) {
                self.return_own_argument(
                    at.with(value),
                    given.get(index).and_then(|argument| argument.at),
                    call,
                );
            }
        }
    }

    /// A rest parameter is as long as the longest call makes it.
    fn note_rest_length(&mut self, list: ObjectId, items: &[Argument]) {
        match &mut self.heap[list].length {
            Length::Sum { own, .. } if items.iter().all(|item| item.at.is_some()) => {
                *own = items.len().max(*own)
            }
            length => *length = Length::Unbounded,
        }
    }

    /// The parameter that a result is, or is the item of some table for. Such helpers are called
    /// with all sorts of values, and each caller gets only its own back.
    fn parameter_behind(&self, at: At, function: &Function, result: ExprId) -> Option<usize> {
        let module = self.program.module(at);
        let name = match module.expr(result) {
            Expr::Access { key, form: AccessForm::Index, .. } => *key,
            _ => result,
        };
        let Expr::Name { binds, .. } = module.expr(name) else { return None };
        let is_simple = binds.len() == 1 && !function.is_async && !function.is_generator;
        let is_it = |parameter: &Parameter| {
            parameter.kind == ParameterKind::Required && parameter.slot == module.unbound(binds[0])
        };
        is_simple.then(|| function.parameters.iter().position(is_it))?
    }

    fn return_own_argument(&mut self, result: At, argument: Option<At>, call: &Call) {
        let module = self.program.module(result);
        match (module.expr(result.id), argument) {
            (_, None) => self.flow(self.var(result), call.result),
            (Expr::Access { base, lenient, .. }, Some(key)) => {
                self.load_by(
                    self.var(result.with(*base)),
                    key,
                    Load::new(call.result, result, *lenient),
                );
            }
            (_, Some(argument)) => {
                let to = module
                    .facts(result.id)
                    .into_iter()
                    .fold(call.result, |to, fact| self.inlet(to, Via::Narrowed(fact)));
                let annotation = match module.expr(result.id) {
                    Expr::Name { binds, .. } => annotation_of(module.expr(binds[0])),
                    _ => None,
                };
                self.flow_as_declared(self.var(argument), to, annotation.map(|id| result.with(id)));
            }
        }
    }

    /// A block after the parentheses is for the last parameter, whichever others are given.
    fn split_trailing_block<'c>(&self, call: &'c Call) -> (&'c [Argument], Option<&'c Argument>) {
        let ends_call = |at: At| self.program.span(at).end == self.program.span(call.at).end;
        match call.arguments.positional.split_last() {
            Some((last, others))
                if self.program.language.traits().has_builders
                    && last.at.is_some_and(ends_call) =>
            {
                (others, Some(last))
            }
            _ => (&call.arguments.positional, None),
        }
    }

    pub(super) fn fill(
        &mut self,
        slot: Var,
        name: &'a str,
        argument: Option<&Argument>,
        call: &Call,
    ) {
        argument.into_iter().for_each(|argument| self.flow(argument.var, slot));
        let by_keyword = call.arguments.keywords.iter().filter(|_| argument.is_none());
        let by_keyword: Vec<_> =
            by_keyword.flat_map(|&keywords| self.keyword_argument(keywords, name)).collect();
        self.calls
            .passed
            .entry(slot)
            .or_default()
            .extend(argument.map(|given| given.at).into_iter().chain(by_keyword));
        if argument.is_none_or(|argument| argument.at.is_none()) {
            for &keywords in &call.arguments.keywords {
                self.load(self.var(keywords), Key::Named(name), slot, call.at);
            }
        }
        if argument.is_none()
            && self.program.language.traits().has_undefined
            && !call.arguments.is_partial
        {
            self.add(slot, Kind::Undefined);
        }
    }

    /// The value that these keywords give a name: `Some(None)` if a spread may give it.
    pub(super) fn keyword_argument(&self, keywords: At, name: &str) -> Option<Option<At>> {
        let object = &self.heap[self.object_at(keywords, ObjectKind::Record)?];
        let entry = object.entries.iter().find(|entry| entry.name == Some(name));
        entry.map(|entry| Some(entry.value)).or((!object.spreads.is_empty()).then_some(None))
    }

    pub(super) fn merge_keywords(&mut self, call: &Call, record: ObjectId) {
        for &keywords in &call.arguments.keywords {
            self.flow(self.var(keywords), self.heap[record].merged);
        }
    }

    /// Whoever is given a function may call it with anything, and sees what it gives.
    pub(super) fn leak_function(&mut self, at: At, leak: Leak) {
        if leak.exposure == Exposure::Exported && !self.calls.programs.contains(&leak.place) {
            return;
        }
        self.call_with_anything(at);
        let result = self.helper(at, "result");
        self.watch(result, Watch::Leak(leak));
    }

    fn call_with_anything(&mut self, at: At) {
        let Expr::Function(function) = self.program.expr(at) else { return };
        for parameter in &function.parameters {
            let slot = at.with(parameter.slot);
            match parameter.kind {
                ParameterKind::Required | ParameterKind::Optional => {
                    self.add(self.var(slot), Kind::Unknown)
                }
                ParameterKind::Rest => {
                    let list = self.allocate(slot, ObjectKind::List);
                    self.heap[list].length = Length::Unbounded;
                }
                ParameterKind::Keywords => {}
            }
        }
    }

    /// A function that nothing here calls is for callers elsewhere.
    pub(super) fn call_uncalled_functions(&mut self) {
        let uncalled =
            self.calls.functions.iter().filter(|(at, _)| !self.calls.called.contains(at));
        let uncalled: Vec<_> = uncalled.map(|&(at, _)| at).collect();
        self.calls.uncalled = uncalled.clone();
        uncalled.into_iter().for_each(|at| self.call_with_anything(at));
    }

    /// What the functions that nothing here calls give to their callers elsewhere.
    pub fn unclaimed_results(&self) -> impl Iterator<Item = Value> {
        let results = self
            .calls
            .uncalled
            .iter()
            .filter_map(|&function| self.existing_helper(function, "result"));
        results
            .flat_map(|result| self.values_in(result))
            .flat_map(|value| match value.kind {
                Kind::Object(object) => self.elements(object),
                _ => std::slice::from_ref(value),
            })
            .copied()
    }
}
