//! Questions about solved lists and records: what they hold, and who else looks at them.

use rustc_hash::FxHashSet;

use super::frames::Spot;
use super::members::MemberKey;
use super::objects::{Length, ObjectKind};
use super::{At, Exposure, Flow, Kind, ObjectEntry, ObjectId, Timing, Type, Value, Var};
use crate::ir::Expr;
use crate::plan::Shift;

/// The entries of some records, and of all that is spread or merged into them.
#[derive(Debug, Default)]
pub struct Contents<'a> {
    pub entries: Vec<Found<'a>>,
    pub unseen: Vec<Unseen<'a>>,
    pub objects: Vec<ObjectId>,
}

#[derive(Debug, Clone, Copy)]
pub struct Found<'a> {
    pub name: &'a str,
    pub object: ObjectId,
    pub entry: ObjectEntry<'a>,
    /// Something later always replaces it, or leaves it out.
    pub is_hidden: bool,
    /// Its key is computed, and may be another one.
    pub is_ambiguous: bool,
    /// The outermost expression on the way to it that is not itself a record literal.
    pub through: Option<At>,
}

/// A part of a record whose entries the program does not spell out.
#[derive(Debug, Clone)]
pub struct Unseen<'a> {
    pub value: Value,
    pub hidden: Vec<&'a str>,
    pub through: Option<At>,
}

/// How long a list can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub least: usize,
    /// `None` if there is no known limit.
    pub most: Option<usize>,
}

impl Bounds {
    const ANY: Self = Self { least: 0, most: None };
}

/// What stands in for an expression to which we could follow no value.
const UNKNOWN: &[Value] = &[Value { kind: Kind::Unknown, timing: Timing::Now, ty: None }];

