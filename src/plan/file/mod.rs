//! Plan files: reading them, and printing a migration as one. docs/plans.md is the reference.

mod compile;
mod entry;
pub mod notation;
pub mod print;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::Rule;
use super::stated::{Stated, Statement};
use crate::api::Package;
use crate::error::{Error, Result};
use crate::text::LineIndex;
use entry::Entry;

const FORMAT: u32 = 1;
const REMEDY: &str = "correct the plan; docs/plans.md describes the format";

#[derive(Debug, Clone)]
pub struct Plan {
    pub rules: Vec<Rule>,
    /// With the old version.
    package: Option<Package>,
    new_version: Option<String>,
    pub(super) origin: PathBuf,
    pub(super) statements: Vec<Statement>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "format")]
    _format: u32,
    provider: Option<Spanned<String>>,
    from: Option<String>,
    to: Option<String>,
    npm: Option<String>,
    python: Option<String>,
    #[serde(default)]
    change: Vec<Spanned<Entry>>,
    #[serde(default)]
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
struct Versioned {
    format: Option<Spanned<u32>>,
}

impl Plan {
    /// `origin` names the plan in messages.
    pub fn parse(text: &str, origin: &Path) -> Result<Self> {
        let lines = LineIndex::new(text.as_bytes());
        let fault = |offset, cause: &str, remedy| {
            Error::new(format!("{}:{}: {cause}", origin.display(), lines.line(offset)), remedy)
        };
        let invalid = |error: toml::de::Error| {
            fault(error.span().map_or(0, |span| span.start), error.message(), REMEDY)
        };

        // A newer format may have any keys, so its number is read first.
        let table = toml::de::DeTable::parse(text).map_err(invalid)?;
        let read = || toml::de::Deserializer::from(table.clone());
        match Versioned::deserialize(read()).map_err(invalid)?.format {
            None => return Err(fault(0, "the plan has no `format`", "begin it with `format = 1`")),
            Some(format) if *format.get_ref() != FORMAT => {
                let cause = format!(
                    "the plan has format {format}, and this sdkshift reads format {FORMAT}"
                );
                return Err(fault(
                    format.span().start,
                    &cause,
                    "use a newer sdkshift, or print the plan again",
                ));
            }
            Some(_) => {}
        }
        let mut document = Document::deserialize(read()).map_err(invalid)?;

        // A misspelt provider would match no import, and the run would look clean.
        if let Some(provider) = &document.provider {
            let names_packages = document.npm.is_some() || document.python.is_some();
            let is_allowed = |letter: char| {
                matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_')
                    || names_packages && letter.is_ascii_uppercase()
            };
            if provider.get_ref().is_empty() || !provider.get_ref().chars().all(is_allowed) {
                let cause = format!("{:?} is not a provider's name", provider.get_ref());
                let remedy = "write it as in type tokens, such as \"aws\" or \"azure-native\"";
                return Err(fault(provider.span().start, &cause, remedy));
            }
        }

        let (mut statements, mut stated) = (Vec::new(), Stated::default());
        for entry in &document.change {
            let at = entry.span().start;
            if document.provider.is_none() {
                let remedy = "add one before the first change, such as `provider = \"aws\"`";
                return Err(fault(at, "a plan with changes needs a `provider`", remedy));
            }
            let compiled = compile::statements(entry.get_ref(), lines.line(at));
            for statement in compiled.map_err(|cause| fault(at, &cause, REMEDY))? {
                if stated.add(&statement) {
                    let cause = "this change contradicts an earlier one";
                    return Err(fault(
                        at,
                        cause,
                        "remove one of them, or give each its own `side`",
                    ));
                }
                statements.push(statement);
            }
        }
        document.rule.iter_mut().for_each(|rule| rule.locate(text, origin));

        let package = document.provider.map(|provider| {
            let usual = usual_package(provider.get_ref());
            let (npm, python) = (document.npm.or(usual.npm), document.python.or(usual.python));
            Package { version: document.from, npm, python, ..usual }
        });
        let (rules, new_version) = (document.rule, document.to);
        Ok(Self { rules, package, new_version, origin: origin.to_owned(), statements })
    }

    /// `None` if the plan holds only rules.
    pub fn provider(&self) -> Option<&str> {
        self.package.as_ref().map(|package| package.provider.as_str())
    }

    pub(super) fn packages(&self) -> (Package, Package) {
        let old = self.package.clone().unwrap_or_default();
        (old.clone(), Package { version: self.new_version.clone(), ..old })
    }
}

fn usual_package(provider: &str) -> Package {
    Package {
        provider: provider.to_owned(),
        npm: Some(format!("@pulumi/{provider}")),
        python: Some(format!("pulumi_{}", provider.replace('-', "_"))),
        ..Package::default()
    }
}
