//! Lowering of expressions and statements, by their form.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::{Node, Tree, TreeCursor};

use super::operators::binary;
use super::{Binding, Form, Forms, MAX_DEPTH};
use crate::api::Scalar;
use crate::ir::{
    AccessForm, EntryForm, Expr, ExprId, Function, Literal, Mark, Module, Operator, ScopeId,
    ScopeKind,
};
use crate::text::{SourceFile, Span};

/// What a query cannot say about a language.
pub trait Dialect: Sync {
    /// The text to parse: the source, with bytes that the grammar would misread replaced.
    fn masked<'s>(&self, source: &'s [u8]) -> Cow<'s, [u8]> {
        source.into()
    }

    /// Lowers a node captured as `@special`.
    fn special<'t>(&self, lowerer: &mut Lowerer<'t>, node: Node<'t>) -> ExprId;

    /// Lets the language give a call, assignment or binary operation a meaning of its own.
    fn idiom<'t>(&self, _lowerer: &mut Lowerer<'t>, _node: Node<'t>) -> Option<ExprId> {
        None
    }

    fn annotation<'t>(&self, lowerer: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        lowerer.expr(node)
    }

    /// How a plain assignment binds its name.
    fn assignment(&self) -> Binding;

    /// Whether reading a key that is not there gives an absent value, not an error.
    fn is_lenient(&self) -> bool;
}

pub struct Lowerer<'t> {
    pub module: Module,
    /// The classes and functions being lowered, innermost last.
    pub classes: Vec<ExprId>,
    pub functions: Vec<Function>,
    /// Names that a function assigns without declaring them.
    pub outer_names: Vec<(ScopeId, String)>,
    /// For a language whose lowering depends on what a name means: the names of imports, and each
    /// `Bind` so far of such a name.
    pub imported: FxHashSet<String>,
    pub declared: FxHashMap<(ScopeId, String), ExprId>,
    pub(super) dialect: &'static dyn Dialect,
    pub(super) source: &'t [u8],
    root: Node<'t>,
    pub(super) cursor: TreeCursor<'t>,
    forms: Forms,
    /// The next node of a chain of members and calls whose top has been looked at.
    pub(super) next_link: usize,
    /// The misparsed operations that have been put right.
    pub(super) regrouped: FxHashSet<usize>,
    /// Nodes that are lowered already, as something else.
    pub(super) substitutes: FxHashMap<usize, ExprId>,
    depth: usize,
    too_deep: bool,
}

impl<'t> Lowerer<'t> {
    pub(super) fn new(
        file: &'t Arc<SourceFile>,
        tree: &'t Tree,
        forms: Forms,
        dialect: &'static dyn Dialect,
    ) -> Self {
        Self {
            module: Module::new(file.clone()),
            classes: Vec::new(),
            functions: Vec::new(),
            outer_names: Vec::new(),
            imported: FxHashSet::default(),
            declared: FxHashMap::default(),
            dialect,
            source: &file.bytes,
            root: tree.root_node(),
            cursor: tree.walk(),
            forms,
            next_link: 0,
            regrouped: FxHashSet::default(),
            substitutes: FxHashMap::default(),
            depth: 0,
            too_deep: false,
        }
    }

    pub(super) fn run(mut self) -> Option<Module> {
        let mut statements = Vec::new();
        let mut import_point = None;
        for node in self.parts(self.root) {
            let statement = self.expr(node);
            // Docstrings and directives lower to literals.
            if !matches!(self.module.expr(statement), Expr::Literal(_)) {
                import_point = import_point.or(Some(node.start_byte()));
            }
            statements.push(statement);
        }
        self.module.import_point = import_point.unwrap_or(self.source.len());
        self.module.push(Expr::Block(statements), Span::new(0, self.source.len()));
        (!self.too_deep).then_some(self.module)
    }

    pub fn form(&self, node: Node) -> Option<Form> {
        self.forms.of(node)
    }

