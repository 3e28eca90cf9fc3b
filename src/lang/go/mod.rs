//! Go.

mod adapt;
mod imports;
mod layout;
mod library;
mod locate;
mod lower;
mod plain;
mod spell;
mod statements;
mod symbols;
mod tidy;
mod tokens;
mod types;

use std::path::Path;
use std::sync::Arc;

use super::{Action, Intrinsic, Language, Locator, Method, Page, Spelled, Traits, has_extension};
use crate::api::Package;
use crate::ir::{ExprId, Module};
use crate::plan::{Migration, Spelling, Symbol};
use crate::project::{Runtime, Tree};
use crate::report::{Fix, Tidy};
use crate::syntax::Grammar;
use crate::text::{SourceFile, Span};
use imports::SdkPath;

static GRAMMAR: Grammar =
    Grammar::new(|| tree_sitter_go::LANGUAGE.into(), include_str!("../../../queries/go.scm"));

/// The Go module of Pulumi's runtime, without its major.
const CORE: &str = "github.com/pulumi/pulumi/sdk";

pub struct Go;

impl Language for Go {
    fn reads(&self, path: &Path) -> bool {
        has_extension(path, &["go"]) && !locate::is_vendored(path)
    }

    fn traits(&self) -> &'static Traits {
        &Traits {
            spelling: Spelling::Node,
            keyword_arguments: false,
            takes_blocks: false,
            exact_types: true,
            has_pointers: true,
            passes_context: true,
            versions_in_imports: true,
            exports_are_outputs: false,
            has_undefined: false,
            promises_results: false,
            line_comment: " //",
        }
    }

    fn package(&self, package: &Package) -> Option<String> {
        Some(format!("pulumi-{}", package.provider))
    }

    fn telltale(&self, package: &Package) -> Option<String> {
        Some(imports::telltale(package))
    }

    fn runtime(&self, _path: &Path) -> Option<Runtime> {
        Some(Runtime::Go)
    }

    fn capitalises_names(&self) -> bool {
        true
    }

    fn is_test(&self, path: &Path) -> bool {
        path.as_os_str().as_encoded_bytes().ends_with(b"_test.go")
    }

    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        GRAMMAR.syntax_errors(&file.bytes, &lower::GoSyntax)
    }

    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String> {
        let mut module = GRAMMAR.lower(file, only, &lower::GoSyntax)?;
        module.checks_absence = true;
        statements::complete(&mut module);
        Ok(module)
    }

    fn specifiers(&self, source: &[u8]) -> Vec<String> {
        let imported = imports::specs(source).into_iter().map(|spec| spec.path);
        imported.chain([locate::SIBLING]).map(str::to_owned).collect()
    }

    fn locator<'a>(&self, tree: &'a Tree) -> Box<dyn Locator + 'a> {
        Box::new(locate::Folders::new(tree))
    }

    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str> {
        vec![if specifier.starts_with(CORE) { "pulumi" } else { specifier }]
    }

    fn sdk_module<'a>(&self, version: &Package, specifier: &'a str) -> Option<Vec<&'a str>> {
        Some(SdkPath::of_version(specifier, version)?.module)
    }

    fn moved_imports(&self, file: &Arc<SourceFile>, migration: &Migration) -> Option<Fix> {
        imports::moved(file, migration)
    }

    fn symbol(&self, migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
        symbols::find(migration, path)
    }

    fn is_pulumis_own(&self, segments: &[&str]) -> bool {
        segments[0] == "pulumi"
            || segments[0]
                .split('/')
                .nth(2)
                .is_some_and(|repository| repository.starts_with("pulumi-"))
    }

    fn intrinsic(&self, path: &str) -> Option<Intrinsic> {
        library::intrinsic(path)
    }

    fn method(&self, name: &str) -> Option<Method> {
        library::method(name)
    }

    fn methods_named_after(&self, resource: &str) -> Vec<String> {
        vec![format!("To{resource}Output"), format!("To{resource}OutputWithContext")]
    }

    fn spell(&self, page: Page, action: &Action) -> Spelled {
        spell::spell(page, action)
    }

    /// `tidy` sees what all the edits together leave unused.
    fn spell_imports(&self, page: Page, actions: &[&Action], _unused: &[ExprId]) -> Spelled {
        let edit = |action: &&Action| match action {
            Action::Reimport { access, path, local } => {
                imports::reimport(page, *access, &path[1..], local)
            }
            _ => None,
        };
        actions.iter().map(edit).collect::<Option<_>>().ok_or(super::phrase::UNWRITABLE.into())
    }

    fn tidy(&self) -> Option<Tidy> {
        Some(tidy::tidy)
    }
}
