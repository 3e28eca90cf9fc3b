//! Frames keep the calls of one function apart.
//!
//! Every expression has a variable in the first frame, and a function's first call uses those.
//! Each further call gets a frame with new variables for the expressions of the function, so in
//! `new A(tag(a)); new B(tag(b))`, `B` never sees `a`. Each written call pays for a fixed number
//! of such variables, which keeps the cost linear. Calls past that share the first call's.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hooks::may_be_handed;
use super::receivers::is_getter;
use super::{At, Flow, Kind, Var};
use crate::ir::{Expr, ExprId, Function, Module};

/// How many expressions may be copied for one written call, with the calls inside those copies.
const EXPRESSIONS_PER_CALL: usize = 800;
/// How many may be copied in all: a fixed number, and more for each expression of the program.
const FIRST_COPIES: usize = 200_000;
const COPIES_PER_EXPRESSION: usize = 10;
/// In a very large program, more copies would use up the steps of the whole solve.
const MAX_COPIES: usize = 1_500_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct FrameId(u32);

/// An expression in one frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    pub unit: u32,
    pub id: ExprId,
    pub frame: FrameId,
}

impl Spot {
    pub fn at(self) -> At {
        At { unit: self.unit, id: self.id }
    }

    /// Another expression of the same module, as this frame sees it.
    pub fn with(self, id: ExprId) -> Self {
        Self { id, ..self }
    }
}

impl At {
    /// The expression in the first frame.
    pub(super) fn first(self) -> Spot {
        Spot { unit: self.unit, id: self.id, frame: FrameId::default() }
    }
}

impl From<Spot> for At {
    fn from(spot: Spot) -> Self {
        spot.at()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ClosureId(u32);

/// A function, with the frame whose variables it sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Closure {
    pub function: Spot,
    /// For a method, the instance or class that it was taken from.
    pub receiver: Option<Kind>,
}

struct Frame {
    /// The function that it copies, in the frame around that.
    function: Spot,
    caller: FrameId,
    body: Rc<Body>,
    first_var: u32,
    /// Who pays for it, and for the frames of the calls in it.
    payer: Payer,
}

/// A written call. A function that runs without one, such as a getter, pays for each receiver.
type Payer = (At, Option<ClosureId>);

/// What a frame copies.
struct Body {
    /// Those whose values may differ between calls, sorted.
    expressions: Vec<ExprId>,
    /// How many the function has in all, which is what a call pays for.
    size: usize,
    /// Assignments to variables outside the function, which all its calls share.
    shared: Vec<ExprId>,
}

#[derive(Default)]
pub(super) struct Frames {
    /// All but the first.
    copies: Vec<Frame>,
    /// How many expressions each call has had copied, and all of them together.
    spent: FxHashMap<Payer, usize>,
    total: usize,
    bodies: FxHashMap<At, Option<Rc<Body>>>,
    closures: Vec<Closure>,
    closure_ids: FxHashMap<Closure, ClosureId>,
    /// The functions that have had their first call.
    claimed: FxHashSet<Spot>,
    by_call: FxHashMap<(Spot, ClosureId), FrameId>,
}

impl Frames {
    fn get(&self, id: FrameId) -> Option<&Frame> {
        self.copies.get((id.0 as usize).checked_sub(1)?)
    }

    /// The frame that holds an expression's variable, and the variable unless that is the first.
    pub fn locate(&self, spot: Spot) -> (FrameId, Option<Var>) {
        let mut id = spot.frame;
        while let Some(frame) = self.get(id) {
            if let Ok(index) = frame.body.expressions.binary_search(&spot.id) {
                return (id, Some(Var(frame.first_var + index as u32)));
            }
            id = frame.function.frame;
        }
        (id, None)
    }

    /// A function around an expression, in the frame of the call that is running it.
    pub fn running(&self, inner: Spot, function: ExprId) -> Spot {
        let mut id = inner.frame;
        while let Some(frame) = self.get(id)
            && frame.function.id != function
            && frame.body.expressions.binary_search(&function).is_err()
        {
            id = frame.function.frame;
        }
        Spot { unit: inner.unit, id: function, frame: id }
    }

    /// Each variable outside the first frame, and the expression that it is for.
    pub fn copied_variables(&self) -> impl Iterator<Item = (At, Var)> {
        self.copies.iter().flat_map(|frame| {
            let numbered = frame.body.expressions.iter().zip(frame.first_var..);
            numbered.map(|(&id, var)| (frame.function.at().with(id), Var(var)))
        })
    }

    pub fn closure(&self, id: ClosureId) -> Closure {
        self.closures[id.0 as usize]
    }

    pub fn closure_id(&mut self, closure: Closure) -> ClosureId {
        *self.closure_ids.entry(closure).or_insert_with(|| {
            self.closures.push(closure);
            ClosureId(self.closures.len() as u32 - 1)
        })
    }
}

impl Flow<'_> {
    /// The function in the frame that this call runs it in.
    pub(super) fn enter(
        &mut self,
        closure: ClosureId,
        mut call: Spot,
        has_own_receiver: bool,
    ) -> Spot {
        let function = self.frames.closure(closure).function;
        // Tests call the same code very often, and need only be kept apart from its real callers.
        if self.program.is_test(call) && !self.program.is_test(function) {
            call = Spot { id: ExprId(u32::MAX), ..function };
        }
        // Without arguments, it does the same whichever frame the call is in.
        let is_constant =
            matches!(self.program.expr(function), Expr::Function(own) if own.parameters.is_empty());
        let key =
            (if is_constant && !has_own_receiver { call.at().first() } else { call }, closure);
        let frame = match self.frames.by_call.get(&key) {
            Some(&frame) => frame,
            None => {
                let frame = self.choose_frame(closure, call);
                self.frames.by_call.insert(key, frame);
                frame
            }
        };
        Spot { frame, ..function }
    }

