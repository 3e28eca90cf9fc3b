//! Raising `heat_template_version`. The new version and the calls that it forces to change
//! are one fix, and any place whose meaning would change holds all of it back.

use std::collections::HashSet;
use std::sync::Arc;

use crate::lang::heat::{HeatTemplate, TABLES, matches};
use crate::recipe::finding;
use crate::report::{Fix, Report};
use crate::text::{Edit, SourceFile};
use crate::yaml::{Entry, NewNode, Node, NodeKind};

/// Why a place cannot move to the new version.
type Hazard = String;

const MOST_PADDING: i64 = 8;

pub fn run(file: &Arc<SourceFile>, template: &HeatTemplate, target: &str) -> Report {
    let mut report = Report::default();
    let (version, written) = (template.version, template.version.text());
    let (Some(from), Some(to)) = (TABLES.date(written), TABLES.date(target)) else {
        let change = format!("`{written}` is not a Heat template version");
        let advice = "Write the version that the template was made for, then run again.";
        report.manual.push(finding(file, version.span(), "heat-version", change, advice));
        return report;
    };
    let calls = template.calls();
    let mut bump = Bump { template, calls: &calls, from, to: to.max(from), taken: HashSet::new() };
    let (mut fix, mut blocked) = (Fix::default(), false);
    if from < to {
        let (change, message) =
            (format!("The template version is now {target}"), "Raise the version.");
        fix.sites.push(finding(file, version.span(), "heat-version", change, message));
        fix.edits.push((file.clone(), version.rename(target)));
    }
    for &(node, call) in &calls {
        let site =
            |kind, change, message: &str| finding(file, call.key.span(), kind, change, message);
        let name = call.name();
        if let Some(meant) = TABLES.never_functions.get(name) {
            let change = format!("{name} is not a function in any template version");
            let advice = format!("Heat takes it as plain data. Write {meant} if a call was meant.");
            report.manual.push(site("not-a-function", change, &advice));
        }
        let (kind, change, outcome) = match bump.removed(name) {
            Some(date) => (
                "removed-function",
                format!("{name} was removed in {date}"),
                bump.rewrite(node, call),
            ),
            None => match bump.changes_meaning(call) {
                Some(why) => {
                    ("heat-version", format!("{name} means something else in {target}"), Err(why))
                }
                None => continue,
            },
        };
        match outcome {
            Ok(edits) => {
                fix.sites.push(site(kind, change, "Replace the call with its successor."));
                fix.edits.extend(edits.into_iter().map(|edit| (file.clone(), edit)));
            }
            Err(why) => {
                blocked = true;
                let advice =
                    format!("{why} The template stays at {written} until this is changed.");
                report.manual.push(site(kind, change, &advice));
            }
        }
    }
    report.fixes.extend((!blocked && !fix.sites.is_empty()).then_some(fix));
    report
}

struct Bump<'t, 'd> {
    template: &'t HeatTemplate<'d>,
    /// Outer before inner.
    calls: &'t [(Node<'d>, Entry<'d>)],
    from: &'static str,
    to: &'static str,
    /// Calls that were rewritten as part of a call around them.
    taken: HashSet<usize>,
}

