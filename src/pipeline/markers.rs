//! The comments that say a site is done where its code cannot. A marker names its change, so
//! that it says nothing of the next migration:
//!
//! ```text
//! export const first = group.policies; // sdkshift: migrated ServerGroup.policies (list-to-single)
//! ```

use std::path::Path;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::signs::is_name_byte;
use crate::analyze::Program;
use crate::ir::Module;
use crate::report::{Evidence, Finding, Report};
use crate::text::{Span, indentation, line_end, line_start};

pub const MIGRATED: &str = "sdkshift: migrated";
const MARKED: &str = "A comment marks it as migrated.";

/// `ServerGroup.policies (list-to-single)`, for "compute.ServerGroup.policies is now a single value".
pub fn name(site: &Finding) -> String {
    let subject = site.subject();
    let start = subject.rmatch_indices('.').nth(1).map_or(0, |(dot, _)| dot + 1);
    format!("{} ({})", &subject[start..], site.kind)
}

/// Why a site on a line with a bare marker is left to a person.
pub fn bare_marker_doubt(site: &Finding) -> String {
    format!(
        "The line's `{MIGRATED}` does not say for which change. If this one is made, write \
         `{MIGRATED} {}`. If not, delete the comment and run sdkshift again.",
        name(site)
    )
}

/// Takes the sites that are marked as done out of a program's report.
pub fn drop_marked(program: &Program, report: &mut Report) {
    let markers = Markers::of(program);
    if !markers.0.is_empty() {
        let is_done = |site: &Finding| markers.say(site) == Says::Done;
        let is_marked = |site: &Finding| markers.say(site) != Says::Nothing;
        let done = report.manual.extract_if(.., |site| is_done(site));
        report.passed_over.extend(done.map(|site| site.left_because(MARKED)));
        let mut doubtful: Vec<Finding> = report.manual.extract_if(.., |it| is_marked(it)).collect();
        let marked = report.fixes.extract_if(.., |fix| fix.sites.iter().any(is_marked));
        for site in marked.flat_map(|fix| fix.sites) {
            match markers.say(&site) {
                Says::Done => report.passed_over.push(site.left_because(MARKED)),
                Says::Unclear => doubtful.push(site),
                Says::Nothing => report.manual.push(site.left_because(
                    "It must change together with a site that is marked as migrated. Migrate \
                     this one to match.",
                )),
            }
        }
        for site in doubtful {
            let doubt = bare_marker_doubt(&site);
            report.manual.push(site.left_because(&doubt));
        }
    }
    // Advice to mark a line gives the whole comment to paste.
    let bare = format!("mark the line `{MIGRATED}`");
    for site in report.manual.iter_mut().filter(|site| site.message.contains(&bare)) {
        let named = format!("mark the line `{MIGRATED} {}`", name(site));
        site.message = site.message.replace(&bare, &named);
    }
}

#[derive(PartialEq, Eq)]
enum Says {
    Nothing,
    Done,
    /// A bare marker, which may be for this site or for another on its line.
    Unclear,
}

/// The markers of each file that has any.
pub struct Markers<'a>(FxHashMap<&'a Path, (&'a Module, Vec<Marker<'a>>)>);

struct Marker<'a> {
    /// The code that it speaks of, and itself.
    reach: Span,
    /// What follows the words; `None` if that names no change.
    names: Option<&'a [u8]>,
}

impl<'a> Markers<'a> {
    pub fn of(program: &'a Program) -> Self {
        let mut files = FxHashMap::default();
        for unit in &program.units {
            let file = &unit.module.file;
            let found = memmem::find_iter(&file.bytes, MIGRATED);
            let markers: Vec<_> = found.map(|at| Marker::read(&file.bytes, at)).collect();
            if !markers.is_empty() {
                files.insert(file.path.as_path(), (&*unit.module, markers));
            }
        }
        Self(files)
    }

    pub fn is_bare_at(&self, site: &Finding) -> bool {
        self.near(site).any(|marker| marker.names.is_none())
    }

