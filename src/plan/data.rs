//! Migrates a whole record as data: old inputs to new ones.

use serde_json::{Map, Value as Json};

use super::{
    Change, Condition, Destination, Migration, Property, RecordId, Shift, Step, apply_all,
};

/// Values that leave their object, each with its destination from there.
type Leaving = Vec<(Destination, Json)>;

impl Migration {
    /// An old object, with camelCase keys, as the new SDK takes it. A key that the record does not
    /// know stays as it is. `Err` names the property that needs a person, and why.
    pub fn apply(&self, id: RecordId, old: &Json) -> Result<Json, String> {
        let mut leaving = Vec::new();
        let new = self.apply_to_object(id, old, &mut leaving)?;
        match leaving.first() {
            Some((to, _)) => Err(format!("{}: It now belongs outside this object.", to.name.camel)),
            None => Ok(new),
        }
    }

    fn apply_to_object(
        &self,
        id: RecordId,
        old: &Json,
        leaving: &mut Leaving,
    ) -> Result<Json, String> {
        let Json::Object(entries) = old else { return Ok(old.clone()) };
        let record = self.record(id);
        let (mut new, mut moving, mut defaults) = (Map::new(), Vec::new(), Vec::new());
        for (name, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
            let Some(property) = record.properties.iter().find(|p| p.name.camel == *name) else {
                new.insert(name.clone(), value.clone());
                continue;
            };
            let placed =
                self.apply_to_property(property, value, old).map_err(|cause| at(name, &cause))?;
            for (to, value) in placed {
                if to.is_rename() && to.name.camel == *name {
                    new.insert(name.clone(), value);
                } else {
                    moving.push((to, value));
                }
            }
        }
        for property in record.properties.iter().filter(|p| old[&p.name.camel].is_null()) {
            let placed = self.apply_to_property(property, &Json::Null, old);
            defaults.extend(placed.map_err(|cause| at(&property.name.camel, &cause))?);
        }

        for (is_default, placed) in [(false, moving), (true, defaults)] {
            for (to, value) in placed {
                if to.up > 0 {
                    leaving.push((to, value));
                } else if !put(&mut new, &to, value) && !is_default {
                    return Err(format!("{}: It is given two values.", String::from(to)));
                }
            }
        }
        Ok(Json::Object(new))
    }

    fn apply_to_property(
        &self,
        property: &Property,
        value: &Json,
        siblings: &Json,
    ) -> Result<Leaving, String> {
        let applies =
            |change: &&Change| change.when.iter().all(|condition| condition.holds(siblings));
        let mut changes: Vec<_> = property.changes.iter().filter(applies).collect();
        let stay = Change::staying(&property.shift);
        if changes.is_empty() && !value.is_null() {
            if !property.remains {
                return Err("None of its changes applies here.".into());
            }
            changes.push(&stay);
        }
        let mut placed = Vec::new();
        for change in changes {
            let (unset, steps, place) = change.phases();
            let mut leaving = Vec::new();
            let mut value = apply_all(unset, value.clone())?;
            if change.advice().is_none() {
                value = self.apply_inside(&change.shift, value, &mut leaving)?;
            }
            if let Some(advice) =
                change.advice().filter(|advice| advice.suggestion.is_some() && !value.is_null())
            {
                return Err(advice.text.clone());
            }
            value = apply_all(place.map_or(&[], std::slice::from_ref), apply_all(steps, value)?)?;
            match place {
                _ if value.is_null() => {}
                Some(Step::Dissolve) => {
                    if let Some(lost) = value.as_object().and_then(|members| members.keys().next())
                    {
                        return Err(at(lost, "It has no known counterpart."));
                    }
                }
                _ => {
                    let own = || Destination::named(property.name.clone());
                    placed.push((change.destination().cloned().unwrap_or_else(own), value));
                }
            }
            placed.extend(
                leaving.into_iter().map(|(to, value)| (Destination { up: to.up - 1, ..to }, value)),
            );
        }
        Ok(placed)
    }

    /// Migrates the objects inside a value, and leaves its own shape as it was.
    fn apply_inside(
        &self,
        shift: &Shift,
        value: Json,
        leaving: &mut Leaving,
    ) -> Result<Json, String> {
        let mut each = |inner, item| self.apply_inside(inner, item, leaving);
        Ok(match (shift, value) {
            (Shift::List(inner) | Shift::Unwrap(inner), Json::Array(items)) => {
                items.into_iter().map(|item| each(inner, item)).collect::<Result<_, _>>()?
            }
            // A plan alone may not know that a path leads through a list.
            (Shift::Record(_), Json::Array(items)) => {
                items.into_iter().map(|item| each(shift, item)).collect::<Result<_, _>>()?
            }
            (Shift::Map(inner), Json::Object(entries)) => {
                let entry = |(key, held)| Ok::<_, String>((key, each(inner, held)?));
                Json::Object(entries.into_iter().map(entry).collect::<Result<_, _>>()?)
            }
            (Shift::Wrap(inner), value) => each(inner, value)?,
            (Shift::Record(id), value) => self.apply_to_object(*id, &value, leaving)?,
            (_, value) => value,
        })
    }
}

impl Condition {
    /// `siblings` is the old object.
    pub fn holds(&self, siblings: &Json) -> bool {
        let value = &siblings[&self.property().camel];
        match self {
            Self::Set(_) => !value.is_null(),
            Self::Unset(_) => value.is_null(),
            Self::Is { values, .. } => values.contains(value),
        }
    }
}

/// `("a", "b: Why.")` is `a.b: Why.`, and `("a", "Why.")` is `a: Why.`
fn at(name: &str, cause: &str) -> String {
    let is_path = cause.split_once(": ").is_some_and(|(path, _)| !path.contains(' '));
    format!("{name}{}{cause}", if is_path { "." } else { ": " })
}

/// False if the place has another value.
fn put(object: &mut Map<String, Json>, to: &Destination, value: Json) -> bool {
    let mut object = object;
    for holder in &to.through {
        let empty = Json::Object(Map::new());
        let mut held = object.entry(&holder.name.camel).or_insert(Json::Null);
        if holder.is_list {
            if held.is_null() || held.as_array().is_some_and(Vec::is_empty) {
                *held = Json::Array(vec![empty.clone()]);
            }
            let Some([only]) = held.as_array_mut().map(Vec::as_mut_slice) else { return false };
            held = only;
        }
        if held.is_null() {
            *held = empty;
        }
        let Json::Object(inner) = held else { return false };
        object = inner;
    }
    match (object.entry(&to.name.camel).or_insert(Json::Null), value) {
        (Json::Array(items), Json::Array(more)) if to.joins => items.extend(more),
        (held, value) => return merge(held, value),
    }
    true
}

fn merge(held: &mut Json, value: Json) -> bool {
    match (held, value) {
        (held @ Json::Null, value) => {
            *held = value;
            true
        }
        (Json::Object(entries), Json::Object(more)) => more
            .into_iter()
            .all(|(name, value)| merge(entries.entry(name).or_insert(Json::Null), value)),
        (held, value) => *held == value,
    }
}
