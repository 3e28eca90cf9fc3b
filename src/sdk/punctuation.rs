//! Quotes and brackets, which TypeScript and Python write alike.

use std::ops::Range;

use memchr::memchr2;

/// Far deeper than generated types nest. Past it a type is unknown, which bounds the recursion.
pub const DEEPEST_TYPE: usize = 32;

pub const TRUNCATED: &str = "is truncated or damaged";

/// The offset just past the string whose opening quote is at `start`.
pub fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let quote = bytes[start];
    let fence = &[quote; 3][..if bytes[start..].starts_with(&[quote; 3]) { 3 } else { 1 }];
    let mut at = start + fence.len();
    loop {
        at += memchr2(quote, b'\\', bytes.get(at..)?)?;
        if bytes[at..].starts_with(fence) {
            return Some(at + fence.len());
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
}

/// The value of the string literal that `text` begins with.
pub fn string(text: &str) -> Option<String> {
    let text = text.trim_ascii_start();
    if !text.starts_with(['"', '\'']) {
        return None;
    }
    let end = string_end(text.as_bytes(), 0)?;
    let fence = if end >= 6 && text.as_bytes()[1] == text.as_bytes()[0] { 3 } else { 1 };
    let mut rest = &text[fence..end - fence];
    let mut value = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        value += plain;
        let mut letters = escape.chars();
        match letters.next()? {
            'n' => value.push('\n'),
            letter @ ('\\' | '"' | '\'') => value.push(letter),
            other => value.extend(['\\', other]),
        }
        rest = letters.as_str();
    }
    Some(value + rest)
}

/// The value of each string literal that directly follows `marker`.
pub fn strings_after<'a>(text: &'a str, marker: &'a str) -> impl Iterator<Item = String> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), marker)
        .filter_map(move |at| string(&text[at + marker.len()..]))
}

/// The trimmed pieces between separators that stand outside all brackets and strings.
pub fn split_outside(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    let pieces = std::iter::from_fn(move || {
        let text = rest?;
        let end = find_outside(text, separator);
        rest = end.map(|end| &text[end + 1..]);
        Some(text[..end.unwrap_or(text.len())].trim_ascii())
    });
    pieces.filter(|piece| !piece.is_empty())
}

/// What stands in the first pair of round brackets, and what follows them.
pub fn parenthesised(text: &str) -> Option<(&str, &str)> {
    let inside = text.split_once('(')?.1;
    let end = find_outside(inside, b')')?;
    Some((&inside[..end], &inside[end + 1..]))
}

fn find_outside(text: &str, wanted: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    // Most types hold no separator at all.
    memchr::memchr(wanted, bytes)?;
    let (mut at, mut depth) = (0, 0usize);
    loop {
        match *bytes.get(at)? {
            byte if byte == wanted && depth == 0 => return Some(at),
            b'"' | b'\'' => at = string_end(bytes, at)? - 1,
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b'>' if bytes[..at].ends_with(b"=") => {}
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
}

/// The identifier that `text` begins with, which may be empty, and the rest without leading space.
pub fn word(text: &str) -> (&str, &str) {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 128..);
    let (word, rest) = text.split_at(text.bytes().take_while(|&byte| is_letter(byte)).count());
    (word, rest.trim_ascii_start())
}

/// Where `part`, which is a slice of `whole`, lies in it.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// A table that says of each byte whether it is a member, for the scanners' inner loops.
pub const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [first, rest @ ..] = members {
        table[*first as usize] = true;
        members = rest;
    }
    table
}
