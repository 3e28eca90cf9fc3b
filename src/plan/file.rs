//! A plan file.

use std::path::Path;

use serde::Deserialize;

use super::Rule;
use crate::error::{Error, Result};

#[derive(Debug, Clone, Deserialize)]
pub struct Plan {
    provider: Option<String>,
    #[serde(default, rename = "rule")]
    pub rules: Vec<Rule>,
}

impl Plan {
    pub fn parse(text: &str, origin: &Path) -> Result<Self> {
        let mut plan: Self =
            toml::from_str(text).map_err(|error| Error::at(origin, error, "see docs/plans.md"))?;
        plan.rules.iter_mut().for_each(|rule| rule.locate(text, origin));
        Ok(plan)
    }

    /// `None` if the plan holds only rules.
    pub fn provider(&self) -> Option<&str> {
        self.provider.as_deref()
    }
}
