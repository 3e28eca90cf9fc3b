//! What must hold of every migration, tried on generated programs. A file's name is its seed, and
//! `SEEDS=5000` tries more of them.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use crate::generated::Program;
use sdkshift::pipeline::{self, Job};
use sdkshift::plan::{Migration, Plan};
use sdkshift::project::Scope;
use sdkshift::report::rewrite;
use sdkshift::text::SourceFile;
use tempfile::TempDir;

const WRAP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/plans/wrap.toml");
const UNWRAP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/plans/unwrap.toml");

#[test]
fn the_result_parses_and_a_second_run_is_empty() {
    let project = Project::new();
    for plan in [WRAP, UNWRAP] {
        assert!(!project.run("diff", plan, 2).is_empty());
        project.run("apply", plan, 2);
        assert_same(&project.run("diff", plan, 2), b"", "the second patch");
        for (program, bytes) in project.files() {
            let file = Arc::new(SourceFile { path: program.name.clone().into(), bytes });
            let module = sdkshift::lang::LANGUAGES
                .iter()
                .find(|language| language.reads(&file.path))
                .unwrap()
                .lower(&file, None)
                .unwrap();
            assert!(module.broken.is_empty(), "{}: {}", program.name, file.bytes.escape_ascii());
        }
    }
}

#[test]
fn only_the_sites_change() {
    let project = Project::new();
    project.run("apply", WRAP, 2);
    for (program, after) in project.files() {
        if let Some(wrapped) = &program.wrapped {
            assert_same(&after, wrapped, &program.name);
        }
        let mut rest = &after[..];
        for bystander in &program.bystanders {
            let start = memchr::memmem::find(rest, bystander).expect(&program.name);
            // The next one may begin with this one's line end.
            rest = &rest[start + bystander.trim_ascii_end().len()..];
        }
    }
}

#[test]
fn wrapping_then_unwrapping_restores_literals() {
    let project = Project::new();
    project.run("apply", WRAP, 2);
    project.run("apply", UNWRAP, 2);
    for (program, after) in project.files().filter(|(program, _)| program.wrapped.is_some()) {
        assert_same(&after, &program.source, &program.name);
    }
}

#[test]
fn the_patch_equals_the_write() {
    let (patched, written) = (Project::new(), Project::new());
    for plan in [WRAP, UNWRAP] {
        fs::write(patched.0.path().join("patch"), patched.run("diff", plan, 2)).unwrap();
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", "patch"]);
        assert!(git.current_dir(&patched.0).status().unwrap().success());
        written.run("apply", plan, 2);
        for ((program, by_git), (_, by_us)) in patched.files().zip(written.files()) {
            assert_same(&by_git, &by_us, &program.name);
        }
    }
}

#[test]
fn the_prefilter_changes_no_result() {
    let project = Project::new();
    for plan in [WRAP, UNWRAP] {
        assert_eq!(project.results(plan, false), project.results(plan, true));
        project.run("apply", plan, 2);
    }
}

#[test]
fn the_thread_count_changes_no_output() {
    let project = Project::new();
    for command in ["diff", "check --format json"] {
        assert_same(&project.run(command, WRAP, 7), &project.run(command, WRAP, 1), command);
    }
}

#[track_caller]
fn assert_same(got: &[u8], wanted: &[u8], what: &str) {
    assert_eq!(got.escape_ascii().to_string(), wanted.escape_ascii().to_string(), "{what}");
}

struct Project(TempDir, Vec<Program>);

impl Project {
    fn new() -> Self {
        let seeds = std::env::var("SEEDS").map_or(100, |count| count.parse().unwrap());
        let project =
            Self(TempDir::new().unwrap(), (0..seeds).map(crate::generated::program).collect());
        for program in &project.1 {
            fs::write(project.0.path().join(&program.name), &program.source).unwrap();
        }
        project
    }

    /// Each program, and what its file holds now.
    fn files(&self) -> impl Iterator<Item = (&Program, Vec<u8>)> {
        self.1.iter().map(|program| (program, fs::read(self.0.path().join(&program.name)).unwrap()))
    }

    fn run(&self, arguments: &str, plan: &str, threads: usize) -> Vec<u8> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sdkshift"));
        command.args(arguments.split(' ')).args(["--exit-zero", "--plan", plan]);
        command.env("RAYON_NUM_THREADS", threads.to_string()).current_dir(&self.0);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// The rewritten files and the manual sites.
    fn results(&self, plan: &str, parse_everything: bool) -> Vec<String> {
        let plan = Plan::parse(&fs::read_to_string(plan).unwrap(), Path::new(plan)).unwrap();
        let migrations = vec![(Migration::from_plan(&plan, false), Scope::default())];
        let paths = vec![self.0.path().into()];
        let job = Job { paths, migrations, parse_everything, ..Job::default() };
        let report = pipeline::run(&job).unwrap();
        assert_eq!(report.skipped, []);
        let rewrites = rewrite(&report.fixes).unwrap();
        let files = rewrites.iter().map(|file| file.after.bytes.escape_ascii().to_string());
        let manual =
            report.manual.iter().map(|site| format!("{:?} {}", site.place(), site.message));
        let mut results: Vec<String> = files.chain(manual).collect();
        results.sort();
        results
    }
}
