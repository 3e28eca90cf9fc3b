//! The questions that a comparison asks of one SDK. Errors are collected, not passed on, since
//! an unreadable declaration counts as unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::api::path::{join, split};
use crate::api::{Api, Constant, Field, Item, Ty};
use crate::error::{Error, Result};
use crate::memo::Memo;
use crate::plan::subject::{Facet, Subject, SubjectKind, fold, object_path};

pub struct Sdk {
    pub api: Arc<dyn Api>,
    kinds: Memo<String, Option<SubjectKind>>,
    /// Kept once read, since each member of an enum asks for it again.
    enums: Memo<String, Option<Arc<Item>>>,
    pub(super) constants: Memo<String, Arc<Vec<(String, Constant)>>>,
    /// Every path, by its folded last step.
    by_name: OnceLock<FxHashMap<String, Vec<String>>>,
    faults: Mutex<BTreeMap<String, Error>>,
}

impl Sdk {
    pub fn new(api: Arc<dyn Api>) -> Self {
        let (kinds, enums, constants, by_name, faults) = Default::default();
        Self { api, kinds, enums, constants, by_name, faults }
    }

    pub fn faults(&self) -> Vec<Error> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    fn readable<T>(&self, result: Result<T>) -> Option<T> {
        let note = |error: Error| {
            let mut faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
            faults.insert(error.cause.clone(), error);
        };
        result.map_err(note).ok()
    }

    /// `None` if it is unreadable, and `Some(None)` if there is no such item.
    pub fn lookup(&self, path: &str) -> Option<Option<Arc<Item>>> {
        self.readable(self.api.item(path))
    }

    pub fn item(&self, path: &str) -> Option<Arc<Item>> {
        self.lookup(path).flatten()
    }

    /// The kind of anything but a nested type.
    pub fn kind(&self, path: &str) -> Option<SubjectKind> {
        self.kinds.get(path.to_owned(), || match self.item(path).as_deref() {
            Some(Item::Resource(_)) => Some(SubjectKind::Resource),
            Some(Item::Function(_)) => Some(SubjectKind::Function),
            Some(Item::Enum(_)) => Some(SubjectKind::Enum),
            Some(Item::Helper { .. }) => Some(SubjectKind::Constant),
            _ => self.constant(path).map(|_| SubjectKind::Constant),
        })
    }

    pub fn token(&self, path: &str) -> Option<String> {
        match &*self.item(path)? {
            Item::Resource(resource) => Some(resource.token.clone()),
            Item::Function(function) => Some(function.token.clone()),
            _ => None,
        }
    }

    pub fn tokens(&self, path: &str) -> Vec<String> {
        self.readable(self.api.tokens(path)).unwrap_or_default()
    }

    pub fn has_type(&self, path: &str, facet: Facet) -> bool {
        path.split('|')
            .all(|path| !matches!(self.readable(self.api.object(path, facet.side())), Some(None)))
    }

    pub fn fields(&self, subject: &Subject, facet: Facet) -> Option<Vec<Field>> {
        if subject.path.contains('|') {
            let each = |path| self.fields(&Subject::new(SubjectKind::Type, path), facet);
            return Some(merged(&subject.path.split('|').map(each).collect::<Option<Vec<_>>>()?));
        }
        if subject.kind == SubjectKind::Type {
            let object = self.readable(self.api.object(&subject.path, facet.side()))??;
            return Some(Arc::unwrap_or_clone(object).fields);
        }
        Some(fields_of(&*self.item(&subject.path)?, facet).to_vec())
    }

    /// The members of an object type; none for any other type.
    pub fn members(&self, ty: &Ty, facet: Facet) -> Vec<Field> {
        let is_object = matches!(ty, Ty::Object(_) | Ty::Union(_));
        let Some(path) = object_path(ty).filter(|_| is_object) else { return Vec::new() };
        self.fields(&Subject::new(SubjectKind::Type, path), facet).unwrap_or_default()
    }

    /// Calls `read` with the members of an enum.
    pub fn with_enum<T>(&self, path: &str, read: impl FnOnce(&[Constant]) -> T) -> Option<T> {
        let only_enum = || self.item(path).filter(|item| matches!(**item, Item::Enum(_)));
        match &*self.enums.get(path.to_owned(), only_enum)? {
            Item::Enum(members) => Some(read(members)),
            _ => None,
        }
    }

    pub fn enum_values(&self, ty: &Ty) -> Option<Vec<String>> {
        let Ty::Enum(path) = ty else { return None };
        self.with_enum(path, |members| members.iter().map(|m| m.value.clone()).collect())
    }

    /// A constant of its own, or an enum's member.
    pub fn constant(&self, path: &str) -> Option<Constant> {
        let (parent, name) = split(path);
        let member =
            self.with_enum(parent, |all| all.iter().find(|m| m.name.camel == name).cloned());
        member.unwrap_or_else(|| match &*self.item(path)? {
            Item::Constant(constant) => Some(constant.clone()),
            _ => None,
        })
    }

