//! Splices the input into a lockfile or manifest that a real tool wrote, and reads the result.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sdkshift::base::manifest::Format;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/locks");

static SAMPLES: LazyLock<Vec<(Format, Vec<u8>)>> = LazyLock::new(|| {
    let files = ignore::Walk::new(FIXTURES).flatten().map(ignore::DirEntry::into_path);
    let locks = files.filter_map(|file| Some((Format::of(&file)?, fs::read(file).ok()?)));
    let pyproject = b"project.dependencies = ['a[b]==1']\ntool.poetry.dependencies.c = '2'";
    let mut samples: Vec<_> = locks.chain([(Format::Pyproject, pyproject.to_vec())]).collect();
    samples.sort();
    samples
});

fuzz_target!(|splice: (u8, u16, u8, &[u8])| {
    let (choice, start, removed, inserted) = splice;
    let (format, original) = &SAMPLES[usize::from(choice) % SAMPLES.len()];
    let (before, rest) = original.split_at(usize::from(start) % (original.len() + 1));
    let after = rest.get(usize::from(removed)..).unwrap_or_default();
    let Ok(manifest) = format.read(&[before, inserted, after].concat()) else { return };
    // Both become arguments of npm or pip, and folders in the cache.
    for (_, pin) in manifest.pins {
        for part in pin.release.name().split('/').chain([pin.release.version()]) {
            assert!(!part.is_empty() && !part.starts_with(['-', '.']) && !part.contains(':'));
        }
    }
});
