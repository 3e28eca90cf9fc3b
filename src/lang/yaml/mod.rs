//! The languages that are written in YAML. They share their lowering of data and all spelling.

pub mod heat;
mod interpolation;
mod lower;
mod pulumi;
mod spell;

pub use pulumi::PulumiYaml;

use super::{Given, Intrinsic, Traits};
use crate::plan::Spelling;

const TRAITS: Traits = Traits {
    spelling: Spelling::Schema,
    ecosystem: None,
    keyword_arguments: false,
    exports_are_outputs: false,
    has_undefined: false,
    promises_results: false,
    line_comment: " #",
};

/// The names under which lowering calls intrinsics.
const DATA: &str = "data";
const EXPORT: &str = "export";

/// Lowering imports each resource and function as this, a space and its type token.
fn package(provider: &str) -> String {
    format!("pulumi-{provider}")
}

fn segments(specifier: &str) -> Vec<&str> {
    specifier.splitn(2, ' ').collect()
}

fn intrinsic(path: &str) -> Option<Intrinsic> {
    match path {
        DATA => Some(Intrinsic::Gives(Given::DATA)),
        EXPORT => Some(Intrinsic::Export),
        _ => None,
    }
}
