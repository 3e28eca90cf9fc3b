//! Sites as a list to work through: each change once, each piece of advice once, then the places.

use std::collections::BTreeMap;

use super::outcome::Site;
use crate::report::Certainty;

pub struct Task<'a> {
    pub certainty: Certainty,
    pub change: &'a str,
    pub steps: Vec<Remedy<'a>>,
}

pub struct Remedy<'a> {
    pub message: &'a str,
    pub source: Option<&'a str>,
    pub sites: Vec<&'a Site<'a>>,
}

/// What is certainly broken comes first. Within that, changes are in the order of their names, so
/// that those of one resource stand together, and places in the order of `sites`.
pub fn tasks<'a>(sites: &'a [Site<'a>]) -> Vec<Task<'a>> {
    let mut grouped: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for site in sites {
        let finding = site.finding;
        let certainty = if site.fix.is_some() { Certainty::Broken } else { finding.certainty };
        let task = grouped.entry((certainty, finding.title())).or_default();
        task.entry((&*finding.message, finding.source.as_deref())).or_default().push(site);
    }
    let advice = |((message, source), sites)| Remedy { message, source, sites };
    let tasks = grouped.into_iter().map(|((certainty, change), steps)| Task {
        certainty,
        change,
        steps: steps.into_iter().map(advice).collect(),
    });
    tasks.collect()
}

impl Remedy<'_> {
    /// The unproven change that would fix these sites.
    pub fn suggestion(&self) -> Option<&str> {
        // To accept "File -> File" would only silence the warning that it is another resource.
        let is_edit = |it: &&str| it.split_once(" -> ").is_none_or(|(old, new)| old != new);
        self.sites.iter().find_map(|site| site.finding.suggestion.as_deref()).filter(is_edit)
    }
}

impl Task<'_> {
    pub fn site_count(&self) -> usize {
        self.steps.iter().map(|advice| advice.sites.len()).sum()
    }
}
