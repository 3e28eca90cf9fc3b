//! What a run found. Every pass fills a `Report`, and every output format reads one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::text::{Edit, Overlap, Rendered, SourceFile, Span, render};

#[derive(Debug, Default)]
pub struct Report {
    pub upgrades: Vec<Upgrade>,
    pub fixes: Vec<Fix>,
    /// Sites that need a person.
    pub manual: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    /// Sites that are taken to be done or silenced, each with the reason, for `--verbose`.
    pub passed_over: Vec<Finding>,
    /// Advice that asks for no edit.
    pub notes: Vec<String>,
    /// Advice on the parts of the SDK that programs use.
    pub remarks: Vec<Remark>,
    /// Advice on deploying the fix of one site, each placed at that site.
    pub cautions: Vec<Finding>,
    /// With `--state`, the deployed resources that the upgrade affects, the gravest first.
    pub state: Option<Vec<Forecast>>,
    /// Every file that refers to a migrated provider, and every changed file that pins one.
    pub account: Vec<Accounted>,
}

/// Advice that may hold for many subjects, and is then given once.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub advice: String,
    /// What differs between them, or nothing: "2021-03-01 to 2023-05-01".
    pub detail: String,
    pub subject: String,
}

/// What became of one file. Whoever finds nothing to report in a file says why here; the standing
/// of a file with fixes, manual sites or a `Skipped` follows from those.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Accounted {
    pub path: PathBuf,
    pub standing: Standing,
    /// A sentence for `--verbose`: "It moves pulumi-aws from 6.83.4 to 7.48.0."
    pub why: String,
}

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Not this run's to migrate: excluded, governed by another pin, or not the project's own.
    LeftOut,
    /// It was read, and needs nothing.
    Clean,
    /// Every site in it has a fix.
    Migrated,
    /// It has a manual site or was skipped, so the run fails.
    NeedsPerson,
}

/// What the upgrade will do to one deployed resource, once the patch is applied.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Forecast {
    pub effect: Effect,
    /// Each reason with what to do, the gravest first. It does not name the resource.
    pub message: String,
    pub urn: String,
    /// The stack's state.
    pub file: PathBuf,
}

/// From the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Delete,
    Unreadable,
    Replace,
    Update,
}

impl Effect {
    pub fn word(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Unreadable => "unreadable",
            Self::Replace => "replace",
            Self::Update => "update",
        }
    }

    /// Whether it fails the run.
    pub fn is_grave(self) -> bool {
        self != Self::Update
    }
}

/// An SDK whose version change was looked at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Upgrade {
    pub package: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// What we say about one site in the user's code, placed in the file as it was read.
#[derive(Debug, Clone)]
pub struct Finding {
    pub file: Arc<SourceFile>,
    pub span: Span,
    /// The kind of change, in kebab case, stable across releases: `single-to-list`.
    pub kind: &'static str,
    /// The change in the SDK, with its subject as the first word: "compute.ServerGroup.policies is now a list".
    pub change: String,
    /// The same, if the file's language spells its names in another way than the schema.
    pub respelled: Option<String>,
    /// For a fix, what the edit does. For a manual site, why it is one and what to do.
    pub message: String,
    pub evidence: Evidence,
    /// The unproven change that would fix this site, as `Migration::accept` names it.
    pub suggestion: Option<String>,
    pub certainty: Certainty,
    /// Where the fact comes from, exactly when the site rests on a built-in reviewed plan.
    pub source: Option<String>,
}

/// Whether the change is known to reach a site. Reports list the broken sites first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// The code uses what changed: `new rds.Instance("db", { name })`.
    #[default]
    Broken,
    /// A value could not be followed, so it may: `new rds.Instance("db", JSON.parse(text))`.
    Unseen,
}

/// How we know that a site is not migrated yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// Its own text shows it.
    Old,
    /// It could be either, and is taken to have been written for the old SDK.
    Assumed,
}

/// Edits that land together or not at all.
#[derive(Debug, Clone, Default)]
pub struct Fix {
    pub sites: Vec<Finding>,
    pub edits: Vec<(Arc<SourceFile>, Edit)>,
    /// Runs on each file that it edits, once all the fixes are in.
    pub tidy: Option<Tidy>,
}

