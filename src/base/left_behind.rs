//! A YAML program holds its own pin, and Pulumi checks it against that version. So one that is
//! rewritten with `--from` and `--to` is broken until the pin moves too.

use std::collections::BTreeMap;

use super::manifest::{Format, twins};
use crate::fetch::Version;
use crate::report::{Certainty, Evidence, Finding, Report, Upgrade};
use crate::yaml::Document;

/// A manual site at each such pin.
pub fn left_behind(report: &Report) -> Vec<Finding> {
    let edited = report.fixes.iter().flat_map(|fix| &fix.edits).map(|(file, _)| (&file.path, file));
    let programs: BTreeMap<_, _> =
        edited.filter(|(path, _)| Format::of(path) == Some(Format::PulumiYaml)).collect();
    let mut found = Vec::new();
    for file in programs.into_values() {
        let (Ok(manifest), Ok(document)) =
            (Format::PulumiYaml.read(&file.bytes), Document::parse(&file.bytes))
        else {
            continue;
        };
        for range in &manifest.ranges {
            let Some(pinned) = Version::parse(&range.text) else { continue };
            let of_provider = |it: &&Upgrade| it.package == twins::provider(&range.package);
            let targets =
                report.upgrades.iter().filter(of_provider).filter_map(|it| it.to.as_ref());
            let targets: Vec<_> = targets.collect();
            let Some(to) = targets.last() else { continue };
            if targets.iter().any(|to| Version::parse(to).is_none_or(|to| to <= pinned)) {
                continue;
            }
            let is_pin = |text: &str| text.rsplit('@').next() == Some(&range.text);
            found.extend(document.nodes().find(|node| is_pin(node.text())).map(|node| Finding {
                file: file.clone(),
                span: node.span(),
                kind: "pinned-version",
                change: format!("{} is migrated to {to}", range.import),
                message: format!(
                    "The program still pins {}. Set each such pin to {to}.",
                    range.text
                ),
                evidence: Evidence::Old,
                suggestion: None,
                certainty: Certainty::Broken,
                source: None,
            }));
        }
    }
    found
}
