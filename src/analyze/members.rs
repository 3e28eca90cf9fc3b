//! Reading a member, an item or an element of any value.

use smallvec::SmallVec;

use super::frames::Spot;
use super::objects::{Additions, HeapObject, INDEXES, ObjectKind};
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{At, Flow, Kind, ObjectId, Timing, Type, TypeId, Value, Var};
use crate::api::{Scalar, Side};
use crate::ir::{AccessForm, Expr, Fact};
use crate::plan::{Property, RecordId, Shift};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum MemberKey<'a> {
    Named(&'a str),
    /// What a loop sees.
    Element,
    /// A key that we do not know.
    Any,
}

impl MemberKey<'_> {
    pub fn of_item(index: usize) -> Self {
        INDEXES.get(index).map_or(Self::Any, |&name| Self::Named(name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Load<'a> {
    pub key: MemberKey<'a>,
    pub to: Var,
    pub at: At,
    /// A key that is not there gives an absent value.
    pub lenient: bool,
}

impl Load<'_> {
    pub fn new(to: Var, at: impl Into<At>, lenient: bool) -> Self {
        Self { key: MemberKey::Any, to, at: at.into(), lenient }
    }
}

/// A place that reads one of the SDK's properties, or with `None` any of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Read {
    pub at: At,
    pub record: RecordId,
    pub property: Option<usize>,
}

impl<'a> Flow<'a> {
    pub(super) fn load(&mut self, base: Var, key: MemberKey<'a>, to: Var, at: impl Into<At>) {
        self.watch(base, Watch::Load(Load { key, ..Load::new(to, at, false) }));
    }

    pub(super) fn load_by(&mut self, base: Var, key: Spot, load: Load<'a>) {
        match self.program.word(key) {
            Some(name) => {
                self.watch(base, Watch::Load(Load { key: MemberKey::Named(name), ..load }))
            }
            None => {
                let Load { to, at, lenient, .. } = load;
                self.watch(self.var(key), Watch::LoadBy { base, to, at, lenient });
            }
        }
    }

