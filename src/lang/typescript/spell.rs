//! Writing actions as TypeScript or JavaScript.

use memchr::memmem;

use super::{PLAIN, RUNTIME};
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Literal, Module};
use crate::lang::phrase::{
    self, Code, PARAMETER, Phrases, Writer, call_at_once, compose, imported_as, quote,
};
use crate::lang::restructure::{self, Punctuation, gap_after};
use crate::lang::{Action, Op, Overridden, Seat, Spelled, has_extension};
use crate::template;
use crate::text::{Edit, Layer, Span, Template, indentation, line_ending, line_start};

const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do else enum eval \
    export exports extends false finally for function if implements import in instanceof interface let module new null \
    package private protected public require return static super switch this throw true try typeof undefined var void while with yield";

const PUNCTUATION: Punctuation = Punctuation {
    absent: "undefined",
    booleans: ["false", "true"],
    quoted_keys: false,
    padding: " ",
    lines_end_statements: false,
};

pub fn spell(module: &Module, action: &Action) -> Spelled {
    match action {
        // A literal there would be a read-only tuple, which no input takes.
        Action::Adapt { value, op: Op::Wrap, layer } if is_under_as_const(module, *value) => {
            let edit = Edit::new(
                module.span(*value),
                *layer,
                template!["Array.of(", module.span(*value), ")"],
            );
            Ok([edit].into_iter().chain(phrase::unshortened(module, *value)).collect())
        }
        Action::Adapt { value, op, layer } => phrase::adapt(&Script, module, *value, op, *layer),
        Action::Extract { access, key, op } => extract(module, *access, key, op).ok_or(
            "It is read by a pattern that cannot be split. Read it in a statement of its own."
                .into(),
        ),
        Action::Override { record, changes } => overridden(module, *record, changes),
        Action::Qualify { reference, path } => qualify(module, *reference, path),
        Action::Reimport { access, path, local, seat } => {
            reimport(module, *access, path, local, *seat)
        }
        _ => PUNCTUATION.spell(module, action),
    }
}

fn is_under_as_const(module: &Module, value: ExprId) -> bool {
    let is_literal = |&outer: &ExprId| {
        matches!(
            module.expr(outer),
            Expr::Entry { .. } | Expr::Record(_) | Expr::List(_) | Expr::Group(_)
        )
    };
    let mut literals = module.ancestors(value).take_while(is_literal);
    literals.any(|outer| {
        matches!(module.expr(outer), Expr::Group(_)) && module.text(outer).ends_with(b"const")
    })
}

/// A callback on an `any` has no type for its parameter, which a strict compiler refuses.
fn is_declared_any(module: &Module, id: ExprId, depth: usize) -> bool {
    let is_any = |annotation: ExprId| {
        module.text(annotation).starts_with(b"any") || module.text(annotation).ends_with(b" any>")
    };
    depth < 8
        && match module.expr(id) {
            Expr::Annotated { annotation, .. }
            | Expr::Bind { annotation: Some(annotation), .. } => is_any(*annotation),
            Expr::Access { base: inner, .. }
            | Expr::Group(inner)
            | Expr::Element(inner)
            | Expr::Bind { value: inner, .. } => is_declared_any(module, *inner, depth + 1),
            Expr::Name { binds, .. } => {
                binds.iter().any(|&bind| is_declared_any(module, bind, depth + 1))
            }
            _ => false,
        }
}

