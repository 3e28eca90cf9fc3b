//! The structured files of Python projects: pyproject.toml, Pipfile, setuptools' and the lockfiles.

use std::collections::BTreeSet;

use serde_json::Value;

use super::requirements::{add, add_requirement, exact};
use super::{Manifest, Pin, Range, core_sdk, entries, items, script};
use crate::api::Ecosystem::Python;
use crate::fetch::{Release, parse_ini, python_name};

pub fn pyproject(file: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    let (project, tool) = (&file["project"], &file["tool"]);
    let groups = [
        &project["optional-dependencies"],
        &file["dependency-groups"],
        &tool["pdm"]["dev-dependencies"],
    ];
    let lists = [
        &project["dependencies"],
        &tool["uv"]["dev-dependencies"],
        &tool["uv"]["constraint-dependencies"],
    ];
    let lists = lists.into_iter().chain(groups.into_iter().flat_map(entries).map(|(_, list)| list));
    let mut forced = Manifest::default();
    for requirement in items(&tool["uv"]["override-dependencies"]).filter_map(Value::as_str) {
        add_requirement(&mut forced, requirement);
    }
    manifest.overridden = forced.packages();
    for requirement in lists.flat_map(items).filter_map(Value::as_str) {
        add_requirement(&mut manifest, requirement);
    }

    let poetry = &tool["poetry"];
    let groups = entries(&poetry["group"]).map(|(_, group)| &group["dependencies"]);
    let pipfile = [&file["packages"], &file["dev-packages"]];
    let tables = [&poetry["dependencies"], &poetry["dev-dependencies"]];
    for (name, value) in tables.into_iter().chain(groups).chain(pipfile).flat_map(entries) {
        let text = value.get("version").unwrap_or(value);
        let text = text.as_str().map_or_else(|| text.to_string(), str::to_owned);
        // To Poetry a bare version is exact.
        let release = exact(name, &text).or_else(|| Release::new(Python, name, &text));
        add(&mut manifest, name, &text, release, Vec::new());
    }
    manifest
}

pub fn setup_cfg(text: &str) -> Manifest {
    let mut manifest = Manifest::default();
    for ((section, key), value) in parse_ini(text) {
        if section == "options.extras_require" || section == "options" && key == "install_requires"
        {
            match value.strip_prefix("file:") {
                Some(files) => {
                    manifest.includes.extend(files.split(',').map(|it| it.trim().into()))
                }
                None => {
                    let lines = value.lines().filter_map(|line| line.split('#').next());
                    lines.for_each(|line| add_requirement(&mut manifest, line));
                }
            }
        }
    }
    manifest
}

/// Any string that reads as a requirement with a version, wherever the script puts it.
pub fn setup_py(text: &str) -> Manifest {
    let tokens = script::tokens(text, "#");
    let mut manifest = Manifest { variables: script::variables(&tokens), ..Manifest::default() };
    for text in tokens.iter().filter_map(script::Token::value) {
        if let Some((name, _)) = text.split_once(['=', '<', '>', '~', '!'])
            && name.split('[').next().is_some_and(|name| !name.trim().contains([' ', ':', '/']))
        {
            add_requirement(&mut manifest, &text);
        }
    }
    manifest
}

pub fn pylock(lock: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    for package in items(&lock["packages"]) {
        let name = python_name(package["name"].as_str().unwrap_or_default());
        if let Some(folder) = package["directory"]["path"].as_str() {
            manifest.members.push(folder.into());
        } else if package.get("vcs").is_some() {
            manifest.ranges.push(Range::from_git(&name, &package["version"]));
        } else if let Some(version) = package["version"].as_str() {
            let files = items(&package["wheels"]).chain([&package["sdist"]]);
            let hashes =
                files.filter_map(|it| Some(format!("sha256:{}", it["hashes"]["sha256"].as_str()?)));
            add(
                &mut manifest,
                &name,
                version,
                Release::new(Python, &name, version),
                hashes.collect(),
            );
        }
    }
    manifest
}

pub fn toml_lock(lock: &Value) -> Result<Manifest, String> {
    if is_cut_short(lock) {
        return Err("it is cut short".into());
    }
    let mut manifest = Manifest::default();
    for package in items(&lock["package"]) {
        let source = &package["source"];
        let poetry_folder = source["url"].as_str().filter(|_| source["type"] == "directory");
        let uv_folder = ["editable", "virtual", "directory"].map(|kind| source[kind].as_str());
        let folders = uv_folder.into_iter().chain([poetry_folder, package["path"].as_str()]);
        if let Some(folder) = folders.flatten().next() {
            manifest.members.push(folder.into());
        } else if source.is_null() && package["git"].is_null()
            || source["registry"].is_string()
            || source["type"] == "legacy"
        {
            // PDM lists a package again for each set of extras.
            let pin = locked(lock, package).filter(|_| package["extras"].as_array().is_none());
            manifest.pins.extend(pin.map(|pin| (String::new(), pin)));
        } else if let Some(name) = package["name"].as_str() {
            manifest.ranges.push(Range::from_git(&python_name(name), &package["version"]));
        }
    }
    Ok(manifest)
}

/// Poetry ends with a table of metadata. uv locks every package that another depends on.
fn is_cut_short(lock: &Value) -> bool {
    let packages = || items(&lock["package"]);
    let is_poetry = packages().any(|package| package.get("python-versions").is_some());
    let names: BTreeSet<_> = packages().filter_map(|package| package["name"].as_str()).collect();
    let mut needs = packages().flat_map(|package| items(&package["dependencies"]));
    is_poetry && lock["metadata"].is_null()
        || needs.any(|need| need["name"].as_str().is_some_and(|name| !names.contains(name)))
}

pub fn pipfile_lock(lock: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    for (name, package) in entries(lock).flat_map(|(_, category)| entries(category)) {
        manifest.members.extend(package["path"].as_str().map(Into::into));
        let Some(version) = package["version"].as_str() else { continue };
        let hashes = items(&package["hashes"]).filter_map(Value::as_str).map(Into::into).collect();
        add(&mut manifest, name, version, exact(name, version), hashes);
    }
    manifest
}

fn locked(lock: &Value, package: &Value) -> Option<Pin> {
    let name = package["name"].as_str()?;
    let release = Release::new(Python, name, package["version"].as_str()?)?;
    // Poetry before 1.3 lists the files at the end.
    let lists = [&package["wheels"], &package["files"], &lock["metadata"]["files"][name]];
    let files = lists.into_iter().flat_map(items).chain([&package["sdist"]]);
    let hashes = files.filter_map(|file| file["hash"].as_str()).map(Into::into).collect();
    let listed = items(&package["dependencies"]).filter_map(|need| {
        // PDM: `pulumi<4.0.0,>=3.0.0`
        let name =
            need.as_str().and_then(|it| it.split(['<', '>', '=', '~', '!', ';', '[', ' ']).next());
        name.or(need["name"].as_str())
    });
    let mut needs = listed.chain(entries(&package["dependencies"]).map(|(need, _)| need));
    let needs_core = Some(needs.any(|need| python_name(need) == core_sdk(Python)));
    Some(Pin { hashes, needs_core, ..Pin::new(&python_name(name), release) })
}
