//! Where uv, Poetry and pip keep the login of an index.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::fetch::http::{basic, origin, without_user};
use crate::fetch::settings::{home, read_text, read_toml, user_folders, variable};

/// The `Authorization` for an index, which uv and Poetry know by a name.
pub fn stored(url: &str, name: Option<&str>) -> Option<String> {
    let user = without_user(url).1;
    if let Some((user, Some(password))) = &user {
        return Some(basic(user, password));
    }
    let named = name.and_then(|name| in_variables(name).or_else(|| in_poetry_files(name)));
    // A user with no password is a token.
    named.or_else(|| in_netrc(url)).or_else(|| Some(basic(&user?.0, "")))
}

/// `my-corp` gives `MY_CORP`.
pub fn in_variable_name(index: &str) -> String {
    index.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase()
}

fn in_variables(index: &str) -> Option<String> {
    for tool in ["UV_INDEX", "POETRY_HTTP_BASIC"] {
        let get = |part| variable(&format!("{tool}_{}_{part}", in_variable_name(index)));
        let (user, password) = (get("USERNAME"), get("PASSWORD"));
        if user.is_some() || password.is_some() {
            return Some(basic(&user.unwrap_or_default(), &password.unwrap_or_default()));
        }
    }
    None
}

fn in_poetry_files(index: &str) -> Option<String> {
    let usual = user_folders().into_iter().map(|folder| folder.join("pypoetry"));
    let mut folders = variable("POETRY_CONFIG_DIR").map(PathBuf::from).into_iter().chain(usual);
    folders.find_map(|folder| {
        let login = &read_toml(&folder.join("auth.toml"))["http-basic"][index];
        Some(basic(login["username"].as_str()?, login["password"].as_str()?))
    })
}

fn in_netrc(url: &str) -> Option<String> {
    let origin = origin(url);
    let host = origin.split("//").nth(1)?.split([':', '/']).next()?;
    let usual = [".netrc", "_netrc"].map(|name| home().join(name));
    let mut files = variable("NETRC").map(PathBuf::from).into_iter().chain(usual);
    let text = read_text(&files.find(|file| file.exists())?);
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace).map(|word| word.trim_matches('"'));
    // A `default` entry is left out, since a project can name any host as its index.
    let (mut is_wanted, mut user, mut password) = (false, "", None);
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if is_wanted => break,
            "machine" => is_wanted = words.next() == Some(host),
            "login" if is_wanted => user = words.next()?,
            "password" if is_wanted => password = words.next(),
            _ => {}
        }
    }
    Some(basic(user, password?))
}

/// Asks the `keyring` program, as pip and uv do once an index has refused them.
pub fn from_keyring(url: &str) -> Option<String> {
    let (bare, user) = without_user(url);
    let origin = origin(url);
    let host = origin.split('/').nth(2)?;
    [&bare, host].into_iter().find_map(|service| {
        let mut command = Command::new("keyring");
        match &user {
            Some((user, _)) => command.args(["get", "--", service, user]),
            None => command.args(["--mode=creds", "--output=json", "get", "--", service]),
        };
        let output = command.stdin(Stdio::null()).output().ok()?;
        let answer = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
        if let Some((user, _)) = &user {
            return Some(basic(user, answer.trim_end()));
        }
        let login: Value = serde_json::from_str(&answer).ok()?;
        Some(basic(login["username"].as_str()?, login["password"].as_str()?))
    })
}
