//! The reviewed plans in plans/, which the build embeds. One is parsed only when a bump needs it.

use std::path::Path;

use super::Plan;
use super::stated::{Claim, ClaimTopic};
use super::version::{ProviderVersion, VersionSpan};
use crate::error::Result;

pub struct BuiltInPlan {
    pub provider: &'static str,
    pub from: &'static str,
    pub to: &'static str,
    /// Each one's path in the repository, and its text.
    files: &'static [(&'static str, &'static str)],
}

/// By provider, and then from old to new.
pub const BUILT_IN_PLANS: &[BuiltInPlan] = include!(concat!(env!("OUT_DIR"), "/plans.rs"));

impl BuiltInPlan {
    pub fn parse(&self) -> Result<Plan> {
        let mut files = self.files.iter().map(|(path, text)| Plan::parse(text, Path::new(path)));
        let mut plan = files.next().expect("a plan has a file")?;
        for file in files {
            plan.absorb(file?);
        }
        Ok(plan)
    }
}

/// The plans for a bump, in order. One whose major is behind it keeps only its minors' breaks.
pub fn for_bump(provider: &str, bump: VersionSpan) -> Result<Vec<Plan>> {
    let mut plans = Vec::new();
    for built_in in BUILT_IN_PLANS.iter().filter(|plan| plan.provider == provider) {
        let Some(to) = ProviderVersion::parse(built_in.to) else { continue };
        if bump.crosses(to) {
            plans.push(built_in.parse()?);
        } else if bump.from.major() == to.major()
            && bump.from < bump.to
            && built_in.files.iter().any(|file| file.1.contains("since"))
        {
            let mut plan = built_in.parse()?;
            // A state hook is about what the previous major wrote.
            let is_hook = |claim: &Claim| matches!(&claim.topic, ClaimTopic::Subject(it) if it.state_since.is_some());
            plan.items.retain(|item| {
                item.claims[0].validity.since.is_some() && !is_hook(&item.claims[0])
            });
            plan.refresh = false;
            plans.push(plan);
        }
    }
    Ok(plans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_plan_alone_prints_as_a_plan_that_can_be_read() {
        for built_in in BUILT_IN_PLANS {
            let migration = crate::plan::Migration::from_plan(&built_in.parse().unwrap(), false);
            Plan::parse(&migration.to_toml().unwrap(), Path::new(built_in.provider)).unwrap();
        }
    }

    #[test]
    fn a_bump_within_a_major_needs_no_state_hook() {
        let has_hook = |from, to| {
            let [from, to] = [from, to].map(|it| ProviderVersion::parse(it).unwrap());
            let plans = for_bump("gcp", VersionSpan { from, to }).unwrap();
            let mut topics = plans.iter().flat_map(Plan::claims).map(|claim| &claim.topic);
            topics.any(|topic| matches!(topic, ClaimTopic::Subject(it) if it.state_since.is_some()))
        };
        assert!(has_hook("6.67.1", "7.38.0") && !has_hook("7.20.0", "7.38.0"));
    }

    #[test]
    fn each_plan_is_what_its_path_says_and_cites_its_sources() {
        for built_in in BUILT_IN_PLANS {
            for (path, text) in built_in.files {
                let plan = Plan::parse(text, Path::new(path)).unwrap();
                assert_eq!(plan.provider(), Some(built_in.provider), "{path}");
                let named = VersionSpan::parse(Some(built_in.from), Some(built_in.to));
                assert_eq!(plan.interval(), Some(named.unwrap()), "{path}");
                for item in &plan.items {
                    assert!(item.source.is_some(), "{}", item.place());
                }
            }
        }
    }
}
