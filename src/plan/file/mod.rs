//! Plan files: reading them, and printing a migration as one. docs/plans.md is the reference.

mod compile;
mod entry;
mod format1;
pub mod notation;
pub mod print;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::stated::{Claim, ClaimTopic};
use super::subject::{Subject, names};
use super::version::VersionSpan;
use super::{Condition, Rule};
use crate::api::{Field, Name, Package, Side};
use crate::error::{Error, Result};
use crate::text::LineIndex;
use entry::ChangeTable;
use format1::KindedChange;

const FORMAT: u32 = 2;
const REMEDY: &str = "correct the plan; docs/plans.md describes the format";

#[derive(Debug, Clone)]
pub struct Plan {
    pub rules: Vec<Rule>,
    /// With the old version.
    package: Option<Package>,
    new_version: Option<String>,
    pub(super) refresh: bool,
    pub(super) items: Vec<PlanItem>,
    /// Those of the new SDK's properties that changes lead into, by their owner's path.
    pub(super) new_fields: NewFields,
}

pub type NewFields = BTreeMap<(Side, String), Vec<Field>>;

/// One `[[change]]`, for one of its subjects.
#[derive(Debug, Clone)]
pub struct PlanItem {
    /// The file and the line.
    pub origin: (Arc<Path>, usize),
    pub source: Option<String>,
    /// One for each step of its property's path, the subject's own first.
    pub claims: Vec<Arc<Claim>>,
    /// It holds only where its resource has chosen this successor.
    pub becomes: Option<String>,
    /// If it offers that choice, what a program must give the resource.
    pub chosen_when: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanDocument<C> {
    #[serde(rename = "format")]
    _format: u32,
    provider: Option<Spanned<String>>,
    from: Option<String>,
    to: Option<String>,
    npm: Option<String>,
    python: Option<String>,
    #[serde(default)]
    refresh: bool,
    #[serde(default)]
    sources: BTreeMap<String, String>,
    #[serde(default = "Vec::new")]
    change: Vec<Spanned<C>>,
    #[serde(default)]
    new: BTreeMap<Side, BTreeMap<String, BTreeMap<String, Spanned<String>>>>,
    #[serde(default)]
    rule: Vec<Rule>,
}

/// A plan's text, for messages.
struct PlanText<'a> {
    text: &'a str,
    origin: Arc<Path>,
    lines: LineIndex<'a>,
}

#[derive(Deserialize)]
struct Versioned {
    format: Option<Spanned<u32>>,
}

impl Plan {
    /// `origin` names the plan in messages.
    pub fn parse(text: &str, origin: &Path) -> Result<Self> {
        let file = PlanText { text, origin: origin.into(), lines: LineIndex::new(text.as_bytes()) };
        let table = toml::de::DeTable::parse(text).map_err(|error| file.invalid(&error))?;

        // A newer format may have any keys, so its number is read first.
        let mut head = table.get_ref().iter().filter(|(key, _)| key.get_ref() == "format");
        let head = head.next().map(|(key, value)| (key.clone(), value.clone()));
        let head =
            toml::de::Deserializer::from(Spanned::new(table.span(), head.into_iter().collect()));
        let Some(format) =
            Versioned::deserialize(head).map_err(|error| file.invalid(&error))?.format
        else {
            return Err(file.fault(0, "the plan has no `format`", "begin it with `format = 2`"));
        };
        match *format.get_ref() {
            1 => file.read(table.into(), |change: KindedChange| change.convert()),
            FORMAT => file.read(table.into(), |change: ChangeTable| {
                change.check_keys().map(|()| vec![change])
            }),
            _ => {
                let cause = format!(
                    "the plan has format {format}, and this sdkshift reads formats 1 and {FORMAT}"
                );
                Err(file.fault(
                    format.span().start,
                    &cause,
                    "use a newer sdkshift, or print the plan again",
                ))
            }
        }
    }

    pub fn is_of_the_same_upgrade(&self, other: &Self) -> bool {
        (&self.package, &self.new_version) == (&other.package, &other.new_version)
    }

