//! The one importer: it adds, moves and removes imports in the file's own style and order.

use std::collections::BTreeMap;

use super::rearrange::{refuse_lost_comments, removal};
use super::{Action, Spelled};
use crate::ir::{Expr, ExprId, Module};
use crate::text::{Edit, Span, indentation, line_end, line_ending, line_start};

/// The width past which formatters put each imported name on a line of its own.
const WIDTH: usize = 88;

/// For a language whose statements take several names from one module.
pub struct ImportStyle {
    /// What joins the steps of a specifier.
    pub separator: &'static str,
    /// Statements that import whole modules come before those that take names.
    pub modules_first: bool,
    /// A long list of names goes in parentheses.
    pub wraps: bool,
}

/// The names that one statement is to take from one module.
#[derive(Default)]
struct Names {
    all: Vec<String>,
    /// The statement that a new one is modelled on.
    model: Option<ExprId>,
}

/// A new statement at the top of the file, among the imports of Pulumi's packages.
pub fn add(
    module: &Module,
    style: &ImportStyle,
    statement: &str,
    specifier: &str,
    takes_names: bool,
) -> Edit {
    let is_top = |&statement: &ExprId| {
        module.parent(statement).is_some_and(|top| module.parent(top).is_none())
    };
    // What a re-export becomes may need the import.
    let is_pulumi = |&statement: &ExprId| {
        specifier_of(module, statement).contains("pulumi")
            && !module.text(statement).starts_with(b"export")
    };
    match statements(module).into_iter().filter(is_top).find(is_pulumi) {
        Some(beside) => insert(module, style, beside, statement, (takes_names, specifier)),
        None => {
            let (source, at) = (&module.file.bytes, module.import_point);
            Edit::insert(
                at,
                format!("{statement}{}{}", line_ending(source, at), indentation(source, at)),
            )
        }
    }
}

/// Carries out all of a file's `Reimport`s and `Import`s, and takes out the `unused` imports.
pub fn rewrite(
    module: &Module,
    style: &ImportStyle,
    actions: &[&Action],
    unused: &[ExprId],
) -> Spelled {
    let (mut edits, mut leaving, mut arriving) = (Vec::new(), unused.to_vec(), Vec::new());
    for action in actions {
        let (model, path, local) = match action {
            Action::Reimport { access, path, local } => (*access, path, local),
            Action::Import { beside, path, local } => (*beside, path, local),
            _ => continue,
        };
        if !module.is_import(model) {
            edits.push(Edit::replace(specifier_span(module, model), path.join(style.separator)));
            continue;
        }
        if matches!(action, Action::Reimport { .. }) {
            leaving.push(model);
        }
        let (name, from) = path.split_last().expect("a path has a name");
        // `type A` stays a type.
        let key = module.key_of_access(model).map_or(0, |key| module.span(key).start);
        let lead = text(module, Span::new(module.span(model).start, key));
        let item = if name == local {
            format!("{lead}{name}")
        } else {
            format!("{lead}{name} as {local}")
        };
        arriving.push((statement_of(module, model), from.join(style.separator), item));
    }

    let mut changed: BTreeMap<(Option<ExprId>, String, String), Names> = BTreeMap::new();
    let kept = |statement| {
        let staying = imports_in(module, statement).into_iter().filter(|id| !leaving.contains(id));
        let names = staying.filter(|&id| module.is_import(id));
        Names { all: names.map(|id| text(module, module.span(id))).collect(), model: None }
    };
    for &import in &leaving {
        let statement = statement_of(module, import);
        if module.is_import(import) {
            changed
                .entry((Some(statement), String::new(), String::new()))
                .or_insert_with(|| kept(statement));
        } else {
            edits.push(remove(module, import, &leaving));
        }
    }
    for (origin, from, item) in arriving {
        let takes_it = |&other: &ExprId| {
            module.parent(other) == module.parent(origin)
                && specifier_of(module, other) == from
                && opening(module, other) == opening(module, origin)
        };
        let names = match statements(module).into_iter().find(takes_it) {
            Some(home) => changed
                .entry((Some(home), String::new(), String::new()))
                .or_insert_with(|| kept(home)),
            None => {
                let kind = format!("{:?}{:?}", module.parent(origin), opening(module, origin));
                changed
                    .entry((None, from, kind))
                    .or_insert(Names { all: Vec::new(), model: Some(origin) })
            }
        };
        if !names.all.contains(&item) {
            names.all.push(item);
        }
    }
    for ((statement, from, _), mut names) in changed {
        let model = statement.or(names.model).expect("a new statement has a model");
        let old: Vec<_> =
            imports_in(module, model).into_iter().filter(|&id| module.is_import(id)).collect();
        if old.is_sorted_by_key(|&id| name_order(&text(module, module.span(id)))) {
            names.all.sort_by_key(|name| name_order(name));
        }
        let span = Span::new(module.span(old[0]).start, module.span(old[old.len() - 1]).end);
        refuse_lost_comments(module, span, &[])?;
        let is_alone = old.len() == imports_in(module, model).len();
        let list = joined(module, style, &old, &names.all);
        edits.push(match statement {
            Some(statement) if names.all.is_empty() && is_alone => {
                remove_statement(module, statement)
            }
            Some(_) => Edit::replace(span, list),
            None if is_alone => {
                let parts = [(span, list), (specifier_span(module, old[0]), from.clone())];
                insert(module, style, model, &modelled_on(module, model, parts), (true, &from))
            }
            None => return Err("The import also takes a whole module. Change it by hand.".into()),
        });
    }
    Ok(edits)
}

