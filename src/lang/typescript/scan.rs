//! What can be learnt about a file without parsing it.

use memchr::{memchr, memchr2, memmem};

use crate::lang::COMPUTED;
use crate::text::Span;

/// Every string after `from`, `import` or `require`, also in comments.
pub fn specifiers(source: &[u8]) -> Vec<String> {
    let mut found = Vec::new();
    for keyword in ["from", "import", "require("] {
        for at in memmem::find_iter(source, keyword)
            .filter(|&at| !source[..at].ends_with(b".") || source[..at].ends_with(b"..."))
        {
            let rest = source[at + keyword.len()..].trim_ascii_start();
            let rest = rest.strip_prefix(b"(").unwrap_or(rest).trim_ascii_start();
            let is_call = keyword.ends_with('(') || source[at + keyword.len()..].starts_with(b"(");
            let is_literal = matches!(rest.first(), Some(b'"' | b'\''))
                && !rest[..memchr(b')', rest).unwrap_or(0)].contains(&b'+');
            if is_call && keyword != "from" && !is_literal {
                found.push(COMPUTED.to_owned());
            }
            if let [quote @ (b'"' | b'\'' | b'`'), rest @ ..] = rest
                && let Some(end) = memchr2(*quote, b'\n', rest)
                && !rest.starts_with(b"@pulumi/")
            {
                found.push(String::from_utf8_lossy(&rest[..end]).into_owned());
            }
        }
    }
    found
}

/// Splits before each line that starts with a word, outside all brackets, after a `;` or `}`.
/// Gives up at a `/` that may start a regular expression or close a JSX tag.
pub fn statements(source: &[u8]) -> Option<Vec<Span>> {
    const CONTINUATIONS: [&str; 9] =
        ["else", "catch", "finally", "while", "from", "as", "satisfies", "in", "extends"];
    let mut starts = vec![0];
    // The closing bracket of each level; a backtick for the `}` that resumes a template.
    let mut open = Vec::new();
    let mut last = b' ';
    let mut at = 0;
    while let Some(&byte) = source.get(at) {
        at += 1;
        match byte {
            b' ' | b'\t' | b'\r' => continue,
            b'\n' => {
                let line = &source[at..];
                let word = &line[..line.iter().take_while(|b| b.is_ascii_alphabetic()).count()];
                let goes_on = || CONTINUATIONS.iter().any(|other| other.as_bytes() == word);
                if open.is_empty() && matches!(last, b';' | b'}') && !word.is_empty() && !goes_on()
                {
                    starts.push(at);
                }
                continue;
            }
            b'/' => {
                let rest = &source[at..];
                at += match rest.first()? {
                    b'/' => memchr(b'\n', rest).unwrap_or(rest.len()),
                    b'*' => memmem::find(&rest[1..], b"*/")? + 3,
                    _ => return None,
                };
                continue;
            }
            b'"' | b'\'' => at = past_string(source, at, byte)?,
            b'`' => at = past_template(source, at, &mut open)?,
            b'(' => open.push(b')'),
            b'[' => open.push(b']'),
            b'{' => open.push(b'}'),
            b')' | b']' | b'}' => match open.pop()? {
                b'`' => {
                    at = past_template(source, at, &mut open)?;
                    last = b'`';
                    continue;
                }
                expected if expected == byte => {}
                _ => return None,
            },
            _ => {}
        }
        last = byte;
    }
    open.is_empty().then(|| Span::between(&starts, source.len()))
}

fn past_string(source: &[u8], mut at: usize, quote: u8) -> Option<usize> {
    loop {
        match *source.get(at)? {
            b'\\' => at += 2,
            b'\n' => return None,
            byte if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// To the end of a template, or into its next `${`.
fn past_template(source: &[u8], mut at: usize, open: &mut Vec<u8>) -> Option<usize> {
    loop {
        match source.get(at..)? {
            [b'\\', ..] => at += 2,
            [b'`', ..] => return Some(at + 1),
            [b'$', b'{', ..] => {
                open.push(b'`');
                return Some(at + 2);
            }
            _ => at += 1,
        }
    }
}
