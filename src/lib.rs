//! Derives a type migration from two Pulumi SDK versions and patches the programs that use it.

pub mod analyze;
pub mod api;
pub mod base;
pub mod cli;
pub mod error;
pub mod fetch;
pub mod ir;
pub mod lang;
mod memo;
pub mod output;
pub mod pipeline;
pub mod plan;
pub mod project;
pub mod recipe;
pub mod report;
pub mod rewrite;
pub mod sdk;
pub mod state;
pub mod syntax;
pub mod text;
pub mod yaml;
