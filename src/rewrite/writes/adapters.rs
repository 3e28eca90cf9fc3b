//! The decision table: from what a value may be, and how its type changed, to an adapter.

use super::Writes;
use super::scalars::check_forms;
use crate::analyze::{Bounds, Kind, ObjectKind, Type, Value};
use crate::lang::{Op, Typed};
use crate::plan::{Form, Shift};
use crate::report::Evidence;
use crate::rewrite::decision::Refusal;
use crate::rewrite::presence::Presence;
use crate::rewrite::reads::ReadState;

/// An adapter for a value that is there, and how we know that it needs one.
pub(super) type Needed = Result<Option<(Op, Evidence)>, Refusal>;

impl Writes<'_, '_> {
    /// The adapter that gives values written for the old type the new one.
    pub(super) fn write_adapter(
        &self,
        values: &[Value],
        shift: &Shift,
        mut presence: Presence,
    ) -> Needed {
        let Some((op, evidence)) = self.bare_adapter(values, shift)? else { return Ok(None) };
        // The guard then gives back what it got, and so keeps the Output's declared type.
        presence.null |= presence.absent_inside;
        // A list may hold Outputs, so only one that may turn out absent has to be waited for.
        if op == Op::Wrap && !presence.absent_inside && !self.scene.traits().exact_types {
            (presence.output, presence.promise) = (false, false);
        }
        Ok(Some((presence.lift(op), evidence)))
    }

    fn bare_adapter(&self, values: &[Value], shift: &Shift) -> Needed {
        let present: Vec<Value> =
            values.iter().copied().filter(|value| !value.is_absent()).collect();
        if present.is_empty() || !shift.affects_value() {
            return Ok(None);
        }
        let is_refused = |value: &Value| matches!(value.kind, Kind::Read(at) if self.read_states.get(&at) == Some(&ReadState::Refused));
        if present.iter().any(is_refused) {
            return Err(Refusal::assumed(
                "The value comes from a read that needs a person. Change both together.",
            ));
        }
        let forms: Vec<Option<Form>> = present.iter().map(|&value| self.form_of(value)).collect();
        let has_list = forms.contains(&Some(Form::List));
        let has_single = forms.iter().flatten().any(|&form| form != Form::List);
        let is_evident = present
            .iter()
            .zip(&forms)
            .any(|(value, form)| form.is_some() && !matches!(value.kind, Kind::Read(_)));
        let evidence = if is_evident { Evidence::Old } else { Evidence::Assumed };
        let nests_lists = matches!(shift.inner(), Some(Shift::List(_)));
        let op = match shift {
            Shift::Wrap(_) | Shift::Unwrap(_) if has_list && has_single => {
                return Err(Refusal::old(
                    "The value is sometimes a list and sometimes not. Give it one shape, then run again.",
                ));
            }
            Shift::Wrap(inner) if !has_list || nests_lists => {
                self.refuse_several_in_one(&present)?;
                Op::chain(self.bare_adapter(&present, inner)?.map(|found| found.0), Some(Op::Wrap))
            }
            Shift::Unwrap(inner) if has_single => return self.bare_adapter(&present, inner),
            Shift::Unwrap(inner) => {
                let first = Op::First { maybe_empty: self.single_bounds(&present)?.least == 0 };
                Op::chain(Some(first), self.element_adapter(&present, inner)?)
            }
            Shift::Wrap(inner) | Shift::List(inner) => {
                self.element_adapter(&present, inner)?.map(|op| Op::Each(op.into()))
            }
            // The entries that the program writes are sites of their own.
            Shift::Map(inner) => {
                let unseen: Vec<_> = present
                    .iter()
                    .copied()
                    .filter(|value| !matches!(value.kind, Kind::Object(_)))
                    .collect();
                return match self.element_adapter(&unseen, inner)? {
                    Some(_) => Err(Refusal::assumed(
                        "The map is not written out here. Convert its values where it is made.",
                    )),
                    None => Ok(None),
                };
            }
            Shift::Convert { from, to } => self.conversion(&present, &forms, *from, *to)?,
            Shift::Narrow(allowed) => return self.check_enum(&present, allowed).map(|()| None),
            Shift::Retype { old, new, record } => {
                // What is inside an object is for its record to judge.
                let is_judged =
                    |form: &Option<Form>| record.is_some() && *form == Some(Form::Object);
                let others: Vec<_> = forms.iter().copied().filter(|it| !is_judged(it)).collect();
                return check_forms(&others, old, new).map(|()| None);
            }
            Shift::Recode(steps) => self.adapter(steps, &present, &Typed::UNKNOWN)?,
            Shift::Opaque | Shift::Scalar(_) | Shift::Record(_) => None,
        };
        Ok(op.map(|op| (op, evidence)))
    }

