//! The names that pulumi-kotlin generates, in `<module>.kotlin`.

use std::sync::Arc;

use crate::api::path::upper_first;
use crate::lang::nominal::jvm;
use crate::lang::nominal::naming::{InModule, Naming, placed};
use crate::plan::{Migration, Symbol, SymbolKind};

const NAMINGS: [Naming; 12] = [
    Naming::item("", "", ""),
    Naming::item("", "ArgsBuilder", "Args"),
    Naming::item("", "ResourceBuilder", ""),
    Naming::item("inputs", "PlainArgs", "Args"),
    Naming::item("inputs", "PlainArgsBuilder", "Args"),
    Naming::input("inputs", "Args"),
    Naming::input("inputs", "ArgsBuilder"),
    Naming::input("inputs", ""),
    Naming::input("inputs", "Builder"),
    Naming::output("outputs", ""),
    Naming::item("outputs", "Result", "Result"),
    Naming::item("outputs", "InvokeResult", "Result"),
];

pub fn find(migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
    let (module, rest) = path.split_at(path.iter().position(|&step| step == "kotlin")?);
    let within = InModule { migration, module };
    match rest[1..] {
        ["enums", ref member @ ..] => {
            within.look_up(&[], member, |module, name| placed(module, &["kotlin", "enums"], name))
        }
        [holder, ref function @ ..] if holder.ends_with("Functions") && function.len() < 2 => {
            jvm::function(&within, ("kotlin", holder), function.first().copied(), str::to_owned)
        }
        [function] if function.starts_with(char::is_lowercase) => {
            resource_function(&within, function)
        }
        [name] => class(&within, "", name),
        [folder, name] => class(&within, folder, name),
        _ => None,
    }
}

fn class(within: &InModule, folder: &str, class: &str) -> Option<Arc<Symbol>> {
    let place = |module, name| placed(module, &["kotlin", folder], &[name]);
    let symbol = within.class(&NAMINGS, (folder, unprefixed(within, class)), place)?;
    // The enclosing block has no properties, but its name follows the resource's.
    if class.ends_with("ResourceBuilder") {
        return Some(Symbol { kind: SymbolKind::Constant, ..(*symbol).clone() }.into());
    }
    Some(symbol)
}

/// `sslCert` may stand for `SslCert` or for `SSLCert`.
fn resource_function(within: &InModule, function: &str) -> Option<Arc<Symbol>> {
    let raised = |capitals| {
        function.split_at_checked(capitals).map(|(head, tail)| head.to_ascii_uppercase() + tail)
    };
    let classes = (1..=function.len()).filter_map(raised);
    classes.filter(|class| function_of(class) == function).find_map(|class| {
        let respell =
            |module, name: &[String]| placed(module, &["kotlin"], &[function_of(&name[0])]);
        let symbol = within.look_up(&[], &[unprefixed(within, &class)], respell)?;
        matches!(symbol.kind, SymbolKind::Resource { .. }).then_some(symbol)
    })
}

/// Only Kotlin puts the provider's name before `Provider`, as in `AzureNativeProvider`.
fn unprefixed<'n>(within: &InModule, class: &'n str) -> &'n str {
    let provider: String =
        within.migration.old_package().provider.split('-').map(upper_first).collect();
    let rest = class.strip_prefix(&provider).filter(|_| within.module.is_empty());
    rest.filter(|rest| rest.starts_with("Provider")).unwrap_or(class)
}

/// `Instance` is `instance`, `VPC` is `vpc` and `SSLCert` is `sslCert`.
fn function_of(class: &str) -> String {
    let capitals =
        class.bytes().take_while(|b| b.is_ascii_uppercase() || b.is_ascii_digit()).count();
    let lowered = if capitals == class.len() || capitals < 2 { capitals } else { capitals - 1 };
    class[..lowered].to_ascii_lowercase() + &class[lowered..]
}