/// Takes out one of the `leaving` imports, with its statement if no other stays there.
pub fn remove(module: &Module, import: ExprId, leaving: &[ExprId]) -> Edit {
    let statement = statement_of(module, import);
    let all = imports_in(module, statement);
    if all.iter().all(|id| leaving.contains(id)) {
        return remove_statement(module, statement);
    }
    let bind = |&id: &ExprId| module.parent(id).unwrap_or(id);
    let (binds, gone): (Vec<_>, Vec<_>) =
        (all.iter().map(bind).collect(), leaving.iter().map(bind).collect());
    removal(module, bind(&import), &binds, |id| gone.contains(id))
}

fn remove_statement(module: &Module, statement: ExprId) -> Edit {
    let (source, span) = (&module.file.bytes, module.span(statement));
    let (start, end) = (line_start(source, span.start), line_end(source, span.end));
    let rest = source[span.end..end].trim_ascii();
    let has_line = source[start..span.start].trim_ascii().is_empty()
        && (rest.is_empty() || rest.starts_with(b"#") || rest.starts_with(b"//"));
    let next = source.len().min(end + line_ending(source, end).len());
    Edit::delete(if has_line { Span::new(start, next) } else { span })
}

/// In the order of the imports around `beside` if they are in order, and else before it.
fn insert(
    module: &Module,
    style: &ImportStyle,
    beside: ExprId,
    statement: &str,
    (takes_names, specifier): (bool, &str),
) -> Edit {
    let source = &module.file.bytes;
    let order = |takes_names: bool, specifier: &str| {
        (takes_names && style.modules_first, specifier.to_lowercase())
    };
    let order_of = |&id: &ExprId| order(opening(module, id).is_some(), specifier_of(module, id));
    let mut siblings = statements(module);
    siblings.retain(|&id| module.parent(id) == module.parent(beside));
    let is_next_line = |one: &ExprId, next: &ExprId| {
        let end = line_end(source, module.span(*one).end);
        line_start(source, module.span(*next).start) <= end + line_ending(source, end).len()
    };
    let run = siblings
        .chunk_by(is_next_line)
        .find(|run| run.contains(&beside))
        .expect("it is among them");
    let next = match run.is_sorted_by_key(order_of) {
        true => run.iter().copied().find(|id| order_of(id) > order(takes_names, specifier)),
        false => Some(beside),
    };
    let at = module.span(next.unwrap_or(run[run.len() - 1]));
    let (indent, ending) = (indentation(source, at.start), line_ending(source, at.start));
    let end = line_end(source, at.end);
    match next {
        Some(_) => {
            let start = line_start(source, at.start);
            let start =
                if source[start..].starts_with(crate::text::BOM) { at.start } else { start };
            Edit::insert(start, format!("{indent}{statement}{ending}"))
        }
        None if end == source.len() => Edit::insert(end, format!("{ending}{indent}{statement}")),
        None => Edit::insert(end + ending.len(), format!("{indent}{statement}{ending}")),
    }
}

fn joined(module: &Module, style: &ImportStyle, old: &[ExprId], names: &[String]) -> String {
    let (source, first) = (&module.file.bytes, module.span(old[0]));
    let (lead, ending) =
        (&source[line_start(source, first.start)..first.start], line_ending(source, first.start));
    let indent = indentation(source, first.start);
    if lead.trim_ascii().is_empty() {
        return names.join(&format!(",{ending}{indent}"));
    }
    let line = names.join(", ");
    let was_narrow = line_end(source, first.start) - line_start(source, first.start) <= WIDTH;
    if style.wraps && was_narrow && lead.len() + line.len() > WIDTH && !lead.ends_with(b"(") {
        let each: String =
            names.iter().map(|name| format!("{indent}    {name},{ending}")).collect();
        return format!("({ending}{each}{indent})");
    }
    line
}

