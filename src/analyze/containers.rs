//! Methods of lists, records, strings and Outputs.

use super::calls::{CallId, Invocation};
use super::members::{Load, MemberKey};
use super::objects::{Length, ObjectEntry, ObjectKind};
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{Argument, Arguments, At, Exposure, Flow, Kind, ObjectId, Timing, Value, Var};
use crate::api::Scalar;
use crate::ir::Expr;
use crate::lang::{Given, Intrinsic, Method};

impl<'a> Flow<'a> {
    pub(super) fn call_method(
        &mut self,
        receiver: Value,
        id: CallId,
        method: Method,
        direct: bool,
    ) {
        let call = self.call(id);
        if !direct && self.set_on_builder(receiver, method, &call) {
            return;
        }
        if !direct && self.has_own_methods(receiver, method, &call) {
            self.load_method(receiver, &call);
            if !self.extends_container(receiver)
                && !matches!(
                    (receiver.kind, method),
                    (Kind::Instance(_), Method::Gives(_) | Method::Clone | Method::Update)
                )
            {
                return;
            }
        }
        self.calls.resolved.insert(call.at.at());
        if method == Method::Apply {
            return self.apply(receiver, &call);
        }
        if receiver.is_absent() {
            if self.program.language.traits().has_undefined {
                self.add(call.result, Kind::Undefined);
            }
            return;
        }
        let own = self.helper(call.at, Role::Receiver);
        self.add(own, receiver);
        let is_text = self.scalar_of(receiver).is_some();
        let is_list = self.container_of(receiver) == Some(ObjectKind::List);
        if let (Method::Pop | Method::Shrink, Kind::Object(object)) = (method, receiver.kind) {
            self.heap[object].shrinks = true;
            self.note_change(object, call.at);
        }
        if let (true, Kind::Read(read)) = (method.changes_receiver(), receiver.kind)
            && let Some(written) = self.existing_helper(read.first(), Role::Written)
        {
            self.watch(written, Watch::Method { call: id, method, direct: true });
        }
        match method {
            Method::Join | Method::Text => self.call_giving(Given::STRING, &call),
            Method::Slice | Method::Concat | Method::Find if is_text => {
                self.call_giving(Given::STRING, &call)
            }
            // Strings have these too, so the result is as vague as the receiver.
            Method::Slice | Method::Concat if !is_list && !direct => match receiver.kind {
                Kind::Declared => {}
                Kind::Unknown => self.call_unknown(&call, Exposure::Observed, Kind::Unknown),
                _ => self.call_unknown(&call, Exposure::Observed, Kind::Data),
            },
            Method::Export => self.leak_arguments(&call, Exposure::Exported),
            Method::Shrink => self.call_giving(Given::BOOLEAN, &call),
            Method::Pop if is_list || call.arguments.positional.is_empty() => {
                self.load(own, MemberKey::Element, call.result, call.at);
                if self.program.language.traits().has_undefined {
                    self.add(call.result, Kind::Undefined);
                }
            }
            Method::Pop => self.record_method(receiver, own, Method::Get, &call),
            Method::TextTest => self.call_giving(Given::BOOLEAN, &call),
            Method::Gives(what) => self.call_giving(what, &call),
            Method::Keys => {
                let list = self.allocate(call.at, ObjectKind::List);
                self.load_keys(receiver, self.heap[list].unkeyed);
                self.add(call.result, Kind::Object(list));
            }
            Method::Split => self.give_list_of(Kind::Scalar(Scalar::String), &call),
            Method::Setter if receiver.kind == Kind::Declared => {}
            Method::Setter => self.call_unknown(&call, Exposure::Escaped, Kind::Unknown),
            Method::Bind => self.partial(own, &call),
            Method::Call => {
                let positional = call.arguments.positional.iter().skip(1).copied().collect();
                let arguments =
                    Arguments { positional, ..Arguments::clone(&call.arguments) }.into();
                let id = self.call_id(Invocation { arguments, ..call });
                self.watch(own, Watch::Call(id));
            }
            Method::Recover => {
                self.add(call.result, receiver);
                let (error, result) = (
                    self.helper(call.at, Role::Element),
                    self.filter_into(call.result, Via::Promised),
                );
                self.add(error, Kind::Unknown);
                call.arguments
                    .positional
                    .iter()
                    .for_each(|callback| self.call_back(callback.var, call.at, &[error], result));
            }
            Method::Clone if is_list => {
                self.list_method(own, MemberKey::Element, Method::Copy, &call)
            }
            Method::Clone if matches!(receiver.kind, Kind::Object(_)) => {
                let copy = self.allocate(call.at, ObjectKind::Record);
                self.add(self.heap[copy].merged, receiver);
                self.add(call.result, Value { kind: Kind::Object(copy), ..receiver });
            }
            Method::Clone => self.add(call.result, receiver),
            Method::Get | Method::Set | Method::Update | Method::Values | Method::Pairs => {
                self.record_method(receiver, own, method, &call);
            }
            Method::Append | Method::Insert | Method::Extend => self.grow(receiver, method, &call),
            // A map's callback gets its values, though a loop gets its pairs.
            Method::Visit if !is_list && receiver.kind != Kind::Unknown => {
                self.list_method(own, MemberKey::Any, method, &call)
            }
            _ => self.list_method(own, MemberKey::Element, method, &call),
        }
    }

