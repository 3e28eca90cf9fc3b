//! Reads a provider's `schema.json`: one pass finds each declaration, which is parsed on demand.

mod spec;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::FORMS;
use super::punctuation::range_in;
use super::spelling::{api_version, function_name, member_name, one_line};
use crate::api::path::{join, split, upper_first};
use crate::api::{
    Api, ApiFunction, Constant, Field, Item, Name, Object, Package, Resource, Scalar, Side, Ty,
};
use crate::error::{Error, Result};
use spec::{
    EnumSpec, FunctionSpec, MemberSpec, ObjectSpec, Properties, PropertySpec, ResourceSpec,
    SchemaDocument,
};

pub struct Schema {
    path: PathBuf,
    text: String,
    package: Package,
    layout: Layout,
    /// Resources, functions and enums, by module and name.
    items: BTreeMap<String, BTreeMap<String, Declaration>>,
    /// Every other type, by path.
    objects: BTreeMap<String, Declaration>,
}

struct Declaration {
    kind: Kind,
    token: String,
    range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Resource,
    Provider,
    Function,
    Enum,
    Object,
    /// A named primitive or collection, which SDKs write out in place.
    Alias,
}

impl Schema {
    pub fn new(path: &Path, text: String) -> Result<Self> {
        let invalid = |cause| Error::at(path, format!("not a provider schema: {cause}"), FORMS);
        let document: SchemaDocument =
            serde_json::from_str(&text).map_err(|cause| invalid(cause.to_string()))?;
        let package = document.package();
        let provider = format!("pulumi:providers:{}", package.provider);
        let mut found =
            Vec::from_iter(document.provider.map(|raw| (Kind::Provider, provider, raw)));
        found.extend(document.resources.into_iter().map(|(t, raw)| (Kind::Resource, t, raw)));
        found.extend(document.functions.into_iter().map(|(t, raw)| (Kind::Function, t, raw)));
        found.extend(document.types.into_iter().map(|(t, raw)| (type_kind(raw), t, raw)));
        if found.is_empty() {
            return Err(invalid("it has no resources, functions or types".into()));
        }

        let layout = Layout {
            ends_in_file: document.meta.module_format.contains('/'),
            renamed: document.language.nodejs.module_to_package,
        };
        let mut items = BTreeMap::from([(String::new(), BTreeMap::new())]);
        let mut objects = BTreeMap::new();
        for (kind, token, raw) in found {
            let path = layout.path(&token, kind);
            let declaration = Declaration { kind, token, range: range_in(&text, raw.get()) };
            if matches!(kind, Kind::Object | Kind::Alias) {
                objects.insert(path, declaration);
            } else if !path.contains('/') {
                // `Cluster/getKubeconfig` is a resource's method, not a function.
                let (mut module, name) = split(&path);
                items.entry(module.to_owned()).or_default().insert(name.to_owned(), declaration);
                while !module.is_empty() {
                    module = split(module).0;
                    items.entry(module.to_owned()).or_default();
                }
            }
        }
        Ok(Self { path: path.to_owned(), text, package, layout, items, objects })
    }

    fn declaration(&self, path: &str) -> Option<&Declaration> {
        let (module, name) = split(path);
        self.items.get(module)?.get(name)
    }

    fn parse<'a, T: Deserialize<'a>>(&'a self, declaration: &Declaration) -> Result<T> {
        serde_json::from_str(&self.text[declaration.range.clone()]).map_err(|cause| {
            let cause = format!("cannot read {}: {cause} of its declaration", declaration.token);
            Error::at(&self.path, cause, "use the schema as the provider published it")
        })
    }

