//! Writing actions as Kotlin.

use super::moves;
use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Fallback, Literal, Module, Operator};
use crate::lang::writer::{Code, Precedence};
use crate::lang::{Action, Carrier, Op, Page, Spelled, Term};
use crate::lang::{phrase::UNWRITABLE, rearrange, restructure};
use crate::template;
use crate::text::{Edit, Layer, Span, Template};

const KEYWORDS: [&str; 28] = [
    "as",
    "break",
    "class",
    "continue",
    "do",
    "else",
    "false",
    "for",
    "fun",
    "if",
    "in",
    "interface",
    "is",
    "null",
    "object",
    "package",
    "return",
    "super",
    "this",
    "throw",
    "true",
    "try",
    "typealias",
    "typeof",
    "val",
    "var",
    "when",
    "while",
];

const SHARED: &str =
    "Other code uses the same block or object and needs it as it is. Give the SDK one of its own.";
const MAYBE_NULLABLE: &str = "The value's type is not known here. It needs no edit unless it is \
    nullable; then pass `value?.let { listOf(it) }`.";
const MAYBE_OUTPUT: &str =
    "Whether the value is an Output is not known here. Declare its type, then run again.";
const NO_EXPRESSION: &str = "The value is not written as one expression here. Change it by hand.";

pub fn spell(page: Page, action: &Action) -> Spelled {
    let module = page.module;
    let replace = |id: &ExprId, text: String| Ok(vec![Edit::replace(module.span(*id), text)]);
    match action {
        Action::Adapt { value, op, layer, .. } => adapt(module, *value, op, *layer),
        Action::Unbracket { list, .. } => unbracket(module, *list),
        Action::Replace { value: literal, with: Term::Literal(to), to: typed, .. } => {
            let text = match to {
                Literal::String(text) => format!("\"{text}\""),
                Literal::Number(whole)
                    if typed.ty == crate::api::Ty::Scalar(Scalar::Number)
                        && !whole.contains('.') =>
                {
                    format!("{whole}.0")
                }
                Literal::Number(number) => number.clone(),
                Literal::Boolean(truth) => truth.to_string(),
                Literal::Null | Literal::Undefined => "null".into(),
            };
            Ok(vec![Edit::new(module.span(*literal), Layer::Convert, text)])
        }
        Action::RenameKey { key: name, to } | Action::RenameName { name, to } => {
            replace(name, escaped(to))
        }
        Action::DropAccess { access } => match module.expr(*access) {
            Expr::Access { base, .. } if module.span(*base).is_empty() => Err(NO_EXPRESSION.into()),
            _ => restructure::drop_access(module, *access),
        },
        Action::Rearrange { replaced, added, .. } if added.is_empty() => {
            moves::rearrange(module, replaced)
        }
        Action::Retype { .. } => Ok(Vec::new()),
        Action::Repath { reference, base, path } => {
            Ok(restructure::repath(module, *reference, *base, path))
        }
        Action::Qualify { reference, path } => replace(reference, path.join(".")),
        Action::Reimport { access, path, local, .. } => {
            let alias =
                if path.last() == Some(local) { String::new() } else { format!(" as {local}") };
            replace(access, path.join(".") + &alias)
        }
        Action::Import { beside, path, .. } => {
            let start = crate::text::line_start(&module.file.bytes, module.span(*beside).start);
            let ending = crate::text::line_ending(&module.file.bytes, start);
            Ok(vec![Edit::insert(start, format!("import {}{ending}", path.join(".")))])
        }
        _ => Err(UNWRITABLE.into()),
    }
}

pub fn escaped(name: &str) -> String {
    if KEYWORDS.contains(&name) { format!("`{name}`") } else { name.replace('$', "") }
}

