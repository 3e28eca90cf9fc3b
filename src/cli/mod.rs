//! The commands, and the one place where exit statuses are decided.

mod account;
mod args;
mod console;
mod interactive;
mod overwrite;
mod source;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{io, mem};

use clap::{CommandFactory, Parser};

use crate::error::{Error, Result};
use crate::output::{Format, Outcome, Setting, write};
use crate::pipeline::threads;
use crate::plan::{BUILT_IN_PLANS, BuiltInPlan};
use crate::project::{Exclusions, resolve};
use crate::recipe;
use crate::state::Stacks;
use args::{Cli, Command, RunArguments};
use console::Console;
use interactive::Dialogue;
use source::Work;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Diff,
    Check,
    Apply,
    ApplyInteractively,
}

enum Status {
    Done = 0,
    WorkLeft = 1,
    Failed = 2,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console { color: cli.color };
    let status = execute(cli.command, console).unwrap_or_else(|error| {
        console.print_error(&error);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn execute(command: Command, console: Console) -> Result<Status> {
    threads::start()?;
    let (text, output) = match command {
        Command::Diff(run) => return migrate(&run, Action::Diff, console),
        Command::Check(run) => return migrate(&run, Action::Check, console),
        Command::Apply { run, interactive } => {
            let action = if interactive { Action::ApplyInteractively } else { Action::Apply };
            return migrate(&run, action, console);
        }
        Command::Plan { source, output, check: true, examples } => {
            overwrite::refuse_source(output.as_deref(), source.from.iter().chain(&source.to))?;
            let audit = console.during("Checking the plan", || Work::audit(&source))?;
            let text = if examples { audit.examples.to_string() } else { audit.to_string() };
            if examples {
                console.tell(|_, out| {
                    audit.faults.iter().try_for_each(|fault| writeln!(out, "error: {fault}"))
                });
            }
            console.open(output.as_deref())?.print_lines(&text)?;
            return Ok(if audit.faults.is_empty() { Status::Done } else { Status::WorkLeft });
        }
        Command::Plan { source, output, .. } => {
            overwrite::refuse_source(output.as_deref(), source.from.iter().chain(&source.to))?;
            let plan =
                || Work::new(&source, &[PathBuf::from(".")], Exclusions::default())?.into_toml();
            (console.during("Comparing the SDKs", plan)?, output)
        }
        Command::Recipes => (recipes(), None),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sdkshift", &mut script);
            (String::from_utf8_lossy(&script).into_owned(), None)
        }
    };
    console.open(output.as_deref())?.print_lines(&text)?;
    Ok(Status::Done)
}

fn migrate(run: &RunArguments, action: Action, console: Console) -> Result<Status> {
    let writes = matches!(action, Action::Apply | Action::ApplyInteractively);
    let roots = resolve(&run.paths)?;
    let setting = setting(run, &roots, writes)?;
    let exclusions = Exclusions::new(&run.exclude, &setting.working_directory, &roots)?;
    let source = &run.source;
    let inputs = run.paths.iter().chain(&source.from).chain(&source.to).chain(&source.plans);
    overwrite::refuse_source(run.output.as_deref(), inputs.chain(&run.states))?;
    let stacks = Stacks::read(&run.states)?;
    let resumed = if writes { write::resume(&roots, &setting.apply_command)? } else { None };
    if let Some(journal) = write::interrupted(&roots) {
        let remedy =
            "Run the same `sdkshift apply` again, which finishes it, or restore its files.";
        return Err(Error::at(&journal, "an `apply` here has not finished", remedy));
    }

    let mut work =
        console.during("Reading the SDKs", || Work::new(&run.source, &run.paths, exclusions))?;
    work.explain(run.verbose);
    work.consult(stacks);
    let mut report = console.during("Looking for affected code", || work.report())?;
    if action == Action::ApplyInteractively {
        let (look, mut out) = console.standard_error();
        let input = &mut io::stdin().lock();
        let setting = Setting { written: false, ..setting.clone() };
        let mut dialogue = Dialogue { input, out: &mut out, look, setting };
        report = dialogue.review(report, |suggestions| {
            work.accept(suggestions);
            work.report()
        })?;
    }
    if writes {
        write::withdraw_unwritable(&mut report)?;
    }
    report.notes.extend(resumed);
    console.during("Looking at the stacks", || work.forecast(&mut report))?;

    let outcome = Outcome::new(&report, &setting)?;
    overwrite::refuse_source(
        run.output.as_deref(),
        outcome.rewrites.iter().map(|it| &it.before.path),
    )?;
    // Opened first, so that a bad --output stops the run before any source is written.
    let sink = console.open(run.output.as_deref())?;
    if writes {
        console.during("Writing", || {
            write::write(&outcome.rewrites, &roots, &setting.apply_command)
        })?;
    }
    if run.verbose {
        console.tell(|_, out| account::print(&report, &setting.working_directory, out));
    }
    let default = if action == Action::Diff { Format::Patch } else { Format::Text };
    let format = run.format.unwrap_or(default);
    let printed = sink.print(|look, out| format.print(&outcome, look, out));
    console.tell(|look, out| format.print_aside(&outcome, look, out));
    printed?;

    let is_pending = action == Action::Check && !outcome.rewrites.is_empty();
    let is_left = !run.exit_zero && (is_pending || outcome.needs_a_person());
    // The process is about to end, and freeing thousands of files takes time.
    mem::forget(outcome);
    mem::forget((report, work));
    Ok(if is_left { Status::WorkLeft } else { Status::Done })
}

fn setting(run: &RunArguments, roots: &[PathBuf], written: bool) -> Result<Setting> {
    let working_directory = resolve(&[".".into()])?.remove(0);
    let mut above = working_directory.ancestors().chain(roots[0].ancestors());
    let holds_all = |folder: &Path| roots.iter().all(|root| root.starts_with(folder));
    let repository = above.find(|folder| holds_all(folder) && folder.join(".git").exists());
    let root = repository.unwrap_or(&working_directory).to_owned();
    Ok(Setting { working_directory, root, written, apply_command: run.apply_command() })
}

fn recipes() -> String {
    let mut lines =
        Vec::from_iter(recipe::list().map(|recipe| (recipe.usage.to_owned(), recipe.summary)));
    for BuiltInPlan { provider, from, to, .. } in BUILT_IN_PLANS {
        lines.push((
            format!("{provider} {from} to {to}"),
            "Applies by itself to a bump across these versions",
        ));
    }
    let width = lines.iter().map(|(usage, _)| usage.len()).max().unwrap_or(0);
    lines.iter().map(|(usage, summary)| format!("{usage:width$}  {summary}\n")).collect()
}
