//! Variables, their watchers, and the loop that runs until no value is new.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{CallId, Calls};
use super::members::{Key, Load};
use super::names::Names;
use super::objects::{Heap, Leak};
use super::transforms;
use super::types::Types;
use super::{At, Kind, ObjectId, ObjectKind, Program, Read, Timing, TypeId, Value};
use crate::api::Scalar;
use crate::ir::{Expr, Fact, Literal};
use crate::lang::Method;

/// How many reactions a program may need for each of its expressions, beyond a fixed allowance.
const WORK_PER_EXPRESSION: usize = 400;
const WORK_ALLOWANCE: usize = 20_000_000;
/// Past this many values a variable keeps only the kind of a literal, so a helper with
/// thousands of callers stays cheap.
const MAX_LITERALS: usize = 64;
/// Sets up to this size are searched, not hashed.
const SMALL: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var(u32);

/// What happens to a value on its way from one variable to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Via {
    Same,
    /// Only what is not undefined.
    Defined,
    /// Only what is not absent. An Output always is something.
    Present,
    /// What is false in a test, as an absent value.
    Falsy,
    /// Only what fits what a test has shown.
    Narrowed(Fact),
    Timed(Timing),
    /// Returned by an asynchronous function.
    Promised,
    Awaited,
    Declared(TypeId),
    /// Into this use of a variable.
    Used(At),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Watch<'a> {
    Flow(Var, Via),
    Load(Load<'a>),
    /// The values are keys to load from `base`.
    LoadBy {
        base: Var,
        load: Load<'a>,
    },
    /// `key` and `value` are the expressions, `name` the key that is stored.
    Store {
        name: Key<'a>,
        key: At,
        value: At,
    },
    /// The values are keys to store in `base`.
    StoreBy {
        base: Var,
        key: At,
        value: At,
    },
    /// The values are keys, under which the object holds those of `value`.
    KeyOf {
        object: ObjectId,
        value: Var,
    },
    Call(CallId),
    /// The values are receivers of the call. If `direct`, they have no method of their own.
    Method {
        call: CallId,
        method: Method,
        direct: bool,
    },
    /// The values are operands of this operation.
    Operand(At),
    /// The values are bases of this class.
    Base(At),
    /// The values are pairs of key and value for this object.
    Pair(ObjectId),
    /// The values are spliced into this variable if lists, and added to it if not.
    Flatten(Var, At),
    Leak(Leak),
}

#[derive(Default)]
struct Cell<'a> {
    values: Vec<Value>,
    /// How many of them every watcher has seen.
    announced: usize,
    watchers: Vec<Watch<'a>>,
}

