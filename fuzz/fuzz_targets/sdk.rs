//! Splices the input into one file of a miniature SDK, reads all of that SDK, and compares it with
//! the original.

#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sdkshift::api::{Api, Side};
use sdkshift::plan::Migration;
use sdkshift_fuzz::*;

const SDKS: [&str; 8] = [
    "acme/schema.json",
    "acme/npm",
    "acme/sources",
    "acme/python",
    "acme-untyped",
    "acme-hand-written",
    "acme-components",
    "acme-go/new.json",
];
const TYPES: [&str; 4] = ["compute.ServerDisk", "lambda.GetImageLayer", "batch.v1.Step", "JobArgs"];

struct Copy {
    name: &'static str,
    sdk: PathBuf,
    file: PathBuf,
    original: Vec<u8>,
}

static COPIES: LazyLock<Vec<Copy>> = LazyLock::new(|| {
    let (scratch, mut copies) = (tempfile::tempdir().unwrap().keep(), Vec::new());
    for name in SDKS {
        for source in files_in(&format!("fixtures/sdks/{name}")) {
            let file = scratch.join(source.strip_prefix(in_repository("fixtures/sdks")).unwrap());
            let original = fs::read(source).unwrap();
            write(&file, &original);
            copies.push(Copy { name, sdk: scratch.join(name), file, original });
        }
    }
    copies
});

fuzz_target!(|input: (u16, Vec<Splice>)| {
    let Copy { name, sdk, file, original } = pick(&COPIES, input.0);
    write(file, &spliced(original, &input.1));
    if let Ok(api) = sdkshift::sdk::open(sdk) {
        read_everything(&*api);
        let _ = Migration::derive(fixture_sdk(name), api, true).and_then(|it| it.to_toml());
    }
    write(file, original);
});

fn read_everything(api: &dyn Api) {
    for module in api.modules() {
        for name in api.names(&module) {
            let path = if module.is_empty() { name } else { format!("{module}.{name}") };
            let _ = (api.item(&path), api.tokens(&path));
        }
    }
    for path in TYPES {
        let _ = (api.object(path, Side::Input), api.object(path, Side::Output));
    }
}
