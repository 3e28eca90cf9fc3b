//! Pairs an old type with a new one as a `Shift`, and turns shifts and steps into each other.

use super::derive::Sdks;
use super::{Form, RecordId, Shift, Step};
use crate::api::{Scalar, Side, Ty};

/// Two object types, until `Shift::with_innermost` puts their record there.
pub const OBJECTS: Shift = Shift::Record(RecordId(u32::MAX));

#[derive(Clone, Copy)]
pub struct TypeComparer<'a> {
    pub side: Side,
    /// For the values of enums.
    pub sdks: Option<&'a Sdks>,
}

impl TypeComparer<'_> {
    /// What the types alone show.
    pub fn between(self, old: &Ty, new: &Ty) -> Shift {
        let flip = |layer: fn(Box<Shift>) -> Shift, element: Shift| match element.innermost() {
            Shift::Retype { .. } => retype(old, new),
            _ => layer(element.into()),
        };
        match (old, new) {
            (Ty::Unknown, _) | (_, Ty::Unknown | Ty::Any) => Shift::Opaque,
            (Ty::Any, _) if self.side == Side::Output => Shift::Opaque,
            (Ty::Any, &Ty::Scalar(to)) => Shift::Convert { from: None, to },
            (Ty::Union(_), _) | (_, Ty::Union(_)) => self.between_unions(old, new),
            (Ty::Any, _) => retype(old, new),
            (Ty::List(old), Ty::List(new)) => Shift::List(self.between(old, new).into()),
            (Ty::Map(old), Ty::Map(new)) => Shift::Map(self.between(old, new).into()),
            (Ty::List(element), _) => flip(Shift::Unwrap, self.between(element, new)),
            (_, Ty::List(element)) => flip(Shift::Wrap, self.between(old, element)),
            (Ty::Object(_), Ty::Object(_)) => OBJECTS,
            (&Ty::Scalar(from), &Ty::Scalar(to)) => match (from, to) {
                _ if from == to => Shift::Scalar(to),
                (Scalar::String, _) | (_, Scalar::String) => {
                    Shift::Convert { from: Some(from), to }
                }
                (Scalar::Boolean, _) | (_, Scalar::Boolean) => retype(old, new),
                // The wire has one kind of number.
                _ => Shift::Scalar(Scalar::Number),
            },
            (Ty::Scalar(_) | Ty::Enum(_), Ty::Scalar(_) | Ty::Enum(_)) => {
                self.between_enums(old, new)
            }
            _ => retype(old, new),
        }
    }

    /// What the types show, corrected by what `steps` say. Steps that types cannot show own the
    /// whole value.
    pub fn along(self, steps: &[Step], old: &Ty, new: &Ty) -> Shift {
        match outline(steps) {
            Some(outline) => self.guided(outline, old, new),
            None => Shift::Recode(steps.to_vec()),
        }
    }

    fn guided(self, outline: Shift, old: &Ty, new: &Ty) -> Shift {
        let inside = |inner: Box<Shift>, old, new| {
            let is_silent = *inner == Shift::Opaque;
            match self.guided(*inner, old, new) {
                // The plan knows better than the types what the element is.
                Shift::Retype { .. } if is_silent => Box::new(Shift::Opaque),
                shift => Box::new(shift),
            }
        };
        match outline {
            Shift::Wrap(inner) => Shift::Wrap(inside(inner, old.element(), new.element())),
            Shift::Unwrap(inner) => Shift::Unwrap(inside(inner, old.element(), new.element())),
            Shift::List(inner) => match (old, new) {
                (Ty::Map(old), Ty::Map(new)) => Shift::Map(inside(inner, old, new)),
                (Ty::Map(old), _) => Shift::Map(inside(inner, old, &Ty::Unknown)),
                (_, Ty::Map(new)) => Shift::Map(inside(inner, &Ty::Unknown, new)),
                _ => Shift::List(inside(inner, old.element(), new.element())),
            },
            Shift::Convert { to, .. } => {
                self.between(old, new).with_innermost(match *old.innermost() {
                    Ty::Scalar(from) if from == to => Shift::Scalar(to),
                    Ty::Scalar(from) => Shift::Convert { from: Some(from), to },
                    _ => Shift::Convert { from: None, to },
                })
            }
            Shift::Narrow(_) => self.between(old, new).with_innermost(outline),
            Shift::Retype { .. } => retype(old, new),
            _ => self.between(old, new),
        }
    }

    /// An input breaks if it loses a form, and an output if it gains one.
    fn between_unions(self, old: &Ty, new: &Ty) -> Shift {
        let (before, after) = (alternatives(old), alternatives(new));
        let (given, taken) = if self.side == Side::Input { (old, new) } else { (new, old) };
        if alternatives(taken).iter().any(|ty| matches!(ty, Ty::Any)) {
            return Shift::Opaque;
        }
        let lost =
            forms(given).into_iter().any(|form| !forms(taken).iter().any(|&f| alike(f, form)));
        if lost {
            let may_fit = alternatives(taken).contains(&&Ty::Unknown);
            return if may_fit { Shift::Opaque } else { retype(old, new) };
        }
        if forms(old) == [Form::Object] && forms(new) == [Form::Object] {
            return OBJECTS;
        }
        let [only] = *before else { return Shift::Opaque };
        let same_form: Vec<_> = after.into_iter().filter(|ty| forms(ty) == forms(only)).collect();
        match *same_form {
            [successor] => self.between(only, successor),
            _ => Shift::Opaque,
        }
    }

    fn between_enums(self, old: &Ty, new: &Ty) -> Shift {
        let before = self.sdks.and_then(|sdks| sdks.old.enum_values(old));
        let after = self.sdks.and_then(|sdks| sdks.new.enum_values(new));
        if self.side == Side::Input
            && let Some(mut after) = after.clone()
            && before.as_ref().map_or(matches!(old, Ty::Scalar(_)), |before| {
                before.iter().any(|value| !after.contains(value))
            })
        {
            after.sort();
            after.dedup();
            return Shift::Narrow(after);
        }
        // An enum does not say what type its values have, but only strings can hold words.
        let is_text = |ty: &Ty, values: Option<Vec<String>>| match (ty, values) {
            (_, Some(values)) => values.iter().any(|value| value.parse::<f64>().is_err()),
            (Ty::Enum(path), None) => self.sdks.is_none() && !path.is_empty(),
            _ => *ty == Ty::Scalar(Scalar::String),
        };
        if is_text(old, before) && is_text(new, after) {
            Shift::Scalar(Scalar::String)
        } else {
            Shift::Opaque
        }
    }
}

