//! What is derived for properties, and what must not be.

use sdkshift::plan::Spelling;

use crate::outline::{advice, derive, derive_with, inputs, outputs, records};

/// Compares the inputs of two versions of one resource.
#[track_caller]
fn check(old: &str, new: &str, expected: &[&str]) {
    let migration = derive(&format!("resource R; {old}"), &format!("resource R; {new}"));
    assert_eq!(inputs(&migration, "R"), expected);
}

#[test]
fn flips_keep_or_inflect_the_name() {
    check("sns string", "sns string[]", &["sns wrap"]);
    check("policies string[]", "policies string", &["policies unwrap"]);
    for (single, plural) in [
        ("role", "roles"),
        ("policy", "policies"),
        ("kinesis", "kineses"),
        ("linux", "linuxes"),
        ("keyModesOfUse", "keyModesOfUses"),
    ] {
        let (one, many) = (format!("{single}! string"), format!("{plural}! string[]"));
        check(&one, &many, &[&format!("{single} -> {plural} wrap")]);
        check(&many, &one, &[&format!("{plural} -> {single} unwrap")]);
    }
    check("zone string; zones string[]", "zones string[]", &["zone -> zones wrap"]);
}

#[test]
fn flips_need_the_same_element() {
    check("rule string", "rules T[]; type T; port number", &["rule removed"]);
    check("rule T; type T; a string", "rules T[]; type T; b string", &["rule removed"]);
    check("rule string", "rule T[]; type T; port number", &["rule retyped"]);
    check("tag string", "tags string", &["tag removed, perhaps tags"]);
}

#[test]
fn changes_compose() {
    check("port number", "ports string[]", &["port -> ports wrap Number to String"]);
    check(
        "rules A[]; type A; name string; port number; hosts string[]",
        "rule B; type B; name string; port string; host string",
        &["rules -> rule unwrap", "rules.port Number to String", "rules.hosts -> host unwrap"],
    );
}

#[test]
fn a_string_of_several_values_is_not_one_element() {
    check("range string # Comma-separated addresses.", "ranges string[]", &["range removed"]);
    check("range string", "ranges string[] # Were separated by commas.", &["range removed"]);
    check("range string # A comma delimited list.", "range string[]", &["range retyped"]);
    check("hostList string", "hostLists string[]", &["hostList removed"]);
    check("ipFilter string", "ipFilters string[]", &["ipFilter removed"]);
    check("ipFilter string # One rule.", "ipFilters string[]", &["ipFilter -> ipFilters wrap"]);
    check("filter string", "filters string[]", &["filter -> filters wrap"]);
}

#[test]
fn a_deprecated_spelling_may_be_the_one_that_survives() {
    let old = "key string[]; keys string[] ~ Renamed to `key`.";
    check(old, "keys string[]", &["key -> keys"]);
    check(old, "keys string[] ~ Going too.", &["key removed, perhaps keys"]);
    check("key string[]; keys string[]", "keys string[]", &["key removed, perhaps keys"]);
}

#[test]
fn only_a_near_name_of_the_same_type_is_suggested() {
    check(
        "bufferSize number",
        "bufferingSize number",
        &["bufferSize removed, perhaps bufferingSize"],
    );
    check("enabled boolean", "enableFastColdStart boolean", &["enabled removed"]);
    check("locked boolean ~ Use `roles`.", "roles string[]", &["locked removed"]);
}

#[test]
fn scalars_convert_only_through_strings() {
    check(
        "a number; b string",
        "a string; b boolean",
        &["a Number to String", "b String to Boolean"],
    );
    check("tags any{}", "tags string{}", &["tags values to String"]);
    check("a boolean; b string{}", "a number; b T; type T; c string", &["a retyped", "b retyped"]);
    check("a string[]", "a string{}", &["a retyped"]);
}

#[test]
fn widening_and_unknown_types_are_no_change() {
    check(
        "a string; b integer; c! string; d E; e unknown; f string; g string; h string; enum E; X x",
        "a string|unknown; b number; c string; d string; e string[]; f any; g string|string[]; h string|E; enum E; X x",
        &[],
    );
}

