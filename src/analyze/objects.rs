//! Lists, records and instances: what is put in them, and where they are let out of sight.

use std::cell::OnceCell;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};

use smallvec::SmallVec;

use super::frames::Spot;
use super::members::{Load, MemberKey};
use super::solver::Role;
use super::watch::Watch;
use super::{At, Exposure, Flow, Kind, Leak, Value, Var};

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

/// Everything made by one expression in one frame.
pub(super) struct HeapObject<'a> {
    pub at: Spot,
    /// Its index in `Heap::sources`.
    source: u32,
    /// It is a builder block.
    pub is_block: bool,
    /// For an instance, the names of its fields.
    pub field_names: Vec<&'a str>,
    pub kind: ObjectKind,
    /// What is stored under keys that we do not know.
    pub unkeyed: Var,
    /// The values of its computed keys.
    pub keys: Var,
    /// Everything stored in it, with its literal's named entries only once they are `gathered`.
    pub all: Var,
    is_gathered: bool,
    pub additions: Additions<'a>,
    pub entries: Vec<ObjectEntry<'a>>,
    /// Records spread in its literal, each with its position there.
    pub spreads: Vec<(usize, Spot)>,
    /// Records that are, or may be, merged into it later.
    pub merged: Var,
    /// Keys that it does not take over from those records.
    pub without: Vec<&'a str>,
    pub length: Length,
    /// It is cut to this many items.
    pub limit: Option<usize>,
    /// Items or keys are taken out of it.
    pub shrinks: bool,
    /// Where one more item is appended.
    pub appends: Vec<At>,
    /// What it holds once the program is solved.
    pub elements: OnceCell<Vec<Value>>,
}

/// Whether an object holds more than the named entries of its literal. Most never do, and a load
/// from those needs no variable for the member and no watcher on what might be added.
pub(super) enum Additions<'a> {
    /// With the loads that must see any that come.
    NoneYet(Vec<Load<'a>>),
    Some,
}

/// A key and value that the program writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ObjectEntry<'a> {
    /// `None` if the key is computed; the values of `key` then say what it may be.
    pub name: Option<&'a str>,
    pub key: At,
    pub value: At,
    /// Its place in the literal; `None` if it is stored later.
    pub position: Option<usize>,
    /// The values of `value` in the call that made this object, and no other's.
    pub var: Var,
    pub(super) keys: Var,
}

impl<'a> ObjectEntry<'a> {
    /// Whether it is read from its expression, and is in none of its object's variables.
    pub(super) fn is_in_place(&self) -> bool {
        self.name.is_some() && self.position.is_some()
    }

    /// Whether the object's literal writes it under this name.
    pub(super) fn is_written_as(&self, name: &str) -> bool {
        self.name == Some(name) && self.position.is_some()
    }

    /// An item of a list, which has no key of its own.
    pub(super) fn item(
        name: Option<&'a str>,
        value: At,
        var: Var,
        position: Option<usize>,
    ) -> Self {
        Self { name, key: value, value, position, var, keys: var }
    }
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

/// What is known of all the objects that one expression makes, in whichever frame.
#[derive(Default)]
pub(super) struct ObjectSource<'a> {
    pub objects: SmallVec<[ObjectId; 1]>,
    /// Where they are changed after they are made.
    changes: Vec<At>,
    /// The places that look at a key, or with `MemberKey::Any` at all.
    pub readers: Vec<(MemberKey<'a>, At)>,
    pub leaks: OnceCell<Vec<Leak>>,
}

#[derive(Default)]
pub(super) struct Heap<'a> {
    objects: Vec<HeapObject<'a>>,
    sources: Vec<ObjectSource<'a>>,
    by_origin: FxHashMap<(Spot, ObjectKind), ObjectId>,
    source_indexes: FxHashMap<(At, ObjectKind), u32>,
    fields: FxHashMap<(ObjectId, &'a str), Var>,
    /// The methods that each class declares.
    pub methods: FxHashSet<(ObjectId, &'a str)>,
    /// How many classes lie above each, and the object that holds what the deepest ones inherit.
    pub lineage: FxHashMap<At, (usize, Option<ObjectId>)>,
    /// Calls that go through a record's entries only to copy them.
    pub copying_calls: FxHashSet<At>,
}

impl<'a> Heap<'a> {
    pub fn source(&self, object: ObjectId) -> &ObjectSource<'a> {
        &self.sources[self[object].source as usize]
    }

    pub fn source_mut(&mut self, object: ObjectId) -> &mut ObjectSource<'a> {
        &mut self.sources[self.objects[object.0 as usize].source as usize]
    }

    /// Each frame has noted the same places again.
    pub fn finish(&mut self) {
        for source in &mut self.sources {
            source.readers.sort_unstable();
            source.readers.dedup();
            source.changes.sort_unstable();
            source.changes.dedup();
        }
    }
}

impl<'a> Index<ObjectId> for Heap<'a> {
    type Output = HeapObject<'a>;

    fn index(&self, id: ObjectId) -> &HeapObject<'a> {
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
    pub(super) fn allocate(&mut self, at: Spot, kind: ObjectKind) -> ObjectId {
        self.object_at(at, kind).unwrap_or_else(|| {
            let id = ObjectId(self.heap.objects.len() as u32);
            let Heap { sources, source_indexes, .. } = &mut self.heap;
            let source = *source_indexes.entry((at.at(), kind)).or_insert_with(|| {
                sources.push(ObjectSource::default());
                sources.len() as u32 - 1
            });
            sources[source as usize].objects.push(id);
            let object = HeapObject {
                at,
                source,
                is_block: false,
                field_names: Vec::new(),
                kind,
                unkeyed: self.fresh(),
                keys: self.fresh(),
                all: self.fresh(),
                is_gathered: false,
                additions: Additions::NoneYet(Vec::new()),
                elements: OnceCell::new(),
                entries: Vec::new(),
                spreads: Vec::new(),
                merged: self.fresh(),
                without: Vec::new(),
                length: Length::Unbounded,
                limit: None,
                shrinks: false,
                appends: Vec::new(),
            };
            self.flow(object.unkeyed, object.all);
            self.heap.objects.push(object);
            self.heap.by_origin.insert((at, kind), id);
            id
        })
    }

