//! Go's tokens, for what needs no syntax tree: imports and layout.

use crate::lang::nominal::is_name_byte;
use crate::text::{BOM, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lexeme {
    /// A name, keyword or number.
    Word,
    /// A string or rune.
    Quoted,
    Comment,
    Mark(u8),
}

pub fn tokens(source: &[u8]) -> impl Iterator<Item = (Lexeme, Span)> {
    let mut end = if source.starts_with(BOM) { BOM.len() } else { 0 };
    std::iter::from_fn(move || {
        let rest = source[end..].trim_ascii_start();
        let through = |closer: &[u8], from: usize| {
            let found = memchr::memmem::find(&rest[from..], closer);
            found.map_or(rest.len(), |at| from + at + closer.len())
        };
        let (lexeme, length) = match *rest {
            [] => return None,
            [b'/', b'/', ..] => (Lexeme::Comment, rest[..through(b"\n", 0)].trim_ascii_end().len()),
            [b'/', b'*', ..] => (Lexeme::Comment, through(b"*/", 2)),
            [b'`', ..] => (Lexeme::Quoted, through(b"`", 1)),
            [quote @ (b'"' | b'\''), ..] => (Lexeme::Quoted, quoted_length(rest, quote)),
            [first, ..] if is_name_byte(first) => {
                (Lexeme::Word, rest.iter().take_while(|&&byte| is_name_byte(byte)).count())
            }
            [mark, ..] => (Lexeme::Mark(mark), 1),
        };
        let start = source.len() - rest.len();
        end = start + length;
        Some((lexeme, Span::new(start, end)))
    })
}

pub fn code(source: &[u8]) -> impl Iterator<Item = (Lexeme, Span)> {
    tokens(source).filter(|(lexeme, _)| *lexeme != Lexeme::Comment)
}

/// The `a` and `B` of each `a.B` that is not itself a member.
pub fn selections(source: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut last = [(Lexeme::Comment, Span::at(0)); 3];
    code(source).filter_map(move |token| {
        let [before, (first, base), dot] = last;
        last = [last[1], last[2], token];
        let is_member = before.0 == Lexeme::Mark(b'.') && !source[..base.start].ends_with(b"...");
        let fits = (first, dot.0, token.0) == (Lexeme::Word, Lexeme::Mark(b'.'), Lexeme::Word);
        (fits && !is_member).then(|| (base.of(source), token.1.of(source)))
    })
}

fn quoted_length(text: &[u8], quote: u8) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != quote && text[at] != b'\n' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}
