//! What one migration will do to each resource of a stack.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::Stored;
use super::inputs::{InputCheck, InputTraits, Route};
use super::stack::DeployedResource;
use super::{Declaration, Stack, Stacks, outputs};
use crate::plan::{Fate, Migration, Symbol, SymbolKind};
use crate::report::{Effect, Forecast};

/// One reason why a resource is affected, and what to do, in whole sentences.
pub(super) struct Hazard {
    pub effect: Effect,
    pub text: String,
}

pub struct Forecaster<'a> {
    migration: &'a Migration,
    stacks: &'a Stacks,
    /// By the token in the state.
    types: FxHashMap<&'a str, ResourceType>,
    traits: InputTraits,
    inherited: OnceLock<FxHashSet<String>>,
}

struct ResourceType {
    symbol: Arc<Symbol>,
    /// The path in the new SDK, unless it is gone.
    successor: Option<String>,
    /// The successor takes over the state only if the program gives it an alias.
    needs_alias: bool,
    /// See `Migration::state_since`.
    hook: Option<(String, bool)>,
}

/// The declarations of one project, by path and name; `None` for those that may have any name.
type Declared<'d> = FxHashMap<(&'d str, Option<&'d str>), Vec<&'d Declaration>>;

impl<'a> Forecaster<'a> {
    pub fn new(migration: &'a Migration, stacks: &'a Stacks) -> Self {
        let resources = stacks.all.iter().flat_map(|stack| &stack.resources);
        let tokens: FxHashSet<&str> = resources.map(|resource| resource.token.as_str()).collect();
        let typed = |token| Some((token, ResourceType::of(migration, token)?));
        let types = tokens.into_par_iter().filter_map(typed).collect();
        Self {
            migration,
            stacks,
            types,
            traits: InputTraits::default(),
            inherited: OnceLock::new(),
        }
    }

    /// Whether no stack has a resource that the migration knows.
    pub fn is_idle(&self) -> bool {
        self.types.is_empty()
    }

    /// The paths in the new SDK of the types that the stacks hold.
    pub fn successors(&self) -> Vec<String> {
        self.types.values().filter_map(|it| it.successor.clone()).collect()
    }

    pub fn forecast(&self, stack: &Stack, declarations: &[Declaration]) -> Vec<Forecast> {
        let (mut declared, mut aliasing) = (Declared::default(), Vec::new());
        for declaration in declarations.iter().filter(|it| self.is_of(stack, it)) {
            let mut names: Vec<_> =
                declaration.names.iter().flatten().map(|it| Some(&**it)).collect();
            if declaration.names.is_none() {
                names.push(None);
            }
            if !declaration.aliases.is_empty() {
                // An alias may give the name that the state has.
                names.extend(declaration.aliases.iter().map(|alias| alias.rsplit("::").next()));
                aliasing.push(declaration);
            }
            for name in names {
                declared.entry((&declaration.path, name)).or_default().push(declaration);
            }
        }
        let each = stack.resources.par_iter().filter_map(|resource| {
            let ty = self.types.get(&*resource.token)?;
            if stack.version_of(resource).is_some_and(|version| self.migration.is_behind(version)) {
                return None;
            }
            let mut hazards = match &ty.successor {
                Some(successor) => self.succeeded(resource, ty, successor, &declared),
                None => Vec::from_iter(self.removed(resource, ty, &aliasing, &declared)),
            };
            hazards.sort_by_key(|hazard| hazard.effect);
            let effect = hazards.first()?.effect;
            let mut texts: Vec<_> = hazards.into_iter().map(|hazard| hazard.text).collect();
            if resource.protect && matches!(effect, Effect::Delete | Effect::Replace) {
                texts.push("It is protected, so the update will fail instead.".to_owned());
            }
            let (file, urn) = (stack.path.clone(), resource.urn.clone());
            Some(Forecast { effect, message: texts.join(" "), urn, file })
        });
        each.collect()
    }

    /// Code outside every project may belong to any.
    fn is_of(&self, stack: &Stack, declaration: &Declaration) -> bool {
        let mut projects = declaration.entries.iter().map(|file| self.stacks.project_of(file));
        projects.any(|project| project.is_none_or(|name| name == stack.project))
    }

    fn removed(
        &self,
        resource: &DeployedResource,
        ty: &ResourceType,
        aliasing: &[&Declaration],
        declared: &Declared,
    ) -> Option<Hazard> {
        let Fate::Removed(advice) = &ty.symbol.fate else { return None };
        let inherited =
            self.inherited.get_or_init(|| self.migration.inherited_tokens().into_iter().collect());
        let takes_over = |heir: &&Declaration| {
            heir.aliases(&resource.token)
                && makers(declared, &heir.path, resource).iter().any(|it| std::ptr::eq(*it, *heir))
        };
        if inherited.contains(&resource.token) || aliasing.iter().any(takes_over) {
            return None;
        }
        let text = format!(
            "Its type is gone and nothing aliases it, so {}. To keep it, run `pulumi state delete URN`, \
             and adopt it under any successor with `pulumi import TYPE NAME ID`. {}",
            deletion(resource),
            advice.text
        );
        Some(Hazard { effect: Effect::Delete, text: text.trim_end().to_owned() })
    }