    /// Takes in another file of the same plan.
    pub fn absorb(&mut self, other: Self) {
        self.refresh |= other.refresh;
        self.rules.extend(other.rules);
        self.items.extend(other.items);
        self.new_fields.extend(other.new_fields);
    }

    /// `None` if the plan holds only rules.
    pub fn provider(&self) -> Option<&str> {
        self.package.as_ref().map(|package| package.provider.as_str())
    }

    /// Its changes, unless it names the versions that it was printed for.
    pub fn hand_written_items(&self) -> &[PlanItem] {
        if self.new_version.is_none() { &self.items } else { &[] }
    }

    pub(super) fn packages(&self) -> (Package, Package) {
        let old = self.package.clone().unwrap_or_default();
        (old.clone(), Package { version: self.new_version.clone(), ..old })
    }

    pub(super) fn interval(&self) -> Option<VersionSpan> {
        VersionSpan::parse(self.package.as_ref()?.version.as_deref(), self.new_version.as_deref())
    }

    pub(super) fn claims(&self) -> impl Iterator<Item = &Arc<Claim>> {
        self.items.iter().flat_map(|item| &item.claims)
    }
}

impl PlanItem {
    /// `plan.toml:12`
    pub fn place(&self) -> String {
        format!("{}:{}", self.origin.0.display(), self.origin.1)
    }

    pub fn subject(&self) -> &Subject {
        &self.claims[0].subject
    }

    fn offers_its_successor(&self) -> bool {
        matches!(&self.claims[0].topic, ClaimTopic::Subject(stated) if stated.ignored)
            || !self.chosen_when.is_empty()
    }

    /// The steps of its property's path.
    pub fn path(&self) -> impl Iterator<Item = &Name> {
        self.claims.iter().filter_map(|claim| match &claim.topic {
            ClaimTopic::Property(property) => Some(&property.name),
            ClaimTopic::Subject(_) => None,
        })
    }
}

