//! Which of a Go module's majors moves where. They can stand side by side in go.mod, and only a
//! file's imports say which it uses.

use std::path::Path;

use super::manifest::Pin;
use super::pins::Claims;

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
        let others =
            new.pins.iter().copied().filter(|it| !from.is_indirect && major(it.1) != major(from));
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
