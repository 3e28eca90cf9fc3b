//! Naming the SDK's classes and the libraries' in a file.

use super::{namespaces, symbols};
use crate::api::path::{split, upper_first};
use crate::api::{Scalar, Ty};
use crate::ir::{Expr, ExprId, Module};
use crate::lang::nominal::edits::{add_import, check_number, import_statements};
use crate::lang::nominal::is_name_byte;
use crate::lang::writer::Writer;

const NAMESPACES: &str = include_str!("namespaces.txt");
const UNNAMED: &str = "Its type in C# is not known here. Change it by hand.";

/// Makes the file use one of the libraries' namespaces.
pub fn library(writer: &mut Writer, namespace: &str, name: &str) -> String {
    if !uses(writer.module, namespace) {
        writer.edits.push(add_import(writer.module, &format!("using {namespace};")));
    }
    name.to_owned()
}

/// One of the runtime's classes. Providers have an `Alias` too.
pub fn runtime(writer: &Writer, class: &str) -> String {
    let is_clear = uses(writer.module, "Pulumi") && class != "Alias" && !writer.module.binds(class);
    if is_clear { class.to_owned() } else { format!("Pulumi.{class}") }
}

fn uses(module: &Module, namespace: &str) -> bool {
    let is_it = |&all: &ExprId| {
        !module.span(all).is_empty() && module.text(all).eq_ignore_ascii_case(namespace.as_bytes())
    };
    module.wildcards.iter().any(is_it)
}

/// The shortest way to write a path, which starts with the package. Its first `depth` steps after
/// that are its namespace.
pub fn sdk_name(writer: &mut Writer, path: &[String], depth: usize) -> Result<String, String> {
    let module = writer.module;
    let class = Vec::from_iter(path[1 + depth..].iter().map(|step| upper_first(step))).join(".");
    let namespace = path[..=depth].join(".");
    if uses(module, &namespace) && !is_taken(writer, &namespace, &path[1 + depth]) {
        return Ok(class);
    }
    for known in (0..=depth).rev() {
        if let Some(alias) = alias_of(module, &path[..=known].join(".")) {
            let rest: Result<Vec<_>, _> =
                path[known + 1..=depth].iter().map(|step| spelled(writer, step)).collect();
            return Ok([vec![alias.to_owned()], rest?, vec![class]].concat().join("."));
        }
    }
    let namespace = full_namespace(writer, &path[..=depth])?;
    // The long names of nested types clash with nothing.
    let is_nested = namespace.ends_with(".Inputs") || namespace.ends_with(".Outputs");
    if is_nested && uses(module, split(&namespace).0) && !module.mentions(&class) {
        writer.edits.push(add_import(module, &format!("using {namespace};")));
        return Ok(class);
    }
    Ok(format!("{namespace}.{class}"))
}

/// Whether the file, or another of the SDK's namespaces that it uses, has such a class too.
fn is_taken(writer: &Writer, namespace: &str, class: &str) -> bool {
    let (module, class) = (writer.module, upper_first(class));
    let package = namespaces::package(writer.migration.new_package());
    let has_it = |&all: &ExprId| {
        let specifier =
            module.specifier(all).filter(|other| !other.eq_ignore_ascii_case(namespace))?;
        let below: Vec<_> = specifier.strip_prefix(&package)?.split('.').skip(1).collect();
        symbols::has_class(writer.migration.new_api()?, &below, &class).then_some(())
    };
    module.binds(&class) || module.wildcards.iter().any(|all| has_it(all).is_some())
}

fn alias_of<'a>(module: &'a Module, namespace: &str) -> Option<&'a str> {
    import_statements(module).into_iter().find_map(|statement| {
        let Expr::Sequence(parts) = module.expr(statement) else { return None };
        let Expr::Bind { name, value, .. } = module.expr(parts[0]) else { return None };
        let target = module.text(*value).rsplit(|&byte| byte == b'=').next()?.trim_ascii();
        target.eq_ignore_ascii_case(namespace.as_bytes()).then_some(name.as_str())
    })
}

pub fn full_namespace(writer: &Writer, path: &[String]) -> Result<String, String> {
    let steps = path.iter().flat_map(|step| step.split('.')).map(|step| spelled(writer, step));
    Ok(steps.collect::<Result<Vec<_>, _>>()?.join("."))
}

