//! Putting a language's phrases together: with what parentheses, and computing each value once.

use super::phrase::{PARAMETER, Phrases, UNWRITABLE, unshortened};
use super::rearrange::{self, Lines};
use super::writer::{Code, Page, Phrase, Writer};
use super::{Action, Carrier, Member, Op, Retyping, Spelled, Term, Typed, restructure};
use crate::ir::{Expr, ExprId, Fallback, Module};
use crate::template;
use crate::text::{Edit, Layer, Piece, Template};

pub const NEEDS_VARIABLE: &str =
    "The edit needs the value twice. Put it in a variable of its own, then run again.";

/// Spells the actions that need only a language's phrases.
pub fn spell(phrases: &dyn Phrases, page: Page, action: &Action) -> Spelled {
    let (module, writer) = (page.module, |site: &ExprId| Writer::new(page, *site));
    match action {
        Action::Adapt { value, op, layer, types } => {
            adapt(phrases, writer(value).typed(types.clone(), *layer), op)
        }
        Action::Replace { value, with, layer, to } => {
            let types = Retyping { from: Typed::UNKNOWN, to: to.clone() };
            replace(phrases, writer(value).typed(types, *layer), with)
        }
        Action::Rearrange { record, replaced, added } => {
            rearrange::rearrange(phrases, writer(record), replaced, added)
        }
        Action::Unbracket { list, .. } => {
            restructure::unbracket(phrases.punctuation(), module, *list)
        }
        Action::RemoveItem { item, all } => {
            let Some(Expr::List(items)) = module.parent_expr(*item) else {
                unreachable!("an item is in a list")
            };
            Ok(vec![rearrange::removal(module, *item, items, |id| all.contains(id))])
        }
        Action::Assign { statement, target, value } => {
            let assignment = template![module.span(*target), " = ", module.span(*value)];
            let edits = vec![Edit::new(module.span(*statement), Layer::Reshape, assignment)];
            rearrange::refuse_lost_comments(module, module.span(*statement), &edits).map(|()| edits)
        }
        Action::RenameKey { key, to } => Ok(restructure::rename_key(module, *key, to)),
        Action::DropAccess { access } => restructure::drop_access(module, *access),
        Action::RenameName { name, to } => Ok(restructure::rename_name(module, *name, to)),
        Action::Repath { reference, base, path } => {
            Ok(restructure::repath(module, *reference, *base, path))
        }
        Action::Qualify { reference, path } => {
            let mut writer = writer(reference);
            let text = phrases.qualified(&mut writer, path)?;
            writer.edits.extend(restructure::rename_name(module, *reference, &text));
            Ok(writer.edits)
        }
        Action::InsertArgument { before } => {
            Ok(vec![Edit::insert(module.span(*before).start, "{}, ")])
        }
        Action::NameArgument { argument, name } => {
            Ok(vec![Edit::insert(module.span(*argument).start, format!("{name}="))])
        }
        Action::AppendArguments { call, arguments } => {
            append_arguments(phrases, writer(call), arguments)
        }
        Action::Retype { .. } => Ok(Vec::new()),
        Action::Unimport { import } => {
            Ok(vec![super::imports::remove(module, *import, &[*import])])
        }
        Action::Extract { .. }
        | Action::Reexport { .. }
        | Action::Reimport { .. }
        | Action::Import { .. } => Err(UNWRITABLE.into()),
    }
}

pub fn adapt(phrases: &dyn Phrases, mut writer: Writer, op: &Op) -> Spelled {
    let value = Code::of(writer.module, writer.site);
    let code = compose(phrases, &mut writer, op, value)?;
    put(phrases, writer, code)
}

pub fn replace(phrases: &dyn Phrases, mut writer: Writer, with: &Term) -> Spelled {
    let (typed, lines) = (writer.types.to.clone(), Lines::of_value(writer.module, writer.site));
    let code = term(phrases, &mut writer, with, &typed, None, lines.as_ref())?;
    put(phrases, writer, code)
}