    fn near(&self, site: &Finding) -> impl Iterator<Item = &Marker<'a>> {
        let start = site.span.start;
        self.0.get(site.file.path.as_path()).into_iter().flat_map(move |(module, markers)| {
            // A comment cannot stand inside a string of several lines, so it may come further down.
            let covered = module.comment_place(start).0;
            let first = markers.partition_point(|it| it.reach.end < covered.start.min(start));
            let is_near = move |marker: &&Marker| {
                marker.reach.contains(Span::at(start)) || marker.reach.overlaps(covered)
            };
            markers[first..].iter().take(NEAREST).filter(is_near)
        })
    }

    fn say(&self, site: &Finding) -> Says {
        let wanted = format!(" {}", name(site));
        let mut says = Says::Nothing;
        for marker in self.near(site) {
            match marker.names {
                Some(names) if memmem::find(names, wanted.as_bytes()).is_some() => {
                    return Says::Done;
                }
                None if may_be_meant_by_bare(site) => {
                    // A value may be converted again, but it becomes single only once.
                    let is_alone =
                        site.kind != "converted" && !has_other_property(site, marker.reach);
                    says = if is_alone { Says::Done } else { Says::Unclear };
                }
                _ => {}
            }
        }
        says
    }
}

/// How many markers after a site may speak of it. It keeps a file full of them linear.
const NEAREST: usize = 64;

impl<'a> Marker<'a> {
    fn read(source: &'a [u8], at: usize) -> Self {
        let (start, end) = (line_start(source, at), line_end(source, at));
        let rest = &source[at + MIGRATED.len()..end];
        let rest = &rest[..memmem::find(rest, b"sdkshift:").unwrap_or(rest.len())];
        let mut words = rest.split(u8::is_ascii_whitespace).skip(2);
        let is_named = words.next().is_some_and(|kind| kind.starts_with(b"("));
        let mut reach = reach(source, at);
        // Alone on its line, it speaks of the next.
        if is_named && matches!(source[start..at].trim_ascii(), b"//" | b"#") {
            let next = memchr::memchr(b'\n', &source[end..]).map_or(end, |at| end + at + 1);
            reach.end = line_end(source, next);
        }
        Self { reach, names: is_named.then_some(rest) }
    }
}

/// The line of the comment at an offset. A formatter that breaks a long call leaves the comment
/// after its last bracket, and then it is all the lines of that call.
pub fn reach(source: &[u8], at: usize) -> Span {
    let (start, end) = (line_start(source, at), line_end(source, at));
    match source[start..at].trim_ascii() {
        [b')' | b']' | b'}', ..] => Span::new(start_of_block(source, start), end),
        _ => Span::new(start, end),
    }
}

/// A name as all languages spell it: `subnetid` for `subnetId` and `subnet_id`.
pub fn letters(name: &[u8]) -> Vec<u8> {
    name.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase).collect()
}

/// The start of the nearest line above a closing bracket that is indented no further.
fn start_of_block(source: &[u8], closing_line: usize) -> usize {
    let depth = indentation(source, closing_line).len();
    let mut start = closing_line;
    while start > 0 {
        start = line_start(source, start - 1);
        let is_blank = source[start..line_end(source, start)].trim_ascii().is_empty();
        if !is_blank && indentation(source, start).len() <= depth {
            break;
        }
    }
    start
}

/// A bare marker stands where an edit left code that looks old, or where a report asked for one.
/// Any other site on its line is of a later migration.
fn may_be_meant_by_bare(site: &Finding) -> bool {
    let looks_the_same_after = matches!(site.kind, "list-to-single" | "converted");
    site.evidence == Evidence::Assumed && (looks_the_same_after || site.message.contains(MIGRATED))
}

/// Whether the marked code reads or sets something else that the marker could be for: `.zones`
/// or `size: n`, but not `.compute.Group(`, `.first =` or `size: 2`.
fn has_other_property(site: &Finding, reach: Span) -> bool {
    let is_word = |byte: &u8| is_name_byte(*byte);
    let own = letters(site.last_name().as_bytes());
    let code = reach.of(&site.file.bytes);
    let code = &code[..memmem::find(code, MIGRATED.as_bytes()).unwrap_or(code.len())];
    let mut end = 0;
    code.chunk_by(|a, b| is_word(a) == is_word(b)).any(|word| {
        let start = end;
        end += word.len();
        if !word[0].is_ascii_alphabetic() || letters(word) == own {
            return false;
        }
        match (code[..start].trim_ascii_end().last(), code[end..].trim_ascii_start()) {
            (Some(b'.'), after) => {
                let mut rest =
                    after.iter().skip_while(|byte| is_word(byte) || b". ".contains(byte));
                !matches!(rest.next(), Some(b'(' | b'='))
            }
            (Some(b'(' | b'{' | b','), [b':' | b'=', value @ ..]) => {
                let value = value.trim_ascii_start();
                let holds_site = reach.start + code.len() - value.len() == site.span.start;
                !holds_site && value.first().is_some_and(u8::is_ascii_alphabetic)
            }
            _ => false,
        }
    })
}