/// The solved program.
pub struct Flow<'a> {
    pub program: &'a Program<'a>,
    pub(super) heap: Heap<'a>,
    pub(super) names: Names<'a>,
    pub(super) types: Types,
    pub(super) calls: Calls<'a>,
    /// Each access to a property that the SDK declares.
    pub reads: Vec<Read>,
    pub(super) tested: FxHashSet<At>,
    first_var: Vec<u32>,
    cells: Vec<Cell<'a>>,
    known_values: FxHashSet<(Var, Value)>,
    known_watchers: FxHashSet<(Var, Watch<'a>)>,
    /// Helper variables, by the expression that they serve and their role there.
    helpers: FxHashMap<(At, &'static str), Var>,
    /// For a variable and a change, the one whose values reach it so changed.
    inlets: FxHashMap<(Var, Via), Var>,
    inlet_depth: FxHashMap<Var, u8>,
    pending: VecDeque<Var>,
    /// New watchers, each with how many of its variable's values it has missed.
    late: Vec<(Var, usize, Watch<'a>)>,
    work_left: usize,
}

impl<'a> Flow<'a> {
    /// `None` if the values mix so freely that following them would take too long.
    pub fn solve(program: &'a Program<'a>) -> Option<Self> {
        let mut first_var = vec![0];
        for unit in &program.units {
            first_var.push(first_var[first_var.len() - 1] + unit.module.nodes.len() as u32);
        }
        let count = first_var[program.units.len()] as usize;
        let mut flow = Self {
            program,
            heap: Heap::default(),
            names: Names::new(program),
            types: Types::default(),
            calls: Calls::default(),
            reads: Vec::new(),
            tested: Self::tested_binds(program),
            first_var,
            cells: std::iter::repeat_with(Cell::default).take(count).collect(),
            known_values: FxHashSet::default(),
            known_watchers: FxHashSet::default(),
            helpers: FxHashMap::default(),
            inlets: FxHashMap::default(),
            inlet_depth: FxHashMap::default(),
            pending: VecDeque::new(),
            late: Vec::new(),
            work_left: WORK_ALLOWANCE + count * WORK_PER_EXPRESSION,
        };
        let (props, others): (Vec<At>, Vec<At>) =
            program.expressions().partition(|&at| transforms::is_props(program, at));
        others.into_iter().for_each(|at| flow.connect(at));
        flow.connect_exports();
        flow.settle();
        // Each of these steps rests on what the earlier ones did not find.
        flow.connect_props(&props);
        flow.connect_annotations();
        flow.settle();
        flow.call_uncalled_functions();
        flow.settle();
        flow.give_up_on_unresolved_calls();
        flow.settle();
        (flow.work_left > 0).then_some(flow)
    }

    pub fn var(&self, at: At) -> Var {
        Var(self.first_var[at.unit as usize] + at.id.0)
    }

    pub fn values(&self, at: At) -> &[Value] {
        self.values_in(self.var(at))
    }

    pub fn values_in(&self, var: Var) -> &[Value] {
        &self.cells[var.0 as usize].values
    }

    /// Whether this variable's values leave the code that we follow.
    pub fn is_leaked(&self, var: Var) -> bool {
        self.cells[var.0 as usize].watchers.iter().any(|watch| matches!(watch, Watch::Leak(_)))
    }

    pub(super) fn fresh(&mut self) -> Var {
        self.cells.push(Cell::default());
        Var(self.cells.len() as u32 - 1)
    }

    pub(super) fn helper(&mut self, at: At, role: &'static str) -> Var {
        self.existing_helper(at, role).unwrap_or_else(|| {
            let var = self.fresh();
            self.helpers.insert((at, role), var);
            var
        })
    }

    pub(super) fn existing_helper(&self, at: At, role: &'static str) -> Option<Var> {
        self.helpers.get(&(at, role)).copied()
    }

    /// A variable whose values reach `to` through `via`.
    pub(super) fn inlet(&mut self, to: Var, via: Via) -> Var {
        // A record that spreads itself would otherwise ask for inlets without end.
        const MAX_INLETS: u8 = 6;
        let depth = self.inlet_depth.get(&to).copied().unwrap_or(0);
        if matches!(via, Via::Same | Via::Timed(Timing::Now)) || depth >= MAX_INLETS {
            return to;
        }
        self.inlets.get(&(to, via)).copied().unwrap_or_else(|| {
            let var = self.fresh();
            self.inlets.insert((to, via), var);
            self.inlet_depth.insert(var, depth + 1);
            self.watch(var, Watch::Flow(to, via));
            var
        })
    }

    pub(super) fn add(&mut self, var: Var, value: impl Into<Value>) {
        let mut value = value.into();
        let count = self.values_in(var).len();
        if count >= MAX_LITERALS && matches!(value.kind, Kind::Literal(_)) {
            value.kind = self.scalar_of(value).map_or(value.kind, Kind::Scalar);
        }
        let cell = &mut self.cells[var.0 as usize];
        if cell.values[..count.min(SMALL)].contains(&value)
            || (count >= SMALL && !self.known_values.insert((var, value)))
        {
            return;
        }
        if cell.announced == count {
            self.pending.push_back(var);
        }
        cell.values.push(value);
    }

    pub(super) fn flow(&mut self, from: Var, to: Var) {
        self.watch(from, Watch::Flow(to, Via::Same));
    }

    pub(super) fn watch(&mut self, var: Var, watch: Watch<'a>) {
        let cell = &mut self.cells[var.0 as usize];
        let count = cell.watchers.len();
        if cell.watchers[..count.min(SMALL)].contains(&watch)
            || (count >= SMALL && !self.known_watchers.insert((var, watch)))
        {
            return;
        }
        cell.watchers.push(watch);
        // Reacting at once would recurse as deep as the program's longest chain of values.
        let seen = cell.announced;
        if seen > 0 {
            self.late.push((var, seen, watch));
        }
    }

    fn settle(&mut self) {
        while self.work_left > 0 {
            if let Some((var, seen, watch)) = self.late.pop() {
                (0..seen).for_each(|index| self.react(watch, self.values_in(var)[index]));
            } else if let Some(var) = self.pending.pop_front() {
                self.announce(var);
            } else {
                break;
            }
        }
    }

    fn announce(&mut self, var: Var) {
        let index = var.0 as usize;
        let cell = &mut self.cells[index];
        let new = std::mem::replace(&mut cell.announced, cell.values.len())..cell.values.len();
        for watcher in 0..cell.watchers.len() {
            for value in new.clone() {
                self.react(self.cells[index].watchers[watcher], self.cells[index].values[value]);
            }
        }
    }

    fn react(&mut self, watch: Watch<'a>, value: Value) {
        self.work_left = self.work_left.saturating_sub(1);
        match watch {
            Watch::Flow(to, via) => self.pass(value, via, to),
            Watch::Load(load) => self.load_from(value, load),
            Watch::LoadBy { base, load } => {
                if let Some(key) = self.key_of(value) {
                    self.watch(base, Watch::Load(Load { key, ..load }));
                }
            }
            Watch::Store { name, key, value: stored } => self.store_in(value, name, key, stored),
            Watch::StoreBy { base, key, value: stored } => {
                if let Some(name) = self.key_of(value) {
                    self.watch(base, Watch::Store { name, key, value: stored });
                }
            }
            Watch::KeyOf { object, value: stored } => {
                if let Some(key) = self.key_of(value) {
                    self.put(object, key, stored);
                }
            }
            Watch::Call(call) => self.call_value(value, call),
            Watch::Method { call, method, direct } => self.call_method(value, call, method, direct),
            Watch::Operand(operation) => self.operate(value, operation),
            Watch::Base(class) => self.inherit(value, class),
            Watch::Pair(object) => self.put_pair(value, object),
            Watch::Flatten(to, at) => self.flatten(value, to, at),
            Watch::Leak(leak) => self.leak_value(value, leak),
        }
    }

    fn pass(&mut self, value: Value, via: Via, to: Var) {
        let is_plain = !value.timing.is_deferred();
        let value = match via {
            Via::Defined if is_plain && value.kind == Kind::Undefined => return,
            Via::Present if is_plain && value.is_absent() => return,
            Via::Falsy if self.scalar_of(value) == Some(Scalar::Boolean) && is_plain => {
                self.absent()
            }
            Via::Falsy
                if !is_plain
                    || !(value.is_absent() || matches!(value.kind, Kind::Unknown | Kind::Data)) =>
            {
                return;
            }
            Via::Narrowed(fact) if !self.may_fit(value, fact) => return,
            Via::Timed(timing) => value.at(timing),
            Via::Promised if is_plain => value.at(Timing::Promise),
            Via::Awaited if value.timing == Timing::Promise => value.at(Timing::Now),
            Via::Declared(ty) => return self.declare(value, ty, to),
            Via::Used(at) if matches!(value.kind, Kind::Held(_)) => {
                Value { kind: Kind::Read(at), ..value }
            }
            _ => value,
        };
        self.add(to, value);
    }

    fn may_fit(&self, value: Value, fact: Fact) -> bool {
        let is_plain = !value.timing.is_deferred();
        // A read may have its old shape or its new one.
        let is_vague = matches!(value.kind, Kind::Read(_) | Kind::Held(_))
            || (matches!(value.kind, Kind::Unknown | Kind::Data) && value.ty.is_none());
        let is_list = is_plain && self.container_of(value) == Some(ObjectKind::List);
        match fact {
            Fact::Present => !(is_plain && value.is_absent()),
            Fact::List => is_vague || is_list,
            Fact::NotList => is_vague || !is_list || value.kind == Kind::Unknown,
            Fact::NotText => !is_plain || self.scalar_of(value) != Some(Scalar::String),
        }
    }

    /// The kind of a scalar value.
    pub fn scalar_of(&self, value: Value) -> Option<Scalar> {
        match value.kind {
            Kind::Scalar(scalar) => Some(scalar),
            Kind::Literal(at) => match self.program.expr(at) {
                Expr::Literal(Literal::Boolean(_)) => Some(Scalar::Boolean),
                Expr::Literal(Literal::Number(text)) if text.contains('.') => Some(Scalar::Number),
                Expr::Literal(Literal::Number(_)) => Some(Scalar::Integer),
                _ => Some(Scalar::String),
            },
            _ => None,
        }
    }

    /// What the language gives for something that is not there.
    pub(super) fn absent(&self) -> Value {
        if self.program.language.traits().has_undefined { Kind::Undefined } else { Kind::Null }
            .into()
    }
}
