//! What is derived for resources, functions and constants, and what must not be.

use sdkshift::plan::Spelling::{Node, Python, Schema};
use sdkshift::plan::{Migration, SymbolKind};

use crate::outline::{advice, derive, derive_with, fate, inputs};
use crate::sketch::{sdk, sdk_of};

#[test]
fn a_unique_alias_renames_a_resource_to_another_shape() {
    let migration = derive(
        "resource sql.Db; rules string[]; edition string",
        "resource mssql.Db alias sql.Db alias mssql.Db; rule string; serverId! string",
    );
    assert_eq!(fate(&migration, Schema, "sql.Db"), "mssql.Db");
    assert_eq!(
        inputs(&migration, "sql.Db"),
        ["rules -> rule unwrap", "edition removed", "serverId required"]
    );
    assert_eq!(migration.new_token("acme:sql/db:Db").unwrap(), "acme:mssql/db:Db");
    assert_eq!(migration.by_token("acme:sql:Db").unwrap().path, "sql.Db");
    assert_eq!(migration.by_token("other:sql/db:Db"), None);
}

#[test]
fn without_a_unique_alias_a_resource_is_removed() {
    let old = "resource a.Web ~ acme.a/web.Web is deprecated in favor of acme.b/site.Site";
    let unaliased = derive(old, "resource b.Site");
    assert_eq!(fate(&unaliased, Schema, "a.Web"), "removed, perhaps b.Site");
    assert!(advice(&unaliased, "a.Web", None).text.contains("delete the resource and create"));
    assert_eq!(unaliased.new_token("acme:a/web:Web"), None);

    let ambiguous = derive(old, "resource b.One alias a.Web; resource b.Two alias a.Web");
    assert_eq!(fate(&ambiguous, Schema, "a.Web"), "removed");
    assert!(advice(&ambiguous, "a.Web", None).text.contains("`b.One`, `b.Two`"));

    let chained = derive(&format!("{old}; resource b.Site"), "resource c.Portal alias b.Site");
    assert_eq!(fate(&chained, Schema, "a.Web"), "removed, perhaps c.Portal");
    assert_eq!(fate(&chained, Schema, "b.Site"), "c.Portal");

    let unrelated = derive("resource a.Domain; name string", "resource b.Domain; mailbox string");
    assert_eq!(fate(&unrelated, Schema, "a.Domain"), "removed");
}

#[test]
fn a_changed_token_needs_an_alias() {
    let silent = derive("resource a.R", "resource a.R token b.R");
    assert_eq!(fate(&silent, Schema, "a.R"), "removed, perhaps a.R");
    let aliased = derive("resource a.R", "resource a.R token b.R alias a.R");
    assert_eq!(fate(&aliased, Node, "a.R"), "kept");
    assert_eq!(aliased.new_token("acme:a/r:R").unwrap(), "acme:b/r:R");
}

#[test]
fn a_deprecated_resource_moves_only_on_request() {
    let old = "resource s.Box; resource s.BoxV2 alias s.Box; sites string[]";
    let new = "resource s.Box alias s.BoxV2; site string; resource s.BoxV2 alias s.BoxV2 ~ Use s.Box; sites string[]";
    assert_eq!(fate(&derive(old, new), Schema, "s.BoxV2"), "kept");
    let migration = derive_with(old, new, true);
    assert_eq!(fate(&migration, Schema, "s.BoxV2"), "s.Box");
    assert_eq!(inputs(&migration, "s.BoxV2"), ["sites -> site unwrap"]);
    assert_eq!(fate(&migration, Schema, "s.Box"), "kept");
}

