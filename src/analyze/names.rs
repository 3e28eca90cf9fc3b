//! Names from outside a module: other modules' exports, packages and globals.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Spot;
use super::members::{Load, MemberKey};
use super::objects::ObjectKind;
use super::watch::Watch;
use super::{At, Exposure, Flow, Kind, Program, Unit, Var};
use crate::ir::{Exported, Expr, ExprId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(u32);

pub(super) struct NameTable<'a> {
    /// The units come first; then modules that are only folders, or were not read.
    modules: Vec<PathBuf>,
    module_ids: FxHashMap<PathBuf, ModuleId>,
    exports: FxHashMap<(ModuleId, &'a str), Vec<Spot>>,
    globals: FxHashMap<&'a str, Vec<Spot>>,
    /// The names of all classes' members, if any class sees inherited ones by their bare names.
    members: FxHashSet<&'a str>,
    /// For each module that re-exports many others.
    barrels: FxHashMap<ModuleId, Barrel<'a>>,
}

/// Which of a module's wildcards may give a name.
#[derive(Default)]
struct Barrel<'a> {
    by_name: FxHashMap<&'a str, Vec<Spot>>,
    /// Those whose names cannot be listed.
    open: Vec<Spot>,
}

impl<'a> NameTable<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let modules: Vec<_> =
            program.units.iter().map(|unit| unit.module.file.path.clone()).collect();
        let module_ids = modules.iter().cloned().zip((0..).map(ModuleId)).collect();
        let mut exports: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut globals: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for (unit, found) in (0..).zip(&program.units) {
            for export in &found.module.exports {
                let name = match &export.name {
                    Exported::Named(name) => name,
                    Exported::Wildcard => "*",
                    Exported::Whole => "=",
                    Exported::Global(name) => {
                        globals
                            .entry(name)
                            .or_default()
                            .push(At { unit, id: export.value }.first());
                        continue;
                    }
                };
                exports
                    .entry((ModuleId(unit), name))
                    .or_default()
                    .push(At { unit, id: export.value }.first());
            }
        }
        let (members, barrels) = (member_names(program), FxHashMap::default());
        Self { modules, module_ids, exports, globals, members, barrels }
    }

    fn exported(&self, module: ModuleId, name: &'a str) -> Vec<Spot> {
        self.exports.get(&(module, name)).cloned().unwrap_or_default()
    }
}

impl<'a> Flow<'a> {
    pub(super) fn free_name(&mut self, at: Spot, name: &'a str) {
        let (own, wildcards) = (self.var(at), &self.program.module(at).wildcards);
        if name == "exports" {
            return self.add(own, Kind::Module(ModuleId(at.unit)));
        }
        if let Some(segments) =
            self.program.language.global(name, self.program.migration.old_package())
        {
            let path = self.path_of(segments).expect("a global names something");
            return self.add(own, Kind::Named(path));
        }
        for declared in self.names.globals.get(name).cloned().unwrap_or_default() {
            self.flow(self.var(declared), own);
        }
        let is_alias =
            |bind: &Spot| matches!(self.program.expr(*bind), Expr::Bind { annotation: None, .. });
        if self.names.globals.get(name).is_some_and(|binds| binds.iter().all(is_alias)) {
            return;
        }
        let global = self.extend_path(None, name);
        if self.program.units[at.unit as usize].is_excerpt && self.path(global).intrinsic.is_none()
        {
            self.add(own, Kind::Unknown);
        }
        if wildcards.is_empty() || self.path(global).intrinsic.is_some() {
            // Only an import gives the SDK, whatever else has its name.
            return self.add(
                own,
                if name == self.program.package { Kind::Unknown } else { Kind::Named(global) },
            );
        }
        let mut all: Vec<_> = wildcards.iter().map(|&wildcard| at.with(wildcard)).collect();
        // A later import hides an earlier one.
        let sure = all.iter().rev().find_map(|&from| self.offering(from, name));
        let is_this = |from: &Spot| matches!(self.program.expr(*from), Expr::This(_));
        if self.names.members.contains(name) && all.iter().any(is_this) {
            all.retain(is_this);
        }
        for wildcard in sure.map_or(all, |sure| vec![sure]) {
            self.load(self.var(wildcard), MemberKey::Named(name), own, at);
        }
    }

