//! C#.

mod library;
mod lower;
mod names;
mod namespaces;
mod objects;
mod phrases;
mod reads;
mod spell;
mod symbols;

use std::path::Path;
use std::sync::Arc;

use super::nominal::packages::Packages;
use super::{
    Action, Intrinsic, Language, Locator, Method, Page, Spelled, Traits, has_extension, nominal,
};
use crate::api::{Api, Name, Package, Ty};
use crate::ir::Module;
use crate::plan::{Migration, Symbol};
use crate::project::{Runtime, Tree};
use crate::syntax::Grammar;
use crate::text::{SourceFile, Span};

static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_c_sharp::LANGUAGE.into(),
    include_str!("../../../queries/csharp.scm"),
);

pub struct CSharp;

impl Language for CSharp {
    fn reads(&self, path: &Path) -> bool {
        has_extension(path, &["cs", "csproj"])
    }

    fn traits(&self) -> &'static Traits {
        &nominal::TRAITS
    }

    fn package(&self, package: &Package) -> Option<String> {
        Some(namespaces::package(package))
    }

    fn telltale(&self, package: &Package) -> Option<String> {
        self.package(package)
    }

    fn runtime(&self, _: &Path) -> Option<Runtime> {
        Some(Runtime::Dotnet)
    }

    fn capitalises_names(&self) -> bool {
        true
    }

    fn is_test(&self, path: &Path) -> bool {
        let name = path.file_stem().unwrap_or_default().as_encoded_bytes();
        name.ends_with(b"Tests") || name.ends_with(b"Test")
    }

    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String> {
        if namespaces::is_project(&file.path) {
            return Ok(namespaces::lower_project(file));
        }
        let mut module = GRAMMAR.lower(file, only, &lower::SYNTAX)?;
        (module.loops_see_pairs, module.checks_absence) = (true, true);
        objects::complete(&mut module);
        namespaces::connect(&mut module);
        Ok(module)
    }

    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        GRAMMAR.syntax_errors(&file.bytes, &lower::SYNTAX)
    }

    fn specifiers(&self, source: &[u8]) -> Vec<String> {
        namespaces::specifiers(source)
    }

    fn locator<'a>(&self, tree: &'a Tree) -> Box<dyn Locator + 'a> {
        Box::new(Packages::new(tree, &namespaces::PROJECTS))
    }

    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str> {
        namespaces::segments(specifier)
    }

    fn symbol(&self, migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
        symbols::find(migration, path)
    }

    fn is_pulumis_own(&self, segments: &[&str]) -> bool {
        segments[0].starts_with("pulumi") && segments[0] != "pulumi.policy"
    }

    fn intrinsic(&self, path: &str) -> Option<Intrinsic> {
        library::intrinsic(path)
    }

    fn method(&self, name: &str) -> Option<Method> {
        library::method(name)
    }

    fn own_name(
        &self,
        api: Option<&dyn Api>,
        owner: &str,
        name: &Name,
    ) -> Result<Option<String>, String> {
        symbols::own_name(api, owner, name)
    }

    fn has_class(&self, api: &dyn Api, namespace: &[&str], class: &str) -> bool {
        symbols::has_class(api, namespace, class)
    }

    fn wraps_optional(&self, ty: &Ty) -> bool {
        spell::is_value_type(ty)
    }

    fn spell(&self, page: Page, action: &Action) -> Spelled {
        spell::spell(page, action)
    }
}
