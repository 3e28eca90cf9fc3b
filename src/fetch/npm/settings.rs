//! The registry that npm, pnpm, Yarn or Bun would ask. Each one's settings are put in npm's words.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::DEFAULT_REGISTRY;
use crate::fetch::http::{Connection, basic, origin, read_pem, without_user};
use crate::fetch::registry::Registry;
use crate::fetch::settings::{
    expand, home, read_text, read_toml, user_folders, variable, variables,
};
use crate::yaml::{Document, Node};

/// Each key's value, and where it was set. The first to set a key wins.
#[derive(Default)]
struct Settings {
    values: BTreeMap<String, (String, String)>,
    /// The file or variable that is being read.
    source: String,
}

pub fn registry(package: &str, folder: &Path) -> Registry {
    let settings = Settings::gather(folder);
    let scope = package.split_once('/').map_or("", |(scope, _)| scope);
    let named = [&format!("{scope}:registry"), "registry"].map(|key| settings.values.get(key));
    let (url, set_by) = match named.into_iter().flatten().next() {
        Some((url, source)) => (format!("{}/", url.trim_end_matches('/')), Some(source.clone())),
        None => (DEFAULT_REGISTRY.to_owned(), None),
    };
    let place = without_scheme(&without_user(&url).0).to_owned();
    let mut connection = Connection {
        proxy: settings.get("https-proxy").or_else(|| settings.get("proxy")),
        no_proxy: settings.get("noproxy"),
        logins: settings.logins(&url, scope),
        identity: read_pem(
            ["certfile", "keyfile"].map(|it| settings.get(&format!("{place}:{it}"))),
        ),
        ..Connection::default()
    };
    let inline = |key| settings.get(key).map(|pem| pem.replace("\\n", "\n") + "\n");
    connection
        .identity
        .extend(["cert", "key"].into_iter().filter_map(inline).flat_map(String::into_bytes));
    connection.authorities.extend(inline("ca").unwrap_or_default().bytes());
    connection.trust([settings.get("cafile"), variable("NODE_EXTRA_CA_CERTS")]);
    if settings.values.get("strict-ssl").is_some_and(|(value, _)| value == "false") {
        connection.unverified_hosts.push("*".into());
    }
    let login_advice = "Put a token for it in .npmrc, as `npm login` does".to_owned();
    Registry { url, set_by, is_flat: false, connection, login_advice }
}

impl Settings {
    fn gather(folder: &Path) -> Self {
        let mut settings = Self::default();
        settings.read_variables();
        let uses = |lock: &str| folder.ancestors().any(|it| it.join(lock).exists());
        let home = home();
        for above in folder.ancestors().filter(|it| *it != home) {
            settings.read_yaml(&above.join("pnpm-workspace.yaml"), Self::read_pnpm);
            settings.read_yarn_files(above);
            settings.read_bunfig(&above.join("bunfig.toml"));
            settings.read_npmrc(&above.join(".npmrc"));
        }
        if uses("yarn.lock") {
            settings.read_yarn_files(&home);
        }
        if uses("bun.lock") || uses("bun.lockb") {
            for user in user_folders().iter().chain([&home]) {
                settings.read_bunfig(&user.join(".bunfig.toml"));
            }
        }
        let named = |settings: &Self, key| settings.get(key).map(PathBuf::from);
        settings.read_npmrc(&named(&settings, "userconfig").unwrap_or(home.join(".npmrc")));
        for pnpm in user_folders().into_iter().chain([home.join("Library/Preferences")]) {
            settings.read_npmrc(&pnpm.join("pnpm/auth.ini"));
            settings.read_npmrc(&pnpm.join("pnpm/rc"));
        }
        let prefix = named(&settings, "prefix").or_else(node_prefix);
        let global = named(&settings, "globalconfig").or(prefix.map(|it| it.join("etc/npmrc")));
        for file in global.into_iter().chain(["/etc/npmrc".into()]) {
            settings.read_npmrc(&file);
        }
        settings
    }

    fn get(&self, key: &str) -> Option<String> {
        let (value, _) = self.values.get(key)?;
        (value != "null" && value != "false").then(|| value.clone())
    }