pub fn retype(old: &Ty, new: &Ty) -> Shift {
    Shift::Retype { old: forms(old), new: forms(new), record: None }
}

/// The steps as a shift without types, in which `List` also stands for a map. `None` if they do
/// more than types can show.
pub fn outline(steps: &[Step]) -> Option<Shift> {
    let mut whole = Shift::Opaque;
    for step in steps {
        let next = match step {
            Step::Wrap => Shift::Wrap(Shift::Opaque.into()),
            Step::Unwrap => Shift::Unwrap(Shift::Opaque.into()),
            Step::Each(steps) => Shift::List(outline(steps)?.into()),
            Step::Convert(to) => Shift::Convert { from: None, to: *to },
            Step::Restrict(values) => Shift::Narrow(values.clone()),
            Step::Retype => retype(&Ty::Unknown, &Ty::Unknown),
            _ => return None,
        };
        whole = one_after_another(whole, next)?;
    }
    Some(whole)
}

fn one_after_another(first: Shift, second: Shift) -> Option<Shift> {
    use Shift::{Convert, List, Narrow, Opaque, Retype, Unwrap, Wrap};
    let both = |first, second| one_after_another(first, second).map(Box::new);
    Some(match (first, second) {
        (Opaque, only) | (only, Opaque) => only,
        (Wrap(first), Unwrap(second)) => *both(*first, *second)?,
        (Wrap(first), List(second)) => Wrap(both(*first, *second)?),
        (List(first), Unwrap(second)) => Unwrap(both(*first, *second)?),
        (Unwrap(first), Wrap(second)) | (List(first), List(second)) => List(both(*first, *second)?),
        (Unwrap(first), second) => Unwrap(both(*first, second)?),
        (first, Wrap(second)) => Wrap(both(first, *second)?),
        (retype @ Retype { .. }, _) | (_, retype @ Retype { .. }) => retype,
        (Convert { .. }, last @ Convert { .. }) | (Narrow(_), last @ Narrow(_)) => last,
        _ => return None,
    })
}

