//! Pulumi YAML programs, and the configuration of projects in any language.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::lower::{Lower, YamlDialect};
use super::{EXPORT, interpolation, spell};
use crate::api::Scalar;
use crate::ir::{AccessForm, Expr, ExprId, Module, ScopeKind};
use crate::lang::has_extension;
use crate::project::{Runtime, project_file};
use crate::text::{SourceFile, Span};
use crate::yaml::{Document, Entry, Node, NodeKind};

pub fn lower(file: &Arc<SourceFile>) -> Result<Module, String> {
    let document = Document::parse(&file.bytes)?;
    let name = file.path.file_stem().unwrap_or_default().to_string_lossy();
    let is_stack = name.starts_with("Pulumi.");
    let dialect =
        ProgramDialect { config: document.roots().flat_map(settings).map(Node::span).collect() };
    let mut lower = Lower::new(file, &document, &dialect);
    for root in document.roots() {
        settings(root).for_each(|keys| configuration(&mut lower, keys, is_stack));
        let environment = root.get("environment").filter(|_| is_stack);
        let imports = environment.map(|own| own.get("imports").unwrap_or(own).items());
        lower.module.imports_settings |= imports.is_some_and(|imports| !imports.is_empty());
        if !is_stack {
            program(&mut lower, root);
        }
    }
    Ok(lower.finish().with(document))
}

pub fn is_pulumi_file(path: &Path) -> bool {
    if !has_extension(path, &["yaml", "yml", "json"]) {
        return false;
    }
    let stem = path.file_stem().unwrap_or_default().to_str().unwrap_or_default();
    matches!(stem, "Pulumi" | "PulumiPlugin" | "Main")
        || stem.starts_with("Pulumi.")
        || (has_extension(path, &["yaml"])
            && is_yaml_plugin(&path.with_file_name("PulumiPlugin.yaml")))
}

/// Pulumi merges the YAML files beside such a plugin's own.
fn is_yaml_plugin(manifest: &Path) -> bool {
    let document =
        crate::project::read(manifest).ok().and_then(|file| Document::parse(&file.bytes).ok());
    document.is_some_and(|document| runtime_of(&document) == Some("yaml"))
}

fn runtime_of(project: &Document) -> Option<&str> {
    let runtime = project.roots().next()?.get("runtime")?;
    Some(runtime.get("name").unwrap_or(runtime).text())
}

/// The runtime of a file's project. A stack's file may lie in a folder below it.
pub fn runtime(file: &Path) -> Option<Runtime> {
    let project = file.ancestors().skip(1).find_map(project_file);
    let document = project.and_then(|project| Document::parse(&project.bytes).ok());
    match document.as_ref().and_then(runtime_of) {
        Some("nodejs" | "bun") => Some(Runtime::Node),
        Some("python") => Some(Runtime::Python),
        Some("go") => Some(Runtime::Go),
        Some("dotnet") => Some(Runtime::Dotnet),
        Some("java") => Some(Runtime::Jvm),
        Some("yaml") => Some(Runtime::Yaml),
        _ => None,
    }
}

fn section<'d>(root: Node<'d>, name: &str) -> Vec<Entry<'d>> {
    root.field(name).map(Node::entries).unwrap_or_default()
}

/// The maps of configuration keys: a stack may have one in an environment of its own too.
fn settings(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let inline = || root.get("environment")?.get("values")?.get("pulumiConfig");
    root.get("config").into_iter().chain(inline())
}

/// The keys `aws:region` and the like are the arguments of a default provider.
fn configuration<'d>(lower: &mut Lower<'_, 'd>, keys: Node<'d>, is_stack: bool) {
    let mut providers: BTreeMap<&str, (Node, Vec<ExprId>)> = BTreeMap::new();
    for entry in keys.entries() {
        // A project gives a value as `key: {value: ...}`, a stack as `key: ...`.
        let node = entry.value.get("value").filter(|_| !is_stack).unwrap_or(entry.value);
        let value = lower.value(node);
        let Some((provider, name)) = entry.name().split_once(':') else {
            let used = lower.data(vec![value], node.span());
            lower.statements.push(used);
            continue;
        };
        let setting = lower.entry(entry, name.strip_prefix("config:").unwrap_or(name), value);
        providers.entry(provider).or_insert((entry.key, Vec::new())).1.push(setting);
    }
    for (provider, (first, settings)) in providers {
        let callee = lower.token(provider, &format!("pulumi:providers:{provider}"), first);
        let name = lower.module.push_string("default", first.span());
        let span = keys.span();
        let arguments = lower.module.push(Expr::Record(settings), span);
        let call = lower.call(callee, vec![name, arguments], span);
        lower.statements.push(call);
    }
}

/// A configuration value that is encrypted, or is JSON in a string.
fn setting<'d>(lower: &mut Lower<'_, 'd>, node: Node<'d>) -> Option<ExprId> {
    let mut data = || lower.data(Vec::new(), node.span());
    match serde_json::from_str(node.text()) {
        _ if spell::is_encrypted(node) => Some(data()),
        Ok(serde_json::Value::Object(_)) => Some(data()),
        Ok(serde_json::Value::Array(items)) => {
            let items = items.iter().map(|_| data()).collect();
            Some(lower.module.push(Expr::List(items), node.span()))
        }
        _ => None,
    }
}

