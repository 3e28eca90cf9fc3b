//! What a program says about each of its resources, to hold against a stack's state.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::scene::Scene;
use super::sites::{CallSite, Sites};
use super::writes::json_of;
use crate::analyze::{At, Contents, Flow, Found, Kind, ObjectKind, SdkCall, SdkCallKind, Value};
use crate::api::Name;
use crate::ir::Expr;
use crate::plan::SymbolKind;
use crate::state::Declaration;

/// How far objects and names are followed. Either may lead back to itself.
const DEPTH: usize = 6;

pub fn declarations(flow: Flow) -> Vec<Declaration> {
    let scene = Scene::new(flow);
    let sites = Sites::collect(&scene);
    let sinks = sites.sinks.iter().rev().map(|sink| ((sink.expectation.place, sink.id), sink));
    let sinks: FxHashMap<_, _> = sinks.collect();
    let mut all = Vec::new();
    for site in sites.calls.iter().filter(|site| makes_resource(&site.call)) {
        let mut declaration = Declaration {
            path: site.call.symbol.path.clone(),
            entries: entries(&scene, site.call.at),
            names: names(&scene, &site.call),
            aliases: option_words(&scene, site, "aliases").into_iter().map(|(_, it)| it).collect(),
            ignored: option_words(&scene, site, "ignoreChanges")
                .into_iter()
                .map(|(_, it)| it)
                .collect(),
            ..Declaration::default()
        };
        if let Some(sink) = sinks.get(&(site.call.at, Some(site.record))) {
            add_inputs(&scene, &[&sink.contents], &[], &mut declaration);
        }
        if !scene.program.is_test(site.call.at) {
            all.push(declaration);
        }
    }
    all
}

pub(super) fn makes_resource(call: &SdkCall) -> bool {
    call.kind == SdkCallKind::Direct && matches!(call.symbol.kind, SymbolKind::Resource { .. })
}

/// The files that may start the program of which this code is part.
pub(super) fn entries(scene: &Scene, at: At) -> Vec<PathBuf> {
    let (units, own) = (&scene.program.units, &scene.program.units[at.unit as usize]);
    let mut starts: Vec<_> = units.iter().filter(|unit| unit.is_entry && !own.is_entry).collect();
    if starts.is_empty() {
        starts.push(own);
    }
    starts.iter().map(|unit| unit.module.file.path.clone()).collect()
}

/// The names that a call gives its resources, if each is written out.
pub(super) fn names(scene: &Scene, call: &SdkCall) -> Option<BTreeSet<String>> {
    let flow = &scene.flow;
    let by_keyword = || {
        let records =
            call.arguments.keywords.iter().map(|it| flow.contents(flow.values_in(it.var), it.at));
        let mut entries = records.flat_map(|contents| contents.entries);
        entries.find(|found| found.name == "resource_name").map(|found| found.entry.var)
    };
    let name = call.arguments.positional.first().map(|first| first.var).or_else(by_keyword)?;
    let written = |value: &Value| match value.kind {
        Kind::Literal(at) => Some(json_of(scene, at)?.as_str()?.to_owned()),
        _ => None,
    };
    let values = flow.values_in(name).iter().filter(|value| value.kind != Kind::Declared);
    values.map(written).collect::<Option<BTreeSet<_>>>().filter(|names| !names.is_empty())
}

/// The strings that make up one of a resource's options.
pub(super) fn option_words(scene: &Scene, site: &CallSite, option: &str) -> Vec<(At, String)> {
    let (option, mut words) = (Name::from_camel(option), Vec::new());
    for found in scene.gather(&site.options).entries {
        if !found.is_hidden && option.is(found.name) {
            add_words(scene, found.entry.value, 0, &mut words);
        }
    }
    words
}

fn add_words(scene: &Scene, at: At, depth: usize, words: &mut Vec<(At, String)>) {
    let module = scene.module(at);
    if let Some(word) = scene.word(at) {
        words.push((at, word.to_owned()));
    } else if let Expr::Entry { value, .. } = module.expr(at.id) {
        add_words(scene, at.with(*value), depth, words);
    } else if !matches!(module.expr(at.id), Expr::Name { .. } | Expr::Access { .. }) {
        module.expr(at.id).each_part(|part| add_words(scene, at.with(part), depth, words));
    } else if depth < DEPTH {
        for value in scene.flow.values(at) {
            match (value.kind, module.expr(at.id)) {
                (Kind::Literal(literal), _) => add_words(scene, literal, depth + 1, words),
                (Kind::Object(object), _) => {
                    add_words(scene, scene.flow.origin(object), depth + 1, words)
                }
                (_, Expr::Name { binds, .. }) => {
                    for &bind in binds {
                        add_words(scene, at.with(module.unbound(bind)), DEPTH, words);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Adds the inputs that each of these records always sets.
fn add_inputs(scene: &Scene, records: &[&Contents], path: &[&str], declaration: &mut Declaration) {
    let flow = &scene.flow;
    let mut unseen = records.iter().flat_map(|record| &record.unseen);
    declaration.is_partly_unseen |= unseen.any(|part| part.value.kind != Kind::Declared);
    let visible =
        records.iter().flat_map(|record| &record.entries).filter(|found| !found.is_hidden);
    let key = |found: &Found| Declaration::key([found.name]);
    let mut by_key = FxHashMap::<_, Vec<&Found>>::default();
    visible.for_each(|found| by_key.entry(key(found)).or_default().push(found));
    for (name, entries) in by_key {
        let path = [path, &[&name]].concat();
        let values = entries.iter().flat_map(|found| flow.values_in(found.entry.var));
        let values: Vec<Value> =
            values.copied().filter(|value| value.kind != Kind::Declared).collect();
        let sets_it = |record: &&Contents| {
            record.entries.iter().any(|found| key(found) == name && is_always_there(scene, found))
        };
        if records.iter().all(sets_it)
            && !entries.iter().any(|it| scene.may_be_absent(it.entry.value))
        {
            let literal = match values[..] {
                [Value { kind: Kind::Literal(at), .. }] => json_of(scene, at),
                _ => None,
            };
            declaration.inputs.insert(path.join("."), literal);
        }
        let mut inner = Vec::new();
        add_records(scene, &values, path.len(), &mut inner);
        if inner.iter().any(|record| !record.entries.is_empty()) {
            add_inputs(scene, &Vec::from_iter(&inner), &path, declaration);
        }
    }
}

/// The records that these values are, or hold as lists.
fn add_records<'a>(
    scene: &Scene<'a>,
    values: &[Value],
    depth: usize,
    records: &mut Vec<Contents<'a>>,
) {
    let present = values.iter().filter(|value| !value.is_absent() && value.kind != Kind::Declared);
    for &value in present.filter(|_| depth < DEPTH) {
        match (value.kind, scene.flow.container_of(value)) {
            (Kind::Object(list), Some(ObjectKind::List)) => {
                add_records(scene, scene.flow.elements(list), depth + 1, records);
            }
            _ => records.push(scene.flow.contents(&[value], None)),
        }
    }
}

/// Not so in `{ ...(big ? { sku } : {}) }`.
fn is_always_there(scene: &Scene, found: &Found) -> bool {
    let has_it = |value: &Value| {
        let entries = scene.flow.contents(&[*value], None).entries;
        value.kind == Kind::Declared || entries.iter().any(|other| other.name == found.name)
    };
    found.entry.position.is_some()
        && !found.is_ambiguous
        && found.through.is_none_or(|whole| scene.flow.values(whole).iter().all(has_it))
}
