//! An SDK sketched in a few lines:
//!
//! ```text
//! resource net.Port alias net.Socket api 2020-01-01 ~ a deprecation
//!   name! string = a fallback # a description ~ a deprecation
//! enum net.Mode
//!   Fast fast
//! ```
//!
//! `!` marks what is required, and `?` what takes an Output of nothing.
//! A property is an input and an output, unless `>` or `<` leads it:
//! then it is only the one or the other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sdkshift::api::path::split;
use sdkshift::api::{
    Api, ApiFunction, Constant, Field, Item, Name, Object, Package, Resource, Scalar, Side, Ty,
};
use sdkshift::error::{Error, Result};

struct Sketch {
    package: Package,
    /// Each declaration's lines, by whether it is a nested type and by its path.
    declarations: BTreeMap<(bool, String), Vec<String>>,
}

pub fn sdk(text: &str) -> Arc<dyn Api> {
    sdk_of("acme", text)
}

pub fn sdk_of(provider: &str, text: &str) -> Arc<dyn Api> {
    sdk_with(Package { provider: provider.into(), ..Package::default() }, text)
}

pub fn sdk_at(version: &str, text: &str) -> Arc<dyn Api> {
    let version = Some(version.into());
    sdk_with(Package { provider: "acme".into(), version, ..Package::default() }, text)
}

pub fn sdk_with(package: Package, text: &str) -> Arc<dyn Api> {
    let mut declarations = BTreeMap::<_, Vec<_>>::new();
    let mut current = (false, String::new());
    for line in text.split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty()) {
        let words: Vec<_> = line.split(' ').collect();
        if ["resource", "function", "type", "enum", "constant", "helper", "unreadable"]
            .contains(&words[0])
        {
            current = (words[0] == "type", words[1].to_owned());
        }
        declarations.entry(current.clone()).or_default().push(line.to_owned());
    }
    Arc::new(Sketch { package, declarations })
}

impl Sketch {
    fn fields(&self, lines: &[String], side: Side) -> Vec<Field> {
        let field = |line: &String| {
            let (line, deprecation) = cut(line, " ~ ");
            let (line, description) = cut(line, " # ");
            let (line, fallback) = cut(line, " = ");
            let (name, ty) = line.split_once(' ').unwrap();
            Field {
                name: Name::from_camel(name.trim_matches(['<', '>', '!', '?'])),
                ty: self.ty(ty),
                required: name.ends_with('!'),
                forces_replacement: false,
                may_resolve_to_nothing: name.ends_with('?'),
                fallback,
                description: description.unwrap_or_default(),
                deprecation,
            }
        };
        let other_side = if side == Side::Input { '<' } else { '>' };
        lines[1..].iter().filter(|line| !line.starts_with(other_side)).map(field).collect()
    }

    fn ty(&self, text: &str) -> Ty {
        match text {
            _ if text.contains('|') => Ty::union(text.split('|').map(|member| self.ty(member))),
            _ if text.ends_with("[]") => Ty::List(self.ty(&text[..text.len() - 2]).into()),
            _ if text.ends_with("{}") => Ty::Map(self.ty(&text[..text.len() - 2]).into()),
            "string" => Ty::Scalar(Scalar::String),
            "integer" => Ty::Scalar(Scalar::Integer),
            "number" => Ty::Scalar(Scalar::Number),
            "boolean" => Ty::Scalar(Scalar::Boolean),
            "any" => Ty::Any,
            "unknown" => Ty::Unknown,
            _ if self.declarations.contains_key(&(true, text.into())) => Ty::Object(text.into()),
            _ => Ty::Enum(text.into()),
        }
    }

    fn item_paths(&self) -> impl Iterator<Item = (&str, &str)> {
        self.declarations.keys().filter(|(is_type, _)| !is_type).map(|(_, path)| split(path))
    }
}

impl Api for Sketch {
    fn package(&self) -> &Package {
        &self.package
    }

    fn modules(&self) -> Vec<String> {
        Vec::from_iter(self.item_paths().map(|(module, _)| module.into()).collect::<BTreeSet<_>>())
    }

    fn names(&self, module: &str) -> Vec<String> {
        self.item_paths().filter(|(own, _)| *own == module).map(|(_, name)| name.into()).collect()
    }

    fn item(&self, path: &str) -> Result<Option<Arc<Item>>> {
        let Some(lines) = self.declarations.get(&(false, path.into())) else { return Ok(None) };
        let (head, deprecation) = cut(&lines[0], " ~ ");
        let words: Vec<_> = head.split(' ').collect();
        let after =
            |key| words.windows(2).filter(move |pair| pair[0] == key).map(|pair| token(pair[1]));
        let token = after("token").next().unwrap_or_else(|| token(path));
        let api_version =
            words.windows(2).find(|pair| pair[0] == "api").map(|pair| pair[1].to_owned());
        let (inputs, outputs) = (self.fields(lines, Side::Input), self.fields(lines, Side::Output));
        Ok(Some(Arc::new(match words[0] {
            "resource" => {
                let state =
                    outputs.iter().map(|f| Field { required: false, ..f.clone() }).collect();
                let aliases = after("alias").collect();
                Item::Resource(Resource {
                    api_version,
                    token,
                    aliases,
                    deprecation,
                    inputs,
                    state,
                    outputs,
                })
            }
            "function" => {
                let snake_name = Name::from_camel(split(path).1).snake;
                Item::Function(ApiFunction {
                    api_version,
                    token,
                    snake_name,
                    deprecation,
                    arguments: inputs,
                    result: outputs,
                })
            }
            "enum" => Item::Enum(lines[1..].iter().map(|line| constant(line)).collect()),
            "constant" => Item::Constant(constant(&format!("{} {}", split(path).1, words[2]))),
            "helper" => Item::Helper { deprecation, parameters: Vec::new() },
            _ => return Err(Error::new(format!("cannot read {path}"), "fetch it again")),
        })))
    }

    fn object(&self, path: &str, side: Side) -> Result<Option<Arc<Object>>> {
        let lines = self.declarations.get(&(true, path.into()));
        Ok(lines.map(|lines| Arc::new(Object { fields: self.fields(lines, side) })))
    }
}

fn constant(line: &str) -> Constant {
    let (line, deprecation) = cut(line, " ~ ");
    let (camel, value) = line.split_once(' ').unwrap();
    let name = Name { camel: camel.into(), snake: Name::from_camel(camel).snake.to_uppercase() };
    Constant { name, value: value.into(), deprecation }
}

fn token(path: &str) -> String {
    let (module, name) = split(path);
    let module = if module.is_empty() { "index" } else { module };
    format!("acme:{module}/{}{}:{name}", name[..1].to_lowercase(), &name[1..])
}

fn cut<'a>(line: &'a str, mark: &str) -> (&'a str, Option<String>) {
    line.split_once(mark).map_or((line, None), |(before, after)| (before, Some(after.into())))
}
