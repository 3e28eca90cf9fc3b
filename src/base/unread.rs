//! The net under the readers: a changed file of any other form that gives a provider another
//! version, such as a Dockerfile, a conda environment or a script's own metadata.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::git::Repository;
use super::manifest::{ManifestFormat, twins};
use super::mentions::{self, RUNTIMES, usual_word};
use crate::error::Result;
use crate::text::decode;

/// Prose and records, which install nothing.
const INERT: [&str; 12] =
    ["md", "mdx", "markdown", "rst", "adoc", "html", "svg", "log", "snap", "sum", "patch", "diff"];
const LARGEST_FILE: u64 = 16 << 20;
/// How far after a name its version may stand.
const REACH: usize = 40;

pub struct UnreadPin {
    pub path: PathBuf,
    pub provider: String,
    pub versions: [String; 2],
    pub is_npm: bool,
}

/// For each provider, its versions and whether it is spelled as on npm.
type Stated = BTreeMap<String, (BTreeSet<String>, bool)>;

/// `read` has the packages that the readers found in each manifest.
pub fn find(
    repository: &Repository,
    read: &BTreeMap<PathBuf, Vec<String>>,
) -> Result<Vec<UnreadPin>> {
    let is_open = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        !INERT.iter().any(|it| name.rsplit('.').next() == Some(it))
            && !["changelog", "readme", "notice", "license"].iter().any(|it| name.starts_with(it))
            && !ManifestFormat::of(path).is_some_and(ManifestFormat::is_lock)
            && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE)
    };
    let stated_in = |path: &Path, bytes: &[u8]| {
        let mut stated = stated(&decode(bytes), read.contains_key(path));
        let known = read.get(path).map_or(&[][..], |it| it);
        let is_known =
            |it: &String, name: &String| it.replace('-', "").ends_with(&name.replace('-', ""));
        stated.retain(|name, _| !known.iter().any(|it| is_known(it, name)));
        stated
    };
    let edited =
        repository.changed.par_iter().filter(|(path, blob)| blob.is_some() && is_open(path));
    let now =
        edited.map(|(path, _)| (&**path, stated_in(path, &fs::read(path).unwrap_or_default())));
    let now: BTreeMap<_, _> = now.filter(|(_, stated)| !stated.is_empty()).collect();
    let mut found = Vec::new();
    for (path, bytes) in repository.read_base(|path| now.contains_key(path))? {
        for (provider, (old, _)) in stated_in(path, &bytes) {
            let Some((new, is_npm)) = now[path].get(&provider) else { continue };
            if let (Some(from), Some(to)) =
                (old.difference(new).next(), new.difference(&old).last())
            {
                let versions = [from.clone(), to.clone()];
                found.push(UnreadPin { path: path.into(), provider, versions, is_npm: *is_npm });
            }
        }
    }
    // `pulumi/pulumi-python:3.1.0` is an image. Only what some program imports is a provider.
    let mut imported = BTreeSet::new();
    for runtime in RUNTIMES.into_iter().filter(|_| !found.is_empty()) {
        let words: Vec<_> = found.iter().map(|pin| usual_word(runtime, &pin.provider)).collect();
        let mentions = mentions::search(repository, runtime, &words);
        imported.extend((0..words.len()).filter(|&at| mentions.contains_key(&words[at])));
    }
    let kept = found.into_iter().enumerate().filter(|(at, _)| imported.contains(at));
    Ok(kept.map(|(_, pin)| pin).collect())
}

/// Finds `pulumi-aws==6.1.0`, `@pulumi/aws@6`, `Pulumi.Aws@6.*`, `pulumi_aws-6.1.0.whl`, and
/// `name: pulumi-aws` above `version: 6.1.0`. In a manifest, the last is the project's own version.
fn stated(text: &str, is_manifest: bool) -> Stated {
    let text = text.to_ascii_lowercase();
    let mut stated = Stated::new();
    for (at, _) in text.match_indices("pulumi") {
        let Some(rest) = text[at + "pulumi".len()..].strip_prefix(['-', '_', '.', '/', ':']) else {
            continue;
        };
        let bytes = rest.as_bytes();
        let goes_on = |at: usize| match bytes[at] {
            b'-' | b'_' => bytes.get(at + 1).is_some_and(u8::is_ascii_alphabetic),
            byte => byte.is_ascii_alphanumeric(),
        };
        let (name, rest) =
            rest.split_at((0..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len()));
        // Go's `pulumi-azure-native-sdk`.
        let name = name.trim_end_matches("-sdk");
        let Some(start) = rest.bytes().take(REACH).position(|it| it.is_ascii_digit()) else {
            continue;
        };
        let (gap, rest) = rest.split_at(start);
        let version = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or(rest);
        let version = version.trim_end_matches('.');
        let is_labelled = gap.contains("version") && !is_manifest;
        let marks = if is_labelled { gap.replace("version", "") } else { gap.to_owned() };
        let is_joined = is_labelled || !gap.contains(['\n', ',', '(']) && !gap.trim().is_empty();
        let is_version =
            version.contains('.') || gap.ends_with(['@', '^', '~']) || gap.ends_with("=");
        if is_joined
            && is_version
            && !marks.trim_end_matches('v').contains(char::is_alphabetic)
            && !name.is_empty()
            && !twins::LIBRARIES.contains(&name)
        {
            let (versions, is_npm) = stated.entry(name.replace('_', "-")).or_default();
            versions.insert(version.to_owned());
            *is_npm |= text[..at].ends_with('@');
        }
    }
    stated
}
