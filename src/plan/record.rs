//! Builds a `Record` from the two SDKs' properties and from what the plans state.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use super::derive::{self, Lifted, Pairing};
use super::file::notation;
use super::route::{Layer, Leaf, Route};
use super::stated::{Change, Table, names};
use super::subject::{Kind, Part, Subject};
use super::{Basis, Destination, Holder, Step};
use super::{Migration, Property, PropertyFate, Record, RecordId, Shift};
use crate::api::{Field, Name, Side, Ty};
use crate::memo::Memo;

/// All that a record depends on.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub old: Subject,
    /// The new subject's path; `None` if it is gone.
    pub new: Option<String>,
    pub part: Part,
    /// The subjects under which plans state its changes.
    pub stated: Vec<Subject>,
    pub lifted: Vec<Lifted>,
    /// Members that a required sibling of this object moves into.
    pub received: Vec<Name>,
}

/// Gives each key an id at once and its record on demand, so recursive types cost nothing.
#[derive(Default)]
pub struct Records {
    ids: Memo<Arc<Key>, RecordId>,
    slots: RwLock<Vec<Arc<Slot>>>,
}

struct Slot {
    key: Arc<Key>,
    record: OnceLock<Arc<Record>>,
}

impl Records {
    pub fn id(&self, key: Key) -> RecordId {
        let key = Arc::new(key);
        self.ids.get(key.clone(), || {
            let mut slots = self.slots.write().unwrap_or_else(PoisonError::into_inner);
            slots.push(Arc::new(Slot { key, record: OnceLock::new() }));
            RecordId(slots.len() as u32 - 1)
        })
    }

    pub fn key(&self, id: RecordId) -> Arc<Key> {
        self.slot(id).key.clone()
    }

    /// `build` must not ask for a record.
    pub fn get(&self, id: RecordId, build: impl FnOnce(&Key) -> Record) -> Arc<Record> {
        let slot = self.slot(id);
        slot.record.get_or_init(|| Arc::new(build(&slot.key))).clone()
    }

    fn slot(&self, id: RecordId) -> Arc<Slot> {
        self.slots.read().unwrap_or_else(PoisonError::into_inner)[id.0 as usize].clone()
    }
}

impl Key {
    pub fn new(old: Subject, new: Option<&str>, part: Part) -> Self {
        let (new, stated) = (new.map(str::to_owned), vec![old.clone()]);
        Self { old, new, part, stated, lifted: Vec::new(), received: Vec::new() }
    }
}

impl Migration {
    /// The record of a resource or function.
    pub(super) fn root(&self, subject: &Subject, part: Part) -> RecordId {
        let outcome = self.outcome(subject);
        self.caches.records.id(Key::new(subject.clone(), outcome.new_path(&subject.path), part))
    }

    pub(super) fn pair_up(&self, key: &Key) -> Record {
        let mut table = Table::default();
        for subject in &key.stated {
            let part = if subject.kind == Kind::Type { key.part.nested() } else { key.part };
            if let Some(stated) = self.stated.table(subject, part) {
                table.merge(stated);
            }
        }
        let mut record = Record {
            owner: key.old.title().to_owned(),
            successor: key.new.clone(),
            side: key.part.side(),
            properties: Vec::new(),
            newly_required: Vec::new(),
            positions: Vec::new(),
            stable_positions: None,
        };
        if table.ignored {
            return record;
        }

        let sdks = self.sdks.as_ref();
        match sdks.and_then(|sdks| Some((sdks, sdks.both_fields(key)?))) {
            Some((sdks, (old, new))) => {
                record.properties.reserve_exact(old.len());
                let mut pairings = sdks.pair(key, &old, &new);
                for (field, pairing) in old.iter().zip(&mut pairings) {
                    if let Some(fate) =
                        self.overriding_fate(&pairing.fate, table.change(&field.name))
                    {
                        *pairing = sdks.follow(field, fate, &new, key.part);
                    }
                }
                derive::note_received(&old, &mut pairings);
                for (field, pairing) in old.iter().zip(&pairings) {
                    record.properties.push(self.property(
                        key,
                        field,
                        pairing,
                        table.change(&field.name),
                    ));
                }
                derive::complete(&mut record, key, &old, &new, &pairings);
            }
            None => {
                let property =
                    |(name, change): &(Name, Change)| self.stated_property(key, name, change);
                record.properties = table.properties.iter().map(property).collect();
            }
        }

        record.newly_required.extend(table.required.iter().cloned());
        record.newly_required.retain(|name| !table.change(name).is_some_and(|c| c.ignored));
        record.newly_required.sort();
        record.newly_required.dedup_by(|one, other| names(one, other));
        if let Some(positions) = table.positions {
            (record.positions, record.stable_positions) = positions;
        }
        record
    }

