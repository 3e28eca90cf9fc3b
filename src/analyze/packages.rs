//! Dotted paths into packages and globals, and what each means in the SDK or a library.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{At, Flow, Kind, Program, Type, Value, Var};
use crate::lang::Intrinsic;
use crate::plan::{Symbol, SymbolKind};

/// Longer than any path into an SDK. It ends loops such as `x = x.next`.
const MAX_SEGMENTS: usize = 10;

/// The same for any other package.
const MAX_OTHER_SEGMENTS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PathId(u32);

pub(super) struct NamedPath<'a> {
    pub parent: Option<PathId>,
    pub segments: Vec<&'a str>,
    pub intrinsic: Option<Intrinsic>,
    pub symbol: Option<Arc<Symbol>>,
    /// For a library's class, the path that stands for its instances.
    pub instance: Option<PathId>,
}

#[derive(Default)]
pub(super) struct Paths<'a> {
    all: Vec<NamedPath<'a>>,
    ids: FxHashMap<(Option<PathId>, &'a str), PathId>,
}

impl<'a> Flow<'a> {
    pub(super) fn path(&self, id: PathId) -> &NamedPath<'a> {
        &self.paths.all[id.0 as usize]
    }

    /// The path of a value that names something in a package, starting with the package.
    pub fn segments(&self, value: Value) -> Option<&[&'a str]> {
        match value.kind {
            Kind::Named(path) => Some(&self.path(path).segments),
            _ => None,
        }
    }

    pub fn symbol(&self, path: PathId) -> Option<&Arc<Symbol>> {
        self.path(path).symbol.as_ref()
    }

    /// Whether a path is in a package of which we know nothing.
    pub(super) fn is_third_party(&self, path: PathId) -> bool {
        let NamedPath { segments, intrinsic, .. } = self.path(path);
        intrinsic.is_none() && segments[0] != self.program.package && segments[0] != "pulumi"
    }

    /// All that the program names of the SDK.
    pub fn symbols(&self) -> impl Iterator<Item = &Arc<Symbol>> {
        self.paths.all.iter().filter_map(|path| path.symbol.as_ref())
    }

    pub fn intrinsic_of(&self, at: At) -> Option<Intrinsic> {
        self.values(at).iter().find_map(|value| match value.kind {
            Kind::Named(path) => self.path(path).intrinsic,
            _ => None,
        })
    }

    pub(super) fn extend_path(&mut self, parent: Option<PathId>, name: &'a str) -> PathId {
        if let Some(&id) = self.paths.ids.get(&(parent, name)) {
            return id;
        }
        let mut segments = parent.map_or(Vec::new(), |parent| self.path(parent).segments.clone());
        segments.push(name);
        let Program { language, migration, package, .. } = *self.program;
        let (intrinsic, symbol) = match segments[0] == package {
            true => (None, language.symbol(migration, &segments[1..])),
            false => (language.intrinsic(&segments.join(".").replace(".()", "()")), None),
        };
        let id = PathId(self.paths.all.len() as u32);
        self.paths.all.push(NamedPath { parent, segments, intrinsic, symbol, instance: None });
        self.paths.ids.insert((parent, name), id);
        if intrinsic == Some(Intrinsic::Class) {
            self.paths.all[id.0 as usize].instance = Some(self.extend_path(Some(id), "()"));
        }
        id
    }

    pub(super) fn path_of(
        &mut self,
        segments: impl IntoIterator<Item = &'a str>,
    ) -> Option<PathId> {
        segments.into_iter().fold(None, |parent, name| Some(self.extend_path(parent, name)))
    }

    pub(super) fn load_path(&mut self, parent: PathId, name: &'a str, to: Var) {
        let limit = if self.is_third_party(parent) { MAX_OTHER_SEGMENTS } else { MAX_SEGMENTS };
        if self.path(parent).segments.len() >= limit {
            return self.add(to, Kind::Unknown);
        }
        // A module whose names are globals has the empty name.
        let parent = Some(parent).filter(|&parent| self.path(parent).segments != [""]);
        let path = self.extend_path(parent, name);
        match self.path(path).intrinsic {
            Some(Intrinsic::Holds(given)) => self.give(given, to),
            _ => self.add(to, Kind::Named(path)),
        }
    }

    /// An instance of the SDK's resource that the path names.
    pub(super) fn sdk_instance(&self, path: PathId) -> Option<Value> {
        let SymbolKind::Resource { outputs, .. } = self.symbol(path)?.kind else { return None };
        Some(Value::from(Kind::Sdk).typed(self.intern(Type::Resource(outputs))))
    }
}
