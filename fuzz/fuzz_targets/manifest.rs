//! Splices the input into a lockfile or manifest of each format, and reads the result.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sdkshift::base::manifest::ManifestFormat;
use sdkshift::base::requirement::Requirement;
use sdkshift_fuzz::*;

const WRITTEN: [(ManifestFormat, &str); 20] = [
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
        ManifestFormat::MsBuild,
        r#"<Project><Import Project="$(MSBuildThisFileDirectory)..\a.props"/>
        <PropertyGroup Condition="'$(A)' == ''"><V>1.0.0</V></PropertyGroup>
        <ItemGroup><PackageVersion Update="Pulumi.A;B"><Version>$(V)</Version></PackageVersion>
        <ProjectReference Include="..\b\b.csproj"/></ItemGroup></Project>"#,
    ),
    (
        ManifestFormat::Pom,
        "<project><parent><groupId>g</groupId><artifactId>p</artifactId><relativePath/></parent>
         <properties><v>1.0.0</v></properties><modules><module>m</module></modules>
         <dependencyManagement><dependencies><dependency><groupId>com.pulumi</groupId>
         <artifactId>b</artifactId><version>${v}</version></dependency></dependencies>
         </dependencyManagement><dependencies><dependency><groupId>com.pulumi</groupId>
         <artifactId>a</artifactId><version>(,1.0],[2,)</version></dependency></dependencies></project>",
    ),
    (
        ManifestFormat::GradleScript,
        "ext { v = '1.0.0' }\napi group: 'com.pulumi', name: 'a', version: \"$v\" // b\napi libs.a",
    ),
    (
        ManifestFormat::GradleCatalog,
        "[libraries]\na = { module = 'com.pulumi:a', version.ref = 'a' }\n\
         b = { group = 'com.pulumi', name = 'b', version = { strictly = '[1,2[' } }",
    ),
    (
        ManifestFormat::GradleScript,
        "val v = '1' /* a */\napi(\"com.pulumi:a:${p(\"v\")}\", 'com.pulumi:b:1.+')",
    ),
    (ManifestFormat::GradleCatalog, "versions.a = '1'\nlibraries.a = 'com.pulumi:a:1.0'"),
    (ManifestFormat::PulumiYaml, "packages: {a: a@1.0.0}\nr:\n  type: b:C\n  options: {version: 1}"),
];

static SAMPLES: LazyLock<Vec<(ManifestFormat, Vec<u8>)>> = LazyLock::new(|| {
    let files = files_in("fixtures/locks").into_iter();
    let locks = files.filter_map(|file| Some((ManifestFormat::of(&file)?, fs::read(file).ok()?)));
    let written = WRITTEN.map(|(format, text)| (format, text.as_bytes().to_vec()));
    let mut samples: Vec<_> = locks.chain(written).collect();
    samples.sort();
    samples
});

fuzz_target!(|input: (u16, Vec<Splice>)| {
    let (format, original) = pick(&SAMPLES, input.0);
    let Ok(manifest) = format.read(&spliced(original, &input.1)) else { return };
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