    pub(super) fn object_at(&self, at: Spot, kind: ObjectKind) -> Option<ObjectId> {
        self.heap.by_origin.get(&(at, kind)).copied()
    }

    pub fn origin(&self, object: ObjectId) -> At {
        self.heap[object].at.at()
    }

    pub(super) fn entry(&self, key: Spot, value: Spot, position: Option<usize>) -> ObjectEntry<'a> {
        let (name, keys, var) = (self.program.word(key), self.var(key), self.var(value));
        ObjectEntry { name, key: key.at(), value: value.at(), position, keys, var }
    }

    pub(super) fn field(&mut self, object: ObjectId, name: &'a str) -> Var {
        self.existing_field(object, name).unwrap_or_else(|| {
            let var = self.fresh();
            self.flow(var, self.heap[object].all);
            self.heap.fields.insert((object, name), var);
            if self.heap[object].kind == ObjectKind::Instance {
                self.heap[object].field_names.push(name);
            }
            var
        })
    }

    pub(super) fn existing_field(&self, object: ObjectId, name: &str) -> Option<Var> {
        let fields: &FxHashMap<(ObjectId, &str), Var> = &self.heap.fields;
        fields.get(&(object, name)).copied()
    }

    pub(super) fn put(&mut self, object: ObjectId, key: MemberKey<'a>, value: Var) {
        let slot = match key {
            MemberKey::Named(name) => self.field(object, name),
            _ => self.heap[object].unkeyed,
        };
        self.flow(value, slot);
    }

    /// The variable of everything that an object holds.
    pub(super) fn gathered(&mut self, object: ObjectId) -> Var {
        let all = self.heap[object].all;
        if !std::mem::replace(&mut self.heap[object].is_gathered, true) {
            let entries: Vec<_> = self.entries_in_place(object).collect();
            entries.into_iter().for_each(|entry| self.flow(entry, all));
        }
        all
    }

    pub(super) fn entries_in_place(&self, object: ObjectId) -> impl Iterator<Item = Var> {
        self.heap[object].entries.iter().filter(|entry| entry.is_in_place()).map(|entry| entry.var)
    }

    /// Everything that an object is known to hold so far.
    pub(super) fn held_by(&self, object: ObjectId) -> Vec<Value> {
        let variables = self.entries_in_place(object).chain([self.heap[object].all]);
        let mut seen = FxHashSet::default();
        let values = variables.flat_map(|var| self.values_in(var)).copied();
        values.filter(|&value| seen.insert(value)).collect()
    }

    pub(super) fn note_append(&mut self, list: ObjectId, at: At) {
        if !self.heap[list].appends.contains(&at) {
            self.heap[list].appends.push(at);
            self.note_change(list, at);
        }
    }

    pub(super) fn note_change(&mut self, object: ObjectId, at: impl Into<At>) {
        self.heap.source_mut(object).changes.push(at.into());
    }

    pub fn changes_of(&self, object: ObjectId) -> &[At] {
        &self.heap.source(object).changes
    }

    pub(super) fn copy_elements(&mut self, source: Var, list: ObjectId, at: Spot) {
        self.load(source, MemberKey::Element, self.heap[list].unkeyed, at);
    }

    pub(super) fn store_by(&mut self, base: Var, key: Spot, value: Spot) {
        match self.program.word(key) {
            Some(name) => {
                self.watch(base, Watch::Store { name: MemberKey::Named(name), key: key.id, value })
            }
            None => self.watch(self.var(key), Watch::StoreBy { base, key, value }),
        }
    }

    pub(super) fn store_in(&mut self, base: Value, name: MemberKey<'a>, key: Spot, value: Spot) {
        let entry = self.entry(key, value, None);
        let object = match base.kind {
            Kind::Object(object) => object,
            Kind::Instance(owner) | Kind::Class(owner) => {
                self.allocate(owner.first(), ObjectKind::Instance)
            }
            Kind::Function(closure) => {
                self.allocate(self.frames.closure(closure).function, ObjectKind::Instance)
            }
            Kind::Module(module) => return self.store_export(module, name, value),
            Kind::Read(read)
                if let Some(written) = self.existing_helper(read.first(), Role::Written) =>
            {
                return self.watch(written, Watch::Store { name, key: key.id, value });
            }
            // A record that we know only by its SDK type is written to here.
            Kind::Declared | Kind::Unknown | Kind::Data if base.ty.is_some() => {
                let object = self.allocate(key, ObjectKind::Record);
                self.types.demands.extend(base.ty.map(|ty| (key.at(), object, ty)));
                object
            }
            Kind::Null | Kind::Undefined | Kind::Declared => return,
            _ => return self.leak(value, value, Exposure::Escaped),
        };
        if !self.heap[object].entries.iter().rev().take(4).any(|known| *known == entry) {
            self.heap[object].entries.push(entry);
        }
        self.note_change(object, key);
        self.flow(self.var(key), self.heap[object].keys);
        // Assigning to the only item leaves a list as long as it was.
        match self.program.module(value).is_absent(value.id) {
            true => self.heap[object].shrinks = true,
            false
                if name == MemberKey::Named("0")
                    && self.heap[object].entries[0].position.is_some() => {}
            false => self.heap[object].length = Length::Unbounded,
        }
        self.put(object, name, self.var(value));
    }
}
