//! The three SDK readers give one model, from folders and archives, and refuse bad input.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::write::GzEncoder;
use sdkshift::api::{Api, Field, Item, Name, Side};
use sdkshift::sdk;
use tar::{EntryType, Header};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

const ACME: &str = r#"Provider pulumi:providers:acme
  input region?: Scalar(String)
  input timeout?: Scalar(Number)
  output region?: Scalar(String)
apps.v1.Job acme:apps/v1/job:Job ! Use a "Server".
  input disk?: Object("compute.ServerDisk")
  output disk?: Object("compute.ServerDisk")
compute.Server acme:compute/machine:Machine acme:index/host:Host acme:compute/server:Server
  input disks?: List(Object("compute.ServerDisk"))
  input namespace?: Map(Any)
  input size: Union([Scalar(String), Enum("compute.Size")]) # How big, as in `small`; see {braces}.
  input userIPs/user_ips?: Scalar(String) ! Use disks.
  state running?: Scalar(Boolean)
  output disks?: List(Object("compute.ServerDisk"))
  output running: Scalar(Boolean)
compute.Size SMALL=small EXTRA_LARGE=x.large
lambda.getImage get_image acme:lambda/getImage:getImage
  argument from/from_?: Scalar(String)
  argument imageId/image_id: Scalar(String) # Which one.
  result layers: List(Object("lambda.GetImageLayer"))
"#;

#[test]
fn every_form_gives_the_same_model() {
    for form in
        ["acme/schema.json", "acme/npm", "acme/sources", "acme/python", "acme/python/pulumi_acme"]
    {
        let api = open(&fixture(form));
        assert_eq!(api.modules(), ["", "apps", "apps.v1", "compute", "lambda"], "{form}");
        assert_eq!(outline(&*api), ACME, "{form}");
        for side in [Side::Input, Side::Output] {
            assert_eq!(object(&*api, "compute.ServerDisk", side), "sizeGb/size_gb: Scalar(Number)");
        }
        assert_eq!(object(&*api, "lambda.GetImageLayer", Side::Output), "digest: Scalar(String)");
        for absent in ["compute.Nothing", "nowhere.Server", "lambda.getImageOutput", "config.x"] {
            assert_eq!(api.item(absent), Ok(None), "{form}");
            assert_eq!(api.object(absent, Side::Input), Ok(None), "{form}");
        }
    }
}

#[test]
fn packages_give_their_import_names() {
    let names = |form| {
        let package = open(&fixture(form)).package().clone();
        let parts = [Some(package.provider), package.version, package.npm, package.python];
        parts.map(|part| part.unwrap_or("-".into())).join(" ")
    };
    assert_eq!(names("acme/schema.json"), "acme 1.0.0 @pulumi/acme pulumi_acme");
    assert_eq!(names("acme/npm"), "acme 1.0.0 @pulumi/acme pulumi_acme");
    assert_eq!(names("acme/sources"), "acme 1.0.0 @pulumi/acme pulumi_acme");
    assert_eq!(names("acme/python"), "acme 1.0.0 @pulumi/acme pulumi_acme");
    assert_eq!(names("acme-untyped"), "acme - @pulumi/acme pulumi_acme");
    assert_eq!(names("acme-hand-written"), "acme 0.9.0 @acme/cloud acme_cloud");
    let renamed = folder(&files("acme/python/pulumi_acme"));
    assert_eq!(open(renamed.path()).package().python.as_deref(), Some("pulumi_acme"));
}

#[test]
fn a_generated_sdk_is_read_from_its_sources_and_named_by_its_parameters() {
    let mut sources = files("acme/sources");
    let stale = files("openstack-3.12.0").into_iter();
    sources.extend(stale.map(|(name, bytes)| (format!("bin/{name}"), bytes)));
    sources.insert("scripts/postinstall.js".into(), Default::default());
    assert_eq!(outline(&*open(folder(&sources).path())), ACME);

    let server = sources.get_mut("compute/server.ts").unwrap();
    server.truncate(server.len() / 2);
    assert!(open(folder(&sources).path()).item("compute.Server").is_err());

    let mut python = files("acme/python");
    let plugin = r#"{"name": "terraform-provider", "parameterization": {"name": "acme"}}"#;
    python.insert("pulumi_acme/pulumi-plugin.json".into(), plugin.into());
    assert_eq!(open(folder(&python).path()).package().provider, "acme");
}

#[test]
fn python_names_follow_the_generator() {
    let names =
        "serverGroup sha256Hash SHA256Hash podIPs HTTPServer s3Bucket lambda $ref x-kind 2fa";
    let want = "server_group sha256_hash sha256_hash pod_ips http_server s3_bucket lambda_ _ref x_kind _2fa";
    let got: Vec<_> = names.split(' ').map(|name| Name::from_camel(name).snake).collect();
    assert_eq!(got.join(" "), want);
}

