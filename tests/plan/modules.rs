//! Modules that move or split, and versions of the cloud's API.

use sdkshift::plan::Spelling::{Node, Python, Schema};

use crate::outline::{derive, fate};

#[test]
fn each_name_follows_the_resource_that_it_belongs_to() {
    let migration = derive(
        "resource net.Zone; kind string|net.Kind; rule net.Rule|net.Law
         resource net.Door; kind string|net.Tier
         resource net.Ip; how net.IpMethod
         function net.getZone; name! string
         function net.getDoor; name! string
         function net.listKeys; name! string
         function net.listDoors; name! string
         type net.Rule; a string; type net.Law; b string
         enum net.Kind; Open open; Shut shut; enum net.Tier; Open open; enum net.IpMethod; Fixed fixed",
        "resource dns.Zone alias net.Zone; kind string|dns.Kind; rule dns.Rule|dns.Law
         resource cdn.Gate alias net.Door; kind string|cdn.Level
         resource net.Ip; how net.IPMethod
         function dns.getZone; name! string; more string
         function cdn.getGate; name! string; more string
         function cdn.getDoor; other! string
         function cdn.listKeys; name! string; more string
         function cdn.listDoors; other! string
         type dns.Rule; a string; type dns.Law; b string
         enum dns.Kind; Open open; enum cdn.Kind; Open open; Shut shut; enum cdn.Level; Open open
         enum net.IPMethod; Fixed fixed; enum net.Other; Fixed fixed",
    );
    for (old, new) in [
        ("net.getZone", "dns.getZone"),
        ("net.getDoor", "cdn.getGate"),
        ("net.listKeys", "cdn.listKeys"),
        ("net.listDoors", "removed"),
        ("net.Kind", "dns.Kind"),
        ("net.Kind.Open", "dns.Kind.Open"),
        ("net.Kind.Shut", "removed"),
        ("net.Tier.Open", "cdn.Level.Open"),
        ("net.IpMethod.Fixed", "net.IPMethod.Fixed"),
    ] {
        assert_eq!(fate(&migration, Node, old), new, "{old}");
    }
    assert_eq!(fate(&migration, Python, "net.LawArgs"), "dns.LawArgs");
}

#[test]
fn of_several_heirs_the_namesake_takes_over() {
    let new = "resource b.Db alias a.Db; resource b.Table alias a.Db";
    assert_eq!(fate(&derive("resource a.Db", new), Schema, "a.Db"), "b.Db");
}

#[test]
fn another_version_of_the_api_is_said() {
    let migration = derive(
        "resource a.R api 2020-01-01; resource a.v20210101preview.R; resource a.v20220101.R; function a.v20220101.listKeys",
        "resource a.R api 2022-01-01 alias a.v20210101preview.R alias a.v20220101.R; resource a.v20200101.R; function a.listKeys api 2022-01-01",
    );
    let notes = |path: &str| {
        migration.symbol(Schema, &Vec::from_iter(path.split('.'))).unwrap().notes.join(" ")
    };
    assert!(
        notes("a.R").contains("(2020-01-01 to 2022-01-01;")
            && notes("a.R").contains("`a.v20200101.R`")
    );
    assert!(notes("a.v20210101preview.R").contains("(2021-01-01-preview to 2022-01-01)"));
    assert_eq!(notes("a.v20220101.R"), "");
    assert_eq!(fate(&migration, Schema, "a.v20220101.listKeys"), "a.listKeys");
}
