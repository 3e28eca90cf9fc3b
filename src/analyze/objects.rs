//! Lists, records and instances: what is put in them, and where they are let out of sight.

use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};

use super::members::Key;
use super::solver::Watch;
use super::{At, Flow, Kind, Timing, Value, Var};

/// The keys of a list's first items. Later ones are not told apart.
pub(super) const INDEXES: [&str; 12] =
    ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    List,
    Record,
    /// A record that a loop sees as pairs.
    Map,
    /// One element of such a loop.
    Pair,
    /// All instances of one class, and the class itself.
    Instance,
}

/// Everything made by one expression.
pub(super) struct Object<'a> {
    pub at: At,
    pub kind: ObjectKind,
    /// What is stored under keys that we do not know.
    pub unkeyed: Var,
    /// The values of its computed keys.
    pub keys: Var,
    /// Everything stored in it.
    pub all: Var,
    pub entries: Vec<Entry<'a>>,
    /// Records spread in its literal, each with its position there.
    pub spreads: Vec<(usize, At)>,
    /// Records that are, or may be, merged into it later.
    pub merged: Var,
    /// Keys that it does not take over from those records.
    pub without: Vec<&'a str>,
    pub length: Length,
    /// It is cut to this many items.
    pub limit: Option<usize>,
    /// Items or keys are taken out of it.
    pub shrinks: bool,
    /// Where it is changed after it is made.
    pub changes: Vec<At>,
    /// Where one more item is appended.
    pub appends: Vec<At>,
    /// The places that look at a key, or with `Key::Any` at all.
    pub readers: Vec<(Key<'a>, At)>,
    pub leaks: Vec<Leak>,
}

/// A key and value that the program writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry<'a> {
    /// `None` if the key is computed; the values of `key` then say what it may be.
    pub name: Option<&'a str>,
    pub key: At,
    pub value: At,
    /// Its place in the literal; `None` if it is stored later.
    pub position: Option<usize>,
}

#[derive(Debug, Clone)]
pub(super) enum Length {
    /// `own` items and those of `sources`; unless `exact`, possibly fewer.
    Sum {
        own: usize,
        sources: Vec<Var>,
        exact: bool,
    },
    Unbounded,
}

/// A place where values leave the code that we follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Leak {
    pub place: At,
    pub exposure: Exposure,
    /// The innermost instance of the program's own classes that the value leaves in.
    pub holder: Option<ObjectId>,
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

#[derive(Default)]
pub(super) struct Heap<'a> {
    objects: Vec<Object<'a>>,
    by_origin: FxHashMap<(At, ObjectKind), ObjectId>,
    fields: FxHashMap<(ObjectId, &'a str), Var>,
    /// Calls that go through a record's entries only to copy them.
    pub copying_calls: FxHashSet<At>,
    leaked: FxHashSet<(Value, Leak)>,
    /// The SDK's values that leak, in the order found.
    sdk_leaks: Vec<(Value, Leak)>,
    leaks_by_kind: FxHashMap<Kind, Vec<Leak>>,
}

impl<'a> Index<ObjectId> for Heap<'a> {
    type Output = Object<'a>;

    fn index(&self, id: ObjectId) -> &Object<'a> {
        &self.objects[id.0 as usize]
    }
}

impl IndexMut<ObjectId> for Heap<'_> {
    fn index_mut(&mut self, id: ObjectId) -> &mut Self::Output {
        &mut self.objects[id.0 as usize]
    }
}

impl<'a> Flow<'a> {
    /// The object of this kind that an expression makes.
    pub(super) fn allocate(&mut self, at: At, kind: ObjectKind) -> ObjectId {
        self.object_at(at, kind).unwrap_or_else(|| {
            let id = ObjectId(self.heap.objects.len() as u32);
            let object = Object {
                at,
                kind,
                unkeyed: self.fresh(),
                keys: self.fresh(),
                all: self.fresh(),
                entries: Vec::new(),
                spreads: Vec::new(),
                merged: self.fresh(),
                without: Vec::new(),
                length: Length::Unbounded,
                limit: None,
                shrinks: false,
                changes: Vec::new(),
                appends: Vec::new(),
                readers: Vec::new(),
                leaks: Vec::new(),
            };
            self.flow(object.unkeyed, object.all);
            self.heap.objects.push(object);
            self.heap.by_origin.insert((at, kind), id);
            id
        })
    }

    pub fn object_at(&self, at: At, kind: ObjectKind) -> Option<ObjectId> {
        self.heap.by_origin.get(&(at, kind)).copied()
    }

    pub fn origin(&self, object: ObjectId) -> At {
        self.heap[object].at
    }

    pub fn leaks_of(&self, object: ObjectId) -> &[Leak] {
        &self.heap[object].leaks
    }

    pub fn leaks_of_value(&self, kind: Kind) -> &[Leak] {
        self.heap.leaks_by_kind.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn sdk_leaks(&self) -> &[(Value, Leak)] {
        &self.heap.sdk_leaks
    }

    pub(super) fn field(&mut self, object: ObjectId, name: &'a str) -> Var {
        self.existing_field(object, name).unwrap_or_else(|| {
            let var = self.fresh();
            self.flow(var, self.heap[object].all);
            self.heap.fields.insert((object, name), var);
            var
        })
    }

    /// The names of the fields that hold this very value.
    pub fn fields_holding(&self, object: ObjectId, value: Value) -> Vec<&'a str> {
        let fields = self.heap.fields.iter().filter(|((owner, _), _)| *owner == object);
        let holding = fields.filter(|(_, field)| self.values_in(**field).contains(&value));
        holding.map(|((_, name), _)| *name).collect()
    }

