//! A `resource_registry` gives types other meanings. Which environment a stack gets is known only
//! when it is created, so a resource that one would change is reported, never edited.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::lang::heat::{EXTENSIONS, HeatTemplate, TABLES, matches};
use crate::project::Tree;
use crate::recipe::{each_file, finding, with_extension};
use crate::report::Report;
use crate::yaml::{Document, Node, NodeKind};

const KEY: &str = "resource_registry";
/// It takes any properties, and does nothing with them.
const NONE: &str = "OS::Heat::None";

/// `environments` may be larger than `templates`.
pub fn review(templates: &Tree, environments: &Tree, report: &mut Report) {
    let registry = Registry::read(environments);
    if registry.0.is_empty() {
        return;
    }
    report.withdraw(
        "A resource_registry gives this type another meaning, which may still want the old name. \
         If that environment is not used here, change it by hand.",
        |fix| {
            let kinds = fix.sites.iter().filter_map(|site| site.subject().split_once('.'));
            kinds.into_iter().any(|(kind, _)| registry.meanings(kind).iter().any(|it| it != NONE))
        },
    );
    let retired = retired_properties();
    let mut found = each_file(templates, &EXTENSIONS, |file| {
        let mut report = Report::default();
        let document = HeatTemplate::parse(&file.bytes)?;
        for definition in HeatTemplate::all(&document).flat_map(|template| template.definitions()) {
            let written = definition.written_kind.text();
            for kind in registry.meanings(written) {
                let advice = format!(
                    "A resource_registry makes {written} this type. If it always does, make the \
                     change that `sdkshift plan --plan heat` shows."
                );
                let mut note = |node: Node, change| {
                    report.manual.push(finding(file, node.span(), "mapped-type", change, &advice));
                };
                if TABLES.types.contains_key(&kind) {
                    note(definition.written_kind, format!("{kind} is hidden or deprecated"));
                }
                for (_, path) in retired.iter().filter(|(owner, _)| *owner == kind) {
                    for key in definition.properties.map(|all| keys(all, path)).unwrap_or_default()
                    {
                        note(key, format!("{kind}.{path} is translated, hidden or deprecated"));
                    }
                }
            }
        }
        Ok(report)
    });
    report.manual.append(&mut found.manual);
}

/// Each name or pattern, and the type or template file that it is mapped to.
struct Registry(BTreeSet<(String, String)>);

impl Registry {
    fn read(tree: &Tree) -> Self {
        let mappings = |path: &std::path::PathBuf| {
            let file = tree.read(path).ok()?;
            memchr::memmem::find(&file.bytes, KEY.as_bytes())?;
            let document = Document::parse(&file.bytes).ok()?;
            let mut pending: Vec<_> = document.roots().filter_map(|root| root.get(KEY)).collect();
            let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
            // Under `resources`, a mapping may be for resources of one name only.
            while let Some(node) = pending.pop().map(Node::resolve) {
                for entry in node.entries().into_iter().filter(|entry| seen.insert(entry.key.id)) {
                    match entry.value.resolve().kind() {
                        NodeKind::String => {
                            found.push((entry.name().into(), entry.value.text().into()))
                        }
                        _ => pending.push(entry.value),
                    }
                }
            }
            Some(found)
        };
        Self(
            with_extension(tree, &EXTENSIONS)
                .into_par_iter()
                .filter_map(mappings)
                .flatten()
                .collect(),
        )
    }

    /// All else that a type may stand for, through any chain of mappings.
    fn meanings(&self, written: &str) -> BTreeSet<String> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![written.to_owned()]);
        while let Some(name) = pending.pop().filter(|_| found.len() <= self.0.len()) {
            for (pattern, target) in &self.0 {
                let Some(rest) = matches(pattern, &name) else { continue };
                let meaning = TABLES.unalias(&target.replace('*', rest));
                if found.insert(meaning.clone()) {
                    pending.push(meaning);
                }
            }
        }
        found.remove(&TABLES.unalias(written));
        found
    }
}

/// Each type and property path that the recipe has something to say about.
fn retired_properties() -> Vec<(String, String)> {
    let plan: toml::Table = toml::from_str(super::PLAN).expect("the recipe is valid");
    let text = |change: &toml::Value, key| Some(change.get(key)?.as_str()?.to_owned());
    let changes = plan.get("change").and_then(toml::Value::as_array).into_iter().flatten();
    let mut all: Vec<_> =
        changes.filter_map(|it| Some((text(it, "resource")?, text(it, "property")?))).collect();
    all.extend(TABLES.translations.iter().map(|it| (it.r#type.clone(), it.property.clone())));
    for (kind, properties) in &TABLES.properties {
        all.extend(properties.keys().map(|name| (kind.clone(), name.clone())));
    }
    all
}

/// The keys at a path such as `fixed_ips[].subnet_id`.
fn keys<'d>(map: Node<'d>, path: &str) -> Vec<Node<'d>> {
    match path.split_once("[].") {
        Some((list, rest)) => {
            let items = map.get(list).map(Node::items).unwrap_or_default();
            items.into_iter().flat_map(|item| keys(item, rest)).collect()
        }
        None => Vec::from_iter(map.entry(path).map(|entry| entry.key)),
    }
}
