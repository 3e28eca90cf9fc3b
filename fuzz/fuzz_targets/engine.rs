//! Splices the input into a file of one of the cases, and migrates it. Nothing may panic:
//! libFuzzer aborts even on a panic that the pipeline would catch.
//!
//! `CASE=text` keeps to the cases with that text in their path.

#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sdkshift::pipeline::Job;
use sdkshift::plan::{Migration, Plan};
use sdkshift::project::Scope;
use sdkshift::recipe::{self, Pass};
use sdkshift_fuzz::*;

struct Case {
    header: String,
    files: Vec<(String, String)>,
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let filter = std::env::var("CASE").unwrap_or_default();
    let is_chosen = |path: &str| path.ends_with(".txtar") && path.contains(&filter);
    let paths = files_in("tests/cases").into_iter();
    paths.filter(|path| is_chosen(&path.to_string_lossy())).map(|path| read(&path)).collect()
});

fuzz_target!(|input: (u16, u16, Vec<Splice>)| {
    let case = pick(&CASES, input.0);
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for (name, text) in &case.files {
        write(&root.join(name), text.as_bytes());
    }
    let (name, text) = pick(&case.files, input.1);
    write(&root.join(name), &spliced(text.as_bytes(), &input.2));
    // Lets a finding be run with the binary.
    if let Some(kept) = std::env::var_os("KEEP") {
        for (name, _) in &case.files {
            write(&Path::new(&kept).join(name), &fs::read(root.join(name)).unwrap());
        }
        eprintln!("{name} was changed, in this case: {}", case.header);
    }
    if let Some(job) = job(&case.header, &root) {
        printed_report(&job);
    }
});

fn read(path: &Path) -> Case {
    let mut case = Case { header: String::new(), files: Vec::new() };
    for line in fs::read_to_string(path).unwrap().split_inclusive('\n') {
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
            Some(name) => case.files.push((name.to_owned(), String::new())),
            None => case.files.last_mut().map_or(&mut case.header, |it| &mut it.1).push_str(line),
        }
    }
    case.files.retain(|(name, _)| !name.starts_with("want/"));
    case
}

/// `None` if the splice spoilt a plan or a schema.
fn job(header: &str, root: &Path) -> Option<Job> {
    let mut job = Job { paths: vec![root.into()], ..Job::default() };
    let (mut plans, mut sdks) = (Vec::new(), root.to_owned());
    for (key, value) in header.lines().filter_map(|line| line.split_once(": ")) {
        if key == "plan" {
            plans
                .extend(fs::read_to_string(in_repository(&format!("fixtures/plans/{value}.toml"))));
        } else if key == "sdks" {
            sdks = in_repository("fixtures/sdks").join(value);
        } else if key == "recipe" {
            let recipe = recipe::load(value).unwrap().unwrap();
            job.passes.extend(recipe.pass);
            plans.extend(recipe.plan.map(str::to_owned));
        }
    }
    plans.extend(fs::read_to_string(sdks.join("plan.toml")));
    let has_sdks = sdks.join("old.json").exists();
    if has_sdks {
        let open = |name| sdkshift::sdk::open(&sdks.join(name)).ok();
        let derived = Migration::derive(open("old.json")?, open("new.json")?, false).ok()?;
        job.migrations.push((derived, Scope::default()));
    }
    for text in plans {
        let plan = Plan::parse(&text, Path::new("plan.toml")).ok()?;
        if !plan.rules.is_empty() {
            job.passes.push(Pass::Rules(plan.rules.clone()));
        }
        if has_sdks {
            job.migrations[0].0.overlay(&plan);
        } else if plan.provider().is_some() {
            let deprecations = header.contains("deprecations: yes");
            job.migrations.push((Migration::from_plan(&plan, deprecations), Scope::default()));
            job.unchecked_plans.push(plan);
        }
    }
    Some(job)
}