    /// A setter may have the name of one of the library's methods, such as `filter`.
    fn set_on_builder(&mut self, receiver: Value, method: Method, call: &Invocation) -> bool {
        let module = self.program.module(call.at);
        let (Some(&value), Expr::Call { callee, .. }) =
            (module.chained_setters.get(&call.at.id), module.expr(call.at.id))
        else {
            return false;
        };
        let is_sdks = receiver.ty.is_some_and(|ty| self.record_of(ty).is_some());
        let is_builder = match receiver.kind {
            Kind::Object(_) => is_sdks || method == Method::Setter,
            Kind::Declared | Kind::Unknown | Kind::Data => is_sdks,
            _ => false,
        };
        let Some(key) =
            module.key_of_access(*callee).filter(|_| is_builder && !receiver.timing.is_deferred())
        else {
            return false;
        };
        let name = MemberKey::Named(module.word(key).unwrap_or_default());
        self.calls.resolved.insert(call.at.at());
        self.store_in(receiver, name, call.at.with(key), call.at.with(value));
        self.add(call.result, receiver);
        true
    }

    fn has_own_methods(&self, receiver: Value, method: Method, call: &Invocation) -> bool {
        match receiver.kind {
            _ if receiver.timing.is_deferred() => false,
            Kind::Instance(_) | Kind::Class(_) | Kind::Module(_) | Kind::Named(_) => true,
            Kind::Object(object) if self.program.language.traits().has_undefined => {
                let Expr::Call { callee, .. } = self.program.expr(call.at) else { return false };
                let Expr::Access { key, .. } = self.program.expr(call.at.with(*callee)) else {
                    return false;
                };
                let name = self.program.word(call.at.with(*key));
                method != Method::Bind
                    && self.heap[object].entries.iter().any(|entry| entry.name == name)
            }
            _ => false,
        }
    }

    /// Whether it is an instance of a class such as `class Registry(dict)`.
    fn extends_container(&self, receiver: Value) -> bool {
        let Kind::Instance(at) = receiver.kind else { return false };
        let Expr::Class(class) = self.program.expr(at) else { return false };
        class.bases.iter().any(|&base| {
            matches!(self.intrinsic_of(at.with(base)), Some(Intrinsic::Type(_, Some(_))))
        })
    }

