//! Calls of library functions whose effect on values we know.

use std::rc::Rc;

use super::calls::{CallId, Invocation};
use super::frames::Spot;
use super::members::{Load, MemberKey};
use super::objects::{INDEXES, Length, ObjectKind};
use super::packages::PathId;
use super::solver::Role;
use super::watch::{Via, Watch};
use super::{Argument, Arguments, Exposure, Flow, Kind, ObjectId, Timing, Value, Var};
use crate::api::Scalar;
use crate::lang::{Given, Intrinsic, Method, TypeOperator};

impl<'a> Flow<'a> {
    pub(super) fn call_intrinsic(&mut self, path: PathId, intrinsic: Intrinsic, id: CallId) {
        let call = self.call(id);
        let (at, result) = (call.at, call.result);
        let given = &call.arguments.positional;
        let first = given.first().map(|argument| argument.var);
        match intrinsic {
            Intrinsic::Gives(what) | Intrinsic::Holds(what) => self.call_giving(what, &call),
            Intrinsic::Scalar(scalar) => self.call_giving(Given::of(scalar), &call),
            Intrinsic::Boxed(scalar) => {
                self.leak_arguments(&call, Exposure::Observed);
                first
                    .into_iter()
                    .for_each(|var| self.watch(var, Watch::Flow(result, Via::Boxed(scalar))));
            }
            Intrinsic::Class => {
                let instance = self.extend_path(Some(path), "()");
                self.call_unknown(&call, Exposure::Observed, Kind::Named(instance));
            }
            Intrinsic::Type(TypeOperator::Map, Some(Intrinsic::FromPairs)) => {
                self.record_of_pairs(&call, ObjectKind::Map)
            }
            Intrinsic::Type(_, Some(called)) => self.call_intrinsic(path, *called, id),
            Intrinsic::Type(TypeOperator::List, None) if given.is_empty() => {
                self.call_intrinsic(path, Intrinsic::ListOfArguments, id)
            }
            Intrinsic::Range => self.give_list_of(Kind::Scalar(Scalar::Integer), &call),
            Intrinsic::Wraps => self.add(result, Kind::Data),
            Intrinsic::Type(_, None) => self.call_unknown(&call, Exposure::Escaped, Kind::Unknown),
            Intrinsic::Output => first
                .into_iter()
                .for_each(|var| self.watch(var, Watch::Flow(result, Via::Timed(Timing::Output)))),
            Intrinsic::OutputOfArguments => {
                let to = self.filter_into(result, Via::Timed(Timing::Output));
                call.arguments.keywords.iter().for_each(|keywords| self.flow(keywords.var, to));
                if !given.is_empty() {
                    let list =
                        self.tuple(at, ObjectKind::List, given.iter().map(|argument| argument.var));
                    self.add(to, Kind::Object(list));
                }
            }
            Intrinsic::NewPromise => {
                let (resolve, unused) =
                    (self.helper(at, Role::Element), self.helper(at, Role::Discarded));
                self.add(resolve, Kind::Resolver(result));
                first
                    .into_iter()
                    .for_each(|executor| self.call_back(executor, at, &[resolve], unused));
            }
            Intrinsic::ListOfArguments => {
                let list =
                    self.tuple(at, ObjectKind::List, given.iter().map(|argument| argument.var));
                self.heap[list].length =
                    Length::Sum { own: given.len(), sources: Vec::new(), exact: true };
                self.add(result, Kind::Object(list));
            }
            Intrinsic::Promise => first
                .into_iter()
                .for_each(|var| self.watch(var, Watch::Flow(result, Via::Promised))),
            Intrinsic::PromiseAll => {
                let list = self.allocate(at, ObjectKind::List);
                for (&name, source) in INDEXES.iter().zip(first.into_iter().cycle()) {
                    let field = self.field(list, name);
                    let settled = self.filter_into(field, Via::Awaited);
                    self.load(source, MemberKey::Named(name), settled, at);
                }
                self.add(result, Value::from(Kind::Object(list)).at(Timing::Promise));
            }
            Intrinsic::TransformResult { has_engine_keys } => {
                self.hooks.results.push((at, has_engine_keys));
                self.call_unknown(&call, Exposure::Observed, Kind::Foreign);
            }
            Intrinsic::Export => self.leak_arguments(&call, Exposure::Exported),
            Intrinsic::Identity(index) => {
                given.get(index).into_iter().for_each(|argument| self.flow(argument.var, result))
            }
            Intrinsic::Partial => {
                first.into_iter().for_each(|function| self.partial(function, &call))
            }
            Intrinsic::Merge => {
                let record = self.allocate(at, ObjectKind::Record);
                let sources =
                    given.iter().chain(&call.arguments.keywords).filter_map(Argument::spot);
                self.heap[record].spreads = sources.enumerate().collect();
                first.into_iter().for_each(|pairs| self.put_pairs(pairs, record, at));
                self.add(result, Kind::Object(record));
            }
            Intrinsic::Assign => {
                self.call_as_method(&call, 0, Method::Update);
                first.into_iter().for_each(|target| self.flow(target, result));
            }
            Intrinsic::DefaultMap => {
                let record = self.allocate(at, ObjectKind::Record);
                let made = self.heap[record].unkeyed;
                first.into_iter().for_each(|factory| self.call_back(factory, at, &[], made));
                self.add(result, Kind::Object(record));
            }
            Intrinsic::FromPairs => self.record_of_pairs(&call, ObjectKind::Record),
            Intrinsic::Attribute => {
                if let [Some(base), Some(key)] =
                    [0, 1].map(|index| given.get(index).and_then(Argument::spot))
                {
                    self.load_by(self.var(base), key, Load::new(result, at, false));
                }
                given.get(2).into_iter().for_each(|default| self.flow(default.var, result));
            }
            Intrinsic::Method(method, receiver) => self.call_as_method(&call, receiver, method),
            Intrinsic::Zip | Intrinsic::Enumerate => {
                let pair =
                    self.pair(at, (intrinsic == Intrinsic::Enumerate).then_some(Scalar::Integer));
                let skipped = usize::from(intrinsic == Intrinsic::Enumerate);
                for (name, source) in INDEXES[skipped..].iter().zip(given) {
                    let field = self.field(pair, name);
                    self.load(source.var, MemberKey::Element, field, at);
                }
                self.give_list_of(Kind::Object(pair), &call);
            }
        }
    }

