//! Writing files, and the patch that must give the same bytes.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use crate::reports::{Folder, print, wrap_old};
use sdkshift::error::Result;
use sdkshift::output::write::{Journal, interrupted, resume, withdraw_unwritable, write};
use sdkshift::output::{Format, Look};
use sdkshift::report::{Report, Rewrite, rewrite};
use sdkshift::text::{Edit, SourceFile, Span};

const COMMAND: &str = "sdkshift apply";

fn roots(folder: &Folder) -> [PathBuf; 1] {
    [folder.root.clone()]
}

fn rewrites(report: &Report) -> Vec<Rewrite> {
    rewrite(&report.fixes).unwrap()
}

fn apply(report: &mut Report, folder: &Folder) -> Result<()> {
    withdraw_unwritable(report)?;
    write(&rewrites(report), &roots(folder), COMMAND)
}

/// Each entry of the folder as "name: text", so that litter shows.
fn listing(folder: &Path) -> Vec<String> {
    let entry = |entry: fs::DirEntry| {
        format!("{}: {}", entry.file_name().display(), fs::read_to_string(entry.path()).unwrap())
    };
    let mut entries: Vec<String> = fs::read_dir(folder).unwrap().flatten().map(entry).collect();
    entries.sort();
    entries
}

fn two_files(folder: &Folder) -> [Arc<SourceFile>; 2] {
    [folder.file("a", "old a"), folder.file("b", "old b")]
}

#[test]
fn git_apply_gives_the_same_bytes_as_writing() {
    let far_apart = format!("old\n{}old\n{}old\n", "x\n".repeat(6), "x\n".repeat(7));
    let long_name = "n".repeat(255);
    let samples: [(&str, &[u8], &[u8]); 15] = [
        ("bom.ts", b"\xEF\xBB\xBFold\n", b"\xEF\xBB\xBF[old]\n"),
        ("crlf.ts", b"a\r\nold\r\nb\r\n", b"a\r\n[old]\r\nb\r\n"),
        ("mixed.ts", b"a\r\nold\nb\r\n", b"a\r\n[old]\nb\r\n"),
        ("cr.ts", b"a\rold\rb\nc\r", b"a\r[old]\rb\nc\r"),
        ("latin1.py", b"# \xE9\nold # \xFC\n", b"# \xE9\n[old] # \xFC\n"),
        ("nul.ts", b"\0\nold\n", b"\0\n[old]\n"),
        ("unended.ts", b"a\nold", b"a\n[old]"),
        ("unended-context.ts", b"old\n-- a", b"[old]\n-- a"),
        ("hunks.ts", far_apart.as_bytes(), &far_apart.replace("old", "[old]").into_bytes()),
        ("a b/c d.ts", b"old\n", b"[old]\n"),
        ("-trailing space ", b"old\n", b"[old]\n"),
        ("日本/ü.ts", b"old\n", b"[old]\n"),
        ("tab\t\"quote\" \\.ts", b"old\n", b"[old]\n"),
        ("new\nline\u{1b}.ts", b"old\n", b"[old]\n"),
        (&long_name, b"old\n", b"[old]\n"),
    ];
    let [written, patched] = [Folder::new(), Folder::new()];
    let [mut report, twin] = [&written, &patched].map(|folder| {
        let mut report = wrap_old(&samples.map(|(name, old, _)| folder.file(name, old)));
        let edits = &mut report.fixes[0].edits;
        edits.push((folder.file("filled", ""), Edit::insert(0, "a\n")));
        edits.push((folder.file("emptied", "a\n"), Edit::delete(Span::new(0, 2))));
        report
    });
    apply(&mut report, &written).unwrap();
    patched.file("all.patch", print(Format::Patch, &twin, &patched.setting(), Look::Exact));
    for arguments in
        [&["init", "--quiet"][..], &["-c", "core.autocrlf=false", "apply", "all.patch"]]
    {
        let git = Command::new("git").args(arguments).current_dir(&patched.root).output().unwrap();
        assert!(git.status.success(), "{}", String::from_utf8_lossy(&git.stderr));
    }
    let resized: [(&str, &[u8], &[u8]); 2] = [("filled", b"", b"a\n"), ("emptied", b"a\n", b"")];
    for (name, _, want) in samples.into_iter().chain(resized) {
        assert_eq!(fs::read(written.root.join(name)).unwrap(), want, "written {name}");
        assert_eq!(fs::read(patched.root.join(name)).unwrap(), want, "patched {name}");
    }
}

