//! The strings and constants of a build script, which is never run: setup.py, or Gradle's.

use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// Each name that is put into it, or added to its end, is spelled `${name}`.
    Text(String),
    /// With its dots: `Versions.aws`.
    Name(&'a str),
    Mark(char),
}

impl Token<'_> {
    pub fn value(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Name(name) => Some(format!("${{{name}}}")),
            Self::Mark(_) => None,
        }
    }
}

/// `comment` is what starts one that ends with its line.
pub fn tokens<'a>(source: &'a str, comment: &str) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let after = |end: &str| rest[first.len_utf8()..].split_once(end).map_or("", |it| it.1);
        if rest.starts_with(comment) {
            rest = after("\n");
        } else if rest.starts_with("/*") {
            rest = after("*/");
        } else if first == '"' || first == '\'' {
            let (text, tail) = rest[1..].split_at(string_length(&rest[1..], first));
            if tokens.pop_if(|last| *last == Token::Name("f")).is_some() {
                tokens.push(Token::Text(text.replace('{', "${")));
            } else {
                tokens.push(Token::Text(with_braces(text)));
            }
            rest = tail.strip_prefix(first).unwrap_or(tail);
        } else if is_name(first) {
            let name;
            (name, rest) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
            if let [.., Token::Text(text), Token::Mark('+')] = &mut tokens[..] {
                *text += &format!("${{{name}}}");
                tokens.pop();
            } else {
                tokens.push(Token::Name(name));
            }
        } else {
            tokens.push(Token::Mark(first));
            rest = &rest[first.len_utf8()..];
        }
        rest = rest.trim_start();
    }
    tokens
}

/// The names that are given a string, without their qualifiers: `ext.aws = "1"` sets `aws`.
pub fn variables(tokens: &[Token]) -> BTreeMap<String, String> {
    use Token::{Mark, Name, Text};
    let mut variables = BTreeMap::new();
    for at in 0..tokens.len() {
        let (name, value) = match &tokens[at..] {
            [Name(name), Mark(':'), Name(_), Mark('='), Text(value), ..]
            | [Name(name), Name("by"), Name("extra"), Mark('('), Text(value), ..]
            | [Name(name), Mark('=' | ':'), Text(value), ..] => (*name, value),
            [
                Name("set" | "extra.set" | "ext.set"),
                Mark('('),
                Text(name),
                Mark(','),
                Text(value),
                ..,
            ]
            | [Text(name), Mark(']'), Mark('='), Text(value), ..] => (&**name, value),
            _ => continue,
        };
        variables.insert(name.rsplit('.').next().unwrap_or(name).to_owned(), value.clone());
    }
    variables
}

/// Up to the closing quote, which one inside `${…}` is not, or to the end of the line.
fn string_length(text: &str, quote: char) -> usize {
    let (mut is_nested, mut previous) = (false, ' ');
    for (at, c) in text.char_indices() {
        match c {
            '\n' => return at,
            '{' if previous == '$' => is_nested = true,
            '}' => is_nested = false,
            _ if c == quote && !is_nested && previous != '\\' => return at,
            _ => {}
        }
        previous = c;
    }
    text.len()
}

/// `$aws`, `${aws}` and `${property("aws")}` all give `${aws}`.
fn with_braces(text: &str) -> String {
    let mut parts = text.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let bare = || part.split_at(part.find(|c| !is_name(c)).unwrap_or(part.len()));
        let (inside, rest) =
            part.strip_prefix('{').and_then(|it| it.split_once('}')).unwrap_or_else(bare);
        let name = inside.split(['"', '\'']).nth(1).unwrap_or(inside.trim_end_matches(".get()"));
        format!("{done}${{{name}}}{rest}")
    })
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}
