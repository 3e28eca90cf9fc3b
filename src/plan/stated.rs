//! What plans state about one step from a version to the next. A later plan overrides only the
//! facts that it gives.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::subject::{Facet, Subject, SubjectKind, Succession, names};
use super::version::{ProviderVersion, VersionSpan};
use super::{Change, Step};
use crate::api::path::{join, split};
use crate::api::{Name, Ty};

/// What one `[[change]]` says about one subject, or about one step of a dotted path.
#[derive(Debug, Clone)]
pub struct Claim {
    /// Below the first step of a dotted path, this is `Subject::inside`.
    pub subject: Subject,
    /// How Python spells the subject's name. `None` below the first step.
    pub python: Option<String>,
    pub facets: Vec<Facet>,
    pub topic: ClaimTopic,
    pub validity: Validity,
}

#[derive(Debug, Clone)]
pub enum ClaimTopic {
    Subject(StatedSubject),
    Property(StatedProperty),
}

/// When a claim holds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Validity {
    pub since: Option<ProviderVersion>,
    pub until: Option<ProviderVersion>,
    /// The old version is at least this one.
    pub old_since: Option<ProviderVersion>,
    /// Only with `--deprecations`.
    pub deprecated: bool,
}

#[derive(Debug, Clone, Default)]
pub struct StatedSubject {
    pub ignored: bool,
    pub succession: Option<Succession>,
    /// The old token, which the program must add as an alias. Empty if the old SDK has to tell it.
    pub alias: Option<String>,
    /// Where `succession` is from.
    pub source: Option<String>,
    pub notes: Vec<String>,
    pub state_since: Option<ProviderVersion>,
    pub empty_state_since: Option<ProviderVersion>,
    pub gained_arguments: bool,
    /// Whether the old and the new Python class of arguments is `XInitArgs`.
    pub init_args: Option<(bool, bool)>,
    pub positions: Option<(Vec<Name>, Option<usize>)>,
}

#[derive(Debug, Clone, Default)]
pub struct StatedProperty {
    pub name: Name,
    pub ignored: bool,
    /// `None` leaves them to the types and to derivation.
    pub changes: Option<Vec<Change>>,
    /// Its change replaces only those phases of an earlier one for which it has steps.
    pub amends: bool,
    /// The plan did not say on which sides it changed.
    pub is_unsided: bool,
    pub old: Ty,
    pub new: Ty,
    pub was_required: Vec<Facet>,
    pub now_required: Vec<Facet>,
    pub remains: Option<bool>,
    pub newly_required: bool,
    pub replaces: bool,
    pub is_still_an_output: bool,
    /// If a dotted path leads through it: the lists and maps that the path shows, around the name
    /// that generators give the nested type there.
    pub usual: Option<Ty>,
}

/// The plans that lead from one version to another.
#[derive(Default)]
pub struct PlanStage {
    /// With the number of the plan, in order.
    claims: FxHashMap<Subject, Vec<(usize, Arc<Claim>)>>,
    /// Subjects by their module and Python name.
    python_paths: FxHashMap<(SubjectKind, String), String>,
    plans: usize,
    /// It holds a minor version's breaks, which a plan may state in the major's old names too.
    pub is_minor: bool,
}

impl Validity {
    /// `bump` is that of the SDKs. Without them, the new version is taken to be the latest.
    pub fn holds(self, bump: Option<VersionSpan>) -> bool {
        let Some(bump) = bump else { return self.until.is_none() };
        self.since.is_none_or(|since| bump.crosses(since))
            && self.until.is_none_or(|until| bump.to < until)
            && self.old_since.is_none_or(|first| bump.from >= first)
    }
}

