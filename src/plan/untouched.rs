//! Whether an upgrade leaves something exactly as it was, even to a compiler.

use rustc_hash::FxHashSet;

use super::{Fate, Migration, Property, RecordId, Symbol, SymbolKind};

/// How many nested types are compared. Some SDKs nest thousands, and those count as changed.
const MAX_RECORDS: usize = 300;

impl Migration {
    /// Whether no use of the symbol, or of a value that comes of it, can get a finding or a note.
    pub fn is_untouched(&self, symbol: &Symbol) -> bool {
        let state = match symbol.kind {
            SymbolKind::Function { gained_arguments: true, .. } => return false,
            SymbolKind::Resource { .. } if self.state_since(&symbol.path).is_some() => {
                return false;
            }
            SymbolKind::Resource { state, .. } => Some(state),
            _ => None,
        };
        let mut roots = symbol.kind.records().chain(state.filter(|_| symbol.reads_existing));
        symbol.fate == Fate::Kept
            && symbol.notes.is_empty()
            && symbol.alias.is_none()
            && roots.all(|root| self.has_same_properties(root))
    }

    fn has_same_properties(&self, root: RecordId) -> bool {
        let is_same = |it: &Property| {
            it.changes.is_empty() && it.old == it.new && it.was_optional == it.is_optional
        };
        let (mut pending, mut seen) = (vec![root], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let record = self.record(id);
            if seen.len() > MAX_RECORDS
                || !record.newly_required.is_empty()
                || !record.properties.iter().all(is_same)
            {
                return false;
            }
            pending.extend(record.properties.iter().filter_map(|it| it.shift.nested_record()));
        }
        true
    }
}
