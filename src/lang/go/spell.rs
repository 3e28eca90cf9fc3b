//! Go's edits. Values go to `adapt`; the rest are names, literals and options.

use super::adapt::{self, core_call, operand};
use super::imports::SdkPath;
use super::phrases::Phrasing;
use super::plain::{literal_text, required};
use super::reads::read;
use super::retype::{retype, unbracket};
use super::scopes::package_of;
use super::symbols;
use super::types::core;
use crate::api::Ty;
use crate::api::path::upper_first;
use crate::ir::{EntryForm, Expr, ExprId, Literal, Module};
use crate::lang::phrase::UNWRITABLE;
use crate::lang::rearrange::refuse_lost_comments;
use crate::lang::writer::Writer;
use crate::lang::{Action, Op, Page, Retyping, Spelled, Term, Typed, compose};
use crate::template;
use crate::text::{Edit, Layer, Span, Template, indentation, line_end, line_ending, line_start};

pub const NOT_WHOLE: &str = "It is no whole number. Round it.";
pub const NOT_WRITTEN: &str =
    "The value is not written out here. Give it a literal, then run again.";

pub fn spell(page: Page, action: &Action) -> Spelled {
    let module = page.module;
    let typed = |site: ExprId, types: &Retyping, layer: Layer| {
        let plain = layer != Layer::Read && (types.to.plain || is_in_plain_struct(page, site));
        let with = |typed: &Typed| {
            // The values of a map are never pointers.
            let is_in_map =
                matches!(module.parent_expr(site), Some(Expr::Entry { form: EntryForm::Pair, .. }));
            let optional = typed.optional && !(is_in_map && layer != Layer::Read);
            Typed { ty: typed.ty.clone(), optional, plain: plain || typed.plain }
        };
        Writer::new(page, site)
            .typed(Retyping { from: with(&types.from), to: with(&types.to) }, layer)
    };
    let to = |to: &Typed| Retyping { from: Typed::UNKNOWN, to: to.clone() };
    match action {
        Action::Adapt { value, .. }
        | Action::Retype { value, .. }
        | Action::Replace { value, .. }
            if !is_written(module, *value) =>
        {
            Err(NOT_WRITTEN.into())
        }
        Action::Adapt { value, op, layer: Layer::Read, types } => {
            read(typed(*value, types, Layer::Read), Some(op))
        }
        Action::Retype { value, layer: Layer::Read, types, .. } => {
            read(typed(*value, types, Layer::Read), None)
        }
        Action::Adapt { value, op, layer, types } => {
            write(typed(with_pointers(module, *value), types, *layer), Some(op))
        }
        Action::Retype { value, layer, types, .. } => {
            retype(typed(with_pointers(module, *value), types, *layer))
        }
        Action::Unbracket { list, to: item } => unbracket(typed(*list, &to(item), Layer::Reshape)),
        Action::Replace { value, with, layer, to: ty } => {
            let mut writer = typed(with_pointers(module, *value), &to(ty), *layer);
            // A constant, or a path in an option.
            if matches!(module.expr(*value), Expr::Literal(_))
                && core_call(module, *value).is_none()
                && (ty.ty == Ty::Unknown || !is_entry_value(module, *value))
            {
                writer.types.to = required(&ty.ty);
            }
            compose::replace(&Phrasing, writer, with)
        }
        Action::Rearrange { record, .. } if !module.text(*record).starts_with(b"{") => {
            Err(NOT_WRITTEN.into())
        }
        Action::Rearrange { record, replaced, added } => {
            let mut writer = Writer::new(page, *record);
            writer.types.to.plain = is_in_plain_struct(page, *record);
            crate::lang::rearrange::rearrange(&Phrasing, writer, replaced, added)
        }
        Action::RenameKey { key, to } => Ok(rename_key(module, *key, to)),
        Action::DropAccess { access } => {
            let mut edits = compose::spell(&Phrasing, page, action)?;
            // What was a method of a nested type's Output is now a field of the resource.
            let member = module.access_on(*access).map(|(member, _)| module.span(member));
            if let Some(member) = member.filter(|member| {
                member.of(&module.file.bytes).ends_with(b"()")
                    && !module.text(*access).ends_with(b")")
            }) {
                edits.push(Edit::replace(Span::new(member.end - 2, member.end), ""));
            }
            Ok(edits)
        }
        Action::InsertArgument { before: context } => {
            Ok(vec![Edit::insert(module.span(*context).end, ", nil")])
        }
        Action::AppendArguments { call, arguments }
            if let [(_, Term::Aliased { token, .. })] = &arguments[..] =>
        {
            add_alias(Writer::new(page, *call), token)
        }
        _ => compose::spell(&Phrasing, page, action),
    }
}

/// Not so for a zero value, one result of several, or a method's result where it is declared.
fn is_written(module: &Module, value: ExprId) -> bool {
    let is_method = matches!(module.expr(value), Expr::Call { callee, .. } if module.span(*callee) == module.span(value));
    let is_shared = matches!(module.parent_expr(value), Some(Expr::Store { .. }))
        && matches!(
            module.parent(value).and_then(|store| module.parent_expr(store)),
            Some(Expr::Sequence(_))
        );
    let is_shared_call =
        is_shared && matches!(module.expr(value), Expr::Call { keywords: None, .. });
    !(module.span(value).is_empty() || is_method || is_shared_call)
}

