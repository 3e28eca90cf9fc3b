//! The parts of Pulumi's package schema format that the reader uses.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::api::{DotnetNames, Package};

#[derive(Deserialize)]
pub struct SchemaDocument<'a> {
    name: String,
    version: Option<String>,
    namespace: Option<String>,
    #[serde(default)]
    pub meta: Meta,
    #[serde(default)]
    pub language: Languages,
    #[serde(borrow)]
    pub provider: Option<&'a RawValue>,
    #[serde(default, borrow)]
    pub resources: BTreeMap<String, &'a RawValue>,
    #[serde(default, borrow)]
    pub functions: BTreeMap<String, &'a RawValue>,
    #[serde(default, borrow)]
    pub types: BTreeMap<String, &'a RawValue>,
}

impl SchemaDocument<'_> {
    pub fn package(&self) -> Package {
        let Self { name, language, .. } = self;
        let owner = self.namespace.as_deref().unwrap_or("pulumi");
        // Older schemas write an empty name for the default.
        let stated = |language: &LanguageSettings| {
            language.package_name.clone().filter(|name| !name.is_empty())
        };
        let (npm, python) = (stated(&language.nodejs), stated(&language.python));
        Package {
            provider: name.clone(),
            version: self.version.clone(),
            go: language.go.import_base_path.clone().filter(|path| !path.is_empty()),
            ecosystem: None,
            dotnet: Some(language.csharp.clone().unwrap_or_default()),
            jvm: language
                .java
                .as_ref()
                .and_then(|java| java["basePackage"].as_str())
                .filter(|name| !name.is_empty())
                .map(str::to_owned),
            npm: npm.or_else(|| Some(format!("@{owner}/{name}"))),
            python: python.or_else(|| Some(format!("{owner}_{name}").replace('-', "_"))),
            ..Package::default()
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub module_format: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Languages {
    pub nodejs: LanguageSettings,
    python: LanguageSettings,
    csharp: Option<DotnetNames>,
    java: Option<Value>,
    go: LanguageSettings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LanguageSettings {
    package_name: Option<String>,
    import_base_path: Option<String>,
    pub module_to_package: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceSpec {
    pub description: String,
    pub properties: Properties,
    pub required: Vec<String>,
    pub input_properties: Properties,
    pub required_inputs: Vec<String>,
    pub state_inputs: ObjectSpec,
    pub aliases: Vec<Value>,
    pub deprecation_message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FunctionSpec {
    pub description: String,
    pub inputs: ObjectSpec,
    pub outputs: ObjectSpec,
    /// The order of parameters, for a function that takes them one by one.
    pub multi_argument_inputs: Vec<String>,
    pub deprecation_message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ObjectSpec {
    pub properties: Properties,
    pub required: Vec<String>,
}

#[derive(Deserialize)]
pub struct EnumSpec {
    pub r#enum: Vec<MemberSpec>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MemberSpec {
    pub name: Option<String>,
    pub value: Value,
    pub deprecation_message: Option<String>,
}

/// Sorted by name, as the generators sort them.
pub type Properties = BTreeMap<String, PropertySpec>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PropertySpec {
    pub r#type: String,
    #[serde(rename = "$ref")]
    pub reference: Option<String>,
    pub items: Option<Box<PropertySpec>>,
    pub additional_properties: Option<Box<PropertySpec>>,
    pub default: Option<Value>,
    pub one_of: Vec<PropertySpec>,
    pub will_replace_on_changes: bool,
    pub replace_on_changes: bool,
    pub description: String,
    pub deprecation_message: Option<String>,
}
