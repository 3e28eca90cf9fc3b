//! Finding the copies of a package that are on disk already.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::release::{Release, is_npm_name};
use crate::api::Ecosystem;

pub struct Installed {
    pub release: Release,
    pub path: PathBuf,
}

/// The copies that the projects in `folders` may use under the name `import`, nearest first.
pub fn installed(ecosystem: Ecosystem, import: &str, folders: &[&Path]) -> Vec<Installed> {
    match ecosystem {
        Ecosystem::Npm => {
            let above = distinct(folders.iter().flat_map(|folder| folder.ancestors()));
            above.filter_map(|up| node_module(up, import)).collect()
        }
        Ecosystem::Python => {
            let sites = environments(folders).into_iter().flat_map(|prefix| site_packages(&prefix));
            let entries = sites.flat_map(|site| children(&site));
            entries.filter_map(|entry| distribution(&entry, import)).collect()
        }
    }
}

fn distinct<'a>(folders: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = &'a Path> {
    let mut seen = FxHashSet::default();
    folders.filter(move |folder| seen.insert(*folder))
}

fn node_module(folder: &Path, import: &str) -> Option<Installed> {
    let path = is_npm_name(import).then(|| folder.join("node_modules").join(import))?;
    let package: Value = serde_json::from_slice(&fs::read(path.join("package.json")).ok()?).ok()?;
    let (name, version) = (package["name"].as_str()?, package["version"].as_str()?);
    Some(Installed { release: Release::new(Ecosystem::Npm, name, version)?, path })
}

/// Virtual environments in the projects and their repository, then the active ones and those on
/// PATH.
pub(super) fn environments(folders: &[&Path]) -> Vec<PathBuf> {
    let in_repository = folders.iter().flat_map(|folder| {
        let depth = folder.ancestors().position(|it| it.join(".git").exists()).unwrap_or(0);
        folder.ancestors().take(depth + 1)
    });
    let local = distinct(in_repository).flat_map(children);
    let local = local.filter(|it| it.join("pyvenv.cfg").exists());
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|bin| bin.join(".."));
    local.chain(active.map(PathBuf::from)).chain(on_path).collect()
}

fn site_packages(prefix: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_python = |lib: &PathBuf| file_name(lib).is_some_and(|name| name.starts_with("python"));
    let unix = children(&prefix.join("lib")).filter(is_python);
    unix.chain([prefix.join("Lib")]).map(|lib| lib.join("site-packages"))
}

/// The package beside a `NAME-VERSION.dist-info` folder.
fn distribution(info: &Path, wanted: &str) -> Option<Installed> {
    let (name, version) = file_name(info)?.strip_suffix(".dist-info")?.rsplit_once('-')?;
    let release =
        Release::new(Ecosystem::Python, name, version).filter(|it| it.name() == wanted)?;
    let record = fs::read_to_string(info.join("RECORD")).unwrap_or_default();
    let packages = record.lines().filter_map(|line| Some(line.split_once("/__init__.py,")?.0));
    let listed = packages.filter(|package| !package.contains(['/', '.'])).map(str::to_owned);
    let mut paths = [wanted.replace('-', "_")].into_iter().chain(listed);
    let path = paths.find_map(|name| Some(info.with_file_name(name)).filter(|it| it.is_dir()))?;
    Some(Installed { release, path })
}

pub(super) fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn file_name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}
