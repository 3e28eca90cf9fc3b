//! A stack's state, as `pulumi stack export` prints it or a local backend stores it.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::error::Category;
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::text::decode;

const NEWEST_FORMAT: u32 = 4;
const REMEDY: &str = "Write it anew with `pulumi stack export --file FILE`.";

pub struct Stack {
    /// Absolute.
    pub path: PathBuf,
    /// Empty for a stack without resources.
    pub project: String,
    /// Those that the program manages, without providers.
    pub(super) resources: Vec<DeployedResource>,
    /// Each provider's version, by the reference that its resources hold.
    versions: FxHashMap<String, String>,
}

/// It has no `Debug`, since its values may be secret.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DeployedResource {
    pub urn: String,
    #[serde(rename = "type")]
    pub token: String,
    id: Option<String>,
    provider: Option<String>,
    // Parsed only for the resources of a migrated provider, and one at a time.
    inputs: Option<Box<RawValue>>,
    outputs: Option<Box<RawValue>>,
    pub ignore_changes: Option<Vec<String>>,
    #[serde(default)]
    pub protect: bool,
    #[serde(default)]
    pub retain_on_delete: bool,
    /// Replaced already, and waiting to be deleted.
    #[serde(default)]
    delete: bool,
    /// Read with `get`.
    #[serde(default)]
    external: bool,
}

#[derive(Deserialize)]
struct Document {
    version: u32,
    deployment: Option<Deployment>,
    checkpoint: Option<Checkpoint>,
}

#[derive(Deserialize)]
struct Checkpoint {
    latest: Option<Deployment>,
}

#[derive(Default, Deserialize)]
struct Deployment {
    resources: Option<Vec<DeployedResource>>,
}

impl Stack {
    pub fn read(path: &Path) -> Result<Self> {
        let unread = |cause| Error::at(path, cause, REMEDY);
        let mut bytes = fs::read(path).map_err(unread)?;
        // A local backend may compress its checkpoints.
        if path.extension().is_some_and(|extension| extension == "gz") {
            let packed = std::mem::take(&mut bytes);
            MultiGzDecoder::new(&*packed).read_to_end(&mut bytes).map_err(unread)?;
        }
        let resources = parse(&decode(&bytes)).map_err(|cause| Error::at(path, cause, REMEDY))?;
        let absolute = path.canonicalize().or_else(|_| std::path::absolute(path));
        Ok(Self::new(absolute.map_err(unread)?, resources))
    }

    fn new(path: PathBuf, mut resources: Vec<DeployedResource>) -> Self {
        let project = resources.first().and_then(|first| first.urn.split("::").nth(1));
        let project = project.unwrap_or_default().to_owned();
        let mut versions = FxHashMap::default();
        for provider in resources.extract_if(.., |it| it.token.starts_with("pulumi:providers:")) {
            if let (Some(version), Some(id)) = (provider.inputs()["version"].as_str(), &provider.id)
            {
                versions.insert(format!("{}::{id}", provider.urn), version.to_owned());
            }
        }
        resources.retain(|resource| !resource.delete && !resource.external);
        Self { path, project, resources, versions }
    }

    /// The version of the provider that last wrote a resource, if the state says.
    pub(super) fn version_of(&self, resource: &DeployedResource) -> Option<&str> {
        self.versions.get(resource.provider.as_ref()?).map(String::as_str)
    }
}

impl DeployedResource {
    /// The name that the program gives it.
    pub fn name(&self) -> &str {
        self.urn.splitn(4, "::").last().unwrap_or_default()
    }

    pub fn inputs(&self) -> Json {
        data(self.inputs.as_deref())
    }

    pub fn outputs(&self) -> Json {
        data(self.outputs.as_deref())
    }
}

fn data(raw: Option<&RawValue>) -> Json {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// `Err` never quotes the text, as serde's own messages do.
fn parse(text: &str) -> std::result::Result<Vec<DeployedResource>, String> {
    const FOREIGN: &str = "it is neither a Pulumi stack's export nor a checkpoint";
    let document: Document = serde_json::from_str(text).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        match error.classify() {
            Category::Eof if text.trim().is_empty() => "the file is empty".to_owned(),
            Category::Eof => format!("the file is cut short, at {place}"),
            Category::Data => format!("{FOREIGN} (see {place})"),
            Category::Syntax | Category::Io => format!("it is not JSON, at {place}"),
        }
    })?;
    let stored = document.checkpoint.map(|checkpoint| checkpoint.latest.unwrap_or_default());
    let deployment = document.deployment.or(stored).ok_or(FOREIGN)?;
    if document.version > NEWEST_FORMAT {
        let version = document.version;
        return Err(format!("its format is {version}, and sdkshift reads up to {NEWEST_FORMAT}"));
    }
    let resources = deployment.resources.unwrap_or_default();
    if resources.iter().any(|resource| !resource.urn.starts_with("urn:pulumi:")) {
        return Err(format!("{FOREIGN}: a resource has no Pulumi URN"));
    }
    Ok(resources)
}
