//! Turns the options that say where the migration comes from into a job.

use std::path::{Path, PathBuf};
use std::{fs, mem};

use super::args::Source;
use crate::base::{self, Baseline};
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::pipeline::{self, Job};
use crate::plan::{Audit, Migration, Plan};
use crate::project::{Exclusions, Scope};
use crate::report::Report;
use crate::state::Stacks;
use crate::{recipe, sdk};

/// A plan covers one provider. This line parts the plans of several in one file.
const NEXT_PLAN: &str = "# ---- next plan ----";

#[derive(Default)]
pub struct Work {
    job: Job,
    /// The notes and skipped files from reading the lockfiles.
    discovered: Report,
    baseline: Option<Baseline>,
    /// The text of the plans that hold rules, which a migration does not print.
    rule_plans: Vec<String>,
}

impl Work {
    pub fn new(source: &Source, paths: &[PathBuf], exclusions: Exclusions) -> Result<Self> {
        let mut work = Self::default();
        (work.job.paths, work.job.exclusions) = (paths.to_vec(), exclusions);
        let plans = work.read_and_derive(source)?;
        for plan in plans {
            work.add_plan(plan, source.deprecations);
        }
        Ok(work)
    }

    pub fn explain(&mut self, explains: bool) {
        self.job.explains = explains;
    }

    pub fn consult(&mut self, stacks: Stacks) {
        self.job.stacks = stacks;
    }

    pub fn forecast(&self, report: &mut Report) -> Result<()> {
        pipeline::add_forecasts(&self.job, report)
    }

    /// For `plan --check`, which needs `--from` and `--to`.
    pub fn audit(source: &Source) -> Result<Audit> {
        let mut work = Self::default();
        let plans = work.read_and_derive(source)?;
        work.job.migrations[0].0.audit(&plans)
    }

    /// Plans are read first, so that a slip in one costs no download.
    fn read_and_derive(&mut self, source: &Source) -> Result<Vec<Plan>> {
        let mut plans = Vec::new();
        for argument in &source.plans {
            plans.extend(self.read_plans(argument)?);
        }
        self.derive(source)?;
        Ok(plans)
    }

    pub fn report(&self) -> Result<Report> {
        let mut report = pipeline::run(&self.job)?;
        if let Some(baseline) = &self.baseline {
            baseline.settle(&mut report)?;
        }
        report.fixes.extend(base::move_own_pins(&report));
        report.notes.extend_from_slice(&self.discovered.notes);
        report.account.extend_from_slice(&self.discovered.account);
        report.skipped.extend_from_slice(&self.discovered.skipped);
        Ok(report)
    }

    pub fn accept(&mut self, suggestions: &[String]) {
        for (migration, _) in &mut self.job.migrations {
            suggestions.iter().for_each(|suggestion| migration.accept(suggestion));
        }
    }

    pub fn into_toml(mut self) -> Result<String> {
        let mut plans = mem::take(&mut self.rule_plans);
        for (migration, _) in &self.job.migrations {
            let plan = migration.to_toml()?;
            if !plans.contains(&plan) {
                plans.push(plan);
            }
        }
        if plans.is_empty() {
            let remedy = "Name the SDKs with --from and --to, or an earlier revision with --base.";
            let notes = self.discovered.notes.join(" ");
            return Err(Error::new(format!("there is no plan to print. {notes}"), remedy));
        }
        Ok(plans.join(&format!("\n{NEXT_PLAN}\n")))
    }

