//! What the heat recipe does beside its plan: odd translations, hidden names, the version bump.

mod bump;
pub mod registry;

use std::collections::HashSet;
use std::sync::Arc;

use super::{each_file, finding};
use crate::error::{Error, Result};
use crate::lang::heat::{EXTENSIONS, HeatTemplate, List, MAY_BE_EMPTY, TABLES, matches};
use crate::project::Tree;
use crate::report::{Finding, Fix, Report};
use crate::text::{Edit, SourceFile};
use crate::yaml::{Entry, NewNode, Node, NodeKind};

pub const PLAN: &str = include_str!("../../../recipes/heat.toml");

pub fn check_version(name: &str) -> Result<String> {
    let names = TABLES.versions.iter().flat_map(|v| [Some(v.date.as_str()), v.alias.as_deref()]);
    let remedy = format!("Name one of {}.", names.flatten().collect::<Vec<_>>().join(", "));
    let unknown = || Error::new(format!("`{name}` is not a Heat template version"), remedy);
    TABLES.date(name).map(|_| name.to_owned()).ok_or_else(unknown)
}

pub fn run(tree: &Tree, target: Option<&str>) -> Report {
    each_file(tree, &EXTENSIONS, |file| {
        let mut report = Report::default();
        for template in HeatTemplate::all(&HeatTemplate::parse(&file.bytes)?) {
            report.manual.extend(hidden(file, &template));
            translate(file, &template, &mut report);
            if let Some(target) = target {
                report.absorb(bump::run(file, &template, target));
            }
        }
        Ok(report)
    })
}

fn translate(file: &Arc<SourceFile>, template: &HeatTemplate, report: &mut Report) {
    let mut seen = HashSet::new();
    for definition in template.definitions() {
        for rule in TABLES.translations.iter().filter(|rule| rule.r#type == definition.kind) {
            let Some(all) = definition.properties else { continue };
            let Some(entry) = all.entry(&rule.property).filter(|e| seen.insert(e.key.id)) else {
                continue;
            };
            let fate = rule.list.as_ref().map_or("ignored", |list| &list.name);
            let change = format!("{}.{} is now {fate}", rule.r#type, rule.property);
            let site =
                |message| finding(file, entry.key.span(), "heat-translation", change, message);
            match translation(template, all, entry, rule.list.as_ref()) {
                Ok(edits) => {
                    let edits = edits.into_iter().map(|edit| (file.clone(), edit)).collect();
                    report.fixes.push(Fix {
                        sites: vec![site("Write it as Heat translates it.")],
                        edits,
                        tidy: None,
                    });
                }
                Err(why) => report.manual.push(site(why)),
            }
        }
    }
}

fn translation(
    template: &HeatTemplate,
    properties: Node,
    entry: Entry,
    list: Option<&List>,
) -> std::result::Result<Vec<Edit>, &'static str> {
    let shared = "An anchor shares this with other places. Translate it by hand.";
    let value = entry.value.resolve();
    let is_empty = value.kind() == NodeKind::Null
        || (value.kind() == NodeKind::String && value.text().is_empty());
    if entry.key.is_reused() {
        return Err(shared);
    }
    let Some(list) = list.filter(|_| !is_empty) else {
        return Ok(vec![entry.replace(&[]).filter(|_| !entry.value.is_shared()).ok_or(shared)?]);
    };
    if properties.get(&list.name).is_some() {
        return Err("The list is set too, and Heat adds this value to it. Merge them by hand.");
    } else if template.may_be_empty(value) {
        return Err(MAY_BE_EMPTY);
    }
    let word = |name: &String| NewNode::Word(name.clone());
    let defaults =
        list.defaults.iter().map(|(name, n)| (word(name), NewNode::Literal(n.to_string())));
    let item = [(word(&list.member), NewNode::Old(entry.value))].into_iter().chain(defaults);
    let wrapped = entry.value.replace(&NewNode::List(vec![NewNode::Map(item.collect())]));
    Ok(vec![entry.key.rename(&list.name), wrapped.ok_or(shared)?])
}

fn hidden(file: &Arc<SourceFile>, template: &HeatTemplate) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut report = |node: Node, kind, change: String, advice: &String| {
        found.push(finding(file, node.span(), kind, change, advice));
    };
    for definition in template.definitions() {
        let (kind, place) = (&definition.kind, definition.written_kind);
        let mut placeholders = TABLES.placeholders.iter();
        if let Some((_, advice)) = placeholders.find(|(name, _)| matches(name, kind).is_some()) {
            let change = format!("{kind} is a placeholder that creates nothing");
            report(place, "placeholder-type", change, advice);
        } else if let Some(advice) = TABLES.types.get(kind) {
            report(place, "hidden-type", format!("{kind} is hidden or deprecated"), advice);
        }
        for (name, advice) in TABLES.properties.get(kind).into_iter().flatten() {
            if let Some(entry) = definition.properties.and_then(|all| all.entry(name)) {
                let change = format!("The property {name} of {kind} is hidden or deprecated");
                report(entry.key, "hidden-property", change, advice);
            }
        }
    }
    for (_, call) in template.calls() {
        if call.name() == "get_attr"
            && let Some((definition, place, name)) = template.attribute(&call.value.items())
            && let Some(advice) =
                TABLES.attributes.get(&definition.kind).and_then(|all| all.get(name))
        {
            let change =
                format!("The attribute {name} of {} is hidden or deprecated", definition.kind);
            report(place, "hidden-attribute", change, advice);
        }
    }
    // Aliases let several resources share one place.
    found.sort_by_key(|finding| finding.span);
    found.dedup_by_key(|finding| finding.span);
    found
}
