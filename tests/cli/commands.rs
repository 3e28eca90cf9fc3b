//! The binary as scripts see it: streams, exit statuses and what it leaves on disk.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Stdio};

use crate::sandbox::{PLAN, Sandbox, program};

const OLD: &str = r#"policies: "a""#;
const NEW: &str = r#"policies: ["a"]"#;
const MANUAL: &str = r#"name: "n""#;

struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

fn finish(command: &mut Command) -> Ran {
    let done = command.output().unwrap();
    let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: done.status.code(), out, err }
}

fn run(sandbox: &Sandbox, arguments: &str) -> Ran {
    finish(&mut sandbox.command(arguments))
}

#[test]
fn the_exit_status_says_what_is_left() {
    for (site, want) in [(NEW, [0, 0, 0, 0]), (OLD, [0, 1, 0, 0]), (MANUAL, [1, 1, 0, 1])] {
        let sandbox = Sandbox::new(&[site]);
        let status = |command| run(&sandbox, &format!("{command} --plan plan.toml")).status;
        let statuses = ["diff", "check", "check --exit-zero", "apply"].map(status);
        assert_eq!(statuses, want.map(Some), "{site}");
    }
}

#[test]
fn the_patch_is_alone_on_standard_output_and_only_apply_writes() {
    let sandbox = Sandbox::new(&[OLD, MANUAL]);
    let diff = finish(sandbox.command("diff --plan plan.toml").env("CLICOLOR_FORCE", "1"));
    let want = r#"diff --git a/index.ts b/index.ts
--- a/index.ts
+++ b/index.ts
@@ -1,3 +1,3 @@
 import * as acme from "@pulumi/acme";
-new acme.Group("g", { policies: "a" });
+new acme.Group("g", { policies: ["a"] });
 new acme.Group("g", { name: "n" });
"#;
    assert_eq!(diff.out, want);
    assert!(
        diff.err.starts_with("manual: ") && diff.err.contains(" index.ts:3:23\n"),
        "{}",
        diff.err
    );
    assert!(diff.err.ends_with("To write the edits: sdkshift apply --plan plan.toml\n"));
    assert_eq!(run(&sandbox, "diff --plan plan.toml --output out.patch").out, "");
    assert_eq!(sandbox.read("out.patch"), want);
    run(&sandbox, "check --plan plan.toml");
    assert_eq!(sandbox.read("index.ts"), program(&[OLD, MANUAL]));
    run(&sandbox, "apply --plan plan.toml");
    assert_eq!(sandbox.read("index.ts"), program(&[NEW, MANUAL]));
}

#[test]
fn patch_paths_start_at_the_repository_root() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("repo/infra/a.ts", &program(&[OLD]));
    let header = |folder: &str, arguments: &str| {
        let ran = finish(sandbox.command(arguments).current_dir(sandbox.path(folder)));
        ran.out.lines().nth(1).unwrap().to_owned()
    };
    assert_eq!(header("repo/infra", "diff --plan ../../plan.toml"), "--- a/a.ts");
    fs::create_dir(sandbox.path("repo/.git")).unwrap();
    assert_eq!(header("repo/infra", "diff ./a.ts --plan ../../plan.toml"), "--- a/infra/a.ts");
    assert_eq!(header("", "diff repo/infra --plan plan.toml"), "--- a/infra/a.ts");
}

#[test]
fn bad_input_fails_with_cause_and_remedy_and_writes_nothing() {
    let sandbox = Sandbox::new(&[OLD]);
    sandbox
        .write("bad.toml", &format!("{PLAN}\n# ---- next plan ----\nformat = 1\nprovider = 3\n"));
    for (arguments, cause) in [
        ("nowhere --plan plan.toml", "nowhere: "),
        ("--plan missing.toml", "missing.toml: "),
        ("--plan plan.toml --plan bad.toml", "bad.toml:18: "),
        ("--from old.tgz --to new.tgz", "old.tgz: "),
        ("--plan plan.toml --output no/folder", "no/folder: "),
        ("--plan \u{1b}[2J", "␛[2J: "),
    ] {
        let ran = run(&sandbox, &format!("apply --exit-zero {arguments}"));
        assert_eq!((ran.status, ran.out.as_str()), (Some(2), ""), "{arguments}");
        assert!(ran.err.starts_with(&format!("error: {cause}")), "{}", ran.err);
        assert!(ran.err.contains("\n  help: "), "{}", ran.err);
        assert_eq!(sandbox.read("index.ts"), program(&[OLD]));
    }
    assert_eq!(run(&sandbox, "diff --from a").status, Some(2));
}

