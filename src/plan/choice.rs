//! A resource whose successor depends on what a program gives it. A program that makes the same
//! choice everywhere gets a migration of its own, in which that is an ordinary rename.

use std::sync::Arc;

use super::file::PlanItem;
use super::stated::ClaimTopic;
use super::subject::{Subject, SubjectKind};
use super::{Condition, Migration, Plan};

/// `DlpProfile` becomes `DlpCustomProfile` where its `type` is "custom".
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Choice {
    pub resource: String,
    pub when: Vec<Condition>,
    pub successor: String,
}

impl Choice {
    /// A nested type goes with the resource that it is named after.
    pub(super) fn covers(&self, subject: &Subject) -> bool {
        match subject.kind {
            SubjectKind::Type => subject.path.starts_with(&self.resource),
            _ => subject.path == self.resource,
        }
    }

    /// `inputs` are the old ones, with camelCase keys.
    pub(super) fn is_made_by(&self, inputs: &serde_json::Value) -> bool {
        self.when.iter().all(|condition| condition.holds(inputs))
    }
}

impl Migration {
    /// The same migration, with these choices made. Its `RecordId`s are its own.
    pub fn choosing(&self, chosen: &[Choice]) -> Arc<Self> {
        self.caches.by_choices.get(chosen.to_vec(), || Arc::new(self.rebuilt_with(chosen)))
    }

    /// The migration in which an entry for one successor holds, if that choice is open.
    pub(super) fn choosing_for(&self, item: &PlanItem) -> Option<Arc<Self>> {
        let choice = self.choices.iter().find(|choice| item.belongs_to(choice))?;
        Some(self.choosing(std::slice::from_ref(choice)))
    }

    /// Those that are open for the resource at this old path, in the plan's order.
    pub(super) fn choices_of<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Choice> {
        self.choices.iter().filter(move |choice| choice.resource == path)
    }

    /// Takes a plan's choices. Whatever it says of a resource's fate voids the earlier ones.
    pub(super) fn take_choices(&mut self, plan: &Plan) {
        let mut choices = std::mem::take(&mut self.choices);
        let items = || plan.items.iter().filter(|item| self.holds(&item.claims[0]));
        for item in items().filter(|item| item.states_fate()) {
            choices.retain(|earlier| earlier.resource != item.subject().path);
        }
        choices.extend(items().filter_map(PlanItem::choice));
        self.choices = choices;
    }
}

impl Plan {
    /// The entries for a chosen successor take the place of all others on their subject.
    pub(super) fn choosing(&self, chosen: &[Choice]) -> Self {
        let is_chosen = |item: &PlanItem| chosen.iter().any(|choice| item.belongs_to(choice));
        let replaced: Vec<_> =
            self.items.iter().filter(|item| is_chosen(item)).map(PlanItem::subject).collect();
        let mut plan = self.clone();
        plan.items.retain(|item| match item.becomes {
            Some(_) => is_chosen(item),
            None => !replaced.contains(&item.subject()),
        });
        plan
    }
}

impl PlanItem {
    /// The choice that it offers, if it is a `to` with a `when`.
    pub(super) fn choice(&self) -> Option<Choice> {
        if self.chosen_when.is_empty() {
            return None;
        }
        Some(Choice {
            resource: self.subject().path.clone(),
            when: self.chosen_when.clone(),
            successor: self.becomes.clone()?,
        })
    }

    pub(super) fn belongs_to(&self, choice: &Choice) -> bool {
        self.becomes.as_ref() == Some(&choice.successor) && choice.covers(self.subject())
    }

    fn states_fate(&self) -> bool {
        matches!(&self.claims[0].topic, ClaimTopic::Subject(stated)
            if stated.ignored || stated.succession.is_some())
    }
}