#[test]
fn the_oldest_python_sdks_are_read_from_docstrings() {
    let want = "Provider pulumi:providers:acme
Server acme:index/server:Server
  input diskIds/disk_ids: List(Unknown) # The disks.
  input tags?: Unknown # Labels.
  state diskIds/disk_ids?: List(Unknown) # The disks.
  output diskIds/disk_ids: List(Unknown) # The disks.
getZone get_zone acme:index/getZone:getZone
  argument resourceName/resource_name?: Scalar(String) # What is in the zone.
  result zoneId/zone_id: Scalar(String)
";
    assert_eq!(outline(&*open(&fixture("acme-untyped"))), want);
}

#[test]
fn hand_written_typescript_gives_constants_and_no_errors() {
    let want = r#"Activity helper
AnyKind helper
Callback helper
EastRegion =east-1 ! Use Region.East.
Policies READ_ONLY=policy/ReadOnly
PolicyDocument helper
Provider pulumi:providers:acme
  input job?: Object("Job")
  input jobArgs/job_args?: Object("JobArgs")
  input policy?: Union([Scalar(String), Unknown])
  input step?: Object("batch.v1.Step")
  input x-kind/x_kind?: Scalar(String)
Region helper
arnBuild arn_build acme:index:arnBuild
  argument service: Scalar(String)
  argument accountId/account_id?: Scalar(String)
defaults helper
wrapper helper
"#;
    let api = open(&fixture("acme-hand-written"));
    assert_eq!(outline(&*api), want);
    assert_eq!(object(&*api, "Job", Side::Input), "name: Scalar(String)");
    assert_eq!(object(&*api, "JobArgs", Side::Input), "verbose: Scalar(Boolean)");
    assert_eq!(object(&*api, "batch.v1.Step", Side::Input), "command: Scalar(String)");
}

#[test]
fn a_package_of_hand_written_components_is_read() {
    let want = r#"Farm kit:index:Farm
  input size: Scalar(String)
  input routes?: List(Object("net.route.Route"))
  input labels?: Map(Scalar(String))
  output address: Scalar(String)
  output grow: Unknown
  output onHarvest/on_harvest: Unknown
FarmOptions helper
client helper
createFarm helper
network helper
net.Route helper
"#;
    let api = open(&fixture("acme-components"));
    assert_eq!(api.package().provider, "kit");
    assert_eq!(outline(&*api), want);
    assert_eq!(object(&*api, "net.route.Route", Side::Input), "port: Scalar(Number)");
}

#[test]
fn hand_written_python_gives_components_helpers_and_no_errors() {
    let component = "class Site(pulumi.ComponentResource):\n    url: pulumi.Output[str]\n    \
        def __init__(self, name, root_dir: str, port=80, opts=None):\n        \
        super().__init__(\"acme:site:Site\", name, {}, opts)\n";
    let resource = "compute.Site acme:site:Site\n  input rootDir/root_dir: Scalar(String)\n  \
        input port?: Unknown\n  output url: Scalar(String)\n";
    for (text, added) in [
        (component, resource),
        ("class Site(pulumi.ComponentResource):\n    pass\n", "compute.Site helper\n"),
        ("text = (open\n", ""),
    ] {
        let mut all = files("acme/python");
        all.insert("pulumi_acme/compute/extras.py".into(), text.into());
        *all.get_mut("pulumi_acme/compute/__init__.py").unwrap() += "from .extras import *\n";
        let found = outline(&*open_bytes(&wheel(&all)).unwrap());
        assert!(found.contains(added), "{found}");
        assert_eq!(found.replace(added, ""), ACME);
    }
}

#[test]
fn every_form_tells_which_inputs_force_replacement() {
    let python = "        replace_on_changes = pulumi.ResourceOptions(replace_on_changes=[\"disks[*].size\", \"size\"])\n        super(Server";
    let node = "const replaceOnChanges = { replaceOnChanges: [\"disks[*].size\", \"size\"] };\nclass Server";
    for (form, file, from, to) in [
        ("acme/python", "pulumi_acme/compute/server.py", "        super(Server", python),
        ("acme/npm", "compute/server.js", "class Server", node),
        ("acme", "schema.json", "\"size\": {", "\"size\": {\"willReplaceOnChanges\": true,"),
    ] {
        let mut all = files(form);
        all.insert(file.into(), all[file].replace(from, to));
        let folder = folder(&all);
        let api = open(&folder.path().join(if form == "acme" { file } else { "" }));
        let Item::Resource(server) = &*api.item("compute.Server").unwrap().unwrap() else {
            panic!()
        };
        let replacing = server.inputs.iter().filter(|field| field.forces_replacement);
        assert_eq!(Vec::from_iter(replacing.map(|field| &*field.name.camel)), ["size"], "{form}");
    }
}

