//! The loop that runs until no value is new, and the budget that keeps it linear.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Calls;
use super::cells::Cells;
use super::frames::{Frames, Spot};
use super::hooks::Hooks;
use super::leaks::Leaks;
use super::names::NameTable;
use super::objects::Heap;
use super::packages::Paths;
use super::types::Types;
use super::watch::{Via, Watch};
use super::{At, Exposure, Kind, Leak, Program, Read, Timing, Value, Var};
use crate::api::Scalar;
use crate::ir::{Expr, Literal};

/// A variable with this many values is crowded.
const CROWD: usize = 32;
/// How many crowded variables each object, function or class may join.
const CROWDS_PER_VALUE: u32 = 50;
/// How many more such joins the whole program may have, and how many more for each expression.
const SPARE_JOINS: usize = 50_000;
const SPARE_JOINS_PER_EXPRESSION: usize = 2;
/// Past this many values and watchers in all, fixed and for each expression, a program is tangled:
/// even a few values make a crowd, and none may join one.
const FIRST_STEPS: usize = 1_000_000;
const STEPS_PER_EXPRESSION: usize = 20;
/// A reaction that adds nothing costs no memory, and so counts for less.
const REACTIONS_PER_STEP: usize = 8;
const TANGLED_CROWD: usize = 3;
/// A solve is given up at this many times the steps that make it tangled, or at the ceiling.
const TANGLES_PER_SOLVE: usize = 4;
const MAX_STEPS: usize = 16_000_000;
/// Past this many values a variable keeps only the kind of a literal.
const MAX_LITERALS: usize = 64;

/// What a variable that belongs to no expression does for the one that it serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// What a function's `return`s give, and what its callers get.
    Returned,
    Result,
    Receiver,
    /// What nobody uses.
    Discarded,
    /// A class's instances with those of its subclasses, and only its own.
    Instances,
    OwnInstance,
    /// A class's bases, and those of them that are the program's own.
    Bases,
    OwnBases,
    /// What a library function passes to a callback.
    Element,
    Index,
    Callee,
    Pairs,
    /// The argument at this position in a `*args`.
    Spread(u8),
    /// What the program wrote to an input that is read back.
    Written,
}

/// The solved program.
pub struct Flow<'a> {
    pub program: &'a Program<'a>,
    /// Each access to a property that the SDK declares.
    pub reads: Vec<Read>,
    pub(super) cells: Cells<'a>,
    pub(super) frames: Frames,
    pub(super) heap: Heap<'a>,
    pub(super) leaks: Leaks,
    pub(super) names: NameTable<'a>,
    pub(super) paths: Paths<'a>,
    pub(super) types: Types,
    pub(super) calls: Calls,
    pub(super) tested: FxHashSet<At>,
    /// The expressions of new frames.
    pub(super) unconnected: Vec<Spot>,
    pub(super) hooks: Hooks,
    /// Flows that wait for a test's class: from, to, the class, and how the test came out.
    pub(super) class_tests: Vec<(Var, Var, At, bool)>,
    first_var: Vec<u32>,
    /// For each variable of the first frame, the one with its expression's values in all frames.
    pub(super) overall: Vec<Var>,
    /// Variables that have no value in their frame, each with its expression's overall one.
    pub(super) unreached: FxHashMap<Var, Var>,
    helpers: FxHashMap<(Spot, Role), Var>,
    /// For a variable and a change, the one whose values reach it so changed.
    filters: FxHashMap<(Var, Via), Var>,
    filter_depth: FxHashMap<Var, u8>,
    crowds_joined: FxHashMap<Kind, u32>,
    spare_joins: usize,
    reactions: usize,
}

