//! All the plans of one migration: the built-in ones, and over them the user's.

use super::chain::{Chain, Filing};
use super::stated::{PlanStage, StatedProperty, StatedSubject};
use super::subject::{Facet, Subject, names};
use crate::api::Name;

#[derive(Default)]
pub struct Plans {
    pub built_in: Chain,
    pub given: Chain,
}

/// Where each stage of the two chains files a record's changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Filings([Vec<Filing>; 2]);

impl Plans {
    pub fn stages(&self) -> impl Iterator<Item = &PlanStage> {
        self.built_in.stages.iter().chain(&self.given.stages)
    }

    /// `heir` is a successor that only the SDKs show.
    pub fn subject(&self, subject: &Subject, facet: Facet, heir: Option<&str>) -> StatedSubject {
        let mut stated = self.built_in.subject(subject, facet, heir);
        stated.overlay(&self.given.subject(subject, facet, heir));
        stated
    }

    pub fn filings(&self, subject: &Subject, facet: Facet, heir: Option<&str>) -> Filings {
        Filings([&self.built_in, &self.given].map(|chain| chain.filings(subject, facet, heir)))
    }

    pub fn filings_inside(&self, at: &Filings, facet: Facet, name: &Name, ty: &Subject) -> Filings {
        Filings([
            self.built_in.filings_inside(&at.0[0], facet, name, ty),
            self.given.filings_inside(&at.0[1], facet, name, ty),
        ])
    }

    pub fn properties(&self, at: &Filings, facet: Facet) -> Vec<StatedProperty> {
        let mut all = self.built_in.properties(&at.0[0], facet);
        for later in self.given.properties(&at.0[1], facet) {
            match all.iter_mut().find(|known| names(&known.name, &later.name)) {
                Some(known) => _ = known.overlay(&later),
                None => all.push(later),
            }
        }
        all
    }
}

impl Filings {
    pub fn is_on_a_path(&self) -> bool {
        self.0.iter().flatten().any(Filing::is_on_a_path)
    }
}
