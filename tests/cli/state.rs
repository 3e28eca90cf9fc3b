//! `--state`, and the notes that stand in for it, on the provider in `fixtures/sdks/mini`.

use std::fs;
use std::io::Write;
use std::process::{Command, Output};

use serde_json::{Value, json};

const MINI: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/sdks/mini");
const IMPORT: &str = "import * as mini from \"@pulumi/mini\";\n";
const FORMATS: [&str; 6] = ["patch", "text", "json", "sarif", "github", "markdown"];

struct Project(tempfile::TempDir);

impl Project {
    fn new(code: &str, resources: &[Value]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("Pulumi.yaml", "name: shop\nruntime: nodejs\n");
        project.write("index.ts", format!("{IMPORT}{code}\n"));
        project.write("state.json", export(resources));
        project
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn code(&self) -> String {
        fs::read_to_string(self.0.path().join("index.ts")).unwrap()
    }

    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sdkshift"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        for variable in ["SDKSHIFT_CACHE_DIR", "TMPDIR"] {
            command.env(variable, self.0.path());
        }
        for (option, file) in [("--from", "1.json"), ("--to", "2.json"), ("--plan", "plan.toml")] {
            command.args([option, &format!("{MINI}/{file}")]);
        }
        command.output().unwrap()
    }

    fn report(&self, arguments: &str) -> Value {
        let done = self.run(&format!("{arguments} --format json"));
        serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"))
    }

    /// `name outcome` of each listed resource.
    fn outcomes(&self) -> Vec<String> {
        let report = self.report("diff --state state.json");
        let word = |entry: &Value, key| {
            entry[key].as_str().unwrap().rsplit("::").next().unwrap().to_owned()
        };
        let entries = report["state"].as_array().unwrap().iter();
        entries.map(|entry| format!("{} {}", word(entry, "urn"), word(entry, "outcome"))).collect()
    }
}

fn export(resources: &[Value]) -> String {
    json!({ "version": 3, "deployment": { "manifest": {}, "resources": resources } }).to_string()
}

fn resource(class: &str, name: &str, inputs: Value) -> Value {
    let token = format!("mini:index/{}:{class}", class.to_lowercase());
    let urn = format!("urn:pulumi:prod::shop::{token}::{name}");
    json!({ "urn": urn, "custom": true, "id": "id-4711", "type": token, "inputs": inputs, "outputs": inputs })
}

fn with(mut resource: Value, key: &str, value: Value) -> Value {
    resource[key] = value;
    resource
}

fn address(name: &str) -> Value {
    resource("Address", name, json!({ "__defaults": ["sku"], "sku": "Basic", "logging": true }))
}

fn database(engine: Value) -> Value {
    resource("Database", "db", json!({ "__defaults": ["engine"], "engine": engine, "backups": 3 }))
}

fn secret(form: &str, text: &str) -> Value {
    json!({ "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", form: text })
}

#[test]
fn an_earlier_version_may_read_a_state_whose_reshaped_lists_are_empty() {
    let route = |name, rules| resource("Route", name, json!({ "match": rules }));
    let project =
        Project::new("", &[route("bare", json!([])), route("full", json!([{ "path": "/" }]))]);
    assert_eq!(project.outcomes(), ["full unreadable"]);
}

#[test]
fn each_outcome_is_listed_with_what_to_do_and_the_gravest_first() {
    let rule = json!({ "match": [{ "path": "/" }] });
    let project = Project::new(
        "",
        &[
            resource("Address", "logged", json!({ "sku": "Basic" })),
            address("ip"),
            resource("Filter", "filter", rule.clone()),
            resource("Route", "route", rule),
            resource("Tape", "tape", json!({})),
            resource("Disk", "disk", json!({})),
        ],
    );
    let report = project.report("check --state state.json");
    let want = [
        ("delete", "pulumi state delete"),
        ("delete", "alias of the type `mini:index/disk:Disk`"),
        ("unreadable", "`match` holds a list where an object is expected. No version"),
        ("unreadable", "straight to 2.1.0"),
        ("replace", "set `sku` to \"Basic\""),
        ("update", "set `logging` to false"),
    ];
    assert_eq!(report["state"].as_array().unwrap().len(), want.len());
    for (entry, (outcome, advice)) in report["state"].as_array().unwrap().iter().zip(want) {
        assert_eq!(entry["outcome"], outcome);
        assert!(entry["message"].as_str().unwrap().contains(advice), "{entry}");
    }
    for format in FORMATS {
        let done = project.run(&format!("diff --state state.json --format {format}"));
        let shown = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
        assert!(shown.contains("Address::ip") && !shown.contains("id-4711"), "{shown}");
        assert_eq!(done.status.code(), Some(1));
    }
}

