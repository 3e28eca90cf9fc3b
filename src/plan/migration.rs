//! One provider's migration, computed as far as programs ask for it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::derive::Sdks;
use super::file::{notation, print};
use super::nested::Index;
use super::record::Records;
use super::stated::{Stated, Statement, names};
use super::subject::{Kind, Outcome, Part, Subject, paths_of_token, token_like};
use super::survey::Survey;
use super::{Advice, Plan, Record, RecordId, Spelling, Symbol};
use crate::api::{Api, Field, Name, Package, Ty};
use crate::error::{Error, Result};
use crate::memo::Memo;

pub struct Migration {
    old: Package,
    new: Package,
    /// `None` for a plan alone.
    pub(super) sdks: Option<Sdks>,
    pub(super) stated: Stated,
    accepted: FxHashSet<String>,
    deprecations: bool,
    unmatched: Vec<String>,
    pub(super) caches: Caches,
}

/// Whatever depends on the plans and on the accepted suggestions.
#[derive(Default)]
pub(super) struct Caches {
    symbols: Memo<(Spelling, String), Option<Arc<Symbol>>>,
    outcomes: Memo<Subject, Outcome>,
    pub records: Records,
    pub nested_types: Memo<(String, Part), Arc<Index>>,
}

impl Migration {
    /// Compares two versions of one provider's SDK. With `deprecations`, code that still works
    /// also moves to its proven successor.
    pub fn derive(old: Arc<dyn Api>, new: Arc<dyn Api>, deprecations: bool) -> Result<Self> {
        let (from, to) = (old.package().clone(), new.package().clone());
        if from.provider != to.provider {
            return Err(Error::new(
                format!(
                    "the SDKs are of different providers, {} and {}",
                    from.provider, to.provider
                ),
                "give two versions of one provider's SDK",
            ));
        }
        Ok(Self::new(from, to, Some(Sdks::new(old, new, deprecations)), deprecations))
    }

    /// The migration that a plan describes, without the SDKs.
    pub fn from_plan(plan: &Plan, deprecations: bool) -> Self {
        let (old, new) = plan.packages();
        let mut migration = Self::new(old, new, None, deprecations);
        migration.overlay(plan);
        migration
    }

    fn new(old: Package, new: Package, sdks: Option<Sdks>, deprecations: bool) -> Self {
        let (stated, accepted, unmatched, caches) = Default::default();
        Self { old, new, sdks, stated, accepted, deprecations, unmatched, caches }
    }

    /// Adds a plan's changes, which override those of the same resource or property.
    pub fn overlay(&mut self, plan: &Plan) {
        for statement in plan.statements.iter().filter(|s| self.deprecations || !s.deprecated) {
            self.stated.add(statement);
        }
        if let Some(sdks) = &self.sdks {
            self.unmatched.extend(unmatched(plan, sdks));
        }
        self.caches = Caches::default();
    }

    /// Turns on the change that an `Advice` suggested. Earlier `RecordId`s are void afterwards.
    pub fn accept(&mut self, suggestion: &str) {
        self.accepted.insert(suggestion.to_owned());
        self.caches = Caches::default();
    }

    pub fn old_package(&self) -> &Package {
        &self.old
    }

    pub fn new_package(&self) -> &Package {
        &self.new
    }

    /// What a path below the package names in the old SDK. `None` for a module, a name that
    /// only the new SDK has, and, from a plan alone, a name that the plan does not touch.
    pub fn symbol(&self, spelling: Spelling, path: &[&str]) -> Option<Arc<Symbol>> {
        let find = || self.find_symbol(spelling, path).map(Arc::new);
        self.caches.symbols.get((spelling, path.join(".")), find)
    }

    /// Whether the old SDK has this module and the new one does not. A plan alone cannot tell.
    pub fn lost_module(&self, path: &[&str]) -> bool {
        let has = |api: &Arc<dyn Api>| !api.names(&path.join(".")).is_empty();
        self.sdks.as_ref().is_some_and(|sdks| !has(&sdks.new.api) && has(&sdks.old.api))
    }

    /// The resource or function with this old type token, in `Spelling::Schema`.
    pub fn by_token(&self, token: &str) -> Option<Arc<Symbol>> {
        let subject = self.subject_of_token(token)?;
        self.symbol(Spelling::Schema, &subject.path.split('.').collect::<Vec<_>>())
    }

    /// The new type token of a resource or function whose token changed.
    pub fn new_token(&self, old_token: &str) -> Option<String> {
        let Outcome::Renamed(successor) = self.outcome(&self.subject_of_token(old_token)?) else {
            return None;
        };
        let found = || self.sdks.as_ref()?.new.token(&successor.path);
        let token = successor.token.clone().or_else(found);
        Some(token.unwrap_or_else(|| token_like(old_token, &successor.path)))
            .filter(|token| token != old_token)
    }

    pub fn record(&self, id: RecordId) -> Arc<Record> {
        self.caches.records.get(id, |key| self.pair_up(key))
    }

    /// The new SDK's property of this name in what takes a record's place.
    pub fn new_property(&self, id: RecordId, name: &Name) -> Option<Field> {
        let key = self.caches.records.key(id);
        let subject = Subject::new(key.old.kind, key.new.as_ref()?);
        let fields = self.sdks.as_ref()?.new.fields(&subject, key.part)?;
        fields.into_iter().find(|field| names(name, &field.name))
    }

