//! Plans that people write and edit, and plans that are printed.

use std::path::Path;

use sdkshift::api::{Name, Scalar, Ty};
use sdkshift::plan::Spelling::{Node, Schema};
use sdkshift::plan::{Migration, Plan};

use crate::outline::{advice, derive, fate, inputs, outputs, plan, records, reviewed};

fn parse(text: &str) -> sdkshift::error::Result<Plan> {
    Plan::parse(text, Path::new("plan.toml"))
}

fn printed(migration: &Migration) -> Migration {
    Migration::from_plan(&parse(&migration.to_toml().unwrap()).unwrap(), false)
}

#[track_caller]
fn check(old: &str, new: &str, changes: &str, expected: &[&str]) -> Migration {
    let changes: String = changes.lines().map(|line| format!("resource='R', {line}\n")).collect();
    let migration =
        reviewed(&format!("resource R; {old}"), &format!("resource R; {new}"), &changes);
    assert_eq!(inputs(&migration, "R"), expected);
    migration
}

#[test]
fn the_types_fill_in_what_a_move_leaves_out() {
    check(
        "a number",
        "b string[]",
        "property='a', steps=[{move='b'}]",
        &["a -> b wrap Number to String"],
    );
    check(
        "a string",
        "b T[]; type T; c U; type U; d string",
        "property='a', steps=[{move='b.c.d'}]",
        &["a -> b[].c.d"],
    );
    check(
        "a T; type T; x string[]",
        "b U; type U; c V; type V; x string",
        "property='a', steps=[{move='b.c'}]",
        &["a -> b.c", "a.x unwrap"],
    );
    check(
        "a boolean",
        "b boolean",
        "property='a', steps=['negate', {move='b'}]",
        &[r#"a -> b ["negate"]"#],
    );
}

#[test]
fn an_object_dissolves_when_its_members_move_out() {
    check(
        "a! T[]; type T; x string; y string",
        "b! string",
        "property='a[].x', steps=[{move='../b'}]",
        &["a dissolved unwrap", "a.x -> ../b", "a.y removed"],
    );
}

#[test]
fn a_default_fills_a_new_requirement_on_inputs_alone() {
    let migration = check(
        "a string",
        "a string; ttl! number",
        "property='ttl', steps=[{default=1}]",
        &["ttl default 1"],
    );
    assert_eq!(outputs(&migration, "R"), [""; 0]);
    let migration = check(
        "off boolean",
        "on! boolean",
        "property='off', steps=[{default=false}]\nproperty='off', steps=['negate', {move='on'}]",
        &[r#"off -> on ["negate"] default false"#],
    );
    assert_eq!(outputs(&migration, "R"), [r#"off -> on ["negate"]"#]);
}

#[test]
fn a_default_yields_to_a_value_that_moves_to_its_place() {
    check(
        "a string",
        "b string",
        "property='a', steps=[{move='b'}]\nproperty='b', steps=[{default='x'}]",
        &["a -> b", r#"b default "x" when [{"unset":"a"}]"#],
    );
}

#[test]
fn a_conditional_report_leaves_the_derived_change_in_force() {
    check(
        "a string",
        "a string[]",
        "property='a', when=[{is={property='a', values=['x']}}], steps=[{report='No.'}]",
        &["a wrap", r#"a removed when [{"is":{"property":"a","values":["x"]}}]"#],
    );
}

#[test]
fn an_output_outlives_its_input() {
    let migration = check("a string", "<a string", "property='a', steps=['drop']", &["a dropped"]);
    assert_eq!(outputs(&migration, "R"), [""; 0]);
}

#[test]
fn a_plan_may_name_the_id() {
    let changes = "property='id', side='output', steps=[{move='name'}]";
    assert_eq!(outputs(&check("name string", "name string", changes, &[]), "R"), ["id -> name"]);
}

#[test]
fn no_steps_correct_derivation() {
    check(
        "a string; b string",
        "a number; b number",
        "property='a', steps=[]",
        &["b String to Number"],
    );
}

#[test]
fn a_reviewed_change_that_does_not_fit_is_a_report() {
    for (new, steps, cause) in [
        ("c string", "{move='b'}", "the new SDK has no input `b`"),
        ("<b string", "{move='b'}", "the new SDK has no input `b`"),
        ("b T; type T; x string", "{move='b'}", "nothing leads from string to T"),
        ("b T; type T; x string", "{template={y='$'}}, {move='b'}", "T has no `y`"),
        ("b T; type T; x string; y! string", "{template={x='$'}}, {move='b'}", "T requires `y`"),
        ("b string", "{template='$.x'}, {move='b'}", "no member `x`"),
        ("b boolean", "'negate', {move='b'}", "its steps fail"),
        ("b E; enum E; X x", "{map=[['p', 'y']]}, {move='b'}", r#""y" is not of the type enum<E>"#),
        ("b string", "{map=[[true, 'y']]}, {move='b'}", "in the old SDK, true is not"),
    ] {
        let changes = format!("resource='R', property='a', steps=[{steps}]");
        let migration = reviewed("resource R; >a string", &format!("resource R; {new}"), &changes);
        let text = advice(&migration, "R", Some("a")).text;
        assert!(text.contains(cause), "{steps}: {text}");
    }
}

#[test]
fn a_reviewed_rename_needs_its_target_and_an_alias() {
    let with = |keys: &str| {
        reviewed("resource a.Old", "resource a.New", &format!("resource='a.Old', {keys}"))
    };
    assert_eq!(fate(&with("to='a.Other', alias=true"), Schema, "a.Old"), "removed");
    assert_eq!(fate(&with("to='a.New'"), Schema, "a.Old"), "removed");
    let symbol = with("to='a.New', alias=true, note='Mind.'").symbol(Node, &["a", "Old"]).unwrap();
    assert_eq!(symbol.alias.as_deref(), Some("acme:a/old:Old"));
    assert_eq!(
        (&symbol.notes[..], symbol.source.as_deref()),
        (&["Mind.".to_owned()][..], Some("a/b@v1:c"))
    );
    assert_eq!(
        fate(&reviewed("helper ARN", "", "constant='ARN', type-is='string'"), Node, "ARN"),
        "String"
    );
}

#[test]
fn a_later_plan_overrides_a_whole_change() {
    let mut migration = check(
        "a boolean",
        "b boolean; c boolean",
        "property='a', steps=['negate', {move='b'}]",
        &[r#"a -> b ["negate"]"#],
    );
    migration.overlay(&plan("resource='R', property='a', steps=[{move='c'}]"));
    assert_eq!(inputs(&migration, "R"), ["a -> c"]);
}

#[test]
fn typed_languages_see_what_needs_no_step() {
    let derived = derive(
        "resource A; n integer; resource B; >e E; enum E; X x; resource C; <o! string; resource D; t T; type T; x string; resource Same; n integer",
        "resource A; n number; resource B; >e string; enum E; X x; resource C; <o string; resource D; t U; type U; x string; resource Same; n integer",
    );
    for migration in [printed(&derived), derived] {
        assert_eq!(migration.affected_words(), ["A", "B", "C", "D", "T"]);
        let record = migration.record(records(&migration, Schema, "A")[0]);
        let n = record.property("n").unwrap();
        assert_eq!(
            (&n.old, &n.new, n.changes.len()),
            (&Ty::Scalar(Scalar::Integer), &Ty::Scalar(Scalar::Number), 0)
        );
    }
}

#[test]
fn a_printed_plan_knows_the_types_that_a_value_moves_into() {
    let new = "b T; type T; c! U; type U; d string";
    let migration =
        printed(&check("a string", new, "property='a', steps=[{move='b.c.d'}]", &["a -> b.c.d"]));
    let id = records(&migration, Schema, "R")[0];
    let holder = migration.new_property(id, &Name::from_camel("b")).unwrap();
    let inner = migration.new_member(&holder.ty, &Name::from_camel("c")).unwrap();
    assert_eq!((inner.ty, inner.required), (Ty::Object("U".into()), true));
}

#[test]
fn one_word_confirms_or_switches_off_a_printed_change() {
    let derived =
        derive("resource R; name string; a string", "resource R; dbName string; a string[]");
    let edited = derived.to_toml().unwrap().replace("\nconfirmed = false", "\nconfirmed = true");
    let edited = edited.replace("steps = [\"wrap\"]", "steps = [\"wrap\"]\nignore = true");
    assert_eq!(
        inputs(&Migration::from_plan(&parse(&edited).unwrap(), false), "R"),
        ["name -> dbName"]
    );
}

#[test]
fn a_printed_change_reads_like_a_written_one() {
    let printed = derive("resource R; <ip string", "resource R; <ips string[]").to_toml().unwrap();
    let expected = r#"format = 2
provider = "acme"

[[change]]
resource = "R"
property = "ip"
side = ["state", "output"]
steps = ["wrap", { move = "ips" }]
was = "string"
now = "list<string>"
"#;
    assert!(printed.contains(expected), "{printed}");
}

#[test]
fn names_outside_pulumi_are_literal() {
    let written =
        plan("resource='OS::Net::Port', property='net_id', steps=[{move='sub_net.imageRef'}]");
    let migration = printed(&Migration::from_plan(&written, false));
    let record = migration.record(records(&migration, Schema, "OS::Net::Port")[0]);
    let to = record.property("net_id").unwrap().changes[0].destination().unwrap();
    assert_eq!(Vec::from_iter(to.names().map(|name| &*name.camel)), ["sub_net", "imageRef"]);
}

#[test]
fn a_bad_change_is_an_error_with_its_line() {
    for (change, expected) in [
        ("", "the change says nothing"),
        ("kind = 'rename'", "unknown field `kind`"),
        ("steps = ['wrap']", "`steps` needs `property`"),
        ("property = 'a'\nto = 'b'", "`to` does not go with `property`"),
        ("to = 'S'\nreport = 'x'", "`to` does not go with `report`"),
        ("property = 'a'\nsteps = ['rap']", "in `steps`: unknown variant `rap`"),
        (
            "property = 'a'\nsteps = [{move = 'b'}, 'wrap']",
            "`default` and `note-if-unset` come first",
        ),
        ("property = 'a'\nsteps = [{move = '../b'}]", "only a nested property"),
        ("property = 'a'\nsteps = ['wrap']\nsince = 'new'", "`new` is not a version"),
        (
            "property = 'a'\nsteps = ['wrap']\n[[change]]\nresource = 'R'\nproperty = 'a'\nsteps = ['unwrap']",
            "contradicts",
        ),
    ] {
        let text = format!("format = 2\nprovider = 'acme'\n[[change]]\nresource = 'R'\n{change}");
        let cause = parse(&text).unwrap_err().cause;
        assert!(cause.starts_with("plan.toml:") && cause.contains(expected), "{expected}: {cause}");
    }
}
