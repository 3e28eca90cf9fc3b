//! The named things that a change can be about, and what can become of them.

use serde::{Deserialize, Serialize};

use super::Advice;
use crate::api::path::{join, lower_first, split};
use crate::api::{Name, Scalar, Side, Ty};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    pub path: String,
    pub kind: SubjectKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SubjectKind {
    Resource,
    Function,
    Type,
    Enum,
    /// Also an enum's member, whose path continues the enum's, and a hand-written helper.
    Constant,
}

/// One of a subject's sets of properties.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Facet {
    Input,
    State,
    Output,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Succession {
    Kept,
    /// The path may be the same, if only the token changed.
    Renamed(Successor),
    /// It was only another name for this type.
    Inlined(Scalar),
    Removed {
        advice: String,
        likely: Option<Successor>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Successor {
    pub path: String,
    /// How Python spells the last step of the path.
    pub python: String,
    pub token: Option<String>,
}

impl Subject {
    pub fn new(kind: SubjectKind, path: impl Into<String>) -> Self {
        Self { path: path.into(), kind }
    }

    /// The path without the `#2` by which a plan tells two pairings of one type apart.
    pub fn title(&self) -> &str {
        self.path.split_once('#').map_or(&self.path, |(path, _)| path)
    }

    /// Under which a plan files the rest of a dotted path that leads through this property.
    pub fn inside(&self, property: &Name) -> Self {
        Self::new(self.kind, format!("{}/{}", self.path, fold(&property.camel)))
    }
}

/// The path of the nested type at the bottom of a type. The objects of a union count as one type,
/// `A|B`, which has the properties of all.
pub fn object_path(ty: &Ty) -> Option<String> {
    let mut paths = Vec::new();
    for leaf in ty.leaves() {
        if let Ty::Object(path) = leaf
            && !paths.contains(&path.as_str())
        {
            paths.push(path);
        }
    }
    Some(paths.join("|")).filter(|path| !path.is_empty())
}

/// Whether a name in a plan, which may have been written in either spelling, means `actual`.
pub fn names(written: &Name, actual: &Name) -> bool {
    written.camel == actual.camel || written.snake == actual.snake
}

impl SubjectKind {
    pub fn facets(self) -> &'static [Facet] {
        match self {
            Self::Resource => &[Facet::Input, Facet::State, Facet::Output],
            Self::Function | Self::Type => &[Facet::Input, Facet::Output],
            Self::Enum | Self::Constant => &[Facet::Input],
        }
    }

    /// How Python usually spells the last step of a path.
    pub fn python_name(self, path: &str) -> String {
        let name = split(path).1;
        match self {
            Self::Function => Name::from_camel(name).snake,
            Self::Constant => Name::from_camel(name).snake.to_uppercase(),
            Self::Resource | Self::Type | Self::Enum => name.to_owned(),
        }
    }
}

impl Facet {
    pub const ALL: [Self; 3] = [Self::Input, Self::State, Self::Output];

    /// As a plan's `side` has it.
    pub fn word(self) -> &'static str {
        ["input", "state", "output"][self as usize]
    }

    pub fn side(self) -> Side {
        if self == Self::Output { Side::Output } else { Side::Input }
    }

    /// Inputs and state share their nested types.
    pub fn nested(self) -> Self {
        if self == Self::State { Self::Input } else { self }
    }
}

impl Succession {
    /// Where the subject is in the new SDK.
    pub fn new_path<'a>(&'a self, old: &'a str) -> Option<&'a str> {
        match self {
            Self::Kept => Some(old),
            Self::Renamed(successor) => Some(&successor.path),
            Self::Inlined(_) | Self::Removed { .. } => None,
        }
    }
}

impl Successor {
    pub fn new(kind: SubjectKind, path: &str) -> Self {
        Self { path: path.to_owned(), python: kind.python_name(path), token: None }
    }
}

impl Advice {
    /// `successor` is written as a plan writes it.
    pub(super) fn suggesting(text: String, old: &str, successor: &str) -> Self {
        Self { text, suggestion: Some(format!("{old} -> {successor}")) }
    }

    pub(super) fn suggested_successor(&self) -> Option<&str> {
        Some(self.suggestion.as_ref()?.rsplit_once(" -> ")?.1)
    }
}

/// The paths that a type token may stand for: a bridged provider's `compute/serverGroup` is the
/// module `compute`, while `core/v1` and `apps.k8s.io/v1` are `core.v1` and `apps.v1`.
pub fn paths_of_token(token: &str, provider: &str) -> Vec<String> {
    match *token.split(':').collect::<Vec<_>>() {
        ["pulumi", "providers", name] if name == provider => vec!["Provider".to_owned()],
        [package, name] if package == provider => vec![name.to_owned()],
        [package, module, name] if package == provider => {
            let module = module.to_lowercase();
            let steps = module.split('/').filter_map(|step| step.split('.').next());
            let steps: Vec<_> = steps.filter(|&step| step != "index").collect();
            let without_file = &steps[..steps.len().saturating_sub(1)];
            let mut paths = vec![join(&steps.join("."), name)];
            paths.extend(module.contains('/').then(|| join(&without_file.join("."), name)));
            paths
        }
        _ => vec![token.to_owned()],
    }
}

/// The token of `path`, in the style of another token of the same provider.
pub fn token_like(model: &str, path: &str) -> String {
    let [provider, model_module, _] = *model.split(':').collect::<Vec<_>>() else {
        return path.to_owned();
    };
    let (module, name) = split(path);
    let module = if module.is_empty() { "index".to_owned() } else { module.replace('.', "/") };
    if model_module.contains('/') && !module.contains('/') {
        format!("{provider}:{module}/{}:{name}", lower_first(name))
    } else {
        format!("{provider}:{module}:{name}")
    }
}

/// A name without its case and punctuation, which is the same in every language.
pub fn fold(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
