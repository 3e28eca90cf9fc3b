//! The part of gofmt that edits disturb: indentation, and the columns of values and comments.
//! A line that these rules would have changed before the edits is not theirs to judge.

use rustc_hash::FxHashSet;

use super::tokens::{Lexeme, tokens};
use crate::text::{Edit, Rendered, Span, line_start};

/// Keys up to this long are always aligned with each other.
const SHORT_KEY: usize = 40;

pub fn edits(before: &[u8], after: &Rendered) -> Vec<Edit> {
    let mut all = Vec::new();
    for rule in [indents, columns] {
        let odd = rule(before, &lines(before), None);
        let odd: FxHashSet<usize> = odd.into_iter().map(|(line, _)| line).collect();
        let is_odd = |line: usize| odd.contains(&after.old_offset(line));
        let found = rule(&after.bytes, &lines(&after.bytes), Some(&is_odd));
        all.extend(found.into_iter().map(|(_, edit)| edit));
    }
    all
}

/// Edits, each with the offset of the first token of its line.
type Corrections = Vec<(usize, Edit)>;

/// Which lines to leave. `None` asks only which lines break a rule by themselves.
type Odd<'a> = Option<&'a dyn Fn(usize) -> bool>;

struct Line {
    tokens: Vec<(Lexeme, Span)>,
    /// The line of the innermost bracket that is open at its start.
    opener: Option<usize>,
    /// It goes on with an expression that the line before left unfinished.
    continues: bool,
    /// It leaves no bracket of its own open.
    is_whole: bool,
    follows_blank: bool,
}

impl Line {
    fn start(&self) -> usize {
        self.tokens[0].1.start
    }

    fn indent(&self, source: &[u8]) -> Span {
        Span::new(line_start(source, self.start()), self.start())
    }

    /// The key and the gap after the colon, if the line starts with `key: value`.
    fn pair(&self, source: &[u8]) -> Option<(Span, Span)> {
        let is_key = |(lexeme, _): &&(Lexeme, Span)| {
            matches!(lexeme, Lexeme::Word | Lexeme::Quoted | Lexeme::Mark(b'.'))
        };
        let length = self.tokens.iter().take_while(is_key).count();
        let [(Lexeme::Mark(b':'), colon), (value, first), ..] = self.tokens[length..] else {
            return None;
        };
        let ends = matches!(self.code_end()?.0, Lexeme::Mark(b',' | b'}' | b')'));
        let is_pair = length > 0 && (ends || !self.is_whole) && value != Lexeme::Mark(b'=');
        (is_pair && self.tokens[0].1.of(source) != b"case")
            .then(|| (Span::new(self.start(), colon.start), Span::new(colon.end, first.start)))
    }

    fn code_end(&self) -> Option<(Lexeme, Span)> {
        self.tokens.iter().rev().find(|(lexeme, _)| *lexeme != Lexeme::Comment).copied()
    }

    /// The gap between the code and a comment after it.
    fn before_comment(&self) -> Option<Span> {
        match self.tokens[..] {
            [.., (_, code), (Lexeme::Comment, comment)] => Some(Span::new(code.end, comment.start)),
            _ => None,
        }
    }
}

fn lines(source: &[u8]) -> Vec<Line> {
    let (mut lines, mut open): (Vec<Line>, Vec<usize>) = (Vec::new(), Vec::new());
    let (mut end, mut continues) = (0, false);
    for (lexeme, span) in tokens(source) {
        let breaks = memchr::memchr_iter(b'\n', &source[end..span.start]).count();
        if breaks > 0 || lines.is_empty() {
            let (opener, follows_blank) = (open.last().copied(), breaks > 1);
            lines.push(Line {
                tokens: Vec::new(),
                opener,
                continues,
                is_whole: true,
                follows_blank,
            });
        }
        let index = lines.len() - 1;
        match lexeme {
            Lexeme::Mark(b'(' | b'[' | b'{') => open.push(index),
            Lexeme::Mark(b')' | b']' | b'}') => drop(open.pop()),
            _ => {}
        }
        if lexeme != Lexeme::Comment {
            let is_step =
                source[..span.end].ends_with(b"++") || source[..span.end].ends_with(b"--");
            continues =
                matches!(lexeme, Lexeme::Mark(mark) if !b"()[]{},:;".contains(&mark) && !is_step);
        }
        let line = &mut lines[index];
        line.tokens.push((lexeme, span));
        line.is_whole = open.last() != Some(&index)
            && (lexeme != Lexeme::Quoted || !span.of(source).contains(&b'\n'))
            && line
                .tokens
                .iter()
                .rev()
                .nth(1)
                .is_none_or(|(_, last)| !last.of(source).contains(&b'\n'));
        end = span.end;
    }
    lines
}

