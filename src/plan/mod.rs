//! What changed between two versions of an SDK. Knows nothing of users' programs.
//!
//! `derive` weighs the evidence in the SDKs and `file` reads and prints plans. `record`, `nested`
//! and `symbol` lay what a plan states over what was derived, either of which may be absent.

mod change;
mod derive;
mod file;
mod migration;
mod nested;
mod record;
mod route;
mod rule;
mod shift;
mod stated;
mod step;
mod subject;
mod survey;
mod symbol;
pub mod template;

pub use change::{Advice, Basis, Change, Condition, Course, Destination, Holder};
pub use file::Plan;
pub use migration::Migration;
pub use rule::Rule;
pub use shift::{
    Fate, Form, Property, PropertyFate, Record, RecordId, Shift, Spelling, Symbol, SymbolKind,
};
pub use step::{Step, apply_all, fanned_member, number};
pub use subject::token_like;
