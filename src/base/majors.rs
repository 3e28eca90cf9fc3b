//! Which of a Go module's majors moves where. They can stand side by side in go.mod, and only a
//! file's imports say which it uses.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::Bump;
use super::git::Repository;
use super::manifest::Pin;
use super::pins::Claims;
use crate::error::Result;

/// `has_other_changes` tells whether a go.mod also changes a requirement that is no provider.
pub fn moves<'a>(
    old: &Claims<'a>,
    new: &Claims<'a>,
    has_other_changes: impl Fn(&Path) -> bool,
) -> Vec<(&'a Pin, &'a Pin, &'a Path)> {
    let major = |pin: &Pin| pin.version().major().max(1);
    let find =
        |claims: &Claims<'a>, wanted| claims.pins.iter().copied().find(|it| major(it.1) == wanted);
    // `go get` adds a major as indirect until a file imports it. So does a library that needs it.
    let is_arrival = |&(file, pin): &(&Path, &Pin)| match find(old, major(pin)) {
        Some((_, was)) => was.is_indirect && !pin.is_indirect,
        None => !pin.is_indirect || !has_other_changes(file),
    };
    let mut moves = Vec::new();
    for &(_, from) in &old.pins {
        let same = find(new, major(from));
        let is_gone = same.is_none_or(|(_, pin)| pin.is_indirect);
        let is_highest = old.pins.iter().all(|(_, it)| it.is_indirect || major(it) <= major(from));
        // An `// indirect` may be out of date. If that module goes, the imports will tell.
        let may_move = !from.is_indirect || same.is_none();
        let others = new.pins.iter().copied().filter(|it| may_move && major(it.1) != major(from));
        let successors = others.filter(|it| match major(it.1) > major(from) {
            true => is_gone && !it.1.is_indirect || (is_gone || is_highest) && is_arrival(it),
            false => is_gone && is_arrival(it),
        });
        if let Some((file, to)) = successors.max_by_key(|(_, pin)| pin.version()).or(same)
            && to.release != from.release
        {
            moves.push((from, to, file));
        }
    }
    moves
}

/// A bot may move a file's imports and leave its code. Only the base then shows that it is old.
pub fn recall_sources(repository: &Repository, bumps: &mut [Bump]) -> Result<()> {
    let changes_path = |bump: &Bump| bump.old.package().go_modules != bump.new.package().go_modules;
    if !bumps.iter().any(changes_path) {
        return Ok(());
    }
    let is_source = |path: &Path| {
        path.extension().is_some_and(|it| it == "go") && !path.iter().any(|it| it == "vendor")
    };
    let sources = repository.read_base(is_source)?.into_iter();
    let earlier: BTreeMap<_, _> = sources.map(|(path, it)| (path.to_owned(), it.into())).collect();
    let earlier = Arc::new(earlier);
    for bump in bumps.iter_mut().filter(|bump| changes_path(bump)) {
        bump.scope.earlier = earlier.clone();
    }
    Ok(())
}
