//! Python.

mod library;
mod locate;
mod lower;
mod matches;
mod scan;
mod spell;

use std::path::Path;
use std::sync::Arc;

use super::{Action, Intrinsic, Language, Locator, Method, Page, Spelled, Traits, has_extension};
use crate::api::Package;
use crate::ir::{ExprId, Module};
use crate::plan::Spelling;
use crate::project::{Runtime, Tree};
use crate::syntax::Grammar;
use crate::text::{SourceFile, Span};

static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_python::LANGUAGE.into(),
    include_str!("../../../queries/python.scm"),
);

pub struct Python;

impl Language for Python {
    fn reads(&self, path: &Path) -> bool {
        has_extension(path, &["py"])
    }

    fn traits(&self) -> &'static Traits {
        &Traits {
            spelling: Spelling::Python,
            keyword_arguments: true,
            takes_blocks: false,
            exact_types: false,
            has_pointers: false,
            passes_context: false,
            versions_in_imports: false,
            exports_are_outputs: false,
            has_undefined: false,
            promises_results: false,
            line_comment: "  #",
        }
    }

    fn package(&self, package: &Package) -> Option<String> {
        package.python.clone()
    }

    fn runtime(&self, _path: &Path) -> Option<Runtime> {
        Some(Runtime::Python)
    }

    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        GRAMMAR.syntax_errors(&file.bytes, &lower::PythonSyntax)
    }

    fn is_test(&self, path: &Path) -> bool {
        locate::is_test(path)
    }

    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String> {
        let mut module = GRAMMAR.lower(file, only, &lower::PythonSyntax)?;
        lower::export_globals(&mut module);
        Ok(module)
    }

    fn statements(&self, file: &SourceFile) -> Option<Vec<Span>> {
        scan::statements(&file.bytes)
    }

    fn specifiers(&self, source: &[u8]) -> Vec<String> {
        scan::specifiers(source)
    }

    fn locator<'a>(&self, tree: &'a Tree) -> Box<dyn Locator + 'a> {
        Box::new(locate::PythonPackages::new(tree))
    }

    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str> {
        let is_own = |part: &&str| {
            !matches!(*part, "builtins" | "typing" | "typing_extensions" | "collections" | "abc")
        };
        let parts: Vec<_> = specifier.split('.').collect();
        // These modules' names are listed as globals.
        if parts.iter().any(is_own) { parts } else { Vec::new() }
    }

    fn is_pulumis_own(&self, segments: &[&str]) -> bool {
        library::is_pulumis_own(segments)
    }

    fn intrinsic(&self, path: &str) -> Option<Intrinsic> {
        library::intrinsic(path)
    }

    fn method(&self, name: &str) -> Option<Method> {
        library::method(name)
    }

    fn spell(&self, page: Page, action: &Action) -> Spelled {
        spell::spell(page, action)
    }

    fn spell_imports(&self, page: Page, actions: &[&Action], unused: &[ExprId]) -> Spelled {
        super::imports::rewrite(page.module, &spell::IMPORTS, actions, unused)
    }
}
