//! The account of one migration. Every file that refers to the provider gets a verdict here, and
//! is skipped unless something vouches for it. An all-clear is never what is left over.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::aside::set_aside;
use super::mention::{Mention, Mentions};
use super::migrate::Run;
use super::{todo, unread};
use crate::api::Ecosystem;
use crate::lang::{LANGUAGES, Language};
use crate::project::Runtime;
use crate::report::{Accounted, Finding, Report, Skipped, Standing};
use crate::text::SourceFile;

/// What was seen in the files that the analysis read, so that none is read twice.
pub struct Sightings<'a> {
    pub(super) mentions: &'a Mentions,
    files: Mutex<FxHashMap<PathBuf, Sighting>>,
}

#[derive(Default)]
struct Sighting {
    mention: Option<Mention>,
    todos: Vec<Finding>,
}

pub(super) enum FileVerdict {
    LeftOut(&'static str),
    /// A language has analysed it. Its sites, if it has any, are in the report.
    Analysed,
    Skipped(String),
}

impl<'a> Sightings<'a> {
    pub fn new(mentions: &'a Mentions) -> Self {
        Self { mentions, files: Mutex::default() }
    }

    pub fn note(&self, file: &Arc<SourceFile>) {
        let sighting = self.look_at(file);
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        files.insert(file.path.clone(), sighting);
    }

    fn look_at(&self, file: &Arc<SourceFile>) -> Sighting {
        Sighting { mention: self.mentions.best(&file.bytes), todos: todo::find(file) }
    }
}

/// With `explains`, it also reads files that cannot hold code, and says more of the clean ones.
pub fn close(run: &Run, explains: bool) -> Report {
    let mut report = Report::default();
    let mut seen = std::mem::take(&mut *run.sightings.files.lock().expect("no reader panics"));
    let unseen = run.writable.files.par_iter().filter(|path| !seen.contains_key(*path));
    let read = |path: &PathBuf| {
        let must_read = language(run, path).is_some() || run.writable.roots.contains(path);
        if !(explains || must_read || unread::may_be_code(path)) {
            return None;
        }
        match run.readable.read(path) {
            Ok(file) => Some(Ok((path.clone(), run.sightings.look_at(&file)))),
            Err(skipped) => {
                let is_code = unread::language(path).is_some() || unread::is_notebook(path);
                ((must_read || is_code) && is_governed(run, path, None)).then_some(Err(skipped))
            }
        }
    };
    for result in unseen.filter_map(read).collect::<Vec<_>>() {
        match result {
            Ok((path, sighting)) => drop(seen.insert(path, sighting)),
            Err(skipped) => report.skipped.push(skipped),
        }
    }

    let mut referring = Vec::new();
    for path in &run.writable.files {
        let Some(Sighting { mention, todos }) = seen.remove(path) else { continue };
        if !todos.is_empty() && language(run, path).is_some() && is_governed(run, path, None) {
            report.manual.extend(todos);
        }
        referring.extend(mention.map(|mention| (path.as_path(), mention)));
    }
    let auditor = Auditor::new(run, &referring, explains);
    let verdicts = referring.par_iter().map(|(path, mention)| auditor.verdict(path, mention));
    for ((path, mention), verdict) in referring.iter().zip(verdicts.collect::<Vec<_>>()) {
        enter(&mut report, path, verdict, || auditor.why_clean(path, mention));
    }
    for (path, verdict) in set_aside(run, &referring, explains) {
        enter(&mut report, path, verdict, String::new);
    }
    report
}

fn enter(report: &mut Report, path: &Path, verdict: FileVerdict, why_clean: impl Fn() -> String) {
    let path = path.to_owned();
    let (standing, why) = match verdict {
        FileVerdict::Skipped(reason) => return report.skipped.push(Skipped { path, reason }),
        FileVerdict::LeftOut(why) => (Standing::LeftOut, why.to_owned()),
        FileVerdict::Analysed => (Standing::Clean, why_clean()),
    };
    report.account.push(Accounted { path, standing, why });
}

/// The language that migrates a file for this SDK, and what it calls the SDK.
pub(super) fn language(run: &Run, path: &Path) -> Option<(&'static dyn Language, String)> {
    let mut readers = LANGUAGES.iter().filter(|language| language.reads(path));
    readers.find_map(|&language| Some((language, language.package(run.migration.old_package())?)))
}

pub(super) fn is_governed(run: &Run, path: &Path, mention: Option<&Mention>) -> bool {
    let runtime = || match language(run, path) {
        Some((language, _)) => language.runtime(path),
        None => mention.and_then(Mention::runtime),
    };
    run.writable.is_in(run.scope, path) && run.scope.admits(runtime)
}

struct Auditor<'a> {
    run: &'a Run<'a>,
    /// The runtimes in which the SDK surely has the name that the analysis looked for.
    surely_named: Vec<Runtime>,
    /// What could not be read in the SDKs: the name that a file would spell, and the cause.
    faults: Vec<(Option<String>, String)>,
    changed_words: Option<AhoCorasick>,
}

impl<'a> Auditor<'a> {
    fn new(run: &'a Run<'a>, referring: &[(&Path, Mention)], explains: bool) -> Self {
        let sdk = run.migration.old_package();
        let mut surely_named = Vec::new();
        for (runtime, form, name) in [
            (Runtime::Node, Ecosystem::Npm, &sdk.npm),
            (Runtime::Python, Ecosystem::Python, &sdk.python),
        ] {
            let is_used = referring.iter().any(|(_, it)| Some(&it.name) == name.as_ref());
            surely_named.extend((sdk.ecosystem == Some(form) || is_used).then_some(runtime));
        }
        let faults = run.migration.unreadable().into_iter();
        let faults = faults.map(|fault| (declared_name(&fault.cause), fault.cause)).collect();
        let changed_words = explains.then(|| {
            let mut builder = AhoCorasick::builder();
            builder.match_kind(aho_corasick::MatchKind::LeftmostLongest);
            builder.build(run.migration.affected_words()).expect("an SDK's names fit an automaton")
        });
        Self { run, surely_named, faults, changed_words }
    }

