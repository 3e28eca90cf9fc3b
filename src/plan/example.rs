//! Makes, for each entry of a plan, old inputs that meet it, and the new inputs that they become.

use serde_json::{Map, Value as Json, json};

use super::file::PlanItem;
use super::fit::Fitting;
use super::stated::{ClaimTopic, StatedProperty};
use super::subject::{Facet, Subject, SubjectKind, names};
use super::{Condition, Migration, Plan, RecordId, Step};
use crate::api::Ty;

impl Migration {
    /// A list of objects. `entry` is the file and line, `kind` and `path` name the resource or
    /// function as Python does, and `old` has its inputs. Then come either `new` or, if a person is
    /// needed, `reason`. `python` has Python's spelling of each key. `token` and `alias` are the
    /// successor's. Those with the same `becomes` make the same choice, and can share a program.
    pub(super) fn examples(&self, plans: &[Plan]) -> Json {
        let items =
            plans.iter().flat_map(|plan| &plan.items).filter(|item| self.holds(&item.claims[0]));
        let example = |item: &PlanItem| match item.becomes {
            Some(_) => self.choosing_for(item)?.example(item),
            None => self.example(item),
        };
        items.filter_map(example).collect()
    }

    fn example(&self, item: &PlanItem) -> Option<Json> {
        let (subject, claim) = (item.subject(), item.claims.last()?);
        if !matches!(subject.kind, SubjectKind::Resource | SubjectKind::Function)
            || !claim.facets.contains(&Facet::Input)
        {
            return None;
        }
        let (records, holders) = self.records_along(item, Facet::Input)?;
        let mut python = Map::new();
        let mut old = self.least_inputs(*records.last()?)?;
        if let ClaimTopic::Property(stated) = &claim.topic {
            self.meet(stated, *records.last()?, &mut old)?;
        }
        for (&id, holder) in records.iter().zip(&holders).rev() {
            let mut outer = self.least_inputs(id)?;
            outer.insert(holder.name.camel.clone(), held_as(&holder.old, old.into()));
            old = outer;
        }
        for choice in &self.chosen {
            self.meet_conditions(&choice.when, records[0], &mut old)?;
        }
        let fields = self.sdks.as_ref()?.old.fields(subject, Facet::Input)?;
        let old = Json::Object(old);
        if self.choices_of(&subject.path).any(|choice| choice.is_made_by(&old)) {
            return None;
        }
        self.note_spellings(&fields, &old, &mut python);

        let succession = self.succession(subject);
        let module = crate::api::path::split(&subject.path).0;
        let mut example = json!({
            "entry": item.place(),
            "kind": if subject.kind == SubjectKind::Resource { "resource" } else { "function" },
            "path": crate::api::path::join(module, &self.python_name(subject)),
            "token": self.sdks.as_ref()?.new.token(succession.new_path(&subject.path)?),
            "alias": self.facts(subject).alias,
            "becomes": item.becomes,
            "python": python,
        });
        let migrated =
            self.apply(records[0], &old).and_then(|new| match self.lacking(records[0], &new) {
                Some(name) => Err(format!("{name}: It is now required.")),
                None => Ok(new),
            });
        match migrated {
            Ok(new) => example["new"] = new,
            Err(reason) => example["reason"] = reason.into(),
        }
        example["old"] = old;
        Some(example)
    }

    fn least_inputs(&self, id: RecordId) -> Option<Map<String, Json>> {
        let sdks = self.sdks.as_ref()?;
        let (record, mut inputs) = (self.record(id), Map::new());
        let fitting = Fitting { sdks, facet: Facet::Input };
        for field in sdks.old.fields(&self.caches.records.key(id).old, Facet::Input)? {
            let property = record.property(&field.name.camel)?;
            let fills = |change: &super::Change| {
                let target =
                    change.destination().and_then(|to| to.names().next()).unwrap_or(&field.name);
                // One old name for a new input is enough.
                let has_own_name =
                    *target != field.name && record.property(&target.camel).is_some();
                record.newly_required.contains(target)
                    && !has_own_name
                    && change.advice().is_none()
                    && change.when.is_empty()
            };
            if field.required
                || property.changes.iter().any(fills)
                || property.changes.is_empty() && record.newly_required.contains(&field.name)
            {
                let steps = property.changes.first().map_or(&[][..], |change| change.phases().1);
                let value = if steps.is_empty() {
                    fitting.least(&field.ty)
                } else {
                    fitting.samples(&field.ty, steps).into_iter().next()?
                };
                inputs.insert(field.name.camel, value);
            }
        }
        Some(inputs)
    }

