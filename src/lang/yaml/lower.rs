//! YAML data as the IR: maps are records, anchors are variables and merge keys are spreads.

use std::any::Any;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::api::Scalar;
use crate::ir::{self, AccessForm, EntryForm, Expr, ExprId, Literal, Module, Operator};
use crate::text::{SourceFile, Span};
use crate::yaml::{Document, Entry, Node, NodeKind};

/// What the maps and strings of one kind of file mean.
pub trait YamlDialect<'d> {
    /// `None` for plain data.
    fn special(&self, lower: &mut Lower<'_, 'd>, node: Node<'d>) -> Option<ExprId>;
}

/// What spelling needs to get from the IR back to the YAML.
#[derive(Debug)]
pub struct YamlLayout {
    pub document: Document,
    pub nodes: FxHashMap<ExprId, usize>,
}

impl YamlLayout {
    pub fn of(module: &Module) -> &Self {
        let layout =
            module.layout.as_deref().and_then(|layout| (layout as &dyn Any).downcast_ref());
        layout.expect("lowering leaves the layout")
    }
}

impl ir::Layout for YamlLayout {
    fn comment_place(&self, offset: usize) -> (Span, Option<usize>) {
        let (covered, point) = self.document.comment_place(offset);
        (covered, Some(point).filter(|_| !self.document.is_json()))
    }
}

pub struct Lower<'l, 'd> {
    pub module: Module,
    pub statements: Vec<ExprId>,
    dialect: &'l dyn YamlDialect<'d>,
    nodes: FxHashMap<ExprId, usize>,
    /// The variable of each node that is used in several places.
    variables: FxHashMap<usize, ExprId>,
}

/// What `Lower::finish` gives.
pub struct Lowered(Module, FxHashMap<ExprId, usize>);

impl Lowered {
    pub fn with(self, document: Document) -> Module {
        Module { layout: Some(Box::new(YamlLayout { document, nodes: self.1 })), ..self.0 }
    }
}

impl<'l, 'd> Lower<'l, 'd> {
    pub fn new(
        file: &Arc<SourceFile>,
        document: &'d Document,
        dialect: &'l dyn YamlDialect<'d>,
    ) -> Self {
        let (nodes, variables) = Default::default();
        let module = Module::new(file.clone());
        let mut lower = Self { module, statements: Vec::new(), dialect, nodes, variables };
        // In this order, a chain of aliases costs no recursion.
        for anchored in document.nodes().filter(|node| node.is_shared()) {
            lower.variable(anchored);
        }
        lower
    }

    pub fn finish(mut self) -> Lowered {
        let whole = Span::new(0, self.module.file.bytes.len());
        self.module.push(Expr::Block(self.statements), whole);
        self.module.resolve_names();
        Lowered(self.module, self.nodes)
    }

    pub fn value(&mut self, node: Node<'d>) -> ExprId {
        let target = node.resolve();
        let is_collection = matches!(target.kind(), NodeKind::List | NodeKind::Map);
        if !(target.is_shared() || is_collection && target.is_reused()) {
            return self.written(node);
        }
        self.use_of(target, node)
    }

    /// The value that is written at `target`, as `place` uses it.
    pub fn use_of(&mut self, target: Node<'d>, place: Node<'d>) -> ExprId {
        let binds = vec![self.variable(target.resolve())];
        self.push(Expr::Name { name: String::new(), binds }, place)
    }

    fn variable(&mut self, node: Node<'d>) -> ExprId {
        if let Some(&known) = self.variables.get(&node.id) {
            return known;
        }
        // It is known before its value is, which may lead back to it.
        let unset = self.module.push(Expr::Slot, node.span());
        let bind = self.bind("", unset, node.span());
        self.variables.insert(node.id, bind);
        let value = self.written(node);
        let declares = Some(Module::TOP);
        self.module
            .replace(bind, Expr::Bind { name: String::new(), value, annotation: None, declares });
        bind
    }

