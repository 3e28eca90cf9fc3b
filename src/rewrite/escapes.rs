//! Places where a changed property may be involved, but the code does not show it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Sites;
use super::describe::{self, is_changed};
use super::outcome::{Change, Refusal};
use crate::analyze::{At, Exposure, Kind, Leak, ObjectId, SdkCall, Type, TypeId, Value};
use crate::api::Name;
use crate::ir::{AccessForm, Expr};
use crate::plan::{PropertyFate, RecordId, SymbolKind};

/// How many nested types are searched for changes. Some SDKs nest thousands.
const MAX_RECORDS: usize = 300;

impl<'a> Sites<'a> {
    /// Each change in a record or below it, nearest first, with the name of its property.
    pub(super) fn changes_in(&mut self, root: RecordId) -> Vec<(Name, Change)> {
        if let Some(known) = self.known_changes.get(&root) {
            return known.clone();
        }
        let (mut ids, mut changes) = (vec![root], Vec::new());
        let mut next = 0;
        while let Some(&id) = ids.get(next).filter(|_| next < MAX_RECORDS) {
            next += 1;
            let record = self.flow.record(id);
            for property in &record.properties {
                if is_changed(property) {
                    changes
                        .push((property.name.clone(), describe::property(&record.owner, property)));
                }
                let nested = property.shift.nested_record().filter(|nested| !ids.contains(nested));
                ids.extend(nested.filter(|_| !matches!(property.fate, PropertyFate::Removed(_))));
            }
        }
        self.known_changes.insert(root, changes.clone());
        changes
    }

    /// The first change below a record to a property that the program has a word for.
    pub(super) fn mentioned_change(&mut self, record: RecordId) -> Option<Change> {
        let changes = self.changes_in(record);
        self.findings.met_unknown |= !changes.is_empty();
        first_named(changes, |word| self.has_word(word))
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        let program = self.program;
        self.words
            .get_or_init(|| program.expressions().filter_map(|at| program.word(at)).collect())
            .contains(word)
    }

    pub(super) fn report_escapes(&mut self) {
        for read in self.flow.reads.clone().into_iter().filter(|read| read.property.is_none()) {
            if let Some(change) = self.mentioned_change(read.record) {
                self.refuse(read.at, &change, Refusal::assumed("The property read here is chosen when the program runs. Check whether it can be this one."));
            }
        }
        for (value, leak) in self.flow.sdk_leaks() {
            let record = match (value.kind, value.ty.map(|ty| self.flow.ty(ty))) {
                (Kind::Named(path), _) => {
                    self.flow.symbol(path).and_then(|symbol| match symbol.kind {
                        SymbolKind::Resource { inputs: record, .. }
                        | SymbolKind::Function { arguments: record, .. } => Some(record),
                        _ => None,
                    })
                }
                (_, Some(Type::Resource(record))) => Some(*record),
                (_, Some(Type::Sdk(shift, _))) => shift.nested_record(),
                _ => None,
            };
            let Some(record) = record else { continue };
            match leak.exposure {
                Exposure::Observed => {}
                Exposure::Escaped => self.report_escape(leak, record, value),
                Exposure::Exported => match self.changes_in(record).first() {
                    Some(_) if self.is_resource_or_result(value, record) => {
                        self.note_export(record)
                    }
                    Some((_, change)) => {
                        let reason = "A stack output holds this object, so other stacks will see its new shape. Check them, or export the old shape.";
                        self.refuse(leak.place, change, Refusal::assumed(reason));
                    }
                    None => {}
                },
            }
        }
    }

    fn is_resource_or_result(&self, value: Value, record: RecordId) -> bool {
        let gives_it = |call: &SdkCall| matches!(call.symbol.kind, SymbolKind::Function { result, .. } if result == record);
        value.ty.is_some_and(|ty| matches!(self.flow.ty(ty), Type::Resource(_)))
            || self.flow.sdk_calls().iter().any(gives_it)
    }

