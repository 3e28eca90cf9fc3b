//! From a solved program to its sites, each with a fix or the reason that there is none.
//! Every choice of rewrite is made here, once for all languages.
//!
//! `sites` gathers what reaches the SDK. Each handler then reads that and gives decisions; none
//! changes anything, and what one needs of another is an argument. `fixes` spells the result.

mod blocks;
mod choices;
mod decision;
mod declared;
mod deployed;
mod describe;
mod escapes;
mod evidence;
mod fixes;
mod names;
mod notes;
mod paths;
mod placements;
mod presence;
mod reads;
mod scene;
mod settings;
mod sites;
mod unparsed;
mod unused;
mod wording;
mod writes;

use std::collections::BTreeSet;

pub use declared::declarations;

use crate::analyze::{Flow, Program};
use crate::report::Report;
use crate::state::Declaration;
use scene::Scene;
use sites::Sites;

/// What was found in one program, and what that rests on.
#[derive(Default)]
pub struct Findings {
    pub report: Report,
    /// Units that were edited or whose lists were judged, which is sound only if all their users
    /// were seen.
    pub relied_on: BTreeSet<u32>,
    /// Some edit may leave its site looking unmigrated.
    pub may_erase_evidence: bool,
    /// The subjects of the edits to what the SDK is given. An empty one stands for all.
    pub edited_inputs: BTreeSet<String>,
    /// Only when a patched program is read for its resources.
    pub declarations: Vec<Declaration>,
}

pub fn find(flow: Flow) -> Findings {
    let scene = Scene::new(flow);
    let chosen = choices::made(&scene);
    if !chosen.is_empty() {
        let migration = &scene.program.migration.choosing(&chosen);
        let program = Program { migration, units: scene.program.units.clone(), ..*scene.program };
        if let Some(flow) = Flow::solve(&program) {
            return find(flow);
        }
    }
    let sites = Sites::collect(&scene);

    let (mut decisions, read_states) = reads::decide(&scene, &sites);
    decisions.extend(writes::decide(&scene, &sites, &read_states));
    decisions.extend(paths::decide(&scene, &sites));
    decisions.extend(settings::decide(&scene));
    decisions.extend(escapes::decide(&scene));
    decisions.extend(blocks::decide(&scene, &sites));
    decisions.extend(names::decide(&scene, &sites, &decisions));
    decisions.extend(unparsed::decide(&scene, &decisions));

    let mut findings = fixes::spell(&scene, decisions);
    findings.report.remarks = notes::remarks(&scene, &sites);
    findings.report.notes = notes::exports(&scene);
    findings.report.notes.extend(settings::note(&scene));
    // A stack's state says what will happen, where these can only say what may.
    if scene.program.stacks.all.is_empty() {
        findings.report.notes.extend(notes::late_hooks(&scene));
        findings.report.cautions = notes::cautions(&scene, &sites, &findings.report.fixes);
    }
    findings
}
