//! Sources, installed copies and the cache. tests/acceptance/bump uses the real registries.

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
        scratch.write(scratch.cached(&release).with_added_extension("crc"), "352441c2 3\n");
        assert_eq!(fetch(), Ok(scratch.cached(&release)));
        scratch.write(scratch.cached(&release), "ab");
        scratch.write(scratch.cached(&release).with_added_extension("crc"), "9e83486d 2\n");
        assert!(fetch().is_err());
    }
}