    /// The fate that a plan or an accepted suggestion puts in the place of `derived`.
    fn overriding_fate(
        &self,
        derived: &PropertyFate,
        change: Option<&Change>,
    ) -> Option<PropertyFate> {
        let fate = match change {
            Some(Change { ignored: true, .. }) => &PropertyFate::Kept,
            Some(Change { fate: Some(fate), .. }) => fate,
            _ => derived,
        };
        if let PropertyFate::Removed(advice) = fate
            && self.is_accepted(advice)
        {
            return advice.suggested_successor().map(notation::name).map(PropertyFate::Renamed);
        }
        (fate != derived).then(|| fate.clone())
    }

    /// A property of which only a plan tells.
    fn stated_property(&self, key: &Key, name: &Name, change: &Change) -> Property {
        let (was_required, is_required) = change.required.unwrap_or_default();
        let field = |required| Field {
            name: name.clone(),
            ty: Ty::Unknown,
            required,
            forces_replacement: false,
            description: String::new(),
            deprecation: None,
        };
        let fate = self.overriding_fate(&PropertyFate::Kept, Some(change));
        let pairing =
            Pairing::new(fate.unwrap_or(PropertyFate::Kept), Some(Cow::Owned(field(is_required))));
        self.property(key, &field(was_required), &pairing, Some(change))
    }

    fn property(
        &self,
        key: &Key,
        old: &Field,
        pairing: &Pairing,
        change: Option<&Change>,
    ) -> Property {
        let mut property = Property {
            name: old.name.clone(),
            old: old.ty.clone(),
            new: pairing.successor.as_ref().map_or(Ty::Unknown, |new| new.ty.clone()),
            changes: Vec::new(),
            fate: pairing.fate.clone(),
            shift: Shift::Opaque,
            was_optional: !old.required,
            is_optional: !pairing.successor.as_ref().is_some_and(|new| new.required),
            default_change: None,
        };
        let no_change = Change::default();
        let change = change.unwrap_or(&no_change);
        if change.ignored {
            return Property { was_optional: true, is_optional: true, ..property };
        }
        property.default_change = change.default.clone().or_else(|| {
            let new = pairing.successor.as_ref().filter(|_| key.part == Part::Input)?;
            derive::default_change(old, new)
        });

        let derived = self.sdks.as_ref().map(|sdks| sdks.route(old, pairing, key.part.side()));
        let Route { layers, leaf } = overridden(derived.unwrap_or(Route::OPAQUE), change);
        let leaf = match leaf {
            Leaf::Value(shift) => shift,
            Leaf::Objects(old, new) => Shift::Record(
                self.caches.records.id(self.nested_key(key, old, &new, pairing, change)),
            ),
        };
        property.shift = Shift::layered(&layers, leaf);
        let mut steps = steps_of(&property.shift);
        if let Some((old, new)) = &property.default_change {
            let note = format!("Its documented default changed from {old} to {new}.");
            steps.insert(0, Step::NoteIfUnset(note));
        }
        let lifted = key.lifted.iter().find(|lifted| lifted.member == old.name);
        let up =
            |name: &Name| Step::Move(Destination { up: 1, ..Destination::named(name.clone()) });
        steps.extend(match &property.fate {
            PropertyFate::Kept => lifted.map(|lifted| up(&lifted.sibling)),
            PropertyFate::Renamed(name) => Some(Step::Move(Destination::named(name.clone()))),
            PropertyFate::MovedInto { parent, name } => Some(Step::Move(Destination {
                through: vec![Holder { name: parent.clone(), is_list: false }],
                ..Destination::named(name.clone())
            })),
            PropertyFate::Dissolved(_) => Some(Step::Dissolve),
            PropertyFate::MovedOut(name) => Some(up(name)),
            PropertyFate::Removed(advice) => Some(Step::Report(advice.clone())),
        });
        if !steps.is_empty() {
            let (shift, new) = (property.shift.clone(), property.new.clone());
            let basis = Basis::Derived;
            property.changes.push(super::Change { when: Vec::new(), steps, shift, new, basis });
        }
        property
    }

