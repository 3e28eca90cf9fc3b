//! Adapters of plain values. Go has no conditional expression, so one is a function's body.

use super::types::{core, is_pointer, library, plain_name, scalar_name, simplified};
use crate::api::path::upper_first;
use crate::api::{Scalar, Ty};
use crate::ir::Literal;
use crate::lang::nominal::edits::type_after;
use crate::lang::phrase::UNWRITABLE;
use crate::lang::writer::{Code, Phrase, Writer};
use crate::lang::{Builtin, Op, Term, Typed};
use crate::template;
use crate::text::{Template, line_ending};

/// Go 1.22 added `cmp.Or`.
const CMP_OR_SINCE: u32 = 22;

/// A value on its way to the type `to`, and the statements that lead to it.
pub struct Body {
    statements: Vec<Template>,
    value: Code,
    ty: Typed,
    to: Typed,
    /// What an absent value gives, if not the zero value.
    fallback: Option<Template>,
}

impl Body {
    pub fn new(
        writer: &mut Writer,
        value: Code,
        from: &Typed,
        steps: &[&Op],
        to: &Typed,
    ) -> Result<Self, String> {
        let mut body = Self {
            statements: Vec::new(),
            value,
            ty: from.clone(),
            to: to.clone(),
            fallback: None,
        };
        if let Some(Op::OrElse(fallback)) = steps.last() {
            body.fallback = Some(body.constant(writer, fallback)?);
        }
        for (index, step) in steps.iter().enumerate() {
            body.step(writer, step, index + 1 == steps.len())?;
        }
        body.finish(writer)?;
        Ok(body)
    }

    /// The value, with a function around it if it needs statements.
    pub fn expression(self, writer: &mut Writer) -> Phrase {
        if self.statements.is_empty() {
            return Ok(self.value);
        }
        Ok(Code::tight(template![self.function(writer, "")?, "()"]))
    }

    /// `tidy` indents the lines.
    pub fn function(self, writer: &mut Writer, parameter: &str) -> Result<Template, String> {
        let head = format!("func({parameter}) {} {{", plain_name(writer, &self.to)?);
        Ok(block(
            writer,
            head,
            self.statements.into_iter().chain([template!["return ", self.value.template]]),
        ))
    }

    fn step(&mut self, writer: &mut Writer, step: &Op, is_last: bool) -> Result<(), String> {
        self.dereference(writer)?;
        let (value, mut ty) = (self.value.clone(), self.ty.ty.clone());
        self.value = match step {
            Op::Wrap | Op::WrapOrEmpty => {
                if let item @ (Ty::Scalar(_) | Ty::Enum(_)) = self.to.item().ty
                    && is_last
                {
                    self.convert(writer, &item)?;
                }
                ty = if is_last { self.to.ty.clone() } else { Ty::List(ty.into()) };
                Code::tight(template![
                    plain_name(writer, &required(&ty))?,
                    "{",
                    &self.value.template,
                    "}"
                ])
            }
            Op::First { maybe_empty } => {
                if *maybe_empty || self.ty.optional {
                    self.hold(writer);
                    self.guard(writer, template!["len(", &self.value.template, ") == 0"])?;
                }
                ty = self.ty.item().ty;
                Code {
                    repeatable: self.value.repeatable,
                    ..Code::tight(template![self.value.enclosed(), "[0]"])
                }
            }
            Op::Convert { to, .. } => return self.convert(writer, &Ty::Scalar(*to)),
            Op::Each(each) => return self.each(writer, &super::adapt::steps(each)),
            Op::Member(name) => {
                let member = type_after(writer, step, &self.ty)?;
                self.ty = Typed { ty: simplified(&member.ty), plain: true, ..member };
                let base = if value.template.starts_with("*") {
                    Template(value.template.0[1..].into())
                } else {
                    value.enclosed()
                };
                self.value = Code {
                    repeatable: value.repeatable,
                    ..Code::tight(template![base, ".", upper_first(name)])
                };
                return Ok(());
            }
            Op::Builtin(Builtin::Not) => Code::tight(template!["!", unary(&value)]),
            Op::Builtin(Builtin::HasItems) => {
                ty = Ty::Scalar(Scalar::Boolean);
                Code::comparison(template!["len(", value.template, ") > 0"])
            }
            Op::Builtin(scale @ (Builtin::Multiply(factor) | Builtin::Divide(factor))) => {
                let divides = matches!(scale, Builtin::Divide(_));
                if factor.contains('.') || (divides && self.to.ty != Ty::Scalar(Scalar::Integer)) {
                    self.convert(writer, &Ty::Scalar(Scalar::Number))?;
                    ty = Ty::Scalar(Scalar::Number);
                }
                Code::loose(template![
                    unary(&self.value),
                    if divides { " / " } else { " * " },
                    factor.as_str()
                ])
            }
            Op::Builtin(Builtin::Split(separator)) => {
                ty = Ty::List(ty.into());
                Code::tight(template![
                    library(writer, "strings")?,
                    ".Split(",
                    value.template,
                    ", ",
                    literal_text(&Literal::String(separator.clone())),
                    ")"
                ])
            }
            Op::Build(term) if is_last => {
                self.hold(writer);
                self.value = self.cases(writer, term)?;
                self.ty = self.to.clone();
                return Ok(());
            }
            Op::OrElse(_) if is_last => value,
            _ => return Err(UNWRITABLE.into()),
        };
        self.ty = required(&ty);
        Ok(())
    }

