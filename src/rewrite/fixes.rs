//! From decisions to a report: which land together, and their edits in the program's language.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Findings;
use super::decision::{Decision, Placement, Refusal, Rewriting};
use super::evidence::{edited_input, may_erase_evidence};
use super::placements::rearrangement;
use super::scene::Scene;
use super::unused::unused_imports;
use super::wording;
use crate::analyze::{At, Kind};
use crate::lang::{Action, Page};
use crate::report::{Finding, Fix};
use crate::text::Edit;

const BROKEN: &str =
    "The statement has a syntax error, or syntax that sdkshift cannot parse. Change it by hand.";
const WAITS: &str = "It must change together with another site, which needs a person. Deal with that, then run again.";

/// What makes decisions one fix.
#[derive(PartialEq, Eq, Hash)]
enum Tie {
    Group(String),
    Code(At),
    /// A file's imports are rewritten at once.
    Imports(u32),
}

struct Speller<'s, 'a> {
    scene: &'s Scene<'a>,
    declared: Vec<RefCell<FxHashSet<String>>>,
}

pub(super) fn spell(scene: &Scene, mut decisions: Vec<Decision>) -> Findings {
    decisions.retain(|decision| !decision.outcome.as_ref().is_ok_and(|(edit, _)| edit.is_empty()));
    let key = |decision: &Decision| {
        (decision.unit, decision.span, decision.topic.text.clone(), decision.outcome.is_ok())
    };
    decisions.sort_by_cached_key(key);
    decisions.dedup_by(|one, other| {
        (one.unit, one.span) == (other.unit, other.span) && key(one) == key(other)
    });
    let mut findings = Findings {
        relied_on: relied_on(scene, &decisions),
        may_erase_evidence: decisions.iter().any(|decision| may_erase_evidence(scene, decision)),
        edited_inputs: decisions.iter().filter_map(|it| edited_input(scene, it)).collect(),
        ..Findings::default()
    };
    let declared = scene.program.units.iter().map(|_| RefCell::default()).collect();
    let speller = Speller { scene, declared };

    // A site that cannot be spelled is refused alone, before it is tied to others.
    let (mut spelled, mut failed) = (Vec::new(), FxHashSet::default());
    for mut decision in decisions {
        let edits = decision
            .outcome
            .as_ref()
            .map_or(Ok(Fix::default()), |(rewriting, _)| speller.own_edits(rewriting));
        if let (Err(reason), Ok((rewriting, _))) = (&edits, &decision.outcome) {
            failed.extend(rewriting.tie.map(Tie::Code));
            let refusal =
                Refusal { evidence: rewriting.evidence(), ..Refusal::old(reason).blocking() };
            decision.outcome = Err(refusal);
        }
        spelled.push((decision, edits.unwrap_or_default()));
    }
    let mut blocked = FxHashSet::default();
    for (decision, _) in &spelled {
        if decision.outcome.as_ref().is_err_and(|refusal| refusal.blocks_group) {
            blocked.extend(decision.topic.group.clone().map(Tie::Group));
        }
    }
    let mut standing = Vec::new();
    for (decision, fix) in spelled {
        let finding = speller.finding(&decision);
        match &decision.outcome {
            Err(_) => findings.report.manual.push(finding),
            // A language may find that the code is right as it stands.
            Ok((rewriting, _)) if fix.edits.is_empty() && !is_spelled_jointly(rewriting) => {}
            Ok(_) => standing.push((decision, Fix { sites: vec![finding], ..fix })),
        }
    }

    let mut joined = Vec::new();
    for tied in tie_together(standing) {
        let (mut fix, mut placements, mut imports) = (Fix::default(), Vec::new(), Vec::new());
        let waits = tied
            .iter()
            .flat_map(|(decision, _)| ties(decision))
            .any(|tie| blocked.contains(&tie) || failed.contains(&tie));
        for (decision, own) in tied {
            let (rewriting, _) = decision.outcome.expect("only fixes stand");
            fix.sites.extend(own.sites);
            fix.edits.extend(own.edits);
            placements.extend(rewriting.placements);
            imports.extend(
                rewriting.actions.into_iter().filter(|(_, action)| action.is_about_imports()),
            );
        }
        match if waits { Err(WAITS.to_owned()) } else { speller.rearrangements(placements) } {
            Ok(edits) => {
                fix.edits.extend(edits.edits);
                joined.push((fix, imports));
            }
            Err(reason) => findings
                .report
                .manual
                .extend(fix.sites.into_iter().map(|site| site.left_because(&reason))),
        }
    }
    speller.add_imports(joined, &mut findings);
    findings
}

