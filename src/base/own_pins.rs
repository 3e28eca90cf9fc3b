//! A YAML program holds its own pin, and Pulumi checks it against that version. So one that is
//! rewritten with `--from` and `--to` is broken unless the pin moves too.

use std::collections::BTreeMap;

use super::manifest::{ManifestFormat, pulumi, twins};
use crate::fetch::Version;
use crate::report::{Certainty, Evidence, Finding, Fix, Report};
use crate::text::{Edit, Span};
use crate::yaml::Document;

/// A fix for each pin, in an edited Pulumi.yaml, that is older than what the edits are for.
pub fn move_own_pins(report: &Report) -> Vec<Fix> {
    let edited = report.fixes.iter().flat_map(|fix| &fix.edits).map(|(file, _)| (&file.path, file));
    let programs: BTreeMap<_, _> = edited
        .filter(|(path, _)| ManifestFormat::of(path) == Some(ManifestFormat::PulumiYaml))
        .collect();
    // Several resources may share one pin through an anchor.
    let mut fixes = BTreeMap::new();
    for file in programs.into_values() {
        let Ok(document) = Document::parse(&file.bytes) else { continue };
        for (range, node) in pulumi::stated(&document) {
            let (provider, pinned) =
                (twins::provider(&range.package), range.text.trim_start_matches('v'));
            let upgrades = report.upgrades.iter().filter(|upgrade| upgrade.package == provider);
            let targets =
                upgrades.filter_map(|it| Some((Version::parse(it.to.as_ref()?)?, it.to.as_ref()?)));
            let Some((target, to)) = targets.min() else { continue };
            let scalar = node.resolve().content();
            let Some(at) = memchr::memmem::rfind(scalar.of(&file.bytes), pinned.as_bytes()) else {
                continue;
            };
            if Version::parse(pinned).is_none_or(|pinned| pinned >= target) {
                continue;
            }
            let span = Span::new(scalar.start + at, scalar.start + at + pinned.len());
            let site = Finding {
                file: file.clone(),
                span,
                kind: "pinned-version",
                change: format!("{provider} is now {to}"),
                message: "Pin the version that the program is rewritten for.".into(),
                evidence: Evidence::Old,
                respelled: None,
                suggestion: None,
                certainty: Certainty::Broken,
                source: None,
            };
            let edits = vec![(file.clone(), Edit::replace(span, to.as_str()))];
            fixes.insert((&file.path, span), Fix { sites: vec![site], edits, tidy: None });
        }
    }
    fixes.into_values().collect()
}
