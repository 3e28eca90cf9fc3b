//! The names that Pulumi's .NET generator gives.

use std::sync::Arc;

use crate::api::path::{self, lower_first, upper_first};
use crate::api::{Api, Name, Side};
use crate::lang::nominal::naming::{InModule, Naming, placed};
use crate::plan::{Migration, Symbol, SymbolKind};

const NAMINGS: [Naming; 8] = [
    Naming::item("", "", ""),
    Naming::item("", "InvokeArgs", "OutputArgs"),
    Naming::input("inputs", "Args"),
    Naming::input("inputs", "GetArgs"),
    Naming::input("inputs", "InputArgs"),
    Naming::input("inputs", ""),
    Naming::output("outputs", ""),
    Naming::output("outputs", "Result"),
];

/// A namespace's module, and the folders before and after it: Kubernetes has `Types.Inputs.Core.V1`
/// where the others have `Core.Inputs`.
pub fn split<'a>(namespace: &'a [&'a str]) -> (&'a [&'a str], &'a [&'a str], &'a str) {
    let is_folder =
        |step: &str| ["inputs", "outputs"].iter().any(|folder| folder.eq_ignore_ascii_case(step));
    match namespace {
        [types, folder, module @ ..]
            if types.eq_ignore_ascii_case("types") && is_folder(folder) =>
        {
            (&namespace[..2], module, folder)
        }
        [module @ .., folder] if is_folder(folder) => (&[], module, folder),
        module => (&[], module, ""),
    }
}

pub fn find(migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
    let (name, namespace) = path.split_last()?;
    let (before, module, folder) = split(namespace);
    let place = |module: Vec<String>, name: String| match before {
        [] => placed(module, &[folder], &[name]),
        _ => placed(Vec::new(), before, &placed(module, &[], &[name])),
    };
    let within = InModule { migration, module };
    if let Some(class) = within.class(&NAMINGS, (folder, &upper_first(name)), place) {
        return Some(class);
    }
    // A function is a class, of which only the methods are called.
    if let Some(function) = function(&within, name, "", &[]).filter(|_| folder.is_empty()) {
        return Some(Symbol { kind: SymbolKind::Constant, ..(*function).clone() }.into());
    }
    let (class, module) = namespace.split_last()?;
    let within = InModule { migration, module };
    match *name {
        "invoke" => function(&within, class, "Output", &[name]),
        "invokeAsync" => function(&within, class, "", &[name]),
        _ => within
            .look_up(&[], &[&upper_first(class), &upper_first(name)], |module, name| {
                placed(module, &[], name)
            })
            .filter(|member| member.kind == SymbolKind::Constant),
    }
}

fn function(within: &InModule, class: &str, suffix: &str, method: &[&str]) -> Option<Arc<Symbol>> {
    let found = within.look_up(&[], &[&(lower_first(class) + suffix)], |module, name| {
        let class = upper_first(name[0].strip_suffix(suffix).unwrap_or(&name[0]));
        placed(placed(module, &[], &[class]), method, &[])
    });
    found.filter(|symbol| matches!(symbol.kind, SymbolKind::Function { .. }))
}

/// A property may not be named like its class, and the name that it gets instead follows no rule.
pub fn own_name(api: Option<&dyn Api>, owner: &str, name: &Name) -> Result<Option<String>, String> {
    if path::split(owner).1 != upper_first(&name.camel) {
        return Ok(None);
    }
    let unknown = "It is named like its class, and only the provider's schema says what C# calls it. Change it by hand.";
    api.and_then(|api| api.dotnet_name(owner, &name.camel)).map(Some).ok_or(unknown.into())
}

pub fn has_class(api: &dyn Api, namespace: &[&str], class: &str) -> bool {
    let (_, module, folder) = split(namespace);
    let path = |name: &str| path::join(&module.join(".").to_lowercase(), name);
    let name = class.strip_suffix("Args").unwrap_or(class);
    match folder.to_lowercase().as_str() {
        "" => api.item(&path(name)).is_ok_and(|item| item.is_some()),
        "inputs" => {
            name != class && api.object(&path(name), Side::Input).is_ok_and(|found| found.is_some())
        }
        _ => api.object(&path(class), Side::Output).is_ok_and(|found| found.is_some()),
    }
}
