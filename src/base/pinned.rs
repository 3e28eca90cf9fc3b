//! An SDK under the name and version that the project knows it by.

use std::sync::Arc;

use crate::api::{Api, Item, Object, Package, Side};
use crate::error::Result;

pub struct Pinned {
    api: Arc<dyn Api>,
    package: Package,
}

impl Pinned {
    pub fn wrap(api: Arc<dyn Api>, package: Package) -> Arc<dyn Api> {
        Arc::new(Self { api, package })
    }
}

impl Api for Pinned {
    fn package(&self) -> &Package {
        &self.package
    }

    fn modules(&self) -> Vec<String> {
        self.api.modules()
    }

    fn names(&self, module: &str) -> Vec<String> {
        self.api.names(module)
    }

    fn item(&self, path: &str) -> Result<Option<Arc<Item>>> {
        self.api.item(path)
    }

    fn object(&self, path: &str, side: Side) -> Result<Option<Arc<Object>>> {
        self.api.object(path, side)
    }

    fn tokens(&self, path: &str) -> Result<Vec<String>> {
        self.api.tokens(path)
    }

    fn dotnet_name(&self, owner: &str, property: &str) -> Option<String> {
        self.api.dotnet_name(owner, property)
    }

    fn has_file(&self, path: &[&str]) -> bool {
        self.api.has_file(path)
    }

    fn file_text(&self, path: &[&str]) -> Option<String> {
        self.api.file_text(path)
    }

    fn bytes(&self) -> u64 {
        self.api.bytes()
    }
}
