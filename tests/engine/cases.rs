//! Runs every case in tests/cases/: a few files, a plan, and the exact result.
//!
//! Each is also checked for an empty second run, and for the same result with CRLF line endings
//! and without the prefilter. `UPDATE_CASES=1` rewrites the expectations; `CASE=text` runs only
//! the cases with that text in their path. docs/testing.md has the format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use sdkshift::pipeline::{self, Job};
use sdkshift::plan::{Migration, Plan};
use sdkshift::project::Scope;
use sdkshift::recipe::{self, Pass};
use sdkshift::report::rewrite;
use sdkshift::text::LineIndex;

type Files = BTreeMap<String, String>;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const REPORT: &str = "report";

#[test]
fn every_case_gives_its_exact_result() {
    for_each_case("tests/cases", |path| {
        let case = Case::read(path);
        let got = case.check_invariants()?;
        if std::env::var_os("UPDATE_CASES").is_some() {
            fs::write(path, case.with_expectations(&got)).unwrap();
        } else if got != case.wanted {
            return Err(format!(
                "expected\n{}\nbut got\n{}",
                sections("", &case.wanted),
                sections("", &got)
            ));
        }
        Ok(())
    });
}

/// The behaviour judge says whether these results are right; this needs no SDK or runtime.
#[test]
fn the_shortcuts_change_no_result_on_the_behaviour_cases() {
    for_each_case("tests/acceptance/cases", |path| {
        let is_unwrap = path.to_string_lossy().contains("-unwrap-");
        let mut case = Case::read(path);
        case.header = format!("plan: {}", if is_unwrap { "unwrap" } else { "wrap" });
        case.files.retain(|name, _| !name.starts_with("reference/"));
        case.check_invariants().map(drop)
    });
}