/// A step of a namespace with its capitals, which follow no rule: `OpenStack`, `VPNaaS`.
pub fn spelled(writer: &Writer, step: &str) -> Result<String, String> {
    if ["pulumi", "types", "inputs", "outputs"].contains(&&*step.to_lowercase()) {
        return Ok(upper_first(step));
    }
    let (package, source) = (writer.migration.new_package(), &writer.module.file.bytes);
    let stated = package
        .dotnet
        .iter()
        .flat_map(|names| names.namespaces.values())
        .flat_map(|name| name.split('.'));
    // A word between dots or before `;` in the file's own namespaces.
    let lines = memchr::memmem::find_iter(source, "Pulumi")
        .map(|at| crate::lang::nominal::packages::dotted_name(&source[at..]));
    let aliased = source
        .split(|&byte| !is_name_byte(byte) && byte != b'.')
        .filter_map(|text| str::from_utf8(text).ok());
    let aliased = aliased
        .filter(|text| alias_of_name(writer.module, text.split('.').next().unwrap_or_default()))
        .flat_map(|text| split(text).0.split('.').skip(1));
    let listed = NAMESPACES.lines().filter_map(|line| line.split_once(' '));
    let listed = listed.filter(|it| it.0 == package.provider).flat_map(|it| it.1.split(' '));
    let mut known =
        stated.chain(lines.flat_map(|line| line.split('.'))).chain(aliased).chain(listed);
    match known.find(|name| name.eq_ignore_ascii_case(step) && name.starts_with(char::is_uppercase))
    {
        Some(name) => Ok(name.to_owned()),
        None if package.dotnet.is_some() => Ok(upper_first(step)),
        None => Err(format!(
            "Only the provider's schema says how C# spells the namespace `{step}`. Change it by hand."
        )),
    }
}

fn alias_of_name(module: &Module, name: &str) -> bool {
    let is_it = |&import: &ExprId| matches!(module.parent_expr(import), Some(Expr::Bind { name: bound, .. }) if bound == name);
    module.imports().iter().any(is_it)
}

/// How many steps of a path below the package are its namespace.
pub fn depth_of(writer: &Writer, below: &[String]) -> usize {
    let steps: Vec<_> = below.iter().map(String::as_str).collect();
    let modules = writer.migration.new_api().map(|api| api.modules());
    let is_namespace = |&depth: &usize| {
        let module = symbols::split(&steps[..depth]).1.join(".").to_lowercase();
        match &modules {
            Some(all) => all.contains(&module) || !symbols::split(&steps[..depth]).2.is_empty(),
            None => !steps[..depth].last().is_some_and(|last| last.starts_with(char::is_uppercase)),
        }
    };
    (0..steps.len()).rev().find(is_namespace).unwrap_or(0)
}

/// A type as C# writes it, for an output or for an input.
pub fn type_name(writer: &mut Writer, ty: &Ty, is_output: bool) -> Result<String, String> {
    check_number(writer, ty)?;
    Ok(match ty {
        Ty::Scalar(Scalar::String) => "string".into(),
        Ty::Scalar(Scalar::Integer) => "int".into(),
        Ty::Scalar(Scalar::Number) => "double".into(),
        Ty::Scalar(Scalar::Boolean) => "bool".into(),
        Ty::Enum(path) => sdk_type(writer, path, "", "")?,
        Ty::Object(path) if is_output => {
            let suffix = if is_functions(path) && is_bridged(writer)? { "Result" } else { "" };
            sdk_type(writer, path, "outputs", suffix)?
        }
        Ty::Object(path) => {
            let suffix = input_suffix(writer, path)?;
            sdk_type(writer, path, "inputs", suffix)?
        }
        _ => return Err(UNNAMED.into()),
    })
}

fn sdk_type(writer: &mut Writer, path: &str, folder: &str, suffix: &str) -> Result<String, String> {
    let (package, (module, class)) = (writer.migration.new_package(), split(path));
    let steps = match package.provider.as_str() {
        "kubernetes" if !folder.is_empty() => ["types", folder, module].join("."),
        _ => [module, folder].join("."),
    };
    let mut path = vec![namespaces::package(package)];
    path.extend(steps.split('.').filter(|step| !step.is_empty()).map(str::to_owned));
    let depth = path.len() - 1;
    path.push(format!("{class}{suffix}"));
    sdk_name(writer, &path, depth)
}

/// A nested type has a class for each kind of call that takes it.
fn input_suffix(writer: &Writer, path: &str) -> Result<&'static str, String> {
    let module = writer.module;
    let is_state = module.ancestors(writer.site).find_map(|outer| match module.expr(outer) {
        Expr::Annotated { annotation, .. } | Expr::Bind { annotation: Some(annotation), .. } => {
            let class = module.text(*annotation);
            Some(class.ends_with(b"State") || class.ends_with(b"GetArgs"))
        }
        Expr::Call { callee, .. } => Some(module.word(module.key_of_access(*callee)?)? == "get"),
        _ => None,
    });
    let plain = writer.types.to.plain;
    Ok(match is_state {
        Some(true) => "GetArgs",
        _ if !plain && !is_functions(path) => "Args",
        _ => match (is_bridged(writer)?, plain) {
            (true, false) => "InputArgs",
            (true, true) | (false, false) => "Args",
            (false, true) => "",
        },
    })
}

/// Whether a nested type is that of a function.
fn is_functions(path: &str) -> bool {
    split(path).1.strip_prefix("Get").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// Providers bridged from Terraform name their functions' types in an older way.
fn is_bridged(writer: &Writer) -> Result<bool, String> {
    let names = writer.migration.new_package().dotnet.as_ref();
    let unknown = "Only the provider's schema says how C# names this class. Change it by hand.";
    Ok(!names.ok_or(unknown)?.compatibility.is_empty())
}