fn put(phrases: &dyn Phrases, mut writer: Writer, code: Code) -> Spelled {
    let (module, value, layer) = (writer.module, writer.site, writer.layer);
    let mut template = match module.parent_expr(value) {
        _ if module.admits_loose(value) => code.template,
        Some(Expr::Choice { when: Fallback::Truthy | Fallback::Falsy, .. }) => code.tested(),
        Some(Expr::Branch { test, .. }) if *test == value => code.tested(),
        _ => code.enclosed(),
    };
    // `() => { a }` would be a block.
    let is_body = matches!(module.parent_expr(value), Some(Expr::Function(_)));
    if module.is_bare_tuple(value)
        || (is_body && !phrases.punctuation().lines_end_statements && template.starts_with("{"))
    {
        template = template!["(", template, ")"];
    }
    writer.edits.extend(unshortened(module, value));
    let edits = writer.finish(Edit::new(module.span(value), layer, template));
    rearrange::refuse_lost_comments(module, module.span(value), &edits)?;
    Ok(edits)
}

pub fn compose(phrases: &dyn Phrases, writer: &mut Writer, op: &Op, value: Code) -> Phrase {
    if let Some(whole) = phrases.adapter(writer, op, &value) {
        return whole;
    }
    let typed = writer.types.to.clone();
    match op {
        Op::Wrap => phrases.list(writer, value.template, &typed),
        Op::WrapOrEmpty => {
            let empty = phrases.list(writer, Template::default(), &typed)?;
            let around = writer.fallback.replace(empty.template);
            let list = phrases.guarded(writer, value, true, &Op::Wrap);
            writer.fallback = around;
            list
        }
        Op::First { maybe_empty } => phrases.first(writer, value, false, *maybe_empty),
        Op::Convert { from, to } => phrases.convert(writer, value, *from, *to),
        Op::Member(name) => Ok(phrases.member(value, name)),
        Op::Build(built)
            if writer.in_lambda
                && phrases.parameter(writer) == PARAMETER
                && quotes_parameter(writer.module, built) =>
        {
            Err(format!(
                "The new code would hide the variable `{PARAMETER}`. Rename that, then run again."
            ))
        }
        Op::Build(built) if value.repeatable || built.uses_of_given() < 2 => {
            term(phrases, writer, built, &typed, Some(&value), None)
        }
        Op::Build(_) => held(phrases, writer, op, value),
        Op::Builtin(builtin) => phrases.builtin(writer, builtin, value),
        Op::OrElse(fallback) => {
            let fallback = term(phrases, writer, fallback, &typed, None, None)?;
            phrases.or_else(writer, value, fallback)
        }
        Op::Copy(changes) => phrases.copy(writer, value, changes),
        Op::Each(op) => {
            let items = Retyping { from: writer.types.from.item(), to: typed.item() };
            let around = std::mem::replace(&mut writer.types, items);
            let body = in_lambda(phrases, writer, op);
            writer.types = around;
            phrases.each(writer, value, body?)
        }
        Op::IfPresent { null, op } => match **op {
            Op::First { maybe_empty } => phrases.first(writer, value, true, maybe_empty),
            _ => phrases.guarded(writer, value, *null, op),
        },
        Op::Resolved { carrier, op } => {
            let output = match carrier {
                Carrier::Output => value,
                Carrier::Input => phrases.output(writer, value)?,
            };
            let around = std::mem::replace(&mut writer.resolved, true);
            let body = in_lambda(phrases, writer, op);
            writer.resolved = around;
            Ok(phrases.applied(writer, output, body?))
        }
        Op::Plain { element, deferred, op } => {
            let optional = matches!(**op, Op::IfPresent { .. });
            let list = phrases.plain(writer, value, *element, *deferred, optional);
            compose(phrases, writer, op, list)
        }
        Op::Then(first, second) => {
            let value = compose(phrases, writer, first, value)?;
            compose(phrases, writer, second, value)
        }
    }
}

