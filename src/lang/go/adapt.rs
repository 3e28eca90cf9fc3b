//! Adapters of inputs and Outputs. The engine says what must happen to a value and whether it may
//! be absent; the SDK's types say how Go writes that.

use super::plain::{Body, block, required};
use super::scopes::package_of;
use super::types::{Family, core, family_name, is_pointer, plain_name, simplified};
use super::{CORE, library, symbols};
use crate::api::Ty;
use crate::ir::{Expr, ExprId, Module};
use crate::lang::compose;
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Builtin, Op, Retyping, Term, Typed};
use crate::template;
use crate::text::{Piece, Span, Template};

const TYPE_IS_GONE: &str =
    "The value has a Go type that the new SDK lacks. Change it where it is made.";

/// What the adapter does once the value is there.
pub fn steps(op: &Op) -> Vec<&Op> {
    match op {
        Op::IfPresent { op, .. } | Op::Resolved { op, .. } | Op::Plain { op, .. } => steps(op),
        Op::Then(first, second) => [steps(first), steps(second)].concat(),
        _ => vec![op],
    }
}

/// Whether the value may be nil, and whether it may be an Output of nil.
fn absences(op: Option<&Op>) -> (bool, bool) {
    match op {
        Some(Op::IfPresent { op, .. }) => (true, absences(Some(op)).1),
        Some(Op::Resolved { op, .. }) => {
            (false, matches!(**op, Op::IfPresent { .. } | Op::WrapOrEmpty))
        }
        _ => (false, false),
    }
}

pub fn go_types(types: &Retyping) -> (Typed, Typed) {
    let simple = |typed: &Typed| Typed { ty: simplified(&typed.ty), ..typed.clone() };
    (simple(&types.from), simple(&types.to))
}

/// A call of the core SDK with one argument: its function's name, and the argument's text.
pub fn core_call(module: &Module, id: ExprId) -> Option<(&str, Span)> {
    let (span, text) = (module.span(id), str::from_utf8(module.text(id)).ok()?);
    let (callee, argument) = text.strip_suffix(')')?.split_once('(')?;
    let (package, name) = callee.split_once('.')?;
    let is_core = match module.expr(module.bare(id)) {
        Expr::Literal(_) => !package.contains(['"', '`']),
        Expr::Call { callee, args, .. }
            if args.len() == 1 && module.span(module.bare(id)) == span =>
        {
            matches!(module.expr(*callee), Expr::Access { base, .. } if package_of(module, *base).is_some_and(|path| path.starts_with(CORE)))
        }
        _ => false,
    };
    let start = span.end - 1 - argument.trim_start().len();
    is_core.then(|| (name, Span::new(start, start + argument.trim().trim_end_matches(',').len())))
}

/// The plain value inside `pulumi.Int(n)`, `pulumi.IntRef(n)`, `pulumi.ToIntArray(all)` or `&n`.
fn unboxed(module: &Module, id: ExprId, from: &Typed) -> Option<(Code, Ty)> {
    let span = module.span(id);
    if from.plain
        && matches!(module.expr(id), Expr::Call { keywords: Some(_), .. })
        && !module.text(id).starts_with(b"&")
    {
        return Some((Code::tight(span.into()), from.ty.clone()));
    } else if from.plain && module.text(id).starts_with(b"&") {
        return Some((Code::tight(Span::new(span.start + 1, span.end).into()), from.ty.clone()));
    } else if let Expr::Name { binds, .. } = module.expr(id)
        && let [bind] = binds[..]
        && matches!(module.expr(bind), Expr::Bind { annotation: None, .. })
        && let Some(scalar) = core_call(module, module.unbound(bind))
            .filter(|(name, _)| Family::of(name).base == *name)
            .and_then(|(name, _)| Family::of(name).scalar())
    {
        let name = super::types::scalar_name(scalar).to_lowercase();
        return Some((Code::tight(template![name, "(", span, ")"]), Ty::Scalar(scalar)));
    }
    let (name, inside) = core_call(module, id)?;
    let ty = match library::boxed_scalar(name) {
        Some(scalar) => Ty::Scalar(scalar),
        None if name.starts_with("To")
            && (name.ends_with("Array") || name.ends_with("Map"))
            && name != "ToMapOutput" =>
        {
            from.ty.clone()
        }
        None => return None,
    };
    let code = match module.expr(module.bare(id)) {
        Expr::Call { args, .. } => operand(module, args[0]),
        _ => Code { repeatable: true, ..Code::tight(inside.into()) },
    };
    Some((code, ty))
}

/// An expression of the program. A method may act, and `*p` and `&T{}` are no operands.
pub fn operand(module: &Module, id: ExprId) -> Code {
    let (code, text) = (Code::of(module, id), module.text(id));
    let code = Code { repeatable: code.repeatable && !text.contains(&b'('), ..code };
    match module.expr(id) {
        _ if text.starts_with(b"&") || text.starts_with(b"*") => Code::loose(code.template),
        Expr::Annotated { .. } | Expr::Literal(_) => {
            Code { repeatable: code.repeatable, ..Code::tight(code.template) }
        }
        _ => code,
    }
}

