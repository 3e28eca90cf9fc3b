//! The structured files of Python projects: pyproject.toml, Pipfile and their lockfiles.

use std::collections::BTreeSet;

use serde_json::Value;

use super::requirements::{add, add_requirement, exact};
use super::{Manifest, Pin, core_sdk, entries, items};
use crate::api::Ecosystem::Python;
use crate::fetch::{Release, python_name};

pub fn pyproject(file: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    let (project, tool) = (&file["project"], &file["tool"]);
    let groups =
        entries(&project["optional-dependencies"]).chain(entries(&file["dependency-groups"]));
    let lists = [&project["dependencies"], &tool["uv"]["dev-dependencies"]];
    let lists = lists.into_iter().chain(groups.map(|(_, list)| list));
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

pub fn toml_lock(lock: &Value) -> Result<Manifest, String> {
    if is_cut_short(lock) {
        return Err("it is cut short".into());
    }
    let mut manifest = Manifest::default();
    for package in items(&lock["package"]) {
        let source = &package["source"];
        let poetry_folder = source["url"].as_str().filter(|_| source["type"] == "directory");
        let uv_folder = ["editable", "virtual", "directory"].map(|kind| source[kind].as_str());
        manifest
            .members
            .extend(uv_folder.into_iter().flatten().chain(poetry_folder).map(Into::into));
        if source.is_null() || source["registry"].is_string() || source["type"] == "legacy" {
            manifest.pins.extend(locked(lock, package).map(|pin| (String::new(), pin)));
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
    let listed = items(&package["dependencies"]).filter_map(|need| need["name"].as_str());
    let mut needs = listed.chain(entries(&package["dependencies"]).map(|(need, _)| need));
    let needs_core = Some(needs.any(|need| python_name(need) == core_sdk(Python)));
    Some(Pin { hashes, needs_core, ..Pin::new(&python_name(name), release) })
}
