//! What Kotlin and Java share: the packages of Pulumi's JVM SDKs, imports, and the runtime.

use std::path::Path;
use std::sync::Arc;

use tree_sitter::Node;

use super::expressions::module_of;
use super::naming::{InModule, placed};
use super::packages::{SIBLING, after_keyword, dotted_name, without_word};
use crate::api::path::upper_first;
use crate::api::{Package, Scalar};
use crate::ir::{AccessForm, Expr, ExprId, Literal, Module};
use crate::lang::{Given, Intrinsic, TypeOperator};
use crate::plan::{Fate, Symbol, SymbolKind};
use crate::syntax::{Binding, Lowerer};
use crate::text::Span;

/// The package that holds Pulumi's runtime and its own providers' packages.
pub const PULUMI: &str = "com.pulumi";

/// Options that take property paths, one or several.
const PATH_OPTIONS: [&str; 4] =
    ["ignoreChanges", "replaceOnChanges", "additionalSecretOutputs", "hideDiffs"];

/// Only a schema says where a third party's SDK is. It is usually below its npm scope.
pub fn package(package: &Package) -> String {
    let scope = package.npm.as_deref().and_then(|name| name.strip_prefix('@')?.split('/').next());
    let guessed = || format!("com.{}", scope.unwrap_or("pulumi"));
    format!("{}.{}", package.jvm.clone().unwrap_or_else(guessed), package.provider).replace('-', "")
}

pub fn segments(specifier: &str) -> Vec<&str> {
    let steps: Vec<_> = specifier.split('.').collect();
    match steps[..] {
        // The standard library's names are globals.
        ["java", ..] => Vec::new(),
        ["com", "pulumi"]
        | ["com", "pulumi", "core" | "kotlin" | "resources" | "asset" | "deployment", ..] => {
            ["pulumi"]
                .into_iter()
                .chain(steps.into_iter().filter(|step| step.starts_with(char::is_uppercase)))
                .collect()
        }
        [first, second, third, ref rest @ ..] => {
            [&[&specifier[..first.len() + second.len() + third.len() + 2]], rest].concat()
        }
        _ => steps,
    }
}

pub fn is_pulumis_own(segments: &[&str]) -> bool {
    segments[0] == "pulumi" || segments[0].starts_with(PULUMI)
}

pub fn is_build_file(path: &Path) -> bool {
    ["pom.xml", "build.gradle", "build.gradle.kts"].iter().any(|name| path.ends_with(name))
}

pub fn declared_package(_: &Path, source: &[u8]) -> Vec<String> {
    Vec::from_iter(after_keyword(source, "package").next().map(|text| dotted_name(text).to_owned()))
}

pub fn specifiers(source: &[u8]) -> Vec<String> {
    let paths =
        after_keyword(source, "import").map(|text| without_word(text, "static").unwrap_or(text));
    paths.map(|text| package_of(dotted_name(text))).chain([SIBLING]).map(str::to_owned).collect()
}

/// The package that an import starts with: `a.b` for `a.b.c`, `a.b.C.d` and `a.b.`.
pub fn package_of(path: &str) -> &str {
    let mut dots = path.match_indices('.').map(|(dot, _)| dot);
    let class = dots.find(|&dot| path[dot + 1..].starts_with(char::is_uppercase));
    &path[..class.or(path.rfind('.')).unwrap_or(0)]
}

