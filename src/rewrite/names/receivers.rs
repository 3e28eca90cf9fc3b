//! Resources that shared a nested class may now each have their own, by module or by name. An
//! instance takes the class of the one that receives it, even if its old class is still there.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Reference, References};
use crate::analyze::{At, Kind, Value};
use crate::api::path::split;
use crate::ir::Expr;
use crate::plan::{Fate, Symbol, SymbolKind};
use crate::rewrite::decision::{Decision, Refusal, Topic};
use crate::rewrite::scene::Scene;
use crate::rewrite::sites::{Sink, Sites};

impl<'a> References<'_, 'a> {
    /// Returns reports for the names that no one class can replace.
    pub(super) fn follow_receivers(&mut self, sites: &Sites<'a>) -> Vec<Decision> {
        let (scene, mut reports) = (self.scene, Vec::new());
        let receivers = ClassReceivers::collect(scene, sites);
        for mut reference in std::mem::take(&mut self.all) {
            let (mut moved, mut has_usual) = (Vec::new(), false);
            for &name in reference.uses.iter().chain([&reference.at]) {
                match receivers.destination(name, &reference.symbol) {
                    NewClass::Open => {}
                    NewClass::Usual => has_usual = true,
                    NewClass::Other(symbol) => moved.push((name, symbol)),
                    NewClass::Unclear(classes) => {
                        has_usual = true;
                        reports.push(report(scene, name, &reference.symbol, &classes));
                    }
                }
            }
            self.redirected.extend(moved.iter().cloned());
            if let Some((_, first)) = moved.first()
                && !has_usual
                && moved.iter().all(|(_, symbol)| symbol.fate == first.fate)
            {
                reference.symbol = first.clone();
            } else {
                // One import serves several receivers, so some of its uses are written in full.
                reference.uses.retain(|name| !self.redirected.contains_key(name));
                let own = |(at, symbol)| Reference { at, symbol, uses: Vec::new() };
                self.all.extend(moved.into_iter().map(own));
            }
            self.all.push(reference);
        }
        self.all.retain(|reference| reference.symbol.fate != Fate::Kept);
        reports
    }
}

enum NewClass {
    /// Nothing that we see receives it.
    Open,
    Usual,
    Other(Arc<Symbol>),
    /// The classes that its receivers take.
    Unclear(Vec<String>),
}

struct ClassReceivers<'s, 'a> {
    scene: &'s Scene<'a>,
    /// By the expression that makes an object.
    by_origin: FxHashMap<At, Vec<&'s Sink<'a>>>,
    /// The values that each annotation describes.
    annotated: FxHashMap<At, Vec<Value>>,
    /// The objects in each list, by its unit and where it starts, as Go's do with their type.
    listed: FxHashMap<(u32, usize), Vec<At>>,
}

impl<'s, 'a> ClassReceivers<'s, 'a> {
    fn collect(scene: &'s Scene<'a>, sites: &'s Sites<'a>) -> Self {
        let (by_origin, annotated, listed) = Default::default();
        let mut found = Self { scene, by_origin, annotated, listed };
        for declared in scene.flow.declarations() {
            let annotation = match scene.expr(declared.place) {
                Expr::Annotated { annotation, .. } => Some(*annotation),
                Expr::Bind { annotation, .. } => *annotation,
                Expr::Function(function) => function.annotation,
                _ => None,
            };
            if let Some(id) = annotation {
                found.annotated.entry(declared.place.with(id)).or_default().extend(declared.values);
            }
        }
        // Annotations and the classes around an object expect its old class, and tell nothing.
        for sink in sites.sinks.iter().filter(|sink| !sink.expectation.is_declared) {
            for &object in &sink.contents.objects {
                let origin = scene.flow.origin(object);
                found.by_origin.entry(origin).or_default().push(sink);
                if let Some(list) = scene.program.parent(origin)
                    && scene.traits().has_pointers
                    && matches!(scene.expr(list), Expr::List(_))
                {
                    let place = (list.unit, scene.program.span(list).start);
                    found.listed.entry(place).or_default().push(origin);
                }
            }
        }
        found
    }

