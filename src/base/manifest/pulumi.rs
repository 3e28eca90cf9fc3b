//! The versions in Pulumi.yaml: under `packages` and `plugins`, and in a YAML program's options.

use super::{Manifest, twins};
use crate::yaml::{Document, Node};

pub fn read(text: &str) -> Result<Manifest, String> {
    let mut manifest = Manifest::default();
    let document = Document::parse(text.as_bytes()).map_err(super::yaml_fault)?;
    let Some(root) = document.roots().next() else { return Ok(manifest) };
    for package in get(root, "packages").map(Node::entries).unwrap_or_default() {
        // `aws: aws@7.0.0`, or a map with the source, the version and parameters.
        let source = get(package.value, "source").unwrap_or(package.value).text();
        let (source, version) = source.split_once('@').unwrap_or((source, ""));
        let version = get(package.value, "version").map_or(version, Node::text);
        let parameters = get(package.value, "parameters").map(Node::items).unwrap_or_default();
        let parameters: Vec<_> = parameters.into_iter().map(Node::text).collect();
        let plain = source.trim_start_matches("pulumi/");
        if parameters.is_empty() && !plain.contains(['/', '.']) {
            require(&mut manifest, plain, version);
        } else {
            let text = format!("{source}@{version} {}", parameters.join(" "));
            manifest.ranges.push(twins::range(package.name(), String::new(), &text));
        }
    }
    let plugins = get(root, "plugins").and_then(|plugins| get(plugins, "providers"));
    for plugin in plugins.map(Node::items).unwrap_or_default() {
        if let (Some(name), Some(version)) = (get(plugin, "name"), get(plugin, "version")) {
            require(&mut manifest, name.text(), version.text());
        }
    }
    // Pulumi refuses two versions of a provider in one program, so each of these speaks for all.
    for node in document.nodes() {
        let Some(version) = get(node, "options").and_then(|it| get(it, "version")) else {
            continue;
        };
        let Some(token) = get(node, "type").or_else(|| get(node, "function")) else { continue };
        let token = token.text().trim_start_matches("pulumi:providers:");
        require(&mut manifest, token.split(':').next().unwrap_or(token), version.text());
    }
    Ok(manifest)
}

fn require(manifest: &mut Manifest, provider: &str, version: &str) {
    let range = twins::name("pulumi", provider).map(|name| twins::range(provider, name, version));
    manifest.ranges.extend(range.filter(|range| !manifest.ranges.contains(range)));
}

/// Pulumi YAML matches keys in any case.
fn get<'d>(map: Node<'d>, key: &str) -> Option<Node<'d>> {
    let entry = map.entries().into_iter().find(|entry| entry.name().eq_ignore_ascii_case(key));
    entry.map(|entry| entry.value)
}
