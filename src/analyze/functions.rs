//! The program's own functions: how arguments reach parameters, and results reach callers.

use super::calls::{Argument, Invocation};
use super::frames::{Closure, ClosureId, Spot};
use super::members::MemberKey;
use super::objects::{Length, ObjectId, ObjectKind};
use super::receivers::is_getter;
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Flow, Kind, Value, Var};
use crate::ir::{Expr, Function, ParameterKind};

impl<'a> Flow<'a> {
    pub(super) fn function(&mut self, function: Spot) {
        let closure = self.frames.closure_id(Closure { function, receiver: None });
        self.add(self.var(function), Kind::Function(closure));
        self.calls.functions.push(closure);
        self.connect_body(function);
    }

    fn function_at(&self, at: impl Into<At>) -> &'a Function {
        match self.program.expr(at) {
            Expr::Function(function) => function,
            _ => unreachable!("a closure is made of a function"),
        }
    }

    /// Connects a function's results and rest parameters in one frame.
    pub(super) fn connect_body(&mut self, at: Spot) {
        let function = self.function_at(at);
        let (returned, result) = (self.helper(at, Role::Returned), self.helper(at, Role::Result));
        for &value in &function.results {
            self.flow(self.var(at.with(value)), returned);
        }
        if function.is_generator {
            let list = self.allocate(at, ObjectKind::List);
            self.put(list, MemberKey::Any, returned);
            self.add(result, Kind::Object(list));
        } else if function.annotation.is_some() {
            self.types.annotated.push(at);
        } else {
            let via = if function.is_async { Via::Promised } else { Via::Same };
            self.watch(returned, Watch::Flow(result, via));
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

    pub(super) fn call_function(&mut self, closure: ClosureId, call: &Invocation) {
        // All instances of a class share their fields, so their constructor need run only once.
        let made = call.made.map(At::first).filter(|_| !self.program.is_test(call.at));
        let at = self.enter(closure, made.unwrap_or(call.at), call.receiver.is_some());
        let function = self.function_at(at);
        if self.counts_as_caller(call.at.at(), at.at()) {
            self.calls.called.insert(at.at());
        }
        self.pass_receiver(closure, at, call.receiver);
        let (given, trailing) = self.split_trailing_block(call);
        // A block that is declared with no receiver sets the properties of the block around it.
        if let Some(block) = trailing
            && self.program.module(call.at).is_setter_call(call.at.id)
            && let Some(Expr::Opaque(_)) = self.last_annotation(at.at(), function)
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
                        self.put(list, MemberKey::of_item(place), argument.var);
                    }
                }
                (ParameterKind::Keywords, _) => {
                    let record = self.allocate(slot, ObjectKind::Record);
                    self.merge_keywords(call, record);
                }
                (_, argument) => self.fill(self.var(slot), &parameter.name, argument, call),
            }
        }
        let result = self.helper(at, Role::Result);
        self.flow(result, call.result);
    }

    /// Neither a function's own calls nor a test's say who its real callers are.
    fn counts_as_caller(&self, call: At, function: At) -> bool {
        (self.program.is_test(function) || !self.program.is_test(call))
            && !self.is_inside(call, function)
    }

    fn last_annotation(&self, at: At, function: &Function) -> Option<&'a Expr> {
        function.parts.iter().rev().find_map(|&part| match self.program.expr(at.with(part)) {
            Expr::Bind { annotation: Some(ty), .. } => Some(self.program.expr(at.with(*ty))),
            _ => None,
        })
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

    /// A block after the parentheses is for the last parameter, whichever others are given.
    pub(super) fn split_trailing_block<'c>(
        &self,
        call: &'c Invocation,
    ) -> (&'c [Argument], Option<&'c Argument>) {
        let is_trailing = |at: At| self.program.module(at).is_trailing_block(at.id);
        match call.arguments.positional.split_last() {
            Some((last, others)) if last.at.is_some_and(is_trailing) => (others, Some(last)),
            _ => (&call.arguments.positional, None),
        }
    }

    pub(super) fn fill(
        &mut self,
        slot: Var,
        name: &'a str,
        argument: Option<&Argument>,
        call: &Invocation,
    ) {
        let mut passed = Vec::new();
        match argument {
            Some(argument) => {
                self.flow(argument.var, slot);
                passed.push(argument.at);
            }
            None => {
                let keywords = call.arguments.keywords.iter();
                let found = keywords.filter_map(|keywords| self.keyword_argument(keywords, name));
                passed.extend(found.map(|value| value.map(Spot::at)));
            }
        }
        self.calls.passed.entry(slot).or_default().extend(passed);
        if argument.is_none_or(|argument| argument.at.is_none()) {
            for keywords in &call.arguments.keywords {
                self.load(keywords.var, MemberKey::Named(name), slot, call.at);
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
    pub(super) fn keyword_argument(&self, keywords: &Argument, name: &str) -> Option<Option<Spot>> {
        let keywords = keywords.spot()?;
        let object = &self.heap[self.object_at(keywords, ObjectKind::Record)?];
        match object.entries.iter().find(|entry| entry.name == Some(name)) {
            Some(entry) => Some(Some(keywords.with(entry.value.id))),
            None if object.spreads.is_empty() => None,
            None => Some(None),
        }
    }

    pub(super) fn merge_keywords(&mut self, call: &Invocation, record: ObjectId) {
        for keywords in &call.arguments.keywords {
            self.flow(keywords.var, self.heap[record].merged);
        }
    }

    /// Calls a function with anything. Gives the variable of its result.
    pub(super) fn call_from_outside(&mut self, closure: ClosureId) -> Var {
        let at = self.enter(closure, self.frames.closure(closure).function, false);
        self.pass_receiver(closure, at, None);
        for parameter in &self.function_at(at).parameters {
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
        self.helper(at, Role::Result)
    }

    /// A function that nothing here calls is for callers elsewhere.
    pub(super) fn call_uncalled_functions(&mut self) -> bool {
        let functions = std::mem::take(&mut self.calls.waiting_functions);
        for &closure in &functions {
            let function = self.frames.closure(closure).function;
            if self.calls.called.contains(&function.at()) {
                continue;
            }
            let result = self.call_from_outside(closure);
            let module = self.program.module(function);
            if !module.parent(function.id).is_some_and(|call| is_getter(module, call)) {
                self.calls.unclaimed.push(result);
            }
        }
        !functions.is_empty()
    }

    /// What the functions that nothing here calls give to their callers elsewhere.
    pub fn unclaimed_results(&self) -> impl Iterator<Item = Value> {
        let results = self.calls.unclaimed.iter().flat_map(|&result| self.cells.values(result));
        results
            .flat_map(|value| match value.kind {
                Kind::Object(object) => self.elements(object),
                _ => std::slice::from_ref(value),
            })
            .copied()
    }
}
