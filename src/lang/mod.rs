//! What the engine needs from a language: it lowers files to the IR, finds imported files,
//! names its library's functions and spells edits. It decides nothing.

mod action;
mod compose;
mod csharp;
mod go;
mod imports;
mod intrinsic;
mod java;
mod kotlin;
mod nominal;
mod phrase;
mod python;
mod rearrange;
mod restructure;
mod term;
mod typescript;
mod writer;
mod yaml;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use action::{Action, Spelled};
pub use intrinsic::{Given, Intrinsic, Method, TypeOperator};
pub use term::{Builtin, Carrier, Member, Op, Overridden, Retyping, Term, Typed};
pub use writer::Page;
use yaml::Yaml;
pub use yaml::heat;

use crate::api::{Api, Name, Package, Ty};
use crate::ir::{ExprId, Module};
use crate::plan::{Migration, Spelling, Symbol};
use crate::project::{Runtime, Tree};
use crate::report::{Fix, Tidy};
use crate::text::{SourceFile, Span};

pub static LANGUAGES: [&dyn Language; 8] = [
    &typescript::TypeScript,
    &python::Python,
    &kotlin::Kotlin,
    &java::Java,
    &csharp::CSharp,
    &go::Go,
    &Yaml::Pulumi,
    &Yaml::Heat,
];

/// Among a file's specifiers, says that it imports something whose name it works out.
pub const COMPUTED: &str = "*";

pub trait Language: Sync {
    fn reads(&self, path: &Path) -> bool;

    fn traits(&self) -> &'static Traits;

    /// What programs call the SDK, as the first of `segments`. `None` if it is not for them.
    fn package(&self, package: &Package) -> Option<String>;

    /// A word that each file with a site holds, if such a file may spell none of the SDK's names.
    fn telltale(&self, _package: &Package) -> Option<String> {
        None
    }

    /// Whose pins govern a file. `None` if it does not show that.
    fn runtime(&self, path: &Path) -> Option<Runtime>;

    /// Whether a file is a unit test, by the names that the language's test runners look for.
    fn is_test(&self, _path: &Path) -> bool {
        false
    }

    /// Whether programs write `DbName` for the schema's `dbName`.
    fn capitalises_names(&self) -> bool {
        false
    }

    /// Lowers a file, or only the given statements of it. `Err` is why it must be skipped.
    fn lower(&self, file: &Arc<SourceFile>, only: Option<&[Span]>) -> Result<Module, String>;

    /// How many places in a file do not parse. Every edited file is asked, so a bare parse pays.
    fn syntax_errors(&self, file: &Arc<SourceFile>) -> usize {
        self.lower(file, None).map_or(usize::MAX, |module| module.broken.len())
    }

    /// The top-level statements, if a quick scan can tell them apart with certainty.
    fn statements(&self, _file: &SourceFile) -> Option<Vec<Span>> {
        None
    }

    /// At least every specifier that the file imports, found without parsing.
    fn specifiers(&self, _source: &[u8]) -> Vec<String> {
        Vec::new()
    }

