//! What changed between two versions of an SDK. Knows nothing of users' programs.

mod file;
mod migration;
mod rule;
mod shift;

pub use file::Plan;
pub use migration::Migration;
pub use rule::Rule;
pub use shift::{
    Advice, Fate, Form, Property, PropertyFate, Record, RecordId, Shift, Spelling, Symbol,
    SymbolKind,
};
