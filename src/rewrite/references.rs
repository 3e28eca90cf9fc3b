//! Names of resources, functions, types and constants that were renamed, moved or removed.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Sites;
use super::describe;
use super::outcome::{Change, Refusal, Steps};
use crate::analyze::{At, Kind};
use crate::ir::{AccessForm, Exported, Expr, ExprId};
use crate::lang::{Action, Seat};
use crate::plan::{Fate, Symbol, SymbolKind};
use crate::report::Evidence;

impl<'a> Sites<'a> {
    pub(super) fn migrate_references(&mut self) {
        let (mut references, mut relayed) = (Vec::new(), Vec::new());
        let mut uses: FxHashMap<At, Vec<At>> = FxHashMap::default();
        for at in self.program.expressions() {
            self.check_token(at);
            self.note_unresolved(at);
            let Some(symbol) = self.symbol_at(at).filter(|symbol| symbol.fate != Fate::Kept) else {
                continue;
            };
            let module = self.program.module(at);
            match self.program.expr(at) {
                _ if module.call_of(at.id).is_some_and(|call| module.is_setter_call(call)) => {}
                Expr::Name { binds, .. } if !binds.is_empty() => {
                    let imports =
                        binds.iter().map(|&bind| at.with(self.program.module(at).unbound(bind)));
                    imports.for_each(|import| uses.entry(import).or_default().push(at));
                }
                Expr::Name { .. } | Expr::Import { .. } => references.push((at, symbol)),
                Expr::Access { base, .. } if self.sdk_path(at.with(*base)).is_some() => {
                    references.push((at, symbol))
                }
                // Reached through another module, which must go on offering the old name.
                Expr::Access { .. } => relayed.push(symbol),
                _ => {}
            }
        }
        for (at, symbol) in references {
            if !self.is_extended(at) {
                self.migrate_reference(
                    at,
                    &symbol,
                    uses.get(&at).map_or(&[], Vec::as_slice),
                    relayed.contains(&symbol),
                );
            }
        }
        self.program.expressions().for_each(|at| self.check_module_import(at));
    }

    /// An import of a module that is gone fails, even after all its uses have moved elsewhere.
    fn check_module_import(&mut self, at: At) {
        let module = self.program.module(at);
        let is_import = match module.expr(at.id) {
            Expr::Import { .. } => module.access_on(at.id).is_none(),
            other => matches!(other, Expr::Access { form: AccessForm::Import, .. }),
        };
        let Some(path) = is_import.then(|| self.sdk_path(at)).flatten() else { return };
        if !self.program.migration.lost_module(&path[1..]) || self.reimported.contains(&at) {
            return;
        }
        let is_reported = |id| {
            let symbol =
                module.access_on(id).and_then(|(member, _)| self.symbol_at(at.with(member)));
            symbol.is_some_and(|symbol| matches!(symbol.fate, Fate::Removed(_)))
                && self.sdk_path(at.with(id)).as_ref() == Some(&path)
        };
        if !module.ids().any(is_reported) {
            let text = format!("The module {} was removed", path[1..].join("."));
            let change = Change { kind: "removed", text, group: None };
            self.refuse(at, &change, Refusal::old("Remove this import."));
        }
    }

    fn note_unresolved(&mut self, at: At) {
        let Expr::Access { base, key, .. } = self.program.expr(at) else { return };
        if let Some(word) = self.program.word(at.with(*key))
            && self.sdk_path(at.with(*base)).is_none()
            && !self.findings.unresolved_members.contains(word)
        {
            self.findings.unresolved_members.insert(word.to_owned());
        }
    }

    pub(super) fn symbol_at(&self, at: At) -> Option<Arc<Symbol>> {
        self.flow.values(at).iter().find_map(|value| match value.kind {
            Kind::Named(path) => self.flow.symbol(path).cloned(),
            _ => None,
        })
    }

