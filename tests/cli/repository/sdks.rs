//! An SDK of one form over programs of another, and one that can be read only in part.

use std::fs;

use super::{project, run};
use crate::sandbox::Sandbox;

/// Two copies of the miniature SDK, of which the new one has one text replaced in one file.
fn with_sdks(
    program: &[(&str, &str)],
    form: &str,
    (file, from, to): (&str, &str, &str),
) -> Sandbox {
    let sandbox = project(program);
    let fixture = format!("{}/fixtures/sdks/acme/{form}", env!("CARGO_MANIFEST_DIR"));
    for entry in ignore::Walk::new(&fixture).flatten().filter(|entry| entry.path().is_file()) {
        let name = entry.path().strip_prefix(&fixture).unwrap().display().to_string();
        let text = fs::read_to_string(entry.path()).unwrap();
        assert!(name != file || text.contains(from), "{file} lacks {from}");
        sandbox.write(&format!("old/{name}"), &text);
        sandbox.write(
            &format!("new/{name}"),
            &if name == file { text.replace(from, to) } else { text },
        );
    }
    sandbox
}

#[test]
fn a_python_sdk_finds_an_enum_member_in_typescript_and_guesses_no_name() {
    let program = [
        ("a.py", "import pulumi_acme as acme\nsize = acme.compute.Size.EXTRA_LARGE\n"),
        (
            "a.ts",
            "import * as acme from \"@pulumi/acme\";\nexport const size = acme.compute.Size.ExtraLarge;\n",
        ),
    ];
    let change = ("pulumi_acme/compute/_enums.py", " EXTRA_LARGE = ", " RENAMED = ");
    let sandbox = with_sdks(&program, "python", change);
    assert_eq!(
        run(&sandbox, "check --from ../old --to ../new").summary(),
        "1 edits:a.py manual:a.ts"
    );
}

#[test]
fn a_damaged_declaration_costs_only_the_files_that_may_use_it() {
    let program = [
        ("job.py", "import pulumi_acme as acme\nacme.apps.v1.Job(\"j\")\n"),
        ("server.py", "import pulumi_acme as acme\nacme.compute.Server(\"s\", size=\"a\")\n"),
    ];
    let sandbox = with_sdks(&program, "npm", ("apps/v1/job.d.ts", "}", ""));
    assert_eq!(run(&sandbox, "check --from ../old --to ../new").summary(), "1 skipped:job.py");
}
