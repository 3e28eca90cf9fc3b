//! Plans of format 1, which keep their meaning.

use std::path::Path;

use sdkshift::plan::Spelling::{Node, Python, Schema};
use sdkshift::plan::{Migration, Plan};

use crate::outline::{changes, derive, fate, inputs, outputs, plan_with, records};

const TINY: &str = "\
format = 1
provider = \"open-stack\"

[[change]] # Règles
kind = \"single-to-list\"
resource = \"compute.Group\"
property = \"policies\"
";

fn parse(text: &str) -> sdkshift::error::Result<Plan> {
    Plan::parse(text, Path::new("plan.toml"))
}

fn plan(changes: &str) -> Plan {
    plan_with("format = 1", changes)
}

/// Also checks that the plan says the same once it is printed.
fn alone(changes: &str) -> Migration {
    let migration = Migration::from_plan(&plan(changes), false);
    let printed = Migration::from_plan(&parse(&migration.to_toml().unwrap()).unwrap(), false);
    if migration.symbol(Schema, &["R"]).is_some() {
        let sorted = |mut lines: Vec<_>| (lines.sort(), lines).1;
        assert_eq!(sorted(inputs(&printed, "R")), sorted(inputs(&migration, "R")));
    }
    migration
}

#[test]
fn a_tiny_plan_is_enough_however_it_is_saved() {
    for text in
        [TINY.to_owned(), format!("\u{feff}{}", TINY.replace('\n', "\r\n")), TINY.replace('"', "'")]
    {
        let migration = Migration::from_plan(&parse(&text).unwrap(), false);
        for id in records(&migration, Node, "compute.Group") {
            assert_eq!(changes(&migration, id, &[]), ["policies wrap"]);
        }
        let package = migration.old_package();
        assert_eq!(package.npm.as_deref(), Some("@pulumi/open-stack"));
        assert_eq!(package.python.as_deref(), Some("pulumi_open_stack"));
        assert_eq!(
            migration.by_token("open-stack:compute/group:Group").unwrap().path,
            "compute.Group"
        );
    }
}

#[test]
fn each_kind_of_property_change_can_be_written() {
    for (change, expected) in [
        ("kind='list-to-single', property='as', to='a'", "as -> a unwrap"),
        ("kind='convert', property='a', was='number', now='string'", "a Number to String"),
        ("kind='convert', property='a', now='map<string>'", "a values to String"),
        ("kind='convert', property='a{}', now='string'", "a values to String"),
        ("kind='narrow', property='a', values=['x']", "a only x"),
        ("kind='retype', property='a', was='string', now='number'", "a retyped"),
        ("kind='rename', property='old_name', to='new_name'", "oldName -> newName"),
        ("kind='rename', property='a', to='b', confirmed=false", "a removed, perhaps b"),
        ("kind='rename', property='a.b[].c', to='d'", "a.b.c -> d"),
        (r"kind='rename', property='odata\.type', to='d'", "odata.type -> d"),
        ("kind='move-into', property='a', to='b.c'", "a -> b.c"),
        ("kind='move-out', property='a.b'", "a.b -> ../b"),
        ("kind='removed', property='a', advice='Go.'", "a removed"),
        ("kind='required', property='a.b'", "a.b required"),
        (
            "kind='default', property='a', was_default='1', now_default='2'",
            "a if unset: Its documented default changed from 1 to 2.",
        ),
    ] {
        assert_eq!(inputs(&alone(&format!("resource='R', {change}")), "R"), [expected]);
    }
    let dissolved = alone("resource='R', kind='dissolve', property='a[]', members=['b', 'c -> d']");
    assert_eq!(inputs(&dissolved, "R"), ["a dissolved unwrap", "a.b -> ../b", "a.c -> ../d"]);
    let optional = alone("resource='R', kind='optional', property='a'");
    let property = &optional.record(records(&optional, Schema, "R")[2]).properties[0];
    assert_eq!((property.was_optional, property.is_optional), (false, true));
}

#[test]
fn written_changes_compose_and_keep_to_their_side() {
    let migration = alone(
        "resource='R', kind='list-to-single', property='rules', to='rule'
         resource='R', kind='single-to-list', property='rules[].port', side='input'
         resource='R', kind='convert', property='rules.port', was='number', now='string'",
    );
    assert_eq!(
        inputs(&migration, "R"),
        ["rules -> rule unwrap", "rules.port wrap Number to String"]
    );
    assert_eq!(outputs(&migration, "R"), ["rules -> rule unwrap", "rules.port Number to String"]);
    let class = records(&migration, Python, "RRuleArgs")[0];
    assert_eq!(changes(&migration, class, &[]), ["port wrap Number to String"]);
}

