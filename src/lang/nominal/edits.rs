//! The edits and tests that these languages' spellers share.

use crate::api::{Ecosystem, Item, Scalar, Side, Ty};
use crate::ir::{EntryForm, Expr, ExprId, Literal, Module};
use crate::lang::phrase::Phrases;
use crate::lang::rearrange::refuse_lost_comments;
use crate::lang::restructure::outdented;
use crate::lang::writer::{Code, Page, Writer};
use crate::lang::{Op, Retyping, Spelled, Term, Typed};
use crate::template;
use crate::text::{
    Edit, Layer, Piece, Span, Template, indentation, line_end, line_ending, line_start,
};

pub const NO_EXPRESSION: &str =
    "The value is not written as one expression here. Change it by hand.";
pub const MAYBE_OUTPUT: &str =
    "Whether the value is an Output is not known here. Declare its type, then run again.";

pub const UNKNOWN_CLASS: &str =
    "The class of the new object is not known from this plan. Give the two SDKs.";

const MAYBE_INTEGER: &str = "An npm package does not say whether this is an integer. Give the two \
    wheels or schemas, or change it by hand.";
const RETYPED: &str =
    "It is the same on the wire, but the compiler holds it to its new type. Convert it by hand.";
const NOT_WHOLE: &str = "It must now be a whole number. Round it where it is made.";

/// Replaces a list of one item, with the type that is written before it, by the item.
pub fn unbracket(module: &Module, list: ExprId, item: ExprId) -> Spelled {
    let casts = module.ancestors(list).take_while(|&outer| module.bare(outer) == list);
    let outermost = casts
        .filter(|&outer| matches!(module.expr(outer), Expr::Annotated { .. }))
        .last()
        .unwrap_or(list);
    let (whole, value) =
        (module.span(outermost), outdented(module, item, module.span(outermost).start));
    let is_arm = matches!(module.parent_expr(outermost), Some(Expr::Branch { .. }));
    let value = if module.is_tight(item) || module.admits_loose(outermost) || is_arm {
        value
    } else {
        template!["(", value, ")"]
    };
    let head = Template(vec![Piece::Omitted(Span::new(whole.start, module.span(item).start))]);
    let edits = vec![Edit::new(whole, Layer::Reshape, template![head, value])];
    refuse_lost_comments(module, whole, &edits)?;
    Ok(edits)
}

pub fn call(function: impl Into<Template>, argument: Code) -> Code {
    Code::tight(template![function, "(", argument.template, ")"])
}

/// Gives an entry this key, as it is spelled.
pub fn rekey(module: &Module, entry: ExprId, key: String) -> Vec<Edit> {
    Vec::from_iter(module.key_of(entry).map(|old| Edit::replace(module.span(old), key)))
}

/// Whether the resource that is being edited is given arguments, so that options can follow.
pub fn has_arguments(writer: &Writer) -> bool {
    matches!(writer.module.expr(writer.site), Expr::Call { args, .. } if args.len() > 1)
}

/// Whether a value is all that a setter is given.
pub fn is_set(module: &Module, value: ExprId) -> bool {
    let value = module.grouped(value);
    module.parent(value).is_some_and(|parent| {
        matches!(module.expr(parent), Expr::Entry { form: EntryForm::Setter, .. })
            || module.chained_setters.get(&parent) == Some(&value)
    })
}

/// What is left of an adapter for a place that takes one item for a list. `None` if nothing is.
pub fn without_wrap(op: &Op) -> Option<Op> {
    match op {
        Op::Wrap => None,
        Op::Then(first, second) if **second == Op::Wrap => Some((**first).clone()),
        _ => Some(op.clone()),
    }
}

/// The steps of an adapter, without the guards around them.
pub fn steps_of(op: &Op) -> Vec<&Op> {
    match op {
        Op::IfPresent { op, .. } | Op::Plain { op, .. } => steps_of(op),
        Op::Then(first, second) => [steps_of(first), steps_of(second)].concat(),
        Op::Build(Term::Given) => Vec::new(),
        _ => vec![op],
    }
}

pub fn unguarded(op: &Op) -> &Op {
    if let Op::IfPresent { op, .. } = op { op } else { op }
}

/// The steps of a read's adapter, and whether they are taken inside an Output.
pub fn read_steps(op: &Op) -> (Vec<&Op>, bool) {
    match steps_of(op)[..] {
        [Op::Resolved { op, .. }] => (steps_of(op), true),
        ref steps => (steps.to_vec(), false),
    }
}

/// Whether one of these texts follows a read, or its value inside a callback.
pub fn is_followed_by(module: &Module, read: ExprId, texts: &[&str]) -> bool {
    uses_in_callback(module, read).iter().chain([&read]).any(|&value| {
        let after = module.file.bytes[module.span(value).end..].trim_ascii_start();
        texts.iter().any(|text| after.starts_with(text.as_bytes()))
    })
}

