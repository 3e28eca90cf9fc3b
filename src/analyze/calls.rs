//! Calls of the program's own functions and classes, and of the SDK.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::members::{Key, Load};
use super::names::PathId;
use super::objects::{Exposure, INDEXES, Leak, ObjectKind};
use super::solver::{Via, Watch};
use super::types::annotation_of;
use super::{At, Flow, Kind, Timing, Type, Value, Var};
use crate::api::Side;
use crate::ir::{AccessForm, Class, Expr, ExprId, Function, Member, Parameter, ParameterKind};
use crate::lang::Method;
use crate::plan::{Shift, Symbol, SymbolKind};

/// How many arguments of a `*args` are followed one by one.
const SPREAD_ARGUMENTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallId(u32);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Arguments {
    pub positional: Vec<Argument>,
    /// Records of keyword arguments.
    pub keywords: Vec<At>,
    /// More may be added before the function runs.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Argument {
    pub var: Var,
    /// Its expression, unless it is one of a spread or is made by a library.
    pub at: Option<At>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub at: At,
    pub arguments: Rc<Arguments>,
    pub result: Var,
}

#[derive(Debug, Clone)]
pub struct SdkCall {
    pub at: At,
    pub symbol: Arc<Symbol>,
    pub kind: SdkCallKind,
    pub arguments: Rc<Arguments>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SdkCallKind {
    /// The symbol itself is called.
    Direct,
    /// A resource's `get`.
    Get,
}

#[derive(Default)]
pub(super) struct Calls<'a> {
    all: Vec<Call>,
    ids: FxHashMap<Call, CallId>,
    /// For each `partial`, the function and the arguments given so far.
    pub partials: Vec<(Var, Rc<Arguments>)>,
    /// Exports that Pulumi calls if they are functions.
    pub programs: Vec<At>,
    /// For each parameter, its arguments; `None` for one that is not written as an expression.
    pub passed: FxHashMap<Var, Vec<Option<At>>>,
    functions: Vec<(At, &'a Function)>,
    called: FxHashSet<At>,
    uncalled: Vec<At>,
    /// Calls as written, and those of them for which a callee was found.
    written: Vec<CallId>,
    pub resolved: FxHashSet<At>,
    sdk: Vec<SdkCall>,
}

impl<'a> Flow<'a> {
    pub fn sdk_calls(&self) -> &[SdkCall] {
        &self.calls.sdk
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

    pub(super) fn call(&self, id: CallId) -> Call {
        self.calls.all[id.0 as usize].clone()
    }

    pub(super) fn call_id(&mut self, call: Call) -> CallId {
        *self.calls.ids.entry(call).or_insert_with_key(|call| {
            self.calls.all.push(call.clone());
            CallId(self.calls.all.len() as u32 - 1)
        })
    }

    /// The library method that this access may name, if it is called.
    pub fn method_called(&self, access: At) -> Option<Method> {
        let module = self.program.module(access);
        let Expr::Access { key, form: AccessForm::Dot, .. } = module.expr(access.id) else {
            return None;
        };
        module.call_of(access.id).and_then(|_| self.program.language.method(module.word(*key)?))
    }

    pub(super) fn call_expression(&mut self, at: At) {
        let Expr::Call { callee, args, keywords } = self.program.expr(at) else { return };
        let keywords = keywords.iter().map(|&id| at.with(id)).collect();
        let mut arguments = Arguments { keywords, ..Arguments::default() };
        for argument in args.iter().map(|&id| at.with(id)) {
            let Expr::Spread(list) = self.program.expr(argument) else {
                arguments.positional.push(Argument { var: self.var(argument), at: Some(argument) });
                continue;
            };
            self.spread_arguments(self.var(at.with(*list)), argument, &mut arguments);
        }
        let call = self.call_id(Call { at, arguments: arguments.into(), result: self.var(at) });
        let callee = at.with(*callee);
        if !self.program.module(at).is_setter_call(at.id) {
            self.calls.written.push(call);
        }
        self.watch(self.var(callee), Watch::Call(call));
        if let (Some(method), Expr::Access { base, .. }) =
            (self.method_called(callee), self.program.expr(callee))
        {
            self.watch(self.var(at.with(*base)), Watch::Method { call, method, direct: false });
        }
    }

    pub(super) fn spread_arguments(&mut self, list: Var, at: At, arguments: &mut Arguments) {
        for index in &INDEXES[..SPREAD_ARGUMENTS] {
            let var = self.helper(at, index);
            self.load(list, Key::Named(index), var, at);
            arguments.positional.push(Argument { var, at: None });
        }
    }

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
            self.add(self.var(slot), Kind::Object(object));
        }
    }

