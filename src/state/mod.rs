//! Deployed stacks, and what an upgrade will do to them.
//!
//! `stack` reads an export, and `data` guards its values. `forecast` holds each resource against
//! the migration and against what the patched program `declared`: its token itself, its `inputs`
//! and its `outputs` in modules of their own. `lookup` gives the rewriter deployed values.

mod data;
mod declared;
mod forecast;
mod inputs;
mod lookup;
mod outputs;
mod stack;

pub use declared::Declaration;
pub use forecast::Forecaster;
pub use lookup::{Deployed, Holders, Stacks};
pub use stack::Stack;
