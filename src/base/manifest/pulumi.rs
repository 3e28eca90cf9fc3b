//! The versions in Pulumi.yaml: under `packages` and `plugins`, and in a YAML program's options.

use super::{Manifest, Range, twins};
use crate::yaml::{Document, Node};

pub fn read(text: &str) -> Result<Manifest, String> {
    let document = Document::parse(text.as_bytes()).map_err(super::yaml_fault)?;
    let mut manifest = Manifest::default();
    for (range, _) in stated(&document) {
        if !manifest.ranges.contains(&range) {
            manifest.ranges.push(range);
        }
    }
    // With no version, a program gets the newest. So taking a pin away is a bump too.
    for node in document.nodes() {
        if let Some(range) = provider_of(node).and_then(|name| of_provider(name, ""))
            && manifest.ranges.iter().all(|it| it.import != range.import)
        {
            manifest.ranges.push(range);
        }
    }
    Ok(manifest)
}

/// Each version, with the scalar that ends in it.
pub fn stated(document: &Document) -> Vec<(Range, Node<'_>)> {
    let Some(root) = document.roots().next() else { return Vec::new() };
    let mut found = Vec::new();
    for package in root.field("packages").map(Node::entries).unwrap_or_default() {
        // `aws: aws@7.0.0`, or a map with the source, the version and parameters.
        let (named, apart) = (package.value.field("source"), package.value.field("version"));
        let named = named.unwrap_or(package.value);
        let (source, version) = named.text().split_once('@').unwrap_or((named.text(), ""));
        let version = apart.map_or(version, Node::text);
        let parameters = package.value.field("parameters").map(Node::items).unwrap_or_default();
        let parameters: Vec<_> = parameters.into_iter().map(Node::text).collect();
        let plain = source.trim_start_matches("pulumi/");
        let range = if parameters.is_empty() && !plain.contains(['/', '.']) {
            of_provider(plain, version)
        } else {
            let text = format!("{source}@{version} {}", parameters.join(" "));
            Some(twins::range(package.name(), String::new(), &text))
        };
        found.extend(range.map(|range| (range, apart.unwrap_or(named))));
    }
    let plugins = root.field("plugins").and_then(|plugins| plugins.field("providers"));
    for plugin in plugins.map(Node::items).unwrap_or_default() {
        if let (Some(name), Some(version)) = (plugin.field("name"), plugin.field("version")) {
            found.extend(of_provider(name.text(), version.text()).map(|range| (range, version)));
        }
    }
    // Pulumi refuses two versions of a provider in one program, so each of these speaks for all.
    for node in document.nodes() {
        if let Some(version) = node.field("options").and_then(|options| options.field("version"))
            && let Some(name) = provider_of(node)
        {
            found.extend(of_provider(name, version.text()).map(|range| (range, version)));
        }
    }
    found
}

fn of_provider(provider: &str, version: &str) -> Option<Range> {
    twins::name("pulumi", provider).map(|name| twins::range(provider, name, version))
}

/// Of a resource or an invoke: `aws` for `aws:s3:Bucket` and for `pulumi:providers:aws`.
fn provider_of(node: Node<'_>) -> Option<&str> {
    let token = node.field("type").or_else(|| node.field("function"))?.text();
    token.strip_prefix("pulumi:providers:").or(token.split_once(':').map(|(provider, _)| provider))
}
