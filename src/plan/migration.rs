//! One provider's migration, computed as far as programs ask for it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::derive::{Sdk, Sdks};
use super::file::{NewFields, PlanItem, print};
use super::nested::{EnumPairs, RecordsByType};
use super::plans::Plans;
use super::records::Records;
use super::stated::{Claim, ClaimTopic};
use super::subject::{Facet, Subject, SubjectKind, Succession, names, paths_of_token, token_like};
use super::survey::Survey;
use super::version::VersionSpan;
use super::{Advice, Choice, Plan, Record, RecordId, Spelling, Symbol, built_in};
use crate::api::path::split;
use crate::api::{Api, Ecosystem, Field, Name, Package, Ty};
use crate::error::{Error, Result};
use crate::memo::Memo;

#[derive(Default)]
pub struct Migration {
    old: Package,
    new: Package,
    /// `None` for a plan alone.
    pub(super) sdks: Option<Arc<Sdks>>,
    pub(super) plans: Plans,
    /// What `plans` were made from.
    built_in_plans: Vec<Plan>,
    given_plans: Vec<Plan>,
    /// Those that a program may make.
    pub(super) choices: Vec<Choice>,
    pub(super) chosen: Vec<Choice>,
    /// What the plans know of the new SDK.
    new_fields: NewFields,
    refresh: bool,
    /// For the checker: also a change without a source must fit the SDKs.
    pub(super) holds_every_plan_to_account: bool,
    accepted: FxHashSet<String>,
    pub(super) deprecations: bool,
    unmatched: Vec<String>,
    pub(super) caches: Caches,
}

/// Whatever depends on the plans and on the accepted suggestions.
#[derive(Default)]
pub(super) struct Caches {
    symbols: Memo<(Spelling, String), Option<Arc<Symbol>>>,
    pub successions: Memo<Subject, Succession>,
    pub records: Records,
    pub by_choices: Memo<Vec<Choice>, Arc<Migration>>,
    pub enum_pairs: Memo<String, Arc<EnumPairs>>,
    pub nested_types: Memo<(String, Facet), Arc<RecordsByType>>,
}

impl Migration {
    /// Compares two versions of one provider's SDK. With `deprecations`, code that still works
    /// also moves to its proven successor. The built-in plans whose versions they cross apply.
    pub fn derive(old: Arc<dyn Api>, new: Arc<dyn Api>, deprecations: bool) -> Result<Self> {
        let mut migration = Self::without_plans(old, new, deprecations)?;
        if let Some(bump) = migration.bump() {
            for plan in built_in::for_bump(&migration.old.provider, bump)? {
                migration.add_built_in(&plan);
            }
        }
        Ok(migration)
    }

    pub(super) fn without_plans(
        old: Arc<dyn Api>,
        new: Arc<dyn Api>,
        deprecations: bool,
    ) -> Result<Self> {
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
        Ok(Self::new(from, to, Some(Sdks::new(old, new, deprecations).into()), deprecations))
    }

    /// The migration that a plan describes, without the SDKs.
    pub fn from_plan(plan: &Plan, deprecations: bool) -> Self {
        let (old, new) = plan.packages();
        let mut migration = Self::new(old, new, None, deprecations);
        migration.overlay(plan);
        migration
    }

    fn new(old: Package, new: Package, sdks: Option<Arc<Sdks>>, deprecations: bool) -> Self {
        Self { old, new, sdks, deprecations, ..Self::default() }
    }

    /// The same SDKs and plans, with these choices made and no others open.
    pub(super) fn rebuilt_with(&self, chosen: &[Choice]) -> Self {
        let mut other =
            Self::new(self.old.clone(), self.new.clone(), self.sdks.clone(), self.deprecations);
        other.holds_every_plan_to_account = self.holds_every_plan_to_account;
        other.accepted.clone_from(&self.accepted);
        other.chosen = chosen.to_vec();
        self.built_in_plans.iter().for_each(|plan| other.add_built_in(plan));
        self.given_plans.iter().for_each(|plan| other.overlay(plan));
        other.choices.clear();
        other
    }

    /// Adds a plan's changes. They override those of the same subject or property, unless the plan
    /// is of a later upgrade than the one before it: then they follow its changes.
    pub fn overlay(&mut self, plan: &Plan) {
        self.given_plans.push(plan.clone());
        self.take_choices(plan);
        let plan = &self.in_own_spelling(plan.choosing(&self.chosen));
        let mut chain = std::mem::take(&mut self.plans.given);
        chain.add(plan, |claim| self.holds(claim), |claim| self.is_old(claim));
        // A plan that follows another names what is in between, which neither SDK need have.
        if self.sdks.is_some() && chain.stages.len() == 1 {
            let lost = plan
                .items
                .iter()
                .filter(|item| self.holds(&item.claims[0]) && !self.is_old(&item.claims[0]));
            self.unmatched.extend(lost.map(unmatched).collect::<Vec<_>>());
            self.unmatched.dedup();
        }
        if self.sdks.is_none() && chain.stages.len() > 1 {
            self.new.version = plan.packages().1.version;
        }
        self.plans.given = chain;
        self.take_facts(plan);
    }

