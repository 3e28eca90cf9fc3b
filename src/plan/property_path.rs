//! Pulumi's property paths, as `ignoreChanges` and its like take them: `rules[0].tags["a.b"]`.

use std::fmt;

use super::{Change, Destination, Migration, Property, RecordId, Shift, Step};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PropertyPath(pub Vec<PathSegment>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PathSegment {
    /// `name`, or `["name"]` if it is quoted. `*` stands for every key either way.
    Key {
        name: String,
        is_quoted: bool,
    },
    Index(usize),
    /// `[*]`
    Every,
}

/// A path that is migrated as far as one record, after `up` objects have been left.
struct Rerouted {
    up: usize,
    segments: Vec<PathSegment>,
}

impl PropertyPath {
    /// `None` where Pulumi would refuse the text.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut rest, mut segments) = (text, Vec::new());
        if text.starts_with('.') || text.ends_with('.') {
            return None;
        }
        while !rest.is_empty() {
            rest = rest.strip_prefix('.').unwrap_or(rest);
            if let Some(quoted) = rest.strip_prefix("[\"") {
                // A backslash escapes only a quote.
                let (end, _) =
                    quoted.match_indices('"').find(|&(at, _)| !quoted[..at].ends_with('\\'))?;
                segments.push(PathSegment::Key {
                    name: quoted[..end].replace("\\\"", "\""),
                    is_quoted: true,
                });
                rest = quoted[end + 1..].strip_prefix(']')?;
            } else if let Some(bracketed) = rest.strip_prefix('[') {
                let (index, after) = bracketed.split_once(']')?;
                segments.push(if index == "*" {
                    PathSegment::Every
                } else {
                    PathSegment::Index(index.parse().ok()?)
                });
                rest = after;
            } else {
                let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                if name.is_empty() {
                    return None;
                }
                segments.push(PathSegment::key(name, false));
                rest = after;
            }
        }
        Some(Self(segments)).filter(|path| !path.0.is_empty())
    }
}

impl fmt::Display for PropertyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, segment) in self.0.iter().enumerate() {
            match segment {
                PathSegment::Key { name, is_quoted }
                    if *is_quoted || name.contains(['.', '[', ']', '"']) =>
                {
                    write!(f, "[\"{}\"]", name.replace('"', "\\\""))?;
                }
                PathSegment::Key { name, .. } => {
                    write!(f, "{}{name}", if index == 0 { "" } else { "." })?
                }
                PathSegment::Index(index) => write!(f, "[{index}]")?,
                PathSegment::Every => write!(f, "[*]")?,
            }
        }
        Ok(())
    }
}

impl PathSegment {
    fn key(name: &str, is_quoted: bool) -> Self {
        Self::Key { name: name.to_owned(), is_quoted }
    }

    fn is_wildcard(&self) -> bool {
        matches!(self, Self::Every) || matches!(self, Self::Key { name, .. } if name == "*")
    }
}

impl Migration {
    /// The paths that name in the new record what `path` named in the old one: none if that was
    /// dropped, several if it was copied or spread. `Err` is why a person is needed.
    pub fn migrate_path(
        &self,
        id: RecordId,
        path: &PropertyPath,
    ) -> Result<Vec<PropertyPath>, String> {
        let mut paths = Vec::new();
        for Rerouted { up, segments } in self.reroute(id, &path.0)? {
            if up > 0 {
                return Err("It now belongs outside this object.".into());
            }
            if !paths.contains(&PropertyPath(segments.clone())) {
                paths.push(PropertyPath(segments));
            }
        }
        Ok(paths)
    }

    fn reroute(&self, id: RecordId, path: &[PathSegment]) -> Result<Vec<Rerouted>, String> {
        let record = self.record(id);
        let same = Rerouted { up: 0, segments: path.to_vec() };
        match path {
            // The whole object, or all its members: those that leave it need paths of their own.
            [] | [_] if path.iter().all(PathSegment::is_wildcard) => {
                let mut all = vec![same];
                for change in record.properties.iter().flat_map(|property| &property.changes) {
                    all.extend(
                        change.destination().filter(|to| to.up > 0).map(|to| rerouted(to, false)),
                    );
                }
                Ok(all)
            }
            [first, rest @ ..] if first.is_wildcard() => {
                let mut all = vec![same];
                for property in
                    record.properties.iter().filter(|p| self.may_hold(&p.shift, &rest[0]))
                {
                    let found = self.reroute_property(property, false, rest)?;
                    all.extend(
                        found
                            .into_iter()
                            .filter(|new| new.up > 0 || new.segments.get(1..) != Some(rest)),
                    );
                }
                Ok(all)
            }
            [PathSegment::Key { name, is_quoted }, rest @ ..] => match record.property(name) {
                Some(property) => {
                    let mut all = self.reroute_property(property, *is_quoted, rest)?;
                    // Python translates the first name, so a path that is unchanged keeps its spelling.
                    for new in all.iter_mut().filter(|new| new.up == 0) {
                        if new.segments[0] == PathSegment::key(&property.name.camel, *is_quoted) {
                            new.segments[0] = path[0].clone();
                        }
                    }
                    Ok(all)
                }
                None => Ok(vec![same]),
            },
            // A plan alone may not know that a path leads through a list.
            [index, rest @ ..] => {
                Ok(prefixed(std::slice::from_ref(index), self.reroute(id, rest)?))
            }
            [] => Ok(vec![same]),
        }
    }

