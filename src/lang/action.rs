//! What the engine asks a language to write. Every kind of change comes down to these.

use super::term::{Member, Op, Retyping, Term, Typed};
use crate::ir::ExprId;
use crate::text::{Edit, Layer};

/// Edits, or the reason that there can be none, in whole sentences.
pub type Spelled = Result<Vec<Edit>, String>;

/// Names are already in the spelling that the site uses.
#[derive(Debug, Clone)]
pub enum Action {
    /// Put a value through an adapter.
    Adapt { value: ExprId, op: Op, layer: Layer, types: Retyping },
    /// The value is the same on the wire, and only its type in the SDK differs. Asked only of a
    /// language with `exact_types`, which gives no edits if it does not mind. `op` leads through
    /// any Output and guard to the value, and there converts between integer and number.
    Retype { value: ExprId, op: Op, layer: Layer, types: Retyping },
    /// Replace a `List` of one item by the item, or an empty one by an absent value.
    Unbracket { list: ExprId, to: Typed },
    /// Take an item out of its `List`. `all` are those that leave it.
    RemoveItem { item: ExprId, all: Vec<ExprId> },
    /// Replace an expression by new code, which may quote it or its parts.
    Replace { value: ExprId, with: Term, layer: Layer, to: Typed },
    /// Replace a statement by `target = value`.
    Assign { statement: ExprId, target: ExprId, value: ExprId },
    /// Replace some entries of a `Record`, each by any number of members, and add others to one
    /// that is empty.
    Rearrange { record: ExprId, replaced: Vec<(ExprId, Vec<Member>)>, added: Vec<Member> },
    /// `key` belongs to an `Entry` or an `Access`, or is a string that names a property.
    RenameKey { key: ExprId, to: String },
    /// Replace an `Access` by its base.
    DropAccess { access: ExprId },
    /// Take an `Access` out of its pattern, and set its variable from `key`, through `op`.
    Extract { access: ExprId, key: String, op: Op },
    /// Turn a positional argument into a keyword.
    NameArgument { argument: ExprId, name: String },
    /// Pass an empty record before this argument.
    InsertArgument { before: ExprId },
    /// Pass more arguments, each by its keyword where the language has them.
    AppendArguments { call: ExprId, arguments: Vec<(String, Term)> },
    /// Replace one use of a variable by another name.
    RenameName { name: ExprId, to: String },
    /// Replace what follows `base` in a dotted reference.
    Repath { reference: ExprId, base: ExprId, path: Vec<String> },
    /// Replace a reference by one to this path, which starts with the package.
    Qualify { reference: ExprId, path: Vec<String> },
    /// Make the `Access` of an import take this path instead, under the name `local`. An `Import`
    /// of a whole module keeps its name.
    Reimport { access: ExprId, path: Vec<String>, local: String },
    /// Offer the value at this path under `name`, in place of the `Access` of a re-export.
    Reexport { access: ExprId, path: Vec<String>, name: String },
    /// Import this path too, under the name `local`, as the `Access` `beside` does its own.
    Import { beside: ExprId, path: Vec<String>, local: String },
    /// Take out an import of all that a module has.
    Unimport { import: ExprId },
}

impl Action {
    pub fn is_about_imports(&self) -> bool {
        matches!(self, Self::Reimport { .. } | Self::Import { .. })
    }
}
