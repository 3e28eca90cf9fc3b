//! Writing actions as TypeScript or JavaScript.

use super::RUNTIME;
use super::statements::{declare, extract, import_namespace, variable};
use crate::api::Scalar;
use crate::ir::{EntryForm, Expr, ExprId, Literal, Module};
use crate::lang::compose::{self, compose, held};
use crate::lang::imports::{ImportStyle, imported_as};
use crate::lang::phrase::{PARAMETER, Phrases, Punctuation};
use crate::lang::writer::{Code, Page, Phrase, Writer};
use crate::lang::{Action, Builtin, Op, Overridden, Spelled, Typed};
use crate::template;
use crate::text::Template;

const PUNCTUATION: Punctuation = Punctuation {
    absent: "undefined",
    booleans: ["false", "true"],
    padding: " ",
    separator: b',',
    lines_end_statements: false,
    and: " && ",
    apply: "apply",
};

pub const IMPORTS: ImportStyle = ImportStyle { separator: "/", modules_first: false, wraps: false };

pub fn spell(page: Page, action: &Action) -> Spelled {
    const UNSPLIT: &str =
        "It is read by a pattern that cannot be split. Read it in a statement of its own.";
    match action {
        Action::Extract { access, key, op } => {
            extract(page, *access, key, op).ok_or(UNSPLIT.into())
        }
        Action::Reexport { access, path, name } => {
            let mut writer = Writer::new(page, *access);
            let value = Script.qualified(&mut writer, path)?;
            writer.edits.extend(super::statements::reexport(page.module, *access, name, &value));
            Ok(writer.edits)
        }
        _ => compose::spell(&Script, page, action),
    }
}

fn is_under_as_const(module: &Module, value: ExprId) -> bool {
    let is_literal = |&outer: &ExprId| {
        matches!(
            module.expr(outer),
            Expr::Entry { .. } | Expr::Record(_) | Expr::List(_) | Expr::Group(_)
        )
    };
    module.ancestors(value).take_while(is_literal).any(|outer| module.is_frozen(outer))
}

/// A callback on an `any` has no type for its parameter, which a strict compiler refuses.
fn is_declared_any(module: &Module, id: ExprId, depth: usize) -> bool {
    let is_any = |annotation: ExprId| {
        module.text(annotation).starts_with(b"any") || module.text(annotation).ends_with(b" any>")
    };
    depth < 8
        && match module.expr(id) {
            Expr::Annotated { annotation, .. }
            | Expr::Bind { annotation: Some(annotation), .. } => is_any(*annotation),
            Expr::Access { base: inner, .. }
            | Expr::Group(inner)
            | Expr::Element(inner)
            | Expr::Bind { value: inner, .. } => is_declared_any(module, *inner, depth + 1),
            Expr::Name { binds, .. } => {
                binds.iter().any(|&bind| is_declared_any(module, bind, depth + 1))
            }
            _ => false,
        }
}

pub(super) struct Script;

/// One of the runtime's names, which the file is made to import if need be.
fn runtime(writer: &mut Writer, name: &str) -> String {
    match (
        imported_as(writer.module, RUNTIME, Some(name)),
        imported_as(writer.module, RUNTIME, None),
    ) {
        (Some(own), _) => own.to_owned(),
        (None, Some(namespace)) => format!("{namespace}.{name}"),
        (None, None) => format!("{}.{name}", import_namespace(writer, RUNTIME, "pulumi")),
    }
}

fn call(function: impl Into<Template>, argument: Code) -> Code {
    Code::tight(template![function, "(", argument.template, ")"])
}

/// A global that a variable of the file may hide.
fn global(writer: &Writer, name: &str) -> String {
    if writer.module.binds(name) { format!("globalThis.{name}") } else { name.to_owned() }
}

fn scalar_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::String => "string",
        Scalar::Integer | Scalar::Number => "number",
        Scalar::Boolean => "boolean",
    }
}

