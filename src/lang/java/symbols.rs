//! The names that Pulumi's Java generator gives.

use std::sync::Arc;

use crate::lang::nominal::jvm;
use crate::lang::nominal::naming::{InModule, Naming, placed};
use crate::plan::{Migration, Symbol};

const FOLDERS: [&str; 3] = ["inputs", "outputs", "enums"];

const NAMINGS: [Naming; 10] = [
    Naming::item("", "", ""),
    Naming::item("enums", "", ""),
    Naming::item("inputs", "PlainArgs", "Args"),
    Naming::input("inputs", "Args"),
    Naming::item("inputs", "Args", "OutputArgs"),
    Naming::input("inputs", ""),
    Naming::item("inputs", "State", "State"),
    Naming::output("outputs", ""),
    Naming::item("outputs", "Result", "Result"),
    Naming::item("outputs", "InvokeResult", "Result"),
];

pub fn find(migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
    let (package, names) =
        path.split_at(path.iter().position(|step| step.starts_with(char::is_uppercase))?);
    let (folder, module) = match package.split_last() {
        Some((last, module)) if FOLDERS.contains(last) => (*last, module),
        _ => ("", package),
    };
    let within = InModule { migration, module };
    let class = |name| {
        within.class(&NAMINGS, (folder, name), |module, name| placed(module, &[folder], &[name]))
    };
    match *names {
        [_, _] if folder == "enums" => {
            within.look_up(&[], names, |module, name| placed(module, &[folder], name))
        }
        [name] => class(name).or_else(|| jvm::function(&within, ("", name), None, str::to_owned)),
        // `getX` is Node's `getXOutput`, and `getXPlain` its `getX`.
        [holder, function] => match function.strip_suffix("Plain") {
            Some(plain) => {
                jvm::function(&within, ("", holder), Some(plain), |name| format!("{name}Plain"))
            }
            None => {
                jvm::function(&within, ("", holder), Some(&format!("{function}Output")), |name| {
                    name.strip_suffix("Output").unwrap_or(name).to_owned()
                })
            }
        },
        _ => None,
    }
}
