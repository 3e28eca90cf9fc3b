//! What edits owe a Go file as a whole: no unused import or variable, since those do not compile,
//! and gofmt's order and layout.

use std::sync::Arc;

use super::imports::{ImportSpec, specs};
use super::tokens::{Lexeme, code};
use super::{Go, layout};
use crate::ir::{Expr, ExprId, Module};
use crate::lang::Language;
use crate::text::{Edit, Rendered, SourceFile, Span, line_end, line_ending, line_start};

pub fn tidy(before: &Arc<SourceFile>, mut after: Rendered) -> Rendered {
    let has_same_code = below_imports(&before.bytes) == below_imports(&after.bytes);
    if !has_same_code && let Ok(old) = Go.lower(before, None) {
        let were_unused: Vec<usize> = unused(&old).map(|bind| old.span(bind).start).collect();
        // Taking out one variable may leave another unused.
        loop {
            let file = SourceFile { path: before.path.clone(), bytes: after.bytes.clone() };
            let Ok(module) = Go.lower(&file.into(), None) else { break };
            let is_new =
                |&bind: &ExprId| !were_unused.contains(&after.old_offset(module.span(bind).start));
            let edits: Vec<_> =
                unused(&module).filter(is_new).filter_map(|bind| removal(&module, bind)).collect();
            if edits.is_empty() || module.broken.len() > old.broken.len() {
                break;
            }
            after = after.then(&edits);
        }
    }
    if sorting(&before.bytes).is_empty() {
        let edits = sorting(&after.bytes);
        after = after.then(&edits);
    }
    let has_comments = |source: &[u8]| {
        specs(source).iter().any(|spec| line_end(source, spec.span.end) > spec.span.end)
    };
    if has_same_code && !has_comments(&after.bytes) {
        return after;
    }
    let edits = layout::edits(&before.bytes, &after);
    after.then(&edits)
}

fn below_imports(source: &[u8]) -> &[u8] {
    &source[specs(source).last().map_or(0, |spec| spec.span.end)..]
}

/// The imports and local variables that nothing reads.
fn unused(module: &Module) -> impl Iterator<Item = ExprId> {
    let mut declared = rustc_hash::FxHashMap::default();
    for id in module.ids() {
        if let Expr::Bind { name, value, declares: Some(scope), .. } = module.expr(id) {
            declared.insert((*scope, name.as_str()), (id, *value));
        }
    }
    let mut used = rustc_hash::FxHashSet::<(ExprId, ExprId)>::default();
    for id in module.ids() {
        if let Expr::Name { name, .. } = module.expr(id) {
            let mut scopes = module.outward(module.nodes[id.0 as usize].scope);
            used.extend(scopes.find_map(|scope| declared.get(&(scope, name.as_str()))));
        }
    }
    let mut found = Vec::new();
    for ((scope, _), (bind, value)) in declared {
        let is_parameter = matches!(module.parent_expr(bind), Some(Expr::Function(_)));
        let must_be_used =
            module.specifier(value).is_some() || (scope != Module::TOP && !is_parameter);
        found.extend((must_be_used && !used.contains(&(bind, value))).then_some(bind));
    }
    found.sort_unstable();
    found.into_iter()
}

