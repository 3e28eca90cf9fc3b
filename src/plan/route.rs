//! Compares an old type with a new one. The result is a `Shift` laid out flat, so that a plan
//! can override its containers and its innermost value separately.

use super::derive::Sdks;
use super::{Form, Shift};
use crate::api::{Scalar, Side, Ty};

#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    /// From the outside in.
    pub layers: Vec<Layer>,
    pub leaf: Leaf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    List,
    Map,
    Wrap,
    Unwrap,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Leaf {
    /// Neither a container nor a record.
    Value(Shift),
    /// The paths of the old and the new nested type.
    Objects(String, String),
}

impl Route {
    pub const OPAQUE: Self = Self { layers: Vec::new(), leaf: Leaf::Value(Shift::Opaque) };

    /// `sdks` supplies the values of enums.
    pub fn between(old: &Ty, new: &Ty, side: Side, sdks: Option<&Sdks>) -> Self {
        let inner = |old, new| Self::between(old, new, side, sdks);
        let flip = |layer, element: Self| match element.leaf {
            Leaf::Value(Shift::Retype { .. }) => Self::retype(old, new),
            _ => element.inside(layer),
        };
        match (old, new) {
            (Ty::Unknown, _) | (_, Ty::Unknown | Ty::Any) => Self::OPAQUE,
            (Ty::Any, _) if side == Side::Output => Self::OPAQUE,
            (Ty::Any, &Ty::Scalar(to)) => Self::value(Shift::Convert { from: None, to }),
            (Ty::Union(_), _) | (_, Ty::Union(_)) => Self::between_unions(old, new, side, sdks),
            (Ty::Any, _) => Self::retype(old, new),
            (Ty::List(old), Ty::List(new)) => inner(old, new).inside(Layer::List),
            (Ty::Map(old), Ty::Map(new)) => inner(old, new).inside(Layer::Map),
            (Ty::List(element), _) => flip(Layer::Unwrap, inner(element, new)),
            (_, Ty::List(element)) => flip(Layer::Wrap, inner(old, element)),
            (Ty::Object(old), Ty::Object(new)) => {
                Self { layers: Vec::new(), leaf: Leaf::Objects(old.clone(), new.clone()) }
            }
            (&Ty::Scalar(from), &Ty::Scalar(to)) => match (from, to) {
                _ if from == to => Self::value(Shift::Scalar(to)),
                (Scalar::String, _) | (_, Scalar::String) => {
                    Self::value(Shift::Convert { from: Some(from), to })
                }
                (Scalar::Boolean, _) | (_, Scalar::Boolean) => Self::retype(old, new),
                // The wire has one kind of number.
                _ => Self::value(Shift::Scalar(Scalar::Number)),
            },
            (Ty::Scalar(_) | Ty::Enum(_), Ty::Scalar(_) | Ty::Enum(_)) => {
                sdks.map_or(Self::OPAQUE, |sdks| Self::between_enums(old, new, side, sdks))
            }
            _ => Self::retype(old, new),
        }
    }

    /// An input breaks if it loses a form, and an output if it gains one.
    fn between_unions(old: &Ty, new: &Ty, side: Side, sdks: Option<&Sdks>) -> Self {
        let (before, after) = (alternatives(old), alternatives(new));
        let (given, taken) = if side == Side::Input { (old, new) } else { (new, old) };
        if alternatives(taken).iter().any(|ty| matches!(ty, Ty::Any)) {
            return Self::OPAQUE;
        }
        let lost =
            forms(given).into_iter().any(|form| !forms(taken).iter().any(|&f| alike(f, form)));
        if lost {
            let may_fit = alternatives(taken).contains(&&Ty::Unknown);
            return if may_fit { Self::OPAQUE } else { Self::retype(old, new) };
        }
        let [only] = *before else { return Self::OPAQUE };
        let same_form: Vec<_> = after.into_iter().filter(|ty| forms(ty) == forms(only)).collect();
        match *same_form {
            [successor] => Self::between(only, successor, side, sdks),
            _ => Self::OPAQUE,
        }
    }

    fn between_enums(old: &Ty, new: &Ty, side: Side, sdks: &Sdks) -> Self {
        let (before, after) = (sdks.old.enum_values(old), sdks.new.enum_values(new));
        if side == Side::Input
            && let Some(mut after) = after.clone()
            && before.as_ref().map_or(matches!(old, Ty::Scalar(_)), |before| {
                before.iter().any(|value| !after.contains(value))
            })
        {
            after.sort();
            after.dedup();
            return Self::value(Shift::Narrow(after));
        }
        // An enum does not say what type its values have, but only strings can hold words.
        let is_text = |ty: &Ty, values: Option<Vec<String>>| {
            let is_word = |value: &String| value.parse::<f64>().is_err();
            *ty == Ty::Scalar(Scalar::String) || values.is_some_and(|all| all.iter().any(is_word))
        };
        match is_text(old, before) && is_text(new, after) {
            true => Self::value(Shift::Scalar(Scalar::String)),
            false => Self::OPAQUE,
        }
    }

    pub fn retype(old: &Ty, new: &Ty) -> Self {
        Self::value(Shift::Retype { old: forms(old), new: forms(new) })
    }

    fn value(shift: Shift) -> Self {
        Self { layers: Vec::new(), leaf: Leaf::Value(shift) }
    }

    fn inside(mut self, layer: Layer) -> Self {
        self.layers.insert(0, layer);
        self
    }

    /// The outermost layer, if it turns a single value into a list or back.
    pub fn flip(&self) -> Option<Layer> {
        self.layers.first().copied().filter(|layer| layer.is_flip())
    }

    /// Whether a value of the old type is one of the new type as it stands.
    pub fn is_same_type(&self) -> bool {
        !self.leaf.changes_value() && !self.layers.iter().any(|layer| layer.is_flip())
    }
}

impl Layer {
    pub fn is_flip(self) -> bool {
        matches!(self, Self::Wrap | Self::Unwrap)
    }
}

impl Leaf {
    pub fn changes_value(&self) -> bool {
        matches!(self, Self::Value(Shift::Convert { .. } | Shift::Narrow(_) | Shift::Retype { .. }))
    }
}

impl Shift {
    pub(super) fn layered(layers: &[Layer], leaf: Self) -> Self {
        layers.iter().rev().fold(leaf, |inner, layer| match layer {
            Layer::List => Self::List(inner.into()),
            Layer::Map => Self::Map(inner.into()),
            Layer::Wrap => Self::Wrap(inner.into()),
            Layer::Unwrap => Self::Unwrap(inner.into()),
        })
    }

    /// What lies inside all lists and maps.
    pub(super) fn innermost(&self) -> &Self {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Wrap(inner) | Self::Unwrap(inner) => {
                inner.innermost()
            }
            leaf => leaf,
        }
    }

    /// Whether values must change, other than inside a nested record.
    pub(super) fn changes_value(&self) -> bool {
        match self {
            Self::Opaque | Self::Scalar(_) | Self::Record(_) => false,
            Self::List(inner) | Self::Map(inner) => inner.changes_value(),
            _ => true,
        }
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
