//! A migration as the analysis sees it: each old name and type, paired with what became of it.
//! Derived and hand-written plans both come down to these types.

use super::{Advice, Change, Choice, Course, Step};
use crate::api::{Name, Scalar, Side, Ty};

/// How a language writes an SDK's names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spelling {
    /// `compute.ServerGroup`, `ec2.getAmiOutput`, `types.input.compute.ServerGroupRules`.
    Node,
    /// `compute.server_group.ServerGroup`, `ec2.get_ami_output`, `compute.ServerGroupRulesArgs`.
    Python,
    /// The schema's own paths: `compute.ServerGroup`, `ec2.getAmi`, `compute.ServerGroupRules`.
    Schema,
}

/// Something that programs name in the old SDK.
#[derive(Debug, Clone, PartialEq)]
pub struct Symbol {
    /// The schema's path, for messages.
    pub path: String,
    pub kind: SymbolKind,
    pub fate: Fate,
    /// Successors that take the place of `fate` for certain inputs.
    pub choices: Vec<Choice>,
    /// The old type token, if the successor takes over its state only with an alias that the
    /// program adds.
    pub alias: Option<String>,
    /// A call of it reads a resource that exists, as Go's `GetBucket` does.
    pub reads_existing: bool,
    /// Advice for a program that uses it.
    pub notes: Vec<String>,
    /// Where a built-in plan has its fate from.
    pub source: Option<String>,
}