    /// Where the instances are made that a class's name makes or annotates.
    fn origins(&self, name: At, symbol: &Symbol) -> Vec<At> {
        let module = self.scene.module(name);
        if let Some(call) = module.call_of(name.id) {
            return vec![name.with(call)];
        } else if let Some(items) = self.listed.get(&(name.unit, module.span(name.id).start)) {
            return items.clone();
        }
        let flow = &self.scene.flow;
        let mut around = [name.id].into_iter().chain(module.ancestors(name.id));
        let described = around.find_map(|id| self.annotated.get(&name.with(id)));
        let object_of = |value: &Value| match value.kind {
            Kind::Object(object) => Some(object),
            _ => None,
        };
        let (is_exact, module_of) = (self.scene.traits().exact_types, |at| self.scene.module(at));
        let is_instance = |&origin: &At| {
            let class = match (self.scene.expr(origin), module_of(origin).parent_expr(origin.id)) {
                (Expr::Call { callee, .. }, _) => callee,
                // `new Args { }` and `Args.builder()`
                (_, Some(Expr::Annotated { annotation, .. })) if is_exact => annotation,
                _ => return false,
            };
            self.scene.symbol_at(origin.with(*class)).is_some_and(|own| own.path == symbol.path)
        };
        let mut origins = Vec::new();
        for object in described.into_iter().flatten().filter_map(object_of) {
            let items = flow.elements(object).iter().filter_map(object_of);
            origins.extend(items.chain([object]).map(|own| flow.origin(own)).filter(is_instance));
        }
        origins
    }

    fn destination(&self, name: At, symbol: &Symbol) -> NewClass {
        let (SymbolKind::Type(id), Fate::Kept | Fate::Renamed(_)) = (&symbol.kind, &symbol.fate)
        else {
            return NewClass::Open;
        };
        let record = self.scene.flow.record(*id);
        let Some(usual) = &record.successor else { return NewClass::Open };
        let mut classes = BTreeSet::new();
        for origin in self.origins(name, symbol) {
            for sink in self.by_origin.get(&origin).into_iter().flatten() {
                classes.extend(class_taken(sink, symbol, usual, self.scene.traits().exact_types));
            }
        }
        let classes = Vec::from_iter(classes);
        let written = self.scene.sdk_path(name).map_or(&[][..], |path| &path[1..]);
        let redirected = match classes[..] {
            [] => return NewClass::Open,
            [only] if only == usual => return NewClass::Usual,
            [only] if self.scene.traits().exact_types || split(only).1 == split(usual).1 => {
                symbol.redirected(written, usual, only)
            }
            _ => None,
        };
        redirected.map_or_else(
            || NewClass::Unclear(classes.into_iter().map(str::to_owned).collect()),
            |symbol| NewClass::Other(Arc::new(symbol)),
        )
    }
}

/// The class that a receiver now takes in this one's place. Only a compiler minds its name too.
fn class_taken<'s>(
    sink: &'s Sink,
    symbol: &Symbol,
    usual: &'s str,
    is_exact: bool,
) -> Option<&'s str> {
    // Python also accepts a lookalike from another module, and the upgrade does not change that.
    if symbol.fate == Fate::Kept && split(&sink.record.owner).0 != split(&symbol.path).0 {
        return None;
    }
    let members: Vec<_> = sink.record.successor.as_deref()?.split('|').collect();
    if members.iter().any(|&it| it == usual || (!is_exact && split(it).0 == split(usual).0)) {
        return Some(usual);
    }
    members.iter().find(|member| split(member).1 == split(usual).1).or(members.first()).copied()
}

fn report(scene: &Scene, name: At, symbol: &Symbol, classes: &[String]) -> Decision {
    let topic = Topic::new("renamed", format!("{} depends on what receives it", symbol.path));
    let advice = format!(
        "What receives it now takes `{}`. Give each receiver an object of its own class.",
        classes.join("` and `")
    );
    scene.refuse(name, topic, Refusal::old(advice))
}
