//! From a solved program to its sites, each with a fix or the reason that there is none.
//! Every choice of rewrite is made here, once for all languages.

mod adapters;
mod arguments;
mod consumers;
mod copies;
mod demands;
mod describe;
mod entries;
mod escapes;
mod gaps;
mod moves;
mod notes;
mod options;
mod outcome;
mod read_adapters;
mod reads;
mod references;
mod scalars;
mod type_keys;
mod unparsed;
mod writes;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

pub use notes::STATE_NOTE;

use crate::analyze::{At, Flow, ObjectId, Program};
use crate::api::Name;
use crate::plan::{RecordId, Spelling};
use crate::report::Report;
use crate::text::Span;
use outcome::{Change, Outcome};

/// What was found in one program, and what that rests on.
#[derive(Default)]
pub struct Findings {
    pub report: Report,
    /// A site depends on something that was not seen, which more of the program may show.
    pub met_unknown: bool,
    /// The members taken from anything but the SDK.
    pub unresolved_members: BTreeSet<String>,
    /// Units whose lists or records were judged, which is sound only if all their users were seen.
    pub relied_on: BTreeSet<u32>,
    /// Some edit may leave its site looking unmigrated.
    pub may_erase_evidence: bool,
    /// The types in use whose shape changed, whether or not that needs an edit.
    pub changed_resources: BTreeSet<String>,
}

pub fn find(program: &Program) -> Findings {
    let mut sites = Sites {
        program,
        flow: Flow::solve(program),
        sinks: Vec::new(),
        demands: BTreeMap::new(),
        visited: FxHashSet::default(),
        pinned: FxHashSet::default(),
        typed_values: Vec::new(),
        read_states: FxHashMap::default(),
        covered: Vec::new(),
        reimported: FxHashSet::default(),
        known_changes: FxHashMap::default(),
        words: OnceCell::new(),
        blind_reads: OnceCell::new(),
        outcomes: Vec::new(),
        findings: Findings::default(),
    };
    sites.collect_calls();
    sites.collect_declarations();
    sites.migrate_reads();
    sites.migrate_entries();
    sites.migrate_references();
    sites.migrate_type_keys();
    sites.report_escapes();
    sites.report_lost_reads();
    sites.report_redeclarations();
    sites.report_syntax_errors();
    sites.add_notes();
    sites.finish()
}

struct Sites<'a> {
    program: &'a Program<'a>,
    flow: Flow<'a>,
    /// The places that expect one of the SDK's records.
    sinks: Vec<demands::Sink<'a>>,
    /// What they ask of each entry that reaches them, by the entry's value.
    demands: BTreeMap<At, Vec<demands::Demand<'a>>>,
    visited: FxHashSet<(At, ObjectId, RecordId)>,
    /// Values of entries that one of the program's own types describes.
    pinned: FxHashSet<At>,
    /// Values that are not entries, but have the type of one of the SDK's properties.
    typed_values: Vec<(At, demands::Target)>,
    read_states: FxHashMap<At, consumers::ReadState>,
    /// Text that is reported as removed, so the nested types in it need no report.
    covered: Vec<(u32, Span)>,
    /// The imports that a fix points elsewhere.
    reimported: FxHashSet<At>,
    known_changes: FxHashMap<RecordId, Vec<(Name, Change)>>,
    /// Every key and string of the program.
    words: OnceCell<FxHashSet<&'a str>>,
    /// Every key that is read from a value of unknown origin and type.
    blind_reads: OnceCell<FxHashSet<&'a str>>,
    outcomes: Vec<Outcome>,
    findings: Findings,
}

impl Sites<'_> {
    /// A new name, in the style in which the site wrote the old one.
    fn respell(&self, written: &str, old: &Name, new: &Name) -> String {
        let is_snake = match old.camel == old.snake {
            true => self.program.language.traits().spelling == Spelling::Python,
            false => written == old.snake,
        };
        if is_snake { new.snake.clone() } else { new.camel.clone() }
    }

    fn spelled(&self, name: &Name) -> String {
        self.respell("", &Name::default(), name)
    }
}
