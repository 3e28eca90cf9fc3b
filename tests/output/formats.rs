//! What each format prints for a given report.

use crate::reports::{Folder, findings, print, wrap_old};
use sdkshift::output::{Format, Look, Setting};
use sdkshift::report::{Certainty, Finding, Fix, Remark, Report, Skipped, Tidy, Upgrade};
use sdkshift::template;
use sdkshift::text::{Edit, Span};
use serde_json::{Value, json};

const ALL: [Format; 6] =
    [Format::Patch, Format::Text, Format::Json, Format::Sarif, Format::Github, Format::Markdown];

fn sample(folder: &Folder) -> Report {
    let file = folder.file("infra/index.ts", "\u{FEFF}f(\"日本\", old, odd);\r\n");
    let reason = "It has two values.".to_owned();
    Report {
        upgrades: vec![Upgrade {
            package: "acme".into(),
            from: Some("1.0".into()),
            to: Some("2.0".into()),
        }],
        manual: vec![Finding { message: reason, ..findings(&file, "odd").remove(0) }],
        skipped: vec![Skipped { path: folder.root.join("main.go"), reason: "It is Go.".into() }],
        notes: vec!["Mind the state.".into()],
        ..wrap_old(&[file])
    }
}

fn text(format: Format, report: &Report, setting: &Setting) -> String {
    String::from_utf8(print(format, report, setting, Look::Plain)).unwrap()
}

fn parsed(format: Format, report: &Report, setting: &Setting) -> Value {
    serde_json::from_str(&text(format, report, setting)).unwrap()
}

#[test]
fn text_underlines_each_site_by_display_width() {
    let folder = Folder::new();
    let want = r#"edit: Group.policies is now a list (1 site)
  Wrap the value.
    infra/index.ts:1:9
       1 | f("日本", old, odd);
         |           ^^^

manual: Group.policies is now a list (1 site)
  It has two values.
    infra/index.ts:1:14
       1 | f("日本", old, odd);
         |                ^^^

main.go: skipped: It is Go.
note: Mind the state.
"#;
    assert_eq!(text(Format::Text, &sample(&folder), &folder.setting()), want);
}

#[test]
fn a_note_is_given_once_with_all_that_it_concerns() {
    let folder = Folder::new();
    let remark = |subject: &str, detail: &str| Remark {
        advice: "The API moved.".into(),
        detail: detail.into(),
        subject: subject.into(),
    };
    let mut report = Report { remarks: vec![remark("a.Disk", ""); 2], ..Report::default() };
    assert_eq!(text(Format::Text, &report, &folder.setting()), "note: a.Disk: The API moved.\n");

    report.remarks =
        vec![remark("b.Net", "1 to 2"), remark("a.Disk", "3 to 4"), remark("b.Ip", "1 to 2")];
    let want = "note: The API moved.\n    a.Disk (3 to 4)\n    b.Ip, b.Net (1 to 2)\n";
    assert_eq!(text(Format::Text, &report, &folder.setting()), want);

    report.remarks = (10..22).map(|number| remark(&format!("R{number}"), "")).collect();
    assert!(
        text(Format::Text, &report, &folder.setting())
            .ends_with("R19\n    and 2 more, which --format json lists\n")
    );
    let notes = &parsed(Format::Json, &report, &folder.setting())["notes"];
    assert_eq!(notes.as_array().unwrap().len(), 1);
    assert!(notes[0]["message"].as_str().unwrap().ends_with("R20; R21."));
}

#[test]
fn a_person_is_told_the_languages_own_names_and_how_to_accept_a_suggestion() {
    let folder = Folder::new();
    let site = Finding {
        change: "Db.maxAge was removed".into(),
        respelled: Some("Db.max_age was removed".into()),
        suggestion: Some("Db.maxAge -> ttl".into()),
        ..findings(&folder.file("a.py", "odd"), "odd").remove(0)
    };
    let report = Report { manual: vec![site], ..Report::default() };
    for format in [Format::Text, Format::Markdown, Format::Github, Format::Sarif] {
        assert!(text(format, &report, &folder.setting()).contains("Db.max_age"), "{format:?}");
    }
    let json = parsed(Format::Json, &report, &folder.setting());
    assert_eq!(json["manual"][0]["change"], "Db.maxAge was removed");
    let offer = "`sdkshift apply -i` can make Db.maxAge -> ttl everywhere.";
    assert!(text(Format::Text, &report, &folder.setting()).contains(offer));
}