impl PlanText<'_> {
    fn fault(&self, offset: usize, cause: &str, remedy: &str) -> Error {
        Error::new(
            format!("{}:{}: {cause}", self.origin.display(), self.lines.line(offset)),
            remedy,
        )
    }

    fn invalid(&self, error: &toml::de::Error) -> Error {
        self.fault(error.span().map_or(0, |span| span.start), error.message(), REMEDY)
    }

    fn read<C: DeserializeOwned>(
        &self,
        table: toml::de::Deserializer,
        convert: impl Fn(C) -> std::result::Result<Vec<ChangeTable>, String>,
    ) -> Result<Plan> {
        let mut document =
            PlanDocument::<C>::deserialize(table).map_err(|error| self.invalid(&error))?;

        // A misspelt provider would match no import, and the run would look clean.
        if let Some(provider) = &document.provider {
            let names_packages = document.npm.is_some() || document.python.is_some();
            let is_allowed = |letter: char| {
                matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_')
                    || names_packages && letter.is_ascii_uppercase()
            };
            if provider.get_ref().is_empty() || !provider.get_ref().chars().all(is_allowed) {
                let cause = format!("{:?} is not a provider's name", provider.get_ref());
                let remedy = "write it as in type tokens, such as \"aws\" or \"azure-native\"";
                return Err(self.fault(provider.span().start, &cause, remedy));
            }
        }

        let (mut items, mut by_subject) = (Vec::new(), FxHashMap::<_, Vec<Arc<Claim>>>::default());
        for change in document.change {
            let at = change.span().start;
            if document.provider.is_none() {
                let remedy = "add one before the first change, such as `provider = \"aws\"`";
                return Err(self.fault(at, "a plan with changes needs a `provider`", remedy));
            }
            let invalid = |cause: String| self.fault(at, &cause, REMEDY);
            for table in convert(change.into_inner()).map_err(invalid)? {
                let source =
                    table.source.as_ref().map(|written| expanded(written, &document.sources));
                let (becomes, chosen_when) = compile::choice(&table).map_err(invalid)?;
                for claims in compile::claims(table, source.as_deref()).map_err(invalid)? {
                    let claims: Vec<_> = claims.into_iter().map(Arc::new).collect();
                    let last = &claims[claims.len() - 1];
                    let earlier =
                        by_subject.entry((last.subject.clone(), becomes.clone())).or_default();
                    if earlier.iter().any(|earlier| contradicts(earlier, last)) {
                        let remedy = "remove one of them, or give each its own `side`";
                        return Err(self.fault(
                            at,
                            "this change contradicts an earlier one",
                            remedy,
                        ));
                    }
                    earlier.push(last.clone());
                    let origin = (self.origin.clone(), self.lines.line(at));
                    items.push(PlanItem {
                        origin,
                        source: source.clone(),
                        claims,
                        becomes: becomes.clone(),
                        chosen_when: chosen_when.clone(),
                    });
                }
            }
        }

        for item in &items {
            let mut offers = items.iter().filter(|offer| offer.offers_its_successor());
            if let Some(successor) = &item.becomes
                && !offers.any(|offer| offer.becomes == item.becomes)
            {
                let cause =
                    format!("{}: no `when` in this file leads to `{successor}`", item.place());
                return Err(Error::new(cause, REMEDY));
            }
        }

        let mut new_fields = NewFields::new();
        for (side, owners) in document.new {
            for (owner, properties) in owners {
                let field = |(name, ty): (String, Spanned<String>)| {
                    let (name, required) =
                        (notation::name(name.trim_end_matches('!')), name.ends_with('!'));
                    let ty = notation::ty(ty.get_ref())
                        .map_err(|cause| self.fault(ty.span().start, &cause, REMEDY))?;
                    Ok(Field { name, ty, required, ..Field::default() })
                };
                new_fields.insert(
                    (side, owner),
                    properties.into_iter().map(field).collect::<Result<_>>()?,
                );
            }
        }
        document.rule.iter_mut().for_each(|rule| rule.locate(self.text, &self.origin));

        let package = document.provider.map(|provider| {
            let usual = usual_package(provider.get_ref());
            let (npm, python) = (document.npm.or(usual.npm), document.python.or(usual.python));
            Package { version: document.from, npm, python, ..usual }
        });
        let (rules, new_version, refresh) = (document.rule, document.to, document.refresh);
        Ok(Plan { rules, package, new_version, refresh, items, new_fields })
    }
}

/// `code:ec2/eip.go` begins with what `[sources]` has under `code`.
fn expanded(source: &str, sources: &BTreeMap<String, String>) -> String {
    let (name, rest) = source.split_once(':').unwrap_or((source, ""));
    sources.get(name).map_or_else(|| source.to_owned(), |start| format!("{start}{rest}"))
}

fn contradicts(earlier: &Claim, later: &Claim) -> bool {
    if earlier.validity != later.validity
        || !earlier.facets.iter().any(|f| later.facets.contains(f))
    {
        return false;
    }
    match (&earlier.topic, &later.topic) {
        (ClaimTopic::Subject(earlier), ClaimTopic::Subject(later)) => {
            earlier.clone().overlay(later)
        }
        (ClaimTopic::Property(earlier), ClaimTopic::Property(later))
            if names(&earlier.name, &later.name) =>
        {
            match (earlier.changes.as_deref(), later.changes.as_deref()) {
                _ if later.amends => earlier.clone().overlay(later),
                // Two changes may copy a value, but not to one place, and not if one says it has none.
                (Some([one]), Some([other]))
                    if one.when == other.when && one.is_pin() == other.is_pin() =>
                {
                    let is_lost = |change: &super::Change| change.advice().is_some();
                    one.phases().2 == other.phases().2
                        && !one.is_pin()
                        && one.destination().is_none_or(|to| !to.joins)
                        || is_lost(one)
                        || is_lost(other)
                }
                _ => false,
            }
        }
        _ => false,
    }
}

fn usual_package(provider: &str) -> Package {
    Package {
        provider: provider.to_owned(),
        npm: Some(format!("@pulumi/{provider}")),
        python: Some(format!("pulumi_{}", provider.replace('-', "_"))),
        ..Package::default()
    }
}