    /// Sets the property, or leaves it unset if the entry gives its default, and meets the conditions.
    fn meet(
        &self,
        stated: &StatedProperty,
        id: RecordId,
        inputs: &mut Map<String, Json>,
    ) -> Option<()> {
        let (record, sdks) = (self.record(id), self.sdks.as_ref()?);
        let fitting = Fitting { sdks, facet: Facet::Input };
        let change = stated.changes.as_ref()?.first()?;
        let property =
            record.properties.iter().find(|property| names(&stated.name, &property.name))?;
        if !matches!(change.steps.first(), Some(Step::Default(_) | Step::NoteIfUnset(_))) {
            let steps = property
                .changes
                .iter()
                .find(|typed| typed.phases().1 == change.phases().1)
                .or(property.changes.first())?
                .phases()
                .1;
            let value = if steps.is_empty() {
                fitting.least(&property.old)
            } else {
                fitting.samples(&property.old, steps).into_iter().next()?
            };
            inputs.insert(property.name.camel.clone(), value);
        }
        self.meet_conditions(&change.when, id, inputs)
    }

    fn meet_conditions(
        &self,
        when: &[Condition],
        id: RecordId,
        inputs: &mut Map<String, Json>,
    ) -> Option<()> {
        let record = self.record(id);
        let fitting = Fitting { sdks: self.sdks.as_ref()?, facet: Facet::Input };
        for condition in when {
            let Some(tested) =
                record.properties.iter().find(|p| names(condition.property(), &p.name))
            else {
                continue;
            };
            let name = tested.name.camel.clone();
            match condition {
                Condition::Set(_) => {
                    _ = inputs.entry(name).or_insert_with(|| fitting.least(&tested.old))
                }
                Condition::Unset(_) => _ = inputs.remove(&name),
                Condition::Is { values, .. } => _ = inputs.insert(name, values.first()?.clone()),
            }
        }
        Some(())
    }

    /// A newly required input that the migrated inputs lack.
    fn lacking(&self, id: RecordId, new: &Json) -> Option<String> {
        let sdks = self.sdks.as_ref()?;
        let mut pending =
            vec![(sdks.new.fields(&self.caches.records.key(id).successor()?, Facet::Input)?, new)];
        while let Some((fields, object)) = pending.pop() {
            for field in fields {
                let held = &object[&field.name.camel];
                if held.is_null() && field.required {
                    return Some(field.name.camel);
                }
                let members = || sdks.new.members(field.ty.element(), Facet::Input);
                let items = held.as_array().map_or(std::slice::from_ref(held), Vec::as_slice);
                pending.extend(
                    items.iter().filter(|item| item.is_object()).map(|item| (members(), item)),
                );
            }
        }
        None
    }

    fn note_spellings(
        &self,
        fields: &[crate::api::Field],
        value: &Json,
        python: &mut Map<String, Json>,
    ) {
        for field in fields.iter().filter(|field| !value[&field.name.camel].is_null()) {
            python.insert(field.name.camel.clone(), field.name.snake.clone().into());
            let Some(path) = super::subject::object_path(&field.ty) else { continue };
            let members = self.sdks.as_ref().and_then(|sdks| {
                sdks.old.fields(&Subject::new(SubjectKind::Type, path), Facet::Input)
            });
            let (mut ty, mut held) = (&field.ty, &value[&field.name.camel]);
            while let Ty::List(inner) | Ty::Map(inner) = ty {
                held = held
                    .as_object()
                    .and_then(|entries| entries.values().next())
                    .unwrap_or(&held[0]);
                ty = inner;
            }
            self.note_spellings(&members.unwrap_or_default(), held, python);
        }
    }
}

/// An object inside the lists and maps of a type.
fn held_as(ty: &Ty, object: Json) -> Json {
    match ty {
        Ty::List(inner) => json!([held_as(inner, object)]),
        Ty::Map(inner) => json!({"key": held_as(inner, object)}),
        _ => object,
    }
}
