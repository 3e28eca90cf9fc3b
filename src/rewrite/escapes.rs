//! Places where a changed property may be involved, but the code does not show it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Sites;
use super::demands::successor;
use super::describe::{self, is_changed};
use super::outcome::{Change, Refusal};
use crate::analyze::{At, Exposure, Kind, Leak, ObjectId, Type, TypeId, Unseen, Value};
use crate::api::Name;
use crate::ir::{AccessForm, Expr, Operator};
use crate::plan::{Fate, PropertyFate, RecordId, Shift, SymbolKind};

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
    fn mentioned_change(&mut self, record: RecordId) -> Option<Change> {
        let changes = self.changes_in(record);
        self.findings.met_unknown |= !changes.is_empty();
        changes
            .into_iter()
            .find(|(name, _)| self.has_word(&name.camel) || self.has_word(&name.snake))
            .map(|found| found.1)
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        let program = self.program;
        self.words
            .get_or_init(|| program.expressions().filter_map(|at| program.word(at)).collect())
            .contains(word)
    }

    /// Reports what is missing from a record, and the parts of it that we cannot see.
    pub(super) fn check_sink(&mut self, index: usize) {
        self.findings.met_unknown |=
            self.sinks[index].contents.unseen.iter().any(|part| part.value.kind != Kind::Declared);
        let has_data = self.sinks[index]
            .contents
            .unseen
            .iter()
            .any(|part| matches!(part.value.kind, Kind::Data | Kind::Object(_)));
        let adapts_data = has_data && self.can_adapt_data(index);
        let sink = &self.sinks[index];
        let (record, expectation) = (sink.record.clone(), sink.expectation.clone());
        let site = sink
            .written
            .filter(|&at| !self.program.module(at).is_keywords(at.id))
            .unwrap_or(expectation.place);
        let is_untyped = |part: &&Unseen| match part.value.kind {
            // One of the program's own types says what the data holds.
            Kind::Data => part.value.ty.map_or(!adapts_data, |ty| {
                self.flow.record_of(ty).is_some() || matches!(self.flow.ty(ty), Type::Map(_))
            }),
            Kind::Object(_) => !adapts_data,
            Kind::Unknown | Kind::Named(_) => {
                part.value.ty.is_none_or(|ty| matches!(self.flow.ty(ty), Type::Map(_)))
            }
            _ => false,
        };
        let unseen: Vec<Unseen> = sink.contents.unseen.iter().filter(is_untyped).cloned().collect();
        let is_set = |name: &Name| {
            sink.contents.entries.iter().any(|found| {
                let old = record.properties.iter().find(|property| property.name.is(found.name));
                name.is(found.name)
                    || successor(&record, &name.camel)
                        .is_some_and(|property| property.name.is(found.name))
                    || old.is_some_and(|old| match &old.fate {
                        PropertyFate::MovedInto { parent, .. } => parent == name,
                        PropertyFate::Dissolved(members) => {
                            members.iter().any(|(_, new)| new == name)
                        }
                        _ => false,
                    })
            })
        };
        let is_typed =
            sink.contents.unseen.len() > unseen.len() && sink.contents.objects.is_empty();
        let missing: Vec<_> = record
            .newly_required
            .iter()
            .filter(|name| expectation.is_complete && !is_typed && !is_set(name))
            .collect();
        let id = sink.id;
        // Arguments of the SDK's own type change with it, whoever else holds them.
        let leaks = sink.contents.objects.iter().flat_map(|&object| self.flow.leaks_of(object));
        let escapes =
            leaks.filter(|leak| expectation.is_declared && leak.exposure == Exposure::Escaped);
        let escapes: Vec<Leak> = escapes
            .filter(|_| sink.contents.entries.iter().all(|found| found.through.is_none()))
            .copied()
            .collect();
        for (leak, id) in escapes.into_iter().zip(id.into_iter().cycle()) {
            self.report_escape(leak, id, Kind::Unknown.into());
        }
        for name in missing {
            let change = Change {
                kind: "now-required",
                text: format!("{}.{} is now required", record.owner, name.camel),
                group: None,
            };
            let reason = format!("Set `{}`.", expectation.key(self.spelled(name)));
            self.refuse(
                site,
                &change,
                if unseen.is_empty() { Refusal::old(reason) } else { Refusal::assumed(reason) },
            );
        }
        let Some((part, id)) = unseen.first().zip(id) else { return };
        let visible = |(name, _): &(Name, Change)| {
            !unseen.iter().all(|part| part.hidden.iter().any(|hidden| name.is(hidden)))
        };
        let any = self.changes_in(id).into_iter().find(visible).map(|found| found.1);
        // Data from outside can set a property that the program itself never names.
        let is_certain =
            expectation.group.is_some() || unseen.iter().any(|part| part.value.kind == Kind::Data);
        let change = if is_certain { any } else { any.and(self.mentioned_change(id)) };
        if let Some(change) = change {
            let reason = "These arguments come from code or data that sdkshift cannot see. Check whether they set it.";
            let change = Change { group: expectation.group, ..change };
            self.refuse(part.through.unwrap_or(site), &change, Refusal::assumed(reason).blocking());
        }
    }

    pub(super) fn report_escapes(&mut self) {
        for read in self.flow.reads.clone().into_iter().filter(|read| read.property.is_none()) {
            if let Some(change) = self.mentioned_change(read.record) {
                self.refuse(read.at, &change, Refusal::assumed("The property read here is chosen when the program runs. Check whether it can be this one."));
            }
        }
        for (value, leak) in self.flow.sdk_leaks().to_vec() {
            let is_resource =
                value.ty.is_some_and(|ty| matches!(self.flow.ty(ty), Type::Resource(_)));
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
            let is_whole = is_resource || self.flow.sdk_calls().iter().any(|call| matches!(call.symbol.kind, SymbolKind::Function { result, .. } if result == record));
            match leak.exposure {
                Exposure::Observed => {}
                Exposure::Escaped => self.report_escape(leak, record, value),
                Exposure::Exported => match self.changes_in(record).first() {
                    Some(_) if is_whole => self.note_export(record),
                    Some((_, change)) => {
                        let reason = "A stack output holds this object, so other stacks will see its new shape. Check them, or export the old shape.";
                        self.refuse(leak.place, change, Refusal::assumed(reason));
                    }
                    None => {}
                },
            }
        }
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
            let is_unknown =
                values.iter().any(|value| value.kind == Kind::Unknown && value.ty.is_none());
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

    /// A type that extends the SDK's and declares a changed property again no longer compiles.
    pub(super) fn report_redeclarations(&mut self) {
        let program = self.program;
        for at in program.expressions().filter(|&at| program.module(at).checks_absence) {
            let Expr::Operation { operator: Operator::Intersection, operands } = program.expr(at)
            else {
                continue;
            };
            let Some((Expr::Record(members), bases)) =
                operands.split_last().map(|(&own, bases)| (program.expr(at.with(own)), bases))
            else {
                continue;
            };
            for (&base, &member) in
                bases.iter().flat_map(|base| members.iter().map(move |member| (base, member)))
            {
                let Expr::Entry { key, value, .. } = program.expr(at.with(member)) else {
                    continue;
                };
                let (base, own) = (
                    self.flow.written_type(at.with(base)),
                    self.flow.written_type(at.with(*value)),
                );
                let inherited = self.flow.type_of_member(base, program.word(at.with(*key)));
                let Some((record, index)) = inherited
                    .and_then(|ty| self.flow.property_of(ty))
                    .filter(|_| self.flow.property_of(own).is_none())
                else {
                    continue;
                };
                let record = self.flow.record(record);
                let property = &record.properties[index];
                let is_new = self.flow.is_list_type(self.flow.ty(own))
                    == Some(matches!(property.shift, Shift::Wrap(_)));
                if is_changed(property) && !(is_new && property.fate == PropertyFate::Kept) {
                    let reason = "This type declares it again, beside the SDK's type. Give it the new type, or `Omit` it there.";
                    self.refuse(
                        at.with(member),
                        &describe::property(&record.owner, property),
                        Refusal::assumed(reason),
                    );
                }
            }
        }
    }

    fn report_escape(&mut self, leak: Leak, record: RecordId, value: Value) {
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
            let is_blind = |value: &Value| value.kind == Kind::Unknown && value.ty.is_none();
            program.word(at.with(*key)).filter(|_| flow.values(at.with(*base)).iter().any(is_blind))
        };
        let words =
            self.blind_reads.get_or_init(|| program.expressions().filter_map(blind_read).collect());
        first_named(changes, words).filter(|_| {
            let fields = flow.fields_holding(holder, value);
            fields.is_empty() || fields.iter().any(|field| words.contains(field))
        })
    }

    /// A statement that did not parse may hide a site.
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

fn first_named(changes: Vec<(Name, Change)>, words: &FxHashSet<&str>) -> Option<Change> {
    let is_named = |name: &Name| words.contains(&*name.camel) || words.contains(&*name.snake);
    changes.into_iter().find(|(name, _)| is_named(name)).map(|found| found.1)
}
