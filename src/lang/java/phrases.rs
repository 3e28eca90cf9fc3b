//! Java's expressions, from which edits are composed.

use super::imports;
use super::spell::{NEVER_NULL, escaped};
use crate::api::{Scalar, Ty};
use crate::ir::{EntryForm, Expr, ExprId, Literal, Module};
use crate::lang::compose::compose;
use crate::lang::nominal::edits::{self, MAYBE_OUTPUT, UNKNOWN_CLASS, call};
use crate::lang::phrase::{Phrases, Punctuation, UNWRITABLE};
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Builtin, Op, Typed};
use crate::template;
use crate::text::{Edit, Layer, Template};

const PUNCTUATION: Punctuation = Punctuation {
    absent: "null",
    booleans: ["false", "true"],
    padding: "",
    separator: b'.',
    lines_end_statements: false,
    and: " && ",
    apply: "applyValue",
};

/// `value.method(v -> body)`.
pub fn callback(
    writer: &mut Writer,
    value: Code,
    method: &str,
    body: impl FnOnce(&mut Writer, Code) -> Phrase,
) -> Phrase {
    let parameter = Code::name(&edits::parameter(writer));
    writer.depth += 1;
    let body = body(writer, parameter);
    writer.depth -= 1;
    Ok(Code::tight(template![
        value.enclosed(),
        ".",
        method,
        "(",
        Builders.lambda(writer, body?),
        ")"
    ]))
}

pub struct Builders;