    pub(super) fn add_built_in(&mut self, plan: &Plan) {
        self.built_in_plans.push(plan.clone());
        self.take_choices(plan);
        let plan = &self.in_own_spelling(plan.choosing(&self.chosen));
        let mut chain = std::mem::take(&mut self.plans.built_in);
        chain.add(plan, |claim| self.holds(claim), |_| true);
        self.plans.built_in = chain;
        self.take_facts(plan);
    }

    /// A Python SDK knows the member `Tier.Basic` only as `Tier.BASIC`.
    pub(super) fn in_own_spelling(&self, mut plan: Plan) -> Plan {
        let Some(sdks) =
            self.sdks.as_ref().filter(|_| self.old.ecosystem == Some(Ecosystem::Python))
        else {
            return plan;
        };
        let respell = |sdk: &Sdk, path: &mut String| {
            let (enumeration, name) = split(path);
            if let Some(member) = sdk.member_like(enumeration, name) {
                *path = member;
            }
        };
        for item in
            plan.items.iter_mut().filter(|item| item.subject().kind == SubjectKind::Constant)
        {
            let claim = Arc::make_mut(&mut item.claims[0]);
            respell(&sdks.old, &mut claim.subject.path);
            if let ClaimTopic::Subject(stated) = &mut claim.topic
                && let Some(Succession::Renamed(successor)) = &mut stated.succession
            {
                respell(&sdks.new, &mut successor.path);
            }
        }
        plan
    }

    fn take_facts(&mut self, plan: &Plan) {
        self.refresh |= plan.refresh;
        self.new_fields.extend(plan.new_fields.clone());
        self.caches = Caches::default();
    }

    /// The versions of the two SDKs.
    pub(super) fn bump(&self) -> Option<VersionSpan> {
        self.sdks.as_ref()?;
        VersionSpan::parse(self.old.version.as_deref(), self.new.version.as_deref())
    }

    pub(super) fn holds(&self, claim: &Claim) -> bool {
        (self.deprecations || !claim.validity.deprecated) && claim.validity.holds(self.bump())
    }

    /// Whether the old SDK has what a claim is about.
    fn is_old(&self, Claim { subject, facets, topic, .. }: &Claim) -> bool {
        let Some(sdks) = &self.sdks else { return false };
        let subject = Subject::new(subject.kind, subject.title());
        facets.iter().any(|&facet| match topic {
            ClaimTopic::Property(stated) => {
                // These may name what only the new SDK has.
                let is_new = stated.ignored
                    || stated.newly_required
                    || stated.name.camel == "id"
                    || stated.remains.is_some()
                    || stated.changes.as_ref().is_some_and(|all| {
                        !stated.amends && all.iter().all(|change| !change.phases().0.is_empty())
                    });
                let has = |fields: Vec<Field>| {
                    is_new || fields.iter().any(|f| names(&stated.name, &f.name))
                };
                sdks.old.fields(&subject, facet).is_some_and(has)
            }
            ClaimTopic::Subject(_) if subject.kind == SubjectKind::Type => {
                sdks.old.has_type(&subject.path, facet)
            }
            ClaimTopic::Subject(_) => self.knows(&subject),
        })
    }

    /// Turns on the change that an `Advice` suggested. Earlier `RecordId`s are void afterwards.
    pub fn accept(&mut self, suggestion: &str) {
        self.accepted.insert(suggestion.to_owned());
        self.caches = Caches::default();
    }

    /// `None` for a plan alone.
    pub fn old_api(&self) -> Option<&dyn Api> {
        self.sdks.as_ref().map(|sdks| &*sdks.old.api)
    }

    pub fn new_api(&self) -> Option<&dyn Api> {
        self.sdks.as_ref().map(|sdks| &*sdks.new.api)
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
        // Typed languages keep a module's nested types in folders of it.
        let path = match path {
            [module @ .., "inputs" | "outputs" | "enums"] => module,
            _ => path,
        };
        let has = |api: &Arc<dyn Api>| !api.names(&path.join(".")).is_empty();
        self.sdks.as_ref().is_some_and(|sdks| !has(&sdks.new.api) && has(&sdks.old.api))
    }

    /// Whether only the old npm package has a file or a folder for an import of this path.
    pub fn lost_file(&self, path: &[&str]) -> bool {
        self.sdks.as_ref().is_some_and(|sdks| {
            let (old, new) = (&sdks.old.api, &sdks.new.api);
            old.has_file(path) && !new.has_file(path) && !new.has_file(&[path, &["index"]].concat())
        })
    }

