//! `apply --interactive`: asks about each suggested change, then about each fix. Writes nothing.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::mem;

use crate::error::{Error, Result};
use crate::output::{Format, Look, Outcome, Setting, printable};
use crate::report::{Finding, Fix, Report};

const KEYS: &str = "[y]es, [n]o, [a]ll the rest, [q] none of the rest";

pub struct Dialogue<'a> {
    pub input: &'a mut dyn BufRead,
    pub out: &'a mut dyn Write,
    pub look: Look,
    /// Of a run that has not written yet.
    pub setting: Setting,
}

impl Dialogue<'_> {
    /// Keeps the fixes that the user accepts, and makes manual sites of the others.
    /// `run_again` turns suggestions on and gives a fresh report.
    pub fn review(
        &mut self,
        mut report: Report,
        mut run_again: impl FnMut(&[String]) -> Result<Report>,
    ) -> Result<Report> {
        // An accepted rename can bring up further suggestions, for what lies inside.
        let (mut asked, mut standing) = (BTreeSet::new(), None);
        loop {
            let accepted = self.offer_suggestions(&report.manual, &mut asked, &mut standing)?;
            if accepted.is_empty() {
                break;
            }
            report = run_again(&accepted)?;
        }
        // Asked in the order of the files, but kept in the order that ranks insertions.
        let mut fixes: Vec<(usize, Fix)> =
            mem::take(&mut report.fixes).into_iter().enumerate().collect();
        fixes.sort_by(|(_, a), (_, b)| first_site(a).cmp(&first_site(b)));
        let (total, mut standing, mut kept) = (fixes.len(), None, Vec::new());
        for (number, (rank, fix)) in fixes.into_iter().enumerate() {
            let shown = Report { fixes: vec![fix.clone()], ..Report::default() };
            let question = format!("({}/{total}) Apply this fix?", number + 1);
            if self.decide(&shown, &question, &mut standing)? {
                kept.push((rank, fix));
            } else {
                let reason = "You skipped its fix. Edit it yourself, or run `apply` again.";
                report.manual.extend(fix.left_because(reason));
            }
        }
        kept.sort_by_key(|(rank, _)| *rank);
        report.fixes = kept.into_iter().map(|(_, fix)| fix).collect();
        Ok(report)
    }

    /// Asks once about each new suggestion, showing the first site that it would fix.
    fn offer_suggestions(
        &mut self,
        manual: &[Finding],
        asked: &mut BTreeSet<String>,
        standing: &mut Option<bool>,
    ) -> Result<Vec<String>> {
        let mut sites: Vec<&Finding> = manual.iter().collect();
        sites.sort_by_key(|site| site.place());
        let mut accepted = Vec::new();
        for site in sites {
            let Some(suggestion) = &site.suggestion else { continue };
            let shown = Report { manual: vec![site.clone()], ..Report::default() };
            let question =
                format!("Accept the unproven change {} everywhere?", printable(suggestion));
            if asked.insert(suggestion.clone()) && self.decide(&shown, &question, standing)? {
                accepted.push(suggestion.clone());
            }
        }
        Ok(accepted)
    }

    /// `standing` is the answer that was given for all the rest.
    fn decide(
        &mut self,
        shown: &Report,
        question: &str,
        standing: &mut Option<bool>,
    ) -> Result<bool> {
        if let Some(answer) = *standing {
            return Ok(answer);
        }
        let setting = self.setting.clone();
        let key = self.ask(&Outcome::new(shown, &setting)?, question).map_err(|cause| {
            let remedy = "No file was changed. Answer at a terminal, or leave out --interactive.";
            Error::new(format!("a question got no answer: {cause}"), remedy)
        })?;
        let answer = matches!(key, 'y' | 'a');
        *standing = matches!(key, 'a' | 'q').then_some(answer);
        Ok(answer)
    }

    fn ask(&mut self, shown: &Outcome, question: &str) -> io::Result<char> {
        let look = if self.look == Look::Exact { Look::Plain } else { self.look };
        writeln!(self.out)?;
        Format::Text.print(shown, look, self.out)?;
        Format::Patch.print(shown, look, self.out)?;
        loop {
            write!(self.out, "{question} {KEYS}: ")?;
            self.out.flush()?;
            let mut line = String::new();
            if self.input.read_line(&mut line)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let answer = line.trim().to_lowercase();
            let word = ["yes", "no", "all", "quit"].iter().find(|word| word.starts_with(&answer));
            if let Some(key) = word.and(answer.chars().next()) {
                return Ok(key);
            }
        }
    }
}

fn first_site(fix: &Fix) -> Option<impl Ord> {
    fix.sites.iter().map(Finding::place).min()
}