impl PlanStage {
    pub fn add_plan<'a>(&mut self, claims: impl IntoIterator<Item = &'a Arc<Claim>>) {
        self.plans += 1;
        for claim in claims {
            let Subject { kind, path } = &claim.subject;
            if let Some(python) = &claim.python
                && matches!(kind, SubjectKind::Function | SubjectKind::Constant)
            {
                self.python_paths.insert((*kind, join(split(path).0, python)), path.clone());
            }
            self.claims.entry(claim.subject.clone()).or_default().push((self.plans, claim.clone()));
        }
    }

    pub fn mentions(&self, subject: &Subject) -> bool {
        self.claims.contains_key(subject)
    }

    pub fn concerns(&self, subject: &Subject, facet: Facet) -> bool {
        self.claims_on(subject, facet).next().is_some()
    }

    pub fn by_python_path(&self, kind: SubjectKind, spelled: &str) -> Option<&str> {
        self.python_paths.get(&(kind, spelled.to_owned())).map(String::as_str)
    }

    pub fn python_name(&self, subject: &Subject) -> Option<String> {
        self.claims.get(subject)?.last()?.1.python.clone()
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.claims.values().flatten().map(|(_, claim)| &**claim)
    }

    pub fn subject(&self, subject: &Subject, facet: Facet) -> StatedSubject {
        let mut stated = StatedSubject::default();
        for (_, claim) in self.claims_on(subject, facet) {
            if let ClaimTopic::Subject(later) = &claim.topic {
                stated.overlay(later);
            }
        }
        stated
    }

    /// All that is filed under these subjects about each property.
    pub fn properties(&self, subjects: &[Subject], facet: Facet) -> Vec<StatedProperty> {
        let mut claims: Vec<_> = subjects.iter().flat_map(|s| self.claims_on(s, facet)).collect();
        claims.sort_by_key(|(plan, _)| *plan);
        let mut all: Vec<(usize, StatedProperty)> = Vec::new();
        for (plan, claim) in claims {
            let ClaimTopic::Property(later) = &claim.topic else { continue };
            let plan = if later.changes.is_some() { *plan } else { 0 };
            let Some((last_plan, stated)) =
                all.iter_mut().find(|(_, known)| names(&known.name, &later.name))
            else {
                all.push((plan, later.clone()));
                continue;
            };
            let siblings =
                if *last_plan == plan && !later.amends { stated.changes.take() } else { None };
            stated.overlay(later);
            if let Some(siblings) = siblings {
                stated.changes.get_or_insert_default().splice(..0, siblings);
            }
            *last_plan = plan.max(*last_plan);
        }
        all.into_iter().map(|(_, stated)| stated.with_pins_merged()).collect()
    }

    fn claims_on(
        &self,
        subject: &Subject,
        facet: Facet,
    ) -> impl Iterator<Item = &(usize, Arc<Claim>)> {
        let facet = if subject.kind == SubjectKind::Type { facet.nested() } else { facet };
        let all = self.claims.get(subject).into_iter().flatten();
        all.filter(move |(_, claim)| claim.facets.contains(&facet))
    }
}

impl StatedSubject {
    /// Returns whether `later` overrode a fact with a different one.
    pub fn overlay(&mut self, later: &Self) -> bool {
        self.ignored = later.ignored || self.ignored && later.succession.is_none();
        self.gained_arguments |= later.gained_arguments;
        for note in &later.notes {
            if !self.notes.contains(note) {
                self.notes.push(note.clone());
            }
        }
        if later.succession.is_some() {
            (self.alias, self.source) = (later.alias.clone(), later.source.clone());
        }
        replace(&mut self.succession, &later.succession)
            | replace(&mut self.state_since, &later.state_since)
            | replace(&mut self.empty_state_since, &later.empty_state_since)
            | replace(&mut self.init_args, &later.init_args)
            | replace(&mut self.positions, &later.positions)
    }
}

impl StatedProperty {
    /// Whether it is only a reviewed plan's advice on what to give a newly required input.
    pub fn is_advice_on_required(&self) -> bool {
        let is_advice = |change: &Change| {
            matches!(change.steps[..], [Step::NoteIfUnset(_)]) && change.source().is_some()
        };
        self.newly_required
            && self.changes.as_ref().is_some_and(|all| all.iter().all(is_advice) && !all.is_empty())
    }

