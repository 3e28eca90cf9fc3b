//! The comment that keeps a manual site reported once the edits around it would hide it. After
//! `Fence` has become `Wall`, no comparison of the SDKs speaks of `paint` any more:
//!
//! ```text
//! paint="red",  # sdkshift: todo Fence.paint was removed
//! ```

use std::sync::Arc;

use memchr::memmem;

use super::markers;
use crate::report::{Certainty, Evidence, Finding};
use crate::text::{SourceFile, Span, line_end};

pub const TODO: &str = "sdkshift: todo";

/// What the comment says of a site. Text from an SDK or a plan must not end the line.
pub fn text(site: &Finding) -> String {
    site.change.replace(|letter: char| letter.is_control() || !letter.is_ascii(), " ")
}

/// The sites that such comments keep.
pub fn find(file: &Arc<SourceFile>) -> Vec<Finding> {
    let source = &file.bytes;
    let site = |at: usize| {
        let opener = source[..at].trim_ascii_end();
        if !opener.ends_with(b"//") && !opener.ends_with(b"#") {
            return None;
        }
        let rest = &source[at + TODO.len()..line_end(source, at)];
        let rest = &rest[..memmem::find(rest, b"sdkshift:").unwrap_or(rest.len())];
        let change = String::from_utf8_lossy(rest).trim_matches([' ', '#', '/']).to_owned();
        let reach = markers::reach(source, at);
        let code = Span::new(reach.start, at).of(source);
        if is_dealt_with(&change, code) {
            return None;
        }
        let indented = code.len() - code.trim_ascii_start().len();
        Some(Finding {
            file: file.clone(),
            span: Span::new(reach.start + indented, reach.end),
            kind: "todo",
            change,
            message: "`apply` left this to a person. Deal with it, then delete the comment.".into(),
            evidence: Evidence::Old,
            respelled: None,
            suggestion: None,
            certainty: Certainty::Broken,
            source: None,
        })
    };
    memmem::find_iter(source, TODO).filter_map(site).collect()
}

/// Whether the code no longer names what was removed.
fn is_dealt_with(change: &str, code: &[u8]) -> bool {
    change.strip_suffix(" was removed").is_some_and(|subject| {
        let name = markers::letters(subject.rsplit('.').next().unwrap_or_default().as_bytes());
        memmem::find(&markers::letters(code), &name).is_none()
    })
}
