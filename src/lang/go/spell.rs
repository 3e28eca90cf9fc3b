//! Go's edits. Values go to `adapt`; the rest are names, literals and options.

use super::adapt::{self, core_call, go_types, literal_type, operand};
use super::imports::SdkPath;
use super::plain::{literal_text, required};
use super::statements::package_of;
use super::types::{Family, core, family_name, is_pointer, scalar_name, sdk_package, simplified};
use super::{library, symbols};
use crate::api::path::upper_first;
use crate::api::{Scalar, Ty};
use crate::ir::{AccessForm, EntryForm, Expr, ExprId, Literal, Module};
use crate::lang::phrase::{Phrases, Punctuation, UNWRITABLE};
use crate::lang::rearrange::refuse_lost_comments;
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Action, Op, Page, Retyping, Spelled, Term, Typed, compose};
use crate::plan::{Spelling, SymbolKind};
use crate::template;
use crate::text::{
    Edit, Layer, Piece, Span, Template, indentation, line_end, line_ending, line_start,
};

const NOT_WHOLE: &str = "It is no whole number. Round it.";
const NOT_WRITTEN: &str = "The value is not written out here. Give it a literal, then run again.";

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

fn is_entry_value(module: &Module, value: ExprId) -> bool {
    matches!(
        module.parent_expr(value),
        Some(Expr::Entry { .. } | Expr::Store { .. } | Expr::List(_))
    )
}

/// `&a` and `*a` have another type than `a`.
fn with_pointers(module: &Module, value: ExprId) -> ExprId {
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

fn put(writer: Writer, span: Span, layer: Layer, template: Template) -> Spelled {
    let (module, edits) = (writer.module, writer.finish(Edit::new(span, layer, template)));
    refuse_lost_comments(module, span, &edits)?;
    Ok(edits)
}

fn write(mut writer: Writer, op: Option<&Op>) -> Spelled {
    let (module, value, layer) = (writer.module, writer.site, writer.layer);
    let code = adapt::write(&mut writer, Some(value), operand(module, value), op)?;
    put(writer, module.span(value), layer, code.template)
}

/// A value that is the same on the wire.
fn retype(mut writer: Writer) -> Spelled {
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
            Some(_) if own != *scalar => Ok(vec![Edit::replace(
                Span::new(start, start + scalar_name(own).len()),
                scalar_name(*scalar),
            )]),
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

fn unbracket(writer: Writer) -> Spelled {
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

/// A read gets the Go type that it had, in the plainest way that its first user allows.
fn read(mut writer: Writer, op: Option<&Op>) -> Spelled {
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
                adapt::read(&mut writer, Code::tight(module.span(user).into()), &[], (from, to))?;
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
    let code = adapt::read(&mut writer, given, &steps, (from, to))?;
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

fn rename_key(module: &Module, key: ExprId, to: &str) -> Vec<Edit> {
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

pub struct Phrasing;

impl Phrases for Phrasing {
    fn punctuation(&self) -> &'static Punctuation {
        &Punctuation {
            absent: "nil",
            booleans: ["false", "true"],
            padding: "",
            separator: b',',
            lines_end_statements: true,
            and: " && ",
            apply: "ApplyT",
        }
    }

    fn adapter(&self, writer: &mut Writer, op: &Op, value: &Code) -> Option<Phrase> {
        let module = writer.module;
        let quoted = value.template.quoted().next().filter(|_| value.template.0.len() == 1);
        let is_it = |&id: &ExprId| quoted == Some(module.span(id)) && is_entry_value(module, id);
        let id = module.ids().find(is_it);
        Some(adapt::write(writer, id, id.map_or(value.clone(), |id| operand(module, id)), Some(op)))
    }

    fn entry(&self, _writer: &Writer, _form: EntryForm, key: &str, value: Template) -> Template {
        template![upper_first(key), ": ", value]
    }

    fn rekey(&self, module: &Module, entry: ExprId, key: &str, _form: EntryForm) -> Vec<Edit> {
        module.key_of(entry).map_or(Vec::new(), |old| rename_key(module, old, key))
    }

    fn entry_form(&self) -> EntryForm {
        EntryForm::Keyword
    }

    fn literal(&self, writer: &mut Writer, literal: &Literal, typed: &Typed) -> Phrase {
        let text = literal_text(literal);
        let own = match literal {
            Literal::Null | Literal::Undefined => return Ok(Code::name(&text)),
            Literal::String(_) => Scalar::String,
            Literal::Boolean(_) => Scalar::Boolean,
            Literal::Number(number) if number.contains('.') => Scalar::Number,
            Literal::Number(_) => Scalar::Integer,
        };
        let ty = match simplified(&typed.ty) {
            Ty::Scalar(Scalar::Integer) if own == Scalar::Number => return Err(NOT_WHOLE.into()),
            ty @ (Ty::Scalar(_) | Ty::Enum(_)) => ty,
            _ if typed.plain => return Ok(Code::name(&text)),
            _ => Ty::Scalar(own),
        };
        Ok(Code::name(&match (&ty, typed.plain, typed.optional) {
            (_, true, false) => text,
            (Ty::Enum(_), true, true) => return Err(UNWRITABLE.into()),
            _ => format!(
                "{}{}({text})",
                family_name(writer, &required(&ty))?,
                if typed.plain { "Ref" } else { "" }
            ),
        }))
    }

    fn list(&self, writer: &mut Writer, items: Template, typed: &Typed) -> Phrase {
        adapt::list(writer, items, typed)
    }

    fn record(&self, writer: &mut Writer, members: Template, typed: &Typed) -> Phrase {
        // The braces of a literal that was empty, whose type stands before them.
        if typed.ty == Ty::Unknown && writer.module.text(writer.site) == b"{}" {
            return Ok(Code::tight(template!["{", members, "}"]));
        }
        adapt::list(writer, members, typed)
    }

    fn pair(&self, key: Code, is_literal: bool, value: Template) -> Result<Template, String> {
        let key = match key.template.texts().collect::<String>().split_once('(') {
            Some((_, text)) if is_literal => text.trim_end_matches(')').into(),
            _ => return Err(UNWRITABLE.into()),
        };
        Ok(Template::then(key, ": ").then(value))
    }

    fn conditional(&self, _test: Code, _then: Code, _otherwise: Code) -> Phrase {
        Err(UNWRITABLE.into())
    }

    fn qualified(&self, writer: &mut Writer, path: &[String]) -> Result<String, String> {
        let (name, module) = path[1..].split_last().ok_or(UNWRITABLE)?;
        Ok(format!("{}.{name}", sdk_package(writer, &module.join("."))?))
    }
}