    fn locator<'a>(&self, _tree: &'a Tree) -> Box<dyn Locator + 'a> {
        Box::new(SelfContained)
    }

    /// A specifier that is not the program's own, as its package and the path below it.
    /// The Pulumi runtime is `pulumi` in every language.
    fn segments<'a>(&self, specifier: &'a str) -> Vec<&'a str>;

    /// With `versions_in_imports`, the steps of the module that a specifier means, if it leads into
    /// this version of the SDK.
    fn sdk_module<'a>(&self, _version: &Package, _specifier: &'a str) -> Option<Vec<&'a str>> {
        None
    }

    /// Likewise, the fix that moves a file's imports from the old version to the new.
    fn moved_imports(&self, _file: &Arc<SourceFile>, _migration: &Migration) -> Option<Fix> {
        None
    }

    /// Likewise, every path below the package that a file names, if a scan shows them all.
    fn sdk_names<'s>(&self, _source: &'s [u8], _: &Migration) -> Option<Vec<Vec<&'s str>>> {
        None
    }

    /// Whether a tool wrote the file, by the language's own convention.
    fn is_generated(&self, _source: &[u8]) -> bool {
        false
    }

    /// What each edited file needs once all its edits are in.
    fn tidy(&self) -> Option<Tidy> {
        None
    }

    fn symbol(&self, migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
        migration.symbol(self.traits().spelling, path)
    }

    /// Whether these `segments` lead into Pulumi's runtime or one of its providers' SDKs, whose
    /// functions change nothing that they are given.
    fn is_pulumis_own(&self, _segments: &[&str]) -> bool {
        false
    }

    /// The `segments` that a name stands for where nothing binds it, if a framework provides it.
    fn global<'a>(&self, _name: &'a str, _sdk: &'a Package) -> Option<Vec<&'a str>> {
        None
    }

    /// At least every file that has an `Exported::Global`.
    fn may_declare_globals(&self, _source: &[u8]) -> bool {
        false
    }

    /// What a dotted global or imported name does. `Config()` stands for an instance.
    fn intrinsic(&self, _path: &str) -> Option<Intrinsic> {
        None
    }

    fn method(&self, _name: &str) -> Option<Method> {
        None
    }

    /// The keys of the methods that a resource has under its own name.
    fn methods_named_after(&self, _resource: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether this first item of a list may as well be meant as the first character of a string.
    fn may_take_character(&self, _module: &Module, _access: ExprId) -> bool {
        false
    }

    /// What the language calls a property of a resource or nested type, if not what the schema does.
    /// `Err` if this form of the SDK does not show it.
    fn own_name(
        &self,
        _api: Option<&dyn Api>,
        _owner: &str,
        _name: &Name,
    ) -> Result<Option<String>, String> {
        Ok(None)
    }

    /// Whether importing all of a namespace below the package brings in a class that then clashes
    /// with any other of its name.
    fn has_class(&self, _api: &dyn Api, _namespace: &[&str], _class: &str) -> bool {
        false
    }

    /// Whether a value of this type that may be absent has another type than one that may not.
    fn wraps_optional(&self, _ty: &Ty) -> bool {
        false
    }

    /// The edits for an action. `Err` is why a person must do it.
    fn spell(&self, page: Page, action: &Action) -> Spelled;

    /// The edits for all of a file's actions about imports at once, and for the imports that the
    /// other edits left `unused`.
    fn spell_imports(&self, page: Page, actions: &[&Action], unused: &[ExprId]) -> Spelled {
        let mut edits: Vec<_> =
            unused.iter().map(|&id| imports::remove(page.module, id, unused)).collect();
        for action in actions {
            edits.extend(self.spell(page, action)?);
        }
        Ok(edits)
    }
}

/// The facts about a language that the engine's decisions depend on.
pub struct Traits {
    pub spelling: Spelling,
    /// Properties are the call's own keyword or positional arguments, not one record.
    pub keyword_arguments: bool,
    /// A resource takes one block, in which `args` and `opts` set its properties and its options.
    pub takes_blocks: bool,
    /// A compiler holds each value to the SDK's own type for it: a list holds no Outputs, an
    /// integer is not a float, and an object is of one class.
    pub exact_types: bool,
    /// An optional value is a pointer, which its users' code depends on.
    pub has_pointers: bool,
    /// The SDK's functions take a context first, and every argument must be given.
    pub passes_context: bool,
    /// An import path names one major version of the SDK.
    pub versions_in_imports: bool,
    /// What the entry file exports are the stack's outputs.
    pub exports_are_outputs: bool,
    /// What is left out is `undefined`, which differs from null.
    pub has_undefined: bool,
    /// An SDK function gives a promise of its result.
    pub promises_results: bool,
    /// With the space that goes before it after code.
    pub line_comment: &'static str,
}

/// Finds the program's own modules.
pub trait Locator: Sync {
    /// The file, or folder of modules, that a specifier means; `None` if it is third-party.
    fn locate(&self, from: &Path, specifier: &str) -> Option<PathBuf>;

    /// Where a specifier leads to one of a package's files, the next of them, in a ring.
    fn next_in_package(&self, _file: &Path) -> Option<PathBuf> {
        None
    }

    /// The module that is a member of another without being exported by it.
    fn submodule(&self, _parent: &Path, _name: &str) -> Option<PathBuf> {
        None
    }
}

struct SelfContained;

impl Locator for SelfContained {
    fn locate(&self, _from: &Path, _specifier: &str) -> Option<PathBuf> {
        None
    }
}

/// On bytes, as it runs for every file and language.
fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    let has = |extension: &&str| {
        let (stem, end) = path.split_at(path.len().saturating_sub(extension.len()));
        stem.ends_with(b".") && end.eq_ignore_ascii_case(extension.as_bytes())
    };
    extensions.iter().any(has)
}
