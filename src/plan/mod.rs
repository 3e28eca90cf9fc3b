//! What changed between two versions of an SDK. Knows nothing of users' programs.
//!
//! `derive` weighs the evidence in the SDKs, and `file` reads and prints plans. Both give `Change`s,
//! which `typing` completes from the types and `record` gathers. `chain` and `compose` join plans that follow
//! one another. `data` and `property_path` apply a record to data and to paths; `audit` checks a plan.

mod audit;
mod built_in;
mod chain;
mod change;
mod choice;
mod compare;
mod compose;
mod data;
mod deployed;
mod derive;
mod example;
mod file;
mod fit;
mod migration;
mod nested;
mod plans;
mod property_path;
mod record;
mod records;
mod rule;
mod shift;
mod stated;
mod step;
mod subject;
mod succession;
mod survey;
mod symbol;
mod target;
pub mod template;
mod typing;
mod untouched;
mod version;

pub use audit::Audit;
pub use built_in::{BUILT_IN_PLANS, BuiltInPlan};
pub use change::{Advice, Basis, Change, Condition, Course, Destination, Holder};
pub use choice::Choice;
pub use file::Plan;
pub use migration::Migration;
pub use property_path::{PathSegment, PropertyPath};
pub use rule::Rule;
pub use shift::{Fate, Form, Property, Record, RecordId, Shift, Spelling, Symbol, SymbolKind};
pub use step::{Step, apply_all, fanned_member, may_fan_nothing, number, selects_nothing};
pub use subject::{SubjectKind, token_like};
