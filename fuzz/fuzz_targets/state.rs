//! Splices the input into a stack's export, and forecasts an upgrade of it. Secrets are put in
//! after the splices, wherever the word for one now stands, and no output or error may show them.

#![no_main]

use std::fs;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::fuzz_target;
use sdkshift::pipeline::Job;
use sdkshift::plan::{Migration, Plan};
use sdkshift::project::Scope;
use sdkshift::state::Stacks;
use sdkshift_fuzz::*;

const SECRET: &str = r#"{"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "\"hunter2\""}"#;
const PROGRAM: &str = r#"import * as mini from "@pulumi/mini";
new mini.Database("x", { size: 1 }, { ignoreChanges: ["size"] });
new mini.Address("x", { probe: { port: 1 } });
new mini.Disk("x", {});
"#;
const VALUES: &str = r#"{"__defaults": ["sku", "engine"],
"sku": "Classic",
"engine": SECRET,
"backups": 2,
"title": "t", "size": 1.5,
"logging": null,
"probe": {"__defaults": ["protocol"], "protocol": "tcp", "port": 80},
"match": [{"path": SECRET}],
"zone": "a", "policies": ["a"], "ports": [1], "tier": "Paid", "disabled": true,
"sizeMb": 1000, "timeout": "1h5m", "settings": "{}", "domains": "a,b", "labels": {"a": "b"},
"window": {"start": "1", "end": "2"},
"headers": [{"header": "a", "value": "b"}], "admins": [{"emails": ["a"]}],
"id": "i"}"#;

static JOB: LazyLock<Mutex<Job>> = LazyLock::new(|| {
    let root = tempfile::tempdir().unwrap().keep().canonicalize().unwrap();
    write(&root.join("shop/Pulumi.yaml"), b"name: shop\nruntime: nodejs\n");
    write(&root.join("shop/index.ts"), PROGRAM.as_bytes());
    let (old, new) = (fixture_sdk("mini/1.json"), fixture_sdk("mini/2.json"));
    let mut migration = Migration::derive(old, new, false).unwrap();
    let plan = fs::read_to_string(in_repository("fixtures/sdks/mini/plan.toml")).unwrap();
    migration.overlay(&Plan::parse(&plan, Path::new("plan.toml")).unwrap());
    let migrations = vec![(migration, Scope::default())];
    Mutex::new(Job { paths: vec![root.join("shop")], migrations, ..Job::default() })
});

fuzz_target!(|input: (u16, Vec<Splice>)| {
    let classes = ["Database", "Address", "Server", "Filter", "Route", "Disk", "Tape"];
    let text = spliced(export(pick::<&str>(&classes, input.0)).as_bytes(), &input.1);
    let text = String::from_utf8_lossy(&text);
    if text.contains("hunter2") {
        return;
    }
    let mut job = JOB.lock().unwrap();
    let file = job.paths[0].with_file_name("state.json");
    write(&file, text.replace("SECRET", SECRET).as_bytes());
    let shown = match Stacks::read(&[file]) {
        Ok(stacks) => {
            job.stacks = stacks;
            printed_report(&job)
        }
        Err(error) => error.to_string(),
    };
    assert!(!shown.contains("hunter2"), "{text}\n{shown}");
});

fn export(class: &str) -> String {
    let token = format!("mini:index/{}:{class}", class.to_lowercase());
    let provider = "urn:pulumi:prod::shop::pulumi:providers:mini::default";
    format!(
        r#"{{"version": 3, "deployment": {{"resources": [
{{"urn": "{provider}", "id": "p", "type": "pulumi:providers:mini", "inputs": {{"version": "1.0.0"}}}},
{{"urn": "urn:pulumi:prod::shop::{token}::x", "type": "{token}", "provider": "{provider}::p",
"ignoreChanges": ["size", "a[0][\"b\"].*"], "protect": true,
"inputs": {VALUES},
"outputs": {VALUES}
}}]}}}}"#
    )
}
