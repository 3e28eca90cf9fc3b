//! What the engine asks a language to write.

use crate::api::Scalar;
use crate::ir::{ExprId, Literal};
use crate::text::{Edit, Layer};

/// Edits, or the reason that there can be none, in whole sentences.
pub type Spelled = Result<Vec<Edit>, String>;

/// Names are already in the spelling that the site uses.
#[derive(Debug, Clone)]
pub enum Action {
    /// Put a value through an adapter.
    Adapt {
        value: ExprId,
        op: Op,
        layer: Layer,
    },
    /// Replace a `List` of one item by the item, or an empty one by an absent value.
    Unbracket {
        list: ExprId,
    },
    SetLiteral {
        literal: ExprId,
        to: Literal,
    },
    /// `key` belongs to an `Entry` or an `Access`.
    RenameKey {
        key: ExprId,
        to: String,
    },
    /// Replace an `Access` by its base.
    DropAccess {
        access: ExprId,
    },
    /// Move sibling `Entry`s, under new names, into the `Record` `into`, or else into a new
    /// entry called `parent`.
    Nest {
        entries: Vec<(ExprId, String)>,
        parent: String,
        into: Option<ExprId>,
    },
    /// Move `Entry`s, under new names, out of the value of the entry `holder` to stand beside
    /// it. With `dissolve` they take its place.
    Hoist {
        entries: Vec<(ExprId, String)>,
        holder: ExprId,
        dissolve: bool,
    },
    /// Replace a record that cannot be edited by a copy with some properties changed.
    Override {
        record: ExprId,
        changes: Vec<Overridden>,
    },
    /// Take an `Access` out of its pattern, and set its variable from `key`, through `op`.
    Extract {
        access: ExprId,
        key: String,
        op: Op,
    },
    /// Turn a positional argument into a keyword.
    NameArgument {
        argument: ExprId,
        name: String,
    },
    /// Pass an empty record before this argument.
    InsertArgument {
        before: ExprId,
    },
    /// Replace one use of a variable by another name.
    RenameName {
        name: ExprId,
        to: String,
    },
    /// Replace what follows `base` in a dotted reference.
    Repath {
        reference: ExprId,
        base: ExprId,
        path: Vec<String>,
    },
    /// Replace a reference by one to this path, which starts with the package.
    Qualify {
        reference: ExprId,
        path: Vec<String>,
    },
    /// Make the `Access` of an import take this path instead, under the name `local`. An `Import`
    /// of a whole module keeps its name.
    Reimport {
        access: ExprId,
        path: Vec<String>,
        local: String,
        seat: Seat,
    },
}

/// What becomes of a name's place in its import statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seat {
    /// The statement imports from the name's new module, or is made to.
    Kept,
    /// It leaves for a statement of its own.
    Vacated { follows_kept: bool },
}

#[derive(Debug, Clone)]
pub struct Overridden {
    pub from: String,
    pub to: String,
    /// For the old value, which may be absent if `optional`.
    pub op: Option<Op>,
    pub optional: bool,
    /// The record itself may be absent.
    pub base_optional: bool,
    /// No other part of the surrounding record sets it.
    pub alone: bool,
}

/// An adapter from one shape of value to another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Op {
    Wrap,
    /// As `Wrap`, but an absent value gives an empty list.
    WrapOrEmpty,
    /// The only element of a list; absent if `maybe_empty` and there is none.
    First {
        maybe_empty: bool,
    },
    Convert {
        from: Scalar,
        to: Scalar,
    },
    Member(String),
    /// On each element of a list.
    Each(Box<Op>),
    /// An absent value stays absent. Without `null`, only the undefined one can occur.
    IfPresent {
        null: bool,
        op: Box<Op>,
    },
    /// On the value inside an Output or promise.
    Resolved {
        carrier: Carrier,
        op: Box<Op>,
    },
    /// On a list of scalars whose declared type admits an Output, though it never is one. If
    /// `deferred`, its items may be.
    Plain {
        element: Scalar,
        deferred: bool,
        op: Box<Op>,
    },
    Then(Box<Op>, Box<Op>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    Output,
    /// An Output, a promise or a plain value.
    Input,
}
