//! What changed between two versions of an SDK. Knows nothing of users' programs.

mod migration;
mod shift;

pub use migration::Migration;
pub use shift::{
    Advice, Fate, Form, Property, PropertyFate, Record, RecordId, Shift, Spelling, Symbol,
    SymbolKind,
};