    fn derive(&mut self, source: &Source) -> Result<()> {
        let fetcher = Fetcher::new(source.offline);
        let mut pairs = Vec::new();
        if let (Some(from), Some(to)) = (&source.from, &source.to) {
            let open = |argument| sdk::open(&fetcher.locate(argument)?);
            let (old, new) = rayon::join(|| open(from), || open(to));
            let (old, new) = (old?, new?);
            // Forms differ in small ways, such as an enum member's name, that would pass for changes.
            if old.package().ecosystem != new.package().ecosystem {
                let remedy = "Give two npm packages, two Python packages or two schemas. Any such \
                              pair migrates every language.";
                return Err(Error::new("--from and --to are SDKs of different forms", remedy));
            }
            pairs.push((old, new, Scope::default()));
        } else if source.base.is_some() || source.plans.is_empty() {
            let revision = source.base.as_deref().unwrap_or("HEAD");
            let found = base::discover(revision, &self.job.paths, &self.job.exclusions, &fetcher)?;
            pairs.extend(found.bumps.into_iter().map(|bump| (bump.old, bump.new, bump.scope)));
            (self.discovered, self.baseline) = (found.report, Some(found.baseline));
        }
        for (old, new, scope) in pairs {
            self.job.migrations.push((Migration::derive(old, new, source.deprecations)?, scope));
        }
        Ok(())
    }

    /// A recipe's name wins over a file's, which `./NAME` still reaches.
    fn read_plans(&mut self, argument: &Path) -> Result<Vec<Plan>> {
        let text = match recipe::load(&argument.to_string_lossy())? {
            Some(recipe) => {
                self.job.passes.extend(recipe.pass);
                let Some(plan) = recipe.plan else { return Ok(Vec::new()) };
                plan.to_owned()
            }
            None if argument.is_dir() => return self.read_plan_folder(argument),
            None => read_plan_file(argument)?,
        };
        let (mut plans, mut lines_above) = (Vec::new(), 0);
        for part in text.split(&format!("\n{NEXT_PLAN}")) {
            // Blank lines stand in for the plans above, so that errors name the file's own lines.
            let plan = Plan::parse(&("\n".repeat(lines_above) + part), argument)?;
            lines_above += part.matches('\n').count() + 1;
            if !plan.rules.is_empty() {
                self.job.passes.push(recipe::Pass::Rules(plan.rules.clone()));
                self.rule_plans.push(part.to_owned());
            }
            plans.push(plan);
        }
        Ok(plans)
    }

    /// The files of a folder are one plan, as far as they are of the same upgrade.
    fn read_plan_folder(&mut self, folder: &Path) -> Result<Vec<Plan>> {
        let remedy = "Name a plan file, or a folder that holds some.";
        let entries = fs::read_dir(folder).map_err(|cause| Error::at(folder, cause, remedy))?;
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files
            .retain(|file| file.is_file() && file.extension().is_some_and(|found| found == "toml"));
        files.sort();
        let mut plans: Vec<Plan> = Vec::new();
        for file in &files {
            for plan in self.read_plans(file)? {
                match plans.iter_mut().find(|known| known.is_of_the_same_upgrade(&plan)) {
                    Some(known) => known.absorb(plan),
                    None => plans.push(plan),
                }
            }
        }
        if plans.is_empty() {
            return Err(Error::at(folder, "holds no .toml file", remedy));
        }
        Ok(plans)
    }

    fn add_plan(&mut self, plan: Plan, deprecations: bool) {
        let mut is_overlaid = false;
        for (migration, _) in &mut self.job.migrations {
            if plan.provider() == Some(&migration.old_package().provider) {
                migration.overlay(&plan);
                is_overlaid = true;
            }
        }
        if plan.provider().is_some() && !is_overlaid {
            self.job.migrations.push((Migration::from_plan(&plan, deprecations), Scope::default()));
        }
        let mut migrations = self.job.migrations.iter().map(|(migration, _)| migration);
        if !migrations
            .any(|it| it.has_sdks() && plan.provider() == Some(&it.old_package().provider))
        {
            self.job.unchecked_plans.push(plan);
        }
    }
}

/// PowerShell's `sdkshift plan > FILE` writes UTF-16, which its byte order mark announces.
fn read_plan_file(path: &Path) -> Result<String> {
    let remedy = "Name a plan file, or one of the recipes that `sdkshift recipes` lists.";
    let bytes = fs::read(path).map_err(|cause| Error::at(path, cause, remedy))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::at(path, "the plan is not UTF-8 text", "Save it as UTF-8.")),
    }
}
