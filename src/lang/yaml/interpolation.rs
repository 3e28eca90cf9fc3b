//! Pulumi YAML's `${group.rules[0]["max"]}`, read from the bytes as they are written.

use memchr::memchr;

use super::lower::Lower;
use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Literal};
use crate::text::Span;
use crate::yaml::{Node, Style};

/// Longer than any path into an SDK.
const MAX_STEPS: usize = 64;

/// `None` for a string without references.
pub fn lower<'d>(lower: &mut Lower<'_, 'd>, node: Node<'d>) -> Option<ExprId> {
    let file = lower.module.file.clone();
    let Span { start, end } = node.content();
    let (source, mut at, mut references) = (&file.bytes[..end], start, Vec::new());
    while let Some(found) = memchr(b'$', &source[at..]) {
        at += found + 1;
        match source.get(at) {
            Some(b'$') => at += 1,
            Some(b'{') => references.extend(reference(lower, source, at + 1)),
            _ => {}
        }
    }
    let quote = usize::from(node.style() == Style::Quoted);
    let alone = Span::new(start + quote + "${".len(), end.saturating_sub(quote + "}".len()));
    Some(match references[..] {
        [] => return None,
        [only] if lower.module.span(only) == alone => lower.push(Expr::Group(only), node),
        _ => lower.gives(Scalar::String, references, node.span()),
    })
}

fn reference(lower: &mut Lower, source: &[u8], start: usize) -> Option<ExprId> {
    let (name, _, mut end) = step(source, start)?;
    let mut value = lower.module.push_name(text(source, name), Span::new(start, end));
    for _ in 0..MAX_STEPS {
        let (key, form, next) = match source.get(end)? {
            b'}' => return Some(value),
            b'.' => step(source, end + 1)?,
            _ => step(source, end)?,
        };
        let is_number = form == AccessForm::Index && source[key.end] == b']';
        let literal = if is_number { Literal::Number } else { Literal::String };
        let key = lower.module.push(Expr::Literal(literal(text(source, key))), key);
        end = next;
        value = lower.access(value, key, form, Span::new(start, end));
    }
    None
}

/// Reads `name`, `[0]` or `["name"]`: the key without its quotes, and where the step ends.
fn step(source: &[u8], start: usize) -> Option<(Span, AccessForm, usize)> {
    let rest = &source[start..];
    if !rest.starts_with(b"[") {
        let end = start + rest.iter().position(|byte| b".[}".contains(byte))?;
        return Some((Span::new(start, end), AccessForm::Dot, end));
    }
    // Inside double quotes, YAML escapes these.
    let quote = [&b"\""[..], b"\\\""].into_iter().find(|q| rest[1..].starts_with(q)).unwrap_or(b"");
    let (first, closer) = (start + 1 + quote.len(), [quote, b"]"].concat());
    let last = first + memchr::memmem::find(&source[first..], &closer)?;
    Some((Span::new(first, last), AccessForm::Index, last + closer.len()))
}

fn text(source: &[u8], span: Span) -> String {
    String::from_utf8_lossy(span.of(source)).into_owned()
}
