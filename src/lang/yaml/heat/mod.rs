//! Heat templates, for plans whose provider is `heat`. A resource is a call of its type.

mod tables;
mod template;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use tables::{List, TABLES, matches};
use template::Definition;
pub use template::HeatTemplate;
pub(super) use template::VERSION_KEY;

use super::lower::{Lower, YamlDialect};
use crate::api::Scalar;
use crate::ir::{Expr, ExprId, Fallback, Literal, Module, Operator};
use crate::text::SourceFile;
use crate::yaml::Node;

pub(super) const PROVIDER: &str = "heat";
pub const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "template", "hot"];
pub const MAY_BE_EMPTY: &str =
    "The value may be empty, and then the list must have no item. Translate it by hand.";

pub(super) fn lower(file: &Arc<SourceFile>) -> Result<Module, String> {
    let document = HeatTemplate::parse(&file.bytes)?;
    let templates: Vec<_> = HeatTemplate::all(&document).collect();
    let definitions = templates.iter().flat_map(HeatTemplate::definitions);
    let definitions = definitions.map(|found| (found.node.resolve().id, found)).collect();
    let defaults = templates.iter().flat_map(HeatTemplate::structured_defaults).collect();
    let dialect = Hot { templates: &templates, definitions, defaults };
    let mut lower = Lower::new(file, &document, &dialect);
    templates.iter().for_each(|template| lower.rest(template.root, &["parameters"]));
    Ok(lower.finish().with(document))
}

/// A template's resources and function calls.
struct Hot<'t, 'd> {
    templates: &'t [HeatTemplate<'d>],
    /// By their node.
    definitions: FxHashMap<usize, Definition<'d>>,
    /// The parameters' defaults that are lists or maps.
    defaults: FxHashMap<&'d str, Node<'d>>,
}

impl<'d> YamlDialect<'d> for Hot<'_, 'd> {
    fn special(&self, lower: &mut Lower<'_, 'd>, node: Node<'d>) -> Option<ExprId> {
        let span = node.span();
        if let Some(Definition { kind, written_kind, .. }) = self.definitions.get(&node.id) {
            let callee = lower.token(PROVIDER, kind, *written_kind);
            let name = lower.module.push_string("", written_kind.span());
            let properties = lower.record_at(node, "properties", *written_kind);
            lower.rest(node, &["type", "properties"]);
            return Some(lower.call(callee, vec![name, properties], span));
        }
        let may_be_empty = self.templates.iter().any(|template| template.may_be_empty(node));
        // Heat goes on translating what comes from outside, so that is no site.
        let unseen = |lower: &mut Lower<'_, 'd>, arguments| {
            let left = lower.gives(Scalar::String, arguments, span);
            if !may_be_empty {
                return Some(left);
            }
            let right = lower.module.push(Expr::Literal(Literal::Null), span);
            Some(lower.push(Expr::Choice { when: Fallback::Absent, left, right }, node))
        };
        let Some(call) = node.only_entry().filter(|call| TABLES.is_function(call.name())) else {
            return if may_be_empty { unseen(lower, Vec::new()) } else { None };
        };
        let mut all =
            |nodes: &[Node<'d>]| nodes.iter().map(|&node| lower.value(node)).collect::<Vec<_>>();
        let expr = match (call.name(), &call.value.items()[..]) {
            ("if", parts @ ([_, _] | [_, _, _])) => {
                let parts = all(parts);
                Expr::Branch { test: parts[0], then: parts[1], otherwise: parts.get(2).copied() }
            }
            ("list_concat" | "list_concat_unique", parts @ [_, ..]) => {
                Expr::Operation { operator: Operator::Add, operands: all(parts) }
            }
            ("map_merge", parts @ [_, ..]) => {
                Expr::Operation { operator: Operator::Union, operands: all(parts) }
            }
            ("repeat", _) if let Some(item) = call.value.get("template") => {
                let item = lower.value(item);
                lower.rest(call.value, &["template"]);
                return Some(lower.list_of(item, Vec::new(), span));
            }
            ("get_param" | "Ref", [])
                if let Some(&default) = self.defaults.get(call.value.text()) =>
            {
                return Some(lower.use_of(default, node));
            }
            _ => {
                let arguments = all(&[call.value]);
                return unseen(lower, arguments);
            }
        };
        Some(lower.push(expr, node))
    }
}
