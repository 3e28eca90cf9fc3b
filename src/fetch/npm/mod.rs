//! The protocol of npm registries.

mod settings;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

pub use settings::registry;

use super::http::{Failure, join};
use super::registry::{Offer, Registry};

const DEFAULT_REGISTRY: &str = "https://registry.npmjs.org/";
const ACCEPT: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    versions: BTreeMap<String, Published>,
}

/// Old packages have any kind of value in any field.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Published {
    dist: Value,
    dependencies: Value,
    peer_dependencies: Value,
    deprecated: Value,
}

pub fn offers(registry: &Registry, name: &str) -> Result<Vec<Offer>, Failure> {
    let url = format!("{}{}", registry.url, name.replace('/', "%2f"));
    let page = registry.connection.get(&url, Some(ACCEPT))?;
    let listing: Listing = serde_json::from_slice(&page.bytes)
        .map_err(|_| Failure::Faulty("did not answer as an npm registry".into()))?;
    let offer = |(version, published): (String, Published)| {
        let Published { dist, dependencies, peer_dependencies, deprecated } = published;
        // A mirror may pass on the public registry's links. npm asks the mirror for those too.
        let url = dist["tarball"].as_str()?.replacen(DEFAULT_REGISTRY, &registry.url, 1);
        let integrity = dist["integrity"].as_str().unwrap_or_default().split_whitespace();
        let sha1 = dist["shasum"].as_str().map(|hex| format!("sha1:{hex}"));
        let tables = [&dependencies, &peer_dependencies];
        Some(Offer {
            version,
            url: join(&page.url, &url),
            ending: "tgz",
            hashes: integrity.map(str::to_owned).chain(sha1).collect(),
            is_withdrawn: deprecated.is_string(),
            needs_core: Some(tables.iter().any(|table| table.get("@pulumi/pulumi").is_some())),
            has_metadata: false,
        })
    };
    Ok(listing.versions.into_iter().filter_map(offer).collect())
}
