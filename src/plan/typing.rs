//! Completes the changes of one property from the types: finds each one's target in the new SDK,
//! and fills in the list flips and conversions that lead there.

use std::borrow::Cow;

use super::compare::{OBJECTS, TypeComparer};
use super::derive::{self, Derived};
use super::fit::Fitting;
use super::record::Draft;
use super::records::RecordKey;
use super::stated::StatedProperty;
use super::subject::{Facet, Subject, SubjectKind, names, object_path};
use super::{Basis, Change, Condition, Destination, Migration, Property, Shift, Step};
use crate::api::{Field, Name, Ty};

pub struct Typing<'a> {
    pub migration: &'a Migration,
    pub key: &'a RecordKey,
    /// The old and the new properties, if the SDKs have them.
    pub fields: Option<(&'a [Field], &'a [Field])>,
    pub misfits: Vec<Misfit>,
}

/// A stated change that the SDKs contradict.
pub struct Misfit {
    pub property: Name,
    pub cause: String,
}

/// A completed change, and whether its target is required.
type TypedChange = (Change, bool);

impl Typing<'_> {
    pub fn draft(&mut self, field: &Field, stated: &StatedProperty, derived: Derived) -> Draft {
        let mut draft = self.blank(field, stated);
        if stated.ignored {
            let Property { old, was_optional, .. } = &mut draft.property;
            (*old, *was_optional) = (Ty::Unknown, true);
            return draft;
        }
        let mut derived = derived;
        let given = self.given(field, stated);
        let own_lifts = std::mem::take(&mut derived.lifted);
        let keeps_place =
            |change: &Change| change.phases().2.is_none_or(|p| Some(p) == derived.place.as_ref());
        if given.as_ref().is_none_or(|all| {
            !all.is_empty()
                && all.iter().all(keeps_place)
                && !(stated.amends && derived.place == Some(Step::Dissolve))
        }) {
            draft.lifted = own_lifts;
        }
        let implied = self.note_leaving(&mut draft, &derived);

        let base = Change::new(Vec::from_iter(derived.place.clone()), Basis::Derived);
        let mut typed = match given.or(implied) {
            Some(changes) if changes.is_empty() => vec![self.unchanged(field, stated)],
            Some(changes) => self.stated_changes(field, stated, changes, &base),
            None => self.derived_changes(field, stated, &base),
        };
        let main = typed.iter().find(|(change, _)| change.advice().is_none() && !change.is_pin());
        let (main, is_required) = main.unwrap_or(&typed[0]).clone();
        if main.shift == Shift::Opaque || *main.shift.innermost() != OBJECTS {
            draft.lifted.clear();
        }
        typed.retain(|(change, _)| !change.steps.is_empty() || !change.when.is_empty());
        let property = &mut draft.property;
        property.changes = typed.into_iter().map(|(change, _)| change).collect();
        property.remains = match stated.remains {
            _ if property.changes.iter().any(|change| change.when.is_empty()) => false,
            _ if property.changes.is_empty() => true,
            Some(remains) => remains,
            None => self.may_remain(field, &property.changes),
        };
        (property.new, property.shift) = (unlabelled(&main.new), main.shift);
        for change in &mut property.changes {
            change.new = unlabelled(&change.new);
        }
        property.is_optional = !is_required;
        draft
    }

    /// An input that only the new SDK has, if something is said of a program that leaves it unset.
    pub fn new_input(&mut self, stated: &StatedProperty) -> Option<Draft> {
        let known = self.fields?.1.iter().find(|field| names(&stated.name, &field.name));
        let name = known.map_or(&stated.name, |field| &field.name).clone();
        let field = Field { name, ..Field::default() };
        let mut draft = Draft { is_old: false, ..self.blank(&field, stated) };
        for change in stated.changes.iter().flatten().filter(|c| !c.phases().0.is_empty()) {
            match self.typed(&field, stated, change) {
                Ok((change, is_required)) => {
                    let property = &mut draft.property;
                    (property.new, property.is_optional) = (change.new.clone(), !is_required);
                    property.changes.push(change);
                }
                Err(cause) => self.misfits.push(Misfit { property: field.name.clone(), cause }),
            }
        }
        draft.property.remains = draft.property.changes.iter().all(|c| !c.when.is_empty());
        (!draft.property.changes.is_empty()).then_some(draft)
    }

    fn blank(&self, field: &Field, stated: &StatedProperty) -> Draft {
        let old = if field.ty == Ty::Unknown { &stated.old } else { &field.ty };
        let nested = object_path(old).or_else(|| object_path(&stated.old));
        let nested = nested.or_else(|| object_path(stated.usual.as_ref()?));
        let property = Property {
            name: field.name.clone(),
            old: unlabelled(old),
            new: Ty::Unknown,
            changes: Vec::new(),
            remains: true,
            is_still_an_output: self.key.facet == Facet::Output
                && self.fields.map_or(stated.is_still_an_output, |(_, new)| {
                    new.iter().any(|f| names(&field.name, &f.name))
                }),
            replaces: stated.replaces,
            shift: Shift::Opaque,
            was_optional: !field.required,
            is_optional: true,
        };
        let nested = nested.map(|path| Subject::new(SubjectKind::Type, path));
        Draft { property, is_old: true, nested, lifted: Vec::new(), leaving: Vec::new() }
    }

    /// The stated changes that concern this side.
    fn given(&self, field: &Field, stated: &StatedProperty) -> Option<Vec<Change>> {
        if self.key.facet == Facet::Input || stated.changes.as_ref().is_some_and(Vec::is_empty) {
            return stated.changes.clone();
        }
        let mut changes = stated.changes_without_pins()?;
        let carries_value = |change: &Change| change.constant().is_none();
        if self.key.facet == Facet::Output && changes.iter().any(carries_value) {
            changes.retain(carries_value);
        }
        // An input that is gone often lives on as an output.
        let has_no_place = |change: &Change| match change.phases().2 {
            Some(Step::Move(to)) => self.target(to).is_err(),
            place => matches!(place, Some(Step::Drop | Step::Report(_))),
        };
        let is_spared =
            stated.is_unsided && self.outlives_its_input(field) && changes.iter().all(has_no_place);
        Some(changes).filter(|changes| !changes.is_empty() && !is_spared)
    }

    fn outlives_its_input(&self, field: &Field) -> bool {
        let has = |fields: &[Field]| fields.iter().any(|other| other.name == field.name);
        let Some(sdks) = &self.migration.sdks else { return false };
        self.fields.is_some_and(|(_, new)| has(new))
            && sdks.old.fields(&self.key.old, Facet::Input).is_some_and(|old| has(&old))
            && !self
                .key
                .successor()
                .and_then(|s| sdks.new.fields(&s, Facet::Input))
                .is_some_and(|new| has(&new))
    }

    /// Notes the members that leave the property's object. If a plan moves some out of an object
    /// that is gone, returns the change that this implies.
    fn note_leaving(&self, draft: &mut Draft, derived: &Derived) -> Option<Vec<Change>> {
        let (plans, key) = (&self.migration.plans, self.key);
        let inside = plans.filings_inside(
            &key.filings,
            key.facet,
            &draft.property.name,
            draft.nested.as_ref()?,
        );
        let members = plans.properties(&inside, key.facet);
        for (member, sibling) in &draft.lifted {
            if !members.iter().any(|m| names(&m.name, member) && (m.changes.is_some() || m.ignored))
            {
                let to = Destination { up: 1, ..Destination::named(sibling.clone()) };
                draft.leaving.push((member.clone(), to));
            }
        }
        let mut implied = None;
        for member in &members {
            for change in member.changes.iter().flatten() {
                let Some(to) = change.destination().filter(|to| to.up > 0) else { continue };
                draft.leaving.push((member.name.clone(), to.clone()));
                if !member.amends && matches!(derived.place, Some(Step::Report(_))) {
                    implied = Some(vec![Change::new(vec![Step::Dissolve], change.basis.clone())]);
                }
            }
        }
        implied
    }

    fn unchanged(&self, field: &Field, stated: &StatedProperty) -> TypedChange {
        let plain = Change::new(Vec::new(), Basis::Derived);
        let (mut change, is_required) = self.typed(field, stated, &plain).unwrap_or((plain, false));
        change.steps.clear();
        if change.shift.affects_value() {
            change.shift = Shift::Opaque;
        }
        (change, is_required)
    }

    fn derived_changes(
        &self,
        field: &Field,
        stated: &StatedProperty,
        base: &Change,
    ) -> Vec<TypedChange> {
        let typed = self.typed(field, stated, base).unwrap_or_else(|_| (base.clone(), false));
        let sdks = self.migration.sdks.as_ref().filter(|_| self.key.facet != Facet::Output);
        let refusal = sdks.and_then(|sdks| sdks.lost_values(field, &typed.0.new));
        [typed].into_iter().chain(refusal.map(|change| (change, false))).collect()
    }

    fn stated_changes(
        &mut self,
        field: &Field,
        stated: &StatedProperty,
        mut changes: Vec<Change>,
        base: &Change,
    ) -> Vec<TypedChange> {
        // Conditional pins and reports are exceptions to whatever else becomes of the property.
        let is_exception = |change: &Change| {
            !change.when.is_empty() && (change.is_pin() || change.advice().is_some())
        };
        let rule = changes
            .iter()
            .all(is_exception)
            .then(|| self.typed(field, stated, base).ok())
            .flatten();
        let has_rule = rule
            .as_ref()
            .map_or(!changes.iter().all(is_exception), |(rule, _)| !rule.steps.is_empty());
        let is_placed = changes.iter().any(|c| c.advice().is_none() && c.phases().2.is_some());
        let is_alone = changes.len() == 1;
        let mut typed = Vec::new();
        for change in &mut changes {
            let own = Condition::Unset(field.name.clone());
            if has_rule && change.is_pin() && !change.when.is_empty() && !change.when.contains(&own)
            {
                change.when.push(own);
            }
            let inherits = base.advice().is_none() || !self.is_checked(change);
            if !is_placed && change.phases().2.is_none() && inherits {
                change.steps.extend(base.steps.iter().cloned());
            }
            match self.typed(field, stated, change) {
                Ok((mut change, is_required)) => {
                    if is_alone
                        && change.destination() == Some(&Destination::named(field.name.clone()))
                    {
                        change.steps.pop();
                    }
                    typed.push((change, is_required));
                }
                Err(cause) => {
                    let mut advice =
                        format!("The reviewed plan does not fit these two versions: {cause}.");
                    advice.extend(
                        base.advice()
                            .filter(|a| !a.text.is_empty())
                            .map(|a| format!(" {}", a.text)),
                    );
                    self.misfits.push(Misfit { property: field.name.clone(), cause });
                    return vec![(
                        Change::new(vec![Step::Report(advice.into())], change.basis.clone()),
                        false,
                    )];
                }
            }
        }
        match rule {
            // The more specific advice comes first.
            Some(rule) if rule.0.advice().is_some() => typed.push(rule),
            rule => _ = typed.splice(..0, rule),
        }
        typed
    }

    fn may_remain(&self, field: &Field, changes: &[Change]) -> bool {
        let Some((_, new)) = self.fields else {
            return changes.iter().all(|change| change.destination().is_none());
        };
        let kept = new.iter().find(|other| other.name == field.name);
        kept.is_some_and(|kept| !self.comparer().between(&field.ty, &kept.ty).affects_value())
    }

    /// Whether the change must fit the SDKs. A user's own is taken at its word.
    fn is_checked(&self, change: &Change) -> bool {
        let is_held = change.source().is_some() || self.migration.holds_every_plan_to_account;
        is_held && change.basis != Basis::Derived && self.fields.is_some()
    }

    fn comparer(&self) -> TypeComparer<'_> {
        TypeComparer { side: self.key.facet.side(), sdks: self.migration.sdks.as_deref() }
    }

    /// `Err` is why the change does not fit.
    fn typed(
        &self,
        field: &Field,
        stated: &StatedProperty,
        change: &Change,
    ) -> Result<TypedChange, String> {
        let (unset, value, place) = change.phases();
        let mut place = place.cloned();
        let suggested = change.advice().and_then(|advice| advice.suggested_successor());
        let suggested =
            suggested.and_then(|written| Destination::try_from(written.to_owned()).ok());
        if change.advice().is_some_and(|advice| self.migration.is_accepted(advice)) {
            place = suggested.clone().map(Step::Move);
        }

        let stated_new = if change.new == Ty::Unknown { &stated.new } else { &change.new };
        let old = if field.ty == Ty::Unknown { &stated.old } else { &field.ty };
        let is_looked_up = matches!(value.last(), Some(Step::LookUp { .. } | Step::FromOutputs(_)));
        let goal = match &place {
            None if !is_looked_up => Some(Cow::Owned(Destination::named(field.name.clone()))),
            Some(Step::Move(to)) => Some(Cow::Borrowed(to)),
            _ => suggested.map(Cow::Owned),
        };
        let found = match goal.as_deref().map(|goal| self.target(goal)) {
            Some(Err(cause)) if self.is_checked(change) && change.advice().is_none() => {
                return Err(cause);
            }
            Some(Ok(found)) => found,
            _ => None,
        };
        let is_dissolved = place == Some(Step::Dissolve);
        let (new, is_required) = match &found {
            Some((_, target, is_required)) => (&target.ty, *is_required),
            None if is_dissolved => (old.element(), false),
            None if goal.is_none() => (&change.new, false),
            None => (stated_new, stated.now_required.contains(&self.key.facet)),
        };
        if let (Some(Step::Move(to)), Some((spelled, ..))) = (&mut place, &found) {
            to.clone_from(spelled);
        }

        let mut shift = self.comparer().along(value, old, new);
        // A plan that amends a change with a conversion and its types knows better than the SDKs.
        if stated.amends && !value.is_empty() && *stated.old.innermost() != Ty::Unknown {
            let as_stated = self.comparer().along(value, &stated.old, stated_new);
            if let leaf @ (Shift::Convert { .. } | Shift::Retype { .. }) = as_stated.innermost() {
                shift = shift.with_innermost(leaf.clone());
            }
        }
        let mut unset = unset.to_vec();
        if let Some((_, target, _)) = found.as_ref().filter(|_| change.source().is_none()) {
            if value.is_empty()
                && derive::is_doubtful(field, target, &shift, self.fields.unwrap_or_default())
            {
                shift = self.comparer().along(&[Step::Retype], old, new);
            }
            if unset.is_empty()
                && self.key.facet == Facet::Input
                && !matches!(place, Some(Step::Report(_)))
            {
                unset.extend(derive::default_note(field, target));
            }
        }
        if let Some(usual) = stated.usual.as_ref().filter(|_| *shift.innermost() == Shift::Opaque)
            && !matches!(place, Some(Step::Drop | Step::Report(_)))
        {
            shift = match shift {
                Shift::Opaque if is_dissolved => self.comparer().between(usual, usual.element()),
                Shift::Opaque => self.comparer().between(usual, usual),
                outline => outline.with_innermost(OBJECTS),
            };
        }

        let when = change.when.iter().map(|condition| self.respelled(condition, change));
        let typed = Change {
            when: when.collect::<Result<_, _>>()?,
            steps: [unset, shift.steps(), Vec::from_iter(place)].concat(),
            shift,
            new: new.clone(),
            basis: change.basis.clone(),
        };
        if let Some(sdks) = self.migration.sdks.as_ref().filter(|_| self.is_checked(change)) {
            let fitting = Fitting { sdks, facet: self.key.facet };
            fitting.check(&self.key.old, &field.ty, &typed, !value.is_empty())?;
        }
        Ok((typed, is_required))
    }

    /// The condition with the old SDK's spelling of its property.
    fn respelled(&self, condition: &Condition, change: &Change) -> Result<Condition, String> {
        let mut condition = condition.clone();
        let old = self.fields.map(|(old, _)| old).unwrap_or_default();
        match old.iter().find(|field| names(condition.property(), &field.name)) {
            Some(field) => *condition.property_mut() = field.name.clone(),
            // A program cannot set what its SDK lacks.
            None if self.is_checked(change) && !matches!(condition, Condition::Unset(_)) => {
                return Err(format!("the old SDK has no `{}` to test", condition.property().camel));
            }
            None => {}
        }
        Ok(condition)
    }
}

/// A type without the `#2` by which a plan tells two pairings apart.
fn unlabelled(ty: &Ty) -> Ty {
    ty.map_leaves(&|leaf| match leaf {
        Ty::Object(path) => Ty::Object(path.split('#').next().unwrap_or(path).to_owned()),
        other => other.clone(),
    })
}