/// Finishes an edited file: from the file as it was read and as the edits leave it, to the result.
pub type Tidy = fn(&Arc<SourceFile>, Rendered) -> Rendered;

/// A file that may use the SDK but could not be handled.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub path: PathBuf,
    pub reason: String,
}

/// One file before and after its fixes.
#[derive(Debug)]
pub struct Rewrite {
    pub before: Arc<SourceFile>,
    pub after: Rendered,
}

impl Report {
    pub fn absorb(&mut self, other: Report) {
        self.upgrades.extend(other.upgrades);
        self.fixes.extend(other.fixes);
        self.manual.extend(other.manual);
        self.skipped.extend(other.skipped);
        self.passed_over.extend(other.passed_over);
        self.notes.extend(other.notes);
        self.remarks.extend(other.remarks);
        self.cautions.extend(other.cautions);
        self.account.extend(other.account);
    }

    /// The final account: each file's worst standing, once its sites are counted in.
    pub fn standings(&self) -> BTreeMap<&Path, Standing> {
        let entered = self.account.iter().map(|file| (&file.path, file.standing));
        let passed = self.passed_over.iter().map(|site| (&site.file.path, Standing::Clean));
        let edits = self.fixes.iter().flat_map(|fix| &fix.edits);
        let edited = edits.map(|(file, _)| (&file.path, Standing::Migrated));
        let left = self.manual.iter().map(|site| &site.file.path);
        let left = left.chain(self.skipped.iter().map(|file| &file.path));
        let left = left.map(|path| (path, Standing::NeedsPerson));
        let mut standings = BTreeMap::new();
        for (path, standing) in entered.chain(passed).chain(edited).chain(left) {
            let worst = standings.entry(path.as_path()).or_insert(standing);
            *worst = standing.max(*worst);
        }
        standings
    }

    /// Turns fixes into manual sites.
    pub fn withdraw(&mut self, reason: &str, mut must_go: impl FnMut(&Fix) -> bool) {
        let gone = self.fixes.extract_if(.., |fix| must_go(fix));
        self.manual.extend(gone.flat_map(|fix| fix.left_because(reason)));
    }
}

impl Fix {
    /// Its sites, as ones that need a person.
    pub fn left_because(self, reason: &str) -> impl Iterator<Item = Finding> {
        self.sites.into_iter().map(move |site| site.left_because(reason))
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.edits.iter().any(|(file, _)| file.path == path)
    }
}

impl Finding {
    pub fn place(&self) -> (&Path, Span) {
        (&self.file.path, self.span)
    }

    /// The change, as a person is told it.
    pub fn title(&self) -> &str {
        self.respelled.as_deref().unwrap_or(&self.change)
    }

    /// What changed: `compute.ServerGroup.policies`.
    pub fn subject(&self) -> &str {
        self.change.split(' ').next().unwrap_or_default()
    }

    /// `policies`.
    pub fn last_name(&self) -> &str {
        self.subject().rsplit('.').next().unwrap_or_default()
    }

    /// The same site, as one that needs a person.
    pub fn left_because(self, reason: &str) -> Self {
        Self { message: reason.into(), ..self }
    }
}

/// Applies fixes in memory, giving the files in path order. The fixes of a finished report
/// never overlap, nor does any subset of them.
pub fn rewrite<'a>(
    fixes: impl IntoIterator<Item = &'a Fix>,
) -> Result<Vec<Rewrite>, (PathBuf, Overlap)> {
    let mut by_file: BTreeMap<&Path, (_, Vec<&Edit>, Option<Tidy>)> = BTreeMap::new();
    for fix in fixes {
        for (file, edit) in &fix.edits {
            let (_, edits, tidy) = by_file.entry(&file.path).or_insert((file, Vec::new(), None));
            edits.push(edit);
            *tidy = tidy.or(fix.tidy);
        }
    }
    let rewritten =
        by_file.into_values().map(|(file, edits, tidy)| match render(&file.bytes, edits) {
            Ok(after) if let Some(tidy) = tidy => {
                Ok(Rewrite { before: file.clone(), after: tidy(file, after) })
            }
            Ok(after) => Ok(Rewrite { before: file.clone(), after }),
            Err(overlap) => Err((file.path.clone(), overlap)),
        });
    rewritten.collect()
}
