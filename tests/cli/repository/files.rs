//! Which files are read, which are written, and which are left alone.

use std::fs;
use std::os::unix::fs::symlink;

use super::{PY_SITE, TS_SITE, command, commit, finish, git, project, run};

#[test]
fn only_the_repositorys_own_rules_hide_untracked_code() {
    let sandbox = project(&[(".gitignore", "build/\n*.gen.py\n!keep.gen.py\n")]);
    for name in ["new.py", "build/a.py", "a.gen.py", "keep.gen.py", "env/a.py"] {
        sandbox.write(&format!("app/{name}"), PY_SITE);
    }
    sandbox.write("app/env/pyvenv.cfg", "");
    sandbox.write(".gitignore", "*\n");
    sandbox.write("config/git/ignore", "new.py\n");
    let done = finish(command(&sandbox, "check").env("XDG_CONFIG_HOME", sandbox.path("config")));
    assert_eq!(done.summary(), "1 edits:keep.gen.py edits:new.py");
    assert_eq!(run(&sandbox, "check build").summary(), "1 edits:build/a.py");
}

#[test]
fn ignored_code_is_named_if_the_program_imports_it() {
    let sandbox = project(&[(".gitignore", "lib/\ntmp/\n"), ("__main__.py", "import lib.a\n")]);
    sandbox.write("app/lib/a.py", PY_SITE);
    sandbox.write("app/tmp/a.py", PY_SITE);
    assert_eq!(run(&sandbox, "apply").summary(), "1 manual:lib/a.py");
    assert_eq!(run(&sandbox, "apply . lib").summary(), "0 edits:lib/a.py");
}

#[test]
fn imported_code_outside_the_paths_is_reported_unless_it_is_excluded() {
    let sandbox =
        project(&[("eu/index.ts", "import \"../shared/a\";\n"), ("shared/a.ts", TS_SITE)]);
    assert_eq!(run(&sandbox, "apply eu").summary(), "1 manual:shared/a.ts");
    assert_eq!(run(&sandbox, "apply eu --exclude shared").summary(), "0");
}

#[test]
fn a_glob_is_read_like_a_line_of_gitignore() {
    let sandbox = project(&[("a.py", PY_SITE), ("infra/old/a.py", PY_SITE)]);
    let absolute = sandbox.path("app/infra").canonicalize().unwrap().display().to_string();
    for glob in
        ["old", "old/", "infra/old/**", "./infra", "../app/infra/*", "**/old/*.py", &absolute]
    {
        let done = run(&sandbox, &format!("check --exclude {glob}"));
        assert_eq!(done.summary(), "1 edits:a.py", "{glob}");
    }
    assert_eq!(run(&sandbox, "check --exclude /a.py").summary(), "1 edits:infra/old/a.py");
    assert_eq!(run(&sandbox, "check infra --exclude old/**").summary(), "0");
    assert_eq!(run(&sandbox, "check --exclude {a").status, 2);
}

#[test]
fn links_that_loop_dangle_or_stay_inside_do_no_harm() {
    let sandbox = project(&[("real/a.py", PY_SITE)]);
    for (link, target) in [("up", ".."), ("loop", "loop"), ("gone", "nowhere"), ("twin", "real")] {
        symlink(target, sandbox.path(&format!("app/{link}"))).unwrap();
    }
    assert_eq!(run(&sandbox, "apply").summary(), "0 edits:real/a.py");
}

#[test]
fn a_submodule_is_written_when_named_and_missed_when_imported() {
    let sandbox = project(&[("__main__.py", "import shared.a\n")]);
    sandbox.write("app/shared/a.py", PY_SITE);
    commit(&sandbox, "app/shared");
    commit(&sandbox, "app");
    assert_eq!(run(&sandbox, "apply").summary(), "1 manual:shared/a.py");
    assert_eq!(run(&sandbox, "apply . shared").summary(), "0 edits:shared/a.py");
    fs::remove_dir_all(sandbox.path("app/shared")).unwrap();
    assert_eq!(run(&sandbox, "check").summary(), "1 skipped:shared");
    sandbox.write("app/__main__.py", "");
    assert_eq!(run(&sandbox, "check").summary(), "0");
}

#[test]
fn a_failing_git_stops_the_run_and_a_missing_one_hides_nothing() {
    let sandbox = project(&[("lib/a.py", PY_SITE)]);
    sandbox.write("app/.gitignore", "lib/\n");
    assert_eq!(finish(command(&sandbox, "check").env("PATH", "")).summary(), "1 edits:lib/a.py");
    git(&sandbox, "app", "config core.quotePath true");
    sandbox.write("app/.git/index", "damaged");
    let done = run(&sandbox, "check");
    assert!(done.status == 2 && done.err.contains("git cannot list"), "{}", done.err);
}

#[test]
fn output_overwrites_an_earlier_result_and_no_source() {
    let sandbox = project(&[("a.py", PY_SITE), ("b.ts", "x;\n"), ("package.json", "{}")]);
    symlink("a.py", sandbox.path("app/link.patch")).unwrap();
    for name in ["a.py", "b.ts", "link.patch", "package.json", "Pulumi.yaml", "../plan.toml"] {
        let before = sandbox.read(&format!("app/{name}"));
        assert_eq!(run(&sandbox, &format!("apply -o {name}")).status, 2, "{name}");
        assert_eq!(sandbox.read(&format!("app/{name}")), before);
    }
    for _ in 0..2 {
        assert_eq!(run(&sandbox, "diff -o report.json").status, 0);
    }
}

#[test]
fn a_script_is_followed_and_a_named_file_is_never_passed_over() {
    let library = "import pulumi_acme as acme\ngroup = acme.Group(\"g\")\n";
    let script =
        "#!/usr/bin/python3\nimport pulumi, net\npulumi.export(\"p\", net.group.policies)\n";
    let sandbox = project(&[("net.py", library), ("deploy", script), ("notes.txt", PY_SITE)]);
    assert_eq!(run(&sandbox, "check").summary(), "1 edits:deploy");
    assert_eq!(run(&sandbox, "check notes.txt").summary(), "1 skipped:notes.txt");
}

#[test]
fn python_imports_through_a_link_of_another_name() {
    let main = "import pulumi\nfrom lib.net import group\npulumi.export(\"p\", group.policies)\n";
    let sandbox = project(&[("__main__.py", main)]);
    sandbox.write("common/net.py", "import pulumi_acme as acme\ngroup = acme.Group(\"g\")\n");
    symlink("../common", sandbox.path("app/lib")).unwrap();
    assert_eq!(run(&sandbox, "check").summary(), "1 edits:__main__.py");
}

#[test]
fn a_loader_joins_only_the_files_that_can_have_the_sdk() {
    // It is named if it is parsed, since it is nested too deeply.
    let deep =
        format!("const a = [\"acme:queue\", Group, {}{}];\n", "[".repeat(3000), "]".repeat(3000));
    let load = "require(process.argv[2]);\n";
    let with_sdk = format!("const acme = require(\"@pulumi/acme\");\n{load}");
    for (loader, expected) in
        [(load, "1 edits:index.ts"), (&with_sdk, "1 edits:index.ts skipped:web.ts")]
    {
        let sandbox = project(&[("index.ts", TS_SITE), ("load.js", loader), ("web.ts", &deep)]);
        assert_eq!(run(&sandbox, "check").summary(), expected);
    }
}
