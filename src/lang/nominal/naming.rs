//! The classes that these languages' generators make. Each has a twin in a Node SDK, by which it
//! is looked up.

use std::sync::Arc;

use crate::plan::{Fate, Migration, Spelling, Symbol};

/// A class `<name><suffix>` in a module's `folder` is `<before>.<module>.<name><node>` in Node.
pub struct Naming {
    folder: &'static str,
    suffix: &'static str,
    before: &'static [&'static str],
    node: &'static str,
}

impl Naming {
    /// A resource, an enum, or a class named after a resource or a function.
    pub const fn item(folder: &'static str, suffix: &'static str, node: &'static str) -> Self {
        Self { folder, suffix, before: &[], node }
    }

    pub const fn input(folder: &'static str, suffix: &'static str) -> Self {
        Self { folder, suffix, before: &["types", "input"], node: "" }
    }

    pub const fn output(folder: &'static str, suffix: &'static str) -> Self {
        Self { folder, suffix, before: &["types", "output"], node: "" }
    }
}

/// One module of the old SDK, as a program spells it.
pub struct InModule<'a> {
    pub migration: &'a Migration,
    pub module: &'a [&'a str],
}

impl InModule<'_> {
    /// `place` gives a successor's path from its module and its class.
    pub fn class(
        &self,
        namings: &[Naming],
        (folder, class): (&str, &str),
        place: impl Fn(Vec<String>, String) -> Vec<String>,
    ) -> Option<Arc<Symbol>> {
        namings.iter().filter(|naming| naming.folder.eq_ignore_ascii_case(folder)).find_map(
            |naming| {
                let name = class.strip_suffix(naming.suffix)?.to_owned() + naming.node;
                self.look_up(naming.before, &[&name], |module, name| {
                    let name = name[0].strip_suffix(naming.node).unwrap_or(&name[0]);
                    place(module, format!("{name}{}", naming.suffix))
                })
            },
        )
    }

    /// `respell` gives a successor's path from its module and its name in Node.
    pub fn look_up(
        &self,
        before: &[&str],
        name: &[&str],
        respell: impl Fn(Vec<String>, &[String]) -> Vec<String>,
    ) -> Option<Arc<Symbol>> {
        let lowered: Vec<_> = self.module.iter().map(|step| step.to_lowercase()).collect();
        let module: Vec<_> = lowered.iter().map(String::as_str).collect();
        // Node has these folders and files too, and would take them for its own.
        if module.iter().any(|step| matches!(*step, "types" | "index")) {
            return None;
        }
        let symbol = self.migration.symbol(Spelling::Node, &[before, &module, name].concat())?;
        let Fate::Renamed(path) = &symbol.fate else { return Some(symbol) };
        let path = &path[before.len()..];
        let (module, name) = path.split_at(path.len().saturating_sub(name.len()));
        // A step that stays is spelled as the program has it.
        let spelled = |step: &String| {
            let written = self.module.iter().find(|old| old.eq_ignore_ascii_case(step));
            written.map_or(step.clone(), |&old| old.to_owned())
        };
        let fate = Fate::Renamed(respell(module.iter().map(spelled).collect(), name));
        Some(Symbol { fate, ..(*symbol).clone() }.into())
    }
}

/// A path from a module, the folders that are not empty, and a name.
pub fn placed(mut module: Vec<String>, folders: &[&str], name: &[String]) -> Vec<String> {
    module.extend(
        folders.iter().filter(|folder| !folder.is_empty()).map(|&folder| folder.to_owned()),
    );
    module.extend_from_slice(name);
    module
}
