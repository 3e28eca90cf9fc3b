//! Adapters for what a program reads. An absent list is a default `ImmutableArray`, which throws
//! when it is used, and an absent number is a `Nullable`.

use super::names;
use super::phrases::Initializers;
use super::spell::is_value_type;
use crate::api::Ty;
use crate::ir::Expr;
use crate::lang::compose::compose;
use crate::lang::nominal::edits::{check_fit, is_followed_by, parameter, read_steps, type_after};
use crate::lang::phrase::Phrases;
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Op, Retyping, Spelled, Typed};
use crate::template;
use crate::text::{Edit, Layer, Template};

/// Code that goes on so is written for a `Nullable` already.
const UNWRAPPING: [&str; 6] = ["??", "?.", ".Value", "!.Value", ".HasValue", ".GetValueOrDefault"];

/// Gives a read its old type.
pub fn adapt(mut writer: Writer, op: &Op) -> Spelled {
    let (module, site, Retyping { from, to }, (steps, is_output)) =
        (writer.module, writer.site, writer.types.clone(), read_steps(op));
    let is_same = from.optional == to.optional || !is_value_type(&to.ty);
    if steps.is_empty() && (is_same || (from.optional && is_followed_by(module, site, &UNWRAPPING)))
    {
        return check_fit(module, site, &writer.types);
    }
    let mut value = Code::of(module, site);
    let template = if is_output {
        let name = parameter(&writer);
        writer.depth += 1;
        let body = apply(&mut writer, &steps, Code::name(&name), from)?;
        template![value.enclosed(), ".Apply(", name, " => ", body.template, ")"]
    } else {
        // `a?.B` may be null itself, and cuts short what follows it.
        if module.text(site).windows(2).any(|text| matches!(text, b"?." | b"?[")) {
            return Err("It is read through `?.`. Put the object in a variable and test it, then run again.".into());
        }
        value = apply(&mut writer, &steps, value, from)?;
        if module.admits_loose(site) { value.template } else { value.enclosed() }
    };
    Ok(writer.finish(Edit::new(module.span(site), Layer::Read, template)))
}

fn apply(writer: &mut Writer, steps: &[&Op], value: Code, typed: Typed) -> Phrase {
    let to = writer.types.to.clone();
    let Some((&step, rest)) = steps.split_first() else {
        return Ok(match (is_value_type(&to.ty), typed.optional, to.optional) {
            (true, true, false) => Code::tight(template![value.enclosed(), ".GetValueOrDefault()"]),
            (true, false, true) => Code::comparison(template![
                "(",
                names::type_name(writer, &to.ty, true)?,
                "?)",
                value.enclosed()
            ]),
            _ => value,
        });
    };
    let (test, value) = match step {
        Op::First { maybe_empty } if *maybe_empty || typed.optional || to.optional => {
            tested(writer, value, "{ IsDefaultOrEmpty: false }", Some(".IsDefaultOrEmpty"))
        }
        _ if !typed.optional => (None, value),
        _ if matches!(typed.ty, Ty::List(_)) => {
            tested(writer, value, "{ IsDefault: false }", Some(".IsDefault"))
        }
        _ => tested(writer, value, "{ }", Some(" == null").filter(|_| !is_value_type(&typed.ty))),
    };
    let after = type_after(writer, step, &typed)?;
    let value = match step {
        Op::First { .. } => {
            Code { repeatable: value.repeatable, ..Code::tight(template![value.enclosed(), "[0]"]) }
        }
        Op::WrapOrEmpty => compose(&Initializers, writer, &Op::Wrap, value)?,
        _ => compose(&Initializers, writer, step, value)?,
    };
    let then = apply(writer, rest, value, after)?;
    let Some((test, is_negated)) = test else { return Ok(then) };
    let absent = absent(writer, &to, steps.contains(&&Op::WrapOrEmpty))?;
    let (first, second) =
        if is_negated { (absent, then.template) } else { (then.tested(), absent) };
    Ok(Code::loose(template![test, " ? ", first, " : ", second]))
}

/// A test, whether it holds for an absent value, and the value where it is present.
fn tested(
    writer: &Writer,
    value: Code,
    pattern: &str,
    absence: Option<&str>,
) -> (Option<(Template, bool)>, Code) {
    match absence {
        Some(absence) if value.repeatable => {
            (Some((template![value.enclosed(), absence], true)), value)
        }
        _ => {
            let name = writer.fresh_name("value");
            (
                Some((template![value.enclosed(), " is ", pattern, " ", name.as_str()], false)),
                Code::name(&name),
            )
        }
    }
}

/// Code that uses a list relies on having one. A list that is only passed on stays absent.
fn absent(writer: &mut Writer, to: &Typed, must_be_list: bool) -> Result<Template, String> {
    let (module, site) = (writer.module, writer.site);
    let is_passed_on = matches!(module.parent_expr(site), Some(Expr::Entry { .. }));
    Ok(match &to.ty {
        Ty::List(item) if must_be_list || !is_passed_on => {
            let class = names::library(writer, "System.Collections.Immutable", "ImmutableArray");
            // An object keeps its new class, whose members are migrated where they are read.
            let new = writer.types.from.ty.element().clone();
            let item = if matches!(new, Ty::Object(_)) { &new } else { item };
            format!("{class}<{}>.Empty", names::type_name(writer, item, true)?).into()
        }
        ty if matches!(ty, Ty::List(_)) || (is_value_type(ty) && !to.optional) => "default".into(),
        _ => Initializers.punctuation().absent.into(),
    })
}
