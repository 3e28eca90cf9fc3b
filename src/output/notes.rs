//! Notes, each given once with all that it concerns.

use std::collections::BTreeMap;

use super::Outcome;

/// How many of a note's places or subjects a person is shown.
pub const SHOWN: usize = 10;

pub struct Note<'a> {
    pub message: &'a str,
    pub concerns: Vec<String>,
}

/// What concerns the edits comes first, and what concerns the whole run last, nearest the prompt.
pub fn all<'a>(outcome: &Outcome<'a>) -> Vec<Note<'a>> {
    let mut places = BTreeMap::<&str, Vec<String>>::new();
    for site in &outcome.cautions {
        let place =
            format!("{}:{}", outcome.local(&site.finding.file.path), site.region.start.line);
        let known = places.entry(&site.finding.message).or_default();
        if known.last() != Some(&place) {
            known.push(place);
        }
    }
    let cautions = places.into_iter().map(|(message, concerns)| Note { message, concerns });
    cautions.chain(placeless(outcome)).collect()
}

pub fn placeless<'a>(outcome: &Outcome<'a>) -> Vec<Note<'a>> {
    let remarks = Vec::from_iter(outcome.remarks.iter().copied());
    let mut notes = Vec::new();
    for same in remarks.chunk_by(|a, b| a.advice == b.advice) {
        let mut concerns = Vec::new();
        for alike in same.chunk_by(|a, b| a.detail == b.detail) {
            let subjects = alike.iter().map(|remark| remark.subject.clone());
            match &*alike[0].detail {
                "" => concerns.extend(subjects),
                detail => {
                    concerns.push(format!("{} ({detail})", Vec::from_iter(subjects).join(", ")))
                }
            }
        }
        concerns.sort();
        notes.push(Note { message: &same[0].advice, concerns });
    }
    notes.extend(outcome.notes.iter().map(|message| Note { message, concerns: Vec::new() }));
    notes
}

impl Note<'_> {
    /// As one paragraph, with at most so many of the things that it concerns.
    pub fn paragraph(&self, most: usize) -> String {
        let (shown, rest) = self.concerns.split_at(most.min(self.concerns.len()));
        match (shown, rest.len()) {
            ([], _) => self.message.to_owned(),
            ([only], 0) => format!("{only}: {}", self.message),
            (_, 0) => format!("{} This concerns {}.", self.message, shown.join("; ")),
            (_, more) => {
                format!("{} This concerns {}; and {more} more.", self.message, shown.join("; "))
            }
        }
    }
}