    /// The path that an expression names in the SDK, starting with the package.
    pub(super) fn sdk_path(&self, at: At) -> Option<Vec<&'a str>> {
        let paths = self.flow.values(at).iter().filter_map(|&value| self.flow.segments(value));
        paths.into_iter().find(|path| path[0] == self.program.package).map(<[_]>::to_vec)
    }

    /// Whether it is only the start of a longer name, as an enum is of its member.
    fn is_extended(&self, at: At) -> bool {
        let longer = self.program.module(at).access_on(at.id);
        longer.is_some_and(|(access, _)| self.symbol_at(at.with(access)).is_some())
    }

    fn migrate_reference(&mut self, at: At, symbol: &Symbol, uses: &[At], is_relayed: bool) {
        let is_type = matches!(symbol.kind, SymbolKind::Type(_));
        let span = self.program.span(at);
        let is_covered =
            |&(unit, covered): &(u32, crate::text::Span)| unit == at.unit && covered.contains(span);
        let change = |kind, text| Change { kind, text, group: Some(symbol.path.clone()) };
        self.findings.met_unknown = true;
        match &symbol.fate {
            Fate::Kept | Fate::Inlined(_) => {}
            Fate::Removed(_) if is_type && self.covered.iter().any(is_covered) => {}
            Fate::Removed(advice) => {
                let change = Change {
                    group: None,
                    ..change("removed", format!("{} was removed", symbol.path))
                };
                let places: Vec<At> = if uses.is_empty() {
                    vec![at]
                } else {
                    uses.iter().copied().filter(|&name| !self.is_extended(name)).collect()
                };
                for place in places {
                    self.refuse(
                        place,
                        &change,
                        describe::removal(advice, "Replace it or remove it."),
                    );
                }
            }
            Fate::Renamed(below) => {
                self.findings.may_erase_evidence = true;
                self.findings.relied_on.insert(at.unit);
                let path: Vec<String> = [self.program.package.to_owned()]
                    .into_iter()
                    .chain(below.iter().cloned())
                    .collect();
                let change =
                    change("renamed", format!("{} is now {}", symbol.path, below.join(".")));
                match self.repath(at, path, uses, is_relayed) {
                    Ok(steps) => {
                        let imports =
                            steps.iter().filter(|step| matches!(step.1, Action::Reimport { .. }));
                        self.reimported.extend(imports.map(|step| step.0));
                        self.fix(at, &change, steps, "Use the new name.", Evidence::Old);
                    }
                    Err(refusal) => self.refuse(at, &change, refusal.blocking()),
                }
            }
        }
    }

    fn repath(
        &self,
        at: At,
        path: Vec<String>,
        uses: &[At],
        is_relayed: bool,
    ) -> Result<Steps, Refusal> {
        let module = self.program.module(at);
        let name = path[path.len() - 1].clone();
        let rename =
            |key: ExprId, to: &str| (at.with(key), Action::RenameKey { key, to: to.to_owned() });
        let stays_in = |base: ExprId| {
            self.sdk_path(at.with(base)).is_some_and(|old| old == path[..path.len() - 1])
        };
        match module.expr(at.id) {
            Expr::Access { key, form: AccessForm::Import, .. } => {
                let old = module.word(*key).unwrap_or_default();
                let bound = match module.parent_expr(at.id) {
                    Some(Expr::Bind { name, .. }) => Some(name.as_str()),
                    _ => module.exports.iter().find(|export| export.value == at.id).and_then(
                        |export| match &export.name {
                            Exported::Named(name) => Some(name.as_str()),
                            _ => None,
                        },
                    ),
                };
                let is_exported = self.program.language.traits().exports_are_outputs
                    && module.exports.iter().any(|export| {
                        export.value == at.id || uses.contains(&at.with(export.value))
                    });
                let keeps_name = bound != Some(old)
                    || is_exported
                    || is_relayed
                    || module.mentions(&name)
                    || old == name;
                let local = if keeps_name { bound.unwrap_or(old).to_owned() } else { name.clone() };
                let renames = uses
                    .iter()
                    .filter(|_| !keeps_name)
                    .map(|found| (*found, Action::RenameName { name: found.id, to: name.clone() }));
                Ok([self.reimport(at, path, local)].into_iter().chain(renames).collect())
            }
            Expr::Access { base, key, .. } if stays_in(*base) && module.word(*key).is_some() => {
                Ok(vec![rename(*key, &name)])
            }
            Expr::Access { form: AccessForm::Pattern, .. } => {
                Err(Refusal::old("It has moved to another module. Take it from there."))
            }
            _ => {
                // Keep as much of what the user wrote as still leads there.
                let mut base = at.id;
                while let Expr::Access { base: shorter, form: AccessForm::Dot, .. } =
                    module.expr(base)
                {
                    base = *shorter;
                    if let Some(old) = self
                        .leading_path(at.with(base))
                        .filter(|old| old.len() < path.len() && path.starts_with(old))
                    {
                        return Ok(vec![(
                            at,
                            Action::Repath {
                                reference: at.id,
                                base,
                                path: path[old.len()..].to_vec(),
                            },
                        )]);
                    }
                }
                Ok(self
                    .with_module_reimported(at, at.with(base), &path)
                    .or_else(|| self.through_existing_import(at, &path))
                    .unwrap_or(vec![(at, Action::Qualify { reference: at.id, path })]))
            }
        }
    }

    /// The file may import the successor's module already, under a name that nothing else has.
    fn through_existing_import(&self, reference: At, path: &[String]) -> Option<Steps> {
        let module = self.program.module(reference);
        let (name, new_module) = path.split_last()?;
        let binds = || {
            module.ids().filter_map(|id| match module.expr(id) {
                Expr::Bind { name, value, .. } => Some((name, *value)),
                _ => None,
            })
        };
        let (local, _) = binds().find(|&(local, value)| {
            matches!(
                module.expr(value),
                Expr::Import { .. } | Expr::Access { form: AccessForm::Import, .. }
            ) && module.span(value).start < module.span(reference.id).start
                && module
                    .ancestors(value)
                    .all(|outer| !matches!(module.expr(outer), Expr::Function(_)))
                && self.sdk_path(reference.with(value)).is_some_and(|found| found == new_module)
                && binds().filter(|other| other.0 == local).count() == 1
        })?;
        Some(vec![(
            reference,
            Action::RenameName { name: reference.id, to: format!("{local}.{name}") },
        )])
    }

    /// If all that is taken from an imported module moves to one other, that is imported instead.
    fn with_module_reimported(&self, reference: At, root: At, path: &[String]) -> Option<Steps> {
        let module = self.program.module(root);
        let Expr::Name { name, binds, .. } = module.expr(root.id) else { return None };
        let access = module.unbound(*binds.first()?);
        let (new_module, local) =
            (&path[..path.len() - 1], &path[path.len().checked_sub(2).filter(|&at| at > 0)?]);
        let moves_along = |name: ExprId| {
            let symbol =
                module.access_on(name).and_then(|(member, _)| self.symbol_at(root.with(member)));
            symbol.is_some_and(|symbol| matches!(&symbol.fate, Fate::Renamed(to) if to[..to.len() - 1] == new_module[1..]))
        };
        let mut uses = module.ids().filter(
            |&id| matches!(module.expr(id), Expr::Name { binds: other, .. } if other == binds),
        );
        let local = match module.expr(access) {
            Expr::Access { form: AccessForm::Import, .. } if !module.mentions(local) => local,
            Expr::Import { .. } if self.sdk_path(root)?.len() > 1 => name,
            _ => return None,
        };
        uses.all(moves_along).then(|| {
            let to = format!("{local}.{}", path[path.len() - 1]);
            vec![
                self.reimport(root.with(access), new_module.to_vec(), local.clone()),
                (reference, Action::RenameName { name: reference.id, to }),
            ]
        })
    }

    /// A statement stays with its module if any of its names does, and else follows its first.
    fn reimport(&self, access: At, path: Vec<String>, local: String) -> (At, Action) {
        let module = self.program.module(access);
        let mut seat = Seat::Kept;
        if let Expr::Access { base, .. } = module.expr(access.id) {
            let old = self.sdk_path(access.with(*base)).unwrap_or_default();
            let old: Vec<String> = old.into_iter().map(str::to_owned).collect();
            let home_of = |id| match self.symbol_at(access.with(id)).as_ref().map(|s| &s.fate) {
                _ if id == access.id => path[..path.len() - 1].to_vec(),
                Some(Fate::Renamed(to)) => [&path[..1], &to[..to.len() - 1]].concat(),
                _ => old.clone(),
            };
            let names: Vec<_> = module.imported_with(*base).map(|id| (id, home_of(id))).collect();
            let kept = names.iter().find(|(_, home)| *home == old).or(names.first());
            if let Some((first, _)) = kept.filter(|(_, home)| *home != home_of(access.id)) {
                let follows_kept = module.span(*first).start < module.span(access.id).start;
                seat = Seat::Vacated { follows_kept };
            }
        }
        (access, Action::Reimport { access: access.id, path, local, seat })
    }

    /// What the start of a dotted name will mean once its own import is migrated.
    fn leading_path(&self, base: At) -> Option<Vec<String>> {
        let is_name = matches!(self.program.expr(base), Expr::Name { .. });
        match self.symbol_at(base).as_ref().map(|symbol| &symbol.fate) {
            Some(Fate::Renamed(below)) if is_name => {
                Some([self.program.package.to_owned()].into_iter().chain(below.clone()).collect())
            }
            _ => Some(self.sdk_path(base)?.into_iter().map(str::to_owned).collect()),
        }
    }

    /// Transforms, policies and mocks compare type tokens as strings.
    fn check_token(&mut self, at: At) {
        let (module, migration) = (self.program.module(at), self.program.migration);
        let provider = &migration.old_package().provider;
        let is_token = |text: &&str| {
            text.strip_prefix(provider.as_str()).is_some_and(|rest| rest.starts_with(':'))
        };
        let Some(old) = module.word(at.id).filter(is_token) else { return };
        // An alias is meant to name the old type.
        let is_alias = |outer: ExprId| matches!(module.expr(outer), Expr::Entry { key, .. } if module.word(*key) == Some("aliases"));
        if let Some(new) =
            migration.new_token(old).filter(|_| !module.ancestors(at.id).any(is_alias))
        {
            let change = Change {
                kind: "type-token",
                text: format!("The type {old} is now {new}"),
                group: None,
            };
            self.refuse(
                at,
                &change,
                Refusal::old("Code that compares this token no longer matches. Use the new one."),
            );
        }
    }
}
