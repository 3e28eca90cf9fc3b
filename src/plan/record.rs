//! Builds a `Record`: takes each property's changes from the plans or else from derivation, and
//! adds what follows from all of them together.

use super::compare::OBJECTS;
use super::derive::{self, Derived};
use super::records::RecordKey;
use super::stated::StatedProperty;
use super::subject::{Facet, Subject, SubjectKind, Succession, names, object_path};
use super::typing::{Misfit, Typing};
use super::{Change, Condition, Destination, Migration, Property};
use super::{Form, Record, RecordId, Shift, Step};
use crate::api::{Field, Name, Scalar, Side, Ty};

/// A property while its record is built.
pub struct Draft {
    pub property: Property,
    /// False if only the new SDK has it.
    pub is_old: bool,
    /// The old nested type, as the plan calls it.
    pub nested: Option<Subject>,
    pub lifted: Vec<(Name, Name)>,
    /// The members that leave its object, and where they go from there.
    pub leaving: Vec<(Name, Destination)>,
}

impl Migration {
    /// The record of a resource or function.
    pub(super) fn root(&self, subject: &Subject, facet: Facet) -> RecordId {
        let succession = self.succession(subject);
        let new = succession.new_path(&subject.path);
        let filings = self.plans.filings(subject, facet, self.fresh_heir(subject, &succession));
        self.caches.records.id(RecordKey::new(subject.clone(), new, facet, filings))
    }

    /// Also returns the stated changes that do not fit the SDKs.
    pub(super) fn build_record(&self, key: &RecordKey) -> (Record, Vec<Misfit>) {
        let mut record = Record {
            owner: key.old.title().split('|').next().unwrap_or_default().to_owned(),
            successor: key.new.clone(),
            side: key.facet.side(),
            properties: Vec::new(),
            newly_required: Vec::new(),
            positions: Vec::new(),
            stable_positions: None,
        };
        let facet = if key.old.kind == SubjectKind::Type { key.facet.nested() } else { key.facet };
        let about = self.plans.subject(&key.old, facet, None);
        if about.ignored {
            return (record, Vec::new());
        }

        let mut stated = self.plans.properties(&key.filings, key.facet);
        let fields = self.sdks.as_ref().and_then(|sdks| sdks.both_fields(key));
        let fields = fields.as_ref().map(|(old, new)| (&old[..], &new[..]));
        if let Some((_, new)) = fields {
            // An input may become required in any minor, and until then the advice is not due.
            let is_required = |name: &Name| new.iter().any(|f| f.required && names(name, &f.name));
            stated.retain(|stated| !stated.is_advice_on_required() || is_required(&stated.name));
        }
        let mut typing = Typing { migration: self, key, fields, misfits: Vec::new() };
        let mut drafts = self.drafts(&mut typing, &stated);
        guard_defaults(&mut drafts);
        for index in 0..drafts.len() {
            let received = received(key, &drafts, &drafts[index].property);
            self.link_nested(key, &mut drafts[index], received);
        }

        if let Some((old, new)) = fields.filter(|_| key.facet != Facet::Output) {
            let required = new.iter().filter(|field| field.required).map(|field| &field.name);
            record.newly_required =
                required.filter(|n| !is_filled(key, &drafts, n)).cloned().collect();
            if key.old.kind != SubjectKind::Type {
                record.positions = old.iter().map(|field| field.name.clone()).collect();
                record.stable_positions = stable_positions(key, &drafts[..old.len()], new);
            }
        }
        for stated in &stated {
            let is_pinned = stated
                .changes
                .iter()
                .flatten()
                .any(|c| !c.phases().0.is_empty() && !stated.amends && c.source().is_some());
            if stated.newly_required && !is_pinned {
                record.newly_required.push(stated.name.clone());
            }
            if stated.ignored
                || stated.changes.as_ref().is_some_and(Vec::is_empty) && !stated.newly_required
            {
                record.newly_required.retain(|name| !names(&stated.name, name));
            }
        }
        record.newly_required.sort();
        record.newly_required.dedup_by(|one, other| names(one, other));
        if let Some(positions) = about.positions {
            (record.positions, record.stable_positions) = positions;
        }
        record.properties = drafts.into_iter().map(|draft| draft.property).collect();
        (record, typing.misfits)
    }