#[test]
fn a_safe_stack_is_quiet_and_an_update_does_not_fail() {
    let provider = "urn:pulumi:prod::shop::pulumi:providers:mini::default_2_0_0";
    let safe = [
        resource("Address", "set", json!({ "sku": "Basic", "logging": false })),
        resource("Share", "aliased by the SDK", json!({})),
        resource("Server", "hooked", json!({ "policies": ["a"] })),
        resource("Filter", "unset", json!({ "match": null })),
        with(resource("Tape", "read", json!({})), "external", json!(true)),
        json!({ "urn": provider, "id": "p", "type": "pulumi:providers:mini", "inputs": { "version": "2.0.0" } }),
        with(address("upgraded"), "provider", json!(format!("{provider}::p"))),
    ];
    assert_eq!(Project::new("", &safe).outcomes(), [""; 0]);
    let project = Project::new("", &[resource("Address", "a", json!({ "sku": "Basic" }))]);
    assert_eq!(project.outcomes(), ["a update"]);
    assert_eq!(project.run("check --state state.json").status.code(), Some(0));
    assert!(project.report("check").get("state").is_none());
}

#[test]
fn what_the_patch_or_the_program_pins_or_aliases_is_not_listed() {
    let probed = json!({ "sku": "Basic", "logging": true, "probe": { "port": 80 } });
    let project = Project::new(
        r#"new mini.Address("ip", { logging: true });
new mini.Address("probed", { sku: "Basic", logging: true, probe: { port: 80 } });
for (const n of [1, 2]) new mini.Disk(`disk-${n}`, {});
new mini.Address("kept", { logging: true }, { ignoreChanges: ["sku"] }); // sdkshift: ignore"#,
        &[
            address("ip"),
            resource("Address", "probed", probed),
            resource("Disk", "disk-1", json!({})),
            address("kept"),
        ],
    );
    assert_eq!(project.outcomes(), [""; 0]);
    project.run("apply");
    assert!(project.code().contains("mini.Volume"));
    assert_eq!(project.outcomes(), [""; 0]);
}

#[test]
fn a_pin_or_alias_counts_only_for_its_own_resource_and_project() {
    let code = r#"new mini.Address("pinned", { sku: "Basic", logging: true });
new mini.Address("bare", { logging: true }); // sdkshift: ignore
new mini.Address("other", { sku: "Standard", logging: true });
new mini.Volume("with", {}, { aliases: [{ type: "mini:index/disk:Disk" }] });
new mini.Volume("without", {});"#;
    let disk = |name| resource("Disk", name, json!({}));
    let resources =
        [address("pinned"), address("bare"), address("other"), disk("with"), disk("without")];
    let project = Project::new(code, &resources);
    assert_eq!(project.outcomes(), ["without delete", "other replace", "bare replace"]);
    project.write("Pulumi.yaml", "name: blog\nruntime: nodejs\n");
    assert_eq!(project.outcomes().len(), resources.len());
}

