//! Plans that follow one another, such as 5 to 6 and then 6 to 7, and where each files what it says.

use super::compose::StageWalk;
use super::stated::{Claim, ClaimTopic, PlanStage, StatedProperty, StatedSubject};
use super::subject::{Facet, Subject, SubjectKind, Succession, names};
use super::version::VersionSpan;
use super::{Change, Destination, Plan};
use crate::api::{Name, Ty};

#[derive(Default)]
pub struct Chain {
    pub stages: Vec<PlanStage>,
    /// Of the last stage.
    interval: Option<VersionSpan>,
}

/// Where one stage files the changes of a record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Filing {
    pub subjects: Vec<Subject>,
    /// Of the record around it, if a member moves there in an earlier stage.
    pub outer: Option<Box<Filing>>,
}

impl Chain {
    /// Adds the claims that hold. `is_old` tells whether the old SDK has what one is about.
    pub fn add(
        &mut self,
        plan: &Plan,
        holds: impl Fn(&Claim) -> bool,
        is_old: impl Fn(&Claim) -> bool,
    ) {
        let mut claims: Vec<_> = plan.claims().filter(|claim| holds(claim)).collect();
        // A minor version's break comes after the major's.
        claims.sort_by_key(|claim| claim.validity.since);
        for group in claims.chunk_by(|one, other| one.validity.since == other.validity.since) {
            let is_minor = group[0].validity.since.is_some();
            let follows = match (plan.interval(), self.interval) {
                _ if is_minor => true,
                (Some(later), Some(earlier)) => later.follows(earlier),
                _ => group.iter().any(|claim| self.introduces(claim) && !is_old(claim)),
            };
            if follows || self.stages.is_empty() {
                self.stages.push(PlanStage::default());
            }
            let stage = self.stages.last_mut().expect("there is a stage");
            stage.add_plan(group.iter().copied());
            stage.is_minor = is_minor;
        }
        self.interval = plan.interval();
    }

    /// Whether the claim changes a name that the last stage gives to something.
    fn introduces(&self, claim: &Claim) -> bool {
        let Some(stage) = self.stages.last() else { return false };
        match &claim.topic {
            ClaimTopic::Property(later) if later.changes.is_some() => {
                let earlier = stage.properties(std::slice::from_ref(&claim.subject), claim.facets[0]);
                earlier.iter().any(|earlier| {
                    !names(&earlier.name, &later.name) && earlier.brings(&later.name)
                })
            }
            ClaimTopic::Subject(later) if later.succession.is_some() => stage.claims().any(|earlier| {
                matches!(&earlier.topic, ClaimTopic::Subject(StatedSubject { succession: Some(Succession::Renamed(to)), .. })
                    if to.path == claim.subject.path && earlier.subject.path != to.path)
            }),
            _ => false,
        }
    }

    /// What all stages say of a subject. `heir` is a successor that only the SDKs show.
    pub fn subject(&self, subject: &Subject, facet: Facet, heir: Option<&str>) -> StatedSubject {
        let mut whole = StatedSubject::default();
        for (stage, subject) in self.stages.iter().zip(self.names_of(subject, facet, heir)) {
            let later = stage.subject(&subject, facet);
            let (alias, positions, init_args) =
                (whole.alias.clone(), whole.positions.clone(), whole.init_args);
            whole.overlay(&later);
            whole.alias = alias.or(whole.alias);
            if let Some(((was, _), (_, is))) = init_args.zip(later.init_args) {
                whole.init_args = Some((was, is));
            }
            if let Some(((old, first), (_, second))) = positions.zip(later.positions) {
                whole.positions = Some((old, first.into_iter().chain(second).min()));
            }
            if matches!(whole.succession, Some(Succession::Removed { .. })) {
                break;
            }
        }
        whole
    }

    /// What each stage calls a subject.
    fn names_of(&self, subject: &Subject, facet: Facet, heir: Option<&str>) -> Vec<Subject> {
        let (mut current, mut all) = (subject.clone(), Vec::new());
        for (index, stage) in self.stages.iter().enumerate() {
            let heir = heir.map(|path| Subject::new(subject.kind, path));
            if let Some(heir) = heir.filter(|_| index > 0 && !stage.mentions(&current))
                && stage.mentions(&heir)
            {
                current = heir;
            }
            let is_old_name =
                stage.is_minor && !stage.mentions(&current) && stage.mentions(subject);
            let filed = if is_old_name { subject.clone() } else { current.clone() };
            let succession = stage.subject(&filed, facet).succession;
            all.push(filed);
            current.path = match succession {
                Some(Succession::Renamed(successor)) => successor.path,
                _ => current.title().to_owned(),
            };
        }
        all
    }

