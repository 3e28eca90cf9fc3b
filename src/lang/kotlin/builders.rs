//! Turns builder blocks into records. Only types say which lambda is one, so each that may be
//! becomes a record as well as a function; the record matters only if it reaches the SDK.

use super::library;
use crate::ir::{EntryForm, Expr, ExprId, Module};
use crate::lang::nominal::jvm;
use crate::text::Span;

/// What the generator calls the parameters of setters.
const PARAMETERS: [&str; 4] = ["value", "values", "argument", "block"];

pub fn find(module: &mut Module) {
    // Inner functions come first.
    for id in module.ids() {
        match module.expr(id) {
            Expr::Function(function) => {
                let (first, body) =
                    (function.parts.first().copied(), function.parts.last().copied());
                let receiver = first.and_then(|first| builder_type(module, first, "this"));
                let is_block =
                    first.is_some_and(|it| module.span(it).is_empty()) && !is_callback(module, id);
                if let Some(body) = body.filter(|_| receiver.is_some() || is_block) {
                    make_record(module, id, body, receiver);
                    first
                        .filter(|_| is_block)
                        .into_iter()
                        .for_each(|it| yield_to_outer_it(module, id, it));
                }
            }
            Expr::Call { .. } => set_through_variable(module, id),
            Expr::Sequence(parts) if parts.len() == 2 => set_in_scope(module, parts[0], parts[1]),
            _ => {}
        }
    }
}

/// The annotation of a variable of this name, if that is one of the SDK's builders.
fn builder_type(module: &Module, bind: ExprId, wanted: &str) -> Option<ExprId> {
    match module.expr(bind) {
        Expr::Bind { name, annotation: Some(ty), .. } if name == wanted => {
            module.text(*ty).ends_with(b"Builder").then_some(*ty)
        }
        _ => None,
    }
}

/// Whether a lambda is given to the library, which runs it with the receiver that is already there.
fn is_callback(module: &Module, lambda: ExprId) -> bool {
    let Some(Expr::Call { callee, .. }) = module.parent_expr(lambda) else { return false };
    match module.expr(*callee) {
        Expr::Access { key, .. } => module.word(*key).and_then(library::method).is_some(),
        Expr::Name { name, .. } => name == "repeat",
        _ => false,
    }
}

/// A builder block has no `it`, so one inside it belongs to the nearest callback around it.
fn yield_to_outer_it(module: &mut Module, lambda: ExprId, it: ExprId) {
    let outer = module.ancestors(it).find_map(|outer| {
        let first = match module.expr(outer) {
            Expr::Function(function) if is_callback(module, outer) => *function.parts.first()?,
            Expr::Branch { test, .. } => *test,
            Expr::Sequence(parts) => *parts.first()?,
            _ => return None,
        };
        matches!(module.expr(first), Expr::Bind { name, .. } if name == "it").then_some(first)
    });
    let Some(outer) = outer else { return };
    for node in &mut module.nodes[it.0 as usize..lambda.0 as usize] {
        if let Expr::Name { binds, .. } = &mut node.expr
            && *binds == [it]
        {
            *binds = vec![outer];
        }
    }
}

fn make_record(module: &mut Module, function: ExprId, body: ExprId, receiver: Option<ExprId>) {
    let (mut setters, mut spread) = (Vec::new(), Vec::new());
    collect(module, body, &mut setters, &mut spread);
    let mut members = setters.clone();
    for source in spread {
        let parent = module.parent(source);
        members.push(module.push(Expr::Spread(source), module.span(source)));
        module.nodes[source.0 as usize].parent = parent;
    }
    members.push(moved(module, function));
    // A setter under a condition keeps its place, which says what is known there.
    let is_direct = |setter| {
        let statement = module.parent(setter).expect("a setter is in a sequence");
        statement == body
            || matches!(module.expr(body), Expr::Block(all) if all.contains(&statement))
    };
    let nested = setters.iter().filter(|&&setter| !is_direct(setter));
    let nested: Vec<_> = nested.map(|&setter| (setter, module.parent(setter))).collect();
    module.replace(function, Expr::Record(members));
    nested.into_iter().for_each(|(setter, parent)| module.nodes[setter.0 as usize].parent = parent);
    if let Some(annotation) = receiver {
        let value = moved(module, function);
        module.replace(function, Expr::Annotated { value, annotation });
    }
}

