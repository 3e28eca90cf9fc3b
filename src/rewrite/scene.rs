//! The solved program, and the questions that several handlers ask of it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decision::Topic;
use super::describe::{self, is_changed};
use crate::analyze::{At, Contents, Flow, Kind, ObjectKind, Program, SdkCall, Type, Value};
use crate::api::Name;
use crate::api::path::split;
use crate::ir::{AccessForm, Expr, ExprId, Fallback, Module};
use crate::lang::{Method, Traits};
use crate::plan::{Course, Fate, RecordId, Spelling, Symbol, SymbolKind};

/// How many nested types are searched for changes. Some SDKs nest thousands.
const MAX_RECORDS: usize = 300;

/// Values, and the expression that has them if it is one.
pub(super) type Written = (Vec<Value>, Option<At>);

/// Changed properties, by their old names.
pub(super) type ChangeList = Rc<[(Name, Topic)]>;

pub(super) struct Scene<'a> {
    pub program: &'a Program<'a>,
    pub flow: Flow<'a>,
    /// Every key and string of the program.
    words: OnceCell<FxHashMap<&'a str, Vec<At>>>,
    /// The calls that make one of the SDK's nested types.
    constructions: OnceCell<FxHashSet<At>>,
    /// The calls of resources and functions that are gone, each with its path.
    removed_calls: OnceCell<FxHashMap<At, String>>,
    /// The accesses that read one of the SDK's properties.
    typed_reads: OnceCell<FxHashSet<At>>,
    /// The records that the SDK's functions give here.
    results: OnceCell<FxHashSet<RecordId>>,
    changes: RefCell<FxHashMap<RecordId, ChangeList>>,
}

impl<'a> Scene<'a> {
    pub fn new(flow: Flow<'a>) -> Self {
        let (words, constructions, removed_calls, typed_reads, results, changes) =
            Default::default();
        let program = flow.program;
        Self { program, flow, words, constructions, removed_calls, typed_reads, results, changes }
    }