    /// Where each stage files the properties of a subject that is reached by its name.
    pub fn filings(&self, subject: &Subject, facet: Facet, heir: Option<&str>) -> Vec<Filing> {
        let named = self.stages.iter().zip(self.names_of(subject, facet, heir));
        named.map(|(stage, subject)| Filing::among(stage, vec![subject], facet)).collect()
    }

    /// Where each stage files the members of the object that a property holds. `nested` is the
    /// object's old type.
    pub fn filings_inside(
        &self,
        filings: &[Filing],
        facet: Facet,
        name: &Name,
        nested: &Subject,
    ) -> Vec<Filing> {
        let (mut inside, mut place) = (Vec::new(), Some(Destination::named(name.clone())));
        let mut members_leave = false;
        let types = self.names_of(nested, facet, None);
        for ((stage, filing), ty) in self.stages.iter().zip(filings).zip(types) {
            let walk = StageWalk { stage, facet };
            let holder = place.as_ref().and_then(|place| walk.holder_of(filing, place));
            let mut own = match holder.zip(place.as_ref()) {
                Some((holder, place)) => walk.enter(&holder, &place.name, Some(ty)),
                None => Filing::among(stage, vec![ty], facet),
            };
            if stage.is_minor && own.subjects.is_empty() {
                own = walk.enter(filing, name, None);
            }
            if members_leave {
                own.outer = Some(filing.clone().into());
            }
            members_leave |= stage.properties(&own.subjects, facet).iter().any(|m| m.reach() > 0);
            inside.push(own);
            place = place.and_then(|place| walk.only_successor(filing, &place));
        }
        inside
    }

    /// What all stages together say of each property, by its old name.
    pub fn properties(&self, filings: &[Filing], facet: Facet) -> Vec<StatedProperty> {
        let mut whole: Vec<StatedProperty> = Vec::new();
        for (stage, filing) in self.stages.iter().zip(filings) {
            if whole.is_empty() {
                whole = stage.properties(&filing.subjects, facet);
                continue;
            }
            let (walk, earlier) = (StageWalk { stage, facet }, whole.clone());
            for property in &mut whole {
                walk.carry(filing, property, &earlier);
            }
            for later in stage.properties(&filing.subjects, facet) {
                if !earlier.iter().any(|known| names(&known.name, &later.name)) {
                    let mut untouched = StatedProperty { name: later.name, ..Default::default() };
                    walk.carry(filing, &mut untouched, &earlier);
                    // Its default has gone to the property that it was made from.
                    if earlier.iter().any(|known| known.brings(&untouched.name)) {
                        untouched.changes = untouched.changes_without_pins();
                        if untouched.changes.is_none()
                            && untouched.usual.is_none()
                            && untouched.old == Ty::Unknown
                        {
                            continue;
                        }
                    }
                    whole.push(untouched);
                }
            }
        }
        whole
    }
}

impl Filing {
    /// Only subjects with claims are kept, so that records that no plan touches stay shared.
    pub fn among(stage: &PlanStage, mut subjects: Vec<Subject>, facet: Facet) -> Self {
        subjects.retain(|subject| stage.concerns(subject, facet));
        Self { subjects, outer: None }
    }

    /// Whether a dotted path from a resource or function leads here.
    pub fn is_on_a_path(&self) -> bool {
        self.subjects.iter().any(|subject| subject.kind != SubjectKind::Type)
    }
}

impl StatedProperty {
    /// How many objects its value leaves at most.
    pub fn reach(&self) -> usize {
        self.destinations().map(|destination| destination.up).max().unwrap_or(0)
    }

    pub fn destinations(&self) -> impl Iterator<Item = &Destination> {
        self.changes.iter().flatten().filter_map(Change::destination)
    }

    /// Whether it gives a value to this property of its record.
    pub fn brings(&self, name: &Name) -> bool {
        self.destinations()
            .any(|to| to.up == 0 && to.names().next().is_some_and(|n| names(n, name)))
    }
}