/// Gives an expression a new id, so that another can take its place.
fn moved(module: &mut Module, id: ExprId) -> ExprId {
    let expr = std::mem::replace(&mut module.nodes[id.0 as usize].expr, Expr::Slot);
    let new = module.push(Expr::Slot, module.span(id));
    module.nodes[new.0 as usize].scope = module.nodes[id.0 as usize].scope;
    expr.each_part(|part| {
        let parent = &mut module.nodes[part.0 as usize].parent;
        *parent = parent.map(|parent| if parent == id { new } else { parent });
    });
    module.nodes[new.0 as usize].expr = expr;
    new
}

/// Finds the setters among a statement and those inside it, and what else may set properties.
fn collect(
    module: &mut Module,
    statement: ExprId,
    setters: &mut Vec<ExprId>,
    spread: &mut Vec<ExprId>,
) {
    let inner = match module.expr(statement) {
        Expr::Block(parts) | Expr::Loop(parts) | Expr::Opaque(parts) => parts.clone(),
        Expr::Sequence(parts) if !parts.first().is_some_and(|&first| module.is_setter(first)) => {
            parts.clone()
        }
        Expr::Branch { then, otherwise, .. } => [*then].into_iter().chain(*otherwise).collect(),
        Expr::Choice { left, right, .. } => vec![*left, *right],
        Expr::Function(function) => Vec::from_iter(function.parts.last().copied()),
        Expr::Record(_) => return spread.push(statement),
        Expr::Call { callee, args, .. } => {
            let is_lambda = |id: &ExprId| module.text(*id).starts_with(b"{");
            let lambdas: Vec<_> = args.iter().copied().filter(is_lambda).collect();
            let (is_member, name) = match module.expr(*callee) {
                Expr::Access { base, .. } => (!is_this(module, *base), ""),
                Expr::Name { name, .. } => (false, name.as_str()),
                _ => return,
            };
            if is_member || (name == "repeat" && args.len() == 2) {
                lambdas
            } else {
                // `run { }` may be the library's, or a setter.
                spread.extend(lambdas.into_iter().filter(|_| name == "run"));
                if let Some((setter, call)) = make_setter(module, statement) {
                    setters.push(setter);
                    spread.push(call);
                }
                return;
            }
        }
        _ => return,
    };
    inner.into_iter().for_each(|inner| collect(module, inner, setters, spread));
}

fn is_this(module: &Module, id: ExprId) -> bool {
    matches!(module.expr(id), Expr::Name { name, .. } if name == "this")
}

/// `builder.policies("a")`.
fn set_through_variable(module: &mut Module, call: ExprId) {
    let Expr::Call { callee, .. } = module.expr(call) else { return };
    let Expr::Access { base, .. } = module.expr(*callee) else { return };
    if let Some(annotation) = declared_builder(module, *base)
        && let Some((setter, _)) = make_setter(module, call)
    {
        annotate(module, vec![setter], annotation, call);
    }
}

/// `with(builder) { policies("a") }` and `builder.apply { policies("a") }`.
fn set_in_scope(module: &mut Module, this: ExprId, body: ExprId) {
    let Expr::Bind { name, value, .. } = module.expr(this) else { return };
    if let Some(annotation) = declared_builder(module, *value).filter(|_| name == "this") {
        let mut setters = Vec::new();
        collect(module, body, &mut setters, &mut Vec::new());
        annotate(module, setters, annotation, body);
    }
}

