//! On generated repositories: every file that refers to the provider is in the account, and one
//! that is still broken after `apply` has failed the run, unless it is not the project's.

use std::collections::BTreeMap;
use std::fs;
use std::hash::BuildHasher;
use std::os::unix::fs::symlink;

use rustc_hash::FxBuildHasher;

use super::{PY_SITE, TS_SITE, commit, git, project, run};
use crate::sandbox::Sandbox;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Tracked,
    Untracked,
    TrackedAndIgnored,
    HiddenFromSearch,
    Linked,
    InnerRepository,
    NotCheckedOut,
    Excluded,
    Worktree,
}

const PLACES: [Place; 9] = [
    Place::Tracked,
    Place::Untracked,
    Place::TrackedAndIgnored,
    Place::HiddenFromSearch,
    Place::Linked,
    Place::InnerRepository,
    Place::NotCheckedOut,
    Place::Excluded,
    Place::Worktree,
];

/// Files that each set `policies` to "a", and whether sdkshift edits that kind.
fn kinds() -> Vec<(&'static str, String, bool)> {
    let cell = serde_json::json!({"cells": [{"cell_type": "code", "source": PY_SITE}]});
    let yaml = "resources:\n  g:\n    type: acme:Group\n    properties:\n      policies: \"a\"\n";
    vec![
        ("a.ts", TS_SITE.into(), true),
        ("a.PY", PY_SITE.into(), true),
        ("a.pyw", PY_SITE.into(), true),
        ("deploy", format!("#!/usr/bin/env python3\n{PY_SITE}"), true),
        ("deploy", format!("#!/usr/bin/env -S npx tsx\n{TS_SITE}"), true),
        ("Main.yaml", yaml.into(), true),
        ("program.yaml", yaml.into(), false),
        ("a.ipynb", cell.to_string(), false),
        ("a.vue", format!("<script>\n{TS_SITE}</script>\n"), false),
        ("a.sh", format!("python3 - <<EOF\n{PY_SITE}EOF\n"), false),
        ("a.fs", "open Pulumi.Acme\nGroup(\"g\", GroupArgs(Policies = \"a\"))\n".into(), false),
    ]
}

#[test]
fn every_file_that_refers_to_the_provider_is_accounted_for() {
    let kinds = kinds();
    for seed in 0..std::env::var("SEEDS").map_or(30, |count| count.parse().unwrap()) {
        let pick = |salt: (usize, u8), count: usize| {
            (FxBuildHasher.hash_one((seed * 7919_u64, salt)) >> 20) as usize % count
        };
        let sandbox = project(&[]);
        let mut files = Vec::new();
        for index in 0..1 + pick((0, 0), 4) {
            let (name, text, is_edited) = &kinds[pick((index, 1), kinds.len())];
            let place = PLACES[pick((index, 2), PLACES.len())];
            files.push((put(&sandbox, place, index, name, text), place, *is_edited));
        }

        let done = run(&sandbox, "apply --verbose --exclude old*");
        let lines = done.err.lines().filter(|line| !line.starts_with(' '));
        let account: BTreeMap<_, _> = lines.filter_map(|line| line.split_once(": ")).collect();
        let context = format!("seed {seed}: {files:?}\n{}", done.err);
        let mut is_left = false;
        for (path, place, is_edited) in &files {
            let covers = |name: &str| {
                path.ends_with(name) || name.ends_with(path) || path.contains(&format!("/{name}/"))
            };
            let (_, standing) = account.iter().find(|(name, _)| covers(name)).expect(&context);
            let expected = match place {
                Place::Excluded | Place::Worktree => "left out",
                Place::Linked | Place::InnerRepository | Place::NotCheckedOut => "needs a person",
                _ if *is_edited => "migrated",
                _ => "needs a person",
            };
            assert_eq!(*standing, expected, "{path} in {context}");
            let text = fs::read_to_string(sandbox.path(path)).unwrap_or_default();
            assert_eq!(text.contains("[\"a\"]"), expected == "migrated", "{path} in {context}");
            is_left |= expected == "needs a person";
        }
        assert_eq!(done.status, i32::from(is_left), "{context}");
        assert_eq!(run(&sandbox, "check --exclude old*").status, done.status, "{context}");
    }
}

