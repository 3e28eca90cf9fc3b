//! The SDKs of one version of a provider are generated from one schema. So a Go, .NET, Java or YAML
//! pin is filed under the npm name `@OWNER/PROVIDER`, and read from a package of that version.

use super::{Manifest, Pin, Range};
use crate::api::Ecosystem::{self, Npm, Python};
use crate::fetch::Release;

/// .NET writes these without their hyphens.
const HYPHENATED: [&str; 12] = [
    "aws-apigateway",
    "aws-iam",
    "aws-native",
    "aws-static-website",
    "azure-native",
    "docker-build",
    "google-native",
    "kubernetes-cert-manager",
    "kubernetes-coredns",
    "kubernetes-ingress-nginx",
    "synced-folder",
    "tls-self-signed-cert",
];
/// Pulumi's own libraries, whose names look like a provider's.
pub const LIBRARIES: [&str; 9] =
    ["pulumi", "policy", "automation", "fsharp", "dotnet", "java", "kotlin", "esc", "go-provider"];

pub fn name(owner: &str, provider: &str) -> Option<String> {
    let provider = provider.to_ascii_lowercase();
    let provider = match &*provider {
        "elasticcloud" => "ec",
        joined => HYPHENATED.into_iter().find(|it| it.replace('-', "") == joined).unwrap_or(joined),
    };
    let name = format!("@{}/{provider}", owner.to_ascii_lowercase());
    (!LIBRARIES.contains(&provider) && Release::new(Npm, &name, "0.0.0").is_some()).then_some(name)
}

/// The provider in such a name.
pub fn provider(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The packages to try. A wheel comes first, since it tells integers from other numbers.
pub fn packages(name: &str) -> Vec<(Ecosystem, String)> {
    let Some((owner, provider)) = name.trim_start_matches('@').split_once('/') else {
        return Vec::new();
    };
    match owner {
        "pulumi" | "pulumiverse" => {
            vec![(Python, format!("{owner}-{provider}")), (Npm, name.into())]
        }
        _ => vec![
            (Python, format!("{owner}-pulumi-{provider}")),
            (Npm, format!("@{owner}/pulumi-{provider}")),
            (Npm, name.into()),
        ],
    }
}

/// The release that a plain version stands for: `6.1` and `[6.1.0]` are 6.1.0. Kotlin's SDKs add a
/// fourth number of their own.
pub fn exact(name: &str, text: &str) -> Option<Release> {
    let text = text.trim().trim_end_matches("!!");
    let text = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(text);
    let text = text.trim_start_matches('v').trim_end_matches("+incompatible");
    let (numbers, stage) = text.split_at(text.find('-').unwrap_or(text.len()));
    if !numbers.split('.').all(|number| number.parse::<u64>().is_ok()) {
        return None;
    }
    let numbers: Vec<_> = numbers.split('.').chain(["0", "0"]).take(3).collect();
    Release::new(Npm, name, &(numbers.join(".") + stage))
}

pub fn range(import: &str, name: String, text: &str) -> Range {
    Range { import: import.to_owned(), package: name, text: text.trim().to_owned() }
}

/// Adds what a lockfile has resolved.
pub fn lock(manifest: &mut Manifest, import: &str, name: &str, version: &str) {
    let pin = exact(name, version).map(|release| (String::new(), Pin::new(import, release)));
    manifest.pins.extend(pin.filter(|pin| !manifest.pins.contains(pin)));
}
