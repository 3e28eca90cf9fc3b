//! Which projects a bump reaches, and what is said when none can be found.

use std::fs;

use crate::scratch::{Scratch, release, tarball};

const ONE: &str = "pulumi-x==1.0.0\n";
const TWO: &str = "pulumi-x==2.0.0\n";

fn python(files: &[(&str, &str, &str)]) -> Scratch {
    Scratch::changing(files).with_sdks(&["pypi:pulumi-x"])
}

fn package(name: &str, version: &str) -> String {
    format!(r#"{{"dependencies": {{"{name}": "{version}"}}}}"#)
}

#[test]
fn nested_projects_follow_their_own_pins() {
    let scratch = python(&[
        ("requirements.txt", ONE, TWO),
        ("stays/requirements.txt", ONE, ONE),
        (
            "minor/pyproject.toml",
            "project.dependencies=['pulumi-x==1.0.0']",
            "project.dependencies=['pulumi-x==1.1.0']",
        ),
        ("locked/uv.lock", "version = 1", "version = 1"),
        ("other/requirements.txt", "six", "six"),
    ]);
    scratch.git("init -q separate");
    let folders = [".", "stays", "minor", "locked", "other", "separate"];
    let want = ["pulumi_x 1.0.0 1.1.0 in minor", "pulumi_x 1.0.0 2.0.0 in . other"];
    assert_eq!(scratch.bumps(&folders), want);
    let count = |path| scratch.discover("HEAD", path).unwrap().bumps.len();
    assert_eq!([count("stays"), count("minor"), count("other/requirements.txt")], [0, 1, 1]);
}

#[test]
fn included_files_pin_for_those_that_include_them() {
    let constrained = "pulumi-x\n-c ../shared/pins.txt\n-r requirements.txt";
    let scratch = python(&[
        ("shared/pins.txt", ONE, TWO),
        ("a/requirements.txt", constrained, constrained),
        ("b/requirements/base.txt", ONE, TWO),
        ("c/notes.txt", ONE, TWO),
    ]);
    assert_eq!(scratch.bumps(&[".", "a", "b", "c"]), ["pulumi_x 1.0.0 2.0.0 in a b"]);
}

#[test]
fn including_another_file_is_a_bump_too() {
    let scratch = python(&[
        ("pins/constraints-1.txt", ONE, ONE),
        ("pins/constraints-2.txt", TWO, TWO),
        ("a/requirements.txt", "-c ../pins/constraints-1.txt", "-c ../pins/constraints-2.txt"),
    ]);
    assert_eq!(scratch.bumps(&["a", "pins"]), ["pulumi_x 1.0.0 2.0.0 in a"]);
}

#[cfg(unix)]
#[test]
fn a_linked_manifest_changes_with_its_target() {
    let scratch = python(&[("a/requirements.txt", ONE, ONE), ("b/main.py", "0", "0")]);
    std::os::unix::fs::symlink("../a/requirements.txt", scratch.root.join("b/requirements.txt"))
        .unwrap();
    scratch.commit();
    scratch.write("a/requirements.txt", TWO);
    assert_eq!(scratch.bumps(&["a", "b"]), ["pulumi_x 1.0.0 2.0.0 in a b"]);
}

#[test]
fn a_bump_is_found_when_files_come_go_or_lag() {
    let lock = |version| format!("[[package]]\nname = 'pulumi-x'\nversion = '{version}'\n");
    let (one, two) = (lock("1.0.0"), lock("2.0.0"));
    let (forked, forked_two) = (one.clone() + &lock("1.1.0"), one.clone() + &two);
    let cases: [(&[_], _); 5] = [
        (&[("a/requirements.txt", ONE, ""), ("a/uv.lock", "", &*two)], "1.0.0"),
        (&[("a/requirements.txt", ONE, ONE), ("a/uv.lock", &one, &two)], "1.0.0"),
        (&[("a/requirements.txt", ONE, TWO), ("a/uv.lock", &one, &one)], "1.0.0"),
        (&[("old/requirements.txt", ONE, ""), ("a/requirements.txt", "", TWO)], "1.0.0"),
        (&[("a/uv.lock", &forked, &forked_two)], "1.1.0"),
    ];
    for (files, from) in cases {
        let scratch = python(files);
        scratch.write("a/main.py", "import pulumi_x");
        assert_eq!(
            scratch.bumps(&[".", "a"]),
            [format!("pulumi_x {from} 2.0.0 in a")],
            "{files:?}"
        );
    }
}

#[test]
fn a_yarn_member_can_move_without_the_lockfile_changing() {
    let lock = "pulumi-x@^1.0.0:\n  version \"1.0.0\"\n\npulumi-x@^2.0.0:\n  version \"2.0.0\"\n";
    let (one, two) = (package("pulumi-x", "^1.0.0"), package("pulumi-x", "^2.0.0"));
    let files =
        [("yarn.lock", lock, lock), ("a/package.json", &one, &two), ("b/package.json", &one, &one)];
    let scratch = Scratch::changing(&files).with_sdks(&["npm:pulumi-x"]);
    assert_eq!(scratch.bumps(&[".", "a", "b"]), ["pulumi-x 1.0.0 2.0.0 in a"]);
}

#[test]
fn the_base_is_where_the_branch_left() {
    let scratch = python(&[("requirements.txt", ONE, "pulumi-x==1.1.0")]);
    scratch.git("branch bump");
    scratch.commit();
    scratch.git("switch -q bump");
    scratch.write("requirements.txt", TWO);
    scratch.commit();
    let bumps = scratch.discover("main", ".").unwrap().bumps;
    assert_eq!(bumps[0].old.package().version.as_deref(), Some("1.0.0"));
    assert!(scratch.notes().starts_with("No version changed"));
}

#[test]
fn other_packages_are_neither_fetched_nor_mentioned() {
    let (old, new) = (
        "pulumi==3.0\npulumi-policy==1\nsix==1\nidna>1",
        "pulumi==3.1\npulumi-policy==2\nsix==2\nidna>2",
    );
    let scratch = python(&[
        ("requirements.txt", old, new),
        ("main.py", "import pulumi", "import pulumi, pulumi_policy"),
        ("template/package.json", "{ ${A} }", "{ ${B} }"),
    ]);
    assert!(scratch.notes().starts_with("No version changed"));
}

#[test]
fn a_package_that_cannot_be_looked_up_is_noted_unless_it_is_cached() {
    let files = [("requirements.txt", "x==1.0.0", "x==2.0.0"), ("main.py", "", "import x")];
    let scratch = Scratch::changing(&files);
    assert!(scratch.notes().starts_with("No version changed"));
    scratch.write("Pulumi.yaml", "name: a");
    assert!(scratch.notes().contains("could not say whether it is an SDK"));
    assert_eq!(scratch.with_sdks(&["pypi:x"]).bumps(&["."]), ["x 1.0.0 2.0.0 in ."]);
}

#[test]
fn a_library_or_an_unused_sdk_is_only_noted() {
    let (one, two) = (package("pulumi-kit", "1.0.0"), package("pulumi-kit", "2.0.0"));
    let scratch = Scratch::changing(&[("package.json", &one, &two)]);
    assert!(
        scratch.notes().contains("no source file imports it, and npm:pulumi-kit@1.0.0 is neither")
    );

    scratch.write("index.js", "require('pulumi-kit')");
    assert!(scratch.error("HEAD").contains("npm:pulumi-kit@1.0.0 is neither installed nor cached"));

    let library = r#"{"name": "pulumi-kit", "version": "2.0.0"}"#;
    let archive = tarball(&[("package.json".into(), library.into())]);
    scratch.write(scratch.cached(&release("npm:pulumi-kit@2.0.0")), archive);
    assert!(scratch.notes().starts_with("pulumi-kit went from 1.0.0 to 2.0.0 and was left alone"));

    fs::remove_dir_all(&scratch.cache).unwrap();
    scratch.write("node_modules/pulumi-kit/package.json", library);
    assert!(scratch.notes().contains("does not read as an SDK"));
}

#[test]
fn a_provider_that_cannot_be_read_fails_the_run() {
    let (one, two) = (package("pulumi-x", "1.0.0"), package("pulumi-x", "2.0.0"));
    let provider = r#"{"name": "pulumi-x", "version": "2.0.0", "pulumi": {"resource": true}}"#;
    let fails = |scratch: &Scratch| {
        scratch.write("index.js", "require('pulumi-x')");
        scratch.write("main.py", "import pulumi_x");
        let error = scratch.error("HEAD");
        assert!(error.contains("pulumi-x went from 1.0.0 to 2.0.0, and "), "{error}");
    };
    let scratch = Scratch::changing(&[("package.json", &one, &two)]).with_sdks(&["npm:pulumi-x"]);
    let archive = tarball(&[("package.json".into(), provider.into())]);
    for bytes in [&archive[..], &archive[..20]] {
        scratch.write(scratch.cached(&release("npm:pulumi-x@2.0.0")), bytes);
        fails(&scratch);
    }

    let scratch = scratch.with_sdks(&["npm:pulumi-x"]);
    scratch.write("node_modules/pulumi-x/package.json", provider);
    fails(&scratch);

    let scratch = python(&[("requirements.txt", ONE, TWO)]);
    let archive = tarball(&[("pulumi_x/pulumi-plugin.json".into(), "{}".into())]);
    scratch.write(scratch.cached(&release("pypi:pulumi-x@1.0.0")), archive);
    fails(&scratch);
}

#[test]
fn dropping_an_sdk_is_not_a_damaged_lockfile() {
    let lock = "pulumi-x@^1.0.0:\n  version \"1.0.0\"\n";
    let manifest = package("pulumi-x", "^1.0.0");
    let files = [("yarn.lock", lock, "# yarn lockfile v1\n"), ("package.json", &manifest, "{}")];
    assert!(Scratch::changing(&files).notes().starts_with("No version changed"));
}

#[test]
fn an_unreadable_lockfile_is_never_an_all_clear() {
    for (name, old, new, want) in [
        ("bun.lockb", "\0@pulumi/x 1", "\0@pulumi/x 2", "--save-text-lockfile"),
        ("package-lock.json", "{}", "{\"@pulumi/x\": ", "not JSON"),
        ("Pipfile.lock", r#"{"default": {"pulumi-x": {}}}"#, " ", "not JSON"),
        ("uv.lock", "\n'pulumi", "version = 1", "at the base revision, it is not TOML"),
        ("yarn.lock", "# 1", "<<<<<<< HEAD\n@pulumi/x", "merge conflict"),
        ("yarn.lock", "# 1", "\"@pulumi/x@1\":\n", "no version"),
        ("pnpm-lock.yaml", "lockfileVersion: 9", "@pulumi/x", "no lockfileVersion"),
    ] {
        let error = Scratch::changing(&[(name, old, new)]).error("HEAD");
        assert!(error.starts_with(name) && error.contains(want), "{error}");
    }
}

#[test]
fn each_trouble_with_git_has_its_own_message() {
    assert!(Scratch::new().error("HEAD").contains("no commit yet"));

    let scratch = python(&[("requirements.txt", ONE, TWO)]);
    assert!(scratch.error("mian").starts_with("unknown revision \"mian\""));
    assert!(scratch.error("--all").starts_with("unknown revision"));
    scratch.commit();
    scratch.git(&format!("clone -q --depth 1 file://{} ../shallow", scratch.root.display()));
    let shallow = scratch.discover("HEAD~1", "../shallow").err().unwrap();
    assert!(shallow.cause.contains("shallow") && shallow.remedy.contains("fetch-depth: 0"));

    scratch.git("checkout -q --orphan other");
    scratch.commit();
    assert!(scratch.error("main").contains("shares no history"));
    fs::remove_dir_all(scratch.root.join(".git")).unwrap();
    assert!(scratch.error("HEAD").contains("without git history"));
}
