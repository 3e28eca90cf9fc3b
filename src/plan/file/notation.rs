//! How a plan writes names, paths and types inside its strings.

use crate::api::path::{join, split, upper_first};
use crate::api::{Name, Scalar, Ty, is_python_keyword};
use crate::plan::subject::SubjectKind;

/// Bounds both the lists and maps in a type and the steps in a path.
const MAX_DEPTH: usize = 32;

const SCALARS: [(&str, Scalar); 4] = [
    ("string", Scalar::String),
    ("integer", Scalar::Integer),
    ("number", Scalar::Number),
    ("boolean", Scalar::Boolean),
];

/// `valueSpecs`, `value_specs`, or both spellings as `wire/python`.
pub fn name(written: &str) -> Name {
    let is_snake = written.contains('_') && !written.contains(char::is_uppercase);
    match written.rsplit_once('/') {
        Some((camel, snake)) => Name { camel: camel.replace("\\.", "."), snake: snake.to_owned() },
        None if is_snake => Name { camel: camel_case(written), snake: written.to_owned() },
        None => Name::from_camel(&written.replace("\\.", ".")),
    }
}

/// A name outside Pulumi, which has one spelling.
pub fn literal_name(written: &str) -> Name {
    let name = written.replace("\\.", ".");
    Name { camel: name.clone(), snake: name }
}

pub fn write_name(spelled: &Name) -> String {
    let camel = spelled.camel.replace('.', "\\.");
    if name(&camel) == *spelled { camel } else { format!("{camel}/{}", spelled.snake) }
}

fn camel_case(snake: &str) -> String {
    let mut words = snake.split('_');
    words.next().unwrap_or_default().to_owned() + &words.map(upper_first).collect::<String>()
}

/// The steps of `rules[].limits{}.max`, each with the lists and maps that it holds, around an
/// unknown type.
pub fn steps(path: &str) -> Result<Vec<(&str, Ty)>, String> {
    let dots = path.match_indices('.').map(|(at, _)| at).filter(|&at| !path[..at].ends_with('\\'));
    let (mut steps, mut start) = (Vec::new(), 0);
    for end in dots.chain([path.len()]) {
        let (mut step, mut marked) = (&path[start..end], Ty::Unknown);
        for _ in 0..MAX_DEPTH {
            if let Some(rest) = step.strip_suffix("[]") {
                (step, marked) = (rest, Ty::List(marked.into()));
            } else if let Some(rest) = step.strip_suffix("{}") {
                (step, marked) = (rest, Ty::Map(marked.into()));
            }
        }
        if step.is_empty() || step.contains(['[', ']', '{', '}', ' ']) || steps.len() == MAX_DEPTH {
            return Err(format!("`{path}` is not a property, or a path such as `rules[].name`"));
        }
        steps.push((step, marked));
        start = end + 1;
    }
    Ok(steps)
}

/// A subject's path, and how Python spells its last step. Accepts `lambda_.get_alias` too.
pub fn path(kind: SubjectKind, written: &str) -> Result<(String, String), String> {
    let (dotted, python) = written.rsplit_once('/').map_or((written, None), |(a, b)| (a, Some(b)));
    let is_token = dotted.contains(':') && !dotted.contains("::");
    if is_token || dotted.split('.').any(|step| step.is_empty() || step.contains([' ', '[', ']'])) {
        return Err(format!("`{written}` is not a path such as `compute.ServerGroup`"));
    }
    let (module, last) = split(dotted);
    let unescaped =
        |step| str::strip_suffix(step, '_').filter(|s| is_python_keyword(s)).unwrap_or(step);
    let module = module.split('.').map(unescaped).collect::<Vec<_>>().join(".");
    if kind == SubjectKind::Function && python.is_none() {
        let Name { camel, snake } = name(last);
        return Ok((join(&module, &camel), snake));
    }
    Ok((join(&module, last), python.map_or_else(|| kind.python_name(last), str::to_owned)))
}

pub fn write_path(kind: SubjectKind, dotted: &str, python: &str) -> String {
    let is_usual = path(kind, dotted).is_ok_and(|read| read.0 == dotted && read.1 == python);
    let has_one_spelling = !matches!(kind, SubjectKind::Function | SubjectKind::Constant);
    if is_usual || has_one_spelling { dotted.to_owned() } else { format!("{dotted}/{python}") }
}

/// `string`, `list<compute.Rule>`, `map<any>`, `string | enum<ec2.Size>`, or a bare `list`, `map` or
/// `object`.
pub fn ty(written: &str) -> Result<Ty, String> {
    let read = nested_type(written, 0);
    read.ok_or_else(|| {
        format!(
            "`{}` is not a type such as `string`, `list<number>` or `compute.Rule`",
            written.trim()
        )
    })
}

fn nested_type(written: &str, depth: usize) -> Option<Ty> {
    let mut open = 0;
    let is_bar = |letter| {
        open += i32::from(letter == '<') - i32::from(letter == '>');
        letter == '|' && open == 0
    };
    let members: Vec<_> = written.split(is_bar).map(str::trim).collect();
    let member = |word: &str| {
        let inside =
            |opening| word.strip_prefix(opening)?.strip_suffix('>').filter(|_| depth < MAX_DEPTH);
        let is_path = split(word).1.starts_with(char::is_uppercase) && !word.contains(['<', '>']);
        Some(match (word, inside("list<"), inside("map<"), inside("enum<")) {
            (_, Some(element), ..) => Ty::List(nested_type(element, depth + 1)?.into()),
            (_, _, Some(element), _) => Ty::Map(nested_type(element, depth + 1)?.into()),
            (.., Some(path)) => Ty::Enum(path.to_owned()),
            ("any", ..) => Ty::Any,
            ("unknown", ..) => Ty::Unknown,
            ("list", ..) => Ty::List(Ty::Unknown.into()),
            ("map", ..) => Ty::Map(Ty::Unknown.into()),
            ("object", ..) => Ty::Object(String::new()),
            _ if is_path => Ty::Object(word.to_owned()),
            _ => Ty::Scalar(SCALARS.iter().find(|(name, _)| *name == word)?.1),
        })
    };
    match *members {
        // A bare form has no element type, so it must not read as a flip.
        [only] if !matches!(only, "list" | "map" | "object") => member(only),
        _ => members.into_iter().map(member).collect::<Option<_>>().map(Ty::Union),
    }
}

pub fn write_type(ty: &Ty) -> String {
    match ty {
        Ty::Scalar(scalar) => {
            SCALARS.iter().find(|known| known.1 == *scalar).map_or("", |known| known.0).into()
        }
        Ty::List(element) => format!("list<{}>", write_type(element)),
        Ty::Map(element) => format!("map<{}>", write_type(element)),
        Ty::Object(path) if path.is_empty() => "object".into(),
        Ty::Object(path) => path.clone(),
        Ty::Enum(path) => format!("enum<{path}>"),
        Ty::Union(members) => members.iter().map(write_type).collect::<Vec<_>>().join(" | "),
        Ty::Any => "any".into(),
        Ty::Unknown => "unknown".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_has_no_brackets() {
        assert!(path(SubjectKind::Resource, "compute.Server").is_ok());
        assert!(path(SubjectKind::Resource, "compute.Server[]").is_err());
    }
}