    /// Reads of a changed name from something that we know nothing about, in a program where
    /// such a resource may have gone out of our sight unreported.
    pub(super) fn report_lost_reads(&mut self) {
        let program = self.program;
        let outputs = |ty: Option<TypeId>| match ty.map(|ty| self.flow.ty(ty)) {
            Some(Type::Resource(record)) => Some(*record),
            _ => None,
        };
        let made: BTreeSet<RecordId> = self
            .flow
            .sdk_calls()
            .iter()
            .flat_map(|call| self.flow.values(call.at))
            .filter_map(|value| outputs(value.ty))
            .collect();
        let unclaimed: BTreeSet<RecordId> =
            self.flow.unclaimed_results().filter_map(|value| outputs(value.ty)).collect();
        let mut changes = FxHashMap::default();
        for id in made {
            let record = self.flow.record(id);
            for property in record.properties.iter().filter(|property| is_changed(property)) {
                changes.insert(
                    self.spelled(&property.name),
                    (id, describe::property(&record.owner, property)),
                );
            }
        }
        for at in program.expressions().filter(|_| !changes.is_empty()) {
            let Expr::Access { base, key, form, .. } = program.expr(at) else { continue };
            let Some((record, change)) =
                program.word(at.with(*key)).and_then(|name| changes.get(name))
            else {
                continue;
            };
            let values = self.flow.values(at.with(*base));
            let is_unknown = values.iter().any(is_blind);
            let is_unbound = matches!(program.expr(at.with(*base)), Expr::Name { binds, .. } if binds.is_empty());
            let is_lost = values.is_empty()
                || is_unbound
                || (is_unknown
                    && (unclaimed.contains(record)
                        || program.units[at.unit as usize].computes_imports));
            if is_lost
                && *form != AccessForm::Import
                && program.module(at).call_of(at.id).is_none()
                && !program.module(at).is_target(at.id)
                && !self.flow.reads.iter().any(|read| read.at == at)
            {
                self.refuse(at, change, Refusal::assumed("sdkshift cannot tell what this is read from. Check whether it is that resource."));
            }
        }
    }

    pub(super) fn report_escape(&mut self, leak: Leak, record: RecordId, value: Value) {
        let change = match (self.mentioned_change(record), leak.holder) {
            (Some(_), Some(holder)) => self.blindly_read_change(record, holder, value),
            (change, _) => change,
        };
        if let Some(change) = change {
            let reason = "It is handed to code that sdkshift cannot see. Check whether that code uses the property.";
            self.refuse(leak.place, &change, Refusal::assumed(reason));
        }
    }

    /// The first change to a property that the program reads from a value of unknown origin, as it
    /// does the field that holds `value`. Only its own code knows its classes' fields.
    fn blindly_read_change(
        &mut self,
        record: RecordId,
        holder: ObjectId,
        value: Value,
    ) -> Option<Change> {
        let changes = self.changes_in(record);
        let (program, flow) = (self.program, &self.flow);
        let blind_read = |at: At| {
            let Expr::Access { base, key, .. } = program.expr(at) else { return None };
            program.word(at.with(*key)).filter(|_| flow.values(at.with(*base)).iter().any(is_blind))
        };
        let words =
            self.blind_reads.get_or_init(|| program.expressions().filter_map(blind_read).collect());
        first_named(changes, |word| words.contains(word)).filter(|_| {
            let fields = flow.fields_holding(holder, value);
            fields.is_empty() || fields.iter().any(|field| words.contains(field))
        })
    }
}

/// Neither its origin nor its type is known.
fn is_blind(value: &Value) -> bool {
    value.kind == Kind::Unknown && value.ty.is_none()
}

fn first_named(changes: Vec<(Name, Change)>, is_used: impl Fn(&str) -> bool) -> Option<Change> {
    let is_named = |name: &Name| is_used(&name.camel) || is_used(&name.snake);
    changes.into_iter().find(|(name, _)| is_named(name)).map(|found| found.1)
}