impl Shift {
    /// The steps that change a value itself.
    pub(super) fn steps(&self) -> Vec<Step> {
        match self {
            Self::Opaque | Self::Scalar(_) | Self::Record(_) => Vec::new(),
            Self::List(inner) | Self::Map(inner) if !inner.affects_value() => Vec::new(),
            Self::List(inner) | Self::Map(inner) => vec![Step::Each(inner.steps())],
            Self::Wrap(inner) => [inner.steps(), vec![Step::Wrap]].concat(),
            Self::Unwrap(inner) => [vec![Step::Unwrap], inner.steps()].concat(),
            Self::Convert { to, .. } => vec![Step::Convert(*to)],
            Self::Narrow(values) => vec![Step::Restrict(values.clone())],
            Self::Retype { .. } => vec![Step::Retype],
            Self::Recode(steps) => steps.clone(),
        }
    }

    /// What lies inside all lists and maps.
    pub(super) fn innermost(&self) -> &Self {
        self.inner().map_or(self, Self::innermost)
    }

    pub(super) fn with_innermost(self, leaf: Self) -> Self {
        match self {
            Self::List(inner) => Self::List(inner.with_innermost(leaf).into()),
            Self::Map(inner) => Self::Map(inner.with_innermost(leaf).into()),
            Self::Wrap(inner) => Self::Wrap(inner.with_innermost(leaf).into()),
            Self::Unwrap(inner) => Self::Unwrap(inner.with_innermost(leaf).into()),
            _ => leaf,
        }
    }

    /// Whether a single value became a list, or a list a single value.
    pub(super) fn is_flip(&self) -> bool {
        matches!(self, Self::Wrap(_) | Self::Unwrap(_))
    }
}

/// A union's members. An enum beside a plain scalar only lists some of the scalar's values.
fn alternatives(ty: &Ty) -> Vec<&Ty> {
    let Ty::Union(members) = ty else { return vec![ty] };
    let open = members.iter().any(|member| matches!(member, Ty::Scalar(_)));
    members.iter().filter(|member| !(open && matches!(member, Ty::Enum(_)))).collect()
}

fn forms(ty: &Ty) -> Vec<Form> {
    let mut all = Vec::new();
    for member in alternatives(ty) {
        match *member {
            Ty::Scalar(scalar) => all.push(Form::Scalar(scalar)),
            Ty::Enum(_) => all.push(Form::Scalar(Scalar::String)),
            Ty::List(_) => all.push(Form::List),
            Ty::Map(_) => all.push(Form::Map),
            Ty::Object(_) => all.push(Form::Object),
            Ty::Any => {
                all.extend([Scalar::String, Scalar::Number, Scalar::Boolean].map(Form::Scalar));
                all.extend([Form::List, Form::Map, Form::Object]);
            }
            Ty::Union(_) | Ty::Unknown => {}
        }
    }
    all.sort();
    all.dedup();
    all
}

fn alike(one: Form, other: Form) -> bool {
    let is_number = |form| matches!(form, Form::Scalar(Scalar::Integer | Scalar::Number));
    one == other || is_number(one) && is_number(other)
}
