//! Telling providers' SDKs from the other packages that changed, by the cheapest evidence that
//! decides, and opening them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Bump;
use super::compare::VersionChange;
use super::git::Repository;
use super::manifest::{Pin, core_sdk};
use crate::api::{Api, Ecosystem, Item, Object, Package, Side};
use crate::error::{Error, Result};
use crate::fetch::{Fetcher, installed};
use crate::project::Scope;
use crate::sdk;

/// Pulumi's own libraries, which are known to describe no provider.
const LIBRARIES: [&str; 4] = ["@pulumi/pulumi", "@pulumi/policy", "pulumi", "pulumi-policy"];
const SOURCES: [&str; 9] =
    ["*.py", "*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs"];

pub enum Verdict {
    Provider(Bump),
    Unrelated,
    /// It may be a provider's SDK and is not migrated, for this reason.
    LeftAlone(String),
}

/// Judges the changes of one ecosystem.
pub struct Judge<'a> {
    repository: &'a Repository,
    fetcher: &'a Fetcher,
    ecosystem: Ecosystem,
    words: Vec<String>,
    /// Where source files have those words. Most runs never need to search.
    mentions: OnceLock<Result<Vec<(PathBuf, String)>>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        repository: &'a Repository,
        fetcher: &'a Fetcher,
        ecosystem: Ecosystem,
        changes: &[VersionChange],
    ) -> Self {
        let imports = changes.iter().map(|change| &*change.new.import).chain([core_sdk(ecosystem)]);
        let words = imports.map(|import| in_source(ecosystem, import)).collect();
        Self { repository, fetcher, ecosystem, words, mentions: OnceLock::new() }
    }

    pub fn judge(&self, change: &VersionChange) -> Result<Verdict> {
        let VersionChange { old, new, scope, .. } = change;
        let name = new.release.name();
        let needs_core = old.needs_core.max(new.needs_core);
        let is_likely = is_named_like_sdk(name) || needs_core == Some(true);
        if LIBRARIES.contains(&name) || !is_likely && needs_core == Some(false) {
            return Ok(Verdict::Unrelated);
        }
        let is_imported = || self.is_mentioned(&new.import, scope);
        if !(is_likely && change.is_declared || is_imported()?) {
            return Ok(Verdict::Unrelated);
        }

        let copies = scope.included.iter().flat_map(|folder| {
            installed(self.ecosystem, &new.import, folder).into_iter().map(move |it| (folder, it))
        });
        let copy = copies.min_by_key(|(_, copy)| copy.release != new.release);
        let folder = copy.as_ref().map_or(&scope.included[0], |(folder, _)| folder);
        let unreadable = |path: &Path, error: Error| match sdk::is_library(path) {
            true if is_likely => {
                Ok(Verdict::LeftAlone(format!("it does not read as an SDK ({})", error.cause)))
            }
            true => Ok(Verdict::Unrelated),
            false => Err(Error::new(
                format!("{name} was bumped, and its SDK cannot be read: {}", error.cause),
                "Install or download it again, or give its two schemas with --from and --to.",
            )),
        };
        if let Some((_, copy)) = &copy {
            if let Err(error) = sdk::open(&copy.path) {
                return unreadable(&copy.path, error);
            }
        } else if !is_likely && let Some(verdict) = self.rule_out(new, scope, folder)? {
            return Ok(verdict);
        }

        // The outer error is from fetching, and the inner one from reading.
        let get = |pin: &Pin| {
            let path = self.fetcher.fetch(&pin.release, &pin.import, folder, &pin.hashes)?;
            Ok(sdk::open(&path).map(|api| Pinned::wrap(api, pin)).map_err(|error| (path, error)))
        };
        Ok(match rayon::join(|| get(old), || get(new)) {
            (Ok(Ok(old)), Ok(Ok(new))) if old.package().provider != new.package().provider => {
                Verdict::LeftAlone("the two are SDKs of different providers".into())
            }
            (Ok(Ok(old)), Ok(Ok(new))) => {
                Verdict::Provider(Bump { old, new, scope: scope.clone() })
            }
            (Ok(Err((old, first))), Ok(Err((new, second)))) => {
                unreadable(&old, first)?;
                unreadable(&new, second)?
            }
            (Ok(Err((path, error))), _) | (_, Ok(Err((path, error)))) => unreadable(&path, error)?,
            (Err(error), _) | (_, Err(error)) if is_imported()? => return Err(error),
            _ => Verdict::LeftAlone("it cannot be fetched, and no source file imports it".into()),
        })
    }

    /// For a package whose versions are not known, so that there is nothing to fetch.
    pub fn may_be_provider(&self, import: &str, folder: &Path, needs_core: bool) -> bool {
        !LIBRARIES.contains(&import)
            && match installed(self.ecosystem, import, folder).first() {
                Some(copy) => sdk::open(&copy.path).is_ok() || !sdk::is_library(&copy.path),
                None => needs_core || is_named_like_sdk(import),
            }
    }

    /// Spares the download of a package that nothing so far ties to Pulumi.
    fn rule_out(&self, pin: &Pin, scope: &Scope, folder: &Path) -> Result<Option<Verdict>> {
        let core = core_sdk(self.ecosystem);
        let is_project = |file: &PathBuf| file.file_stem().is_some_and(|stem| stem == "Pulumi");
        let has_project =
            self.repository.files.iter().any(|it| is_project(it) && scope.contains(it));
        if self.fetcher.cached(&pin.release, &pin.hashes).is_some() {
            return Ok(None);
        } else if !has_project && !self.is_mentioned(core, scope)? {
            return Ok(Some(Verdict::Unrelated));
        }
        let unknown = "it is not installed, and the registry could not say whether it is an SDK";
        Ok(match self.fetcher.dependencies(&pin.release, folder) {
            Ok(needs) => (!needs.iter().any(|need| need == core)).then_some(Verdict::Unrelated),
            Err(_) => Some(Verdict::LeftAlone(unknown.into())),
        })
    }

    fn is_mentioned(&self, import: &str, scope: &Scope) -> Result<bool> {
        let sources =
            if self.ecosystem == Ecosystem::Python { &SOURCES[..1] } else { &SOURCES[1..] };
        let mentions =
            self.mentions.get_or_init(|| self.repository.find_words(&self.words, sources));
        let wanted = in_source(self.ecosystem, import);
        let mut mentions = mentions.as_ref().map_err(Error::clone)?.iter();
        Ok(mentions.any(|(file, word)| *word == wanted && scope.contains(file)))
    }
}

