//! Writing the engine's actions as edits to YAML.

use rustc_hash::FxHashMap;

use super::lower::YamlLayout;
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Literal, Module};
use crate::lang::{Action, Member, Op, Spelled, Term};
use crate::plan::token_like;
use crate::template;
use crate::text::{Edit, Layer, Span};
use crate::yaml::{Document, Entry, NewNode, Node, NodeKind, Pair, Style};

const UNWRITABLE: &str = "An anchor or the layout here prevents the edit. Make it by hand.";

const INEXPRESSIBLE: &str = "YAML cannot express this conversion here. Change the value by hand.";

pub fn spell(module: &Module, action: &Action) -> Spelled {
    let YamlLayout { document, nodes } = YamlLayout::of(module);
    let speller = Speller { module, document, nodes };
    let edits = match action {
        Action::Adapt { value, op, layer, .. } => return speller.adapt(*value, op, *layer),
        Action::Retype { .. } => Some(Vec::new()),
        Action::Unbracket { list, .. } => speller.unbracket(*list),
        Action::Replace { value, with: Term::Literal(to), .. } => speller.set(*value, to),
        Action::Replace { value, with, .. } => {
            let with = speller.value(with).ok_or(INEXPRESSIBLE)?;
            speller.node(*value).and_then(|node| node.replace(&with)).map(|edit| vec![edit])
        }
        Action::RenameKey { key, to } => speller.rename(*key, to).map(|edit| vec![edit]),
        Action::DropAccess { access } => speller.drop_access(*access).map(|edit| vec![edit]),
        Action::Rearrange { record, replaced, added } => {
            speller.rearrange(*record, replaced, added)
        }
        Action::Qualify { reference, path } => speller.retoken(*reference, path),
        _ => {
            return Err(
                "The value is not written out here, or is shared. Change it by hand.".into()
            );
        }
    };
    edits.ok_or_else(|| UNWRITABLE.into())
}

/// Whether a string means itself without quotes, in YAML 1.1 too.
fn is_word(text: &str) -> bool {
    const OTHER: [&str; 9] = ["true", "false", "null", "on", "off", "yes", "no", "y", "n"];
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
        && !OTHER.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn is_encrypted(node: Node) -> bool {
    node.only_entry().is_some_and(|entry| entry.name() == "secure")
}

struct Speller<'m> {
    module: &'m Module,
    document: &'m Document,
    nodes: &'m FxHashMap<ExprId, usize>,
}

