//! Splices the input into a plan. One that is accepted must print as a plan that is accepted too,
//! alone and when it is laid over two SDKs.

#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sdkshift::plan::{Migration, Plan};
use sdkshift_fuzz::*;

/// Larger plans are slow to read, and have nothing that these lack.
const MOST_BYTES: usize = 12_000;

static PLANS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let files =
        ["fixtures/plans", "fixtures/sdks", "recipes", "plans"].into_iter().flat_map(files_in);
    let plans = files.filter(|file| file.extension().is_some_and(|it| it == "toml"));
    plans.map(|file| fs::read(file).unwrap()).filter(|text| text.len() < MOST_BYTES).collect()
});

fuzz_target!(|input: (u16, Vec<Splice>)| {
    let Ok(text) = String::from_utf8(spliced(pick::<Vec<u8>>(&PLANS, input.0), &input.1)) else {
        return;
    };
    let Ok(plan) = Plan::parse(&text, Path::new("plan.toml")) else { return };
    let Some(provider) = plan.provider() else { return };
    print_and_read(&Migration::from_plan(&plan, true));
    let [old, new] = match provider {
        "mini" => ["mini/1.json", "mini/2.json"],
        "acme" => ["acme-go/old.json", "acme-go/new.json"],
        _ => return,
    };
    let mut migration = Migration::derive(fixture_sdk(old), fixture_sdk(new), true).unwrap();
    let _ = migration.audit(std::slice::from_ref(&plan));
    migration.overlay(&plan);
    print_and_read(&migration);
});

fn print_and_read(migration: &Migration) {
    migration.affected_words();
    let Ok(printed) = migration.to_toml() else { return };
    if let Err(error) = Plan::parse(&printed, Path::new("plan.toml")) {
        panic!("{error}\n{printed}");
    }
}
