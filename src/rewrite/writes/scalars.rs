//! Changes of a value's kind: conversions that lose nothing, and checks where none exists.

use super::{Writes, json_of};
use crate::analyze::{Kind, Value};
use crate::api::Scalar;
use crate::lang::Op;
use crate::plan::{Form, Step};
use crate::rewrite::decision::Refusal;
use crate::rewrite::describe;

impl Writes<'_, '_> {
    pub(super) fn conversion(
        &self,
        values: &[Value],
        forms: &[Option<Form>],
        from: Option<Scalar>,
        to: Scalar,
    ) -> Result<Option<Op>, Refusal> {
        let mut kinds = Vec::new();
        for (&value, form) in values.iter().zip(forms) {
            let kind = match (form, from) {
                (Some(Form::Scalar(kind)), _) => *kind,
                (Some(_), _) => {
                    return Err(Refusal::old(format!(
                        "The value is not a scalar. Write it as {}.",
                        describe::scalar(to)
                    )));
                }
                // Nothing holds a program to whole numbers.
                (None, Some(Scalar::Integer)) if !self.scene.traits().exact_types => Scalar::Number,
                (None, Some(from)) => from,
                // Any value was allowed, so nothing says that this one is wrong.
                (None, None) => continue,
            };
            if fits(kind, to) {
                continue;
            }
            let is_lossless = match value.kind {
                Kind::Literal(at) => json_of(self.scene, at)
                    .is_some_and(|data| Step::Convert(to).apply(data).is_ok()),
                _ => to == Scalar::String,
            };
            if !is_lossless {
                let reason = format!(
                    "The value may not be {}. Convert it where it is made.",
                    describe::scalar(to)
                );
                return Err(if form.is_some() {
                    Refusal::old(reason)
                } else {
                    Refusal::assumed(reason)
                });
            }
            kinds.push(kind);
        }
        // Booleans are spelled differently from all else, so they must not be mixed with it.
        let has_booleans = to == Scalar::Boolean || kinds.contains(&Scalar::Boolean);
        match kinds.first() {
            Some(_)
                if has_booleans
                    && (kinds.len() < values.len()
                        || kinds.iter().any(|kind| *kind != kinds[0])) =>
            {
                Err(Refusal::old("The value is of several kinds. Give it one, then run again."))
            }
            // A number that may have a fraction is written in another way than one that cannot.
            _ if kinds.contains(&Scalar::Number) => {
                Ok(Some(Op::Convert { from: Scalar::Number, to }))
            }
            first => Ok(first.map(|&from| Op::Convert { from, to })),
        }
    }

    pub(super) fn check_enum(&self, values: &[Value], allowed: &[String]) -> Result<(), Refusal> {
        const SHOWN: usize = 12;
        let more = if allowed.len() > SHOWN { ", ..." } else { "" };
        let choices = format!("{}{more}", allowed[..allowed.len().min(SHOWN)].join(", "));
        values.iter().try_for_each(|value| match value.kind {
            Kind::Literal(at)
                if self
                    .scene
                    .program
                    .word(at)
                    .is_some_and(|text| allowed.iter().any(|ok| ok == text)) =>
            {
                Ok(())
            }
            Kind::Literal(_) => {
                Err(Refusal::old(format!("The value is not one of them. Choose from: {choices}.")))
            }
            // An enum's members are checked where they are named.
            Kind::Named(_) | Kind::Declared => Ok(()),
            _ => Err(Refusal::assumed(format!(
                "The value is not known here. Make sure that it is one of: {choices}."
            ))),
        })
    }
}

pub(super) fn fits(kind: Scalar, wanted: Scalar) -> bool {
    kind == wanted || (kind, wanted) == (Scalar::Integer, Scalar::Number)
}

pub(super) fn check_forms(
    forms: &[Option<Form>],
    old: &[Form],
    new: &[Form],
) -> Result<(), Refusal> {
    const REASON: &str = "No conversion is safe. Rewrite the value for the new type.";
    let among = |form: Form, all: &[Form]| {
        all.iter().any(|&other| match (form, other) {
            (Form::Scalar(kind), Form::Scalar(wanted)) => fits(kind, wanted),
            _ => form == other,
        })
    };
    let is_record = |all: &[Form]| all.contains(&Form::Object) || all.contains(&Form::Map);
    forms.iter().try_for_each(|&form| match form {
        // A literal does not show whether it is meant as a map or as an object.
        Some(Form::Object | Form::Map) if is_record(new) && !is_record(old) => Ok(()),
        Some(Form::Object | Form::Map) if is_record(new) => Err(Refusal::assumed(REASON)),
        Some(form) if among(form, new) => Ok(()),
        Some(_) => Err(Refusal::old(REASON)),
        None => Err(Refusal::assumed(REASON)),
    })
}