    /// The old SDK's properties in order, then those that only a plan or the new SDK has.
    fn drafts(&self, typing: &mut Typing, stated: &[StatedProperty]) -> Vec<Draft> {
        let (key, unstated) = (typing.key, StatedProperty::default());
        let Some((sdks, (old, new))) = self.sdks.as_ref().zip(typing.fields) else {
            let is_property = |stated: &&StatedProperty| {
                !stated.newly_required
                    || stated.changes.is_some()
                    || stated.old != Ty::Unknown
                    || stated.usual.is_some()
            };
            let alone = |stated: &StatedProperty| {
                let required = stated.was_required.contains(&key.facet);
                let field = Field { name: stated.name.clone(), required, ..Field::default() };
                typing.draft(&field, stated, Derived::default())
            };
            return stated.iter().filter(is_property).map(alone).collect();
        };

        let find = |name: &Name| stated.iter().find(|stated| names(&stated.name, name));
        let mut drafts = Vec::with_capacity(old.len());
        for (field, derived) in old.iter().zip(sdks.derive_properties(key, old, new)) {
            drafts.push(typing.draft(field, find(&field.name).unwrap_or(&unstated), derived));
        }
        for stated in stated.iter().filter(|s| !old.iter().any(|f| names(&s.name, &f.name))) {
            if let Some(id) = own_id(key.old.kind, key.facet).filter(|id| id.name == stated.name) {
                drafts.push(typing.draft(&id, stated, Derived::default()));
            } else if key.facet == Facet::Input {
                drafts.extend(typing.new_input(stated));
            }
        }
        if key.facet == Facet::Input {
            let is_fresh = |field: &&Field| {
                find(&field.name).is_none() && !old.iter().any(|known| known.name == field.name)
            };
            for field in new.iter().filter(is_fresh) {
                let changes = derive::new_input_changes(field);
                let derived =
                    StatedProperty { name: field.name.clone(), changes, ..unstated.clone() };
                drafts.extend(typing.new_input(&derived));
            }
        }
        drafts
    }

    /// Puts the record of the nested types into the shifts that lead to them.
    fn link_nested(&self, key: &RecordKey, draft: &mut Draft, received: Vec<Vec<Name>>) {
        let Some(old) = &draft.nested else { return };
        let Property { name, changes, shift, new, .. } = &mut draft.property;
        let filings = self.plans.filings_inside(&key.filings, key.facet, name, old);
        let has_several_places = changes.iter().filter_map(Change::destination).count() > 1;
        let link = |shift: &mut Shift, new: &Ty, is_dissolved: bool| {
            let keeps_object = matches!(shift.innermost(), Shift::Retype { old, new, .. }
                if [old, new].iter().all(|forms| forms.contains(&Form::Object))
                    && key.facet.side() == Side::Input
                    && self.sdks.is_some());
            if *shift.innermost() != OBJECTS && !keeps_object {
                return;
            }
            let successor = match &self.sdks {
                _ if is_dissolved => None,
                Some(_) => object_path(new).or_else(|| Some(old.path.clone())),
                None if has_several_places && *new != Ty::Unknown => object_path(new),
                // A plan alone has one record for a type, whatever holds it.
                None => match self.plans.subject(old, key.facet.nested(), None).succession {
                    Some(Succession::Renamed(successor)) => Some(successor.path),
                    _ => Some(old.title().to_owned()),
                },
            };
            let mut nested = RecordKey::new(
                old.clone(),
                successor.as_deref(),
                key.facet.nested(),
                filings.clone(),
            );
            if filings.is_on_a_path() {
                nested.facet = key.facet;
            }
            if self.sdks.is_some() {
                if filings.is_on_a_path() || is_dissolved || !draft.leaving.is_empty() {
                    nested.outer.push(key.successor());
                    nested.facet = key.facet;
                }
                if filings.is_on_a_path() {
                    nested.outer.extend(key.outer.iter().cloned());
                }
                (nested.lifted, nested.received) = (draft.lifted.clone(), received.clone());
            }
            let id = self.caches.records.id(nested);
            let leaf = match shift.innermost().clone() {
                Shift::Retype { old, new, .. } => Shift::Retype { old, new, record: Some(id) },
                _ => Shift::Record(id),
            };
            *shift = shift.clone().with_innermost(leaf);
        };
        let is_dissolved = |change: &Change| change.steps.last() == Some(&Step::Dissolve);
        link(shift, new, changes.iter().any(is_dissolved));
        for change in changes {
            let is_dissolved = is_dissolved(change);
            link(&mut change.shift, &change.new, is_dissolved);
        }
    }
}

