//! pip's requirements files, and the requirement syntax that pyproject.toml shares.

use super::{Manifest, Pin, Range};
use crate::api::Ecosystem::Python;
use crate::fetch::{Release, python_name};

pub fn read(text: &str) -> Manifest {
    let mut manifest = Manifest::default();
    let lines: Vec<_> = text.lines().filter_map(without_comment).collect();
    for line in lines.join("\n").replace("\\\n", " ").lines() {
        let option = |names: &[&str]| {
            let value = names.iter().find_map(|name| line.strip_prefix(name))?;
            Some(value.trim_matches([' ', '\t', '=', '"', '\'']).replace('\\', "/"))
        };
        if let Some(file) = option(&["--requirement", "--constraint", "-r", "-c"]) {
            manifest.includes.push(file);
        } else if let Some(folder) = option(&["--editable", "-e", "./"]) {
            manifest.members.extend(folder.split('[').next().map(Into::into));
        } else {
            add_requirement(&mut manifest, line);
        }
    }
    manifest
}

/// Reads `name[extra] == 1.0 ; marker --hash=sha256:…`.
pub fn add_requirement(manifest: &mut Manifest, line: &str) {
    let line = line.trim();
    let is_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let (name, rest) = line.split_at(line.find(|c| !is_name(c)).unwrap_or(line.len()));
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return;
    }
    let mut parts = rest.split("--hash");
    let versions = parts.next().and_then(|text| text.split(';').next()).unwrap_or_default();
    let versions = versions.split_once(']').map_or(versions, |(_, after_extras)| after_extras);
    let versions = versions.replace([' ', '\t', '(', ')'], "");
    let hashes = parts.filter_map(|hash| hash.trim_start_matches('=').split_whitespace().next());
    add(manifest, name, &versions, exact(name, &versions), hashes.map(Into::into).collect());
}

pub fn add(
    manifest: &mut Manifest,
    name: &str,
    versions: &str,
    release: Option<Release>,
    hashes: Vec<String>,
) {
    let import = python_name(name);
    match release {
        Some(it) => manifest.pins.push((String::new(), Pin { hashes, ..Pin::new(&import, it) })),
        None => manifest.ranges.push(Range::new(&import, versions)),
    }
}

/// The release that a `==` or `===` clause names, unless it has a wildcard.
pub fn exact(name: &str, versions: &str) -> Option<Release> {
    let version = versions.split(',').find_map(|clause| clause.trim().strip_prefix("=="))?;
    Release::new(Python, name, version.trim_start_matches(['=', ' ', 'v']))
}

/// `None` if nothing is left.
fn without_comment(line: &str) -> Option<&str> {
    let starts_word = |at: &usize| *at == 0 || line[..*at].ends_with(char::is_whitespace);
    let comment = line.match_indices('#').map(|(at, _)| at).find(starts_word);
    Some(line[..comment.unwrap_or(line.len())].trim()).filter(|code| !code.is_empty())
}
