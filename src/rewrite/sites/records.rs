//! Pushing the SDK's types into the values that reach it, to learn which entry of which record
//! sets which property.

use std::sync::Arc;

use super::{Collector, Demand, Expectation, RESOURCE_NAME, Sink, Target};
use crate::analyze::{At, Contents, Found, Kind, ObjectId, Value};
use crate::api::Name;
use crate::ir::Expr;
use crate::plan::{Change, Course, Property, Record, RecordId, Shift, Step, Symbol};
use crate::rewrite::scene::Written;

impl<'a> Collector<'_, 'a> {
    /// The parts together make one record.
    pub(super) fn expect_record(
        &mut self,
        parts: &[Written],
        id: RecordId,
        expectation: &Expectation,
    ) {
        let record = self.scene.flow.record(id);
        let mut contents = self.scene.gather(parts);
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
            self.add_sink(record, Some(id), parts, contents, expectation);
        }
    }

    /// Whether a record is written beside this class or function, as in `create(Class, {...})`.
    /// `None` if it is beside none.
    fn is_passed_with(&self, record: ObjectId, symbol: &Symbol) -> Option<bool> {
        let call = self.scene.program.parent(self.scene.flow.origin(record))?;
        let (Expr::Call { args, .. } | Expr::List(args)) = self.scene.program.expr(call) else {
            return None;
        };
        args.iter().map(|&id| call.with(id)).find_map(|argument| {
            match *self.scene.flow.values(argument) {
                [Value { kind: Kind::Named(path), .. }] => Some(
                    self.scene.flow.symbol(path).is_some_and(|found| found.path == symbol.path),
                ),
                [Value { kind: Kind::Class(_), .. }] => Some(false),
                _ => None,
            }
        })
    }

    pub(super) fn add_sink(
        &mut self,
        record: Arc<Record>,
        id: Option<RecordId>,
        parts: &[Written],
        contents: Contents<'a>,
        expectation: &Expectation,
    ) {
        let is_rebuilt = contents.objects.iter().any(|object| self.rebuilt.contains(object));
        // A class that is renamed must change inside too, or its new name would hide that.
        let is_abandoned = || {
            record.successor.as_ref() == Some(&record.owner)
                && self.scene.is_part_of_removed_call(expectation.place, &record.owner)
        };
        if expectation.is_declared && (is_rebuilt || is_abandoned()) {
            return;
        }
        let (sink, entries) = (self.sites.sinks.len(), contents.entries.clone());
        self.sites.sinks.push(Sink {
            expectation: expectation.clone(),
            record: record.clone(),
            id,
            written: parts.first().and_then(|part| part.1),
            parts: parts.iter().map(|part| part.0.clone()).collect(),
            contents,
        });
        let inside = Expectation {
            is_complete: true,
            takes_resource_name: false,
            among_others: None,
            list: None,
            ..expectation.clone()
        };
        for found in entries {
            let shift = match record.index_of(found.name) {
                Some(index) => {
                    let target = self.sites.sinks[sink].target_of(self.scene, index, found);
                    let is_gone = matches!(target.course(), Course::Report(_) | Course::Drop);
                    let shift = (!is_gone).then(|| target.shift().clone());
                    self.sites.demands.entry(found.entry.value).or_default().push(Demand {
                        sink,
                        found,
                        target,
                    });
                    shift
                }
                // The key is renamed already, but what is inside it may not be.
                None => record.renamed_to(found.name).map(|property| property.shift.clone()),
            };
            if let Some(shift) = shift.filter(|_| !found.is_hidden) {
                let values = self.scene.flow.values_in(found.entry.var);
                self.descend(values, Some(found.entry.value), &shift, &inside);
                // A required object that is given as null lacks whatever it now requires.
                if let (Shift::Record(inner), Some(false)) =
                    (shift, record.property(found.name).map(|own| own.is_optional))
                    && self.scene.module(found.entry.value).is_absent(found.entry.value.id)
                {
                    self.expect_record(
                        &[(values.to_vec(), Some(found.entry.value))],
                        inner,
                        &inside,
                    );
                }
            }
        }
    }

    /// Looks for records inside values of either the old or the new outline.
    pub(super) fn descend(
        &mut self,
        values: &[Value],
        written: Option<At>,
        shift: &Shift,
        expectation: &Expectation,
    ) {
        let is_list = |value: &Value| self.scene.is_list(*value);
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
            Shift::Retype { record: Some(record), .. } => {
                let mut objects = others;
                objects.retain(|value| matches!(value.kind, Kind::Object(_)));
                return self.descend(&objects, written, &Shift::Record(*record), expectation);
            }
            Shift::Map(inner) => {
                for object in self.scene.flow.contents(&others, written).objects {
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
        let is_literal =
            |&at: &At| matches!(self.scene.expr(self.scene.program.bare(at)), Expr::List(_));
        let expectation =
            &Expectation { list: written.filter(|at| !is_literal(at)), ..expectation.clone() };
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
        let mut others = self.scene.flow.elements(object).to_vec();
        for item in self.scene.flow.items(object) {
            let values = self.scene.flow.values_in(item.var);
            others.retain(|other| !values.contains(other));
            self.descend(values, Some(item.value), inner, expectation);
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
        let mut contents = self.scene.flow.contents(values, written);
        contents.unseen.clear();
        let holder = written.and_then(|value| self.sites.demands.get(&value)?.last());
        let Some(holder) = holder.map(|demand| &demand.target) else { return };
        let names = contents
            .entries
            .iter()
            .map(|found| Name { camel: found.name.into(), snake: found.name.into() });
        let record = record_of_map(holder, inner, names);
        self.add_sink(record.into(), None, &[(values.to_vec(), written)], contents, expectation);
    }
}

fn record_of_map(holder: &Target, inner: &Shift, keys: impl Iterator<Item = Name>) -> Record {
    let (whole, types) = (holder.property(), holder.types());
    let (old, new) = (types.from.item().ty, types.to.item().ty);
    let of_values = |change: &Change| {
        let steps = change
            .steps
            .iter()
            .find_map(|step| if let Step::Each(steps) = step { Some(steps.clone()) } else { None });
        Some(Change {
            when: Vec::new(),
            steps: steps?,
            shift: inner.clone(),
            new: new.clone(),
            basis: change.basis.clone(),
        })
    };
    let changes = Vec::from_iter(holder.change().and_then(of_values));
    let value = Property {
        old,
        new,
        changes,
        shift: inner.clone(),
        was_optional: true,
        is_optional: true,
        ..whole.clone()
    };
    Record {
        owner: format!("{}.{}", holder.record.owner, whole.name.camel),
        successor: None,
        side: holder.record.side,
        properties: keys.map(|name| Property { name, ..value.clone() }).collect(),
        newly_required: Vec::new(),
        positions: Vec::new(),
        stable_positions: None,
    }
}