/// The output that every resource has, and that no SDK lists.
pub fn own_id(kind: SubjectKind, facet: Facet) -> Option<Field> {
    let (name, ty) = (Name::from_camel("id"), Ty::Scalar(Scalar::String));
    let id = Field { name, ty, required: true, ..Field::default() };
    (kind == SubjectKind::Resource && facet == Facet::Output).then_some(id)
}

/// Where a change puts the value, unless it has no place.
fn place(property: &Property, change: &Change) -> Option<Destination> {
    match change.phases().2 {
        None => Some(Destination::named(property.name.clone())),
        Some(Step::Move(destination)) => Some(destination.clone()),
        Some(_) => None,
    }
}

fn places(property: &Property) -> Vec<Destination> {
    let mut all: Vec<_> = property.changes.iter().filter_map(|c| place(property, c)).collect();
    if property.remains && property.changes.iter().all(|change| !change.when.is_empty()) {
        all.push(Destination::named(property.name.clone()));
    }
    all
}

/// A default holds only where no other property brings a value to its place.
fn guard_defaults(drafts: &mut [Draft]) {
    let has_default = |change: &Change| {
        matches!(change.steps.first(), Some(Step::Default(_) | Step::NoteIfUnset(_)))
    };
    let mut pinned = Vec::new();
    for index in 0..drafts.len() {
        if !drafts[index].property.changes.iter().any(has_default) {
            continue;
        }
        let mut guarded = Vec::new();
        for change in drafts[index].property.changes.clone() {
            let (property, is_old) = (&drafts[index].property, drafts[index].is_old);
            let to = place(property, &change).filter(|to| has_default(&change) && !to.joins);
            let is_rival = |other: &&Draft| {
                other.is_old
                    && other.property.name != property.name
                    && to.as_ref().is_some_and(|to| places(&other.property).contains(to))
            };
            let unset: Vec<_> =
                drafts.iter().filter(is_rival).map(|d| d.property.name.clone()).collect();
            if unset.iter().all(|name| change.when.contains(&Condition::Unset(name.clone()))) {
                guarded.push(change);
                continue;
            }
            let set_steps = change.steps[change.phases().0.len()..].to_vec();
            let mut pin = change.clone();
            let own = (is_old && !set_steps.is_empty()).then(|| property.name.clone());
            if own.as_ref().is_some_and(|own| !change.when.contains(&Condition::Unset(own.clone())))
            {
                guarded.push(Change { steps: set_steps, ..change.clone() });
            }
            for condition in own.into_iter().chain(unset).map(Condition::Unset) {
                if !pin.when.contains(&condition) {
                    pin.when.push(condition);
                }
            }
            // Two old names of one input have one default.
            if !pinned.contains(&(to.clone(), change.when.clone())) {
                pinned.push((to, change.when));
                guarded.push(pin);
            }
        }
        let property = &mut drafts[index].property;
        let always_applies =
            |changes: &[Change]| changes.iter().any(|change| change.when.is_empty());
        property.remains |= always_applies(&property.changes) && !always_applies(&guarded);
        property.changes = guarded;
    }
}

