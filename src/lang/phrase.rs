//! The primitives that a language of expressions gives. `compose` and `rearrange` build every
//! edit from them, so a new kind of change needs nothing from any language.

use super::writer::{Code, Phrase, Writer};
use super::{Builtin, Op, Overridden, Typed};
use crate::api::Scalar;
use crate::ir::{EntryForm, ExprId, Literal, Module};
use crate::template;
use crate::text::{Edit, Layer, Template};

/// The parameter of the small functions that adapters are made of.
pub const PARAMETER: &str = "v";

pub const UNWRITABLE: &str = "sdkshift cannot write this edit in this language. Make it by hand.";

/// The little that differs between the languages' lists and records.
pub struct Punctuation {
    pub absent: &'static str,
    /// False, then true.
    pub booleans: [&'static str; 2],
    /// What stands inside the braces of a one-line record, at each end.
    pub padding: &'static str,
    /// What parts two members on one line. Only a comma also ends a line, and a dot is part of
    /// the setter that follows it.
    pub separator: u8,
    /// A value on several lines needs brackets around it.
    pub lines_end_statements: bool,
    pub and: &'static str,
    /// The method that transforms an Output.
    pub apply: &'static str,
}

/// Spells some members in a given form.
pub type MembersIn<'a> = dyn FnMut(&mut Writer, EntryForm) -> Result<Template, String> + 'a;

/// An `Err` is why a person must make the edit. What a language does not give is refused.
pub trait Phrases {
    fn punctuation(&self) -> &'static Punctuation;

    /// The parameter of a function that is written here.
    fn parameter(&self, _writer: &Writer) -> String {
        PARAMETER.into()
    }

    /// `body` of the value in an Output.
    fn applied(&self, writer: &Writer, output: Code, body: Code) -> Code {
        let call = format!(".{}(", self.punctuation().apply);
        Code::tight(template![output.enclosed(), call, self.lambda(writer, body), ")"])
    }

    fn member(&self, value: Code, name: &str) -> Code {
        Code { repeatable: value.repeatable, ..Code::tight(template![value.enclosed(), ".", name]) }
    }

    /// The whole adapter, for a language in which it cannot be put together step by step.
    fn adapter(&self, _writer: &mut Writer, _op: &Op, _value: &Code) -> Option<Phrase> {
        None
    }

    /// A function of `parameter`.
    fn lambda(&self, writer: &Writer, body: Code) -> Template {
        template![self.parameter(writer), " -> ", body.template]
    }

    /// `op` of the value, unless it is absent.
    fn guarded(&self, _writer: &mut Writer, _value: Code, _null: bool, _op: &Op) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// The only element. `optional`: there may be no list; `maybe_empty`: no element.
    fn first(
        &self,
        _writer: &mut Writer,
        _list: Code,
        _optional: bool,
        _maybe_empty: bool,
    ) -> Phrase {
        Err(UNWRITABLE.into())
    }

    fn convert(&self, _writer: &mut Writer, _value: Code, _from: Scalar, _to: Scalar) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// `body` is in terms of `PARAMETER`.
    fn each(&self, _writer: &mut Writer, _list: Code, _body: Code) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// Any Input as an Output.
    fn output(&self, _writer: &mut Writer, _value: Code) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// `key: value`, or the same in the form of a keyword or setter.
    fn entry(&self, writer: &Writer, form: EntryForm, key: &str, value: Template) -> Template;

    fn literal(&self, writer: &mut Writer, literal: &Literal, _typed: &Typed) -> Phrase {
        let punctuation = self.punctuation();
        Ok(Code::name(&match literal {
            Literal::String(text) => writer.string(text),
            Literal::Number(number) => number.clone(),
            Literal::Boolean(truth) => punctuation.booleans[usize::from(*truth)].into(),
            Literal::Null | Literal::Undefined => punctuation.absent.into(),
        }))
    }

    fn list(&self, _writer: &mut Writer, items: Template, _typed: &Typed) -> Phrase {
        Ok(Code::tight(template!["[", items, "]"]))
    }

    /// One of the SDK's nested types, or a map.
    fn record(&self, _writer: &mut Writer, members: Template, _typed: &Typed) -> Phrase {
        Ok(Code::tight(template!["{", members, "}"]))
    }

    /// The form of the entries that `record` takes.
    fn entry_form(&self) -> EntryForm {
        EntryForm::Pair
    }

