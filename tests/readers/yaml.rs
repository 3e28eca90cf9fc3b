//! Reading YAML, and the exact text of each kind of edit in each layout.

use sdkshift::text::{Edit, render};
use sdkshift::yaml::{Document, Entry, NewNode, NodeKind};

/// Edits the entry named `x`, with either line ending and with a byte order mark.
fn check(edit: fn(Entry) -> Option<Edit>, cases: &[(&str, &str)]) {
    let forms: [fn(&str) -> String; 3] =
        [str::to_owned, |text| text.replace('\n', "\r\n"), |text| format!("\u{feff}{text}")];
    for ((before, after), form) in cases.iter().flat_map(|case| forms.map(|form| (case, form))) {
        let source = form(before);
        let document = Document::parse(source.as_bytes()).unwrap();
        let entry = document.nodes().find_map(|node| node.entry("x")).unwrap();
        let result = render(source.as_bytes(), &edit(entry)).unwrap().bytes;
        assert_eq!(String::from_utf8_lossy(&result), form(after));
        assert_eq!(Document::parse(&result).err(), None, "{after}");
    }
}

fn word(text: &str) -> NewNode<'static> {
    NewNode::Word(text.into())
}

#[test]
fn a_renamed_key_keeps_its_quotes_and_anchor() {
    check(|x| Some(x.key.rename("y")), &[("'x': 1", "'y': 1"), ("&k x: 1", "&k y: 1")]);
}

#[test]
fn wrapping() {
    check(
        |x| x.value.replace(&NewNode::List(vec![NewNode::Old(x.value)])),
        &[
            ("x: é  # why\n", "x: [é]  # why\n"),
            ("x:   a\n", "x:   [a]\n"),
            ("x: ${a.b}\n", "x: [\"${a.b}\"]\n"),
            ("? x\n", "? x\n"),
            ("x: &v a,b\n", "x: [&v \"a,b\"]\n"),
            ("x: ${a[\"b\"]}\n", "x:\n  - ${a[\"b\"]}\n"),
            ("a: &v 1\nx: *v\n", "a: &v 1\nx: [*v]\n"),
            ("{\n\t\"x\": {\"a\": 1}\n}\n", "{\n\t\"x\": [{\"a\": 1}]\n}\n"),
            ("x: |\n  a\n\n   b\ny: 1\n", "x:\n  - |\n    a\n\n     b\ny: 1\n"),
            (
                "x: # one\n  # two\n  a: 1\n  b: 2 # three\n",
                "x: # one\n  # two\n  - a: 1\n    b: 2 # three\n",
            ),
            ("x: &v\n  a: 1\n", "x:\n  - &v\n    a: 1\n"),
            ("l:\n- 1\nx:\n  a: 1\n  b: 2\n", "l:\n- 1\nx:\n- a: 1\n  b: 2\n"),
            ("x:\n    a: 1\n    b: 2\n", "x:\n    - a: 1\n      b: 2\n"),
        ],
    );
}

#[test]
fn unwrapping() {
    check(
        |x| x.value.replace(&NewNode::Old(x.value.items()[0])),
        &[
            ("x: [ 'a', ] # why\n", "x: 'a' # why\n"),
            ("x:\n  - a # why\n", "x: a # why\n"),
            ("x:\n- a: 1\n  b: 2\ny: 3\n", "x:\n  a: 1\n  b: 2\ny: 3\n"),
            (
                "x:\n  # why\n  - a: 1\n    b:\n      c: 2\n",
                "x:\n  # why\n  a: 1\n  b:\n    c: 2\n",
            ),
            ("x:\n  - |\n    a\n", "x: |\n  a\n"),
            ("x: [\n  a, # why\n]\n", "x:\n  # why\n  a\n"),
            ("x:\n  - a: |\n      b\n    # c\n", "x:\n  - a: |\n      b\n    # c\n"),
            ("x: [a: 1]\n", "x: {a: 1}\n"),
            ("x: &v [a]\n", "x: &v a\n"),
            ("x: &v [&w a]\n", "x: &v [&w a]\n"),
            ("{\"x\": [\n  1\n]}\n", "{\"x\": 1}\n"),
        ],
    );
}

