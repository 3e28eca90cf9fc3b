//! Whole records applied to data, and to property paths.

use sdkshift::plan::Spelling::Schema;
use sdkshift::plan::{Migration, PropertyPath};
use serde_json::{Value, json};

use crate::outline::{records, reviewed};

fn migration() -> Migration {
    let old = "resource R; kind string; port number; vars Var[]; secrets Var[]; owner Owner[]; rule Rule; sites Site[]
        tags Site{}; legacy string; quiet boolean; mode string; policy string{}
        type Var; name string
        type Owner; team string; pager string
        type Rule; age number
        type Site; index string";
    let new = "resource R; kind string; tcp Check; http Check; bindings Var[]; team string; rules Rule[]; site Site
        tags Site{}; ttl! number; onCreate string; onUpdate string; policy string
        type Check; port number
        type Var; name string
        type Rule; days number
        type Site; document string";
    let changes =
        "property='port', when=[{is={property='kind', values=['tcp']}}], steps=[{move='tcp.port'}]
        property='port', when=[{is={property='kind', values=['http']}}], steps=[{move='http.port'}]
        property='vars', steps=[{move='bindings[]'}]
        property='secrets', steps=[{move='bindings[]'}]
        property='owner[].team', steps=[{move='../team'}]
        property='rule', steps=[{move='rules'}]
        property='rule.age', steps=[{move='days'}]
        property='sites', steps=[{move='site'}]
        property='quiet', steps=['drop']
        property='ttl', steps=[{default=1}]
        property='mode', steps=[{move='onCreate'}]
        property='mode', steps=[{move='onUpdate'}]
        property='policy', steps=['json']";
    let mut changes: String =
        changes.lines().map(|line| format!("resource='R', {line}\n")).collect();
    changes += "type='Site', property='index', steps=[{move='document'}]";
    reviewed(old, new, &changes)
}

#[test]
fn old_inputs_become_new_ones() {
    let migration = migration();
    let apply = |old: Value| migration.apply(records(&migration, Schema, "R")[0], &old);
    for (old, new) in [
        (json!({"kind": "tcp", "port": 1}), json!({"kind": "tcp", "tcp": {"port": 1}, "ttl": 1})),
        (json!({"ttl": 5, "quiet": true, "sites": [], "port": null}), json!({"ttl": 5})),
        (
            json!({"vars": [{"name": "a"}], "secrets": [{"name": "b"}], "owner": [{"team": "t"}]}),
            json!({"bindings": [{"name": "a"}, {"name": "b"}], "team": "t", "ttl": 1}),
        ),
        (
            json!({"rule": {"age": 3}, "sites": [{"index": "i"}], "mode": "m"}),
            json!({"rules": [{"days": 3}], "site": {"document": "i"}, "onCreate": "m", "onUpdate": "m", "ttl": 1}),
        ),
    ] {
        assert_eq!(apply(old), Ok(new));
    }
    for (old, culprit) in [
        (json!({"kind": "udp", "port": 1}), "port: "),
        (json!({"legacy": "x"}), "legacy: "),
        (json!({"owner": [{"pager": "p"}]}), "owner.pager: "),
        (json!({"owner": [{"team": "a"}, {"team": "b"}]}), "owner: "),
        (json!({"mode": "a", "onCreate": "b"}), "onCreate: "),
    ] {
        let reason = apply(old).unwrap_err();
        assert!(reason.starts_with(culprit), "{reason}");
    }
}

#[test]
fn a_path_prints_as_it_was_written() {
    for text in ["a", "a.b[0][*].c", "*", "a.*", "[*]", r#"["a.b"].c["d \"e\""]"#, r#"a["*"]"#] {
        assert_eq!(PropertyPath::parse(text).unwrap().to_string(), text);
    }
    for text in ["", ".a", "a.", "a..b", "a[", "a[x]", r#"a["b"#, r#"a["b"c]"#] {
        assert_eq!(PropertyPath::parse(text), None, "{text}");
    }
}

#[test]
fn a_path_follows_its_property() {
    let migration = migration();
    let migrate = |text| {
        let paths = migration
            .migrate_path(records(&migration, Schema, "R")[0], &PropertyPath::parse(text).unwrap());
        paths.map(|paths| Vec::from_iter(paths.iter().map(ToString::to_string)).join(" "))
    };
    for (old, new) in [
        ("kind", "kind"),
        ("*", "*"),
        ("unknown[0]", "unknown[0]"),
        ("quiet", ""),
        ("mode", "onCreate onUpdate"),
        ("port", "tcp.port http.port"),
        ("rule", "rules"),
        ("rule.age", "rules[0].days"),
        (r#"["rule"]["age"]"#, r#"["rules"][0]["days"]"#),
        ("sites[*].index", "site.document"),
        (r#"tags["a.b"].index"#, r#"tags["a.b"].document"#),
        ("tags.*.index", "tags.*.document"),
        ("owner", "team"),
        ("owner[0].team", "team"),
        ("*.age", "*.age rules[0].days"),
    ] {
        assert_eq!(migrate(old).as_deref(), Ok(new), "{old}");
    }
    for old in ["legacy", "sites[1]", "vars", "policy.key", "owner[0].pager"] {
        assert!(migrate(old).is_err(), "{old}");
    }
}
