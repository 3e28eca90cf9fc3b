//! What recipes and rules refuse. Their edits are checked in tests/cases/.

use std::fs;
use std::path::Path;

use sdkshift::lang::LANGUAGES;
use sdkshift::plan::Plan;
use sdkshift::project::{Runtime, Tree};
use sdkshift::recipe::{self, Pass};
use tempfile::TempDir;

fn refusal(pass: &Pass, folder: &Path) -> String {
    pass.run(&Tree::walk(&[folder.to_owned()]).unwrap()).unwrap_err().cause
}

#[test]
fn a_bad_rule_is_an_error_with_its_line() {
    let cases = [
        (
            "(call) @site\n  (cal)",
            "",
            "7: in the rule `r`, the grammar has no node \"cal\", in column 4 of the query",
        ),
        ("(call @site", "", "6: in the rule `r`, the query is malformed, in column 7 of the query"),
        (
            "(call) @site\n((call) @c (#near? @c))",
            "",
            "7: in the rule `r`, the predicate #near? is not supported",
        ),
        ("(call) @call", "", "6: in the rule `r`, the query captures no @site"),
        (
            "(call) @site",
            "replace = '@sit'",
            "6: in the rule `r`, `replace` names @sit, which the query does not capture",
        ),
    ];
    let empty = TempDir::new().unwrap();
    for (query, more, expected) in cases {
        let text = format!(
            "format = 1\n[[rule]]\nname = 'r'\nlanguage = 'python'\nquery = '''\n{query}\n'''\n{more}"
        );
        let rules = Plan::parse(&text, Path::new("p.toml")).unwrap().rules;
        assert_eq!(refusal(&Pass::Rules(rules), empty.path()), format!("p.toml:{expected}"));
    }
}

#[test]
fn a_rule_with_no_message_says_what_to_do() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("a.py"), "f(1)").unwrap();
    let run = |more| {
        let rule = "name = 'r'\nlanguage = 'python'\nquery = '(integer) @site'";
        let plan = Plan::parse(&format!("format = 1\n[[rule]]\n{rule}\n{more}"), Path::new("p"));
        let tree = Tree::walk(&[folder.path().to_owned()]).unwrap();
        Pass::Rules(plan.unwrap().rules).run(&tree).unwrap()
    };
    assert_eq!(run("replace = 'x'").fixes[0].sites[0].message, "Replace this as the rule says.");
    assert_eq!(run("").manual[0].message, "Review this match of the rule.");
}

#[test]
fn a_bad_argument_is_refused() {
    let cause = |spec| recipe::load(spec).err().unwrap().cause;
    assert_eq!(cause("heat:zed"), "`zed` is not a Heat template version");
    assert_eq!(cause("python-builtins:x"), "the recipe python-builtins takes no argument");
    assert_eq!(cause("api-ref-rename"), "`` is not a rename");
    for bad in ["a", "a=a", "a=", "a=b c", "a=true", "a=no", "a=12", "a=b:"] {
        let refused = recipe::load(&format!("api-ref-rename:{bad}")).err().unwrap();
        assert_eq!(refused.cause, format!("`{bad}` is not a rename"));
    }
}

#[test]
fn an_api_ref_rename_is_whole_or_refused() {
    let folder = TempDir::new().unwrap();
    let (parameters, page) = (folder.path().join("parameters.yaml"), folder.path().join("a.inc"));
    fs::write(&parameters, "a:\n  in: body\nb:\n  in: body\n").unwrap();
    fs::write(&page, ".. rest_parameters:: parameters.yaml\n\n   - a: a\n").unwrap();
    let refused = |names: &str, path: &Path| {
        let recipe = recipe::load(&format!("api-ref-rename:{names}")).unwrap().unwrap();
        refusal(&recipe.pass.unwrap(), path)
    };
    assert!(refused("a=b", folder.path()).ends_with("the name `b` is taken, on line 3"));
    assert!(refused("x=y", folder.path()).ends_with("has the key `x`"));
    for part in [&parameters, &page] {
        assert!(refused("a=c", part).ends_with("must be renamed together"));
    }
}

#[test]
fn configuration_has_the_runtime_of_its_project() {
    let folder = TempDir::new().unwrap();
    let stack = folder.path().join("stacks/Pulumi.prod.yaml");
    for (runtime, expected) in
        [("nodejs", Runtime::Node), ("{name: python}", Runtime::Python), ("yaml", Runtime::Yaml)]
    {
        fs::write(folder.path().join("Pulumi.yaml"), format!("runtime: {runtime}")).unwrap();
        let language = LANGUAGES.iter().find(|language| language.reads(&stack));
        assert_eq!(language.unwrap().runtime(&stack), Some(expected), "{runtime}");
    }
}