/// Imports all of what `words` name, or the last of them under the name `local`.
pub fn import<'t>(
    l: &mut Lowerer<'t>,
    words: &[Node<'t>],
    local: Option<Node<'t>>,
) -> Option<ExprId> {
    let names: Vec<_> = words.iter().map(|&word| l.text(word).replace('`', "")).collect();
    let class = names.iter().position(|name| name.starts_with(char::is_uppercase));
    let depth = class.unwrap_or(words.len() - usize::from(local.is_some()));
    let start = words.first()?.start_byte();
    let end = words.get(depth.checked_sub(1)?)?.end_byte();
    let mut value = module_of(l, names[..depth].join("."), Span::new(start, end));
    for (index, &word) in words.iter().enumerate().skip(depth) {
        let key = l.module.push_string(&names[index], word.byte_range().into());
        let is_bound = local.is_some() && index + 1 == words.len();
        let form = if is_bound { AccessForm::Import } else { AccessForm::Dot };
        let end = local
            .filter(|local| is_bound && l.bytes(*local) != b"Builder")
            .unwrap_or(word)
            .end_byte();
        value = l
            .module
            .push(Expr::Access { base: value, key, form, lenient: false }, Span::new(start, end));
    }
    let Some(local) = local else {
        l.module.wildcards.push(value);
        return Some(value);
    };
    Some(l.bind_name(
        l.text(local).replace('`', ""),
        l.module.span(value),
        value,
        None,
        Binding::Local,
    ))
}

/// What a setter sets. Several arguments are a list, without brackets.
pub fn set_value(module: &mut Module, setter: &str, mut args: Vec<ExprId>, call: Span) -> ExprId {
    let (Some(&first), Some(&last)) = (args.first(), args.last()) else {
        return module.push(Expr::Literal(Literal::Null), Span::at(call.end));
    };
    let span = Span::new(module.span(first).start, module.span(last).end);
    if PATH_OPTIONS.contains(&setter) {
        args.insert(0, module.push(Expr::Spread(first), span));
    } else if first == last && !matches!(module.expr(first), Expr::Spread(_)) {
        return first;
    }
    module.push(Expr::List(args), span)
}

/// The class that holds a module's functions, or one of those, by its name in Node. `folder` is
/// what stands between the module and the class.
pub fn function(
    within: &InModule,
    (folder, class): (&str, &str),
    function: Option<&str>,
    respell: impl Fn(&str) -> String,
) -> Option<Arc<Symbol>> {
    let holder = |module: &[&str]| {
        let provider = within.migration.old_package().provider.replace('-', "");
        upper_first(&if module.is_empty() { provider } else { module.join("_") }) + "Functions"
    };
    if !class.eq_ignore_ascii_case(&holder(within.module)) {
        return None;
    }
    let Some(function) = function else {
        return Some(Symbol::new(class.into(), SymbolKind::Enum, Fate::Kept).into());
    };
    within.look_up(&[], &[function], |module, name| {
        let steps: Vec<_> = module.iter().map(String::as_str).collect();
        let class = if steps == within.module { class.to_owned() } else { holder(&steps) };
        placed(module, &[folder, &class], &[respell(&name[0])])
    })
}

pub fn intrinsic(path: &str) -> Option<Intrinsic> {
    use Intrinsic::{Gives, Type};
    if let Some(getter) = path.strip_prefix("pulumi.Config().") {
        let getter = getter.replace("Integer", "Int").replace("Double", "Float");
        return Given::of_config(&getter).map(Gives);
    }
    Some(match path {
        "pulumi.Config" | "pulumi.Pulumi" => Intrinsic::Class,
        "pulumi.export" => Intrinsic::Export,
        "pulumi.Output" => Type(TypeOperator::Output, None),
        "pulumi.Output.of" | "pulumi.Output.ofSecret" | "pulumi.Output.ofNullable" => {
            Intrinsic::Output
        }
        "pulumi.Output.format" => Gives(Given::STRING.output()),
        "pulumi.Output.tuple" | "pulumi.Output.ofList" => Intrinsic::OutputOfArguments,
        "pulumi.CustomResourceOptions.merge" | "pulumi.ComponentResourceOptions.merge" => {
            Intrinsic::Merge
        }
        "String" => Intrinsic::Scalar(Scalar::String),
        "Long" => Intrinsic::Scalar(Scalar::Integer),
        "Double" | "Float" => Intrinsic::Scalar(Scalar::Number),
        "Boolean" => Intrinsic::Scalar(Scalar::Boolean),
        "List" | "Set" | "Collection" | "Iterable" => Type(TypeOperator::List, None),
        "Map" => Type(TypeOperator::Map, None),
        "System" => Gives(Given::DATA),
        "System.getenv" | "System.getProperty" => Gives(Given::STRING.optional()),
        _ => return None,
    })
}
