//! Values that an annotation holds to one of the SDK's types, or to one of the program's own.

use rustc_hash::FxHashSet;

use super::{Collector, Expectation, Target};
use crate::analyze::{At, Kind, ObjectKind, Type, TypeId, Value};

impl Collector<'_, '_> {
    pub(super) fn declarations(&mut self) {
        let mut seen = FxHashSet::default();
        for declared in self.scene.flow.declarations() {
            let expectation = Expectation::at(declared.place);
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
        seen: &mut FxHashSet<(At, Value, TypeId)>,
    ) {
        if let Some((record, index)) = self.scene.flow.property_of(ty) {
            let target = Target::alone(self.scene, self.scene.flow.record(record), index);
            self.descend(values, written, target.shift(), expectation);
            return self.sites.typed_values.extend(written.map(|value| (value, target)));
        }
        let is_new = |value: &&Value| {
            matches!(value.kind, Kind::Object(_))
                && seen.insert((written.unwrap_or(expectation.place), **value, ty))
        };
        let objects: Vec<Value> = values.iter().filter(is_new).copied().collect();
        let mut contents = self.scene.flow.contents(&objects, written);
        let mut record = None;
        for found in std::mem::take(&mut contents.entries) {
            let Some(member) = self.scene.flow.type_of_member(ty, Some(found.name)) else {
                continue;
            };
            if let Some((id, _)) = self.scene.flow.property_of(member) {
                record = Some(id);
                contents.entries.push(found);
            } else if !found.is_hidden {
                let value = found.entry.value;
                if !matches!(self.scene.flow.ty(member), Type::Any) {
                    self.sites.pinned.entry(value).or_insert((found, Vec::new())).1.push(ty);
                }
                let values = self.scene.flow.values_in(found.entry.var).to_vec();
                self.expect_type(&values, Some(value), member, expectation, seen);
            }
        }
        if let Some(id) = record {
            contents.unseen.clear();
            let record = self.scene.flow.record(id);
            self.add_sink(record, Some(id), &[(objects.clone(), written)], contents, expectation);
        }
        for container in objects {
            let Kind::Object(object) = container.kind else { continue };
            let (key, values) = match self.scene.flow.container_of(container) {
                Some(ObjectKind::List) => (None, self.scene.flow.elements(object).to_vec()),
                // Only a map has a type for any key at all.
                _ => (Some(""), self.scene.flow.unkeyed_values(object).to_vec()),
            };
            if let Some(member) = self.scene.flow.type_of_member(ty, key) {
                self.expect_type(&values, None, member, expectation, seen);
            }
        }
    }
}