fn adapt(module: &Module, value: ExprId, op: &Op, layer: Layer) -> Spelled {
    let span = module.span(value);
    match module.expr(value) {
        Expr::Branch { then, otherwise: Some(otherwise), .. } if span.is_empty() => {
            return Ok(
                [adapt(module, *then, op, layer)?, adapt(module, *otherwise, op, layer)?].concat()
            );
        }
        // The one argument `*array`.
        Expr::List(items) if module.is_bare_tuple(value) => {
            let (&[item], Expr::Spread(array)) = (&items[..], module.expr(items[0])) else {
                return Err(NO_EXPRESSION.into());
            };
            let star = Span::new(module.span(item).start, module.span(*array).start);
            return Ok([adapt(module, *array, op, layer)?, vec![Edit::delete(star)]].concat());
        }
        _ if span.is_empty() => return Err(NO_EXPRESSION.into()),
        _ => {}
    }
    let mut edits = Vec::new();
    let mut op = op.clone();
    if layer == Layer::Reshape && is_setter_argument(module, value) {
        edits.extend(unnamed(module, value));
        match without_wrap(module, value, &op)? {
            Some(rest) => op = rest,
            None => return Ok(edits),
        }
    }
    let writer = Writer { module, site: value, is_read: layer == Layer::Read };
    if matches!(&op, Op::IfPresent { op, .. } if !matches!(**op, Op::First { .. }))
        && !writer.admits_null()
        && let Some(output) = output_behind(module, value)
    {
        return adapt(
            module,
            output,
            &Op::Resolved { carrier: Carrier::Output, op: op.into() },
            layer,
        );
    }
    let binding = if is_tight(module, value) { Precedence::Tight } else { Precedence::Loose };
    let code = Code { binding, ..Code::of(module, value) };
    let in_callback = matches!(module.expr(value), Expr::Name { .. });
    let mut template = writer.compose(&op, code, writer.is_nullable(), in_callback)?.template;
    if module.file.bytes[..span.start].ends_with(b"$") {
        template = template!["{", template, "}"];
    }
    edits.push(Edit::new(span, layer, template));
    Ok(edits)
}

/// The `output` of `output.applyValue { parameter }`. Only a callback of its own can adapt the
/// parameter and leave its type as lenient about null as it was.
fn output_behind(module: &Module, parameter: ExprId) -> Option<ExprId> {
    let Expr::Name { binds, .. } = module.expr(parameter) else { return None };
    let Expr::Call { callee, .. } = module.parent_expr(module.parent(*binds.first()?)?)? else {
        return None;
    };
    let Expr::Access { base, .. } = module.expr(*callee) else { return None };
    Some(*base)
}

/// Some calls and postfix operators are lowered as choices and branches.
fn is_tight(module: &Module, id: ExprId) -> bool {
    match module.expr(id) {
        Expr::Choice { when: Fallback::Absent, left, .. } => {
            !module.file.bytes[module.span(*left).end..].trim_ascii_start().starts_with(b"?:")
        }
        Expr::Sequence(parts) => {
            parts.last().is_some_and(|&last| module.span(last) != module.span(id))
        }
        _ => module.is_tight(id) || is_nullable_chain(module, id),
    }
}

/// `a?.b` or `a?.let { }`, as they are lowered.
fn is_nullable_chain(module: &Module, id: ExprId) -> bool {
    match module.expr(id) {
        Expr::Choice { right: null, .. } | Expr::Branch { otherwise: Some(null), .. } => {
            module.span(*null).is_empty() && module.is_absent(*null)
        }
        _ => false,
    }
}

fn is_setter_argument(module: &Module, value: ExprId) -> bool {
    module.parent(module.grouped(value)).is_some_and(|entry| module.is_setter(entry))
}

/// The overloads that take one value and several name their parameters differently.
fn unnamed(module: &Module, value: ExprId) -> Option<Edit> {
    let Expr::Entry { key, .. } = module.parent_expr(module.grouped(value))? else { return None };
    let gap = Span::new(module.span(*key).end, module.span(module.grouped(value)).start);
    let text = gap.of(&module.file.bytes);
    let is_named = text.trim_ascii_end().ends_with(b"=");
    let start = text.iter().position(u8::is_ascii_alphabetic).filter(|_| is_named)?;
    Some(Edit::delete(Span::new(gap.start + start, gap.end)))
}

