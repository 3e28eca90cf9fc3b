//! What a migration knows that bears on a deployed resource.

use std::sync::Arc;

use super::derive::documented_default;
use super::version::ProviderVersion;
use super::{Destination, Migration, Property, RecordId};
use crate::api::path::split;
use crate::api::{Api, Field, Item, Object, Package, Resource, Side};
use crate::error::Result;

impl Migration {
    /// The old and the new SDK, unless the migration is a plan alone.
    pub fn sdk_pair(&self) -> Option<[&dyn Api; 2]> {
        Some([self.old_api()?, self.new_api()?])
    }

    /// The migration from the new SDK to itself, under which a patched program can be read.
    /// From a plan alone, it knows only these resources.
    pub fn arrived(&self, resources: Vec<String>) -> Result<Self> {
        let api = match &self.sdks {
            Some(sdks) => sdks.new.api.clone(),
            None => Arc::new(Outline { package: self.new_package().clone(), resources }),
        };
        Self::without_plans(api.clone(), api, false)
    }

    /// Whether state that this version of the provider wrote is past the upgrade.
    pub fn is_behind(&self, version: &str) -> bool {
        let written = ProviderVersion::parse(version);
        self.bump().zip(written).is_some_and(|(bump, written)| written >= bump.to)
    }

    /// Every token whose state some resource of the new SDK takes over by itself.
    pub fn inherited_tokens(&self) -> Vec<String> {
        let Some(sdks) = &self.sdks else { return Vec::new() };
        sdks.new.all_paths().iter().flat_map(|path| sdks.new.tokens(path)).collect()
    }

    /// The new SDK's input at a destination inside a record.
    pub fn new_input(&self, id: RecordId, to: &Destination) -> Option<Field> {
        if to.up > 0 {
            return None;
        }
        let mut names = to.names();
        let first = self.new_property(id, names.next()?)?;
        names.try_fold(first, |holder, name| self.new_member(holder.ty.innermost(), name))
    }

    /// Whether another value for what a property becomes replaces the resource.
    pub fn forces_replacement(&self, id: RecordId, property: &Property, to: &Destination) -> bool {
        let says_so =
            |field: Field| field.forces_replacement || describes_replacement(&field.description);
        property.replaces || self.new_input(id, to).is_some_and(says_so)
    }

    /// What the new SDK says that an unset input means, without quotes.
    pub fn new_default(&self, id: RecordId, to: &Destination) -> Option<String> {
        let Field { fallback, description, .. } = self.new_input(id, to)?;
        fallback.or_else(|| documented_default(&description).map(str::to_owned))
    }
}

/// Not "Changing from `Basic` to `Premium` forces a new resource", which is about some values only.
fn describes_replacement(description: &str) -> bool {
    const EFFECTS: [&str; 5] = ["forces", "will force", "creates a new", "recreate", "re-create"];
    let is_cue = |sentence: &str| {
        let effect = sentence.split_once("changing this").map_or("", |(_, effect)| effect);
        let mut starts = EFFECTS.iter().filter_map(|cue| effect.find(cue));
        // At most a noun comes between: "changing this value forces".
        starts.any(|start| effect[..start].split_whitespace().count() <= 1)
            || sentence.contains("forces new resource")
    };
    description.to_lowercase().split(". ").any(is_cue)
}

/// An SDK of which only some resources' names are known.
struct Outline {
    package: Package,
    resources: Vec<String>,
}

impl Api for Outline {
    fn package(&self) -> &Package {
        &self.package
    }

    fn modules(&self) -> Vec<String> {
        self.resources.iter().map(|path| split(path).0.to_owned()).collect()
    }

    fn names(&self, module: &str) -> Vec<String> {
        let paths = self.resources.iter().map(|path| split(path));
        paths.filter(|(own, _)| *own == module).map(|(_, name)| name.to_owned()).collect()
    }

    fn item(&self, path: &str) -> Result<Option<Arc<Item>>> {
        let is_known = self.resources.iter().any(|known| known == path);
        Ok(is_known.then(|| Arc::new(Item::Resource(Resource::default()))))
    }

    fn object(&self, _: &str, _: Side) -> Result<Option<Arc<Object>>> {
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::describes_replacement;

    #[test]
    fn only_a_description_of_every_change_forces_replacement() {
        assert!(describes_replacement("The SKU. Changing this forces a new resource."));
        assert!(describes_replacement("Changing this value creates a new server."));
        assert!(!describes_replacement("Changing this from `A` to `B` forces a new resource."));
        assert!(!describes_replacement("Changing this updates the server."));
    }
}
