//! The indexes that uv, Poetry, PDM, Pipenv or pip would ask, the project's own first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::logins;
use crate::fetch::http::{Connection, local_path, origin, read_pem};
use crate::fetch::installed::{children, environments};
use crate::fetch::registry::Registry;
use crate::fetch::settings::{
    expand, home, is_true, parse_ini, read_text, read_toml, user_folders, variable, variables,
};

const DEFAULT_INDEX: &str = "https://pypi.org/simple";

/// The registries so far, and what they have in common.
struct Gathered {
    registries: Vec<Registry>,
    connection: Connection,
    /// The file or variable that is being read.
    source: Option<String>,
    /// What a relative path in it starts from.
    folder: PathBuf,
}

pub fn registries(folder: &Path) -> Vec<Registry> {
    let pip = pip_settings(folder);
    let setting = |key: &str| pip.get(key).map(|(value, _)| value.clone());
    let mut connection = Connection {
        proxy: setting("proxy"),
        identity: read_pem([setting("client-cert").or_else(|| variable("SSL_CLIENT_CERT"))]),
        ..Connection::default()
    };
    connection.trust([setting("cert"), variable("REQUESTS_CA_BUNDLE"), variable("CURL_CA_BUNDLE")]);
    for hosts in [setting("trusted-host"), variable("UV_INSECURE_HOST")].into_iter().flatten() {
        connection.unverified_hosts.extend(hosts.split_whitespace().map(str::to_owned));
    }
    let mut found =
        Gathered { registries: Vec::new(), connection, source: None, folder: folder.to_owned() };
    found.read_uv_variables();
    let user = user_folders().into_iter().map(|it| it.join("uv")).chain(["/etc/uv".into()]);
    for above in folder.ancestors().map(Path::to_owned).chain(user) {
        found.read_project_files(&above);
    }
    if let Some(file) = variable("UV_CONFIG_FILE") {
        let settings = found.open(Path::new(&file), read_toml);
        found.read_table(&settings);
    }
    found.read_requirements(folder);

    found.folder = folder.to_owned();
    let has_index = !setting("no-index").is_some_and(|value| is_true(&value));
    for key in ["index-url", "extra-index-url", "find-links"] {
        let is_flat = key == "find-links";
        let default = if key == "index-url" { DEFAULT_INDEX } else { "" };
        found.source = pip.get(key).map(|(_, source)| source.clone());
        for url in setting(key).as_deref().unwrap_or(default).split_whitespace() {
            if has_index || is_flat {
                found.add(url, None, is_flat);
            }
        }
    }
    found.registries
}

impl Gathered {
    fn add(&mut self, url: &str, name: Option<&str>, is_flat: bool) -> Option<&mut Registry> {
        let mut url = expand(url);
        if let Some(path) = local_path(&url) {
            url = self.folder.join(path).to_string_lossy().into_owned();
        }
        let mut connection = self.connection.clone();
        connection.logins.extend(logins::stored(&url, name).map(|login| (origin(&url), login)));
        let is_same = |it: &Registry| it.url == url && it.connection.logins == connection.logins;
        if self.registries.iter().any(is_same) {
            return None;
        }
        let login_advice = match name.map(logins::in_variable_name) {
            Some(name) => format!(
                "Set UV_INDEX_{name}_USERNAME and _PASSWORD, or POETRY_HTTP_BASIC_{name}_USERNAME \
                 and _PASSWORD, or put the login in ~/.netrc"
            ),
            None => "Put the login in ~/.netrc or in the index's URL".to_owned(),
        };
        let set_by = self.source.clone();
        self.registries.push(Registry { url, set_by, is_flat, connection, login_advice });
        self.registries.last_mut()
    }

    fn open<T>(&mut self, path: &Path, read: fn(&Path) -> T) -> T {
        self.source = Some(path.display().to_string());
        self.folder = path.parent().unwrap_or(path).to_owned();
        read(path)
    }

    fn read_uv_variables(&mut self) {
        for key in ["UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"] {
            self.source = Some(key.to_owned());
            for entry in variable(key).unwrap_or_default().split_whitespace() {
                match entry.split_once('=').filter(|(name, _)| !name.contains([':', '/'])) {
                    Some((name, url)) => self.add(url, Some(name), false),
                    None => self.add(entry, None, false),
                };
            }
        }
    }