#[test]
fn advice_is_given_once_and_what_is_broken_comes_first() {
    let folder = Folder::new();
    let mut manual = findings(&folder.file("a.ts", "odd\n".repeat(4)), "odd");
    manual[0].certainty = Certainty::Unseen;
    manual[0].message = "Look inside.".into();
    manual[1..].iter_mut().for_each(|site| site.source = Some("acme/guide.md".into()));
    let report = Report { manual, ..Report::default() };
    for format in [Format::Text, Format::Markdown] {
        let shown = text(format, &report, &folder.setting());
        let order = [
            "(3 sites)",
            "Wrap",
            "acme/guide.md",
            "a.ts:2",
            "a.ts:4",
            "(1 site)",
            "Look",
            "a.ts:1",
        ];
        assert!(order.iter().all(|part| shown.matches(part).count() == 1), "{shown}");
        assert!(order.map(|part| shown.find(part)).is_sorted(), "{shown}");
    }
    let json = &parsed(Format::Json, &report, &folder.setting())["manual"];
    assert_eq!([&json[0]["certainty"], &json[1]["certainty"]], ["unseen", "broken"]);
    assert_eq!((json[0].get("source"), &json[1]["source"]), (None, &json!("acme/guide.md")));
    let sarif = &parsed(Format::Sarif, &report, &folder.setting())["runs"][0]["results"][1];
    assert_eq!(sarif["properties"], json!({ "certainty": "broken", "source": "acme/guide.md" }));
    let annotations = text(Format::Github, &report, &folder.setting());
    assert!(annotations.lines().next().unwrap().ends_with("value. Source: acme/guide.md"));
}

#[test]
fn text_shows_only_the_part_of_a_long_line_around_the_site() {
    let folder = Folder::new();
    let file = folder.file("a.js", format!("{0} old {0}", "é".repeat(5000)));
    let shown = text(Format::Text, &wrap_old(&[file]), &folder.setting());
    assert!(shown.contains(" a.js:1:5002\n"), "{shown}");
    let line = format!("       1 | ...{} old {}...", "é".repeat(49), "é".repeat(98));
    assert_eq!(shown.lines().nth(3), Some(line.as_str()));
}

#[test]
fn json_paths_start_at_the_working_directory_and_patch_paths_at_the_root() {
    let folder = Folder::new();
    let setting = Setting { working_directory: folder.root.join("infra"), ..folder.setting() };
    let report = sample(&folder);
    let want = json!({
        "edits": [{
            "path": "index.ts", "line": 1, "column": 9, "end_line": 1, "end_column": 12,
            "kind": "single-to-list", "change": "Group.policies is now a list",
            "message": "Wrap the value.",
        }],
        "manual": [{
            "path": "index.ts", "line": 1, "column": 14, "end_line": 1, "end_column": 17,
            "kind": "single-to-list", "change": "Group.policies is now a list",
            "reason": "It has two values.", "certainty": "broken",
        }],
        "skipped": [{ "path": "../main.go", "reason": "It is Go." }],
        "notes": [{ "message": "Mind the state." }],
        "upgrades": [{ "package": "acme", "from": "1.0", "to": "2.0" }],
    });
    assert_eq!(parsed(Format::Json, &report, &setting), want);
    assert!(text(Format::Patch, &report, &setting).contains("\n--- a/infra/index.ts\n"));
}

#[test]
fn after_apply_manual_sites_are_placed_in_the_rewritten_file() {
    let folder = Folder::new();
    let setting = Setting { written: true, ..folder.setting() };
    let mut report = sample(&folder);
    let file = report.manual[0].file.clone();
    report.fixes[0].edits.push((file, Edit::insert(3, "import x;\r\n")));
    let json = parsed(Format::Json, &report, &setting);
    assert_eq!([&json["edits"][0]["line"], &json["edits"][0]["column"]], [1, 9]);
    assert_eq!([&json["manual"][0]["line"], &json["manual"][0]["column"]], [2, 16]);
    assert!(text(Format::Text, &report, &setting).contains("   2 | f(\"日本\", [old], odd);\n"));
}

