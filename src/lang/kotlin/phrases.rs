//! Kotlin's expressions, from which edits are composed.

use super::spell::escaped;
use crate::api::{Scalar, Ty};
use crate::ir::{EntryForm, Expr, ExprId, Literal, Module};
use crate::lang::compose::{self, compose};
use crate::lang::nominal::edits::{self, MAYBE_OUTPUT, is_set};
use crate::lang::nominal::is_name_byte;
use crate::lang::phrase::{Phrases, Punctuation, UNWRITABLE};
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Builtin, Op, Typed};
use crate::template;
use crate::text::{Edit, Layer, Template};

const PUNCTUATION: Punctuation = Punctuation {
    absent: "null",
    booleans: ["false", "true"],
    padding: " ",
    separator: b';',
    lines_end_statements: true,
    and: " && ",
    apply: "applyValue",
};

/// An Output's value has a platform type, which fits where null does and where it does not. Only
/// `let` and Java's own methods keep it so.
fn is_platform(writer: &Writer) -> bool {
    writer.layer == Layer::Read && writer.resolved
}

fn link(value: &Code, text: impl Into<Template>) -> Code {
    Code::tight(template![value.enclosed(), ".", text])
}

pub struct Blocks;

impl Phrases for Blocks {
    fn punctuation(&self) -> &'static Punctuation {
        &PUNCTUATION
    }

    /// A neighbour that the new code quotes may use an `it` of its own.
    fn parameter(&self, writer: &Writer) -> String {
        let is_whole = matches!(writer.module.expr(writer.site), Expr::Record(_));
        let has_it = writer
            .module
            .text(writer.site)
            .split(|&byte| !is_name_byte(byte))
            .any(|word| word == b"it");
        if is_whole && has_it { edits::parameter(writer) } else { "it".into() }
    }

    fn lambda(&self, writer: &Writer, body: Code) -> Template {
        let name = self.parameter(writer);
        template![
            if name == "it" { "{ ".into() } else { format!("{{ {name} -> ") },
            body.template,
            " }"
        ]
    }

    fn applied(&self, writer: &Writer, output: Code, body: Code) -> Code {
        link(&output, template!["applyValue ", self.lambda(writer, body)])
    }

    fn guarded(&self, writer: &mut Writer, value: Code, _: bool, op: &Op) -> Phrase {
        let safe = Code::tight(template![value.enclosed(), "?"]);
        match op {
            Op::Wrap if writer.fallback.is_some() => {
                Ok(Code::tight(template!["listOfNotNull(", value.template, ")"]))
            }
            Op::Resolved { .. } => compose(self, writer, op, safe),
            Op::Convert { from, .. } if !is_platform(writer) && *from != Scalar::Number => {
                compose(self, writer, op, safe)
            }
            Op::Member(_) | Op::Each(_) if !is_platform(writer) => compose(self, writer, op, safe),
            _ => {
                let body = compose::in_lambda(self, writer, op)?;
                Ok(link(&safe, template!["let ", self.lambda(writer, body)]))
            }
        }
    }

    fn first(&self, writer: &mut Writer, list: Code, optional: bool, maybe_empty: bool) -> Phrase {
        if is_platform(writer) && (optional || maybe_empty) {
            return Ok(link(&list, "orEmpty().stream().findFirst().orElse(null)"));
        }
        let is_lenient = maybe_empty || (optional && writer.layer == Layer::Read);
        let list = if optional { Code::tight(template![list.enclosed(), "?"]) } else { list };
        Ok(link(&list, if is_lenient { "firstOrNull()" } else { "single()" }))
    }

    fn convert(&self, writer: &mut Writer, value: Code, from: Scalar, to: Scalar) -> Phrase {
        edits::check_number(writer, &Ty::Scalar(to))?;
        Ok(link(
            &value,
            match (from, to) {
                // A whole number is sent without a fraction.
                (Scalar::Number, Scalar::String) => "toString().removeSuffix(\".0\")",
                (_, Scalar::String) => "toString()",
                (_, Scalar::Integer) => "toInt()",
                (_, Scalar::Number) => "toDouble()",
                (_, Scalar::Boolean) => "toBooleanStrict()",
            },
        ))
    }

    fn each(&self, writer: &mut Writer, list: Code, body: Code) -> Phrase {
        Ok(link(&list, template!["map ", self.lambda(writer, body)]))
    }

    fn output(&self, _: &mut Writer, _: Code) -> Phrase {
        Err(MAYBE_OUTPUT.into())
    }

    fn member(&self, value: Code, name: &str) -> Code {
        link(&value, escaped(name))
    }

    fn entry(&self, _: &Writer, form: EntryForm, key: &str, value: Template) -> Template {
        match form {
            EntryForm::Keyword => template![escaped(key), " = ", value],
            _ if value.starts_with("{") => template![escaped(key), " ", value],
            _ => template![escaped(key), "(", value, ")"],
        }
    }

    fn entry_form(&self) -> EntryForm {
        EntryForm::Setter
    }

    fn rekey(&self, module: &Module, entry: ExprId, key: &str, _: EntryForm) -> Vec<Edit> {
        edits::rekey(module, entry, escaped(key))
    }

    fn literal(&self, writer: &mut Writer, literal: &Literal, typed: &Typed) -> Phrase {
        edits::check_number(writer, &typed.ty)?;
        let text = match (literal, &typed.ty) {
            (Literal::String(_) | Literal::Number(_), Ty::Enum(path)) => {
                return Err(format!("It now takes a member of `{path}`. Use that."));
            }
            (Literal::String(text), _) => writer.string(text).replace('$', "\\$"),
            _ => edits::scalar_text(literal, typed),
        };
        Ok(Code::name(&text))
    }

    /// A setter takes the block of one object for a list of them. In `listOf`, a block has no receiver.
    fn list(&self, _: &mut Writer, items: Template, _: &Typed) -> Phrase {
        match items.texts().filter(|text| text.trim_start().starts_with('{')).count() {
            _ if items.starts_with("{") && !items.texts().any(|text| text.starts_with(',')) => {
                Ok(Code::tight(items))
            }
            0 if items.texts().all(|text| text != "; ") => {
                Ok(Code::tight(template!["listOf(", items, ")"]))
            }
            _ => Err(UNWRITABLE.into()),
        }
    }

    /// A block, which only a setter takes.
    fn record(&self, writer: &mut Writer, members: Template, typed: &Typed) -> Phrase {
        let (module, site) = (writer.module, writer.site);
        let is_for_setter = is_set(module, site)
            || (matches!(module.expr(site), Expr::Record(_)) && !module.is_keywords(site));
        if writer.depth > 0 || !is_for_setter || matches!(typed.ty, Ty::Map(_)) {
            return Err(UNWRITABLE.into());
        }
        Ok(Code::tight(template!["{", members, "}"]))
    }

    fn conditional(&self, test: Code, then: Code, otherwise: Code) -> Phrase {
        if then.template.starts_with("{") || otherwise.template.starts_with("{") {
            return Err("Call the setter only if there is a value.".into());
        }
        Ok(Code::loose(template![
            "if (",
            test.template,
            ") ",
            then.enclosed(),
            " else ",
            otherwise.template
        ]))
    }

    fn or_else(&self, _: &mut Writer, value: Code, fallback: Code) -> Phrase {
        Ok(Code::loose(template![value.enclosed(), " ?: ", fallback.enclosed()]))
    }

    fn builtin(&self, writer: &mut Writer, builtin: &Builtin, value: Code) -> Phrase {
        Ok(match builtin {
            Builtin::Not => Code::comparison(template!["!", value.enclosed()]),
            Builtin::HasItems => {
                Code::comparison(template!["!", link(&value, "isNullOrEmpty()").template])
            }
            Builtin::Multiply(by)
                if writer.types.from.ty == writer.types.to.ty && !by.contains('.') =>
            {
                Code::loose(template![value.enclosed(), " * ", by.as_str()])
            }
            Builtin::Split(at) => link(&value, format!("split({})", writer.string(at))),
            Builtin::Keys => link(&value, "keys.toList()"),
            _ => return Err(UNWRITABLE.into()),
        })
    }

    fn alias(&self, _: &mut Writer, token: &str) -> Phrase {
        Err(format!(
            "Add an alias of the type `{token}` to its options, or Pulumi will delete it and create another."
        ))
    }

    fn qualified(&self, _: &mut Writer, path: &[String]) -> Result<String, String> {
        Ok(path.join("."))
    }
}
