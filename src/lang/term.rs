//! New code, in no language's syntax and with its types at hand.

use crate::api::{Scalar, Ty};
use crate::ir::{ExprId, Literal};

/// The type of a place that takes or gives one of the SDK's values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Typed {
    pub ty: Ty,
    pub optional: bool,
    /// It takes no Outputs, as an argument of a function's plain form.
    pub plain: bool,
}

/// The type that a value has, and the one that it must get.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Retyping {
    pub from: Typed,
    pub to: Typed,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    /// `Undefined` is whatever the language leaves absent.
    Literal(Literal),
    /// An expression of the program, with the edits inside it.
    Source(ExprId),
    /// The same, before it is given its new shape.
    Unshaped(ExprId),
    /// The value that the enclosing `Op::Build` is applied to.
    Given,
    Adapted(Box<Term>, Box<Op>),
    List(Vec<Term>),
    /// Several items, in the place of one.
    Items(Vec<Term>),
    /// Among the items of a list, all those of another.
    Spread(Box<Term>),
    /// One of the SDK's nested types.
    Object(Vec<Member>),
    Map(Vec<(Term, Term)>),
    If {
        test: Box<Term>,
        then: Box<Term>,
        otherwise: Box<Term>,
    },
    /// With an absent literal, whether the value is absent.
    Equals(Box<Term>, Literal),
    /// Whether the value is there.
    Present(Box<Term>),
    /// Whether each of these tests holds.
    All(Vec<Term>),
    /// Strings or Outputs of them, one after the other.
    Joined(Vec<Term>),
    /// A call of one of the SDK's functions. Its path starts with the package.
    Invoke {
        function: Vec<String>,
        arguments: Vec<Member>,
        /// The resource whose provider, and so whose credentials, the call uses.
        parent: ExprId,
    },
    /// One item of a resource's `aliases`, for this old type token.
    Alias(String),
    /// A resource's options, if it has any, with such an alias besides.
    Aliased {
        options: Option<ExprId>,
        token: String,
    },
    /// The name of a scalar type.
    TypeName(Scalar),
}

/// Part of a record.
#[derive(Debug, Clone, PartialEq)]
pub enum Member {
    /// An entry or spread of the program, with its comments, and under a new key if one is given.
    Moved {
        entry: ExprId,
        key: Option<String>,
    },
    New {
        key: String,
        value: Term,
        typed: Typed,
    },
    /// All the members of another record, which may be absent if `optional`.
    Spread {
        record: Term,
        optional: bool,
    },
}

/// An adapter from one shape of value to another.
#[derive(Debug, Clone, PartialEq)]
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
    /// New code around the value, which is `Term::Given` there.
    Build(Term),
    Builtin(Builtin),
    /// This instead of an absent value.
    OrElse(Term),
    /// A copy of a record, with some properties changed.
    Copy(Vec<Overridden>),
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

/// What each language has an operator or a library function for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Builtin {
    Not,
    /// Whether a list has any item. It may be absent.
    HasItems,
    /// By this number.
    Multiply(String),
    Divide(String),
    /// JSON text without white space, of a value that may hold Outputs.
    Json,
    Split(String),
    Keys,
    /// An Output that Pulumi keeps secret.
    Secret,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    Output,
    /// An Output, a promise or a plain value.
    Input,
}

/// One property of a copy.
#[derive(Debug, Clone, PartialEq)]
pub struct Overridden {
    pub from: String,
    pub to: String,
    /// For the old value, which may be absent if `optional`.
    pub op: Option<Op>,
    pub optional: bool,
    /// The record, or something that it is merged over, may have the new key already.
    pub contested: bool,
}

impl Typed {
    pub const UNKNOWN: Self = Self { ty: Ty::Unknown, optional: true, plain: false };

    /// The type of an item, for a list or a map.
    pub fn item(&self) -> Self {
        let ty = match &self.ty {
            Ty::List(item) | Ty::Map(item) => (**item).clone(),
            _ => Ty::Unknown,
        };
        Self { ty, optional: false, plain: self.plain }
    }
}

impl Retyping {
    pub const UNKNOWN: Self = Self { from: Typed::UNKNOWN, to: Typed::UNKNOWN };
}

