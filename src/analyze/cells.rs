//! Variables: the values that each holds, and the watchers that react to them.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Value;
use super::watch::Watch;

/// Sets up to this size are searched, not hashed.
const SMALL: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var(pub(super) u32);

/// A place in `Cells::watchers`.
#[derive(Clone, Copy)]
pub(super) struct WatcherId(u32);

impl WatcherId {
    const NONE: Self = Self(u32::MAX);
}

struct VariableState {
    /// Most variables have one value.
    values: SmallVec<[Value; 1]>,
    /// How many of them every watcher has seen.
    announced: u32,
    newest_watcher: WatcherId,
}

#[derive(Default)]
pub(super) struct Cells<'a> {
    variables: Vec<VariableState>,
    /// Each with the next older one of its variable.
    watchers: Vec<(Watch<'a>, WatcherId)>,
    value_count: usize,
    known_values: FxHashSet<(Var, Value)>,
    known_watchers: FxHashSet<(Var, Watch<'a>)>,
    /// Variables with values that their watchers have not seen.
    pending: VecDeque<Var>,
    /// New watchers, each with how many of its variable's values it has missed.
    late: Vec<(Var, u32, WatcherId)>,
}

/// Values of a variable that some of its watchers have yet to see.
pub(super) struct News {
    pub var: Var,
    pub values: Range<usize>,
    pub watcher: WatcherId,
    /// The older watchers have not seen them either.
    pub is_for_all: bool,
}

impl<'a> Cells<'a> {
    /// With room for what most programs need, since growing would copy tens of megabytes.
    pub fn sized_for(expressions: usize) -> Self {
        let room = 3 * expressions;
        Self {
            variables: Vec::with_capacity(room),
            watchers: Vec::with_capacity(room),
            ..Self::default()
        }
    }

    /// The first of some new variables.
    pub fn fresh(&mut self, count: usize) -> Var {
        let first = self.variables.len();
        self.variables.resize_with(first + count, || VariableState {
            values: SmallVec::new(),
            announced: 0,
            newest_watcher: WatcherId::NONE,
        });
        Var(first as u32)
    }

    pub fn values(&self, var: Var) -> &[Value] {
        &self.variables[var.0 as usize].values
    }

    /// How many values and watchers there are.
    pub fn size(&self) -> usize {
        self.value_count + self.watchers.len()
    }

    pub fn holds(&self, var: Var, value: Value) -> bool {
        let values = self.values(var);
        values[..values.len().min(SMALL)].contains(&value)
            || (values.len() > SMALL && self.known_values.contains(&(var, value)))
    }

    /// The variable must not hold the value yet.
    pub fn push(&mut self, var: Var, value: Value) {
        let variable = &mut self.variables[var.0 as usize];
        if variable.values.len() >= SMALL {
            self.known_values.insert((var, value));
        }
        if variable.announced as usize == variable.values.len() {
            self.pending.push_back(var);
        }
        variable.values.push(value);
        self.value_count += 1;
    }

    pub fn watchers(&self, var: Var) -> impl Iterator<Item = &Watch<'a>> {
        let newest = self.watchers.get(self.variables[var.0 as usize].newest_watcher.0 as usize);
        std::iter::successors(newest, |(_, older)| self.watchers.get(older.0 as usize))
            .map(|(watch, _)| watch)
    }

    pub fn watcher(&self, id: WatcherId) -> Option<(Watch<'a>, WatcherId)> {
        self.watchers.get(id.0 as usize).copied()
    }

    pub fn watch(&mut self, var: Var, watch: Watch<'a>) {
        let (mut count, mut last) = (0, None);
        for known in self.watchers(var).take(SMALL) {
            if *known == watch {
                return;
            }
            (count, last) = (count + 1, Some(*known));
        }
        // The watcher that this one pushes out of the searched ones is hashed from now on.
        if let (SMALL, Some(last)) = (count, last) {
            if self.known_watchers.contains(&(var, watch)) {
                return;
            }
            self.known_watchers.insert((var, last));
        }
        let (variable, id) =
            (&mut self.variables[var.0 as usize], WatcherId(self.watchers.len() as u32));
        self.watchers.push((watch, std::mem::replace(&mut variable.newest_watcher, id)));
        // Reacting at once would recurse as deep as the program's longest chain of values.
        if variable.announced > 0 {
            self.late.push((var, variable.announced, id));
        }
    }

    pub fn take_news(&mut self) -> Option<News> {
        if let Some((var, missed, watcher)) = self.late.pop() {
            return Some(News { var, values: 0..missed as usize, watcher, is_for_all: false });
        }
        let var = self.pending.pop_front()?;
        let variable = &mut self.variables[var.0 as usize];
        let values = variable.announced as usize..variable.values.len();
        variable.announced = values.end as u32;
        Some(News { var, values, watcher: variable.newest_watcher, is_for_all: true })
    }
}
