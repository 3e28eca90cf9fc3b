//! Calls of what a package names: the SDK's resources, functions and types, and other libraries.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::calls::{Arguments, CallId, Invocation};
use super::objects::ObjectKind;
use super::packages::PathId;
use super::{At, Exposure, Flow, Kind, Timing, Type, Value};
use crate::api::Side;
use crate::plan::{Shift, Symbol, SymbolKind};

/// A written call of one symbol, with the arguments of all the frames in which it calls that one.
#[derive(Debug, Clone)]
pub struct SdkCall {
    pub at: At,
    pub symbol: Arc<Symbol>,
    pub kind: SdkCallKind,
    pub arguments: Rc<Arguments>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SdkCallKind {
    /// The symbol itself is called.
    Direct,
    /// A resource's `get`.
    Get,
}

impl Flow<'_> {
    pub fn sdk_calls(&self) -> &[SdkCall] {
        &self.calls.sdk
    }

    /// Those of one written call. A solved program has them in order.
    pub fn sdk_calls_at(&self, call: At) -> impl Iterator<Item = &SdkCall> {
        let first = self.calls.sdk.partition_point(|it| it.at < call);
        self.calls.sdk[first..].iter().take_while(move |it| it.at == call)
    }

    /// Makes one `SdkCall` of those that differ only in their frames.
    pub(super) fn join_sdk_calls(&mut self) {
        let mut groups: Vec<Vec<SdkCall>> = Vec::new();
        let mut indexes = FxHashMap::default();
        for call in std::mem::take(&mut self.calls.sdk) {
            let Arguments { positional, keywords, is_partial } = &*call.arguments;
            let written: Vec<_> = positional.iter().chain(keywords).map(|found| found.at).collect();
            let key = (call.at, Arc::as_ptr(&call.symbol), call.kind, written, *is_partial);
            let index = *indexes.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push(call);
        }
        groups.sort_by_key(|group| group[0].at);
        for group in groups {
            let mut joined = group[0].clone();
            if group.len() > 1 {
                let Arguments { positional, keywords, .. } = Rc::make_mut(&mut joined.arguments);
                for (index, argument) in positional.iter_mut().chain(keywords).enumerate() {
                    argument.var = self.fresh();
                    for SdkCall { arguments, .. } in &group {
                        let own = arguments.positional.iter().chain(&arguments.keywords).nth(index);
                        self.copy_values(own.expect("they have the same shape").var, argument.var);
                    }
                }
            }
            self.calls.sdk.push(joined);
        }
    }

    pub(super) fn call_named(&mut self, path: PathId, id: CallId) {
        let call = self.call(id);
        let named = self.path(path);
        let (package, last) = (named.segments[0], named.segments[named.segments.len() - 1]);
        if let Some(intrinsic) = named.intrinsic {
            return self.call_intrinsic(path, intrinsic, id);
        }
        let owner = named.parent.filter(|&parent| last == "get" && self.symbol(parent).is_some());
        let kind = if owner.is_some() { SdkCallKind::Get } else { SdkCallKind::Direct };
        if let Some(symbol) = self.symbol(owner.unwrap_or(path)).cloned() {
            let kind = if symbol.reads_existing { SdkCallKind::Get } else { kind };
            self.sdk_result(owner.unwrap_or(path), &symbol, &call);
            self.calls.sdk.push(SdkCall {
                at: call.at.at(),
                symbol,
                kind,
                arguments: call.arguments,
            });
        } else if package == self.program.package
            && self.program.language.traits().passes_context
            && !call.arguments.keywords.is_empty()
        {
            // A struct that the old SDK does not show is still an object.
            self.call_intrinsic(path, crate::lang::Intrinsic::Merge, id);
        } else if package == self.program.package
            || self.program.language.is_pulumis_own(&named.segments)
        {
            let is_built = matches!(self.split_trailing_block(&call), ([_name], Some(_block)));
            let is_resource = match self.program.language.traits().passes_context {
                true => last.starts_with("New") && package != "pulumi",
                false => is_built || last == "get" || last.starts_with(char::is_uppercase),
            };
            self.call_unknown(
                &call,
                Exposure::Observed,
                if is_resource { Kind::Foreign } else { Kind::Unknown },
            );
        } else {
            self.call_unknown(&call, Exposure::Escaped, Kind::Unknown);
        }
    }

    fn sdk_result(&mut self, path: PathId, symbol: &Symbol, call: &Invocation) {
        let value = match symbol.kind {
            SymbolKind::Type(record) => {
                let object = self.allocate(call.at, ObjectKind::Record);
                self.merge_keywords(call, object);
                let ty = self.intern(Type::Sdk(Shift::Record(record), Side::Input));
                self.types.demands.push((call.at.at(), object, ty));
                return self.add(call.result, Value::from(Kind::Object(object)).typed(ty));
            }
            SymbolKind::Function { result, lifted, .. } => {
                let timing = match self.program.language.traits().promises_results {
                    _ if lifted => Timing::Output,
                    true => Timing::Promise,
                    false => Timing::Now,
                };
                let ty = self.intern(Type::Sdk(Shift::Record(result), Side::Output));
                Value::from(Kind::Sdk).at(timing).typed(ty)
            }
            _ => self.sdk_instance(path).unwrap_or(Kind::Unknown.into()),
        };
        self.leak_arguments(call, Exposure::Observed);
        self.add(call.result, value);
    }
}