fn indents(source: &[u8], lines: &[Line], odd: Odd) -> Corrections {
    let first = lines.iter().find(|line| line.opener.is_some() && !line.indent(source).is_empty());
    let unit = first.map_or(&b"\t"[..], |line| line.indent(source).of(source));
    let (mut wanted, mut found): (Vec<Vec<u8>>, _) = (Vec::new(), Vec::new());
    for line in lines {
        let own = line.indent(source).of(source);
        let mut indent = own.to_vec();
        if let Some(opener) = line.opener {
            let outer = lines[opener].indent(source).of(source);
            let inside = match line.tokens[0].1.of(source) {
                _ if line.continues || odd.is_some_and(|is_odd| is_odd(line.start())) => {
                    own.strip_prefix(outer)
                }
                b")" | b"]" | b"}" | b"case" | b"default" => Some(&b""[..]),
                _ => Some(unit),
            };
            indent = inside.map_or(indent, |inside| [&wanted[opener], inside].concat());
        }
        if indent != own {
            let text = String::from_utf8_lossy(&indent).into_owned();
            found.push((line.start(), Edit::replace(line.indent(source), text)));
        }
        wanted.push(if odd.is_some() { indent } else { own.to_vec() });
    }
    found
}

fn columns(source: &[u8], lines: &[Line], odd: Odd) -> Corrections {
    let width = |span: Span| String::from_utf8_lossy(span.of(source)).chars().count();
    let mut found = Vec::new();
    let mut pad = |line: &Line, gap: Span, spaces: usize| {
        if gap.end - gap.start != spaces && !odd.is_some_and(|is_odd| is_odd(line.start())) {
            found.push((line.start(), Edit::replace(gap, " ".repeat(spaces))));
        }
    };
    for section in sections(source, lines) {
        let keys = section.iter().filter_map(|line| line.pair(source));
        let longest = keys.map(|(key, _)| width(key)).max().unwrap_or(0);
        let mut commented = Vec::new();
        for line in section {
            let comment = line.before_comment();
            let mut length = comment.map_or(0, |gap| width(Span::new(line.start(), gap.start)));
            if let Some((key, gap)) = line.pair(source) {
                pad(line, gap, longest - width(key) + 1);
                length = (length + longest + 1).saturating_sub(width(key) + width(gap));
            }
            commented.push(comment.map(|gap| (line, gap, length)));
        }
        for run in commented.split(Option::is_none) {
            let longest = run.iter().flatten().map(|found| found.2).max().unwrap_or(0);
            for &(line, gap, length) in run.iter().flatten() {
                pad(line, gap, longest - length + 1);
            }
        }
    }
    found
}

/// The runs of lines that share their columns.
fn sections<'l>(source: &[u8], lines: &'l [Line]) -> Vec<&'l [Line]> {
    let key = |line: &Line| line.pair(source).map(|(key, _)| key.end - key.start);
    let stands_alone = |line: &Line| {
        !line.is_whole
            || matches!(line.tokens[0].0, Lexeme::Comment | Lexeme::Mark(b')' | b']' | b'}'))
    };
    let (mut found, mut start, mut logarithms) = (Vec::new(), 0, Vec::new());
    for (index, line) in lines.iter().enumerate().skip(1) {
        let last = &lines[index - 1];
        logarithms.extend(key(last).map(|size| (size as f64).ln()));
        let mut breaks = line.follows_blank || line.opener != last.opener;
        breaks |= stands_alone(line) || stands_alone(last);
        // A long key is aligned only with keys of about its length.
        if let (Some(before), Some(size)) = (key(last), key(line))
            && before.max(size) > SHORT_KEY
        {
            let usual = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
            breaks |= !(0.4..2.5).contains(&(size as f64 / usual));
        }
        if breaks {
            found.push(&lines[start..index]);
            start = index;
            logarithms.clear();
        }
    }
    found.push(&lines[start..]);
    found
}
