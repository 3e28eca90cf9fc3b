//! The command line's grammar and its help.

use std::path::{Path, PathBuf};

use clap::{Args, ColorChoice, Parser, Subcommand, ValueHint};

use crate::output::Format;
use crate::text::{shell_path, shell_word};

const EXAMPLES: &str = "\
Examples:
  After bumping a provider SDK, migrate the code that uses it:
    sdkshift apply
  On a pull request, fail while anything is left to migrate:
    sdkshift check --base origin/main
  Preview an upgrade before installing it:
    sdkshift diff --from npm:@pulumi/aws@6.83.4 --to npm:@pulumi/aws@7.48.0
  See what it will do to a deployed stack:
    pulumi stack export --file prod.json && sdkshift check --state prod.json
  Edit the migration, then use it:
    sdkshift plan --from old.whl --to new.whl --output plan.toml
    sdkshift apply --plan plan.toml

Exit status:
  0  Nothing is left for a person; for check, nothing to edit either
  1  There are manual sites or skipped files; for check, also pending edits;
     with --state, also resources that would be deleted, replaced or unreadable
  2  The run failed";

/// Derives a type migration from two Pulumi SDK versions and patches the programs that use it
#[derive(Parser)]
#[command(name = "sdkshift", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// When to colour the output; auto honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the patch; change nothing
    #[command(after_help = "Example:\n  sdkshift diff --base main --output upgrade.patch")]
    Diff(RunArguments),
    /// Write the changes
    #[command(after_help = "Example:\n  npm install @pulumi/aws@7 && sdkshift apply")]
    Apply {
        #[command(flatten)]
        run: RunArguments,
        /// Ask about each suggested rename and each fix
        #[arg(short, long)]
        interactive: bool,
    },
    /// List what is still to do, for CI; change nothing
    #[command(after_help = "Example:\n  sdkshift check --base origin/main --format github")]
    Check(RunArguments),
    /// Print the migration as editable TOML
    #[command(after_help = "Example:\n  sdkshift plan --from old.tgz --to new.tgz -o plan.toml")]
    Plan {
        /// Write to this file instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Instead, hold each entry of the --plan files, or else of the built-in plans, against the SDKs
        #[arg(long, requires = "from")]
        check: bool,
        /// With --check, print as JSON an old and a new set of inputs for each entry
        #[arg(long, requires = "check")]
        examples: bool,
        #[command(flatten)]
        source: Source,
    },
    /// List the built-in plans
    Recipes,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(sdkshift completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct RunArguments {
    /// Files and folders to migrate
    #[arg(value_name = "PATH", default_value = ".", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// How to print the result [default: patch for diff, otherwise text]
    #[arg(long)]
    pub format: Option<Format>,
    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Leave out the files that match, as a line of .gitignore would; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Say what the upgrade will do to this stack, from `pulumi stack export`; may be repeated
    #[arg(long = "state", value_name = "FILE")]
    pub states: Vec<PathBuf>,
    /// Say what became of every file that refers to a provider, and why
    #[arg(short, long)]
    pub verbose: bool,
    /// Exit with 0 even if something is left to do
    #[arg(long)]
    pub exit_zero: bool,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
#[command(next_help_heading = "Where the migration comes from (with none of these, --base HEAD)")]
pub struct Source {
    /// The old SDK: a folder, .tgz, .whl, .tar.gz, schema.json, npm:NAME@VERSION or pypi:NAME@VERSION
    #[arg(long, value_name = "OLD", requires = "to")]
    pub from: Option<PathBuf>,
    /// The new SDK, in any of the same forms
    #[arg(long, value_name = "NEW", requires = "from")]
    pub to: Option<PathBuf>,
    /// Migrate every SDK whose pinned version changed since the merge base with this revision
    #[arg(long, value_name = "REV", conflicts_with_all = ["from", "to"])]
    pub base: Option<String>,
    /// A plan file or folder, or a built-in RECIPE[:ARG]; may be repeated, and overrides what is derived
    #[arg(long = "plan", value_name = "FILE")]
    pub plans: Vec<PathBuf>,
    /// Also move code that still works to its proven successor
    #[arg(long)]
    pub deprecations: bool,
    /// Use only installed and cached SDKs
    #[arg(long)]
    pub offline: bool,
}

impl RunArguments {
    /// The shell command that writes what this run found.
    pub fn apply_command(&self) -> String {
        let source = &self.source;
        let mut words = vec!["sdkshift apply".to_owned()];
        for path in self.paths.iter().filter(|_| self.paths != [Path::new(".")]) {
            words.push(shell_path(path));
        }
        words.extend(source.from.iter().map(|old| format!("--from {}", shell_path(old))));
        words.extend(source.to.iter().map(|new| format!("--to {}", shell_path(new))));
        words.extend(source.base.iter().map(|base| format!("--base {}", shell_word(base))));
        words.extend(source.plans.iter().map(|plan| format!("--plan {}", shell_path(plan))));
        words.extend(self.exclude.iter().map(|it| format!("--exclude {}", shell_word(it))));
        words.extend(self.states.iter().map(|state| format!("--state {}", shell_path(state))));
        words.extend(source.deprecations.then(|| "--deprecations".to_owned()));
        words.join(" ")
    }
}
