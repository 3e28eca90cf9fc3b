//! The spelling of paths, names and prose that all readers share.

use crate::api::path::upper_first;
use crate::api::{Field, Name, Package};

/// A package knows only its own name. Its twin's follows the publishers' convention:
/// `@pulumiverse/aws-eks` and `pulumiverse_aws_eks`, `@acme/pulumi-dns` and `acme_pulumi_dns`.
pub fn name_in_every_language(package: &mut Package) {
    if let (Some(npm), None) = (&package.npm, &package.python) {
        package.python = Some(npm.trim_start_matches('@').replace(['/', '-', '.'], "_"));
    }
    if package.npm.is_none() {
        let owner = package.python.as_deref().and_then(|name| name.split_once('_'));
        let (owner, name) = owner.unwrap_or(("pulumi", &package.provider));
        package.npm = Some(format!("@{owner}/{}", name.replace('_', "-")));
    }
}

/// Functions begin in lower case, whatever their token says.
pub fn function_name(name: &str) -> String {
    let capitals = name.bytes().take_while(u8::is_ascii_uppercase).count();
    name[..capitals].to_ascii_lowercase() + &name[capitals..]
}

/// SDKs give a provider's token as its bare name.
pub fn resource_token(written: String) -> String {
    if written.contains(':') { written } else { format!("pulumi:providers:{written}") }
}

/// An enum member's TypeScript and Python names, from its name or value in the schema.
pub fn member_name(enumeration: &str, label: &str) -> Name {
    let label = match label {
        "*" => "Asterisk",
        "0" => "Zero",
        "1" => "One",
        other => other,
    };
    let upper_snake = |name: &str| Name::from_camel(name).snake.to_uppercase();
    Name {
        camel: identifier(enumeration, &upper_first(label)),
        snake: identifier(&upper_snake(enumeration), &upper_snake(label)),
    }
}

/// Each run of other characters becomes one underscore. `prefix` stands before a leading one.
fn identifier(prefix: &str, label: &str) -> String {
    let mut name = String::new();
    if !label.starts_with(char::is_alphabetic) {
        name = format!("{prefix}_");
    }
    for letter in label.chars() {
        if letter.is_alphanumeric() {
            name.push(letter);
        } else if !name.ends_with('_') {
            name.push('_');
        }
    }
    name
}

/// Prose on one line, since each generator indents and wraps in its own way.
pub fn one_line<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines.map(str::trim_ascii).filter(|line| !line.is_empty()) {
        if !text.is_empty() {
            text.push(' ');
        }
        text.push_str(line);
    }
    text
}

/// Marks the inputs in a list such as `["name", "disk.size"]`, which ends at the line's end.
pub fn mark_replacing(inputs: &mut [Field], list: &str) {
    let paths: Vec<&str> = list.lines().next().unwrap_or_default().split('"').collect();
    for field in inputs {
        field.forces_replacement = paths.iter().any(|path| field.name.is(path));
    }
}

/// `2024-01-01-preview` of "Uses REST API version 2024-01-01-preview." or "API Version: ...".
pub fn api_version(documentation: &str) -> Option<String> {
    memchr::memmem::find_iter(documentation.as_bytes(), b"API ").find_map(|at| {
        let rest = &documentation[at + "API ".len()..];
        let rest = rest
            .strip_prefix("version")
            .or(rest.strip_prefix("Version"))?
            .trim_start_matches([':', ' ']);
        let version =
            rest.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-').next()?;
        let is_date = version.split('-').take(3).map(str::len).eq([4, 2, 2]);
        (is_date && version.starts_with("20")).then(|| version.to_owned())
    })
}

/// A string, number or boolean in JavaScript or Python, as `Field::fallback` has it.
pub fn constant_text(source: &str) -> Option<String> {
    let plain = source.to_lowercase();
    let is_plain = plain.parse::<f64>().is_ok() || plain.parse::<bool>().is_ok();
    super::punctuation::string(source).or(is_plain.then_some(plain))
}
