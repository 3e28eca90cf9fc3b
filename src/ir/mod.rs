//! The language-neutral form of a file. Nothing after lowering sees a syntax tree.
//!
//! Statements and types are expressions too, so one parent chain answers every question
//! about context.

mod conditions;
mod context;
mod digest;
mod names;
mod shape;

use std::any::Any;
use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub use conditions::Fact;

use crate::api::Scalar;
use crate::text::{SourceFile, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u32);

#[derive(Debug)]
pub struct Module {
    pub file: Arc<SourceFile>,
    pub nodes: Vec<IrNode>,
    pub scopes: Vec<NameScope>,
    /// The scope that `push` puts nodes in.
    pub scope: ScopeId,
    pub exports: Vec<Export>,
    /// Imports whose every name is visible here.
    pub wildcards: Vec<ExprId>,
    /// The `Group`s that are `as const`, in order.
    pub frozen: Vec<ExprId>,
    /// Statements that did not parse. No edit may touch them.
    pub broken: Vec<Span>,
    /// Where a new import goes: the start of the first statement that need not come first.
    pub import_point: usize,
    /// A compiler refuses an optional value here where one is required.
    pub checks_absence: bool,
    /// It is a stack's file, and takes settings from an environment that is kept elsewhere.
    pub imports_settings: bool,
    /// A loop over a record sees pairs of key and value, not keys.
    pub loops_see_pairs: bool,
    pub marks: FxHashMap<ExprId, Mark>,
    /// For each call that sets a property if its receiver is a builder, the value that it sets.
    pub chained_setters: FxHashMap<ExprId, ExprId>,
    pub digest: OnceLock<digest::Digest>,
    /// Apart from the digest, which few modules need.
    pub imports: OnceLock<Vec<ExprId>>,
    pub layout: Option<Box<dyn Layout>>,
}

/// What a language whose layout is syntax keeps of a file, to spell edits to it.
pub trait Layout: Any + Debug + Send + Sync {
    /// As `Module::comment_place`.
    fn comment_place(&self, offset: usize) -> (Span, Option<usize>);
}

/// What a few expressions are besides what their `Expr` says.
#[derive(Debug, PartialEq, Eq)]
pub enum Mark {
    /// A `Block` that is a case of a switch. Its first part is the value.
    Case,
    /// A `Call` that applies a decorator.
    Decoration,
    /// An `Operation` that tests whether its first operand is an instance of its second.
    ClassTest,
    /// An `Opaque` that is the type of a function. Its parts are the types of the parameters.
    Signature,
    /// An `Alias` with these type parameters.
    Generic(Vec<String>),
}

#[derive(Debug)]
pub struct IrNode {
    pub expr: Expr,
    pub span: Span,
    pub parent: Option<ExprId>,
    pub scope: ScopeId,
}

#[derive(Debug)]
pub struct NameScope {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    Function,
    Block,
    /// Its names are hidden from the functions inside it.
    Class,
}

