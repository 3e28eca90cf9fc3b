//! Whether the new provider's types can hold a resource's stored outputs.

use serde_json::Value as Json;

use super::data::is_sealed;
use crate::api::{Api, Field, Item, Scalar, Side, Ty};

/// With this, a bridged provider is handed the state in the shape in which it wrote it.
const RAW_STATE: &str = "__pulumi_raw_state_delta";

/// The outputs that had the old type and do not fit the new one.
#[derive(Default)]
pub(super) struct Misfits {
    pub words: Vec<String>,
    /// One of them is more than an empty list.
    pub hold_data: bool,
}

pub(super) fn misfits(sdks: [&dyn Api; 2], paths: [&str; 2], outputs: &Json) -> Misfits {
    let items = [0, 1].map(|side| sdks[side].item(paths[side]).ok().flatten());
    let mut check = Check { sdks, path: Vec::new(), misfits: Misfits::default() };
    if let [Some(Item::Resource(old)), Some(Item::Resource(new))] =
        items.each_ref().map(Option::as_deref)
        && outputs.get(RAW_STATE).is_none()
    {
        check.object(&old.outputs, &new.outputs, outputs);
    }
    check.misfits
}

struct Check<'a> {
    sdks: [&'a dyn Api; 2],
    /// Only names that the SDK has, and never a map's keys, which are the user's data.
    path: Vec<&'a str>,
    misfits: Misfits,
}

impl<'a> Check<'a> {
    fn object(&mut self, old: &[Field], new: &[Field], object: &'a Json) {
        for (name, value) in object.as_object().into_iter().flatten() {
            let is_it = |field: &&Field| field.name.camel == *name;
            if !value.is_null()
                && let Some((old, new)) = old.iter().find(is_it).zip(new.iter().find(is_it))
            {
                self.path.push(name);
                self.value(&old.ty, &new.ty, value);
                self.path.pop();
            }
        }
    }

    fn value(&mut self, old: &Ty, new: &Ty, value: &'a Json) {
        match (old, new, value) {
            _ if value.is_null() || is_sealed(value) => {}
            (Ty::List(old), Ty::List(new), Json::Array(items)) => {
                items.iter().for_each(|item| self.value(old, new, item));
            }
            (Ty::Map(old), Ty::Map(new), Json::Object(entries)) => {
                entries.values().for_each(|item| self.value(old, new, item));
            }
            (Ty::Object(old), Ty::Object(new), _) => {
                let read = |side: usize, path| self.sdks[side].object(path, Side::Output).ok()?;
                if let Some((old, new)) = read(0, old).zip(read(1, new)) {
                    self.object(&old.fields, &new.fields, value);
                }
            }
            _ if fits(old, value) && !fits(new, value) => {
                let (path, was, now) = (self.path.join("."), noun(old), noun(new));
                let misfit = format!("`{path}` holds {was} where {now} is expected");
                self.misfits.hold_data |= !value.as_array().is_some_and(Vec::is_empty);
                if !self.misfits.words.contains(&misfit) {
                    self.misfits.words.push(misfit);
                }
            }
            _ => {}
        }
    }
}

/// As lenient as Pulumi's Terraform bridge: any scalar is a string, and `"30"` and `""` are numbers.
fn fits(ty: &Ty, value: &Json) -> bool {
    match ty {
        Ty::Any | Ty::Unknown => true,
        Ty::Union(members) => members.iter().any(|member| fits(member, value)),
        Ty::List(_) => value.is_array(),
        Ty::Map(_) | Ty::Object(_) => value.is_object(),
        Ty::Enum(_) | Ty::Scalar(Scalar::String) => !value.is_array() && !value.is_object(),
        Ty::Scalar(Scalar::Boolean) => value.is_boolean(),
        Ty::Scalar(Scalar::Integer | Scalar::Number) => {
            let is_numeric = |text: &str| text.is_empty() || text.parse::<f64>().is_ok();
            value.is_number() || value.as_str().is_some_and(is_numeric)
        }
    }
}

fn noun(ty: &Ty) -> &'static str {
    match ty {
        Ty::List(_) => "a list",
        Ty::Map(_) => "a map",
        Ty::Object(_) => "an object",
        Ty::Enum(_) | Ty::Scalar(Scalar::String) => "a string",
        Ty::Scalar(Scalar::Boolean) => "a boolean",
        Ty::Scalar(Scalar::Integer | Scalar::Number) => "a number",
        Ty::Any | Ty::Unknown | Ty::Union(_) => "another type",
    }
}
