//! The repository around the code: no all-clear over a file that was not looked at, and no harm.
#![cfg(unix)]

mod account;
mod comments;
mod files;
mod sdks;

use std::process::Command;

use serde_json::Value;

use crate::sandbox::Sandbox;

const PY_SITE: &str = "import pulumi_acme as acme\nacme.Group(\"g\", policies=\"a\")\n";
const TS_SITE: &str =
    "import * as acme from \"@pulumi/acme\";\nnew acme.Group(\"g\", { policies: \"a\" });\n";

fn git(sandbox: &Sandbox, folder: &str, arguments: &str) {
    let settings = "-c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false";
    let mut git = Command::new("git");
    git.args(settings.split(' ')).args(arguments.split(' ')).current_dir(sandbox.path(folder));
    let output = git.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn commit(sandbox: &Sandbox, folder: &str) {
    for arguments in ["init -q -b main", "add -A", "commit -q --allow-empty -m step"] {
        git(sandbox, folder, arguments);
    }
}

/// A Pulumi project in `app/`, committed, with `plan.toml` beside it.
fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("app/Pulumi.yaml", "name: p\nruntime: python\n");
    for (name, text) in files {
        sandbox.write(&format!("app/{name}"), text);
    }
    commit(&sandbox, "app");
    sandbox
}

struct Outcome {
    status: i32,
    report: Value,
    err: String,
}

/// Runs in `app/`, with the plan.
fn run(sandbox: &Sandbox, arguments: &str) -> Outcome {
    finish(&mut command(sandbox, arguments))
}

fn command(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(&format!("{arguments} --format json"));
    if !arguments.contains("--from") {
        command.arg("--plan").arg(sandbox.path("plan.toml"));
    }
    command.current_dir(sandbox.path("app"));
    command
}

fn finish(command: &mut Command) -> Outcome {
    let done = command.output().unwrap();
    let report = serde_json::from_slice(&done.stdout).unwrap_or_default();
    Outcome {
        status: done.status.code().unwrap(),
        report,
        err: String::from_utf8(done.stderr).unwrap(),
    }
}

impl Outcome {
    /// The status and each entry's file: "1 edits:a.py skipped:b.go".
    fn summary(&self) -> String {
        let mut words = vec![self.status.to_string()];
        for key in ["edits", "manual", "skipped"] {
            let entries = self.report[key].as_array().into_iter().flatten();
            words.extend(entries.map(|entry| format!("{key}:{}", entry["path"].as_str().unwrap())));
        }
        words.join(" ")
    }
}
