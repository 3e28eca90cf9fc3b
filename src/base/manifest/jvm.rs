//! Maven's pom.xml, and Gradle's scripts, catalogs and lockfile.

use roxmltree::Node;
use serde_json::Value;

use super::script::{self, Token};
use super::{INHERITED, Manifest, child_text, entries, managed, twins, xml};

pub fn pom(text: &str) -> Result<Manifest, String> {
    let document = xml(text)?;
    let mut manifest = Manifest::default();
    for node in document.descendants().filter(Node::is_element) {
        let get = |name| child_text(node, name);
        let is_in = |tag| node.ancestors().any(|it| it.has_tag_name(tag));
        let [group, artifact] = ["groupId", "artifactId"].map(|it| get(it).unwrap_or_default());
        if node.parent().is_some_and(|parent| parent.has_tag_name("properties")) {
            let value = node.text().unwrap_or_default().trim().to_owned();
            // A profile's value holds only where the project has none.
            if !is_in("profile") || !manifest.variables.contains_key(node.tag_name().name()) {
                manifest.variables.insert(node.tag_name().name().to_owned(), value);
            }
        }
        if node.has_tag_name("parent") || get("scope") == Some("import") {
            let version = get("version").unwrap_or_default();
            *manifest.variables.entry(INHERITED.into()).or_default() +=
                &format!(" {artifact} {version}");
        }
        if node.has_tag_name("parent") {
            let path = get("relativePath").unwrap_or("..");
            let file = if path.ends_with(".xml") { "" } else { "/pom.xml" };
            manifest.includes.push(format!("{path}{file}"));
        } else if node.has_tag_name("dependency")
            && let Some(name) = twin(group, artifact)
        {
            let import = format!("{group}:{artifact}");
            let text = get("version").map_or(format!("${{{}}}", managed(&import)), str::to_owned);
            if is_in("dependencyManagement") {
                manifest.variables.insert(managed(&import), text.clone());
            }
            manifest.ranges.push(twins::range(&import, name, &text));
        } else if node.has_tag_name("dependency") && !is_in("dependencyManagement") {
            // It may be a module of this build, which passes its own dependencies on.
            manifest.includes.push(format!("../{artifact}/pom.xml"));
        }
    }
    Ok(manifest)
}

pub fn gradle_script(text: &str) -> Manifest {
    let tokens = script::tokens(text, "//");
    let mut manifest = Manifest { variables: script::variables(&tokens), ..Manifest::default() };
    // gradle.properties: `awsVersion=6.1.0`
    for (name, value) in text.lines().filter_map(|line| line.split_once(['=', ':'])) {
        if value.trim().starts_with(|c: char| c.is_ascii_digit() || "[(]".contains(c)) {
            manifest.variables.entry(name.trim().to_owned()).or_insert(value.trim().to_owned());
        }
    }
    for (at, token) in tokens.iter().enumerate() {
        let Token::Text(text) = token else { continue };
        let rest = &tokens[at + 1..];
        match text.split(':').collect::<Vec<_>>()[..] {
            // `project(":network")`
            ["", ..] if at >= 2 && tokens[at - 2] == Token::Name("project") => {
                let folder = text.replace(':', "/");
                for up in [".", ".."] {
                    let scripts = ["build.gradle", "build.gradle.kts"];
                    manifest.includes.extend(scripts.map(|file| format!("{up}{folder}/{file}")));
                }
            }
            [group, artifact, version, ..] => require(&mut manifest, group, artifact, version),
            // `"com.pulumi:aws") { version { strictly("6.1.0") } }`
            [group, artifact] => {
                let mut block = rest.iter().filter(|it| !matches!(it, Token::Mark(_)));
                if block.next() == Some(&Token::Name("version"))
                    && let Some(version) = block.nth(1).and_then(Token::value)
                {
                    require(&mut manifest, group, artifact, &version);
                }
            }
            // `group: "com.pulumi", name: "aws", version: "6.1.0"`, with or without the labels
            [group] if group.contains("pulumi") || group == "org.virtuslab" => {
                let is_label = |it: &&Token| matches!(it, Token::Name("name" | "version"));
                let mut values =
                    rest.iter().take(10).filter(|it| !is_label(it)).filter_map(Token::value);
                if rest.first() == Some(&Token::Mark(','))
                    && let (Some(artifact), Some(version)) = (values.next(), values.next())
                {
                    require(&mut manifest, group, &artifact, &version);
                }
            }
            _ => {}
        }
    }
    manifest
}

pub fn gradle_catalog(catalog: &Value) -> Manifest {
    let mut manifest = Manifest::default();
    let plain = |version: &Value| {
        let rich =
            ["strictly", "require", "prefer"].into_iter().find_map(|it| version[it].as_str());
        let named = version["ref"].as_str().map(|name| format!("${{{name}}}"));
        version.as_str().or(rich).map(str::to_owned).or(named).unwrap_or_default()
    };
    for (name, version) in entries(&catalog["versions"]) {
        manifest.variables.insert(name.to_owned(), plain(version));
    }
    for (_, library) in entries(&catalog["libraries"]) {
        let text = |key: &str| library[key].as_str().unwrap_or_default();
        let coordinates = match (library.as_str(), library["module"].as_str()) {
            (Some(whole), _) => whole.to_owned(),
            (_, Some(module)) => format!("{module}:{}", plain(&library["version"])),
            _ => format!("{}:{}:{}", text("group"), text("name"), plain(&library["version"])),
        };
        if let [group, artifact, version] = coordinates.split(':').collect::<Vec<_>>()[..] {
            require(&mut manifest, group, artifact, version);
        }
    }
    manifest
}

/// `com.pulumi:aws:6.1.0=compileClasspath`
pub fn gradle_lock(text: &str) -> Manifest {
    let mut manifest = Manifest::default();
    for line in text.lines() {
        if let [group, artifact, version, ..] =
            line.trim().split([':', '=']).collect::<Vec<_>>()[..]
            && let Some(name) = twin(group, artifact)
        {
            twins::lock(&mut manifest, &format!("{group}:{artifact}"), &name, version);
        }
    }
    manifest
}

fn require(manifest: &mut Manifest, group: &str, artifact: &str, version: &str) {
    if let Some(name) = twin(group, artifact).filter(|_| !version.is_empty()) {
        manifest.ranges.push(twins::range(&format!("{group}:{artifact}"), name, version));
    }
}

/// `com.pulumi:aws`, or `org.virtuslab:pulumi-aws-kotlin`.
fn twin(group: &str, artifact: &str) -> Option<String> {
    match group {
        "com.pulumi" | "com.pulumiverse" => twins::name(&group["com.".len()..], artifact),
        "org.virtuslab" => {
            twins::name("pulumi", artifact.strip_prefix("pulumi-")?.strip_suffix("-kotlin")?)
        }
        _ => None,
    }
}
