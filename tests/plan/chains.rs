//! Plans that follow one another, and entries that hold for some versions only.

use sdkshift::plan::Migration;
use sdkshift::plan::Spelling::Schema;

use crate::outline::{fate, inputs, plan, plan_with, reviewed};
use crate::sketch::sdk_at;

fn of_r(changes: &str) -> String {
    changes.lines().map(|line| format!("resource='R', {line}\n")).collect()
}

fn chained(first: &str, second: &str) -> Migration {
    let mut migration =
        Migration::from_plan(&plan_with("format=2\nfrom='5'\nto='6'", first), false);
    migration.overlay(&plan_with("format=2\nfrom='6'\nto='7'", second));
    migration
}

#[track_caller]
fn check(first: &str, second: &str, expected: &[&str]) {
    let mut lines = inputs(&chained(&of_r(first), &of_r(second)), "R");
    lines.retain(|line| line.starts_with('a'));
    assert_eq!(lines, expected);
}

#[test]
fn steps_and_places_compose() {
    let to_b = "property='a', steps=[{move='b'}]";
    check(to_b, "property='b', steps=['negate', {move='c.d'}]", &[r#"a -> c.d ["negate"]"#]);
    check(to_b, "property='b', steps=[{report='Gone.'}]", &["a removed"]);
    check(to_b, "property='a', steps=[{move='z'}]", &["a -> b"]);
    check(to_b, "property='b.x', steps=[{move='y'}]", &["a -> b", "a.x -> y"]);
    check(
        "property='a', steps=['wrap', {move='b'}]",
        "property='b', steps=['unwrap', {move='c'}]",
        &["a -> c"],
    );
}

#[test]
fn a_value_follows_the_object_that_it_moved_into() {
    let inside = "property='a', steps=[{move='b.x'}]";
    check(
        inside,
        "property='b', steps=['wrap', {move='c'}]\nproperty='b.x', steps=[{move='y'}]",
        &["a -> c[].y"],
    );
    check(
        inside,
        "property='b', steps=['dissolve']\nproperty='b.x', steps=[{move='../y'}]",
        &["a -> y"],
    );
    check(inside, "property='b', steps=['json']", &["a removed"]);
}

#[test]
fn members_change_under_their_holders_later_name() {
    check(
        "property='a', steps=[{move='b'}]\nproperty='a.x', steps=[{move='y'}]\nproperty='a.w', steps=[{move='../u'}]",
        "property='b.y', steps=[{move='z'}]\nproperty='u', steps=[{move='v'}]",
        &["a -> b", "a.x -> z", "a.w -> ../v", "a.y -> z"],
    );
}

#[test]
fn a_later_condition_tests_the_old_name() {
    let tested = "property='a', when=[{set='kind'}], steps=[{move='b'}]";
    check("property='type', steps=[{move='kind'}]", tested, &[r#"a -> b when [{"set":"type"}]"#]);
    check("property='type', steps=['negate', {move='kind'}]", tested, &["a removed"]);
}

#[test]
fn a_later_default_skips_the_earlier_steps() {
    check(
        "property='a', steps=['negate', {move='b'}]",
        "property='b', steps=[{default=true}]",
        &[r#"a -> b ["negate"]"#, r#"a -> b default true when [{"unset":"a"}]"#],
    );
}

#[test]
fn a_resource_is_followed_through_its_names() {
    let migration = chained(
        "resource='R', to='S'",
        "resource='S', to='T'\nresource='S', property='a', steps=['wrap']",
    );
    assert_eq!(fate(&migration, Schema, "R"), "T");
    assert_eq!(inputs(&migration, "R"), ["a wrap"]);
    assert_eq!(migration.new_package().version.as_deref(), Some("7"));
}

#[test]
fn without_versions_a_plan_follows_one_whose_new_name_it_changes() {
    let after = |second| {
        let mut migration =
            Migration::from_plan(&plan(&of_r("property='a', steps=[{move='b'}]")), false);
        migration.overlay(&plan(&of_r(second)));
        inputs(&migration, "R").remove(0)
    };
    assert_eq!(after("property='b', steps=[{move='c'}]"), "a -> c");
    assert_eq!(after("property='a', steps=[{move='d'}]"), "a -> d");
}

#[test]
fn an_entry_holds_for_its_range_of_versions() {
    let changes = of_r(
        "property='a', steps=[{move='b'}]
         property='b', steps=[{move='c'}], since='6.5'
         property='x', steps=['drop'], until='6.5'
         property='y', steps=['drop'], old-since='5.2'",
    );
    let between = |from, to| {
        let old = sdk_at(from, "resource R; a string; x string; y string");
        let new = sdk_at(to, "resource R; b string; c string; x string; y string");
        let mut migration = Migration::derive(old, new, false).unwrap();
        migration.overlay(&plan_with("format=2\nfrom='5'\nto='6'", &changes));
        inputs(&migration, "R")
    };
    assert_eq!(between("5.1.0", "6.4.9"), ["a -> b", "x dropped"]);
    assert_eq!(between("5.2.0", "6.5.0"), ["a -> c", "y dropped"]);
}

#[test]
fn advice_on_a_required_input_waits_for_the_version_that_requires_it() {
    let advice = "resource='R', property='a', required=true, steps=[{note-if-unset='Set it.'}]";
    let under = |new| inputs(&reviewed("resource R; a string; b string", new, advice), "R");
    assert_eq!(under("resource R; a string; b string"), [""; 0]);
    assert_ne!(under("resource R; a! string; b string"), [""; 0]);
}
