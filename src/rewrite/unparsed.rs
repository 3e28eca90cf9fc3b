//! Statements that did not parse, and so may hide a site.

use super::Sites;
use super::outcome::{Change, Refusal};
use crate::analyze::At;
use crate::plan::Fate;

impl Sites<'_> {
    pub(super) fn report_syntax_errors(&mut self) {
        let program = self.program;
        for (unit, found) in (0..).zip(&program.units) {
            for &span in &found.module.broken {
                self.findings.met_unknown = true;
                let text = String::from_utf8_lossy(span.of(&found.module.file.bytes));
                if !self.has_outcome_in(unit, span)
                    && let Some(change) = self.change_named_in(unit, &text)
                {
                    let reason = "This statement has a syntax error, or syntax that sdkshift cannot parse. Check it by hand.";
                    self.refuse_span(unit, span, &change, Refusal::assumed(reason));
                }
            }
        }
    }

    fn change_named_in(&mut self, unit: u32, text: &str) -> Option<Change> {
        let program = self.program;
        // Without its import, nothing in the file is known to be the SDK's.
        if text.contains(program.package) && (text.contains("import") || text.contains("require")) {
            return Some(Change {
                kind: "unparsed",
                text: format!("{} has changed", program.package),
                group: None,
            });
        }
        let dotted = text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '.')));
        let paths: Vec<Vec<&str>> = dotted.map(|path| path.split('.').collect()).collect();
        let mut symbols: Vec<_> =
            program.expressions().filter_map(|at| self.symbol_at(at)).collect();
        let wildcards = program.units[unit as usize].module.wildcards.iter();
        let prefixes: Vec<_> = wildcards.filter_map(|&id| self.sdk_path(At { unit, id })).collect();
        let imported = prefixes
            .iter()
            .flat_map(|prefix| paths.iter().map(|path| [&prefix[..], path].concat()));
        for path in paths.iter().cloned().chain(imported).filter(|path| path.len() > 1) {
            for symbol in
                (0..2).filter_map(|skip| program.language.symbol(program.migration, &path[skip..]))
            {
                if symbol.fate != Fate::Kept {
                    return Some(Change {
                        kind: "removed",
                        text: format!("{} was renamed or removed", symbol.path),
                        group: None,
                    });
                }
                symbols.push(symbol);
            }
        }
        let records = symbols.iter().flat_map(|symbol| symbol.kind.records());
        let changes: Vec<_> = records.flat_map(|record| self.changes_in(record)).collect();
        changes
            .into_iter()
            .find(|(name, _)| paths.iter().flatten().any(|word| name.is(word)))
            .map(|found| found.1)
    }
}