/// A value written for the old type, as one of the new. `id` is its expression, if it is one.
pub fn write(writer: &mut Writer, id: Option<ExprId>, value: Code, op: Option<&Op>) -> Phrase {
    let (module, (mut from, mut to)) = (writer.module, go_types(&writer.types));
    let steps = op.map_or(Vec::new(), steps);
    let wraps = matches!(steps.last(), Some(Op::Wrap | Op::WrapOrEmpty));
    if from.ty == Ty::Unknown {
        from = match steps.first() {
            Some(Op::Convert { from, .. }) => {
                Typed { ty: Ty::Scalar(*from), optional: true, ..to.clone() }
            }
            Some(Op::Wrap | Op::WrapOrEmpty) => Typed { optional: true, ..to.item() },
            _ => Typed { plain: to.plain, ..Typed::UNKNOWN },
        };
    }
    let mut inside = id.and_then(|id| unboxed(module, id, &from));
    if let Some((_, ty)) = inside.as_ref().filter(|_| wraps && steps.len() == 1) {
        if to.ty == Ty::Unknown {
            to.ty = Ty::List(ty.clone().into());
        }
        // A literal that must be converted has an edit of its own.
        let is_literal = id.is_some_and(|id| matches!(module.expr(id), Expr::Literal(_)));
        if is_literal
            && matches!(to.item().ty, Ty::Scalar(item) if *ty != Ty::Scalar(item) && (item == crate::api::Scalar::String || *ty == Ty::Scalar(crate::api::Scalar::String)))
        {
            (inside, from) = (None, to.item());
        }
    }
    if to.plain {
        // An item leaves out its type: `[]compute.Rule{{Port: 1}}`.
        if let (Some(id), [Op::Wrap]) = (id, &steps[..])
            && let Expr::Call { keywords: Some(body), .. } = module.expr(id)
            && module.span(*body).end == module.span(id).end
        {
            let name = Piece::Omitted(Span::new(module.span(id).start, module.span(*body).start));
            return list(writer, Template(vec![name]).then(module.span(*body)), &to);
        }
        let (value, from) = inside.map_or((value, from), |(code, ty)| (code, required(&ty)));
        return Body::new(writer, value, &from, &steps, &to)?.expression(writer);
    }
    match steps[..] {
        [Op::Build(term)] if !matches!(term, Term::If { .. }) && absences(op) == (false, false) => {
            return compose::term(&super::phrases::Phrasing, writer, term, &to, Some(&value), None);
        }
        [Op::Builtin(Builtin::Secret)] => return secret(writer, value, &to),
        _ => {}
    }
    let is_pointer_box =
        id.and_then(|id| core_call(module, id)).is_some_and(|(name, _)| name.ends_with("Ptr"));
    let only_wraps = steps.len() == 1
        && wraps
        && (from.ty == to.item().ty
            || matches!(from.ty, Ty::Object(_) | Ty::Enum(_))
            || to.item().ty == Ty::Any);
    match inside {
        Some(_) if only_wraps && !is_pointer_box => list(writer, value.template, &to),
        Some((code, ty)) if wraps => {
            let item = boxed(writer, code, &ty, &steps[..steps.len() - 1], &to.item())?;
            list(writer, item.template, &to)
        }
        Some((code, ty)) => match id
            .and_then(|id| only_item(module, id))
            .filter(|_| matches!(steps[..], [Op::First { .. }, ..]))
        {
            Some(item) => boxed(writer, operand(module, item), &from.item().ty, &steps[1..], &to),
            None => boxed(writer, code, &ty, &steps, &to),
        },
        None => input(writer, value, op, only_wraps, (from, to)),
    }
}

/// The `"a"` of `pulumi.ToStringArray([]string{"a"})`.
fn only_item(module: &Module, call: ExprId) -> Option<ExprId> {
    let Expr::Call { args, .. } = module.expr(call) else { return None };
    match module.expr(args[0]) {
        Expr::List(items) if items.len() == 1 && module.text(args[0]).ends_with(b"}") => {
            Some(items[0])
        }
        _ => None,
    }
}

/// A plain value through some steps, as an input.
fn boxed(writer: &mut Writer, value: Code, ty: &Ty, steps: &[&Op], to: &Typed) -> Phrase {
    let may_vanish = steps.iter().any(|step| match step {
        Op::First { maybe_empty } => *maybe_empty,
        Op::Build(term) => may_be_absent(term),
        _ => false,
    });
    let result = Typed { optional: may_vanish && to.optional, ..required(&to.ty) };
    let value = Body::new(writer, value, &required(ty), steps, &result)?.expression(writer)?;
    let name = family_name(writer, &result)?;
    let function = match &to.ty {
        Ty::Enum(_) if !result.optional => return Ok(value),
        Ty::Scalar(_) if result.optional => name + "FromPtr",
        Ty::Scalar(_) => name,
        Ty::Any => name + "Any",
        ty if matches!(ty.innermost(), Ty::Scalar(_) | Ty::Any) => name.replacen('.', ".To", 1),
        _ => return Err(TYPE_IS_GONE.into()),
    };
    Ok(Code::tight(template![function, "(", value.template, ")"]))
}