impl<'m> Speller<'m> {
    /// The node that an expression is the whole of. A change to an anchor's definition goes
    /// inside the anchor, and a change to this one use goes around it.
    fn node(&self, id: ExprId) -> Option<Node<'m>> {
        let whole = self
            .module
            .parent(id)
            .filter(|&whole| matches!(self.module.expr(whole), Expr::Group(_)));
        let node = self.document.node(*self.nodes.get(&id).or_else(|| self.nodes.get(&whole?))?);
        let is_use = matches!(self.module.expr(id), Expr::Name { .. });
        Some(if node.is_shared() && !is_use { node.unmarked() } else { node })
    }

    fn entry(&self, id: ExprId) -> Option<Entry<'m>> {
        let key = self.node(id)?;
        key.parent()?.written().find(|entry| entry.key.id == key.id)
    }

    fn adapt(&self, id: ExprId, op: &Op, layer: Layer) -> Spelled {
        let (node, span) = (self.node(id), self.module.span(id));
        let reference = Some(self.module.bare(id)).filter(|id| !self.nodes.contains_key(id));
        if node.is_some_and(is_encrypted) {
            return Err(
                "The value is encrypted. Set it again with `pulumi config set --secret`.".into()
            );
        }
        let value = match (op, node, reference) {
            // YAML resolves every Output itself, and has no way to test for an absent value.
            (Op::Resolved { op, .. } | Op::Plain { op, .. } | Op::IfPresent { op, .. }, ..) => {
                return self.adapt(id, op, layer);
            }
            (Op::Then(first, second), ..) => {
                let outer = if layer < Layer::Reshape { Layer::Reshape } else { Layer::Entry };
                return Ok([self.adapt(id, first, layer)?, self.adapt(id, second, outer)?].concat());
            }
            // Pulumi makes a string of any scalar that is given for one.
            (Op::Convert { to: Scalar::String, .. }, ..)
                if layer != Layer::Read || node.is_none() =>
            {
                return Ok(Vec::new());
            }
            (Op::First { .. }, _, Some(reference)) => {
                let span = self.module.span(reference);
                return Ok(vec![Edit::new(span, layer, template![span, "[0]"])]);
            }
            (Op::Member(name), _, Some(reference)) => {
                let span = self.module.span(reference);
                return Ok(vec![Edit::new(span, layer, template![span, ".", name.as_str()])]);
            }
            (Op::First { .. }, Some(list), _) if self.is_call(id) => {
                let arguments =
                    NewNode::List(vec![NewNode::Literal("0".into()), NewNode::Old(list)]);
                NewNode::Map(vec![(NewNode::Word("fn::select".into()), arguments)])
            }
            (Op::Wrap | Op::WrapOrEmpty, Some(json), _)
                if json.kind() == NodeKind::String && self.is_call(id) =>
            {
                let inside = Span::new(span.start + 1, span.end - 1);
                let edit = Edit::new(inside, layer, template!["[", inside, "]"]);
                return (json.style() == Style::Quoted)
                    .then(|| vec![edit])
                    .ok_or_else(|| UNWRITABLE.into());
            }
            (Op::Wrap | Op::WrapOrEmpty, Some(node), _) => NewNode::List(vec![NewNode::Old(node)]),
            _ => return Err(INEXPRESSIBLE.into()),
        };
        let edit = node.and_then(|node| node.replace(&value)).ok_or(UNWRITABLE)?;
        Ok(vec![Edit { layer, ..edit }])
    }

    /// A `fn::` call, or a setting that we cannot see into.
    fn is_call(&self, id: ExprId) -> bool {
        let is_call = matches!(self.module.expr(id), Expr::Call { .. } | Expr::Access { .. });
        is_call && self.nodes.contains_key(&id)
    }

    /// Gives a resource the `properties` or `options` that it lacks. Their record is placed at its type.
    fn add_section(&self, record: ExprId, members: &[Member]) -> Option<Edit> {
        let Expr::Call { args, .. } = self.module.parent_expr(record)? else { return None };
        let section = match args[..] {
            [_, properties, _] if properties == record => "properties",
            [_, _, options] if options == record => "options",
            _ => return None,
        };
        let span = self.module.span(record);
        let has_it_as_type = |map: &Node| {
            map.span().contains(span)
                && map.written().any(|entry| entry.name() == "type" && entry.value.span() == span)
        };
        let mut maps = self.document.nodes().filter(|node| node.kind() == NodeKind::Map);
        let resource = maps.find(has_it_as_type)?;
        if resource.is_shared() || resource.field(section).is_some() {
            return None;
        }
        let entries = NewNode::Map(self.pairs(members, None)?);
        resource.append(&[(NewNode::Word(section.into()), entries)])
    }

    fn unbracket(&self, list: ExprId) -> Option<Vec<Edit>> {
        let list = self.node(list).filter(|list| list.kind() == NodeKind::List)?;
        let item = list
            .items()
            .first()
            .map_or(NewNode::Literal("null".into()), |&item| NewNode::Old(item));
        Some(vec![list.replace(&item)?])
    }

    fn set(&self, literal: ExprId, to: &Literal) -> Option<Vec<Edit>> {
        let node = self.node(literal)?;
        let text = match to {
            Literal::String(text) => {
                let fits = match node.style() {
                    Style::Quoted => !text.contains(['"', '\'', '\\']),
                    style => {
                        style == Style::Plain && node.kind() == NodeKind::String && is_word(text)
                    }
                };
                if fits {
                    return Some(vec![node.rename(text)]);
                }
                serde_json::to_string(text).ok()?
            }
            Literal::Number(number) => number.clone(),
            Literal::Boolean(truth) => truth.to_string(),
            Literal::Null | Literal::Undefined => "null".into(),
        };
        Some(vec![Edit::new(node.content(), Layer::Convert, text)])
    }

    /// A configuration key keeps the provider's name in front.
    fn beside(&self, key: Node, name: &str) -> String {
        format!("{}{name}", key.text().rfind(':').map_or("", |colon| &key.text()[..=colon]))
    }

    fn rename(&self, key: ExprId, to: &str) -> Option<Edit> {
        match self.node(key) {
            Some(key) if key.kind() == NodeKind::Alias || key.is_shared() => None,
            Some(key) => Some(key.rename(&self.beside(key, to))),
            None => Some(Edit::replace(self.module.span(key), to)),
        }
    }

    fn drop_access(&self, access: ExprId) -> Option<Edit> {
        let Expr::Access { base, .. } = self.module.expr(access) else { return None };
        if self.nodes.contains_key(&access) {
            return self.node(access)?.replace(&NewNode::Old(self.node(*base)?));
        }
        let step = Span::new(self.module.span(*base).end, self.module.span(access).end);
        Some(Edit::delete(step))
    }

    /// `None` if it needs code.
    fn value(&self, term: &Term) -> Option<NewNode<'m>> {
        Some(match term {
            Term::Literal(Literal::String(text)) if is_word(text) => NewNode::Word(text.clone()),
            Term::Literal(Literal::String(text)) => {
                NewNode::Literal(serde_json::to_string(text).ok()?)
            }
            Term::Literal(Literal::Number(number)) => NewNode::Literal(number.clone()),
            Term::Literal(Literal::Boolean(truth)) => NewNode::Literal(truth.to_string()),
            Term::Literal(Literal::Null | Literal::Undefined) => NewNode::Literal("null".into()),
            Term::Alias(token) => {
                let token = self.value(&Term::Literal(Literal::String(token.clone())))?;
                NewNode::Map(vec![(NewNode::Word("type".into()), token)])
            }
            Term::Source(id) => NewNode::Old(self.node(*id)?),
            Term::List(items) => {
                NewNode::List(items.iter().map(|item| self.value(item)).collect::<Option<_>>()?)
            }
            Term::Object(members) => NewNode::Map(self.pairs(members, None)?),
            Term::Map(pairs) => NewNode::Map(
                pairs
                    .iter()
                    .map(|(key, value)| Some((self.value(key)?, self.value(value)?)))
                    .collect::<Option<_>>()?,
            ),
            Term::Adapted(value, op) if **op == Op::Builtin(crate::lang::Builtin::Json) => {
                NewNode::Map(vec![(NewNode::Word("fn::toJSON".into()), self.value(value)?)])
            }
            // YAML has no test for an absent value, and gives the SDK none.
            Term::If { test, then, otherwise }
                if matches!(**test, Term::All(_)) && **then == Term::ABSENT =>
            {
                self.value(otherwise)?
            }
            _ => return None,
        })
    }

    /// The members, as the neighbours of a key.
    fn pairs(&self, members: &[Member], beside: Option<Node>) -> Option<Vec<Pair<'m>>> {
        let word = |name: &str| {
            NewNode::Word(beside.map_or(name.to_owned(), |key| self.beside(key, name)))
        };
        let pair = |member: &Member| match member {
            Member::Moved { entry, key } => {
                let entry = self.entry(*entry)?;
                Some((
                    key.as_deref().map_or(NewNode::Old(entry.key), word),
                    NewNode::Old(entry.value),
                ))
            }
            Member::New { key, value, .. } => Some((word(key), self.value(value)?)),
            Member::Spread { .. } => None,
        };
        members.iter().map(pair).collect()
    }

    fn rearrange(
        &self,
        record: ExprId,
        replaced: &[(ExprId, Vec<Member>)],
        added: &[Member],
    ) -> Option<Vec<Edit>> {
        if !added.is_empty() && self.node(record).is_none() {
            return Some(vec![self.add_section(record, added)?]);
        }
        if !added.is_empty() {
            return Some(vec![
                self.node(record)
                    .filter(|node| node.kind() == NodeKind::Map)?
                    .append(&self.pairs(added, None)?)?,
            ]);
        }
        let map = self.entry(replaced.first()?.0)?.key.parent()?;
        if replaced.iter().all(|(_, members)| members.is_empty())
            && map.written().count() == replaced.len()
        {
            return Some(vec![map.replace(&NewNode::Map(Vec::new()))?]);
        }
        let mut edits = Vec::new();
        for (id, members) in replaced {
            let (entry, itself) = (self.entry(*id)?, Member::Moved { entry: *id, key: None });
            let others: Vec<Member> =
                members.iter().filter(|member| **member != itself).cloned().collect();
            if members.is_empty() {
                edits.push(entry.cut()?);
            } else if others.len() < members.len() {
                edits.push(map.append(&self.pairs(&others, Some(entry.key))?)?);
            } else if let Some(lifted) = self.dissolve(entry, members) {
                edits.extend(lifted);
            } else {
                edits.push(entry.replace(&self.pairs(members, Some(entry.key))?)?);
            }
        }
        Some(edits)
    }

    /// Keeps the layout, where all the entries of a map inside `holder` take its place.
    fn dissolve(&self, holder: Entry<'m>, members: &[Member]) -> Option<Vec<Edit>> {
        let lifted = |member: &Member| match member {
            Member::Moved { entry, key: Some(name) } => {
                Some((self.entry(*entry)?.key, self.beside(holder.key, name)))
            }
            _ => None,
        };
        let lifted: Vec<_> = members.iter().map(lifted).collect::<Option<_>>()?;
        let inner = lifted[0].0.parent()?;
        let is_own = holder.value.span().contains(inner.span())
            && !inner.is_shared()
            && !holder.value.is_shared();
        if !is_own || inner.written().count() != lifted.len() {
            return None;
        }
        let renames = lifted
            .iter()
            .filter(|(key, name)| key.text() != name)
            .map(|(key, name)| key.rename(name));
        Some([holder.dissolve(inner)?].into_iter().chain(renames).collect())
    }

    /// Keeps a token short or long, and keeps the `fn::` before a function's.
    fn retoken(&self, reference: ExprId, path: &[String]) -> Option<Vec<Edit>> {
        let node = self.node(reference)?;
        let (prefix, old) = node.text().split_at(node.text().find("::").map_or(0, |at| at + 2));
        let with_module =
            if old.matches(':').count() == 1 { old.replace(':', ":index:") } else { old.into() };
        let token = token_like(&with_module, &path[1..].join("."));
        Some(vec![node.rename(&format!("{prefix}{token}"))])
    }
}
