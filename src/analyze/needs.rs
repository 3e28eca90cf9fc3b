//! Whether code that was left out of a program could matter to it. The pipeline asks before any
//! site is decided, so no rewrite can rest on what was not read.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{At, Exposure, Flow, Kind, ObjectId, Type, Value};
use crate::ir::{Expr, Mark};
use crate::plan::{Fate, Property, RecordId, SymbolKind};

/// How many nested types are searched for changes. Some SDKs nest thousands.
const MAX_RECORDS: usize = 300;
/// Keywords beside a resource's properties, and options that hold their paths.
const ALWAYS_RELEVANT: [&str; 10] = [
    "args",
    "opts",
    "ignoreChanges",
    "ignore_changes",
    "replaceOnChanges",
    "replace_on_changes",
    "additionalSecretOutputs",
    "additional_secret_outputs",
    "hideDiffs",
    "hide_diffs",
];

impl Flow<'_> {
    /// The old names of the changed properties of all that the program uses of the SDK, in both
    /// spellings. Code that has none of them can neither set nor read one.
    pub fn changed_names(&self) -> BTreeSet<String> {
        let (mut names, mut seen) = (BTreeSet::new(), FxHashSet::default());
        for root in self.symbols().flat_map(|symbol| symbol.kind.records()) {
            let (mut pending, mut left) = (vec![root], MAX_RECORDS);
            while let Some(id) = pending.pop() {
                if !seen.insert(id) {
                    continue;
                }
                left = left.saturating_sub(1);
                for property in &self.record(id).properties {
                    let nested = property.shift.nested_record();
                    // Past the limit, the way to a nested type stands for all that is in it.
                    if !property.changes.is_empty() || (nested.is_some() && left == 0) {
                        names.extend([property.name.camel.clone(), property.name.snake.clone()]);
                    }
                    pending.extend(nested.filter(|_| left > 0));
                }
            }
        }
        names
    }

    /// Whether a property that is renamed leaves nothing to find: in each record that was looked
    /// at, the old name leads to no nested type and the new one to no change.
    pub fn settles(&self, old: &str, new: &str) -> bool {
        let records = self.types.records.borrow();
        let mut owners = records.values().filter_map(|it| Some((it, it.property(old)?))).peekable();
        owners.peek().is_some()
            && owners.all(|(record, property)| {
                property.shift.nested_record().is_none()
                    && !record.property(new).is_some_and(may_change)
            })
    }

    /// Whether a call of the SDK takes this keyword as it always did.
    pub fn takes_unchanged(&self, call: At, keyword: &str) -> bool {
        let mut records = self.sdk_calls_at(call).flat_map(|it| it.symbol.kind.records());
        records.all(|id| !self.record(id).property(keyword).is_some_and(may_change))
    }

    /// Whether an excerpt of a file shows all that its sites depend on: the SDK is only called,
    /// by names that stay, and all that it is given for a changed property is in sight.
    /// `is_affected` says which names may be the SDK's.
    pub fn is_self_contained(&self, is_affected: impl Fn(&str) -> bool) -> bool {
        let reads_change = self.reads.iter().any(|read| {
            read.property
                .is_none_or(|index| may_change(&self.record(read.record).properties[index]))
        });
        let declares_change = self.types.checked.iter().any(|&(_, _, ty)| {
            !matches!(self.ty(ty), Type::Resource(_)) && self.record_of(ty).is_some()
        });
        if reads_change
            || declares_change
            || self.symbols().any(|symbol| symbol.fate != Fate::Kept || !symbol.notes.is_empty())
            || self.symbols().any(|symbol| !symbol.choices.is_empty())
            || self.sdk_leaks().iter().any(|(_, leak)| leak.exposure == Exposure::Escaped)
            || self.leads_outside(is_affected)
        {
            return false;
        }
        let mut seen = FxHashSet::default();
        self.sdk_calls().iter().all(|call| {
            let records: Vec<_> = call.symbol.kind.records().collect();
            let (named, keywords) = (&call.arguments.positional, &call.arguments.keywords);
            // The first argument of a resource is its name.
            let skipped = usize::from(matches!(call.symbol.kind, SymbolKind::Resource { .. }));
            let mut given = named.iter().skip(skipped).chain(keywords);
            given.all(|argument| {
                self.is_in_sight(self.values_in(argument.var), Some(&records), &mut seen)
            })
        })
    }

    /// Whether a type, function, base class, token or name of the SDK leads out of the excerpt.
    fn leads_outside(&self, is_affected: impl Fn(&str) -> bool) -> bool {
        let is_unknown = |at| self.values(at).iter().any(|value| value.kind == Kind::Unknown);
        self.program.expressions().any(|at| match self.program.expr(at) {
            Expr::Name { name, binds } if binds.is_empty() && is_unknown(at) => {
                is_affected(name) || self.types.written.borrow().contains_key(&at)
            }
            Expr::Access { base, key, .. } => {
                let is_named = self.program.word(at.with(*key)).is_some_and(&is_affected);
                let base = self.values(at.with(*base));
                is_named && !matches!(base, [Value { kind: Kind::Named(_), .. }])
            }
            Expr::Function(_) => self.values(at).iter().any(|value| {
                self.leaks_of_value(value.kind)
                    .iter()
                    .any(|leak| leak.exposure == Exposure::Escaped)
            }),
            Expr::Call { callee, .. }
                if self.program.module(at).mark(at.id) == Some(&Mark::Decoration) =>
            {
                is_unknown(at.with(*callee))
            }
            Expr::Class(class) => class.bases.iter().any(|&base| is_unknown(at.with(base))),
            // A type token, or the key of a setting.
            _ => {
                let is_key =
                    matches!(self.program.module(at).parent_expr(at.id), Some(Expr::Access { .. }));
                !is_key && self.program.word(at).is_some_and(&is_affected)
            }
        })
    }

    /// With `records`, the values are their arguments or options, and only some entries matter.
    fn is_in_sight(
        &self,
        values: &[Value],
        records: Option<&[RecordId]>,
        seen: &mut FxHashSet<(ObjectId, Option<RecordId>)>,
    ) -> bool {
        let is_value_in_sight = |value: &Value| match value.kind {
            Kind::Literal(_) | Kind::Scalar(_) | Kind::Null | Kind::Undefined => true,
            Kind::Object(object)
                if !seen.insert((object, records.and_then(|all| all.first().copied()))) =>
            {
                true
            }
            Kind::Object(object) => self.is_object_in_sight(object, records, seen),
            _ => false,
        };
        !values.is_empty() && values.iter().all(is_value_in_sight)
    }

    fn is_object_in_sight(
        &self,
        id: ObjectId,
        records: Option<&[RecordId]>,
        seen: &mut FxHashSet<(ObjectId, Option<RecordId>)>,
    ) -> bool {
        if self.leaks_of(id).iter().any(|leak| leak.exposure == Exposure::Escaped) {
            return false;
        }
        let object = &self.heap[id];
        if records.is_some() && !self.values_in(object.unkeyed).is_empty() {
            return false;
        }
        for entry in &object.entries {
            let (mut is_relevant, mut inner) = (true, None);
            if let (Some(name), Some(all)) = (entry.name, records) {
                is_relevant = ALWAYS_RELEVANT.contains(&name)
                    || all.iter().any(|&id| self.record(id).property(name).is_some_and(may_change));
                inner = records.filter(|_| matches!(name, "args" | "opts"));
            }
            if is_relevant && !self.is_in_sight(self.values_in(entry.var), inner, seen) {
                return false;
            }
        }
        let mut spreads =
            object.spreads.iter().map(|&(_, source)| self.values_in(self.var(source)));
        let added = [object.merged, object.unkeyed, object.keys].map(|var| self.values_in(var));
        spreads.all(|values| self.is_in_sight(values, records, seen))
            && added
                .iter()
                .all(|values| values.is_empty() || self.is_in_sight(values, records, seen))
    }
}

fn may_change(property: &Property) -> bool {
    !property.changes.is_empty()
        || property.was_optional != property.is_optional
        || property.shift.nested_record().is_some()
}