    /// Gives an entry of the program another key, and the form of the record that it moves to.
    fn rekey(&self, module: &Module, entry: ExprId, key: &str, _form: EntryForm) -> Vec<Edit> {
        module
            .key_of(entry)
            .map_or(Vec::new(), |old| super::restructure::rename_key(module, old, key))
    }

    /// An entry of a map.
    fn pair(&self, _key: Code, _is_literal: bool, _value: Template) -> Result<Template, String> {
        Err(UNWRITABLE.into())
    }

    fn spread_items(&self, _list: Code) -> Result<Template, String> {
        Err(UNWRITABLE.into())
    }

    fn spread_members(&self, _record: Code, _optional: bool) -> Result<Template, String> {
        Err(UNWRITABLE.into())
    }

    fn conditional(&self, test: Code, then: Code, otherwise: Code) -> Phrase {
        let (test, then) = (test.tested(), then.enclosed());
        Ok(Code::loose(template![test, " ? ", then, " : ", otherwise.template]))
    }

    fn equals(&self, writer: &mut Writer, value: Code, literal: &Literal) -> Phrase {
        let literal = self.literal(writer, literal, &Typed::UNKNOWN)?;
        Ok(Code::comparison(template![value.enclosed(), " == ", literal.template]))
    }

    fn present(&self, value: Code) -> Code {
        Code::comparison(template![value.enclosed(), " != null"])
    }

    fn or_else(&self, _writer: &mut Writer, _value: Code, _fallback: Code) -> Phrase {
        Err(UNWRITABLE.into())
    }

    fn builtin(&self, _writer: &mut Writer, _builtin: &Builtin, _value: Code) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// An Output of the strings in these arguments, one after the other.
    fn joined(&self, _writer: &mut Writer, _parts: Template) -> Phrase {
        Err(UNWRITABLE.into())
    }

    fn copy(&self, _writer: &mut Writer, _record: Code, _changes: &[Overridden]) -> Phrase {
        Err("Other code uses the same object and needs it as it is. Give the SDK one of its own."
            .into())
    }

    /// A name for a value that must be written twice and computed once.
    fn hold(&self, _writer: &mut Writer, _value: &Code) -> Option<Code> {
        None
    }

    /// A reference to something in the SDK. The path starts with the package.
    fn qualified(&self, _writer: &mut Writer, _path: &[String]) -> Result<String, String> {
        Err(UNWRITABLE.into())
    }

    /// The arguments of one of the SDK's functions, from its members in the form that it takes.
    fn arguments(&self, writer: &mut Writer, members: &mut MembersIn) -> Result<Template, String> {
        let padding = self.punctuation().padding;
        let members = template![padding, members(writer, self.entry_form())?, padding];
        Ok(self.record(writer, members, &Typed::UNKNOWN)?.template)
    }

    /// An argument after the positional ones.
    fn argument(&self, _writer: &Writer, _keyword: &str, value: Template) -> Template {
        value
    }

    /// The options of a function's call that make it use this resource's provider.
    fn invoke_options(&self, _writer: &mut Writer, _parent: Code) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// An item of `aliases`.
    fn alias(&self, _writer: &mut Writer, _token: &str) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// A resource's options, with that alias among them.
    fn aliased(&self, _writer: &mut Writer, _options: Option<Code>, _alias: Code) -> Phrase {
        Err(UNWRITABLE.into())
    }

    fn type_name(&self, _scalar: Scalar) -> Phrase {
        Err(UNWRITABLE.into())
    }

    /// Tells a type checker that a list is not an Output.
    fn plain(
        &self,
        _: &mut Writer,
        list: Code,
        _: Scalar,
        _deferred: bool,
        _optional: bool,
    ) -> Code {
        list
    }
}

/// Spells out the key, if the value about to be edited is all of a `{ name }`.
pub fn unshortened(module: &Module, value: ExprId) -> Option<Edit> {
    let key = module.shorthand_key(value)?;
    Some(expand_shorthand(module, key, module.word(key)?, Layer::Key))
}

/// `{ name }` becomes `{ key: name }`.
pub fn expand_shorthand(module: &Module, key: ExprId, to: &str, layer: Layer) -> Edit {
    let span = module.span(key);
    Edit::new(span, layer, template![format!("{to}: "), span])
}