impl<'a> Flow<'a> {
    /// `written` is the expression that has these values, if there is just one.
    pub fn contents(&self, values: &[Value], written: Option<At>) -> Contents<'a> {
        let mut contents = Contents::default();
        let mut seen = FxHashSet::default();
        let values = if values.is_empty() && written.is_some() { UNKNOWN } else { values };
        let mut pending: Vec<_> =
            values.iter().map(|&value| (value, Vec::new(), self.detour(written))).collect();
        while let Some((value, mut hidden, through)) = pending.pop() {
            let id = match value.kind {
                Kind::Object(id) if self.heap[id].kind != ObjectKind::List => id,
                Kind::Unknown
                | Kind::Data
                | Kind::Declared
                | Kind::Named(_)
                | Kind::Instance(_)
                | Kind::Foreign
                | Kind::Sdk
                | Kind::Read(_)
                | Kind::Held(_) => {
                    contents.unseen.push(Unseen { value, hidden, through });
                    continue;
                }
                _ => continue,
            };
            hidden.sort_unstable();
            hidden.dedup();
            if !seen.insert((id, hidden.clone(), through)) {
                continue;
            }
            let object = &self.heap[id];
            contents.objects.push(id);
            let mut has_unknown_keys = false;
            for &entry in &object.entries {
                let keys = self.values_in(entry.keys).iter().filter_map(|&key| self.key_of(key));
                let keys: Vec<_> = keys.collect();
                for key in &keys {
                    match *key {
                        MemberKey::Named(name) => {
                            let (is_hidden, is_ambiguous) = (
                                hidden.contains(&name),
                                keys.len() > 1 || !self.is_editable(entry),
                            );
                            contents.entries.push(Found {
                                name,
                                object: id,
                                entry,
                                is_hidden,
                                is_ambiguous,
                                through,
                            });
                        }
                        _ => has_unknown_keys = true,
                    }
                }
            }
            if has_unknown_keys
                || (object.entries.is_empty() && !self.values_in(object.unkeyed).is_empty())
            {
                contents.unseen.push(Unseen {
                    value,
                    hidden: hidden.clone(),
                    through: through.or(Some(object.at.at())),
                });
            }
            hidden.extend(&object.without);
            for &(position, source) in &object.spreads {
                // A keyword cannot be given twice, so one that is written is in no spread.
                let is_keywords = self.program.module(object.at).is_keywords(object.at.id);
                let later = object
                    .entries
                    .iter()
                    .filter(|entry| is_keywords || entry.position > Some(position));
                let hidden: Vec<_> =
                    hidden.iter().copied().chain(later.filter_map(|entry| entry.name)).collect();
                let through = through.or(self.detour(Some(source.at())));
                // A builder's block spreads each of its statements, most of which give nothing.
                let is_lost = self.values(source.at()).is_empty() && !object.is_block;
                let values = if is_lost { UNKNOWN } else { self.values_in(self.var(source)) };
                pending.extend(values.iter().map(|&value| (value, hidden.clone(), through)));
            }
            pending.extend(
                self.values_in(object.merged).iter().map(|&value| (value, hidden.clone(), through)),
            );
        }
        contents
    }

    fn is_editable(&self, entry: ObjectEntry) -> bool {
        let module = self.program.module(entry.value);
        let store = module
            .parent(entry.value.id)
            .filter(|&id| matches!(module.expr(id), Expr::Store { .. }));
        let is_getter = matches!(module.expr(entry.value.id), Expr::Call { callee, .. } if matches!(module.expr(*callee), Expr::Function(_)) && module.span(*callee) == module.span(entry.value.id));
        // A key that is passed in may be another one for callers that we do not see.
        let is_passed = matches!(module.expr(entry.key.id), Expr::Name { binds, .. } if binds.iter().any(|&bind| matches!(module.expr(module.unbound(bind)), Expr::Slot)));
        !is_getter
            && !is_passed
            && store.is_none_or(|store| {
                module.is_plain_store(store) || module.is_absent(entry.value.id)
            })
    }

    /// What an object holds under keys that we do not know.
    pub fn unkeyed_values(&self, object: ObjectId) -> &[Value] {
        self.values_in(self.heap[object].unkeyed)
    }

    fn detour(&self, written: Option<At>) -> Option<At> {
        written.filter(|&at| !matches!(self.program.expr(self.program.bare(at)), Expr::Record(_)))
    }

    /// The `base` of `{ ...base, more }`.
    pub fn first_spread(&self, object: ObjectId) -> Option<&[Value]> {
        let object = &self.heap[object];
        let &(position, source) = object.spreads.first()?;
        (position == 0 && object.without.is_empty()).then(|| self.values_in(self.var(source)))
    }

    /// What a list or map was given.
    pub fn items(&self, object: ObjectId) -> &[ObjectEntry<'a>] {
        &self.heap[object].entries
    }

    /// Everything that a list or map may hold.
    pub fn elements(&self, object: ObjectId) -> &[Value] {
        self.heap[object].elements.get_or_init(|| self.held_by(object))
    }

    /// What an instance holds under a name, or what one of the program's own types says a value does.
    pub fn own_member_values(&self, holder: Value, name: &str) -> Vec<Value> {
        let mut found = Vec::new();
        if let Kind::Instance(class) = holder.kind
            && let Some(field) = self
                .object_at(class.first(), ObjectKind::Instance)
                .and_then(|object| self.existing_field(object, name))
        {
            found.extend(self.values_in(field));
        }
        let declared = holder.ty.and_then(|ty| self.type_of_member(ty, Some(name)));
        let is_map = holder.ty.is_some_and(|ty| self.type_of_member(ty, Some("")).is_some());
        if let Some(member) = declared.filter(|&member| {
            !is_map && self.property_of(member).is_none() && holder.kind != Kind::Sdk
        }) {
            self.declared_values(member, Timing::Now, &mut found);
            found.extend(self.as_declared(holder.kind.into(), member));
        }
        found
    }

    /// Whether a record may have no entry of this name.
    pub fn may_lack(&self, holder: Value, name: &str) -> bool {
        const MAX_SPREADS: usize = 4;
        self.may_lack_within(holder, name, MAX_SPREADS)
    }

    fn may_lack_within(&self, holder: Value, name: &str, depth: usize) -> bool {
        let Kind::Object(object) = holder.kind else { return holder.kind != Kind::Declared };
        let object = &self.heap[object];
        let always_gives = |&(_, source): &(usize, Spot)| {
            let values = self.values_in(self.var(source));
            let has_it = |&value: &Value| {
                matches!(value.kind, Kind::Object(_))
                    && !self.may_lack_within(value, name, depth - 1)
            };
            !values.is_empty() && values.iter().all(has_it)
        };
        let may_spread = depth > 0 && !object.is_block && !object.without.contains(&name);
        object.shrinks
            || !(object.entries.iter().any(|entry| entry.is_written_as(name))
                || (may_spread && object.spreads.iter().any(always_gives)))
    }

    /// The places that see what an object holds under a name, in any call that makes it.
    pub fn observers(&self, object: ObjectId, name: &str) -> impl Iterator<Item = At> {
        let readers = self
            .heap
            .source(object)
            .readers
            .iter()
            .filter(move |(key, _)| !matches!(key, MemberKey::Named(other) if *other != name));
        readers
            .map(|&(_, at)| at)
            .filter(|at| !self.heap.copying_calls.contains(at))
            .chain(self.leaks_of(object).iter().map(|leak| leak.place))
    }

    pub fn bounds(&self, object: ObjectId) -> Bounds {
        self.bounds_within(object, &mut Vec::new())
    }

    fn bounds_within(&self, id: ObjectId, visiting: &mut Vec<ObjectId>) -> Bounds {
        const MAX_COPIES: usize = 12;
        let object = &self.heap[id];
        let escapes = self.leaks_of(id).iter().any(|leak| leak.exposure == Exposure::Escaped);
        let Length::Sum { own, sources, exact } = &object.length else { return Bounds::ANY };
        if escapes || visiting.contains(&id) || visiting.len() > MAX_COPIES {
            return Bounds::ANY;
        }
        visiting.push(id);
        let mut bounds =
            Bounds { least: *own, most: self.most_appends(id).map(|appended| own + appended) };
        for &source in sources {
            let source = self.bounds_of_any(source, visiting);
            bounds.least += if *exact { source.least } else { 0 };
            bounds.most = bounds.most.zip(source.most).map(|(so_far, more)| so_far + more);
        }
        visiting.pop();
        if object.shrinks {
            bounds.least = 0;
        }
        if let Some(limit) = object.limit.filter(|_| object.appends.is_empty()) {
            bounds.most = Some(bounds.most.map_or(limit, |most| most.min(limit)));
        }
        bounds
    }

    fn bounds_of_any(&self, var: Var, visiting: &mut Vec<ObjectId>) -> Bounds {
        let var = self.unreached.get(&var).copied().unwrap_or(var);
        let actual = self.values_in(var).iter().filter(|value| value.kind != Kind::Declared);
        let each = actual.map(|&value| match value.kind {
            Kind::Object(object) => self.bounds_within(object, visiting),
            Kind::Null | Kind::Undefined => Bounds { least: 0, most: Some(0) },
            // `concat` takes items as well as lists.
            Kind::Literal(_) | Kind::Scalar(_) => Bounds { least: 1, most: Some(1) },
            // Its own adapter makes it a list of the one value.
            Kind::Read(_)
                if matches!(
                    value.ty.map(|ty| self.ty(ty)),
                    Some(Type::Sdk(Shift::Unwrap(_), _))
                ) =>
            {
                Bounds { least: 0, most: Some(1) }
            }
            _ => Bounds::ANY,
        });
        let widest = |a: Bounds, b: Bounds| Bounds {
            least: a.least.min(b.least),
            most: a.most.zip(b.most).map(|(a, b)| a.max(b)),
        };
        each.reduce(widest).unwrap_or(Bounds::ANY)
    }

    /// How many items may be appended, if each append runs at most once.
    fn most_appends(&self, id: ObjectId) -> Option<usize> {
        let (origin, appends) = (self.heap[id].at, &self.heap[id].appends);
        let module = self.program.module(origin);
        if appends.iter().any(|at| at.unit != origin.unit || module.may_repeat(at.id, origin.id)) {
            return None;
        }
        let is_alone = |one: &At| {
            appends.iter().all(|other| one == other || module.are_exclusive(one.id, other.id))
        };
        Some(if appends.iter().all(is_alone) { appends.len().min(1) } else { appends.len() })
    }
}
