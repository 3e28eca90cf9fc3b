//! Reads the input as a plan. One that is accepted must print as a plan that is accepted too.

#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use sdkshift::plan::{Migration, Plan};

fuzz_target!(|text: &str| {
    let origin = Path::new("plan.toml");
    let Ok(plan) = Plan::parse(text, origin) else { return };
    if plan.provider().is_none() {
        return;
    }
    let migration = Migration::from_plan(&plan, true);
    migration.affected_words();
    let Ok(printed) = migration.to_toml() else { return };
    if let Err(error) = Plan::parse(&printed, origin) {
        panic!("{error}\n{printed}");
    }
});