    /// Whether a value of the old type has something at this segment.
    fn may_hold(&self, shift: &Shift, segment: &PathSegment) -> bool {
        match (shift, segment) {
            (Shift::Wrap(inner), _) => self.may_hold(inner, segment),
            (Shift::Record(id), PathSegment::Key { name, .. }) => {
                self.record(*id).property(name).is_some()
            }
            (Shift::List(_) | Shift::Unwrap(_), PathSegment::Index(_) | PathSegment::Every) => true,
            _ => false,
        }
    }

    fn reroute_property(
        &self,
        property: &Property,
        is_quoted: bool,
        rest: &[PathSegment],
    ) -> Result<Vec<Rerouted>, String> {
        let own = Destination::named(property.name.clone());
        let stay = Change::staying(&property.shift);
        let mut all = Vec::new();
        for change in property.remains.then_some(&stay).into_iter().chain(&property.changes) {
            let to = match change.phases().2 {
                Some(Step::Report(advice)) if change.when.is_empty() => {
                    return Err(advice.text.clone());
                }
                Some(Step::Report(_) | Step::Drop) => continue,
                _ if change.constant().is_some() && property.changes.len() > 1 => continue,
                Some(Step::Move(to)) if to.joins => {
                    return Err(format!("Its items are now among those of `{}`.", to.name.camel));
                }
                Some(Step::Move(to)) => Some(to),
                Some(_) => None,
                None => Some(&own),
            };
            for inner in self.reroute_inside(&change.shift, rest)? {
                match (inner.up.checked_sub(1), to) {
                    (Some(up), _) => all.push(Rerouted { up, ..inner }),
                    (None, Some(to)) => {
                        let mut new = rerouted(to, is_quoted);
                        new.segments.extend(inner.segments);
                        all.push(new);
                    }
                    (None, None) if inner.segments.iter().all(PathSegment::is_wildcard) => {}
                    (None, None) => {
                        return Err("Its object is gone, and it has no known counterpart.".into());
                    }
                }
            }
        }
        Ok(all)
    }

    fn reroute_inside(&self, shift: &Shift, path: &[PathSegment]) -> Result<Vec<Rerouted>, String> {
        let same = || vec![Rerouted { up: 0, segments: path.to_vec() }];
        Ok(match (shift, path) {
            (Shift::Record(id), _) => self.reroute(*id, path)?,
            (Shift::List(inner) | Shift::Wrap(inner) | Shift::Unwrap(inner), []) => {
                self.reroute_inside(inner, path)?
            }
            (_, []) => same(),
            (Shift::List(inner), [PathSegment::Key { .. }, ..])
                if !path[0].is_wildcard() && inner.nested_record().is_some() =>
            {
                same()
            }
            (Shift::List(inner) | Shift::Map(inner), [first, rest @ ..]) => {
                prefixed(std::slice::from_ref(first), self.reroute_inside(inner, rest)?)
            }
            // An index shows that the path is already written for the list.
            (
                Shift::Wrap(inner),
                [first @ (PathSegment::Index(_) | PathSegment::Every), rest @ ..],
            ) if !matches!(**inner, Shift::List(_) | Shift::Map(_)) => {
                prefixed(std::slice::from_ref(first), self.reroute_inside(inner, rest)?)
            }
            (Shift::Wrap(inner), _) => {
                prefixed(&[PathSegment::Index(0)], self.reroute_inside(inner, path)?)
            }
            (Shift::Unwrap(_), [PathSegment::Index(1..), ..]) => {
                return Err("The list is now a single value, so it has no such item.".into());
            }
            (Shift::Unwrap(inner), [first, rest @ ..])
                if first.is_wildcard() || *first == PathSegment::Index(0) =>
            {
                self.reroute_inside(inner, rest)?
            }
            (Shift::Unwrap(inner), _) => self.reroute_inside(inner, path)?,
            (Shift::Retype { .. } | Shift::Recode(_), _) => {
                return Err(
                    "Its value has another shape, so the path into it no longer fits.".into()
                );
            }
            _ => same(),
        })
    }
}

fn rerouted(to: &Destination, is_quoted: bool) -> Rerouted {
    let mut segments = Vec::new();
    for holder in &to.through {
        segments.push(PathSegment::key(&holder.name.camel, is_quoted));
        segments.extend(holder.is_list.then_some(PathSegment::Index(0)));
    }
    segments.push(PathSegment::key(&to.name.camel, is_quoted));
    Rerouted { up: to.up, segments }
}

/// What has left its object is no longer below the prefix.
fn prefixed(prefix: &[PathSegment], mut paths: Vec<Rerouted>) -> Vec<Rerouted> {
    for path in paths.iter_mut().filter(|path| path.up == 0) {
        path.segments.splice(..0, prefix.iter().cloned());
    }
    paths
}