#[test]
fn later_plans_override_and_several_providers_print_as_one_file() {
    let sandbox = Sandbox::new(&[OLD, MANUAL]);
    let accepted =
        r#"change = [{ kind = "rename", resource = "Group", property = "name", to = "label" }]"#;
    sandbox.write("more.toml", &format!("format = 1\nprovider = \"acme\"\n{accepted}\n"));
    sandbox.write("other.toml", &PLAN.replace("acme", "other"));
    sandbox.write("other.ts", &program(&[OLD]).replace("acme", "other"));
    run(&sandbox, "plan --plan plan.toml --plan other.toml --plan more.toml --output all.toml");
    assert_eq!(run(&sandbox, "apply --plan all.toml").status, Some(0));
    assert_eq!(sandbox.read("index.ts"), program(&[NEW, r#"label: "n""#]));
    assert_eq!(sandbox.read("other.ts"), program(&[NEW]).replace("acme", "other"));
}

#[test]
fn a_plan_saved_by_powershell_is_read() {
    let sandbox = Sandbox::new(&[OLD]);
    let plan = format!("\u{FEFF}{}", PLAN.replace('\n', "\r\n"));
    let bytes: Vec<u8> = plan.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(sandbox.path("plan.toml"), bytes).unwrap();
    run(&sandbox, "apply --plan plan.toml");
    assert_eq!(sandbox.read("index.ts"), program(&[NEW]));
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let sandbox = Sandbox::new(&[OLD]);
    for (arguments, want) in
        [("diff --plan plan.toml", 0), ("check --plan plan.toml", 1), ("completions zsh", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(want), "{arguments}");
    }
}

#[test]
fn recipes_completions_and_help_print() {
    let sandbox = Sandbox::new(&[]);
    assert!(run(&sandbox, "recipes").out.lines().any(|line| line.starts_with("python-builtins ")));
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            run(&sandbox, &format!("completions {shell}")).out.contains("exit-zero"),
            "{shell}"
        );
    }
    assert!(run(&sandbox, "--help").out.contains("\n    sdkshift check --base origin/main\n"));
}

#[test]
fn interactive_without_answers_writes_nothing() {
    let sandbox = Sandbox::new(&[OLD]);
    let ran = finish(sandbox.command("apply -i --plan plan.toml").stdin(Stdio::null()));
    assert_eq!(ran.status, Some(2));
    assert_eq!(sandbox.read("index.ts"), program(&[OLD]));
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_stays_a_link() {
    let sandbox = Sandbox::new(&[OLD]);
    std::os::unix::fs::symlink("index.ts", sandbox.path("link.ts")).unwrap();
    assert_eq!(run(&sandbox, "apply link.ts index.ts --plan plan.toml").status, Some(0));
    assert!(sandbox.path("link.ts").is_symlink());
    assert_eq!(sandbox.read("index.ts"), program(&[NEW]));
}

/// Past a limit on file size, a write kills the process or, with that signal ignored, fails.
#[cfg(unix)]
#[test]
fn after_a_failed_or_killed_write_running_again_finishes() {
    let padding = "// padding\n".repeat(1000);
    for (trap, status) in [("trap '' XFSZ;", Some(2)), ("", None)] {
        let sandbox = Sandbox::new(&[OLD]);
        sandbox.write("large.ts", &(program(&[OLD]) + &padding));
        let script = format!("{trap} ulimit -c 0; ulimit -f 8; exec \"$0\" apply --plan plan.toml");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_sdkshift")]).current_dir(sandbox.path(""));
        assert_eq!(finish(&mut shell).status, status);
        assert_eq!(sandbox.read("index.ts"), program(&[OLD]));
        let check = run(&sandbox, "check --plan plan.toml");
        assert_eq!(check.status, Some(1), "{}", check.err);
        assert_eq!(run(&sandbox, "apply --plan plan.toml").status, Some(0));
        assert_eq!(sandbox.read("large.ts"), program(&[NEW]) + &padding);
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 3);
    }
}

#[test]
fn an_import_of_a_file_that_is_gone_moves_or_is_reported() {
    let sandbox = Sandbox::new(&[]);
    let manifest = r#"{"name": "@pulumi/acme", "dependencies": {"@pulumi/pulumi": "3"}}"#;
    let exporting =
        |name: &str| format!("import * as {name} from \"./{name}\";\nexport {{ {name} }};\n");
    let (check, zone) = ("export interface Check {}\n", "export declare const Home = \"a\";\n");
    for (name, text) in [
        ("old/package.json", manifest),
        ("old/index.js", ""),
        ("old/index.d.ts", &(exporting("api") + "export * from \"./zone\";\n")),
        ("old/zone.d.ts", zone),
        ("old/zone.js", "exports.Home = \"a\";\n"),
        ("old/api/index.d.ts", "export {};\n"),
        ("old/api/check.d.ts", check),
        ("old/api/gone.d.ts", "export interface Gone {}\n"),
        ("new/package.json", manifest),
        ("new/index.js", ""),
        ("new/index.d.ts", &(exporting("classic") + "export * from \"./places\";\n")),
        ("new/places.d.ts", zone),
        ("new/places.js", "exports.Home = \"a\";\n"),
        ("new/classic/index.d.ts", &exporting("api")),
        ("new/classic/api/index.d.ts", "export {};\n"),
        ("new/classic/api/check.d.ts", check),
    ] {
        sandbox.write(&format!("sdks/{name}"), text);
    }
    let source = |check: &str, home: &str| {
        format!(
            "import {{ Check }} from \"@pulumi/acme{check}\";\n\
             import * as checks from \"@pulumi/acme{check}\";\n\
             import {{ Gone }} from \"@pulumi/acme/api/gone\";\n\
             import {{ Home }} from \"@pulumi/acme{home}\";\n\
             export const all: [Check?, checks.Check?, Gone?] = [];\nconsole.log(Home);\n"
        )
    };
    sandbox.write("app/index.ts", &source("/api/check", "/zone"));
    let ran = run(&sandbox, "apply app --from sdks/old --to sdks/new");
    let migrated = sandbox.read("app/index.ts");
    let sorted = |text: &str| BTreeSet::from_iter(text.lines().map(str::to_owned));
    assert_eq!(sorted(&migrated), sorted(&source("/classic/api/check", "")), "{}", ran.err);
    assert!(ran.status == Some(1) && ran.out.contains("manual: The file api/gone was removed"));
}

#[test]
fn a_hand_written_go_struct_becomes_the_type_of_the_input_that_it_is_named_after() {
    let sandbox = Sandbox::new(&[]);
    let manifest =
        r#"{"name": "@pulumi/acme", "version": "1.0.0", "dependencies": {"@pulumi/pulumi": "3"}}"#;
    let image = "export declare class Image extends pulumi.CustomResource {\n    \
                 constructor(name: string, args: ImageArgs, opts?: pulumi.CustomResourceOptions);\n}\n\
                 export interface ImageArgs {\n    registry?: pulumi.Input<inputs.Registry>;\n}\n";
    for side in ["old", "new"] {
        sandbox.write(&format!("{side}/package.json"), manifest);
        sandbox.write(&format!("{side}/index.js"), "");
        sandbox.write(&format!("{side}/index.d.ts"), "export * from \"./image\";\n");
    }
    sandbox.write("old/image.d.ts", "export interface ImageRegistry {\n    server: string;\n}\n");
    sandbox.write("old/image.js", "exports.x = 1;\n");
    sandbox.write("new/image.js", "// *** WARNING\nImage.__pulumiType = 'acme:index:Image';\n");
    sandbox.write("new/image.d.ts", image);
    sandbox.write("new/types/input.d.ts", "export interface Registry {\n    server?: string;\n}\n");
    let source = |name: &str| {
        format!(
            "package main\n\nimport \"github.com/pulumi/pulumi-acme/sdk/go/acme\"\n\n\
             var registry = acme.{name}{{}}\n"
        )
    };
    sandbox.write("app/main.go", &source("ImageRegistryArgs"));
    let ran = run(&sandbox, "apply app --from old --to new");
    assert_eq!(sandbox.read("app/main.go"), source("RegistryArgs"), "{}{}", ran.out, ran.err);
}