impl Symbol {
    pub fn new(path: String, kind: SymbolKind, fate: Fate) -> Self {
        Self {
            path,
            kind,
            fate,
            choices: Vec::new(),
            alias: None,
            reads_existing: false,
            notes: Vec::new(),
            source: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum SymbolKind {
    Resource {
        inputs: RecordId,
        state: RecordId,
        outputs: RecordId,
    },
    Function {
        arguments: RecordId,
        result: RecordId,
        /// The `getXOutput` form, which takes and gives Outputs.
        lifted: bool,
        /// It had no arguments and now has some, so TypeScript's `opts` moves to second place.
        gained_arguments: bool,
    },
    /// An `XArgs`, `XArgsDict`, `XState`, `GetXResult` or nested type.
    Type(RecordId),
    /// An enum or a namespace of constants. Each member has a symbol and a fate of its own.
    Enum,
    Constant,
}

impl SymbolKind {
    pub fn records(&self) -> impl Iterator<Item = RecordId> + use<> {
        let records = match *self {
            Self::Resource { inputs, outputs, .. } => [Some(inputs), Some(outputs)],
            Self::Function { arguments, result, .. } => [Some(arguments), Some(result)],
            Self::Type(record) => [Some(record), None],
            Self::Enum | Self::Constant => [None, None],
        };
        records.into_iter().flatten()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fate {
    Kept,
    /// The successor's shortest path below the package, in the spelling that was looked up.
    Renamed(Vec<String>),
    /// It was only another name for this type.
    Inlined(Scalar),
    Removed(Advice),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId(pub u32);

/// An old set of properties, paired with the new one that takes its place.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    /// The resource, function or nested type, for messages.
    pub owner: String,
    /// The path of what takes its place, unless it is gone.
    pub successor: Option<String>,
    pub side: Side,
    /// Every old property if the SDKs are at hand. From a plan alone, only those that
    /// change or lead to a change.
    pub properties: Vec<Property>,
    /// New names that must now be set, and that no required old property becomes.
    pub newly_required: Vec<Name>,
    /// Python's old parameters in order, as far as they are known, without the resource name,
    /// id and `opts`.
    pub positions: Vec<Name>,
    /// How many leading `positions` keep their place, if any lose it. A function's `opts`
    /// comes after the last, so it moves whenever this is `Some`.
    pub stable_positions: Option<usize>,
}

impl Record {
    /// The index of the property that had this name, in either spelling.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.properties.iter().position(|property| property.name.is(name))
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.index_of(name).map(|index| &self.properties[index])
    }

    /// The old property that now has this name.
    pub fn renamed_to(&self, name: &str) -> Option<&Property> {
        let gets_it =
            |change: &Change| matches!(change.course(), Course::Rename(new) if new.is(name));
        self.properties.iter().find(|property| property.changes.iter().any(gets_it))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Property {
    pub name: Name,
    pub old: Ty,
    /// The type of the successor, as of the first change.
    pub new: Ty,
    /// None if it is the same in both, apart from what a nested record says.
    pub changes: Vec<Change>,
    /// Where none of its changes applies, the value may stay as it is. If not, it needs a person.
    pub remains: bool,
    /// The new SDK has an output of this name too.
    pub is_still_an_output: bool,
    /// A plan says that another value here replaces the resource.
    pub replaces: bool,
    /// From the old type to the type of the successor.
    pub shift: Shift,
    /// True if unknown.
    pub was_optional: bool,
    /// True if unknown.
    pub is_optional: bool,
}

impl Property {
    /// Whether the output is still there, and only its old value is elsewhere: `tags` to `tagsAll`.
    pub fn is_redirected(&self) -> bool {
        let only_moves = |change: &Change| matches!(change.steps[..], [super::Step::Move(_)]);
        self.is_still_an_output && !self.changes.is_empty() && self.changes.iter().all(only_moves)
    }

    pub fn is_newly_required(&self) -> bool {
        self.was_optional && !self.is_optional
    }
}

/// An old type paired with a new one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Shift {
    /// Nothing to do, and nothing known.
    Opaque,
    /// The same scalar in both.
    Scalar(Scalar),
    Record(RecordId),
    List(Box<Shift>),
    Map(Box<Shift>),
    /// A single value became a list; the inner shift is the element's.
    Wrap(Box<Shift>),
    /// A list became a single value.
    Unwrap(Box<Shift>),
    /// `from` is `None` if it was any value.
    Convert {
        from: Option<Scalar>,
        to: Scalar,
    },
    /// Only these values of an enum are accepted now.
    Narrow(Vec<String>),
    /// No safe conversion exists. A value that has one of the `new` forms needs none.
    Retype {
        old: Vec<Form>,
        new: Vec<Form>,
        /// For an input that keeps its object and loses another form: `string | Build` to `Build`.
        record: Option<RecordId>,
    },
    /// Steps that the types alone do not show. They own the whole value.
    Recode(Vec<Step>),
}

impl Shift {
    /// The same pair, for a value that already has the new outline.
    pub fn new_side(&self) -> Self {
        match self {
            Self::Wrap(inner) | Self::List(inner) => Self::List(Box::new(inner.new_side())),
            Self::Map(inner) => Self::Map(Box::new(inner.new_side())),
            Self::Unwrap(inner) => inner.new_side(),
            Self::Convert { to, .. } => Self::Scalar(*to),
            Self::Narrow(_) | Self::Retype { .. } | Self::Recode(_) => Self::Opaque,
            Self::Opaque | Self::Scalar(_) | Self::Record(_) => self.clone(),
        }
    }

    /// The pair of the elements, for a list or map on either side.
    pub fn inner(&self) -> Option<&Self> {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Wrap(inner) | Self::Unwrap(inner) => {
                Some(inner)
            }
            _ => None,
        }
    }

    /// The record at the bottom of any lists and maps.
    pub fn nested_record(&self) -> Option<RecordId> {
        match self {
            Self::Record(record) => Some(*record),
            Self::Retype { record, .. } => *record,
            _ => self.inner()?.nested_record(),
        }
    }

    /// Whether a value must change itself, apart from the properties inside it.
    pub fn affects_value(&self) -> bool {
        match self {
            Self::Opaque | Self::Scalar(_) | Self::Record(_) => false,
            Self::List(inner) | Self::Map(inner) => inner.affects_value(),
            _ => true,
        }
    }
}

/// The outermost layer of a type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Form {
    Scalar(Scalar),
    List,
    Map,
    Object,
}
