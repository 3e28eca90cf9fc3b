//! MSBuild's projects and shared properties, and NuGet's packages.lock.json.

use roxmltree::Node;
use serde_json::Value;

use super::{Manifest, child_text, entries, managed, twins, xml};

pub fn project(text: &str) -> Result<Manifest, String> {
    let document = xml(text)?;
    let mut manifest = Manifest::default();
    for node in document.descendants().filter(Node::is_element) {
        let tag = node.tag_name().name();
        // Metadata may be an attribute or a child. MSBuild ignores case, also in `$(Name)`.
        let get = |name: &str| {
            let attribute = node.attributes().find(|it| it.name().eq_ignore_ascii_case(name));
            attribute.map(|it| it.value()).or_else(|| child_text(node, name))
        };
        if node.parent().is_some_and(|parent| parent.has_tag_name("PropertyGroup")) {
            let value = with_braces(node.text().unwrap_or_default());
            manifest.variables.insert(tag.to_ascii_lowercase(), value);
        } else if let ("Import", Some(path)) | ("ProjectReference", Some(path)) =
            (tag, get("Project").or_else(|| get("Include")))
        {
            manifest
                .includes
                .push(path.replace("$(MSBuildThisFileDirectory)", "").replace('\\', "/"));
        }
        let ids = get("Include").or_else(|| get("Update")).unwrap_or_default();
        for id in ids.split(';').map(|id| id.trim().to_ascii_lowercase()) {
            let Some(name) = twin(&id) else { continue };
            let version = get("VersionOverride").or_else(|| get("Version")).map(with_braces);
            match (tag, version) {
                ("PackageReference", Some(text)) if get("Include").is_none() => {
                    manifest.variables.insert(managed(&id), text);
                }
                ("PackageVersion", Some(text)) => _ = manifest.variables.insert(managed(&id), text),
                ("PackageReference" | "GlobalPackageReference", version) => {
                    let text = version.unwrap_or_else(|| format!("${{{}}}", managed(&id)));
                    manifest.ranges.push(twins::range(&id, name, &text));
                }
                _ => {}
            }
        }
    }
    Ok(manifest)
}

pub fn lock(lock: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    for (id, package) in entries(&lock["dependencies"]).flat_map(|(_, target)| entries(target)) {
        let id = id.to_ascii_lowercase();
        if let (Some(name), Some(version)) = (twin(&id), package["resolved"].as_str()) {
            twins::lock(&mut manifest, &id, &name, version);
        }
    }
    manifest
}

/// NuGet takes the lowest version that an interval allows: 6.1.0 for `[6.1.0,7)`. Until 2020,
/// Pulumi published each release there as `-preview`.
pub fn resolved(text: &str) -> &str {
    let lowest = text.strip_prefix('[').and_then(|it| it.split_once(','));
    lowest.map_or(text, |(lowest, _)| lowest).trim_end_matches("-preview")
}

/// `pulumi.aws`, `pulumiverse.grafana` or `OWNER.pulumipackage.PROVIDER`.
fn twin(id: &str) -> Option<String> {
    match id.split('.').collect::<Vec<_>>()[..] {
        [owner @ ("pulumi" | "pulumiverse"), provider]
        | [owner, "pulumipackage" | "pulumi", provider] => twins::name(owner, provider),
        _ => None,
    }
}

/// `$(AwsVersion)` gives `${awsversion}`.
fn with_braces(text: &str) -> String {
    let mut parts = text.trim().split("$(");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| match part.split_once(')') {
        Some((name, rest)) => format!("{done}${{{}}}{rest}", name.to_ascii_lowercase()),
        None => format!("{done}$({part}"),
    })
}