impl Phrases for Script {
    fn punctuation(&self) -> &'static Punctuation {
        &PUNCTUATION
    }

    fn lambda(&self, writer: &Writer, body: Code) -> Template {
        let body = if body.template.starts_with("{") {
            template!["(", body.template, ")"]
        } else {
            body.template
        };
        if let Some(pattern) = writer.pattern.take() {
            return template!["(", pattern, ") => ", body];
        }
        if writer.module.checks_absence && is_declared_any(writer.module, writer.site, 0) {
            return template!["(", PARAMETER, ": any) => ", body];
        }
        let model = writer.module.first_callback().map(|callback| writer.module.text(callback));
        let is_bare = |text: &[u8]| {
            text.first().is_some_and(u8::is_ascii_alphabetic)
                && !text.starts_with(b"async")
                && !text.starts_with(b"function")
        };
        if model.is_some_and(is_bare) {
            template![PARAMETER, " => ", body]
        } else {
            template!["(", PARAMETER, ") => ", body]
        }
    }

    fn guarded(&self, writer: &mut Writer, value: Code, null: bool, op: &Op) -> Phrase {
        match op {
            Op::Member(name) => {
                let member = Code::tight(template![value.enclosed(), "?.", name.as_str()]);
                return Ok(Code { repeatable: value.repeatable, ..member });
            }
            Op::Each(_) if !null && writer.fallback.is_none() => {
                let chained = Code::tight(template![value.enclosed(), "?"]);
                return compose(self, writer, op, chained);
            }
            Op::Copy(changes) => return super::copies::copy(writer, value, changes, true),
            _ => {}
        }
        if !value.repeatable {
            let op = if writer.fallback.is_some() {
                Op::WrapOrEmpty
            } else {
                op.clone().if_present(null)
            };
            return held(self, writer, &op, value);
        }
        let test = if null { " == null ? " } else { " === undefined ? " };
        // An Output of `any` must stay one: no input takes an Output that may be undefined.
        let keeps_absent = null && writer.resolved && writer.layer != crate::text::Layer::Read;
        let absent = if keeps_absent { value.template.clone() } else { "undefined".into() };
        let absent = writer.fallback.clone().unwrap_or(absent);
        let around = std::mem::replace(&mut writer.in_lambda, true);
        let present = compose(self, writer, op, value.clone());
        writer.in_lambda = around;
        Ok(Code::loose(template![value.template, test, absent, " : ", present?.template]))
    }

    fn first(&self, _: &mut Writer, list: Code, optional: bool, _maybe_empty: bool) -> Phrase {
        let first = Code::tight(template![list.enclosed(), if optional { "?.[0]" } else { "[0]" }]);
        Ok(Code { repeatable: list.repeatable, ..first })
    }

    fn convert(&self, writer: &mut Writer, value: Code, from: Scalar, to: Scalar) -> Phrase {
        let function = match (from, to) {
            (Scalar::String, Scalar::Boolean) => {
                return self.equals(writer, value, &Literal::String("true".into()));
            }
            (_, Scalar::String) => "String",
            (_, Scalar::Boolean) => "Boolean",
            (_, Scalar::Integer | Scalar::Number) => "Number",
        };
        Ok(call(global(writer, function), value))
    }

    fn each(&self, writer: &mut Writer, list: Code, body: Code) -> Phrase {
        Ok(Code::tight(template![list.enclosed(), ".map(", self.lambda(writer, body), ")"]))
    }

    fn output(&self, writer: &mut Writer, value: Code) -> Phrase {
        Ok(call(runtime(writer, "output"), value))
    }

    fn entry(&self, writer: &Writer, _: EntryForm, key: &str, value: Template) -> Template {
        let is_word = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        template![if is_word { key.to_owned() } else { writer.string(key) }, ": ", value]
    }

    fn list(&self, writer: &mut Writer, items: Template, _: &Typed) -> Phrase {
        // A literal there would be a read-only tuple, which no input takes.
        let is_frozen = !writer.in_lambda && is_under_as_const(writer.module, writer.site);
        let (open, close) = if is_frozen { ("Array.of(", ")") } else { ("[", "]") };
        Ok(Code::tight(template![open, items, close]))
    }

    fn pair(&self, key: Code, is_literal: bool, value: Template) -> Result<Template, String> {
        let key = if is_literal { key.template } else { template!["[", key.template, "]"] };
        Ok(template![key, ": ", value])
    }

    fn spread_items(&self, list: Code) -> Result<Template, String> {
        Ok(template!["...", list.enclosed()])
    }

    fn spread_members(&self, record: Code, _optional: bool) -> Result<Template, String> {
        self.spread_items(record)
    }

    fn equals(&self, writer: &mut Writer, value: Code, literal: &Literal) -> Phrase {
        let test = match literal {
            Literal::Boolean(true) => return Ok(value),
            Literal::Null => " == null".into(),
            _ => template![" === ", self.literal(writer, literal, &Typed::UNKNOWN)?.template],
        };
        Ok(Code::comparison(template![value.enclosed(), test]))
    }

    fn or_else(&self, _: &mut Writer, value: Code, fallback: Code) -> Phrase {
        Ok(Code::loose(template![value.enclosed(), " ?? ", fallback.enclosed()]))
    }

    fn joined(&self, writer: &mut Writer, parts: Template) -> Phrase {
        Ok(Code::tight(template![runtime(writer, "concat"), "(", parts, ")"]))
    }

    fn builtin(&self, writer: &mut Writer, builtin: &Builtin, value: Code) -> Phrase {
        Ok(match builtin {
            Builtin::Not => Code::comparison(template!["!", value.enclosed()]),
            Builtin::HasItems => Code::comparison(template!["!!", value.enclosed(), "?.length"]),
            Builtin::Multiply(by) => Code::loose(template![value.enclosed(), format!(" * {by}")]),
            Builtin::Divide(by) => Code::loose(template![value.enclosed(), format!(" / {by}")]),
            Builtin::Json if writer.resolved || writer.types.to.plain => {
                call("JSON.stringify", value)
            }
            Builtin::Json => call(runtime(writer, "jsonStringify"), value),
            Builtin::Split(at) => {
                Code::tight(template![value.enclosed(), ".split(", writer.string(at), ")"])
            }
            Builtin::Keys => call(global(writer, "Object") + ".keys", value),
            Builtin::Secret => call(runtime(writer, "secret"), value),
        })
    }

    fn copy(&self, writer: &mut Writer, record: Code, changes: &[Overridden]) -> Phrase {
        super::copies::copy(writer, record, changes, false)
    }

    fn hold(&self, writer: &mut Writer, value: &Code) -> Option<Code> {
        let module = writer.module;
        module.computable_before(writer.site).filter(|_| !writer.in_lambda)?;
        let setting = match module.expr(writer.site) {
            Expr::Call { args, .. } if module.is_lookup(writer.site) => module.word(args[0]),
            Expr::Access { key, .. } => module.word(*key),
            _ => None,
        };
        let name = variable(writer, setting.or(writer.key()).unwrap_or_default());
        declare(writer, &name, value.template.clone())?;
        Some(Code::name(&name))
    }

    fn qualified(&self, writer: &mut Writer, path: &[String]) -> Result<String, String> {
        let package = &path[0];
        let namespace = match imported_as(writer.module, package, None) {
            Some(name) => name.to_owned(),
            None => {
                let last = package.rsplit('/').next().unwrap_or(package);
                import_namespace(writer, package, &last.replace(['-', '.'], "_"))
            }
        };
        Ok(format!("{namespace}.{}", path[1..].join(".")))
    }

    fn invoke_options(&self, _: &mut Writer, parent: Code) -> Phrase {
        Ok(Code::tight(template!["{ parent: ", parent.template, " }"]))
    }

    fn alias(&self, writer: &mut Writer, token: &str) -> Phrase {
        Ok(Code::tight(format!("{{ type: {} }}", writer.string(token)).into()))
    }

    fn aliased(&self, writer: &mut Writer, options: Option<Code>, alias: Code) -> Phrase {
        let own = template!["{ aliases: [", alias.template, "] }"];
        Ok(Code::tight(match options {
            Some(options) => {
                template![runtime(writer, "mergeOptions"), "(", options.template, ", ", own, ")"]
            }
            None => own,
        }))
    }

    fn type_name(&self, scalar: Scalar) -> Phrase {
        Ok(Code::name(scalar_type(scalar)))
    }

    fn plain(
        &self,
        writer: &mut Writer,
        list: Code,
        element: Scalar,
        deferred: bool,
        optional: bool,
    ) -> Code {
        if !writer.module.checks_absence {
            return list;
        }
        let element = scalar_type(element);
        let element = if deferred {
            format!("{}<{element}>", runtime(writer, "Input"))
        } else {
            element.into()
        };
        let absent = if optional { " | undefined" } else { "" };
        Code::loose(template![list.template, format!(" as {element}[]{absent}")])
    }
}
