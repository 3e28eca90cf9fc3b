//! What can be learnt about a file without parsing it.

use memchr::{memchr, memmem};

use crate::lang::COMPUTED;
use crate::text::{Span, line_start};

/// Every module that an `import` may load: `a` and `a.b` for `from a import b`.
pub fn specifiers(source: &[u8]) -> Vec<String> {
    let mut found = Vec::new();
    for at in memmem::find_iter(source, b"import") {
        let (before, after) = (&source[line_start(source, at)..at], &source[at + "import".len()..]);
        if let Some(argument) = after.strip_prefix(b"_module(") {
            let name =
                words(argument).next().filter(|_| matches!(argument.first(), Some(b'"' | b'\'')));
            found.push(name.filter(|name| !name.ends_with('.')).unwrap_or(COMPUTED).to_owned());
        }
        if !matches!(after.first(), Some(b' ' | b'\t' | b'(' | b'\\' | b'*')) {
            continue;
        }
        let parent = words(before).skip_while(|&word| word != "from").nth(1);
        if parent == Some("pulumi") {
            continue;
        }
        let names = names(after);
        let names = words(names).scan(false, |is_alias, word| {
            Some((!std::mem::replace(is_alias, word == "as") && word != "as").then_some(word))
        });
        let full = names.flatten().map(|name| match parent {
            Some(parent) if parent.ends_with('.') => format!("{parent}{name}"),
            Some(parent) => format!("{parent}.{name}"),
            None => name.to_owned(),
        });
        for module in full.chain(parent.map(str::to_owned)).filter(|module| module != "pulumi") {
            let packages = module.match_indices('.').map(|(dot, _)| &module[..dot]);
            found.extend(packages.filter(|package| !package.is_empty()).map(str::to_owned));
            found.push(module);
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The text after `import`, to the end of its statement.
fn names(text: &[u8]) -> &[u8] {
    let is_bracketed = text.trim_ascii_start().starts_with(b"(");
    let mut end = 0;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        end += line.len();
        let code = &line[..memchr(b'#', line).unwrap_or(line.len())];
        if if is_bracketed { code.contains(&b')') } else { !code.trim_ascii_end().ends_with(b"\\") }
        {
            break;
        }
    }
    &text[..end]
}

fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let is_gap = |byte: &u8| {
        byte.is_ascii() && !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'.')
    };
    text.split(is_gap).filter(|word| !word.is_empty()).filter_map(|word| str::from_utf8(word).ok())
}

/// Splits before each unindented line that starts a statement.
pub fn statements(source: &[u8]) -> Option<Vec<Span>> {
    const CONTINUATIONS: [&str; 4] = ["else", "elif", "except", "finally"];
    let mut starts = vec![0];
    let (mut depth, mut at) = (0usize, 0);
    let mut decorated = source.starts_with(b"@");
    while let Some(&byte) = source.get(at) {
        at += 1;
        match byte {
            b'#' => at += memchr(b'\n', &source[at..]).unwrap_or(source.len() - at),
            b'\\' => at += if source[at..].starts_with(b"\r\n") { 2 } else { 1 },
            b'"' | b'\'' => at = past_string(source, at - 1)?,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            b'\n' if depth == 0 => {
                let line = &source[at..];
                let word = &line
                    [..line.iter().take_while(|b| b.is_ascii_alphabetic() || **b == b'_').count()];
                if line.starts_with(b"@") || !word.is_empty() {
                    if !decorated && !CONTINUATIONS.iter().any(|other| other.as_bytes() == word) {
                        starts.push(at);
                    }
                    decorated = word.is_empty();
                }
            }
            _ => {}
        }
    }
    (depth == 0).then(|| Span::between(&starts, source.len()))
}

/// Gives up on an f-string that ends inside its braces, which since 3.12 may nest its own quote.
fn past_string(source: &[u8], start: usize) -> Option<usize> {
    let triple = [source[start]; 3];
    let quote = if source[start..].starts_with(&triple) { &triple[..] } else { &triple[..1] };
    let has_prefix = start > 0 && source[start - 1].is_ascii_alphabetic();
    let (mut at, mut braces) = (start + quote.len(), 0);
    while !source.get(at..)?.starts_with(quote) {
        match *source.get(at)? {
            b'\\' => at += 1,
            b'\n' if quote.len() == 1 => return None,
            b'{' => braces += 1,
            b'}' => braces -= 1,
            _ => {}
        }
        at += 1;
    }
    (!has_prefix || braces == 0).then_some(at + quote.len())
}