    /// The member of this name in one of the new SDK's nested types of input.
    pub fn new_member(&self, object: &Ty, name: &Name) -> Option<Field> {
        let members = self.sdks.as_ref()?.new.members(object, Part::Input);
        members.into_iter().find(|field| names(name, &field.name))
    }

    /// Words of which every affected symbol's spelling holds one, in every language, also
    /// as a type token. Compares the whole SDK, unless the migration is a plan alone.
    pub fn affected_words(&self) -> Vec<String> {
        Survey::of(self).words()
    }

    /// About how many bytes of SDK `affected_words` would read; 0 for a plan alone.
    pub fn cost_of_affected_words(&self) -> u64 {
        self.sdks.as_ref().map_or(0, |sdks| sdks.old.api.bytes() + sdks.new.api.bytes())
    }

    /// The whole migration as a plan.
    pub fn to_toml(&self) -> Result<String> {
        let survey = Survey::of(self);
        match self.unreadable().into_iter().next() {
            Some(error) => Err(error),
            None => Ok(print::plan(self, &survey)),
        }
    }

    /// Whether records list every property, not only those that a plan names.
    pub fn has_sdks(&self) -> bool {
        self.sdks.is_some()
    }

    /// The declarations that were needed so far and could not be read. They count as unchanged.
    pub fn unreadable(&self) -> Vec<Error> {
        self.sdks.iter().flat_map(|sdks| [sdks.old.faults(), sdks.new.faults()]).flatten().collect()
    }

    /// A message for each change in a plan whose subject the old SDK lacks: usually a typo.
    pub fn unmatched(&self) -> &[String] {
        &self.unmatched
    }

    /// Whether the old SDK has this resource, function or enum, or else a plan names it.
    pub(super) fn knows(&self, subject: &Subject) -> bool {
        match &self.sdks {
            Some(sdks) => sdks.old.kind(&subject.path) == Some(subject.kind),
            None => self.stated.mentions(subject),
        }
    }

    /// What became of anything but a nested type.
    pub(super) fn outcome(&self, subject: &Subject) -> Outcome {
        let derived = || self.sdks.as_ref().map_or(Outcome::Kept, |sdks| sdks.outcome(subject));
        let decided = || self.decide(subject, Part::Input, derived);
        match subject.kind {
            // There are very many, and nothing else depends on one.
            Kind::Constant => decided(),
            _ => self.caches.outcomes.get(subject.clone(), decided),
        }
    }

    /// What a plan states or else what is `derived`, with any accepted suggestion turned on.
    pub(super) fn decide(
        &self,
        subject: &Subject,
        part: Part,
        derived: impl FnOnce() -> Outcome,
    ) -> Outcome {
        let outcome = match self.stated.table(subject, part) {
            Some(table) if table.ignored => Outcome::Kept,
            table => table.and_then(|table| table.outcome.clone()).unwrap_or_else(derived),
        };
        match &outcome {
            Outcome::Removed { likely: Some(successor), .. }
                if self.is_accepted(&advice(subject, &outcome)) =>
            {
                Outcome::Renamed(successor.clone())
            }
            _ => outcome,
        }
    }

    pub(super) fn is_accepted(&self, advice: &Advice) -> bool {
        advice.suggestion.as_ref().is_some_and(|name| self.accepted.contains(name))
    }

    fn subject_of_token(&self, token: &str) -> Option<Subject> {
        let paths = paths_of_token(token, &self.old.provider);
        let both = |path| [Kind::Resource, Kind::Function].map(|kind| Subject::new(kind, path));
        paths.iter().flat_map(both).find(|subject| self.knows(subject))
    }
}

fn unmatched(plan: &Plan, sdks: &Sdks) -> Vec<String> {
    let is_found = |Statement { subject, part, table, .. }: &Statement| {
        let subject = Subject::new(subject.kind, subject.title());
        let has =
            |written| move |fields: Vec<Field>| fields.iter().any(|f| names(written, &f.name));
        match table.properties.first() {
            // It may switch off a new requirement.
            Some((_, change)) if change.ignored => true,
            Some((written, _)) => sdks.old.fields(&subject, *part).is_some_and(has(written)),
            None if subject.kind == Kind::Type => sdks.old.has_type(&subject.path, *part),
            None => sdks.old.kind(&subject.path) == Some(subject.kind),
        }
    };
    let changes = plan.statements.chunk_by(|one, other| one.line == other.line);
    let lost = changes.filter(|change| !change.iter().any(is_found));
    let message = |change: &[Statement]| {
        let Statement { subject, table, line, .. } = &change[0];
        let property = table.properties.first().map(|(name, _)| format!(".{}", name.camel));
        let (origin, path) = (plan.origin.display(), &subject.path);
        format!("{origin}:{line}: the old SDK has no {path}{}", property.unwrap_or_default())
    };
    lost.map(message).collect()
}

/// What to tell a person about a removed subject.
pub(super) fn advice(subject: &Subject, outcome: &Outcome) -> Advice {
    match outcome {
        Outcome::Removed { advice, likely: Some(successor) } => {
            let written = notation::write_path(subject.kind, &successor.path, &successor.python);
            Advice::suggesting(advice.clone(), &subject.path, &written)
        }
        Outcome::Removed { advice, .. } => Advice { text: advice.clone(), suggestion: None },
        Outcome::Kept | Outcome::Renamed(_) => Advice::default(),
    }
}