    fn resource(&self, declaration: &Declaration) -> Result<Resource> {
        let spec: ResourceSpec = self.parse(declaration)?;
        let mut outputs = self.fields(spec.properties, &spec.required);
        if declaration.kind == Kind::Provider {
            // Generators leave out the others, which travel as JSON text.
            outputs.retain(|field| field.ty == Ty::Scalar(Scalar::String));
        }
        Ok(Resource {
            api_version: spec.description.split("## ").next().and_then(api_version),
            token: declaration.token.clone(),
            aliases: spec.aliases.iter().filter_map(alias_token).collect(),
            deprecation: spec.deprecation_message.as_deref().map(prose),
            inputs: self.fields(spec.input_properties, &spec.required_inputs),
            state: self.fields(spec.state_inputs.properties, &spec.state_inputs.required),
            outputs,
        })
    }

    fn function(&self, name: &str, declaration: &Declaration) -> Result<ApiFunction> {
        let spec: FunctionSpec = self.parse(declaration)?;
        let mut arguments = self.fields(spec.inputs.properties, &spec.inputs.required);
        arguments.sort_by_key(|field| {
            spec.multi_argument_inputs.iter().position(|name| *name == field.name.camel)
        });
        Ok(ApiFunction {
            api_version: spec.description.split("## ").next().and_then(api_version),
            token: declaration.token.clone(),
            snake_name: Name::from_camel(name).snake,
            deprecation: spec.deprecation_message.as_deref().map(prose),
            arguments,
            result: self.fields(spec.outputs.properties, &spec.outputs.required),
        })
    }

    fn members(&self, name: &str, declaration: &Declaration) -> Result<Vec<Constant>> {
        let member = |spec: MemberSpec| {
            let value = spec.value.as_str().map_or_else(|| spec.value.to_string(), str::to_owned);
            Constant {
                name: member_name(name, spec.name.as_ref().unwrap_or(&value)),
                value,
                deprecation: spec.deprecation_message.as_deref().map(prose),
            }
        };
        Ok(self.parse::<EnumSpec>(declaration)?.r#enum.into_iter().map(member).collect())
    }

    fn fields(&self, properties: Properties, required: &[String]) -> Vec<Field> {
        let field = |(name, spec): (String, PropertySpec)| Field {
            name: Name::from_camel(&name),
            ty: self.ty(&spec),
            required: required.contains(&name),
            forces_replacement: spec.will_replace_on_changes || spec.replace_on_changes,
            fallback: spec
                .default
                .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
            description: prose(&spec.description),
            deprecation: spec.deprecation_message.as_deref().map(prose),
            ..Field::default()
        };
        properties.into_iter().map(field).collect()
    }

    fn ty(&self, spec: &PropertySpec) -> Ty {
        if let Some(reference) = &spec.reference {
            return self.referenced(reference);
        }
        if !spec.one_of.is_empty() {
            return Ty::union(spec.one_of.iter().map(|member| self.ty(member)));
        }
        let element = |spec: &Option<Box<PropertySpec>>| {
            Box::new(spec.as_ref().map_or(Ty::Scalar(Scalar::String), |spec| self.ty(spec)))
        };
        match spec.r#type.as_str() {
            "array" => Ty::List(element(&spec.items)),
            "object" => Ty::Map(element(&spec.additional_properties)),
            other => scalar(other),
        }
    }

