//! Writing the engine's actions as edits to YAML.

use rustc_hash::FxHashMap;

use super::lower::Layout;
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Literal, Module};
use crate::lang::{Action, Op, Spelled};
use crate::plan::token_like;
use crate::template;
use crate::text::{Edit, Layer, Span};
use crate::yaml::{Document, Entry, Kind, Node, Pair, Style, Value};

const UNWRITABLE: &str = "An anchor or the layout here prevents the edit. Make it by hand.";

pub fn spell(module: &Module, action: &Action) -> Spelled {
    let Layout { document, nodes } = Layout::of(module);
    let speller = Speller { module, document, nodes };
    let edits = match action {
        Action::Adapt { value, op, layer } => return speller.adapt(*value, op, *layer),
        Action::Unbracket { list } => speller.unbracket(*list),
        Action::SetLiteral { literal, to } => speller.set(*literal, to),
        Action::RenameKey { key, to } => speller.rename(*key, to).map(|edit| vec![edit]),
        Action::DropAccess { access } => speller.drop_access(*access).map(|edit| vec![edit]),
        Action::Nest { entries, parent, into } => speller.nest(entries, parent, *into),
        Action::Hoist { entries, holder, dissolve } => speller.hoist(entries, *holder, *dissolve),
        Action::Qualify { reference, path } => speller.retoken(*reference, path),
        _ => {
            return Err(
                "The value is not written out here, or is shared. Change it by hand.".into()
            );
        }
    };
    edits.ok_or_else(|| UNWRITABLE.into())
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
                let arguments = Value::List(vec![Value::Literal("0".into()), Value::Old(list)]);
                Value::Map(vec![(Value::Word("fn::select".into()), arguments)])
            }
            (Op::Wrap | Op::WrapOrEmpty, Some(json), _)
                if json.kind() == Kind::String && self.is_call(id) =>
            {
                let inside = Span::new(span.start + 1, span.end - 1);
                let edit = Edit::new(inside, layer, template!["[", inside, "]"]);
                return (json.style() == Style::Quoted)
                    .then(|| vec![edit])
                    .ok_or_else(|| UNWRITABLE.into());
            }
            (Op::Wrap | Op::WrapOrEmpty, Some(node), _) => Value::List(vec![Value::Old(node)]),
            _ => {
                return Err(
                    "YAML cannot express this conversion here. Change the value by hand.".into()
                );
            }
        };
        let edit = node.and_then(|node| node.replace(&value)).ok_or(UNWRITABLE)?;
        Ok(vec![Edit { layer, ..edit }])
    }

    /// A `fn::` call, or a setting that we cannot see into.
    fn is_call(&self, id: ExprId) -> bool {
        let is_call = matches!(self.module.expr(id), Expr::Call { .. } | Expr::Access { .. });
        is_call && self.nodes.contains_key(&id)
    }

    fn unbracket(&self, list: ExprId) -> Option<Vec<Edit>> {
        let list = self.node(list).filter(|list| list.kind() == Kind::List)?;
        let item =
            list.items().first().map_or(Value::Literal("null".into()), |&item| Value::Old(item));
        Some(vec![list.replace(&item)?])
    }

    fn set(&self, literal: ExprId, to: &Literal) -> Option<Vec<Edit>> {
        let node = self.node(literal)?;
        let text = match to {
            Literal::String(text) => {
                let is_word = text.starts_with(char::is_alphabetic)
                    && text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
                let fits = match node.style() {
                    Style::Quoted => !text.contains(['"', '\'', '\\']),
                    style => style == Style::Plain && node.kind() == Kind::String && is_word,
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
            Some(key) if key.kind() == Kind::Alias || key.is_shared() => None,
            Some(key) => Some(key.rename(&self.beside(key, to))),
            None => Some(Edit::replace(self.module.span(key), to)),
        }
    }

    fn drop_access(&self, access: ExprId) -> Option<Edit> {
        let Expr::Access { base, .. } = self.module.expr(access) else { return None };
        if self.nodes.contains_key(&access) {
            return self.node(access)?.replace(&Value::Old(self.node(*base)?));
        }
        let step = Span::new(self.module.span(*base).end, self.module.span(access).end);
        Some(Edit::delete(step))
    }

    /// The entries, and what they become as the neighbours of a key.
    fn moved(
        &self,
        entries: &[(ExprId, String)],
        beside: Option<Node>,
    ) -> Option<(Vec<Entry<'m>>, Vec<Pair<'m>>)> {
        let moved = entries.iter().map(|(id, name)| {
            let name = beside.map_or(name.clone(), |key| self.beside(key, name));
            self.entry(*id).map(|entry| (entry, (Value::Word(name), Value::Old(entry.value))))
        });
        moved.collect()
    }

    fn nest(
        &self,
        entries: &[(ExprId, String)],
        parent: &str,
        into: Option<ExprId>,
    ) -> Option<Vec<Edit>> {
        let (old, new) = self.moved(entries, None)?;
        let (arrival, leaving) = match into {
            Some(record) => (self.node(record)?.append(&new), &old[..]),
            None => {
                let key = Value::Word(self.beside(old[0].key, parent));
                (old[0].replace(&[(key, Value::Map(new))]), &old[1..])
            }
        };
        [arrival].into_iter().chain(leaving.iter().map(|entry| entry.cut())).collect()
    }

    fn hoist(
        &self,
        entries: &[(ExprId, String)],
        holder: ExprId,
        dissolve: bool,
    ) -> Option<Vec<Edit>> {
        let holder = self.entry(holder)?;
        let (old, new) = self.moved(entries, Some(holder.key))?;
        let Some(inner) = old.first().and_then(|entry| entry.key.parent()) else {
            return Some(vec![holder.replace(&[])?]);
        };
        let is_own = holder.value.span().contains(inner.span())
            && !inner.is_shared()
            && !holder.value.is_shared();
        let takes_all = inner.written().count() == old.len();
        let arrival = holder.key.parent().filter(|_| is_own)?.append(&new);
        match (dissolve, takes_all) {
            (true, true) => {
                let names = old
                    .iter()
                    .zip(entries)
                    .map(|(old, (_, name))| (old.key, self.beside(holder.key, name)));
                let renames = names
                    .filter(|(key, name)| key.text() != name)
                    .map(|(key, name)| key.rename(&name));
                Some([holder.dissolve(inner)?].into_iter().chain(renames).collect())
            }
            (true, false) => Some(vec![holder.replace(&new)?]),
            (false, true) => Some(vec![arrival?, inner.replace(&Value::Map(Vec::new()))?]),
            (false, false) => {
                [arrival].into_iter().chain(old.iter().map(|entry| entry.cut())).collect()
            }
        }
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