    fn nested_key(
        &self,
        parent: &Key,
        old: String,
        new: &str,
        pairing: &Pairing,
        change: &Change,
    ) -> Key {
        // A plan alone has one record for a type, whatever it calls the successor.
        let new = if self.sdks.is_some() { new } else { &old };
        let dissolved = self.sdks.is_some() && matches!(pairing.fate, PropertyFate::Dissolved(_));
        let mut key = Key::new(
            Subject::new(Kind::Type, &old),
            Some(new).filter(|_| !dissolved),
            parent.part.nested(),
        );
        key.lifted.clone_from(&pairing.lifted);
        key.received.clone_from(&pairing.received);
        if let Some(Leaf::Objects(label, _)) = &change.leaf
            && label.contains('#')
        {
            key.stated = vec![Subject::new(Kind::Type, label)];
        }
        if let Some(step) = &change.step {
            key.stated.push(step.rest.clone());
            key.part = parent.part;
        }
        key
    }
}

fn steps_of(shift: &Shift) -> Vec<Step> {
    match shift {
        _ if !shift.affects_value() => Vec::new(),
        Shift::Opaque | Shift::Scalar(_) | Shift::Record(_) => Vec::new(),
        Shift::List(inner) | Shift::Map(inner) => vec![Step::Each(steps_of(inner))],
        Shift::Wrap(inner) => [steps_of(inner), vec![Step::Wrap]].concat(),
        Shift::Unwrap(inner) => [vec![Step::Unwrap], steps_of(inner)].concat(),
        Shift::Convert { to, .. } => vec![Step::Convert(*to)],
        Shift::Narrow(values) => vec![Step::Restrict(values.clone())],
        Shift::Retype { .. } => vec![Step::Retype],
        Shift::Recode(steps) => steps.clone(),
    }
}

/// The derived route, corrected by what a plan states.
fn overridden(mut route: Route, change: &Change) -> Route {
    if let Some(layers) = &change.layers {
        route.layers.clone_from(layers);
    }
    if let Some(flip) = change.flip.filter(|&flip| route.flip() != Some(flip)) {
        match route.layers.first_mut() {
            Some(outermost) if *outermost != Layer::Map => *outermost = flip,
            _ => route.layers.insert(0, flip),
        }
    }
    if change.flip.is_some() && matches!(route.leaf, Leaf::Value(Shift::Retype { .. })) {
        route.leaf = Leaf::Value(Shift::Opaque);
    }
    let is_unknown = route.leaf == Leaf::Value(Shift::Opaque);
    match (&change.leaf, &change.step) {
        (Some(leaf), _) if is_unknown || leaf.changes_value() => route.leaf = leaf.clone(),
        (None, Some(step)) if is_unknown => {
            route.leaf = Leaf::Objects(step.usual_type.clone(), step.usual_type.clone());
            if route.layers.is_empty() {
                route.layers.clone_from(&step.layers);
            }
        }
        _ => {}
    }
    route
}

impl Property {
    /// Whether programs can notice a change to it, other than inside a nested record.
    pub(super) fn is_changed(&self, side: Side) -> bool {
        self.fate != PropertyFate::Kept
            || self.shift.changes_value()
            || self.default_change.is_some()
            || side == Side::Output && self.is_optional && !self.was_optional
    }

    pub(super) fn nested(&self) -> Option<RecordId> {
        match *self.shift.innermost() {
            Shift::Record(id) => Some(id),
            _ => None,
        }
    }
}