/// `const { a, b } = x` becomes `const { a } = x` and `const b = adapt(x.b)`.
fn extract(module: &Module, access: ExprId, key: &str, op: &Op) -> Option<Vec<Edit>> {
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

struct Script;

impl Phrases for Script {
    fn lambda(&self, writer: &Writer, body: Code) -> Template {
        let source = &writer.module.file.bytes;
        let apply = memmem::find(source, b".apply(").map(|at| source.get(at + 7));
        if writer.module.checks_absence && is_declared_any(writer.module, writer.site, 0) {
            return template!["(", PARAMETER, ": any) => ", body.template];
        }
        match apply.flatten().is_some_and(u8::is_ascii_alphabetic) {
            true => template![PARAMETER, " => ", body.template],
            false => template!["(", PARAMETER, ") => ", body.template],
        }
    }

    fn guarded(
        &self,
        writer: &mut Writer,
        value: Code,
        null: bool,
        op: &Op,
    ) -> Result<Code, String> {
        if let Op::Member(name) = op {
            return Ok(Code::tight(template![value.enclosed(), "?.", name.as_str()]));
        }
        if !value.repeatable
            && let Some(name) = declare_setting(writer, &value)
        {
            return self.guarded(writer, Code::name(&name), null, op);
        }
        if !value.repeatable {
            let body = self.guarded(writer, Code::name(PARAMETER), null, op)?;
            return Ok(call_at_once(self, writer, body, &value));
        }
        let test = if null { " == null ? " } else { " === undefined ? " };
        // An Output of `any` must stay one: no input takes an Output that may be undefined.
        let absent =
            if null && writer.resolved { value.template.clone() } else { "undefined".into() };
        let absent = writer.fallback.clone().unwrap_or(absent);
        let present = compose(self, writer, op, value.clone())?;
        Ok(Code::loose(template![value.template, test, absent, " : ", present.template]))
    }

    fn first(&self, _: &mut Writer, list: Code, optional: bool, _maybe_empty: bool) -> Code {
        Code::tight(template![list.enclosed(), if optional { "?.[0]" } else { "[0]" }])
    }

    fn convert(&self, writer: &Writer, value: Code, from: Scalar, to: Scalar) -> Code {
        let function = match (from, to) {
            (Scalar::String, Scalar::Boolean) => {
                let truth = format!(" === {0}true{0}", quote(writer.module));
                return Code::loose(template![value.enclosed(), truth]);
            }
            (_, Scalar::String) => "String(",
            (_, Scalar::Boolean) => "Boolean(",
            (_, Scalar::Integer | Scalar::Number) => "Number(",
        };
        Code::tight(template![function, value.template, ")"])
    }

    fn each(&self, writer: &Writer, list: Code, body: Code) -> Code {
        Code::tight(template![list.enclosed(), ".map(", self.lambda(writer, body), ")"])
    }

    fn output(&self, writer: &mut Writer, value: Code) -> Result<Code, String> {
        let module = writer.module;
        let function = match (
            imported_as(module, RUNTIME, Some("output")),
            imported_as(module, RUNTIME, None),
        ) {
            (Some(function), _) => function.to_owned(),
            (None, Some(namespace)) => format!("{namespace}.output"),
            (None, None) => format!("{}.output", import_namespace(writer, RUNTIME, "pulumi")),
        };
        Ok(Code::tight(template![function, "(", value.template, ")"]))
    }

    fn plain(
        &self,
        writer: &mut Writer,
        list: Code,
        element: Scalar,
        deferred: bool,
        optional: bool,
    ) -> Code {
        if !writer.module.checks_absence {
            return list;
        }
        let element = match element {
            Scalar::String => "string",
            Scalar::Integer | Scalar::Number => "number",
            Scalar::Boolean => "boolean",
        };
        let element = match (deferred, imported_as(writer.module, RUNTIME, None)) {
            (false, _) => element.to_owned(),
            (true, Some(runtime)) => format!("{runtime}.Input<{element}>"),
            (true, None) => {
                format!("{}.Input<{element}>", import_namespace(writer, RUNTIME, "pulumi"))
            }
        };
        let absent = if optional { " | undefined" } else { "" };
        Code::loose(template![list.template, format!(" as {element}[]{absent}")])
    }
}

/// Gives `config.get("key")` a constant of its own above its statement, so that it can be tested
/// and used without being read twice. Reading it earlier has no effect.
fn declare_setting(writer: &mut Writer, value: &Code) -> Option<String> {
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
        || memmem::find(source, module.text(argument)) != Some(module.span(argument).start)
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

/// Imports a whole module under a free name, in the file's own style.
fn import_namespace(writer: &mut Writer, specifier: &str, wanted: &str) -> String {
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
    if module.file.bytes.split(|&b| b == b'\n').any(|line| line.trim_ascii_end().ends_with(b";")) {
        ";"
    } else {
        ""
    }
}

fn overridden(module: &Module, record: ExprId, changes: &[Overridden]) -> Spelled {
    let mut writer = Writer::new(module, record);
    let is_simple =
        module.is_repeatable(record) && changes.iter().all(|c| c.alone && c.from == c.to);
    let spread = module.parent(record).filter(|&id| matches!(module.expr(id), Expr::Spread(_)));
    let gap = spread.filter(|_| is_simple).map_or(", ".into(), |spread| gap_after(module, spread));
    let mut entries = Template::default();
    for change in changes {
        let value = match is_simple {
            true => {
                let dot = if change.optional && change.base_optional { "?." } else { "." };
                let member = template![module.span(record), dot, change.from.as_str()];
                Code { template: member, tight: true, repeatable: true }
            }
            false => Code::name(&change.from),
        };
        let value = match &change.op {
            Some(op) => compose(&Script, &mut writer, op, value)?,
            None => value,
        };
        entries = template![entries, gap.as_str(), format!("{}: ", change.to), value.template];
    }
    let span = module.span(record);
    let template = match (is_simple, spread) {
        (true, Some(_)) => template![span, entries],
        (true, None) => template!["{ ...", span, entries, " }"],
        (false, _) => {
            let taken: Vec<_> = changes.iter().map(|change| change.from.as_str()).collect();
            let head = format!("(({{ {}, ...rest }}) => ({{ ...rest", taken.join(", "));
            let fallback =
                if changes.iter().any(|change| change.base_optional) { " ?? {}" } else { "" };
            template![head, entries, " }))(", span, fallback, ")"]
        }
    };
    let mut edits = writer.finish(Edit::new(span, Layer::Reshape, template));
    edits.extend(phrase::unshortened(module, record));
    Ok(edits)
}

fn qualify(module: &Module, reference: ExprId, path: &[String]) -> Spelled {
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

fn reimport(module: &Module, access: ExprId, path: &[String], local: &str, seat: Seat) -> Spelled {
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