    pub fn python_name(&self, subject: &Subject) -> Option<String> {
        match subject.kind {
            SubjectKind::Constant => match self.item(&subject.path).as_deref() {
                Some(Item::Helper { .. }) => Some(split(&subject.path).1.to_owned()),
                _ => Some(self.constant(&subject.path)?.name.snake),
            },
            SubjectKind::Function => match &*self.item(&subject.path)? {
                Item::Function(function) => Some(function.snake_name.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// The path of an enum's member in any spelling. A package records only its own language's.
    pub fn member_like(&self, enumeration: &str, name: &str) -> Option<String> {
        let find = |all: &[Constant]| {
            let alike =
                || super::words::only(all.iter().filter(|m| fold(&m.name.camel) == fold(name)));
            let member = all.iter().find(|m| m.name.snake == name).or_else(alike)?;
            Some(join(enumeration, &member.name.camel))
        };
        self.with_enum(enumeration, find)?
    }

    /// The path of the function or enum member that Python spells so.
    pub fn by_python_path(&self, kind: SubjectKind, spelled: &str) -> Option<String> {
        let (parent, name) = split(spelled);
        if kind == SubjectKind::Constant {
            let is_helper = || matches!(self.item(spelled).as_deref(), Some(Item::Helper { .. }));
            return self.member_like(parent, name).or_else(|| is_helper().then(|| spelled.into()));
        }
        let folded = name.starts_with(char::is_lowercase).then(|| fold(name))?;
        let alike = self.api.names(parent).into_iter().filter(|other| fold(other) == folded);
        alike
            .map(|other| Subject::new(kind, join(parent, &other)))
            .find(|function| self.python_name(function).is_some_and(|snake| snake == name))
            .map(|function| function.path)
    }

    pub fn paths(&self, module: &str) -> Vec<String> {
        let mut paths: Vec<_> = self.api.names(module).iter().map(|n| join(module, n)).collect();
        paths.sort();
        paths
    }

    pub fn all_paths(&self) -> Vec<String> {
        self.api.modules().iter().flat_map(|module| self.paths(module)).collect()
    }

    /// The paths that end in `name` in any module, whatever their case.
    pub fn paths_named(&self, name: &str) -> &[String] {
        let index = self.by_name.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for path in self.all_paths() {
                index.entry(fold(split(&path).1)).or_default().push(path);
            }
            index
        });
        index.get(&fold(name)).map_or(&[], Vec::as_slice)
    }

    pub fn subjects(&self, module: &str) -> impl Iterator<Item = Subject> {
        self.paths(module)
            .into_iter()
            .filter_map(|path| Some(Subject::new(self.kind(&path)?, path)))
    }

    /// Each facet of each item, enum member and nested type.
    pub fn everything(&self) -> BTreeSet<(Subject, Facet)> {
        let facets_of = |path: String| {
            let kind = self.kind(&path);
            let facets = kind.into_iter().flat_map(SubjectKind::facets);
            facets.filter_map(move |&facet| Some((Subject::new(kind?, &path), facet)))
        };
        let mut level: Vec<_> = self.all_paths().into_par_iter().flat_map_iter(facets_of).collect();
        let mut all = BTreeSet::new();
        while !level.is_empty() {
            level.retain(|found| all.insert(found.clone()));
            level = level.par_iter().flat_map_iter(|(s, facet)| self.inside(s, *facet)).collect();
        }
        all
    }

    /// An enum's members, or the nested types that a subject's properties hold.
    fn inside(&self, subject: &Subject, facet: Facet) -> Vec<(Subject, Facet)> {
        if subject.kind == SubjectKind::Enum {
            let member = |m: &Constant| {
                Subject::new(SubjectKind::Constant, join(&subject.path, &m.name.camel))
            };
            let members = |all: &[Constant]| all.iter().map(|m| (member(m), facet)).collect();
            return self.with_enum(&subject.path, members).unwrap_or_default();
        }
        let fields = self.fields(subject, facet).unwrap_or_default();
        let mut found = Vec::new();
        for path in fields.iter().filter_map(|field| object_path(&field.ty)) {
            let members = path.split('|').filter(|member| *member != path);
            found.extend(
                members
                    .chain([&*path])
                    .map(|path| (Subject::new(SubjectKind::Type, path), facet.nested())),
            );
        }
        found
    }
}

/// The properties of all the objects of a union. One is required if each object requires it.
fn merged(objects: &[Vec<Field>]) -> Vec<Field> {
    let mut all: Vec<Field> = Vec::new();
    for field in objects.iter().flatten() {
        match all.iter_mut().find(|known| known.name == field.name) {
            Some(known) => known.ty = Ty::union([known.ty.clone(), field.ty.clone()]),
            None => all.push(field.clone()),
        }
    }
    for field in &mut all {
        let requires =
            |object: &Vec<Field>| object.iter().any(|own| own.name == field.name && own.required);
        field.required = objects.iter().all(requires);
    }
    all
}

fn fields_of(item: &Item, facet: Facet) -> &[Field] {
    match (item, facet) {
        (Item::Resource(resource), Facet::Input) => &resource.inputs,
        (Item::Resource(resource), Facet::State) => &resource.state,
        (Item::Resource(resource), Facet::Output) => &resource.outputs,
        (Item::Function(function), Facet::Input) => &function.arguments,
        (Item::Function(function), Facet::Output) => &function.result,
        _ => &[],
    }
}
