//! Splices the input into a lockfile or manifest of each format, and reads the result.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sdkshift::base::manifest::ManifestFormat;
use sdkshift::base::requirement::Requirement;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/locks");

const WRITTEN: [(ManifestFormat, &str); 17] = [
    (ManifestFormat::Pyproject, "project.dependencies = ['a[b]==1']\ntool.poetry.dependencies.c = '^2'"),
    (ManifestFormat::PackageJson, r#"{"dependencies": {"a": "catalog:", "b": "1.x || >=2 <3"}}"#),
    (ManifestFormat::NodeCatalog, "catalog: {a: ^1.0.0}\ncatalogs:\n  b: {a: 1 - 2}\noverrides: {a@1: 2}"),
    (ManifestFormat::DenoLock, r#"{"specifiers": {"npm:a@1": "1.0.0_b"}, "npm": {"a@1.0.0_b": {}}}"#),
    (ManifestFormat::TomlLock, "[[package]]\nname = 'a'\nversion = '1'\ndependencies = ['pulumi<4']"),
    (ManifestFormat::Pylock, "[[packages]]\nname = 'a'\nversion = '1'\nsdist.hashes.sha256 = '0'"),
    (ManifestFormat::SetupCfg, "[options]\ninstall_requires =\n  a~=1.0\n  b==2 # why"),
    (ManifestFormat::SetupPy, "V = '1'\nsetup(install_requires=[f'a=={V}', \"b!=\" + V, 'c==1'])"),
    (ManifestFormat::GoMod, "require (\n\th/o/pulumi-a/sdk/v2 v2.0.0 // indirect\n)\nreplace a v1 => ./b"),
    (ManifestFormat::GoWork, "use (\n\t./a\n)\nreplace h/o/pulumi-a/sdk => h/o/pulumi-a/sdk v1.0.0"),
    (ManifestFormat::NugetLock, r#"{"dependencies": {"net": {"Pulumi.A": {"resolved": "1.0.0"}}}}"#),
    (ManifestFormat::MsBuild, r#"<P><PackageReference Include="Pulumi.A" Version="[1.*,$(V))"/></P>"#),
    (ManifestFormat::GradleLock, "com.pulumi:a:1.0.0=compileClasspath"),
    (
        ManifestFormat::Pom,
        "<dependency><groupId>com.pulumi</groupId><artifactId>a</artifactId>\
         <version>(,1.0],[2,)</version></dependency>",
    ),
    (
        ManifestFormat::GradleScript,
        "val v = '1' /* a */\napi(\"com.pulumi:a:${p(\"v\")}\", 'com.pulumi:b:1.+')",
    ),
    (ManifestFormat::GradleCatalog, "versions.a = '1'\nlibraries.a = 'com.pulumi:a:1.0'"),
    (ManifestFormat::PulumiYaml, "packages: {a: a@1.0.0}\nr:\n  type: b:C\n  options: {version: 1}"),
];

static SAMPLES: LazyLock<Vec<(ManifestFormat, Vec<u8>)>> = LazyLock::new(|| {
    let files = ignore::Walk::new(FIXTURES).flatten().map(ignore::DirEntry::into_path);
    let locks = files.filter_map(|file| Some((ManifestFormat::of(&file)?, fs::read(file).ok()?)));
    let written = WRITTEN.map(|(format, text)| (format, text.as_bytes().to_vec()));
    let mut samples: Vec<_> = locks.chain(written).collect();
    samples.sort();
    samples
});

fuzz_target!(|splice: (u8, u16, u8, &[u8])| {
    let (choice, start, removed, inserted) = splice;
    let (format, original) = &SAMPLES[usize::from(choice) % SAMPLES.len()];
    let (before, rest) = original.split_at(usize::from(start) % (original.len() + 1));
    let after = rest.get(usize::from(removed)..).unwrap_or_default();
    let Ok(manifest) = format.read(&[before, inserted, after].concat()) else { return };
    for range in &manifest.ranges {
        if let Some(wanted) = Requirement::parse(&range.text, format.runtime()) {
            let _ = (wanted.floor(), wanted.ceiling());
        }
    }
    // Both become parts of a URL, and folders in the cache.
    let exact = manifest.ranges.iter().filter_map(|range| format.exact(range));
    for pin in manifest.pins.iter().map(|(_, pin)| pin.clone()).chain(exact) {
        for part in pin.release.name().split('/').chain([pin.release.version()]) {
            assert!(!part.is_empty() && !part.starts_with(['-', '.']) && !part.contains(':'));
        }
    }
});