impl Term {
    pub const ABSENT: Self = Self::Literal(Literal::Undefined);

    #[must_use]
    pub fn adapted(self, op: Op) -> Self {
        Self::Adapted(self.into(), op.into())
    }

    pub fn when(test: Self, then: Self, otherwise: Self) -> Self {
        Self::If { test: test.into(), then: then.into(), otherwise: otherwise.into() }
    }

    #[must_use]
    pub fn equals(self, literal: Literal) -> Self {
        Self::Equals(self.into(), literal)
    }

    /// How often `Given` is written out.
    pub fn uses_of_given(&self) -> usize {
        let mut uses = usize::from(*self == Self::Given);
        self.each_part(&mut |part| uses += part.uses_of_given());
        uses
    }

    /// Each expression or entry of the program that it quotes.
    pub fn each_quoted(&self, visit: &mut dyn FnMut(ExprId)) {
        match self {
            Self::Source(id) | Self::Unshaped(id) | Self::Aliased { options: Some(id), .. } => {
                visit(*id)
            }
            Self::Object(members) => members.iter().for_each(|member| member.each_quoted(visit)),
            Self::Invoke { arguments, parent, .. } => {
                arguments.iter().for_each(|member| member.each_quoted(visit));
                visit(*parent);
            }
            _ => self.each_part(&mut |part| part.each_quoted(visit)),
        }
    }

    fn each_part(&self, visit: &mut dyn FnMut(&Self)) {
        match self {
            Self::Literal(_)
            | Self::Source(_)
            | Self::Unshaped(_)
            | Self::Given
            | Self::TypeName(_) => {}
            Self::Alias(_) | Self::Aliased { .. } => {}
            Self::Adapted(part, _)
            | Self::Spread(part)
            | Self::Present(part)
            | Self::Equals(part, _) => visit(part),
            Self::List(parts) | Self::Items(parts) | Self::All(parts) | Self::Joined(parts) => {
                parts.iter().for_each(visit)
            }
            Self::Object(members) | Self::Invoke { arguments: members, .. } => {
                members.iter().filter_map(Member::value).for_each(visit);
            }
            Self::Map(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            Self::If { test, then, otherwise } => {
                [test, then, otherwise].into_iter().for_each(|part| visit(part))
            }
        }
    }
}

impl Member {
    /// The key that the engine gave it.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::New { key, .. } | Self::Moved { key: Some(key), .. } => Some(key),
            Self::Moved { key: None, .. } | Self::Spread { .. } => None,
        }
    }

    fn value(&self) -> Option<&Term> {
        match self {
            Self::New { value, .. } | Self::Spread { record: value, .. } => Some(value),
            Self::Moved { .. } => None,
        }
    }

    pub fn each_quoted(&self, visit: &mut dyn FnMut(ExprId)) {
        match self {
            Self::Moved { entry, .. } => visit(*entry),
            Self::New { value, .. } | Self::Spread { record: value, .. } => {
                value.each_quoted(visit)
            }
        }
    }
}

impl Op {
    /// Leaves the value as it is.
    pub const SAME: Self = Self::Build(Term::Given);

    /// Between two types that are the same on the wire: all that differs is the kind of number.
    pub fn renumbering(from: &Ty, to: &Ty) -> Option<Self> {
        match (from, to) {
            (&Ty::Scalar(from @ Scalar::Integer), &Ty::Scalar(to @ Scalar::Number))
            | (&Ty::Scalar(from @ Scalar::Number), &Ty::Scalar(to @ Scalar::Integer)) => {
                Some(Self::Convert { from, to })
            }
            (Ty::List(from), Ty::List(to)) => Some(Self::Each(Self::renumbering(from, to)?.into())),
            _ => None,
        }
    }

    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self::Then(self.into(), next.into())
    }

    /// The adapters that there are, one after the other.
    pub fn chain(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(first), Some(second)) => Some(first.then(second)),
            (first, second) => first.or(second),
        }
    }

    #[must_use]
    pub fn if_present(self, null: bool) -> Self {
        Self::IfPresent { null, op: self.into() }
    }
}
