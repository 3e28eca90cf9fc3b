//! Renaming a key in the program's own tables and types, with all the code that reads it. That is
//! done only where every record with the key, and every reader of it, is in sight.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Writes;
use crate::analyze::{At, Contents, Found, Kind, Type, TypeId};
use crate::api::Name;
use crate::ir::{Expr, Operator};
use crate::lang::Method;
use crate::plan::Course;

/// All that must be renamed together.
#[derive(Default)]
pub(super) struct KeyGroup {
    /// The values of the entries that reach the SDK.
    pub entries: Vec<At>,
    /// The members of the program's own types.
    pub members: Vec<At>,
    /// The keys of readers, of members and of other entries.
    pub keys: BTreeSet<At>,
}

/// Code that sees the key in several records or types at once, so they must agree.
#[derive(Default)]
struct Link<'a> {
    /// What makes each record, and each member of a type.
    nodes: Vec<At>,
    members: Vec<At>,
    entries: Vec<Found<'a>>,
    /// The place that looks, and its own key if it has one.
    observer: Option<At>,
    key: Option<At>,
    new: Option<Name>,
    /// It may also see a record that cannot be edited.
    is_open: bool,
}

impl<'a> Writes<'_, 'a> {
    pub(super) fn key_groups(&self, name: &str) -> Vec<KeyGroup> {
        let links = self.links(name);
        let mut by_node: FxHashMap<At, Vec<usize>> = FxHashMap::default();
        for (index, link) in links.iter().enumerate() {
            link.nodes.iter().for_each(|&node| by_node.entry(node).or_default().push(index));
        }
        let (mut groups, mut seen) = (Vec::new(), vec![false; links.len()]);
        for first in (0..links.len()).filter(|&index| links[index].new.is_some()) {
            let (mut connected, mut pending) = (Vec::new(), vec![first]);
            while let Some(index) = pending.pop() {
                if !std::mem::replace(&mut seen[index], true) {
                    connected.push(&links[index]);
                    pending.extend(
                        links[index].nodes.iter().filter_map(|node| by_node.remove(node)).flatten(),
                    );
                }
            }
            groups.extend(self.group(name, &connected));
        }
        groups
    }

    fn group(&self, name: &str, links: &[&Link<'a>]) -> Option<KeyGroup> {
        let new = links.iter().find_map(|link| link.new.as_ref())?;
        if links
            .iter()
            .any(|link| link.is_open || link.new.as_ref().is_some_and(|other| other != new))
        {
            return None;
        }
        let known: FxHashSet<At> = links.iter().filter_map(|link| link.observer).collect();
        let mut group = KeyGroup {
            keys: links.iter().filter_map(|link| link.key).collect(),
            ..KeyGroup::default()
        };
        let entries: BTreeMap<At, &Found> = links
            .iter()
            .flat_map(|link| &link.entries)
            .map(|found| (found.entry.value, found))
            .collect();
        for (value, found) in entries {
            // A reader of the new key would find what it did not find before.
            let mut observers = [name, &new.camel, &new.snake]
                .into_iter()
                .flat_map(|key| self.scene.flow.observers(found.object, key));
            if found.is_ambiguous
                || found.entry.name.is_none()
                || !observers.all(|at| known.contains(&at) || self.scene.is_typed_read(at))
            {
                return None;
            } else if self.sites.live_demands(value).is_empty() {
                group.keys.insert(found.entry.key);
            } else {
                group.entries.push(value);
            }
        }
        for &member in links.iter().flat_map(|link| &link.members) {
            let module = self.scene.module(member);
            let siblings = module.written_members(module.parent(member.id)?);
            if siblings
                .iter()
                .any(|&other| module.name_of_entry(other).is_some_and(|key| new.is(key)))
            {
                return None;
            }
            group.keys.insert(member.with(module.key_of(member.id)?));
            group.members.push(member);
        }
        (!group.entries.is_empty()).then_some(group)
    }

    fn links(&self, name: &str) -> Vec<Link<'a>> {
        let (scene, mut links, mut sinks) = (self.scene, Vec::new(), BTreeMap::new());
        for &key in scene.occurrences(name) {
            let Some(parent) = scene.program.parent(key) else { continue };
            let value = match scene.expr(parent) {
                Expr::Entry { key: own, value, .. } if *own == key.id => Some(key.with(*value)),
                Expr::Access { .. } => match scene.module(key).parent_expr(parent.id) {
                    Some(Expr::Store { target, value }) if *target == parent.id => {
                        Some(key.with(*value))
                    }
                    _ => None,
                },
                Expr::Call { args, .. } => args.get(1).map(|&default| key.with(default)),
                _ => None,
            };
            if let Some(base) =
                self.record_read_by(key, parent).filter(|_| !self.scene.is_typed_read(parent))
            {
                let contents = scene.flow.contents(scene.flow.values(base), Some(base));
                links.push(Link {
                    observer: Some(parent),
                    key: Some(key),
                    ..self.link(name, &contents)
                });
            }
            let Some(value) = value else { continue };
            let demands = self.sites.demands.get(&value).into_iter().flatten();
            sinks.extend(demands.map(|demand| (demand.sink, &demand.target)));
            if let Some((found, types)) = self.sites.pinned.get(&value) {
                let mut link = Link {
                    nodes: vec![scene.flow.origin(found.object)],
                    entries: vec![*found],
                    ..Link::default()
                };
                types.iter().for_each(|&ty| self.add_member(&mut link, ty, name));
                links.push(link);
            }
        }
        for (sink, target) in sinks {
            let sink = &self.sites.sinks[sink];
            let mut link =
                Link { observer: Some(sink.expectation.place), ..self.link(name, &sink.contents) };
            match target.course() {
                Course::Rename(new)
                    if !target.shift().affects_value() && target.changes().count() == 1 =>
                {
                    link.new = Some(new.clone())
                }
                _ => link.is_open = true,
            }
            links.push(link);
        }
        links
    }

    /// The record of `record.key`, `"key" in record` or `record.get("key")`.
    fn record_read_by(&self, key: At, reader: At) -> Option<At> {
        let base = match self.scene.expr(reader) {
            Expr::Access { base, key: own, .. } if *own == key.id => *base,
            Expr::Operation { operator: Operator::In, operands } if operands[0] == key.id => {
                operands[1]
            }
            Expr::Call { callee, args, .. } if args.first() == Some(&key.id) => {
                let Expr::Access { base, .. } = self.scene.expr(key.with(*callee)) else {
                    return None;
                };
                let method = self.scene.flow.method_called(key.with(*callee))?;
                matches!(method, Method::Get | Method::Pop | Method::Set).then_some(*base)?
            }
            _ => return None,
        };
        Some(key.with(base))
    }

    fn link(&self, name: &str, contents: &Contents<'a>) -> Link<'a> {
        let mut link = Link {
            nodes: contents.objects.iter().map(|&object| self.scene.flow.origin(object)).collect(),
            entries: contents.entries.iter().filter(|found| found.name == name).copied().collect(),
            ..Link::default()
        };
        for part in contents.unseen.iter().filter(|part| !part.hidden.contains(&name)) {
            match (part.value.kind, part.value.ty) {
                (Kind::Declared, Some(ty)) => self.add_member(&mut link, ty, name),
                _ => link.is_open = true,
            }
        }
        link
    }

    fn add_member(&self, link: &mut Link, ty: TypeId, name: &str) {
        match self.declarations_of(ty, name) {
            Some(members) => {
                link.nodes.extend(&members);
                link.members.extend(members);
            }
            None => link.is_open = true,
        }
    }

    /// The members of the program's own types that give this type a name. `None` if the name is
    /// also written in a way that we do not rename.
    pub(super) fn declarations_of(&self, ty: TypeId, name: &str) -> Option<Vec<At>> {
        match self.scene.flow.ty(ty) {
            Type::Fields(record) => {
                let module = self.scene.module(*record);
                let members = module.written_members(record.id).into_iter();
                Some(
                    members
                        .filter(|&member| module.name_of_entry(member) == Some(name))
                        .map(|id| record.with(id))
                        .collect(),
                )
            }
            Type::Union(parts) | Type::Merged(parts) => {
                let each: Option<Vec<_>> =
                    parts.iter().map(|&part| self.declarations_of(part, name)).collect();
                Some(each?.concat())
            }
            Type::Deferred(_, inner) | Type::Partial(inner) => self.declarations_of(*inner, name),
            Type::Selected { of, names, .. } if !names.iter().any(|listed| listed == name) => {
                self.declarations_of(*of, name)
            }
            Type::Selected { .. } | Type::Instance(_) => None,
            _ => Some(Vec::new()),
        }
    }
}
