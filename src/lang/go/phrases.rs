//! Go's literals, lists and records. An adapter is written whole, by `adapt`.

use super::adapt::{self, operand};
use super::plain::{literal_text, required};
use super::spell::NOT_WHOLE;
use super::spell::{is_entry_value, rename_key};
use super::types::{family_name, sdk_package, simplified};
use crate::api::path::upper_first;
use crate::api::{Scalar, Ty};
use crate::ir::{EntryForm, ExprId, Literal, Module};
use crate::lang::phrase::{Phrases, Punctuation, UNWRITABLE};
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Op, Typed};
use crate::template;
use crate::text::{Edit, Template};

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