fn for_each_case(folder: &str, check: impl Fn(&Path) -> Result<(), String> + Sync) {
    let filter = std::env::var("CASE").unwrap_or_default();
    let entries =
        ignore::Walk::new(Path::new(ROOT).join(folder)).map(|entry| entry.unwrap().into_path());
    let mut paths: Vec<PathBuf> =
        entries.filter(|path| path.extension().is_some_and(|found| found == "txtar")).collect();
    assert!(!paths.is_empty());
    paths.retain(|path| path.to_string_lossy().contains(&filter));
    let failed = |path: &PathBuf| Some(format!("{}: {}", path.display(), check(path).err()?));
    // Plain threads, because a pool's worker that waits for a run would start others on its stack.
    let share = paths.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(1);
    let failures: Vec<String> = thread::scope(|scope| {
        let workers = paths
            .chunks(share)
            .map(|paths| scope.spawn(|| paths.iter().filter_map(failed).collect::<Vec<_>>()));
        workers.collect::<Vec<_>>().into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

struct Case {
    header: String,
    order: Vec<String>,
    files: Files,
    /// The files that change, and the report of what is left.
    wanted: Files,
}

impl Case {
    fn read(path: &Path) -> Self {
        let mut case = Self {
            header: String::new(),
            order: Vec::new(),
            files: Files::new(),
            wanted: Files::new(),
        };
        let mut section = &mut case.header;
        for line in fs::read_to_string(path).unwrap().split_inclusive('\n') {
            match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
                Some(name) => match name.strip_prefix("want/") {
                    Some(name) => section = case.wanted.entry(name.into()).or_default(),
                    None => {
                        case.order.push(name.into());
                        section = case.files.entry(name.into()).or_default();
                    }
                },
                None => section.push_str(line),
            }
        }
        case
    }

    fn with_expectations(&self, got: &Files) -> String {
        let given: String =
            self.order.iter().map(|name| format!("-- {name} --\n{}", self.files[name])).collect();
        format!("{}{given}{}", self.header, sections("want/", got))
    }

    fn check_invariants(&self) -> Result<Files, String> {
        let got = self.run(&self.files, false);
        let agree = |what: &str, other: Files| match other == got {
            true => Ok(()),
            false => Err(format!(
                "{what} gives\n{}\ninstead of\n{}",
                sections("", &other),
                sections("", &got)
            )),
        };
        agree("parsing everything", self.run(&self.files, true))?;

        let convert = |files: &Files, from: &str, to: &str| -> Files {
            files.iter().map(|(name, text)| (name.clone(), text.replace(from, to))).collect()
        };
        let windows = self.run(&convert(&self.files, "\n", "\r\n"), false);
        if windows
            .iter()
            .any(|(name, text)| name != REPORT && text.replace("\r\n", "").contains('\n'))
        {
            return Err("an edit to a CRLF file has a bare LF".into());
        }
        agree("CRLF", convert(&windows, "\r\n", "\n"))?;

        let mut after = self.files.clone();
        after.extend(got.clone().into_iter().filter(|(name, _)| name != REPORT));
        let again = self.run(&after, false);
        let lines = |files: &Files| files.get(REPORT).map_or(0, |report| report.lines().count());
        if again.keys().any(|name| name != REPORT) || lines(&again) > lines(&got) {
            return Err(format!(
                "after\n{}\na second run gives\n{}",
                sections("", &got),
                sections("", &again)
            ));
        }
        Ok(got)
    }

    fn run(&self, files: &Files, parse_everything: bool) -> Files {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for (name, text) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        let job = Job { paths: vec![root.clone()], parse_everything, ..self.job() };
        let report = pipeline::run(&job).unwrap();
        let name =
            |path: &Path| path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        let rewrites = rewrite(&report.fixes).unwrap().into_iter();
        let mut got: Files = rewrites
            .map(|done| (name(&done.before.path), String::from_utf8(done.after.bytes).unwrap()))
            .collect();
        let mut manual: Vec<_> = report.manual.iter().collect();
        manual.sort_by_key(|site| (site.place(), &site.change));
        let manual = manual.iter().map(|site| {
            let line = LineIndex::new(&site.file.bytes).line(site.span.start);
            format!("{}:{line}: {}. {}\n", name(&site.file.path), site.change, site.message)
        });
        let skipped = report
            .skipped
            .iter()
            .map(|file| format!("{}: skipped. {}\n", name(&file.path), file.reason));
        let left: String = manual.chain(skipped).collect();
        got.extend((!left.is_empty()).then(|| (REPORT.to_owned(), left)));
        got
    }

    /// From the lines `plan: NAME`, `recipe: NAME` and `deprecations: yes`, any plan.toml, and any
    /// pair of schemas called old.json and new.json.
    fn job(&self) -> Job {
        let mut job = Job::default();
        let mut plans = Vec::from_iter(self.files.get("plan.toml").cloned());
        for (key, value) in self.header.lines().filter_map(|line| line.split_once(": ")) {
            if key == "plan" {
                plans.push(
                    fs::read_to_string(format!("{ROOT}/fixtures/plans/{value}.toml")).unwrap(),
                );
            } else if key == "recipe" {
                let recipe = recipe::load(value).unwrap().expect("a built-in recipe");
                job.passes.extend(recipe.pass);
                plans.extend(recipe.plan.map(str::to_owned));
            } else if key == "sdks" {
                let path = |name| Path::new(ROOT).join("fixtures/sdks").join(value).join(name);
                let open = |name| sdkshift::sdk::open(&path(name)).unwrap();
                let mut migration =
                    Migration::derive(open("old.json"), open("new.json"), false).unwrap();
                let plan = fs::read_to_string(path("plan.toml")).unwrap();
                migration.overlay(&Plan::parse(&plan, Path::new("plan.toml")).unwrap());
                job.migrations.push((migration, Scope::default()));
            }
        }
        let schema = |name| {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, self.files.get(name)?).unwrap();
            Some(sdkshift::sdk::open(file.path()).unwrap())
        };
        let schemas = schema("old.json").zip(schema("new.json"));
        let mut derived = schemas.map(|(old, new)| Migration::derive(old, new, false).unwrap());
        for plan in plans.iter().map(|text| Plan::parse(text, Path::new("plan.toml")).unwrap()) {
            job.passes.extend((!plan.rules.is_empty()).then(|| Pass::Rules(plan.rules.clone())));
            if let Some(derived) = &mut derived {
                derived.overlay(&plan);
                continue;
            }
            let migration =
                || Migration::from_plan(&plan, self.header.contains("deprecations: yes"));
            job.migrations.extend(plan.provider().map(|_| (migration(), Scope::default())));
        }
        job.migrations.extend(derived.map(|migration| (migration, Scope::default())));
        job
    }
}

fn sections(prefix: &str, files: &Files) -> String {
    files.iter().map(|(name, text)| format!("-- {prefix}{name} --\n{text}")).collect()
}
