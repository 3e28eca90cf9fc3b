//! Plans that follow one another, such as 5 to 6 and then 6 to 7, composed change by change.

use super::stated::{Claim, Stage, StatedProperty, StatedSubject, Topic};
use super::subject::{Facet, Subject, SubjectKind, Succession, names, object_path};
use super::version::Interval;
use super::{Change, Condition, Destination, Holder, Plan, Step};
use crate::api::{Name, Ty};

const IN_TURN: &str = "It changes in more than one of the versions that this upgrade crosses, in ways \
                       that do not combine. Upgrade one major version at a time.";

#[derive(Default)]
pub struct Chain {
    pub stages: Vec<Stage>,
    /// Of the last stage.
    interval: Option<Interval>,
}

/// Where one stage files the changes of a record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Filing {
    subjects: Vec<Subject>,
    /// Of the record around it, if a member moves there in an earlier stage.
    outer: Option<Box<Filing>>,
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
                self.stages.push(Stage::default());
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
            Topic::Property(later) if later.changes.is_some() => {
                let earlier = stage.properties(std::slice::from_ref(&claim.subject), claim.facets[0]);
                earlier.iter().any(|earlier| {
                    !names(&earlier.name, &later.name) && earlier.brings(&later.name)
                })
            }
            Topic::Subject(later) if later.succession.is_some() => stage.claims().any(|earlier| {
                matches!(&earlier.topic, Topic::Subject(StatedSubject { succession: Some(Succession::Renamed(to)), .. })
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
    fn among(stage: &Stage, mut subjects: Vec<Subject>, facet: Facet) -> Self {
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
    fn brings(&self, name: &Name) -> bool {
        self.destinations()
            .any(|to| to.up == 0 && to.names().next().is_some_and(|n| names(n, name)))
    }
}

/// Takes what the earlier stages made of a property through one more.
#[derive(Clone, Copy)]
struct StageWalk<'a> {
    stage: &'a Stage,
    facet: Facet,
}

impl StageWalk<'_> {
    fn stated(self, filing: &Filing, name: &Name) -> Option<StatedProperty> {
        let all = self.stage.properties(&filing.subjects, self.facet);
        all.into_iter().find(|stated| names(&stated.name, name))
    }

    fn enter(self, filing: &Filing, name: &Name, ty: Option<Subject>) -> Filing {
        let label = self.stated(filing, name).and_then(|stated| object_path(&stated.old));
        let label = label.map(|path| Subject::new(SubjectKind::Type, path));
        let paths = filing.subjects.iter().map(|subject| subject.inside(name));
        Filing::among(self.stage, label.or(ty).into_iter().chain(paths).collect(), self.facet)
    }

    fn start_of<'f>(self, filing: &'f Filing, place: &Destination) -> Option<&'f Filing> {
        (0..place.up).try_fold(filing, |filing, _| filing.outer.as_deref())
    }

    fn holder_of(self, filing: &Filing, place: &Destination) -> Option<Filing> {
        let start = self.start_of(filing, place)?.clone();
        Some(place.through.iter().fold(start, |at, holder| self.enter(&at, &holder.name, None)))
    }

    fn only_successor(self, filing: &Filing, place: &Destination) -> Option<Destination> {
        let mut stated = StatedProperty { name: place.name.clone(), ..Default::default() };
        stated.changes =
            Some(vec![Change::new(vec![Step::Move(place.clone())], super::Basis::User)]);
        self.carry(filing, &mut stated, &[]);
        let mut all = stated.destinations();
        all.next().filter(|_| all.next().is_none()).cloned()
    }

    /// `siblings` is what the earlier stages say of the whole record.
    fn carry(self, filing: &Filing, property: &mut StatedProperty, siblings: &[StatedProperty]) {
        let own = Destination::named(property.name.clone());
        let Some(changes) = property.changes.clone().filter(|changes| !changes.is_empty()) else {
            let Some(mut later) = self.stated(filing, &own.name) else { return };
            for change in later.changes.iter_mut().flatten() {
                if !in_old_names(&mut change.when, siblings) {
                    *change = in_turn(change);
                }
            }
            if property.old != Ty::Unknown {
                (later.old, later.was_required) =
                    (property.old.clone(), property.was_required.clone());
            }
            property.overlay(&later);
            return;
        };
        let mut carried = Vec::new();
        for change in changes {
            if matches!(change.phases().2, Some(Step::Dissolve | Step::Drop | Step::Report(_))) {
                carried.push(change);
                continue;
            }
            let place = change.destination().unwrap_or(&own);
            let later = self.holder_of(filing, place).and_then(|at| self.stated(&at, &place.name));
            if let Some(later) = later.as_ref().filter(|later| later.new != Ty::Unknown) {
                (property.new, property.now_required) =
                    (later.new.clone(), later.now_required.clone());
            }
            if property.usual.is_none() {
                property.usual = later.as_ref().and_then(|later| later.usual.clone());
            }
            let composed = self.follow(filing, &change, place, later.unwrap_or_default(), siblings);
            carried.extend(composed.unwrap_or_else(|| vec![in_turn(&change)]));
        }
        property.changes = Some(carried);
    }

    /// A change that leads to `place`, followed by what this stage does there. `None` if that
    /// cannot be said as changes of the old property.
    fn follow(
        self,
        filing: &Filing,
        change: &Change,
        place: &Destination,
        later: StatedProperty,
        siblings: &[StatedProperty],
    ) -> Option<Vec<Change>> {
        let (holders, is_dissolved) = self.new_holders(filing, place)?;
        let mut seconds = later.changes.unwrap_or_default();
        if seconds.iter().all(|second| !second.when.is_empty() && second.destination().is_none()) {
            seconds
                .push(Change { new: later.new, ..Change::new(Vec::new(), change.basis.clone()) });
        }
        let (first_unset, first_value, first_place) = change.phases();
        let mut all = Vec::new();
        for mut second in seconds {
            let is_local = place.is_rename();
            if !(second.when.is_empty() || is_local && in_old_names(&mut second.when, siblings)) {
                return None;
            }
            let (second_unset, second_value, second_place) = second.phases();
            let end = match second_place {
                Some(Step::Dissolve) if !is_local => return None,
                Some(Step::Move(to)) => {
                    let up = to.up.checked_sub(usize::from(is_dissolved))?;
                    let kept = &holders[..holders.len().saturating_sub(up)];
                    Some(Step::Move(Destination {
                        up: place.up + up.saturating_sub(holders.len()),
                        through: [kept, &to.through].concat(),
                        name: to.name.clone(),
                        joins: place.joins || to.joins,
                    }))
                }
                Some(other) => Some(other.clone()),
                None if is_dissolved => return None,
                None => first_place
                    .map(|_| Step::Move(Destination { through: holders.clone(), ..place.clone() })),
            };
            let composed = |unset: &[Step], first_value: &[Step]| Change {
                when: [&change.when[..], &second.when].concat(),
                steps: [unset, first_value, second_value, end.as_slice()].concat(),
                new: if second.new == Ty::Unknown && second_value.is_empty() {
                    change.new.clone()
                } else {
                    second.new.clone()
                },
                ..change.clone()
            };
            // The later default is in the later version's terms, so the earlier steps skip it.
            let is_pinned = first_unset.iter().any(|step| matches!(step, Step::Default(_)));
            if is_pinned || second_unset.is_empty() {
                all.push(composed(first_unset, first_value));
            } else if first_value.is_empty() {
                all.push(composed(second_unset, &[]));
            } else {
                all.push(composed(first_unset, first_value));
                let mut pin = composed(second_unset, &[]);
                let mover =
                    siblings.iter().find(|s| s.changes.iter().flatten().any(|c| c == change))?;
                pin.when.push(Condition::Unset(mover.name.clone()));
                all.push(pin);
            }
        }
        Some(all)
    }

    /// The holders of a place after this stage, and whether the last of them was dissolved.
    fn new_holders(self, filing: &Filing, place: &Destination) -> Option<(Vec<Holder>, bool)> {
        let Some(mut at) = self.start_of(filing, place).cloned() else {
            return Some((place.through.clone(), false));
        };
        let mut holders = Vec::new();
        for (index, holder) in place.through.iter().enumerate() {
            let changes = self.stated(&at, &holder.name).and_then(|stated| stated.changes);
            let mut moved = holder.clone();
            let changes: Vec<_> = changes.iter().flatten().filter(|c| !c.is_pin()).collect();
            for step in changes.iter().flat_map(|change| &change.steps) {
                match step {
                    _ if changes.len() > 1 || !changes[0].when.is_empty() => return None,
                    Step::Wrap | Step::Unwrap => moved.is_list = *step == Step::Wrap,
                    Step::Move(to) if to.up == 0 && !to.joins => {
                        holders.extend(to.through.iter().cloned());
                        moved.name = to.name.clone();
                    }
                    Step::Dissolve if index + 1 == place.through.len() => {
                        return Some((holders, true));
                    }
                    _ => return None,
                }
            }
            holders.push(moved);
            at = self.enter(&at, &holder.name, None);
        }
        Some((holders, false))
    }
}

/// Names each tested sibling as the old program does. False if one has changed by more than its name.
fn in_old_names(conditions: &mut [Condition], siblings: &[StatedProperty]) -> bool {
    for condition in conditions {
        let tested = condition.property().clone();
        let is_source = |sibling: &&StatedProperty| {
            sibling.brings(&tested) || names(&sibling.name, &tested) && sibling.changes.is_some()
        };
        let sources: Vec<_> = siblings.iter().filter(is_source).collect();
        let is_renamed = |change: &Change| matches!(&*change.steps, [Step::Move(to)] if to.is_rename() && names(&to.name, &tested));
        match *sources {
            [] => {}
            [source] if source.changes.iter().flatten().all(is_renamed) => {
                *condition.property_mut() = source.name.clone();
            }
            _ => return false,
        }
    }
    true
}

fn in_turn(change: &Change) -> Change {
    let advice = IN_TURN.to_owned();
    let step =
        if change.is_pin() { Step::NoteIfUnset(advice) } else { Step::Report(advice.into()) };
    Change::new(vec![step], change.basis.clone())
}