impl<'d> Bump<'_, 'd> {
    fn removed(&self, function: &str) -> Option<&'static str> {
        TABLES.removed(function).filter(|&date| date <= self.to)
    }

    fn crosses(&self, date: &str) -> bool {
        self.from < date && date <= self.to
    }

    fn changes_meaning(&self, call: Entry<'d>) -> Option<Hazard> {
        let name = call.name();
        if let Some(date) = TABLES.added(name).filter(|date| self.crosses(date)) {
            return Some(format!("This map is plain data, and from {date} it would be a call."));
        }
        let since = &TABLES.attribute_paths_since;
        if name == "get_attr" && self.crosses(since) && self.interprets_path(&call.value.items()) {
            return Some(format!(
                "From {since} the path selects from each member, not from the result."
            ));
        }
        let since = &TABLES.permutations_since;
        let permutations = call.value.get("permutations").filter(|_| name == "repeat");
        let is_obeyed =
            permutations.is_some_and(|value| !value.text().eq_ignore_ascii_case("true"));
        (is_obeyed && self.crosses(since))
            .then(|| format!("Heat ignores `permutations` here, and from {since} would obey it."))
    }

    fn interprets_path(&self, arguments: &[Node]) -> bool {
        let [resource, attribute, _, ..] = arguments else { return false };
        let is_group = match self.template.resource(resource.text()) {
            Some(definition) => TABLES.groups.contains(&definition.kind),
            None => self.template.definitions().iter().any(|d| TABLES.groups.contains(&d.kind)),
        };
        (is_group && attribute.text() != "refs") || attribute.text().starts_with("resource.")
    }

    fn rewrite(&mut self, node: Node<'d>, call: Entry<'d>) -> Result<Vec<Edit>, Hazard> {
        let Entry { key, value } = call;
        let unwritable = || Hazard::from("Anchors or the layout here prevent a rewrite.");
        if self.template.root.get("parameters").is_some_and(|p| p.span().contains(key.span())) {
            return Err("An alias shares this call with a parameter, where it is data.".into());
        }
        Ok(match call.name() {
            _ if self.taken.contains(&node.id) => Vec::new(),
            "Ref" => vec![key.rename(self.referent(value)?)],
            "Fn::Join" => vec![key.rename("list_join")],
            "Fn::Split" => match TABLES.added("str_split").filter(|&date| self.to < date) {
                Some(date) => {
                    return Err(format!("Its successor str_split needs {date} or later."));
                }
                None => vec![key.rename("str_split")],
            },
            "Fn::ResourceFacade" => {
                let part = match value.text() {
                    _ if value.is_shared() || value.kind() == NodeKind::Alias => {
                        return Err(unwritable());
                    }
                    "Metadata" => "metadata",
                    "DeletionPolicy" => "deletion_policy",
                    "UpdatePolicy" => "update_policy",
                    _ => return Err("It names no part of the facade.".into()),
                };
                vec![key.rename("resource_facade"), value.rename(part)]
            }
            "Fn::Replace" => {
                let [params, template] =
                    pair(value).filter(|_| !value.is_shared()).ok_or_else(unwritable)?;
                let named =
                    [("params", self.operand(params)?), ("template", self.operand(template)?)];
                let arguments =
                    NewNode::Map(named.map(|(name, v)| (NewNode::Word(name.into()), v)).into());
                vec![key.rename("str_replace"), value.replace(&arguments).ok_or_else(unwritable)?]
            }
            "Fn::Base64" | "Fn::Select" if node.span().contains(key.span()) => {
                vec![node.replace(&self.result(call)?).ok_or_else(unwritable)?]
            }
            "Fn::Base64" | "Fn::Select" => return Err(unwritable()),
            _ => return Err("It has no successor.".into()),
        })
    }

    fn referent(&self, name: Node) -> Result<&'static str, Hazard> {
        match name.text() {
            name if self.template.resource(name).is_some() => Ok("get_resource"),
            name if self.template.parameter(name).is_some() || name.starts_with("OS::") => {
                Ok("get_param")
            }
            _ => Err("It names neither a resource nor a parameter.".into()),
        }
    }

    /// An argument in its new form.
    fn operand(&mut self, node: Node<'d>) -> Result<NewNode<'d>, Hazard> {
        let dissolves =
            |name| matches!(name, "Fn::Base64" | "Fn::Select") && self.removed(name).is_some();
        match own_call(node).filter(|call| dissolves(call.name())) {
            Some(call) => {
                self.taken.insert(node.id);
                self.result(call)
            }
            None => Ok(NewNode::Old(node)),
        }
    }

    /// What takes the place of a whole `Fn::Base64` or `Fn::Select`.
    fn result(&mut self, call: Entry<'d>) -> Result<NewNode<'d>, Hazard> {
        if call.name() == "Fn::Base64" {
            return self.operand(call.value);
        }
        let (function, arguments) = self.selection(call)?;
        if function == "get_attr" && !self.is_joined(call) {
            return Err(
                "Where nothing is found, it gives \"\" and a path in get_attr gives null. \
                        If that does no harm here, add the key to get_attr's arguments."
                    .into(),
            );
        }
        Ok(NewNode::Map(vec![(NewNode::Word(function.into()), NewNode::List(arguments))]))
    }

    /// Whether a call's result goes straight into a string, where null is "" too.
    fn is_joined(&self, call: Entry<'d>) -> bool {
        let span = call.key.span();
        let encloses = |(_, outer): &&(Node, Entry)| {
            TABLES.is_function(outer.name()) && outer.value.span().contains(span)
        };
        self.calls.iter().rfind(encloses).is_some_and(|(_, outer)| {
            matches!(outer.name(), "Fn::Join" | "list_join" | "Fn::Replace" | "str_replace")
        })
    }

    /// `Fn::Select` becomes one more argument of the call that it selects from.
    fn selection(&mut self, select: Entry<'d>) -> Result<(&'static str, Vec<NewNode<'d>>), Hazard> {
        let unproven = || {
            Hazard::from(
                "No path in get_param, get_attr or str_split is sure to select the same value.",
            )
        };
        let [index, source] =
            pair(select.value).filter(|_| !select.value.is_shared()).ok_or_else(unproven)?;
        let call = own_call(source).filter(|call| !call.value.is_shared()).ok_or_else(unproven)?;
        let written =
            if call.value.kind() == NodeKind::List { call.value.items() } else { vec![call.value] };
        let first = written.first().ok_or_else(unproven)?.text();
        let is_collection = |name| {
            let kind = self.template.parameter(name).and_then(|parameter| parameter.get("type"));
            kind.is_some_and(|kind| matches!(kind.text(), "json" | "comma_delimited_list"))
        };
        let has_plain_attributes = |name| {
            let kind =
                self.template.resource(name).map(|definition| definition.kind).unwrap_or_default();
            TABLES.plain_attributes.iter().any(|pattern| matches(pattern, &kind).is_some())
        };
        let function = match (call.name(), written.len()) {
            ("Ref", 1) if self.referent(call.value)? == "get_param" && is_collection(first) => {
                "get_param"
            }
            ("get_param", 1) if is_collection(first) => "get_param",
            ("get_attr", 2..) if has_plain_attributes(first) => "get_attr",
            ("Fn::Split" | "str_split", 2) => "str_split",
            ("Fn::Select", _) => "",
            _ => return Err(unproven()),
        };
        let (function, mut arguments) = match function {
            "" => Some(self.selection(call)?)
                .filter(|inner| inner.0 == "get_attr")
                .ok_or_else(unproven)?,
            _ => (
                function,
                written.into_iter().map(|node| self.operand(node)).collect::<Result<_, _>>()?,
            ),
        };
        if let ("str_split", [delimiter, text]) = (function, &call.value.items()[..]) {
            pad(&mut arguments, *delimiter, *text, index)?;
        }
        // Unlike the others, get_attr does not take "0" for 0.
        arguments.push(match (function, index.kind(), index.text().parse::<i64>()) {
            ("get_attr", NodeKind::String, Ok(number)) => NewNode::Literal(number.to_string()),
            ("get_attr", NodeKind::Map | NodeKind::Alias, _) => return Err(unproven()),
            _ => self.operand(index)?,
        });
        self.taken.insert(source.id);
        Ok((function, arguments))
    }
}

/// Past the last part `Fn::Select` gives "" and `str_split` fails, so the text gets enough empty
/// parts: `str_split: [",", {list_join: [",", [text, ""]]}, 1]`.
fn pad<'d>(
    arguments: &mut Vec<NewNode<'d>>,
    delimiter: Node,
    text: Node,
    index: Node,
) -> Result<(), Hazard> {
    let is_literal = |node: Node| node.kind() == NodeKind::String && !node.text().is_empty();
    let is_known = is_literal(delimiter) && is_literal(text);
    let parts = if is_known { text.text().split(delimiter.text()).count() as i64 } else { 1 };
    match index.text().parse::<i64>() {
        Ok(index) if (-parts..parts).contains(&index) => Ok(()),
        Ok(index @ 1..=MOST_PADDING) if is_literal(delimiter) && delimiter.text().len() == 1 => {
            let quoted = |text: &str| NewNode::Literal(serde_json::Value::from(text).to_string());
            let parts = arguments.pop().into_iter().chain((0..index).map(|_| quoted("")));
            let joined =
                NewNode::List(vec![quoted(delimiter.text()), NewNode::List(parts.collect())]);
            arguments.push(NewNode::Map(vec![(NewNode::Word("list_join".into()), joined)]));
            Ok(())
        }
        _ => Err("Past the last part it gives \"\", and str_split fails. If the part is always \
                  there, add the index to str_split's arguments."
            .into()),
    }
}

/// A call that is written in this place and used in no other.
fn own_call(node: Node<'_>) -> Option<Entry<'_>> {
    node.only_entry().filter(|_| node.kind() == NodeKind::Map && !node.is_shared())
}

fn pair(list: Node<'_>) -> Option<[Node<'_>; 2]> {
    list.items().try_into().ok().filter(|_| list.kind() == NodeKind::List)
}
