//! What is missing from a record that the SDK is given, and what we cannot see of it.

use super::Writes;
use crate::analyze::{At, Exposure, Found, Kind, Type, Unseen, Value};
use crate::api::Name;
use crate::plan::{Change, Course, Property, Step};
use crate::rewrite::decision::{Decision, Refusal, Topic};
use crate::rewrite::sites::Sink;
use crate::rewrite::{deployed, escapes};

impl Writes<'_, '_> {
    pub(super) fn gaps(&self, sink: &Sink) -> Vec<Decision> {
        let unseen = self.untyped_parts(sink);
        let written = sink.written.filter(|&at| !self.scene.module(at).is_keywords(at.id));
        let site = written.unwrap_or(sink.expectation.place);
        let mut decisions = self.missing(sink, site, &unseen);
        decisions.extend(self.escaped_arguments(sink));
        decisions.extend(self.unseen_arguments(sink, site, &unseen));
        decisions
    }

    /// The parts of which no type says what they hold.
    fn untyped_parts<'p>(&self, sink: &'p Sink) -> Vec<&'p Unseen<'p>> {
        let flow = &self.scene.flow;
        let is_untyped = |part: &&Unseen| match (part.value.kind, part.value.ty) {
            (Kind::Data, Some(ty)) => {
                flow.record_of(ty).is_some() || matches!(flow.ty(ty), Type::Map(_))
            }
            (Kind::Data | Kind::Object(_), _) => !self.can_adapt_data(sink),
            (Kind::Unknown | Kind::Named(_), ty) => {
                ty.is_none_or(|ty| matches!(flow.ty(ty), Type::Map(_)))
            }
            _ => false,
        };
        sink.contents.unseen.iter().filter(is_untyped).collect()
    }

    fn missing(&self, sink: &Sink, site: At, unseen: &[&Unseen]) -> Vec<Decision> {
        let is_typed =
            sink.contents.unseen.len() > unseen.len() && sink.contents.objects.is_empty();
        if !sink.expectation.is_complete || is_typed {
            return Vec::new();
        }
        let is_declared = |name: &Name| {
            let holds = |part: &Unseen, name: &Name| {
                !self.scene.flow.own_member_values(part.value, &self.scene.spelled(name)).is_empty()
            };
            let old = sink.record.renamed_to(&name.camel).map(|property| &property.name);
            sink.contents
                .unseen
                .iter()
                .any(|part| holds(part, name) || old.is_some_and(|old| holds(part, old)))
        };
        let is_set = |name: &&Name| {
            sink.contents.entries.iter().any(|found| self.fills(found, name, 0))
                || is_declared(name)
        };
        let refuse = |name: &Name| {
            let topic = Topic::new(
                "now-required",
                format!("{}.{} is now required", sink.record.owner, name.camel),
            );
            let changes = sink
                .record
                .property(&name.camel)
                .into_iter()
                .flat_map(|property| &property.changes);
            let noted = changes.into_iter().find_map(|change| match change.steps.first()? {
                Step::NoteIfUnset(note) => {
                    Some((note.as_str(), change.source().map(str::to_owned)))
                }
                _ => None,
            });
            let (note, source) = noted.unwrap_or_default();
            let reason =
                format!("Set `{}`. {note}", sink.expectation.key(self.scene.spelled(name)));
            let refusal = if unseen.is_empty() {
                Refusal::old(reason.trim_end())
            } else {
                Refusal::unseen(reason.trim_end())
            };
            self.scene.refuse(site, Topic { source, ..topic }, refusal)
        };
        // A plan may know no value for it, only advice.
        let is_advised = |(index, property): &(usize, &Property)| {
            let is_advice = |&change: &usize| {
                matches!(property.changes[change].steps.first(), Some(Step::NoteIfUnset(_)))
            };
            property.is_newly_required()
                && !sink.record.newly_required.contains(&property.name)
                && sink.target(self.scene, *index).chosen.iter().flatten().any(is_advice)
        };
        let advised = sink
            .record
            .properties
            .iter()
            .enumerate()
            .filter(is_advised)
            .map(|(_, property)| &property.name);
        sink.record
            .newly_required
            .iter()
            .chain(advised)
            .filter(|name| {
                !is_set(name) && !deployed::is_pinned(self.scene, self.sites, sink, name)
            })
            .map(refuse)
            .collect()
    }

    /// Whether an entry, `depth` objects down, will give the record a property of this name.
    fn fills(&self, found: &Found, name: &Name, depth: usize) -> bool {
        let brings = |change: &Change| match change.course() {
            Course::Dissolve => {
                let inside =
                    self.scene.only_record_literal(found.entry.value).unwrap_or(found.entry.value);
                let members =
                    self.scene.flow.contents(self.scene.flow.values(inside), None).entries;
                depth == 0 && members.iter().any(|member| self.fills(member, name, 1))
            }
            _ => change
                .destination()
                .is_some_and(|to| to.up == depth && to.names().next() == Some(name)),
        };
        let demands = self.sites.demands.get(&found.entry.value).into_iter().flatten();
        (depth == 0 && name.is(found.name))
            || demands.flat_map(|demand| demand.target.changes()).any(brings)
    }

    /// Arguments of the SDK's own type change with it, whoever else holds them.
    fn escaped_arguments(&self, sink: &Sink) -> Vec<Decision> {
        let is_own = sink.expectation.is_declared
            && sink.contents.entries.iter().all(|found| found.through.is_none());
        let Some(id) = sink.id.filter(|_| is_own) else { return Vec::new() };
        let leaks =
            sink.contents.objects.iter().flat_map(|&object| self.scene.flow.leaks_of(object));
        let escaped = leaks.filter(|leak| leak.exposure == Exposure::Escaped);
        escaped
            .filter_map(|&leak| escapes::escape(self.scene, leak, id, Kind::Unknown.into()))
            .collect()
    }

    /// Whether these values may have a key of this name, at any depth.
    fn may_hold(&self, values: &[Value], name: &Name, depth: usize) -> bool {
        const DEEPEST: usize = 8;
        let flow = &self.scene.flow;
        let contents = flow.contents(values, None);
        let in_entry = |found: &Found| {
            name.is(found.name) || self.may_hold(flow.values_in(found.entry.var), name, depth + 1)
        };
        let in_list = |value: &Value| match value.kind {
            Kind::Object(list) if self.scene.is_list(*value) => {
                self.may_hold(flow.elements(list), name, depth + 1)
            }
            _ => false,
        };
        depth > DEEPEST
            || values.is_empty()
            || !contents.unseen.is_empty()
            || contents.entries.iter().any(in_entry)
            || values.iter().any(in_list)
    }

    fn unseen_arguments(&self, sink: &Sink, site: At, unseen: &[&Unseen]) -> Option<Decision> {
        let (part, changes) = (unseen.first()?, self.scene.changes_in(sink.id?));
        let is_visible = |name: &Name| {
            !unseen.iter().all(|part| part.hidden.iter().any(|hidden| name.is(hidden)))
        };
        // Data from outside can set a property that the program itself never names.
        let may_set_any = sink.expectation.group.is_some()
            || unseen.iter().any(|part| part.value.kind == Kind::Data);
        let is_named = |name: &Name| {
            self.scene.has_free_word(&name.camel) || self.scene.has_free_word(&name.snake)
        };
        // Under a computed key, only what is written out there is set inside.
        let may_reach = |name: &Name| {
            let holds_it = |part: &&Unseen| match part.value.kind {
                Kind::Object(object) => {
                    self.may_hold(self.scene.flow.unkeyed_values(object), name, 0)
                }
                _ => true,
            };
            sink.record.property(&name.camel).is_some() || unseen.iter().any(holds_it)
        };
        let mut suspects: Vec<_> = changes
            .iter()
            .filter(|(name, _)| {
                is_visible(name) && (may_set_any || is_named(name)) && may_reach(name)
            })
            .collect();
        suspects.sort_by_key(|(name, _)| !is_named(name));
        let (_, topic) = suspects.first()?;
        let names = crate::rewrite::describe::names(suspects.iter().map(|(name, _)| name));
        let reason = format!(
            "These arguments come from code or data that sdkshift cannot see. Check whether they set {names}."
        );
        let topic = topic.clone().in_group(sink.expectation.group.clone());
        Some(self.scene.refuse(
            part.through.unwrap_or(site),
            topic,
            Refusal::unseen(reason).blocking(),
        ))
    }
}