/// The paths in the new record that every old program gives a value.
fn filled_paths(key: &RecordKey, drafts: &[Draft]) -> Vec<Vec<Name>> {
    let mut paths = key.received.clone();
    for Draft { property, leaving, .. } in drafts {
        let mut filled = Vec::new();
        if !property.was_optional {
            filled.extend(places(property));
            let hoisted = leaving.iter().filter(|(_, to)| to.up == 1);
            filled.extend(hoisted.map(|(_, to)| Destination { up: 0, ..to.clone() }));
        }
        let pins = property.changes.iter().filter(|change| match change.phases().0 {
            [] => false,
            // The SDKs' own word on a default is no advice on what to set.
            [Step::NoteIfUnset(_)] => change.source().is_some(),
            _ => true,
        });
        filled.extend(pins.filter_map(|change| place(property, change)));
        paths.extend(filled.iter().filter(|to| to.up == 0).map(|to| to.names().cloned().collect()));
    }
    paths
}

fn is_filled(key: &RecordKey, drafts: &[Draft], name: &Name) -> bool {
    let is_kept = |d: &Draft| {
        d.property.name == *name && !d.property.was_optional && d.property.changes.is_empty()
    };
    drafts.iter().any(is_kept) || filled_paths(key, drafts).iter().any(|path| names(&path[0], name))
}

/// The paths inside a property's object that other properties fill.
fn received(key: &RecordKey, drafts: &[Draft], holder: &Property) -> Vec<Vec<Name>> {
    let moves_in = |draft: &Draft| {
        let mut all = draft.property.changes.iter().filter_map(Change::destination);
        all.any(|to| !to.through.is_empty()) || !draft.leaving.is_empty()
    };
    if holder.shift.nested_record().is_none()
        || key.received.is_empty() && !drafts.iter().any(moves_in)
    {
        return Vec::new();
    }
    let mut inside = Vec::new();
    for to in places(holder).iter().filter(|to| to.up == 0) {
        let start: Vec<_> = to.names().cloned().collect();
        for path in filled_paths(key, drafts) {
            inside
                .extend(path.strip_prefix(&*start).filter(|rest| !rest.is_empty()).map(Vec::from));
        }
    }
    inside
}

/// How many of Python's leading parameters keep their place, if any lose it.
fn stable_positions(key: &RecordKey, old: &[Draft], new: &[Field]) -> Option<usize> {
    let stays = |(draft, field): &(&Draft, &Field)| {
        if draft.property.changes.is_empty() {
            return draft.property.name == field.name;
        }
        let places = places(&draft.property);
        !places.is_empty() && places.iter().all(|to| to.is_rename() && to.name == field.name)
    };
    let stable = old.iter().zip(new).take_while(stays).count();
    let opts_moved = key.old.kind == SubjectKind::Function && old.len() != new.len();
    (stable < old.len() || opts_moved).then_some(stable)
}

impl Property {
    /// Whether programs in some language can notice a change to it, other than inside a nested record.
    pub(super) fn is_changed(&self, side: Side) -> bool {
        !self.changes.is_empty()
            || self.replaces
            || self.old != self.new
            || self.is_optional != self.was_optional && (side == Side::Output || self.is_optional)
    }

    /// The records that it leads to.
    pub(super) fn nested_records(&self) -> impl Iterator<Item = RecordId> {
        let shifts = self.changes.iter().map(|change| &change.shift).chain([&self.shift]);
        shifts.filter_map(Shift::nested_record)
    }

    /// Whether every value of it needs a person.
    pub(super) fn is_reported(&self) -> bool {
        self.changes.iter().any(|change| change.when.is_empty() && change.advice().is_some())
    }
}
