//! The patch, as bytes: `git apply` must give what `apply` writes, whatever the encoding.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use rayon::prelude::*;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::{Look, Outcome, printable};
use crate::report::Rewrite;
use crate::text::Span;

const CONTEXT_LINES: usize = 3;

pub fn print(outcome: &Outcome, look: Look, out: &mut dyn Write) -> io::Result<()> {
    for patch in by_file(outcome) {
        match look {
            Look::Exact => out.write_all(&patch)?,
            Look::Plain | Look::Colored => show(&patch, look, out)?,
        }
    }
    Ok(())
}

pub fn by_file(outcome: &Outcome) -> Vec<Vec<u8>> {
    outcome.rewrites.par_iter().map(|file| diff(&outcome.rooted(&file.before.path), file)).collect()
}

fn diff(path: &[u8], file: &Rewrite) -> Vec<u8> {
    let (a, b) = (quoted(b"a/", path), quoted(b"b/", path));
    // GNU patch ends a name at a space unless a tab follows.
    let end: &[u8] = if path.contains(&b' ') { b"\t\n" } else { b"\n" };
    let mut patch =
        [b"diff --git ", &a[..], b" ", &b, b"\n--- ", &a, end, b"+++ ", &b, end].concat();
    let (old, new) = (lines(&file.before.bytes), lines(&file.after.bytes));
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES) {
        let old_count = hunk.iter().map(|op| op.old_range().len()).sum();
        let new_count = hunk.iter().map(|op| op.new_range().len()).sum();
        let (from, to) =
            (range(hunk[0].old_range(), old_count), range(hunk[0].new_range(), new_count));
        patch.extend(format!("@@ -{from} +{to} @@\n").bytes());
        for op in hunk {
            if op.tag() == DiffTag::Equal {
                push_lines(&mut patch, b' ', &old[op.old_range()]);
            } else {
                push_lines(&mut patch, b'-', &old[op.old_range()]);
                push_lines(&mut patch, b'+', &new[op.new_range()]);
            }
        }
    }
    patch
}

/// Each run of lines that differs, and the bytes that take its place.
pub fn changed_lines(file: &Rewrite) -> Vec<(Span, Vec<u8>)> {
    let (old, new) = (lines(&file.before.bytes), lines(&file.after.bytes));
    let (mut start, mut changes) = (0, Vec::new());
    for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let end = start + old[op.old_range()].iter().map(|line| line.len()).sum::<usize>();
        if op.tag() != DiffTag::Equal {
            changes.push((Span::new(start, end), new[op.new_range()].concat()));
        }
        start = end;
    }
    changes
}

/// Only LF ends a line, as in git. `similar` would also split at a lone CR.
fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

fn range(first: Range<usize>, count: usize) -> String {
    match count {
        0 => format!("{},0", first.start),
        1 => format!("{}", first.start + 1),
        _ => format!("{},{count}", first.start + 1),
    }
}

fn push_lines(patch: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for line in lines {
        patch.push(sign);
        patch.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            patch.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}

/// A name as git writes it with `core.quotePath` off.
fn quoted(prefix: &[u8], path: &[u8]) -> Vec<u8> {
    let is_special = |byte: &u8| byte.is_ascii_control() || matches!(byte, b'"' | b'\\');
    if !path.iter().any(is_special) {
        return [prefix, path].concat();
    }
    let escape = |byte: &u8| match byte {
        b'"' | b'\\' => vec![b'\\', *byte],
        _ if is_special(byte) => format!("\\{byte:03o}").into_bytes(),
        _ => vec![*byte],
    };
    [b"\"", prefix, &path.iter().flat_map(escape).collect::<Vec<_>>(), b"\""].concat()
}

/// One file's patch for a person to read.
pub fn show(patch: &[u8], look: Look, out: &mut dyn Write) -> io::Result<()> {
    for (index, line) in String::from_utf8_lossy(patch).lines().enumerate() {
        let style = look.style(match line.bytes().next() {
            _ if index < 3 => Style::new().bold(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            _ => Style::new(),
        });
        writeln!(out, "{style}{}{style:#}", printable(line))?;
    }
    Ok(())
}