    fn set(&mut self, key: &str, value: &str) {
        let value = expand(value);
        if !value.is_empty() {
            self.values.entry(expand(key)).or_insert((value, self.source.clone()));
        }
    }

    /// npm files a login under the start of the URLs that it is for: `//host/path/:_authToken`.
    fn logins(&self, registry: &str, scope: &str) -> Vec<(String, String)> {
        let scheme = registry.split("//").next().unwrap_or_default();
        let mut logins = Vec::new();
        for (place, _) in self.values.keys().filter_map(|key| key.rsplit_once(':')) {
            if let Some(login) =
                self.login(&format!("{place}:")).filter(|_| place.starts_with("//"))
            {
                logins.push((format!("{scheme}{}/", place.trim_end_matches('/')), login));
            }
        }
        // The registry's own login also opens the archives that lie elsewhere on its host.
        let (bare, user) = without_user(registry);
        let in_url = user.map(|(name, password)| basic(&name, &password.unwrap_or_default()));
        let filed = Connection { logins: logins.clone(), ..Connection::default() }.login_for(&bare);
        let is_default = self.get(&format!("{scope}:registry")).is_none();
        // A project can name any registry, so a login that ~/.npmrc files under none is not for it.
        let source = |key| self.values.get(key).map(|(_, source)| source);
        let mut sources = ["_authToken", "_auth", "_password"].into_iter().filter_map(source);
        let is_foreign = sources.any(|it| it.ends_with("npmrc") && Some(it) != source("registry"));
        let unfiled = || if is_default && !is_foreign { self.login("") } else { None };
        if let Some(own) =
            in_url.or_else(|| self.login(&format!("{scope}:"))).or(filed).or_else(unfiled)
        {
            logins.extend([(origin(&bare), own.clone()), (bare, own)]);
        }
        logins
    }

    fn login(&self, prefix: &str) -> Option<String> {
        let get = |key: &str| self.get(&format!("{prefix}{key}"));
        if let Some(token) = get("_authToken") {
            return Some(format!("Bearer {token}"));
        }
        if let Some(encoded) = get("_auth") {
            return Some(format!("Basic {encoded}"));
        }
        let password = BASE64_STANDARD.decode(get("_password")?).ok()?;
        Some(basic(&get("username")?, &String::from_utf8_lossy(&password)))
    }

    fn read_variables(&mut self) {
        for (name, value) in variables() {
            let lower = name.to_ascii_lowercase();
            let own = lower.strip_prefix("npm_config_").or(lower.strip_prefix("pnpm_config_"));
            let key = match (own, &*lower) {
                (Some(key), _) if key.starts_with("//") => {
                    name[name.len() - key.len()..].to_owned()
                }
                (Some("_authtoken"), _) | (_, "yarn_npm_auth_token" | "bun_config_token") => {
                    "_authToken".to_owned()
                }
                (Some(key), _) if key.starts_with(['_', '@']) => key.to_owned(),
                (Some(key), _) => key.replace('_', "-"),
                (_, "yarn_npm_registry_server" | "yarn_registry" | "bun_config_registry") => {
                    "registry".to_owned()
                }
                _ => continue,
            };
            self.source = name;
            self.set(&key, &value);
        }
    }

    fn read_npmrc(&mut self, path: &Path) {
        self.source = path.display().to_string();
        let text = read_text(path);
        let mut authorities = String::new();
        // Within one file, the last line wins.
        for line in text.split(['\n', '\r']).rev().map(str::trim) {
            let Some((key, value)) = line.split_once('=') else { continue };
            let value = match value.trim().strip_prefix(['"', '\'']) {
                Some(quoted) => quoted.trim_end_matches(['"', '\'']),
                None => value.split([';', '#']).next().unwrap_or_default().trim(),
            };
            match key.trim() {
                "ca[]" => authorities += &format!("{value}\n"),
                key if key.starts_with([';', '#']) => {}
                key if value.starts_with("~/") => {
                    self.set(key, &home().join(&value[2..]).to_string_lossy());
                }
                key => self.set(key, value),
            }
        }
        self.set("ca", &authorities);
    }

