//! From a Go name to what it is in the schema, and from its successor back to a Go name.
//! Where two names would clash, the generator changes one, so a name depends on its neighbours.

use std::sync::Arc;

use super::types::{Carrying, Container, Family};
use crate::api::path::{join, lower_first, split, upper_first};
use crate::api::{Api, Field, Item, Package, Side, Ty};
use crate::plan::{Advice, Fate, Migration, Spelling, Symbol, SymbolKind};

type Sdk<'a> = Option<&'a dyn Api>;

pub fn find(migration: &Migration, path: &[&str]) -> Option<Arc<Symbol>> {
    let (name, module) =
        path.split_last().filter(|(name, _)| name.starts_with(char::is_uppercase))?;
    let place = Place { migration, module, name };
    let found = place.resource().or_else(|| place.function()).or_else(|| place.helper());
    found.or_else(|| place.nested()).or_else(|| place.constant()).map(Arc::new)
}

struct Place<'a> {
    migration: &'a Migration,
    module: &'a [&'a str],
    name: &'a str,
}

impl Place<'_> {
    /// What TypeScript calls so, below these steps.
    fn twin(&self, before: &[&str], names: &[&str]) -> Option<Arc<Symbol>> {
        self.migration.symbol(Spelling::Node, &[before, self.module, names].concat())
    }

    /// The twin, with the Go name that `spell` gives a schema path in an SDK. Where that is not the
    /// name in use for the old path, only a new path renames it.
    fn respelled(
        &self,
        twin: &Symbol,
        kind: SymbolKind,
        spell: impl Fn(Sdk, &str) -> String,
    ) -> Symbol {
        let new = match &twin.fate {
            Fate::Renamed(steps) => steps
                .strip_prefix(&["types".to_owned()])
                .map_or(&steps[..], |rest| &rest[1..])
                .join("."),
            Fate::Kept if spell(self.migration.old_api(), &twin.path) == self.name => {
                twin.path.clone()
            }
            _ => return Symbol { kind, ..twin.clone() },
        };
        let mut steps: Vec<String> =
            split(&new).0.split_terminator('.').map(str::to_owned).collect();
        steps.push(spell(self.migration.new_api(), &new));
        let is_same = steps.iter().eq(self.module.iter().chain([&self.name]));
        Symbol {
            kind,
            fate: if is_same { Fate::Kept } else { Fate::Renamed(steps) },
            ..twin.clone()
        }
    }

    /// Each way to read the name as a base and the ending of a family, longest base first.
    fn readings(name: &str) -> impl Iterator<Item = (&str, &str)> {
        let ends = name.rmatch_indices(char::is_uppercase).map(|(at, _)| at).filter(|&at| at > 0);
        let splits = [name.len()].into_iter().chain(ends).map(|at| name.split_at(at));
        splits.filter(|(_, ending)| Family::of(ending).base.is_empty() || *ending == "State")
    }

    fn resource(&self) -> Option<Symbol> {
        let calls = ["New", "Get"]
            .into_iter()
            .filter_map(|verb| Some((verb, self.name.strip_prefix(verb)?, "")));
        let types = Self::readings(self.name).map(|(base, ending)| ("", base, ending));
        types.chain(calls).find_map(|(verb, base, ending)| {
            let names = [
                Some(base),
                base.strip_suffix("Resource").filter(|name| {
                    is_reserved(self.migration.old_api(), &join(&self.module.join("."), name))
                }),
            ];
            let twin = names.into_iter().flatten().find_map(|name| self.twin(&[], &[name]))?;
            let SymbolKind::Resource { inputs, state, .. } = twin.kind else { return None };
            let kind = match ending {
                "Args" => SymbolKind::Type(inputs),
                "State" => SymbolKind::Type(state),
                _ => twin.kind.clone(),
            };
            let symbol = self.respelled(&twin, kind, |api, path| {
                let suffix = if is_reserved(api, path) { "Resource" } else { "" };
                format!("{verb}{}{suffix}{ending}", split(path).1)
            });
            Some(Symbol { reads_existing: verb == "Get", ..symbol })
        })
    }

    fn function(&self) -> Option<Symbol> {
        ["", "Output", "Args", "OutputArgs", "Result", "ResultOutput"].into_iter().find_map(
            |ending| {
                let base = self.name.strip_suffix(ending)?;
                let name = base.strip_prefix("Lookup").map(|rest| format!("get{rest}"));
                let twin = name
                    .and_then(|name| self.twin(&[], &[&name]))
                    .or_else(|| self.twin(&[], &[&lower_first(base)]))?;
                let SymbolKind::Function { arguments, result, gained_arguments, lifted: false } =
                    twin.kind
                else {
                    return None;
                };
                // `GetXResult` is a nested type where the function is `LookupX` because of it.
                if base.starts_with("Get")
                    && !ending.is_empty()
                    && function_name(self.migration.old_api(), &twin.path) != base
                    && self.nested().is_some()
                {
                    return None;
                }
                let kind = match ending {
                    "" | "Output" => SymbolKind::Function {
                        arguments,
                        result,
                        lifted: ending == "Output",
                        gained_arguments,
                    },
                    "Args" | "OutputArgs" => SymbolKind::Type(arguments),
                    _ => SymbolKind::Type(result),
                };
                Some(self.respelled(&twin, kind, |api, path| match api {
                    None if base.starts_with("Lookup") => {
                        upper_first(split(path).1).replacen("Get", "Lookup", 1) + ending
                    }
                    _ => function_name(api, path) + ending,
                }))
            },
        )
    }

    fn nested(&self) -> Option<Symbol> {
        Self::readings(self.name)
            .filter(|(base, ending)| {
                *ending != "State" && !(ending.is_empty() && base.ends_with("Args"))
            })
            .find_map(|(base, ending)| {
                let family = Family::of(ending);
                let mut sides = ["input", "output"];
                if family.carrying == Carrying::Output || ending.is_empty() {
                    sides.reverse();
                }
                let names = [Some(base), base.strip_suffix("Type"), base.strip_suffix("Enum")];
                let twin = names.into_iter().flatten().find_map(|name| {
                    let found =
                        sides.iter().filter_map(|side| self.twin(&["types", side], &[name]));
                    let found = found.filter(|twin| split(&twin.path).1 == name);
                    // A type that only one side uses looks removed from the other.
                    let object = found.min_by_key(|twin| matches!(twin.fate, Fate::Removed(_)));
                    object.or_else(|| {
                        self.twin(&[], &[name]).filter(|twin| twin.kind == SymbolKind::Enum)
                    })
                })?;
                let is_enum = twin.kind == SymbolKind::Enum;
                let mut symbol = self.respelled(&twin, twin.kind.clone(), |api, path| {
                    type_name(api, path, is_enum) + ending
                });
                if let SymbolKind::Type(record) = twin.kind
                    && matches!(family.carrying, Carrying::Input | Carrying::Output)
                    && let Some(new) = &self.migration.record(record).successor
                {
                    let is_list = family.layers == [Container::List];
                    let lacks = |api, path| has_variant(api, path, is_list) == Some(false);
                    if (is_list || family.is_pointer)
                        && lacks(self.migration.new_api(), new)
                        && !lacks(self.migration.old_api(), &twin.path)
                    {
                        let (was, now) = if is_list {
                            ("a list", "single")
                        } else {
                            ("optional", "in a list, or required")
                        };
                        symbol.path = join(&self.module.join("."), self.name);
                        symbol.fate = Fate::Removed(Advice::from(format!(
                            "It was there because the value was {was}. It is now {now}."
                        )));
                    }
                }
                Some(symbol)
            })
    }

    /// What was written by hand, and is gone.
    fn helper(&self) -> Option<Symbol> {
        let major =
            |package: &Package| package.version.as_ref()?.split('.').next().map(str::to_owned);
        if self.name == "PkgVersion"
            && self.module.is_empty()
            && major(self.migration.old_package()) != major(self.migration.new_package())
        {
            let advice =
                "Newer SDKs have it in their package `utilities`, or keep it to themselves.";
            return Some(Symbol::new(
                self.name.into(),
                SymbolKind::Constant,
                Fate::Removed(advice.to_owned().into()),
            ));
        }
        let base = self.name.strip_suffix("Args").unwrap_or(self.name);
        // Another language's hand-written class has a twin in Go: docker 3's `ImageRegistryArgs`.
        let (path, new) = (join(&self.module.join("."), base), self.migration.new_api()?);
        let was_there = matches!(*item(self.migration.old_api(), &path)?, Item::Helper { .. });
        let is_there = item(Some(new), &path).is_some()
            || matches!(new.object(&path, Side::Input), Ok(Some(_)));
        if !was_there || is_there {
            return None;
        }
        let advice = "It was hand-written. Use the generated type in its place.";
        let fate =
            self.type_of_input().map_or(Fate::Removed(advice.to_owned().into()), Fate::Renamed);
        Some(Symbol::new(path, SymbolKind::Constant, fate))
    }

    /// The new type of the input that this name spells: for `ImageRegistryArgs`, that of `Image.registry`.
    fn type_of_input(&self) -> Option<Vec<String>> {
        let (base, new) = (self.name.strip_suffix("Args")?, self.migration.new_api());
        base.match_indices(char::is_uppercase).find_map(|(at, _)| {
            let owner = item(new, &join(&self.module.join("."), &base[..at]))?;
            let Item::Resource(owner) = &*owner else { return None };
            let name = lower_first(&base[at..]);
            let Ty::Object(path) = &owner.inputs.iter().find(|it| it.name.camel == name)?.ty else {
                return None;
            };
            let module = split(path).0.split_terminator('.').map(str::to_owned);
            Some(module.chain([type_name(new, path, false) + "Args"]).collect())
        })
    }

    /// `RecordTypeMX`, and `InstanceType_T2_Micro` for a member with an underscore.
    fn constant(&self) -> Option<Symbol> {
        let letters = |name: &str| name.replace('_', "").to_lowercase();
        let starts =
            self.name.rmatch_indices(|letter: char| !letter.is_lowercase()).map(|(at, _)| at);
        starts.filter(|&at| at > 0).find_map(|at| {
            let (written, rest) = self.name.split_at(at);
            let owner = [Some(written), written.strip_suffix("Enum")].into_iter().flatten().find(
                |name| self.twin(&[], &[name]).is_some_and(|twin| twin.kind == SymbolKind::Enum),
            )?;
            let listed = item(self.migration.old_api(), &join(&self.module.join("."), owner));
            let member = match listed.as_deref() {
                Some(Item::Enum(members)) => {
                    let mut names = members.iter().map(|member| member.name.camel.as_str());
                    names.find(|name| {
                        letters(name.strip_prefix(&format!("{owner}_")).unwrap_or(name))
                            == letters(rest)
                    })?
                }
                _ => rest.trim_start_matches('_'),
            };
            let mut symbol = Symbol::clone(&*self.twin(&[], &[owner, member])?);
            if let Fate::Renamed(steps) = &mut symbol.fate {
                let (new, path) = (steps.pop()?, steps.join("."));
                let new_owner = steps.pop()?;
                let ending =
                    if new == member { Some(rest.to_owned()) } else { ending(&new_owner, &new) };
                let Some(ending) = ending else {
                    let advice = format!("Use Go's name for `{path}.{new}`.");
                    return Some(Symbol { fate: Fate::Removed(advice.into()), ..symbol });
                };
                steps.push(type_name(self.migration.new_api(), &path, true) + &ending);
            }
            Some(symbol)
        })
    }
}

