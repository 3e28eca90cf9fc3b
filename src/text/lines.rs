//! Lines and columns. Only LF ends a line.

use memchr::{memchr, memchr_iter, memrchr};

use super::{BOM, Span};

/// Both start at 1. Columns count characters, without the byte order mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub struct LineIndex<'a> {
    source: &'a [u8],
    starts: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let starts = [0].into_iter().chain(memchr_iter(b'\n', source).map(|at| at + 1)).collect();
        Self { source, starts }
    }

    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        let before = &self.source[self.starts[line - 1]..offset];
        let before = before.strip_prefix(BOM).filter(|_| line == 1).unwrap_or(before);
        // A byte that is not UTF-8 is one character of a legacy encoding.
        let widths = before.utf8_chunks().map(|c| c.valid().chars().count() + c.invalid().len());
        Position { line, column: widths.sum::<usize>() + 1 }
    }
}

pub fn line_start(source: &[u8], offset: usize) -> usize {
    memrchr(b'\n', &source[..offset]).map_or(0, |at| at + 1)
}

/// Where the text of the line stops, before its CRLF or LF.
pub fn line_end(source: &[u8], offset: usize) -> usize {
    match memchr(b'\n', &source[offset..]).map(|at| offset + at) {
        Some(end) if end > offset && source[end - 1] == b'\r' => end - 1,
        Some(end) => end,
        None => source.len(),
    }
}

/// The first line end from here at which a comment can start: not in one of `strings`, and not
/// after a backslash.
pub fn comment_point(source: &[u8], offset: usize, strings: &[Span]) -> usize {
    let mut end = line_end(source, offset);
    while end < source.len()
        && (source[..end].ends_with(b"\\")
            || strings.iter().any(|string| string.start < end && end < string.end))
    {
        end = line_end(source, end + if source[end] == b'\r' { 2 } else { 1 });
    }
    end
}

/// The ending that a line inserted beside this one should have.
pub fn line_ending(source: &[u8], offset: usize) -> &'static str {
    let after = memchr(b'\n', &source[offset..]).map(|at| offset + at);
    match after.or_else(|| memrchr(b'\n', source)) {
        Some(at) if source[..at].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

pub fn indentation(source: &[u8], offset: usize) -> String {
    let line = &source[line_start(source, offset)..];
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).map(|&b| char::from(b)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_in_any_encoding() {
        let source = b"\xEF\xBB\xBF\xC3\xA9=1\r\n\xE9\xE9=2";
        let index = LineIndex::new(source);
        assert_eq!(index.position(5), Position { line: 1, column: 2 });
        assert_eq!(index.position(11), Position { line: 2, column: 3 });
        assert_eq!(line_end(source, 0), 7);
        assert_eq!(line_ending(source, 11), "\r\n");
    }
}