    fn referenced(&self, reference: &str) -> Ty {
        if matches!(reference, "pulumi.json#/Any" | "pulumi.json#/Json") {
            return Ty::Any;
        }
        let Some(token) = reference.strip_prefix("#/types/") else { return Ty::Unknown };
        let path = self.layout.path(&token.replace("%2F", "/"), Kind::Object);
        match self.objects.get(&path).or_else(|| self.declaration(&path)) {
            Some(Declaration { kind: Kind::Object, .. }) => Ty::Object(path),
            Some(Declaration { kind: Kind::Enum, .. }) => Ty::Enum(path),
            Some(alias @ Declaration { kind: Kind::Alias, .. }) => {
                self.parse(alias).map_or(Ty::Unknown, |spec: PropertySpec| scalar(&spec.r#type))
            }
            _ => Ty::Unknown,
        }
    }
}

impl Api for Schema {
    fn package(&self) -> &Package {
        &self.package
    }

    fn modules(&self) -> Vec<String> {
        self.items.keys().cloned().collect()
    }

    fn names(&self, module: &str) -> Vec<String> {
        self.items.get(module).into_iter().flat_map(BTreeMap::keys).cloned().collect()
    }

    fn item(&self, path: &str) -> Result<Option<Arc<Item>>> {
        let Some(declaration) = self.declaration(path) else { return Ok(None) };
        Ok(Some(Arc::new(match declaration.kind {
            Kind::Function => Item::Function(self.function(split(path).1, declaration)?),
            Kind::Enum => Item::Enum(self.members(split(path).1, declaration)?),
            _ => Item::Resource(self.resource(declaration)?),
        })))
    }

    fn object(&self, path: &str, _: Side) -> Result<Option<Arc<Object>>> {
        let Some(declaration) = self.objects.get(path) else { return Ok(None) };
        let spec: ObjectSpec = self.parse(declaration)?;
        Ok(Some(Arc::new(Object { fields: self.fields(spec.properties, &spec.required) })))
    }

    fn dotnet_name(&self, owner: &str, property: &str) -> Option<String> {
        let spec: Value = self.parse(self.declaration(owner).or(self.objects.get(owner))?).ok()?;
        let stated = |list: &str| spec[list][property]["language"]["csharp"]["name"].as_str();
        stated("properties").or(stated("inputProperties")).map(str::to_owned)
    }

    fn bytes(&self) -> u64 {
        self.text.len() as u64
    }
}

/// How the middle of a token names a module.
struct Layout {
    /// Bridged providers write `compute/serverGroup` for the module `compute`.
    ends_in_file: bool,
    renamed: BTreeMap<String, String>,
}

impl Layout {
    fn path(&self, token: &str, kind: Kind) -> String {
        let (rest, name) = token.rsplit_once(':').unwrap_or(("", token));
        let mut module = rest.split_once(':').map_or("", |(_, module)| module);
        if self.ends_in_file {
            module = module.rsplit_once('/').map_or(module, |(module, _)| module);
        }
        let module = match self.renamed.get(module).map_or(module, String::as_str) {
            "index" => String::new(),
            module => module.to_lowercase().replace('/', "."),
        };
        match kind {
            Kind::Provider => "Provider".to_owned(),
            Kind::Function => join(&module, &function_name(name)),
            _ => join(&module, &upper_first(name)),
        }
    }
}

/// A type that cannot be parsed counts as an object, and is an error when it is asked for.
fn type_kind(raw: &RawValue) -> Kind {
    #[derive(Deserialize)]
    struct Outline<'a> {
        r#type: Option<&'a str>,
        r#enum: Option<&'a RawValue>,
    }
    match serde_json::from_str(raw.get()) {
        Ok(Outline { r#enum: Some(_), .. }) => Kind::Enum,
        Ok(Outline { r#type: Some(name), .. }) if name != "object" => Kind::Alias,
        _ => Kind::Object,
    }
}

fn scalar(name: &str) -> Ty {
    match name {
        "string" => Ty::Scalar(Scalar::String),
        "integer" => Ty::Scalar(Scalar::Integer),
        "number" => Ty::Scalar(Scalar::Number),
        "boolean" => Ty::Scalar(Scalar::Boolean),
        _ => Ty::Unknown,
    }
}

/// An alias is a token, or an object that holds one.
fn alias_token(alias: &Value) -> Option<String> {
    alias.get("type").unwrap_or(alias).as_str().map(str::to_owned)
}

/// Drops the `<span pulumi-lang-…>` wrappers that offer each language its own spelling of a name.
fn prose(markdown: &str) -> String {
    let mut pieces = markdown.split("<span pulumi-lang-");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text += &piece.split_once("\">").map_or(piece, |(_, rest)| rest).replacen("</span>", "", 1);
    }
    one_line(text.lines())
}
