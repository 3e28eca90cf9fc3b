//! Kotlin, on the builder DSL of pulumi-kotlin.

mod builders;
mod calls;
mod declarations;
mod library;
mod lower;
mod mask;
mod phrases;
mod scopes;
mod spell;
mod symbols;

use std::path::Path;
use std::sync::Arc;

use super::nominal::jvm;
use super::nominal::packages::{Packages, Projects};
use super::{
    Action, Intrinsic, Language, Locator, Method, Page, Spelled, Traits, has_extension, nominal,
};
use crate::api::Package;
use crate::ir::{ExprId, Module};
use crate::plan::{Migration, Symbol};
use crate::project::{Runtime, Tree};
use crate::syntax::Grammar;
use crate::text::{SourceFile, Span};

static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_kotlin_ng::LANGUAGE.into(),
    include_str!("../../../queries/kotlin.scm"),
);

static PROJECTS: Projects = Projects {
    is_source: |path| has_extension(path, &["kt"]),
    is_build_file: jvm::is_build_file,
    packages: jvm::declared_package,
};

pub struct Kotlin;

impl Language for Kotlin {
    fn reads(&self, path: &Path) -> bool {
        has_extension(path, &["kt", "kts"])
    }

    fn traits(&self) -> &'static Traits {
        &Traits { takes_blocks: true, promises_results: false, ..nominal::TRAITS }
    }

    fn package(&self, package: &Package) -> Option<String> {
        Some(jvm::package(package))
    }

    fn telltale(&self, package: &Package) -> Option<String> {
        self.package(package)
    }

    fn runtime(&self, _path: &Path) -> Option<Runtime> {
        Some(Runtime::Jvm)
    }

    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        GRAMMAR.syntax_errors(&file.bytes, &lower::SYNTAX)
    }

    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String> {
        let mut module = GRAMMAR.lower(file, only, &lower::SYNTAX)?;
        module.loops_see_pairs = true;
        scopes::complete(&mut module);
        builders::find(&mut module);
        Ok(module)
    }

    fn specifiers(&self, source: &[u8]) -> Vec<String> {
        jvm::specifiers(source)
    }

    fn locator<'a>(&self, tree: &'a Tree) -> Box<dyn Locator + 'a> {
        Box::new(Packages::new(tree, &PROJECTS))
    }

    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str> {
        jvm::segments(specifier)
    }

    fn symbol(&self, migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
        symbols::find(migration, path)
    }

    fn is_pulumis_own(&self, segments: &[&str]) -> bool {
        jvm::is_pulumis_own(segments)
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