impl<'a> Flow<'a> {
    /// `None` if it is past its budget. Half a solution proves nothing.
    pub fn solve(program: &'a Program<'a>) -> Option<Self> {
        let mut cells =
            Cells::sized_for(program.units.iter().map(|it| it.module.nodes.len()).sum());
        let first_var =
            program.units.iter().map(|unit| cells.fresh(unit.module.nodes.len()).0).collect();
        let mut flow = Self {
            program,
            reads: Vec::new(),
            overall: (0..cells.fresh(0).0).map(Var).collect(),
            spare_joins: SPARE_JOINS + SPARE_JOINS_PER_EXPRESSION * cells.fresh(0).0 as usize,
            cells,
            reactions: 0,
            frames: Frames::default(),
            heap: Heap::default(),
            leaks: Leaks::default(),
            names: NameTable::new(program),
            paths: Paths::default(),
            types: Types::default(),
            calls: Calls::default(),
            tested: Self::tested_binds(program),
            unconnected: Vec::new(),
            hooks: Hooks::default(),
            class_tests: Vec::new(),
            first_var,
            unreached: FxHashMap::default(),
            helpers: FxHashMap::default(),
            filters: FxHashMap::default(),
            filter_depth: FxHashMap::default(),
            crowds_joined: FxHashMap::default(),
        };
        program.expressions().for_each(|at| flow.connect_or_defer(at.first()));
        flow.connect_exports();
        // Each step rests on what the earlier ones did not find, and may give them more to do.
        loop {
            flow.settle()?;
            let has_news = flow.connect_annotations()
                || flow.connect_class_tests()
                || flow.connect_hooks()
                || flow.give_receivers_to_uncalled_methods()
                || flow.call_uncalled_functions()
                || flow.give_up_on_unresolved_calls();
            if !has_news {
                break;
            }
        }
        flow.join_frames();
        Some(flow)
    }

    fn settle(&mut self) -> Option<()> {
        loop {
            while let Some(spot) = self.unconnected.pop() {
                self.connect_or_defer(spot);
            }
            let Some(news) = self.cells.take_news() else { return Some(()) };
            let mut next = news.watcher;
            while let Some((watch, older)) = self.cells.watcher(next) {
                self.reactions += news.values.len();
                if self.is_past_budget() {
                    return None;
                }
                for index in news.values.clone() {
                    self.react(watch, self.cells.values(news.var)[index]);
                }
                if !news.is_for_all {
                    break;
                }
                next = older;
            }
        }
    }

    /// An expression is edited once, so its editor must see it over all calls.
    fn join_frames(&mut self) {
        let copies: Vec<_> = self.frames.copied_variables().collect();
        for &(at, var) in &copies {
            let first = self.var(at.first());
            if self.overall[first.0 as usize] == first
                && self.values_in(var) != self.values_in(first)
            {
                let overall = self.fresh();
                self.overall[first.0 as usize] = overall;
                self.copy_values(first, overall);
            }
            self.copy_values(var, self.overall[first.0 as usize]);
        }
        for (at, var) in copies {
            let first = self.var(at.first());
            let overall = self.overall[first.0 as usize];
            for var in [first, var] {
                if self.values_in(var).is_empty() && !self.values_in(overall).is_empty() {
                    self.unreached.insert(var, overall);
                }
            }
            if self.has_leak(var) {
                self.leaks.expressions.insert(at);
            }
        }
        self.join_sdk_calls();
        self.heap.finish();
        let mut seen = FxHashSet::default();
        self.reads.retain(|&read| seen.insert(read));
    }

    /// Without telling any watcher.
    pub(super) fn copy_values(&mut self, from: Var, to: Var) {
        for index in 0..self.values_in(from).len() {
            let value = self.values_in(from)[index];
            if !self.cells.holds(to, value) {
                self.cells.push(to, value);
            }
        }
    }

    /// What an expression may be, over all calls of the functions around it.
    pub fn values(&self, at: At) -> &[Value] {
        self.values_in(self.overall[self.var(at.first()).0 as usize])
    }

    pub fn values_in(&self, var: Var) -> &[Value] {
        self.cells.values(var)
    }

    pub(super) fn var(&self, spot: Spot) -> Var {
        let first = || Var(self.first_var[spot.unit as usize] + spot.id.0);
        self.frames.locate(spot).1.unwrap_or_else(first)
    }

    pub(super) fn fresh(&mut self) -> Var {
        self.cells.fresh(1)
    }

    pub(super) fn fresh_many(&mut self, count: usize) -> Var {
        self.cells.fresh(count)
    }

    pub(super) fn helper(&mut self, at: Spot, role: Role) -> Var {
        *self.helpers.entry((at, role)).or_insert_with(|| self.cells.fresh(1))
    }

