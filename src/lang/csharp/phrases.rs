//! C#'s expressions, from which edits are composed. They compile under C# 8.

use super::spell::is_value_type;
use super::{names, objects};
use crate::api::path::upper_first;
use crate::api::{Scalar, Ty};
use crate::ir::{EntryForm, Expr, ExprId, Literal, Module};
use crate::lang::compose::compose;
use crate::lang::nominal::edits::{self, UNKNOWN_CLASS, call};
use crate::lang::phrase::{Phrases, Punctuation, UNWRITABLE};
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Builtin, Op, Typed};
use crate::template;
use crate::text::{Edit, Layer, Template};

const PUNCTUATION: Punctuation = Punctuation {
    absent: "null",
    booleans: ["false", "true"],
    padding: " ",
    separator: b',',
    lines_end_statements: false,
    and: " && ",
    apply: "Apply",
};

const NO_NULL_NUMBER: &str = "The Output may be absent, and one of a number or a boolean cannot be. Give it a default, then run again.";

/// The class that takes a value of this type, or null, where it is an input.
fn input_class(writer: &mut Writer, typed: &Typed) -> Result<String, String> {
    let item = names::type_name(writer, typed.ty.element(), false)?;
    Ok(match (&typed.ty, typed.plain) {
        (Ty::List(_), false) => format!("{}<{item}>", names::runtime(writer, "InputList")),
        (Ty::List(_), true) => {
            format!("{}<{item}>", names::library(writer, "System.Collections.Generic", "List"))
        }
        (_, false) => format!("{}<{item}>", names::runtime(writer, "Input")),
        (ty, true) if is_value_type(ty) => item + "?",
        (_, true) => item,
    })
}

pub struct Initializers;

