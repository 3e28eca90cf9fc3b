//! Pins in less usual places, and git's settings. None of them gives "No version changed".

use crate::scratch::Scratch;
use crate::typed::bumped;

#[test]
fn python_forms() {
    for (name, text) in [
        ("pylock.dev.toml", "[[packages]]\nname = 'Pulumi_X'\nversion = '<V>'"),
        (
            "pdm.lock",
            "[[package]]\nname = 'pulumi-x'\nversion = '<V>'\ndependencies = ['pulumi<4']",
        ),
        ("requirements-dev.lock", "-e file:.\npulumi-x==<V>"),
        ("setup.cfg", "[options.extras_require]\ninfra =\n  six\n  pulumi-x == <V>  # why"),
        ("setup.py", "# it's 'pulumi-x==1.1.0'\nsetup(install_requires=['pulumi-x==<V>'])"),
        ("setup.py", "X = '<V>'\nsetup(install_requires=[f'pulumi-x=={X}'])"),
        ("pyproject.toml", "tool.uv.constraint-dependencies = ['pulumi-x==<V>']"),
    ] {
        let scratch = bumped(&[(name, text), ("main.py", "import pulumi_x")]);
        assert_eq!(scratch.bumps(&["."]), ["pulumi_x 1.0.0 2.0.0 in ."], "{text}");
    }
}

#[test]
fn requirements_with_no_program_beside_them_are_for_the_one_above() {
    let files = [
        ("ci/requirements.txt", "pulumi-x==<V>"),
        ("main.py", "import pulumi_x"),
        ("own/requirements.txt", "pulumi-x==1.0.0"),
    ];
    assert_eq!(bumped(&files).bumps(&[".", "own"]), ["pulumi_x 1.0.0 2.0.0 in ."]);
    let pinned = [files[0], files[1], ("requirements.txt", "pulumi-x==1.0.0")];
    assert_eq!(bumped(&pinned).bumps(&[".", "ci"]), ["pulumi_x 1.0.0 2.0.0 in ci"]);
}

