//! Where values leave the code that we follow.
//!
//! Solving notes only what is handed over itself. What leaves inside it is worked out on demand,
//! by walking out to its holders, so a large object that leaks in many places costs no product.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Spot;
use super::watch::Watch;
use super::{At, Flow, Kind, ObjectEntry, ObjectId, ObjectKind, Value, Var};

/// A place where values leave the code that we follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Leak {
    pub place: At,
    pub exposure: Exposure,
    /// The innermost instance of the program's own classes that the value leaves in.
    pub holder: Option<ObjectId>,
}

impl Leak {
    pub(super) fn new(place: impl Into<At>, exposure: Exposure) -> Self {
        Self { place: place.into(), exposure, holder: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exposure {
    /// Looked at, printed or sent to a provider, and not changed.
    Observed,
    /// An output of the stack.
    Exported,
    /// Given to code that may do anything with it.
    Escaped,
}

/// Values are listed by `identity`.
#[derive(Default)]
pub(super) struct Leaks {
    direct: FxHashMap<Value, Vec<Leak>>,
    exposed: FxHashSet<(Value, Exposure)>,
    /// The values that leak and may hold others, each with the variables of those.
    insides: Vec<(Value, Vec<Var>)>,
    /// The SDK's values that are exported or escape, in the order found.
    sdk_values: Vec<Value>,
    /// Expressions whose values leak in a frame other than the first.
    pub expressions: FxHashSet<At>,
    holders: OnceCell<FxHashMap<Value, Vec<Value>>>,
}

/// More entries than a resource has options.
const MAX_OPTIONS: usize = 30;

/// Only its type tells one of the SDK's values from another.
fn identity(value: Value) -> Value {
    if value.kind == Kind::Sdk { value } else { value.kind.into() }
}

impl<'a> Flow<'a> {
    pub(super) fn leak(&mut self, value: Spot, place: impl Into<At>, exposure: Exposure) {
        // Nothing is lost with a literal, and they are common.
        if self.program.word(value).is_none() {
            self.watch(self.var(value), Watch::Leak(Leak::new(place, exposure)));
        }
    }

    pub(super) fn leak_value(&mut self, value: Value, mut leak: Leak) {
        // What a test framework does with a value is no part of any deployment.
        if self.program.is_test(leak.place) {
            leak.exposure = Exposure::Observed;
        }
        let is_program = self.calls.programs.contains(&leak.place);
        if !self.can_leak(value, leak.exposure, is_program) {
            return;
        }
        let direct = self.leaks.direct.entry(identity(value)).or_default();
        if direct.last() != Some(&leak) {
            direct.push(leak);
        }
        self.open(value, leak.exposure);
    }

    pub(super) fn expose(&mut self, value: Value, exposure: Exposure) {
        if self.can_leak(value, exposure, false) {
            self.open(value, exposure);
        }
    }

    /// Of the functions that a stack exports, Pulumi calls only the program itself.
    fn can_leak(&self, value: Value, exposure: Exposure, is_program: bool) -> bool {
        match value.kind {
            Kind::Object(_) | Kind::Module(_) | Kind::Held(_) | Kind::Read(_) => true,
            // A resource is passed by reference, so looking at it shows none of its fields.
            Kind::Instance(_) | Kind::Sdk => exposure != Exposure::Observed,
            Kind::Function(_) => exposure != Exposure::Exported || is_program,
            Kind::Named(path) => exposure == Exposure::Escaped && self.symbol(path).is_some(),
            _ => false,
        }
    }

    fn open(&mut self, value: Value, exposure: Exposure) {
        if !self.leaks.exposed.insert((identity(value), exposure)) {
            return;
        }
        let mut entries = Vec::new();
        let mut inside = match value.kind {
            Kind::Object(object) => {
                entries = self.entries_with_contents(object).collect();
                self.variables_in(object)
            }
            Kind::Instance(class) => {
                let object = self.allocate(class.first(), ObjectKind::Instance);
                self.variables_in(object)
            }
            Kind::Module(module) => self.own_exports(module),
            // Whoever is given a function may call it with anything, and sees what it gives.
            Kind::Function(closure) => vec![self.call_from_outside(closure)],
            _ => {
                if exposure != Exposure::Observed {
                    self.leaks.sdk_values.push(value);
                }
                return;
            }
        };
        inside.iter().for_each(|&var| self.watch(var, Watch::Expose(exposure)));
        entries.iter().for_each(|&var| self.watch(var, Watch::ExposeEntry(exposure)));
        inside.append(&mut entries);
        self.leaks.insides.push((identity(value), inside));
    }

    /// The variables of a literal's entries, without those of its many strings and numbers.
    pub(super) fn entries_with_contents(&self, object: ObjectId) -> impl Iterator<Item = Var> {
        let has_contents =
            |entry: &&ObjectEntry| entry.is_in_place() && self.program.word(entry.value).is_none();
        self.heap[object].entries.iter().filter(has_contents).map(|entry| entry.var)
    }

    /// The variables of all else that an object holds.
    pub(super) fn variables_in(&self, object: ObjectId) -> Vec<Var> {
        let object = &self.heap[object];
        let spreads = object.spreads.iter().map(|&(_, source)| self.var(source));
        spreads.chain([object.all, object.merged]).collect()
    }

    /// Whether an expression's values leave the code that we follow.
    pub fn is_leaked(&self, at: At) -> bool {
        self.has_leak(self.var(at.first())) || self.leaks.expressions.contains(&at)
    }

    pub(super) fn has_leak(&self, var: Var) -> bool {
        self.cells.watchers(var).any(|watch| matches!(watch, Watch::Leak(_) | Watch::Expose(_)))
    }

    /// Where anything leaks that was made by the same expression as this object.
    pub fn leaks_of(&self, object: ObjectId) -> &[Leak] {
        let source = self.heap.source(object);
        source.leaks.get_or_init(|| {
            self.leaks_around(source.objects.iter().map(|&object| Kind::Object(object).into()))
        })
    }

    pub fn leaks_of_value(&self, kind: Kind) -> Vec<Leak> {
        self.leaks_around([kind.into()])
    }

    /// The SDK's values that are exported or escape.
    pub fn sdk_leaks(&self) -> Vec<(Value, Leak)> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        for &value in self.leaks.sdk_values.iter().filter(|&&value| seen.insert(value)) {
            for leak in self.leaks_around([identity(value)]) {
                if self.can_leak(value, leak.exposure, false) && leak.exposure != Exposure::Observed
                {
                    found.push((value, leak));
                }
            }
        }
        found
    }

    /// The leaks of some values, and of all that holds them.
    fn leaks_around(&self, values: impl IntoIterator<Item = Value>) -> Vec<Leak> {
        let values: Vec<Value> = values.into_iter().collect();
        let (mut found, mut known) = (Vec::new(), FxHashSet::default());
        for exposure in [Exposure::Escaped, Exposure::Exported, Exposure::Observed] {
            let mut pending: Vec<_> = values.iter().map(|&value| (value, None)).collect();
            let mut seen = FxHashSet::default();
            while let Some((value, mut holder)) = pending.pop() {
                if !self.leaks.exposed.contains(&(value, exposure)) || !seen.insert((value, holder))
                {
                    continue;
                }
                holder = holder.or(self.instance_storage(value));
                for leak in self.leaks.direct.get(&value).into_iter().flatten() {
                    let leak = Leak { holder, ..*leak };
                    if leak.exposure == exposure && known.insert(leak) {
                        found.push(leak);
                    }
                }
                if self.can_leak(value, exposure, false) {
                    pending.extend(self.holders_of(value).iter().map(|&outer| (outer, holder)));
                }
            }
        }
        found
    }

    /// The names of an instance's fields that hold a value that leaks with it, at any depth.
    pub fn fields_holding(&self, object: ObjectId, value: Value) -> Vec<&'a str> {
        let (mut pending, mut around) = (vec![identity(value)], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if self.instance_storage(value).is_none() && around.insert(value) {
                pending.extend(self.holders_of(value));
            }
        }
        let holds = |name: &&str| {
            let values =
                self.existing_field(object, name).map_or(&[][..], |var| self.values_in(var));
            values.iter().any(|&held| around.contains(&identity(held)))
        };
        self.heap[object].field_names.iter().copied().filter(holds).collect()
    }

    fn instance_storage(&self, value: Value) -> Option<ObjectId> {
        match value.kind {
            Kind::Instance(class) => self.object_at(class.first(), ObjectKind::Instance),
            Kind::Object(object) if self.heap[object].kind == ObjectKind::Instance => Some(object),
            _ => None,
        }
    }

    /// Options hold a parent or a dependency for its identity. Nobody reads its properties there.
    fn only_refers_to(&self, holder: Value, held: Value) -> bool {
        let Kind::Object(object) = holder.kind else { return false };
        let is_reference = |name| matches!(name, Some("parent" | "dependsOn" | "depends_on"));
        let entries = &self.heap[object].entries;
        let holds = |wanted: bool| {
            let mut entries = entries.iter().filter(|entry| is_reference(entry.name) == wanted);
            entries.any(|entry| self.cells.holds(entry.var, held))
        };
        entries.len() <= MAX_OPTIONS && holds(true) && !holds(false)
    }

    fn holders_of(&self, value: Value) -> &[Value] {
        let all = self.leaks.holders.get_or_init(|| {
            let mut holders: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
            for (holder, inside) in &self.leaks.insides {
                for &held in inside.iter().flat_map(|&var| self.values_in(var)) {
                    if self.can_leak(held, Exposure::Escaped, false)
                        && !self.only_refers_to(*holder, held)
                    {
                        holders.entry(identity(held)).or_default().push(*holder);
                    }
                }
            }
            holders
        });
        all.get(&value).map_or(&[], Vec::as_slice)
    }
}