#[test]
fn inputs_break_by_narrowing_and_outputs_by_widening() {
    let (narrow, wide) = ("resource R; a string", "resource R; a string|string[]");
    assert_eq!(inputs(&derive(wide, narrow), "R"), ["a retyped"]);
    assert_eq!(outputs(&derive(wide, narrow), "R"), [""; 0]);
    assert_eq!(outputs(&derive(narrow, wide), "R"), ["a retyped"]);

    let migration = derive("resource R; a string", "resource R; a E; enum E; X x; Y y");
    assert_eq!(inputs(&migration, "R"), ["a only x,y"]);
    assert_eq!(outputs(&migration, "R"), [""; 0]);
    check("a E[]; enum E; X x; Y y", "a E[]; enum E; X x", &["a each only x"]);
    check("a E; enum E; X x", "a E; enum E; X x; Y y", &[]);
}

#[test]
fn an_output_may_become_optional() {
    let migration = derive("resource R; <a! string", "resource R; <a string");
    let property = &migration.record(records(&migration, Spelling::Schema, "R")[2]).properties[0];
    assert_eq!((property.was_optional, property.is_optional), (false, true));
}

#[test]
fn strong_evidence_renames() {
    check("a string # The key.", "b string # The key.", &["a -> b"]);
    check("a string # The key. ~ Gone.; b string # The key.", "b string # The key.", &["a -> b"]);
    check(
        "enableTls boolean ~ `enable_tls` gives way to `tls_enabled`; tlsEnabled boolean",
        "tlsEnabled boolean",
        &["enableTls -> tlsEnabled"],
    );
    check(
        "env string ~ This was renamed to common_settings.",
        "commonSettings string",
        &["env -> commonSettings"],
    );
}

#[test]
fn a_shared_description_proves_nothing() {
    check(
        "a string # See below.; c string # See below.",
        "b string # See below.",
        &["a removed", "c removed"],
    );
    check("a string # The key.", "b string # The key.; c string # The key.", &["a removed"]);
    check("a string # The key.; b string # The key.", "b string # The key.", &["a removed"]);
    check("a string # The key.", "b number # The key.", &["a removed"]);
    check("a string", "b string", &["a removed"]);
}

#[test]
fn opposites_are_neither_renamed_nor_suggested() {
    for (old, new, ty) in [
        ("disableRoutes", "routesEnabled", "boolean"),
        ("isolatedNetworkEnabled", "publicNetworkEnabled", "boolean"),
        ("shareName", "shareId", "string"),
        ("timeoutSeconds", "timeoutMinutes", "number"),
        ("minSize", "maxSize", "number"),
    ] {
        let removed = format!("{old} removed");
        check(&format!("{old} {ty} ~ Renamed to `{new}`."), &format!("{new} {ty}"), &[&removed]);
        check(&format!("{old} {ty} # Copied."), &format!("{new} {ty} # Copied."), &[&removed]);
    }
}

#[test]
fn an_ordinary_deprecation_only_suggests() {
    check(
        "enforceLinkPolicies boolean ~ Use `link_policies_enabled`.",
        "linkPoliciesEnabled boolean",
        &["enforceLinkPolicies removed, perhaps linkPoliciesEnabled"],
    );
    check(
        "acceleratorTypes string[] ~ Use instance_type instead; instanceType string",
        "instanceType string",
        &["acceleratorTypes removed, perhaps instanceType unwrap"],
    );
    check(
        "a string ~ Renamed to `c`.; b string ~ Renamed to `c`.",
        "c string",
        &["a removed, perhaps c", "b removed, perhaps c"],
    );
}

#[test]
fn a_suggestion_can_be_accepted() {
    let mut migration =
        derive("resource R; name! string ~ Use db_name instead", "resource R; dbName! string");
    assert_eq!(inputs(&migration, "R"), ["name removed, perhaps dbName", "dbName required"]);
    let advice = advice(&migration, "R", Some("name"));
    assert_eq!(
        advice.text,
        "The SDK said: \"Use db_name instead\". The likely successor is `dbName`, but \
         nothing proves that it takes the same value."
    );
    migration.accept(&advice.suggestion.unwrap());
    assert_eq!(inputs(&migration, "R"), ["name -> dbName"]);
    assert_eq!(outputs(&migration, "R"), ["name -> dbName"]);
}

