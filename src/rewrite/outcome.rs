//! What is decided about a site, and how decisions become a report.

use std::collections::BTreeMap;

use super::{Findings, Sites};
use crate::analyze::At;
use crate::lang::Action;
use crate::report::{Evidence, Finding, Fix};
use crate::text::Span;

/// An action, and an expression of the module that it is for.
pub(super) type Steps = Vec<(At, Action)>;

/// What changed in the SDK.
#[derive(Debug, Clone)]
pub(super) struct Change {
    pub kind: &'static str,
    pub text: String,
    /// Sites with the same group are fixed together or not at all.
    pub group: Option<String>,
}

/// Why a site needs a person.
#[derive(Debug, Clone)]
pub(super) struct Refusal {
    pub reason: String,
    pub evidence: Evidence,
    pub suggestion: Option<String>,
    /// The other sites of its group must wait for it.
    pub blocks_group: bool,
}

impl Refusal {
    pub fn old(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            evidence: Evidence::Old,
            suggestion: None,
            blocks_group: false,
        }
    }

    pub fn assumed(reason: impl Into<String>) -> Self {
        Self { evidence: Evidence::Assumed, ..Self::old(reason) }
    }

    pub fn blocking(self) -> Self {
        Self { blocks_group: true, ..self }
    }
}

pub(super) struct Outcome {
    unit: u32,
    span: Span,
    change: Change,
    result: Result<(Steps, String, Evidence), Refusal>,
}

impl Sites<'_> {
    pub(super) fn fix(
        &mut self,
        site: At,
        change: &Change,
        steps: Steps,
        message: impl Into<String>,
        evidence: Evidence,
    ) {
        if !steps.is_empty() {
            let (span, result) = (self.program.span(site), Ok((steps, message.into(), evidence)));
            self.outcomes.push(Outcome { unit: site.unit, span, change: change.clone(), result });
        }
    }

    pub(super) fn refuse(&mut self, site: At, change: &Change, refusal: Refusal) {
        self.refuse_span(site.unit, self.program.span(site), change, refusal);
    }

    pub(super) fn refuse_span(&mut self, unit: u32, span: Span, change: &Change, refusal: Refusal) {
        self.findings.met_unknown = true;
        self.outcomes.push(Outcome { unit, span, change: change.clone(), result: Err(refusal) });
    }

    pub(super) fn has_outcome_in(&self, unit: u32, span: Span) -> bool {
        self.outcomes.iter().any(|outcome| outcome.unit == unit && outcome.span.overlaps(span))
    }

    pub(super) fn finish(mut self) -> Findings {
        let mut outcomes = std::mem::take(&mut self.outcomes);
        outcomes.sort_by(|a, b| {
            (a.unit, a.span, &a.change.text).cmp(&(b.unit, b.span, &b.change.text))
        });
        outcomes.dedup_by(|a, b| {
            (a.unit, a.span, &a.change.text, a.result.is_ok())
                == (b.unit, b.span, &b.change.text, b.result.is_ok())
        });
        let mut groups: BTreeMap<String, Option<Fix>> = BTreeMap::new();
        for outcome in outcomes {
            let group = outcome.change.group.clone();
            match (self.spell(outcome), group) {
                (Ok(fix), None) => self.findings.report.fixes.push(fix),
                (Ok(fix), Some(group)) => {
                    if let Some(whole) = groups.entry(group).or_insert(Some(Fix::default())) {
                        whole.sites.extend(fix.sites);
                        whole.edits.extend(fix.edits);
                    }
                }
                (Err((finding, blocks)), group) => {
                    groups.extend(group.filter(|_| blocks).map(|group| (group, None)));
                    self.findings.report.manual.push(*finding);
                }
            }
        }
        self.findings.report.fixes.extend(groups.into_values().flatten());
        self.findings.report.fixes.retain(|fix| !fix.edits.is_empty());
        self.findings
    }

    /// `Err` holds the manual site, and whether its group must wait for it.
    fn spell(&self, outcome: Outcome) -> Result<Fix, (Box<Finding>, bool)> {
        let Outcome { unit, span, change, result } = outcome;
        let finding = |message: String, evidence, suggestion| Finding {
            file: self.program.units[unit as usize].module.file.clone(),
            span,
            kind: change.kind,
            change: change.text.clone(),
            message,
            evidence,
            suggestion,
            certainty: crate::report::Certainty::Broken,
            source: None,
        };
        let (steps, message, evidence) = result.map_err(|refusal| {
            (
                finding(refusal.reason, refusal.evidence, refusal.suggestion).into(),
                refusal.blocks_group,
            )
        })?;
        let mut edits = Vec::new();
        for (at, action) in &steps {
            let module = self.program.module(*at);
            let spelled = match module.is_broken(module.span(at.id)) {
                true => Err("The statement has a syntax error, or syntax that sdkshift cannot parse. Change it by hand.".into()),
                false => self.program.language.spell(module, action),
            };
            let spelled =
                spelled.map_err(|reason| (finding(reason, evidence, None).into(), true))?;
            edits.extend(spelled.into_iter().map(|edit| (module.file.clone(), edit)));
        }
        // A language may find that the code is right as it stands.
        let sites =
            if edits.is_empty() { Vec::new() } else { vec![finding(message, evidence, None)] };
        Ok(Fix { sites, edits })
    }
}
