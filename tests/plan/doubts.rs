//! What looks like a mechanical change and is not, and what is said about it.

use crate::outline::{advice, derive, derive_with, inputs, outputs};

#[track_caller]
fn check(old: &str, new: &str, expected: &[&str]) {
    let migration = derive(&format!("resource R; {old}"), &format!("resource R; {new}"));
    assert_eq!(inputs(&migration, "R"), expected);
}

fn advice_on(property: &str, old: &str, new: &str) -> String {
    let migration = derive(&format!("resource R; {old}"), &format!("resource R; {new}"));
    advice(&migration, "R", Some(property)).text
}

#[test]
fn a_conversion_that_may_change_the_meaning_is_not_made() {
    check("a string # Defaults to `30s`.", "a integer", &["a retyped"]);
    check("a boolean", "a string # Possible values are `On` and `Off`.", &["a retyped"]);
    check("a integer # In minutes.", "a string # In seconds.", &["a retyped"]);
    check("level string", "level integer; levelName string", &["level retyped"]);
    check("a string # Defaults to `30`.", "a integer", &["a String to Integer"]);
    check("a integer", "a string # Valid values: `auto`, `1`.", &["a Integer to String"]);
}

#[test]
fn a_move_needs_the_same_kind_of_value() {
    let moved = |old: &str, new: &str, expected| {
        check(
            &format!("size string # {old}"),
            &format!("box T; type T; size string # {new}"),
            &[expected],
        );
    };
    moved("The size.", "How large it is.", "size -> box.size");
    moved("In bytes.", "The size in GB.", "size removed");
    moved("The size.", "Output only. The size.", "size removed");
    moved("A regular expression.", "Any or all.", "size removed");
    moved("One of `s`, `m`.", "One of `small`, `medium`.", "size removed");
    check(
        "filter T; type T; zone string; match string # A regex.",
        "zone string; match string",
        &["filter dissolved", "filter.zone -> ../zone", "filter.match removed"],
    );
}

#[test]
fn two_properties_do_not_move_into_an_object_that_takes_one() {
    check(
        "schema string; table string",
        "scope T # Exactly one must be set.; type T; schema string; table string",
        &["schema removed, perhaps scope.schema", "table removed, perhaps scope.table"],
    );
}

#[test]
fn pulumis_own_outputs_are_not_paired() {
    let lookup = derive(
        "function getR; <id string; <name string; <names string[]",
        "function getR; <ids string[]; <names string[]",
    );
    assert_eq!(outputs(&lookup, "getR"), ["id removed", "name removed, perhaps names wrap"]);
    let resource = derive(
        "resource R; <id string; <urn string # The URN.",
        "resource R; <boxUrn string # The URN.",
    );
    assert_eq!(outputs(&resource, "R"), ["urn removed"]);
}

#[test]
fn one_successor_of_several_is_only_suggested() {
    let old = "resource R; vaultId string; keyName string";
    let new = "resource R; vaultId string ~ Use `vault_key_id`.; keyName string ~ Use `vault_key_id`.; vaultKeyId string";
    let migration = derive_with(old, new, true);
    assert_eq!(inputs(&migration, "R"), ["vaultId removed, perhaps vaultKeyId", "keyName removed"]);
    assert!(advice(&migration, "R", Some("vaultId")).text.starts_with("It still works"));
    assert_eq!(inputs(&derive(old, new), "R"), [""; 0]);
}

#[test]
fn a_name_gives_way_to_what_it_names() {
    let new = "function getRegion; name string ~ Use region instead.; <id string ~ Use region instead.; region string";
    let migration = derive_with("function getRegion; name string; <id string", new, true);
    assert_eq!(outputs(&migration, "getRegion"), ["name -> region"]);
}

#[test]
fn a_successor_inside_a_list_is_named() {
    let (old, new) = (
        "pushRestrictions string[]; blocksNew boolean",
        "restrictPushes T[]; type T; blocksNew boolean; actors string[]",
    );
    assert!(advice_on("blocksNew", old, new).contains("`restrictPushes[].blocksNew`"));
    assert!(advice_on("pushRestrictions", old, new).contains("`restrictPushes`"));
    let mut migration = derive(&format!("resource R; {old}"), &format!("resource R; {new}"));
    migration.accept(&advice(&migration, "R", Some("blocksNew")).suggestion.unwrap());
    assert_eq!(inputs(&migration, "R")[1], "blocksNew -> restrictPushes[].blocksNew");
}

#[test]
fn advice_agrees_with_the_sdk_and_keeps_safeguards() {
    assert!(
        !advice_on("size", "size number ~ It has no effect.", "diskSize number")
            .contains("successor")
    );
    assert!(
        !advice_on("size", "size number ~ Use a Disk instead.", "maxSize number")
            .contains("successor")
    );
    assert!(advice_on("enforceTls", "enforceTls boolean", "a string").contains("safeguard"));
    let now_an_output =
        |name| advice_on(name, &format!("{name} string"), &format!("<{name} string"));
    assert!(now_an_output("slug").starts_with("It is now only an output. Remove it, unless"));
    assert!(now_an_output("enforceTls").starts_with("It is now only an output. It may have been"));
}

#[test]
fn the_members_of_a_union_are_compared() {
    check(
        "a A|B; type A; kind string; old! string; type B; n number; old! string",
        "a A|B; type A; kind string; fresh! number; type B; n string; fresh! number",
        &["a.old removed", "a.n Number to String", "a.fresh required"],
    );
}

#[test]
fn a_value_that_left_an_open_enum_is_reported() {
    check(
        "a string|E; enum E; Paid Paid; Free Free",
        "a string|E; enum E; Standard Standard; Free free",
        &[r#"a removed when [{"is":{"property":"a","values":["Paid"]}}]"#],
    );
}

#[test]
fn what_the_new_sdk_sets_by_itself_is_said() {
    check(
        "a string; b string = x; c number = 1",
        "a string = on; b string = y; c number = 1.0; deletionProtection boolean; d boolean",
        &[
            "a if unset: The SDK now sets it to on, unless the program sets it.",
            "b if unset: The SDK now sets it to y in place of x, unless the program sets it.",
            "deletionProtection if unset: It is new, and may be on unless it is set. While it is on, Pulumi can neither delete nor replace the resource.",
        ],
    );
    check("a string", "a string; deletionProtection boolean # Defaults to `false`.", &[]);
    check("a boolean", "a boolean = false", &[]);
    check(
        "a boolean # Defaults to `true`.",
        "a boolean = false",
        &["a if unset: The SDK now sets it to false, unless the program sets it."],
    );
}

#[test]
fn a_default_from_the_description_of_a_namesake_is_not_said() {
    check(
        "a string # Valid values are `Off` and `On`. Defaults to `Off`.",
        "a string # Valid values are `Failed` and `All`. Defaults to `Failed`.",
        &[],
    );
}