fn is_spelled_jointly(rewriting: &Rewriting) -> bool {
    !rewriting.placements.is_empty()
        || rewriting.tie.is_some()
        || rewriting.actions.iter().any(|(_, action)| action.is_about_imports())
}

fn ties(decision: &Decision) -> Vec<Tie> {
    let Ok((rewriting, _)) = &decision.outcome else { return Vec::new() };
    let code =
        rewriting.placements.iter().map(|(record, _)| *record).chain(rewriting.tie).map(Tie::Code);
    let imports = rewriting.actions.iter().filter(|(_, action)| action.is_about_imports());
    code.chain(imports.map(|(at, _)| Tie::Imports(at.unit)))
        .chain(decision.topic.group.clone().map(Tie::Group))
        .collect()
}

/// The decisions in sets that share a tie, however indirectly.
fn tie_together(decisions: Vec<(Decision, Fix)>) -> Vec<Vec<(Decision, Fix)>> {
    let mut leaders: Vec<usize> = (0..decisions.len()).collect();
    let leader = |leaders: &mut [usize], mut index: usize| {
        while leaders[index] != index {
            leaders[index] = leaders[leaders[index]];
            index = leaders[index];
        }
        index
    };
    let mut first_with = FxHashMap::default();
    for (index, (decision, _)) in decisions.iter().enumerate() {
        for tie in ties(decision) {
            let first = leader(&mut leaders, *first_with.entry(tie).or_insert(index));
            let own = leader(&mut leaders, index);
            leaders[own.max(first)] = own.min(first);
        }
    }
    let mut sets: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (index, decision) in decisions.into_iter().enumerate() {
        sets.entry(leader(&mut leaders, index)).or_default().push(decision);
    }
    sets.into_values().collect()
}

