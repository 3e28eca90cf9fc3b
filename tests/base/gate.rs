//! Which findings `settle` takes on trust.

use std::fs;
use std::sync::Arc;

use sdkshift::report::Evidence::{self, Assumed, Old};
use sdkshift::report::{Certainty, Finding, Fix, Report};
use sdkshift::text::{SourceFile, Span};

use crate::scratch::Scratch;

const BEFORE: &str = "g = make(a)\nuse(\n  \"z\", g.zones[0]\n)\nmake(zones=a, b=b)\n";

/// From the last `from` to the end of the next `to`.
fn site(scratch: &Scratch, path: &str, (from, to): (&str, &str), evidence: Evidence) -> Finding {
    let path = scratch.root.join(path);
    let text = fs::read_to_string(&path).unwrap();
    let start = text.rfind(from).unwrap();
    Finding {
        span: Span::new(start, start + text[start..].find(to).unwrap() + to.len()),
        file: Arc::new(SourceFile { path, bytes: text.into() }),
        kind: "removed",
        change: "Gate.zones is now a single value".into(),
        message: String::new(),
        evidence,
        respelled: None,
        suggestion: None,
        certainty: Certainty::Broken,
        source: None,
    }
}

fn settled(scratch: &Scratch, mut report: Report) -> Report {
    scratch.discover("HEAD", ".").unwrap().baseline.settle(&mut report).unwrap();
    report
}

const READ: (&str, &str) = (".zones", "zones");
const WRITE: (&str, &str) = ("zones=", "=");

fn is_trusted(before: &str, after: &str, place: (&str, &str), evidence: Evidence) -> bool {
    let scratch = Scratch::changing(&[("a.py", before, after)]);
    let manual = vec![site(&scratch, "a.py", place, evidence)];
    let report = settled(&scratch, Report { manual, ..Report::default() });
    assert_eq!(report.notes.len(), 1 - report.manual.len());
    report.manual.is_empty()
}

#[test]
fn a_change_to_the_sites_own_expression_is_evidence() {
    for (from, to, place) in [
        ("zones[0]", "zones", READ),
        ("zones[0]", "zones[0].name", READ),
        ("g.zones[0]", "only(g.zones[0])", READ),
        ("zones=a", "zones=only(a)", WRITE),
        ("zones=a", "zones=b", WRITE),
    ] {
        let after = BEFORE.replace(from, to);
        assert!(is_trusted(BEFORE, &after, place, Assumed), "{after}");
        assert!(is_trusted(&after, BEFORE, place, Assumed), "from {after}");
        assert!(!is_trusted(BEFORE, &after, place, Old));
    }
}

#[test]
fn layout_comments_renames_and_edits_nearby_are_not() {
    for after in [
        BEFORE.to_owned(),
        BEFORE.replace("[0]\n", "[0],  # for the app\n").replace("=a,", "=a,  # it's one\n"),
        BEFORE.replace("g =", "gate =").replace("g.", "gate."),
        BEFORE.replace("(a)", "(area)").replace("=a", "=area"),
        BEFORE.replace("\"z\"", "'zone'").replace("b=b", "b=[b], c=1"),
        BEFORE.replace("(\n  ", "(").replace("\n)", ")").replace("=a, ", "=a,\n  "),
        format!("\u{feff}{}", BEFORE.replace('\n', "\r\n\r\n")),
        format!("if a:\n\t{}", BEFORE.replace('\n', "\n\t")),
    ] {
        for place in [READ, WRITE] {
            assert!(!is_trusted(BEFORE, &after, place, Assumed), "{after}");
        }
    }
}

#[test]
fn new_code_is_not() {
    assert!(!is_trusted("", BEFORE, READ, Assumed));
    assert!(!is_trusted(BEFORE, &format!("{BEFORE}use(\"y\", g.zones)\n"), READ, Assumed));
    assert!(!is_trusted(&BEFORE.replace("g.zones[0]", "g.name"), BEFORE, READ, Assumed));
}

#[test]
fn an_edit_is_seen_even_if_it_makes_two_lines_alike() {
    assert!(is_trusted(
        "f(zones=x)\nb\nf(zones=[x])\n",
        "f(zones=x)\nb\nf(zones=x)\n",
        WRITE,
        Assumed
    ));
}

#[test]
fn a_fix_goes_only_if_all_of_its_sites_are_assumed() {
    let scratch = Scratch::changing(&[("a.py", BEFORE, &BEFORE.replace("[0]", ""))]);
    let fix = |evidence| {
        let sites =
            vec![site(&scratch, "a.py", READ, Assumed), site(&scratch, "a.py", WRITE, evidence)];
        Report { fixes: vec![Fix { sites, ..Fix::default() }], ..Report::default() }
    };
    let kept = settled(&scratch, fix(Old));
    assert_eq!((kept.fixes.len(), kept.manual.len(), kept.notes.len()), (1, 0, 0));

    let dropped = settled(&scratch, fix(Assumed));
    assert!(dropped.fixes.is_empty() && dropped.notes[0].ends_with(": a.py:3."));
    let [left] = &dropped.manual[..] else { panic!("the unedited site is left to a person") };
    assert_eq!(left.span.of(&left.file.bytes), b"zones=");
}