#[test]
fn modes_survive_and_nothing_is_left_behind() {
    let folder = Folder::new();
    let files = two_files(&folder);
    let modes = [0o750, 0o600];
    for (file, mode) in files.iter().zip(modes) {
        fs::set_permissions(&file.path, Permissions::from_mode(mode)).unwrap();
    }
    apply(&mut wrap_old(&files), &folder).unwrap();
    assert_eq!(listing(&folder.root), ["a: [old] a", "b: [old] b"]);
    assert_eq!(files.map(|file| fs::metadata(&file.path).unwrap().mode() & 0o777), modes);
}

#[test]
fn many_files_are_written_all_or_none() {
    let folder = Folder::new();
    let files: Vec<_> = (0..200).map(|index| folder.file(index.to_string(), "old")).collect();
    let count = |text| listing(&folder.root).iter().filter(|entry| entry.ends_with(text)).count();
    fs::write(&files[150].path, "edited").unwrap();
    assert!(apply(&mut wrap_old(&files), &folder).is_err());
    assert_eq!((count(": old"), count("")), (199, 200));

    fs::write(&files[150].path, "old").unwrap();
    apply(&mut wrap_old(&files), &folder).unwrap();
    assert_eq!((count(": [old]"), count("")), (200, 200));
}

#[test]
fn a_read_only_file_withdraws_the_whole_of_each_fix_that_touches_it() {
    let folder = Folder::new();
    let [a, b] = two_files(&folder);
    fs::set_permissions(&b.path, Permissions::from_mode(0o444)).unwrap();
    let mut report = wrap_old(&[a, folder.file("c", "old c")]);
    report.fixes[0].edits.push((b.clone(), Edit::insert(0, "x")));
    apply(&mut report, &folder).unwrap();
    assert_eq!(listing(&folder.root), ["a: old a", "b: old b", "c: [old] c"]);
    assert_eq!((report.fixes.len(), report.manual.len()), (1, 1));
    assert_eq!(report.skipped[0].path, b.path);
    assert!(report.skipped[0].reason.contains("read-only"));
}

#[test]
fn hard_links_stay_linked_and_are_never_written_through() {
    let (folder, outside) = (Folder::new(), Folder::new());
    let [a, b] = two_files(&folder);
    let twin = Arc::new(SourceFile { path: folder.root.join("a2"), bytes: a.bytes.clone() });
    fs::hard_link(&a.path, &twin.path).unwrap();
    fs::hard_link(&b.path, outside.root.join("b")).unwrap();
    let mut report = wrap_old(&[a.clone(), twin.clone(), b.clone()]);
    apply(&mut report, &folder).unwrap();
    assert_eq!(listing(&folder.root), ["a2: [old] a", "a: [old] a", "b: old b"]);
    let inode = |path: &Path| fs::metadata(path).unwrap().ino();
    assert_eq!(inode(&a.path), inode(&twin.path));
    assert_eq!(inode(&b.path), inode(&outside.root.join("b")));
    assert!(report.skipped[0].reason.contains("hard link"));
}

#[test]
fn a_file_changed_since_it_was_read_stops_the_whole_write() {
    let folder = Folder::new();
    let mut report = wrap_old(&two_files(&folder));
    folder.file("b", "old B");
    let error = apply(&mut report, &folder).unwrap_err();
    assert!(error.cause.ends_with("/b: changed while sdkshift was running"), "{error}");
    assert_eq!(listing(&folder.root), ["a: old a", "b: old B"]);
}

/// Stages both files and stops, as a killed run does.
fn staged(folder: &Folder) -> Journal {
    Journal::stage(&rewrites(&wrap_old(&two_files(folder))), &roots(folder), COMMAND).unwrap()
}