#[test]
fn subjects_can_be_renamed_and_removed() {
    let written = "resource='s3.BoxV2', kind='rename', to='s3.Box'
        function='lambda_.get_old', kind='rename', to='net.get_new'
        type='s3.Rule', kind='rename', to='s3.Law'
        constant='s3.Acl.ReadAll', kind='rename', to='s3.Acl.PublicRead'
        enum='s3.Tier', kind='removed'
        resource='s3.Dated', kind='rename', to='s3.Fresh', deprecated=true";
    let migration = alone(written);
    assert_eq!(fate(&migration, Python, "s3.BoxV2Args"), "s3.BoxArgs");
    assert_eq!(migration.new_token("acme:s3/boxV2:BoxV2").unwrap(), "acme:s3/box:Box");
    assert_eq!(fate(&migration, Node, "lambda.getOldOutput"), "net.getNewOutput");
    assert_eq!(fate(&migration, Python, "lambda_.get_old"), "net.get_new");
    assert_eq!(fate(&migration, Python, "s3.RuleArgs"), "s3.LawArgs");
    assert_eq!(fate(&migration, Python, "s3.Acl.READ_ALL"), "s3.Acl.PUBLIC_READ");
    assert_eq!(fate(&migration, Node, "s3.Tier"), "removed");
    assert_eq!(fate(&migration, Node, "s3.Dated"), "unknown");
    assert_eq!(fate(&Migration::from_plan(&plan(written), true), Node, "s3.Dated"), "s3.Fresh");
}

#[test]
fn names_outside_pulumi_are_literal() {
    let migration = alone(
        "resource='OS::Net::Port', kind='rename', property='fixed_ips[].subnet_id', to='sub_net'",
    );
    assert_eq!(inputs(&migration, "OS::Net::Port"), ["fixed_ips.subnet_id -> sub_net"]);
    assert_eq!(migration.by_token("OS::Net::Port").unwrap().path, "OS::Net::Port");
}

#[test]
fn a_plan_adds_to_and_overrides_what_is_derived() {
    let mut migration = derive(
        "resource R; a string; b number; loose any; podIps T[]; type T; x string; resource Gone",
        "resource R; a string[]; b string; loose any; podIPs T; must! string; type T; y number",
    );
    migration.overlay(&plan(
        "resource='R', kind='ignore', property='a'
         resource='R', kind='ignore', property='must'
         resource='R', kind='single-to-list', property='loose'
         resource='R', kind='rename', property='pod_ips.x', to='y'
         resource='R', kind='rename', property='typo', to='y'
         resource='Gone', kind='ignore'
         resource='Typo', kind='removed'",
    ));
    migration.overlay(&plan("resource='R', kind='removed', property='b'"));
    assert_eq!(
        inputs(&migration, "R"),
        ["b removed", "loose wrap", "podIps -> podIPs unwrap", "podIps.x -> y String to Number"]
    );
    assert_eq!(fate(&migration, Node, "Gone"), "kept");
    assert_eq!(
        migration.unmatched(),
        ["plan.toml:8: the old SDK has no R.typo", "plan.toml:10: the old SDK has no Typo"]
    );
}

#[test]
fn rules_know_where_their_query_starts() {
    let text =
        "format = 1\n[[rule]]\nname = 'a'\nlanguage = 'python'\nquery = '''\n(call) @c\n'''\n";
    let plan = parse(text).unwrap();
    assert_eq!((plan.provider(), plan.rules[0].query_line), (None, 6));
}

#[test]
fn a_bad_plan_is_an_error_with_its_line() {
    let with = |from, to| TINY.replace(from, to);
    let again =
        "[[change]]\nkind = 'list-to-single'\nresource = 'compute.Group'\nproperty = 'policies'";
    let deep = format!("was = '{}string'\nnow = 'string'", "list<".repeat(100_000));
    for (text, expected) in [
        (String::new(), "1: the plan has no `format`"),
        (with("format = 1", "novelty = 1\nformat = 3"), "2: the plan has format 3"),
        (with("provider = \"open-stack\"", ""), "4: a plan with changes needs a `provider`"),
        (with("open-stack", "OpenStack"), "2: \"OpenStack\" is not a provider's name"),
        (with("provider", "provdier"), "2: unknown field `provdier`"),
        (with("property", "proprety"), "7: unknown field `proprety`"),
        (with("single-to-list", "wrap"), "5: unknown variant `wrap`"),
        (with("policies\"", "policies"), "7: invalid basic string"),
        (with("single-to-list", "rename"), "4: a change of kind \"rename\" needs `to`"),
        (with("resource = \"compute.Group\"", ""), "4: a change needs exactly one of"),
        (
            with("compute.Group", "os:compute/group:Group"),
            "4: `os:compute/group:Group` is not a path",
        ),
        (with("policies", "a..b"), "4: `a..b` is not a property"),
        (format!("{TINY}side = 'inputs'"), "8: unknown variant `inputs`"),
        (format!("{TINY}stable = 1"), "4: `stable` does not go with"),
        (format!("{TINY}was = 'list<string>'\nnow = 'string'"), "4: `was` and `now` contradict"),
        (format!("{TINY}was = 'str'\nnow = 'string'"), "4: `str` is not a type"),
        (format!("{TINY}{deep}"), "4: `list<list<"),
        (format!("{TINY}{again}"), "8: this change contradicts an earlier one"),
        (
            TINY.to_owned() + &again.replace("list-to-single", "removed"),
            "8: this change contradicts",
        ),
    ] {
        let cause = parse(&text).unwrap_err().cause;
        assert!(cause.starts_with(&format!("plan.toml:{expected}")), "{expected}: {cause:.200}");
    }
}

#[test]
fn every_kind_converts_to_format_2() {
    let written = parse(include_str!("../../fixtures/plans/format1.toml")).unwrap();
    let printed = Migration::from_plan(&written, false).to_toml().unwrap();
    assert_eq!(printed, include_str!("../../fixtures/plans/format1-converted.toml"));
}
