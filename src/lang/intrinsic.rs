//! What the functions, methods and types of a language's library and of Pulumi's do to values.

use crate::api::Scalar;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    /// Looks at its arguments without keeping or changing them.
    Gives(Given),
    /// Is such a value itself, as an environment variable is.
    Holds(Given),
    /// A class whose instances have intrinsics of their own.
    Class,
    /// A scalar type, or the conversion to it.
    Scalar(Scalar),
    /// Makes an input of a plain scalar: `pulumi.String(name)`.
    Boxed(Scalar),
    /// A type constructor, and what calling it does.
    Type(TypeOperator, Option<&'static Intrinsic>),
    /// An Output of its argument, resolved at every depth.
    Output,
    /// An Output of the list or record of its arguments.
    OutputOfArguments,
    ListOfArguments,
    /// A promise of its argument.
    Promise,
    /// A promise of what its argument passes to the function that it is called with.
    NewPromise,
    /// A promise of a list whose promises are settled.
    PromiseAll,
    /// Makes its arguments outputs of the stack.
    Export,
    /// Gives back the argument at this position.
    Identity(usize),
    /// A function with some of its arguments given.
    Partial,
    /// A record of its keywords and of the records that it is given.
    Merge,
    /// Merges the other arguments into the first.
    Assign,
    /// A record whose values come from calling its argument.
    DefaultMap,
    /// A record from a list of pairs.
    FromPairs,
    /// `getattr(base, key, default)`.
    Attribute,
    /// The method, on the argument at this position, with the others as its arguments.
    Method(Method, usize),
    /// What a transform gives: properties or arguments, then options.
    TransformResult {
        has_engine_keys: bool,
    },
    /// Gives a decorator that changes nothing, and does not run its argument.
    Wraps,
    /// A list of integers.
    Range,
    Zip,
    Enumerate,
}

/// The result of a function that we do not look into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Given {
    /// `None` for data from outside the program, of any shape.
    pub scalar: Option<Scalar>,
    /// The result may be absent, unless a second argument gives a default.
    pub optional: bool,
    pub output: bool,
    /// It is a list or a record.
    pub structured: bool,
}

impl Given {
    pub const DATA: Self = Self { scalar: None, optional: false, output: false, structured: false };
    pub const STRING: Self = Self::of(Scalar::String);
    pub const NUMBER: Self = Self::of(Scalar::Number);
    pub const BOOLEAN: Self = Self::of(Scalar::Boolean);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar: Some(scalar), ..Self::DATA }
    }

    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub const fn output(self) -> Self {
        Self { output: true, ..self }
    }

    /// A getter of Pulumi's `Config`, in either spelling: `getSecretObject`, `require_int`.
    pub fn of_config(getter: &str) -> Option<Self> {
        let getter = getter.replace('_', "").to_ascii_lowercase();
        let (optional, rest) = match getter.strip_prefix("get") {
            Some(rest) => (true, rest),
            None => (false, getter.strip_prefix("require")?),
        };
        let (output, kind) = rest.strip_prefix("secret").map_or((false, rest), |kind| (true, kind));
        let scalar = match kind {
            "" => Some(Scalar::String),
            "int" => Some(Scalar::Integer),
            "number" | "float" => Some(Scalar::Number),
            "bool" | "boolean" => Some(Scalar::Boolean),
            _ => None,
        };
        Some(Self { scalar, optional, output, structured: scalar.is_none() })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypeOperator {
    /// Of its first argument.
    List,
    /// Of its last argument.
    Map,
    /// Its argument, plain or deferred.
    Input,
    Output,
    Promise,
    Optional,
    Union,
    /// Its first argument, unchanged.
    Same,
    /// Its argument, with every property optional.
    Partial,
    /// A function, with the parameters that its first argument lists.
    Callable,
    Pick,
    Omit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Method {
    /// Calls back with the value inside an Output or promise.
    Apply,
    Map,
    FlatMap,
    /// Calls back with each element, and gives nothing of interest.
    Visit,
    Reduce,
    /// A list of the same elements.
    Copy,
    /// A list or record like the receiver.
    Clone,
    /// A list of some of the elements.
    Filter,
    /// Part of a list or string, between two indexes.
    Slice,
    /// One element, or none.
    Find,
    /// Takes out an element and gives it, or, given a key, is like `Get`.
    Pop,
    /// Takes out elements.
    Shrink,
    Append,
    /// `insert(index, item)`.
    Insert,
    Extend,
    Concat,
    /// `get(key, default)`.
    Get,
    /// `set(key, value)`.
    Set,
    /// Merges its arguments into the receiver.
    Update,
    Keys,
    Values,
    Pairs,
    /// Only lists have it, or it takes one: `join`.
    Join,
    /// Only strings have it, and it gives one.
    Text,
    /// Only strings have it, and it gives a boolean.
    TextTest,
    /// Only strings have it, and it gives a list of them.
    Split,
    /// `bind`: the function with a receiver and some arguments given.
    Bind,
    /// `call`: the function, called with a receiver first.
    Call,
    /// Makes its arguments outputs of the stack.
    Export,
    /// `catch`: the same promise, or what the callback gives.
    Recover,
    /// A builder's `key(value)`, which gives the builder. On anything else it is not known.
    Setter,
    Gives(Given),
}

impl Method {
    pub fn changes_receiver(self) -> bool {
        matches!(self, Self::Append | Self::Insert | Self::Extend | Self::Pop | Self::Shrink)
    }
}
