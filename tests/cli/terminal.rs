//! The binary in a pseudo-terminal: colour, control characters and `--interactive`.
#![cfg(unix)]

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::Mutex;

use crate::sandbox::{Sandbox, program};

const PROMPT_END: &[u8] = b"none of the rest: ";

/// Types the next answer at each prompt. Gives the exit status and all that the screen received.
fn converse(mut command: Command, answers: &[&str]) -> (i32, String) {
    // A child started meanwhile would inherit this terminal and hold it open.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: openpty gives two new descriptors, which nothing else owns.
    let [mut terminal, device] = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
        [ours, theirs].map(|descriptor| File::from_raw_fd(descriptor))
    };
    command.stdin(device.try_clone().unwrap()).stdout(device.try_clone().unwrap()).stderr(device);
    let mut child = command.spawn().unwrap();
    drop(command);
    let (mut screen, mut answers, mut byte) = (Vec::new(), answers.iter(), [0]);
    while terminal.read_exact(&mut byte).is_ok() {
        screen.extend(byte);
        if screen.ends_with(PROMPT_END) {
            // Ctrl-D, so that a question too many ends the run.
            writeln!(terminal, "{}", answers.next().unwrap_or(&"\u{4}")).unwrap();
        }
    }
    let screen = String::from_utf8(screen).unwrap();
    assert_eq!(answers.next(), None, "{screen}");
    (child.wait().unwrap().code().unwrap(), screen)
}

fn in_colour(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(arguments);
    command.env_clear().env("TERM", "xterm");
    command
}

#[test]
fn a_diff_is_coloured_unless_no_color_is_set_and_code_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new(&["policies: \"a\" /* \u{1b}[2J */"]);
    let (_, screen) = converse(in_colour(&sandbox, "diff --plan plan.toml"), &[]);
    assert!(screen.contains("\u{1b}[32m+new acme.Group(") && screen.contains("␛[2J"), "{screen}");
    let mut plain = in_colour(&sandbox, "diff --plan plan.toml");
    plain.env("NO_COLOR", "1");
    let (_, screen) = converse(plain, &[]);
    assert!(screen.contains("\n+new acme.Group(") && !screen.contains('\u{1b}'), "{screen}");
}

#[test]
fn each_fix_is_accepted_or_skipped() {
    let [old, new] = [r#"policies: "a""#, r#"policies: ["a"]"#];
    for (answers, want, status) in [
        (&["y", "what", "", "n", "YES"][..], [new, old, new], 1),
        (&["n", "a"], [old, new, new], 1),
        (&["y", "q"], [new, old, old], 1),
        (&["a"], [new, new, new], 0),
        (&["y", "\u{4}"], [old, old, old], 2),
    ] {
        let sandbox = Sandbox::new(&[old; 3]);
        let (got, screen) = converse(in_colour(&sandbox, "apply -i --plan plan.toml"), answers);
        assert_eq!((got, sandbox.read("index.ts")), (status, program(&want)), "{screen}");
    }
}

#[test]
fn a_suggested_rename_is_offered_once_and_then_as_fixes() {
    let [old, new] = [r#"name: "n""#, r#"title: "n""#];
    for (answers, want, status) in [(&["y", "y", "y"][..], new, 0), (&["n"], old, 1)] {
        let sandbox = Sandbox::new(&[old; 2]);
        let (got, screen) = converse(in_colour(&sandbox, "apply -i --plan plan.toml"), answers);
        assert_eq!((got, sandbox.read("index.ts")), (status, program(&[want; 2])), "{screen}");
    }
}
