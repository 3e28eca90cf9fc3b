//! How a plan writes names, paths and types inside its strings.

use crate::api::path::{join, split, upper_first};
use crate::api::{Name, Scalar, Ty, is_python_keyword};
use crate::plan::route::Layer;
use crate::plan::subject::Kind;
use crate::plan::{Form, RecordId, Shift};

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

/// The steps of `rules[].limits{}.max`, each with the lists and maps that it holds.
pub fn steps(path: &str) -> Result<Vec<(&str, Vec<Layer>)>, String> {
    let dots = path.match_indices('.').map(|(at, _)| at).filter(|&at| !path[..at].ends_with('\\'));
    let (mut steps, mut start) = (Vec::new(), 0);
    for end in dots.chain([path.len()]) {
        let (mut step, mut layers) = (&path[start..end], Vec::new());
        while let Some((rest, layer)) = [("[]", Layer::List), ("{}", Layer::Map)]
            .into_iter()
            .find_map(|(mark, layer)| Some((step.strip_suffix(mark)?, layer)))
            .filter(|_| layers.len() < MAX_DEPTH)
        {
            layers.insert(0, layer);
            step = rest;
        }
        if step.is_empty() || step.contains(['[', ']', '{', '}', ' ']) || steps.len() == MAX_DEPTH {
            return Err(format!("`{path}` is not a property, or a path such as `rules[].name`"));
        }
        steps.push((step, layers));
        start = end + 1;
    }
    Ok(steps)
}

/// A subject's path, and how Python spells its last step. Accepts `lambda_.get_alias` too.
pub fn path(kind: Kind, written: &str) -> Result<(String, String), String> {
    let (dotted, python) = written.rsplit_once('/').map_or((written, None), |(a, b)| (a, Some(b)));
    let is_token = dotted.contains(':') && !dotted.contains("::");
    if is_token || dotted.split('.').any(|step| step.is_empty() || step.contains(' ')) {
        return Err(format!("`{written}` is not a path such as `compute.ServerGroup`"));
    }
    let (module, last) = split(dotted);
    let unescaped =
        |step| str::strip_suffix(step, '_').filter(|s| is_python_keyword(s)).unwrap_or(step);
    let module = module.split('.').map(unescaped).collect::<Vec<_>>().join(".");
    if kind == Kind::Function && python.is_none() {
        let Name { camel, snake } = name(last);
        return Ok((join(&module, &camel), snake));
    }
    Ok((join(&module, last), python.map_or_else(|| kind.python_name(last), str::to_owned)))
}

pub fn write_path(kind: Kind, dotted: &str, python: &str) -> String {
    let is_usual = path(kind, dotted).is_ok_and(|read| read.0 == dotted && read.1 == python);
    let has_one_spelling = !matches!(kind, Kind::Function | Kind::Constant);
    if is_usual || has_one_spelling { dotted.to_owned() } else { format!("{dotted}/{python}") }
}

/// `string`, `list<compute.Rule>`, `map<any>`, or bare forms such as `string | list`.
pub fn ty(written: &str) -> Result<Ty, String> {
    let written = written.trim();
    let invalid =
        || format!("`{written}` is not a type such as `string`, `list<number>` or `compute.Rule`");
    if written.matches('<').count() > MAX_DEPTH {
        return Err(invalid());
    }
    for (opening, container) in [("list<", Ty::List as fn(_) -> _), ("map<", Ty::Map)] {
        if let Some(inner) = written.strip_prefix(opening).and_then(|rest| rest.strip_suffix('>')) {
            return Ok(container(Box::new(ty(inner)?)));
        }
    }
    let scalar =
        |word: &str| SCALARS.iter().find(|(name, _)| *name == word).map(|s| Ty::Scalar(s.1));
    let form = |word: &str| match word.trim() {
        "list" => Some(Ty::List(Ty::Unknown.into())),
        "map" => Some(Ty::Map(Ty::Unknown.into())),
        "object" => Some(Ty::Object(String::new())),
        word => scalar(word),
    };
    let is_path =
        split(written).1.starts_with(char::is_uppercase) && !written.contains(['<', '>', '|']);
    match written {
        "any" => Ok(Ty::Any),
        // Unlike `Ty::Unknown`, an enum of unknown values is a single value, which can flip.
        "unknown" => Ok(Ty::Enum(String::new())),
        _ if is_path => Ok(Ty::Object(written.to_owned())),
        // A union of bare forms has no element type, so it never reads as a flip.
        _ => scalar(written)
            .or_else(|| written.split('|').map(form).collect::<Option<_>>().map(Ty::Union))
            .ok_or_else(invalid),
    }
}

/// The old and the new type that give `shift`. `nested` names a record's two types.
pub fn write_types(
    shift: &Shift,
    nested: &dyn Fn(RecordId) -> (String, String),
) -> (String, String) {
    let inside = |inner, (was, now): (&str, &str)| {
        let wrap = |container: &str, ty| {
            if container.is_empty() { ty } else { format!("{container}<{ty}>") }
        };
        let (old, new) = write_types(inner, nested);
        (wrap(was, old), wrap(now, new))
    };
    let both = |ty: &str| (ty.to_owned(), ty.to_owned());
    match shift {
        Shift::Opaque | Shift::Recode(_) => both("unknown"),
        Shift::Narrow(_) => both("string"),
        Shift::Scalar(scalar) => both(scalar_name(*scalar)),
        Shift::Record(id) => nested(*id),
        Shift::List(inner) => inside(inner, ("list", "list")),
        Shift::Map(inner) => inside(inner, ("map", "map")),
        Shift::Wrap(inner) => inside(inner, ("", "list")),
        Shift::Unwrap(inner) => inside(inner, ("list", "")),
        Shift::Convert { from, to } => {
            (from.map_or("any", scalar_name).into(), scalar_name(*to).into())
        }
        Shift::Retype { old, new } => (write_forms(old), write_forms(new)),
    }
}

fn write_forms(forms: &[Form]) -> String {
    let name = |form: &Form| match *form {
        Form::Scalar(scalar) => scalar_name(scalar),
        Form::List => "list",
        Form::Map => "map",
        Form::Object => "object",
    };
    forms.iter().map(name).collect::<Vec<_>>().join(" | ")
}

fn scalar_name(scalar: Scalar) -> &'static str {
    SCALARS.iter().find(|(_, other)| *other == scalar).map_or("", |(name, _)| name)
}