#[test]
fn deprecated_properties_move_only_on_request() {
    let sdk = "resource R; enableX boolean ~ Use `x_enabled`.; xEnabled boolean; old string ~ Use `other`.; other string";
    assert_eq!(inputs(&derive(sdk, sdk), "R"), [""; 0]);
    assert_eq!(
        inputs(&derive_with(sdk, sdk, true), "R"),
        ["enableX -> xEnabled", "old removed, perhaps other"]
    );
}

#[test]
fn properties_move_into_objects() {
    check("timeout number", "limits T; type T; timeout number", &["timeout -> limits.timeout"]);
    check("accountId! string", "account! T; type T; id! string", &["accountId -> account.id"]);
    check(
        "timeout! number; limits! T; type T; size number",
        "limits! T; type T; size number; timeout! number",
        &["timeout -> limits.timeout"],
    );
}

#[test]
fn doubtful_moves_are_removals() {
    let removed = ["timeout removed"];
    check("timeout number", "a T; b T; type T; timeout number", &removed);
    check(
        "timeout number",
        "a T[]; type T; timeout number",
        &["timeout removed, perhaps a[].timeout"],
    );
    check("timeout number", "a T; type T; timeout boolean", &removed);
    check("timeout number", "a T; type T; timeout number; unit! string", &removed);
    check(
        "timeout number",
        "<timeout number; a T; type T; timeout number",
        &["timeout removed, perhaps a.timeout"],
    );
    check("timeout number; a T; type T; timeout number", "a T; type T; timeout number", &removed);
    check("name string", "owner T; type T; name string", &["name removed"]);
}

#[test]
fn properties_move_out_of_objects() {
    check(
        "limits T; type T; size number; timeout number",
        "limits T; timeout number; type T; size number",
        &["limits.timeout -> ../timeout"],
    );
    check(
        "options T[]; type T; bundle string; name string; extra string",
        "bundle string; name string",
        &[
            "options dissolved unwrap",
            "options.bundle -> ../bundle",
            "options.name -> ../name",
            "options.extra removed",
        ],
    );
    check(
        "trust T; type T; enabled boolean",
        "trustEnabled boolean",
        &["trust dissolved", "trust.enabled -> ../trustEnabled"],
    );
    check("owner T; type T; name string", "name string", &["owner removed"]);
}

#[test]
fn requirements_and_defaults() {
    check("a string; b! string", "a! string; b! string; c! string", &["a required", "c required"]);
    check(
        "a boolean # Defaults to `true`.; b number # Default is 5.; c string # Defaults to \"\", in bytes.",
        "a boolean # Defaults to `false`.; b number # The default is `5.0`; c string # Defaults to \"\", in letters.",
        &["a if unset: Its documented default changed from true to false."],
    );
}

#[test]
fn recursive_and_shared_types() {
    check(
        "a T; type T; and T[]; n number",
        "a U; type U; and U[]; n string",
        &["a.n Number to String"],
    );
    check(
        "a T; b T; type T; n number",
        "a T; b U; type T; n number[]; type U; n string",
        &["a.n wrap", "b.n Number to String"],
    );
}

#[test]
fn python_positions() {
    let stable = |kind: &str, new: &str| {
        let name = if kind == "function" { "getR" } else { "R" };
        let old = format!("{kind} {name}; a string; c string");
        let migration = derive(&old, &format!("{kind} {name}; {new}"));
        migration.record(records(&migration, Spelling::Schema, name)[0]).stable_positions
    };
    assert_eq!(stable("resource", "a string; b string; c string"), Some(1));
    assert_eq!(stable("resource", "a string; c string; d string"), None);
    assert_eq!(stable("resource", "a string; cs string[]"), None);
    assert_eq!(stable("resource", "c string"), Some(0));
    assert_eq!(stable("function", "a string; c string; d string"), Some(2));
}
