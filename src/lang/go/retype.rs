//! Literals that keep their value and need another type, or lose their list.

use super::adapt::{core_call, go_types, literal_type};
use super::library;
use super::phrases::Phrasing;
use super::plain::{literal_text, required};
use super::spell::{NOT_WHOLE, NOT_WRITTEN, put, write};
use super::types::{Family, family_name, is_pointer, scalar_name};
use crate::api::{Scalar, Ty};
use crate::ir::{Expr, ExprId, Literal, Module};
use crate::lang::nominal::edits::check_number;
use crate::lang::phrase::{Phrases, UNWRITABLE};
use crate::lang::writer::{Code, Writer};
use crate::lang::{Retyping, Spelled};
use crate::template;
use crate::text::{Edit, Layer, Piece, Span, Template};

/// A value that is the same on the wire.
pub fn retype(mut writer: Writer) -> Spelled {
    let (module, value, (from, to)) = (writer.module, writer.site, go_types(&writer.types));
    // `pulumi.Int(1)`, or a box around what has the new type already.
    if let (Some((name, _)), Ty::Scalar(scalar)) = (core_call(module, value), &to.ty)
        && let Some(own) = library::boxed_scalar(name)
        && (own == *scalar || from.ty == to.ty || matches!(module.expr(value), Expr::Literal(_)))
        && (to.optional || Family::of(name).base == name && !name.ends_with("Ref"))
    {
        let is_fraction = *scalar == Scalar::Integer
            && module.word(value).is_some_and(|number| number.contains('.'));
        let start = module.span(value).start
            + module.text(value).iter().position(|&byte| byte == b'.').unwrap_or(0)
            + 1;
        return match name.strip_prefix(scalar_name(own)) {
            _ if is_fraction => Err(NOT_WHOLE.into()),
            // An npm package calls an integer a number too.
            Some(_) if from.ty == to.ty && check_number(&writer, &to.ty).is_err() => Ok(Vec::new()),
            Some(_) if own != *scalar => check_number(&writer, &to.ty).map(|()| {
                vec![Edit::replace(
                    Span::new(start, start + scalar_name(own).len()),
                    scalar_name(*scalar),
                )]
            }),
            _ => Ok(Vec::new()),
        };
    }
    // `ProtocolArray{"https"}` gave the constant its type, and a `StringArray` does not.
    if matches!((&from.ty, &to.ty), (Ty::Enum(_), Ty::Scalar(_)))
        && !to.plain
        && is_untyped_constant(module, value)
    {
        let name = family_name(&mut writer, &required(&to.ty))?;
        let span = module.span(value);
        return put(writer, span, Layer::Convert, template![name, "(", span, ")"]);
    }
    let is_alike = match (from.ty.innermost(), to.ty.innermost()) {
        (Ty::Unknown, _)
        | (_, Ty::Unknown)
        | (Ty::Object(_), Ty::Object(_))
        | (Ty::Enum(_), Ty::Enum(_)) => true,
        // An enum is an input of its values' type too.
        (Ty::Enum(_), Ty::Scalar(_)) if !to.plain && matches!(from.ty, Ty::Enum(_)) => true,
        _ => from.ty == to.ty || to.ty == Ty::Any,
    };
    let is_pointer_box = core_call(module, value).is_some_and(|(name, _)| name.ends_with("Ptr"));
    // An old wheel does not say which of a function's arguments are required.
    let is_reference = module.text(value).starts_with(b"&") || core_call(module, value).is_some();
    let minds_pointers = if to.plain {
        is_pointer(&from) != is_pointer(&to) && is_pointer(&to) != is_reference
    } else {
        is_pointer_box && !to.optional
    };
    let parts = match module.expr(value) {
        _ if is_alike && !minds_pointers => return Ok(Vec::new()),
        // An item without its type gets one when its list goes.
        Expr::Call { .. } if module.text(value).starts_with(b"{") => return Ok(Vec::new()),
        Expr::List(parts) | Expr::Record(parts) if module.text(value).ends_with(b"}") => parts,
        Expr::Literal(literal) if !matches!(to.ty, Ty::List(_) | Ty::Map(_)) => {
            let code = Phrasing.literal(&mut writer, literal, &to)?;
            return if is_text_of(module, value, &code) {
                Ok(Vec::new())
            } else {
                put(writer, module.span(value), Layer::Convert, code.template)
            };
        }
        // `pulumi.Any("a")`
        Expr::Call { args, .. }
            if core_call(module, value).is_some_and(|(name, _)| name == "Any") =>
        {
            let Expr::Literal(literal) = module.expr(args[0]) else {
                return Err(UNWRITABLE.into());
            };
            let code = Phrasing.literal(
                &mut writer,
                &Literal::String(
                    module.word(args[0]).map_or_else(|| literal_text(literal), str::to_owned),
                ),
                &to,
            )?;
            return put(writer, module.span(value), Layer::Convert, code.template);
        }
        _ if from.ty == Ty::Any && to.ty == Ty::Scalar(Scalar::String) && !to.plain => {
            return Ok(Vec::new());
        }
        _ => return write(writer, None),
    };
    let name = literal_type(&mut writer, &to)?;
    let old_name = type_of(module, value);
    let is_named = old_name.is_empty() || old_name.of(&module.file.bytes) == name.as_bytes();
    let mut edits = Vec::from_iter((!is_named).then(|| Edit::new(old_name, Layer::Convert, name)));
    // The engine converts the items that change on the wire.
    let (old, new) = (from.item(), to.item());
    let is_converted = |item: ExprId| match (&old.ty, &new.ty) {
        (Ty::Scalar(old), Ty::Scalar(new)) => (*old == Scalar::String) != (*new == Scalar::String),
        (Ty::Any, _) => {
            core_call(module, item).is_none_or(|(name, _)| library::boxed_scalar(name).is_some())
        }
        _ => false,
    };
    for item in parts
        .iter()
        .map(|&part| module.value_of(part).unwrap_or(part))
        .filter(|&item| !is_converted(item))
    {
        edits.extend(retype(
            writer.at(item).typed(Retyping { from: old.clone(), to: new.clone() }, Layer::Convert),
        )?);
    }
    Ok([writer.edits, edits].concat())
}

