//! Markers and `todo` comments, across runs and across migrations.

use super::{project, run};
use crate::sandbox::Sandbox;

const START: &str = "import pulumi\nimport pulumi_acme as acme\ng = acme.Group(\"g\")\n";

fn with_plan(code: &str, changes: &[&str]) -> Sandbox {
    let sandbox = project(&[("__main__.py", &format!("{START}{code}\n"))]);
    let changes: String = changes.iter().map(|change| format!("  {{ {change} }},\n")).collect();
    sandbox.write("plan.toml", &format!("format = 1\nprovider = 'acme'\nchange = [\n{changes}]\n"));
    sandbox
}

#[test]
fn a_marker_hides_only_the_change_that_it_is_for() {
    let read = "pulumi.export(\"p\", g.policies)";
    let named = "  # sdkshift: migrated Group.policies (list-to-single)";
    let bare = "  # sdkshift: migrated";
    let wrapped = "pulumi.export(\n    \"p\", g.policies\n)";
    for (code, kind, expected) in [
        (format!("{read}{named}"), "list-to-single", "0"),
        (format!("{wrapped}{named}"), "list-to-single", "0"),
        (format!("{}\n{read}", named.trim()), "list-to-single", "0"),
        (format!("{read}{bare}"), "list-to-single", "0"),
        (format!("{read}{named}"), "single-to-list", "1 edits:__main__.py"),
        (format!("{read}{bare}"), "single-to-list", "1 edits:__main__.py"),
        (format!("{read}{bare}"), "removed", "1 manual:__main__.py"),
        (
            format!("{read}{}", named.replace("policies", "zones")),
            "list-to-single",
            "1 edits:__main__.py",
        ),
        (
            format!("pulumi.export(\"p\", acme.Group(g.name).policies){bare}"),
            "list-to-single",
            "1 manual:__main__.py",
        ),
        // Either read may be the one that was migrated.
        (
            format!("pulumi.export(g.zones, g.policies){bare}"),
            "list-to-single",
            "1 manual:__main__.py",
        ),
    ] {
        let change = format!("kind = '{kind}', resource = 'Group', property = 'policies'");
        assert_eq!(
            run(&with_plan(&code, &[&change]), "check").summary(),
            expected,
            "{kind}: {code}"
        );
    }
}

#[test]
fn what_apply_reports_check_reports_until_it_is_dealt_with() {
    let changes = [
        "kind = 'rename', resource = 'Fence', to = 'Wall'",
        "kind = 'removed', resource = 'Fence', property = 'paint'",
    ];
    let sandbox = with_plan("acme.Fence(\"f\", paint=\"red\")", &changes);
    for command in ["apply", "check", "apply"] {
        let done = run(&sandbox, command);
        assert_eq!(done.status, 1);
        assert!(done.report["manual"].to_string().contains("paint"), "{command}: {}", done.report);
    }
    let program = sandbox.read("app/__main__.py");
    sandbox.write("app/__main__.py", &program.replace(", paint=\"red\"", ""));
    assert_eq!(run(&sandbox, "apply").status, 0, "{program}");
}