    pub fn traits(&self) -> &'static Traits {
        self.program.language.traits()
    }

    pub fn module(&self, at: At) -> &'a Module {
        self.program.module(at)
    }

    pub fn expr(&self, at: At) -> &'a Expr {
        self.program.expr(at)
    }

    pub fn word(&self, at: At) -> Option<&'a str> {
        self.program.word(at)
    }

    /// A new name, in the style in which the site wrote the old one.
    pub fn respell(&self, written: &str, old: &Name, new: &Name) -> String {
        let is_snake = if old.camel == old.snake {
            self.traits().spelling == Spelling::Python
        } else {
            written == old.snake
        };
        if is_snake { new.snake.clone() } else { new.camel.clone() }
    }

    /// The same, for the key that is written here.
    pub fn respell_at(&self, key: At, old: &Name, new: &Name) -> String {
        if self.flow.has_engine_keys(key) {
            return new.camel.clone();
        }
        self.respell(self.word(key).unwrap_or_default(), old, new)
    }

    /// What the language calls a property of a record's successor, if not what the schema does.
    pub fn own_name(
        &self,
        record: &crate::plan::Record,
        name: &Name,
    ) -> Result<Option<String>, super::decision::Refusal> {
        let (api, owner) =
            (self.program.migration.new_api(), record.successor.as_ref().unwrap_or(&record.owner));
        self.program.language.own_name(api, owner, name).map_err(super::decision::Refusal::old)
    }

    pub fn spelled(&self, name: &Name) -> String {
        self.respell("", &Name::default(), name)
    }

    /// The keys and strings that are this word.
    pub fn occurrences(&self, word: &str) -> &[At] {
        let index = self.words.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for at in self.program.expressions() {
                if let Some(word) = self.word(at) {
                    index.entry(word).or_default().push(at);
                }
            }
            index
        });
        index.get(word).map_or(&[], Vec::as_slice)
    }

    pub fn has_word(&self, word: &str) -> bool {
        !self.occurrences(word).is_empty()
    }

    /// The same, apart from what is written straight into a call of another provider, and so
    /// goes nowhere else: the `insecure` of `helm.Release("a", values={"insecure": True})`.
    pub fn has_free_word(&self, word: &str) -> bool {
        self.occurrences(word).iter().any(|&at| !self.goes_to_another_provider(at))
    }

    fn goes_to_another_provider(&self, at: At) -> bool {
        let module = self.module(at);
        let is_data = |id: ExprId| {
            matches!(
                module.expr(id),
                Expr::Entry { .. } | Expr::Record(_) | Expr::List(_) | Expr::Group(_)
            )
        };
        let user = module.ancestors(at.id).find(|&outer| !is_data(outer));
        let Some(Expr::Call { callee, .. }) = user.map(|id| module.expr(id)) else { return false };
        let is_another = |path: &[&str]| {
            !["pulumi", self.program.package].contains(&path[0])
                && self.program.language.is_pulumis_own(path)
        };
        let callees = self.flow.values(at.with(*callee));
        !callees.is_empty()
            && callees.iter().all(|&it| self.flow.segments(it).is_some_and(is_another))
    }

    pub fn is_resource(&self, value: Value) -> bool {
        value.ty.is_some_and(|ty| matches!(self.flow.ty(ty), Type::Resource(_)))
    }

    /// Whether a value with these properties is a whole resource, or all that a function gives.
    pub fn is_resource_or_result(&self, value: Value, record: RecordId) -> bool {
        let result = |call: &SdkCall| match call.symbol.kind {
            SymbolKind::Function { result, .. } => Some(result),
            _ => None,
        };
        let results = || self.flow.sdk_calls().iter().filter_map(result).collect();
        self.is_resource(value) || self.results.get_or_init(results).contains(&record)
    }

    pub fn is_typed_read(&self, at: At) -> bool {
        let all = || self.flow.reads.iter().map(|read| read.at).collect();
        self.typed_reads.get_or_init(all).contains(&at)
    }

    /// Whether a name stands in the arguments of something removed from its own module. Whoever
    /// replaces that call writes them anew, so they are no work of their own.
    pub fn is_part_of_removed_call(&self, at: At, own_path: &str) -> bool {
        let removed = self.removed_calls.get_or_init(|| {
            let calls = self.flow.sdk_calls().iter().filter(|call| {
                matches!(call.symbol.fate, Fate::Removed(_))
                    && !matches!(call.symbol.kind, SymbolKind::Type(_))
            });
            calls.map(|call| (call.at, call.symbol.path.clone())).collect()
        });
        let is_same_module = |path: &String| {
            let module = split(path).0;
            // All of a provider without modules would count.
            !module.is_empty()
                && own_path.strip_prefix(module).is_some_and(|it| it.starts_with('.'))
        };
        let mut around = self.module(at).ancestors(at.id);
        !removed.is_empty()
            && around.any(|id| removed.get(&at.with(id)).is_some_and(is_same_module))
    }

    /// Each change in a record or below it, nearest first.
    pub fn changes_in(&self, root: RecordId) -> ChangeList {
        if let Some(known) = self.changes.borrow().get(&root) {
            return known.clone();
        }
        let (mut ids, mut changes) = (vec![root], Vec::new());
        let mut next = 0;
        while next < ids.len().min(MAX_RECORDS) {
            let record = self.flow.record(ids[next]);
            next += 1;
            for property in &record.properties {
                // A redirected output still works, so only a read that we see is worth a finding.
                if is_changed(property)
                    && (!property.is_redirected() || property.name.camel == "id")
                {
                    changes.push((property.name.clone(), describe::property(&record, property)));
                }
                if let Some(nested) = property.shift.nested_record()
                    && !ids.contains(&nested)
                    && !matches!(describe::course(property), Course::Report(_))
                {
                    ids.push(nested);
                }
            }
        }
        let changes = ChangeList::from(changes);
        self.changes.borrow_mut().insert(root, changes.clone());
        changes
    }

    /// The first change below a record to a property for which the program has such a word.
    pub fn named_change(&self, record: RecordId, is_used: impl Fn(&str) -> bool) -> Option<Topic> {
        let changes = self.changes_in(record);
        let found = changes.iter().find(|(name, _)| is_used(&name.camel) || is_used(&name.snake));
        found.map(|(_, topic)| topic.clone())
    }

    pub fn mentioned_change(&self, record: RecordId) -> Option<Topic> {
        self.named_change(record, |word| self.has_word(word))
    }

    pub fn symbol_at(&self, at: At) -> Option<Arc<Symbol>> {
        self.flow.values(at).iter().find_map(|value| match value.kind {
            Kind::Named(path) => self.flow.symbol(path).cloned(),
            _ => None,
        })
    }

    /// The path that an expression names in the SDK, starting with the package.
    pub fn sdk_path(&self, at: At) -> Option<&[&'a str]> {
        let mut paths = self.flow.values(at).iter().filter_map(|&value| self.flow.segments(value));
        paths.find(|path| path[0] == self.program.package)
    }

    /// The path of what takes the place of an old resource or function.
    pub fn new_path(&self, old: &str) -> Option<String> {
        let symbol =
            self.program.migration.symbol(Spelling::Schema, &old.split('.').collect::<Vec<_>>())?;
        let Fate::Renamed(path) = &symbol.fate else { return None };
        Some(path.join("."))
    }

    pub fn is_list(&self, value: Value) -> bool {
        self.flow.container_of(value) == Some(ObjectKind::List)
    }

    /// The values, with each of the program's lists replaced by its items.
    pub fn unlisted(&self, values: &[Value]) -> Vec<Value> {
        let mut all = Vec::new();
        for &value in values {
            match value.kind {
                Kind::Object(list) if self.is_list(value) => all.extend(self.flow.elements(list)),
                _ => all.push(value),
            }
        }
        all
    }

    pub fn written(&self, at: At) -> Written {
        (self.flow.values(at).to_vec(), Some(at))
    }

    /// The parts together make one record.
    pub fn gather(&self, parts: &[Written]) -> Contents<'a> {
        let mut all = Contents::default();
        for (values, written) in parts {
            let Contents { entries, unseen, objects } = self.flow.contents(values, *written);
            all.entries.extend(entries);
            all.unseen.extend(unseen);
            all.objects.extend(objects);
        }
        all
    }

    /// The `Record` that a value is, or is one of the SDK's classes around.
    pub fn record_literal(&self, value: At) -> Option<At> {
        let value = self.program.bare(value);
        match self.expr(value) {
            Expr::Record(_) => Some(value),
            Expr::Call { args, keywords: Some(keywords), .. } if args.is_empty() => {
                self.is_construction(value).then_some(value.with(*keywords))
            }
            _ => None,
        }
    }

    /// The same, also as the only item of a list.
    pub fn only_record_literal(&self, value: At) -> Option<At> {
        match self.expr(self.program.bare(value)) {
            Expr::List(items) if items.len() == 1 => self.record_literal(value.with(items[0])),
            _ => self.record_literal(value),
        }
    }

    /// The `name` of `pulumi.String(name)`.
    pub fn unboxed(&self, call: At) -> Option<At> {
        let Expr::Call { callee, args, .. } = self.expr(call) else { return None };
        let is_box = matches!(
            self.flow.intrinsic_of(call.with(*callee)),
            Some(crate::lang::Intrinsic::Boxed(_))
        );
        args.first().filter(|_| is_box).map(|&argument| call.with(argument))
    }

    pub fn is_construction(&self, call: At) -> bool {
        let all = self.constructions.get_or_init(|| {
            let calls = self.flow.sdk_calls().iter();
            let made = calls.filter(|call| matches!(call.symbol.kind, SymbolKind::Type(_)));
            made.map(|call| call.at).collect()
        });
        all.contains(&call)
    }

    /// The value of a variable of which this is the only use, so that it can be edited there.
    pub fn behind_sole_use(&self, name: At) -> Option<At> {
        let module = self.module(name);
        let Expr::Name { binds, .. } = module.expr(name.id) else { return None };
        let &[bind] = binds.as_slice() else { return None };
        let Expr::Bind { value, annotation: None, declares, .. } = module.expr(bind) else {
            return None;
        };
        let may_be_imported = *declares == Some(Module::TOP)
            && !self.program.units[name.unit as usize].is_entry
            && module.exports.iter().any(|export| export.value == bind);
        let is_written = module.span(bind).start < module.span(*value).start
            && !matches!(
                module.expr(*value),
                Expr::Slot | Expr::Element(_) | Expr::Choice { when: Fallback::Undefined, .. }
            );
        (is_written && !may_be_imported && module.uses_of(bind).len() == 1)
            .then(|| name.with(*value))
    }

    /// The call and its item, for the `args.list` of a statement `args.list.append(item)`.
    pub fn append_to(&self, list: At) -> Option<(ExprId, ExprId)> {
        let module = self.module(list);
        let method = module.access_on(list.id)?.0;
        let call = module.call_of(method)?;
        let Expr::Call { args, keywords: None, .. } = module.expr(call) else { return None };
        let is_plain = matches!(module.expr(list.id), Expr::Access { form: AccessForm::Dot, .. })
            && !module.is_optional_access(list.id)
            && !module.is_optional_access(method)
            && matches!(module.parent_expr(call), Some(Expr::Block(_)));
        let appends = self.flow.method_called(list.with(method)) == Some(Method::Append);
        (is_plain && appends && args.len() == 1 && !module.has_spread(args))
            .then(|| (call, args[0]))
    }

    /// Whether a list starts empty and gets at most one item, through the SDK's property.
    pub fn is_filled_once(&self, list: Value) -> bool {
        let Kind::Object(list) = list.kind else { return false };
        let is_append = |change: &At| {
            let module = self.module(*change);
            let mut around = [change.id].into_iter().chain(module.ancestors(change.id));
            around.any(|id| {
                let Expr::Call { callee, .. } = module.expr(id) else { return false };
                let Expr::Access { base, .. } = module.expr(*callee) else { return false };
                let read = change.with(*base);
                self.is_typed_read(read) && self.append_to(read).is_some()
            })
        };
        matches!(self.expr(self.flow.origin(list)), Expr::List(items) if items.is_empty())
            && !self.traits().exact_types
            && self.flow.bounds(list).most == Some(1)
            && self.flow.changes_of(list).iter().all(is_append)
    }

    /// Whether the value itself, and not only what an Output holds, may be absent here.
    pub fn may_be_absent(&self, at: At) -> bool {
        let (module, at) = (self.module(at), self.program.bare(at));
        match module.expr(at.id) {
            _ if module.is_known_present(at.id) => false,
            Expr::Choice { when: Fallback::Absent | Fallback::Falsy, right, .. } => {
                self.may_be_absent(at.with(*right))
            }
            Expr::Branch { then, otherwise: Some(otherwise), .. } => {
                self.may_be_absent(at.with(*then)) || self.may_be_absent(at.with(*otherwise))
            }
            _ => super::presence::Presence::of(self.flow.values(at)).absent,
        }
    }
}