pub fn is_entry_value(module: &Module, value: ExprId) -> bool {
    matches!(
        module.parent_expr(value),
        Some(Expr::Entry { .. } | Expr::Store { .. } | Expr::List(_))
    )
}

/// `&a` and `*a` have another type than `a`.
pub fn with_pointers(module: &Module, value: ExprId) -> ExprId {
    let groups = module.ancestors(value).take_while(|&outer| {
        matches!(module.expr(outer), Expr::Group(_)) && core_call(module, value).is_none()
    });
    groups.filter(|&outer| !module.text(outer).starts_with(b"(")).last().unwrap_or(value)
}

/// Whether it is part of a literal that takes no Outputs, such as a function's arguments.
fn is_in_plain_struct(page: Page, value: ExprId) -> bool {
    let module = page.module;
    let is_data = |&outer: &ExprId| {
        matches!(
            module.expr(outer),
            Expr::Entry { .. } | Expr::Record(_) | Expr::List(_) | Expr::Group(_)
        )
    };
    let Some(Expr::Call { callee, keywords: Some(_), .. }) =
        module.ancestors(value).find(|outer| !is_data(outer)).map(|outer| module.expr(outer))
    else {
        return false;
    };
    let Expr::Access { base, key, .. } = module.expr(*callee) else { return false };
    let path = package_of(module, *base)
        .and_then(|path| SdkPath::parse(path, page.migration.old_package()));
    path.is_some_and(|path| {
        symbols::is_plain(page.migration, &path.module, module.word(*key).unwrap_or_default())
    })
}

pub fn put(writer: Writer, span: Span, layer: Layer, template: Template) -> Spelled {
    let (module, edits) = (writer.module, writer.finish(Edit::new(span, layer, template)));
    refuse_lost_comments(module, span, &edits)?;
    Ok(edits)
}

pub fn write(mut writer: Writer, op: Option<&Op>) -> Spelled {
    let (module, value, layer) = (writer.module, writer.site, writer.layer);
    let code = adapt::write(&mut writer, Some(value), operand(module, value), op)?;
    put(writer, module.span(value), layer, code.template)
}

pub fn rename_key(module: &Module, key: ExprId, to: &str) -> Vec<Edit> {
    let (span, text) = (module.span(key), module.text(key));
    let access = module.parent(key).filter(|&access| module.key_of_access(access) == Some(key));
    let is_boxed = |access: ExprId| {
        module.parent(access).is_some_and(|call| core_call(module, call).is_some())
    };
    vec![match access {
        _ if let Some(quote) = text.iter().position(|byte| b"\"`".contains(byte)) => {
            let end = text.iter().rposition(|byte| b"\"`".contains(byte)).unwrap_or(quote);
            Edit::replace(Span::new(span.start + quote + 1, span.start + end), to)
        }
        // A resource's id is a method, and its outputs are fields.
        Some(access) if text == b"ID" => {
            Edit::replace(Span::new(span.start, module.span(access).end), upper_first(to))
        }
        Some(access) if to == "id" && !module.text(access).ends_with(b")") && !is_boxed(access) => {
            Edit::replace(span, "ID()")
        }
        _ => Edit::replace(span, upper_first(to)),
    }]
}

/// Several `Aliases` options add up, so one more is always right.
fn add_alias(mut writer: Writer, token: &str) -> Spelled {
    let (module, pulumi) = (writer.module, core(&mut writer)?);
    let Expr::Call { args, .. } = module.expr(writer.site) else {
        unreachable!("only a call has arguments")
    };
    let last = *args.last().ok_or(UNWRITABLE)?;
    let token = literal_text(&Literal::String(token.into()));
    let option =
        format!("{pulumi}.Aliases([]{pulumi}.Alias{{{{Type: {pulumi}.String({token})}}}})");
    Ok(writer.finish(match module.expr(last) {
        // A new slice, since `append` may write to the one that it is given.
        Expr::Spread(_) => {
            let head = format!("append([]{pulumi}.ResourceOption{{{option}}}, ");
            Edit::new(module.span(last), Layer::Reshape, template![head, module.span(last), ")..."])
        }
        _ => {
            let (source, Span { start, end }) = (&module.file.bytes[..], module.span(last));
            // The bracket is on a later line, so the option gets a line too.
            let rest =
                source[end..line_end(source, end)].strip_prefix(b",").map(<[u8]>::trim_ascii);
            if source[line_start(source, start)..start].trim_ascii().is_empty()
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b"//"))
            {
                let (ending, indent) = (line_ending(source, end), indentation(source, start));
                Edit::insert(line_end(source, end), format!("{ending}{indent}{option},"))
            } else {
                Edit::insert(end, format!(", {option}"))
            }
        }
    }))
}