fn program<'d>(lower: &mut Lower<'_, 'd>, root: Node<'d>) {
    for entry in ["config", "configuration", "inputs"].iter().flat_map(|name| section(root, name)) {
        let value = input(lower, entry.value);
        lower.bind(entry.name(), value, entry.span());
    }
    for entry in section(root, "variables") {
        let value = lower.value(entry.value);
        lower.bind(entry.name(), value, entry.span());
    }
    for entry in section(root, "resources") {
        if let Some(value) = resource(lower, entry) {
            lower.bind(entry.name(), value, entry.span());
        }
    }
    for entry in section(root, "outputs") {
        let arguments = vec![
            lower.module.push_string(entry.name(), entry.key.span()),
            lower.value(entry.value),
        ];
        let export = lower.intrinsic(EXPORT, arguments, entry.span());
        lower.statements.push(export);
    }
    for component in section(root, "components").iter().filter(|c| c.value.kind() == NodeKind::Map)
    {
        lower.module.enter(ScopeKind::Function);
        program(lower, component.value);
        lower.module.leave();
    }
}

/// Each stack may give a configuration key a value of its own, so only its type is known.
fn input<'d>(lower: &mut Lower<'_, 'd>, declaration: Node<'d>) -> ExprId {
    let span = declaration.span();
    let example =
        declaration.field("default").or(declaration.field("value")).unwrap_or(declaration);
    let declared =
        declaration.field("type").map(|name| name.text().to_lowercase()).unwrap_or_default();
    match (declared.as_str(), example.resolve().kind()) {
        ("string", _) | ("", NodeKind::String) => lower.gives(Scalar::String, Vec::new(), span),
        ("integer" | "number", _) | ("", NodeKind::Number) => {
            lower.gives(Scalar::Number, Vec::new(), span)
        }
        ("boolean", _) | ("", NodeKind::Boolean) => lower.gives(Scalar::Boolean, Vec::new(), span),
        (name, kind) if name == "array" || name.starts_with("list") || kind == NodeKind::List => {
            let item = lower.data(Vec::new(), span);
            lower.list_of(item, Vec::new(), span)
        }
        _ => lower.data(Vec::new(), span),
    }
}

fn resource<'d>(
    lower: &mut Lower<'_, 'd>,
    Entry { key, value: node }: Entry<'d>,
) -> Option<ExprId> {
    let kind = node.field("type")?;
    let mut callee = token(lower, kind.text(), kind.resolve());
    // The name in the URN is the key, unless `name` gives another.
    let name = node.field("name").unwrap_or(key);
    let mut arguments = vec![lower.module.push_string(name.text(), name.span())];
    if let Some(get) = node.entry("get") {
        let name = lower.module.push_string("get", get.key.span());
        callee = lower.access(callee, name, AccessForm::Dot, kind.span());
        arguments.extend([
            lower.record_at(get.value, "id", kind),
            lower.record_at(get.value, "state", kind),
        ]);
    } else {
        arguments.push(lower.record_at(node, "properties", kind));
    }
    arguments.push(lower.record_at(node, "options", kind));
    Some(lower.call(callee, arguments, node.span()))
}

fn token<'d>(lower: &mut Lower<'_, 'd>, token: &str, node: Node<'d>) -> ExprId {
    let provider = token.strip_prefix("pulumi:providers:").or(token.split(':').next());
    lower.token(provider.unwrap_or(token), token, node)
}

/// Values with `${...}` references and `fn::` calls.
struct ProgramDialect {
    /// Nothing is evaluated in there.
    config: Vec<Span>,
}

impl<'d> YamlDialect<'d> for ProgramDialect {
    fn special(&self, lower: &mut Lower<'_, 'd>, node: Node<'d>) -> Option<ExprId> {
        if self.config.iter().any(|config| config.contains(node.span())) {
            return setting(lower, node);
        } else if node.kind() == NodeKind::String {
            return interpolation::lower(lower, node);
        }
        let (Entry { key, value }, span) = (node.only_entry()?, node.span());
        let (prefix, function) = key.text().split_once("::")?;
        prefix.eq_ignore_ascii_case("fn").then_some(())?;
        Some(match (function.to_lowercase().as_str(), &value.items()[..]) {
            ("invoke", _) => {
                let name = value.field("function")?;
                let callee = token(lower, name.text(), name.resolve());
                let arguments =
                    ["arguments", "options"].map(|part| lower.record_at(value, part, name));
                let result = lower.call(callee, arguments.into(), span);
                let Some(member) = value.field("return") else { return Some(result) };
                let member = lower.value(member);
                lower.access(result, member, AccessForm::Index, span)
            }
            _ if function.contains(':') => {
                let (callee, arguments) = (token(lower, function, key), lower.value(value));
                lower.call(callee, vec![arguments], span)
            }
            ("select", &[index, list]) => {
                let (index, list) = (lower.value(index), lower.value(list));
                lower.access(list, index, AccessForm::Index, span)
            }
            (name, _) => {
                let operand = lower.value(value);
                match name {
                    "secret" => lower.module.push(Expr::Group(operand), span),
                    "join" | "tojson" | "tobase64" | "frombase64" | "readfile" => {
                        lower.gives(Scalar::String, vec![operand], span)
                    }
                    "split" => {
                        let item = lower.gives(Scalar::String, vec![operand], span);
                        lower.list_of(item, Vec::new(), span)
                    }
                    _ => lower.data(vec![operand], span),
                }
            }
        })
    }
}