    fn succeeded(
        &self,
        resource: &DeployedResource,
        ty: &ResourceType,
        successor: &str,
        declared: &Declared,
    ) -> Vec<Hazard> {
        let SymbolKind::Resource { inputs: record, .. } = ty.symbol.kind else { return Vec::new() };
        let (token, mut hazards) = (&resource.token, Vec::new());
        let declarations = makers(declared, successor, resource);
        // The new SDK still has the old type, and the program stays with it.
        if declarations.is_empty() && !makers(declared, &ty.symbol.path, resource).is_empty() {
            return hazards;
        }
        if ty.needs_alias
            && (declarations.is_empty() || !declarations.iter().all(|it| it.aliases(token)))
        {
            let text = format!(
                "Its type is now `{successor}`, which has no alias for the old one, so {}. \
                 Add an alias of the type `{token}` to its `aliases` option.",
                deletion(resource)
            );
            hazards.push(Hazard { effect: Effect::Delete, text });
        }

        let (inputs, outputs) = (resource.inputs(), resource.outputs());
        let stored = Stored::new(&inputs, &outputs);
        hazards.extend(self.unreadable(ty, successor, stored));
        let mut check = InputCheck {
            migration: self.migration,
            traits: &self.traits,
            declarations,
            ignored: resource.ignore_changes.as_deref().unwrap_or_default(),
            has_hook: ty.hook.is_some(),
            outputs: stored.outputs,
            hazards,
        };
        check.object(record, stored, &Route::default());
        check.hazards
    }

    fn unreadable(&self, ty: &ResourceType, successor: &str, stored: Stored) -> Option<Hazard> {
        if matches!(ty.hook, Some((_, true))) {
            return None;
        }
        let (paths, provider) =
            ([&*ty.symbol.path, successor], &self.migration.new_package().provider);
        let sdks = self.migration.sdk_pair();
        let outputs::Misfits { words: misfits, hold_data } =
            sdks.map(|sdks| outputs::misfits(sdks, paths, stored.outputs)).unwrap_or_default();
        if !misfits.is_empty() && !hold_data && self.migration.reads_empty_state(paths[0]) {
            return None;
        }
        let cause = match misfits.is_empty() {
            true => "The new provider cannot read its state.".to_owned(),
            false => format!("In its state, {}.", misfits.join(", and ")),
        };
        let text = match &ty.hook {
            Some((first, _)) => format!(
                "{cause} Upgrade {provider} straight to {first} or later, which converts it."
            ),
            None if misfits.is_empty() => return None,
            None => format!(
                "{cause} No version is known to convert it. If `pulumi preview` fails on it, run \
                 `pulumi state delete URN`, then `pulumi import TYPE NAME ID`."
            ),
        };
        Some(Hazard { effect: Effect::Unreadable, text })
    }
}

impl ResourceType {
    fn of(migration: &Migration, token: &str) -> Option<Self> {
        let symbol = migration.by_token(token)?;
        let successor = match &symbol.fate {
            Fate::Renamed(path) => Some(path.join(".")),
            Fate::Kept => Some(symbol.path.clone()),
            Fate::Removed(_) | Fate::Inlined(_) => None,
        };
        // A user's plan may rename a type and say nothing of aliases.
        let is_orphaned = match (migration.sdk_pair(), &symbol.fate, &successor) {
            (Some([_, new]), Fate::Renamed(_), Some(path)) => {
                new.tokens(path).is_ok_and(|own| !own.iter().any(|it| it == token || it.is_empty()))
            }
            _ => symbol.alias.is_some(),
        };
        Some(Self {
            successor,
            needs_alias: is_orphaned,
            hook: migration.state_since(&symbol.path),
            symbol,
        })
    }
}

/// The calls of a type that may make a resource: those that spell its name, or else compute one.
fn makers<'d>(
    declared: &'d Declared<'d>,
    path: &'d str,
    resource: &'d DeployedResource,
) -> &'d [&'d Declaration] {
    let found =
        declared.get(&(path, Some(resource.name()))).or_else(|| declared.get(&(path, None)));
    found.map_or(&[], Vec::as_slice)
}

fn deletion(resource: &DeployedResource) -> &'static str {
    if resource.retain_on_delete { "Pulumi stops managing it" } else { "Pulumi deletes it" }
}