    /// A table of values, as an `if` for each.
    fn cases(&mut self, writer: &mut Writer, term: &Term) -> Phrase {
        let Term::If { test, then, otherwise } = term else {
            return Ok(Code::tight(self.constant(writer, term)?));
        };
        let value = &self.value;
        let test = match &**test {
            Term::Given => value.template.clone(),
            Term::Equals(given, literal) if **given == Term::Given => match literal {
                Literal::Boolean(true) => value.template.clone(),
                Literal::Boolean(false) => template!["!", unary(value)],
                Literal::Null | Literal::Undefined => return self.cases(writer, otherwise),
                _ => template![unary(value), " == ", literal_text(literal)],
            },
            _ => return Err(UNWRITABLE.into()),
        };
        let result = template!["return ", self.constant(writer, then)?];
        self.statements.push(block(writer, template!["if ", test, " {"], [result]));
        self.cases(writer, otherwise)
    }

    /// A literal or the value itself, as a result.
    fn constant(&self, writer: &mut Writer, term: &Term) -> Result<Template, String> {
        let (value, from) = match (term, &self.to.ty) {
            (Term::Literal(Literal::Null | Literal::Undefined), ty)
                if self.to.optional || !matches!(ty, Ty::Scalar(_)) =>
            {
                return Ok("nil".into());
            }
            (Term::List(items), _) if items.is_empty() => return Ok("nil".into()),
            (
                Term::Literal(
                    literal @ (Literal::String(_) | Literal::Number(_) | Literal::Boolean(_)),
                ),
                ty,
            ) => (Code::name(&literal_text(literal)), required(ty)),
            (Term::Given, _) => (self.value.clone(), self.ty.clone()),
            _ => return Err(UNWRITABLE.into()),
        };
        Ok(Self::new(writer, value, &from, &[], &self.to)?.expression(writer)?.template)
    }

    fn each(&mut self, writer: &mut Writer, steps: &[&Op]) -> Result<(), String> {
        self.hold(writer);
        let (source, [all, key, item]) =
            (self.value.template.clone(), ["all", "key", "item"].map(|name| unused(writer, name)));
        let converted =
            Self::new(writer, Code::name(&item), &self.ty.item(), steps, &self.to.item())?
                .expression(writer)?;
        self.guard(writer, template![&source, " == nil"])?;
        let ty = plain_name(writer, &self.to)?;
        self.statements.push(template![format!("{all} := make({ty}, len("), &source, "))"]);
        let head = template![format!("for {key}, {item} := range "), source, " {"];
        self.statements.push(block(
            writer,
            head,
            [template![format!("{all}[{key}] = "), converted.template]],
        ));
        (self.value, self.ty) = (Code::name(&all), self.to.clone());
        Ok(())
    }

    /// Gives the value another type, with the same meaning.
    fn convert(&mut self, writer: &mut Writer, to: &Ty) -> Result<(), String> {
        use Scalar::{Boolean, Integer, Number, String};
        let value = self.value.template.clone();
        let (package, before, after) = match (&self.ty.ty, to) {
            (from, _) if from == to => return Ok(()),
            (_, Ty::Any) | (Ty::Object(_), Ty::Object(_)) => return Ok(()),
            (Ty::List(from) | Ty::Map(from), Ty::List(to) | Ty::Map(to)) => {
                return if matches!(
                    (from.innermost(), to.innermost()),
                    (Ty::Object(_), Ty::Object(_))
                ) {
                    Ok(())
                } else {
                    self.each(writer, &[])
                };
            }
            (Ty::Scalar(Integer), Ty::Scalar(String)) => ("strconv", "Itoa(", ")"),
            (Ty::Scalar(Number), Ty::Scalar(String)) => {
                ("strconv", "FormatFloat(", ", 'f', -1, 64)")
            }
            (Ty::Scalar(Boolean), Ty::Scalar(String)) => ("strconv", "FormatBool(", ")"),
            (Ty::Any, Ty::Scalar(String)) => ("fmt", "Sprint(", ")"),
            (Ty::Scalar(String), Ty::Scalar(Integer)) => ("strconv", "Atoi(", ")"),
            (Ty::Scalar(String), Ty::Scalar(Number)) => ("strconv", "ParseFloat(", ", 64)"),
            (Ty::Scalar(String), Ty::Scalar(Boolean)) => ("strconv", "ParseBool(", ")"),
            (Ty::Scalar(Integer | Number), Ty::Scalar(Integer | Number))
            | (Ty::Enum(_), Ty::Scalar(_) | Ty::Enum(_))
            | (Ty::Scalar(_), Ty::Enum(_)) => ("", "(", ")"),
            _ => return Err(UNWRITABLE.into()),
        };
        let function = if package.is_empty() {
            plain_name(writer, &required(to))?
        } else {
            library(writer, package)? + "."
        };
        self.value = Code::tight(template![function, before, value, after]);
        // What does not parse is the zero value, as an unset one was.
        if self.ty.ty == Ty::Scalar(String) && !package.is_empty() {
            self.declare(writer, "parsed", ", _");
        }
        self.ty = required(to);
        Ok(())
    }

