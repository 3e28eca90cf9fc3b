//! Transforms and hooks. Pulumi hands them the inputs or outputs of any resource as a plain
//! record. Where a test of the type token or of the class has picked a resource, or where the
//! function is written in that resource's options, the record is that resource's.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Spot;
use super::tokens::Picked;
use super::{At, Flow, Kind, Type, TypeId, Value};
use crate::api::Side;
use crate::ir::{Expr, ExprId, Module};
use crate::lang::Intrinsic;
use crate::plan::{Shift, Symbol, SymbolKind};

/// What Pulumi calls each record that it hands over, and takes back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Handed {
    /// To and from a transform of resources, and one of functions.
    Properties,
    Arguments,
    Options,
    /// To a hook.
    Inputs,
    Outputs,
}

impl Handed {
    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "props" => Self::Properties,
            "args" => Self::Arguments,
            "opts" => Self::Options,
            "newInputs" | "oldInputs" | "new_inputs" | "old_inputs" => Self::Inputs,
            "newOutputs" | "oldOutputs" | "new_outputs" | "old_outputs" => Self::Outputs,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct Hooks {
    /// Expressions that may name such a record, and are not yet connected.
    pub waiting: Vec<Spot>,
    /// Calls that make a transform's result, each with whether its keys are the engine's.
    pub results: Vec<(Spot, bool)>,
    /// Functions that get and give the engine's camelCase keys in every language.
    with_engine_keys: FxHashSet<At>,
    options: Vec<(At, Arc<Symbol>)>,
    /// Code under a test that may pick a resource, but not only that one.
    pub doubtful: Vec<(At, Arc<Symbol>)>,
    /// What the tests around each statement have picked.
    pub picks: FxHashMap<(Spot, bool), Picked>,
}

/// Whether an expression may take such a record or hand it back, and so must wait for the tests.
pub(super) fn may_be_handed(module: &Module, id: ExprId) -> bool {
    handed(module, id).is_some()
}

fn handed(module: &Module, id: ExprId) -> Option<Handed> {
    let (word, is_entry) = match module.expr(id) {
        // Other variables of these names are too common to mean anything.
        Expr::Name { name, .. } => return (name == "props").then_some(Handed::Properties),
        Expr::Access { key, .. } => (module.word(*key)?, false),
        Expr::Entry { key, .. } => (module.word(*key)?, true),
        _ => return None,
    };
    Handed::named(word).filter(|&handed| is_entry || handed != Handed::Options)
}

impl Flow<'_> {
    /// Connects the waiting expressions, now that the tests around them have values.
    pub(super) fn connect_hooks(&mut self) -> bool {
        let (waiting, results) =
            (std::mem::take(&mut self.hooks.waiting), std::mem::take(&mut self.hooks.results));
        for &at in &waiting {
            let handed =
                handed(self.program.module(at), at.id).expect("only such expressions wait");
            match self.program.expr(at) {
                Expr::Entry { value, .. } if self.is_in_result(at) => {
                    self.hand_back(at, at.with(*value), handed)
                }
                Expr::Entry { .. } => {}
                _ => self.hand_over(at, handed),
            }
        }
        for &(call, has_engine_keys) in &results {
            let Expr::Call { args, .. } = self.program.expr(call) else { continue };
            if let Some(&record) = args.first() {
                self.hand_back(call, call.with(record), Handed::Properties);
                self.hand_back(call, call.with(record), Handed::Arguments);
            }
            if let Some(&options) = args.get(1) {
                self.hand_back(call, call.with(options), Handed::Options);
            }
            if has_engine_keys {
                self.hooks.with_engine_keys.extend(self.function_around(call.at()));
            }
        }
        !waiting.is_empty() || !results.is_empty()
    }

    /// Whether an entry may be part of what a transform gives, and is no resource's own keyword.
    fn is_in_result(&self, entry: Spot) -> bool {
        let module = self.program.module(entry);
        let call = module.parent(entry.id).and_then(|record| module.parent_expr(record));
        match call {
            Some(Expr::Call { callee, keywords, .. }) if *keywords == module.parent(entry.id) => {
                let callee = self.intrinsic_of(entry.at().with(*callee));
                matches!(callee, Some(Intrinsic::TransformResult { .. }))
            }
            _ => true,
        }
    }

