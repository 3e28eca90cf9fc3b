//! What Kotlin, Java and C# share: packages that span files, classes whose members are visible by
//! their bare names, and SDKs in which each object has a class of its own. Go takes what
//! fits it.

pub mod classes;
pub mod edits;
pub mod expressions;
pub mod jvm;
pub mod naming;
pub mod packages;

use std::borrow::Cow;

use tree_sitter::Node;

use super::Traits;
use crate::ir::ExprId;
use crate::plan::Spelling;
use crate::syntax::{Binding, Dialect, Lowerer};

/// Those of Java and C#, from which Kotlin and Go differ in a few.
pub const TRAITS: Traits = Traits {
    spelling: Spelling::Node,
    keyword_arguments: false,
    takes_blocks: false,
    exact_types: true,
    has_pointers: false,
    passes_context: false,
    versions_in_imports: false,
    exports_are_outputs: false,
    has_undefined: false,
    promises_results: true,
    line_comment: " //",
};

/// Hides from the parser what its grammar lacks, and keeps each offset.
type Mask = fn(&[u8]) -> Vec<u8>;

/// A dialect in which an assignment declares nothing, and a member that is read is there.
pub struct CompiledSyntax {
    /// `None` for a node that has no form, or a syntax error.
    pub special: for<'t> fn(&mut Lowerer<'t>, Node<'t>) -> Option<ExprId>,
    pub mask: Option<Mask>,
}

impl Dialect for CompiledSyntax {
    fn masked<'s>(&self, source: &'s [u8]) -> Cow<'s, [u8]> {
        self.mask.map_or(source.into(), |mask| mask(source).into())
    }

    fn special<'t>(&self, l: &mut Lowerer<'t>, node: Node<'t>) -> ExprId {
        (self.special)(l, node).unwrap_or_else(|| l.opaque(node))
    }

    fn assignment(&self) -> Binding {
        Binding::Outer
    }

    fn is_lenient(&self) -> bool {
        false
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