#[test]
fn archives_and_windows_checkouts_read_alike() {
    for (form, top) in [("acme/npm", "package/"), ("acme/python", "./pulumi_acme-1.0.0/")] {
        let plain = files(form);
        let nested = plain.iter().map(|(name, text)| (format!("{top}{name}"), text.clone()));
        let windows = plain.iter().map(|(name, text)| (name.clone(), windows(text)));
        assert_eq!(outline(&*open_bytes(&tarball(&nested.collect())).unwrap()), ACME);
        assert_eq!(outline(&*open_bytes(&wheel(&plain)).unwrap()), ACME);
        assert_eq!(outline(&*open(folder(&windows.collect()).path())), ACME);
    }
    let schema = windows(&files("acme")["schema.json"]);
    assert_eq!(outline(&*open_bytes(schema.as_bytes()).unwrap()), ACME);
}

#[test]
fn a_damaged_declaration_is_an_error_and_spares_the_others() {
    let damage = [
        ("acme/npm", "compute/server.d.ts", "compute.Server"),
        ("acme/npm", "compute/server.js", "compute.Server"),
        ("acme/npm", "apps/v1/job.d.ts", "apps.v1.Job"),
        ("acme/npm", "apps/v1/job.js", "apps.v1.Job"),
        ("acme/npm", "compute/index.d.ts", "compute.Server"),
        ("acme/python", "pulumi_acme/compute/server.py", "compute.Server"),
        ("acme/python", "pulumi_acme/apps/v1/Job.py", "apps.v1.Job"),
    ];
    for (form, file, path) in damage {
        let (mut halved, mut missing) = (files(form), files(form));
        let text = missing.remove(file).unwrap();
        halved.insert(
            file.into(),
            text[..text.len() / if file.ends_with("js") { 9 } else { 2 }].into(),
        );
        let mut empty = missing.clone();
        empty.insert(file.into(), String::new());
        for damaged in [&halved, &missing, &empty].map(folder) {
            let api = open(damaged.path());
            assert!(api.item(path).is_err(), "{file}");
            assert!(api.item("lambda.getImage").unwrap().is_some(), "{file}");
        }
    }
}

#[test]
fn damaged_nested_types_are_errors() {
    for (form, file, cut) in [
        (
            "acme/npm",
            "types/output.d.ts",
            Some("export declare namespace compute {\n    interface Ser"),
        ),
        ("acme/python", "pulumi_acme/compute/outputs.py", Some("\n__all__ = ['ServerDisk']\n")),
        ("acme/python", "pulumi_acme/compute/outputs.py", None),
        (
            "acme/npm",
            "types/output.d.ts",
            Some("namespace compute { interface ServerDisk { a b: any; } }"),
        ),
    ] {
        let mut damaged = files(form);
        damaged.remove(file);
        damaged.extend(cut.map(|text| (file.into(), text.into())));
        let api = open_bytes(&wheel(&damaged)).unwrap();
        assert!(api.object("compute.ServerDisk", Side::Output).is_err(), "{file}");
    }
}

#[test]
fn a_missing_module_is_not_a_removal() {
    for form in ["acme/npm", "acme/python"] {
        let mut rest = files(form);
        rest.retain(|name, _| !name.contains("compute/"));
        let api = open_bytes(&tarball(&rest)).unwrap();
        assert!(api.item("compute.Server").is_err(), "{form}");
        assert!(api.item(&format!("compute.{}", api.names("compute")[0])).is_err(), "{form}");
    }
}

#[test]
fn deeply_nested_types_do_not_overflow_the_stack() {
    let deep =
        |open: &str, inner: &str, close: &str| open.repeat(50_000) + inner + &close.repeat(50_000);
    for (form, from, to) in [
        ("acme/npm", "<boolean>", format!("<{}>", deep("(", "boolean", ")[]"))),
        ("acme/python", "[_builtins.bool]", format!("[{}]", deep("Sequence[", "bool", "]"))),
    ] {
        let changed = files(form).into_iter().map(|(name, text)| (name, text.replace(from, &to)));
        assert!(
            outline(&*open_bytes(&wheel(&changed.collect())).unwrap()).contains("List(Unknown)")
        );
    }
}

#[test]
fn what_is_no_sdk_is_named() {
    let cause = |path: &Path| sdk::open(path).err().unwrap().cause;
    assert!(cause(&fixture("absent")).contains("absent"));
    assert!(cause(&fixture("acme/npm/compute")).ends_with("holds no Pulumi SDK"));
    assert!(cause(&fixture("")).contains("holds several SDKs"));
    for text in ["", "hello", "[]", r#"{"name": "an-npm-package"}"#, r#"{"name": "acme", "reso"#] {
        assert!(refusal(text.as_bytes()).contains("not a provider schema"), "{text}");
    }
    for whole in [tarball(&files("acme/npm")), wheel(&files("acme/python"))] {
        for length in [3, whole.len() / 2, whole.len() - 4] {
            assert!(refusal(&whole[..length]).contains("truncated or damaged"), "{length}");
        }
    }
}