/// `"a"`, or a name that is declared as that without a type.
fn is_untyped_constant(module: &Module, value: ExprId) -> bool {
    match module.expr(value) {
        Expr::Literal(_) => !module.is_absent(value) && core_call(module, value).is_none(),
        Expr::Name { binds, .. } => binds.iter().any(|&bind| is_untyped_constant(module, bind)),
        Expr::Bind { value, annotation: None, .. } => is_untyped_constant(module, *value),
        _ => false,
    }
}

fn is_text_of(module: &Module, value: ExprId, code: &Code) -> bool {
    code.template.texts().collect::<String>().as_bytes() == module.text(value)
}

/// What stands before a literal's braces.
fn type_of(module: &Module, literal: ExprId) -> Span {
    let (span, text) = (module.span(literal), module.text(literal));
    let opens = |&at: &usize| !text[..at].ends_with(b"interface");
    Span::new(span.start, span.start + memchr::memchr_iter(b'{', text).find(opens).unwrap_or(0))
}

pub fn unbracket(writer: Writer) -> Spelled {
    let (module, list, to) = (writer.module, writer.site, writer.types.to.clone());
    let (Expr::List(items), true) = (module.expr(list), module.text(list).ends_with(b"}")) else {
        return Err(NOT_WRITTEN.into());
    };
    let omitted = Template(vec![Piece::Omitted(type_of(module, list))]);
    let Some(&item) = items.first() else {
        return put(writer, module.span(list), Layer::Reshape, template![omitted, "nil"]);
    };
    // `[]compute.Rule{{Port: 1}}`. The name that it leaves out is the list's, with its edits.
    let head = match module.text(item) {
        [b'{', ..] => {
            let name = type_of(module, list);
            let brackets = name.of(&module.file.bytes).iter().position(|&byte| byte == b']');
            template![
                if to.optional { "&" } else { "" },
                Span::new(name.start + brackets.map_or(0, |at| at + 1), name.end)
            ]
        }
        _ => omitted,
    };
    put(writer, module.span(list), Layer::Reshape, template![head, module.span(item)])
}