#[test]
fn removing() {
    check(
        |x| x.replace(&[]),
        &[
            ("x: 1\ny: 2\n", "y: 2\n"),
            ("a:\n  x:\n    b: 1\n  y: 2\n", "a:\n  y: 2\n"),
            ("a: 1\nx: 1 # why\n", "a: 1\n# why\n"),
            ("a: 1 # mine\nx: 1", "a: 1 # mine"),
            ("- x: 1\n  y: 2\n", "- y: 2\n"),
            ("a:\n  x: 1\n", "a: {}\n"),
            ("a: {x: 1, y: 2}\n", "a: {y: 2}\n"),
            ("{\n  \"a\": 1,\n  \"x\": 2\n}\n", "{\n  \"a\": 1\n}\n"),
        ],
    );
}

#[test]
fn moving_into_and_out_of_a_map() {
    check(
        |x| x.replace(&[(word("p"), NewNode::Map(vec![(word("y"), NewNode::Old(x.value))]))]),
        &[
            ("- x: 1 # why\n  z: 2\n", "- p:\n    y: 1 # why\n  z: 2\n"),
            ("x:\n- 1\n- 2\n", "p:\n  y:\n  - 1\n  - 2\n"),
            ("{\"x\": 1}", "{\"p\": {\"y\": 1}}"),
        ],
    );
    check(
        |x| x.dissolve(x.value),
        &[
            (
                "- x:\n    a: 1 # one\n    # two\n    b:\n      c: 2\n",
                "- a: 1 # one\n  # two\n  b:\n    c: 2\n",
            ),
            ("x: {a: 1, b: 2}\n", "a: 1\nb: 2\n"),
            ("{\n  \"x\": {\"a\": 1, \"b\": 2}\n}", "{\n  \"a\": 1,\n  \"b\": 2\n}"),
        ],
    );
}

#[test]
fn appending() {
    check(
        |x| x.value.append(&[(word("b"), word("c"))]),
        &[
            ("x:\n  a: 1 # why\ny: 2\n", "x:\n  a: 1 # why\n  b: c\ny: 2\n"),
            ("x: {a: 1}", "x: {a: 1, b: c}"),
            ("{\"x\": {}}", "{\"x\": {\"b\": \"c\"}}"),
        ],
    );
}

#[test]
fn merge_keys_and_aliases_are_followed() {
    let source =
        b"a: &a {k: 1, l: 1}\nb: &b {l: 2, m: 2}\nc:\n  <<: [*a, *b]\n  k: 'it''s'\n---\nd:\n";
    let document = Document::parse(source).unwrap();
    let [first, second] = document.roots().collect::<Vec<_>>()[..] else { panic!() };
    let merged = first.get("c").unwrap().entries();
    let found: Vec<_> = merged.iter().map(|entry| (entry.name(), entry.value.text())).collect();
    assert_eq!(found, [("k", "it's"), ("l", "1"), ("m", "2")]);
    assert_eq!(second.get("d").unwrap().kind(), NodeKind::Null);
}

#[test]
fn what_the_grammar_cannot_take_is_refused() {
    let refusal = |text: String| Document::parse(text.as_bytes()).err().unwrap_or_default();
    let nested = |depth| (0..depth).map(|n| format!("{:n$}a:\n", "")).collect::<String>();
    assert_eq!(refusal(nested(80)), "");
    for deep in
        [nested(300), "- ".repeat(300), "? ".repeat(300), "[".repeat(5000) + &"]".repeat(5000)]
    {
        assert_eq!(refusal(deep), "The file is nested more than 80 levels deep.");
    }
    assert_eq!(refusal("- a\n".repeat(32_767)), "");
    assert_eq!(
        refusal("- a\r\n".repeat(16_384)),
        "The file has more than 32767 lines, or half that with CRLF."
    );
    assert_eq!(refusal(format!("{{{}}}", "\"a\": [\"b\"], ".repeat(9000))), "");
    for cut_short in ["a: 1\0b: 2", "a: 1\rb: 2"] {
        assert!(refusal(cut_short.into()).starts_with("The file has a NUL or a lone CR."));
    }
    assert_eq!(refusal("a: &a [*a]".into()), "The alias on line 1 has no whole anchor above it.");
    assert_eq!(
        refusal("a: 1\nb: [\n".into()),
        "The file is not valid YAML or JSON, at or after line 2."
    );
}
