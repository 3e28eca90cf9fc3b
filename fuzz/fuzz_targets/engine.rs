//! Migrates the programs in a txtar file, both ways. The fixes must not overlap, and nothing may
//! panic: libFuzzer aborts even on a panic that the pipeline would catch.

#![no_main]

use std::fs;
use std::path::Path;

use libfuzzer_sys::fuzz_target;
use sdkshift::pipeline::{self, Job};
use sdkshift::plan::{Migration, Plan};
use sdkshift::project::Scope;
use sdkshift::report::rewrite;

const PLANS: [&str; 2] = [
    include_str!("../../fixtures/plans/wrap.toml"),
    include_str!("../../fixtures/plans/unwrap.toml"),
];

fuzz_target!(|case: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files(case) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    for plan in PLANS {
        let plan = Plan::parse(plan, Path::new("plan.toml")).unwrap();
        let migrations = vec![(Migration::from_plan(&plan, false), Scope::default())];
        let job = Job { paths: vec![folder.path().into()], migrations, ..Job::default() };
        rewrite(&pipeline::run(&job).unwrap().fixes).expect("fixes never overlap");
    }
});

/// The sections with a plain name, which cannot lead out of the folder.
fn files(case: &[u8]) -> Vec<(&str, Vec<u8>)> {
    let is_plain = |name: &str| {
        name.len() < 100
            && name.ends_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let mut files: Vec<(&str, Vec<u8>)> = Vec::new();
    for line in case.split_inclusive(|&byte| byte == b'\n') {
        let name = line.strip_prefix(b"-- ").and_then(|rest| rest.strip_suffix(b" --\n"));
        match (name, files.last_mut()) {
            (Some(name), _) => files.push((str::from_utf8(name).unwrap_or_default(), Vec::new())),
            (None, Some((_, text))) => text.extend(line),
            (None, None) => {}
        }
    }
    files.retain(|(name, _)| is_plain(name));
    files
}