/// What is left of an adapter for a setter, which takes one item or one Output for a list.
fn without_wrap(module: &Module, value: ExprId, op: &Op) -> Result<Option<Op>, String> {
    Ok(match op {
        Op::Wrap => None,
        Op::Then(first, second) if **second == Op::Wrap => Some((**first).clone()),
        Op::Resolved { carrier: Carrier::Output, op: inner } => {
            let inner = if let Op::IfPresent { op, .. } = &**inner { op } else { inner };
            let resolved = |op: Op| Op::Resolved { carrier: Carrier::Output, op: op.into() };
            without_wrap(module, value, inner)?.map(resolved)
        }
        Op::IfPresent { op: inner, .. } if matches!(**inner, Op::Resolved { .. }) => {
            without_wrap(module, value, inner)?
        }
        Op::Resolved { op: inner, .. }
            if matches!(&**inner, Op::IfPresent { op, .. } if **op == Op::Wrap)
                || **inner == Op::Wrap =>
        {
            if is_enum_member(module, value) {
                return Ok(None);
            }
            return Err(MAYBE_NULLABLE.into());
        }
        _ => Some(op.clone()),
    })
}

fn is_enum_member(module: &Module, value: ExprId) -> bool {
    let Expr::Access { base, .. } = module.expr(value) else { return false };
    let binds = if let Expr::Name { binds, .. } = module.expr(*base) { &binds[..] } else { &[] };
    binds
        .iter()
        .chain([base])
        .any(|&id| memchr::memmem::find(module.text(id), b".kotlin.enums.").is_some())
}

struct Writer<'a> {
    module: &'a Module,
    site: ExprId,
    is_read: bool,
}