    pub(super) fn key_of(&self, key: Value) -> Option<MemberKey<'a>> {
        match key.kind {
            Kind::Literal(at) => {
                Some(self.program.word(at).map_or(MemberKey::Any, MemberKey::Named))
            }
            Kind::Null | Kind::Undefined => None,
            _ => Some(MemberKey::Any),
        }
    }

    pub(super) fn load_from(&mut self, base: Value, load: Load<'a>) {
        // A member of an Output is an Output. Resources and classes are not resolved with it.
        let is_reference = matches!(base.kind, Kind::Instance(_) | Kind::Foreign)
            || base.ty.is_some_and(|ty| matches!(self.ty(ty), Type::Resource(_)));
        let to = match base.timing {
            Timing::Settled if is_reference => load.to,
            Timing::Promise => return,
            timing => self.filter_into(load.to, Via::Timed(timing)),
        };
        let mut load = Load { to, ..load };
        if let Some(ty) = base.ty {
            match self.load_typed(base, ty, load) {
                Some(to) => load.to = to,
                None => return,
            }
        }
        match (base.kind, load.key) {
            // A member of a Python enum stands for its value.
            (Kind::Scalar(_) | Kind::Literal(_) | Kind::Object(_), MemberKey::Named("value"))
                if self.is_enum_value(base, load) =>
            {
                self.add(load.to, base.kind)
            }
            // What a class inherits.
            (Kind::Object(object), _) if self.heap[object].kind == ObjectKind::Instance => {
                self.load_member(object, load)
            }
            (Kind::Object(object), _) => self.load_stored(object, load),
            (Kind::Instance(owner) | Kind::Class(owner), _) => {
                self.load_from_class(base, owner, load)
            }
            (Kind::Function(closure), _) => {
                let object =
                    self.allocate(self.frames.closure(closure).function, ObjectKind::Instance);
                self.load_stored(object, Load { lenient: false, ..load });
            }
            (Kind::Module(module), _) => self.load_export(module, load),
            (Kind::Named(path), MemberKey::Named(name)) => self.load_path(path, name, load.to),
            (Kind::Foreign, MemberKey::Named("id" | "urn")) => {
                self.add(load.to, Value::from(Kind::Scalar(Scalar::String)).at(Timing::Output));
            }
            (Kind::Foreign, _) => self.add(load.to, Value::from(Kind::Unknown).at(Timing::Output)),
            (Kind::Data, _) => {
                self.add(load.to, Kind::Data);
                if load.lenient {
                    self.add(load.to, self.absent());
                }
            }
            (Kind::Unknown | Kind::Named(_), _) => self.add(load.to, Kind::Unknown),
            (Kind::Scalar(_) | Kind::Literal(_), MemberKey::Named("length")) => {
                self.add(load.to, Kind::Scalar(Scalar::Integer))
            }
            (Kind::Scalar(_) | Kind::Literal(_), key) if !matches!(key, MemberKey::Named(name) if !is_index(name)) =>
            {
                self.add(load.to, Kind::Scalar(Scalar::String));
            }
            (Kind::Scalar(_) | Kind::Literal(_) | Kind::Null | Kind::Undefined, _)
                if load.lenient && !self.is_called(load.at) =>
            {
                self.add(load.to, self.absent());
            }
            _ => {}
        }
    }

    fn is_enum_value(&self, base: Value, load: Load) -> bool {
        let is_attribute = matches!(
            self.program.expr(load.at),
            Expr::Access { form: AccessForm::Dot, lenient: false, .. }
        );
        let is_literal = |object| {
            self.heap[object].kind != ObjectKind::Pair
                && !matches!(
                    self.program.expr(self.origin(object)),
                    Expr::Call { .. } | Expr::Class(_)
                )
        };
        is_attribute && !matches!(base.kind, Kind::Object(object) if !is_literal(object))
    }

    fn is_called(&self, at: At) -> bool {
        self.program.module(at).call_of(at.id).is_some()
    }

    pub(super) fn load_stored(&mut self, id: ObjectId, load: Load<'a>) {
        let object = &self.heap[id];
        let kind = object.kind;
        let is_list = matches!(kind, ObjectKind::List | ObjectKind::Pair);
        let mut spreads = object.spreads.clone();
        let mut is_certain = false;
        let traits = self.program.language.traits();
        match load.key {
            MemberKey::Named("length") if is_list => {
                return self.add(load.to, Kind::Scalar(Scalar::Integer));
            }
            // The sides of a map's entry.
            MemberKey::Named(side @ ("key" | "getKey" | "value" | "getValue"))
                if kind == ObjectKind::Pair =>
            {
                let key = MemberKey::of_item(usize::from(side.ends_with("alue")));
                return self.load_stored(id, Load { key, ..load });
            }
            MemberKey::Named(name) if is_list && !is_index(name) => return,
            MemberKey::Element
                if kind == ObjectKind::Record && !self.program.module(load.at).loops_see_pairs =>
            {
                return self.load_keys(Kind::Object(id).into(), load.to);
            }
            MemberKey::Element if matches!(kind, ObjectKind::Map | ObjectKind::Record) => {
                let pair = self.pair(object.at, None);
                let keys = self.field(pair, "0");
                self.load_keys(Kind::Object(id).into(), keys);
                let (all, values) = (self.gathered(id), self.field(pair, "1"));
                self.flow(all, values);
                return self.add(load.to, Kind::Object(pair));
            }
            MemberKey::Named(name) if !(is_list && name.starts_with('-')) => {
                let entries = object.entries.iter().filter(|entry| entry.is_written_as(name));
                let written: SmallVec<[_; 1]> = entries.map(|it| (it.position, it.var)).collect();
                let last = written.last().and_then(|&(position, _)| position);
                is_certain = (last.is_some() && !object.shrinks) || kind == ObjectKind::Pair;
                let is_left_out = self.is_left_out(id, name);
                spreads.retain(|&(position, _)| {
                    !is_left_out && last.is_none_or(|last| position > last)
                });
                written.into_iter().for_each(|(_, entry)| self.flow(entry, load.to));
                is_certain |= is_left_out;
            }
            _ => {
                let all = self.gathered(id);
                self.flow(all, load.to);
            }
        }
        self.note_reader(id, load);
        self.load_additions(id, load);
        // Whether the key may be missing is up to the first spread, if there is one.
        let is_bounded = is_list && !traits.has_undefined;
        let mut lenient = load.lenient && !is_certain && !is_bounded;
        for (_, source) in spreads {
            self.watch(self.var(source), Watch::Load(Load { lenient, ..load }));
            lenient = false;
        }
        if lenient {
            self.add(load.to, self.absent());
        }
    }

    /// Whether a key is not taken from spreads and bases. A method hides the one that it overrides.
    fn is_left_out(&self, id: ObjectId, name: &'a str) -> bool {
        self.heap[id].without.contains(&name)
            || (self.heap[id].kind == ObjectKind::Instance
                && self.heap.methods.contains(&(id, name)))
    }

    /// Loads what is stored in an object or merged into it, once there is any.
    fn load_additions(&mut self, id: ObjectId, load: Load<'a>) {
        let HeapObject { all, unkeyed, merged, ref mut additions, .. } = self.heap[id];
        if let Additions::NoneYet(loads) = additions {
            loads.push(load);
            if loads.len() == 1 {
                [all, merged].into_iter().for_each(|var| self.watch(var, Watch::Addition(id)));
            }
            return;
        }
        if let MemberKey::Named(name) = load.key {
            let field = self.field(id, name);
            self.flow(field, load.to);
            self.flow(unkeyed, load.to);
            if self.is_left_out(id, name) {
                return;
            }
        }
        self.watch(merged, Watch::Load(Load { lenient: false, ..load }));
    }

    pub(super) fn note_addition(&mut self, id: ObjectId) {
        let before = std::mem::replace(&mut self.heap[id].additions, Additions::Some);
        if let Additions::NoneYet(loads) = before {
            loads.into_iter().for_each(|load| self.load_additions(id, load));
        }
    }

    /// Keys are strings, unless the program computes others.
    pub(super) fn load_keys(&mut self, record: Value, to: Var) {
        self.add(to, Kind::Scalar(Scalar::String));
        if let Kind::Object(object) = record.kind {
            self.watch(self.heap[object].keys, Watch::Flow(to, Via::Narrowed(Fact::NotText)));
        }
    }

    fn note_reader(&mut self, object: ObjectId, load: Load<'a>) {
        if self.heap[object].kind != ObjectKind::List {
            self.heap.source_mut(object).readers.push((load.key, load.at));
        }
    }

    /// Adds what the type says of the member. Gives the variable that the member's actual
    /// values should go to, if they matter.
    fn load_typed(&mut self, base: Value, ty: TypeId, load: Load<'a>) -> Option<Var> {
        let is_sdk = matches!(base.kind, Kind::Sdk | Kind::Read(_) | Kind::Held(_));
        let timing =
            if matches!(self.ty(ty), Type::Resource(_)) { Timing::Output } else { Timing::Now };
        if let (MemberKey::Any, Some(record)) = (load.key, self.record_of(ty).filter(|_| is_sdk)) {
            self.reads.push(Read { at: load.at, record, property: None });
        }
        let Some(member) = self.member_type(ty, load.key) else {
            let kind = match load.key {
                _ if !is_sdk => return Some(load.to),
                MemberKey::Named("id" | "urn") => Kind::Scalar(Scalar::String),
                MemberKey::Named("length") => Kind::Scalar(Scalar::Integer),
                // With the SDK at hand, we know that there is no such property.
                MemberKey::Named(_)
                    if timing == Timing::Output && self.program.migration.has_sdks() =>
                {
                    return None;
                }
                _ if timing == Timing::Output => Kind::Unknown,
                _ => Kind::Data,
            };
            self.add(load.to, Value::from(kind).at(timing));
            return None;
        };
        if let Type::Property { record, index, optional } = *self.ty(member) {
            self.reads.push(Read { at: load.at, record, property: Some(index) });
            return self.load_property(record, index, optional, timing, load);
        }
        self.add_declared(member, timing, load.to);
        let is_map = matches!(self.ty(ty), Type::Map(_) | Type::Sdk(Shift::Map(_), _));
        if is_map && load.lenient && !self.program.language.traits().has_undefined {
            self.add(load.to, self.absent());
        }
        (!is_sdk).then(|| self.filter_into(load.to, Via::Declared(member)))
    }

    fn load_property(
        &mut self,
        id: RecordId,
        index: usize,
        optional: bool,
        timing: Timing,
        load: Load<'a>,
    ) -> Option<Var> {
        let record = self.record(id);
        let Property { shift, was_optional, .. } = &record.properties[index];
        let ty = self.intern(Type::Sdk(shift.clone(), record.side));
        if optional || *was_optional {
            self.add(load.to, self.absent().at(timing));
        }
        if !changes_outline(shift) {
            self.add_declared(ty, timing, load.to);
            return (record.side == Side::Input)
                .then(|| self.filter_into(load.to, Via::Declared(ty)));
        }
        let is_pattern =
            matches!(self.program.expr(load.at), Expr::Access { form: AccessForm::Pattern, .. });
        let kind = if is_pattern { Kind::Held(load.at) } else { Kind::Read(load.at) };
        self.add(load.to, Value::from(kind).at(timing).typed(ty));
        (record.side == Side::Input).then(|| self.helper(load.at.first(), Role::Written))
    }

    /// What the program wrote to the input that this access reads back.
    pub fn written_behind(&self, read: At) -> &[Value] {
        self.existing_helper(read.first(), Role::Written).map_or(&[], |var| self.values_in(var))
    }
}

/// Whether a reader must be adapted at the property itself, not at the properties inside it.
pub fn changes_outline(shift: &Shift) -> bool {
    match shift {
        Shift::Wrap(_)
        | Shift::Unwrap(_)
        | Shift::Retype { .. }
        | Shift::Recode(_)
        | Shift::Convert { from: Some(_), .. } => true,
        Shift::List(inner) | Shift::Map(inner) => changes_outline(inner),
        _ => false,
    }
}

pub(super) fn is_index(name: &str) -> bool {
    name.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit())
}