/// The text of a statement, with two of its parts replaced.
fn modelled_on(module: &Module, model: ExprId, mut parts: [(Span, String); 2]) -> String {
    parts.sort();
    let (whole, [(first, one), (second, other)]) = (module.span(model), parts);
    let between = |start, end| text(module, Span::new(start, end));
    between(whole.start, first.start)
        + &one
        + &between(first.end, second.start)
        + &other
        + &between(second.end, whole.end)
}

/// As isort has it: constants, then classes, then the rest, each without regard to case.
fn name_order(item: &str) -> (u8, String) {
    let name = item.trim_start_matches("type ").split(' ').next().unwrap_or_default();
    let rank = match name.starts_with(char::is_uppercase) {
        true if name.len() > 1 && !name.contains(char::is_lowercase) => 0,
        true => 1,
        false => 2,
    };
    (rank, name.to_lowercase())
}

/// The words before a statement's names, apart from its module: `import type`, `export`. `None`
/// if it takes no names.
fn opening(module: &Module, statement: ExprId) -> Option<Vec<String>> {
    let first = imports_in(module, statement).into_iter().find(|&id| module.is_import(id))?;
    let lead = text(module, Span::new(module.span(statement).start, module.span(first).start));
    let is_keyword = |word: &&str| matches!(*word, "import" | "export" | "type");
    Some(lead.split([' ', '{']).filter(is_keyword).map(str::to_owned).collect())
}

fn statements(module: &Module) -> Vec<ExprId> {
    let mut all: Vec<_> = module.imports().iter().map(|&id| statement_of(module, id)).collect();
    all.dedup();
    all
}

fn statement_of(module: &Module, import: ExprId) -> ExprId {
    let is_statement = |&outer: &ExprId| matches!(module.parent_expr(outer), Some(Expr::Block(_)));
    module.ancestors(import).find(is_statement).unwrap_or(import)
}

/// The whole modules, and the `Access` of each name, that a statement imports.
fn imports_in(module: &Module, statement: ExprId) -> Vec<ExprId> {
    let own = module.imports().iter().filter(|&&id| statement_of(module, id) == statement);
    own.map(|&id| module.parent(id).filter(|&outer| module.is_import(outer)).unwrap_or(id))
        .collect()
}

fn specifier_of(module: &Module, statement: ExprId) -> &str {
    let first = module.imports().iter().find(|&&id| statement_of(module, id) == statement);
    first.and_then(|&id| module.specifier(id)).unwrap_or_default()
}

/// Without its quotes.
fn specifier_span(module: &Module, import: ExprId) -> Span {
    let id = if let Expr::Access { base, .. } = module.expr(import) { *base } else { import };
    let (span, quotes) =
        (module.span(id), usize::from(matches!(module.text(id)[0], b'"' | b'\'' | b'`')));
    Span::new(span.start + quotes, span.end - quotes)
}

fn text(module: &Module, span: Span) -> String {
    String::from_utf8_lossy(span.of(&module.file.bytes)).into_owned()
}

/// The top-level name under which a module, or with `member` one of its names, is imported.
pub fn imported_as<'a>(
    module: &'a Module,
    specifier: &str,
    member: Option<&str>,
) -> Option<&'a str> {
    let mut imports =
        module.imports().iter().filter(|&&import| module.specifier(import) == Some(specifier));
    imports.find_map(|&import| {
        // `require("m")` is a sequence around its import.
        let wrapper =
            module.parent(import).filter(|&outer| matches!(module.expr(outer), Expr::Sequence(_)));
        let whole = wrapper.unwrap_or(import);
        let value = match (member, module.access_on(whole)) {
            (None, _) => whole,
            (Some(_), Some((access, key))) if key == member => access,
            _ => return None,
        };
        let bind = module.parent(value)?;
        let Expr::Bind { name, declares: Some(Module::TOP), .. } = module.expr(bind) else {
            return None;
        };
        // A name imported for types alone does not exist when the program runs.
        let is_type = module.text(statement_of(module, import)).starts_with(b"import type ");
        (!is_type).then_some(name.as_str())
    })
}