#[test]
fn functions_follow_their_own_evidence() {
    let successor = |old: &str, new: &str| {
        let path = old.split([' ', ';']).next().unwrap();
        fate(&derive(&format!("function {old}"), &format!("function {new}")), Schema, path)
    };
    assert_eq!(
        successor(
            "getAmi ~ acme.getAmi is deprecated in favor of acme.ec2.getImage",
            "ec2.getImage"
        ),
        "ec2.getImage"
    );
    assert_eq!(successor("a.getOpenid", "a.getOpenId; x string"), "a.getOpenId");
    assert_eq!(successor("a.getOne; x string", "a.getTwo; x string"), "a.getTwo");
    assert_eq!(
        successor("vpc.getVpcLinks; x string", "vpc.getLinks; region string; x string"),
        "vpc.getLinks"
    );

    assert_eq!(successor("a.getOne; x string", "a.getTwo; x string; y string"), "removed");
    assert_eq!(
        successor("a.getOne; x string", "a.getTwo; x string; function a.getSix; x string"),
        "removed"
    );
    assert_eq!(
        successor("a.getOne; x string; function a.getSix; x string", "a.getTwo; x string"),
        "removed"
    );
    assert_eq!(
        successor("net.getNetPort; x string; <id string", "net.getPort; x string"),
        "net.getPort"
    );
    assert_eq!(successor("a.getOne; <id string", "a.getTwo; <id string"), "removed");
    assert_eq!(
        successor("a.getDiskV2; x string; function a.getDiskV3; x string", "a.getDiskV3; x string"),
        "removed, perhaps a.getDiskV3"
    );
}

#[test]
fn a_function_may_gain_its_first_arguments() {
    let migration = derive("function getMe; <id string", "function getMe; id string");
    let symbol = migration.symbol(Node, &["getMeOutput"]).unwrap();
    assert!(matches!(
        symbol.kind,
        SymbolKind::Function { gained_arguments: true, lifted: true, .. }
    ));
}

#[test]
fn constants_are_matched_by_value() {
    let migration = derive(
        "enum iam.Policies; Admin arn:admin; Gone arn:gone; constant EastRegion east; constant Twice two
         enum iam.Level; Fullccess full; Low low; enum Tier; Gold gold",
        "enum iam.Policy; Admin arn:admin; Low low; enum Region; East east; A two; B two
         enum iam.Level; FullAccess full; enum Plan; Gold gold; Tin tin",
    );
    assert_eq!(fate(&migration, Node, "iam.Policies.Admin"), "iam.Policy.Admin");
    assert_eq!(fate(&migration, Node, "iam.Policies.Gone"), "removed");
    assert_eq!(fate(&migration, Node, "iam.Policies"), "removed");
    assert_eq!(fate(&migration, Node, "EastRegion"), "Region.East");
    assert_eq!(fate(&migration, Node, "regions.EastRegion"), "Region.East");
    assert_eq!(fate(&migration, Node, "Twice"), "removed");
    assert_eq!(fate(&migration, Node, "Tier"), "Plan");
    assert_eq!(
        fate(&migration, Node, "types.enums.iam.Level.Fullccess"),
        "types.enums.iam.Level.FullAccess"
    );
    assert_eq!(fate(&migration, Python, "iam._enums.Level.FULLCCESS"), "iam.Level.FULL_ACCESS");
    assert_eq!(fate(&migration, Python, "iam.Level.LOW"), "removed");
}

#[test]
fn a_hand_written_helper_is_kept_or_removed() {
    let migration = derive(
        "helper Arn ~ Use string; helper Region; helper iam.Document",
        "enum Region; East east; helper iam.Document",
    );
    assert_eq!(advice(&migration, "Arn", None).text, "The SDK said: \"Use string\".");
    assert_eq!(fate(&migration, Node, "Region"), "kept");
    assert_eq!(fate(&migration, Node, "iam.Document"), "kept");
}

#[test]
fn a_helper_follows_its_module_into_a_new_one() {
    let migration = derive(
        "helper ecs.Container; helper Arn",
        "helper classic.ecs.Container; helper classic.Arn",
    );
    assert_eq!(fate(&migration, Node, "ecs.Container"), "classic.ecs.Container");
    assert_eq!(fate(&migration, Python, "Arn"), "removed");
}

#[test]
fn an_unreadable_declaration_is_not_a_removal() {
    let migration =
        Migration::derive(sdk("resource R; a string"), sdk("unreadable R"), false).unwrap();
    assert_eq!(fate(&migration, Schema, "R"), "kept");
    assert_eq!(inputs(&migration, "R"), [""; 0]);
    assert_eq!(migration.unreadable()[0].cause, "cannot read R");
    assert_eq!(migration.to_toml().unwrap_err().cause, "cannot read R");
}

#[test]
fn two_providers_are_an_error() {
    let error = Migration::derive(sdk(""), sdk_of("other", ""), false).err().unwrap();
    assert_eq!(error.cause, "the SDKs are of different providers, acme and other");
}
