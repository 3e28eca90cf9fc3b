//! Splices the input into a YAML file and edits one node. The result must hold what was asked
//! for and every comment, unless it does not parse, which withdraws a fix.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sdkshift::text::{Span, render};
use sdkshift::yaml::{Document, NewNode, Node, NodeKind};
use sdkshift_fuzz::{Splice, spliced};

const SAMPLE: &[u8] =
    b"a: x # one\nb:\n  # two\n  - c: 'y'\n    d: |\n      z\ne:\n- [f, {g: 1}]\nh: &i\n  j: 2\n";

fuzz_target!(|input: (u8, bool, Vec<Splice>)| {
    let (choice, wraps, splices) = input;
    let source = spliced(SAMPLE, &splices);
    let Ok(old) = Document::parse(&source) else { return };
    let entries: Vec<_> =
        old.nodes().filter(|n| n.kind() == NodeKind::Map).flat_map(Node::written).collect();
    let Some(entry) = entries.get(usize::from(choice) % entries.len().max(1)) else { return };
    let node = entry.value;
    let (value, expected) = match node.items()[..] {
        _ if wraps => (NewNode::List(vec![NewNode::Old(node)]), format!("[{}]", outline(node))),
        [item] if node.kind() == NodeKind::List => (NewNode::Old(item), outline(item)),
        _ => return,
    };
    let Some(edit) = node.replace(&value) else { return };
    let result = render(&source, [&edit]).expect("one edit overlaps nothing").bytes;
    let Ok(new) = Document::parse(&result) else { return };
    let shown = || format!("{}\n---\n{}", source.escape_ascii(), result.escape_ascii());
    assert_eq!(outline(new.node(node.id)), expected, "{}", shown());
    let comments = |document: &Document| document.comments(Span::new(0, usize::MAX)).len();
    assert_eq!(comments(&new), comments(&old), "{}", shown());
});

/// The data, without its layout.
fn outline(node: Node) -> String {
    match node.kind() {
        NodeKind::List => {
            format!("[{}]", node.items().into_iter().map(outline).collect::<Vec<_>>().join(","))
        }
        NodeKind::Map => {
            node.written().map(|e| format!("({}:{})", outline(e.key), outline(e.value))).collect()
        }
        NodeKind::Null if node.text().is_empty() => "null".into(),
        NodeKind::Alias => String::new(),
        _ => node.text().split_whitespace().collect(),
    }
}
