//! The names that pulumi-kotlin generates. Each has a counterpart in a Node SDK, by which it is
//! looked up.

use std::sync::Arc;

use crate::plan::{Fate, Migration, Spelling, Symbol, SymbolKind};

/// A class is `<module>.kotlin.<folder>.<name><suffix>`.
/// In Node it is `<before>.<module>.<name><node>`.
struct Naming {
    folder: Option<&'static str>,
    suffix: &'static str,
    before: &'static [&'static str],
    node: &'static str,
}

const fn naming(
    folder: Option<&'static str>,
    suffix: &'static str,
    before: &'static [&'static str],
    node: &'static str,
) -> Naming {
    Naming { folder, suffix, before, node }
}

const INPUT: &[&str] = &["types", "input"];
const NAMINGS: [Naming; 12] = [
    naming(None, "", &[], ""),
    naming(None, "ArgsBuilder", &[], "Args"),
    naming(None, "ResourceBuilder", &[], ""),
    naming(Some("inputs"), "PlainArgs", &[], "Args"),
    naming(Some("inputs"), "PlainArgsBuilder", &[], "Args"),
    naming(Some("inputs"), "Args", INPUT, ""),
    naming(Some("inputs"), "ArgsBuilder", INPUT, ""),
    naming(Some("inputs"), "", INPUT, ""),
    naming(Some("inputs"), "Builder", INPUT, ""),
    naming(Some("outputs"), "", &["types", "output"], ""),
    naming(Some("outputs"), "Result", &[], "Result"),
    naming(Some("outputs"), "InvokeResult", &[], "Result"),
];

pub fn find(migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
    let (module, rest) = path.split_at(path.iter().position(|&step| step == "kotlin")?);
    let module: Vec<_> = module.iter().map(|step| step.to_lowercase()).collect();
    let words = migration.old_package().provider.split('-');
    let names = Names { migration, module, provider: words.map(|word| raised(word, 1)).collect() };
    match rest[1..] {
        ["enums", ref member @ ..] => {
            names.look_up(&[], member, |module, name| placed(module, Some("enums"), name))
        }
        [group, ref function @ ..]
            if group.eq_ignore_ascii_case(&names.functions(&names.module)) =>
        {
            let namespace = || Symbol::new(group.into(), SymbolKind::Enum, Fate::Kept);
            let respell = |module: &[String], name: &[String]| {
                placed(module, Some(&names.functions(module)), name)
            };
            if function.is_empty() {
                Some(namespace().into())
            } else {
                names.look_up(&[], function, respell)
            }
        }
        [function] if function.starts_with(char::is_lowercase) => names.resource_function(function),
        [class] => names.class(None, class),
        [folder, class] => names.class(Some(folder), class),
        _ => None,
    }
}

struct Names<'a> {
    migration: &'a Migration,
    module: Vec<String>,
    /// As in `AzureNativeProvider`.
    provider: String,
}

impl Names<'_> {
    fn class(&self, folder: Option<&str>, class: &str) -> Option<Arc<Symbol>> {
        NAMINGS.iter().filter(|naming| naming.folder == folder).find_map(|naming| {
            let name = self.unprefixed(class.strip_suffix(naming.suffix)?).to_owned() + naming.node;
            let symbol = self.look_up(naming.before, &[&name], |module, name| {
                let name = name[0].strip_suffix(naming.node).unwrap_or(&name[0]);
                placed(module, folder, &[format!("{name}{}", naming.suffix)])
            })?;
            // The enclosing block has no properties, but its name follows the resource's.
            let is_block = naming.suffix == "ResourceBuilder";
            Some(if is_block {
                Symbol { kind: SymbolKind::Constant, ..(*symbol).clone() }.into()
            } else {
                symbol
            })
        })
    }

    /// `sslCert` may stand for `SslCert` or for `SSLCert`.
    fn resource_function(&self, function: &str) -> Option<Arc<Symbol>> {
        let classes = (1..=function.len()).map(|capitals| raised(function, capitals));
        classes.filter(|class| function_of(class) == function).find_map(|class| {
            let respell =
                |module: &[String], name: &[String]| placed(module, None, &[function_of(&name[0])]);
            let symbol = self.look_up(&[], &[self.unprefixed(&class)], respell)?;
            matches!(symbol.kind, SymbolKind::Resource { .. }).then_some(symbol)
        })
    }

    /// The object that holds a module's functions.
    fn functions(&self, module: &[String]) -> String {
        let owner = if module.is_empty() { self.provider.clone() } else { module.join("_") };
        raised(&owner, 1) + "Functions"
    }

    /// Only Kotlin puts the provider's name before `Provider`.
    fn unprefixed<'n>(&self, class: &'n str) -> &'n str {
        let rest = class.strip_prefix(&self.provider).filter(|_| self.module.is_empty());
        rest.filter(|rest| matches!(*rest, "Provider" | "ProviderArgs")).unwrap_or(class)
    }

    /// `respell` gives a successor's Kotlin path from its module and name in Node.
    fn look_up(
        &self,
        before: &[&str],
        name: &[&str],
        respell: impl Fn(&[String], &[String]) -> Vec<String>,
    ) -> Option<Arc<Symbol>> {
        let module: Vec<_> = self.module.iter().map(String::as_str).collect();
        let symbol = self.migration.symbol(Spelling::Node, &[before, &module, name].concat())?;
        let Fate::Renamed(path) = &symbol.fate else { return Some(symbol) };
        let path = &path[before.len()..];
        let (module, name) = path.split_at(path.len().saturating_sub(name.len()));
        Some(Symbol { fate: Fate::Renamed(respell(module, name)), ..(*symbol).clone() }.into())
    }
}

fn placed(module: &[String], holder: Option<&str>, name: &[String]) -> Vec<String> {
    let between = ["kotlin"].into_iter().chain(holder).map(str::to_owned);
    module.iter().cloned().chain(between).chain(name.iter().cloned()).collect()
}

/// `Instance` is `instance`, `VPC` is `vpc` and `SSLCert` is `sslCert`.
fn function_of(class: &str) -> String {
    let capitals =
        class.bytes().take_while(|b| b.is_ascii_uppercase() || b.is_ascii_digit()).count();
    let lowered = if capitals == class.len() || capitals < 2 { capitals } else { capitals - 1 };
    class[..lowered].to_ascii_lowercase() + &class[lowered..]
}

fn raised(name: &str, capitals: usize) -> String {
    let (head, tail) = name.split_at(name.floor_char_boundary(capitals));
    head.to_ascii_uppercase() + tail
}