pub fn in_lambda(phrases: &dyn Phrases, writer: &mut Writer, op: &Op) -> Phrase {
    let around = (std::mem::replace(&mut writer.in_lambda, true), writer.fallback.take());
    let parameter = Code::name(&phrases.parameter(writer));
    writer.depth += 1;
    let body = compose(phrases, writer, op, parameter);
    writer.depth -= 1;
    (writer.in_lambda, writer.fallback) = around;
    body
}

/// Whether the program's code inside new code uses a variable that has a lambda's parameter's name.
fn quotes_parameter(module: &Module, built: &Term) -> bool {
    let mut pending = Vec::new();
    built.each_quoted(&mut |id| pending.push(id));
    while let Some(id) = pending.pop() {
        match module.expr(id) {
            Expr::Name { name, .. } if name == PARAMETER => return true,
            other => other.each_part(|part| pending.push(part)),
        }
    }
    false
}

/// An adapter that needs its value twice, on one that must be computed once: through a variable
/// or, where the SDK takes one, through an Output.
pub fn held(phrases: &dyn Phrases, writer: &mut Writer, op: &Op, value: Code) -> Phrase {
    if let Some(name) = phrases.hold(writer, &value) {
        return compose(phrases, writer, op, name);
    }
    if writer.layer == Layer::Read || writer.in_lambda || writer.types.to.plain {
        return Err(NEEDS_VARIABLE.into());
    }
    // A guard for null gives back what it got, and so keeps the Output's type.
    let op = if let Op::IfPresent { op, .. } = op {
        (**op).clone().if_present(true)
    } else {
        op.clone()
    };
    let resolved = Op::Resolved { carrier: Carrier::Input, op: op.into() };
    compose(phrases, writer, &resolved, value)
}