impl Writer<'_> {
    /// Whether the site is a link of a chain with `?.`, so that a link after it needs one too.
    fn is_nullable(&self) -> bool {
        let is_safe_call = matches!(
            self.module.expr(self.site),
            Expr::Access { form: AccessForm::Dot, lenient: true, .. }
        );
        is_safe_call || is_nullable_chain(self.module, self.site)
    }

    /// `in_output`: the value comes out of an Output, whose type hides that it may be null.
    fn compose(
        &self,
        op: &Op,
        value: Code,
        nullable: bool,
        in_output: bool,
    ) -> Result<Code, String> {
        let dot = if nullable { "?." } else { "." };
        let link = |text: Template| Code::tight(template![value.enclosed(), dot, text]);
        let callback = |method: &str, op: &Op, in_output| {
            let body = self.compose(op, Code::name("it"), false, in_output)?;
            Ok::<_, String>(link(template![method, " { ", body.template, " }"]))
        };
        Ok(match op {
            Op::Wrap if nullable => callback("let", op, false)?,
            Op::Convert { .. } | Op::Member(_) | Op::Each(_)
                if nullable && in_output && !self.admits_null() =>
            {
                // As the result of a callback, this keeps the platform type.
                callback("let", op, false)?
            }
            Op::Wrap => Code::tight(template!["listOf(", value.template, ")"]),
            Op::WrapOrEmpty => Code::tight(template!["listOfNotNull(", value.template, ")"]),
            // This gives a platform type, which fits where the old value did, null or not.
            Op::First { maybe_empty }
                if (*maybe_empty || nullable) && in_output && !self.admits_null() =>
            {
                Code::tight(template![
                    value.enclosed(),
                    ".orEmpty().stream().findFirst().orElse(null)"
                ])
            }
            Op::First { maybe_empty } if *maybe_empty || (nullable && self.is_read) => {
                link("firstOrNull()".into())
            }
            Op::First { .. } => link("single()".into()),
            Op::Convert { from, to } => {
                link(conversion(*from, *to).replace(").", &format!("){dot}")).into())
            }
            Op::Member(name) => link(escaped(name).into()),
            Op::Each(op) => callback("map", op, false)?,
            Op::IfPresent { op, .. } => {
                let is_output = matches!(**op, Op::Resolved { .. });
                self.compose(op, value, !is_output || self.may_be_null(), in_output)?
            }
            Op::Resolved { carrier: Carrier::Output, op } => {
                // An optional output is declared as a nullable Output.
                let is_optional = matches!(**op, Op::IfPresent { .. }) && self.may_be_null();
                let body = self.compose(op, Code::name("it"), false, self.is_read)?;
                let dot = if nullable || is_optional { "?." } else { "." };
                Code::tight(template![value.enclosed(), dot, "applyValue { ", body.template, " }"])
            }
            Op::Resolved { .. } => return Err(MAYBE_OUTPUT.into()),
            Op::Copy(_) => return Err(SHARED.into()),
            Op::Build(_) | Op::Builtin(_) | Op::OrElse(_) => return Err(UNWRITABLE.into()),
            Op::Plain { op, .. } => self.compose(op, value, nullable, in_output)?,
            Op::Then(first, second) => {
                let value = self.compose(first, value, nullable, in_output)?;
                self.compose(second, value, nullable, in_output)?
            }
        })
    }

    /// Whether an Output here may be declared nullable, as far as its surroundings show.
    fn may_be_null(&self) -> bool {
        let (module, site) = (self.module, self.site);
        let is_asserted = module.file.bytes[module.span(site).end..].starts_with(b"!!");
        let is_required = module.is_dereferenced(site) || is_setter_argument(module, site);
        is_asserted || !(is_required || module.text(site).ends_with(b"!!"))
    }

    /// Whether the place of a read takes a nullable value.
    fn admits_null(&self) -> bool {
        let module = self.module;
        let is_wrapper = |id| {
            matches!(module.expr(id), Expr::Group(_)) || module.span(id) == module.span(self.site)
        };
        let user = module.ancestors(self.site).find(|&outer| !is_wrapper(outer));
        let is_plain = matches!(module.expr(self.site), Expr::Name { .. });
        match user.map(|user| module.expr(user)) {
            _ if !self.is_read => true,
            Some(Expr::Operation { operator, .. }) => {
                matches!(
                    operator,
                    Operator::Gives(Scalar::String) | Operator::Equal | Operator::NotEqual
                )
            }
            Some(Expr::Access { lenient, form, .. }) => {
                is_plain && *lenient && *form == AccessForm::Dot
            }
            Some(Expr::Choice { left, .. }) => is_plain && *left == self.site,
            Some(Expr::Call { callee, .. }) => {
                matches!(module.expr(*callee), Expr::Name { name, .. } if name == "pulumi.export" || name == "println")
            }
            _ => false,
        }
    }
}

fn conversion(from: Scalar, to: Scalar) -> &'static str {
    match (from, to) {
        // A whole number is sent without a fraction.
        (Scalar::Number, Scalar::String) => "toString().removeSuffix(\".0\")",
        (_, Scalar::String) => "toString()",
        (_, Scalar::Integer) => "toInt()",
        (_, Scalar::Number) => "toDouble()",
        (_, Scalar::Boolean) => "toBooleanStrict()",
    }
}

fn unbracket(module: &Module, list: ExprId) -> Spelled {
    let (Expr::List(items), span) = (module.expr(list), module.span(list)) else {
        unreachable!("only lists have brackets")
    };
    let kept = items.first().map(|&item| module.span(item));
    rearrange::refuse_lost_comments(
        module,
        span,
        &Vec::from_iter(kept.map(|kept| Edit::replace(span, kept))),
    )?;
    let template = match items.first() {
        Some(&item)
            if is_tight(module, item)
                || module.admits_loose(list)
                || matches!(module.parent_expr(list), Some(Expr::Branch { .. })) =>
        {
            restructure::outdented(module, item, span.start)
        }
        Some(&item) => template!["(", module.span(item), ")"],
        None => "null".into(),
    };
    let renamed = is_setter_argument(module, list).then(|| unnamed(module, list)).flatten();
    Ok([Edit::new(span, Layer::Reshape, template)].into_iter().chain(renamed).collect())
}
