//! Which findings `settle` takes on trust.

use std::fs;
use std::sync::Arc;

use sdkshift::report::Evidence::{self, Assumed, Old};
use sdkshift::report::{Certainty, Finding, Fix, Report};
use sdkshift::text::{SourceFile, Span};

use crate::scratch::Scratch;

const BEFORE: &str = "a = 1\nuse(\n  first,\n  second,\n)\nother(x)\n";

/// From the last `from` to the end of the next `to`.
fn site(scratch: &Scratch, path: &str, (from, to): (&str, &str), evidence: Evidence) -> Finding {
    let path = scratch.root.join(path);
    let text = fs::read_to_string(&path).unwrap();
    let start = text.rfind(from).unwrap();
    Finding {
        span: Span::new(start, start + text[start..].find(to).unwrap() + to.len()),
        file: Arc::new(SourceFile { path, bytes: text.into() }),
        kind: "removed",
        change: String::new(),
        message: String::new(),
        evidence,
        suggestion: None,
        certainty: Certainty::Broken,
        source: None,
    }
}

fn settled(scratch: &Scratch, mut report: Report) -> Report {
    scratch.discover("HEAD", ".").unwrap().baseline.settle(&mut report).unwrap();
    report
}

fn is_trusted(files: &[(&str, &str, &str)], evidence: Evidence) -> bool {
    let scratch = Scratch::changing(files);
    let manual = vec![site(&scratch, files[0].0, ("use", ")"), evidence)];
    let report = settled(&scratch, Report { manual, ..Report::default() });
    assert_eq!(report.notes.len(), 1 - report.manual.len());
    report.manual.is_empty()
}

#[test]
fn writing_or_deleting_a_line_of_the_site_is_an_edit() {
    for after in [BEFORE.replace("second", "[second]"), BEFORE.replace("  second,\n", "")] {
        assert!(is_trusted(&[("a.py", BEFORE, &after)], Assumed));
        assert!(!is_trusted(&[("a.py", BEFORE, &after)], Old));
    }
}

#[test]
fn layout_and_edits_nearby_are_not() {
    for after in [
        BEFORE.to_owned(),
        BEFORE.replace("a = 1", "a = 2\nb = 3").replace("other", "another"),
        format!("\u{feff}{}", BEFORE.replace('\n', "\r\n\r\n")),
        format!("if a:\n\t{}", BEFORE.replace('\n', "\n\t")),
        "other(x)\na = 1\nuse(\n  first,\n  second,\n)".to_owned(),
    ] {
        assert!(!is_trusted(&[("a.py", BEFORE, &after)], Assumed), "{after}");
    }
}

#[test]
fn moved_code_is_not_edited_but_new_code_is() {
    assert!(!is_trusted(&[("b/b.ts", "", BEFORE), ("a.js", BEFORE, "")], Assumed));
    assert!(!is_trusted(&[("b.py", "b = 1\n", BEFORE), ("a.py", BEFORE, "a = 1\n")], Assumed));
    let edited = BEFORE.replace("first", "1st");
    assert!(is_trusted(&[("b.py", "", &edited), ("a.py", BEFORE, "")], Assumed));
    assert!(is_trusted(&[("b.py", "", &edited), ("a.py", BEFORE, BEFORE)], Assumed));
}

#[test]
fn an_edit_is_seen_even_if_it_makes_two_lines_alike() {
    assert!(is_trusted(&[("a.py", "use(x)\nb\nuse([x])\n", "use(x)\nb\nuse(x)\n")], Assumed));
}

#[test]
fn a_fix_goes_only_if_all_of_its_sites_are_assumed() {
    let scratch = Scratch::changing(&[("a.py", BEFORE, &BEFORE.replace("first", "1st"))]);
    let fix = |evidence| {
        let edited = site(&scratch, "a.py", ("1st", ","), Assumed);
        let sites = vec![edited, site(&scratch, "a.py", ("other", ")"), evidence)];
        Report { fixes: vec![Fix { sites, edits: Vec::new() }], ..Report::default() }
    };
    let kept = settled(&scratch, fix(Old));
    assert_eq!((kept.fixes.len(), kept.manual.len(), kept.notes.len()), (1, 0, 0));

    let dropped = settled(&scratch, fix(Assumed));
    assert!(dropped.fixes.is_empty() && dropped.notes[0].ends_with(": a.py:3."));
    let [left] = &dropped.manual[..] else { panic!("the unedited site is left to a person") };
    assert_eq!(left.span.of(&left.file.bytes), b"other(x)");
}
