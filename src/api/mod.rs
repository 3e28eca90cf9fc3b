//! One model of a provider's interface, whichever kind of SDK it was read from.
//!
//! Paths are the same for every kind: dotted modules, then the name as the schema has it,
//! such as `compute.ServerGroup`, `ec2.getAmi` or `Provider`.

mod name;
pub mod path;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Result;
pub use name::is_python_keyword;

/// One version of an SDK. Reading is lazy: asking for one declaration reads little else.
pub trait Api: Send + Sync {
    fn package(&self) -> &Package;

    /// Every module's dotted path; the root is the empty one.
    fn modules(&self) -> Vec<String>;

    /// The resources, functions, enums and constants directly in a module.
    fn names(&self, module: &str) -> Vec<String>;

    /// `Ok(None)` if there is no such name. `Err` if there is and it cannot be read, which
    /// must never be mistaken for a removal.
    fn item(&self, path: &str) -> Result<Option<Arc<Item>>>;

    /// A nested type, by the path that `Ty::Object` gives.
    fn object(&self, path: &str, side: Side) -> Result<Option<Arc<Object>>>;

    /// The tokens whose state a resource takes: its aliases, then its own. None for another item.
    /// Far cheaper than `item`, for a search through every resource.
    fn tokens(&self, path: &str) -> Result<Vec<String>> {
        Ok(self.item(path)?.map(|item| item.tokens()).unwrap_or_default())
    }

    /// Whether programs can import this file of an npm package, such as `["ec2", "vpcTopology"]`.
    fn has_file(&self, _path: &[&str]) -> bool {
        false
    }

    /// The declarations in such a file.
    fn file_text(&self, _path: &[&str]) -> Option<String> {
        None
    }

    /// What C# calls a property of a resource or nested type, if a schema gives it another name.
    fn dotnet_name(&self, _owner: &str, _property: &str) -> Option<String> {
        None
    }

    /// Roughly how much text a full read goes through. Zero if it is all in memory already.
    fn bytes(&self) -> u64 {
        0
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Package {
    /// As in type tokens: `openstack`.
    pub provider: String,
    pub version: Option<String>,
    /// The form that it was read from; `None` for a schema or a plan. Each migrates every language.
    pub ecosystem: Option<Ecosystem>,
    /// What Node programs import: `@pulumi/openstack`.
    pub npm: Option<String>,
    /// What Python programs import: `pulumi_openstack`.
    pub python: Option<String>,
    /// What Go programs import for the root module, where a schema says so.
    pub go: Option<String>,
    /// The Go modules that a go.mod bumps, with their majors: `github.com/pulumi/pulumi-aws/sdk/v6`.
    /// Those of the old and the new SDK pair up. Empty where every module of the provider is meant.
    pub go_modules: Vec<String>,
    /// What a schema says of C#'s names. No other form shows them.
    pub dotnet: Option<DotnetNames>,
    /// The Java package above the SDK's, if a schema states one: `com.pulumiverse`.
    pub jvm: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DotnetNames {
    pub root_namespace: Option<String>,
    /// The provider's and the modules' namespaces, where they are more than capitalised.
    pub namespaces: std::collections::BTreeMap<String, String>,
    /// Not empty if nested types are named in an older way.
    pub compatibility: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ecosystem {
    Npm,
    Python,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Input,
    Output,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Resource(Resource),
    Function(ApiFunction),
    /// An enum, or a hand-written namespace of constants.
    Enum(Vec<Constant>),
    Constant(Constant),
    /// A hand-written type, value, function, or class that is no resource.
    Helper {
        deprecation: Option<String>,
        /// Of a function or a constructor, in order.
        parameters: Vec<Field>,
    },
}

impl Item {
    pub fn tokens(&self) -> Vec<String> {
        let Self::Resource(resource) = self else { return Vec::new() };
        resource.aliases.iter().chain([&resource.token]).cloned().collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Resource {
    pub token: String,
    /// Tokens whose state this resource takes over.
    pub aliases: Vec<String>,
    pub deprecation: Option<String>,
    /// The version of the cloud's API that its documentation says it speaks.
    pub api_version: Option<String>,
    /// In the order of Python's parameters.
    pub inputs: Vec<Field>,
    /// What `get` accepts.
    pub state: Vec<Field>,
    pub outputs: Vec<Field>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ApiFunction {
    pub token: String,
    /// As Python spells the plain form.
    pub snake_name: String,
    pub deprecation: Option<String>,
    /// As for a resource.
    pub api_version: Option<String>,
    /// In the order of Python's parameters.
    pub arguments: Vec<Field>,
    pub result: Vec<Field>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Object {
    pub fields: Vec<Field>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Field {
    pub name: Name,
    pub ty: Ty,
    pub required: bool,
    /// A change to it replaces the resource. False also where the SDK's form does not tell.
    pub forces_replacement: bool,
    /// Its type in TypeScript is `Input<T | undefined>`.
    pub may_resolve_to_nothing: bool,
    /// The constant, without quotes, that a resource's constructor sends if the input is unset.
    pub fallback: Option<String>,
    pub description: String,
    pub deprecation: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Constant {
    pub name: Name,
    /// Without quotes.
    pub value: String,
    pub deprecation: Option<String>,
}

/// A name in both of its spellings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    /// On the wire, and in TypeScript, Kotlin and YAML.
    pub camel: String,
    /// In Python.
    pub snake: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(Scalar),
    List(Box<Ty>),
    Map(Box<Ty>),
    /// A nested type's path, without any `Args` suffix: `compute.ServerGroupRules`.
    Object(String),
    /// The path of an `Item::Enum`.
    Enum(String),
    Union(Vec<Ty>),
    Any,
    /// A type that we cannot read or do not model, such as an asset. Never a change.
    #[default]
    Unknown,
}

impl Ty {
    /// A list's element, or the type itself.
    pub fn element(&self) -> &Ty {
        if let Ty::List(element) = self { element } else { self }
    }

    /// What lies inside all lists and maps.
    pub fn innermost(&self) -> &Ty {
        match self {
            Ty::List(inner) | Ty::Map(inner) => inner.innermost(),
            _ => self,
        }
    }

    /// The types that it is made of, through lists, maps and unions.
    pub fn leaves(&self) -> Vec<&Ty> {
        match self.innermost() {
            Ty::Union(members) => members.iter().flat_map(Ty::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// The same lists, maps and unions, around other types.
    pub fn map_leaves(&self, map: &impl Fn(&Ty) -> Ty) -> Ty {
        match self {
            Ty::List(inner) => Ty::List(inner.map_leaves(map).into()),
            Ty::Map(inner) => Ty::Map(inner.map_leaves(map).into()),
            Ty::Union(members) => Ty::Union(members.iter().map(|m| m.map_leaves(map)).collect()),
            leaf => map(leaf),
        }
    }

    /// A flat union without repeats, or the only member.
    pub fn union(members: impl IntoIterator<Item = Ty>) -> Ty {
        let mut distinct = Vec::new();
        for member in members {
            for ty in if let Ty::Union(inner) = member { inner } else { vec![member] } {
                if !distinct.contains(&ty) {
                    distinct.push(ty);
                }
            }
        }
        match distinct.len() {
            0 | 1 => distinct.pop().unwrap_or(Ty::Unknown),
            _ => Ty::Union(distinct),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    String,
    Integer,
    /// TypeScript SDKs use this for integers too.
    Number,
    Boolean,
}