#[test]
fn node_forms() {
    let member = |catalog| format!(r#"{{"dependencies": {{"@pulumi/x": "catalog:{catalog}"}}}}"#);
    let yarn = "__metadata:\n  version: 8\n\n\"@pulumi/x@npm:^<V>\":\n  version: <V>\n  linkType: hard\n\n\
                \"@pulumi/x@npm:1.1.0\":\n  version: 1.1.0\n  linkType: hard\n";
    let cases: [&[(&str, &str)]; 6] = [
        &[(
            "a/deno.lock",
            r#"{"specifiers": {"npm:@pulumi/x@*": "<V>_p@1.0.0"}, "npm": {"@pulumi/x@<V>_p@1.0.0": {}, "@pulumi/x@1.1.0": {}}}"#,
        )],
        &[(
            "a/deno.lock",
            r#"{"packages": {"specifiers": {"npm:@pulumi/x": "npm:@pulumi/x@<V>"}, "npm": {"@pulumi/x@<V>": {}}}}"#,
        )],
        &[("a/deno.jsonc", "// why\n{\"imports\": {\"@pulumi/x\": \"npm:@pulumi/x@<V>\"}}")],
        &[
            ("a/package.json", &member("infra")),
            (".yarnrc.yml", "catalogs:\n  infra: {'@pulumi/x': ^<V>}"),
            ("yarn.lock", yarn),
        ],
        &[("a/package.json", &member("")), ("pnpm-workspace.yaml", "catalog:\n  '@pulumi/x': <V>")],
        &[
            ("a/package.json", &member("")),
            ("package.json", r#"{"workspaces": {"catalog": {"@pulumi/x": "<V>"}}}"#),
        ],
    ];
    for files in cases {
        let scratch = bumped(files);
        scratch.write("a/index.ts", "import '@pulumi/x';");
        assert_eq!(scratch.bumps(&[".", "a"]), ["@pulumi/x 1.0.0 2.0.0 in a"], "{files:?}");
    }
}

#[test]
fn the_higher_of_two_locked_versions_counts() {
    let lock = |version| format!("[[package]]\nname = 'pulumi-x'\nversion = '{version}'\n");
    let files = [
        ("uv.lock", &*lock("1.0.0"), &*(lock("1.1.0") + &lock("2.0.0"))),
        ("a.py", "", "import pulumi_x"),
    ];
    let scratch = Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"]);
    assert_eq!(scratch.bumps(&["."]), ["pulumi_x 1.0.0 2.0.0 in ."]);
    assert!(scratch.notes().contains("locked at 1.1.0 as well as 2.0.0"));
}

#[test]
fn a_form_that_is_not_read_is_named() {
    for (name, text) in [
        ("Dockerfile", "RUN pip install pulumi-x==<V>"),
        ("environment.yml", "dependencies:\n  - pulumi-x=<V>"),
        ("conda-lock.yml", "- name: pulumi-x\n  version: <V>"),
        ("prod.txt", "pulumi_x >= <V>"),
        ("deploy.py", "# /// script\n# dependencies = [\"pulumi-x==<V>\"]\n# ///"),
        ("pyproject.toml", "[tool.pixi.pypi-dependencies]\npulumi-x = '==<V>'"),
        ("main.ts", "import 'npm:@pulumi/x@<M>';"),
        ("uv.lock", "[[package]]\nname = 'pulumi-x'\nversion = '<V>'\nsource = { git = 'a' }"),
    ] {
        let error = bumped(&[(name, text), ("main.py", "import pulumi_x")]).error("HEAD");
        assert!(error.starts_with(name) && error.contains("sdkshift diff --from"), "{error}");
    }
}

#[test]
fn other_mentions_of_a_version_are_not_pins() {
    for (name, text) in [
        ("README.md", "pulumi-x==<V>"),
        ("Dockerfile", "FROM pulumi/pulumi-python:<V>\nRUN pip install pulumi==<V>"),
        ("ci.yml", "uses: pulumi/actions@v<M>\npulumi-version: <V>"),
        ("pyproject.toml", "[project]\nname = 'pulumi-x'\nversion = '<V>'"),
        ("other.py", "pulumi_x.Server('a', <V>)\n# as in pulumi-x <V>"),
    ] {
        let notes = bumped(&[(name, text), ("main.py", "import pulumi_x")]).notes();
        assert!(notes.starts_with("No version changed"), "{text}");
    }
    let library = [
        ("go.mod", "module a\nrequire github.com/corp/pulumi-helpers v<V>\n"),
        ("main.go", "import \"github.com/corp/pulumi-helpers/pkg/names\""),
    ];
    assert!(bumped(&library).notes().starts_with("No version changed"));
    let repeated = [
        ("requirements.txt", "pulumi-x==<V>"),
        ("Dockerfile", "pulumi-x==<V>"),
        ("a.py", "import pulumi_x"),
    ];
    assert!(bumped(&repeated).discover("HEAD", ".").unwrap().report.skipped.is_empty());
}

#[test]
fn an_sdk_that_is_generated_into_the_repository() {
    let regenerated = |folder: &str, manifest: &str| {
        let scratch = Scratch::new();
        scratch.write("app/package.json", manifest);
        for version in ["1.0.0", "2.0.0"] {
            scratch.commit();
            scratch.install(folder, &format!("npm:@pulumi/x@{version}"));
        }
        scratch
    };
    let linked = r#"{"dependencies": {"@pulumi/x": "file:../vendor/x"}}"#;
    for (folder, manifest) in [("app/sdks/x", "{}"), ("vendor/x", linked)] {
        let scratch = regenerated(folder, manifest);
        assert_eq!(scratch.bumps(&[".", "app", folder]), ["@pulumi/x 1.0.0 2.0.0 in app"]);
    }
    let scratch = regenerated("app/sdks/x", "{}");
    for (project, range) in [("bare", None), ("member", Some("*")), ("pinned", Some("1.0.0"))] {
        let dependencies =
            range.map_or(String::new(), |range| format!(r#""@pulumi/x": "{range}""#));
        scratch.write(format!("app/{project}/Pulumi.yaml"), "name: x\nruntime: nodejs\n");
        scratch.write(
            format!("app/{project}/package.json"),
            format!(r#"{{"dependencies": {{{dependencies}}}}}"#),
        );
    }
    scratch.write("app/bare/index.ts", "import { Server } from '../sdks/x/bin/server.js';");
    let found = scratch.discover("HEAD", ".").unwrap();
    let is_governed =
        |project| found.bumps[0].scope.contains(&scratch.root.join("app").join(project));
    assert_eq!(["bare", "member", "pinned"].map(is_governed), [true, true, false]);
    assert!(found.report.notes.concat().contains("sdks/x by its path"));

    let scratch = regenerated("app/sdks/x", "{}");
    scratch.write(
        "app/sdks/x/package.json",
        r#"{"name": "y", "version": "3.0.0", "pulumi": {"resource": true}}"#,
    );
    for name in ["index.d.ts", "provider.d.ts"] {
        std::fs::remove_file(scratch.root.join("app/sdks/x").join(name)).unwrap();
    }
    assert!(scratch.error("HEAD").contains("went from 1.0.0 to 3.0.0"));
}

#[test]
fn the_settings_of_git_change_nothing() {
    let lock = "[[package]]\nname = 'pulumi-x'\nversion = '<V>'\n";
    for command in [
        "config submodule.recurse true",
        "config diff.orderFile missing",
        "config color.ui always",
        "config core.excludesFile patterns",
        "update-index --assume-unchanged uv.lock",
        "update-index --skip-worktree uv.lock",
    ] {
        let scratch = bumped(&[("uv.lock", lock)]);
        scratch.write("main.py", "import pulumi_x");
        scratch.write("patterns", "*.py");
        scratch.git(command);
        assert_eq!(scratch.bumps(&["."]), ["pulumi_x 1.0.0 2.0.0 in ."], "{command}");
    }
}

#[test]
fn a_bump_that_a_sparse_checkout_leaves_out_is_named() {
    let scratch = bumped(&[("a/requirements.txt", "pulumi-x==<V>"), ("b/main.py", "0")]);
    scratch.commit();
    scratch.git("sparse-checkout set b");
    assert!(scratch.error("HEAD~1").contains("sparse checkout"));
}
