//! The named things that a change can be about, and what can become of them.

use serde::{Deserialize, Serialize};

use super::Advice;
use crate::api::path::{join, lower_first, split};
use crate::api::{Name, Side};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    pub path: String,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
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
pub enum Part {
    Input,
    State,
    Output,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Kept,
    /// The path may be the same, if only the token changed.
    Renamed(Successor),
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
    pub fn new(kind: Kind, path: impl Into<String>) -> Self {
        Self { path: path.into(), kind }
    }

    /// The path without the `#2` by which a plan tells two pairings of one type apart.
    pub fn title(&self) -> &str {
        self.path.split_once('#').map_or(&self.path, |(path, _)| path)
    }
}

impl Kind {
    pub fn parts(self) -> &'static [Part] {
        match self {
            Self::Resource => &[Part::Input, Part::State, Part::Output],
            Self::Function | Self::Type => &[Part::Input, Part::Output],
            Self::Enum | Self::Constant => &[Part::Input],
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

impl Part {
    pub fn side(self) -> Side {
        if self == Self::Output { Side::Output } else { Side::Input }
    }

    /// Inputs and state share their nested types.
    pub fn nested(self) -> Self {
        if self == Self::State { Self::Input } else { self }
    }
}

impl Outcome {
    /// Where the subject is in the new SDK.
    pub fn new_path<'a>(&'a self, old: &'a str) -> Option<&'a str> {
        match self {
            Self::Kept => Some(old),
            Self::Renamed(successor) => Some(&successor.path),
            Self::Removed { .. } => None,
        }
    }
}

impl Successor {
    pub fn new(kind: Kind, path: &str) -> Self {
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
