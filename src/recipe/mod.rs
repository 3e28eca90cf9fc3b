//! The built-in plans, and the passes that edit files without following values through them.

use crate::error::{Error, Result};
use crate::project::Tree;
use crate::report::Report;

/// One line of `sdkshift recipes`.
pub struct Listing {
    pub usage: &'static str,
    pub summary: &'static str,
}

pub struct Recipe {
    /// TOML, to be taken like the contents of a plan file.
    pub plan: Option<&'static str>,
    /// What no plan can express, for `Job::passes`.
    pub pass: Option<Pass>,
}

pub enum Pass {
    Heat(Option<String>),
    ApiRef(String),
}

pub fn list() -> [Listing; 4] {
    [
        ("heat", "Translate old properties in Heat templates, and report hidden types"),
        ("heat:VERSION", "The same, and raise heat_template_version to a date or release name"),
        ("api-ref-rename:OLD=NEW", "Rename a key of an OpenStack api-ref's parameters.yaml"),
        ("python-builtins", "Write int, str, bool and float in annotations as builtins.int"),
    ]
    .map(|(usage, summary)| Listing { usage, summary })
}

/// Reads `NAME` or `NAME:ARGUMENT`. `None` if no recipe has that name.
pub fn load(spec: &str) -> Result<Option<Recipe>> {
    let (name, argument) = spec.split_once(':').map_or((spec, None), |(a, b)| (a, Some(b)));
    let (plan, pass) = match (name, argument) {
        ("heat", _) => (
            Some(include_str!("../../recipes/heat.toml")),
            Some(Pass::Heat(argument.map(str::to_owned))),
        ),
        ("api-ref-rename", _) => (None, Some(Pass::ApiRef(argument.unwrap_or_default().into()))),
        ("python-builtins", None) => {
            (Some(include_str!("../../recipes/python-builtins.toml")), None)
        }
        ("python-builtins", Some(_)) => {
            let cause = "the recipe python-builtins takes no argument";
            return Err(Error::new(cause, "Write `--plan python-builtins`."));
        }
        _ => return Ok(None),
    };
    Ok(Some(Recipe { plan, pass }))
}

impl Pass {
    pub fn run(&self, _tree: &Tree) -> Result<Report> {
        unimplemented!()
    }
}
