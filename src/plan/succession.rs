//! What becomes of a resource, function, type or constant: what plans state, over what is derived.

use super::file::notation;
use super::stated::StatedSubject;
use super::subject::{Facet, Subject, SubjectKind, Succession};
use super::version::ProviderVersion;
use super::{Advice, Migration};

/// What else a program that uses a subject must do or know.
pub struct SubjectFacts {
    /// See `Symbol::alias`.
    pub alias: Option<String>,
    pub notes: Vec<String>,
    pub source: Option<String>,
    pub state_since: Option<ProviderVersion>,
    pub empty_state_since: Option<ProviderVersion>,
}

impl Migration {
    /// What became of anything but a nested type.
    pub(super) fn succession(&self, subject: &Subject) -> Succession {
        let derived = || {
            self.sdks.as_ref().map_or(Succession::Kept, |sdks| {
                sdks.succession(subject, &|path| self.enums_in_place_of(path))
            })
        };
        let decided = || self.decide(subject, Facet::Input, derived);
        match subject.kind {
            // There are very many, and nothing else depends on one.
            SubjectKind::Constant => decided(),
            _ => self.caches.successions.get(subject.clone(), decided),
        }
    }

    /// What a plan states or else what is `derived`, with any accepted suggestion turned on.
    pub(super) fn decide(
        &self,
        subject: &Subject,
        facet: Facet,
        derived: impl FnOnce() -> Succession,
    ) -> Succession {
        let stated = self.plans.subject(subject, facet, None);
        let succession = match (self.check_successor(subject, facet, &stated), stated.succession) {
            _ if stated.ignored => Succession::Kept,
            (Err(cause), _) => {
                let advice = format!("The reviewed plan does not fit these two versions: {cause}.");
                Succession::Removed { advice, likely: None }
            }
            (Ok(()), Some(Succession::Renamed(mut successor))) => {
                if let Some(sdks) = self.sdks.as_ref().filter(|_| stated.source.is_some()) {
                    successor = sdks.successor(subject.kind, &successor.path);
                }
                Succession::Renamed(successor)
            }
            (Ok(()), stated) => stated.unwrap_or_else(derived),
        };
        match &succession {
            Succession::Removed { likely: Some(successor), .. }
                if self.is_accepted(&advice(subject, &succession)) =>
            {
                Succession::Renamed(successor.clone())
            }
            _ => succession,
        }
    }

    /// `Err` is why a stated rename cannot be made. A user's own is taken at its word.
    pub(super) fn check_successor(
        &self,
        subject: &Subject,
        facet: Facet,
        stated: &StatedSubject,
    ) -> Result<(), String> {
        let Some(Succession::Renamed(successor)) = &stated.succession else { return Ok(()) };
        let Some(sdks) = &self.sdks else {
            if stated.alias.as_deref() == Some("") {
                return Err("without the SDKs, `alias` must be the old type token".into());
            }
            return Ok(());
        };
        if stated.source.is_none() && !self.holds_every_plan_to_account {
            return Ok(());
        }
        let exists = match subject.kind {
            SubjectKind::Type => sdks.new.has_type(&successor.path, facet),
            // A hand-written type may have become an enum.
            SubjectKind::Enum | SubjectKind::Constant => {
                matches!(
                    sdks.new.kind(&successor.path),
                    Some(SubjectKind::Enum | SubjectKind::Constant)
                )
            }
            kind => sdks.new.kind(&successor.path) == Some(kind),
        };
        if !exists {
            return Err(format!("the new SDK has no `{}`", successor.path));
        }
        if subject.kind == SubjectKind::Resource
            && stated.alias.is_none()
            && self.lacks_alias(subject, &successor.path).is_some()
        {
            return Err(format!(
                "`{}` has no alias for this type, so Pulumi would delete the resource",
                successor.path
            ));
        }
        Ok(())
    }

    /// The old token, unless the successor takes over its state by itself.
    fn lacks_alias(&self, resource: &Subject, successor: &str) -> Option<String> {
        let sdks = self.sdks.as_ref()?;
        sdks.old
            .token(&resource.path)
            .filter(|old| !old.is_empty() && !sdks.new.tokens(successor).contains(old))
    }

    pub(super) fn facts(&self, subject: &Subject) -> SubjectFacts {
        let succession = match subject.kind {
            SubjectKind::Resource | SubjectKind::Function => self.succession(subject),
            _ => Succession::Kept,
        };
        let mut stated =
            self.plans.subject(subject, Facet::Input, self.fresh_heir(subject, &succession));
        let alias = match (&succession, stated.alias) {
            (Succession::Renamed(successor), Some(token)) if token.is_empty() => {
                self.lacks_alias(subject, &successor.path)
            }
            (Succession::Renamed(_), token) => token,
            _ => None,
        };
        if let Some((sdks, new)) = self.sdks.as_ref().zip(succession.new_path(&subject.path)) {
            stated.notes.extend(
                sdks.notes(subject, new)
                    .into_iter()
                    .filter(|note| !stated.notes.contains(note))
                    .collect::<Vec<_>>(),
            );
        }
        if stated.ignored {
            stated.notes.clear();
        }
        SubjectFacts {
            alias,
            notes: stated.notes,
            source: stated.source,
            state_since: stated.state_since,
            empty_state_since: stated.empty_state_since,
        }
    }

    /// A successor that the old SDK lacks. A later plan may know the subject only under that name.
    pub(super) fn fresh_heir<'a>(
        &self,
        subject: &Subject,
        succession: &'a Succession,
    ) -> Option<&'a str> {
        let Succession::Renamed(successor) = succession else { return None };
        let is_fresh = self.sdks.as_ref()?.old.kind(&successor.path) != Some(subject.kind);
        is_fresh.then_some(&successor.path)
    }
}

/// What to tell a person about a removed subject.
pub fn advice(subject: &Subject, succession: &Succession) -> Advice {
    match succession {
        Succession::Removed { advice, likely: Some(successor) } => {
            let written = notation::write_path(subject.kind, &successor.path, &successor.python);
            Advice::suggesting(advice.clone(), &subject.path, &written)
        }
        Succession::Removed { advice, .. } => Advice { text: advice.clone(), suggestion: None },
        Succession::Kept | Succession::Renamed(_) | Succession::Inlined(_) => Advice::default(),
    }
}