    /// The import to take a name from, if an imported module is known to have it: this one, or
    /// one whose names it passes on.
    fn offering(&mut self, import: Spot, name: &'a str) -> Option<Spot> {
        let (mut pending, mut seen) = (vec![import], FxHashSet::default());
        while let Some(at) = pending.pop() {
            let Some(specifier) = self.program.module(at).specifier(at.id) else { continue };
            let Some(link) = self.program.units[at.unit as usize].links.get(specifier) else {
                let segments = self.program.segments(specifier).into_iter().chain([name]);
                let path = self.path_of(segments);
                let path = self.path(path.expect("it has a name"));
                if path.symbol.is_some() || path.intrinsic.is_some() {
                    return Some(at);
                }
                continue;
            };
            let module = self.module_id(link);
            if self.names.exports.contains_key(&(module, name)) {
                return Some(at);
            } else if seen.insert(module) {
                pending.extend(self.wildcards_for(module, name));
            }
        }
        None
    }

    pub(super) fn import(&mut self, at: Spot, specifier: &'a str, default: bool) {
        let own = self.var(at);
        let segments = self.program.segments(specifier);
        let link = self.program.units[at.unit as usize].links.get(specifier);
        let Some(link) = link.filter(|_| segments.first() != Some(&self.program.package)) else {
            let path = self.path_of(segments).unwrap_or_else(|| self.extend_path(None, ""));
            return self.add(own, Kind::Named(path));
        };
        if link.extension().is_some_and(|extension| extension == "json") {
            return self.add(own, Kind::Data);
        }
        let module = self.module_id(link);
        let mut values = self.names.exported(module, if default { "default" } else { "=" });
        if values.is_empty() || !default {
            values = self.names.exported(module, "=");
            self.add(own, Kind::Module(module));
        }
        values.into_iter().for_each(|value| self.flow(self.var(value), own));
    }

    fn module_id(&mut self, path: &Path) -> ModuleId {
        self.names.module_ids.get(path).copied().unwrap_or_else(|| {
            let id = ModuleId(self.names.modules.len() as u32);
            self.names.modules.push(path.to_owned());
            self.names.module_ids.insert(path.to_owned(), id);
            id
        })
    }

    pub(super) fn load_export(&mut self, module: ModuleId, load: Load<'a>) {
        let path = &self.names.modules[module.0 as usize];
        let unit = self.program.units.get(module.0 as usize);
        let MemberKey::Named(name) = load.key else {
            for export in unit.iter().flat_map(|unit| &unit.module.exports) {
                self.flow(self.var(At { unit: module.0, id: export.value }.first()), load.to);
            }
            return;
        };
        match self.program.locator.submodule(path, name) {
            Some(submodule) => {
                let submodule = self.module_id(&submodule);
                self.add(load.to, Kind::Module(submodule));
            }
            None if unit.is_none() => self.add(load.to, Kind::Unknown),
            None => {}
        }
        let added = self.added_export(module, name);
        self.flow(added, load.to);
        let named = self.names.exported(module, name);
        if named.is_empty() {
            for wildcard in self.wildcards_for(module, name) {
                self.watch(self.var(wildcard), Watch::Load(load));
            }
        }
        named.into_iter().for_each(|value| self.flow(self.var(value), load.to));
    }

