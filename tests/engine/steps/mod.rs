//! Crosses every step with every way of passing a value, in each language that runs without a
//! compiler. The migrated program must give the resource what the step makes of the same data, or
//! the site must be reported. `SEED=7` draws other values.

mod programs;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use programs::{Dialect, JAVASCRIPT, PYTHON, TYPESCRIPT};
use sdkshift::pipeline::{self, Job};
use sdkshift::plan::{Migration, Plan, Spelling, SymbolKind};
use sdkshift::project::Scope;
use sdkshift::report::{Report, rewrite};
use serde_json::{Value as Json, json};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/steps");

/// The share of the programs with a right result that must get it without a person.
const LEAST_FIXED_PERCENT: usize = 85;

#[test]
fn typescript_does_to_code_what_each_step_does_to_data() {
    check(&TYPESCRIPT);
}

#[test]
fn javascript_does_to_code_what_each_step_does_to_data() {
    check(&JAVASCRIPT);
}

#[test]
fn python_does_to_code_what_each_step_does_to_data() {
    check(&PYTHON);
}

/// Old values of each property of plan.toml.
fn samples() -> Vec<(&'static str, &'static str, Json)> {
    let (words, flags, numbers) =
        (json!(["a", "b", "c d", ""]), json!([true, false]), json!([0, 7, 3600]));
    let (lists, maps) =
        (json!([[], ["a"], ["a", "b"]]), json!([{}, {"k": "v"}, {"k": "v", "l": "w"}]));
    let header = |name: &str| json!({"header": name, "value": "v"});
    let mut all = vec![
        ("amount", json!(["30", "007", "30s"])),
        ("texts", json!([[], [1, 20]])),
        ("range", json!([{"start": 1, "end": 9}])),
        ("duration", json!(["30s", "1m30s", "500ms"])),
        ("joined", json!(["a", "a,b"])),
        ("headers", json!([[header("a")], [header("a"), header("b")], [header("a"), header("a")]])),
        (
            "includes",
            json!([[{"emails": ["a", "b"], "everyone": true}], [{"everyone": false}, {"emails": ["a"]}]]),
        ),
        ("owner", json!([{"mail": "a"}])),
    ];
    let mut add = |keys: &'static str, values: &Json| {
        all.extend(keys.split(' ').map(|key| (key, values.clone())))
    };
    add(
        "wrapped restricted tier omitted omittedThenWrapped cron oldName actor dropped reported",
        &words,
    );
    add("flagText vpc shared disabled", &flags);
    add("text minutes timeout", &numbers);
    add("unwrapped crons extras", &lists);
    add("document names", &maps);
    let things = all.into_iter().map(|(key, values)| ("Thing", key, values));
    things.chain([("Pinned", "sku", words)]).collect()
}

fn migration() -> Migration {
    let path = Path::new(HERE).join("plan.toml");
    Migration::from_plan(&Plan::parse(&fs::read_to_string(&path).unwrap(), &path).unwrap(), false)
}

fn migrate(root: &Path) -> Report {
    let migrations = vec![(migration(), Scope::default())];
    pipeline::run(&Job { paths: vec![root.into()], migrations, ..Job::default() }).unwrap()
}

fn check(dialect: &Dialect) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let mut wanted = write_programs(dialect, &root);
    let report = migrate(&root);
    for done in rewrite(&report.fixes).unwrap() {
        fs::write(&done.before.path, done.after.bytes).unwrap();
    }
    assert!(migrate(&root).fixes.is_empty(), "a second run edits again");

    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let reported: BTreeSet<String> =
        report.manual.iter().map(|site| name(&site.file.path)).collect();
    let source = |name: &str| {
        fs::read_to_string(root.join(format!("{name}.{}", dialect.extension))).unwrap()
    };
    let fixable = wanted.values().filter(|data| data.is_ok()).count();
    let left: Vec<_> = wanted
        .extract_if(.., |name, _| reported.contains(name))
        .filter(|(_, data)| data.is_ok())
        .collect();

    let (got, mut faults) = (run(dialect, &root, wanted.keys()), Vec::new());
    for (name, data) in &wanted {
        if data.as_ref().ok() != got.get(name) {
            faults.push(format!(
                "{}gives {:?}, not {data:?}",
                source(name),
                got.get(name).map(Json::to_string)
            ));
        }
    }
    let literals =
        left.iter().filter(|(name, _)| name.ends_with("-literal") || name.ends_with("-unset"));
    faults.extend(literals.map(|(name, _)| format!("{}is reported", source(name))));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    let left: Vec<_> = left.into_iter().map(|(name, _)| name).collect();
    assert!(
        wanted.len() * 100 >= fixable * LEAST_FIXED_PERCENT,
        "of {fixable}, {} are reported: {left:?}",
        left.len()
    );
}

/// By each program's name, the inputs that it must give, or why a person is needed.
fn write_programs(dialect: &Dialect, root: &Path) -> BTreeMap<String, Result<Json, String>> {
    let seed = std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap());
    let (migration, mut random, mut wanted) =
        (migration(), fastrand::Rng::with_seed(seed), BTreeMap::new());
    for (resource, key, values) in samples() {
        let symbol = migration.symbol(Spelling::Schema, &["store", resource]).unwrap();
        let SymbolKind::Resource { inputs, .. } = symbol.kind else { panic!("it is a resource") };
        for form in dialect.forms {
            let (name, value) = (
                format!("{key}-{}", form.name),
                random.choice(values.as_array().unwrap()).unwrap(),
            );
            let path = root.join(format!("{name}.{}", dialect.extension));
            fs::write(path, dialect.program(form, &name, resource, key, value)).unwrap();
            let old = if form.is_given { json!({key: value}) } else { json!({}) };
            wanted.insert(name, migration.apply(inputs, &old));
        }
    }
    wanted
}

/// What the programs give their resources under mocks, or what they throw.
fn run<'n>(
    dialect: &Dialect,
    root: &Path,
    names: impl Iterator<Item = &'n String>,
) -> BTreeMap<String, Json> {
    let (mocks, is_python) = (Path::new(HERE).join("mocks"), dialect.extension == "py");
    let mut command = Command::new(if is_python { "python3" } else { "node" });
    if is_python {
        command.arg("-B").arg(mocks.join("run.py"));
    } else {
        for package in ["pulumi", "acme"] {
            let folder = root.join("node_modules/@pulumi").join(package);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("package.json"), r#"{"exports": "./index.mjs"}"#).unwrap();
            fs::copy(mocks.join(format!("{package}.mjs")), folder.join("index.mjs")).unwrap();
        }
        command.arg(mocks.join("run.mjs"));
    }
    let paths = names.map(|name| root.join(format!("{name}.{}", dialect.extension)));
    let output = command.args(paths).output().expect("Node.js and Python are installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