impl Speller<'_, '_> {
    fn page(&self, unit: u32) -> Page<'_> {
        let program = self.scene.program;
        let (module, declared) =
            (&program.units[unit as usize].module, &self.declared[unit as usize]);
        Page { module, migration: program.migration, declared }
    }

    fn own_edits(&self, rewriting: &Rewriting) -> Result<Fix, String> {
        let mut fix = Fix::default();
        for (at, action) in
            rewriting.actions.iter().filter(|(_, action)| !action.is_about_imports())
        {
            self.add(&mut fix, *at, action)?;
        }
        Ok(fix)
    }

    fn add(&self, fix: &mut Fix, at: At, action: &Action) -> Result<(), String> {
        let page = self.page(at.unit);
        if page.module.is_broken(page.module.span(at.id)) {
            return Err(BROKEN.into());
        }
        let edits = self.scene.program.language.spell(page, action)?;
        fix.edits.extend(edits.into_iter().map(|edit| (page.module.file.clone(), edit)));
        Ok(())
    }

    fn rearrangements(&self, placements: Vec<(At, Placement)>) -> Result<Fix, String> {
        let mut by_record: BTreeMap<At, Vec<Placement>> = BTreeMap::new();
        for (record, placement) in placements {
            let known = by_record.entry(record).or_default();
            if !known.contains(&placement) {
                known.push(placement);
            }
        }
        let mut fix = Fix::default();
        for (record, placements) in by_record {
            self.add(
                &mut fix,
                record,
                &rearrangement(self.scene.module(record), record.id, placements)?,
            )?;
        }
        Ok(fix)
    }

    /// Spells each file's imports, in one fix with all that depends on them.
    fn add_imports(&self, mut fixes: Vec<(Fix, Vec<(At, Action)>)>, findings: &mut Findings) {
        let program = self.scene.program;
        let units: FxHashMap<_, u32> =
            program.units.iter().map(|unit| &unit.module.file.path).zip(0..).collect();
        let mut by_unit: BTreeMap<u32, BTreeSet<usize>> = BTreeMap::new();
        for (index, (fix, imports)) in fixes.iter().enumerate() {
            let edited = fix.edits.iter().map(|(file, _)| units[&file.path]);
            for unit in edited.chain(imports.iter().map(|(at, _)| at.unit)) {
                by_unit.entry(unit).or_default().insert(index);
            }
        }
        // Where each fix has gone, once it is merged into another.
        let mut homes: Vec<usize> = (0..fixes.len()).collect();
        for (unit, touching) in by_unit {
            let page = self.page(unit);
            let home = |index| {
                std::iter::successors(Some(index), |&at: &usize| {
                    Some(homes[at]).filter(|&next| next != at)
                })
                .last()
            };
            let touching: BTreeSet<usize> = touching.into_iter().filter_map(home).collect();
            let own = |index: usize| {
                fixes[index]
                    .0
                    .edits
                    .iter()
                    .filter(|(file, _)| file.path == page.module.file.path)
                    .map(|(_, edit)| edit)
            };
            let asked = |index: usize| {
                fixes[index].1.iter().filter(|(at, _)| at.unit == unit).map(|(_, action)| action)
            };
            let (edits, actions): (Vec<&Edit>, Vec<&Action>) = (
                touching.iter().flat_map(|&index| own(index)).collect(),
                touching.iter().flat_map(|&index| asked(index)).collect(),
            );
            let (unused, lost_uses) =
                unused_imports(&program.units[unit as usize], &edits, &actions);
            if actions.is_empty() && unused.is_empty() {
                continue;
            }
            let takes_use = |edit: &Edit| lost_uses.iter().any(|&name| edit.span.contains(name));
            let involved: Vec<usize> = touching
                .into_iter()
                .filter(|&index| asked(index).next().is_some() || own(index).any(takes_use))
                .collect();
            let spelled = program.language.spell_imports(page, &actions, &unused);
            let Some((&first, others)) = involved.split_first() else { continue };
            for &other in others {
                let (fix, imports) = std::mem::take(&mut fixes[other]);
                fixes[first].0.sites.extend(fix.sites);
                fixes[first].0.edits.extend(fix.edits);
                fixes[first].1.extend(imports);
                homes[other] = first;
            }
            match spelled {
                Ok(edits) => fixes[first]
                    .0
                    .edits
                    .extend(edits.into_iter().map(|edit| (page.module.file.clone(), edit))),
                Err(reason) => {
                    let sites = std::mem::take(&mut fixes[first]).0.sites;
                    findings
                        .report
                        .manual
                        .extend(sites.into_iter().map(|site| site.left_because(&reason)));
                }
            }
        }
        findings.report.fixes =
            fixes.into_iter().map(|(fix, _)| fix).filter(|fix| !fix.edits.is_empty()).collect();
    }

    fn finding(&self, decision: &Decision) -> Finding {
        let refusal = match &decision.outcome {
            Ok((rewriting, message)) => {
                &Refusal { evidence: rewriting.evidence(), ..Refusal::old(message) }
            }
            Err(refusal) => refusal,
        };
        let text = &decision.topic.text;
        let (change, title) = (text.replace('`', ""), wording::title(self.scene, text));
        Finding {
            file: self.page(decision.unit).module.file.clone(),
            span: decision.span,
            kind: decision.topic.kind,
            respelled: (title != change).then_some(title),
            change,
            message: wording::advice(self.scene, &refusal.reason),
            evidence: refusal.evidence,
            suggestion: refusal.suggestion.clone(),
            certainty: refusal.certainty,
            source: decision.topic.source.clone(),
        }
    }
}

fn relied_on(scene: &Scene, decisions: &[Decision]) -> BTreeSet<u32> {
    let mut units = BTreeSet::new();
    for (rewriting, _) in decisions.iter().filter_map(|decision| decision.outcome.as_ref().ok()) {
        let edited = rewriting.actions.iter().map(|(at, _)| *at);
        for at in edited.chain(rewriting.placements.iter().map(|(record, _)| *record)) {
            units.insert(at.unit);
            for value in scene.flow.values(at) {
                if let Kind::Object(object) = value.kind {
                    units.insert(scene.flow.origin(object).unit);
                }
            }
        }
    }
    units
}
