//! Kotlin, on the builder DSL of pulumi-kotlin.

mod builders;
mod calls;
mod declarations;
mod library;
mod locate;
mod lower;
mod mask;
mod moves;
mod scopes;
mod spell;
mod symbols;

use std::path::Path;
use std::sync::Arc;

use super::{Action, Intrinsic, Language, Locator, Method, Page, Spelled, Traits, has_extension};
use crate::api::Package;
use crate::ir::{ExprId, Module};
use crate::plan::{Migration, Spelling, Symbol};
use crate::project::{Runtime, Tree};
use crate::syntax::Grammar;
use crate::text::{SourceFile, Span};

static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_kotlin_ng::LANGUAGE.into(),
    include_str!("../../../queries/kotlin.scm"),
);

/// The package that holds Pulumi's runtime and every provider's package.
const PULUMI: &str = "com.pulumi";

pub struct Kotlin;

impl Language for Kotlin {
    fn reads(&self, path: &Path) -> bool {
        has_extension(path, &["kt", "kts"])
    }

    fn traits(&self) -> &'static Traits {
        &Traits {
            spelling: Spelling::Node,
            keyword_arguments: false,
            has_builders: true,
            exact_types: true,
            exports_are_outputs: false,
            has_undefined: false,
            promises_results: false,
            line_comment: " //",
        }
    }

    fn package(&self, package: &Package) -> Option<String> {
        let name = package.provider.replace('-', "");
        Some(format!("{PULUMI}.{name}"))
    }

    fn telltale(&self, package: &Package) -> Option<String> {
        self.package(package)
    }

    fn runtime(&self, _path: &Path) -> Option<Runtime> {
        Some(Runtime::Jvm)
    }

    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        GRAMMAR.syntax_errors(&file.bytes, &lower::Syntax)
    }

    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String> {
        let mut module = GRAMMAR.lower(file, only, &lower::Syntax)?;
        module.loops_see_pairs = true;
        scopes::complete(&mut module);
        builders::find(&mut module);
        Ok(module)
    }

    fn specifiers(&self, source: &[u8]) -> Vec<String> {
        locate::specifiers(source)
    }

    fn locator<'a>(&self, tree: &'a Tree) -> Box<dyn Locator + 'a> {
        Box::new(locate::Packages::new(tree))
    }

    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str> {
        let Some(below) = specifier.strip_prefix(PULUMI) else {
            return specifier.split('.').collect();
        };
        let mut steps = below.split('.').skip(1);
        let (first, rest) = match steps.next() {
            None | Some("core" | "kotlin" | "resources" | "asset") => {
                ("pulumi", steps.filter(|step| step.starts_with(char::is_uppercase)).collect())
            }
            Some(provider) => {
                (&specifier[..PULUMI.len() + 1 + provider.len()], Vec::from_iter(steps))
            }
        };
        [vec![first], rest].concat()
    }

    fn symbol(&self, migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
        symbols::find(migration, path)
    }

    fn is_pulumis_own(&self, segments: &[&str]) -> bool {
        segments[0] == "pulumi" || segments[0].starts_with("com.pulumi")
    }

    fn intrinsic(&self, path: &str) -> Option<Intrinsic> {
        library::intrinsic(path)
    }

    fn method(&self, name: &str) -> Option<Method> {
        library::method(name)
    }

    /// Strings have `single()` and `firstOrNull()` too, but programs hardly use those on one.
    fn may_take_character(&self, module: &Module, access: ExprId) -> bool {
        ["[0]", ".get(0)", ".first()"]
            .iter()
            .any(|end| module.text(access).ends_with(end.as_bytes()))
    }

    fn spell(&self, page: Page, action: &Action) -> Spelled {
        spell::spell(page, action)
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
