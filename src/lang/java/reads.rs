//! Adapters for what a program reads. An optional output is an `Optional`, but for a list or map
//! in a nested type, which is empty when it is absent.

use super::imports;
use super::phrases::{Builders, callback};
use crate::api::Ty;
use crate::ir::Expr;
use crate::lang::compose::compose;
use crate::lang::nominal::edits::{check_fit, is_followed_by, parameter, read_steps, type_after};
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Op, Spelled, Typed};
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template};

/// Code that goes on so is written for an `Optional` already.
const UNWRAPPING: [&str; 7] = [
    ".orElse",
    ".get()",
    ".isPresent(",
    ".ifPresent",
    ".map(",
    ".flatMap(",
    ".applyValue(Optional::",
];

/// Gives a read its old type.
pub fn adapt(mut writer: Writer, op: &Op) -> Spelled {
    let (module, site, types, (steps, is_output)) =
        (writer.module, writer.site, writer.types.clone(), read_steps(op));
    let wrapping = (is_optional(&types.from, is_output), is_optional(&types.to, is_output));
    if steps.is_empty()
        && (wrapping.0 == wrapping.1 || (wrapping.0 && is_followed_by(module, site, &UNWRAPPING)))
    {
        return check_fit(module, site, &types);
    }
    let Expr::Access { base, key, .. } = module.expr(site) else {
        return Err("It is not read by its getter here. Change the read by hand.".into());
    };
    let span = module.span(site);
    let body = |writer: &mut Writer, value: Code| match is_output {
        true => callback(writer, value, "applyValue", |writer, value| {
            apply(writer, &steps, value, wrapping)
        }),
        false => apply(writer, &steps, value, wrapping),
    };
    let template = if module.span(*base).is_empty() {
        // `Result::name` becomes a lambda.
        let name = parameter(&writer);
        writer.depth += 1;
        let getter = Code::tight(template![name.as_str(), ".", module.span(*key), "()"]);
        let class = Template(vec![Piece::Omitted(Span::new(span.start, module.span(*key).start))]);
        template![class, name, " -> ", body(&mut writer, getter)?.template]
    } else {
        body(&mut writer, Code::tight(span.into()))?.template
    };
    Ok(writer.finish(Edit::new(span, Layer::Read, template)))
}

fn is_optional(typed: &Typed, is_output: bool) -> bool {
    typed.optional && (is_output || !matches!(typed.ty, Ty::List(_) | Ty::Map(_)))
}

/// `wrapping`: whether the value is an `Optional`, and whether it must become one.
fn apply(writer: &mut Writer, steps: &[&Op], mut value: Code, wrapping: (bool, bool)) -> Phrase {
    let (mut is_wrapped, must_wrap) = wrapping;
    let then = |value: Code, text: &str| Code::tight(template![value.enclosed(), text]);
    let mut typed = writer.types.from.clone();
    for &step in steps {
        typed = type_after(writer, step, &typed)?;
        value = match step {
            Op::First { .. } if is_wrapped => callback(writer, value, "flatMap", |_, list| {
                Ok(then(list, ".stream().findFirst()"))
            })?,
            Op::First { maybe_empty } if *maybe_empty || must_wrap => {
                is_wrapped = true;
                then(value, ".stream().findFirst()")
            }
            Op::Wrap | Op::WrapOrEmpty if is_wrapped => {
                then(value, &format!(".map({}::of)", imports::name(writer, "java.util.List")))
            }
            Op::WrapOrEmpty => compose(&Builders, writer, &Op::Wrap, value)?,
            Op::Member(_) if is_optional(&typed, false) => {
                match std::mem::replace(&mut is_wrapped, true) {
                    true => callback(writer, value, "flatMap", |writer, value| {
                        compose(&Builders, writer, step, value)
                    })?,
                    false => compose(&Builders, writer, step, value)?,
                }
            }
            _ if is_wrapped => callback(writer, value, "map", |writer, value| {
                compose(&Builders, writer, step, value)
            })?,
            _ => compose(&Builders, writer, step, value)?,
        };
    }
    Ok(match (is_wrapped, must_wrap, &writer.types.to.ty) {
        (true, false, Ty::List(_)) => {
            then(value, &format!(".orElse({}.of())", imports::name(writer, "java.util.List")))
        }
        (true, false, Ty::Map(_)) => {
            then(value, &format!(".orElse({}.of())", imports::name(writer, "java.util.Map")))
        }
        (true, false, _) => then(value, ".orElse(null)"),
        (false, true, _) => Code::tight(template![
            imports::name(writer, "java.util.Optional"),
            ".ofNullable(",
            value.template,
            ")"
        ]),
        _ => value,
    })
}