/// What follows an enum's name in that of its member. `None` if that may depend on a hyphen: Go
/// raises the letter after one, and the SDK's other forms do not show it.
fn ending(enumeration: &str, member: &str) -> Option<String> {
    let ending = match member.strip_prefix(&format!("{enumeration}_")) {
        Some(rest) => format!("_{rest}"),
        None if member.contains('_') && !member.starts_with('_') => format!("_{member}"),
        None => member.to_owned(),
    };
    let is_sure = !ending.split('_').skip(1).any(|part| part.starts_with(char::is_lowercase));
    is_sure.then_some(ending)
}

fn item(api: Sdk, path: &str) -> Option<Arc<Item>> {
    api?.item(path).ok()?
}

fn is_resource(api: Sdk, path: &str) -> bool {
    api.is_some_and(|api| api.tokens(path).is_ok_and(|tokens| !tokens.is_empty()))
}

/// Whether another resource's family has this name.
fn is_reserved(api: Sdk, path: &str) -> bool {
    ["Args", "State", "Input", "Output"]
        .iter()
        .any(|ending| path.strip_suffix(ending).is_some_and(|owner| is_resource(api, owner)))
}

pub fn type_name(api: Sdk, path: &str, is_enum: bool) -> String {
    let clashes = is_resource(api, path) || is_reserved(api, path);
    format!(
        "{}{}",
        split(path).1,
        if !clashes {
            ""
        } else if is_enum {
            "Enum"
        } else {
            "Type"
        }
    )
}