    fn apply(&mut self, receiver: Value, call: &Invocation) {
        let Some(callback) = call.arguments.positional.first() else { return };
        // JavaScript's functions have an `apply` of their own.
        if matches!(receiver.kind, Kind::Function(_) | Kind::Partial(_))
            && !receiver.timing.is_deferred()
        {
            let mut arguments = Arguments::default();
            call.arguments
                .positional
                .get(1)
                .into_iter()
                .for_each(|list| self.spread_arguments(list.var, call.at, &mut arguments));
            let id = self.call_id(Invocation { arguments: arguments.into(), ..call.clone() });
            return self.call_value(receiver, id);
        }
        let is_promise = receiver.timing == Timing::Promise;
        // Only what is inside an Output can be absent there.
        if !receiver.timing.is_deferred() && receiver.is_absent() {
            return self.add(call.result, receiver);
        }
        let inside = self.helper(call.at, Role::Element);
        self.add(inside, receiver.at(if is_promise { Timing::Now } else { Timing::Settled }));
        let result = self.filter_into(
            call.result,
            if is_promise { Via::Promised } else { Via::Timed(Timing::Output) },
        );
        self.call_back(callback.var, call.at, &[inside], result);
    }

    fn list_method(
        &mut self,
        receiver: Var,
        key: MemberKey<'a>,
        method: Method,
        call: &Invocation,
    ) {
        let (at, given) = (call.at, &call.arguments.positional);
        let (element, index) = (self.helper(at, Role::Element), self.helper(at, Role::Index));
        self.load(receiver, key, element, at);
        match given
            .get(1)
            .filter(|_| method == Method::Map && !self.program.language.traits().has_undefined)
        {
            // Python's `map` takes several lists side by side.
            Some(second) => self.load(second.var, MemberKey::Element, index, at),
            None => self.add(
                index,
                Kind::Scalar(if key == MemberKey::Any { Scalar::String } else { Scalar::Integer }),
            ),
        }
        let callback = given.first().map(|argument| argument.var);
        let returned = self.helper(at, Role::Returned);
        match (method, callback) {
            (Method::Reduce, Some(callback)) => {
                self.flow(given.get(1).map_or(element, |initial| initial.var), call.result);
                return self.call_back(callback, at, &[call.result, element, index], call.result);
            }
            (Method::Concat | Method::Slice, _) | (_, None) => {}
            (Method::Copy, Some(callback)) => {
                self.call_back(callback, at, &[element, element], returned)
            }
            (_, Some(callback)) => {
                self.call_back(callback, at, &[element, index, receiver], returned)
            }
        }
        if method == Method::Visit {
            return self.add(call.result, Kind::Scalar(Scalar::Boolean));
        }
        if method == Method::Find {
            self.flow(element, call.result);
            if self.program.language.traits().has_undefined {
                return self.add(call.result, Kind::Undefined);
            }
            given.iter().for_each(|default| self.flow(default.var, call.result));
            for keywords in &call.arguments.keywords {
                self.load(keywords.var, MemberKey::Named("default"), call.result, at);
            }
            return;
        }
        let list = self.allocate(at, ObjectKind::List);
        let items = self.heap[list].unkeyed;
        let produced = if callback.is_some() { returned } else { element };
        let mut sources = vec![receiver];
        match method {
            Method::Map => self.flow(produced, items),
            Method::FlatMap => self.watch(produced, Watch::Flatten(items, at.at())),
            Method::Filter => self.watch(element, Watch::Flow(items, Via::Present)),
            _ => self.flow(element, items),
        }
        for more in given.iter().filter(|_| method == Method::Concat) {
            self.watch(more.var, Watch::Flatten(items, at.at()));
            sources.push(more.var);
        }
        let bound = |index: usize| given.get(index).and_then(|found| self.program.word(found.at?));
        if method == Method::Slice
            && matches!(
                (bound(0), bound(1), given.len()),
                (Some("0"), Some("1"), _) | (Some("-1"), _, 1)
            )
        {
            self.heap[list].limit = Some(1);
        }
        if method != Method::FlatMap {
            self.heap[list].length = Length::Sum {
                own: 0,
                sources,
                exact: !matches!(method, Method::Filter | Method::Slice),
            };
        }
        self.add(call.result, Kind::Object(list));
    }