    pub(super) fn existing_helper(&self, at: Spot, role: Role) -> Option<Var> {
        self.helpers.get(&(at, role)).copied()
    }

    /// A variable whose values reach `to` through `via`.
    pub(super) fn filter_into(&mut self, to: Var, via: Via) -> Var {
        // A record that spreads itself would otherwise ask for filters without end.
        const MAX_FILTERS: u8 = 8;
        if matches!(via, Via::Same | Via::Timed(Timing::Now)) {
            return to;
        }
        if let Some(&var) = self.filters.get(&(to, via)) {
            return var;
        }
        let depth = self.filter_depth.get(&to).copied().unwrap_or(0);
        if depth >= MAX_FILTERS {
            return to;
        }
        let var = self.fresh();
        self.filters.insert((to, via), var);
        self.filter_depth.insert(var, depth + 1);
        self.watch(var, Watch::Flow(to, via));
        var
    }

    pub(super) fn add(&mut self, var: Var, value: impl Into<Value>) {
        let mut value = value.into();
        if self.cells.holds(var, value) {
            return;
        }
        let count = self.values_in(var).len();
        if count >= CROWD || (count >= TANGLED_CROWD && self.is_tangled()) {
            value = self.admit_to_crowd(value, count);
            if self.cells.holds(var, value) {
                return;
            }
        }
        self.cells.push(var, value);
    }

    pub(super) fn is_tangled(&self) -> bool {
        self.steps() > self.steps_to_tangle()
    }

    fn is_past_budget(&self) -> bool {
        self.steps() > (TANGLES_PER_SOLVE * self.steps_to_tangle()).min(MAX_STEPS)
    }

    fn steps(&self) -> usize {
        self.cells.size() + self.reactions / REACTIONS_PER_STEP
    }

    /// Even the largest program leaves the coarser analysis half of the ceiling to finish in.
    fn steps_to_tangle(&self) -> usize {
        (FIRST_STEPS + STEPS_PER_EXPRESSION * self.overall.len()).min(MAX_STEPS / 2)
    }

    /// What a crowded variable keeps of a value. One that is past its budget is treated as if
    /// code that we cannot see took it and gave something back, so only its own sites are reported.
    fn admit_to_crowd(&mut self, value: Value, crowd: usize) -> Value {
        let unknown = Value::from(Kind::Unknown).at(value.timing);
        let place = match value.kind {
            Kind::Literal(_) if !(CROWD..MAX_LITERALS).contains(&crowd) => {
                return Value {
                    kind: self.scalar_of(value).map_or(value.kind, Kind::Scalar),
                    ..value
                };
            }
            Kind::Named(path) if self.is_third_party(path) => return unknown,
            Kind::Named(path) if self.is_tangled() && self.symbol(path).is_none() => {
                return unknown;
            }
            // Generic code sees values of every type, and only the SDK's types lead to sites.
            Kind::Unknown | Kind::Data | Kind::Declared
                if value.ty.is_some_and(|ty| self.record_of(ty).is_none()) =>
            {
                return unknown;
            }
            Kind::Alias(_) | Kind::Partial(_) | Kind::Resolver(_) if self.is_tangled() => {
                return unknown;
            }
            Kind::Object(object) => self.origin(object),
            Kind::Function(closure) => self.frames.closure(closure).function.at(),
            Kind::Class(class) | Kind::Instance(class) => class,
            _ => return value,
        };
        let is_tangled = self.is_tangled();
        let joined = self.crowds_joined.entry(value.kind).or_default();
        if !is_tangled && *joined < CROWDS_PER_VALUE {
            *joined += 1;
            return value;
        }
        if !is_tangled && self.spare_joins > 0 {
            self.spare_joins -= 1;
            return value;
        }
        if *joined != u32::MAX {
            *joined = u32::MAX;
            let lost = self.fresh();
            self.add(lost, value);
            self.watch(lost, Watch::Leak(Leak::new(place, Exposure::Escaped)));
        }
        unknown
    }

    pub(super) fn flow(&mut self, from: Var, to: Var) {
        self.watch(from, Watch::Flow(to, Via::Same));
    }

    pub(super) fn watch(&mut self, var: Var, watch: Watch<'a>) {
        self.cells.watch(var, watch);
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
