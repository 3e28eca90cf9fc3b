//! Pushing the SDK's types into the values that reach it, to learn which entry of which record
//! sets which property. All demands are gathered before anything is edited.

use std::sync::Arc;

use super::Sites;
use super::describe;
use super::outcome::Change;
use crate::analyze::{At, Contents, Found, Kind, ObjectId, ObjectKind, Type, TypeId, Value};
use crate::api::{Name, Side};
use crate::ir::Expr;
use crate::plan::{Property, PropertyFate, Record, RecordId, Shift, Symbol};

/// Values, and the expression that has them if it is one.
pub(super) type Part = (Vec<Value>, Option<At>);

/// Python's keyword for a resource's own name. A property of that name gets an underscore.
const RESOURCE_NAME: &str = "resource_name";

#[derive(Debug, Clone)]
pub(super) struct Expectation {
    /// The call or annotation that expects it.
    pub place: At,
    pub group: Option<String>,
    /// It comes from a type of the SDK, which a literal made there has no way to avoid.
    pub is_declared: bool,
    /// Nothing more is added before the SDK gets the record.
    pub is_complete: bool,
    /// It takes no Outputs, as a function's plain form.
    pub is_plain: bool,
    /// Its keywords include the resource's own name.
    pub takes_resource_name: bool,
    /// If the same call also makes other things, what this record is for.
    pub among_others: Option<Arc<Symbol>>,
}

impl Expectation {
    /// The key that sets a property here.
    pub fn key(&self, name: String) -> String {
        if self.takes_resource_name && name == RESOURCE_NAME { name + "_" } else { name }
    }
}

/// One of the SDK's properties.
#[derive(Debug, Clone)]
pub(super) struct Target {
    pub record: Arc<Record>,
    pub index: usize,
    pub group: Option<String>,
    /// It takes no Outputs.
    pub is_plain: bool,
}

impl Target {
    pub fn new(record: &Arc<Record>, index: usize, expectation: &Expectation) -> Self {
        Self {
            record: record.clone(),
            index,
            group: expectation.group.clone(),
            is_plain: expectation.is_plain,
        }
    }

    pub fn property(&self) -> &Property {
        &self.record.properties[self.index]
    }

    pub fn change(&self) -> Change {
        Change {
            group: self.group.clone(),
            ..describe::property(&self.record.owner, self.property())
        }
    }

    /// Whether one edit serves both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let (one, other) = (self.property(), other.property());
        one.fate == other.fate && same_outline(&one.shift, &other.shift)
    }
}

/// Whether two pairs of types change a value itself in the same way.
pub(super) fn same_outline(one: &Shift, other: &Shift) -> bool {
    match (one.inner(), other.inner()) {
        _ if !one.affects_value() && !other.affects_value() => true,
        (Some(a), Some(b)) => {
            std::mem::discriminant(one) == std::mem::discriminant(other) && same_outline(a, b)
        }
        _ => one == other,
    }
}

/// A place that takes one of the SDK's records, with all that reaches it.
pub(super) struct Sink<'a> {
    pub expectation: Expectation,
    pub record: Arc<Record>,
    /// `None` for a map.
    pub id: Option<RecordId>,
    pub written: Option<At>,
    pub contents: Contents<'a>,
}

pub(super) struct Demand<'a> {
    pub sink: usize,
    pub found: Found<'a>,
    pub target: Target,
}

impl<'a> Sites<'a> {
    /// The parts together make one record.
    pub(super) fn expect_record(
        &mut self,
        parts: &[Part],
        id: RecordId,
        expectation: &Expectation,
    ) {
        let record = self.flow.record(id);
        let mut contents = self.gather(parts);
        if expectation.takes_resource_name {
            contents.entries.retain(|found| found.name != RESOURCE_NAME);
            let escaped = |found: &&mut Found| found.name.strip_suffix('_') == Some(RESOURCE_NAME);
            contents
                .entries
                .iter_mut()
                .filter(escaped)
                .for_each(|found| found.name = RESOURCE_NAME);
        }
        if let Some(symbol) = &expectation.among_others {
            contents.entries.retain_mut(|found| {
                let is_paired = self.is_passed_with(found.object, symbol);
                found.is_ambiguous |= is_paired.is_none();
                is_paired != Some(false)
            });
        }
        let mut is_new = contents.objects.is_empty();
        for &object in &contents.objects {
            is_new |= self.visited.insert((expectation.place, object, id));
        }
        if is_new {
            self.add_sink(
                record,
                Some(id),
                parts.first().and_then(|part| part.1),
                contents,
                expectation,
            );
        }
    }