#[test]
fn output_does_not_depend_on_the_order_of_findings() {
    let folder = Folder::new();
    let mut report =
        wrap_old(&["b.ts", "a/z.ts", "a.ts"].map(|name| folder.file(name, "old odd\nold odd")));
    report.manual = report
        .fixes
        .iter()
        .step_by(2)
        .flat_map(|fix| findings(&fix.sites[0].file, "odd"))
        .collect();
    report.notes = vec!["one".into(), "two".into()];
    let before = ALL.map(|format| text(format, &report, &folder.setting()));
    report.fixes.reverse();
    report.manual.reverse();
    report.notes.reverse();
    assert_eq!(ALL.map(|format| text(format, &report, &folder.setting())), before);
}

#[test]
fn no_format_shows_a_control_character() {
    let folder = Folder::new();
    let hostile = "\u{1b}[2J\u{9b}\r\u{7}\u{7f}\u{202e}x";
    let file = folder.file("a\u{9b}.ts", format!("{hostile} old {hostile} odd\n"));
    let mut report = wrap_old(std::slice::from_ref(&file));
    let site = findings(&file, "odd").remove(0);
    report.manual.push(Finding { change: hostile.into(), message: hostile.into(), ..site });
    report.skipped.push(Skipped { path: folder.root.join(hostile), reason: hostile.into() });
    report.notes.push(hostile.into());
    for format in ALL {
        let shown = text(format, &report, &folder.setting());
        let raw = shown.chars().find(|&c| (c.is_control() && c != '\n') || c == '\u{202e}');
        assert_eq!(raw, None, "{format:?}");
    }
    assert_eq!(parsed(Format::Json, &report, &folder.setting())["notes"][0]["message"], hostile);
}

#[test]
fn annotations_are_escaped_and_put_manual_sites_first() {
    let folder = Folder::new();
    let mut report = sample(&folder);
    report.manual[0].change = "a: b, c".into();
    report.manual[0].message = "100%\n::error::x".into();
    let want = "\
::error file=infra/index.ts,line=1,col=14,endColumn=16,title=a%3A b%2C c::100%25%0A::error::x
::error file=main.go,title=sdkshift skipped this file::It is Go.
::warning file=infra/index.ts,line=1,col=9,endColumn=11,title=Group.policies is now a list::Wrap the value.
::notice title=sdkshift::Mind the state.
";
    assert_eq!(text(Format::Github, &report, &folder.setting()), want);
}

#[test]
fn annotations_past_the_limit_are_counted() {
    let folder = Folder::new();
    let report = wrap_old(&[folder.file("a.ts", "old\n".repeat(25))]);
    let shown = text(Format::Github, &report, &folder.setting());
    assert_eq!(shown.lines().count(), 10);
    assert!(shown.ends_with("::16 more edits. `sdkshift check` lists them all.\n"), "{shown}");
}

#[test]
fn sarif_flattens_a_fix_that_nests_moves_text_and_spans_files() {
    let folder = Folder::new();
    let (a, b) = (folder.file("a b.ts", "é\nf(old, x)\n"), folder.file("b.ts", "old"));
    let edits = vec![
        (a.clone(), Edit::insert(0, "import y\n")),
        (a.clone(), Edit::insert(5, template![Span::new(10, 11), ", "])),
        (a.clone(), Edit::delete(Span::new(8, 11))),
        (a.clone(), Edit::replace(Span::new(10, 11), "y")),
        (b.clone(), Edit::replace(Span::new(0, 3), "new")),
    ];
    let mut sites = [findings(&a, "old"), findings(&b, "old")].concat();
    sites[0].message = "See [here](1) and {0}.".into();
    let report = Report { fixes: vec![Fix { sites, edits, tidy: None }], ..Report::default() };
    let results = &parsed(Format::Sarif, &report, &folder.setting())["runs"][0]["results"];
    let replacement = |[line, start, end]: [usize; 3], text: &str| {
        let region =
            json!({ "startLine": line, "startColumn": start, "endLine": line, "endColumn": end });
        json!({ "deletedRegion": region, "insertedContent": { "text": text } })
    };
    let want = json!([{
        "description": { "text": r"See \[here\](1) and {{0}}." },
        "artifactChanges": [{
            "artifactLocation": { "uri": "a%20b.ts", "uriBaseId": "%SRCROOT%" },
            "replacements": [replacement([1, 1, 1], "import y\n"), replacement([2, 3, 9], "y, old")],
        }, {
            "artifactLocation": { "uri": "b.ts", "uriBaseId": "%SRCROOT%" },
            "replacements": [replacement([1, 1, 4], "new")],
        }],
    }]);
    assert_eq!(results[0]["fixes"], want);
    assert_eq!(results[1]["fixes"], Value::Null);
}

