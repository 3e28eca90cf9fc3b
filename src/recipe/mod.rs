//! The built-in plans, and the passes that edit files without following values through them.

mod api_ref;
mod heat;
mod query;
mod rules;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::plan::Rule;
use crate::project::Tree;
use crate::report::{Certainty, Evidence, Finding, Report, Skipped};
use crate::text::{SourceFile, Span};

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
    /// With the version to raise templates to.
    Heat(Option<String>),
    ApiRef(api_ref::Rename),
    Rules(Vec<Rule>),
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
        ("heat", _) => {
            (Some(heat::PLAN), Some(Pass::Heat(argument.map(heat::check_version).transpose()?)))
        }
        ("api-ref-rename", _) => {
            (None, Some(Pass::ApiRef(api_ref::Rename::parse(argument.unwrap_or_default())?)))
        }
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
    pub fn run(&self, tree: &Tree) -> Result<Report> {
        match self {
            Self::Heat(target) => Ok(heat::run(tree, target.as_deref())),
            Self::ApiRef(rename) => rename.run(tree),
            Self::Rules(rules) => rules::run(rules, tree),
        }
    }

    /// Looks at all that the run has found, the findings of the recipe's plan included.
    pub fn review(&self, tree: &Tree, surroundings: &Tree, report: &mut Report) {
        if let Self::Heat(_) = self {
            heat::registry::review(tree, surroundings, report);
        }
    }
}

fn with_extension<'t>(tree: &'t Tree, extensions: &[&str]) -> Vec<&'t PathBuf> {
    let fits =
        |path: &&PathBuf| path.extension().is_some_and(|e| extensions.iter().any(|x| e == *x));
    tree.files.iter().filter(fits).collect()
}

/// An error from `examine` is the reason to skip that file.
fn each_file(
    tree: &Tree,
    extensions: &[&str],
    examine: impl Fn(&Arc<SourceFile>) -> std::result::Result<Report, String> + Sync,
) -> Report {
    let reports = with_extension(tree, extensions).into_par_iter().map(|path| {
        let skip = |reason| Skipped { path: path.clone(), reason };
        let report = tree.read(path).and_then(|file| examine(&file).map_err(skip));
        report.unwrap_or_else(|skipped| Report { skipped: vec![skipped], ..Report::default() })
    });
    reports.reduce(Report::default, |mut all, more| {
        all.absorb(more);
        all
    })
}

fn finding(
    file: &Arc<SourceFile>,
    span: Span,
    kind: &'static str,
    change: String,
    message: &str,
) -> Finding {
    let (file, message) = (file.clone(), message.to_owned());
    Finding {
        file,
        span,
        kind,
        change,
        message,
        evidence: Evidence::Old,
        respelled: None,
        suggestion: None,
        certainty: Certainty::Broken,
        source: None,
    }
}