/// The uses of the parameter in `read.apply(parameter -> ...)`.
fn uses_in_callback(module: &Module, read: ExprId) -> &[ExprId] {
    let call = module.access_on(read).and_then(|(apply, _)| module.call_of(apply));
    let Some(Expr::Call { args, .. }) = call.map(|call| module.expr(call)) else { return &[] };
    match args.first().map(|&callback| module.expr(callback)) {
        Some(Expr::Function(function)) if !function.parameters.is_empty() => {
            module.uses_of(function.parts[0])
        }
        _ => &[],
    }
}

/// The type that one step of a read gives, for a value that is there.
pub fn type_after(writer: &Writer, step: &Op, before: &Typed) -> Result<Typed, String> {
    Ok(match (step, &before.ty) {
        (Op::First { .. }, _) => before.item(),
        (Op::Member(name), ty) => {
            let object = if let Ty::Object(path) = ty {
                writer.migration.new_api().and_then(|api| api.object(path, Side::Output).ok()?)
            } else {
                None
            };
            let field = object
                .as_ref()
                .and_then(|object| object.fields.iter().find(|field| field.name.is(name)));
            let field = field.ok_or("It is now inside another object. Read it from there.")?;
            Typed { ty: field.ty.clone(), optional: !field.required, plain: false }
        }
        _ => Typed { optional: false, ..writer.types.to.clone() },
    })
}

/// Gives a written value its new type. `adapt` spells a conversion between kinds of number.
pub fn retype(
    phrases: &dyn Phrases,
    page: Page,
    value: ExprId,
    op: &Op,
    types: &Retyping,
    adapt: &dyn Fn(&Op) -> Spelled,
) -> Spelled {
    let is_renumbered = !read_steps(op).0.is_empty();
    let to = Typed { ty: types.to.ty.element().clone(), ..types.to.clone() };
    match page.module.expr(value) {
        Expr::Literal(literal)
            if is_renumbered
                || (matches!(to.ty, Ty::Enum(_)) && to.ty != *types.from.ty.element()) =>
        {
            let literal = match literal {
                Literal::Number(number) if to.ty == Ty::Scalar(Scalar::Integer) => {
                    Literal::Number(number.strip_suffix(".0").ok_or(NOT_WHOLE)?.into())
                }
                other => other.clone(),
            };
            let mut writer = Writer::new(page, value);
            let template = phrases.literal(&mut writer, &literal, &to)?.template;
            if template.texts().collect::<String>().as_bytes() == page.module.text(value) {
                return Ok(Vec::new());
            }
            Ok(writer.finish(Edit::new(page.module.span(value), Layer::Convert, template)))
        }
        // A list that is written out, with no class before it.
        Expr::List(items)
            if is_renumbered
                && !page.module.has_spread(items)
                && !page.module.text(value).starts_with(b"new") =>
        {
            let item = |&item: &ExprId| match page.module.expr(item) {
                Expr::Literal(_) => retype(phrases, page, item, op, types, adapt),
                _ => Err(RETYPED.into()),
            };
            Ok(items.iter().map(item).collect::<Result<Vec<_>, _>>()?.concat())
        }
        _ if is_renumbered && to.ty == Ty::Scalar(Scalar::Integer) => Err(NOT_WHOLE.into()),
        _ if is_renumbered => adapt(op),
        _ => check_fit(page.module, value, types),
    }
}

/// Refuses to write code for a type that the SDK's form calls a number, and may mean an integer by.
pub fn check_number(writer: &Writer, ty: &Ty) -> Result<(), String> {
    let is_npm = writer.migration.new_package().ecosystem == Some(Ecosystem::Npm);
    if is_npm && *ty == Ty::Scalar(Scalar::Number) { Err(MAYBE_INTEGER.into()) } else { Ok(()) }
}

/// A number, a boolean or null.
pub fn scalar_text(literal: &Literal, typed: &Typed) -> String {
    match literal {
        Literal::Number(whole)
            if typed.ty == Ty::Scalar(Scalar::Number) && !whole.contains(['.', 'e', 'E']) =>
        {
            format!("{whole}.0")
        }
        Literal::Number(text) | Literal::String(text) => text.clone(),
        Literal::Boolean(truth) => truth.to_string(),
        Literal::Null | Literal::Undefined => "null".into(),
    }
}

