//! Bumps of Go, .NET, Java and YAML programs, whose API comes from the wheel of the same version.

use std::path::Path;

use sdkshift::pipeline::{self, Job};
use sdkshift::plan::Migration;
use sdkshift::report::rewrite;
use sdkshift::sdk;

use crate::scratch::Scratch;

/// `<V>` is 1.0.0 at the base, and 2.0.0 now. `<M>` is the major.
pub fn bumped(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new().with_sdks(&["pypi:pulumi-x", "npm:@pulumi/x"]);
    for (version, major) in [("1.0.0", "1"), ("2.0.0", "2")] {
        scratch.commit();
        for (path, text) in files {
            scratch.write(path, text.replace("<V>", version).replace("<M>", major));
        }
    }
    scratch
}

fn csproj(item: &str) -> String {
    format!(
        "\u{feff}<Project Sdk=\"Microsoft.NET.Sdk\">\r\n<ItemGroup>{item}</ItemGroup></Project>"
    )
}

fn pom(body: &str) -> String {
    let body = body.replace("DEP", "<groupId>com.pulumi</groupId><artifactId>x</artifactId>");
    format!("<?xml version=\"1.0\"?><project xmlns=\"urn:pom\">{body}</project>")
}

#[test]
fn dotnet_versions_wherever_msbuild_takes_them_from() {
    let bare = csproj(r#"<PackageReference Include="Pulumi.X" />"#);
    let by_property = csproj(r#"<PackageReference Include="Pulumi.X" Version="$(XVersion)" />"#);
    let central = csproj(r#"<PackageVersion Include="pulumi.x" Version="<V>" />"#);
    let properties = "<Project><PropertyGroup><xversion><V></xversion></PropertyGroup></Project>";
    let imports =
        by_property.replace("<ItemGroup>", r#"<Import Project="..\eng\V.props"/><ItemGroup>"#);
    let lock = r#"{"dependencies": {"net8.0": {"Pulumi.X": {"resolved": "<V>"}}}}"#;
    let floating = csproj(r#"<PackageReference Include="Pulumi.X" Version="*" />"#);
    let cases: [&[(&str, &str)]; 7] = [
        &[("a/a.csproj", &csproj(r#"<PackageReference Include="Pulumi.X" Version="[<V>,9)" />"#))],
        &[(
            "a/a.fsproj",
            &csproj(
                r#"<PackageReference Include="Pulumi.X"><Version><V></Version></PackageReference>"#,
            ),
        )],
        &[("a/a.csproj", &bare), ("Directory.Packages.props", &central)],
        &[("a/a.csproj", &by_property), ("Directory.Build.props", properties)],
        &[("a/a.csproj", &imports), ("eng/V.props", properties)],
        &[("a/a.csproj", &floating), ("a/packages.lock.json", lock)],
        &[
            ("a/a.csproj", &bare),
            (
                "b/b.csproj",
                &csproj(r#"<PackageReference Include="Pulumi.X" VersionOverride="1.0.0" />"#),
            ),
            ("Directory.Packages.props", &central),
        ],
    ];
    for files in cases {
        assert_eq!(bumped(files).bumps(&["a", "b"]), ["pulumi_x 1.0.0 2.0.0 in a"], "{files:?}");
    }
    let files = [
        ("a/a.csproj", &*csproj(r#"<PackageReference Include="Pulumi.X" Version="<M>.*" />"#)),
        ("b/b.csproj", &*csproj(r#"<ProjectReference Include="..\a\a.csproj" />"#)),
    ];
    assert_eq!(bumped(&files).bumps(&[".", "a", "b"]), ["pulumi_x 1.1.0 2.0.0 in a b"]);
}

#[test]
fn jvm_versions_wherever_maven_and_gradle_take_them_from() {
    let child = |version| {
        pom(&format!(
            "<parent><relativePath>../p</relativePath></parent><dependency>DEP{version}</dependency>"
        ))
    };
    let catalog =
        "[versions]\nx = '<V>'\n[libraries]\nx = { module = 'com.pulumi:x', version.ref = 'x' }";
    let cases: [&[(&str, &str)]; 12] = [
        &[("a/pom.xml", &pom("<dependency>DEP<version><V></version></dependency>"))],
        &[
            ("a/pom.xml", &child("<version>${x.v}</version>")),
            ("p/pom.xml", &pom("<properties><x.v><V></x.v></properties>")),
        ],
        &[
            ("a/pom.xml", &child("")),
            (
                "p/pom.xml",
                &pom(
                    "<dependencyManagement><dependency>DEP<version><V></version></dependency></dependencyManagement>",
                ),
            ),
        ],
        &[("a/build.gradle", "// it's 'com.pulumi:x:1.1.0'\nimplementation 'com.pulumi:x:<V>'")],
        &[(
            "a/build.gradle",
            "ext.v = '<V>'\nimplementation group: 'com.pulumi', name: 'x', version: v",
        )],
        &[
            ("a/build.gradle", "implementation \"com.pulumi:x:$xVersion\""),
            ("gradle.properties", "xVersion=<V>"),
        ],
        &[("a/build.gradle.kts", "val v: String = \"<V>\"\nimplementation(\"com.pulumi:x:\" + v)")],
        &[(
            "a/build.gradle.kts",
            "implementation(\"com.pulumi:x\") { version { strictly(\"<V>\") } }",
        )],
        &[
            ("a/build.gradle.kts", "api(\"com.pulumi:x:${Versions.x}\")"),
            ("buildSrc/src/V.kt", "object Versions { const val x = \"<V>\" }"),
        ],
        &[("a/build.gradle.kts", "implementation(\"org.virtuslab:pulumi-x-kotlin:<V>.1\")")],
        &[("a/gradle/libs.versions.toml", catalog)],
        &[
            ("a/build.gradle", "api 'com.pulumi:x:+'"),
            ("a/gradle.lockfile", "com.pulumi:x:<V>=compileClasspath"),
        ],
    ];
    for files in cases {
        assert_eq!(bumped(files).bumps(&["a", "b"]), ["pulumi_x 1.0.0 2.0.0 in a"], "{files:?}");
    }
    let range = pom("<dependency>DEP<version>[<M>.0,<M>.999)</version></dependency>");
    assert_eq!(bumped(&[("pom.xml", &range)]).bumps(&["."]), ["pulumi_x 1.1.0 2.0.0 in ."]);

    let modules = [
        ("a/pom.xml", &*pom("<dependency>DEP<version><V></version></dependency>")),
        ("b/pom.xml", &*pom("<dependency><artifactId>a</artifactId></dependency>")),
    ];
    assert_eq!(bumped(&modules).bumps(&[".", "a", "b"]), ["pulumi_x 1.0.0 2.0.0 in a b"]);

    let remote = pom(
        "<parent><artifactId>corp</artifactId><version><V></version></parent><dependency>DEP</dependency>",
    );
    let scratch = bumped(&[("pom.xml", &remote), ("A.java", "import com.pulumi.x.A;")]);
    assert!(scratch.error("HEAD").contains("of corp 2.0.0` is no version"));
}

#[test]
fn pulumi_yaml_pins_its_own_project() {
    for text in [
        "packages:\n  x: x@<V>",
        "packages:\n  x: {source: pulumi/pulumi/x, version: v<V>}",
        "resources:\n  a: {type: 'x:A', Options: {version: <V>}}\n  b: {type: 'x:A'}",
        "resources:\n  p:\n    type: pulumi:providers:x\n    options:\n      version: <V>",
    ] {
        let scratch = bumped(&[("a/Pulumi.yaml", text), ("a/b/Pulumi.yaml", "name: b")]);
        assert_eq!(scratch.bumps(&[".", "a", "a/b"]), ["pulumi_x 1.0.0 2.0.0 in a"], "{text}");
    }
    let pinned = "resources:\n  a: {type: 'x:A', options: {version: 1.0.0}}";
    let freed = Scratch::changing(&[("Pulumi.yaml", pinned, "resources:\n  a: {type: 'x:A'}")]);
    assert_eq!(freed.with_sdks(&["pypi:pulumi-x"]).bumps(&["."]), ["pulumi_x 1.0.0 2.0.0 in ."]);
    let twice = [("Pulumi.yaml", "packages: {x: x@<V>}"), ("requirements.txt", "pulumi-x==<V>")];
    assert_eq!(bumped(&twice).bumps(&["."]).len(), 1);
    let bridged = "packages:\n  y: {source: terraform-provider, parameters: [a/y, <V>]}";
    assert!(
        bumped(&[("Pulumi.yaml", bridged)]).error("HEAD").contains("pulumi package get-schema")
    );
}

#[test]
fn a_yaml_program_that_is_rewritten_takes_its_pin_along() {
    let scratch = Scratch::new();
    let program = |policies, version| {
        format!(
            "name: p\nruntime: yaml\ndescription: 3.12.0\nresources:\n  g:\n    \
             type: openstack:compute:ServerGroup\n    properties: {{policies: {policies}}}\n    \
             options: {{version: 'v{version}'}}\n"
        )
    };
    scratch.write("Pulumi.yaml", program("a", "3.12.0"));
    let sdk = |version| format!("{}/fixtures/sdks/openstack-{version}", env!("CARGO_MANIFEST_DIR"));
    let mut apply = std::process::Command::new(env!("CARGO_BIN_EXE_sdkshift"));
    apply.args(["apply", "--from", &sdk("3.12.0"), "--to", &sdk("3.12.1")]);
    assert!(apply.current_dir(&scratch.root).output().unwrap().status.success());
    let written = std::fs::read_to_string(scratch.root.join("Pulumi.yaml")).unwrap();
    assert_eq!(written, program("[a]", "3.12.1"));
}

/// Each word is a requirement on the provider `x`, with `?` after an indirect one.
fn go_mod(versions: &str) -> String {
    let line = |word: &str| {
        let version = word.trim_end_matches('?');
        let suffix = if version.starts_with('2') { "/v2" } else { "" };
        let comment = if word.ends_with('?') { " // indirect" } else { "" };
        match word.split_once('=') {
            Some((module, version)) => format!("\t{module} v{version}\n"),
            None => format!("\tgithub.com/pulumi/pulumi-x/sdk{suffix} v{version}{comment}\n"),
        }
    };
    format!("module p\n\nrequire (\n{})\n", versions.split(' ').map(line).collect::<String>())
}

#[test]
fn go_majors_side_by_side() {
    for (old, new, want) in [
        ("1.0.0", "2.0.0", "1.0.0 2.0.0"),
        ("1.0.0", "1.1.0", "1.0.0 1.1.0"),
        ("1.0.0", "1.0.0 2.0.0", "1.0.0 2.0.0"),
        ("1.0.0", "1.0.0 2.0.0?", "1.0.0 2.0.0"),
        ("1.0.0 2.0.0", "2.0.0", "1.0.0 2.0.0"),
        ("1.0.0 2.0.0", "1.0.0? 2.0.0", "1.0.0 2.0.0"),
        ("1.0.0 2.0.0", "1.1.0 2.0.0", "1.0.0 1.1.0"),
        ("2.0.0", "1.1.0", "2.0.0 1.1.0"),
        ("1.0.0 2.0.0", "1.0.0", ""),
        ("1.0.0 a.example/kit=1.0.0", "1.0.0 2.0.0? a.example/kit=1.1.0", ""),
        ("1.0.0?", "2.0.0?", ""),
        ("1.0.0?", "1.1.0?", ""),
    ] {
        let files =
            [("go.mod", &*go_mod(old), &*go_mod(new)), ("inner/go.mod", "module q", "module q")];
        let scratch = Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"]);
        let want = Vec::from_iter((!want.is_empty()).then(|| format!("pulumi_x {want} in .")));
        assert_eq!(scratch.bumps(&[".", "inner"]), want, "{old} to {new}");
    }
}

#[test]
fn a_go_workspace_builds_with_the_highest_version_of_each_major() {
    let (work, program) = ("use (\n./a\n./b\n./c\n)\n", "\"github.com/pulumi/pulumi-x/sdk/go/x\"");
    for (new, other, want) in [
        ("1.1.0", "1.0.0", "1.0.0 1.1.0 in a b c"),
        ("1.1.0", "1.0.0?", "1.0.0 1.1.0 in a b c"),
        ("1.1.0", "1.1.0", ""),
        ("2.0.0", "1.0.0", "1.0.0 2.0.0 in a c"),
    ] {
        let files = [
            ("go.work", work, work),
            ("a/go.mod", &*go_mod("1.0.0"), &*go_mod(new)),
            ("b/go.mod", &*go_mod(other), &*go_mod(other)),
            ("b/b.go", program, program),
            ("c/go.mod", "module c", "module c"),
            ("apart/go.mod", &*go_mod("1.0.0"), &*go_mod("1.0.0")),
        ];
        let scratch = Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"]);
        let want = Vec::from_iter((!want.is_empty()).then(|| format!("pulumi_x {want}")));
        assert_eq!(scratch.bumps(&["a", "b", "c", "apart"]), want, "{new} beside {other}");
    }
}

#[test]
fn an_indirect_module_that_goes_is_a_bump_only_if_it_is_imported() {
    let program = "import \"github.com/pulumi/pulumi-x/sdk/go/x\"";
    for (old, new, want) in [("1.0.0?", "2.0.0", 1), ("2.0.0?", "1.0.0", 0)] {
        let files = [("go.mod", &*go_mod(old), &*go_mod(new)), ("a.go", program, program)];
        let scratch = Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"]);
        assert_eq!(scratch.bumps(&["."]).len(), want, "{old} to {new}");
    }
}

#[test]
fn a_version_without_a_package_is_read_from_another_patch() {
    let program = "import \"github.com/pulumi/pulumi-x/sdk/go/x\"";
    let from = |old| {
        let files = [("go.mod", &*go_mod(old), &*go_mod("2.0.3")), ("a.go", program, program)];
        Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"])
    };
    let scratch = from("1.0.0");
    assert_eq!(scratch.bumps(&["."]), ["pulumi_x 1.0.0 2.0.3 in ."]);
    assert!(scratch.notes().contains("2.0.3 was taken as 2.0.0"));
    for old in ["1.2.0", "2.0.1"] {
        assert!(from(old).error("HEAD").contains("neither installed nor cached"), "{old}");
    }
}

#[test]
fn pulumis_go_libraries_and_root_modules_raise_no_doubt() {
    let at = |version| {
        let modules = ["go-provider", "azure-native-sdk"];
        go_mod(&modules.map(|it| format!("github.com/pulumi/pulumi-{it}={version}")).join(" "))
    };
    let program = "import \"github.com/pulumi/pulumi-go-provider/infer\"\n\
                   import \"github.com/pulumi/pulumi-azure-native-sdk/web\"";
    let files = [("go.mod", &*at("1.0.0"), &*at("1.1.0")), ("a.go", program, program)];
    let scratch = Scratch::changing(&files).with_sdks(&["pypi:pulumi-azure-native"]);
    assert_eq!(scratch.discover("HEAD", ".").unwrap().report.skipped, []);
}

#[test]
fn go_replacements_and_commits() {
    let sdk = "github.com/pulumi/pulumi-x/sdk";
    let work = |line: &str| format!("use ./a\n{line}\n");
    let (one, program) = (go_mod("1.0.0"), format!("import \"{sdk}/go/x\""));
    let with = |new: &str| {
        let files = [
            ("go.work", &*work(""), &*work(new)),
            ("a/go.mod", &one, &one),
            ("a/a.go", "", &program),
        ];
        Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"])
    };
    assert_eq!(
        with(&format!("replace {sdk} => {sdk} v1.1.0")).bumps(&["a"]),
        ["pulumi_x 1.0.0 1.1.0 in a"]
    );
    for target in ["../fork".to_owned(), format!("{sdk} v1.0.1-0.20240102030405-0123456789ab")] {
        assert!(
            with(&format!("replace {sdk} => {target}"))
                .error("HEAD")
                .contains("no version in a registry")
        );
    }
}

#[test]
fn the_modules_of_azure_native_make_one_bump() {
    let module = |name, major| format!("github.com/pulumi/pulumi-azure-native-sdk/{name}{major}");
    let at = |major, version| {
        let moved = ["network", "web"].map(|name| format!("{}={version}", module(name, major)));
        go_mod(&format!("{} {}=1.0.0", moved.join(" "), module("storage", "")))
    };
    let files = [("go.mod", &*at("", "1.0.0"), &*at("/v2", "2.0.0"))];
    let scratch = Scratch::changing(&files).with_sdks(&["pypi:pulumi-azure-native"]);
    let [bump] = &scratch.discover("HEAD", ".").unwrap().bumps[..] else { panic!("not one bump") };
    assert_eq!(bump.old.package().go_modules, [module("network", ""), module("web", "")]);
    assert_eq!(bump.new.package().go_modules, [module("network", "/v2"), module("web", "/v2")]);
}

/// The edits and the manual sites, once the imports have moved and `other.go` has become this.
fn after_a_bot(other: &str) -> (Vec<String>, usize) {
    let program = |major| {
        format!(
            "package main\nimport \"github.com/pulumi/pulumi-acme/sdk/v{major}/go/acme/compute\"\n\
             func script(group *compute.Group) {{ show(group.UserData) }}\n"
        )
    };
    let files = [
        ("go.mod", &*go_mod("1.0.0"), &*go_mod("2.0.0")),
        ("main.go", &*program(9), &*program(10)),
        ("other.go", "package main\nfunc show(it any) {}\n", other),
    ];
    let scratch = Scratch::changing(&files).with_sdks(&["pypi:pulumi-x"]);
    let scope = scratch.discover("HEAD", ".").unwrap().bumps.remove(0).scope;
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/sdks/acme-go");
    let [old, new] = ["old.json", "new.json"].map(|it| sdk::open(&fixture.join(it)).unwrap());
    let migrations = vec![(Migration::derive(old, new, false).unwrap(), scope)];
    let job = Job { paths: vec![scratch.root.clone()], migrations, ..Job::default() };
    let report = pipeline::run(&job).unwrap();
    let edited = rewrite(&report.fixes).unwrap().into_iter();
    (edited.map(|it| String::from_utf8(it.after.bytes).unwrap()).collect(), report.manual.len())
}

#[test]
fn the_base_shows_that_only_a_go_files_imports_have_moved() {
    let (edited, manual) = after_a_bot("package main\n\nfunc show(it any) {}\n");
    assert!(edited[0].contains("show(group.UserData.Elem()) }\n") && manual == 0, "{edited:?}");
    assert_eq!(after_a_bot("package main\nfunc show(it any) { adapt(it) }\n"), (vec![], 1));
}

#[test]
fn an_npm_package_leaves_gos_integers_alone() {
    let scratch = Scratch::new();
    for (version, mark) in [("1.0.0", ""), ("1.1.0", "?")] {
        let class = format!(
            "export declare class Disk extends pulumi.CustomResource {{\n    \
             constructor(name: string, args: DiskArgs, opts?: pulumi.CustomResourceOptions);\n}}\n\
             export interface DiskArgs {{\n    size{mark}: pulumi.Input<number>;\n    old{version}: \
             pulumi.Input<string>;\n}}\n",
            version = version.replace('.', "")
        );
        scratch.install(version, &format!("npm:@pulumi/x@{version}"));
        scratch.write(format!("{version}/index.d.ts"), "export * from \"./disk\";");
        scratch.write(format!("{version}/disk.d.ts"), class);
        let script = "// *** WARNING: generated ***\nDisk.__pulumiType = 'x:index/disk:Disk';";
        scratch.write(format!("{version}/disk.js"), script);
    }
    let program = "package main\nimport \"github.com/pulumi/pulumi-x/sdk/go/x\"\n\
        import \"github.com/pulumi/pulumi/sdk/v3/go/pulumi\"\n\
        var disk = x.DiskArgs{Size: pulumi.Int(size()), Old100: pulumi.String(\"a\")}\n";
    scratch.write("app/main.go", program);
    let [old, new] = ["1.0.0", "1.1.0"].map(|it| sdk::open(&scratch.root.join(it)).unwrap());
    let migrations = vec![(Migration::derive(old, new, false).unwrap(), Default::default())];
    let job = Job { paths: vec![scratch.root.join("app")], migrations, ..Job::default() };
    let report = pipeline::run(&job).unwrap();
    let sites = report.fixes.iter().flat_map(|fix| &fix.sites).chain(&report.manual);
    let subjects: Vec<_> = sites.map(|site| site.last_name().to_lowercase()).collect();
    assert_eq!(subjects, ["old100"]);
}
