//! Input at and past the limits in docs/limits.md, under a cap on memory and time.

#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use sdkshift::project::MAX_FILE_BYTES;
use sdkshift::syntax::MAX_DEPTH;

const WRAP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/plans/wrap.toml");
/// 1 GiB of address space, and two minutes of processor time.
const CAPPED: &str = r#"ulimit -v 1048576; ulimit -t 120; exec "$@""#;

/// Programs with one site, whose value is `$`.
const PROGRAMS: [(&str, &str); 3] = [
    (
        "a.ts",
        "import * as os from '@pulumi/openstack'\nnew os.compute.ServerGroup('g', { policies: $ })\n",
    ),
    ("a.py", "import pulumi_openstack as os\nos.compute.ServerGroup('g', policies=$)\n"),
    (
        "a.kt",
        "import com.pulumi.openstack.compute.kotlin.serverGroup\n\
         val group = serverGroup(\"g\") { args { policies($) } }\n",
    ),
];

#[test]
fn nesting_is_handled_up_to_the_limit_and_skipped_past_it() {
    for (name, program) in PROGRAMS {
        for (open, close) in [("(", ")"), ("\"b\" + ", "")] {
            let nested = |depth| {
                program.replace('$', &format!("{}\"a\"{}", open.repeat(depth), close.repeat(depth)))
            };
            assert_eq!(sites(name, &nested(MAX_DEPTH - 20)), sites(name, &nested(1)));
            assert_skipped(name, nested(20_000), "nested more than");
        }
    }
}

#[test]
fn brackets_that_are_never_closed_are_skipped() {
    for (name, program) in PROGRAMS {
        assert_skipped(name, program.replace('$', "a") + &"(".repeat(100_000), "nested more than");
    }
}

#[test]
fn a_file_on_which_the_parser_gets_stuck_is_skipped() {
    assert_skipped("a.kt", include_str!("../../fixtures/stuck.kt"), "cannot get past");
}

#[test]
fn a_file_is_handled_up_to_the_size_limit_and_skipped_past_it() {
    let (name, program) = PROGRAMS[0];
    let mut text = program.replace('$', "'a'") + "//";
    text += &"x".repeat(MAX_FILE_BYTES as usize - text.len());
    assert_eq!(sites(name, &text), 1);
    assert_skipped(name, text + "x", "larger than");
}

#[test]
fn a_long_chain_of_types_keeps_its_site() {
    let (name, program) = PROGRAMS[0];
    for (link, length) in [("OLD", 20_000), ("OLD | OLD", 100), ("OLD & { a: 1 }", 5000)] {
        let alias = |n| format!("type T{} = {}\n", n + 1, link.replace("OLD", &format!("T{n}")));
        let aliases: String = (0..length).map(alias).collect();
        let site = program.replace('$', &format!("value as T{length}"));
        assert_eq!(sites(name, &format!("{site}type T0 = string\n{aliases}")), 1, "{link}");
    }
}

#[test]
fn a_program_past_its_budget_is_skipped_and_others_are_migrated() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let site = PROGRAMS[0].1.replace('$', "'a'");
    write("apart.ts", &site);
    // Each of the modules reaches each of the variables.
    let (mut text, mut modules) = (site, String::new());
    for n in 0..500 {
        write(&format!("m{n}.ts"), "export const a = 1\n");
        text += &format!("import * as m{n} from './m{n}'\n");
        modules += &format!("m{n}, ");
    }
    text += &format!("const v0 = [{modules}][pick]\n");
    text.extend((0..10_000).map(|n| format!("const v{} = v{n}\n", n + 1)));
    write("tangled.ts", &text);

    let mut command = Command::new(env!("CARGO_BIN_EXE_sdkshift"));
    command.args(["apply", "--format", "json", "--plan", WRAP]);
    let output = command.current_dir(&folder).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(report["skipped"][0]["path"], "tangled.ts");
    assert!(report["skipped"][0]["reason"].to_string().contains("too large or tangled"));
    assert!(read("tangled.ts") == text);
    assert!(read("apart.ts").contains("['a']"));
}

#[test]
fn one_line_may_hold_thousands_of_sites() {
    let (name, program) = PROGRAMS[0];
    let program = program.replace('$', "'a'").replace('\n', ";");
    let (import, site) = program.split_once(';').unwrap();
    assert_eq!(sites(name, &format!("{import};{}", site.repeat(2000))), 2000);
}

#[test]
fn files_that_the_grammars_would_misread_are_skipped() {
    for (name, program) in PROGRAMS {
        let program = program.replace('$', "a");
        let wide = format!("\u{feff}{program}").encode_utf16().collect::<Vec<_>>();
        assert_skipped(name, Vec::from_iter(wide.into_iter().flat_map(u16::to_le_bytes)), "UTF-16");
        assert_skipped(name, program.replace('\n', "\r"), "CR alone");
        assert_eq!(sites(name, ""), 0);
    }
}

fn sites(name: &str, text: &str) -> usize {
    let report = check(name, text.as_bytes());
    assert_eq!(report["skipped"], serde_json::json!([]), "{name}");
    ["edits", "manual"].iter().map(|key| report[key].as_array().unwrap().len()).sum()
}

fn assert_skipped(name: &str, text: impl AsRef<[u8]>, cause: &str) {
    let reason = check(name, text.as_ref())["skipped"][0]["reason"].to_string();
    assert!(reason.contains(cause), "{name}: {reason}");
}

/// The report on a folder that holds this file, and a link to itself.
fn check(name: &str, bytes: &[u8]) -> serde_json::Value {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", CAPPED, "sh", env!("CARGO_BIN_EXE_sdkshift")]);
    command.args(["check", "--exit-zero", "--format", "json", "--plan", WRAP]);
    let output = command.env("RAYON_NUM_THREADS", "64").current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
