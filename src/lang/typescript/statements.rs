//! Edits that add or replace whole statements: declarations and imports.

use memchr::memmem;

use super::PLAIN;
use super::spell::{IMPORTS, Script};
use crate::ir::{Expr, ExprId, Module};
use crate::lang::compose::compose;
use crate::lang::writer::{Code, Page, Writer};
use crate::lang::{Op, has_extension, imports, rearrange};
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template, indentation, line_ending, line_start};

const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do else enum eval \
    export exports extends false finally for function if implements import in instanceof interface let module new null \
    package private protected public require return static super switch this throw true try typeof undefined var void while with yield";

/// A free name like `wanted`, if that can be a variable's.
pub(super) fn variable(writer: &Writer, wanted: &str) -> String {
    let is_name = wanted.starts_with(|c: char| c.is_ascii_lowercase())
        && wanted.chars().all(|c| c.is_ascii_alphanumeric())
        && !RESERVED.split(' ').any(|word| word == wanted);
    writer.fresh_name(if is_name { wanted } else { "given" })
}

/// Declares a constant before the site's statement. An arrow function or a loop without braces gets a block for it.
pub(super) fn declare(writer: &mut Writer, pattern: &str, value: Template) -> Option<()> {
    let (module, source) = (writer.module, &writer.module.file.bytes);
    let statement = template![format!("const {pattern} = "), value, semicolon(module)];
    let body = module.computable_before(writer.site).filter(|_| !writer.in_lambda)?;
    let span = module.span(body);
    let before = source[..span.start].trim_ascii_end();
    let (lead, end) = match module.parent_expr(body)? {
        Expr::Function(function)
            if function.parts.last() == Some(&body) && before.ends_with(b"=>") =>
        {
            ("return ", span.end)
        }
        // On a line of its own, the body would have to move too.
        Expr::Loop(_)
            if before.ends_with(b")") && before.len() > line_start(source, span.start) =>
        {
            ("", span.end + usize::from(source.get(span.end) == Some(&b';')))
        }
        _ => return writer.declare(statement, b"//"),
    };
    let close = if lead.is_empty() { "" } else { semicolon(module) };
    // The layers keep these in order when several sites declare something here.
    let (indent, ending) = (indentation(source, span.start), line_ending(source, span.start));
    let by = if indent.contains('\t') || module.holds_multiline_string(body) { 0 } else { 4 };
    let line = format!("{ending}{indent}{}", if indent.contains('\t') { "\t" } else { "    " });
    let start = Span::at(span.start);
    writer.edits.extend([
        Edit::new(start, Layer::Place, "{"),
        Edit::new(start, Layer::Entry, template![line.as_str(), writer.outside(statement)]),
        Edit::new(start, Layer::Name, format!("{line}{lead}")),
        Edit::new(span, Layer::Place, Template(vec![Piece::Shifted(span, by)])),
        Edit::insert(end, format!("{close}{ending}{indent}}}")),
    ]);
    Some(())
}

/// `const { a, b } = x` becomes `const { a } = x` and `const b = adapt(x.b)`.
pub(super) fn extract(page: Page, access: ExprId, key: &str, op: &Op) -> Option<Vec<Edit>> {
    let (module, source) = (page.module, &page.module.file.bytes);
    let Expr::Bind { name, declares: Some(_), .. } = module.parent_expr(access)? else {
        return None;
    };
    let pattern = module.parent(module.parent(access)?)?;
    let (Expr::Sequence(steps), Some(Expr::Sequence(declarators))) =
        (module.expr(pattern), module.parent_expr(pattern))
    else {
        return None;
    };
    let (value, statement) = (module.unbound(steps[0]), module.span(module.parent(pattern)?));
    let line = line_start(source, statement.start);
    let (lead, end) = (str::from_utf8(&source[line..statement.start]).ok()?, semicolon(module));
    let has_rest =
        steps.iter().any(|&step| matches!(module.expr(module.unbound(step)), Expr::Rest { .. }));
    if declarators.len() > 1 || has_rest || !matches!(lead.trim(), "" | "export") {
        return None;
    }
    let (break_line, mut edits) = (line_ending(source, line), Vec::new());
    let is_alone = steps.len() == 3;
    let holder = match module.is_repeatable(value) || is_alone {
        true => Code::of(module, value),
        false => {
            let own =
                ["resource", "source", "whole"].into_iter().find(|own| !module.mentions(own))?;
            let head = format!("{}const {own} = ", indentation(source, line));
            edits.push(Edit::insert(line, template![head, module.span(value), end, break_line]));
            let spare = Span::new(module.span(value).start - 1, module.span(value).end);
            edits.push(Edit::new(
                spare,
                Layer::Entry,
                template![Span::new(spare.start, spare.start + 1), own],
            ));
            Code::name(own)
        }
    };
    let mut writer = Writer::new(page, access);
    let member = Code::tight(template![holder.enclosed(), ".", key]);
    let member = Code { repeatable: holder.repeatable, ..member };
    writer.layer = Layer::Read;
    let adapted = compose(&Script, &mut writer, op, member).ok()?;
    let declaration = template![format!("const {name} = "), adapted.template, end];
    if is_alone {
        return Some(writer.finish(Edit::new(statement, Layer::Entry, declaration)));
    }
    let accesses: Vec<_> =
        steps[1..steps.len() - 1].iter().map(|&step| module.unbound(step)).collect();
    edits.push(rearrange::removal(module, access, &accesses, |&other| other == access));
    edits.extend(
        writer.finish(Edit::insert(statement.end, template![break_line, lead, declaration])),
    );
    Some(edits)
}

/// Imports a whole module under a free name, in the file's own style.
pub(super) fn import_namespace(writer: &mut Writer, specifier: &str, wanted: &str) -> String {
    let module = writer.module;
    let name = if module.mentions(wanted) { format!("{wanted}Sdk") } else { wanted.to_owned() };
    let (source, quote) = (&module.file.bytes, module.usual_quote());
    let has = |text: &str| memmem::find(source, text.as_bytes()).is_some();
    let is_commonjs =
        !has_extension(&module.file.path, &PLAIN) && has("require(") && !has("import ");
    let end = semicolon(module);
    let statement = match is_commonjs {
        true => format!("const {name} = require({quote}{specifier}{quote}){end}"),
        false => format!("import * as {name} from {quote}{specifier}{quote}{end}"),
    };
    writer.edits.push(imports::add(module, &IMPORTS, &statement, specifier, false));
    name
}

fn semicolon(module: &Module) -> &'static str {
    // The first statements show the style, and the file may be long.
    let mut lines = module.file.bytes[module.import_point..].split(|&byte| byte == b'\n').take(200);
    if lines.any(|line| line.trim_ascii_end().ends_with(b";")) { ";" } else { "" }
}

/// `export { a } from "m"` becomes `export const a = value`.
pub(super) fn reexport(module: &Module, access: ExprId, name: &str, value: &str) -> [Edit; 2] {
    let (source, statement) = (&module.file.bytes, module.parent(access).unwrap_or(access));
    let end = crate::text::line_end(source, module.span(statement).end);
    let (ending, own) =
        (line_ending(source, end), format!("export const {name} = {value}{}", semicolon(module)));
    let names: Vec<_> = module
        .imports()
        .iter()
        .filter_map(|&id| module.parent(id))
        .filter(|&id| module.parent(id) == Some(statement))
        .collect();
    match names.len() {
        1 => [Edit::replace(module.span(statement), own), Edit::insert(end, "")],
        _ => [
            rearrange::removal(module, access, &names, |&other| other == access),
            Edit::insert(end, format!("{ending}{own}")),
        ],
    }
}