fn killed_after_one_rename(folder: &Folder) {
    drop(staged(folder));
    let mut paths = fs::read_dir(&folder.root).unwrap().flatten().map(|entry| entry.path());
    let new_a = paths.find(|path| fs::read(path).unwrap() == b"[old] a").unwrap();
    fs::rename(new_a, folder.root.join("a")).unwrap();
}

#[test]
fn a_killed_run_is_finished_by_no_other_command_and_dropped_once_it_is_undone() {
    let folder = Folder::new();
    killed_after_one_rename(&folder);
    let error = resume(&roots(&folder), "sdkshift apply --plan other").unwrap_err();
    assert!(error.remedy.starts_with("Finish it with `sdkshift apply`"), "{error}");
    assert!(interrupted(&roots(&folder)).is_some());
    folder.file("a", "old a");
    assert_eq!(interrupted(&roots(&folder)), None);
    assert_eq!(resume(&roots(&folder), COMMAND), Ok(None));
    assert_eq!(listing(&folder.root), ["a: old a", "b: old b"]);
}

#[test]
fn extended_attributes_survive() {
    let folder = Folder::new();
    let files = two_files(&folder);
    // Not every file system has them.
    if xattr::set(&files[0].path, "user.origin", b"kept").is_ok() {
        apply(&mut wrap_old(&files), &folder).unwrap();
        assert_eq!(xattr::get(&files[0].path, "user.origin").unwrap().unwrap(), b"kept");
    }
}

#[test]
fn a_run_killed_between_renames_is_finished_even_after_a_move() {
    let (first, folder) = (Folder::new(), Folder::new());
    killed_after_one_rename(&first);
    fs::rename(&first.root, &folder.root).unwrap();
    let note = resume(&roots(&folder), COMMAND).unwrap().unwrap();
    assert_eq!(note, "Finished an interrupted `apply`, which wrote 2 files (a, b).");
    assert_eq!(listing(&folder.root), ["a: [old] a", "b: [old] b"]);
}

#[test]
fn a_run_killed_while_staging_is_undone() {
    let folder = Folder::new();
    drop(staged(&folder));
    let path = folder.root.join(".sdkshift-journal");
    let journal = fs::read(&path).unwrap();
    // The staged files exist only once the list is whole, so the first cut removes them.
    for length in [journal.len() - 1, journal.len() / 2, 0] {
        fs::write(&path, &journal[..length]).unwrap();
        assert_eq!(resume(&roots(&folder), COMMAND), Ok(None));
        assert_eq!(listing(&folder.root), ["a: old a", "b: old b"]);
    }
}

#[test]
fn an_edit_made_after_the_kill_is_kept() {
    let folder = Folder::new();
    killed_after_one_rename(&folder);
    folder.file("b", "mine");
    let error = resume(&roots(&folder), COMMAND).unwrap_err();
    assert!(error.remedy.starts_with("Written: 1 file (a). Left as found: 1 file (b)."), "{error}");
    assert_eq!(listing(&folder.root), ["a: [old] a", "b: mine"]);
}

#[test]
fn another_run_does_not_disturb_an_unfinished_one() {
    let folder = Folder::new();
    let journal = staged(&folder);
    assert!(
        resume(&roots(&folder), COMMAND).unwrap_err().remedy.contains("other `sdkshift apply`")
    );
    let error = apply(&mut wrap_old(&two_files(&folder)), &folder).unwrap_err();
    assert!(error.cause.ends_with("left by an `apply` that did not finish"), "{error}");
    journal.commit().unwrap();
    assert_eq!(listing(&folder.root), ["a: [old] a", "b: [old] b"]);
}

#[test]
fn a_journal_never_reaches_outside_the_given_paths() {
    let folder = Folder::new();
    drop(staged(&folder));
    let error = resume(&[folder.root.join("a")], COMMAND).unwrap_err();
    assert!(error.remedy.contains("the same paths"), "{error}");
    assert_eq!(fs::read(folder.root.join("b")).unwrap(), b"old b");
}
