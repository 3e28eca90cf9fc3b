//! Hides from the grammar the valid Kotlin that it misreads. Every byte keeps its place, and
//! names and strings are read from the source, so a mask inside a string or comment does no harm.

use memchr::memmem;

use crate::lang::nominal::is_name_byte;

/// Words that the grammar always takes for keywords, and that setters have as names.
const SOFT_KEYWORDS: &str = "abstract actual by dynamic expect external final infix inline inner \
    internal open override private protected public sealed suspend where";

pub fn masked(source: &[u8]) -> Vec<u8> {
    let mut text = source.to_vec();
    for line in text.split_inclusive_mut(|&byte| byte == b'\n') {
        rename_soft_keywords(line);
        blank_type_arguments(line);
        // The scanner never returns from an annotation that no line break follows.
        if !line.ends_with(b"\n") {
            replace_starts(line, b"@", b'_', |_| true);
        }
        break_class_bodies(line);
    }
    text
}

fn rename_soft_keywords(line: &mut [u8]) {
    for word in SOFT_KEYWORDS.split(' ') {
        // `suspend () -> Unit` is a type.
        let is_call =
            |rest: &[u8]| rest.starts_with(b"(") || rest.trim_ascii_start().starts_with(b"{");
        replace_starts(line, word.as_bytes(), b'_', is_call);
    }
    // After a variable, this would start its accessor.
    replace_starts(line, b"set", b'_', |rest| rest.trim_ascii_start().starts_with(b"{"));
}

/// Replaces the first byte of each such word whose following text passes the test.
fn replace_starts(line: &mut [u8], word: &[u8], by: u8, test: impl Fn(&[u8]) -> bool) {
    for at in 0..line.len() {
        let starts_word = at == 0 || !is_name_byte(line[at - 1]);
        if starts_word && line[at..].strip_prefix(word).is_some_and(&test) {
            line[at] = by;
        }
    }
}

/// `listOf<String>("a")` parses as two comparisons.
fn blank_type_arguments(line: &mut [u8]) {
    let mut open = Vec::new();
    for at in 1..line.len() {
        match line[at] {
            b'<' if is_name_byte(line[at - 1]) => open.push(at),
            b'>' => {
                let start = open.pop().filter(|_| line.get(at + 1) == Some(&b'('));
                start.into_iter().for_each(|start| line[start..=at].fill(b' '));
            }
            byte if is_name_byte(byte) || b".,? *".contains(&byte) => {}
            _ => open.clear(),
        }
    }
}

/// The last member of a class needs a line break after it.
fn break_class_bodies(line: &mut [u8]) {
    let start = ["class ", "object ", "interface "]
        .iter()
        .filter_map(|word| memmem::find(line, word.as_bytes()))
        .min();
    let end = memmem::find(line, b"//").unwrap_or(line.len());
    for at in start.unwrap_or(end)..end {
        if line[at..].starts_with(b" }") {
            line[at] = b'\n';
        }
    }
}
