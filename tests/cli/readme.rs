//! The README's first command prints the patch that the README shows.

use std::process::Command;

#[test]
fn the_first_command_prints_the_patch_that_is_shown() {
    let root = env!("CARGO_MANIFEST_DIR");
    let readme = include_str!("../../README.md");
    let command = readme.lines().find(|line| line.starts_with("cargo run")).unwrap();
    let arguments = command.split_once(" -- ").unwrap().1.split(' ');
    let output = Command::new(env!("CARGO_BIN_EXE_sdkshift"))
        .args(arguments)
        .current_dir(root)
        .output()
        .unwrap();
    let shown = readme.split_once("```diff\n").unwrap().1.split_once("```").unwrap().0;
    assert!(output.status.success());
    assert!(String::from_utf8(output.stdout).unwrap().ends_with(shown));
}