    fn hand_over(&mut self, at: Spot, handed: Handed) {
        let mut picked = self.picked_around(at);
        if matches!(handed, Handed::Inputs | Handed::Outputs) && picked.symbols.is_empty() {
            picked = self.resource_around(at.at());
        }
        let types: Vec<_> =
            picked.symbols.iter().filter_map(|symbol| self.type_handed(symbol, handed)).collect();
        // A variable that the transform sets after the test holds what it is set to.
        let is_own = matches!(self.program.expr(at), Expr::Name { binds, .. }
            if binds.iter().any(|&bind| !self.picked_around(at.with(bind)).symbols.is_empty()));
        if types.is_empty() || is_own || !picked.is_exact {
            self.connect(at);
        }
        if types.is_empty() || is_own {
            return;
        }
        if handed != Handed::Properties {
            self.hooks.with_engine_keys.extend(self.function_around(at.at()));
        }
        if !picked.is_exact {
            let module = self.program.module(at);
            let read = module.access_on(at.id).map_or(at.id, |(access, _)| access);
            let read = module.call_of(read).unwrap_or(read);
            let symbols = picked.symbols.into_iter();
            return self.hooks.doubtful.extend(symbols.map(|symbol| (at.at().with(read), symbol)));
        }
        for ty in types {
            self.add(self.var(at), Value::from(Kind::Declared).typed(ty));
        }
    }

    fn hand_back(&mut self, place: Spot, value: Spot, handed: Handed) {
        let picked = self.picked_around(place);
        for symbol in picked.symbols {
            let ty = self.type_handed(&symbol, handed);
            if handed != Handed::Options && ty.is_none() {
                continue;
            }
            match ty {
                _ if !picked.is_exact => self.hooks.doubtful.push((value.at(), symbol)),
                Some(ty) => self.types.checked.push((place, self.var(value), ty)),
                None => self.hooks.options.push((value.at(), symbol)),
            }
        }
    }

    fn type_handed(&self, symbol: &Symbol, handed: Handed) -> Option<TypeId> {
        let (record, side) = match (&symbol.kind, handed) {
            (SymbolKind::Resource { inputs, .. }, Handed::Properties | Handed::Inputs) => {
                (*inputs, Side::Input)
            }
            (SymbolKind::Resource { outputs, .. }, Handed::Outputs) => (*outputs, Side::Output),
            (SymbolKind::Function { arguments, .. }, Handed::Arguments) => {
                (*arguments, Side::Input)
            }
            _ => return None,
        };
        Some(self.intern(Type::Sdk(Shift::Record(record), side)))
    }

    /// The resources that a hook is for: the one whose call it is written in, or else, perhaps
    /// with others, those whose options hold it.
    fn resource_around(&self, at: At) -> Picked {
        let mut picked = Picked::default();
        let module = self.program.module(at);
        let around: Vec<ExprId> = module.ancestors(at.id).collect();
        for call in self.sdk_calls() {
            let is_inside = call.at.unit == at.unit && around.contains(&call.at.id);
            let given = call.arguments.positional.iter().chain(&call.arguments.keywords);
            if is_inside {
                return Picked { symbols: vec![call.symbol.clone()], is_exact: true };
            }
            let values = given.flat_map(|argument| self.values_in(argument.var));
            if self.holds_function(values.copied().collect(), at.unit, &around) {
                picked.symbols.push(call.symbol.clone());
            }
        }
        picked
    }

    /// Whether one of these functions is among the values, or anywhere inside them.
    fn holds_function(&self, mut pending: Vec<Value>, unit: u32, functions: &[ExprId]) -> bool {
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            match value.kind {
                Kind::Function(closure) => {
                    let function = self.frames.closure(closure).function;
                    if function.unit == unit && functions.contains(&function.id) {
                        return true;
                    }
                }
                Kind::Object(object) if seen.insert(object) => {
                    let inside =
                        self.entries_with_contents(object).chain(self.variables_in(object));
                    pending.extend(inside.flat_map(|var| self.values_in(var)));
                }
                _ => {}
            }
        }
        false
    }

    fn function_around(&self, at: At) -> Option<At> {
        let module = self.program.module(at);
        let mut around = module.ancestors(at.id);
        around.find(|&outer| matches!(module.expr(outer), Expr::Function(_))).map(|id| at.with(id))
    }

    /// Whether code is in a transform or hook, whose keys are camelCase even in Python.
    /// Only the older `transformations` are given snake_case ones.
    pub fn has_engine_keys(&self, at: At) -> bool {
        let mut around = self.program.module(at).ancestors(at.id);
        !self.hooks.with_engine_keys.is_empty()
            && around.any(|outer| self.hooks.with_engine_keys.contains(&at.with(outer)))
    }

    /// The options that a transform gives one resource.
    pub fn hook_options(&self) -> &[(At, Arc<Symbol>)] {
        &self.hooks.options
    }
}