#[test]
fn unsafe_archives_are_refused() {
    for name in ["../x.js", "package/../../x.js", "/x.js", "C:\\x.js", "a\\..\\..\\x.js"] {
        let files = Files::from([(name.into(), String::new())]);
        assert!(refusal(&tarball(&files)).contains("outside the archive"), "{name}");
        assert!(refusal(&wheel(&files)).contains("outside the archive"), "{name}");
    }
    let lone = |kind, size| gzip(header("x.js", kind, size).as_bytes());
    for kind in [EntryType::Symlink, EntryType::Link, EntryType::Fifo] {
        assert!(refusal(&lone(kind, 0)).contains("is a link"));
    }
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.add_symlink("x.py", "y.py", SimpleFileOptions::default()).unwrap();
    assert!(refusal(zip.finish().unwrap().get_ref()).contains("is a link"));
    // Only the header is there, so these are refused before any content is read.
    assert!(refusal(&lone(EntryType::Regular, 1 << 32)).contains("larger than 512 MiB"));
    assert!(refusal(&lone(EntryType::Regular, 100 << 20)).contains("unpacks to more than 64 MiB"));
}

/// Every item on one line, with a line for each of its fields.
fn outline(api: &dyn Api) -> String {
    let mut text = String::new();
    for module in api.modules() {
        for name in api.names(&module) {
            let path = format!("{module}.{name}").trim_start_matches('.').to_owned();
            let item = api.item(&path).unwrap().unwrap();
            assert_eq!(api.tokens(&path), Ok(item.tokens()));
            let (head, deprecation, parts) = match &*item {
                Item::Resource(it) => {
                    let parts =
                        vec![("input", &it.inputs), ("state", &it.state), ("output", &it.outputs)];
                    (item.tokens().join(" "), &it.deprecation, parts)
                }
                Item::Function(it) => {
                    let parts = vec![("argument", &it.arguments), ("result", &it.result)];
                    (format!("{} {}", it.snake_name, it.token), &it.deprecation, parts)
                }
                Item::Enum(members) => {
                    let all = members.iter().map(|it| format!("{}={}", it.name.snake, it.value));
                    (all.collect::<Vec<_>>().join(" "), &None, vec![])
                }
                Item::Constant(it) => (format!("={}", it.value), &it.deprecation, vec![]),
                Item::Helper { deprecation, .. } => ("helper".to_owned(), deprecation, vec![]),
            };
            text += &format!("{path} {head}{}\n", remark('!', deprecation.as_deref()));
            for (part, fields) in parts {
                text.extend(fields.iter().map(|it| format!("  {part} {}\n", field(it))));
            }
        }
    }
    text
}

fn object(api: &dyn Api, path: &str, side: Side) -> String {
    api.object(path, side).unwrap().unwrap().fields.iter().map(field).collect()
}

fn field(Field { name, ty, required, description, deprecation, .. }: &Field) -> String {
    let snake = if name.snake == name.camel { String::new() } else { format!("/{}", name.snake) };
    let remarks = remark('#', Some(description)) + &remark('!', deprecation.as_deref());
    format!("{}{snake}{}: {ty:?}{remarks}", name.camel, if *required { "" } else { "?" })
}

fn remark(sign: char, text: Option<&str>) -> String {
    text.filter(|text| !text.is_empty()).map(|text| format!(" {sign} {text}")).unwrap_or_default()
}

type Files = BTreeMap<String, String>;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/sdks").join(name)
}

fn files(name: &str) -> Files {
    let root = fixture(name);
    let paths = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let file = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        (name, fs::read_to_string(path).unwrap())
    };
    paths.filter(|path| path.is_file()).map(file).collect()
}

fn windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn open(path: &Path) -> Arc<dyn Api> {
    sdk::open(path).unwrap()
}

fn open_bytes(bytes: &[u8]) -> sdkshift::error::Result<Arc<dyn Api>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    sdk::open(file.path())
}

fn refusal(bytes: &[u8]) -> String {
    open_bytes(bytes).err().unwrap().cause
}

fn folder(files: &Files) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn tarball(files: &Files) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, text) in files {
        tar.append(&header(name, EntryType::Regular, text.len() as u64), text.as_bytes()).unwrap();
    }
    gzip(&tar.into_inner().unwrap())
}

/// Sets the name's bytes directly, since the tar crate will not write an unsafe one.
fn header(name: &str, kind: EntryType, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn wheel(files: &Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
