//! Writing actions as Python.

use crate::api::Scalar;
use crate::ir::{EntryForm, Expr, ExprId, Literal, Module, Operator};
use crate::lang::compose::{self, NEEDS_VARIABLE, compose, held};
use crate::lang::imports::{self, ImportStyle, imported_as};
use crate::lang::phrase::{MembersIn, PARAMETER, Phrases, Punctuation};
use crate::lang::restructure::rename_key;
use crate::lang::writer::{Code, Page, Phrase, Writer};
use crate::lang::{Action, Builtin, Op, Overridden, Spelled, Typed};
use crate::template;
use crate::text::{Edit, Span, Template};

const PUNCTUATION: Punctuation = Punctuation {
    absent: "None",
    booleans: ["False", "True"],
    padding: "",
    separator: b',',
    lines_end_statements: true,
    and: " and ",
    apply: "apply",
};

pub const IMPORTS: ImportStyle = ImportStyle { separator: ".", modules_first: true, wraps: true };

pub fn spell(page: Page, action: &Action) -> Spelled {
    compose::spell(&Snake, page, action)
}

struct Snake;

/// `op(value) if value <test> else None`, computing the value once. `whole` is all of that.
fn unless(writer: &mut Writer, value: Code, test: &str, op: &Op, whole: &Op) -> Phrase {
    let is_lookup = writer.module.is_lookup(writer.site) && value.template.quoted().count() == 1;
    let (tested, used) = match spare_name(writer) {
        _ if value.repeatable => (value.template.clone(), value),
        Some(name) => (template![format!("({name} := "), value.template, ")"], Code::name(name)),
        None if is_lookup => (value.template.clone(), Code { repeatable: true, ..value }),
        None => return held(&Snake, writer, whole, value),
    };
    let absent = writer.fallback.clone().unwrap_or("None".into());
    let then = compose(&Snake, writer, op, used)?.enclosed();
    Ok(Code::loose(template![then, " if ", tested, test, " else ", absent]))
}

/// A name for `:=`, where that is allowed and binds a local.
fn spare_name(writer: &Writer) -> Option<&'static str> {
    let module = writer.module;
    let around = || module.ancestors(writer.site).map(|id| module.expr(id));
    let is_barrier = |expr: &&Expr| match expr {
        Expr::Operation { operator, .. } => *operator == Operator::Gives(Scalar::String),
        _ => matches!(expr, Expr::Comprehension { .. } | Expr::Class(_) | Expr::Function(_)),
    };
    // Not even a lambda may hold one in what a comprehension loops over.
    let is_in_comprehension = around().any(|expr| matches!(expr, Expr::Comprehension { .. }));
    if is_in_comprehension || !matches!(around().find(is_barrier), None | Some(Expr::Function(_))) {
        return None;
    }
    ["value", "given", "given_value"].into_iter().find(|name| !module.mentions(name))
}

fn call(function: impl Into<Template>, argument: Code) -> Code {
    Code::tight(template![function, "(", argument.template, ")"])
}

/// A builtin that a variable of the file may hide.
fn builtin(writer: &mut Writer, name: &str) -> Result<String, String> {
    if !writer.module.binds(name) {
        return Ok(name.to_owned());
    }
    if imported_as(writer.module, "builtins", None).is_none() {
        let at = writer.module.import_point;
        let ending = crate::text::line_ending(&writer.module.file.bytes, at);
        writer.edits.push(Edit::insert(at, format!("import builtins{ending}{ending}")));
    }
    Ok(format!("builtins.{name}"))
}

/// One of the runtime's names, which the file is made to import if need be.
fn runtime(writer: &mut Writer, name: &str) -> Result<String, String> {
    match imported_as(writer.module, "pulumi", Some(name)) {
        Some(own) => Ok(own.to_owned()),
        None => Ok(format!("{}.{name}", package_name(writer, "pulumi")?)),
    }
}

/// What the file calls a package, which it is made to import if need be.
fn package_name(writer: &mut Writer, package: &str) -> Result<String, String> {
    if let Some(name) = imported_as(writer.module, package, None) {
        return Ok(name.to_owned());
    }
    if writer.module.mentions(package) {
        return Err(format!("The fix needs to import `{package}`, and that name is taken."));
    }
    writer.edits.push(imports::add(
        writer.module,
        &IMPORTS,
        &format!("import {package}"),
        package,
        false,
    ));
    Ok(package.to_owned())
}

