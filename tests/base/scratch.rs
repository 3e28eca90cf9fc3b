//! A git repository, and a cache of SDKs that hold nothing but a provider.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::{Compression, write::GzEncoder};
use sdkshift::base::{self, Discovery};
use sdkshift::error::Result;
use sdkshift::fetch::{Fetcher, Release};
use sdkshift::project::Runtime;
use tempfile::TempDir;

pub struct Scratch {
    _folder: TempDir,
    pub root: PathBuf,
    pub cache: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let scratch = Self { _folder: folder, root: top.join("repo"), cache: top.join("cache") };
        fs::create_dir(&scratch.root).unwrap();
        scratch.git("init -q -b main");
        scratch
    }

    /// Commits the first of each file's contents, and leaves the second in the work tree.
    /// An empty one stands for no file.
    pub fn changing(files: &[(&str, &str, &str)]) -> Self {
        let scratch = Self::new();
        for (path, old, _) in files.iter().filter(|(_, old, _)| !old.is_empty()) {
            scratch.write(path, old);
        }
        scratch.commit();
        for (path, _, new) in files {
            match *new {
                "" => fs::remove_file(scratch.root.join(path)).unwrap(),
                _ => scratch.write(path, new),
            }
        }
        scratch
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn git(&self, arguments: &str) {
        let settings = "-c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false";
        let mut git = Command::new("git");
        git.args(settings.split(' ')).args(arguments.split(' ')).current_dir(&self.root);
        let output = git.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -q --allow-empty -m step");
    }

    /// Caches versions 1.0.0, 1.1.0 and 2.0.0 of each `npm:NAME` or `pypi:NAME`.
    pub fn with_sdks(self, packages: &[&str]) -> Self {
        for package in packages {
            for version in ["1.0.0", "1.1.0", "2.0.0"] {
                let release = release(&format!("{package}@{version}"));
                self.write(self.cached(&release), tarball(&sdk(&release)));
            }
        }
        self
    }

    pub fn cached(&self, release: &Release) -> PathBuf {
        let folder = [release.registry(), release.name(), release.version(), "sdk.tgz"];
        self.cache.join(folder.join("/"))
    }

    /// Into `node_modules/IMPORT` or `site-packages`.
    pub fn install(&self, folder: &str, source: &str) {
        for (path, content) in sdk(&release(source)) {
            self.write(Path::new(folder).join(path), content);
        }
    }

    pub fn fetcher(&self) -> Fetcher {
        Fetcher { offline: true, cache: Some(self.cache.clone()) }
    }

    pub fn discover(&self, revision: &str, path: &str) -> Result<Discovery> {
        base::discover(revision, &[self.root.join(path)], &Default::default(), &self.fetcher())
    }

    /// Each bump since HEAD, with those of `folders` that it reaches.
    pub fn bumps(&self, folders: &[&str]) -> Vec<String> {
        let bumps = self.discover("HEAD", ".").unwrap().bumps;
        let described = bumps.iter().map(|bump| {
            let (old, new) = (bump.old.package(), bump.new.package());
            let import =
                if bump.scope.runtime == Some(Runtime::Node) { &old.npm } else { &old.python };
            let import = import.as_ref().unwrap();
            let (from, to) = (old.version.as_ref().unwrap(), new.version.as_ref().unwrap());
            let reached = |folder: &&str| bump.scope.contains(&self.root.join(folder).join("file"));
            let folders: Vec<_> = folders.iter().copied().filter(reached).collect();
            format!("{import} {from} {to} in {}", folders.join(" "))
        });
        described.collect()
    }

    pub fn notes(&self) -> String {
        self.discover("HEAD", ".").unwrap().report.notes.join("\n")
    }

    pub fn error(&self, revision: &str) -> String {
        self.discover(revision, ".").err().expect("an error").to_string()
    }
}

pub fn release(source: &str) -> Release {
    Release::parse(source).unwrap().unwrap()
}

pub fn sdk(release: &Release) -> Vec<(String, String)> {
    let (name, version) = (release.name(), release.version());
    if release.registry() == "npm" {
        let plugin = r#"{"name":"x","resource":true}"#;
        let package = format!(r#"{{"name":"{name}","version":"{version}","pulumi":{plugin}}}"#);
        let empty = ["index.d.ts", "provider.d.ts"].map(|file| (file.into(), "export {};".into()));
        return [("package.json".into(), package)].into_iter().chain(empty).collect();
    }
    let provider = name.trim_start_matches("pulumi-");
    let name = name.replace('-', "_");
    vec![
        (format!("{name}/__init__.py"), format!("modules = '[{{\"fqn\": \"{name}\"}}]'\n")),
        (format!("{name}/provider.py"), String::new()),
        (format!("{name}/_utilities.py"), String::new()),
        (format!("{name}/pulumi-plugin.json"), format!(r#"{{"name":"{provider}"}}"#)),
        (format!("{name}-{version}.dist-info/RECORD"), String::new()),
    ]
}

pub fn tarball(files: &[(String, String)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, format!("package/{path}"), content.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}
