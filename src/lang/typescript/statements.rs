//! Edits that add or replace whole statements: declarations and imports.

use super::PLAIN;
use super::spell::Script;
use crate::ir::{Expr, ExprId, Module};
use crate::lang::phrase::{self, Code, Writer, compose, imported_as, quote};
use crate::lang::restructure::{self};
use crate::lang::{Op, Seat, Spelled, has_extension};
use crate::template;
use crate::text::{Edit, Layer, Span, indentation, line_ending, line_start};
use memchr::memmem;

const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do else enum eval \
    export exports extends false finally for function if implements import in instanceof interface let module new null \
    package private protected public require return static super switch this throw true try typeof undefined var void while with yield";

/// Gives `config.get("key")` a constant of its own above its statement, so that it can be tested
/// and used without being read twice. Reading it earlier has no effect.
pub(super) fn declare_setting(writer: &mut Writer, value: &Code) -> Option<String> {
    let (module, site) = (writer.module, writer.site);
    let (source, span) = (&module.file.bytes, module.span(site));
    let Expr::Call { callee, args, .. } = module.expr(site) else { return None };
    let (Expr::Access { base, key, .. }, &[argument]) = (module.expr(*callee), args.as_slice())
    else {
        return None;
    };
    let Expr::Name { binds, .. } = module.expr(*base) else { return None };
    let &[config] = binds.as_slice() else { return None };
    let name = module.word(argument)?;
    let is_config = memmem::find(module.text(config), b"Config(").is_some()
        && matches!(module.word(*key)?, "get" | "getSecret");
    let is_free = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && !RESERVED.split(' ').any(|word| word == name);
    if !is_config
        || !is_free
        || value.template != span.into()
        || module.first_string(name) != Some(argument)
        || module.mentions(name)
    {
        return None;
    }
    let mut outward = module.ancestors(site).take_while(|&outer| {
        !matches!(module.expr(outer), Expr::Function(_) | Expr::Class(_) | Expr::Loop(_))
    });
    let statement =
        outward.find(|&outer| matches!(module.parent_expr(outer), Some(Expr::Block(_))))?;
    let (start, indent) =
        (module.span(statement).start, indentation(source, module.span(statement).start));
    let mut line = line_start(source, start);
    if line + indent.len() != start || module.span(config).end > start {
        return None;
    }
    // Comments belong to the statement below them.
    while line > 0
        && source[line_start(source, line - 1)..].trim_ascii_start().starts_with(b"//")
        && !source[line_start(source, line - 1)..line].trim_ascii().is_empty()
    {
        line = line_start(source, line - 1);
    }
    let declaration = format!(
        "{indent}const {name} = {}{}{}",
        str::from_utf8(module.text(site)).ok()?,
        semicolon(module),
        line_ending(source, start)
    );
    (!source[..line].trim_ascii_end().ends_with(b"*/"))
        .then(|| writer.imports.push(Edit::insert(line, declaration)))?;
    Some(name.to_owned())
}

/// `const { a, b } = x` becomes `const { a } = x` and `const b = adapt(x.b)`.
pub(super) fn extract(module: &Module, access: ExprId, key: &str, op: &Op) -> Option<Vec<Edit>> {
    let source = &module.file.bytes;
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
    let mut writer = Writer::new(module, access);
    let adapted =
        compose(&Script, &mut writer, op, Code::tight(template![holder.enclosed(), ".", key]))
            .ok()?;
    let declaration = template![format!("const {name} = "), adapted.template, end];
    if is_alone {
        return Some(writer.finish(Edit::new(statement, Layer::Entry, declaration)));
    }
    edits.push(restructure::removal(module, module.span(access)));
    edits.extend(
        writer.finish(Edit::insert(statement.end, template![break_line, lead, declaration])),
    );
    Some(edits)
}

/// Imports a whole module under a free name, in the file's own style.
pub(super) fn import_namespace(writer: &mut Writer, specifier: &str, wanted: &str) -> String {
    let module = writer.module;
    let name = if module.mentions(wanted) { format!("{wanted}Sdk") } else { wanted.to_owned() };
    let (source, quote) = (&module.file.bytes, quote(module));
    let has = |text: &str| memmem::find(source, text.as_bytes()).is_some();
    let is_commonjs =
        !has_extension(&module.file.path, &PLAIN) && has("require(") && !has("import ");
    let end = semicolon(module);
    writer.import(&match is_commonjs {
        true => format!("const {name} = require({quote}{specifier}{quote}){end}"),
        false => format!("import * as {name} from {quote}{specifier}{quote}{end}"),
    });
    name
}

fn semicolon(module: &Module) -> &'static str {
    // The first statements show the style, and the file may be long.
    let mut lines = module.file.bytes[module.import_point..].split(|&byte| byte == b'\n').take(200);
    if lines.any(|line| line.trim_ascii_end().ends_with(b";")) { ";" } else { "" }
}

pub(super) fn qualify(module: &Module, reference: ExprId, path: &[String]) -> Spelled {
    let mut writer = Writer::new(module, reference);
    let package = &path[0];
    let namespace = match imported_as(module, package, None) {
        Some(name) => name.to_owned(),
        None => {
            let last = package.rsplit('/').next().unwrap_or(package);
            import_namespace(&mut writer, package, &last.replace(['-', '.'], "_"))
        }
    };
    let text = format!("{namespace}.{}", path[1..].join("."));
    Ok(writer.finish(Edit::replace(module.span(reference), text)))
}

pub(super) fn reimport(
    module: &Module,
    access: ExprId,
    path: &[String],
    local: &str,
    seat: Seat,
) -> Spelled {
    let quote = quote(module);
    let quoted = |folders: &[String]| format!("{quote}{}{quote}", folders.join("/"));
    let Expr::Access { base, key, .. } = module.expr(access) else {
        return Ok(vec![Edit::replace(module.span(access), quoted(path))]);
    };
    let (name, folders) = path.split_last().expect("a path has a name");
    let item = if name == local { name.clone() } else { format!("{name} as {local}") };
    let item_span = Span::new(module.span(*key).start, module.span(access).end);
    let from = quoted(folders);
    let Seat::Vacated { follows_kept } = seat else {
        let mut edits = vec![Edit::replace(item_span, item)];
        if module.specifier(*base) != Some(&folders.join("/")) {
            edits.push(Edit::replace(module.span(*base), from));
        }
        return Ok(edits);
    };
    let is_export = module.exports.iter().any(|export| export.value == access);
    let keyword = if is_export { "export" } else { "import" };
    let statement = format!("{keyword} {{ {item} }} from {from}{}", semicolon(module));
    Ok(vec![
        restructure::removal_among_others(module, module.span(access), follows_kept),
        phrase::import_edit(module, &statement),
    ])
}
