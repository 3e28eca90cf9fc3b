//! The languages that are written in YAML. They share their lowering of data and all spelling.

pub mod heat;
mod interpolation;
mod lower;
mod pulumi;
mod spell;

use std::path::Path;
use std::sync::Arc;

use super::{Action, Given, Intrinsic, Language, Op, Page, Spelled, Traits, has_extension};
use crate::api::Package;
use crate::ir::Module;
use crate::plan::{Migration, Spelling, Symbol};
use crate::project::Runtime;
use crate::text::{SourceFile, Span};

/// The names under which lowering calls intrinsics.
const DATA: &str = "data";
const EXPORT: &str = "export";

pub enum Yaml {
    Pulumi,
    Heat,
}

impl Language for Yaml {
    fn reads(&self, path: &Path) -> bool {
        match self {
            Self::Pulumi => pulumi::is_pulumi_file(path),
            Self::Heat => has_extension(path, &heat::EXTENSIONS) && !pulumi::is_pulumi_file(path),
        }
    }

    fn traits(&self) -> &'static Traits {
        &Traits {
            spelling: Spelling::Schema,
            keyword_arguments: false,
            takes_blocks: false,
            exact_types: false,
            has_pointers: false,
            passes_context: false,
            versions_in_imports: false,
            exports_are_outputs: false,
            has_undefined: false,
            promises_results: false,
            line_comment: " #",
        }
    }

    fn package(&self, sdk: &Package) -> Option<String> {
        let migrates = matches!(self, Self::Pulumi) || sdk.provider == heat::PROVIDER;
        migrates.then(|| package(&sdk.provider))
    }

    fn runtime(&self, path: &Path) -> Option<Runtime> {
        pulumi::runtime(path)
    }

    fn telltale(&self, sdk: &Package) -> Option<String> {
        Some(match self {
            Self::Pulumi => sdk.provider.clone(),
            Self::Heat => heat::VERSION_KEY.into(),
        })
    }

    /// A template can name nothing else.
    fn is_pulumis_own(&self, _segments: &[&str]) -> bool {
        true
    }

    fn lower(&self, file: &Arc<SourceFile>, _only: Option<&[Span]>) -> Result<Module, String> {
        match self {
            Self::Pulumi => pulumi::lower(file),
            Self::Heat => heat::lower(file),
        }
    }

    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str> {
        specifier.splitn(2, ' ').collect()
    }

    fn symbol(&self, migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
        let [token] = path else { return None };
        // Pulumi finds a type whatever the case of its name's first letter.
        let (module, name) = token.rsplit_once(':')?;
        let (first, rest) = name.split_at_checked(1)?;
        let other =
            if first == first.to_lowercase() { first.to_uppercase() } else { first.to_lowercase() };
        migration.by_token(token).or_else(|| migration.by_token(&format!("{module}:{other}{rest}")))
    }

    fn intrinsic(&self, path: &str) -> Option<Intrinsic> {
        match path {
            DATA => Some(Intrinsic::Gives(Given::DATA)),
            EXPORT => Some(Intrinsic::Export),
            _ => None,
        }
    }

    fn spell(&self, page: Page, action: &Action) -> Spelled {
        match (self, action) {
            (Self::Heat, Action::Adapt { op: Op::IfPresent { .. }, .. }) => {
                Err(heat::MAY_BE_EMPTY.into())
            }
            _ => spell::spell(page.module, action),
        }
    }
}

/// Lowering imports each resource and function as this, a space and its type token.
fn package(provider: &str) -> String {
    format!("pulumi-{provider}")
}
