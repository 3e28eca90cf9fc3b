//! Sources, installed copies and the cache. tests/acceptance/bump runs the real npm and pip.

use sdkshift::fetch::Release;

use crate::scratch::{Scratch, release};

const SHA256_OF_ABC: &str =
    "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const SHA512_OF_ABC: &str = "sha512-3a81oZNherrMQXNJriBBMRLm+k6JqX6iCp7u5ktV05ohkpkqJ0/BqDa6PCOj/uu9RU1EI2Q86A4qmslPpUyknw==";

#[test]
fn a_source_is_a_name_and_an_exact_version() {
    assert_eq!(release("npm:@a/b.c@1.0.0-alpha.1+x").to_string(), "npm:@a/b.c@1.0.0-alpha.1+x");
    assert_eq!(release("pypi:Pulumi_X==1.0a2").to_string(), "pypi:pulumi-x@1.0a2");
    assert!(Release::parse("C:\\sdk").is_none() && Release::parse("./npm:a@1.0.0").is_none());
    let refused = "npm:a npm:@a/b npm:a@^1.0.0 npm:a@latest npm:a@1.0 npm:-g@1.0.0 npm:../a@1.0.0 \
                   npm:a/b@1.0.0 npm:@a/../b@1.0.0 npm:a@1.0.0-x.tgz npm:a@1.0.0/../x npm:a@file:x \
                   pypi:a@.. pypi:a@1.* pypi:--pre@1 pypi:a@https://example.invalid/a.whl pypi:@1";
    for source in refused.split(' ') {
        assert!(Release::parse(source).unwrap().is_err(), "{source}");
    }
}

#[test]
fn an_installed_copy_serves_its_own_version_only() {
    let scratch = Scratch::new();
    scratch.install("node_modules/alias", "npm:@a/b@1.0.0");
    scratch.write("env/pyvenv.cfg", "");
    scratch.install("env/Lib/site-packages", "pypi:a-b@1.0.0");
    let fetch = |source, import| {
        scratch.fetcher().fetch(&release(source), import, &scratch.root.join("app"), &[])
    };
    assert_eq!(fetch("npm:@a/b@1.0.0", "alias"), Ok(scratch.root.join("node_modules/alias")));
    assert_eq!(fetch("pypi:A.b@1.0.0", "a-b"), Ok(scratch.root.join("env/Lib/site-packages/a_b")));
    assert!(fetch("pypi:a-b@2.0.0", "a-b").unwrap_err().cause.contains("--offline"));
    assert!(fetch("npm:@a/b@2.0.0", "alias").is_err());
    assert!(fetch("npm:@a/b@1.0.0", "../node_modules/alias").is_err());
}

#[test]
fn a_cached_archive_must_have_a_pinned_hash() {
    let (scratch, release) = (Scratch::new(), release("npm:a@1.0.0"));
    for hash in [SHA256_OF_ABC, SHA512_OF_ABC] {
        let hashes = ["sha1-weak".into(), "sha256:00".into(), hash.into()];
        let fetch = || scratch.fetcher().fetch(&release, "a", &scratch.root, &hashes);
        scratch.write(scratch.cached(&release), "abc");
        assert_eq!(fetch(), Ok(scratch.cached(&release)));
        scratch.write(scratch.cached(&release), "ab");
        assert!(fetch().is_err());
    }
}

#[cfg(unix)]
mod with_a_stand_in_for_npm {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use crate::scratch::{Scratch, release, sdk, tarball};

    const PACK: &str = r#"for last; do :; done; cp sdk.tgz "$last/x.tgz"; echo "$@" >> calls"#;

    fn with_npm(scratch: Scratch, script: &str) -> Scratch {
        scratch.write("sdk.tgz", tarball(&sdk(&release("npm:pulumi-x@1.0.0"))));
        scratch.write("bin/npm", format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(scratch.root.join("bin/npm"), PermissionsExt::from_mode(0o755))
            .unwrap();
        scratch
    }

    /// The exit status and standard error.
    fn plan(scratch: &Scratch, arguments: &str) -> (i32, String) {
        let path = format!("{}/bin:{}", scratch.root.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_sdkshift"));
        command.arg("plan").args(arguments.split(' ')).current_dir(&scratch.root);
        let output =
            command.env("PATH", path).env("SDKSHIFT_CACHE_DIR", &scratch.cache).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    #[test]
    fn concurrent_runs_leave_one_whole_archive() {
        let scratch = with_npm(Scratch::new(), PACK);
        let source = "--from npm:pulumi-x@1.0.0 --to sdk.tgz";
        std::thread::scope(|threads| {
            for _ in 0..4 {
                threads.spawn(|| assert_eq!(plan(&scratch, source).0, 0));
            }
        });
        let archive = scratch.cached(&release("npm:pulumi-x@1.0.0"));
        assert_eq!(fs::read_dir(archive.parent().unwrap()).unwrap().count(), 1);
        let calls = fs::read_to_string(scratch.root.join("calls")).unwrap();
        assert!(calls.starts_with("pack pulumi-x@1.0.0 --ignore-scripts "));
        assert_eq!(plan(&scratch, &format!("{source} --offline")), (0, String::new()));
    }

    #[test]
    fn a_download_with_another_hash_is_not_kept() {
        let lock = r#"{"packages": {"node_modules/pulumi-x": {"version": "1.0.0", "integrity": "sha512-AA=="}}}"#;
        let bumped = lock.replace("1.0.0", "2.0.0");
        let files = [("package-lock.json", lock, &*bumped), ("a.js", "", "require('pulumi-x')")];
        let scratch = with_npm(Scratch::changing(&files), PACK);
        let (status, message) = plan(&scratch, "--base HEAD");
        assert!(status == 2 && message.contains("does not have the hash"), "{message}");
        assert!(!scratch.cached(&release("npm:pulumi-x@1.0.0")).exists());
    }

    #[test]
    fn credentials_stay_out_of_messages() {
        let complaint =
            "echo 404 'https://me:SECRET@registry.invalid/SECRET/@a/b?t=SECRET' gone >&2; exit 1";
        let (status, message) =
            plan(&with_npm(Scratch::new(), complaint), "--from npm:a@1.0.0 --to sdk.tgz");
        assert!(status == 2 && message.contains("404 https://registry.invalid gone"), "{message}");
        assert!(!message.contains("SECRET"));
    }
}
