//! Abstract values.

use super::frames::ClosureId;
use super::names::ModuleId;
use super::packages::PathId;
use super::{At, ObjectId, TypeId, Var};
use crate::api::Scalar;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub kind: Kind,
    pub timing: Timing,
    /// Its type in the SDK, or the last one that it was declared to have.
    pub ty: Option<TypeId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Anything, an Output too.
    Unknown,
    /// Plain data from outside the program, of any shape.
    Data,
    /// Not a value, but what a type checker believes of those beside it.
    Declared,
    Null,
    Undefined,
    Scalar(Scalar),
    Literal(At),
    /// A list or record that the program makes.
    Object(ObjectId),
    Function(ClosureId),
    /// The function given to the call of `partial` with this number.
    Partial(u32),
    /// The function that settles the promise in this variable.
    Resolver(Var),
    Class(At),
    Instance(At),
    /// A named type.
    Alias(At),
    Module(ModuleId),
    /// A global, or a path into a package.
    Named(PathId),
    /// A resource of which the migration says nothing.
    Foreign,
    /// Made by the SDK. Its type says what it is.
    Sdk,
    /// What this expression reads from a property whose shape changed.
    Read(At),
    /// The same in a variable, each use of which is then a `Read`.
    Held(At),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Timing {
    Now,
    Output,
    Promise,
    /// Taken out of an Output, with every Output inside it resolved too.
    Settled,
}

impl Timing {
    pub fn is_deferred(self) -> bool {
        matches!(self, Self::Output | Self::Promise)
    }
}

impl Value {
    pub fn at(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    pub fn typed(self, ty: TypeId) -> Self {
        Self { ty: Some(ty), ..self }
    }

    pub fn is_absent(self) -> bool {
        matches!(self.kind, Kind::Null | Kind::Undefined)
    }
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Self {
        Self { kind, timing: Timing::Now, ty: None }
    }
}
