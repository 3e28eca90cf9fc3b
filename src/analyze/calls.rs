//! Calls: their arguments, and what each kind of callee does with them.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::{ClosureId, FrameId, Spot};
use super::members::{Load, MemberKey};
use super::objects::{INDEXES, ObjectKind};
use super::sdk_calls::SdkCall;
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Exposure, Flow, Kind, Leak, Timing, Type, Value, Var};
use crate::ir::{AccessForm, ClassMember, Expr, Mark};
use crate::lang::Method;

/// How many arguments of a `*args` are followed one by one.
const SPREAD_ARGUMENTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallId(u32);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Arguments {
    pub positional: Vec<Argument>,
    /// Records of keyword arguments.
    pub keywords: Vec<Argument>,
    /// More may be added before the function runs.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Argument {
    /// Its values in this call.
    pub var: Var,
    /// Its expression, unless it is one of a spread or is made by a library.
    pub at: Option<At>,
    frame: FrameId,
}

impl Argument {
    fn unwritten(var: Var) -> Self {
        Self { var, at: None, frame: FrameId::default() }
    }

    pub(super) fn spot(&self) -> Option<Spot> {
        self.at.map(|at| Spot { frame: self.frame, ..at.first() })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Invocation {
    pub at: Spot,
    pub arguments: Rc<Arguments>,
    pub result: Var,
    /// The receivers, where they are not those that the callee was taken from.
    pub receiver: Option<Var>,
    /// The class that it makes an instance of, if that is what it is for.
    pub made: Option<At>,
}

impl Invocation {
    pub fn new(at: Spot, arguments: Rc<Arguments>, result: Var) -> Self {
        Self { at, arguments, result, receiver: None, made: None }
    }
}

#[derive(Default)]
pub(super) struct Calls {
    all: Vec<Invocation>,
    ids: FxHashMap<Invocation, CallId>,
    /// For each `partial`, the function and the arguments given so far.
    pub partials: Vec<(Var, Rc<Arguments>)>,
    pub partial_ids: FxHashMap<(Var, Rc<Arguments>), u32>,
    /// Exports that Pulumi calls if they are functions.
    pub programs: FxHashSet<At>,
    /// For each parameter, its arguments; `None` for one that is not written as an expression.
    pub passed: FxHashMap<Var, Vec<Option<At>>>,
    /// New functions and classes, and those of the functions that had no call when last looked at.
    pub functions: Vec<ClosureId>,
    pub classes: Vec<At>,
    pub waiting_functions: Vec<ClosureId>,
    pub called: FxHashSet<At>,
    pub extended: FxHashSet<At>,
    /// The results of the functions that nothing here calls.
    pub unclaimed: Vec<Var>,
    /// Calls as written, and those of them for which a callee was found.
    written: Vec<CallId>,
    pub resolved: FxHashSet<At>,
    /// Calls of what is known only by the type of a function.
    declared: FxHashMap<At, Value>,
    pub sdk: Vec<SdkCall>,
}

impl<'a> Flow<'a> {
    pub(super) fn call(&self, id: CallId) -> Invocation {
        self.calls.all[id.0 as usize].clone()
    }

    pub(super) fn call_id(&mut self, call: Invocation) -> CallId {
        *self.calls.ids.entry(call).or_insert_with_key(|call| {
            self.calls.all.push(call.clone());
            CallId(self.calls.all.len() as u32 - 1)
        })
    }

    /// The library method that this access may name, if it is called.
    pub fn method_called(&self, access: impl Into<At>) -> Option<Method> {
        let access = access.into();
        let module = self.program.module(access);
        let Expr::Access { key, form: AccessForm::Dot, .. } = module.expr(access.id) else {
            return None;
        };
        let may_set = module.chained_setters.contains_key(&module.call_of(access.id)?);
        self.program.language.method(module.word(*key)?).or(may_set.then_some(Method::Setter))
    }

    pub(super) fn call_expression(&mut self, at: Spot) {
        let Expr::Call { callee, args, keywords } = self.program.expr(at) else { return };
        let keywords = keywords.iter().map(|&id| self.argument(at.with(id))).collect();
        let mut arguments = Arguments { keywords, ..Arguments::default() };
        for argument in args.iter().map(|&id| at.with(id)) {
            let Expr::Spread(list) = self.program.expr(argument) else {
                arguments.positional.push(self.argument(argument));
                continue;
            };
            self.spread_arguments(self.var(at.with(*list)), argument, &mut arguments);
        }
        let callee = at.with(*callee);
        // `super(...)` and `super.method(...)` go on with the same receiver.
        let start = match self.program.expr(callee) {
            Expr::Access { base, .. } => self.program.expr(at.with(*base)),
            start => start,
        };
        let receiver = match start {
            Expr::Super(class) => Some(self.receivers_around(at, *class)),
            _ => None,
        };
        let (arguments, result) = (arguments.into(), self.var(at));
        let call = self.call_id(Invocation { receiver, ..Invocation::new(at, arguments, result) });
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

    fn argument(&self, spot: Spot) -> Argument {
        Argument { var: self.var(spot), at: Some(spot.at()), frame: spot.frame }
    }

    pub(super) fn spread_arguments(&mut self, list: Var, at: Spot, arguments: &mut Arguments) {
        for (position, index) in (0..).zip(&INDEXES[..SPREAD_ARGUMENTS]) {
            let var = self.helper(at, Role::Spread(position));
            self.load(list, MemberKey::Named(index), var, at);
            arguments.positional.push(Argument::unwritten(var));
        }
    }

    pub(super) fn call_value(&mut self, callee: Value, id: CallId) {
        let call = self.call(id);
        if !callee.is_absent() && !matches!(callee.kind, Kind::Declared | Kind::Instance(_)) {
            self.calls.resolved.insert(call.at.at());
        }
        let is_setter = self.program.module(call.at).is_setter_call(call.at.id);
        let is_ours = matches!(
            callee.kind,
            Kind::Function(_) | Kind::Partial(_) | Kind::Instance(_) | Kind::Class(_)
        );
        match callee.kind {
            _ if !is_ours && self.is_decoration(&call) => self.leave_undecorated(&call),
            Kind::Function(closure) => self.call_function(closure, &call),
            // Running a builder block gives what it sets.
            Kind::Object(_) if is_setter => self.add(call.result, callee),
            _ if is_setter => {}
            Kind::Class(at) => {
                self.add(call.result, Kind::Instance(at));
                self.construct(at, &call);
            }
            Kind::Partial(_) if self.is_tangled() => {
                self.call_unknown(&call, Exposure::Escaped, Kind::Unknown)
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
                    let id = self.call_id(Invocation { arguments: arguments.into(), ..call });
                    self.watch(function, Watch::Call(id));
                }
            }
            Kind::Instance(_) => {
                let method = self.helper(call.at, Role::Callee);
                self.load_from(
                    callee,
                    Load {
                        key: MemberKey::Named(ClassMember::CALL),
                        ..Load::new(method, call.at, false)
                    },
                );
                self.watch(method, Watch::Call(id));
            }
            Kind::Resolver(promise) => {
                let to = self.filter_into(promise, Via::Promised);
                call.arguments.positional.iter().for_each(|value| self.flow(value.var, to));
            }
            Kind::Named(path) => self.call_named(path, id),
            // A method of another provider's resource, or of plain data, keeps nothing.
            Kind::Data | Kind::Foreign => self.call_unknown(&call, Exposure::Observed, callee.kind),
            Kind::Unknown if callee.timing == Timing::Output => {
                self.call_unknown(&call, Exposure::Observed, Kind::Unknown)
            }
            Kind::Unknown => {
                self.leak_untyped_arguments(callee, &call);
                self.add(call.result, Kind::Unknown);
            }
            Kind::Declared if callee.ty.is_some_and(|ty| self.parameters_of(ty).is_some()) => {
                self.calls.declared.insert(call.at.at(), callee);
            }
            _ => {}
        }
    }

    /// A callback that is declared to take one of the SDK's records changes with that record.
    fn leak_untyped_arguments(&mut self, callee: Value, call: &Invocation) {
        let types = callee.ty.and_then(|ty| self.parameters_of(ty)).unwrap_or_default().to_vec();
        let leak = Watch::Leak(Leak::new(call.at, Exposure::Escaped));
        let Arguments { positional, keywords, .. } = &*call.arguments;
        for (index, argument) in positional.iter().chain(keywords).enumerate() {
            if !types
                .get(index)
                .is_some_and(|&ty| self.record_of(ty).is_some() || *self.ty(ty) == Type::Sealed)
            {
                self.watch(argument.var, leak);
            }
        }
    }

    fn is_decoration(&self, call: &Invocation) -> bool {
        self.program.module(call.at).mark(call.at.id) == Some(&Mark::Decoration)
    }

    /// A decorator that we cannot see is taken to leave the arguments and the result alone.
    fn leave_undecorated(&mut self, call: &Invocation) {
        for function in &call.arguments.positional {
            self.flow(function.var, call.result);
        }
    }

    pub(super) fn call_unknown(&mut self, call: &Invocation, exposure: Exposure, result: Kind) {
        self.leak_arguments(call, exposure);
        self.add(call.result, result);
    }

    pub(super) fn leak_arguments(&mut self, call: &Invocation, exposure: Exposure) {
        let leak = Watch::Leak(Leak::new(call.at, exposure));
        call.arguments.positional.iter().for_each(|argument| self.watch(argument.var, leak));
        call.arguments.keywords.iter().for_each(|keywords| self.watch(keywords.var, leak));
    }

    pub(super) fn give_up_on_unresolved_calls(&mut self) -> bool {
        let written = std::mem::take(&mut self.calls.written);
        for &id in &written {
            let call = self.call(id);
            let Expr::Call { callee, .. } = self.program.expr(call.at) else { continue };
            if self.calls.resolved.contains(&call.at.at()) {
                continue;
            }
            if self.is_decoration(&call) {
                self.leave_undecorated(&call);
                continue;
            }
            if let Some(&callee) = self.calls.declared.get(&call.at.at()) {
                self.leak_untyped_arguments(callee, &call);
                self.add(call.result, Kind::Unknown);
                continue;
            }
            let mut exposure = Exposure::Escaped;
            if let Expr::Access { base, .. } = self.program.expr(call.at.with(*callee)) {
                let receiver = call.at.with(*base);
                // `lost.apply(() => a)` is an Output of `a`, whatever was lost.
                if self.values_in(self.var(receiver)).is_empty()
                    && self.method_called(call.at.with(*callee)) == Some(Method::Apply)
                    && let [callback] = &call.arguments.positional[..]
                    && matches!(
                        self.values_in(callback.var),
                        [Value { kind: Kind::Function(_), .. }]
                    )
                {
                    let lost = Value::from(Kind::Unknown).at(Timing::Output);
                    self.call_method(lost, id, Method::Apply, true);
                    continue;
                }
                // Where a record's methods are its entries, one that it lacks does nothing to it.
                let has_library_methods = |object| {
                    self.heap[object].kind != ObjectKind::Record
                        || !self.program.language.traits().has_undefined
                };
                let is_container = |value: &Value| match value.kind {
                    _ if value.timing == Timing::Promise => true,
                    Kind::Object(object) => has_library_methods(object),
                    kind => matches!(kind, Kind::Function(_)),
                };
                match self.values_in(self.var(receiver)).iter().any(is_container) {
                    true => self.leak(receiver, call.at, Exposure::Escaped),
                    false if self.values_in(self.var(receiver)).is_empty() => {
                        exposure = Exposure::Observed
                    }
                    false => {}
                }
            }
            self.call_unknown(&call, exposure, Kind::Unknown);
        }
        !written.is_empty()
    }

    /// Calls a callback with values that a library passes.
    pub(super) fn call_back(&mut self, callback: Var, at: Spot, values: &[Var], result: Var) {
        let positional = values.iter().map(|&var| Argument::unwritten(var)).collect();
        let arguments = Arguments { positional, ..Arguments::default() }.into();
        let id = self.call_id(Invocation::new(at, arguments, result));
        self.watch(callback, Watch::Call(id));
    }

    pub(super) fn load_method(&mut self, receiver: Value, call: &Invocation) {
        if let Expr::Call { callee, .. } = self.program.expr(call.at)
            && let Expr::Access { key, .. } = self.program.expr(call.at.with(*callee))
            && let Some(name) = self.program.word(call.at.with(*key))
        {
            let callee = call.at.with(*callee);
            self.load_from(
                receiver,
                Load { key: MemberKey::Named(name), ..Load::new(self.var(callee), callee, false) },
            );
        }
    }
}