    fn choose_frame(&mut self, closure: ClosureId, call: Spot) -> FrameId {
        let function = self.frames.closure(closure).function;
        if let Some(running) = self.frame_to_return_to(function, call) {
            return running;
        }
        if self.frames.claimed.insert(function) {
            return function.frame;
        }
        let module = self.program.module(function);
        let body = self.frames.bodies.entry(function.at());
        let Some(body) = body.or_insert_with(|| Body::of(module, function.id)).clone() else {
            return function.frame;
        };
        let is_written = call.id.0 != u32::MAX
            && matches!(self.program.expr(call), Expr::Call { .. })
            && !is_getter(self.program.module(call), call.id);
        let payer = match self.frames.get(call.frame) {
            Some(caller) => caller.payer,
            None if is_written => (call.at(), None),
            None => (call.at(), Some(closure)),
        };
        let spent = self.frames.spent.entry(payer).or_default();
        if *spent + body.size > EXPRESSIONS_PER_CALL
            || self.frames.total
                > (FIRST_COPIES + COPIES_PER_EXPRESSION * self.overall.len()).min(MAX_COPIES)
        {
            return function.frame;
        }
        *spent += body.size;
        self.frames.total += body.size;

        let first_var = self.fresh_many(body.expressions.len()).0;
        let frame = Frame { function, caller: call.frame, body: body.clone(), first_var, payer };
        self.frames.copies.push(frame);
        let copy = Spot { frame: FrameId(self.frames.copies.len() as u32), ..function };
        for &bind in &body.shared {
            let (own, common) = (self.var(copy.with(bind)), self.var(function.with(bind)));
            self.flow(own, common);
            self.flow(common, own);
        }
        self.unconnected.extend(body.expressions.iter().map(|&id| copy.with(id)));
        self.connect_body(copy);
        copy.frame
    }

    /// A recursive call runs in the frame that is already running the function.
    fn frame_to_return_to(&self, function: Spot, call: Spot) -> Option<FrameId> {
        let mut id = call.frame;
        while let Some(frame) = self.frames.get(id) {
            if frame.function == function {
                return Some(id);
            }
            id = frame.caller;
        }
        let is_inside = call.frame == function.frame && self.is_inside(call.at(), function.at());
        is_inside.then_some(function.frame)
    }

    pub(super) fn is_inside(&self, inner: At, function: At) -> bool {
        inner.unit == function.unit
            && inner.id.0 != u32::MAX
            && self.program.span(function).contains(self.program.span(inner))
            && self.program.module(inner).ancestors(inner.id).any(|outer| outer == function.id)
    }
}

impl Body {
    /// `None` if the function is too large to copy, or code outside it refers to its parts.
    fn of(module: &Module, id: ExprId) -> Option<Rc<Self>> {
        let Expr::Function(function) = module.expr(id) else { return None };
        if is_shared_with_parent(module, id, function) {
            return None;
        }
        let mut expressions = function.parts.clone();
        let mut next = 0;
        while let Some(&part) = expressions.get(next) {
            next += 1;
            // A class is one thing, however often its definition runs.
            if expressions.len() > EXPRESSIONS_PER_CALL
                || matches!(module.expr(part), Expr::Class(_))
            {
                return None;
            }
            module.expr(part).each_part(|inner| expressions.push(inner));
        }
        expressions.sort_unstable();
        expressions.dedup();

        let mut declared = FxHashSet::default();
        let mut assigned = Vec::new();
        for &part in &expressions {
            match module.expr(part) {
                Expr::Bind { name, declares: Some(scope), .. } => {
                    declared.insert((name, *scope));
                }
                Expr::Bind { name, .. } if !name.is_empty() => assigned.push((name, part)),
                _ => {}
            }
        }
        assigned.retain(|&(name, bind)| {
            let mut scopes = module.outward(module.nodes[bind.0 as usize].scope);
            !scopes.any(|scope| declared.contains(&(name, scope)))
        });
        let shared = assigned.into_iter().map(|(_, bind)| bind).collect();
        let varying = expressions.iter().filter(|&&id| may_vary(module, id, &expressions));
        let (expressions, size) = (varying.copied().collect(), expressions.len());
        Some(Rc::new(Self { expressions, size, shared }))
    }
}

/// Whether an expression of a function needs a variable for each call. `"a"` and `aws.s3.Bucket`
/// do not, nor does what has no value.
fn may_vary(module: &Module, id: ExprId, body: &[ExprId]) -> bool {
    let any_inside = |ids: &[ExprId]| ids.iter().any(|id| body.binary_search(id).is_ok());
    match module.expr(id) {
        _ if may_be_handed(module, id) => true,
        Expr::Literal(_) | Expr::Import { .. } | Expr::Entry { .. } | Expr::Spread(_) => false,
        Expr::Block(_) | Expr::Loop(_) | Expr::Return(_) | Expr::Exit(_) => false,
        Expr::Name { binds, .. } if binds.is_empty() => any_inside(&module.wildcards),
        Expr::Name { binds, .. } => any_inside(binds),
        Expr::Access { base, key, .. } => {
            module.word(*key).is_none() || may_vary(module, *base, body)
        }
        _ => true,
    }
}

/// A builder block is also a record of its setters, and a constructor's parameters may be fields.
fn is_shared_with_parent(module: &Module, id: ExprId, function: &Function) -> bool {
    match module.parent_expr(id) {
        Some(Expr::Record(_)) => true,
        Some(Expr::Class(class)) if class.constructor == Some(id) => {
            class.members.iter().any(|member| function.parts.contains(&member.value))
        }
        _ => false,
    }
}
