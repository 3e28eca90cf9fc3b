//! go.mod and go.work. Each major of an SDK is a module of its own, and all share one import here.

use std::collections::BTreeMap;

use super::{Manifest, Pin, twins};

/// The variable that lists the direct requirements that are neither a provider nor the core SDK.
pub const OTHER_REQUIREMENTS: &str = "other requirements";

pub fn read(text: &str) -> Result<Manifest, String> {
    let mut manifest = Manifest::default();
    let mut block = None;
    for (line, number) in text.split('\n').zip(1..) {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let code = code.replace('(', " ( ").replace("=>", " => ");
        let words: Vec<_> = code.split_whitespace().map(|it| it.trim_matches(['"', '`'])).collect();
        let (verb, rest) = match (&words[..], &block) {
            ([], _) => continue,
            ([")"], _) => {
                block = None;
                continue;
            }
            ([verb, "("], None) => {
                block = Some((*verb).to_owned());
                continue;
            }
            ([_, "(", ")"], None) => continue,
            (rest, Some(verb)) => (&**verb, rest),
            ([verb, rest @ ..], None) => (*verb, rest),
        };
        match (verb, rest) {
            ("require", [module, version]) => {
                require(&mut manifest, module, version, comment.trim().starts_with("indirect"));
            }
            ("require", _) => return Err(format!("line {number} is no module and version")),
            ("replace", [module, "=>", target @ ..]) => {
                manifest.variables.insert((*module).to_owned(), target.join(" "));
            }
            ("replace", [module, version, "=>", target @ ..]) => {
                manifest.variables.insert(format!("{module} {version}"), target.join(" "));
            }
            ("use", [folder]) => manifest.includes.push(format!("{folder}/go.mod")),
            _ => {}
        }
    }
    if block.is_some() { Err("it is cut short".into()) } else { Ok(manifest) }
}

fn require(manifest: &mut Manifest, module: &str, version: &str, is_indirect: bool) {
    let import = without_major(module);
    let Some(name) = twin(import) else {
        if !is_indirect && !module.starts_with("github.com/pulumi/pulumi/") {
            *manifest.variables.entry(OTHER_REQUIREMENTS.into()).or_default() +=
                &format!("{module} {version}\n");
        }
        return;
    };
    match twins::exact(&name, version).filter(|_| !is_pseudo(version)) {
        Some(release) => {
            manifest.pins.push((String::new(), Pin { is_indirect, ..Pin::new(import, release) }));
        }
        None if is_indirect => {}
        None => manifest.ranges.push(twins::range(import, name, &format!("commit {version}"))),
    }
}

/// Gives a module the versions that it is built with. `workspace` is empty, or a go.work and all
/// its modules. These share one version of each SDK: the highest that any of them requires.
pub fn select(manifest: &mut Manifest, workspace: &[&Manifest]) {
    let required = || workspace.iter().flat_map(|member| &member.pins).map(|(_, pin)| pin);
    // A module may import what only another requires.
    let named: Vec<_> = manifest.statements().iter().map(|[it, ..]| (*it).to_owned()).collect();
    for pin in required().filter(|pin| !pin.is_indirect && !named.contains(&pin.import)) {
        if manifest.pins.iter().all(|(_, own)| module_path(own) != module_path(pin)) {
            manifest.pins.push((String::new(), pin.clone()));
        }
    }
    for (_, pin) in &mut manifest.pins {
        let same = required().filter(|other| module_path(other) == module_path(pin));
        if let Some(highest) = same.max_by_key(|other| other.version()) {
            pin.release = highest.release.clone();
        }
    }
    let own = manifest.variables.clone();
    let tables: Vec<_> = workspace.iter().map(|member| &member.variables).chain([&own]).collect();
    replace(manifest, &tables);
}

/// Applies `replace` lines, of which those in the first table come first.
fn replace(manifest: &mut Manifest, tables: &[&BTreeMap<String, String>]) {
    for (folder, pin) in std::mem::take(&mut manifest.pins) {
        let (module, version) = (module_path(&pin), pin.release.version());
        let keys = [format!("{module} v{version}"), module.clone()];
        match tables.iter().find_map(|table| keys.iter().find_map(|key| table.get(key))) {
            None => manifest.pins.push((folder, pin)),
            Some(target) => match target.strip_prefix(&format!("{module} ")) {
                Some(version) => require(manifest, &module, version, pin.is_indirect),
                None => {
                    let text = format!("{module} v{version} => {target}");
                    manifest.ranges.push(twins::range(
                        &pin.import,
                        pin.release.name().into(),
                        &text,
                    ));
                }
            },
        }
    }
}

/// `github.com/pulumi/pulumi-aws/sdk/v6`. Majors 0 and 1 have no suffix.
pub fn module_path(pin: &Pin) -> String {
    match pin.version().major() {
        0 | 1 => pin.import.clone(),
        major => format!("{}/v{major}", pin.import),
    }
}

fn without_major(module: &str) -> &str {
    match module.rsplit_once("/v") {
        Some((path, major)) if major.parse::<u64>().is_ok() => path,
        _ => module,
    }
}

/// `github.com/OWNER/pulumi-PROVIDER/sdk`, or azure-native's `.../pulumi-PROVIDER-sdk/SERVICE`.
fn twin(import: &str) -> Option<String> {
    let mut parts = import.split('/').skip(1);
    let (owner, provider) = (parts.next()?, parts.next()?.strip_prefix("pulumi-")?);
    match (provider, parts.next()) {
        ("azure-native-sdk", _) => twins::name(owner, "azure-native"),
        (_, Some("sdk")) => twins::name(owner, provider),
        _ => None,
    }
}

/// `v6.1.1-0.20240102030405-0123456789ab` names a commit, which no registry has a package of.
fn is_pseudo(version: &str) -> bool {
    version.split(['-', '.']).any(|part| part.len() == 14 && part.parse::<u64>().is_ok())
}