    fn written(&mut self, node: Node<'d>) -> ExprId {
        if let Some(special) = self.dialect.special(self, node) {
            self.nodes.insert(special, node.id);
            return special;
        }
        let text = node.text();
        let literal = match node.kind() {
            NodeKind::List => {
                let items = node.items().into_iter().map(|item| self.value(item)).collect();
                return self.push(Expr::List(items), node);
            }
            NodeKind::Map => return self.record(node),
            NodeKind::Null | NodeKind::Alias => Literal::Null,
            NodeKind::Boolean => Literal::Boolean(text.eq_ignore_ascii_case("true")),
            NodeKind::Number => Literal::Number(text.into()),
            NodeKind::String => Literal::String(text.into()),
        };
        self.push(Expr::Literal(literal), node)
    }

    /// A map's own keys win over merged ones, and an earlier merged map over a later one.
    fn record(&mut self, map: Node<'d>) -> ExprId {
        let (merges, own): (Vec<_>, Vec<_>) = map.written().partition(Entry::is_merge);
        let mut members = Vec::new();
        for merged in merges.iter().flat_map(Entry::merged).rev() {
            let value = self.value(merged);
            members.push(self.push(Expr::Spread(value), merged));
        }
        for entry in own {
            let value = self.value(entry.value);
            members.push(self.entry(entry, entry.name(), value));
        }
        self.push(Expr::Record(members), map)
    }

    pub fn entry(&mut self, entry: Entry<'d>, name: &str, value: ExprId) -> ExprId {
        let key = self.push(Expr::Literal(Literal::String(name.into())), entry.key);
        let id = self.module.push(Expr::Entry { key, value, form: EntryForm::Pair }, entry.span());
        self.nodes.insert(id, entry.key.id);
        id
    }

    pub fn push(&mut self, expr: Expr, node: Node<'d>) -> ExprId {
        let id = self.module.push(expr, node.span());
        self.nodes.insert(id, node.id);
        id
    }

    pub fn bind(&mut self, name: &str, value: ExprId, span: Span) -> ExprId {
        let declares = Some(self.module.scope);
        let bind = self
            .module
            .push(Expr::Bind { name: name.into(), value, annotation: None, declares }, span);
        self.statements.push(bind);
        bind
    }

    /// The value under a key, or an empty record at `place`.
    pub fn record_at(&mut self, map: Node<'d>, name: &str, place: Node<'d>) -> ExprId {
        match map.field(name).filter(|value| value.kind() != NodeKind::Null) {
            Some(value) => self.value(value),
            None => self.module.push(Expr::Record(Vec::new()), place.span()),
        }
    }

    /// A resource or function of a provider, written at `node`.
    pub fn token(&mut self, provider: &str, token: &str, node: Node<'d>) -> ExprId {
        let specifier = format!("{} {token}", super::package(provider));
        self.push(Expr::Import { specifier, default: false }, node)
    }

    pub fn call(&mut self, callee: ExprId, args: Vec<ExprId>, span: Span) -> ExprId {
        self.module.push(Expr::Call { callee, args, keywords: None }, span)
    }

    pub fn intrinsic(&mut self, name: &str, args: Vec<ExprId>, span: Span) -> ExprId {
        let callee =
            self.module.push(Expr::Import { specifier: name.into(), default: false }, span);
        self.call(callee, args, span)
    }

    /// A value that we cannot see, made from these.
    pub fn data(&mut self, parts: Vec<ExprId>, span: Span) -> ExprId {
        self.intrinsic(super::DATA, parts, span)
    }

    pub fn gives(&mut self, scalar: Scalar, operands: Vec<ExprId>, span: Span) -> ExprId {
        self.module.push(Expr::Operation { operator: Operator::Gives(scalar), operands }, span)
    }

    /// A list of any length.
    pub fn list_of(&mut self, item: ExprId, clauses: Vec<ExprId>, span: Span) -> ExprId {
        self.module.push(Expr::Comprehension { clauses, item, source: None }, span)
    }

    pub fn access(&mut self, base: ExprId, key: ExprId, form: AccessForm, span: Span) -> ExprId {
        self.module.push(Expr::Access { base, key, form, lenient: false }, span)
    }

    /// Lowers the other entries of a map, for the values that they read or share.
    pub fn rest(&mut self, map: Node<'d>, done: &[&str]) {
        for entry in map.entries().into_iter().filter(|entry| !done.contains(&entry.name())) {
            let value = self.value(entry.value);
            let used = self.data(vec![value], entry.value.span());
            self.statements.push(used);
        }
    }
}
