//! Cuts `.d.ts` text into declarations and members, without building a tree.

use memchr::{memchr, memmem};

use crate::sdk::punctuation::{byte_set, string, string_end, word};
use crate::sdk::spelling::one_line;

/// A statement, such as `export declare class Group extends Base { … }`.
pub struct NpmDeclaration<'a> {
    pub doc: Doc<'a>,
    /// The first word after `export` and `declare`: `class`. Empty for `export * from …`.
    pub keyword: &'a str,
    pub name: &'a str,
    /// Everything after the name.
    pub rest: &'a str,
}

/// One entry of a class, an interface or an object type.
pub struct DeclaredMember<'a> {
    pub doc: Doc<'a>,
    pub text: &'a str,
}

pub struct DeclaredProperty<'a> {
    pub name: String,
    pub is_optional: bool,
    pub ty: &'a str,
}

/// The inside of a `/** … */` comment.
#[derive(Clone, Copy, Default)]
pub struct Doc<'a>(&'a str);

/// `None` if the text is cut short.
pub fn declarations(text: &str) -> Option<Vec<NpmDeclaration<'_>>> {
    let ends_at_brace = |text: &str| {
        matches!(
            keyword(text).0,
            "class" | "interface" | "namespace" | "module" | "enum" | "global"
        )
    };
    let declarations =
        statements(text, ends_at_brace)?.into_iter().map(|DeclaredMember { doc, text }| {
            let (keyword, rest) = keyword(text);
            let (name, rest) = word(rest);
            NpmDeclaration { doc, keyword, name, rest }
        });
    Some(declarations.collect())
}

/// The declarations of a whole file, of which the compiler writes at least `export {};`.
pub fn file(text: &str) -> Option<Vec<NpmDeclaration<'_>>> {
    declarations(text).filter(|all| all.iter().any(|declaration| declaration.keyword != "import"))
}

pub fn members(body: &str) -> Option<Vec<DeclaredMember<'_>>> {
    statements(body, |_| false)
}

impl<'a> NpmDeclaration<'a> {
    /// What stands between its outermost braces.
    pub fn body(&self) -> Option<&'a str> {
        self.rest.split_once('{')?.1.strip_suffix('}')
    }
}

impl<'a> DeclaredMember<'a> {
    /// A method, an index signature, or a static or private member.
    pub fn is_plumbing(&self) -> bool {
        let (first, rest) = word(self.text.strip_prefix("readonly ").unwrap_or(self.text));
        let is_modifier =
            matches!(first, "static" | "private" | "protected" | "abstract" | "get" | "set");
        let rest = rest.trim_start_matches('?');
        rest.starts_with(['(', '<', '[']) || is_modifier && !rest.starts_with(':')
    }

    pub fn property(&self) -> Option<DeclaredProperty<'a>> {
        let text = self.text.strip_prefix("readonly ").unwrap_or(self.text);
        let (name, rest) = match string(text) {
            Some(quoted) => (quoted, &text[string_end(text.as_bytes(), 0)?..]),
            None => (word(text).0.to_owned(), word(text).1),
        };
        let ty = rest.trim_start_matches('?').strip_prefix(':')?.trim_ascii();
        Some(DeclaredProperty { name, is_optional: rest.starts_with('?'), ty })
    }
}

impl<'a> Doc<'a> {
    /// The text above the first heading, as it is written.
    pub fn summary(self) -> &'a str {
        self.0.split("## ").next().unwrap_or_default()
    }

    pub fn description(self) -> String {
        prose(&self.0[..self.deprecation_start().unwrap_or(self.0.len())])
    }

    pub fn deprecation(self) -> Option<String> {
        Some(prose(&self.0[self.deprecation_start()? + "@deprecated".len()..]))
    }

    fn deprecation_start(self) -> Option<usize> {
        memchr::memchr_iter(b'@', self.0.as_bytes()).find(|&at| {
            let before = self.0[..at].trim_end_matches([' ', '*']);
            self.0[at..].starts_with("@deprecated") && (before.is_empty() || before.ends_with('\n'))
        })
    }
}

fn prose(comment: &str) -> String {
    let lines = comment.lines().map(str::trim_ascii_start);
    let text = one_line(lines.map(|line| line.strip_prefix('*').unwrap_or(line)));
    // The generator escapes what would end the comment.
    if text.contains('&') { text.replace("*&#47;", "*/") } else { text }
}

fn keyword(mut text: &str) -> (&str, &str) {
    loop {
        match word(text) {
            ("export" | "declare" | "abstract", rest) => text = rest,
            found => return found,
        }
    }
}

fn statements(text: &str, ends_at_brace: impl Fn(&str) -> bool) -> Option<Vec<DeclaredMember<'_>>> {
    let mut rest = text;
    let (mut found, mut doc) = (Vec::new(), Doc::default());
    loop {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return Some(found);
        }
        if rest.starts_with("/*") || rest.starts_with("//") {
            let (comment, after) = rest.split_at(comment_end(rest.as_bytes(), 0)?);
            let inside = comment.strip_prefix("/**").and_then(|text| text.strip_suffix("*/"));
            doc = inside.map_or(doc, Doc);
            rest = after;
        } else {
            let end =
                namespace_end(rest).or_else(|| statement_end(rest.as_bytes(), ends_at_brace(rest)));
            let (text, after) = rest.split_at(end?);
            found.push(DeclaredMember {
                doc: std::mem::take(&mut doc),
                text: text.trim_end_matches(';'),
            });
            rest = after;
        }
    }
}

/// The compiler indents all that is in an outermost namespace, so megabytes are skipped unread.
fn namespace_end(text: &str) -> Option<usize> {
    let (head, body) = text.strip_prefix("export declare namespace ")?.split_once('{')?;
    let is_indented = !head.contains('\n') && body.trim_start_matches('\r').starts_with("\n    ");
    is_indented.then(|| memmem::find(text.as_bytes(), b"\n}"))?.map(|at| at + 2)
}

fn statement_end(bytes: &[u8], ends_at_brace: bool) -> Option<usize> {
    const MATTERS: [bool; 256] = byte_set(b"/\"'`{};");
    // `class Box<T extends { size: number }> {}` has braces before its body.
    let continues = |from: usize| {
        bytes[from..].trim_ascii_start().first().is_some_and(|next| b">,|&=[)]?:".contains(next))
    };
    let (mut at, mut depth) = (0, 0usize);
    loop {
        at += bytes[at..].iter().position(|&byte| MATTERS[usize::from(byte)])?;
        match bytes[at] {
            b'/' => at = comment_end(bytes, at)? - 1,
            b'{' => depth += 1,
            b'}' if depth == 1 && ends_at_brace && !continues(at + 1) => return Some(at + 1),
            b'}' => depth = depth.checked_sub(1)?,
            b';' if depth == 0 => return Some(at + 1),
            b';' => {}
            _ => at = string_end(bytes, at)? - 1,
        }
        at += 1;
    }
}

/// The offset just past the comment at `start`, or past a lone slash.
fn comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    match bytes.get(start + 1) {
        Some(b'/') => Some(memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |end| start + end)),
        Some(b'*') => {
            let slashes = memchr::memchr_iter(b'/', bytes.get(start + 3..)?);
            slashes.map(|at| start + 3 + at).find(|&at| bytes[at - 1] == b'*').map(|at| at + 1)
        }
        _ => Some(start + 1),
    }
}
