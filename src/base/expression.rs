//! Whether one expression differs between two versions of a file, in any language. Layout,
//! comments, quotes, literals' values and renamed variables make no difference, and code that
//! the old version lacks is new, not changed.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::text::{BOM, Span};

/// A stretch of changed lines with more tokens than this counts as new code.
const LARGEST_HUNK: usize = 5_000;
const LITERAL: &[u8] = b"0";
const RENAMED: &[u8] = b"_";

/// A file at the base and now.
pub struct Revision<'a> {
    old: Vec<Token<'a>>,
    new: Vec<Token<'a>>,
    /// For each new token, the old one that it still is.
    origins: Vec<Option<usize>>,
    /// For each old token, whether it is still there.
    kept: Vec<bool>,
}

struct Token<'a> {
    text: &'a [u8],
    /// What is compared: the text, `LITERAL` or `RENAMED`.
    form: &'a [u8],
    start: usize,
    starts_line: bool,
}

impl<'a> Revision<'a> {
    pub fn new(path: &Path, old: &'a [u8], new: &'a [u8]) -> Self {
        let uses_hash = match path.extension().and_then(|it| it.to_str()) {
            Some(extension) => matches!(extension, "py" | "yaml" | "yml"),
            None => !new.ends_with(b";\n"),
        };
        let [mut old, mut new] = [old, new].map(|source| tokens(source, uses_hash));
        let [old_names, new_names] = [&old, &new].map(|all| {
            FxHashSet::from_iter(
                (0..all.len()).filter(|&at| is_variable(all, at)).map(|at| all[at].text),
            )
        });
        for (all, others) in [(&mut old, new_names), (&mut new, old_names)] {
            for at in 0..all.len() {
                if is_variable(all, at) && !others.contains(all[at].text) {
                    all[at].form = RENAMED;
                }
            }
        }
        let origins = align(&old, &new);
        let mut kept = vec![false; old.len()];
        origins.iter().flatten().for_each(|&origin| kept[origin] = true);
        Self { old, new, origins, kept }
    }

    /// Whether the expression at a site, which sets or reads `property`, was changed.
    pub fn changes(&self, site: Span, property: &str) -> bool {
        let at = |offset| self.new.partition_point(|token| token.start < offset);
        let inside = at(site.start)..at(site.end);
        // The site may be `g.zones`, `zones=value`, or only the value.
        let key = inside.start.saturating_sub(2)..inside.start;
        let mut depth = 0;
        let mut outermost = inside.clone().filter(|&at| {
            let text = self.new[at].text;
            depth += i32::from(b"([{".contains(&text[0])) - i32::from(b")]}".contains(&text[0]));
            depth <= 0
        });
        let is_property = |at: &usize| is_spelling(self.new[*at].text, property);
        let named = key.rev().find(is_property).or_else(|| outermost.find(is_property));
        let Some(now) = named else { return self.is_wrapped(inside) };
        let Some(was) = self.origins[now] else { return false };
        let (old_end, new_end) = (end_of_use(&self.old, was), end_of_use(&self.new, now));
        // `join(g.zones)` became `g.zones`, or the other way round.
        let lost_wrapper = wrapper(&self.old, was, old_end).is_some_and(|at| !self.kept[at]);
        let new_wrapper =
            wrapper(&self.new, now, new_end).is_some_and(|at| self.origins[at].is_none());
        shape(&self.old[was..old_end]) != shape(&self.new[now..new_end])
            || lost_wrapper != new_wrapper
    }

    /// For a site that does not name its property: `**options` became `**upgrade(options)`.
    /// A change further inside may be one that `apply` made for another site.
    fn is_wrapped(&self, site: Range<usize>) -> bool {
        let mut words = site.filter(|&at| is_word(&self.new[at].text[0]));
        words.next().is_some_and(|first| {
            self.origins[first].is_none() && words.any(|at| self.origins[at].is_some())
        })
    }
}

/// A property's use without the names of the members inside it, which `apply` may have changed.
fn shape<'a>(tokens: &[Token<'a>]) -> Vec<&'a [u8]> {
    let next = |at: usize| tokens.get(at + 1).map(|token| token.text);
    let is_read = !matches!(next(0), Some(b"=" | b":"));
    let form = |at: usize| match next(at) {
        Some(b"=" | b":") => RENAMED,
        Some(b"(") => tokens[at].form,
        _ if is_read && tokens[at - 1].text == b"." => RENAMED,
        _ => tokens[at].form,
    };
    (1..tokens.len()).map(form).collect()
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

fn is_spelling(word: &[u8], name: &str) -> bool {
    let letters = |text: &[u8]| -> Vec<u8> {
        text.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase).collect()
    };
    // Java reads `getZones()`.
    letters(word) == letters(name.as_bytes())
        || word.strip_prefix(b"get").is_some_and(|rest| letters(rest) == letters(name.as_bytes()))
}

fn is_variable(tokens: &[Token], at: usize) -> bool {
    let is_member = at > 0 && tokens[at - 1].text == b".";
    let is_call = tokens.get(at + 1).is_some_and(|next| next.text == b"(");
    is_word(&tokens[at].text[0]) && tokens[at].form != LITERAL && !is_member && !is_call
}