#[test]
fn python_and_yaml_are_read_as_patched_too() {
    let project =
        Project::new("", &[address("py"), resource("Disk", "py", json!({})), address("real-name")]);
    let python = "import pulumi_mini as mini\n\nmini.Address(resource_name=\"py\", logging=True)\nmini.Disk(\"py\", size=1)\n";
    project.write("__main__.py", python);
    let yaml = "name: shop\nruntime: yaml\nresources:\n  key:\n    type: mini:Address\n    name: real-name\n    properties:\n      logging: true\n";
    project.write("Pulumi.yaml", yaml);
    assert_eq!(project.outcomes(), [""; 0]);
}

#[test]
fn a_renamed_input_that_is_ignored_or_forces_replacement_is_listed() {
    let code = r#"new mini.Database("a", { engine: "e", backups: 1, size: 5 }, { ignoreChanges: ["size"] });
new mini.Database("b", { engine: "e", backups: 1, size: 5 });
new mini.Database("c", { engine: "e", backups: 1, title: "t" });"#;
    let sized =
        |name| resource("Database", name, json!({ "engine": "e", "backups": 1, "size": 5 }));
    let titled = resource("Database", "c", json!({ "engine": "e", "backups": 1, "title": "t" }));
    let project = Project::new(code, &[sized("a"), sized("b"), titled]);
    assert_eq!(project.outcomes(), ["c replace", "a update"]);

    let notes = project.report("diff")["notes"].to_string();
    assert!(notes.contains("index.ts:2: The ignored path to Database.size is reset"), "{notes}");
    assert!(notes.contains("index.ts:4: Database.title forces replacement"), "{notes}");
    let plain =
        Project::new(r#"new mini.Database("b", { engine: "e", backups: 1, size: 5 });"#, &[]);
    assert_eq!(plain.report("diff")["notes"], json!([]));
}

#[test]
fn state_gives_the_patch_its_values() {
    let old = json!({ "__defaults": ["sku"], "sku": "Classic", "logging": true });
    let stored = with(
        resource("Database", "db", json!({})),
        "outputs",
        json!({ "engine": "pg", "backups": 2 }),
    );
    let code = "new mini.Database(\"db\", {});\nnew mini.Address(\"ip\", { logging: true });";
    let project = Project::new(code, &[stored, resource("Address", "ip", old)]);
    assert_eq!(project.run("apply --state state.json").status.code(), Some(0));
    for pin in ["engine: \"pg\"", "backups: 2", "sku: \"Classic\""] {
        assert!(project.code().contains(pin), "{}", project.code());
    }
}

fn probed(name: &str, protocol: &str) -> Value {
    let probe = json!({ "__defaults": ["protocol"], "protocol": protocol, "port": 80 });
    resource("Address", name, json!({ "sku": "Basic", "logging": true, "probe": probe }))
}

fn pool(name: &str, members: Value) -> Value {
    resource("Pool", name, json!({ "members": members }))
}

#[test]
fn state_gives_nested_inputs_their_values() {
    let code = r#"new mini.Address("a", { sku: "Basic", logging: true, probe: { port: 80 } });
new mini.Pool("p", { members: [{ host: "x" }, { host: "y" }, { host: "z", weight: 9 }] });"#;
    let member = json!({ "__defaults": ["weight"], "weight": 5 });
    let resources = [
        probed("a", "tcp"),
        pool("p", json!([member, member, { "weight": 9 }])),
        pool("q", json!([member])),
    ];
    let project = Project::new(code, &resources);
    let python = "import pulumi_mini as mini\n\nmini.Pool(\"q\", members=[mini.PoolMemberArgs(host=\"x\")])\n";
    project.write("__main__.py", python);
    let done = project.run("apply --state state.json");
    assert_eq!(done.status.code(), Some(0), "{done:?}");
    for pin in [
        r#"port: 80, protocol: "tcp" }"#,
        r#""x", weight: 5 }, { host: "y", weight: 5 }, { host: "z", weight: 9 }"#,
    ] {
        assert!(project.code().contains(pin), "{}", project.code());
    }
    let python = fs::read_to_string(project.0.path().join("__main__.py")).unwrap();
    assert!(python.contains(r#"PoolMemberArgs(host="x", weight=5)"#), "{python}");
}

#[test]
fn a_nested_value_that_does_not_suit_every_object_stays_out_of_the_patch() {
    let is_left = |code: &str, resources: &[Value]| {
        let report = Project::new(code, resources).report("diff --state state.json");
        report["edits"] == json!([]) && report["manual"][0]["kind"] == "now-required"
    };
    let member = |weight| json!({ "__defaults": ["weight"], "weight": weight });
    let two = r#"new mini.Pool("p", { members: [{ host: "x" }, { host: "y" }] });"#;
    assert!(is_left(two, &[pool("p", json!([member(1), member(2)]))]));
    assert!(is_left(two, &[pool("p", json!([member(1)]))]));
    assert!(is_left(
        two,
        &[pool("p", json!([member(1), member(1), secret("ciphertext", "v1:x")]))]
    ));
    let shared = r#"const members = () => [{ host: "x" }];
new mini.Pool("p", { members: members() });
new mini.Pool("q", { members: members() });"#;
    let of = |name, weight| pool(name, json!([member(weight)]));
    assert!(!is_left(shared, &[of("p", 1), of("q", 1)]));
    assert!(is_left(shared, &[of("p", 1), of("q", 2)]));
    assert!(is_left(shared, &[of("p", 1)]));
}

#[test]
fn a_plan_asks_for_a_refresh_only_where_the_provider_is_used() {
    let notes = |code: Option<&str>, arguments: &str| {
        let project = Project::new("", &[]);
        project.write("index.ts", code.map_or(String::new(), |code| format!("{IMPORT}{code}")));
        project.write("refresh.toml", "format = 2\nprovider = \"mini\"\nrefresh = true\n");
        project.report(arguments)["notes"].to_string().matches("--refresh --run-program").count()
    };
    let code = Some(r#"new mini.Link("a", {});"#);
    assert_eq!(notes(code, "check --plan refresh.toml"), 1);
    assert_eq!(notes(code, "check --plan refresh.toml --state state.json"), 1);
    assert_eq!(notes(code, "check"), 0);
    assert_eq!(notes(None, "check --plan refresh.toml"), 0);
}

#[test]
fn code_that_cannot_be_followed_vouches_for_nothing_and_a_note_says_so() {
    let pinned = r#"new mini.Address("ip", { sku: "Basic", logging: true });"#;
    let (mut tangled, mut modules) = (format!("{IMPORT}{pinned}\n"), String::new());
    let project = Project::new(pinned, &[address("ip")]);
    assert_eq!(project.outcomes(), [""; 0]);
    // Each of the modules reaches each of the variables, which is past the budget of a solve.
    for n in 0..500 {
        project.write(&format!("m{n}.ts"), "export const a = 1\n");
        tangled += &format!("import * as m{n} from './m{n}'\n");
        modules += &format!("m{n}, ");
    }
    tangled += &format!("const v0 = [{modules}][pick]\n");
    tangled.extend((0..10_000).map(|n| format!("const v{} = v{n}\n", n + 1)));
    project.write("index.ts", tangled);
    let report = project.report("check --state state.json");
    assert_eq!(report["state"][0]["outcome"], "replace");
    assert!(report["notes"].to_string().contains("judged without its pins"), "{report}");
}

#[test]
fn a_doubtful_value_stays_out_of_the_patch() {
    let is_left = |name: &str, first: Value, second: Value| {
        let project =
            Project::new(&format!("new mini.Database({name}, {{ backups: 3 }});"), &[first]);
        project.write("dev.json", export(&[second]));
        let report = project.report("diff --state state.json --state dev.json");
        report["edits"] == json!([]) && report["manual"][0]["kind"] == "now-required"
    };
    let pg = || database(json!("pg"));
    assert!(!is_left("\"db\"", pg(), pg()));
    assert!(is_left("\"db\"", pg(), database(json!("my"))));
    assert!(is_left("\"db\"", pg(), database(secret("ciphertext", "v1:x"))));
    assert!(is_left("\"other\"", pg(), pg()));
    for text in ["https://example.com/hook/4711", "two\nlines", "${other}"] {
        assert!(is_left("\"db\"", database(json!(text)), database(json!(text))));
    }
    assert!(is_left("process.argv[2]", pg(), pg()));
}

#[test]
fn no_secret_reaches_any_output_or_file() {
    for hidden in [secret("plaintext", "\"hunter2\""), secret("ciphertext", "v1:hunter2")] {
        let inputs = json!({ "__defaults": ["engine", "backups", "sku"], "password": "hunter2",
            "engine": hidden, "backups": hidden, "sku": hidden, "title": hidden, "match": [hidden] });
        let mut resources = Vec::from(
            ["Database", "Address", "Filter"].map(|class| resource(class, "x", inputs.clone())),
        );
        // `additionalSecretOutputs` seals the output, and leaves the input in plain text.
        resources.push(with(probed("y", "hunter2"), "outputs", json!({ "probe": hidden })));
        let credentials = json!({ "__defaults": ["protocol"], "protocol": "hunter2" });
        resources.push(resource("Pool", "y", json!({ "credentials": credentials })));
        let code = r#"new mini.Database("x", {});
new mini.Address("y", { sku: "Basic", logging: true, probe: { port: 80 } });
new mini.Pool("y", { credentials: {} });"#;
        let project = Project::new(code, &resources);
        for arguments in
            FORMATS.map(|format| format!("diff --format {format}")).iter().chain([&"apply".into()])
        {
            let done = project.run(&format!("{arguments} --verbose --state state.json"));
            let shown = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
            assert!(shown.contains("Address::x") && !shown.contains("hunter2"), "{shown}");
        }
        // The project's folder is also the cache and the place for temporary files.
        let written = fs::read_dir(project.0.path()).unwrap().count();
        assert!(written == 3 && !project.code().contains("hunter2"), "{}", project.code());
    }
}

#[test]
fn each_way_of_saving_a_stack_reads_the_same() {
    let project = Project::new("", &[address("café")]);
    let (plain, want) = (export(&[address("café")]), project.report("diff --state state.json"));
    let latest = json!({ "resources": [address("café")] });
    let checkpoint =
        json!({ "version": 3, "checkpoint": { "stack": "prod", "latest": latest } }).to_string();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(checkpoint.as_bytes()).unwrap();
    let marked = format!("\u{FEFF}{plain}\r\n");
    for (name, bytes) in [
        ("powershell.json", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("marked.json", marked.clone().into_bytes()),
        ("checkpoint.json", checkpoint.into_bytes()),
        ("checkpoint.json.gz", packed.finish().unwrap()),
    ] {
        project.write(name, bytes);
        assert_eq!(project.report(&format!("diff --state {name}")), want, "{name}");
    }
    project.write("new.json", r#"{"version": 3, "checkpoint": {"stack": "new"}}"#);
    assert_eq!(project.report("diff --state new.json")["state"], json!([]));
}

#[test]
fn a_bad_file_stops_the_run_before_any_edit_and_is_not_quoted() {
    let project = Project::new("new mini.Address(\"ip\", {});", &[]);
    let (whole, code) = (export(&[address("ip")]), project.code());
    for (text, cause) in [
        (&whole[..whole.len() - 9], "cut short"),
        ("", "empty"),
        ("name: hunter2", "not JSON"),
        (r#"{"version": "hunter2"}"#, "neither"),
        (r#"{"version": 4, "terraform_version": "1.9.0", "resources": []}"#, "neither"),
        (r#"{"version": 9, "deployment": {}}"#, "format is 9"),
    ] {
        project.write("bad.json", text);
        let done = project.run("apply --state bad.json");
        let error = String::from_utf8(done.stderr).unwrap();
        assert!(error.contains("bad.json: ") && error.contains(cause), "{error}");
        assert!(!error.contains("hunter2"));
        assert_eq!((done.status.code(), project.code()), (Some(2), code.clone()));
    }
    assert_eq!(project.run("diff --state state.json --output state.json").status.code(), Some(2));
}