    pub fn parts(&mut self, node: Node<'t>) -> Vec<Node<'t>> {
        let is_part = |child: &Node| {
            (!child.is_extra() || child.is_error()) && self.forms.of(*child) != Some(Form::Ignore)
        };
        node.named_children(&mut self.cursor).filter(is_part).collect()
    }

    pub fn has_token(&mut self, node: Node<'t>, token: &str) -> bool {
        node.children(&mut self.cursor).any(|child| child.kind() == token)
    }

    pub fn bytes(&self, node: Node) -> &'t [u8] {
        &self.source[node.byte_range()]
    }

    pub fn text(&self, node: Node) -> String {
        String::from_utf8_lossy(self.bytes(node)).into_owned()
    }

    pub fn push(&mut self, expr: Expr, node: Node) -> ExprId {
        self.module.push(expr, node.byte_range().into())
    }

    pub fn push_marked(&mut self, expr: Expr, mark: Mark, node: Node) -> ExprId {
        let id = self.push(expr, node);
        self.module.marks.insert(id, mark);
        id
    }

    pub fn word(&mut self, node: Node) -> ExprId {
        self.push(Expr::Literal(Literal::String(self.text(node))), node)
    }

    pub fn each(&mut self, node: Node<'t>) -> Vec<ExprId> {
        self.parts(node).into_iter().map(|part| self.expr(part)).collect()
    }

    pub fn field(&mut self, node: Node<'t>, name: &str) -> Option<ExprId> {
        node.child_by_field_name(name).map(|child| self.expr(child))
    }

    pub fn annotation(&mut self, node: Node<'t>, field: &str) -> Option<ExprId> {
        node.child_by_field_name(field).map(|child| self.dialect.annotation(self, child))
    }

    pub fn opaque(&mut self, node: Node<'t>) -> ExprId {
        let parts = self.each(node);
        self.push(Expr::Opaque(parts), node)
    }

    /// Runs `lower` one level deeper, unless that is past the limit.
    pub fn nested(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        if self.depth >= MAX_DEPTH {
            self.too_deep = true;
            return self.push(Expr::Opaque(Vec::new()), node);
        }
        self.depth += 1;
        let id = lower(self);
        self.depth -= 1;
        id
    }

    /// Makes `expr` give this for a node, once.
    pub fn substitute(&mut self, node: Node, lowered: ExprId) {
        self.substitutes.insert(node.id(), lowered);
    }

    pub fn expr(&mut self, node: Node<'t>) -> ExprId {
        if let Some(done) = self.substitutes.remove(&node.id()) {
            return done;
        }
        if let Some(bottom) = self.misparsed_below(node) {
            return self.regrouped(node, bottom);
        }
        self.nested(node, |this| this.known(node).unwrap_or_else(|| this.opaque(node)))
    }

    /// `None` if the node has no form, or, after a syntax error, not the parts of its form.
    fn known(&mut self, node: Node<'t>) -> Option<ExprId> {
        let expr = match self.form(node)? {
            Form::Special | Form::SpecialBlock => return Some(self.dialect.special(self, node)),
            Form::Name => Expr::Name { name: self.text(node), binds: Vec::new() },
            Form::Word => Expr::Literal(Literal::String(self.text(node))),
            Form::Number => Expr::Literal(Literal::Number(self.text(node))),
            Form::Boolean => {
                Expr::Literal(Literal::Boolean(self.bytes(node).eq_ignore_ascii_case(b"true")))
            }
            Form::Null => Expr::Literal(Literal::Null),
            Form::Undefined => Expr::Literal(Literal::Undefined),
            Form::Template => Expr::Operation {
                operator: Operator::Gives(Scalar::String),
                operands: self.each(node),
            },
            Form::List => Expr::List(self.each(node)),
            Form::Record => Expr::Record(self.each(node)),
            Form::Shorthand => {
                let value = self.module.push_name(self.text(node), node.byte_range().into());
                Expr::Entry { key: self.word(node), value, form: EntryForm::Shorthand }
            }
            Form::Block => Expr::Block(self.each(node)),
            Form::Case => {
                let parts = self.each(node);
                return Some(self.push_marked(Expr::Block(parts), Mark::Case, node));
            }
            Form::ScopedBlock => Expr::Block(self.scoped(|this| this.each(node))),
            Form::Sequence => Expr::Sequence(self.each(node)),
            Form::Loop => Expr::Loop(self.scoped(|this| this.each(node))),
            Form::ForEach => self.for_each(node)?,
            Form::Exit => Expr::Exit(self.each(node)),
            Form::Return | Form::Yield => return Some(self.result(node)),
            Form::Function => return Some(self.function(node, None)),
            Form::FunctionDeclaration => {
                let name = node.child_by_field_name("name")?;
                let function = self.function(node, None);
                return Some(self.bind(name, function, None, Binding::Local));
            }
            form => return self.compound(node, form),
        };
        Some(self.push(expr, node))
    }