    fn call_as_method(&mut self, call: &Invocation, receiver: usize, method: Method) {
        let mut arguments = Arguments::clone(&call.arguments);
        if receiver >= arguments.positional.len() {
            let list = self.allocate(call.at, ObjectKind::List);
            self.heap[list].length = Length::Sum { own: 0, sources: Vec::new(), exact: true };
            return self.add(call.result, Kind::Object(list));
        }
        let receiver = arguments.positional.remove(receiver).var;
        let call = self.call_id(Invocation { arguments: arguments.into(), ..call.clone() });
        self.watch(receiver, Watch::Method { call, method, direct: true });
    }

    pub(super) fn partial(&mut self, function: Var, call: &Invocation) {
        let mut given = Arguments { is_partial: true, ..Arguments::clone(&call.arguments) };
        given.positional.drain(..given.positional.len().min(1));
        let given = Rc::new(given);
        // `this.run = this.run.bind(this)` must not make a new one each time round.
        let (partials, ids) = (&mut self.calls.partials, &mut self.calls.partial_ids);
        let id = *ids.entry((function, given.clone())).or_insert_with_key(|partial| {
            partials.push(partial.clone());
            partials.len() as u32 - 1
        });
        self.add(call.result, Kind::Partial(id));
        // Its arguments are sites even if we never see it called.
        let result = self.helper(call.at, Role::Discarded);
        let id = self.call_id(Invocation::new(call.at, given, result));
        self.watch(function, Watch::Call(id));
    }

    pub(super) fn call_giving(&mut self, mut what: Given, call: &Invocation) {
        self.leak_arguments(call, Exposure::Observed);
        // Only Python's getters take a default; elsewhere a second argument holds options.
        if what.optional && self.program.language.traits().keyword_arguments {
            let to = self.filter_into(
                call.result,
                Via::Timed(if what.output { Timing::Output } else { Timing::Now }),
            );
            let named = call
                .arguments
                .keywords
                .iter()
                .find_map(|all| self.keyword_argument(all, "default")?);
            if let Some(default) = call
                .arguments
                .positional
                .get(1)
                .map(|given| given.var)
                .or(named.map(|at| self.var(at)))
            {
                self.flow(default, to);
                what.optional = false;
            }
        }
        self.give(what, call.result);
    }

    pub(super) fn give(&mut self, what: Given, to: Var) {
        let timing = if what.output { Timing::Output } else { Timing::Now };
        self.add(to, Value::from(what.scalar.map_or(Kind::Data, Kind::Scalar)).at(timing));
        if what.optional {
            self.add(to, self.absent());
        }
    }

    pub(super) fn give_list_of(&mut self, element: Kind, call: &Invocation) {
        let list = self.allocate(call.at, ObjectKind::List);
        self.add(self.heap[list].unkeyed, element);
        self.add(call.result, Kind::Object(list));
    }

    fn tuple(&mut self, at: Spot, kind: ObjectKind, items: impl Iterator<Item = Var>) -> ObjectId {
        let list = self.allocate(at, kind);
        for (index, item) in items.enumerate() {
            self.put(list, MemberKey::of_item(index), item);
        }
        list
    }

    /// An element of a loop over pairs, whose first item may be a scalar of this kind.
    pub(super) fn pair(&mut self, at: Spot, first: Option<Scalar>) -> ObjectId {
        let pair = self.allocate(at, ObjectKind::Pair);
        if let Some(scalar) = first {
            let field = self.field(pair, "0");
            self.add(field, Kind::Scalar(scalar));
        }
        pair
    }

    fn record_of_pairs(&mut self, call: &Invocation, kind: ObjectKind) {
        let record = self.allocate(call.at, kind);
        let pairs = call.arguments.positional.first();
        match pairs.and_then(|pairs| self.record_of_pairs_call(pairs.spot()?, true)) {
            Some(source) => self.copy_some_entries(source, record),
            None => pairs.into_iter().for_each(|pairs| self.put_pairs(pairs.var, record, call.at)),
        }
        self.add(call.result, Kind::Object(record));
    }

    pub(super) fn put_pairs(&mut self, pairs: Var, record: ObjectId, at: Spot) {
        let elements = self.helper(at, Role::Pairs);
        self.load(pairs, MemberKey::Element, elements, at);
        self.watch(elements, Watch::Pair(record));
    }

    pub(super) fn put_pair(&mut self, pair: Value, record: ObjectId) {
        if self.container_of(pair) == Some(ObjectKind::List)
            || self.heap[record].kind == ObjectKind::Map
        {
            let (to, at) = (self.heap[record].unkeyed, self.origin(record));
            self.load_from(pair, Load { key: MemberKey::Named("1"), ..Load::new(to, at, false) });
        }
    }
}