impl Phrases for Builders {
    fn punctuation(&self) -> &'static Punctuation {
        &PUNCTUATION
    }

    fn parameter(&self, writer: &Writer) -> String {
        edits::parameter(writer)
    }

    fn guarded(&self, writer: &mut Writer, value: Code, _: bool, op: &Op) -> Phrase {
        let is_output = matches!(op, Op::Resolved { .. });
        if !(is_output || writer.depth > 0 || writer.types.to.plain || writer.fallback.is_some()) {
            return compose(self, writer, op, value);
        }
        let absent = writer.fallback.clone().unwrap_or("null".into());
        if !value.repeatable {
            let optional = call(imports::name(writer, "java.util.Optional") + ".ofNullable", value);
            let mapped = callback(writer, optional, "map", |writer, value| {
                compose(self, writer, op, value)
            })?;
            return Ok(Code::tight(template![mapped.template, ".orElse(", absent, ")"]));
        }
        let then = compose(self, writer, op, value.clone())?;
        Ok(Code::loose(template![value.enclosed(), " == null ? ", absent, " : ", then.template]))
    }

    fn first(&self, writer: &mut Writer, list: Code, optional: bool, maybe_empty: bool) -> Phrase {
        let may_be_null = writer.depth > 0 || writer.types.to.plain;
        match (optional && may_be_null, maybe_empty) {
            (_, true) if !may_be_null => Err(NEVER_NULL.into()),
            (true, _) => self.guarded(
                writer,
                list,
                true,
                &Op::Then(Op::SAME.into(), Op::First { maybe_empty }.into()),
            ),
            (false, true) => {
                Ok(Code::tight(template![list.enclosed(), ".stream().findFirst().orElse(null)"]))
            }
            (false, false) if is_array(writer.module, writer.site) => {
                Ok(Code::tight(template![list.enclosed(), "[0]"]))
            }
            (false, false) => Ok(Code::tight(template![list.enclosed(), ".get(0)"])),
        }
    }

    fn convert(&self, writer: &mut Writer, value: Code, from: Scalar, to: Scalar) -> Phrase {
        edits::check_number(writer, &Ty::Scalar(to))?;
        Ok(match (from, to) {
            // A whole number is sent without a fraction.
            (Scalar::Number, Scalar::String) => {
                let decimal =
                    call(imports::name(writer, "java.math.BigDecimal") + ".valueOf", value);
                Code::tight(template![decimal.template, ".stripTrailingZeros().toPlainString()"])
            }
            (_, Scalar::String) => call("String.valueOf", value),
            (Scalar::String, Scalar::Integer) => call("Integer.parseInt", value),
            (Scalar::String, Scalar::Number) => call("Double.parseDouble", value),
            (Scalar::String, Scalar::Boolean) => call("Boolean.parseBoolean", value),
            (Scalar::Integer, Scalar::Number) => {
                Code::comparison(template!["(double) ", value.enclosed()])
            }
            (Scalar::Number, Scalar::Integer) => {
                Code::comparison(template!["(int) (double) ", value.enclosed()])
            }
            _ => return Err(UNWRITABLE.into()),
        })
    }

    fn each(&self, writer: &mut Writer, list: Code, body: Code) -> Phrase {
        if writer.depth == 0 && is_array(writer.module, writer.site) {
            return Err("Convert the items of the array.".into());
        }
        let collector = imports::name(writer, "java.util.stream.Collectors");
        Ok(Code::tight(template![
            list.enclosed(),
            ".stream().map(",
            self.lambda(writer, body),
            ").collect(",
            collector,
            ".toList())"
        ]))
    }

    fn output(&self, _: &mut Writer, _: Code) -> Phrase {
        Err(MAYBE_OUTPUT.into())
    }

    fn member(&self, value: Code, name: &str) -> Code {
        Code::tight(template![value.enclosed(), ".", escaped(name), "()"])
    }

    fn entry(&self, _: &Writer, _: EntryForm, key: &str, value: Template) -> Template {
        template![".", escaped(key), "(", value, ")"]
    }

    fn entry_form(&self) -> EntryForm {
        EntryForm::Setter
    }

    fn rekey(&self, module: &Module, entry: ExprId, key: &str, _: EntryForm) -> Vec<Edit> {
        edits::rekey(module, entry, escaped(key))
    }

    fn literal(&self, writer: &mut Writer, literal: &Literal, typed: &Typed) -> Phrase {
        edits::check_number(writer, &typed.ty)?;
        if let Some((path, member)) = edits::enum_member(writer, literal, typed)? {
            return Ok(Code::name(&format!(
                "{}.{member}",
                imports::sdk_type(writer, &path, "enums", "")
            )));
        }
        Ok(Code::name(&match literal {
            Literal::String(text) => writer.string(text),
            Literal::Null | Literal::Undefined
                if writer.depth == 0 && !typed.plain && writer.layer != Layer::Read =>
            {
                return Err(NEVER_NULL.into());
            }
            _ => edits::scalar_text(literal, typed),
        }))
    }

    fn equals(&self, writer: &mut Writer, value: Code, literal: &Literal) -> Phrase {
        Ok(match literal {
            Literal::Boolean(true) => value,
            Literal::Boolean(false) => Code::comparison(template!["!", value.enclosed()]),
            Literal::String(text) => call(writer.string(text) + ".equals", value),
            Literal::Number(number) => {
                Code::comparison(template![value.enclosed(), " == ", number.as_str()])
            }
            Literal::Null | Literal::Undefined => {
                Code::comparison(template![value.enclosed(), " == null"])
            }
        })
    }

    fn list(&self, writer: &mut Writer, items: Template, typed: &Typed) -> Phrase {
        // The options' setters take their aliases one by one.
        if typed.ty == Ty::Unknown && writer.layer != Layer::Read && writer.depth == 0 {
            return Ok(Code::tight(items));
        }
        Ok(Code::tight(template![imports::name(writer, "java.util.List"), ".of(", items, ")"]))
    }

    fn record(&self, writer: &mut Writer, members: Template, typed: &Typed) -> Phrase {
        let (module, site) = (writer.module, writer.site);
        let class = match (&typed.ty, module.parent_expr(site)) {
            (Ty::Map(_), _) => {
                return Ok(Code::tight(template![
                    imports::name(writer, "java.util.Map"),
                    ".of(",
                    members,
                    ")"
                ]));
            }
            (Ty::Object(path), _) => {
                imports::sdk_type(writer, path, "inputs", if typed.plain { "" } else { "Args" })
            }
            // A builder that had no setters.
            (Ty::Unknown, Some(Expr::Annotated { annotation, .. }))
                if module.written_members(site).is_empty() =>
            {
                let end = if module.text(site).ends_with(b"build()") { ".build()" } else { "" };
                return Ok(Code::tight(template![
                    module.span(*annotation),
                    ".builder()",
                    members,
                    end
                ]));
            }
            _ => return Err(UNKNOWN_CLASS.into()),
        };
        Ok(Code::tight(template![class, ".builder()", members, ".build()"]))
    }

    fn pair(&self, key: Code, _: bool, value: Template) -> Result<Template, String> {
        Ok(template![key.template, ", ", value])
    }

    fn or_else(&self, writer: &mut Writer, value: Code, fallback: Code) -> Phrase {
        let function = imports::name(writer, "java.util.Objects");
        Ok(Code::tight(template![
            function,
            ".requireNonNullElse(",
            value.template,
            ", ",
            fallback.template,
            ")"
        ]))
    }

    fn builtin(&self, writer: &mut Writer, builtin: &Builtin, value: Code) -> Phrase {
        let value = value.enclosed();
        Ok(match builtin {
            Builtin::Not => Code::comparison(template!["!", value]),
            Builtin::HasItems => Code::comparison(template!["!", value, ".isEmpty()"]),
            Builtin::Multiply(by)
                if writer.types.to.ty == Ty::Scalar(Scalar::Integer) && !by.contains('.') =>
            {
                Code::loose(template![value, " * ", by.as_str()])
            }
            Builtin::Multiply(by) if writer.types.to.ty == Ty::Scalar(Scalar::Number) => {
                Code::loose(template!["(double) ", value, " * ", by.as_str()])
            }
            Builtin::Divide(by) if writer.types.to.ty == Ty::Scalar(Scalar::Number) => {
                Code::loose(template!["(double) ", value, " / ", by.as_str()])
            }
            Builtin::Split(at) if !at.contains(|letter| "\\.[]{}()*+?^$|".contains(letter)) => {
                Code::tight(template![
                    imports::name(writer, "java.util.List"),
                    ".of(",
                    value,
                    ".split(",
                    writer.string(at),
                    ", -1))"
                ])
            }
            Builtin::Keys => Code::tight(template![
                imports::name(writer, "java.util.List"),
                ".copyOf(",
                value,
                ".keySet())"
            ]),
            Builtin::Secret => Code::tight(template![value, ".asSecret()"]),
            _ => return Err(UNWRITABLE.into()),
        })
    }

    fn qualified(&self, writer: &mut Writer, path: &[String]) -> Result<String, String> {
        if !path.iter().any(|step| step.starts_with(char::is_uppercase)) {
            return Err(UNWRITABLE.into());
        }
        Ok(imports::name(writer, &path.join(".")))
    }

    fn argument(&self, writer: &Writer, _: &str, options: Template) -> Template {
        if edits::has_arguments(writer) { options } else { template!["null, ", options] }
    }

    fn alias(&self, writer: &mut Writer, token: &str) -> Phrase {
        let class = imports::name(writer, "com.pulumi.core.Alias");
        Ok(Code::tight(format!("{class}.builder().type({}).build()", writer.string(token)).into()))
    }

    fn aliased(&self, writer: &mut Writer, options: Option<Code>, alias: Code) -> Phrase {
        let class = imports::name(writer, "com.pulumi.resources.CustomResourceOptions");
        let own = template![class.as_str(), ".builder().aliases(", alias.template, ").build()"];
        Ok(Code::tight(match options {
            Some(options) => template![class, ".merge(", options.template, ", ", own, ")"],
            None => own,
        }))
    }
}

/// A setter takes an array for its varargs.
fn is_array(module: &Module, value: ExprId) -> bool {
    let Expr::Name { binds, .. } = module.expr(value) else { return false };
    binds.iter().any(|&bind| match module.expr(bind) {
        Expr::Bind { annotation: Some(ty), .. } => module.text(*ty).ends_with(b"]"),
        Expr::Bind { value, .. } => {
            module.text(*value).ends_with(b"}")
                || module.file.bytes[..module.span(bind).start].trim_ascii_end().ends_with(b"...")
        }
        _ => false,
    })
}
