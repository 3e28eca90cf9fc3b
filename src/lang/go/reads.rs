//! Adapters for what a program reads, which gets just the Go type that it had.

use super::adapt::applied;
use super::adapt::{self, go_types};
use super::plain::Body;
use super::spell::{put, with_pointers};
use super::types::{core, family_name, is_pointer, simplified};
use crate::api::Ty;
use crate::ir::{AccessForm, Expr};
use crate::lang::phrase::UNWRITABLE;
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Op, Spelled, Typed};
use crate::plan::{Spelling, SymbolKind};
use crate::template;
use crate::text::{Layer, Piece, Span, Template};

/// A read gets the Go type that it had, in the plainest way that its first user allows.
pub fn read(mut writer: Writer, op: Option<&Op>) -> Spelled {
    let (module, value, (from, mut to)) = (writer.module, writer.site, go_types(&writer.types));
    let mut steps = op.map_or(Vec::new(), adapt::steps);
    let (mut whole, mut layer) = (value, Layer::Read);
    let (user, member) = module.access_on(value).unzip();
    let is_index = matches!(
        user.map(|user| module.expr(user)),
        Some(Expr::Access { form: AccessForm::Index, .. })
    );
    let member_step;
    match (&steps[..], user, member.flatten()) {
        ([], ..) if from.ty == Ty::Unknown || to.ty == Ty::Unknown => return Ok(Vec::new()),
        // `zones.Index(pulumi.Int(0))` is `zones.Elem()`.
        ([Op::Wrap | Op::WrapOrEmpty], Some(user), Some("0")) if is_index => {
            (whole, layer, to) = (user, Layer::Name, to.item());
            steps.clear();
            if from.plain && is_pointer(&from) && from.ty == to.ty {
                return put(
                    writer,
                    module.span(user),
                    layer,
                    template!["(*", module.span(value), ")"],
                );
            }
        }
        // The type of an optional object may be gone, so the adapter takes the member too.
        ([Op::First { .. }], Some(user), Some(name))
            if !from.plain && !is_index && !matches!(name, "applyT" | "elem") =>
        {
            let (name, ty) = new_member(&writer, &to.ty, name).ok_or(UNWRITABLE)?;
            member_step = Op::Member(name);
            steps.push(&member_step);
            (whole, layer, to) =
                (user, Layer::Name, Typed { optional: to.optional || ty.optional, ..ty });
        }
        // A member of a pointer's Output is a pointer, which an optional one is anyway.
        ([], Some(user), Some(name))
            if !from.plain
                && !is_pointer(&from)
                && is_pointer(&to)
                && let Some((_, member)) = new_member(&writer, &to.ty, name) =>
        {
            let (from, to) = (member.clone(), Typed { optional: true, ..member });
            if is_pointer(&from) == is_pointer(&to) {
                return Ok(Vec::new());
            }
            writer.site = user;
            let code =
                restored(&mut writer, Code::tight(module.span(user).into()), &[], (from, to))?;
            return put(writer, module.span(user), Layer::Name, code.template);
        }
        ([], Some(user), Some("elem")) if from.ty == to.ty && !is_pointer(&from) => {
            (whole, layer, to.optional) =
                (module.call_of(user).unwrap_or(value), Layer::Name, false);
        }
        ([], ..)
            if from.plain
                && from.ty == to.ty
                && !is_pointer(&from)
                && module.text(with_pointers(module, value)).starts_with(b"*") =>
        {
            (whole, layer, to.optional) =
                (module.parent(value).unwrap_or(value), Layer::Name, false);
        }
        _ => {}
    }
    let given = Code {
        repeatable: module.is_repeatable(value) && from.plain,
        ..Code::tight(module.span(value).into())
    };
    writer.site = whole;
    let code = restored(&mut writer, given, &steps, (from, to))?;
    if whole == value && code.template == module.span(value).into() {
        return Ok(Vec::new());
    }
    let omitted = Piece::Omitted(Span::new(module.span(value).end, module.span(whole).end));
    let template = if module.admits_loose(whole) { code.template } else { code.enclosed() };
    put(writer, module.span(whole), layer, template![template, Template(vec![omitted])])
}

/// The new name and type of a member of an old nested type.
fn new_member(writer: &Writer, object: &Ty, name: &str) -> Option<(String, Typed)> {
    let Ty::Object(path) = object else { return None };
    let steps: Vec<_> = ["types", "output"].into_iter().chain(path.split('.')).collect();
    let SymbolKind::Type(record) = writer.migration.symbol(Spelling::Node, &steps)?.kind else {
        return None;
    };
    let record = writer.migration.record(record);
    let property = record.property(name)?;
    let name = match property.changes.first().map(|change| change.course()) {
        None | Some(crate::plan::Course::Stay) => &property.name,
        Some(crate::plan::Course::Rename(new)) => new,
        Some(_) => return None,
    };
    Some((
        name.camel.clone(),
        Typed { ty: simplified(&property.new), optional: property.is_optional, plain: false },
    ))
}

/// A value of the new SDK through some steps.
fn restored(
    writer: &mut Writer,
    value: Code,
    steps: &[&Op],
    (from, mut to): (Typed, Typed),
) -> Phrase {
    // The program's own names of an object's type are migrated too.
    if matches!(from.ty.innermost(), Ty::Object(_))
        && !steps.iter().any(|step| matches!(step, Op::Member(_)))
    {
        to.ty = to.ty.map_leaves(&|_| from.ty.innermost().clone());
    }
    if from.plain {
        return Body::new(writer, value, &from, steps, &to)?.expression(writer);
    }
    let method = match (is_pointer(&from), is_pointer(&to)) {
        // The core SDK's lists give the zero value past their end.
        (_, false)
            if matches!((steps, &to.ty), ([Op::First { .. }], Ty::Scalar(_)))
                && from.item().ty == to.ty =>
        {
            return Ok(Code::tight(template![
                value.enclosed(),
                ".Index(",
                core(writer)?,
                ".Int(0))"
            ]));
        }
        _ if !steps.is_empty() || from.ty != to.ty => {
            return applied(writer, value.enclosed(), &from, steps, &to);
        }
        (true, false) => "Elem".to_owned(),
        (false, true) if matches!(to.ty, Ty::Object(_)) => {
            return applied(writer, value.enclosed(), &from, steps, &to);
        }
        (false, true) => {
            format!("To{}Output", family_name(writer, &to)?.rsplit('.').next().unwrap_or_default())
        }
        _ => return Ok(value),
    };
    Ok(Code::tight(template![value.enclosed(), ".", method, "()"]))
}
