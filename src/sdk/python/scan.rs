//! Cuts Python text into logical lines and blocks, without building a tree.

use memchr::memchr;

use crate::sdk::punctuation::{byte_set, parenthesised, split_outside, string, string_end, word};

/// One statement, or the head of one, however many physical lines it takes.
pub struct Line<'a> {
    indent: usize,
    pub text: &'a str,
}

/// A line with what is indented under it.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub decorators: &'a [Line<'a>],
    pub head: &'a str,
    pub body: &'a [Line<'a>],
}

pub struct DeclaredParameter<'a> {
    pub name: &'a str,
    pub annotation: Option<&'a str>,
}

/// `None` if the text is cut short inside a string or brackets.
pub fn lines(text: &str) -> Option<Vec<Line<'_>>> {
    let mut rest = text;
    let mut lines = Vec::new();
    while !rest.is_empty() {
        let indent = rest.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let (line, after) = rest[indent..].split_at(line_end(&rest.as_bytes()[indent..])?);
        let text = line.trim_ascii();
        if !text.is_empty() && !text.starts_with('#') {
            lines.push(Line { indent, text });
        }
        rest = after;
    }
    Some(lines)
}

/// The outermost statements among `lines`.
pub fn blocks<'a>(mut lines: &'a [Line<'a>]) -> impl Iterator<Item = Block<'a>> {
    std::iter::from_fn(move || {
        let (decorators, rest) =
            lines.split_at(lines.iter().position(|l| !l.text.starts_with('@'))?);
        let (head, rest) = rest.split_first()?;
        let body;
        (body, lines) = rest.split_at(rest.iter().take_while(|l| l.indent > head.indent).count());
        Some(Block { decorators, head: head.text, body })
    })
}

impl<'a> Block<'a> {
    /// The name that this defines, if it begins with `keyword`: `class` or `def`.
    pub fn defines(&self, keyword: &str) -> Option<&'a str> {
        let (first, rest) = word(self.head);
        (first == keyword).then(|| word(rest).0)
    }

    pub fn methods(&self, name: &str) -> impl Iterator<Item = Block<'a>> {
        blocks(self.body).filter(move |block| block.defines("def") == Some(name))
    }

    pub fn parameters(&self) -> impl Iterator<Item = DeclaredParameter<'a>> + use<'a> {
        let all = split_outside(parenthesised(self.head).unwrap_or_default().0, b',').map(|text| {
            let (name, rest) = word(text);
            let annotation =
                rest.strip_prefix(':').and_then(|rest| split_outside(rest, b'=').next());
            DeclaredParameter { name, annotation }
        });
        all.filter(|parameter| !parameter.name.is_empty())
    }

    pub fn return_type(&self) -> Option<&'a str> {
        Some(self.head.rsplit_once("->")?.1.trim_end_matches(':'))
    }

    pub fn docstring(&self) -> String {
        self.body.first().and_then(|line| string(line.text)).unwrap_or_default()
    }

    /// What follows `start` on each line that begins with it, at any depth.
    pub fn after(&self, start: &str) -> impl Iterator<Item = &'a str> {
        self.body.iter().filter_map(move |line| line.text.strip_prefix(start))
    }
}

fn line_end(bytes: &[u8]) -> Option<usize> {
    const MATTERS: [bool; 256] = byte_set(b"\n#\"'()[]{}");
    let (mut at, mut depth) = (0, 0usize);
    while let Some(skipped) = bytes[at..].iter().position(|&byte| MATTERS[usize::from(byte)]) {
        at += skipped;
        match bytes[at] {
            b'\n' if depth == 0 => return Some(at + 1),
            b'\n' => {}
            b'#' => at = memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |end| at + end) - 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            _ => at = string_end(bytes, at)? - 1,
        }
        at += 1;
    }
    (depth == 0).then_some(bytes.len())
}