    /// The file of the same name and text in a module that moved down, as `lb` to `classic.lb`.
    pub fn moved_file(&self, path: &[&str]) -> Option<Vec<String>> {
        let sdks = self.sdks.as_ref()?;
        let ((name, module), text) = (path.split_last()?, sdks.old.api.file_text(path)?);
        sdks.new.api.modules().iter().find_map(|other| {
            let mut steps: Vec<_> = other.split_terminator('.').collect();
            let is_namesake = steps.ends_with(module);
            steps.push(name);
            let is_same = is_namesake && sdks.new.api.file_text(&steps)? == text;
            is_same.then(|| steps.into_iter().map(str::to_owned).collect())
        })
    }

    /// The resource or function with this old type token, in `Spelling::Schema`.
    pub fn by_token(&self, token: &str) -> Option<Arc<Symbol>> {
        let subject = self.subject_of_token(token)?;
        self.symbol(Spelling::Schema, &subject.path.split('.').collect::<Vec<_>>())
    }

    /// The new type token of a resource or function whose token changed.
    pub fn new_token(&self, old_token: &str) -> Option<String> {
        let Succession::Renamed(successor) = self.succession(&self.subject_of_token(old_token)?)
        else {
            return None;
        };
        let found = || self.sdks.as_ref()?.new.token(&successor.path);
        let token = successor.token.clone().or_else(found);
        Some(token.unwrap_or_else(|| token_like(old_token, &successor.path)))
            .filter(|token| token != old_token)
    }

    pub fn record(&self, id: RecordId) -> Arc<Record> {
        self.caches.records.get(id, |key| self.build_record(key).0)
    }

    /// The new SDK's property of this name in what takes a record's place.
    pub fn new_property(&self, id: RecordId, name: &Name) -> Option<Field> {
        let key = self.caches.records.key(id);
        self.new_fields(&key.successor()?, key.facet)
            .into_iter()
            .find(|field| names(name, &field.name))
    }

    /// Whether an input's type in TypeScript went from `Input<T>` to `Input<T | undefined>`.
    pub fn now_resolves_to_nothing(&self, id: RecordId, name: &Name) -> bool {
        let does = |fields: &[Field]| {
            fields.iter().any(|field| field.name == *name && field.may_resolve_to_nothing)
        };
        let fields =
            self.sdks.as_ref().and_then(|sdks| sdks.both_fields(&self.caches.records.key(id)));
        fields.is_some_and(|(old, new)| does(&new) && !does(&old))
    }

    /// The member of this name in one of the new SDK's nested types of input.
    pub fn new_member(&self, object: &Ty, name: &Name) -> Option<Field> {
        let Ty::Object(path) = object else { return None };
        let members = self.new_fields(&Subject::new(SubjectKind::Type, path), Facet::Input);
        members.into_iter().find(|field| names(name, &field.name))
    }

    /// From a plan alone, only those that its changes lead into.
    pub(super) fn new_fields(&self, subject: &Subject, facet: Facet) -> Vec<Field> {
        let fields = match &self.sdks {
            Some(sdks) => sdks.new.fields(subject, facet),
            None => self.new_fields.get(&(facet.side(), subject.path.clone())).cloned(),
        };
        fields.unwrap_or_default()
    }

    /// Whether a plan says that the upgrade needs `pulumi up --refresh --run-program` once.
    pub fn needs_refresh(&self) -> bool {
        self.refresh
    }

    /// The first version of the provider that reads the state of the resource at this old path,
    /// if a plan knows that its shape changed, and whether the new SDK is at least that version.
    pub fn state_since(&self, path: &str) -> Option<(String, bool)> {
        let first = self.facts(&Subject::new(SubjectKind::Resource, path)).state_since?;
        Some((first.to_string(), self.bump().is_none_or(|bump| bump.to >= first)))
    }

    /// Whether the new version reads that state if the lists that changed shape in it are empty.
    pub fn reads_empty_state(&self, path: &str) -> bool {
        let first = self.facts(&Subject::new(SubjectKind::Resource, path)).empty_state_since;
        first.zip(self.bump()).is_some_and(|(first, bump)| bump.to >= first)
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
            None => {
                self.plans.stages().any(|stage| stage.mentions(subject))
                    || subject.kind == SubjectKind::Resource
                        && self.choices_of(&subject.path).next().is_some()
            }
        }
    }

    pub(super) fn is_accepted(&self, advice: &Advice) -> bool {
        advice.suggestion.as_ref().is_some_and(|name| self.accepted.contains(name))
    }

    fn subject_of_token(&self, token: &str) -> Option<Subject> {
        let paths = paths_of_token(token, &self.old.provider);
        let both = |path| {
            [SubjectKind::Resource, SubjectKind::Function].map(|kind| Subject::new(kind, path))
        };
        paths.iter().flat_map(both).find(|subject| self.knows(subject))
    }
}

fn unmatched(item: &PlanItem) -> String {
    let property = item.path().next().map(|name| format!(".{}", name.camel));
    format!(
        "{}: the old SDK has no {}{}",
        item.place(),
        item.subject().path,
        property.unwrap_or_default()
    )
}
