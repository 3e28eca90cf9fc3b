//! The files that the real package managers wrote, and manifests as people write them.

use std::fs;
use std::path::{Path, PathBuf};

use sdkshift::base::manifest::{Manifest, ManifestFormat};

use crate::scratch::Scratch;

const WORKSPACES: [&str; 8] =
    ["npm-2", "npm-3", "yarn-classic", "yarn-berry", "pnpm-6", "pnpm-9", "pnpm-11", "bun"];
const SINGLE_PROJECTS: [&str; 2] = ["npm-1", "pnpm-5"];
const PYTHON: [&str; 5] = ["uv", "poetry", "pipenv", "pip-freeze", "uv-compile"];
const MANIFESTS: [&str; 3] = ["package.json", "packages/a/package.json", "packages/b/package.json"];
const FOLDERS: [&str; 3] = [".", "packages/a", "packages/b"];

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/locks").join(path)
}

fn lockfile(tool: &str, side: &str) -> (PathBuf, String) {
    let file = fs::read_dir(fixture(tool).join(side)).unwrap().next().unwrap().unwrap();
    (file.file_name().into(), fs::read_to_string(file.path()).unwrap())
}

fn bumped(tool: &str, manifests: &[&str]) -> Scratch {
    let scratch = Scratch::new().with_sdks(&["npm:@acme/cloud", "pypi:acme-cloud"]);
    for side in ["old", "new"] {
        scratch.commit();
        let (name, text) = lockfile(tool, side);
        // The cached SDKs are not the archives that were locked.
        scratch.write(name, text.replace("sha512-", "md5-").replace("sha256:", "md5:"));
        for path in manifests {
            scratch.write(path, fs::read(fixture("workspace").join(side).join(path)).unwrap());
        }
    }
    scratch
}

#[test]
fn a_workspace_member_that_keeps_its_version_is_left_out() {
    for tool in WORKSPACES {
        let want = [
            "@acme/cloud 1.0.0 2.0.0 in . packages/a",
            "legacy 1.0.0 1.1.0 in . packages/a packages/b",
        ];
        let scratch = bumped(tool, &MANIFESTS);
        assert_eq!(scratch.bumps(&FOLDERS), want, "{tool}");
        assert_eq!(scratch.notes(), "", "{tool}");
    }
}