    fn read_project_files(&mut self, folder: &Path) {
        let uv = self.open(&folder.join("uv.toml"), read_toml);
        self.read_table(&uv);
        let project = self.open(&folder.join("pyproject.toml"), read_toml);
        for tool in ["uv", "poetry", "pdm"] {
            self.read_table(&project["tool"][tool]);
        }
        let pipfile = self.open(&folder.join("Pipfile"), read_toml);
        self.read_table(&pipfile);
    }

    fn read_table(&mut self, table: &Value) {
        let list = |key: &str| table[key].as_array().into_iter().flatten();
        for index in list("index").chain(list("source")) {
            let Some(url) = index["url"].as_str() else { continue };
            let is_flat = index["format"] == "flat" || index["type"] == "find_links";
            let Some(added) = self.add(url, index["name"].as_str(), is_flat) else { continue };
            // PDM keeps a login beside the URL.
            if let [Some(user), Some(password)] =
                ["username", "password"].map(|it| index[it].as_str())
            {
                let login = crate::fetch::http::basic(&expand(user), &expand(password));
                added.connection.logins.push((origin(&added.url), login));
            }
        }
        for url in list("extra-index-url").chain([&table["index-url"]]).filter_map(Value::as_str) {
            self.add(url, None, false);
        }
        for url in list("find-links").filter_map(Value::as_str) {
            self.add(url, None, true);
        }
        if let Some(pip) = table.get("pip") {
            self.read_table(pip);
        }
    }

    /// The project's requirements files, and those that they include.
    fn read_requirements(&mut self, project: &Path) {
        let is_named = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.contains("requirements") || name.contains("constraints")
        };
        let in_folder = children(&project.join("requirements"));
        let mut files: Vec<_> = children(project).filter(is_named).chain(in_folder).collect();
        files.sort();
        let mut next = 0;
        while let Some(file) = files.get(next).cloned() {
            next += 1;
            for line in self.open(&file, read_text).split(['\n', '\r']) {
                let Some((option, rest)) = line.trim().split_once([' ', '\t', '=']) else {
                    continue;
                };
                let value = rest.split_whitespace().next().unwrap_or_default();
                let value = value.trim_matches(['"', '\'']);
                match option {
                    "-i" | "--index-url" | "--extra-index-url" => _ = self.add(value, None, false),
                    "-f" | "--find-links" => _ = self.add(value, None, true),
                    "-r" | "-c" | "--requirement" | "--constraint" => {
                        let included = self.folder.join(value).canonicalize().ok();
                        files.extend(included.filter(|it| it.is_file() && !files.contains(it)));
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Each key's value, and where it was set.
fn pip_settings(folder: &Path) -> BTreeMap<String, (String, String)> {
    let name = if cfg!(windows) { "pip.ini" } else { "pip.conf" };
    let named = variable("PIP_CONFIG_FILE").map(PathBuf::from);
    // From the weakest to the strongest.
    let system = variable("XDG_CONFIG_DIRS").unwrap_or_else(|| "/etc/xdg".into());
    let system = system.split(':').map(str::to_owned).chain(variable("ProgramData"));
    let system = system.chain(["/Library/Application Support".into()]);
    let mut folders: Vec<_> = system.map(|it| Path::new(&it).join("pip")).collect();
    folders.push("/etc".into());
    if !named.as_ref().is_some_and(|file| file.exists()) {
        folders.extend([home().join(".pip"), home().join("pip")]);
        folders.extend(user_folders().iter().map(|user| user.join("pip")));
    }
    folders.extend(environments(&[folder]).into_iter().find(|it| it.join(name).exists()));
    let mut files: Vec<_> = folders.iter().map(|it| it.join(name)).chain(named.clone()).collect();
    if named.is_some_and(|file| file == Path::new("/dev/null") || file == Path::new("nul")) {
        files.clear();
    }

    let files: Vec<_> = files.iter().map(|file| (file, parse_ini(&read_text(file)))).collect();
    let mut settings = BTreeMap::new();
    for wanted in ["global", "install", "download"] {
        for (file, values) in &files {
            for ((_, key), value) in values.iter().filter(|((section, _), _)| section == wanted) {
                settings
                    .insert(pip_key(key), (value.trim().to_owned(), file.display().to_string()));
            }
        }
    }
    settings.retain(|_, (value, _)| !value.is_empty());
    for (name, value) in variables() {
        if let Some(key) = name.strip_prefix("PIP_") {
            settings.insert(pip_key(key), (value, name));
        }
    }
    settings
}

fn pip_key(key: &str) -> String {
    key.to_ascii_lowercase().replace('_', "-")
}
