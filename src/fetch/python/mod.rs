//! The protocol of Python indexes, in HTML (PEP 503) and in JSON (PEP 691).

mod logins;
mod settings;

use std::fs;
use std::io::{Cursor, Read};
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::Value;

pub use logins::from_keyring;
pub use settings::registries;

use super::http::{Failure, decoded, join, local_path};
use super::registry::{Offer, Registry};
use super::release::python_name;
use super::settings::read_text;

const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, text/html; q=0.1";
const LARGEST_METADATA: u64 = 16 << 20;

pub fn offers(registry: &Registry, name: &str) -> Result<Vec<Offer>, Failure> {
    let url = match registry.is_flat {
        true => registry.url.clone(),
        false => format!("{}/{name}/", registry.url.trim_end_matches('/')),
    };
    let links = match local_path(&url) {
        Some(path) => local_links(&path),
        None => {
            let page = registry.connection.get(&url, Some(ACCEPT))?;
            let mut links = match serde_json::from_slice(&page.bytes) {
                Ok(listing) => json_links(&listing),
                Err(_) => html_links(&String::from_utf8_lossy(&page.bytes)),
            };
            for link in &mut links {
                link.url = join(&page.url, &link.url);
            }
            // A server has no say over our disk.
            links.retain(|link| local_path(&link.url).is_none());
            links
        }
    };
    let mut offers: Vec<_> = links.into_iter().filter_map(|link| link.offer(name)).collect();
    offers.sort_by_key(|offer| offer.ending != "whl");
    Ok(offers)
}

/// Whether a release depends on the core SDK, by the metadata that the index serves apart
/// (PEP 658) or else by that in the archive.
pub fn needs_core(registry: &Registry, offer: &Offer) -> Result<bool, Failure> {
    let is_core = |requirement: &str| {
        let is_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        requirement.trim().split(|c| !is_name(c)).next().map(python_name).as_deref()
            == Some("pulumi")
    };
    let in_metadata = |text: &str| {
        text.lines().filter_map(|line| line.strip_prefix("Requires-Dist:")).any(is_core)
    };
    if offer.has_metadata
        && let Ok(page) = registry.connection.get(&format!("{}.metadata", offer.url), None)
    {
        return Ok(in_metadata(&String::from_utf8_lossy(&page.bytes)));
    }
    let bytes = registry.download(offer)?;
    let damaged = || Failure::Faulty("has a damaged archive".into());
    if offer.ending == "whl" {
        let mut wheel = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged())?;
        for index in 0..wheel.len() {
            let file = wheel.by_index(index).map_err(|_| damaged())?;
            if file.name_raw().ends_with(b".dist-info/METADATA") {
                return Ok(in_metadata(&text_of(file)));
            }
        }
        return Err(damaged());
    }
    let mut sdist = tar::Archive::new(GzDecoder::new(&bytes[..]));
    for entry in sdist.entries().map_err(|_| damaged())? {
        let entry = entry.map_err(|_| damaged())?;
        let path = entry.path_bytes().into_owned();
        // Older sdists list their needs only in the second.
        if path.ends_with(b"/PKG-INFO") || path.ends_with(b".egg-info/requires.txt") {
            let text = text_of(entry);
            if in_metadata(&text) || path.ends_with(b".txt") && text.lines().any(is_core) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn text_of(file: impl Read) -> String {
    let mut bytes = Vec::new();
    let _ = file.take(LARGEST_METADATA).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

#[derive(Default)]
struct Link {
    url: String,
    hashes: Vec<String>,
    is_yanked: bool,
    has_metadata: bool,
}

impl Link {
    /// Reads `pulumi_aws-7.0.0-py3-none-any.whl` and `pulumi-aws-7.0.0.tar.gz`.
    fn offer(self, package: &str) -> Option<Offer> {
        let (url, fragment) = self.url.split_once('#').unwrap_or((&self.url, ""));
        let file = decoded(url.split('?').next()?.rsplit(['/', '\\']).next()?);
        let ending = ["whl", "tar.gz"].into_iter().find(|ending| file.ends_with(ending))?;
        let stem = file.strip_suffix(ending)?.strip_suffix('.')?;
        let mut dashes = stem.match_indices('-').map(|(at, _)| at);
        let rest = &stem[dashes.find(|&at| python_name(&stem[..at]) == package)? + 1..];
        let version = if ending == "whl" { rest.split('-').next()? } else { rest };
        let in_url = fragment.split_once('=').map(|(algorithm, hex)| format!("{algorithm}:{hex}"));
        // No generated SDK is built for a platform, which spares the download of those that are.
        let is_compiled = ending == "whl" && !stem.ends_with("-any");
        Some(Offer {
            version: version.to_owned(),
            url: url.to_owned(),
            ending,
            hashes: self.hashes.into_iter().chain(in_url).collect(),
            is_withdrawn: self.is_yanked,
            needs_core: is_compiled.then_some(false),
            has_metadata: self.has_metadata,
        })
    }
}

fn json_links(listing: &Value) -> Vec<Link> {
    let is_set = |value: &Value| !value.is_null() && *value != false;
    let link = |file: &Value| {
        let hashes = file["hashes"].as_object().into_iter().flatten();
        let hashes = hashes.filter_map(|(name, hex)| Some(format!("{name}:{}", hex.as_str()?)));
        Some(Link {
            url: file["url"].as_str()?.to_owned(),
            hashes: hashes.collect(),
            is_yanked: is_set(&file["yanked"]),
            has_metadata: is_set(&file["core-metadata"]),
        })
    };
    listing["files"].as_array().into_iter().flatten().filter_map(link).collect()
}

fn html_links(page: &str) -> Vec<Link> {
    let link = |tag: &str| {
        let lower = tag.to_ascii_lowercase();
        let value = &tag[lower.strip_prefix('a')?.find("href=")? + "ahref=".len()..];
        let url = match value.chars().next()? {
            quote @ ('"' | '\'') => value[1..].split(quote).next()?,
            _ => value.split([' ', '>']).next()?,
        };
        Some(Link {
            url: url.replace("&amp;", "&").replace("&#43;", "+").replace("&#61;", "="),
            is_yanked: lower.contains("data-yanked"),
            has_metadata: lower.contains("data-core-metadata"),
            ..Link::default()
        })
    };
    page.split('<').filter_map(link).collect()
}

/// A folder of archives, or a page on disk that lists some.
fn local_links(path: &Path) -> Vec<Link> {
    let page = if path.is_dir() { path.join("index.html") } else { path.to_owned() };
    let mut links = html_links(&read_text(&page));
    for link in links.iter_mut().filter(|link| !link.url.contains("://")) {
        link.url = page.with_file_name(decoded(&link.url)).to_string_lossy().into_owned();
    }
    for file in fs::read_dir(path).into_iter().flatten().flatten() {
        links.push(Link { url: file.path().to_string_lossy().into_owned(), ..Link::default() });
    }
    links
}
