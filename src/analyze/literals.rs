//! Lists and records as the program writes them, and the idioms that copy one.

use super::frames::Spot;
use super::members::MemberKey;
use super::objects::{INDEXES, Length, ObjectEntry, ObjectId, ObjectKind};
use super::watch::Watch;
use super::{Flow, Kind};
use crate::ir::{AccessForm, Expr, ExprId, Module};
use crate::lang::Method;

impl<'a> Flow<'a> {
    pub(super) fn list_literal(&mut self, at: Spot, items: &[ExprId]) {
        let list = self.allocate(at, ObjectKind::List);
        self.heap[list].entries.reserve_exact(items.len());
        let (mut own, mut sources) = (0, Vec::new());
        for (position, &item) in items.iter().enumerate() {
            let value = at.with(item);
            if let Expr::Spread(source) = self.program.expr(value) {
                sources.push(self.var(at.with(*source)));
                self.copy_elements(self.var(at.with(*source)), list, value);
                continue;
            }
            own += 1;
            let name = INDEXES.get(position).copied().filter(|_| sources.is_empty());
            if name.is_none() {
                self.put(list, MemberKey::Any, self.var(value));
            }
            let entry = ObjectEntry::item(name, value.at(), self.var(value), Some(position));
            self.heap[list].entries.push(entry);
        }
        self.heap[list].length = Length::Sum { own, sources, exact: true };
        self.add(self.var(at), Kind::Object(list));
    }

    pub(super) fn record_literal(&mut self, at: Spot, members: &[ExprId]) {
        let record = self.allocate(at, ObjectKind::Record);
        self.heap[record].entries.reserve_exact(members.len());
        for (position, &member) in members.iter().enumerate() {
            match self.program.expr(at.with(member)) {
                Expr::Spread(source) => {
                    self.heap[record].spreads.push((position, at.with(*source)))
                }
                Expr::Function(_) => {
                    self.heap[record].is_block = true;
                    self.flow(self.var(at.with(member)), self.var(at));
                }
                _ => self.add_entry(record, at.with(member), Some(position)),
            }
        }
        self.add(self.var(at), Kind::Object(record));
    }

    fn add_entry(&mut self, record: ObjectId, entry: Spot, position: Option<usize>) {
        let Expr::Entry { key, value, .. } = self.program.expr(entry) else { return };
        let (key, value) = (entry.with(*key), entry.with(*value));
        let name = self.program.word(key);
        let entry = self.entry(key, value, position);
        self.heap[record].entries.push(entry);
        match name {
            _ if entry.is_in_place() => {}
            Some(name) => self.put(record, MemberKey::Named(name), entry.var),
            None => {
                self.flow(entry.keys, self.heap[record].keys);
                self.watch(entry.keys, Watch::KeyOf { object: record, value: entry.var });
            }
        }
    }

    pub(super) fn comprehension(&mut self, at: Spot, item: ExprId, source: Option<ExprId>) {
        let item = at.with(item);
        let is_record = matches!(self.program.expr(item), Expr::Entry { .. });
        let object =
            self.allocate(at, if is_record { ObjectKind::Record } else { ObjectKind::List });
        if let Some(record) = self.copied_by_comprehension(item, source) {
            self.copy_some_entries(record, object);
        } else if is_record {
            self.add_entry(object, item, None);
        } else {
            self.put(object, MemberKey::Any, self.var(item));
            let entry = ObjectEntry::item(None, item.at(), self.var(item), None);
            self.heap[object].entries.push(entry);
        }
        if let Some(source) = source {
            let sources = vec![self.var(at.with(source))];
            self.heap[object].length = Length::Sum { own: 0, sources, exact: false };
        }
        self.add(self.var(at), Kind::Object(object));
    }

    /// The `record` of `{k: v for k, v in record.items() if ...}`.
    fn copied_by_comprehension(&mut self, entry: Spot, source: Option<ExprId>) -> Option<Spot> {
        let module = self.program.module(entry);
        let Expr::Entry { key, value, .. } = module.expr(entry.id) else { return None };
        let is_item = |name: ExprId, index: &str| match module.expr(name) {
            Expr::Name { binds, .. } if binds.len() == 1 => {
                matches!(module.expr(module.unbound(binds[0])), Expr::Access { key, form: AccessForm::Pattern, .. } if module.word(*key) == Some(index))
            }
            _ => false,
        };
        let Expr::Comprehension { clauses, .. } = module.parent_expr(entry.id)? else {
            return None;
        };
        let only_presence = clauses[1..].iter().all(|&clause| tests_presence(module, clause));
        self.record_of_pairs_call(entry.with(source?), only_presence)
            .filter(|_| is_item(*key, "0") && is_item(*value, "1"))
    }

    /// The record that a call lists the pairs of, perhaps filtered. Unless a filter looks at more
    /// than whether a value is there, the call does not count as a reader.
    pub(super) fn record_of_pairs_call(&mut self, call: Spot, only_presence: bool) -> Option<Spot> {
        let module = self.program.module(call);
        let Expr::Call { callee, args, .. } = module.expr(call.id) else { return None };
        let Expr::Access { base, .. } = module.expr(*callee) else { return None };
        match (self.method_called(call.with(*callee))?, args.as_slice()) {
            (Method::Filter, &[test]) => {
                let is_harmless = matches!(module.expr(test), Expr::Function(test) if test.results.iter().all(|&result| tests_presence(module, result)));
                self.record_of_pairs_call(call.with(*base), only_presence && is_harmless)
            }
            (Method::Pairs, args) => {
                self.heap.copying_calls.extend(only_presence.then_some(call.at()));
                Some(call.with(args.first().copied().unwrap_or(*base)))
            }
            _ => None,
        }
    }

    pub(super) fn copy_some_entries(&mut self, source: Spot, copy: ObjectId) {
        self.flow(self.var(source), self.heap[copy].merged);
        self.heap[copy].shrinks = true;
    }
}

fn tests_presence(module: &Module, test: ExprId) -> bool {
    match module.expr(test) {
        Expr::Operation { operands, .. } => {
            operands.first().is_some_and(|&first| module.is_presence_test(first))
        }
        expr => matches!(expr, Expr::Name { .. }),
    }
}