    fn compound(&mut self, node: Node<'t>, form: Form) -> Option<ExprId> {
        if matches!(form, Form::Call | Form::Assign | Form::Binary)
            && let Some(idiom) = self.dialect.idiom(self, node)
        {
            return Some(idiom);
        }
        let expr = match (form, self.parts(node).as_slice()) {
            (Form::Transparent, &[.., inner]) => return Some(self.expr(inner)),
            (Form::Group, &[inner, ..]) => Expr::Group(self.expr(inner)),
            (Form::Await, &[inner]) => Expr::Await(self.expr(inner)),
            (Form::Spread | Form::KeywordSpread, &[inner]) => Expr::Spread(self.expr(inner)),
            (Form::Cast, &[value]) => {
                let value = self.expr(value);
                let frozen = self.push(Expr::Group(value), node);
                self.module.frozen.push(frozen);
                return Some(frozen);
            }
            (Form::Cast, &[value, annotation]) => Expr::Annotated {
                value: self.expr(value),
                annotation: self.dialect.annotation(self, annotation),
            },
            (Form::Entry, &[key, value]) => {
                Expr::Entry { key: self.expr(key), value: self.expr(value), form: EntryForm::Pair }
            }
            (Form::Keyword, &[key, value]) => {
                let key = self.word(key);
                Expr::Entry { key, value: self.expr(value), form: EntryForm::Keyword }
            }
            (Form::Member, &[base, name]) => {
                let (base, key) = (self.expr(base), self.word(name));
                return Some(self.access(base, key, AccessForm::Dot, node));
            }
            (Form::Index, &[base, range]) if self.form(range) == Some(Form::Range) => {
                let mut operands = vec![self.expr(base)];
                operands.extend(self.bounds(range));
                Expr::Operation { operator: Operator::Slice, operands }
            }
            (Form::Index, &[base, ref keys @ ..]) if !keys.is_empty() => {
                let base = self.expr(base);
                let key = match keys.iter().map(|&key| self.expr(key)).collect::<Vec<_>>() {
                    keys if keys.len() == 1 => keys[0],
                    keys => self.push(Expr::List(keys), node),
                };
                return Some(self.access(base, key, AccessForm::Index, node));
            }
            (Form::Call, &[callee, ref arguments @ ..]) => {
                let callee = self.expr(callee);
                return Some(self.call(callee, arguments.last().copied(), 0, node));
            }
            (Form::Unary, &[operand]) => self.unary(node, operand),
            (Form::Binary, &[left, right]) => {
                let operator = self.between(node, left, right);
                let expr = binary(&operator, self.expr(left), self.expr(right));
                match &*operator {
                    "instanceof" => return Some(self.push_marked(expr, Mark::ClassTest, node)),
                    "not in" => Expr::Operation {
                        operator: Operator::Not,
                        operands: vec![self.push(expr, node)],
                    },
                    _ => expr,
                }
            }
            (Form::Branch, &[test, then, ref rest @ ..]) => self.branch(test, then, rest),
            (Form::InfixBranch, &[then, test, otherwise]) => self.branch(test, then, &[otherwise]),
            (Form::Assign, &[target, ..]) => return Some(self.assignment(node, target)),
            // `a.b ??= c` stores `c` if there is nothing.
            (Form::Update, &[target, value])
                if self.form(target) != Some(Form::Name)
                    && matches!(&*self.between(node, target, value), "??=" | "||=") =>
            {
                let (test, value) = (self.expr(target), self.expr(value));
                let then = self.push(Expr::Sequence(Vec::new()), target);
                Expr::Branch {
                    test,
                    then,
                    otherwise: Some(self.bind(target, value, None, Binding::Outer)),
                }
            }
            (Form::Update, &[target, value]) => {
                let operator = self.between(node, target, value);
                let (old, value) = (self.expr(target), self.expr(value));
                let new = self.push(binary(operator.trim_end_matches('='), old, value), node);
                return Some(self.bind(target, new, None, self.dialect.assignment()));
            }
            _ => return None,
        };
        Some(self.push(expr, node))
    }

    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        // Without block scopes, a loop's variables outlive it.
        let has_blocks = self.dialect.assignment() == Binding::Outer;
        let around = self.module.scope;
        if has_blocks {
            self.module.enter(ScopeKind::Block);
        }
        let lowered = lower(self);
        self.module.scope = around;
        lowered
    }

    pub fn access(&mut self, base: ExprId, key: ExprId, form: AccessForm, node: Node) -> ExprId {
        let start = match form {
            AccessForm::Dot | AccessForm::Index => self.module.span(base).start,
            AccessForm::Pattern | AccessForm::Import => node.start_byte(),
        };
        let lenient = self.dialect.is_lenient() && form != AccessForm::Import;
        self.module
            .push(Expr::Access { base, key, form, lenient }, Span::new(start, node.end_byte()))
    }

    /// A call that leaves out its first `skip` arguments.
    pub fn call(
        &mut self,
        callee: ExprId,
        arguments: Option<Node<'t>>,
        skip: usize,
        node: Node<'t>,
    ) -> ExprId {
        let parts = match arguments {
            Some(list) if self.form(list) == Some(Form::Arguments) => self.parts(list),
            only => only.into_iter().collect(),
        };
        let (mut args, mut entries) = (Vec::new(), Vec::new());
        for part in parts.into_iter().skip(skip) {
            let named = matches!(self.form(part), Some(Form::Keyword | Form::KeywordSpread));
            let lowered = self.expr(part);
            if named { entries.push(lowered) } else { args.push(lowered) }
        }
        let keywords = arguments.filter(|_| !entries.is_empty());
        let keywords = keywords.map(|list| self.push(Expr::Record(entries), list));
        let starts_with_callee = node.child(0).is_some_and(|first| first.is_named());
        let start =
            if starts_with_callee { self.module.span(callee).start } else { node.start_byte() };
        self.module.push(Expr::Call { callee, args, keywords }, Span::new(start, node.end_byte()))
    }

    /// Each of `rest` is an `elif` with a `condition`, or the last resort.
    fn branch(&mut self, test: Node<'t>, then: Node<'t>, rest: &[Node<'t>]) -> Expr {
        let (test, then) = (self.expr(test), self.expr(then));
        let otherwise = rest.split_first().map(|(&next, rest)| {
            self.nested(next, |this| match (this.form(next), this.parts(next).as_slice()) {
                (Some(Form::Branch), &[test, then]) if !rest.is_empty() => {
                    let branch = this.branch(test, then, rest);
                    let end = rest.last().map_or(next.end_byte(), Node::end_byte);
                    this.module.push(branch, Span::new(next.start_byte(), end))
                }
                _ => this.expr(next),
            })
        });
        Expr::Branch { test, then, otherwise }
    }
}
