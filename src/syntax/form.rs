//! The captures that a language's query may use.

macro_rules! forms {
    ($($(#[$doc:meta])* $form:ident = $capture:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Form { $($(#[$doc])* $form,)* }

        impl Form {
            pub(super) fn named(capture: &str) -> Self {
                match capture {
                    $($capture => Self::$form,)*
                    _ => panic!("an embedded query uses the unknown capture @{capture}"),
                }
            }
        }
    };
}

forms! {
    /// Left out of its parent's parts.
    Ignore = "ignore",
    /// Lowered by the language's `Dialect`.
    Special = "special",
    /// The same, for a node that holds statements.
    SpecialBlock = "special.block",
    Name = "name",
    /// A key or member written as a word.
    Word = "word",
    Number = "number",
    Boolean = "boolean",
    Null = "null",
    Undefined = "undefined",
    /// Parts: the values put into a string.
    Template = "template",
    List = "list",
    Record = "record",
    /// Parts: key, value.
    Entry = "entry",
    Shorthand = "entry.shorthand",
    Keyword = "entry.keyword",
    Spread = "spread",
    KeywordSpread = "spread.keywords",
    /// Parts: base, name.
    Member = "member",
    /// Parts: base, then one key or several.
    Index = "index",
    /// A key that takes several items: `1:3`.
    Range = "index.range",
    /// Parts: callee, arguments.
    Call = "call",
    Arguments = "arguments",
    /// Parentheses and their like.
    Group = "group",
    /// Stands for its last part, and has no text of its own that matters.
    Transparent = "transparent",
    Await = "await",
    /// Parts: value, type.
    Cast = "cast",
    Unary = "unary",
    Binary = "binary",
    /// Parts: test, then, otherwise.
    Branch = "branch",
    /// Parts: then, test, otherwise.
    InfixBranch = "branch.infix",
    /// Parts: target, value.
    Assign = "assign",
    /// Parts: target, value, with an operator such as `+=` between them.
    Update = "assign.update",
    /// Fields: `name`, `parameters`, `return_type`, `body`.
    Function = "function",
    FunctionDeclaration = "function.declaration",
    /// Parts: target. Fields: `type`, `value`.
    Parameter = "parameter",
    OptionalParameter = "parameter.optional",
    RestPattern = "pattern.rest",
    KeywordsPattern = "pattern.keywords",
    RecordPattern = "pattern.record",
    ListPattern = "pattern.list",
    /// Parts: target, default.
    DefaultPattern = "pattern.default",
    /// Statements in the scope around them.
    Block = "block",
    /// Statements in a scope of their own.
    ScopedBlock = "block.scoped",
    /// Parts: the value of a case of a switch, then its statements.
    Case = "block.case",
    Sequence = "sequence",
    Loop = "loop",
    /// Fields: `left`, `right`, `body`.
    ForEach = "loop.each",
    Return = "return",
    Yield = "yield",
    Exit = "exit",
}

impl Form {
    pub(super) fn holds_statements(self) -> bool {
        matches!(self, Self::Block | Self::Case | Self::ScopedBlock | Self::SpecialBlock)
    }
}