#[test]
fn an_emptied_or_truncated_lockfile_is_never_an_all_clear() {
    for tool in ["yarn-classic", "yarn-berry", "uv", "poetry"] {
        let (name, text) = lockfile(tool, "new");
        let text = text.replace("@acme/cloud", "@pulumi/cloud");
        let scratch = Scratch::new();
        scratch.write("package.json", r#"{"dependencies": {"@pulumi/cloud": "^2.0.0"}}"#);
        scratch.write("pyproject.toml", "project.dependencies = ['acme-cloud']");
        scratch.write(&name, &text);
        scratch.commit();
        let version = text.find("2.0.0\"\n").filter(|_| tool != "yarn-berry");
        let version = version.or_else(|| text.find(" 2.0.0")).unwrap();
        let first_entry = text.find("\n\n").unwrap();
        for cut in [0, first_entry, version + 3] {
            scratch.write(&name, &text[..cut]);
            let error = scratch.error("HEAD");
            assert!(error.starts_with(name.to_str().unwrap()), "{tool} {cut}: {error}");
        }
    }
}

#[test]
fn a_python_lockfile_cut_between_entries_is_refused() {
    for tool in ["uv", "poetry"] {
        let (name, text) = lockfile(tool, "new");
        let cut = &text[..text.rfind("[[package]]").unwrap()];
        assert_eq!(
            ManifestFormat::of(&name).unwrap().read(cut.as_bytes()),
            Err("it is cut short".into())
        );
    }
}

#[test]
fn lockfiles_from_before_workspaces() {
    for tool in SINGLE_PROJECTS {
        let scratch = bumped(tool, &MANIFESTS[..1]);
        scratch.write("index.ts", "import '@acme/cloud';");
        scratch.install("node_modules/@acme/cloud", "npm:@acme/cloud@2.0.0");
        let want = ["@acme/cloud 1.0.0 2.0.0 in .", "legacy 1.0.0 1.1.0 in ."];
        assert_eq!(scratch.bumps(&["."]), want, "{tool}");
    }
}

#[test]
fn a_transitive_sdk_counts_once_it_is_imported() {
    for tool in WORKSPACES.iter().chain(&SINGLE_PROJECTS) {
        let scratch = bumped(tool, &MANIFESTS).with_sdks(&["npm:@acme/deep"]);
        scratch.write("index.ts", "import { x } from '@acme/deep/x';");
        assert!(scratch.bumps(&["."]).contains(&"@acme/deep 1.0.0 2.0.0 in .".into()), "{tool}");
    }
}

#[test]
fn python_lockfiles_give_a_third_party_sdk_of_any_name() {
    for tool in PYTHON {
        let scratch = bumped(tool, &[]);
        scratch.write("__main__.py", "import acme_cloud\n");
        scratch.write(".venv/pyvenv.cfg", "");
        scratch.install(".venv/lib/python3.12/site-packages", "pypi:acme-cloud@2.0.0");
        assert_eq!(scratch.bumps(&["."]), ["acme_cloud 1.0.0 2.0.0 in ."], "{tool}");
        assert_eq!(scratch.notes(), "", "{tool}");
    }
}

#[test]
fn a_uv_member_with_a_range_follows_the_workspace() {
    let scratch = bumped("uv", &[]);
    scratch.write("packages/a/pyproject.toml", "[project]\ndependencies = ['acme-cloud']");
    scratch.write("packages/b/pyproject.toml", "[project]\ndependencies = ['acme-cloud']");
    scratch.write("packages/a/__main__.py", "import acme_cloud\n");
    scratch.git("add packages");
    scratch.git("commit -q -m members");
    assert_eq!(scratch.bumps(&FOLDERS), ["acme_cloud 1.0.0 2.0.0 in . packages/a"]);
    assert!(scratch.notes().starts_with("packages/b/pyproject.toml has its own range"));
}

#[test]
fn hashes_are_kept_wherever_they_are_the_archives() {
    for tool in WORKSPACES.iter().chain(&SINGLE_PROJECTS).chain(&PYTHON) {
        let (name, text) = lockfile(tool, "new");
        let manifest = ManifestFormat::of(&name).unwrap().read(text.as_bytes()).unwrap();
        let (_, pin) = manifest.pins.iter().find(|(_, pin)| pin.import == "padding").unwrap();
        let starts: Vec<_> = pin.hashes.iter().map(|hash| (&hash[..13], hash.len())).collect();
        match *tool {
            "yarn-berry" | "pip-freeze" => assert_eq!(starts, []),
            _ if PYTHON.contains(tool) => assert_eq!(starts, [("sha256:2a6f51", 71)], "{tool}"),
            _ => assert_eq!(starts, [("sha512-3ZaGXP", 95)], "{tool}"),
        }
    }
}

#[test]
fn encodings_and_line_endings_make_no_difference() {
    for tool in WORKSPACES.iter().chain(&SINGLE_PROJECTS).chain(&PYTHON) {
        let (name, text) = lockfile(tool, "new");
        let read = |bytes: Vec<u8>| ManifestFormat::of(&name).unwrap().read(&bytes).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let want = read(text.clone().into());
        assert_eq!(read(text.replace('\n', "\r").into()), want, "{tool}");
        assert_eq!(read(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), want);
        assert_eq!(read(windows.encode_utf16().flat_map(u16::to_be_bytes).collect()), want);
        assert_eq!(read(windows.into()), want, "{tool}");
    }
}

fn summary(format: ManifestFormat, text: &str) -> String {
    let Manifest { pins, ranges, includes, members, .. } = format.read(text.as_bytes()).unwrap();
    let pins = pins.iter().map(|(_, pin)| format!("{}={}", pin.import, pin.release));
    let ranges = ranges.iter().map(|range| format!("{}?", range.import));
    pins.chain(ranges).chain(includes).chain(members).collect::<Vec<_>>().join(" ")
}

#[test]
fn requirements_as_people_type_them() {
    let text = "# a==9\n  A_b.c [x, y] == 1.0a1 ; python_version >= '3' # why\nd===2\\\n --hash sha256:0\n\
                e==1.*\nf>=1,<2\ng @ git+https://example.invalid/g#egg=g\nh (==3)\n--pre\n\
                -r base.txt\n--constraint=..\\c.txt\n-e ./lib[dev]\n";
    assert_eq!(
        summary(ManifestFormat::Requirements, text),
        "a-b-c=pypi:a-b-c@1.0a1 d=pypi:d@2 h=pypi:h@3 e? f? g? base.txt ../c.txt ./lib"
    );
}

#[test]
fn pyproject_in_each_dialect() {
    let text = "[project]\ndependencies = ['a==1', 'b~=1.0']\noptional-dependencies.x = ['c==2']\n\
                [dependency-groups]\ndev = ['d==3', { include-group = 'x' }]\n\
                [tool.poetry.dependencies]\ne = '4.0'\nf = '^4.0'\n\
                [tool.poetry.group.x.dependencies]\ng = { version = '==5', extras = ['y'] }\n";
    let want = "a=pypi:a@1 c=pypi:c@2 d=pypi:d@3 e=pypi:e@4.0 g=pypi:g@5 b? f?";
    assert_eq!(summary(ManifestFormat::Pyproject, text), want);
}

#[test]
fn package_json_pins_only_exact_versions() {
    let text = r#"{"dependencies": {"a": "=1.0.0", "b": "npm:@x/y@2.0.0-alpha.1", "c": "1.0",
        "d": "1.0.0 - 2.0.0", "e": "file:../e"}, "peerDependencies": {"f": "1.0.0"}}"#;
    let want = "a=npm:a@1.0.0 b=npm:@x/y@2.0.0-alpha.1 c? d? e?";
    assert_eq!(summary(ManifestFormat::PackageJson, text), want);
}
