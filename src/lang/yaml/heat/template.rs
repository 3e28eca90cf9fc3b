//! The parts of a HOT template: its resources, parameters and function calls.

use std::collections::{HashMap, HashSet};

use super::tables::TABLES;
use crate::yaml::{Document, Entry, Node, NodeKind};

pub const VERSION_KEY: &str = "heat_template_version";

pub struct HeatTemplate<'d> {
    pub root: Node<'d>,
    pub version: Node<'d>,
    resources: HashMap<&'d str, Node<'d>>,
    parameters: HashMap<&'d str, Node<'d>>,
}

/// A resource, or the member of a group.
pub struct Definition<'d> {
    pub node: Node<'d>,
    /// Under its current name.
    pub kind: String,
    pub written_kind: Node<'d>,
    pub properties: Option<Node<'d>>,
}

impl<'d> HeatTemplate<'d> {
    /// Any other file counts as empty, and need not be YAML.
    pub fn parse(source: &[u8]) -> Result<Document, String> {
        let is_template = memchr::memmem::find(source, VERSION_KEY.as_bytes()).is_some();
        Document::parse(if is_template { source } else { &[] })
    }

    pub fn all(document: &'d Document) -> impl Iterator<Item = Self> {
        document.roots().filter_map(|root| {
            let named = |name| section(root, name).iter().map(|e| (e.name(), e.value)).collect();
            let version = root.get(VERSION_KEY)?;
            Some(Self {
                root,
                version,
                resources: named("resources"),
                parameters: named("parameters"),
            })
        })
    }

    pub fn resource(&self, name: &str) -> Option<Definition<'d>> {
        Definition::of(*self.resources.get(name)?)
    }

    pub fn parameter(&self, name: &str) -> Option<Node<'d>> {
        self.parameters.get(name).copied()
    }

    pub fn structured_defaults(&self) -> impl Iterator<Item = (&'d str, Node<'d>)> {
        let defaults =
            self.parameters.iter().filter_map(|(&name, found)| Some((name, found.get("default")?)));
        defaults.filter(|(_, default)| {
            matches!(default.resolve().kind(), NodeKind::List | NodeKind::Map)
        })
    }

    /// Whether it is or may give nothing. Heat translates no empty value into a list.
    pub fn may_be_empty(&self, value: Node<'d>) -> bool {
        let is_blank = value.resolve().kind() == NodeKind::String && value.text().is_empty();
        let Some(call) = value.only_entry() else { return is_blank };
        let is_empty =
            |default: Node| default.text().is_empty() || default.kind() == NodeKind::Null;
        match (call.name(), self.parameter(call.value.text())) {
            ("get_param" | "Ref", Some(parameter)) => {
                parameter.get("default").is_some_and(is_empty)
            }
            (name, _) => matches!(name, "get_param" | "if" | "yaql" | "Fn::Select"),
        }
    }

    pub fn definitions(&self) -> Vec<Definition<'d>> {
        let resources = section(self.root, "resources").into_iter();
        let nested = |entry: Entry<'d>| {
            std::iter::successors(Definition::of(entry.value), Definition::member)
        };
        resources.flat_map(nested).collect()
    }

    /// Each map of one entry where Heat looks for calls, once, outer before inner.
    pub fn calls(&self) -> Vec<(Node<'d>, Entry<'d>)> {
        let owners = ["resources", "outputs"].into_iter().flat_map(|name| section(self.root, name));
        let mut pending: Vec<_> = owners.flat_map(|e| e.value.entries()).map(|e| e.value).collect();
        let (mut seen, mut calls) = (HashSet::new(), Vec::new());
        while let Some(node) = pending.pop().map(Node::resolve) {
            if seen.insert(node.id) {
                let entries = node.entries();
                pending.extend(entries.iter().map(|entry| entry.value).chain(node.items()));
                if let [call] = entries[..] {
                    calls.push((node, call));
                }
            }
        }
        calls.sort_by_key(|(node, _)| node.id);
        calls
    }

    /// The resource and attribute that `get_attr` reads, looking through groups to their members.
    pub fn attribute(&self, arguments: &[Node<'d>]) -> Option<(Definition<'d>, Node<'d>, &'d str)> {
        let (resource, mut path) = arguments.split_first()?;
        let mut definition = self.resource(resource.text())?;
        while let Some(member) = definition.member() {
            definition = member;
            let names_members =
                ["attributes", "outputs", "outputs_list"].contains(&path.first()?.text());
            path = &path[usize::from(names_members)..];
        }
        let attribute = *path.first().filter(|name| name.resolve().kind() == NodeKind::String)?;
        // `resource.0.first_address` reads one member.
        Some((definition, attribute, attribute.text().rsplit('.').next()?))
    }
}

impl<'d> Definition<'d> {
    fn of(node: Node<'d>) -> Option<Self> {
        let written_kind = node.get("type")?;
        let kind = TABLES.unalias(written_kind.text());
        Some(Self { node, kind, written_kind, properties: node.get("properties") })
    }

    fn member(&self) -> Option<Self> {
        Self::of(self.properties?.get(TABLES.members.get(&self.kind)?)?)
    }
}

fn section<'d>(root: Node<'d>, name: &str) -> Vec<Entry<'d>> {
    root.get(name).map(Node::entries).unwrap_or_default()
}
