//! Source files as bytes, and edits to them. Knows no language.

mod edit;
mod lines;
mod shell;

use std::path::PathBuf;

pub use edit::{Edit, Layer, Overlap, Piece, Rendered, Template, render};
pub use lines::{
    LineIndex, Position, comment_point, indentation, line_end, line_ending, line_start,
};
pub use shell::{shell_path, shell_word};

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// UTF-8, unless a byte order mark says UTF-16. For files that are read and never edited.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A file as it was read.
#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// A half-open range of bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The empty span at an offset, where text can be inserted.
    pub fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    /// The spans from each start to the next.
    pub fn between(starts: &[usize], end: usize) -> Vec<Self> {
        let ends = starts.iter().skip(1).chain([&end]);
        starts.iter().zip(ends).map(|(&start, &end)| Self::new(start, end)).collect()
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn of(self, source: &[u8]) -> &[u8] {
        &source[self.start..self.end]
    }
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}
