//! Spelling adapters in languages made of expressions. A language gives the phrases; how they
//! are put together, with what parentheses and evaluating each value once, is decided here.

use super::{Carrier, Op, Spelled};
use crate::api::Scalar;
use crate::ir::{EntryForm, Expr, ExprId, Module};
use crate::template;
use crate::text::{Edit, Layer, Template, indentation, line_ending};

/// The parameter of the small functions that adapters are made of.
pub const PARAMETER: &str = "v";

/// An expression being built.
#[derive(Debug, Clone)]
pub struct Code {
    pub template: Template,
    /// A member can be taken from it without parentheses.
    pub tight: bool,
    pub repeatable: bool,
}

impl Code {
    pub fn of(module: &Module, id: ExprId) -> Self {
        let template = module.span(id).into();
        Self { template, tight: module.is_tight(id), repeatable: module.is_repeatable(id) }
    }

    pub fn name(name: &str) -> Self {
        Self { template: name.into(), tight: true, repeatable: true }
    }

    pub fn tight(template: Template) -> Self {
        Self { template, tight: true, repeatable: false }
    }

    pub fn loose(template: Template) -> Self {
        Self { template, tight: false, repeatable: false }
    }

    /// As the base of a member, or an operand.
    pub fn enclosed(&self) -> Template {
        if self.tight { self.template.clone() } else { template!["(", &self.template, ")"] }
    }
}

/// Where an adapter goes, and what it needs besides.
pub struct Writer<'a> {
    pub module: &'a Module,
    pub site: ExprId,
    /// Within the callback of an Output.
    pub resolved: bool,
    /// What a guard gives for an absent value, if not an absent one.
    pub fallback: Option<Template>,
    /// Imports and declarations that the adapter needs.
    pub imports: Vec<Edit>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, site: ExprId) -> Self {
        Self { module, site, resolved: false, fallback: None, imports: Vec::new() }
    }

    pub fn import(&mut self, statement: &str) {
        self.imports.push(import_edit(self.module, statement));
    }

    pub fn finish(mut self, edit: Edit) -> Vec<Edit> {
        self.imports.push(edit);
        self.imports
    }
}

pub fn import_edit(module: &Module, statement: &str) -> Edit {
    let (source, at) = (&module.file.bytes, module.import_point);
    Edit::insert(at, format!("{statement}{}{}", line_ending(source, at), indentation(source, at)))
}

pub trait Phrases {
    fn lambda(&self, writer: &Writer, body: Code) -> Template;

    fn wrap(&self, value: &Code) -> Code {
        Code::tight(template!["[", &value.template, "]"])
    }

    /// `op` of the value, unless it is absent.
    fn guarded(
        &self,
        writer: &mut Writer,
        value: Code,
        null: bool,
        op: &Op,
    ) -> Result<Code, String>;

    /// The only element. `optional`: there may be no list; `maybe_empty`: no element.
    fn first(&self, writer: &mut Writer, list: Code, optional: bool, maybe_empty: bool) -> Code;

    fn convert(&self, writer: &Writer, value: Code, from: Scalar, to: Scalar) -> Code;

    fn each(&self, writer: &Writer, list: Code, body: Code) -> Code;

    /// Any Input as an Output.
    fn output(&self, writer: &mut Writer, value: Code) -> Result<Code, String>;

    /// Tells a type checker that a list is not an Output.
    fn plain(
        &self,
        _writer: &mut Writer,
        list: Code,
        _element: Scalar,
        _deferred: bool,
        _optional: bool,
    ) -> Code {
        list
    }

    /// The method that transforms an Output.
    fn apply(&self) -> &'static str {
        "apply"
    }
}

pub fn adapt(
    phrases: &dyn Phrases,
    module: &Module,
    value: ExprId,
    op: &Op,
    layer: Layer,
) -> Spelled {
    let mut writer = Writer::new(module, value);
    let code = compose(phrases, &mut writer, op, Code::of(module, value))?;
    let mut template = if module.admits_loose(value) { code.template } else { code.enclosed() };
    let mut edits = Vec::from_iter(unshortened(module, value));
    if module.is_bare_tuple(value) {
        template = template!["(", template, ")"];
    }
    edits.extend(writer.finish(Edit::new(module.span(value), layer, template)));
    Ok(edits)
}