    fn verdict(&self, path: &Path, mention: &Mention) -> FileVerdict {
        let (run, name) = (self.run, &mention.name);
        if !is_governed(run, path, Some(mention)) {
            return FileVerdict::LeftOut("The pin that changed does not govern it.");
        }
        let Some((language, expected)) = language(run, path) else {
            return self.unread(path, mention);
        };
        if language.traits().versions_in_imports && self.imports_other_version(language, path) {
            return FileVerdict::LeftOut("It imports neither of the two versions.");
        }
        let runtime = mention.runtime().filter(|it| matches!(it, Runtime::Node | Runtime::Python));
        if mention.is_use
            && *name != expected
            && runtime.is_some_and(|it| {
                !self.surely_named.contains(&it) && language.runtime(path) == Some(it)
            })
        {
            return FileVerdict::Skipped(format!(
                "It imports {name}, and the SDK was taken to be {expected}. If they are the same, \
                 give --from and --to as {name}, or state that name in the plan."
            ));
        }
        // A third party's namespace follows no rule, and only its schema states it.
        let is_typed = matches!(language.runtime(path), Some(Runtime::Dotnet | Runtime::Jvm));
        if is_typed && mention.is_use && name.contains('.') && !name.eq_ignore_ascii_case(&expected)
        {
            return FileVerdict::Skipped(format!(
                "It imports {name}, and the SDK was taken to be {expected}. If they are the same, \
                 give its two schemas with --from and --to."
            ));
        }
        let source = || run.readable.read(path).map(|file| file.bytes.clone()).unwrap_or_default();
        let is_java_sdk = |it: Mention| it.name.contains('.') && !it.below.contains(".kotlin");
        if matches!(&*unread::extension(path), "kt" | "kts")
            && run.sightings.mentions.all(&source()).any(is_java_sdk)
        {
            return self.unsupported("Kotlin on the Java SDK");
        }
        let text = if self.faults.is_empty() { String::new() } else { folded(&source()) };
        match self.faults.iter().find(|(name, _)| name.as_ref().is_none_or(|it| text.contains(it)))
        {
            Some((_, cause)) => FileVerdict::Skipped(format!(
                "It may use a part of the SDK that cannot be compared ({cause}). Download the SDK \
                 again, or give its two schemas with --from and --to."
            )),
            None => FileVerdict::Analysed,
        }
    }

    fn imports_other_version(&self, language: &dyn Language, path: &Path) -> bool {
        let versions = [self.run.migration.old_package(), self.run.migration.new_package()];
        let is_ours =
            |it: &String| versions.iter().any(|version| language.sdk_module(version, it).is_some());
        self.changed_words.is_some()
            && self
                .run
                .readable
                .read(path)
                .is_ok_and(|file| !language.specifiers(&file.bytes).iter().any(is_ours))
    }

    fn unread(&self, path: &Path, mention: &Mention) -> FileVerdict {
        let is_code =
            !unread::is_prose_or_data(path) || self.run.writable.roots.iter().any(|it| it == path);
        match unread::language(path) {
            None if unread::extension(path) == "go" => {
                FileVerdict::LeftOut("`go mod vendor` writes it.")
            }
            Some(language) if mention.runtime().is_some() => self.unsupported(language),
            _ if mention.is_use && is_code => FileVerdict::Skipped(format!(
                "It uses {}, and sdkshift does not read such a file. Migrate it by hand, then \
                 leave it out with --exclude.",
                mention.name
            )),
            _ => FileVerdict::LeftOut("It names the provider, and is not code that uses it."),
        }
    }

    fn unsupported(&self, language: &str) -> FileVerdict {
        let provider = &self.run.migration.old_package().provider;
        let reason =
            format!("It uses the {provider} SDK, and sdkshift does not migrate {language}.");
        FileVerdict::Skipped(reason)
    }

    fn why_clean(&self, path: &Path, mention: &Mention) -> String {
        let name = &mention.name;
        let Some(words) = &self.changed_words else { return format!("It refers to {name}.") };
        let Ok(file) = self.run.readable.read(path) else { return String::new() };
        let spelled = words.find_iter(&file.bytes).map(|found| &file.bytes[found.range()]);
        let spelled: std::collections::BTreeSet<_> = spelled.map(String::from_utf8_lossy).collect();
        if spelled.is_empty() {
            return format!("It refers to {name}, and spells the name of nothing that changed.");
        }
        format!(
            "It refers to {name} and spells {}, where something changed. Nothing in it sets or \
             reads a changed part in the old way.",
            Vec::from_iter(spelled).join(", ")
        )
    }
}

/// `getzone` for a fault in `dns/get_zone.py`. `None` for a file that declares many things.
fn declared_name(cause: &str) -> Option<String> {
    const SHARED: [&str; 7] = ["index", "init", "input", "inputs", "output", "outputs", "provider"];
    let file = cause.split(": ").next()?.rsplit(['/', '\\']).next()?;
    let stem = [".d.ts", ".js", ".py"].iter().find_map(|end| file.strip_suffix(end))?;
    Some(folded(stem.as_bytes())).filter(|name| name != "enums" && !SHARED.contains(&&**name))
}

fn folded(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace('_', "").to_ascii_lowercase()
}