    fn read_yaml(&mut self, path: &Path, read: fn(&mut Self, Node)) {
        self.source = path.display().to_string();
        let text = read_text(path);
        if !text.is_empty()
            && let Ok(document) = Document::parse(text.as_bytes())
            && let Some(root) = document.roots().next()
        {
            read(self, root);
        }
    }

    fn read_pnpm(&mut self, root: Node) {
        for entry in root.get("registries").map(Node::entries).unwrap_or_default() {
            match entry.name() {
                "default" => self.set("registry", entry.value.text()),
                scope => self.set(&format!("{scope}:registry"), entry.value.text()),
            }
        }
        self.set("registry", text_at(root, "registry"));
    }

    fn read_yarn_files(&mut self, folder: &Path) {
        self.read_yaml(&folder.join(".yarnrc.yml"), Self::read_yarn);
        let classic = folder.join(".yarnrc");
        self.source = classic.display().to_string();
        for (key, value) in read_text(&classic).lines().filter_map(|it| it.split_once(' ')) {
            self.set(key.trim_matches('"'), value.trim().trim_matches('"'));
        }
    }

    fn read_yarn(&mut self, root: Node) {
        let below = |key| root.get(key).map(Node::entries).unwrap_or_default().into_iter();
        let scopes = below("npmScopes").map(|it| (format!("@{}:", it.name()), it.value));
        let registries =
            below("npmRegistries").map(|it| (format!("{}:", without_scheme(it.name())), it.value));
        for (prefix, table) in scopes.chain(registries).chain([(String::new(), root)]) {
            self.set(&format!("{prefix}registry"), text_at(table, "npmRegistryServer"));
            self.set(&format!("{prefix}_authToken"), text_at(table, "npmAuthToken"));
            // `user:password`, which may be in Base64 already.
            let pair = expand(text_at(table, "npmAuthIdent"));
            let encoded = if pair.contains(':') { BASE64_STANDARD.encode(pair) } else { pair };
            self.set(&format!("{prefix}_auth"), &encoded);
        }
        for (yarn, npm) in [
            ("httpsProxy", "https-proxy"),
            ("httpProxy", "proxy"),
            ("httpsCaFilePath", "cafile"),
            ("caFilePath", "cafile"),
            ("enableStrictSsl", "strict-ssl"),
        ] {
            self.set(npm, text_at(root, yarn));
        }
    }

    fn read_bunfig(&mut self, path: &Path) {
        self.source = path.display().to_string();
        let install = &read_toml(path)["install"];
        let scopes = install["scopes"].as_object().into_iter().flatten();
        let scopes = scopes.map(|(name, it)| (format!("@{}:", name.trim_start_matches('@')), it));
        let text = |value: &Value| expand(value.as_str().unwrap_or_default());
        for (prefix, registry) in scopes.chain([(String::new(), &install["registry"])]) {
            self.set(&format!("{prefix}registry"), &text(registry.get("url").unwrap_or(registry)));
            self.set(&format!("{prefix}_authToken"), &text(&registry["token"]));
            self.set(&format!("{prefix}username"), &text(&registry["username"]));
            let password = BASE64_STANDARD.encode(text(&registry["password"]));
            self.set(&format!("{prefix}_password"), &password);
        }
        self.set("cafile", &text(&install["cafile"]));
    }
}

fn text_at<'d>(table: Node<'d>, key: &str) -> &'d str {
    table.get(key).map_or("", Node::text)
}

fn without_scheme(url: &str) -> &str {
    url.trim_start_matches("https:").trim_start_matches("http:")
}

/// Where npm keeps its global settings unless it is told otherwise.
fn node_prefix() -> Option<PathBuf> {
    if cfg!(windows) {
        return Some(Path::new(&variable("APPDATA")?).join("npm"));
    }
    let path = env::var_os("PATH")?;
    let node = env::split_paths(&path).find_map(|bin| bin.join("node").canonicalize().ok())?;
    Some(node.parent()?.parent()?.to_owned())
}