    pub(super) fn flatten(&mut self, value: Value, to: Var, at: At) {
        match self.container_of(value) {
            Some(ObjectKind::List) => {
                self.load_from(value, Load { key: MemberKey::Element, ..Load::new(to, at, false) })
            }
            _ => self.add(to, value),
        }
    }

    fn grow(&mut self, receiver: Value, method: Method, call: &Invocation) {
        let Kind::Object(list) = receiver.kind else {
            return match receiver.kind {
                Kind::Declared => {}
                Kind::Unknown => self.leak_arguments(call, Exposure::Escaped),
                _ => self.leak_arguments(call, Exposure::Observed),
            };
        };
        let items = &call.arguments.positional
            [usize::from(method == Method::Insert).min(call.arguments.positional.len())..];
        for item in items {
            match method {
                Method::Extend => self.copy_elements(item.var, list, call.at),
                _ => self.put(list, MemberKey::Any, item.var),
            }
        }
        match items {
            [item] if method != Method::Extend => {
                self.note_append(list, call.at.at());
                self.heap[list]
                    .entries
                    .extend(item.at.map(|value| ObjectEntry::item(None, value, item.var, None)));
            }
            _ => self.heap[list].length = Length::Unbounded,
        }
    }

    fn record_method(&mut self, receiver: Value, own: Var, method: Method, call: &Invocation) {
        let (at, given) = (call.at, &call.arguments.positional);
        let key = given.first().and_then(Argument::spot);
        match (method, key) {
            (Method::Get, Some(key)) => {
                let default = given.get(1);
                let load = Load::new(call.result, at, default.is_none());
                self.load_by(own, key, load);
                default.into_iter().for_each(|default| self.flow(default.var, call.result));
            }
            (Method::Get, None) => self.load(own, MemberKey::Any, call.result, at),
            (Method::Set, Some(key)) => {
                given
                    .get(1)
                    .and_then(Argument::spot)
                    .into_iter()
                    .for_each(|value| self.store_by(own, key, value));
                // A map's `set` gives the map. `setdefault` gives what is stored, if that is used.
                if self.program.language.traits().has_undefined {
                    self.add(call.result, receiver);
                } else if !matches!(
                    self.program.module(at).parent_expr(at.id),
                    Some(Expr::Block(_))
                ) {
                    self.load_by(own, key, Load::new(call.result, at, false));
                }
            }
            (Method::Update, _) => match self.storage(receiver) {
                Some(record) => {
                    for source in given {
                        self.flow(source.var, self.heap[record].merged);
                        self.put_pairs(source.var, record, at);
                    }
                    self.merge_keywords(call, record);
                    self.add(call.result, receiver);
                }
                None => self.call_unknown(call, Exposure::Observed, Kind::Unknown),
            },
            (Method::Pairs, _) => {
                let pair = self.pair(at, None);
                let keys = self.field(pair, "0");
                self.load_keys(receiver, keys);
                let values = self.field(pair, "1");
                self.load(own, MemberKey::Any, values, at);
                self.give_list_of(Kind::Object(pair), call);
            }
            _ => {
                let list = self.allocate(at, ObjectKind::List);
                self.load(own, MemberKey::Any, self.heap[list].unkeyed, at);
                self.add(call.result, Kind::Object(list));
            }
        }
    }

    fn storage(&mut self, value: Value) -> Option<ObjectId> {
        match value.kind {
            Kind::Object(object) => Some(object),
            Kind::Instance(class) => Some(self.allocate(class.first(), ObjectKind::Instance)),
            _ => None,
        }
    }
}
