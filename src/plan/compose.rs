//! Composes a property's change with what a later plan does at the place that it leads to.

use super::chain::Filing;
use super::stated::{PlanStage, StatedProperty};
use super::subject::{Facet, Subject, SubjectKind, names, object_path};
use super::{Change, Condition, Destination, Holder, Step};
use crate::api::{Name, Ty};

const IN_TURN: &str = "It changes in more than one of the versions that this upgrade crosses, in ways \
                       that do not combine. Upgrade one major version at a time.";

/// Takes what the earlier stages made of a property through one more.
#[derive(Clone, Copy)]
pub struct StageWalk<'a> {
    pub stage: &'a PlanStage,
    pub facet: Facet,
}

impl StageWalk<'_> {
    fn stated(self, filing: &Filing, name: &Name) -> Option<StatedProperty> {
        let all = self.stage.properties(&filing.subjects, self.facet);
        all.into_iter().find(|stated| names(&stated.name, name))
    }

    pub fn enter(self, filing: &Filing, name: &Name, ty: Option<Subject>) -> Filing {
        let label = self.stated(filing, name).and_then(|stated| object_path(&stated.old));
        let label = label.map(|path| Subject::new(SubjectKind::Type, path));
        let paths = filing.subjects.iter().map(|subject| subject.inside(name));
        Filing::among(self.stage, label.or(ty).into_iter().chain(paths).collect(), self.facet)
    }

    fn start_of<'f>(self, filing: &'f Filing, place: &Destination) -> Option<&'f Filing> {
        (0..place.up).try_fold(filing, |filing, _| filing.outer.as_deref())
    }

    pub fn holder_of(self, filing: &Filing, place: &Destination) -> Option<Filing> {
        let start = self.start_of(filing, place)?.clone();
        Some(place.through.iter().fold(start, |at, holder| self.enter(&at, &holder.name, None)))
    }

    pub fn only_successor(self, filing: &Filing, place: &Destination) -> Option<Destination> {
        let mut stated = StatedProperty { name: place.name.clone(), ..Default::default() };
        stated.changes =
            Some(vec![Change::new(vec![Step::Move(place.clone())], super::Basis::User)]);
        self.carry(filing, &mut stated, &[]);
        let mut all = stated.destinations();
        all.next().filter(|_| all.next().is_none()).cloned()
    }

    /// `siblings` is what the earlier stages say of the whole record.
    pub fn carry(
        self,
        filing: &Filing,
        property: &mut StatedProperty,
        siblings: &[StatedProperty],
    ) {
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
