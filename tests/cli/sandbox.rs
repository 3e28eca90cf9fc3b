//! A project with a small plan, in which to run the binary.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub const PLAN: &str = r#"format = 1
provider = "acme"

[[change]]
kind = "single-to-list"
resource = "Group"
property = "policies"

[[change]]
kind = "rename"
resource = "Group"
property = "name"
to = "title"
confirmed = false
"#;

/// A program that makes one group for each of these argument lists.
pub fn program(arguments: &[&str]) -> String {
    let groups =
        arguments.iter().map(|entries| format!("new acme.Group(\"g\", {{ {entries} }});\n"));
    format!("import * as acme from \"@pulumi/acme\";\n{}", groups.collect::<String>())
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// Holds `plan.toml` and `index.ts`.
    pub fn new(arguments: &[&str]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("plan.toml", PLAN);
        sandbox.write("index.ts", &program(arguments));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sdkshift"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command
    }
}
