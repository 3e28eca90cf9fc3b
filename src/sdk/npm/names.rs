//! Following a hand-written type's name through imports and re-exports to its declaration.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Npm;
use super::scan::{self, NpmDeclaration};
use super::types::NpmScope;
use crate::api::path::{join, split};
use crate::api::{Field, Object, Ty};
use crate::sdk::punctuation::{DEEPEST_TYPE, split_outside, strings_after, word};

/// Aliases may branch, so few of them are followed in a row.
const ALIAS_COST: usize = DEEPEST_TYPE / 5;

impl Npm {
    /// An interface is an object whose path goes through its file: `docker.DockerBuild`.
    pub(super) fn own_type(&self, file: &str, written: &str, depth: usize) -> Option<Ty> {
        self.with_declaration(file, written, |file, found| match found.keyword {
            "type" => {
                let scope = NpmScope { npm: self, file: Some(file) };
                Some(scope.ty(found.rest.strip_prefix('=')?, depth + ALIAS_COST).0)
            }
            "interface" => {
                let members = scan::members(found.body()?)?;
                let stem = file.strip_prefix(&self.root)?.strip_suffix(".d.ts")?;
                // One with methods or an index signature is not a plain record.
                let is_record = members.iter().all(|member| !member.is_plumbing());
                is_record.then(|| Ty::Object(join(&stem.replace('/', "."), found.name)))
            }
            _ => None,
        })
    }

    pub(super) fn own_object(&self, path: &str) -> Option<Object> {
        let (stem, name) = split(path);
        let file = format!("{}{}.d.ts", self.root, stem.replace('.', "/"));
        Some(Object { fields: self.own_fields(&file, name, 0)? })
    }

    /// The properties of an interface or a class, with those that it inherits within the package.
    pub(super) fn own_fields(&self, file: &str, written: &str, depth: usize) -> Option<Vec<Field>> {
        self.with_declaration(file, written, |file, found| {
            let (head, _) = found.rest.split_once('{').filter(|_| depth < DEEPEST_TYPE)?;
            let scope = NpmScope { npm: self, file: Some(file) };
            let mut fields = match found.keyword {
                "interface" => scope.fields(found.body()?)?,
                "class" => scope.members(found.body()?)?,
                _ => return None,
            };
            let bases = head.split(" implements ").next()?.strip_prefix("extends ");
            for base in split_outside(bases.unwrap_or_default(), b',') {
                for field in self.own_fields(file, base, depth + ALIAS_COST).unwrap_or_default() {
                    if fields.iter().all(|own| own.name != field.name) {
                        fields.push(field);
                    }
                }
            }
            Some(fields)
        })
    }

    fn with_declaration<T>(
        &self,
        file: &str,
        written: &str,
        read: impl FnOnce(&str, &NpmDeclaration) -> Option<T>,
    ) -> Option<T> {
        let steps: Vec<&str> = written.split('<').next()?.trim_ascii().split('.').collect();
        let (file, name) = self.find(file, &steps, &mut FxHashSet::default())?;
        let text = self.text(&file)?;
        read(&file, scan::declarations(&text)?.iter().find(|found| declares(found, &name))?)
    }

    /// The file that declares a dotted name, and what it is called there.
    fn find(
        &self,
        file: &str,
        steps: &[&str],
        seen: &mut FxHashSet<(String, usize)>,
    ) -> Option<(String, String)> {
        let (&first, rest) = steps.split_first().filter(|(first, _)| word(first).0 == **first)?;
        let text = self.text(file).filter(|_| seen.insert((file.to_owned(), steps.len())))?;
        let declarations = scan::declarations(&text)?;
        if rest.is_empty() && declarations.iter().any(|found| declares(found, first)) {
            return Some((file.to_owned(), first.to_owned()));
        }
        declarations.iter().filter(|it| matches!(it.keyword, "" | "import")).find_map(|link| {
            let target = self.declarations_of(file, &strings_after(link.rest, "from ").next()?)?;
            if let Some(alias) = link.rest.strip_prefix("* as ") {
                return self.find(&target, Some(rest).filter(|_| word(alias).0 == first)?, seen);
            } else if link.rest.starts_with("* from") {
                return self.find(&target, steps, seen);
            }
            let (own, _) = listed(link.rest).find(|(_, known_as)| *known_as == first)?;
            self.find(&target, &[&[own], rest].concat(), seen)
        })
    }

    fn text(&self, file: &str) -> Option<Arc<String>> {
        // The nested types of a generated package are many megabytes, and have their own index.
        let is_own = self.files.has(file)
            && !file.ends_with("types/input.d.ts")
            && !file.ends_with("types/output.d.ts");
        is_own
            .then(|| self.texts.get(file.to_owned(), || self.files.read(file).map(Arc::new)).ok())?
    }
}

fn declares(declaration: &NpmDeclaration, name: &str) -> bool {
    declaration.name == name && matches!(declaration.keyword, "interface" | "type" | "class")
}

/// `(a, a)` and `(b, c)` for `{ a, b as c } from "./x"`.
pub fn listed(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let inside = text.strip_prefix('{').and_then(|rest| rest.split_once('}')).unwrap_or_default().0;
    let names = split_outside(inside, b',').map(|name| name.trim_start_matches("type "));
    names.map(|name| name.split_once(" as ").unwrap_or((name, name)))
}