    /// Whether a record is written beside this class or function, as in `create(Class, {...})`.
    /// `None` if it is beside none.
    fn is_passed_with(&self, record: ObjectId, symbol: &Symbol) -> Option<bool> {
        let call = self.program.parent(self.flow.origin(record))?;
        let (Expr::Call { args, .. } | Expr::List(args)) = self.program.expr(call) else {
            return None;
        };
        args.iter().map(|&id| call.with(id)).find_map(|argument| {
            match *self.flow.values(argument) {
                [Value { kind: Kind::Named(path), .. }] => {
                    Some(self.flow.symbol(path).is_some_and(|found| found.path == symbol.path))
                }
                [Value { kind: Kind::Class(_), .. }] => Some(false),
                _ => None,
            }
        })
    }

    pub(super) fn gather(&self, parts: &[Part]) -> Contents<'a> {
        let mut all = Contents::default();
        for (values, written) in parts {
            let Contents { entries, unseen, objects } = self.flow.contents(values, *written);
            all.entries.extend(entries);
            all.unseen.extend(unseen);
            all.objects.extend(objects);
        }
        all
    }

    fn add_sink(
        &mut self,
        record: Arc<Record>,
        id: Option<RecordId>,
        written: Option<At>,
        contents: Contents<'a>,
        expectation: &Expectation,
    ) {
        let (sink, entries) = (self.sinks.len(), contents.entries.clone());
        self.sinks.push(Sink {
            expectation: expectation.clone(),
            record: record.clone(),
            id,
            written,
            contents,
        });
        let inside = Expectation {
            is_complete: true,
            takes_resource_name: false,
            among_others: None,
            ..expectation.clone()
        };
        for found in entries {
            let shift = match record.index_of(found.name) {
                Some(index) => {
                    let demand =
                        Demand { sink, found, target: Target::new(&record, index, expectation) };
                    self.demands.entry(found.entry.value).or_default().push(demand);
                    let property = &record.properties[index];
                    Some(&property.shift)
                        .filter(|_| !matches!(property.fate, PropertyFate::Removed(_)))
                }
                // The key is renamed already, but what is inside it may not be.
                None => record.renamed_to(found.name).map(|property| &property.shift),
            };
            if let Some(shift) = shift.filter(|_| !found.is_hidden) {
                let values = self.flow.values_in(found.entry.var).to_vec();
                self.descend(&values, Some(found.entry.value), shift, &inside);
            }
        }
    }

    pub(super) fn descend_into(&mut self, value: At, shift: &Shift, expectation: &Expectation) {
        let values = self.flow.values(value).to_vec();
        self.descend(&values, Some(value), shift, expectation);
    }

    /// Looks for records inside values of either the old or the new outline.
    pub(super) fn descend(
        &mut self,
        values: &[Value],
        written: Option<At>,
        shift: &Shift,
        expectation: &Expectation,
    ) {
        let is_list = |value: &Value| self.flow.container_of(*value) == Some(ObjectKind::List);
        let (lists, others): (Vec<Value>, Vec<Value>) =
            values.iter().filter(|value| !value.is_absent()).partition(|value| is_list(value));
        let inner = match shift {
            Shift::Map(inner) if inner.affects_value() => {
                return self.expect_map(&others, written, inner, expectation);
            }
            _ if shift.nested_record().is_none() => return,
            Shift::Record(record) => {
                if !others.is_empty() {
                    self.expect_record(&[(others, written)], *record, expectation);
                }
                shift
            }
            Shift::Map(inner) => {
                for object in self.flow.contents(&others, written).objects {
                    self.descend_into_items(Kind::Object(object).into(), inner, expectation);
                }
                return;
            }
            _ => {
                let inner = shift.inner().expect("only containers hold records");
                self.descend(&others, written, inner, expectation);
                inner
            }
        };
        for list in lists {
            match list.kind {
                Kind::Object(_) => self.descend_into_items(list, inner, expectation),
                _ => self.descend(&[Value { ty: None, ..list }], written, inner, expectation),
            }
        }
    }

    fn descend_into_items(&mut self, container: Value, inner: &Shift, expectation: &Expectation) {
        let Kind::Object(object) = container.kind else { return };
        if !self.visited.insert((
            expectation.place,
            object,
            inner.nested_record().expect("checked by `descend`"),
        )) {
            return;
        }
        let mut others = self.flow.elements(object).to_vec();
        for item in self.flow.items(object).to_vec() {
            let values = self.flow.values_in(item.var).to_vec();
            others.retain(|other| !values.contains(other));
            self.descend(&values, Some(item.value), inner, expectation);
        }
        others.into_iter().for_each(|other| self.descend(&[other], None, inner, expectation));
    }

    /// A map whose values change is a record in which every key is such a property.
    fn expect_map(
        &mut self,
        values: &[Value],
        written: Option<At>,
        inner: &Shift,
        expectation: &Expectation,
    ) {
        let mut contents = self.flow.contents(values, written);
        contents.unseen.clear();
        let owner =
            written.and_then(|value| self.demands.get(&value)?.last()).map(|demand| &demand.target);
        let owner = owner.map_or("The map".into(), |target| {
            format!("{}.{}", target.record.owner, target.property().name.camel)
        });
        let properties = contents.entries.iter().map(|found| Property {
            name: Name { camel: found.name.into(), snake: found.name.into() },
            old: crate::api::Ty::Unknown,
            new: crate::api::Ty::Unknown,
            changes: Vec::new(),
            remains: true,
            replaces: false,
            fate: PropertyFate::Kept,
            shift: inner.clone(),
            was_optional: true,
            is_optional: true,
            default_change: None,
        });
        let record = Record {
            owner,
            successor: None,
            side: Side::Input,
            properties: properties.collect(),
            newly_required: Vec::new(),
            positions: Vec::new(),
            stable_positions: None,
        };
        self.add_sink(record.into(), None, written, contents, expectation);
    }

    pub(super) fn collect_declarations(&mut self) {
        let mut seen = rustc_hash::FxHashSet::default();
        for declared in self.flow.declarations() {
            let expectation = Expectation {
                place: declared.place,
                group: None,
                is_declared: true,
                is_complete: false,
                is_plain: false,
                takes_resource_name: false,
                among_others: None,
            };
            self.expect_type(
                &declared.values,
                declared.written,
                declared.ty,
                &expectation,
                &mut seen,
            );
        }
    }

    fn expect_type(
        &mut self,
        values: &[Value],
        written: Option<At>,
        ty: TypeId,
        expectation: &Expectation,
        seen: &mut rustc_hash::FxHashSet<(At, Value, TypeId)>,
    ) {
        if let Some((record, index)) = self.flow.property_of(ty) {
            let target = Target::new(&self.flow.record(record), index, expectation);
            self.descend(values, written, &target.property().shift, expectation);
            return self.typed_values.extend(written.map(|value| (value, target)));
        }
        let is_new = |value: &&Value| {
            matches!(value.kind, Kind::Object(_))
                && seen.insert((written.unwrap_or(expectation.place), **value, ty))
        };
        let objects: Vec<Value> = values.iter().filter(is_new).copied().collect();
        let mut contents = self.flow.contents(&objects, written);
        let mut record = None;
        for found in std::mem::take(&mut contents.entries) {
            let Some(member) = self.flow.type_of_member(ty, Some(found.name)) else { continue };
            if let Some((id, _)) = self.flow.property_of(member) {
                record = Some(id);
                contents.entries.push(found);
            } else if !found.is_hidden {
                let value = found.entry.value;
                if !matches!(self.flow.ty(member), Type::Any) {
                    self.pinned.insert(value);
                }
                let values = self.flow.values_in(found.entry.var).to_vec();
                self.expect_type(&values, Some(value), member, expectation, seen);
            }
        }
        if let Some(id) = record {
            contents.unseen.clear();
            let record = self.flow.record(id);
            self.add_sink(record, Some(id), written, contents, expectation);
        }
        for container in objects {
            let Kind::Object(object) = container.kind else { continue };
            let (key, values) = match self.flow.container_of(container) {
                Some(ObjectKind::List) => (None, self.flow.elements(object).to_vec()),
                // Only a map has a type for any key at all.
                _ => (Some(""), self.flow.unkeyed_values(object).to_vec()),
            };
            if let Some(member) = self.flow.type_of_member(ty, key) {
                self.expect_type(&values, None, member, expectation, seen);
            }
        }
    }
}
