//! What to tell a person about a property that has no proven successor.

use super::properties::{PropertyMatcher, named, pointed_to};
use super::prose;
use super::values::{needs_split, other_meaning};
use super::words::{self, only};
use crate::api::{Field, Ty};
use crate::plan::subject::{Facet, fold};
use crate::plan::{Advice, Destination, Holder};

const UNPROVEN: &str = "but nothing proves that it takes the same value";

/// A property that may take the place of a lost one.
struct Candidate {
    to: Destination,
    field: Field,
    /// The object that holds it requires others too.
    lacks_company: bool,
}

impl PropertyMatcher<'_, '_> {
    /// Names the likely successor, and suggests it if a move there could be right.
    pub fn removal(&self, field: &Field, lost: &[&Field]) -> Advice {
        let quoted = words::quote(field.deprecation.as_deref());
        if let Some(candidate) = self.likely_successor(field, lost) {
            return self.hint(field, &candidate, quoted);
        }
        let is_explained = field.deprecation.is_some() || self.key.facet == Facet::Output;
        let is_output = self.key.facet == Facet::Input
            && named(&self.resource_outputs(), &field.name).is_some();
        let state = is_output.then_some("It is now only an output.");
        let remedy = if is_explained {
            None
        } else if words::is_safeguard(&field.name) {
            Some("It may have been a safeguard, so find out what replaces it before you remove it.")
        } else {
            is_output.then_some("Remove it, unless another input or resource must now set it.")
        };
        words::sentences([quoted, state.map(str::to_owned), remedy.map(str::to_owned)]).into()
    }

    /// With `--deprecations`, advice on a property that still works and names an unproven successor.
    pub fn deprecation(&self, kept: &Field) -> Option<Advice> {
        if !self.sdks.deprecations || self.is_pulumis_own(kept) {
            return None;
        }
        let successor = only(pointed_to(kept, self.new)).filter(|new| new.deprecation.is_none())?;
        let said = format!(
            "{} \"{}\".",
            Advice::STILL_WORKS,
            kept.deprecation.as_ref()?.trim_end_matches('.')
        );
        Some(self.hint(kept, &Candidate::beside(successor), Some(said)))
    }

    fn hint(&self, field: &Field, candidate: &Candidate, quoted: Option<String>) -> Advice {
        let (new, written) = (&candidate.field, String::from(candidate.to.clone()));
        let obstacle = if needs_split(field, new) {
            Some("which takes as a list the values that this string held together")
        } else if words::contrast(&field.name, &new.name) {
            Some("whose name suggests that it takes a different value")
        } else if self.between(field, new).innermost().affects_value()
            || !self.is_same_type(field, new) && !self.is_flip(field, new)
        {
            Some("which has another type")
        } else if candidate.lacks_company {
            Some("in an object that requires other properties too")
        } else {
            other_meaning(field, new, self.key.facet.side())
        };
        let doubt = obstacle.unwrap_or(if self.replaces_several(new) {
            "which replaces several properties, so it may take another value"
        } else {
            UNPROVEN
        });
        let holders = candidate
            .to
            .through
            .iter()
            .map(|h| h.name.camel.clone() + if h.is_list { "[]." } else { "." });
        let path = holders.collect::<String>() + &new.name.camel;
        let text =
            words::sentences([quoted, Some(format!("The likely successor is `{path}`, {doubt}."))]);
        if obstacle.is_some() {
            return text.into();
        }
        Advice::suggesting(
            text,
            &format!("{}.{}", self.key.old.title(), field.name.camel),
            &written,
        )
    }

    /// What a deprecation names, or else the one property that resembles this one and no other
    /// of the `lost`, here or inside a sibling.
    fn likely_successor(&self, field: &Field, lost: &[&Field]) -> Option<Candidate> {
        let resemble = |old: &Field, new: &Field| {
            words::differ_in_number(&old.name, &new.name)
                || named(self.old, &new.name).is_none()
                    && (words::qualifies(&old.name, &new.name)
                        || fold(&old.name.camel) == fold(&new.name.camel)
                        || !old.description.is_empty() && old.description == new.description)
                    && self.is_same_type(old, new)
        };
        let pointed = pointed_to(field, self.new);
        if !pointed.is_empty() {
            let named = only(pointed)?;
            return Some(self.inside(field, &[named]).unwrap_or_else(|| Candidate::beside(named)));
        }
        // A guess must not contradict what the SDK said.
        let said = field.deprecation.as_deref().unwrap_or_default();
        if prose::denies_successor(said) || self.is_pulumis_own(field) {
            return None;
        }
        let says_other = |candidate: &Candidate| {
            let is_named = |name: &crate::api::Name| fold(said).contains(&fold(&name.camel));
            said.to_lowercase().contains("instead") && !candidate.to.names().any(is_named)
        };
        let likely =
            only(self.new.iter().filter(|new| resemble(field, new) && !self.is_pulumis_own(new)));
        let beside =
            likely.filter(|likely| only(lost.iter().filter(|old| resemble(old, likely))).is_some());
        let found =
            beside.map(Candidate::beside).or_else(|| self.inside(field, &Vec::from_iter(self.new)));
        found.filter(|candidate| !says_other(candidate))
    }

    /// The one new member of these siblings' objects that has the property's name or description.
    /// Failing that, the one new sibling whose name has the same words.
    fn inside(&self, field: &Field, siblings: &[&Field]) -> Option<Candidate> {
        let (mut found, mut holders) = (Vec::new(), Vec::new());
        for holder in siblings.iter().filter(|holder| matches!(holder.ty.element(), Ty::Object(_)))
        {
            let members = self.sdks.new.members(holder.ty.element(), self.key.facet);
            let before = named(self.old, &holder.name)
                .map(|old| self.sdks.old.members(old.ty.element(), self.key.facet));
            if before.is_none() && words::have_same_roots(&field.name, &holder.name) {
                holders.push(Candidate::beside(holder));
            }
            for member in &members {
                let is_alike = member.name == field.name && !super::moves::is_common(&field.name)
                    || fold(&field.name.camel)
                        == fold(&holder.name.camel) + &fold(&member.name.camel)
                    || !field.description.is_empty() && field.description == member.description;
                if is_alike && named(before.as_deref().unwrap_or_default(), &member.name).is_none()
                {
                    let through = vec![Holder {
                        name: holder.name.clone(),
                        is_list: matches!(holder.ty, Ty::List(_)),
                    }];
                    found.push(Candidate {
                        to: Destination { through, ..Destination::named(member.name.clone()) },
                        field: member.clone(),
                        lacks_company: self.key.facet != Facet::Output
                            && members.iter().any(|other| other.required && other != member),
                    });
                }
            }
        }
        only(found).or_else(|| only(holders))
    }
}

impl Candidate {
    fn beside(field: &Field) -> Self {
        Self {
            to: Destination::named(field.name.clone()),
            field: field.clone(),
            lacks_company: false,
        }
    }
}
