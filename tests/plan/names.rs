//! How each language spells what a migration knows.

use std::path::Path;

use sdkshift::plan::Spelling::{Node, Python};
use sdkshift::plan::{Migration, Plan, Shift};

use crate::outline::{derive, fate, records};

const OLD: &str = "
    resource lambda.LogV2; rules lambda.LogV2Rule[]; shared lambda.Common; gone lambda.LogV2Gone
    type lambda.LogV2Rule; name string
    type lambda.Common; name string
    type lambda.LogV2Gone; name string
    function lambda.getOldOne ~ Use acme.net.getNewOne; filter lambda.GetOldOneFilter
    type lambda.GetOldOneFilter; name string
    resource Provider; region string
    resource net.Calm; name string";

const NEW: &str = "
    resource lambda.Log alias lambda.LogV2; rule lambda.LogRule; shared lambda.Usual
    type lambda.LogRule; name string
    type lambda.Usual; name string
    type lambda.Log; name string
    function net.getNewOne; filter net.GetNewOneFilter
    type net.GetNewOneFilter; name string
    resource Provider; regions string[]
    resource net.Calm; name string";

/// Derived, and from the printed plan alone.
fn migrations() -> [Migration; 2] {
    let derived = derive(OLD, NEW);
    let plan = Plan::parse(&derived.to_toml().unwrap(), Path::new("plan.toml")).unwrap();
    [derived, Migration::from_plan(&plan, false)]
}

#[test]
fn successors_keep_the_spelling_and_form() {
    let cases = [
        (Node, "lambda", "unknown"),
        (Node, "lambda.Log", "unknown"),
        (Node, "lambda.LogV2", "lambda.Log"),
        (Node, "lambda.logV2.LogV2", "lambda.Log"),
        (Node, "lambda.index.LogV2Args", "lambda.LogArgs"),
        (Node, "lambda.LogV2State", "lambda.LogState"),
        (Node, "lambda.getOldOne", "net.getNewOne"),
        (Node, "lambda.getOldOne.getOldOneOutput", "net.getNewOneOutput"),
        (Node, "lambda.GetOldOneArgs", "net.GetNewOneArgs"),
        (Node, "lambda.GetOldOneOutputArgs", "net.GetNewOneOutputArgs"),
        (Node, "lambda.GetOldOneResult", "net.GetNewOneResult"),
        (Node, "types.input.lambda.LogV2Rule", "types.input.lambda.LogRule"),
        (Node, "types.input.lambda.GetOldOneFilterArgs", "types.input.net.GetNewOneFilterArgs"),
        (Node, "types.output.lambda.Common", "types.output.lambda.Usual"),
        (Node, "ProviderArgs", "kept"),
        (Node, "provider.Provider", "kept"),
        (Node, "net.Provider", "unknown"),
        (Python, "lambda_.log_v2.LogV2", "lambda_.Log"),
        (Python, "lambda_.LogV2Args", "lambda_.LogInitArgs"),
        (Python, "lambda_._inputs.LogV2RuleArgs", "lambda_.LogRuleArgs"),
        (Python, "lambda_.LogV2RuleArgsDict", "lambda_.LogRuleArgsDict"),
        (Python, "lambda_.LogV2GoneArgs", "removed"),
        (Python, "lambda_.outputs.LogV2Rule", "lambda_.outputs.LogRule"),
        (Python, "lambda_.outputs.GetOldOneFilterResult", "net.outputs.GetNewOneFilterResult"),
        (Python, "lambda_.get_old_one", "net.get_new_one"),
        (Python, "lambda_.get_old_one_output", "net.get_new_one_output"),
        (Python, "lambda_.AwaitableGetOldOneResult", "net.AwaitableGetNewOneResult"),
        (Python, "lambda_.log_v2", "unknown"),
    ];
    for migration in migrations() {
        for (spelling, path, expected) in cases {
            assert_eq!(fate(&migration, spelling, path), expected, "{path}");
        }
    }
}

#[test]
fn a_class_has_the_record_of_the_property_that_holds_it() {
    let migration = derive(OLD, NEW);
    let owner = migration.record(records(&migration, Python, "lambda_.LogV2")[0]);
    let by_name = |path| Shift::Record(records(&migration, Python, path)[0]);
    assert_eq!(owner.properties[0].shift, Shift::Unwrap(by_name("lambda_.LogV2RuleArgs").into()));
    assert_eq!(owner.properties[1].shift, by_name("lambda_.CommonArgs"));
}

#[test]
fn a_nested_type_may_take_the_name_of_a_resources_arguments() {
    let (plain, taken) = ("resource R; a string", "resource R; a string; type R; b string");
    assert_eq!(fate(&derive(plain, taken), Python, "RArgs"), "RInitArgs");
    assert_eq!(fate(&derive(plain, taken), Python, "RInitArgs"), "unknown");
    let migration = derive(taken, taken);
    let first =
        |path| migration.record(records(&migration, Python, path)[0]).properties[0].name.clone();
    assert_eq!([first("RInitArgs").camel, first("RArgs").camel], ["a", "b"]);
}

#[test]
fn affected_words_cover_every_spelling_and_nothing_else() {
    let expected = [
        "Common",
        "GetOldOne",
        "LogV2",
        "Provider",
        "getOldOne",
        "get_old_one",
        "pulumi:providers:acme",
    ];
    for migration in migrations() {
        assert_eq!(migration.affected_words(), expected);
    }
}

#[test]
fn types_of_arguments_are_affected_once_they_take_an_output_of_nothing() {
    let words = |old, new| derive(old, new).affected_words();
    let (strict, loose) = ("resource a.Disk; size string", "resource a.Disk; size? string");
    assert_eq!(words(strict, loose), ["DiskArgs", "OutputArgs", "types.input", "types/input"]);
    assert!(words(loose, loose).is_empty());
}
