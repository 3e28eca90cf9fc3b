//! Code that reads a changed property keeps its meaning: the access gets the new name, and the
//! value is adapted back to its old shape, once, so that its consumers stay as they are.

use std::collections::BTreeMap;

use super::Sites;
use super::adapters::Presence;
use super::consumers::{Consumer, ReadState};
use super::demands::{Demand, Target};
use super::describe::{self, is_changed};
use super::outcome::{Refusal, Steps};
use crate::analyze::{At, Kind, Timing, Value, changes_outline};
use crate::api::{Scalar, Side};
use crate::ir::{AccessForm, Expr, Fallback};
use crate::lang::{Action, Method, Op};
use crate::plan::{Form, PropertyFate, Shift};
use crate::report::Evidence;
use crate::text::Layer;

const AMBIGUOUS: &str = "The same code also handles other objects, whose property has not changed. Separate the two, then run again.";
const CHARACTER_OR_ITEM: &str = "This took the first character, and now takes the first item. Take the only item first, or mark the line `sdkshift: migrated` if the item is meant.";

impl Sites<'_> {
    pub(super) fn migrate_reads(&mut self) {
        let mut accesses: BTreeMap<At, Vec<Target>> = BTreeMap::new();
        for read in self.flow.reads.clone() {
            let record = self.flow.record(read.record);
            accesses.entry(read.at).or_default().extend(read.property.map(|index| Target {
                record,
                index,
                group: None,
                is_plain: false,
            }));
        }
        let holders = self.holders();
        let mut uses: BTreeMap<At, Vec<At>> = BTreeMap::new();
        for &read in holders.keys() {
            uses.entry(self.source_of(read)).or_default().push(read);
        }
        for (access, targets) in accesses {
            let Some(target) = targets.iter().find(|target| is_changed(target.property())) else {
                targets
                    .first()
                    .into_iter()
                    .for_each(|target| self.check_now_optional(access, target));
                continue;
            };
            (self.findings.met_unknown, self.findings.may_erase_evidence) = (true, true);
            let mut reads = uses.remove(&access).unwrap_or_default();
            reads.sort_unstable();
            let is_clear = targets.iter().all(|other| other.agrees_with(target))
                && !self.may_read_other(access, target);
            let reads: Vec<_> =
                reads.iter().map(|read| (*read, holders[read].as_slice())).collect();
            let steps = self.read_steps(access, target, &reads);
            match steps.and_then(|steps| {
                if steps.is_empty() || is_clear {
                    Ok(steps)
                } else {
                    Err(Refusal::assumed(AMBIGUOUS))
                }
            }) {
                Ok(steps) => {
                    let is_kept = target.property().fate == PropertyFate::Kept;
                    let evidence = if is_kept { Evidence::Assumed } else { Evidence::Old };
                    self.fix(
                        access,
                        &target.change(),
                        steps,
                        "Read it so that its users see what they saw before.",
                        evidence,
                    );
                }
                Err(refusal) => {
                    self.read_states
                        .extend(reads.iter().map(|&(read, _)| (read, ReadState::Refused)));
                    self.refuse(access, &target.change(), refusal);
                }
            }
        }
    }

    /// The access, or typed variable, that a read gets its value from.
    fn source_of(&self, read: At) -> At {
        let Expr::Name { binds, .. } = self.program.expr(read) else { return read };
        let mut held = binds.iter().flat_map(|&bind| self.flow.values(read.with(bind)));
        held.find_map(|value| if let Kind::Held(source) = value.kind { Some(source) } else { None })
            .unwrap_or(read)
    }

    fn may_read_other(&self, access: At, target: &Target) -> bool {
        let is_sdk = |value: &Value| {
            value.is_absent() || matches!(value.kind, Kind::Read(_) | Kind::Held(_))
        };
        if changes_outline(&target.property().shift) {
            return !self.flow.values(access).iter().all(is_sdk);
        }
        let Expr::Access { base, .. } = self.program.expr(access) else { return false };
        let is_foreign = |value: &Value| {
            value.ty.is_none() && matches!(value.kind, Kind::Unknown | Kind::Data | Kind::Foreign)
        };
        let is_own = |value: &Value| {
            value.ty.is_none()
                && !self.flow.may_lack(*value, &self.spelled(&target.property().name))
        };
        self.flow.values(access.with(*base)).iter().any(|value| is_foreign(value) || is_own(value))
    }

    fn read_steps(
        &mut self,
        access: At,
        target: &Target,
        reads: &[(At, &[At])],
    ) -> Result<Steps, Refusal> {
        let property = target.property();
        let mut steps = self.address_steps(access, target)?;
        if let Some(Expr::Choice { when: Fallback::Undefined, right, .. }) =
            self.program.module(access).parent_expr(access.id)
            && target.record.side == Side::Input
        {
            steps.extend(self.reshape(access.with(*right), &property.shift, target)?.steps);
        }
        let is_exported = |&(read, _): &(At, _)| {
            read != access
                && self.program.module(read).exports.iter().any(|export| export.value == read.id)
        };
        if reads.iter().any(is_exported)
            || !self.flow.leaks_of_value(Kind::Held(access)).is_empty()
            || self.assigns_pattern(access)
        {
            return self.extracted(access, target, reads);
        }
        for &(read, holders) in reads {
            let leaks: Vec<At> =
                self.flow.leaks_of_value(Kind::Read(read)).iter().map(|leak| leak.place).collect();
            let consumers = self.consumers(read, holders, &leaks, &property.shift);
            let is_passive = |found: &Consumer| {
                matches!(found, Consumer::Passing | Consumer::Tested | Consumer::SameInput)
            };
            let is_evidently_old =
                property.fate != PropertyFate::Kept && !consumers.iter().all(is_passive);
            let state = if is_evidently_old {
                ReadState::Old
            } else {
                self.read_state(&property.shift, &consumers)
            };
            self.read_states.insert(read, state);
            if state == ReadState::New && self.may_take_characters(target, holders, &consumers) {
                return Err(Refusal::assumed(CHARACTER_OR_ITEM));
            }
            if state == ReadState::Old && consumers.contains(&Consumer::Mutated) {
                return Err(Refusal::old(
                    "The list is changed in place, and is now a single value. Assign that instead.",
                ));
            }
            if state == ReadState::Old && !matches!(property.fate, PropertyFate::Dissolved(_)) {
                if read != access && self.is_reassigned(read) {
                    return Err(Refusal::assumed(AMBIGUOUS));
                }
                steps.extend(self.adapter_steps(read, access, target, holders, &consumers)?);
            }
        }
        Ok(steps)
    }

    /// Whether what looks like the use of a list may be that of the old string's characters.
    fn may_take_characters(&self, target: &Target, holders: &[At], consumers: &[Consumer]) -> bool {
        let shift = &target.property().shift;
        if !matches!(shift, Shift::Wrap(inner) if matches!(**inner, Shift::Opaque | Shift::Scalar(Scalar::String)))
        {
            return false;
        }
        let mut uses = holders
            .iter()
            .zip(consumers)
            .filter(|(_, found)| matches!(found, Consumer::FirstItem | Consumer::AsList))
            .peekable();
        uses.peek().is_some()
            && uses.all(|(&holder, consumer)| {
                let module = self.program.module(holder);
                match module.access_on(holder.id).filter(|_| *consumer == Consumer::FirstItem) {
                    Some((access, _))
                        if self.program.language.may_take_character(module, access) =>
                    {
                        true
                    }
                    Some((access, _)) => {
                        module.is_dereferenced(access) && self.is_written_as_old_only(target)
                    }
                    None => {
                        matches!(module.parent_expr(holder.id), Some(Expr::Element(_)))
                            && self.is_written_as_old_only(target)
                    }
                }
            })
    }

    /// Whether every literal that the program writes to this property is still a string.
    fn is_written_as_old_only(&self, target: &Target) -> bool {
        let is_same = |demand: &&Demand| {
            demand.target.record.owner == target.record.owner
                && demand.target.property().name == target.property().name
        };
        let written = self
            .demands
            .iter()
            .filter(|(_, demands)| demands.iter().any(|demand| is_same(&demand)));
        let forms: Vec<_> = written
            .flat_map(|(&value, _)| self.flow.values(value))
            .filter(|value| !matches!(value.kind, Kind::Read(_)))
            .filter_map(|&value| self.form_of(value))
            .collect();
        // A builder takes one string for a list too.
        !forms.is_empty()
            && !forms.contains(&Form::List)
            && !self.program.language.traits().has_builders
    }

    fn assigns_pattern(&self, access: At) -> bool {
        let module = self.program.module(access);
        matches!(module.expr(access.id), Expr::Access { form: AccessForm::Pattern, .. })
            && matches!(
                module.parent_expr(access.id),
                Some(Expr::Bind { declares: None, annotation: Some(_), .. } | Expr::Store { .. })
            )
    }

    fn is_reassigned(&self, name: At) -> bool {
        matches!(self.program.expr(name), Expr::Name { binds, .. } if binds.len() > 1)
    }

    /// The key of `a.key`, `a["key"]`, `a.get("key")` or `getattr(a, "key")`.
    fn key_read_by(&self, access: At, target: &Target) -> Option<At> {
        let candidates = match self.program.expr(access) {
            Expr::Access { key, .. } => std::slice::from_ref(key),
            Expr::Call { args, .. } => args,
            _ => return None,
        };
        let is_key =
            |key: &At| self.program.word(*key).is_some_and(|word| target.property().name.is(word));
        candidates.iter().map(|&id| access.with(id)).find(is_key)
    }

    /// The steps that make the access find the property where it now is.
    fn address_steps(&mut self, access: At, target: &Target) -> Result<Steps, Refusal> {
        let (module, property) = (self.program.module(access), target.property());
        let by_hand = || Refusal::old("It is not read by name here. Change the read by hand.");
        let rename = |key: Option<At>, old, new| {
            let key = key.ok_or_else(by_hand)?;
            let to = self.respell(self.program.word(key).unwrap_or_default(), old, new);
            Ok((key, Action::RenameKey { key: key.id, to }))
        };
        let key = self.key_read_by(access, target);
        let dropped = |access: At| (access, Action::DropAccess { access: access.id });
        Ok(match (&property.fate, module.expr(access.id)) {
            (PropertyFate::Kept, _) | (_, Expr::Bind { .. }) => Vec::new(),
            (PropertyFate::Removed(advice), _) => {
                return Err(describe::removal(advice, "Stop reading it."));
            }
            (PropertyFate::Renamed(new), _) => vec![rename(key, &property.name, new)?],
            (
                PropertyFate::MovedInto { parent, name },
                Expr::Access { form: AccessForm::Dot, .. },
            ) if !changes_outline(&property.shift) => {
                let mut presence = Presence::of(self.flow.values(access));
                (presence.plain, presence.null) = (false, false);
                (presence.absent, presence.absent_inside) = (!presence.output, presence.output);
                let op = presence.lift(Op::Member(self.spelled(name)));
                vec![
                    rename(key, &property.name, parent)?,
                    (access, Action::Adapt { value: access.id, op, layer: Layer::Read }),
                ]
            }
            (PropertyFate::MovedOut(new), Expr::Access { base, .. })
                if matches!(module.expr(*base), Expr::Access { form: AccessForm::Dot, .. }) =>
            {
                vec![dropped(access.with(*base)), rename(key, &property.name, new)?]
            }
            (PropertyFate::Dissolved(members), _) => {
                let mut steps = vec![dropped(access)];
                let mut next = module.access_on(access.id).ok_or_else(by_hand)?;
                if next.1 == Some("0") {
                    steps.push(dropped(access.with(next.0)));
                    next = module.access_on(next.0).ok_or_else(by_hand)?;
                }
                let (old, new) = members
                    .iter()
                    .find(|(old, _)| next.1.is_some_and(|name| old.is(name)))
                    .ok_or_else(by_hand)?;
                let Expr::Access { key, .. } = module.expr(next.0) else { return Err(by_hand()) };
                steps.push(rename(Some(access.with(*key)), old, new)?);
                steps
            }
            _ => return Err(by_hand()),
        })
    }

    /// A compiler refuses an output that is now optional where an input is required.
    fn check_now_optional(&mut self, access: At, target: &Target) {
        let property = target.property();
        let is_typed = self.program.module(access).checks_absence;
        if target.record.side != Side::Output
            || property.was_optional
            || !property.is_optional
            || !is_typed
        {
            return;
        }
        let module = self.program.module(access);
        let item =
            module.parent(access.id).filter(|&list| matches!(module.expr(list), Expr::List(_)));
        let is_required = |value: At| {
            self.live_demands(value)
                .iter()
                .any(|demand| item.is_some() || !demand.target.property().is_optional)
        };
        let is_lifted = self.flow.values(access).iter().any(|value| value.timing == Timing::Output);
        let is_dereferenced = module.is_dereferenced(access.id)
            && self.flow.method_called(
                access.with(module.access_on(access.id).map_or(access.id, |found| found.0)),
            ) != Some(Method::Apply);
        if is_required(access.with(item.unwrap_or(access.id)))
            || (is_dereferenced && (is_lifted || !module.is_known_present(access.id)))
        {
            let mut change = target.change();
            (change.kind, change.text) = (
                "now-optional",
                format!("{}.{} may now be absent", target.record.owner, property.name.camel),
            );
            self.refuse(access, &change, Refusal::assumed("It is used where a value is required. Give a default, or assert that it is there."));
        }
    }
}
