//! `sdkshift plan --check`.

use sdkshift::api::{Ecosystem, Package};
use sdkshift::plan::{Fate, Migration, Plan, Spelling};
use serde_json::json;

use crate::outline::{derive, fate, plan};
use crate::sketch::sdk_with;

#[test]
fn each_entry_is_held_against_both_sdks() {
    let migration = derive(
        "resource R; name! string; a string; b string; c string; d string; resource Gone",
        "resource R; name! string; x string; <y string; must! number; also! number",
    );
    let audit = migration
        .audit(&[plan(
            "resource='R', property='a', steps=[{move='x'}], source='o/r@v1:f'
         resource='R', property='b', steps=[{move='y'}], source='o/r@v1:f'
         resource='R', property='typo', steps=['drop'], source='o/r@v1:f'
         resource='R', property='c', steps=[{report='Ask.'}]
         resource='R', property='must', steps=[{default='one'}], source='guide'
         resource='Gone', to='R', source='o/r@v1:f'",
        )])
        .unwrap();
    assert_eq!(
        audit.faults,
        [
            "plan.toml:5: R.b: the new SDK has no input `y`",
            "plan.toml:6: R.typo: the old SDK has no such thing, or no change leads to it",
            "plan.toml:7: R.c: it has no `source`",
            "plan.toml:8: R.must: `guide` is not in [sources]",
            "plan.toml:8: R.must: in the new SDK, \"one\" is not of the type number",
            "plan.toml:9: Gone: `R` has no alias for this type, so Pulumi would delete the resource",
        ]
    );
    let printed = audit.to_string();
    let counts = printed.lines().find(|line| line.starts_with("removed inputs")).unwrap();
    assert_eq!(Vec::from_iter(counts.split_whitespace().skip(2)), ["1", "2", "1"]);
    assert!(printed.contains("uncovered: newly required inputs: R.also"), "{printed}");
}

#[test]
fn an_example_meets_its_entrys_path_and_conditions() {
    let migration = derive(
        "resource R; dbName! string; rules T[]; type T; kind string; port number",
        "resource R; dbName! string; rules T[]; type T; kind string; tcpPort2 number",
    );
    let changes = "resource='R', property='rules[].port', when=[{is={property='kind', values=['tcp']}}], steps=[{move='tcpPort2'}]";
    let example = &migration.audit(&[plan(changes)]).unwrap().examples[0];
    assert_eq!(example["old"], json!({"dbName": "sample", "rules": [{"kind": "tcp", "port": 7}]}));
    assert_eq!(example["new"]["rules"], json!([{"kind": "tcp", "tcpPort2": 7}]));
    assert_eq!(example["python"]["dbName"], "db_name");
}

#[test]
fn one_spelling_of_an_enums_member_serves_every_form_of_sdk() {
    let wheel = |text| {
        let ecosystem = Some(Ecosystem::Python);
        sdk_with(Package { provider: "acme".into(), ecosystem, ..Package::default() }, text)
    };
    let (old, new) = (wheel("enum Tier; PAID Paid"), wheel("enum Tier; STANDARD Standard"));
    let mut migration = Migration::derive(old, new, false).unwrap();
    let plan = plan("constant='Tier.Paid', to='Tier.Standard', source='o/r@v1:f'");
    assert_eq!(migration.audit(std::slice::from_ref(&plan)).unwrap().faults, [""; 0]);
    migration.overlay(&plan);
    assert_eq!(fate(&migration, Spelling::Python, "Tier.PAID"), "Tier.STANDARD");
}

#[test]
fn the_entries_for_a_chosen_successor_are_checked_against_it_and_printed() {
    let mut migration = derive(
        "resource Old; kind! string; rules OldRule[]; type OldRule; id string; port number",
        "resource Custom; rules CustomRule[]; type CustomRule; port number",
    );
    let changes = "resource='Old', when=[{is={property='kind', values=['custom']}}], to='Custom', alias='acme:index:Old', source='o/r@v1:f'
         resource='Old', becomes='Custom', property=['kind', 'rules[].id'], steps=['drop'], source='o/r@v1:f'";
    let audit = migration.audit(&[plan(changes)]).unwrap();
    assert_eq!((audit.checked, &audit.faults[..]), (3, &[][..]));
    assert_eq!(audit.examples[0]["old"], json!({"kind": "custom"}));
    assert_eq!(audit.examples[0]["new"], json!({}));
    let typo =
        plan("resource='Old', when=[{set='typo'}], to='Custom', alias=true, source='o/r@v1:f'");
    let faults = migration.audit(&[typo]).unwrap().faults;
    assert!(faults[0].ends_with("the old SDK has no `typo` to test"), "{faults:?}");

    migration.overlay(&plan(changes));
    let printed = Plan::parse(&migration.to_toml().unwrap(), "printed.toml".as_ref()).unwrap();
    for migration in [&migration, &Migration::from_plan(&printed, false)] {
        let choices = migration.symbol(Spelling::Schema, &["Old"]).unwrap().choices.clone();
        let chosen = migration.choosing(&choices);
        let symbol = chosen.symbol(Spelling::Schema, &["Old"]).unwrap();
        assert_eq!(symbol.fate, Fate::Renamed(vec!["Custom".into()]));
        let inputs = symbol.kind.records().next().unwrap();
        let old = json!({"kind": "custom", "rules": [{"id": "a", "port": 1}]});
        assert_eq!(chosen.apply(inputs, &old), Ok(json!({"rules": [{"port": 1}]})));
    }

    migration.overlay(&plan("resource='Old', report='Ask me.'"));
    assert_eq!(migration.symbol(Spelling::Schema, &["Old"]).unwrap().choices, []);
}