    fn finish(&mut self, writer: &mut Writer) -> Result<(), String> {
        let is_same = self.ty.ty == self.to.ty
            || matches!((&self.ty.ty, &self.to.ty), (Ty::Object(_), Ty::Object(_)));
        if is_same && is_pointer(&self.ty) == is_pointer(&self.to) {
            return Ok(());
        }
        let is_scalar = matches!(self.ty.ty, Ty::Scalar(_));
        if is_same
            && is_scalar
            && is_pointer(&self.ty)
            && self.statements.is_empty()
            && self.fallback.is_none()
            && super::locate::has_go(&writer.module.file.path, CMP_OR_SINCE)
        {
            let (cmp, zero) = (library(writer, "cmp")?, plain_name(writer, &self.to)?);
            let value = &self.value.template;
            self.value = Code::comparison(template!["*", cmp, ".Or(", value, ", new(", zero, "))"]);
            return Ok(());
        }
        self.dereference(writer)?;
        self.convert(writer, &self.to.ty.clone())?;
        if is_pointer(&self.to) {
            self.value = match self.to.ty {
                Ty::Scalar(scalar) => Code::tight(template![
                    core(writer)?,
                    ".",
                    scalar_name(scalar),
                    "Ref(",
                    &self.value.template,
                    ")"
                ]),
                _ => {
                    let is_literal = self
                        .value
                        .template
                        .quoted()
                        .any(|span| span.of(&writer.module.file.bytes).ends_with(b"}"));
                    if !(self.value.repeatable || is_literal) || matches!(self.to.ty, Ty::Enum(_)) {
                        self.declare(writer, "result", "");
                    }
                    Code::loose(template!["&", &self.value.template])
                }
            };
        }
        Ok(())
    }

    fn dereference(&mut self, writer: &mut Writer) -> Result<(), String> {
        if is_pointer(&self.ty) {
            self.hold(writer);
            self.guard(writer, template![&self.value.template, " == nil"])?;
            self.value = Code {
                repeatable: true,
                ..Code::comparison(template!["*", self.value.enclosed()])
            };
            self.ty.optional = false;
        }
        Ok(())
    }

    fn guard(&mut self, writer: &mut Writer, is_absent: Template) -> Result<(), String> {
        let zero = match &self.to.ty {
            _ if is_pointer(&self.to) => "nil".into(),
            Ty::Scalar(Scalar::String) | Ty::Enum(_) => "\"\"".into(),
            Ty::Scalar(Scalar::Boolean) => "false".into(),
            Ty::Scalar(_) => "0".into(),
            Ty::Object(_) => plain_name(writer, &self.to)? + "{}",
            _ => "nil".into(),
        };
        let result = template!["return ", self.fallback.clone().unwrap_or(zero.into())];
        self.statements.push(block(writer, template!["if ", is_absent, " {"], [result]));
        Ok(())
    }

    fn hold(&mut self, writer: &Writer) {
        if !self.value.repeatable {
            self.declare(writer, "value", "");
        }
    }

    fn declare(&mut self, writer: &Writer, wanted: &str, others: &str) {
        let is_taken = self.statements.iter().any(|statement| statement.starts_with(wanted));
        let name = unused(
            writer,
            &if is_taken {
                format!("{wanted}{}", self.statements.len())
            } else {
                wanted.to_owned()
            },
        );
        self.statements.push(template![format!("{name}{others} := "), &self.value.template]);
        self.value = Code::name(&name);
    }
}

/// As an operand, which `*v` can be.
fn unary(value: &Code) -> Template {
    if value.template.starts_with("*") { value.template.clone() } else { value.enclosed() }
}

pub fn required(ty: &Ty) -> Typed {
    Typed { ty: ty.clone(), optional: false, plain: true }
}

/// A name that hides nothing that the site uses.
fn unused(writer: &Writer, wanted: &str) -> String {
    let (text, mut name) = (writer.module.text(writer.site), wanted.to_owned());
    while super::tokens::code(text).any(|(_, word)| word.of(text) == name.as_bytes()) {
        name.push('_');
    }
    name
}

pub fn block(
    writer: &Writer,
    head: impl Into<Template>,
    statements: impl IntoIterator<Item = Template>,
) -> Template {
    let ending = line_ending(&writer.module.file.bytes, writer.module.span(writer.site).start);
    let inside = statements
        .into_iter()
        .fold(head.into(), |all, statement| template![all, ending, statement]);
    template![inside, ending, "}"]
}

pub fn literal_text(literal: &Literal) -> String {
    match literal {
        Literal::String(text) => serde_json::Value::from(text.as_str()).to_string(),
        Literal::Number(number) => number.clone(),
        Literal::Boolean(truth) => truth.to_string(),
        Literal::Null | Literal::Undefined => "nil".into(),
    }
}