/// The type of a variable, other than the receiver, that is declared as a builder.
fn declared_builder(module: &Module, variable: ExprId) -> Option<ExprId> {
    let Expr::Name { name, binds } = module.expr(variable) else { return None };
    builder_type(module, *binds.first()?, name).filter(|_| name != "this")
}

fn annotate(module: &mut Module, setters: Vec<ExprId>, annotation: ExprId, place: ExprId) {
    let value = module.push(Expr::Record(setters), module.span(place));
    module.push(Expr::Annotated { value, annotation }, module.span(place));
}

/// Replaces a call that has the shape of a setter by the setter and the call, and gives both.
fn make_setter(module: &mut Module, id: ExprId) -> Option<(ExprId, ExprId)> {
    let Expr::Call { callee, args, keywords } = module.expr(id) else { return None };
    let (name, place) = match module.expr(*callee) {
        Expr::Name { name, binds } if binds.is_empty() || !name.starts_with("get") => {
            (name.as_str(), *callee)
        }
        Expr::Access { key, .. } => (module.word(*key)?, *key),
        _ => return None,
    };
    let has_trailing_lambda = module.text(id).ends_with(b"}");
    let is_call = !name.starts_with(|first: char| first.is_lowercase() || first == '_')
        || matches!(name, "println" | "print" | "require" | "pulumi.export")
        || (has_trailing_lambda && (args.len() > 1 || keywords.is_some()));
    let mut args = args.clone();
    match keywords.map(|keywords| module.expr(keywords)) {
        _ if is_call => return None,
        None => {}
        Some(Expr::Record(entries)) if args.is_empty() && entries.len() == 1 => {
            let Expr::Entry { key, value, .. } = module.expr(entries[0]) else { return None };
            args.push(PARAMETERS.contains(&module.word(*key)?).then_some(*value)?);
        }
        Some(_) => return None,
    }
    let (name, span) = (name.to_owned(), module.span(id));
    let call = moved(module, id);
    // Pairs are a map.
    let value = match (args.first(), args.last(), record_of_pairs(module, &args)) {
        (Some(&first), Some(&last), Some(map)) => {
            module.push(map, Span::new(module.span(first).start, module.span(last).end))
        }
        _ => jvm::set_value(module, &name, args, span),
    };
    let key = module.push_string(name, module.span(place));
    let setter = module.push(Expr::Entry { key, value, form: EntryForm::Setter }, span);
    module.replace(id, Expr::Sequence(vec![setter, call]));
    Some((setter, call))
}

/// The record of `a to b, c to d`.
pub fn record_of_pairs(module: &mut Module, pairs: &[ExprId]) -> Option<Expr> {
    let sides = pairs.iter().map(|&pair| match module.expr(pair) {
        Expr::List(sides) if module.is_bare_tuple(pair) => Some((pair, sides[0], sides[1])),
        _ => None,
    });
    for (pair, key, value) in sides.collect::<Option<Vec<_>>>()? {
        module.replace(pair, Expr::Entry { key, value, form: EntryForm::Pair });
    }
    Some(Expr::Record(pairs.to_vec()))
}

/// Anything else in a block may be a condition, a variable that a setter needs, or a helper that
/// sets more.
pub fn holds_only_setters(module: &Module, block: ExprId) -> bool {
    let is_plain = |statement: &ExprId| {
        let Expr::Sequence(parts) = module.expr(*statement) else { return false };
        matches!(parts[..], [setter, _] if module.is_setter(setter) && !module.text(setter).ends_with(b"()"))
    };
    let Expr::Record(members) = module.expr(block) else { return false };
    let Some(Expr::Function(function)) = members.last().map(|&last| module.expr(last)) else {
        return false;
    };
    function.parts.last().is_some_and(|body| match module.expr(*body) {
        Expr::Block(statements) => statements.iter().all(is_plain),
        _ => is_plain(body),
    })
}