fn may_be_absent(term: &Term) -> bool {
    match term {
        Term::If { then, otherwise, .. } => may_be_absent(then) || may_be_absent(otherwise),
        other => *other == Term::ABSENT,
    }
}

/// Any value that the old field took. It has the methods of that field's interface, unless it is nil.
fn input(
    writer: &mut Writer,
    value: Code,
    op: Option<&Op>,
    only_wraps: bool,
    (from, to): (Typed, Typed),
) -> Phrase {
    let (may_be_nil, absent_inside) = absences(op);
    let is_object = matches!(from.ty.innermost(), Ty::Object(_));
    let is_direct = only_wraps && !(absent_inside && from.optional);
    if (is_object && !is_direct) || from.ty == Ty::Any {
        return Err(TYPE_IS_GONE.into());
    }
    // Only a parameter makes any value comparable with nil. An object's own type may be gone.
    let is_passed = may_be_nil && !is_object;
    let given = if is_passed { Code::name("v") } else { value.clone() };
    let adapted = if is_direct {
        list(writer, given.template.clone(), &to)?
    } else {
        let family = family_name(writer, &from)?;
        let output = template![
            given.enclosed(),
            ".To",
            family.rsplit('.').next().unwrap_or_default(),
            "Output()"
        ];
        applied(writer, output, &from, &op.map_or(Vec::new(), steps), &to)?
    };
    if !may_be_nil {
        return Ok(adapted);
    } else if !is_passed && !value.repeatable {
        return Err(compose::NEEDS_VARIABLE.into());
    }
    let (parameter, argument) = match is_passed {
        true => (
            format!(
                "v {}Input",
                family_name(writer, &Typed { optional: from.optional && !is_direct, ..from })?
            ),
            value.template,
        ),
        false => (String::new(), Template::default()),
    };
    let guard = block(writer, template!["if ", given.template, " == nil {"], ["return nil".into()]);
    let head = format!("func({parameter}) {}Input {{", family_name(writer, &to)?);
    Ok(Code::tight(template![
        block(writer, head, [guard, template!["return ", adapted.template]]),
        "(",
        argument,
        ")"
    ]))
}

pub fn list(writer: &mut Writer, items: Template, typed: &Typed) -> Phrase {
    Ok(Code::tight(template![literal_type(writer, typed)?, "{", items, "}"]))
}

/// What stands before the braces of a list, map or object.
pub fn literal_type(writer: &mut Writer, typed: &Typed) -> Result<String, String> {
    let ty = required(&simplified(&typed.ty));
    Ok(match (&ty.ty, typed.plain) {
        (Ty::Object(_), true) if typed.optional => format!("&{}", plain_name(writer, &ty)?),
        (_, true) => plain_name(writer, &ty)?,
        (Ty::Object(_), false) => format!("&{}Args", family_name(writer, &ty)?),
        _ => family_name(writer, &ty)?,
    })
}

fn secret(writer: &mut Writer, value: Code, to: &Typed) -> Phrase {
    let family = family_name(writer, to)?;
    Ok(Code::tight(template![
        core(writer)?,
        ".ToSecret(",
        value.template,
        format!(").({family}Output)")
    ]))
}

pub fn applied(
    writer: &mut Writer,
    output: Template,
    from: &Typed,
    steps: &[&Op],
    to: &Typed,
) -> Phrase {
    let parameter = format!("v {}", plain_name(writer, from)?);
    let callback =
        Body::new(writer, Code::name("v"), from, steps, to)?.function(writer, &parameter)?;
    let call = template![output, ".ApplyT(", callback, ")"];
    let is_list = matches!(to.ty, Ty::List(_));
    if let Ty::Object(path) = to.ty.innermost()
        && (is_list || is_pointer(to))
        && symbols::has_variant(writer.migration.new_api(), path, is_list) != Some(true)
    {
        return if takes_any_output(writer.module, writer.site) {
            Ok(Code::tight(call))
        } else {
            Err(TYPE_IS_GONE.into())
        };
    }
    Ok(Code::tight(template![call, ".(", family_name(writer, to)?, "Output)"]))
}

fn takes_any_output(module: &Module, value: ExprId) -> bool {
    let name = match module.parent_expr(value) {
        Some(Expr::Call { callee, .. }) => module.key_of(*callee),
        Some(Expr::Access { key, .. }) => Some(*key),
        _ => None,
    };
    matches!(name.and_then(|name| module.word(name)), Some("export" | "applyT" | "All"))
}