/// Spells out the key, if the value about to be edited is all of a `{ name }`.
pub fn unshortened(module: &Module, value: ExprId) -> Option<Edit> {
    let Expr::Entry { key, form: EntryForm::Shorthand, .. } = module.parent_expr(value)? else {
        return None;
    };
    Some(expand_shorthand(module, *key, module.word(*key)?, Layer::Key))
}

/// `{ name }` becomes `{ key: name }`.
pub fn expand_shorthand(module: &Module, key: ExprId, to: &str, layer: Layer) -> Edit {
    let span = module.span(key);
    Edit::new(span, layer, template![format!("{to}: "), span])
}

pub fn compose(
    phrases: &dyn Phrases,
    writer: &mut Writer,
    op: &Op,
    value: Code,
) -> Result<Code, String> {
    Ok(match op {
        Op::Wrap => phrases.wrap(&value),
        Op::WrapOrEmpty => {
            let around = writer.fallback.replace(phrases.wrap(&Code::name("")).template);
            let list = phrases.guarded(writer, value, false, &Op::Wrap);
            writer.fallback = around;
            list?
        }
        Op::First { maybe_empty } => phrases.first(writer, value, false, *maybe_empty),
        Op::Convert { from, to } => phrases.convert(writer, value, *from, *to),
        Op::Member(name) => Code::tight(template![value.enclosed(), ".", name.as_str()]),
        Op::Each(op) => {
            let body = compose(phrases, writer, op, Code::name(PARAMETER))?;
            phrases.each(writer, value, body)
        }
        Op::IfPresent { null, op } => match **op {
            Op::First { maybe_empty } => phrases.first(writer, value, true, maybe_empty),
            _ => phrases.guarded(writer, value, *null, op)?,
        },
        Op::Resolved { carrier, op } => {
            let output = match carrier {
                Carrier::Output => value,
                Carrier::Input => phrases.output(writer, value)?,
            };
            let around = std::mem::replace(&mut writer.resolved, true);
            let body = compose(phrases, writer, op, Code::name(PARAMETER))?;
            writer.resolved = around;
            let call = format!(".{}(", phrases.apply());
            Code::tight(template![output.enclosed(), call, phrases.lambda(writer, body), ")"])
        }
        Op::Plain { element, deferred, op } => {
            let list = phrases.plain(
                writer,
                value,
                *element,
                *deferred,
                matches!(**op, Op::IfPresent { .. }),
            );
            compose(phrases, writer, op, list)?
        }
        Op::Then(first, second) => {
            let value = compose(phrases, writer, first, value)?;
            compose(phrases, writer, second, value)?
        }
    })
}

/// `body`, as a function that is called at once with the value.
pub fn call_at_once(phrases: &dyn Phrases, writer: &Writer, body: Code, value: &Code) -> Code {
    Code::tight(template!["(", phrases.lambda(writer, body), ")(", &value.template, ")"])
}

/// The quote that the file's first string has.
pub fn quote(module: &Module) -> char {
    let is_string =
        |&id: &ExprId| matches!(module.expr(id), Expr::Import { .. }) || module.word(id).is_some();
    let openings = module.ids().filter(is_string).filter_map(|id| match module.text(id) {
        [b'\'', b'\'', b'\'', ..] | [b'"', b'"', b'"', ..] => None,
        [quote @ (b'\'' | b'"'), ..] => Some(char::from(*quote)),
        _ => None,
    });
    openings.into_iter().next().unwrap_or('"')
}

/// The top-level name under which a module, or with `member` one of its names, is imported.
pub fn imported_as<'a>(
    module: &'a Module,
    specifier: &str,
    member: Option<&str>,
) -> Option<&'a str> {
    let mut imports =
        module.imports().iter().filter(|&&import| module.specifier(import) == Some(specifier));
    imports.find_map(|&import| {
        // `require("m")` is a sequence around its import.
        let wrapper =
            module.parent(import).filter(|&outer| matches!(module.expr(outer), Expr::Sequence(_)));
        let whole = wrapper.unwrap_or(import);
        let value = match (member, module.access_on(whole)) {
            (None, _) => whole,
            (Some(_), Some((access, key))) if key == member => access,
            _ => return None,
        };
        let bind = module.parent(value)?;
        let Expr::Bind { name, declares: Some(Module::TOP), .. } = module.expr(bind) else {
            return None;
        };
        // A name imported for types alone does not exist when the program runs.
        let line = &module.file.bytes
            [crate::text::line_start(&module.file.bytes, module.span(bind).start)..];
        (!line.starts_with(b"import type ")).then_some(name.as_str())
    })
}
