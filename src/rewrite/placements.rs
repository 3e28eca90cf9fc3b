//! All that different sites do to one record, as one action.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::decision::Placement;
use crate::ir::{ExprId, Module};
use crate::lang::{Action, Member, Term};

/// What replaces each of the record's entries. `Err` is why a person must do it.
pub(super) fn rearrangement(
    module: &Module,
    record: ExprId,
    placements: Vec<Placement>,
) -> Result<Action, String> {
    let mut replaced: BTreeMap<ExprId, Vec<Member>> = BTreeMap::new();
    let placements = merged(placements)?;
    for placement in &placements {
        if let Placement::Instead(entry, members) = placement {
            replaced.entry(*entry).or_default().extend(members.iter().cloned());
        }
    }
    let (last, mut added) = (module.written_members(record).pop(), Vec::new());
    let itself = |entry| vec![Member::Moved { entry, key: None }];
    let mut put_before = FxHashMap::<_, usize>::default();
    for placement in placements {
        match (placement, last) {
            (Placement::Instead(..), _) => {}
            (Placement::Before(entry, member), _) => {
                let index = put_before.entry(entry).or_default();
                replaced.entry(entry).or_insert_with(|| itself(entry)).insert(*index, member);
                *index += 1;
            }
            (Placement::Last(member), Some(last)) => {
                replaced.entry(last).or_insert_with(|| itself(last)).push(member)
            }
            (Placement::Last(member), None) => added.push(member),
        }
    }
    Ok(Action::Rearrange { record, replaced: replaced.into_iter().collect(), added })
}

/// Sites that each make the same new object make one, where the program wrote its first member.
fn merged(mut placements: Vec<Placement>) -> Result<Vec<Placement>, String> {
    placements.sort_by_key(|placement| !matches!(placement, Placement::Instead(..)));
    let mut all: Vec<Placement> = Vec::new();
    for mut placement in placements {
        let mut own = Vec::new();
        for member in placement.members_mut().to_vec() {
            own.extend(join(all.iter_mut().flat_map(Placement::members_mut), member)?);
        }
        match placement {
            Placement::Instead(entry, _) => all.push(Placement::Instead(entry, own)),
            _ if own.is_empty() => {}
            _ => all.push(placement),
        }
    }
    Ok(all)
}

/// Puts a member into the one of the same key, or gives it back if there is none.
fn join<'m>(
    mut known: impl Iterator<Item = &'m mut Member>,
    member: Member,
) -> Result<Option<Member>, String> {
    let Some(key) = member.key().map(str::to_owned) else { return Ok(Some(member)) };
    let clash = || format!("Several properties become `{key}`. Merge them by hand.");
    match (known.find(|other| other.key() == Some(&key)), member) {
        (None, member) => Ok(Some(member)),
        (Some(Member::New { value: known, .. }), Member::New { value, .. }) => {
            *known = united(known.clone(), value).ok_or_else(clash)?;
            Ok(None)
        }
        _ => Err(clash()),
    }
}

fn united(one: Term, other: Term) -> Option<Term> {
    match (one, other) {
        (one, other) if one == other => Some(one),
        (Term::Object(mut members), Term::Object(others)) => {
            for member in others {
                let fresh = join(members.iter_mut(), member).ok()?;
                members.extend(fresh);
            }
            Some(Term::Object(members))
        }
        (Term::List(one), Term::List(other)) if one.len() == 1 && other.len() == 1 => {
            Some(Term::List(vec![united(one[0].clone(), other[0].clone())?]))
        }
        // An object that was to be left out when it is empty no longer can be.
        (Term::If { test, then, otherwise }, other @ (Term::Object(_) | Term::List(_)))
            if matches!(*test, Term::All(_)) && *then == Term::ABSENT =>
        {
            united(*otherwise, other)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Literal;
    use crate::lang::Typed;

    fn new(key: &str, value: Term) -> Member {
        Member::New { key: key.into(), value, typed: Typed::UNKNOWN }
    }

    fn flag(key: &str, truth: bool) -> Member {
        new(key, Term::Literal(Literal::Boolean(truth)))
    }

    fn settings(members: Vec<Member>) -> Placement {
        Placement::Last(new("settings", Term::Object(members)))
    }

    #[test]
    fn two_sites_that_make_one_object_share_it() {
        let each = vec![settings(vec![flag("a", true)]), settings(vec![flag("b", false)])];
        assert_eq!(merged(each), Ok(vec![settings(vec![flag("a", true), flag("b", false)])]));
    }

    #[test]
    fn two_values_for_one_key_need_a_person() {
        let each = vec![settings(vec![flag("a", true)]), settings(vec![flag("a", false)])];
        assert!(merged(each).is_err());
    }
}
