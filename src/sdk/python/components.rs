//! Hand-written Python. A class with a type token is a resource like any other. Of other classes
//! and functions, the name and the parameters are kept.

use super::fields::from_snake;
use super::scan::Block;
use super::types::PythonScope;
use crate::api::{Field, Item, Resource, Ty};
use crate::sdk::punctuation::{parenthesised, split_outside, strings_after, word};

impl PythonScope<'_> {
    /// `None` also for what has a generator's form, whatever its file begins with.
    pub fn hand_written(self, block: Block) -> Option<(String, Item)> {
        let name =
            block.defines("class").or(block.defines("def")).filter(|it| !it.starts_with('_'))?;
        let is_generated = block.after("__ret__ = ").next().is_some()
            || block.body.iter().any(|line| line.text.contains("__self__"))
            || block.head.ends_with("Enum):");
        if is_generated {
            return None;
        }
        let signature = block.methods("__init__").next().or(block.defines("def").map(|_| block));
        let mut parameters = signature.map(|it| self.own_parameters(it)).unwrap_or_default();
        let tokens = block.after("super(").flat_map(|call| strings_after(call, "__init__("));
        let Some(token) = tokens.into_iter().find(|token| token.contains(':')) else {
            return Some((name.to_owned(), Item::Helper { deprecation: None, parameters }));
        };
        parameters.retain(|parameter| parameter.name.snake != "opts");
        let mut outputs = self.properties(block);
        outputs.retain(|field| !matches!(&*field.name.snake, "id" | "urn"));
        let aliases = block.after("alias_opts = ").flat_map(|line| strings_after(line, "type_="));
        let resource = Resource {
            token,
            aliases: aliases.collect(),
            // The first is the resource's name.
            inputs: parameters.into_iter().skip(1).collect(),
            outputs,
            ..Resource::default()
        };
        Some((name.to_owned(), Item::Resource(resource)))
    }

    fn own_parameters(self, function: Block) -> Vec<Field> {
        let written = split_outside(parenthesised(function.head).unwrap_or_default().0, b',');
        let named = written.filter(|text| !word(text).0.is_empty());
        let field = |(text, parameter): (&str, super::scan::DeclaredParameter)| Field {
            name: from_snake(parameter.name),
            ty: parameter.annotation.map_or(Ty::Unknown, |annotation| self.ty(annotation)),
            required: split_outside(text, b'=').count() == 1,
            ..Field::default()
        };
        named.zip(function.parameters()).map(field).filter(|it| it.name.snake != "self").collect()
    }
}
