//! Java.

mod calls;
mod imports;
mod library;
mod lower;
mod phrases;
mod reads;
mod spell;
mod symbols;

use std::path::Path;
use std::sync::Arc;

use super::nominal::jvm;
use super::nominal::packages::{Packages, Projects};
use super::{
    Action, Intrinsic, Language, Locator, Method, Page, Spelled, Traits, has_extension, nominal,
};
use crate::api::{Package, Ty};
use crate::ir::Module;
use crate::plan::{Migration, Symbol};
use crate::project::{Runtime, Tree};
use crate::syntax::Grammar;
use crate::text::{SourceFile, Span};

static GRAMMAR: Grammar =
    Grammar::new(|| tree_sitter_java::LANGUAGE.into(), include_str!("../../../queries/java.scm"));

static PROJECTS: Projects = Projects {
    is_source: |path| Java.reads(path),
    is_build_file: jvm::is_build_file,
    packages: jvm::declared_package,
};

pub struct Java;

impl Language for Java {
    fn reads(&self, path: &Path) -> bool {
        has_extension(path, &["java"])
    }

    fn traits(&self) -> &'static Traits {
        &nominal::TRAITS
    }

    fn package(&self, package: &Package) -> Option<String> {
        Some(jvm::package(package))
    }

    fn telltale(&self, package: &Package) -> Option<String> {
        self.package(package)
    }

    fn runtime(&self, _: &Path) -> Option<Runtime> {
        Some(Runtime::Jvm)
    }

    fn is_test(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| folder.ends_with("src/test"))
    }

    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String> {
        let mut module = GRAMMAR.lower(file, only, &lower::SYNTAX)?;
        (module.loops_see_pairs, module.checks_absence) = (true, true);
        lower::complete(&mut module);
        Ok(module)
    }

    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        GRAMMAR.syntax_errors(&file.bytes, &lower::SYNTAX)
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

    fn wraps_optional(&self, _: &Ty) -> bool {
        true
    }

    fn spell(&self, page: Page, action: &Action) -> Spelled {
        spell::spell(page, action)
    }
}