    /// What is left of its changes where nothing is ever unset, if anything.
    pub fn changes_without_pins(&self) -> Option<Vec<Change>> {
        let mut changes = self.changes.clone()?;
        if changes.is_empty() {
            return Some(changes);
        }
        changes.retain(|change| !change.is_pin());
        for change in &mut changes {
            change.steps.retain(|step| !step.is_about_unset());
        }
        Some(changes).filter(|changes| !changes.is_empty())
    }

    /// `[default]` beside `[move]` means `[default, move]`, and not a copy.
    fn with_pins_merged(mut self) -> Self {
        let is_lone_pin = |change: &Change| change.is_pin() && change.when.is_empty();
        let takes_pin = |change: &Change| {
            !is_lone_pin(change)
                && matches!(change.phases(), ([], _, None | Some(Step::Move(_) | Step::Dissolve)))
        };
        if let Some(changes) = self.changes.as_mut().filter(|all| all.iter().any(takes_pin)) {
            let pins: Vec<_> =
                changes.extract_if(.., |c| is_lone_pin(c)).flat_map(|c| c.steps).collect();
            for change in changes.iter_mut().filter(|change| takes_pin(change)) {
                change.steps.splice(..0, pins.iter().cloned());
            }
        }
        self
    }

    /// Returns whether `later` amended a phase of the change with a different one.
    pub fn overlay(&mut self, later: &Self) -> bool {
        if later.ignored {
            *self = later.clone();
            return false;
        }
        self.ignored = false;
        self.newly_required |= later.newly_required;
        self.replaces |= later.replaces;
        self.is_still_an_output |= later.is_still_an_output;
        self.remains = later.remains.or(self.remains);
        for (known, ty) in [(&mut self.old, &later.old), (&mut self.new, &later.new)] {
            if *ty != Ty::Unknown {
                known.clone_from(ty);
            }
        }
        if !later.was_required.is_empty() || !later.now_required.is_empty() {
            self.was_required.clone_from(&later.was_required);
            self.now_required.clone_from(&later.now_required);
        }
        // `a.b` and `a[].c` lead through the same property.
        if matches!(self.usual, None | Some(Ty::Object(_))) {
            replace(&mut self.usual, &later.usual);
        }
        let Some(changes) = &later.changes else { return false };
        (self.is_unsided, self.amends) = (later.is_unsided, later.amends);
        if let (true, Some([earlier]), [change]) =
            (later.amends, self.changes.as_deref_mut(), &changes[..])
        {
            return amend(earlier, change);
        }
        self.changes = Some(changes.clone());
        false
    }
}

/// Replaces each of the change's pin, flip, other value steps and place that `later` has. Returns
/// whether one of them was there and differed.
fn amend(earlier: &mut Change, later: &Change) -> bool {
    let aspects = |change: &Change| -> [Vec<Step>; 4] {
        let (unset, value, place) = change.phases();
        let (flips, rest) =
            value.iter().cloned().partition(|s| matches!(s, Step::Wrap | Step::Unwrap));
        [unset.to_vec(), flips, rest, Vec::from_iter(place.cloned())]
    };
    let (mut merged, mut clash) = (aspects(earlier), false);
    for (known, given) in merged.iter_mut().zip(aspects(later)) {
        if !given.is_empty() {
            clash |= !known.is_empty() && *known != given;
            *known = given;
        }
    }
    let [unset, flips, rest, place] = merged;
    clash |= !flips.is_empty() && matches!(&*place, [Step::Report(a)] if a.suggestion.is_none());
    let (before, after) = flips.into_iter().partition(|flip| *flip == Step::Unwrap);
    earlier.steps = [unset, before, rest, after, place].concat();
    earlier.basis = later.basis.clone();
    if later.new != Ty::Unknown {
        earlier.new = later.new.clone();
    }
    clash
}

fn replace<T: Clone + PartialEq>(fact: &mut Option<T>, later: &Option<T>) -> bool {
    let Some(later) = later else { return false };
    fact.replace(later.clone()).is_some_and(|earlier| earlier != *later)
}
