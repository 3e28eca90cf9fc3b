//! Ranges: what they allow, what they are taken to mean, and those that a lockfile does not meet.

use sdkshift::base::requirement::Requirement;
use sdkshift::fetch::Version;
use sdkshift::project::Runtime::{Dotnet, Jvm, Node, Python};

use crate::scratch::Scratch;

#[test]
fn each_syntax_allows_what_its_manager_does() {
    for (runtime, text, allowed, refused) in [
        (Node, "^6.1.0", "6.1.0 6.83.4", "6.0.9 7.0.0 7.0.0-alpha.1"),
        (Node, "^0.40.0", "0.40.1", "0.41.0"),
        (Node, "~6.1", "6.1.9", "6.2.0"),
        (Node, "6.x || >= 8.1 <9", "6.5.0 8.1.0", "7.0.0 8.0.0 9.0.0"),
        (Node, "6.1 - 6.3", "6.3.9", "6.4.0"),
        (Node, ">6", "7.0.0", "6.9.0"),
        (Node, "npm:@a/b@^7.0.0-alpha.2", "7.0.0-alpha.10 7.1.0", "7.0.0-alpha.1"),
        (Node, "latest", "0.1.0 9.0.0", ""),
        (Python, ">=6,<7,!=6.2.*", "6 6.1.0 6.3", "6.2.1 7.0.0a1 7"),
        (Python, "~=6.1", "6.9.0", "6.0.0 7.0.0"),
        (Python, "~=6.1.2", "6.1.9", "6.2.0"),
        (Python, ">6", "6.0.1", "6.0.0"),
        (Python, "==6.*", "6.83.4", "7.0.0"),
        (Dotnet, "7.*", "7.48.0", "6.9.0 8.0.0 7.0.0-alpha.1"),
        (Dotnet, "7.0.0-*", "7.0.0-alpha.1 7.0.0", "7.1.0"),
        (Jvm, "[7.0,7.999)", "7.0.0 7.48.0", "6.9.0 8.0.0"),
        (Jvm, "(6.0.2,6.99]", "6.0.3 6.99.0", "6.0.2"),
        (Jvm, "(,1.0],[1.2,)", "0.5.0 1.0.0 3.0.0", "1.1.0"),
        (Jvm, "]1.0,2.0[", "1.5.0", "1.0.0 2.0.0"),
        (Jvm, "7.+", "7.1.0", "8.0.0"),
    ] {
        let range = Requirement::parse(text, runtime).unwrap();
        let allows = |version| range.allows(&Version::parse(version).unwrap());
        assert!(allowed.split_whitespace().all(allows), "{text}");
        assert!(!refused.split_whitespace().any(allows), "{text}");
    }
    for text in ["file:../a", "github:a/b#v1", "next", "${aws}", "[1.0", "@git+https://a.invalid"] {
        assert!(Requirement::parse(text, Node).is_none(), "{text}");
    }
}

fn python(old: &str, new: &str) -> Scratch {
    let [old, new] = [old, new].map(|range| format!("pulumi-x{range}\n"));
    let files = [("a/requirements.txt", &*old, &*new), ("a/main.py", "", "import pulumi_x")];
    Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"])
}

#[test]
fn a_range_with_no_lock_takes_its_best_match() {
    for (old, new, want) in [
        ("<2", "<3", "1.1.0 2.0.0"),
        ("==1.0.0", ">=2", "1.0.0 2.0.0"),
        ("<2", "==2.0.0", "1.1.0 2.0.0"),
        (">=1", ">=2", "1.1.0 2.0.0"),
        ("~=1.0.0", "~=1.1.0", "1.0.0 1.1.0"),
    ] {
        let scratch = python(old, new);
        assert_eq!(scratch.bumps(&["a"]), [format!("pulumi_x {want} in a")], "{old} {new}");
        assert!(scratch.notes().contains("its best match"), "{old} {new}");
    }
}

#[test]
fn a_range_that_installs_the_same_version_is_no_bump() {
    for (old, new) in [(">=1.0,<2", ">=1.1,<2"), ("", "==1.0.0"), (">=1", ">=1,<2"), ("<3", "<4")] {
        assert!(python(old, new).notes().starts_with("No version changed"), "{old} {new}");
    }
}

#[test]
fn an_installed_copy_says_what_a_range_meant() {
    let scratch = python("<2", "<3,>=2");
    scratch.write("a/.venv/pyvenv.cfg", "");
    scratch.install("a/.venv/lib/python3.12/site-packages", "pypi:pulumi-x@1.0.0");
    assert_eq!(scratch.bumps(&["a"]), ["pulumi_x 1.0.0 2.0.0 in a"]);
    assert!(scratch.notes().contains("`<2` was taken as 1.0.0, which is installed"));
}

#[test]
fn a_version_that_cannot_be_told_gives_a_command_and_costs_only_itself() {
    for new in [">=3", " @ git+https://me:SECRET@example.invalid/x"] {
        let scratch = python("==1.0.0", new);
        let error = scratch.error("HEAD");
        let command = "sdkshift diff --from pypi:pulumi-x@1.0.0 --to pypi:pulumi-x@NEW a`";
        assert!(error.contains(command) && !error.contains("SECRET"), "{error}");

        scratch.write("b/requirements.txt", "pulumi-x==1.0.0");
        scratch.git("add b");
        scratch.git("commit -q -m b");
        scratch.write("b/requirements.txt", "pulumi-x==2.0.0");
        let found = scratch.discover("HEAD", ".").unwrap();
        assert_eq!((found.bumps.len(), found.report.skipped.len()), (1, 1));
        assert!(scratch.discover("HEAD", "b").unwrap().report.skipped.is_empty());
    }
}

#[test]
fn a_range_that_excludes_the_locked_version_fails() {
    let npm = r#"{"packages": {"a": {}, "node_modules/pulumi-x": {"version": "1.0.0"}}}"#;
    let yarn = "pulumi-x@^1.0.0:\n  version \"1.0.0\"\n";
    let uv = "[[package]]\nname = 'pulumi-x'\nversion = '1.0.0'\n";
    let package = r#"{"dependencies": {"pulumi-x": "^N.0.0"}}"#;
    for (lock, text, manifest, template) in [
        ("package-lock.json", npm, "package.json", package),
        ("package-lock.json", npm, "a/package.json", package),
        ("yarn.lock", yarn, "package.json", package),
        ("uv.lock", uv, "pyproject.toml", "project.dependencies = ['pulumi-x>=N']"),
        ("requirements.txt", "pulumi-x==1.0.0", "requirements.in", "pulumi-x>=N"),
    ] {
        let [old, new] = ["1", "2"].map(|major| template.replace('N', major));
        let scratch = Scratch::changing(&[(lock, text, text), (manifest, &old, &new)]);
        let error = scratch.error("HEAD");
        assert!(
            error.starts_with(manifest) && error.contains(&format!("{lock} has 1.0.0")),
            "{error}"
        );
    }
    let forced = |major| {
        package.replace('N', major).replace("}}", r#"}, "overrides": {"pulumi-x": "1.0.0"}}"#)
    };
    let files = [("package-lock.json", npm, npm), ("package.json", &*forced("1"), &*forced("2"))];
    assert!(Scratch::changing(&files).notes().starts_with("No version changed"));
}