#[derive(Debug)]
pub struct Export {
    pub name: Exported,
    pub value: ExprId,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Exported {
    Named(String),
    /// Every name of another module.
    Wildcard,
    /// The value stands for the module itself.
    Whole,
    /// A name that every module sees without importing it.
    Global(String),
}

#[derive(Debug)]
pub enum Expr {
    /// `binds` are the `Bind`s that may reach it; none for a name that the file never binds.
    Name {
        name: String,
        binds: Vec<ExprId>,
    },
    Literal(Literal),
    Operation {
        operator: Operator,
        operands: Vec<ExprId>,
    },
    /// Items may be `Spread`s.
    List(Vec<ExprId>),
    /// An object, dict, set of keyword arguments or builder block, of `Entry`s and `Spread`s.
    /// A builder block also lists the `Function` that it is.
    Record(Vec<ExprId>),
    /// A key written as a word is a string literal whose span has no quotes.
    Entry {
        key: ExprId,
        value: ExprId,
        form: EntryForm,
    },
    Spread(ExprId),
    /// A list, or a record if `item` is an `Entry`. `source` is the only iterable, if one.
    Comprehension {
        clauses: Vec<ExprId>,
        item: ExprId,
        source: Option<ExprId>,
    },
    /// What a pattern leaves of a record.
    Rest {
        base: ExprId,
        without: Vec<String>,
    },
    /// `lenient`: a key that is not there gives an absent value, not an error.
    Access {
        base: ExprId,
        key: ExprId,
        form: AccessForm,
        lenient: bool,
    },
    /// Any one element, as a loop sees it.
    Element(ExprId),
    /// `target` is an `Access`.
    Store {
        target: ExprId,
        value: ExprId,
    },
    /// Gives a variable a value. `declares` is the variable's scope, unless it only assigns.
    Bind {
        name: String,
        value: ExprId,
        annotation: Option<ExprId>,
        declares: Option<ScopeId>,
    },
    /// `keywords` is a `Record`.
    Call {
        callee: ExprId,
        args: Vec<ExprId>,
        keywords: Option<ExprId>,
    },
    Function(Box<Function>),
    /// A parameter as callers fill it, or a variable not yet set.
    Slot,
    Class(Box<Class>),
    /// An instance of this `Class`.
    This(ExprId),
    /// This `Class` itself.
    OwnClass(ExprId),
    /// The bases of this `Class`.
    Super(ExprId),
    Choice {
        when: Fallback,
        left: ExprId,
        right: ExprId,
    },
    /// An `if`, or a conditional expression.
    Branch {
        test: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Loop(Vec<ExprId>),
    Block(Vec<ExprId>),
    /// Parts that all run, in order; it has the last one's value.
    Sequence(Vec<ExprId>),
    Return(ExprId),
    /// A throw, break or continue.
    Exit(Vec<ExprId>),
    /// Parentheses, or anything else that leaves the value alone.
    Group(ExprId),
    Await(ExprId),
    /// A cast, or a result with a declared type.
    Annotated {
        value: ExprId,
        annotation: ExprId,
    },
    /// A named type.
    Alias(ExprId),
    /// A module, or with `default` its default export. The span is that of the specifier.
    Import {
        specifier: String,
        default: bool,
    },
    /// Not understood. Its parts are still analysed.
    Opaque(Vec<ExprId>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    String(String),
    Number(String),
    Boolean(bool),
    Null,
    Undefined,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// Gives a scalar of this kind, whatever its operands: a template, a subtraction.
    Gives(Scalar),
    /// `+`: joins strings or lists, or adds.
    Add,
    /// `*` or `%`: gives the kind of its first operand.
    Scale,
    /// `|`: a union of types, or two dicts merged.
    Union,
    /// `&`: an intersection of types.
    Intersection,
    Not,
    IsList,
    IsText,
    Equal,
    NotEqual,
    /// Whether the second operand holds the first.
    In,
    /// Part of a list or string. Any further operands are its start, end and step.
    Slice,
    /// One of the several results of its operand. Of a single result, the first is that one.
    Result(usize),
}

impl Operator {
    /// Whether it stands for one of the language's operators, and not for several.
    pub fn is_one_operation(self) -> bool {
        matches!(self, Self::Not | Self::Equal | Self::NotEqual | Self::IsList | Self::IsText)
    }
}

/// When a `Choice` takes its right side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fallback {
    Undefined,
    Absent,
    Falsy,
    Truthy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryForm {
    /// `key: value`
    Pair,
    /// `{ key }`
    Shorthand,
    /// `key=value`
    Keyword,
    /// `key(value)` in a builder. Only types tell it from a call, so it is lowered as a
    /// `Sequence` of both.
    Setter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AccessForm {
    /// `base.key`
    Dot,
    /// `base[key]`
    Index,
    /// `{ key: name } = base`, or `[name] = base`.
    Pattern,
    /// `import { key } from base`
    Import,
}

#[derive(Debug, Default)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    /// The parameters' `Bind`s, then the body.
    pub parts: Vec<ExprId>,
    /// Every value that it may return or yield.
    pub results: Vec<ExprId>,
    pub annotation: Option<ExprId>,
    pub is_async: bool,
    pub is_generator: bool,
    /// It is written after the parentheses of the call that it is an argument of.
    pub is_trailing: bool,
}

#[derive(Debug)]
pub struct Parameter {
    /// Empty for a pattern.
    pub name: String,
    pub slot: ExprId,
    pub kind: ParameterKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    Required,
    Optional,
    Rest,
    Keywords,
}

#[derive(Debug, Default)]
pub struct Class {
    pub bases: Vec<ExprId>,
    pub constructor: Option<ExprId>,
    pub members: Vec<ClassMember>,
    /// Its methods also see its members as variables.
    pub has_bare_members: bool,
    /// A call fills its fields, by position or name, and those that it leaves out are nil.
    pub has_zero_values: bool,
    pub parts: Vec<ExprId>,
}

#[derive(Debug)]
pub struct ClassMember {
    pub name: String,
    pub value: ExprId,
    pub annotation: Option<ExprId>,
}

impl ClassMember {
    /// The member that stands for what indexing or iterating an instance gives.
    pub const ITEMS: &str = "[]";
    /// The member that is called when an instance is.
    pub const CALL: &str = "()";
}

impl Module {
    pub const TOP: ScopeId = ScopeId(0);

    pub fn new(file: Arc<SourceFile>) -> Self {
        Self {
            file,
            nodes: Vec::new(),
            scopes: vec![NameScope { parent: None, kind: ScopeKind::Function }],
            scope: Self::TOP,
            exports: Vec::new(),
            wildcards: Vec::new(),
            frozen: Vec::new(),
            broken: Vec::new(),
            import_point: 0,
            layout: None,
            checks_absence: false,
            imports_settings: false,
            loops_see_pairs: false,
            marks: FxHashMap::default(),
            chained_setters: FxHashMap::default(),
            digest: OnceLock::new(),
            imports: OnceLock::new(),
        }
    }

    /// Adds a node, as the parent of its parts. Call `resolve_names` after the last.
    pub fn push(&mut self, expr: Expr, span: Span) -> ExprId {
        let id = ExprId(self.nodes.len() as u32);
        self.nodes.push(IrNode { expr: Expr::Slot, span, parent: None, scope: self.scope });
        self.replace(id, expr);
        id
    }

    pub fn replace(&mut self, id: ExprId, expr: Expr) {
        expr.each_part(|part| self.nodes[part.0 as usize].parent = Some(id));
        self.nodes[id.0 as usize].expr = expr;
    }

    pub fn push_string(&mut self, text: impl Into<String>, span: Span) -> ExprId {
        self.push(Expr::Literal(Literal::String(text.into())), span)
    }

    pub fn push_name(&mut self, name: impl Into<String>, span: Span) -> ExprId {
        self.push(Expr::Name { name: name.into(), binds: Vec::new() }, span)
    }

    pub fn enter(&mut self, kind: ScopeKind) {
        self.scopes.push(NameScope { parent: Some(self.scope), kind });
        self.scope = ScopeId(self.scopes.len() as u32 - 1);
    }

    pub fn leave(&mut self) {
        self.scope = self.scopes[self.scope.0 as usize].parent.unwrap_or(Self::TOP);
    }

    pub fn ids(&self) -> impl Iterator<Item = ExprId> + use<> {
        (0..self.nodes.len() as u32).map(ExprId)
    }

    pub fn expr(&self, id: ExprId) -> &Expr {
        &self.nodes[id.0 as usize].expr
    }

    pub fn mark(&self, id: ExprId) -> Option<&Mark> {
        self.marks.get(&id)
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.nodes[id.0 as usize].span
    }

    pub fn parent(&self, id: ExprId) -> Option<ExprId> {
        self.nodes[id.0 as usize].parent
    }

    pub fn text(&self, id: ExprId) -> &[u8] {
        self.span(id).of(&self.file.bytes)
    }

    /// The text of a string or number literal, as a key.
    pub fn word(&self, id: ExprId) -> Option<&str> {
        match self.expr(id) {
            Expr::Literal(Literal::String(text) | Literal::Number(text)) => Some(text),
            _ => None,
        }
    }
}

impl Expr {
    pub fn each_part(&self, mut visit: impl FnMut(ExprId)) {
        let mut all = |parts: &[ExprId]| parts.iter().copied().for_each(&mut visit);
        match self {
            Self::Name { .. } | Self::Literal(_) | Self::Slot | Self::Import { .. } => {}
            Self::This(_) | Self::OwnClass(_) | Self::Super(_) => {}
            Self::Operation { operands: parts, .. } | Self::List(parts) | Self::Record(parts) => {
                all(parts);
            }
            Self::Loop(parts) | Self::Block(parts) | Self::Sequence(parts) => all(parts),
            Self::Exit(parts) | Self::Opaque(parts) => all(parts),
            Self::Spread(part) | Self::Element(part) | Self::Return(part) => all(&[*part]),
            Self::Group(part) | Self::Await(part) | Self::Alias(part) => all(&[*part]),
            Self::Rest { base: part, .. } | Self::Bind { value: part, .. } => all(&[*part]),
            Self::Annotated { value: part, .. } => all(&[*part]),
            Self::Entry { key: a, value: b, .. } | Self::Access { base: a, key: b, .. } => {
                all(&[*a, *b]);
            }
            Self::Store { target: a, value: b } | Self::Choice { left: a, right: b, .. } => {
                all(&[*a, *b]);
            }
            Self::Comprehension { clauses, item, .. } => {
                all(clauses);
                all(&[*item]);
            }
            Self::Call { callee, args, keywords } => {
                all(&[*callee]);
                all(args);
                all(keywords.as_slice());
            }
            Self::Branch { test, then, otherwise } => {
                all(&[*test, *then]);
                all(otherwise.as_slice());
            }
            Self::Function(function) => all(&function.parts),
            Self::Class(class) => {
                all(&class.bases);
                all(&class.parts);
            }
        }
    }
}
