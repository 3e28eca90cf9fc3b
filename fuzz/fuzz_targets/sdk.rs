//! Splices the input into one file of a miniature SDK, then reads all of that SDK.
//!
//! Starting from valid files reaches every scanner without a corpus.

#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sdkshift::api::{Api, Side};
use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/sdks");
const SDKS: [&str; 5] =
    ["acme/schema.json", "acme/npm", "acme/python", "acme-untyped", "acme-hand-written"];
const TYPES: [&str; 4] = ["compute.ServerDisk", "lambda.GetImageLayer", "batch.v1.Step", "JobArgs"];

struct Copy {
    sdk: PathBuf,
    file: PathBuf,
    original: Vec<u8>,
}

static COPIES: LazyLock<Vec<Copy>> = LazyLock::new(|| {
    let scratch = TempDir::new().unwrap().keep();
    let mut copies = Vec::new();
    for sdk in SDKS {
        let entries = ignore::Walk::new(Path::new(FIXTURES).join(sdk)).flatten();
        for source in entries.map(ignore::DirEntry::into_path).filter(|path| path.is_file()) {
            let file = scratch.join(source.strip_prefix(FIXTURES).unwrap());
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::copy(&source, &file).unwrap();
            copies.push(Copy { sdk: scratch.join(sdk), file, original: fs::read(source).unwrap() });
        }
    }
    copies.sort_by(|a, b| a.file.cmp(&b.file));
    copies
});

fuzz_target!(|splice: (u8, u16, u8, &[u8])| {
    let (choice, start, removed, inserted) = splice;
    let Copy { sdk, file, original } = &COPIES[usize::from(choice) % COPIES.len()];
    let (before, rest) = original.split_at(usize::from(start) % (original.len() + 1));
    let after = if removed == u8::MAX { None } else { rest.get(usize::from(removed)..) };
    fs::write(file, [before, inserted, after.unwrap_or_default()].concat()).unwrap();
    if let Ok(api) = sdkshift::sdk::open(sdk) {
        read_everything(&*api);
    }
    fs::write(file, original).unwrap();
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