    /// The wildcards through which a module may export a name.
    fn wildcards_for(&mut self, module: ModuleId, name: &str) -> Vec<Spot> {
        const FEW: usize = 8;
        let Some(all) = self.names.exports.get(&(module, "*")) else { return Vec::new() };
        if all.len() <= FEW {
            return all.clone();
        }
        let barrel = self.names.barrels.entry(module).or_insert_with(|| {
            let mut barrel = Barrel::default();
            for &wildcard in all {
                let Unit { module: own, links, .. } = &self.program.units[wildcard.unit as usize];
                let link = own.specifier(wildcard.id).and_then(|specifier| links.get(specifier));
                let target = link.and_then(|link| self.names.module_ids.get(link));
                let Some(target) = target.and_then(|id| self.program.units.get(id.0 as usize))
                else {
                    barrel.open.push(wildcard);
                    continue;
                };
                for export in &target.module.exports {
                    match &export.name {
                        Exported::Named(name) => {
                            barrel.by_name.entry(name).or_default().push(wildcard)
                        }
                        Exported::Wildcard | Exported::Whole => barrel.open.push(wildcard),
                        Exported::Global(_) => {}
                    }
                }
            }
            barrel
        });
        barrel.by_name.get(name).into_iter().flatten().chain(&barrel.open).copied().collect()
    }

    /// The variables of what a module exports, other than the modules that it imports.
    pub(super) fn own_exports(&self, id: ModuleId) -> Vec<Var> {
        let Some(Unit { module, .. }) = self.program.units.get(id.0 as usize) else {
            return Vec::new();
        };
        let values = module.exports.iter().map(|export| export.value);
        let own = values.filter(|&value| module.specifier(module.unbound(value)).is_none());
        own.map(|value| self.var(At { unit: id.0, id: value }.first())).collect()
    }

    /// Assigning to a member of a module sets its variable, which it may not have yet.
    pub(super) fn store_export(&mut self, module: ModuleId, name: MemberKey<'a>, value: Spot) {
        let MemberKey::Named(name) = name else {
            return self.leak(value, value, Exposure::Escaped);
        };
        let variables = self.names.exported(module, name).into_iter().map(|at| self.var(at));
        for variable in
            variables.collect::<Vec<_>>().into_iter().chain([self.added_export(module, name)])
        {
            self.flow(self.var(value), variable);
        }
    }

    fn added_export(&mut self, module: ModuleId, name: &'a str) -> Var {
        let storage = self
            .allocate(At { unit: module.0, id: ExprId(u32::MAX) }.first(), ObjectKind::Instance);
        self.field(storage, name)
    }

    /// What an entry file exports is seen by other stacks, and so is what such a function gives.
    pub(super) fn connect_exports(&mut self) {
        let program = self.program;
        let entries = (0..).zip(&program.units).filter(|(_, unit)| unit.is_entry);
        for (unit, found) in entries.filter(|_| program.language.traits().exports_are_outputs) {
            for export in &found.module.exports {
                if matches!(export.name, Exported::Global(_)) {
                    continue;
                }
                let value = At { unit, id: export.value };
                let is_program = export.name == Exported::Whole
                    || export.name == Exported::Named("default".into());
                let place = match program.expr(value) {
                    Expr::Name { binds, .. } if program.span(value).is_empty() => {
                        binds.first().map_or(value, |&bind| value.with(bind))
                    }
                    _ => value,
                };
                self.leak(value.first(), place, Exposure::Exported);
                if is_program {
                    self.calls.programs.insert(place);
                }
            }
        }
    }
}

fn member_names<'a>(program: &'a Program<'a>) -> FxHashSet<&'a str> {
    let (mut names, modules) =
        (FxHashSet::default(), program.units.iter().map(|unit| &*unit.module));
    let inherits = |module: &crate::ir::Module| {
        module.wildcards.iter().any(|&id| matches!(module.expr(id), Expr::This(_)))
    };
    if modules.clone().any(inherits) {
        for node in modules.flat_map(|module| &module.nodes) {
            if let Expr::Class(class) = &node.expr {
                names.extend(class.members.iter().map(|member| member.name.as_str()));
            }
        }
    }
    names
}
