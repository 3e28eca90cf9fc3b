//! What a handler decides about a site.

use crate::analyze::At;
use crate::ir::ExprId;
use crate::lang::{Action, Member};
use crate::report::{Certainty, Evidence};
use crate::text::Span;

use super::scene::Scene;

/// What changed in the SDK, in words.
#[derive(Debug, Clone)]
pub(super) struct Topic {
    pub kind: &'static str,
    /// Its first word is the subject. Other names of properties are in backticks.
    pub text: String,
    /// Sites with the same group are fixed together or not at all.
    pub group: Option<String>,
    pub source: Option<String>,
}

pub(super) struct Decision {
    pub unit: u32,
    pub span: Span,
    pub topic: Topic,
    pub outcome: Result<(Rewriting, String), Refusal>,
    /// Code that is reported or taken away with this site, so the names in it need nothing.
    pub covers: Vec<At>,
}

/// What fixes a site; nothing if it is right already.
#[derive(Debug, Clone, Default)]
pub(super) struct Rewriting {
    /// Each with an expression of the module that it is for.
    pub actions: Vec<(At, Action)>,
    /// Each with its `Record`. All those of one record are spelled together.
    pub placements: Vec<(At, Placement)>,
    /// The sites that share it are one fix.
    pub tie: Option<At>,
    /// The site's own text shows that it is written for the old SDK.
    pub is_evident: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Placement {
    /// These members, or none, take an entry's place.
    Instead(ExprId, Vec<Member>),
    Before(ExprId, Member),
    /// After the last member, if there is one.
    Last(Member),
}

/// Why a site needs a person.
#[derive(Debug, Clone)]
pub(super) struct Refusal {
    pub reason: String,
    pub evidence: Evidence,
    pub certainty: Certainty,
    pub suggestion: Option<String>,
    /// The other sites of its group must wait for it.
    pub blocks_group: bool,
}

impl Topic {
    pub fn new(kind: &'static str, text: String) -> Self {
        Self { kind, text, group: None, source: None }
    }

    #[must_use]
    pub fn in_group(self, group: Option<String>) -> Self {
        Self { group, ..self }
    }
}

impl Rewriting {
    pub fn of(at: At, action: Action, evidence: Evidence) -> Self {
        Self {
            actions: vec![(at, action)],
            is_evident: evidence == Evidence::Old,
            ..Self::default()
        }
    }

    pub fn evident(at: At, action: Action) -> Self {
        Self::of(at, action, Evidence::Old)
    }

    pub fn placing(record: At, placement: Placement, evidence: Evidence) -> Self {
        Self {
            placements: vec![(record, placement)],
            is_evident: evidence == Evidence::Old,
            ..Self::default()
        }
    }

    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.actions.extend(other.actions);
        self.placements.extend(other.placements);
        self.tie = self.tie.or(other.tie);
        self.is_evident |= other.is_evident;
        self
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty() && self.placements.is_empty() && self.tie.is_none()
    }

    /// The expressions that it replaces, and those within them that it quotes.
    pub fn replaced_and_quoted(&self) -> (Vec<At>, Vec<At>) {
        let (mut replaced, mut quoted) = (Vec::new(), Vec::new());
        for (at, action) in &self.actions {
            if let Action::Replace { value, with, .. } = action {
                replaced.push(at.with(*value));
                with.each_quoted(&mut |id| quoted.push(at.with(id)));
            }
        }
        for (record, placement) in &self.placements {
            let members = match placement {
                Placement::Instead(entry, members) => {
                    replaced.push(record.with(*entry));
                    &members[..]
                }
                Placement::Before(_, member) | Placement::Last(member) => {
                    std::slice::from_ref(member)
                }
            };
            members
                .iter()
                .for_each(|member| member.each_quoted(&mut |id| quoted.push(record.with(id))));
        }
        (replaced, quoted)
    }

    pub fn evidence(&self) -> Evidence {
        if self.is_evident { Evidence::Old } else { Evidence::Assumed }
    }
}

impl Placement {
    pub fn members_mut(&mut self) -> &mut [Member] {
        match self {
            Self::Instead(_, members) => members,
            Self::Before(_, member) | Self::Last(member) => std::slice::from_mut(member),
        }
    }
}

impl Refusal {
    /// The site's own text shows that it is broken.
    pub fn old(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            evidence: Evidence::Old,
            certainty: Certainty::Broken,
            suggestion: None,
            blocks_group: false,
        }
    }

    /// It is broken if it was written for the old SDK.
    pub fn assumed(reason: impl Into<String>) -> Self {
        Self { evidence: Evidence::Assumed, ..Self::old(reason) }
    }

    /// A value could not be followed, so it may be broken.
    pub fn unseen(reason: impl Into<String>) -> Self {
        Self { certainty: Certainty::Unseen, ..Self::assumed(reason) }
    }

    #[must_use]
    pub fn blocking(self) -> Self {
        Self { blocks_group: true, ..self }
    }
}

impl Decision {
    #[must_use]
    pub fn covering(mut self, code: At) -> Self {
        self.covers.push(code);
        self
    }
}

impl Scene<'_> {
    pub fn decide(
        &self,
        site: At,
        topic: Topic,
        outcome: Result<Rewriting, Refusal>,
        message: &str,
    ) -> Decision {
        let outcome = outcome.map(|rewriting| (rewriting, message.to_owned()));
        Decision {
            unit: site.unit,
            span: self.program.span(site),
            topic,
            outcome,
            covers: Vec::new(),
        }
    }

    pub fn refuse(&self, site: At, topic: Topic, refusal: Refusal) -> Decision {
        self.decide(site, topic, Err(refusal), "")
    }
}
