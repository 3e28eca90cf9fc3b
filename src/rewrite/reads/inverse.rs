//! From a value of the new type back to the old one.

use serde_json::Value as Json;

use crate::analyze::changes_outline;
use crate::api::{Name, Scalar};
use crate::lang::{Builtin, Op, Term, Typed};
use crate::plan::template::hole;
use crate::plan::{Shift, Step};
use crate::rewrite::decision::Refusal;
use crate::rewrite::scene::Scene;
use crate::rewrite::writes::{literal_of, term_of};

fn impossible() -> Refusal {
    Refusal::assumed("No conversion is safe. Change the code that uses it.")
}

/// The adapter for a value that is there.
pub fn old_shape(scene: &Scene, shift: &Shift, maybe_empty: bool) -> Result<Op, Refusal> {
    let inside = |inner: &Shift| {
        changes_outline(inner).then(|| old_shape(scene, inner, maybe_empty)).transpose()
    };
    let first = Op::First { maybe_empty };
    Ok(match shift {
        Shift::Wrap(inner) => {
            inside(inner)?.map_or(first.clone(), |op| first.then(op.if_present(false)))
        }
        Shift::Unwrap(inner) => inside(inner)?.map_or(Op::Wrap, |op| op.then(Op::Wrap)),
        Shift::List(inner) => Op::Each(old_shape(scene, inner, maybe_empty)?.into()),
        // An unset string may arrive as "", which is no number.
        Shift::Convert {
            from: Some(old @ (Scalar::Integer | Scalar::Number)),
            to: Scalar::String,
        } if maybe_empty && !scene.traits().exact_types => Op::Build(Term::when(
            Term::Given,
            Term::Given.adapted(Op::Convert { from: Scalar::String, to: *old }),
            Term::ABSENT,
        )),
        Shift::Convert { from: Some(from), to } => Op::Convert { from: *to, to: *from },
        Shift::Recode(steps) => undone(scene, steps)?.unwrap_or(Op::Build(Term::Given)),
        Shift::Opaque | Shift::Scalar(_) | Shift::Record(_) | Shift::Map(_) => {
            return Err(impossible());
        }
        Shift::Convert { from: None, .. } | Shift::Narrow(_) | Shift::Retype { .. } => {
            return Err(impossible());
        }
    })
}

fn undone(scene: &Scene, steps: &[Step]) -> Result<Option<Op>, Refusal> {
    let mut all = None;
    for step in steps.iter().rev() {
        let op = match step {
            Step::Wrap => Some(Op::First { maybe_empty: true }),
            Step::Unwrap => Some(Op::Wrap),
            Step::Each(inner) => undone(scene, inner)?.map(|op| Op::Each(op.into())),
            Step::Negate => Some(Op::Builtin(Builtin::Not)),
            Step::Map(table) => Some(unmapped(scene, table).ok_or_else(impossible)?),
            Step::Template(template) => Some(way_to_hole(scene, template).ok_or_else(impossible)?),
            Step::Scale(factor) => Some(Op::Builtin(Builtin::Divide(factor.to_string()))),
            Step::Omit(_) | Step::Restrict(_) | Step::Refer { .. } => None,
            Step::Default(_) | Step::NoteIfUnset(_) | Step::Move(_) => None,
            Step::Text(_)
            | Step::FromOutputs(_)
            | Step::Convert(_)
            | Step::Retype
            | Step::Seconds
            | Step::Json
            | Step::Split(_)
            | Step::Keys => return Err(impossible()),
            Step::Index { .. }
            | Step::FanOut(_)
            | Step::LookUp { .. }
            | Step::Dissolve
            | Step::Drop
            | Step::Report(_) => return Err(impossible()),
        };
        all = Op::chain(all, op);
    }
    Ok(all)
}

/// Only if no two old values became one.
fn unmapped(scene: &Scene, table: &[(Json, Json)]) -> Option<Op> {
    if (0..table.len()).any(|index| table[..index].iter().any(|(_, new)| *new == table[index].1)) {
        return None;
    }
    if let Some((_, new)) = table.iter().find(|(old, _)| *old == true) {
        return Some(Op::Build(Term::Given.equals(literal_of(new)?)));
    }
    let is_renaming = table.iter().all(|(old, new)| old.is_string() && new.is_string());
    let mut chain = is_renaming.then_some(Term::Given)?;
    for (old, new) in table.iter().rev() {
        chain = Term::when(
            Term::Given.equals(literal_of(new)?),
            term_of(scene, old, &Typed::UNKNOWN),
            chain,
        );
    }
    Some(Op::Build(chain))
}

/// `.cron` for `{ cron = "$" }`.
fn way_to_hole(scene: &Scene, template: &Json) -> Option<Op> {
    template.as_object()?.iter().find_map(|(key, held)| {
        let member = Op::Member(scene.spelled(&Name::from_camel(key)));
        if hole(held).is_some_and(|members| members.is_empty()) {
            Some(member)
        } else {
            Some(member.then(way_to_hole(scene, held)?))
        }
    })
}
