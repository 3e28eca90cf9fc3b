//! Where values go. For every expression of a set of modules, this finds the values that it may
//! have: through variables, calls, containers, Outputs and imports. It knows no language, and
//! nothing about edits.
//!
//! Each variable holds a set of abstract values, and watchers that react to each new one. Each call
//! of a helper has variables of its own. docs/analysis.md explains the method and its costs.

mod annotations;
mod calls;
mod cells;
mod classes;
mod containers;
mod contents;
mod expressions;
mod frames;
mod functions;
mod hooks;
mod leaks;
mod library;
mod literals;
mod lost;
mod member_types;
mod members;
mod names;
mod narrowing;
mod needs;
mod objects;
mod packages;
mod receivers;
mod sdk_calls;
mod solver;
mod tokens;
mod types;
mod value;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use calls::{Argument, Arguments};
pub use cells::Var;
pub use contents::{Bounds, Contents, Found, Unseen};
pub use leaks::{Exposure, Leak};
pub use members::{Read, changes_outline};
pub use objects::{ObjectEntry, ObjectId, ObjectKind};
pub use sdk_calls::{SdkCall, SdkCallKind};
pub use solver::Flow;
pub use types::{Type, TypeId, TypedValues};
pub use value::{Kind, Timing, Value};

use crate::api::Package;
use crate::ir::{Expr, ExprId, Module};
use crate::lang::{Language, Locator};
use crate::plan::Migration;
use crate::state::Stacks;
use crate::text::Span;

/// Modules of one language that import each other, and the SDK that they are written for.
pub struct Program<'a> {
    pub language: &'static dyn Language,
    pub locator: &'a dyn Locator,
    pub migration: &'a Migration,
    pub stacks: &'a Stacks,
    /// What the modules call the SDK.
    pub package: &'a str,
    /// Where imports show the SDK's version, the one that is meant.
    pub imported: &'a Package,
    pub units: Vec<Unit>,
}

#[derive(Clone)]
pub struct Unit {
    pub module: Arc<Module>,
    /// Where its specifiers lead, if into the program.
    pub links: FxHashMap<String, PathBuf>,
    /// Pulumi may run it as the program itself.
    pub is_entry: bool,
    /// It imports modules whose names it works out.
    pub computes_imports: bool,
    pub is_test: bool,
    /// It holds only some of the file's statements.
    pub is_excerpt: bool,
    /// The file at the base, if it has changed and imports show the SDK's version.
    pub earlier: Option<Arc<[u8]>>,
}

/// An expression of a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct At {
    pub unit: u32,
    pub id: ExprId,
}

impl At {
    /// Another expression of the same module.
    pub fn with(self, id: ExprId) -> Self {
        Self { unit: self.unit, id }
    }
}

impl<'a> Program<'a> {
    /// A specifier that is not the program's own, as its package and the path below it.
    pub fn segments(&self, specifier: &'a str) -> Vec<&'a str> {
        match self.language.sdk_module(self.imported, specifier) {
            Some(module) => [vec![self.package], module].concat(),
            None => self.language.segments(specifier),
        }
    }

    pub fn module(&self, at: impl Into<At>) -> &Module {
        &self.units[at.into().unit as usize].module
    }

    pub fn expr(&self, at: impl Into<At>) -> &Expr {
        let at = at.into();
        self.module(at).expr(at.id)
    }

    pub fn span(&self, at: impl Into<At>) -> Span {
        let at = at.into();
        self.module(at).span(at.id)
    }

    pub fn is_test(&self, at: impl Into<At>) -> bool {
        self.units[at.into().unit as usize].is_test
    }

    pub fn parent(&self, at: At) -> Option<At> {
        self.module(at).parent(at.id).map(|id| at.with(id))
    }

    pub fn bare(&self, at: At) -> At {
        at.with(self.module(at).bare(at.id))
    }

    pub fn word(&self, at: impl Into<At>) -> Option<&str> {
        let at = at.into();
        self.module(at).word(at.id)
    }

    pub fn expressions(&self) -> impl Iterator<Item = At> {
        let units = (0..).zip(&self.units);
        units.flat_map(|(unit, found)| found.module.ids().map(move |id| At { unit, id }))
    }
}