/// Where what is done with a property ends: after `= value`, or after `[0].name`.
fn end_of_use(tokens: &[Token], property: usize) -> usize {
    let is_set = tokens.get(property + 1).is_some_and(|next| matches!(next.text, b"=" | b":"));
    let is_read = property > 0 && tokens[property - 1].text == b"." || !is_set;
    let mut depth = 0;
    for at in property + 1..tokens.len() {
        let (token, previous) = (&tokens[at], tokens[at - 1].text);
        let goes_on = match token.text {
            b"(" | b"[" | b"{" if depth > 0 || !token.starts_line || at == property + 2 => {
                depth += 1;
                true
            }
            b")" | b"]" | b"}" if depth > 0 => {
                depth -= 1;
                true
            }
            _ if depth > 0 => true,
            b")" | b"]" | b"}" | b"," | b";" => false,
            b"." => true,
            b"?" | b"!" if is_read => {
                tokens.get(at + 1).is_some_and(|next| b".[".contains(&next.text[0]))
            }
            _ if is_read => previous == b".",
            _ => !token.starts_line || at == property + 2,
        };
        if !goes_on {
            return at;
        }
    }
    tokens.len()
}

/// The opening bracket of a list or a call that holds nothing but this read.
fn wrapper(tokens: &[Token], property: usize, end: usize) -> Option<usize> {
    let mut start = property;
    while start >= 2 && tokens[start - 1].text == b"." {
        start -= 2;
    }
    let opener = start.checked_sub(1).filter(|_| start < property)?;
    let is_call = opener > 0 && is_word(&tokens[opener - 1].text[0]);
    match (tokens[opener].text, tokens.get(end)?.text) {
        (b"[", b"]") => Some(opener),
        (b"(", b")") if is_call => Some(opener),
        _ => None,
    }
}

/// Lines are matched first, and then the tokens of those that differ.
fn align(old: &[Token], new: &[Token]) -> Vec<Option<usize>> {
    fn lines<'a>(tokens: &[Token<'a>]) -> (Vec<Vec<&'a [u8]>>, Vec<usize>) {
        let lines = tokens.chunk_by(|_, next| !next.starts_line);
        let texts = lines.map(|line| line.iter().map(|token| token.text).collect()).collect();
        let starts = (0..tokens.len()).filter(|&at| at == 0 || tokens[at].starts_line);
        (texts, starts.chain([tokens.len()]).collect())
    }
    let ((old_lines, old_starts), (new_lines, new_starts)) = (lines(old), lines(new));
    let mut origins = vec![None; new.len()];
    for hunk in capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines) {
        let was = old_starts[hunk.old_range().start]..old_starts[hunk.old_range().end];
        let now = new_starts[hunk.new_range().start]..new_starts[hunk.new_range().end];
        if let DiffOp::Equal { .. } = hunk {
            now.zip(was).for_each(|(now, was)| origins[now] = Some(was));
        } else if was.len() + now.len() <= LARGEST_HUNK {
            let [before, after] = [&old[was.clone()], &new[now.clone()]]
                .map(|tokens| Vec::from_iter(tokens.iter().map(|token| token.form)));
            for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
                if let DiffOp::Equal { .. } = step {
                    for (to, from) in step.new_range().zip(step.old_range()) {
                        origins[now.start + to] = Some(was.start + from);
                    }
                }
            }
        }
    }
    origins
}

/// Without comments, quotes, and the commas and semicolons that formatters add.
fn tokens(source: &[u8], uses_hash: bool) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = if source.starts_with(BOM) { BOM.len() } else { 0 };
    let (mut starts_line, mut quoted_until) = (true, 0);
    while let Some(&byte) = source.get(at) {
        let rest = &source[at..];
        let in_code = at >= quoted_until;
        let until = |end: &[u8]| memchr::memmem::find(rest, end).unwrap_or(rest.len());
        let (length, form) = match byte {
            b'\n' => {
                starts_line = true;
                (1, None)
            }
            b'#' if in_code && uses_hash => (until(b"\n"), None),
            b'/' if in_code && !uses_hash && rest.starts_with(b"//") => (until(b"\n"), None),
            b'/' if in_code && !uses_hash && rest.starts_with(b"/*") => (until(b"*/") + 2, None),
            b'"' | b'\'' | b'`' if in_code => {
                let length = string_length(rest);
                let is_key = rest[length..].starts_with(b":")
                    || tokens.last().is_some_and(|it| it.text == b"[");
                if is_key || rest[..length].contains(&b'{') {
                    // A key is a name, and `"${g.zones}"` holds code.
                    quoted_until = at + length;
                    (1, None)
                } else {
                    (length, Some(LITERAL))
                }
            }
            b'"' | b'\'' | b'`' | b';' => (1, None),
            _ if byte.is_ascii_whitespace() => (1, None),
            _ => {
                let length = rest.iter().take_while(|byte| is_word(byte)).count().max(1);
                (length, Some(if byte.is_ascii_digit() { LITERAL } else { &rest[..length] }))
            }
        };
        if let Some(form) = form {
            if b")]}".contains(&byte) {
                tokens.pop_if(|last| last.text == b",");
            }
            let starts_line = std::mem::take(&mut starts_line);
            tokens.push(Token { text: &rest[..length], form, start: at, starts_line });
        }
        at += length;
    }
    tokens
}

/// With its quotes. One that is not closed on its line ends there.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\n' => return at,
            b'\\' => at += 2,
            _ if byte == text[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}