impl Phrases for Initializers {
    fn punctuation(&self) -> &'static Punctuation {
        &PUNCTUATION
    }

    fn parameter(&self, writer: &Writer) -> String {
        edits::parameter(writer)
    }

    fn lambda(&self, writer: &Writer, body: Code) -> Template {
        template![self.parameter(writer), " => ", body.template]
    }

    fn guarded(&self, writer: &mut Writer, value: Code, _: bool, op: &Op) -> Phrase {
        let (from, to) = (writer.types.from.clone(), writer.types.to.clone());
        let is_list =
            matches!(to.ty, Ty::List(_)) || edits::steps_of(op).last() == Some(&&Op::Wrap);
        let (test, value) = if value.repeatable && !is_value_type(&from.ty) {
            let test = match from.ty {
                Ty::List(_) if writer.resolved => template!["!", value.enclosed(), ".IsDefault"],
                _ => template![value.enclosed(), " != null"],
            };
            (test, value)
        } else {
            let name = writer.fresh_name("value");
            (template![value.enclosed(), " is { } ", name.as_str()], Code::name(&name))
        };
        let mut then = compose(self, writer, op, value)?;
        let absent = match writer.fallback.clone() {
            Some(fallback) => fallback,
            None if writer.depth > 0 && is_value_type(&to.ty) => return Err(NO_NULL_NUMBER.into()),
            None if writer.depth > 0 => if is_list { "default" } else { "null" }.into(),
            None => {
                // Null must be given to the input itself, and not to a conversion to it.
                let is_made = is_list
                    && then.template.starts_with("new ")
                    && !then.template.starts_with("new[");
                if !is_made
                    && (is_list || is_value_type(&to.ty) || matches!(op, Op::Resolved { .. }))
                {
                    then = Code::comparison(template![
                        "(",
                        input_class(writer, &to)?,
                        ")",
                        then.enclosed()
                    ]);
                }
                if is_list { "null!" } else { "null" }.into()
            }
        };
        Ok(Code::loose(template![test, " ? ", then.template, " : ", absent]))
    }

    fn first(&self, writer: &mut Writer, list: Code, optional: bool, maybe_empty: bool) -> Phrase {
        let item = |list: &Code| Code::tight(template![list.enclosed(), "[0]"]);
        if !optional && !maybe_empty {
            return Ok(item(&list));
        } else if is_value_type(&writer.types.to.ty) {
            return Err("The list may be empty. Set the property only if it has an item.".into());
        } else if writer.resolved {
            return Ok(Code::loose(template![
                list.enclosed(),
                ".IsDefaultOrEmpty ? null : ",
                item(&list).template
            ]));
        }
        let method = names::library(writer, "System.Linq", "FirstOrDefault()");
        Ok(Code::tight(template![list.enclosed(), if optional { "?." } else { "." }, method]))
    }

    fn convert(&self, writer: &mut Writer, value: Code, from: Scalar, to: Scalar) -> Phrase {
        edits::check_number(writer, &Ty::Scalar(to))?;
        let mut invariant =
            || names::library(writer, "System.Globalization", "CultureInfo.InvariantCulture");
        Ok(match (from, to) {
            (Scalar::Boolean, Scalar::String) => {
                Code::loose(template![value.tested(), " ? \"true\" : \"false\""])
            }
            (Scalar::Number, Scalar::String) => {
                Code::tight(template![value.enclosed(), ".ToString(", invariant(), ")"])
            }
            (_, Scalar::String) => Code::tight(template![value.enclosed(), ".ToString()"]),
            (Scalar::String, Scalar::Integer) => call("int.Parse", value),
            (Scalar::String, Scalar::Number) => {
                Code::tight(template!["double.Parse(", value.template, ", ", invariant(), ")"])
            }
            (Scalar::String, Scalar::Boolean) => call("bool.Parse", value),
            (Scalar::Integer, Scalar::Number) => {
                Code::comparison(template!["(double)", value.enclosed()])
            }
            (Scalar::Number, Scalar::Integer) => {
                Code::comparison(template!["(int)", value.enclosed()])
            }
            _ => return Err(UNWRITABLE.into()),
        })
    }

    fn each(&self, writer: &mut Writer, list: Code, body: Code) -> Phrase {
        let select = names::library(writer, "System.Linq", "Select");
        let collect = match writer.resolved || writer.layer == Layer::Read {
            true => names::library(writer, "System.Collections.Immutable", "ToImmutableArray"),
            false => "ToList".into(),
        };
        Ok(Code::tight(template![
            list.enclosed(),
            ".",
            select,
            "(",
            self.lambda(writer, body),
            ").",
            collect,
            "()"
        ]))
    }

    /// An `Input` has `Apply` too, from the runtime's namespace.
    fn output(&self, writer: &mut Writer, value: Code) -> Phrase {
        names::library(writer, "Pulumi", "");
        if is_declared_input(writer.module, writer.site) {
            return Ok(value);
        }
        let from = Typed { plain: false, ..writer.types.from.clone() };
        Ok(Code::loose(template!["(", input_class(writer, &from)?, ")", value.enclosed()]))
    }

    fn member(&self, value: Code, name: &str) -> Code {
        Code {
            repeatable: value.repeatable,
            ..Code::tight(template![value.enclosed(), ".", upper_first(name)])
        }
    }

    fn entry(&self, _: &Writer, _: EntryForm, key: &str, value: Template) -> Template {
        template![upper_first(key), " = ", value]
    }

    fn rekey(&self, module: &Module, entry: ExprId, key: &str, _: EntryForm) -> Vec<Edit> {
        edits::rekey(module, entry, upper_first(key))
    }

    fn literal(&self, writer: &mut Writer, literal: &Literal, typed: &Typed) -> Phrase {
        if let Some((_, member)) = edits::enum_member(writer, literal, typed)? {
            return Ok(Code::name(&format!(
                "{}.{member}",
                names::type_name(writer, &typed.ty, false)?
            )));
        }
        Ok(Code::name(&match literal {
            Literal::String(text) => serde_json::Value::from(text.as_str()).to_string(),
            Literal::Number(number) => number.clone(),
            Literal::Boolean(truth) => truth.to_string(),
            _ if writer.depth > 0 && is_value_type(&typed.ty) => return Err(NO_NULL_NUMBER.into()),
            _ if matches!(typed.ty, Ty::List(_)) && writer.depth > 0 => "default".into(),
            _ if is_value_type(&typed.ty) || matches!(typed.ty, Ty::List(_)) => {
                format!("default({})", input_class(writer, typed)?)
            }
            Literal::Null | Literal::Undefined => "null".into(),
        }))
    }

    fn equals(&self, writer: &mut Writer, value: Code, literal: &Literal) -> Phrase {
        if *literal == Literal::Boolean(true) && !writer.types.from.optional {
            return Ok(value);
        }
        let literal = self.literal(writer, literal, &Typed::UNKNOWN)?;
        Ok(Code::comparison(template![value.enclosed(), " == ", literal.template]))
    }

    fn list(&self, writer: &mut Writer, items: Template, typed: &Typed) -> Phrase {
        let inside = braced(&items);
        if writer.resolved || writer.layer == Layer::Read {
            let class = names::library(writer, "System.Collections.Immutable", "ImmutableArray");
            return Ok(Code::tight(match items.0.is_empty() {
                true => format!(
                    "{class}<{}>.Empty",
                    names::type_name(writer, typed.ty.element(), false)?
                )
                .into(),
                false => template![class, ".Create(", items, ")"],
            }));
        }
        let is_entry = matches!(writer.module.parent_expr(writer.site), Some(Expr::Entry { .. }))
            || matches!(writer.module.expr(writer.site), Expr::Record(_));
        Ok(Code::tight(match input_class(writer, typed) {
            Ok(class) => template!["new ", class, " ", inside],
            // An initializer needs no class, but stands only right after `=`.
            Err(_) if is_entry && writer.depth == 0 => inside,
            Err(reason) => return Err(reason),
        }))
    }

    fn record(&self, writer: &mut Writer, members: Template, typed: &Typed) -> Phrase {
        let (module, site) = (writer.module, writer.site);
        let class: Template = match (&typed.ty, module.parent_expr(site)) {
            (Ty::Object(_), _) => {
                format!(" {}", names::type_name(writer, &typed.ty, false)?).into()
            }
            (Ty::Map(item), _) if !typed.plain => format!(
                " {}<{}>",
                names::runtime(writer, "InputMap"),
                names::type_name(writer, item, false)?
            )
            .into(),
            // An object that had no members.
            (Ty::Unknown, _) if matches!(module.expr(site), Expr::Record(members) if members.is_empty()) => {
                match objects::expected(module, site) {
                    Some(class) if module.span(site).contains(module.span(class)) => {
                        template![" ", module.span(class)]
                    }
                    _ => "()".into(),
                }
            }
            _ => {
                return Err(UNKNOWN_CLASS.into());
            }
        };
        // A brace that ends its line starts one too, as is usual in C#.
        let gap = members.texts().last().filter(|end| end.contains('\n')).unwrap_or(" ").to_owned();
        Ok(Code::tight(template!["new", class, gap, "{", members, "}"]))
    }

    fn pair(&self, key: Code, _: bool, value: Template) -> Result<Template, String> {
        Ok(template!["[", key.template, "] = ", value])
    }

    /// An `InputList` adds all the items of a list.
    fn spread_items(&self, list: Code) -> Result<Template, String> {
        Ok(list.template)
    }

    fn or_else(&self, _: &mut Writer, value: Code, fallback: Code) -> Phrase {
        Ok(Code::loose(template![value.enclosed(), " ?? ", fallback.enclosed()]))
    }

    fn builtin(&self, writer: &mut Writer, builtin: &Builtin, value: Code) -> Phrase {
        let (value, to) = (value.enclosed(), writer.types.to.ty.clone());
        Ok(match builtin {
            Builtin::Not => Code::comparison(template!["!", value]),
            Builtin::HasItems if writer.resolved => {
                Code::comparison(template!["!", value, ".IsDefaultOrEmpty"])
            }
            Builtin::Multiply(by) if to == Ty::Scalar(Scalar::Number) || !by.contains('.') => {
                Code::loose(template![value, " * ", by.as_str()])
            }
            Builtin::Divide(by) if to == Ty::Scalar(Scalar::Number) => {
                Code::loose(template!["(double)", value, " / ", by.as_str()])
            }
            Builtin::Split(at) if !writer.resolved => {
                Code::tight(template![value, ".Split(", writer.string(at), ")"])
            }
            Builtin::Secret => Code::tight(template![
                names::runtime(writer, "Output"),
                ".CreateSecret(",
                value,
                ")"
            ]),
            _ => return Err(UNWRITABLE.into()),
        })
    }

    fn qualified(&self, writer: &mut Writer, path: &[String]) -> Result<String, String> {
        if !path.iter().any(|step| step.starts_with(char::is_uppercase)) {
            return Err(UNWRITABLE.into());
        }
        let depth = names::depth_of(writer, &path[1..]);
        names::sdk_name(writer, path, depth)
    }

    fn argument(&self, writer: &Writer, _: &str, value: Template) -> Template {
        if edits::has_arguments(writer) { value } else { template!["options: ", value] }
    }

    fn alias(&self, writer: &mut Writer, token: &str) -> Phrase {
        Ok(Code::tight(
            format!(
                "new {} {{ Type = {} }}",
                names::runtime(writer, "Alias"),
                writer.string(token)
            )
            .into(),
        ))
    }

    fn aliased(&self, writer: &mut Writer, options: Option<Code>, alias: Code) -> Phrase {
        let class = names::runtime(writer, "CustomResourceOptions");
        let own = template!["new ", class.as_str(), " { Aliases = { ", alias.template, " } }"];
        Ok(Code::tight(match options {
            Some(options) => template![class, ".Merge(", options.template, ", ", own, ")"],
            None => own,
        }))
    }
}

fn braced(items: &Template) -> Template {
    let has_lines = items.starts_with("\n") || items.starts_with("\r");
    let padding = if has_lines { "" } else { " " };
    template!["{", padding, items, if items.0.is_empty() { "" } else { padding }, "}"]
}

fn is_declared_input(module: &Module, value: ExprId) -> bool {
    let Expr::Name { binds, .. } = module.expr(value) else { return false };
    let is_input = |&bind: &ExprId| matches!(module.expr(bind), Expr::Bind { annotation: Some(ty), .. } if module.text(*ty).starts_with(b"Input"));
    !binds.is_empty() && binds.iter().all(is_input)
}