fn removal(module: &Module, bind: ExprId) -> Option<Edit> {
    let (source, span) = (&module.file.bytes, module.span(bind));
    let Expr::Bind { name, value, .. } = module.expr(bind) else { return None };
    if module.specifier(*value).is_some() {
        let spec = specs(source).into_iter().find(|spec| spec.span == span)?;
        return Some(Edit::delete(own_lines(
            source,
            span,
            if spec.is_grouped { "" } else { "import" },
        )?));
    }
    let is_block = |&id: &ExprId| matches!(module.expr(id), Expr::Block(_));
    let block = module.ancestors(bind).find(is_block)?;
    let statement = module.ancestors(bind).take_while(|&id| id != block).last().unwrap_or(bind);
    let words = code(module.text(block)).map(|(_, word)| word.of(module.text(block)));
    let is_alone = words.filter(|word| *word == name.as_bytes()).count() == 1;
    let is_only =
        !matches!(module.parent_expr(bind), Some(Expr::Sequence(parts)) if parts.len() > 1);
    let lines = ["", "var", "const"].iter().find_map(|keyword| own_lines(source, span, keyword));
    if let Some(lines) = lines.filter(|_| is_alone && is_only && is_pure(module, *value)) {
        return Some(Edit::delete(lines));
    }
    // `if a := f(); ok {` and `for _, a := range b {` declare it for their body alone.
    let mut end = module.span(statement).end;
    if source[..end].ends_with(b"}") && end > module.span(module.parent(bind)?).end.min(span.end) {
        let in_statement =
            |id: &ExprId| module.span(*id).start >= span.end && module.span(*id).end <= end;
        let bodies = module.ids().filter(is_block).filter(in_statement);
        end = bodies.map(|body| module.span(body).start).min().map_or(end, |start| {
            source[..=start].iter().rposition(|&byte| byte == b'{').unwrap_or(start)
        });
    }
    let ending = line_ending(source, end);
    Some(Edit::insert(line_end(source, end), format!("{ending}_ = {name}")))
}

/// Whether evaluating it does nothing: it calls nothing but the core SDK's conversions.
fn is_pure(module: &Module, value: ExprId) -> bool {
    let text = module.text(value);
    let all: Vec<_> = code(text).collect();
    (0..all.len()).all(|index| match all[index].0 {
        Lexeme::Mark(b'(') => index >= 3 && all[index - 3].1.of(text) == b"pulumi",
        lexeme => lexeme != Lexeme::Mark(b'<'),
    })
}

/// The lines of a declaration that has them to itself, with a blank line that would be left over.
fn own_lines(source: &[u8], span: Span, keyword: &str) -> Option<Span> {
    let (mut start, end) = (line_start(source, span.start), line_end(source, span.end));
    let rest = source[span.end..end].trim_ascii();
    if source[start..span.start].trim_ascii() != keyword.as_bytes()
        || !(rest.is_empty() || rest.starts_with(b"//"))
    {
        return None;
    }
    let next = |offset: usize| {
        (line_end(source, offset) + line_ending(source, offset).len()).min(source.len())
    };
    let line =
        |offset: usize| source[line_start(source, offset)..line_end(source, offset)].trim_ascii();
    let mut end = next(end);
    let above = line(line_start(source, start.saturating_sub(1)));
    if line(end).is_empty() && (above.is_empty() || above.ends_with(b"(") || above.ends_with(b"{"))
    {
        end = next(end);
    } else if above.is_empty() && line(end) == b")" {
        start = line_start(source, start - 1);
    }
    Some(Span::new(start, end))
}

/// gofmt sorts each run of imports that no blank line or comment parts.
fn sorting(source: &[u8]) -> Vec<Edit> {
    let with_comment =
        |spec: &ImportSpec| Span::new(spec.span.start, line_end(source, spec.span.end));
    let mut all = specs(source);
    all.retain(|spec| {
        let rest = source[spec.span.end..with_comment(spec).end].trim_ascii();
        spec.is_grouped && (rest.is_empty() || rest.starts_with(b"//"))
    });
    let follows = |above: &ImportSpec, spec: &ImportSpec| {
        let gap = source.get(with_comment(above).end..spec.span.start).unwrap_or_default();
        gap.trim_ascii().is_empty() && memchr::memchr_iter(b'\n', gap).count() == 1
    };
    let mut edits = Vec::new();
    for run in all.chunk_by(follows) {
        let mut sorted: Vec<_> = run.iter().collect();
        sorted.sort_by_key(|spec| (spec.path, spec.alias));
        for (place, spec) in run.iter().zip(sorted).filter(|(place, spec)| place.span != spec.span)
        {
            let text = String::from_utf8_lossy(with_comment(spec).of(source)).into_owned();
            edits.push(Edit::replace(with_comment(place), text));
        }
    }
    edits
}