/// With `lines`, the outermost list or record has a line for each of its parts.
pub fn term(
    phrases: &dyn Phrases,
    writer: &mut Writer,
    built: &Term,
    typed: &Typed,
    given: Option<&Code>,
    lines: Option<&Lines>,
) -> Phrase {
    let module = writer.module;
    let inner = |writer: &mut Writer, part: &Term, typed: &Typed| {
        term(phrases, writer, part, typed, given, None)
    };
    match built {
        Term::Literal(literal) => phrases.literal(writer, literal, typed),
        Term::Source(id) => Ok(Code::of(module, *id)),
        Term::Unshaped(id) => {
            let template = Template(vec![Piece::Below(module.span(*id), Layer::Convert)]);
            Ok(Code { template, ..Code::of(module, *id) })
        }
        Term::Given => Ok(given.expect("`Given` stands only in `Op::Build`").clone()),
        Term::Adapted(value, op) => {
            let value = inner(writer, value, &Typed::UNKNOWN)?;
            let types = Retyping { from: Typed::UNKNOWN, to: typed.clone() };
            let around = std::mem::replace(&mut writer.types, types);
            let adapted = compose(phrases, writer, op, value);
            writer.types = around;
            adapted
        }
        Term::List(items) => {
            let mut parts = Vec::new();
            for item in items {
                let is_spread = matches!(item, Term::Spread(_));
                let typed = if is_spread { typed.clone() } else { typed.item() };
                parts.push(inner(writer, item, &typed)?.template.into());
            }
            phrases.list(writer, rearrange::bracketed(phrases, parts, lines, ""), typed)
        }
        Term::Items(items) | Term::Joined(items) => {
            let parts = items.iter().map(|item| Ok(inner(writer, item, typed)?.template.into()));
            let all =
                rearrange::bracketed(phrases, parts.collect::<Result<_, String>>()?, None, "");
            if matches!(built, Term::Joined(_)) {
                phrases.joined(writer, all)
            } else {
                Ok(Code::loose(all))
            }
        }
        Term::Spread(list) => Ok(Code::loose(phrases.spread_items(inner(writer, list, typed)?)?)),
        Term::Object(members) => {
            let body = members_of(phrases, writer, members, given, lines)?;
            phrases.record(writer, body, typed)
        }
        Term::Map(pairs) => {
            let mut parts = Vec::new();
            for (key, value) in pairs {
                let is_literal = match key {
                    Term::Source(id) => module.word(*id).is_some(),
                    other => matches!(other, Term::Literal(_)),
                };
                let key = inner(writer, key, &Typed::UNKNOWN)?;
                let value = inner(writer, value, &typed.item())?;
                parts.push(phrases.pair(key, is_literal, value.template)?.into());
            }
            let body = rearrange::bracketed(phrases, parts, lines, phrases.punctuation().padding);
            phrases.record(writer, body, typed)
        }
        Term::If { test, then, otherwise } => {
            let test = inner(writer, test, &Typed::UNKNOWN)?;
            let then = term(phrases, writer, then, typed, given, lines)?;
            let otherwise = term(phrases, writer, otherwise, typed, given, lines)?;
            phrases.conditional(test, then, otherwise)
        }
        Term::Equals(value, literal) => {
            let value = inner(writer, value, &Typed::UNKNOWN)?;
            phrases.equals(writer, value, literal)
        }
        Term::Present(value) => Ok(phrases.present(inner(writer, value, &Typed::UNKNOWN)?)),
        Term::All(tests) => {
            let mut all = Template::default();
            for (index, test) in tests.iter().enumerate() {
                let and = if index == 0 { "" } else { phrases.punctuation().and };
                all = template![all, and, inner(writer, test, &Typed::UNKNOWN)?.tested()];
            }
            Ok(Code::comparison(all))
        }
        Term::Invoke { function, arguments, parent } => {
            let name = phrases.qualified(writer, function)?;
            let arguments = phrases.arguments(writer, &mut |writer, form| {
                let parts = rearrange::parts(phrases, writer, arguments, form, given, None)?;
                Ok(rearrange::bracketed(phrases, parts, None, ""))
            })?;
            let options = phrases.invoke_options(writer, Code::of(module, *parent))?;
            let options = phrases.argument(writer, "opts", options.template);
            Ok(Code::tight(template![name, "(", arguments, ", ", options, ")"]))
        }
        Term::Alias(token) => phrases.alias(writer, token),
        Term::Aliased { options, token } => {
            let alias = phrases.alias(writer, token)?;
            phrases.aliased(writer, options.map(|id| Code::of(module, id)), alias)
        }
        Term::TypeName(scalar) => phrases.type_name(*scalar),
    }
}

/// What stands between a new record's braces.
fn members_of(
    phrases: &dyn Phrases,
    writer: &mut Writer,
    members: &[Member],
    given: Option<&Code>,
    lines: Option<&Lines>,
) -> Result<Template, String> {
    let lines = lines.filter(|_| rearrange::needs_lines(writer.module, members));
    let inside = lines.map(Lines::deeper);
    let form = phrases.entry_form();
    let parts = rearrange::parts(phrases, writer, members, form, given, inside.as_ref())?;
    Ok(rearrange::bracketed(phrases, parts, lines, phrases.punctuation().padding))
}

/// `f(a)` becomes `f(a, value)`.
fn append_arguments(
    phrases: &dyn Phrases,
    mut writer: Writer,
    arguments: &[(String, Term)],
) -> Spelled {
    let module = writer.module;
    let Expr::Call { args, keywords, .. } = module.expr(writer.site) else {
        unreachable!("only a call has arguments")
    };
    if keywords.is_some() {
        return Err(UNWRITABLE.into());
    }
    let mut added = template![""];
    for (index, (keyword, value)) in arguments.iter().enumerate() {
        let code = term(phrases, &mut writer, value, &Typed::UNKNOWN, None, None)?;
        let comma = if args.is_empty() && index == 0 { "" } else { ", " };
        added = template![added, comma, phrases.argument(&writer, keyword, code.template)];
    }
    let end = args.last().map_or(module.span(writer.site).end - 1, |&last| module.span(last).end);
    Ok(writer.finish(Edit::insert(end, added)))
}