    pub(super) fn call_value(&mut self, callee: Value, id: CallId) {
        let call = self.call(id);
        if !callee.is_absent() && !matches!(callee.kind, Kind::Declared | Kind::Instance(_)) {
            self.calls.resolved.insert(call.at);
        }
        let is_setter = self.program.module(call.at).is_setter_call(call.at.id);
        match callee.kind {
            Kind::Function(at) => self.call_function(at, &call),
            // Running a builder block gives what it sets.
            Kind::Object(_) if is_setter => self.add(call.result, callee),
            _ if is_setter => {}
            Kind::Class(at) => {
                self.add(call.result, Kind::Instance(at));
                self.construct(at, &call);
            }
            Kind::Partial(index) => {
                let (function, given) = self.calls.partials[index as usize].clone();
                // A partial that is given to itself would gather arguments without end.
                if call.arguments.positional.len() + call.arguments.keywords.len() < 64 {
                    let arguments = Arguments {
                        positional: [&given.positional[..], &call.arguments.positional].concat(),
                        keywords: [&given.keywords[..], &call.arguments.keywords].concat(),
                        is_partial: call.arguments.is_partial,
                    };
                    let id = self.call_id(Call { arguments: arguments.into(), ..call });
                    self.watch(function, Watch::Call(id));
                }
            }
            Kind::Instance(_) => {
                let method = self.helper(call.at, "callable");
                self.load_from(
                    callee,
                    Load { key: Key::Named(Member::CALL), ..Load::new(method, call.at, false) },
                );
                self.watch(method, Watch::Call(id));
            }
            Kind::Resolver(promise) => {
                let to = self.inlet(self.var(promise), Via::Promised);
                call.arguments.positional.iter().for_each(|value| self.flow(value.var, to));
            }
            Kind::Named(path) => self.call_named(path, id),
            // A method of another provider's resource, or of plain data, keeps nothing.
            Kind::Data | Kind::Foreign => self.call_unknown(&call, Exposure::Observed, callee.kind),
            Kind::Unknown if callee.timing == Timing::Output => {
                self.call_unknown(&call, Exposure::Observed, Kind::Unknown)
            }
            Kind::Unknown => self.call_unknown(&call, Exposure::Escaped, Kind::Unknown),
            _ => {}
        }
    }