/// Refuses a new type that a value of the old one may not fit. Nested types are left to the
/// references that name them.
pub fn check_fit(module: &Module, value: ExprId, Retyping { from, to }: &Retyping) -> Spelled {
    fn fits(from: &Ty, to: &Ty) -> bool {
        match (from, to) {
            (Ty::List(from), Ty::List(to)) | (Ty::Map(from), Ty::Map(to)) => fits(from, to),
            (Ty::Object(_), Ty::Object(_))
            | (Ty::Enum(_), Ty::Enum(_))
            | (Ty::Unknown, _)
            | (_, Ty::Unknown | Ty::Any) => true,
            (Ty::Union(all), _) => all.iter().all(|one| fits(one, to)),
            (_, Ty::Union(any)) => any.iter().any(|one| fits(from, one)),
            _ => from == to,
        }
    }
    let is_literal = match (module.expr(value), &to.ty) {
        // Its parts take the type of their place.
        (Expr::Record(_), Ty::Map(_)) | (Expr::List(_), Ty::List(_)) => true,
        (Expr::Literal(Literal::String(_)), ty) => fits(&Ty::Scalar(Scalar::String), ty),
        _ => false,
    };
    if is_literal || fits(&from.ty, &to.ty) {
        return Ok(Vec::new());
    }
    Err(RETYPED.into())
}

/// The path of the member that has this value, if the type is one of the new SDK's enums.
pub fn enum_member(
    writer: &Writer,
    literal: &Literal,
    typed: &Typed,
) -> Result<Option<(String, String)>, String> {
    let (Ty::Enum(path), Literal::String(value) | Literal::Number(value)) = (&typed.ty, literal)
    else {
        return Ok(None);
    };
    let item = writer.migration.new_api().and_then(|api| api.item(path).ok()?);
    // A wheel has the members' names only in capitals.
    let is_exact = writer.migration.new_package().ecosystem != Some(Ecosystem::Python);
    let member = match item.as_deref() {
        Some(Item::Enum(members)) if is_exact => {
            members.iter().find(|member| member.value == *value)
        }
        _ => None,
    };
    let member = member
        .ok_or_else(|| format!("It now takes a member of `{path}`. Use the one for `{value}`."))?;
    Ok(Some((path.clone(), member.name.camel.clone())))
}

/// A name for a lambda's parameter, which may hide no variable here.
pub fn parameter(writer: &Writer) -> String {
    let all = ["v", "w", "u"]
        .map(str::to_owned)
        .into_iter()
        .chain((2..).map(|number| format!("v{number}")));
    let mut free = all.filter(|name| declarations_around(writer, name).is_empty());
    free.nth(writer.depth).expect("the names never end")
}

/// The `Bind`s of this name in the scopes around the site.
pub fn declarations_around(writer: &Writer, wanted: &str) -> Vec<ExprId> {
    let module = writer.module;
    if !module.binds(wanted) {
        return Vec::new();
    }
    let scopes: Vec<_> = module.outward(module.nodes[writer.site.0 as usize].scope).collect();
    let is_it = |&id: &ExprId| match module.expr(id) {
        Expr::Bind { name, declares: Some(scope), .. } => name == wanted && scopes.contains(scope),
        _ => false,
    };
    module.ids().filter(is_it).collect()
}

/// The statements that import something, each of which is a `Sequence`.
pub fn import_statements(module: &Module) -> Vec<ExprId> {
    let statement = |&import: &ExprId| {
        let is_statement = |&outer: &ExprId| matches!(module.expr(outer), Expr::Sequence(_));
        let is_import = |&id: &ExprId| {
            [&b"import "[..], b"using ", b"global "]
                .iter()
                .any(|word| module.text(id).starts_with(word))
        };
        module.ancestors(import).take(6).find(is_statement).filter(is_import)
    };
    module.imports().iter().filter_map(statement).collect()
}

/// Adds an import beside the one that is most like it.
pub fn add_import(module: &Module, statement: &str) -> Edit {
    let (source, all) = (&module.file.bytes, import_statements(module));
    let shared = |&id: &ExprId| {
        module.text(id).iter().zip(statement.bytes()).take_while(|(a, b)| **a == *b).count()
    };
    let most = all.iter().map(shared).max().unwrap_or_default();
    let alike: Vec<_> = all.iter().filter(|id| shared(id) == most).copied().collect();
    let sorts_before = |&&id: &&ExprId| {
        module.text(id).strip_suffix(b";").unwrap_or(module.text(id))
            < statement.trim_end_matches(';').as_bytes()
    };
    let next = alike.first().map_or(module.import_point, |&first| module.span(first).start);
    let (indent, ending) = (indentation(source, next), line_ending(source, next));
    match alike.iter().rfind(sorts_before) {
        Some(&earlier) => {
            let next = source.len().min(line_end(source, module.span(earlier).end) + ending.len());
            Edit::insert(next, format!("{indent}{statement}{ending}"))
        }
        None if source[line_start(source, next)..].starts_with(crate::text::BOM)
            || !indent.is_empty() =>
        {
            Edit::insert(next, format!("{statement}{ending}{indent}"))
        }
        None => Edit::insert(line_start(source, next), format!("{statement}{ending}")),
    }
}