    pub(super) fn existing_field(&self, object: ObjectId, name: &str) -> Option<Var> {
        let fields: &FxHashMap<(ObjectId, &str), Var> = &self.heap.fields;
        fields.get(&(object, name)).copied()
    }

    pub(super) fn put(&mut self, object: ObjectId, key: Key<'a>, value: Var) {
        let slot = match key {
            Key::Named(name) => self.field(object, name),
            _ => self.heap[object].unkeyed,
        };
        self.flow(value, slot);
    }

    pub(super) fn note_append(&mut self, list: ObjectId, at: At) {
        if !self.heap[list].appends.contains(&at) {
            self.heap[list].appends.push(at);
            self.heap[list].changes.push(at);
        }
    }

    pub fn changes_of(&self, object: ObjectId) -> &[At] {
        &self.heap[object].changes
    }

    pub(super) fn copy_elements(&mut self, source: Var, list: ObjectId, at: At) {
        self.load(source, Key::Element, self.heap[list].unkeyed, at);
    }

    pub(super) fn store_by(&mut self, base: Var, key: At, value: At) {
        match self.program.word(key) {
            Some(name) => self.watch(base, Watch::Store { name: Key::Named(name), key, value }),
            None => self.watch(self.var(key), Watch::StoreBy { base, key, value }),
        }
    }

    pub(super) fn store_in(&mut self, base: Value, name: Key<'a>, key: At, value: At) {
        let entry = Entry { name: self.program.word(key), key, value, position: None };
        let object = match base.kind {
            Kind::Object(object) => object,
            Kind::Instance(owner) | Kind::Class(owner) | Kind::Function(owner) => {
                self.allocate(owner, ObjectKind::Instance)
            }
            Kind::Module(module) => return self.store_export(module, name, value),
            Kind::Read(read) if let Some(written) = self.existing_helper(read, "written") => {
                return self.watch(written, Watch::Store { name, key, value });
            }
            // A record that we know only by its SDK type is written to here.
            Kind::Declared | Kind::Unknown | Kind::Data if base.ty.is_some() => {
                let object = self.allocate(key, ObjectKind::Record);
                self.types.demands.extend(base.ty.map(|ty| (key, object, ty)));
                object
            }
            Kind::Null | Kind::Undefined | Kind::Declared => return,
            _ => return self.leak(value, value, Exposure::Escaped),
        };
        if !self.heap[object].entries.iter().rev().take(4).any(|known| *known == entry) {
            self.heap[object].entries.push(entry);
        }
        self.heap[object].changes.push(key);
        self.flow(self.var(key), self.heap[object].keys);
        // Assigning to the only item leaves a list as long as it was.
        match self.program.module(value).is_absent(value.id) {
            true => self.heap[object].shrinks = true,
            false if name == Key::Named("0") && self.heap[object].entries[0].position.is_some() => {
            }
            false => self.heap[object].length = Length::Unbounded,
        }
        self.put(object, name, self.var(value));
    }

    pub(super) fn leak(&mut self, value: At, place: At, exposure: Exposure) {
        self.watch(self.var(value), Watch::Leak(Leak { place, exposure, holder: None }));
    }

    pub(super) fn leak_value(&mut self, value: Value, leak: Leak) {
        let is_escape = leak.exposure == Exposure::Escaped;
        let object = match value.kind {
            Kind::Object(object) => object,
            // A resource is passed by reference, so looking at it shows none of its fields.
            Kind::Instance(class) if leak.exposure != Exposure::Observed => {
                self.allocate(class, ObjectKind::Instance)
            }
            Kind::Module(module) => return self.leak_module(module, leak),
            Kind::Function(function) => return self.leak_function(function, leak),
            Kind::Sdk | Kind::Held(_) | Kind::Read(_) | Kind::Named(_) => {
                let is_sdk = !matches!(value.kind, Kind::Named(path) if !is_escape || self.symbol(path).is_none());
                if is_sdk && self.heap.leaked.insert((value.at(Timing::Now), leak)) {
                    self.heap.sdk_leaks.push((value, leak));
                    self.heap.leaks_by_kind.entry(value.kind).or_default().push(leak);
                }
                return;
            }
            _ => return,
        };
        let is_instance = matches!(value.kind, Kind::Instance(_));
        let leak = Leak { holder: is_instance.then_some(object).or(leak.holder), ..leak };
        if !self.heap.leaked.insert((Kind::Object(object).into(), leak)) {
            return;
        }
        self.heap[object].leaks.push(leak);
        let Object { all, merged, ref spreads, .. } = self.heap[object];
        let inside: Vec<_> =
            spreads.iter().map(|&(_, source)| self.var(source)).chain([all, merged]).collect();
        inside.into_iter().for_each(|var| self.watch(var, Watch::Leak(leak)));
    }
}