impl Phrases for Snake {
    fn punctuation(&self) -> &'static Punctuation {
        &PUNCTUATION
    }

    fn lambda(&self, _: &Writer, body: Code) -> Template {
        template!["lambda ", PARAMETER, ": ", body.template]
    }

    fn guarded(&self, writer: &mut Writer, value: Code, null: bool, op: &Op) -> Phrase {
        let whole =
            if writer.fallback.is_some() { Op::WrapOrEmpty } else { op.clone().if_present(null) };
        unless(writer, value, " is not None", op, &whole)
    }

    fn first(&self, writer: &mut Writer, list: Code, optional: bool, maybe_empty: bool) -> Phrase {
        if optional || maybe_empty {
            let (first, whole) =
                (Op::First { maybe_empty: false }, Op::First { maybe_empty: true });
            return unless(writer, list, "", &first, &whole);
        }
        Ok(Code { repeatable: list.repeatable, ..Code::tight(template![list.enclosed(), "[0]"]) })
    }

    fn convert(&self, writer: &mut Writer, value: Code, from: Scalar, to: Scalar) -> Phrase {
        Ok(match (from, to) {
            (Scalar::String, Scalar::Boolean) => {
                return self.equals(writer, value, &Literal::String("true".into()));
            }
            (Scalar::Boolean, Scalar::String) => {
                Code::tight(template![call(builtin(writer, "str")?, value).template, ".lower()"])
            }
            // `86400 / 2` is sent as 43200, which `str` would write with `.0`.
            (Scalar::Number, Scalar::String) => {
                let text = call(builtin(writer, "str")?, value).template;
                Code::tight(template![text, ".removesuffix(", writer.string(".0"), ")"])
            }
            (_, Scalar::String) => call(builtin(writer, "str")?, value),
            (_, Scalar::Integer) => call(builtin(writer, "int")?, value),
            (_, Scalar::Number) => call(builtin(writer, "float")?, value),
            (_, Scalar::Boolean) => call(builtin(writer, "bool")?, value),
        })
    }

    fn each(&self, _: &mut Writer, list: Code, body: Code) -> Phrase {
        Ok(Code::tight(template![
            "[",
            body.template,
            " for ",
            PARAMETER,
            " in ",
            list.enclosed(),
            "]"
        ]))
    }

    fn output(&self, writer: &mut Writer, value: Code) -> Phrase {
        Ok(call(runtime(writer, "Output")? + ".from_input", value))
    }

    fn entry(&self, writer: &Writer, form: EntryForm, key: &str, value: Template) -> Template {
        match form {
            EntryForm::Keyword => template![key, "=", value],
            _ => template![writer.string(key), ": ", value],
        }
    }

    fn rekey(&self, module: &Module, entry: ExprId, key: &str, form: EntryForm) -> Vec<Edit> {
        let Expr::Entry { key: old, value, form: own } = module.expr(entry) else {
            return Vec::new();
        };
        let head = Span::new(module.span(entry).start, module.span(*value).start);
        match (own, form) {
            (own, form) if *own == form => rename_key(module, *old, key),
            (_, EntryForm::Keyword) => vec![Edit::replace(head, format!("{key}="))],
            _ => vec![Edit::replace(head, format!("{0}{key}{0}: ", module.usual_quote()))],
        }
    }

    fn pair(&self, key: Code, _: bool, value: Template) -> Result<Template, String> {
        Ok(template![key.template, ": ", value])
    }

    fn spread_items(&self, list: Code) -> Result<Template, String> {
        Ok(template!["*", list.enclosed()])
    }

    fn spread_members(&self, record: Code, optional: bool) -> Result<Template, String> {
        let record = record.enclosed();
        Ok(if optional { template!["**(", record, " or {})"] } else { template!["**", record] })
    }

    fn conditional(&self, test: Code, then: Code, otherwise: Code) -> Phrase {
        Ok(Code::loose(template![
            then.enclosed(),
            " if ",
            test.tested(),
            " else ",
            otherwise.template
        ]))
    }

    fn equals(&self, writer: &mut Writer, value: Code, literal: &Literal) -> Phrase {
        let test = match literal {
            Literal::Boolean(true) => return Ok(value),
            Literal::Null | Literal::Undefined | Literal::Boolean(false) => " is ",
            _ => " == ",
        };
        let literal = self.literal(writer, literal, &Typed::UNKNOWN)?;
        Ok(Code::comparison(template![value.enclosed(), test, literal.template]))
    }

    fn present(&self, value: Code) -> Code {
        Code::comparison(template![value.enclosed(), " is not None"])
    }

    fn or_else(&self, writer: &mut Writer, value: Code, fallback: Code) -> Phrase {
        let around = writer.fallback.replace(fallback.template);
        let same = Op::Build(crate::lang::Term::Given);
        let value = match value.repeatable
            || spare_name(writer).is_some()
            || writer.module.is_lookup(writer.site)
        {
            true => Ok(value),
            false => self.hold(writer, &value).ok_or(NEEDS_VARIABLE),
        };
        let code = unless(writer, value?, " is not None", &same, &same);
        writer.fallback = around;
        code
    }

    fn joined(&self, writer: &mut Writer, parts: Template) -> Phrase {
        Ok(Code::tight(template![runtime(writer, "Output")?, ".concat(", parts, ")"]))
    }

    fn builtin(&self, writer: &mut Writer, function: &Builtin, value: Code) -> Phrase {
        Ok(match function {
            Builtin::Not => Code::comparison(template!["not ", value.enclosed()]),
            Builtin::HasItems => call(builtin(writer, "bool")?, value),
            Builtin::Multiply(by) => Code::loose(template![value.enclosed(), format!(" * {by}")]),
            Builtin::Divide(by) => Code::loose(template![value.enclosed(), format!(" / {by}")]),
            Builtin::Json if writer.types.to.plain => {
                return Err("Write the value as JSON text.".into());
            }
            Builtin::Json => {
                let separators =
                    format!(", separators=({}, {}))", writer.string(","), writer.string(":"));
                Code::tight(template![
                    runtime(writer, "Output")?,
                    ".json_dumps(",
                    value.template,
                    separators
                ])
            }
            Builtin::Split(at) => {
                Code::tight(template![value.enclosed(), ".split(", writer.string(at), ")"])
            }
            Builtin::Keys => call(builtin(writer, "list")?, value),
            Builtin::Secret => call(runtime(writer, "Output")? + ".secret", value),
        })
    }

    fn copy(&self, writer: &mut Writer, record: Code, changes: &[Overridden]) -> Phrase {
        let (moved, kept): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.from != change.to);
        let adapted: Vec<_> = changes.iter().filter(|change| change.op.is_some()).collect();
        let record = match record.repeatable || adapted.is_empty() {
            true => record,
            false => self.hold(writer, &record).ok_or(NEEDS_VARIABLE)?,
        };
        let renamed = |change: &&Overridden| {
            format!("{}: {}", writer.string(&change.from), writer.string(&change.to))
        };
        let key = match moved[..] {
            [only] => {
                format!("{} if k == {} else k", writer.string(&only.to), writer.string(&only.from))
            }
            _ => format!(
                "{{{}}}.get(k, k)",
                moved.iter().map(renamed).collect::<Vec<_>>().join(", ")
            ),
        };
        let with_new_keys =
            template![format!("{{({key}): x for k, x in "), record.enclosed(), ".items()}"];
        if adapted.is_empty() {
            return Ok(Code::tight(with_new_keys));
        }
        let mut members = template![
            "**",
            if kept.len() == changes.len() { record.enclosed() } else { with_new_keys }
        ];
        for Overridden { from, to, op, optional, contested } in adapted {
            let (from, to) = (writer.string(from), writer.string(to));
            let is_guarded = *optional && *contested;
            let access = if *optional && !is_guarded {
                format!(".get({from})")
            } else {
                format!("[{from}]")
            };
            let old =
                Code { repeatable: true, ..Code::tight(template![record.enclosed(), access]) };
            let new = compose(self, writer, op.as_ref().expect("it is adapted"), old)?.template;
            members = match is_guarded {
                true => template![
                    members,
                    format!(", **({{{to}: "),
                    new,
                    format!("}} if {from} in "),
                    record.enclosed(),
                    " else {})"
                ],
                false => template![members, format!(", {to}: "), new],
            };
        }
        Ok(Code::tight(template!["{", members, "}"]))
    }

    fn hold(&self, writer: &mut Writer, value: &Code) -> Option<Code> {
        writer.module.computable_before(writer.site).filter(|_| !writer.in_lambda)?;
        let name =
            writer.fresh_name(&crate::api::Name::from_camel(writer.key().unwrap_or("args")).snake);
        writer.declare(template![format!("{name} = "), value.enclosed()], b"#")?;
        Some(Code::name(&name))
    }

    /// A file that has not imported the package imports just the module.
    fn qualified(&self, writer: &mut Writer, path: &[String]) -> Result<String, String> {
        let (package, below) = (&path[0], path[1..].join("."));
        if let [_, first, _, ..] = path
            && imported_as(writer.module, package, None).is_none()
            && !writer.module.mentions(first)
        {
            let statement = format!("from {package} import {first}");
            writer.edits.push(imports::add(writer.module, &IMPORTS, &statement, package, true));
            return Ok(below);
        }
        Ok(format!("{}.{below}", package_name(writer, package)?))
    }

    fn arguments(&self, writer: &mut Writer, members: &mut MembersIn) -> Result<Template, String> {
        members(writer, EntryForm::Keyword)
    }

    fn argument(&self, _: &Writer, keyword: &str, value: Template) -> Template {
        template![keyword, "=", value]
    }

    fn invoke_options(&self, writer: &mut Writer, parent: Code) -> Phrase {
        let class = runtime(writer, "InvokeOptions")?;
        Ok(Code::tight(template![class, "(parent=", parent.template, ")"]))
    }

    fn alias(&self, writer: &mut Writer, token: &str) -> Phrase {
        let class = runtime(writer, "Alias")?;
        Ok(Code::tight(format!("{class}(type_={})", writer.string(token)).into()))
    }

    fn aliased(&self, writer: &mut Writer, options: Option<Code>, alias: Code) -> Phrase {
        let class = runtime(writer, "ResourceOptions")?;
        let own = template![class.as_str(), "(aliases=[", alias.template, "])"];
        Ok(Code::tight(match options {
            Some(options) => template![class, ".merge(", options.template, ", ", own, ")"],
            None => own,
        }))
    }

    fn type_name(&self, scalar: Scalar) -> Phrase {
        Ok(Code::name(match scalar {
            Scalar::String => "str",
            Scalar::Integer => "int",
            Scalar::Number => "float",
            Scalar::Boolean => "bool",
        }))
    }
}