    fn element_adapter(&self, containers: &[Value], inner: &Shift) -> Result<Option<Op>, Refusal> {
        let mut elements = Vec::new();
        for container in containers.iter().filter(|_| inner.affects_value()) {
            match (container.kind, self.current_shift(*container).as_ref().and_then(Shift::inner)) {
                (Kind::Object(object), _) => elements.extend(self.scene.flow.elements(object)),
                (_, Some(Shift::Scalar(kind) | Shift::Convert { from: Some(kind), .. })) => {
                    elements.push(Kind::Scalar(*kind).into())
                }
                (Kind::Declared, _) => {}
                _ => elements.push(Kind::Data.into()),
            }
        }
        let presence = Presence::of(&elements);
        Ok(self.bare_adapter(&elements, inner)?.map(|(op, _)| presence.lift(op)))
    }

    /// The SDK type of a value as the migrated program will see it.
    fn current_shift(&self, value: Value) -> Option<Shift> {
        let Type::Sdk(shift, _) = self.scene.flow.ty(value.ty?) else { return None };
        let is_new = match value.kind {
            Kind::Read(at) => self.read_states.get(&at) == Some(&ReadState::New),
            _ => false,
        };
        Some(if is_new { shift.new_side() } else { shift.clone() })
    }

    pub(in crate::rewrite) fn form_of(&self, value: Value) -> Option<Form> {
        if let Some(shift) =
            self.current_shift(value).filter(|_| !matches!(value.kind, Kind::Object(_)))
        {
            return old_form(&shift);
        }
        match (self.scene.flow.scalar_of(value), self.scene.flow.container_of(value), value.kind) {
            (Some(scalar), ..) => Some(Form::Scalar(scalar)),
            (_, Some(ObjectKind::List), _) => Some(Form::List),
            (_, Some(_), _) | (_, _, Kind::Foreign) => Some(Form::Object),
            _ => None,
        }
    }

    /// The length of lists that must become one value.
    pub(super) fn single_bounds(&self, lists: &[Value]) -> Result<Bounds, Refusal> {
        let mut least = 1;
        let mut is_shown = false;
        for &list in lists.iter().filter(|list| list.kind != Kind::Declared) {
            let bounds = match (list.kind, self.current_shift(list)) {
                (Kind::Object(object), _) => self.scene.flow.bounds(object),
                // It is one value, which its own adapter puts in a list.
                (Kind::Read(_), Some(Shift::Unwrap(_))) => Bounds { least: 1, most: Some(1) },
                _ => Bounds { least: 0, most: None },
            };
            match bounds.most {
                Some(0 | 1) => (least, is_shown) = (least.min(bounds.least), true),
                _ if bounds.least > 1 => {
                    return Err(Refusal::old(
                        "The list has several items, and only one can be kept. Choose it.",
                    ));
                }
                _ if matches!(list.kind, Kind::Object(_)) => {
                    return Err(Refusal::old(MAYBE_SEVERAL));
                }
                _ => return Err(Refusal::assumed(MAYBE_SEVERAL)),
            }
        }
        if is_shown {
            Ok(Bounds { least, most: Some(1) })
        } else {
            Err(Refusal::old(MAYBE_SEVERAL))
        }
    }

    /// Several values in one string are not one element.
    fn refuse_several_in_one(&self, values: &[Value]) -> Result<(), Refusal> {
        let holds_several = |value: &Value| match value.kind {
            Kind::Literal(at) => self.scene.program.word(at).is_some_and(|text| {
                text.contains(',')
                    && text.split(',').all(|part| !part.trim().contains([' ', '{', '[', '"', '=']))
            }),
            _ => false,
        };
        if values.iter().any(holds_several) { Err(Refusal::old(SEVERAL_IN_ONE)) } else { Ok(()) }
    }
}

const MAYBE_SEVERAL: &str = "The list may have several items, and only one can be kept. Pass a single value, from where the list is made.";
pub(super) const SEVERAL_IN_ONE: &str =
    "The string holds several values, so it is not one item. Write them as a list.";

fn old_form(shift: &Shift) -> Option<Form> {
    match shift {
        Shift::Opaque | Shift::Narrow(_) | Shift::Recode(_) => None,
        Shift::Convert { from: None, .. } => None,
        Shift::Scalar(kind) | Shift::Convert { from: Some(kind), .. } => Some(Form::Scalar(*kind)),
        Shift::Record(_) => Some(Form::Object),
        Shift::List(_) | Shift::Unwrap(_) => Some(Form::List),
        Shift::Map(_) => Some(Form::Map),
        // A plan may not say what the one value is.
        Shift::Wrap(inner) => old_form(inner).or(Some(Form::Object)),
        Shift::Retype { old, .. } => old.first().copied(),
    }
}
