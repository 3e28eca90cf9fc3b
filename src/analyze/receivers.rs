//! What `this` is. A method that is taken from an instance has that instance, so a base class
//! does not mix its subclasses. Only a method whose receiver we cannot see has all of them.

use super::calls::Invocation;
use super::frames::{Closure, ClosureId, Spot};
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Flow, Kind, Value, Var};
use crate::ir::{Expr, ExprId, Module};

/// Among receivers: any instance of the method's class.
const ANY_RECEIVER: Kind = Kind::Unknown;

impl Flow<'_> {
    /// Connects a `This` or an `OwnClass`.
    pub(super) fn connect_receiver(&mut self, at: Spot, class: ExprId, via: Via) {
        let receivers = self.receivers_around(at, class);
        self.watch(receivers, Watch::Flow(self.var(at), via));
    }

    /// The receivers of the method of `class` that an expression is in.
    pub(super) fn receivers_around(&mut self, at: Spot, class: ExprId) -> Var {
        let module = self.program.module(at);
        let inside = module.ancestors(at.id).take_while(|&outer| outer != class);
        match inside.filter(|&outer| matches!(module.expr(outer), Expr::Function(_))).last() {
            Some(method) => self.helper(self.frames.running(at, method), Role::Receiver),
            None => {
                let any = self.helper(at.at().with(class).first(), Role::Receiver);
                self.add(any, ANY_RECEIVER);
                any
            }
        }
    }

    pub(super) fn pass_receiver(&mut self, closure: ClosureId, method: Spot, given: Option<Var>) {
        if !is_method(self.program.module(method), method.id) {
            return;
        }
        let receivers = self.helper(method, Role::Receiver);
        match given {
            Some(given) => self.flow(given, receivers),
            None => {
                self.add(receivers, self.frames.closure(closure).receiver.unwrap_or(ANY_RECEIVER))
            }
        }
    }

    pub(super) fn give_instance(&mut self, receiver: Value, class: At, to: Var) {
        let class = match receiver.kind {
            Kind::Instance(_) => return self.add(to, receiver),
            // `Base.method(self)`.
            Kind::Class(class) => class,
            _ => class,
        };
        let instances = self.helper(class.first(), Role::Instances);
        self.flow(instances, to);
    }

    pub(super) fn give_class(&mut self, receiver: Value, class: At, to: Var) {
        match receiver.kind {
            Kind::Instance(own) | Kind::Class(own) => self.add(to, Kind::Class(own)),
            _ => {
                self.add(to, Kind::Class(class));
                let instances = self.helper(class.first(), Role::Instances);
                self.watch(instances, Watch::Flow(to, Via::AsClass(class)));
            }
        }
    }

    /// A method remembers what it is taken from, and a getter runs.
    pub(super) fn take_member(&mut self, member: Value, receiver: Kind, to: Var) {
        let Kind::Function(id) = member.kind else { return self.add(to, member) };
        let closure = self.frames.closure(id);
        let (function, module) = (closure.function, self.program.module(closure.function));
        if closure.receiver.is_some() || !is_method(module, function.id) {
            return self.add(to, member);
        }
        let bound = self.frames.closure_id(Closure { receiver: Some(receiver), ..closure });
        match module.parent(function.id).filter(|&call| is_getter(module, call)) {
            Some(call) => {
                let call = Invocation::new(function.with(call), Default::default(), to);
                self.call_function(bound, &call);
            }
            None => self.add(to, Value { kind: Kind::Function(bound), ..member }),
        }
    }

    /// Callers elsewhere may make any class that nothing here extends, and call any method that
    /// nothing here does. The methods that those call are then no longer uncalled.
    pub(super) fn give_receivers_to_uncalled_methods(&mut self) -> bool {
        let has_classes = !self.calls.classes.is_empty();
        for class in std::mem::take(&mut self.calls.classes) {
            self.leave_fields_unset(class);
            if !self.calls.extended.contains(&class) {
                self.instantiate(class);
            }
        }
        let functions = std::mem::take(&mut self.calls.functions);
        for &closure in &functions {
            let function = self.frames.closure(closure).function;
            if !self.calls.called.contains(&function.at()) {
                self.pass_receiver(closure, function, None);
                self.calls.waiting_functions.push(closure);
            }
        }
        has_classes || !functions.is_empty()
    }
}

/// Whether a function is in a class, and in no other function there.
fn is_method(module: &Module, function: ExprId) -> bool {
    let mut around = module.ancestors(function).map(|outer| module.expr(outer));
    let owner = around.find(|outer| matches!(outer, Expr::Class(_) | Expr::Function(_)));
    matches!(owner, Some(Expr::Class(_)))
}

/// Whether a call is a class's getter, which is lowered as the call of its function.
pub(super) fn is_getter(module: &Module, call: ExprId) -> bool {
    let Expr::Call { callee, args, .. } = module.expr(call) else { return false };
    if !args.is_empty() || !matches!(module.expr(*callee), Expr::Function(_)) {
        return false;
    }
    let is_bind = |outer: &Expr| matches!(outer, Expr::Bind { name, .. } if !name.is_empty());
    match module.ancestors(call).map(|outer| module.expr(outer)).find(|outer| !is_bind(outer)) {
        // Where a class's methods see its members as variables, those must have the values.
        Some(Expr::Class(class)) => !class.has_bare_members,
        _ => false,
    }
}