/// `GetX` reads the resource `X`, if there is one, and the function is then `LookupX`.
pub fn function_name(api: Sdk, path: &str) -> String {
    let (module, name) = split(path);
    let has_type = |name: String| {
        [Side::Input, Side::Output].into_iter().any(|side| {
            api.is_some_and(|api| matches!(api.object(&join(module, &name), side), Ok(Some(_))))
        })
    };
    match name.strip_prefix("get") {
        Some(rest)
            if is_resource(api, &join(module, rest))
                || ["", "Result"].iter().any(|ending| has_type(format!("Get{rest}{ending}"))) =>
        {
            format!("Lookup{rest}")
        }
        _ => upper_first(name),
    }
}

/// Whether the SDK has a nested type's array or pointer types, which exist only if a property
/// needs them. `None` unless the type is named after the way to it, as `GroupRuleTag` is.
pub fn has_variant(api: Sdk, path: &str, is_list: bool) -> Option<bool> {
    let (module, name) = split(path);
    let mut fields: Vec<(Field, bool)> = Vec::new();
    for (end, _) in name.match_indices(char::is_uppercase) {
        for owner in [name[..end].to_owned(), lower_first(&name[..end])] {
            let own = match item(api, &join(module, &owner)).as_deref() {
                Some(Item::Resource(resource)) => {
                    [&resource.inputs[..], &resource.outputs, &resource.state].concat()
                }
                Some(Item::Function(function)) => {
                    [&function.arguments[..], &function.result].concat()
                }
                _ => continue,
            };
            fields.extend(own.into_iter().map(|field| (field, false)));
        }
    }
    let (mut found, mut entered) = (None, Vec::new());
    while let Some((field, is_in_pointer)) = fields.pop() {
        let Ty::Object(inner) = field.ty.innermost() else { continue };
        let is_pointer = matches!(field.ty, Ty::Object(_)) && (is_in_pointer || !field.required);
        if inner == path {
            found =
                found.max(Some(if is_list { matches!(field.ty, Ty::List(_)) } else { is_pointer }));
        } else if path.starts_with(inner) && !entered.contains(&(inner.clone(), is_pointer)) {
            entered.push((inner.clone(), is_pointer));
            let objects = [Side::Input, Side::Output]
                .into_iter()
                .filter_map(|side| api?.object(inner, side).ok()?);
            fields.extend(
                objects.flat_map(|object| object.fields.clone()).map(|field| (field, is_pointer)),
            );
        }
    }
    found
}

/// Whether a struct holds plain values: a function's arguments, or a type without `Args`.
pub fn is_plain(migration: &Migration, module: &[&str], name: &str) -> bool {
    let place = Place { migration, module, name };
    match name.strip_suffix("Args") {
        _ if place.resource().is_some() => false,
        Some(base) => !base.ends_with("Output") && place.function().is_some(),
        None => true,
    }
}
