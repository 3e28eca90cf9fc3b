//! Downloads from a registry on the loopback interface, on a machine with no package manager.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use crate::scratch::{Scratch, release, sdk, tarball};

const NPM: &str = "npm:@corp/x@1.0.0";
const PYPI: &str = "pypi:pulumi-x@1.0.0";
/// `me:SECRET`
const LOGINS: [&str; 2] = ["Basic bWU6U0VDUkVU", "Bearer SECRET"];

/// Gives its host and port. Below /private it needs a login, and below /forged its hashes are wrong.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, body) = answer(&head);
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    host
}

fn answer(head: &[String]) -> (&'static str, Vec<u8>) {
    // As a proxy, it is given whole URLs.
    let target = head[0].split(' ').nth(1).unwrap().trim_start_matches("http://registry.invalid");
    let (area, path) = target[1..].split_once('/').unwrap();
    let has_login = head.iter().any(|line| LOGINS.iter().any(|login| line.ends_with(login)));
    let hash = if area == "forged" { "00" } else { "" };
    let body = match (area, path) {
        ("private", _) if !has_login => return ("401 No", Vec::new()),
        ("moved", "pulumi-x/") => return ("302 Go\r\nLocation: /open/pulumi-x/", Vec::new()),
        ("empty", _) => return ("404 No", Vec::new()),
        (_, "@corp%2fx") => {
            let hash = if hash.is_empty() { "null" } else { "\"00\"" };
            format!(r#"{{"versions": {{"1.0.0": {{"dist": {{"tarball": "x.tgz", "shasum": {hash}}}}}}}}}"#).into()
        }
        ("json", "pulumi-x/") => r#"{"files": [{"url": "../pulumi_x-1.0.tar.gz"}]}"#.into(),
        (_, "pulumi-x/") => {
            let fragment = if hash.is_empty() { "" } else { "#sha256=00" };
            format!("<A data-requires-python='>=3' HREF='../pulumi_x-1.0.tar.gz{fragment}'>").into()
        }
        (_, "x.tgz") => tarball(&sdk(&release(NPM))),
        (_, "pulumi_x-1.0.tar.gz") => tarball(&sdk(&release(PYPI))),
        _ => return ("404 No", Vec::new()),
    };
    ("200 OK", body)
}

/// Runs in a project whose settings are `files`. A name in capitals is a variable, and `~` is the
/// user's home. Without them, the registry is one that has nothing.
fn plan(scratch: &Scratch, source: &str, settings: &[(&str, &str)]) -> Result<(), String> {
    let (host, home) = (serve(), scratch.root.join("../home"));
    let fill = |text: &str| text.replace("HOST", &host);
    let mut command = Command::new(env!("CARGO_BIN_EXE_sdkshift"));
    command.args(["plan", "--from", source, "--to", source]).current_dir(&scratch.root).env_clear();
    command.envs(std::env::var_os("SYSTEMROOT").map(|folder| ("SYSTEMROOT", folder)));
    command.envs([("HOME", &home), ("USERPROFILE", &home), ("SDKSHIFT_CACHE_DIR", &scratch.cache)]);
    command.env("PIP_CONFIG_FILE", home.join("pip.conf"));
    let defaults = [
        ("~/.npmrc", "registry=http://HOST/empty"),
        ("~/pip.conf", "[global]\nindex-url = http://HOST/empty\nextra-index-url ="),
    ];
    for (name, text) in defaults.iter().chain(settings) {
        if name.contains(['.', '/']) || *name == "Pipfile" {
            scratch.write(name.replace('~', "../home"), fill(text));
        } else {
            command.env(name, fill(text));
        }
    }
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(!said.contains("SECRET"), "{said}");
    if output.status.success() { Ok(()) } else { Err(said) }
}

#[test]
fn the_registry_and_login_of_each_node_package_manager() {
    let cases: [&[(&str, &str)]; 9] = [
        &[
            (".npmrc", "@corp:registry=http://HOST/private/\n//HOST/private/:_authToken=${TOKEN}"),
            ("TOKEN", "SECRET"),
        ],
        &[(
            "~/.npmrc",
            "registry = \"http://HOST/private\"\n//HOST/:username=me\n//HOST/:_password=U0VDUkVU",
        )],
        &[("NPM_CONFIG_REGISTRY", "http://me:SECRET@HOST/private")],
        &[("pnpm-workspace.yaml", "registries:\n  '@corp': http://HOST/open")],
        &[(
            ".yarnrc.yml",
            "npmScopes:\n  corp:\n    npmRegistryServer: http://HOST/private\n    npmAuthToken: ${NONE:-SECRET}",
        )],
        &[(
            ".yarnrc.yml",
            "npmRegistryServer: http://HOST/private\nnpmRegistries:\n  //HOST/private:\n    npmAuthIdent: me:SECRET",
        )],
        &[(".yarnrc", "registry \"http://HOST/open\"")],
        &[
            (
                "bunfig.toml",
                "[install.scopes]\ncorp = { url = 'http://HOST/private', token = '$TOKEN' }",
            ),
            ("TOKEN", "SECRET"),
        ],
        &[(".npmrc", "registry=http://registry.invalid/open\nproxy=http://HOST")],
    ];
    for settings in cases {
        assert_eq!(plan(&Scratch::new(), NPM, settings), Ok(()), "{settings:?}");
    }
}

#[test]
fn the_index_and_login_of_each_python_package_manager() {
    let named = |table| format!("[[{table}]]\nname = 'my-corp'\nurl = 'http://HOST/private'");
    let cases: [&[(&str, &str)]; 11] = [
        &[("PIP_INDEX_URL", "http://me:SECRET@HOST/private")],
        &[("PIP_INDEX_URL", "http://HOST/moved")],
        &[(
            "~/pip.conf",
            "[global]\nindex-url = http://HOST/empty\n[install]\nextra_index_url =\n  http://HOST/empty/\n  http://HOST/json",
        )],
        &[
            ("UV_DEFAULT_INDEX", "http://HOST/private"),
            (
                "~/.netrc",
                "machine other login a password b\nmachine 127.0.0.1\n login me password SECRET",
            ),
        ],
        &[
            ("uv.toml", &named("index")),
            ("UV_INDEX_MY_CORP_USERNAME", "me"),
            ("UV_INDEX_MY_CORP_PASSWORD", "SECRET"),
        ],
        &[
            ("pyproject.toml", &named("tool.poetry.source")),
            (
                "~/.config/pypoetry/auth.toml",
                "[http-basic.my-corp]\nusername = 'me'\npassword = 'SECRET'",
            ),
        ],
        &[(
            "pyproject.toml",
            &(named("tool.pdm.source") + "\nusername = 'me'\npassword = 'SECRET'"),
        )],
        &[
            ("Pipfile", "[[source]]\nurl = 'http://me:${PASSWORD}@HOST/private'"),
            ("PASSWORD", "SECRET"),
        ],
        &[
            ("requirements.txt", "-r deps/common.txt"),
            ("deps/common.txt", "--extra-index-url=http://HOST/open"),
        ],
        &[("PIP_INDEX_URL", "http://registry.invalid/open"), ("http_proxy", "http://HOST")],
        &[("PIP_NO_INDEX", "1"), ("PIP_FIND_LINKS", "wheels")],
    ];
    for settings in cases {
        let scratch = Scratch::new();
        scratch.write("wheels/pulumi-x-1.0.0.tar.gz", tarball(&sdk(&release(PYPI))));
        assert_eq!(plan(&scratch, PYPI, settings), Ok(()), "{settings:?}");
    }
}

#[test]
fn a_failure_names_its_cause_and_keeps_nothing() {
    for (source, variable) in [(NPM, "npm_config_registry"), (PYPI, "PIP_INDEX_URL")] {
        for (url, want) in [
            ("http://HOST/private/SECRET", "answered 401, and no login is set"),
            ("http://you:SECRET@HOST/private", "refused the login (401)"),
            ("http://HOST/empty", "does not have it"),
            ("http://HOST/forged", "does not have the hash"),
        ] {
            let scratch = Scratch::new();
            let error = plan(&scratch, source, &[(variable, url)]).unwrap_err();
            assert!(error.contains(want) && error.contains(variable), "{error}");
            assert!(error.contains(&release(source).download_command()), "{error}");
            assert!(!scratch.cache.exists());
        }
    }
}

#[test]
fn a_login_goes_only_to_the_registry_that_it_is_for() {
    let project = (".npmrc", "registry=http://HOST/private");
    for own in
        ["_authToken=SECRET", "//HOST/open/:_authToken=SECRET", "//127.0.0.1/:_authToken=SECRET"]
    {
        let error = plan(&Scratch::new(), NPM, &[project, ("~/.npmrc", own)]).unwrap_err();
        assert!(error.contains("no login is set"), "{error}");
    }
}

#[test]
fn a_damaged_archive_is_fetched_again() {
    let (scratch, open) = (Scratch::new(), [("npm_config_registry", "http://HOST/open")]);
    plan(&scratch, NPM, &open).unwrap();
    let archive = scratch.cached(&release(NPM));
    let whole = fs::read(&archive).unwrap();
    let flipped: Vec<_> =
        whole.iter().enumerate().map(|(at, it)| it ^ u8::from(at == 40)).collect();
    for damaged in [&whole[..20], &flipped, &[]] {
        fs::write(&archive, damaged).unwrap();
        plan(&scratch, NPM, &open).unwrap();
        assert_eq!(fs::read(&archive).unwrap(), whole);
    }
    assert_eq!(fs::read_dir(archive.parent().unwrap()).unwrap().count(), 2);
}
