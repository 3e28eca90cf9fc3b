//! TypeScript and JavaScript.

mod classes;
mod copies;
mod library;
mod locate;
mod lower;
mod modules;
mod scan;
mod spell;
mod statements;

use std::path::Path;
use std::sync::Arc;

use super::{Action, Intrinsic, Language, Locator, Method, Page, Spelled, Traits, has_extension};
use crate::api::Package;
use crate::ir::{ExprId, Module};
use crate::plan::Spelling;
use crate::project::{Runtime, Tree};
use crate::syntax::Grammar;
use crate::text::{SourceFile, Span};

const QUERY: &str = include_str!("../../../queries/typescript.scm");
const QUERY_WITHOUT_JSX: &str = concat!(
    include_str!("../../../queries/typescript.scm"),
    include_str!("../../../queries/typescript-without-jsx.scm")
);
const RUNTIME: &str = "@pulumi/pulumi";
const PLAIN: [&str; 3] = ["ts", "mts", "cts"];
/// These may hold JSX, which cannot be told from a `<T>` cast.
const WITH_JSX: [&str; 5] = ["tsx", "js", "jsx", "mjs", "cjs"];

static TYPESCRIPT: Grammar =
    Grammar::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), QUERY_WITHOUT_JSX);
static TSX: Grammar = Grammar::new(|| tree_sitter_typescript::LANGUAGE_TSX.into(), QUERY);

pub struct TypeScript;

impl Language for TypeScript {
    fn reads(&self, path: &Path) -> bool {
        has_extension(path, &PLAIN) || has_extension(path, &WITH_JSX)
    }

    fn traits(&self) -> &'static Traits {
        &Traits {
            spelling: Spelling::Node,
            keyword_arguments: false,
            takes_blocks: false,
            exact_types: false,
            has_pointers: false,
            passes_context: false,
            versions_in_imports: false,
            exports_are_outputs: true,
            has_undefined: true,
            promises_results: true,
            line_comment: " //",
        }
    }

    fn package(&self, package: &Package) -> Option<String> {
        package.npm.clone()
    }

    fn runtime(&self, _path: &Path) -> Option<Runtime> {
        Some(Runtime::Node)
    }

    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        grammar(file).syntax_errors(&file.bytes, &lower::ScriptSyntax)
    }

    fn is_test(&self, path: &Path) -> bool {
        locate::is_test(path)
    }

    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String> {
        let checks_absence =
            has_extension(&file.path, &PLAIN) || has_extension(&file.path, &["tsx"]);
        Ok(Module { checks_absence, ..grammar(file).lower(file, only, &lower::ScriptSyntax)? })
    }

    fn statements(&self, file: &SourceFile) -> Option<Vec<Span>> {
        scan::statements(&file.bytes)
    }

    fn specifiers(&self, source: &[u8]) -> Vec<String> {
        scan::specifiers(source)
    }

    fn locator<'a>(&self, tree: &'a Tree) -> Box<dyn Locator + 'a> {
        Box::new(locate::NodeLocator::new(tree))
    }

    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str> {
        let (package, below) = locate::split(specifier.trim_start_matches("node:"));
        let below = below.trim_end_matches(".js").split('/');
        let package = if package == RUNTIME { "pulumi" } else { package };
        [package].into_iter().chain(below.filter(|part| !matches!(*part, "" | "index"))).collect()
    }

    fn is_pulumis_own(&self, segments: &[&str]) -> bool {
        library::is_pulumis_own(segments)
    }

    fn global<'a>(&self, name: &'a str, sdk: &'a Package) -> Option<Vec<&'a str>> {
        library::global(name, sdk)
    }

    fn may_declare_globals(&self, source: &[u8]) -> bool {
        memchr::memmem::find(source, b"declare global").is_some()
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

fn grammar(file: &SourceFile) -> &'static Grammar {
    if has_extension(&file.path, &PLAIN) { &TYPESCRIPT } else { &TSX }
}