#[test]
fn markdown_puts_manual_sites_first_and_folds_the_patch() {
    let folder = Folder::new();
    let want = r#"## sdkshift: 1 edit to make in 1 file, 1 manual site, 1 skipped file

- `acme` from `1.0` to `2.0`

### Needs a person

- **Group.policies is now a list** (1 site)
  - It has two values.
    - `infra/index.ts:1`: `f("日本", old, odd);`

### Skipped files

- `main.go`: It is Go.

### Automatic edits

- Group.policies is now a list (1 site)

<details>
<summary>The patch (1 file)</summary>

```diff
diff --git a/infra/index.ts b/infra/index.ts
--- a/infra/index.ts
+++ b/infra/index.ts
@@ -1 +1 @@
-f("日本", old, odd);
+f("日本", [old], odd);
```

</details>

To make these edits, run this in the repository's root:

```sh
sdkshift apply --base main
```

### Notes

- Mind the state.

"#;
    let shown = text(Format::Markdown, &sample(&folder), &folder.setting());
    assert_eq!(shown.replace('\u{FEFF}', ""), want);
}

#[test]
fn markdown_keeps_other_peoples_text_as_text() {
    let folder = Folder::new();
    let mut report = wrap_old(&[folder.file("a.ts", "old\n````\n</details>\n")]);
    report.notes = vec!["Ask @team (`a_b`), see #1: <img> [x](y) www.a.example *b*`c` `".into()];
    let shown = text(Format::Markdown, &report, &folder.setting());
    let note =
        "- Ask `@team` (`a_b`), see `#1`: `<img>` `[x](y)` `www.a.example` `*b*` `c` `` ` ``\n";
    assert!(shown.contains(note), "{shown}");
    assert!(shown.contains("\n`````diff\n") && shown.contains(" </details>\n`````\n"), "{shown}");
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_left_out() {
    let folder = Folder::new();
    let files: Vec<_> =
        (0..400).map(|n| folder.file(format!("{n}.ts"), "old odd\n".repeat(9))).collect();
    let mut report = wrap_old(&files);
    report.manual = files.iter().flat_map(|file| findings(file, "odd")).collect();
    for (n, fix) in report.fixes.iter_mut().enumerate() {
        fix.sites[0].change = format!("change {n}");
        report.notes.push(format!("{n} {}", "@".repeat(n)));
        report
            .skipped
            .push(Skipped { path: folder.root.join(n.to_string()), reason: "Go.".into() });
        report.upgrades.push(Upgrade { package: n.to_string(), from: None, to: None });
    }
    let shown = text(Format::Markdown, &report, &folder.setting());
    assert!((50_000..59_000).contains(&shown.len()), "{}", shown.len());
    assert_eq!(shown.matches("- Not shown: ").count(), 5);
    assert!(shown.contains(" of 400 files)</summary>") && shown.contains("### Notes"));
}

#[test]
fn sarif_offers_the_fixes_of_a_tidied_file_as_one() {
    let folder = Folder::new();
    let file = folder.file("a.go", "import a\none\nkept\ntwo\n");
    let tidy: Tidy = |_, after| after.then(&[Edit::delete(Span::new(0, 9))]);
    let fix = |word: &str| {
        let sites = findings(&file, word);
        let edits = vec![(file.clone(), Edit::replace(sites[0].span, word.to_uppercase()))];
        Fix { sites, edits, tidy: Some(tidy) }
    };
    let report = Report { fixes: vec![fix("one"), fix("two")], ..Report::default() };
    let results = &parsed(Format::Sarif, &report, &folder.setting())["runs"][0]["results"];
    let lines = |start: usize, end: usize, text: &str| {
        let region =
            json!({ "startLine": start, "startColumn": 1, "endLine": end, "endColumn": 1 });
        json!({ "deletedRegion": region, "insertedContent": { "text": text } })
    };
    let replacements = &results[0]["fixes"][0]["artifactChanges"][0]["replacements"];
    assert_eq!(*replacements, json!([lines(1, 3, "ONE\n"), lines(4, 5, "TWO\n")]));
    assert_eq!(results[1]["fixes"], Value::Null);
}