/// Gives the file's path in the sandbox.
fn put(sandbox: &Sandbox, place: Place, index: usize, name: &str, text: &str) -> String {
    let folder = match place {
        Place::Linked => format!("outside{index}"),
        Place::Excluded => format!("app/old{index}"),
        _ => format!("app/part{index}"),
    };
    let (path, own) = (format!("{folder}/{name}"), folder.trim_start_matches("app/"));
    if place == Place::Worktree {
        git(sandbox, "app", &format!("worktree add -q --no-checkout {own}"));
    }
    sandbox.write(&path, text);
    match place {
        Place::Untracked | Place::Worktree => {}
        Place::Linked => {
            symlink(sandbox.path(&folder), sandbox.path(&format!("app/link{index}"))).unwrap();
        }
        Place::InnerRepository => commit(sandbox, &folder),
        _ => git(sandbox, "app", &format!("add {own}")),
    }
    match place {
        Place::TrackedAndIgnored => sandbox.write(&format!("{folder}/.gitignore"), "*\n"),
        Place::HiddenFromSearch => sandbox.write(&format!("{folder}/.ignore"), "*\n"),
        Place::NotCheckedOut => {
            git(sandbox, "app", &format!("update-index --skip-worktree {own}/{name}"));
            fs::remove_dir_all(sandbox.path(&folder)).unwrap();
        }
        _ => {}
    }
    path
}

#[test]
fn verbose_says_why_a_file_is_clean_and_a_site_passed_over() {
    let sandbox = project(&[
        ("other.py", "import pulumi_acme as acme\nacme.Gate(\"g\")\n"),
        ("done.py", &PY_SITE.replace("\"a\"", "[\"a\"]")),
        ("quiet.py", &PY_SITE.replace(")\n", ")  # sdkshift: ignore\n")),
        ("README.md", "Install pulumi_acme.\n"),
    ]);
    let done = run(&sandbox, "check --verbose");
    assert_eq!(done.status, 0);
    for said in [
        "other.py: clean\n  It refers to pulumi_acme, and spells the name of nothing that changed.",
        "done.py: clean\n  It refers to pulumi_acme and spells Group",
        "quiet.py: clean\n  2: passed over: Group.policies is now a list.",
        "README.md: left out\n",
    ] {
        assert!(done.err.contains(said), "{said} is not in {}", done.err);
    }
}

#[test]
fn an_sdk_that_is_imported_under_another_name_is_not_passed_over() {
    let sandbox = project(&[("a.py", &PY_SITE.replace("pulumi_acme", "pulumiverse_acme"))]);
    assert_eq!(run(&sandbox, "check").summary(), "1 skipped:a.py");
    let sandbox = project(&[("a.py", &PY_SITE.replace("pulumi_acme", "pulumi_acme_native"))]);
    assert_eq!(run(&sandbox, "check").summary(), "0");
}

#[test]
fn a_slip_in_a_plan_is_pointed_out() {
    for (from, to, status, said) in [
        ("\"Group\"", "\"Gruop\"", 1, "names Gruop, which no program uses, while one uses Group"),
        ("\"Group\"", "\"group\"", 1, "names group"),
        ("\"Group\"", "\"compute.Group\"", 0, "none from `compute`"),
        ("\"policies\"", "\"polices\"", 0, "Is `policies` meant?"),
        ("\"Group\"", "\"Gate\"", 0, "\"notes\":[]"),
    ] {
        let sandbox = project(&[("a.py", PY_SITE)]);
        sandbox.write("plan.toml", &sandbox.read("plan.toml").replace(from, to));
        let done = run(&sandbox, "check");
        assert!(
            done.status == status && done.report.to_string().contains(said),
            "{to}: {}",
            done.report
        );
    }
}
