//! Asking the user's own npm and pip, so that their mirrors, credentials and proxies apply.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs, io};

use serde_json::Value;

use super::release::{Release, python_name};
use crate::api::Ecosystem;
use crate::error::{Error, Result};

/// What `index.py` exits with when its interpreter has no pip.
const NO_PIP: i32 = 3;

/// Leaves one archive in `destination`.
pub fn download(
    release: &Release,
    folder: &Path,
    hashes: &[String],
    destination: &Path,
) -> Result<()> {
    let destination = destination.as_os_str();
    let output = match release.ecosystem() {
        Ecosystem::Npm => {
            npm("pack", release, folder, &["--pack-destination".as_ref(), destination])
        }
        Ecosystem::Python => {
            let hashes = hashes.iter().filter(|hash| hash.starts_with("sha256:")).map(OsStr::new);
            let arguments: Vec<_> = [destination].into_iter().chain(hashes).collect();
            pip("download", release, folder, &arguments)
        }
    };
    answer(release, output).map(drop)
}

pub fn dependencies(release: &Release, folder: &Path) -> Result<Vec<String>> {
    if release.ecosystem() == Ecosystem::Python {
        let names = answer(release, pip("dependencies", release, folder, &[]))?;
        return Ok(names.lines().map(python_name).collect());
    }
    let json = answer(release, npm("view", release, folder, &["--json".as_ref()]))?;
    let view: Value = serde_json::from_str(&json).unwrap_or_default();
    let package = view.get(0).unwrap_or(&view);
    let tables = ["dependencies", "peerDependencies"].map(|key| package[key].as_object());
    Ok(tables.into_iter().flatten().flat_map(|table| table.keys().cloned()).collect())
}

fn npm(verb: &str, release: &Release, folder: &Path, options: &[&OsStr]) -> io::Result<Output> {
    // npm finds the settings of an npm workspace's root by itself, but not those of pnpm's.
    let folder = folder.ancestors().find(|it| it.join(".npmrc").exists()).unwrap_or(folder);
    Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args([verb, &format!("{}@{}", release.name(), release.version())])
        .args(["--ignore-scripts", "--loglevel=error", "--no-update-notifier", "--no-color"])
        // Or npm refuses to run in a project whose `devEngines` names another package manager.
        .arg("--force")
        .args(options)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
}

fn pip(verb: &str, release: &Release, folder: &Path, arguments: &[&OsStr]) -> io::Result<Output> {
    // With `-c` or standard input, Python would import modules from the working directory.
    let scratch = tempfile::tempdir()?;
    let script = scratch.path().join("sdkshift_index.py");
    fs::write(&script, include_str!("index.py"))?;
    let names = ["python3", "python"].map(|name| format!("{name}{}", env::consts::EXE_SUFFIX));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|bin| bin.is_absolute());
    for python in folders.flat_map(|bin| names.clone().map(|name| bin.join(name))) {
        let mut command = Command::new(python);
        command.arg(&script).args([verb, release.name(), release.version()]).arg(folder);
        // Windows has a stand-in for Python that only exits with 9009, and pyenv one with 127.
        match command.args(arguments).stdin(Stdio::null()).output() {
            Ok(output) if !matches!(output.status.code(), Some(NO_PIP | 127 | 9009)) => {
                return Ok(output);
            }
            _ => {}
        }
    }
    Err(io::Error::other("no Python on PATH has it"))
}

fn answer(release: &Release, output: io::Result<Output>) -> Result<String> {
    let tool = if release.ecosystem() == Ecosystem::Npm { "npm" } else { "pip" };
    let local = "or give local copies of the SDK with --from and --to.";
    let output = output.map_err(|cause| {
        let cause = format!("{tool} is needed to get {release}, and cannot be run: {cause}");
        Error::new(cause, format!("Install {tool}, {local}"))
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let lines = complaint.lines().filter(|line| !line.trim().is_empty()).take(6);
    let quoted: String = lines.map(|line| format!("\n  {}", without_secrets(line))).collect();
    Err(Error::new(
        format!("{tool} could not get {release}:{quoted}"),
        format!("Check that the registry that {tool} is set to use has this version, {local}"),
    ))
}

/// Cuts each URL down to its host, since a token may be its user, its query or part of its path.
fn without_secrets(line: &str) -> String {
    let words = line.split(' ').map(|word| match word.split_once("://") {
        Some((scheme, rest)) => {
            let after_user = rest.split("/@").next().unwrap_or(rest).rsplit('@').next();
            let host = after_user.and_then(|rest| rest.split(['/', '?', '#']).next());
            format!("{scheme}://{}", host.unwrap_or_default())
        }
        None => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}
