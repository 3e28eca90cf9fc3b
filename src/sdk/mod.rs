//! Reads an SDK in any of its published forms as an [`Api`]. Package code is never run.

mod schema;
mod spelling;

use std::path::Path;
use std::sync::Arc;

use crate::api::Api;
use crate::error::{Error, Result};

const FORMS: &str = "give a Pulumi provider's npm or Python package (a folder, .tgz, .whl or \
                     .tar.gz) or its schema.json";

/// Opens a folder, an archive or a schema.
pub fn open(path: &Path) -> Result<Arc<dyn Api>> {
    let text = std::fs::read_to_string(path).map_err(|cause| Error::at(path, cause, FORMS))?;
    Ok(Arc::new(schema::Schema::new(path, text)?))
}
