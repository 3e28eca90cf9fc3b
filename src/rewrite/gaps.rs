//! What is missing from a record that the SDK is given, and what we cannot see of it.

use super::Sites;
use super::outcome::{Change, Refusal};
use crate::analyze::{Exposure, Kind, Leak, Type, Unseen};
use crate::api::Name;
use crate::plan::PropertyFate;

impl Sites<'_> {
    /// Reports what is missing from a record, and the parts of it that we cannot see.
    pub(super) fn check_sink(&mut self, index: usize) {
        self.findings.met_unknown |=
            self.sinks[index].contents.unseen.iter().any(|part| part.value.kind != Kind::Declared);
        let has_data = self.sinks[index]
            .contents
            .unseen
            .iter()
            .any(|part| matches!(part.value.kind, Kind::Data | Kind::Object(_)));
        let adapts_data = has_data && self.can_adapt_data(index);
        let sink = &self.sinks[index];
        let (record, expectation) = (sink.record.clone(), sink.expectation.clone());
        let site = sink
            .written
            .filter(|&at| !self.program.module(at).is_keywords(at.id))
            .unwrap_or(expectation.place);
        let is_untyped = |part: &&Unseen| match part.value.kind {
            // One of the program's own types says what the data holds.
            Kind::Data => part.value.ty.map_or(!adapts_data, |ty| {
                self.flow.record_of(ty).is_some() || matches!(self.flow.ty(ty), Type::Map(_))
            }),
            Kind::Object(_) => !adapts_data,
            Kind::Unknown | Kind::Named(_) => {
                part.value.ty.is_none_or(|ty| matches!(self.flow.ty(ty), Type::Map(_)))
            }
            _ => false,
        };
        let unseen: Vec<Unseen> = sink.contents.unseen.iter().filter(is_untyped).cloned().collect();
        let is_set = |name: &Name| {
            sink.contents.entries.iter().any(|found| {
                let old = record.property(found.name);
                name.is(found.name)
                    || record
                        .renamed_to(&name.camel)
                        .is_some_and(|property| property.name.is(found.name))
                    || old.is_some_and(|old| match &old.fate {
                        PropertyFate::MovedInto { parent, .. } => parent == name,
                        PropertyFate::Dissolved(members) => {
                            members.iter().any(|(_, new)| new == name)
                        }
                        _ => false,
                    })
            })
        };
        let is_typed =
            sink.contents.unseen.len() > unseen.len() && sink.contents.objects.is_empty();
        let missing: Vec<_> = record
            .newly_required
            .iter()
            .filter(|name| expectation.is_complete && !is_typed && !is_set(name))
            .collect();
        let id = sink.id;
        // Arguments of the SDK's own type change with it, whoever else holds them.
        let leaks = sink.contents.objects.iter().flat_map(|&object| self.flow.leaks_of(object));
        let escapes =
            leaks.filter(|leak| expectation.is_declared && leak.exposure == Exposure::Escaped);
        let escapes: Vec<Leak> = escapes
            .filter(|_| sink.contents.entries.iter().all(|found| found.through.is_none()))
            .copied()
            .collect();
        for (leak, id) in escapes.into_iter().zip(id.into_iter().cycle()) {
            self.report_escape(leak, id, Kind::Unknown.into());
        }
        for name in missing {
            let change = Change {
                kind: "now-required",
                text: format!("{}.{} is now required", record.owner, name.camel),
                group: None,
            };
            let reason = format!("Set `{}`.", expectation.key(self.spelled(name)));
            self.refuse(
                site,
                &change,
                if unseen.is_empty() { Refusal::old(reason) } else { Refusal::assumed(reason) },
            );
        }
        let Some((part, id)) = unseen.first().zip(id) else { return };
        let visible = |(name, _): &(Name, Change)| {
            !unseen.iter().all(|part| part.hidden.iter().any(|hidden| name.is(hidden)))
        };
        let any = self.changes_in(id).into_iter().find(visible).map(|found| found.1);
        // Data from outside can set a property that the program itself never names.
        let is_certain =
            expectation.group.is_some() || unseen.iter().any(|part| part.value.kind == Kind::Data);
        let change = if is_certain { any } else { any.and(self.mentioned_change(id)) };
        if let Some(change) = change {
            let reason = "These arguments come from code or data that sdkshift cannot see. Check whether they set it.";
            let change = Change { group: expectation.group, ..change };
            self.refuse(part.through.unwrap_or(site), &change, Refusal::assumed(reason).blocking());
        }
    }
}