    fn call_function(&mut self, at: At, call: &Call) {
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
                    for (place, argument) in given.iter().skip(index).enumerate() {
                        self.put(
                            list,
                            INDEXES.get(place).map_or(Key::Any, |&name| Key::Named(name)),
                            argument.var,
                        );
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

    fn fill(&mut self, slot: Var, name: &'a str, argument: Option<&Argument>, call: &Call) {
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

    pub(super) fn merge_keywords(&mut self, call: &Call, record: super::ObjectId) {
        for &keywords in &call.arguments.keywords {
            self.flow(self.var(keywords), self.heap[record].merged);
        }
    }

    /// A class without a constructor passes its arguments to its bases and its declared fields.
    fn construct(&mut self, at: At, call: &Call) {
        let Expr::Class(class) = self.program.expr(at) else { return };
        let discarded = Call { result: self.helper(at, "discarded"), ..call.clone() };
        if let Some(constructor) = class.constructor {
            return self.call_function(at.with(constructor), &discarded);
        }
        let Class { members, .. } = &**class;
        let object = self.allocate(at, ObjectKind::Instance);
        let fields = members.iter().filter(|member| member.annotation.is_some());
        let has_fields =
            self.program.language.traits().keyword_arguments && fields.clone().next().is_some();
        for (index, member) in fields.enumerate().filter(|_| has_fields) {
            let field = self.field(object, &member.name);
            self.fill(field, &member.name, call.arguments.positional.get(index), call);
        }
        let bases = self.helper(at, "bases");
        let own_bases = self.helper(at, if has_fields { "own bases" } else { "bases" });
        // The library base of a class of fields, such as NamedTuple, only fills those fields.
        for index in 0..self.values_in(bases).len() {
            let base = self.values_in(bases)[index];
            if matches!(base.kind, Kind::Class(_)) {
                self.add(own_bases, base);
            }
        }
        let id = self.call_id(discarded);
        self.watch(own_bases, Watch::Call(id));
    }

    fn call_named(&mut self, path: PathId, id: CallId) {
        let call = self.call(id);
        let named = self.path(path);
        let (package, last) = (named.segments[0], named.segments[named.segments.len() - 1]);
        if let Some(intrinsic) = named.intrinsic {
            return self.call_intrinsic(path, intrinsic, id);
        }
        let owner = named.parent.filter(|&parent| last == "get" && self.symbol(parent).is_some());
        let kind = if owner.is_some() { SdkCallKind::Get } else { SdkCallKind::Direct };
        if let Some(symbol) = self.symbol(owner.unwrap_or(path)).cloned() {
            self.sdk_result(owner.unwrap_or(path), &symbol, &call);
            self.calls.sdk.push(SdkCall { at: call.at, symbol, kind, arguments: call.arguments });
        } else if package == self.program.package
            || (package.contains("pulumi") && !package.ends_with("policy"))
        {
            let is_built =
                self.program.language.traits().has_builders && call.arguments.positional.len() == 2;
            let is_resource = is_built || last == "get" || last.starts_with(char::is_uppercase);
            self.call_unknown(
                &call,
                Exposure::Observed,
                if is_resource { Kind::Foreign } else { Kind::Unknown },
            );
        } else {
            self.call_unknown(&call, Exposure::Escaped, Kind::Unknown);
        }
    }

    fn sdk_result(&mut self, path: PathId, symbol: &Symbol, call: &Call) {
        let value = match symbol.kind {
            SymbolKind::Type(record) => {
                let object = self.allocate(call.at, ObjectKind::Record);
                self.merge_keywords(call, object);
                let ty = self.intern(Type::Sdk(Shift::Record(record), Side::Input));
                self.types.demands.push((call.at, object, ty));
                return self.add(call.result, Value::from(Kind::Object(object)).typed(ty));
            }
            SymbolKind::Function { result, lifted, .. } => {
                let timing = match self.program.language.traits().promises_results {
                    _ if lifted => Timing::Output,
                    true => Timing::Promise,
                    false => Timing::Now,
                };
                let ty = self.intern(Type::Sdk(Shift::Record(result), Side::Output));
                Value::from(Kind::Sdk).at(timing).typed(ty)
            }
            _ => self.sdk_instance(path).unwrap_or(Kind::Unknown.into()),
        };
        self.leak_arguments(call, Exposure::Observed);
        self.add(call.result, value);
    }

    pub(super) fn call_unknown(&mut self, call: &Call, exposure: Exposure, result: Kind) {
        self.leak_arguments(call, exposure);
        self.add(call.result, result);
    }

    pub(super) fn leak_arguments(&mut self, call: &Call, exposure: Exposure) {
        let leak = Watch::Leak(Leak { place: call.at, exposure, holder: None });
        call.arguments.positional.iter().for_each(|argument| self.watch(argument.var, leak));
        call.arguments.keywords.iter().for_each(|&keywords| self.watch(self.var(keywords), leak));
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
        let named = |kind| matches!(kind, ParameterKind::Required | ParameterKind::Optional);
        for parameter in function.parameters.iter().filter(|parameter| named(parameter.kind)) {
            self.add(self.var(at.with(parameter.slot)), Kind::Unknown);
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

    pub(super) fn give_up_on_unresolved_calls(&mut self) {
        for id in self.calls.written.clone() {
            let call = self.call(id);
            let Expr::Call { callee, .. } = self.program.expr(call.at) else { continue };
            if self.calls.resolved.contains(&call.at) {
                continue;
            }
            let mut exposure = Exposure::Escaped;
            if let Expr::Access { base, .. } = self.program.expr(call.at.with(*callee)) {
                let receiver = call.at.with(*base);
                let is_container = |value: &Value| {
                    matches!(value.kind, Kind::Object(_) | Kind::Function(_))
                        || value.timing == Timing::Promise
                };
                match self.values(receiver).iter().any(is_container) {
                    true => self.leak(receiver, call.at, Exposure::Escaped),
                    false if self.values(receiver).is_empty() => exposure = Exposure::Observed,
                    false => {}
                }
            }
            self.call_unknown(&call, exposure, Kind::Unknown);
        }
    }

    /// Calls a callback with values that a library passes.
    pub(super) fn call_back(&mut self, callback: Var, at: At, values: &[Var], result: Var) {
        let positional = values.iter().map(|&var| Argument { var, at: None }).collect();
        let arguments = Arguments { positional, ..Arguments::default() }.into();
        let id = self.call_id(Call { at, arguments, result });
        self.watch(callback, Watch::Call(id));
    }

    pub(super) fn load_method(&mut self, receiver: Value, call: &Call) {
        if let Expr::Call { callee, .. } = self.program.expr(call.at)
            && let Expr::Access { key, .. } = self.program.expr(call.at.with(*callee))
            && let Some(name) = self.program.word(call.at.with(*key))
        {
            let callee = call.at.with(*callee);
            self.load_from(
                receiver,
                Load { key: Key::Named(name), ..Load::new(self.var(callee), callee, false) },
            );
        }
    }
}
