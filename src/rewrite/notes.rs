//! Advice that asks for no edit.

use std::collections::BTreeMap;

use super::Sites;
use crate::plan::{Fate, RecordId, SymbolKind};

pub const STATE_NOTE: &str = "Source edits do not migrate a stack's state. Run `pulumi preview` on every stack, \
    and look for replacements before you deploy.";

impl Sites<'_> {
    pub(super) fn add_notes(&mut self) {
        let used: BTreeMap<_, _> = self
            .flow
            .sdk_calls()
            .iter()
            .map(|call| (call.symbol.path.clone(), call.symbol.clone()))
            .collect();
        for (path, symbol) in used
            .into_iter()
            .filter(|(_, symbol)| matches!(symbol.kind, SymbolKind::Resource { .. }))
        {
            if symbol.fate != Fate::Kept
                || symbol.kind.records().any(|record| !self.changes_in(record).is_empty())
            {
                self.findings.changed_resources.insert(path);
            }
        }
        for sink in self
            .sinks
            .iter()
            .filter(|sink| sink.expectation.is_complete && sink.contents.unseen.is_empty())
        {
            for property in &sink.record.properties {
                if let Some((old, new)) = &property.default_change
                    && !sink.contents.entries.iter().any(|found| property.name.is(found.name))
                {
                    let subject = format!("{}.{}", sink.record.owner, property.name.camel);
                    self.findings.report.notes.push(format!("{subject} is left unset, and its documented default changed from {old} to {new}."));
                }
            }
        }
    }

    pub(super) fn note_export(&mut self, record: RecordId) {
        let owner = &self.flow.record(record).owner;
        self.findings.report.notes.push(format!("A stack exports a whole {owner}, so stacks that read that output will see its new shape."));
    }
}
