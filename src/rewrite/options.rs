//! Property paths in a resource's options. Pulumi accepts a stale one silently, and it then
//! protects nothing.

use std::collections::BTreeMap;

use super::Sites;
use super::arguments::group_of;
use super::describe;
use super::outcome::{Change, Refusal};
use crate::analyze::{At, Kind, ObjectId, SdkCall, Value, Var};
use crate::ir::Literal;
use crate::lang::Action;
use crate::plan::{PropertyFate, RecordId, Shift, SymbolKind};
use crate::report::Evidence;

const ON_INPUTS: [&str; 4] =
    ["ignoreChanges", "ignore_changes", "replaceOnChanges", "replace_on_changes"];
const ON_OUTPUTS: [&str; 2] = ["additionalSecretOutputs", "additional_secret_outputs"];

/// What one resource needs of a path.
struct Wish {
    place: At,
    list: ObjectId,
    change: Option<Change>,
    path: Result<String, Refusal>,
}

impl Sites<'_> {
    pub(super) fn migrate_options(&mut self, calls: Vec<(SdkCall, Vec<Value>)>) {
        let mut wishes: BTreeMap<At, Vec<Wish>> = BTreeMap::new();
        for (call, options) in calls {
            let SymbolKind::Resource { inputs, outputs, .. } = call.symbol.kind else { continue };
            let group = group_of(&call);
            let contents = self.flow.contents(&options, None);
            self.findings.met_unknown |=
                contents.unseen.iter().any(|part| matches!(part.value.kind, Kind::Named(_)));
            for found in contents.entries.iter().filter(|found| !found.is_hidden) {
                let record = match found.name {
                    name if ON_INPUTS.contains(&name) => inputs,
                    name if ON_OUTPUTS.contains(&name) => outputs,
                    _ => continue,
                };
                self.findings.met_unknown = true;
                for (list, literal) in self.literals_in(found.entry.var) {
                    let mut change = None;
                    let path = self.migrate_path(
                        self.program.word(literal).unwrap_or_default(),
                        record,
                        true,
                        &mut change,
                    );
                    let change = change.map(|change| Change { group: group.clone(), ..change });
                    wishes.entry(literal).or_default().push(Wish {
                        place: call.at,
                        list,
                        change,
                        path,
                    });
                }
            }
        }
        wishes.into_iter().for_each(|(literal, wishes)| self.grant(literal, &wishes));
    }

    fn literals_in(&self, lists: Var) -> Vec<(ObjectId, At)> {
        let mut found = Vec::new();
        for value in self.flow.values_in(lists) {
            let Kind::Object(list) = value.kind else { continue };
            let literal = |item: &Value| {
                if let Kind::Literal(at) = item.kind { Some((list, at)) } else { None }
            };
            found.extend(self.flow.elements(list).iter().filter_map(literal));
        }
        found
    }

    fn grant(&mut self, literal: At, wishes: &[Wish]) {
        let old = self.program.word(literal).unwrap_or_default();
        let Some(wish) = wishes.iter().find(|wish| wish.path.as_deref().ok() != Some(old)) else {
            return;
        };
        let Some(change) = &wish.change else { return };
        self.findings.relied_on.insert(literal.unit);
        let is_wish = |place: At| wishes.iter().any(|wish| wish.place == place);
        let is_listed = matches!(
            self.program.module(literal).parent_expr(literal.id),
            Some(crate::ir::Expr::List(_))
        );
        let is_shared = |other: &Wish| {
            other.path.as_ref().ok() != wish.path.as_ref().ok()
                || self.flow.leaks_of(other.list).iter().any(|leak| !is_wish(leak.place))
        };
        match &wish.path {
            Err(refusal) => self.refuse(literal, change, refusal.clone()),
            Ok(new) if !is_listed || wishes.iter().any(is_shared) => {
                let reason = format!(
                    "This path is shared with other code. Give the resource the path `{new}`."
                );
                self.refuse(literal, change, Refusal::old(reason));
            }
            Ok(new) => {
                let steps = vec![(
                    literal,
                    Action::SetLiteral { literal: literal.id, to: Literal::String(new.clone()) },
                )];
                self.fix(literal, change, steps, "Update the property path.", Evidence::Old);
            }
        }
    }

    /// The path for the new SDK. `change` is set to the first change on it.
    fn migrate_path(
        &mut self,
        path: &str,
        id: RecordId,
        is_top: bool,
        change: &mut Option<Change>,
    ) -> Result<String, Refusal> {
        let record = self.flow.record(id);
        let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        let Some(property) = record.property(name) else {
            return Ok(path.into());
        };
        if describe::is_changed(property) && change.is_none() {
            *change = Some(describe::property(&record.owner, property));
        }
        let name = match &property.fate {
            PropertyFate::Kept => name.to_owned(),
            // Python translates only a path that is one whole name.
            PropertyFate::Renamed(new) if is_top && rest.is_empty() => {
                self.respell(name, &property.name, new)
            }
            PropertyFate::Renamed(new) => new.camel.clone(),
            PropertyFate::MovedInto { parent, name } => format!("{}.{}", parent.camel, name.camel),
            PropertyFate::Removed(advice) => {
                return Err(describe::removal(advice, "This path now matches nothing."));
            }
            _ => {
                return Err(Refusal::old(
                    "This path now matches nothing. Name the properties where they now are.",
                ));
            }
        };
        Ok(name + &self.migrate_path_below(rest, &property.shift, change)?)
    }

    fn migrate_path_below(
        &mut self,
        rest: &str,
        shift: &Shift,
        change: &mut Option<Change>,
    ) -> Result<String, Refusal> {
        let index_end =
            if rest.starts_with('[') { rest.find(']').map_or(0, |end| end + 1) } else { 0 };
        let (index, below) = rest.split_at(index_end);
        let (index, below, inner) = match (shift, index) {
            _ if rest.is_empty() => return Ok(String::new()),
            (Shift::Record(record), "") => {
                return Ok(format!(
                    ".{}",
                    self.migrate_path(rest.trim_start_matches('.'), *record, false, change)?
                ));
            }
            (Shift::Record(_), _) => (index, below, shift),
            (Shift::Wrap(inner), "") => ("[0]", below, &**inner),
            (Shift::Unwrap(inner), "" | "[0]" | "[*]") => ("", below, &**inner),
            (Shift::Unwrap(_), _) => {
                return Err(Refusal::old(
                    "There is now only one item. Remove or change this path.",
                ));
            }
            (Shift::Wrap(inner) | Shift::List(inner), _) if !index.is_empty() => {
                (index, below, &**inner)
            }
            _ => return Ok(rest.into()),
        };
        Ok(format!("{index}{}", self.migrate_path_below(below, inner, change)?))
    }
}
