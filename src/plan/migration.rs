//! One provider's migration, computed as far as programs ask for it.

use std::sync::Arc;

use super::{Plan, Record, RecordId, Spelling, Symbol};
use crate::api::{Api, Package};
use crate::error::Result;

pub struct Migration {
    old: Package,
    new: Package,
}

impl Migration {
    /// Compares two versions of one provider's SDK. With `deprecations`, code that still works
    /// also moves to its proven successor.
    pub fn derive(_old: Arc<dyn Api>, _new: Arc<dyn Api>, _deprecations: bool) -> Result<Self> {
        unimplemented!()
    }

    /// The migration that a plan describes, without the SDKs.
    pub fn from_plan(_plan: &Plan, _deprecations: bool) -> Self {
        unimplemented!()
    }

    /// Adds a plan's changes, which override those of the same resource or property.
    pub fn overlay(&mut self, _plan: &Plan) {
        unimplemented!()
    }

    /// The whole migration as a plan.
    pub fn to_toml(&self) -> Result<String> {
        unimplemented!()
    }

    pub fn old_package(&self) -> &Package {
        &self.old
    }

    pub fn new_package(&self) -> &Package {
        &self.new
    }

    /// What a path below the package names in the old SDK. `None` for a module, a name that
    /// only the new SDK has, and, from a plan alone, a name that the plan does not touch.
    pub fn symbol(&self, _spelling: Spelling, _path: &[&str]) -> Option<Arc<Symbol>> {
        unimplemented!()
    }

    /// The resource or function with this old type token, in `Spelling::Schema`.
    pub fn by_token(&self, _token: &str) -> Option<Arc<Symbol>> {
        unimplemented!()
    }

    /// The new type token of a resource or function whose token changed.
    pub fn new_token(&self, _old_token: &str) -> Option<String> {
        unimplemented!()
    }

    pub fn record(&self, _id: RecordId) -> Arc<Record> {
        unimplemented!()
    }

    /// Words of which every affected symbol's spelling holds one, in every language, also
    /// as a type token. Compares the whole SDK, unless the migration is a plan alone.
    pub fn affected_words(&self) -> Vec<String> {
        unimplemented!()
    }

    /// About how many bytes of SDK `affected_words` would read; 0 for a plan alone.
    pub fn cost_of_affected_words(&self) -> u64 {
        unimplemented!()
    }

    /// Turns on the change that an `Advice` suggested.
    pub fn accept(&mut self, _suggestion: &str) {
        unimplemented!()
    }
}