fn is_named_like_sdk(name: &str) -> bool {
    name.contains("pulumi")
}

/// A generated Python SDK is imported by its distribution's name.
fn in_source(ecosystem: Ecosystem, import: &str) -> String {
    if ecosystem == Ecosystem::Python { import.replace('-', "_") } else { import.to_owned() }
}

/// An SDK under the name and version that the project knows it by.
struct Pinned {
    api: Arc<dyn Api>,
    package: Package,
}

impl Pinned {
    fn wrap(api: Arc<dyn Api>, pin: &Pin) -> Arc<dyn Api> {
        let mut package = api.package().clone();
        package.version = Some(pin.release.version().to_owned());
        if pin.release.ecosystem() == Ecosystem::Npm {
            package.npm = Some(pin.import.clone());
        }
        Arc::new(Self { api, package })
    }
}

impl Api for Pinned {
    fn package(&self) -> &Package {
        &self.package
    }

    fn modules(&self) -> Vec<String> {
        self.api.modules()
    }

    fn names(&self, module: &str) -> Vec<String> {
        self.api.names(module)
    }

    fn item(&self, path: &str) -> Result<Option<Arc<Item>>> {
        self.api.item(path)
    }

    fn object(&self, path: &str, side: Side) -> Result<Option<Arc<Object>>> {
        self.api.object(path, side)
    }

    fn tokens(&self, path: &str) -> Result<Vec<String>> {
        self.api.tokens(path)
    }

    fn bytes(&self) -> u64 {
        self.api.bytes()
    }
}
