//! Finds fields in Python code: in getters where there are any, else in signatures and docstrings.

use super::scan::{Block, DeclaredParameter, blocks};
use super::types::{PythonScope, optionals};
use crate::api::path::upper_first;
use crate::api::{Field, Name, Ty};
use crate::sdk::punctuation::{string, strings_after, word};
use crate::sdk::spelling::one_line;

/// The parameters that stand for no property.
const PLUMBING: [&str; 6] =
    ["__self__", "resource_name", "opts", "__props__", "__name__", "__opts__"];

impl PythonScope<'_> {
    /// The properties of a class, sorted as a schema sorts them.
    pub fn properties(self, class: Block) -> Vec<Field> {
        let warnings = Warnings::of(class);
        let mut fields = Vec::new();
        let mut members = blocks(class.body).peekable();
        while let Some(member) = members.next() {
            let next = members.peek().map(|next| next.head).unwrap_or_default();
            fields.extend(self.getter(member, &warnings).or_else(|| self.attribute(member, next)));
        }
        fields.sort_by(|a, b| a.name.camel.cmp(&b.name.camel));
        fields
    }

    /// The parameters of a constructor, of `get` or of a function, in order and all optional.
    pub fn parameters(self, function: Block, warnings: &Warnings) -> Vec<Field> {
        let docstring = function.docstring();
        let documented: Vec<_> =
            docstring.split(":param ").skip(1).filter_map(documentation).collect();
        let field = |DeclaredParameter { name, annotation }| {
            let (_, ty, description) =
                documented.iter().find(|entry| entry.0 == name).copied().unwrap_or_default();
            Field {
                name: from_snake(name),
                ty: self.ty(annotation.unwrap_or(ty)),
                description: one_line(description.lines()),
                deprecation: warnings.about(name),
                ..Field::default()
            }
        };
        // A function may have an argument called `resource_name`; a method has it as plumbing.
        let is_method = matches!(function.defines("def"), Some("__init__" | "get"));
        let is_plumbing = |name| name == "opts" || is_method && PLUMBING.contains(&name);
        function.parameters().filter(|parameter| !is_plumbing(parameter.name)).map(field).collect()
    }

    /// The oldest result classes show their fields only in the checks of their constructor.
    pub fn checked_fields(self, class: Block) -> Vec<Field> {
        let field = |check: &str| {
            let (name, ty) = check.split_once("' to be a ")?;
            Some(required(name, self.ty(word(ty).0), String::new()))
        };
        class.after("raise TypeError(\"Expected argument '").filter_map(field).collect()
    }

    fn getter(self, method: Block, warnings: &Warnings) -> Option<Field> {
        let decorator = |start| method.decorators.iter().find_map(|l| l.text.strip_prefix(start));
        let wire_name = strings_after(decorator("@pulumi.getter")?, "name=").next();
        let (snake, annotation) = (method.defines("def")?, method.return_type()?);
        let deprecation = decorator("@_utilities.deprecated(").and_then(string);
        Some(Field {
            name: Name {
                camel: wire_name.unwrap_or_else(|| snake.to_owned()),
                snake: snake.to_owned(),
            },
            ty: self.ty(annotation),
            required: optionals(annotation) == 0,
            description: one_line(method.docstring().lines()),
            deprecation: deprecation
                .map(|text| one_line(text.lines()))
                .or_else(|| warnings.about(snake)),
            ..Field::default()
        })
    }

    /// `policies: pulumi.Output[list]`, perhaps with a docstring as the next statement.
    fn attribute(self, member: Block, next: &str) -> Option<Field> {
        let (name, rest) = word(member.head);
        let annotation = rest.strip_prefix(": ").filter(|ty| ty.starts_with("pulumi.Output"))?;
        let description = one_line(string(next).unwrap_or_default().lines());
        Some(required(name, self.ty(annotation), description))
    }
}

/// The `pulumi.log.warn("name is deprecated: message")` calls in a class or a function.
pub struct Warnings(Vec<String>);

impl Warnings {
    pub fn of(block: Block) -> Self {
        Self(block.after("pulumi.log.warn(").filter_map(string).collect())
    }

    pub fn about(&self, name: &str) -> Option<String> {
        let mut messages = self.0.iter().filter_map(|warning| warning.strip_prefix(name));
        Some(one_line(messages.find_map(|rest| rest.strip_prefix(" is deprecated: "))?.lines()))
    }
}

/// The name, type and description in `Sequence[str] name: Description.`
fn documentation(entry: &str) -> Option<(&str, &str, &str)> {
    let (declaration, description) = entry.split_once(':')?;
    let (ty, name) = declaration.rsplit_once(' ')?;
    Some((name, ty, description))
}

fn required(snake: &str, ty: Ty, description: String) -> Field {
    Field {
        name: from_snake(snake),
        ty,
        required: true,
        forces_replacement: false,
        may_resolve_to_nothing: false,
        fallback: None,
        description,
        deprecation: None,
    }
}

/// The likeliest wire name, for where the SDK does not give it.
pub fn from_snake(snake: &str) -> Name {
    let (first, rest) = snake.split_once('_').unwrap_or((snake, ""));
    let camel = rest.split('_').fold(first.to_owned(), |camel, word| camel + &upper_first(word));
    Name { camel, snake: snake.to_owned() }
}
